"""Phase retrieval by hand: some iterations, a look, other settings, some more."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import UsageError
from ._generated import Cdi, CdiResult
from ._plugin import DeviceChoice


def _states_on_object(result: CdiResult) -> NDArray[Any]:
    """Moves the starts onto the mean: each settles at its own place, and perhaps as the twin."""
    reference = np.fft.fftn(result.object).conj()
    moved = []
    for state, support in zip(result.states, result.supports, strict=True):
        pairs = [(state, support), (np.flip(state).conj(), np.flip(support))]
        matches = np.abs([np.fft.ifftn(np.fft.fftn(x * inside) * reference) for x, inside in pairs])
        twin, *shift = map(int, np.unravel_index(matches.argmax(), matches.shape))
        moved.append(np.roll(pairs[twin][0], [-step for step in shift], tuple(range(state.ndim))))
    return np.array(moved)


class SteppedCdi:
    """Keeps the starts between calls of `step`. A context manager.

    Keywords other than the devices' are those of `cdi`.
    """

    def __init__(
        self,
        pattern: ArrayLike,
        *,
        device: DeviceChoice = None,
        device_memory: int | str | None = None,
        **settings: Any,
    ) -> None:
        self._solver = Cdi(device=device, device_memory=device_memory)
        self._pattern = pattern
        self._settings = settings
        self.result: CdiResult | None = None
        """The latest. Changes to its `states` and `supports` enter the next step."""

    def step(self, iterations: int = 1, **changes: Any) -> CdiResult:
        """Goes on, with changed settings that stay.

        The result is polished and averaged, but the next step goes on from before that. A `support`
        lies over the latest object, and replaces that of every start.
        """
        settings = self._settings | changes
        state = {name: settings.pop(name, None) for name in ("states", "supports")}
        if self.result is not None:
            if changes.get("starts", len(self.result.states)) != len(self.result.states):
                raise UsageError("starts: cannot change between steps; give other states instead")
            settings["first_iteration"] = self.result.figures["iterations"]
            keeps_supports = changes.get("support") is None
            if state["states"] is None:
                state["states"] = (
                    self.result.states if keeps_supports else _states_on_object(self.result)
                )
            if state["supports"] is None and keeps_supports:
                state["supports"] = self.result.supports
        fixed: dict[str, Any] = {"iterations": iterations, "keep_state": True}
        self._solver.configure(self._pattern, **state, **settings | fixed)
        self.result = self._solver.execute(self._pattern, **state)
        self._settings = settings
        return self.result

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._solver.clean()

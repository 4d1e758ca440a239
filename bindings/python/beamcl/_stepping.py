"""Phase retrieval by hand: some iterations, a look, other settings, some more."""

from typing import Any, Self

from numpy.typing import ArrayLike

from ._generated import Cdi, CdiResult
from ._plugin import DeviceChoice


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
        """Goes on, with changed settings that stay. A `support` replaces that of every start.

        The result is polished and averaged, but the next step goes on from before that.
        """
        settings = self._settings | changes
        state = {name: settings.pop(name, None) for name in ("states", "supports")}
        if self.result is not None:
            settings["first_iteration"] = self.result.figures["iterations"]
            supports = self.result.supports if changes.get("support") is None else None
            earlier = {"states": self.result.states, "supports": supports}
            state = {
                name: earlier[name] if given is None else given for name, given in state.items()
            }
        fixed: dict[str, Any] = {"iterations": iterations, "keep_state": True}
        self._solver.configure(self._pattern, **state, **settings | fixed)
        self.result = self._solver.execute(self._pattern, **state)
        self._settings = settings
        return self.result

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._solver.clean()

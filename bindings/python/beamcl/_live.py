"""Ptychography on a scan that is still being measured."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import as_array
from ._errors import DataError, StateError
from ._generated import Ptycho, PtychoResult
from ._plugin import DeviceChoice


class LivePtycho:
    """A solver that takes frames while it runs.

    Keywords other than the devices' are those of `ptycho`, less the arrays that go frame by frame.
    """

    def __init__(
        self,
        *,
        device: DeviceChoice = None,
        device_memory: int | str | None = None,
        **settings: Any,
    ) -> None:
        self._solver = Ptycho(device=device, device_memory=device_memory)
        self._settings = settings
        self._arrival = threading.Condition()
        self._count = 0
        self._stores: dict[str, NDArray[Any]] = {}
        self._is_finished = False
        self.result: PtychoResult | None = None
        """The latest."""

    def add_frames(self, frames: ArrayLike, positions: ArrayLike) -> None:
        """Copies one frame or a stack, with positions in object pixels. Any thread may call it."""
        stack = as_array("frames", frames)
        given = {
            "frames": stack[None] if stack.ndim == 2 else stack,
            "positions": np.atleast_2d(as_array("positions", positions)).astype(float),
        }
        count = len(given["frames"])
        if given["frames"].ndim != 3 or given["positions"].shape != (count, 2):
            raise DataError(
                f"expected frames (n, rows, columns) and positions (n, 2), "
                f"found {stack.shape} and {np.shape(positions)}"
            )
        with self._arrival:
            if self._is_finished:
                raise StateError("the scan is finished")
            for name, new in given.items():
                store = self._stores.get(name, new[:0])
                if (store.dtype, store.shape[1:]) != (new.dtype, new.shape[1:]):
                    raise DataError(
                        f"{name}: found {new.dtype} {new.shape[1:]}; "
                        f"expected {store.dtype} {store.shape[1:]}, as before"
                    )
                if self._count + count > len(store):
                    held = store[: self._count]
                    store = np.empty((2 * (self._count + count), *new.shape[1:]), new.dtype)
                    store[: self._count] = held
                store[self._count : self._count + count] = new
                self._stores[name] = store
            self._count += count
            self._arrival.notify_all()

    def finish(self) -> None:
        """Says that no more frames will come."""
        with self._arrival:
            self._is_finished = True
            self._arrival.notify_all()

    def iterate(self, iterations: int) -> PtychoResult:
        """Goes on for so many iterations, with all frames so far."""
        return self._go_on(iterations, {"tolerance": 0, "final_beta": None, "frc": False})

    def run(
        self, on_result: Callable[[PtychoResult], object] | None = None, iterations: int = 20
    ) -> PtychoResult:
        """Iterates in rounds of `iterations` until `finish`, and then as the settings say."""
        while True:
            with self._arrival:
                self._arrival.wait_for(lambda: self._count > 1 or self._is_finished)
                is_last = self._is_finished
            if is_last:
                return self._go_on(self._settings.get("iterations", 100), {})
            result = self.iterate(iterations)
            if on_result is not None:
                on_result(result)

    def _go_on(self, iterations: int, changes: dict[str, Any]) -> PtychoResult:
        with self._arrival:
            if self._count == 0:
                raise StateError("call add_frames() first")
            given = (
                self._settings
                | changes
                | {name: store[: self._count] for name, store in self._stores.items()}
            )
        given["iterations"] = iterations
        if self.result is not None:
            given["iterations"] += self.result.figures["iterations"]
            given["state"] = self.result.state
        self._solver.configure(**given)
        self.result = self._solver.execute(given["frames"])
        return self.result

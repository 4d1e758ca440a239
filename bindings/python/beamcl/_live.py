"""Ptychography on a scan that is still being measured."""

import functools
import numbers
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import as_array
from ._errors import DataError, StateError, UsageError
from ._generated import Ptycho, PtychoResult
from ._library import call
from ._plugin import DeviceChoice, result_from
from ._progress import UNWATCHED

# As the library's GrowingInputs::Growth.
_GROWING, _PAUSED, _ENDED = range(3)


class _Rounds(Ptycho):
    def follow(
        self,
        first: tuple[dict[str, Any], int],
        iterations: int,
        look_again: Callable[[PtychoResult], tuple[dict[str, Any], int]],
    ) -> PtychoResult:
        """Runs the library's live loop. A look is `ptycho`'s keywords, and the scan's growth."""

        def result_of(timed: Any) -> PtychoResult:
            settings = self._handle.settings()
            return result_from(PtychoResult, timed, settings, self._origin)

        def after_round(timed: Any) -> tuple[dict[str, Any], int]:
            given, growth = look_again(result_of(timed))
            return self._settings_and_arrays(given)[1], growth

        settings, arrays = self._settings_and_arrays(first[0])
        with self._own_lock():
            look = arrays, first[1]
            return result_of(
                call(self._handle.follow, settings, look, iterations, after_round, *UNWATCHED)
            )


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
        self._make_solver = functools.partial(_Rounds, device=device, device_memory=device_memory)
        self._solver = self._make_solver()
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
        first = self._look()[0], _GROWING
        return self._go_on(self._solver, first, iterations, lambda _: ({}, _PAUSED))

    def run(
        self, on_result: Callable[[PtychoResult], object] | None = None, iterations: int = 20
    ) -> PtychoResult:
        """Iterates in rounds of `iterations` until `finish`, and then as the settings say."""

        def look_again(latest: PtychoResult) -> tuple[dict[str, Any], int]:
            self.result = latest
            if on_result is not None:
                on_result(latest)
            return self._look()

        with self._arrival:
            self._arrival.wait_for(lambda: self._count > 1 or self._is_finished)
        # A solver of its own, so that `on_result` may call `iterate`.
        with self._make_solver() as solver:
            return self._go_on(solver, self._look(), iterations, look_again)

    def _look(self) -> tuple[dict[str, Any], int]:
        with self._arrival:
            if self._count == 0:
                raise StateError("call add_frames() first")
            frames = {name: store[: self._count] for name, store in self._stores.items()}
            state = {} if self.result is None else {"state": self.result.state}
            return self._settings | frames | state, _ENDED if self._is_finished else _GROWING

    def _go_on(
        self,
        solver: _Rounds,
        first: tuple[dict[str, Any], int],
        iterations: int,
        look_again: Callable[[PtychoResult], tuple[dict[str, Any], int]],
    ) -> PtychoResult:
        if not isinstance(iterations, numbers.Integral) or iterations < 0:
            raise UsageError(f"iterations: expected a whole number from 0, found {iterations}")
        self.result = solver.follow(first, int(iterations), look_again)
        return self.result

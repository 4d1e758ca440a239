"""What a run tells its callback."""

import contextlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ._errors import StateError, UsageError
from ._library import forward_messages, is_exiting
from ._result import Result

# How often a run without a callback looks for Ctrl-C.
_SIGNAL_INTERVAL = 0.05


class _Counts(NamedTuple):
    done: int
    total: int
    figures: dict[str, float]


class Progress(_Counts):
    """What a progress callback receives. It may return False to stop the run."""

    _look: Callable[[], Result | None] | None = None

    def current(self) -> Result | None:
        """The result so far, or None if there is none. Call it inside the callback.

        `ptycho` and `cdi` have one while they iterate. It costs a download.
        """
        if self._look is None:
            raise StateError("current() can be called only inside the progress callback")
        return self._look()


ProgressCallback = Callable[[Progress], object] | bool


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None]]:
    try:
        from tqdm.auto import tqdm
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError("progress=True needs tqdm: pip install tqdm") from error

    with tqdm(desc="beamcl") as bar:

        def show(progress: Progress) -> None:
            bar.total = progress.total
            bar.set_postfix(progress.figures, refresh=False)
            bar.update(progress.done - bar.n)

        yield show


# Python handles a pending Ctrl-C as soon as this runs.
def _may_go_on(*_: object) -> bool:
    forward_messages()
    return not is_exiting()


# The library's callback, and the least seconds between its calls.
Reporter = tuple[Callable[[int, int, dict[str, float]], bool], float]
UNWATCHED: Reporter = (_may_go_on, _SIGNAL_INTERVAL)


def reporter(progress: ProgressCallback | None, look: Callable[[], Result | None]) -> Reporter:
    if progress is None or progress is False:
        return UNWATCHED
    if not callable(progress):
        raise UsageError(f"progress: expected a function, found {progress!r}")

    def report(done: int, total: int, figures: dict[str, float]) -> bool:
        if not _may_go_on():
            return False
        state = Progress(done, total, figures)
        state._look = look
        try:
            answer = progress(state)
        finally:
            del state._look
        return answer is not False and answer is not np.False_

    return report, 0

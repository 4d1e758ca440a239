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
def _progress_bar() -> Iterator[Callable[[Progress], None]]:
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


def as_callback(
    progress: ProgressCallback | None,
) -> contextlib.AbstractContextManager[Callable[[Progress], object] | None]:
    """True stands for a bar, which is closed at the end."""
    if progress is True:
        return _progress_bar()
    return contextlib.nullcontext(None if progress is False else progress)


def reporter(
    progress: Callable[[Progress], object] | None,
    look: Callable[[], Result | None] | None = None,
) -> tuple[Callable[[int, int, dict[str, float]], bool], float]:
    """The library's callback, and the least seconds between its calls."""

    # Python handles a pending Ctrl-C as soon as this runs.
    def report(done: int, total: int, figures: dict[str, float]) -> bool:
        forward_messages()
        if is_exiting():
            return False
        if progress is None:
            return True
        state = Progress(done, total, figures)
        state._look = look
        try:
            answer = progress(state)
        finally:
            del state._look
        return answer is not False and answer is not np.False_

    if progress is not None and not callable(progress):
        raise UsageError(f"progress: expected a function, found {progress!r}")
    return report, _SIGNAL_INTERVAL if progress is None else 0

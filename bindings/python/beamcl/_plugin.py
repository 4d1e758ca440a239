"""The handle that every plugin's class builds on."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, NoReturn, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._arguments import as_array, as_setting, check_keywords, suggests_keywords
from ._description import Output, describe
from ._errors import StateError, UsageError
from ._library import call, forward_messages, is_exiting, native
from ._result import KernelTime, Result

ResultType = TypeVar("ResultType", bound=Result)

# How often a run without a callback looks for Ctrl-C.
_SIGNAL_INTERVAL = 0.05


class Device(NamedTuple):
    """An OpenCL device. Sizes are in bytes."""

    id: str
    name: str
    type: str
    vendor: str
    platform: str
    driver: str
    fp64: bool
    compute_units: int
    max_group_size: int
    memory: int
    max_allocation: int
    local_memory: int


class Progress(NamedTuple):
    """What a progress callback receives. It may return False to stop the run."""

    done: int
    total: int
    figures: dict[str, float]


ProgressCallback = Callable[[Progress], object] | bool
DeviceChoice = str | Device | list[str] | list[Device] | None


def devices() -> list[Device]:
    """The devices of every OpenCL platform."""
    return [Device(*device) for device in call(native.all_devices)]


def _device_text(device: object) -> str:
    if isinstance(device, Device):
        return device.id
    if isinstance(device, list | tuple) and device:
        return ",".join(map(_device_text, device))
    if not isinstance(device, str):
        raise UsageError(f'device: expected text such as "gpu" or "0.1", found {device!r}')
    return device


def device_options(device: DeviceChoice, device_memory: int | str | None) -> tuple[str, int]:
    """As the library takes them."""
    text = "" if device is None else _device_text(device)
    limit = 0 if device_memory is None else call(native.device_memory_bytes, str(device_memory))
    return text, limit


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
) -> tuple[Callable[[int, int, dict[str, float]], bool], float]:
    """The library's callback, and the least seconds between its calls."""

    # Python handles a pending Ctrl-C as soon as this runs.
    def report(done: int, total: int, figures: dict[str, float]) -> bool:
        forward_messages()
        if is_exiting():
            return False
        answer = progress(Progress(done, total, figures)) if progress is not None else None
        return answer is not False and answer is not np.False_

    if progress is not None and not callable(progress):
        raise UsageError(f"progress: expected a function, found {progress!r}")
    return report, _SIGNAL_INTERVAL if progress is None else 0


def result_from(
    kind: type[ResultType], timed: Any, settings: dict[str, Any], outputs: list[Output]
) -> ResultType:
    buffers, figures, cancelled, profile, seconds = timed
    arrays = {name: np.asarray(buffer) for name, buffer in buffers.items()}
    times = [KernelTime(*time) for time in profile]
    return kind(arrays, figures, settings, cancelled, times, seconds, outputs)


class Lifecycle:
    """Init and Clean, and what Configure and Execute share."""

    _name: str

    @suggests_keywords
    def __init__(
        self,
        *,
        device: DeviceChoice = None,
        device_memory: int | str | None = None,
        profile: bool = False,
    ) -> None:
        """Calls `init`."""
        self._description = describe(self._name)
        self._data_names = [item.name for item in self._description.inputs if item.is_data]
        self._execute_names = self._data_names + self._description.renewable_inputs
        self._handle = call(native.Handle, self._name)
        self._lock = threading.RLock()
        self._process = os.getpid()
        self._settings: dict[str, Any] = {}
        self.init(device=device, device_memory=device_memory, profile=profile)

    @suggests_keywords
    def init(
        self,
        *,
        device: DeviceChoice = None,
        device_memory: int | str | None = None,
        profile: bool = False,
    ) -> None:
        """Picks the devices. Call it again to change them, then `configure` again.

        Parameters
        ----------
        device
            "auto", "gpu", "cpu", "acc", "all-gpus", ids such as "0.0,0.1", items of `devices()`,
            or "reference" for the gold code. By default $BEAMCL_DEVICE, else "auto".
        device_memory
            The most to use on each device: bytes, or text such as "8G".
        profile
            Fill the results' `profile`.
        """
        text, limit = device_options(device, device_memory)
        with self._own_lock():
            call(self._handle.init, text, limit, bool(profile))

    def clean(self) -> None:
        """Frees everything. It may be repeated, and `init` starts again."""
        if self._process == os.getpid():
            with self._lock:
                call(self._handle.clean)

    @property
    def devices(self) -> list[Device]:
        """The devices in use; none for the gold code."""
        with self._own_lock():
            return [Device(*device) for device in call(self._handle.devices)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.clean()

    def __reduce__(self) -> NoReturn:
        raise UsageError("a plugin holds devices, so it cannot be copied or pickled; make another")

    def _own_lock(self) -> "threading.RLock":
        """Threads take turns."""
        if self._process != os.getpid():
            raise StateError(
                "this object came through a fork, where drivers hang; start workers with spawn, "
                'as in multiprocessing.get_context("spawn")'
            )
        return self._lock

    def _arrays_among(self, given: Mapping[str, Any], names: list[str]) -> dict[str, NDArray[Any]]:
        return {name: as_array(name, given[name]) for name in names if given.get(name) is not None}

    def _settings_and_arrays(
        self, given: Mapping[str, Any]
    ) -> tuple[dict[str, object], dict[str, NDArray[Any]]]:
        inputs = [item.name for item in self._description.inputs]
        check_keywords(given, inputs + [field.name for field in self._description.fields])
        given = {name: value for name, value in given.items() if value is not None}
        arrays = {name: as_array(name, value) for name, value in given.items() if name in inputs}
        settings = {name: as_setting(value) for name, value in given.items() if name not in inputs}
        return settings, arrays

    def _configure(self, given: Mapping[str, Any]) -> None:
        settings, arrays = self._settings_and_arrays(given)
        with self._own_lock():
            call(self._handle.configure, settings, arrays)
            self._settings = call(self._handle.settings)

    def _execute(
        self, kind: type[ResultType], given: Mapping[str, Any], progress: ProgressCallback | None
    ) -> ResultType:
        check_keywords(given, self._execute_names)
        data = self._arrays_among(given, self._execute_names)
        with self._own_lock(), as_callback(progress) as callback:
            timed = call(self._handle.execute, data, *reporter(callback))
            settings = dict(self._settings)
        return result_from(kind, timed, settings, self._description.outputs)

    def _run_once(
        self, kind: type[ResultType], given: dict[str, Any], progress: ProgressCallback | None
    ) -> ResultType:
        with self:
            data = self._arrays_among(given, self._data_names)
            self._configure(given | data)
            return self._execute(kind, data, progress)


class Plugin(Lifecycle):
    """Any plugin by name, with its inputs and settings as keywords. A context manager."""

    @suggests_keywords
    def __init__(
        self,
        name: str,
        *,
        device: DeviceChoice = None,
        device_memory: int | str | None = None,
        profile: bool = False,
    ) -> None:
        """Calls `init`."""
        self._name = name
        super().__init__(device=device, device_memory=device_memory, profile=profile)

    def configure(self, /, **inputs_and_settings: Any) -> None:
        """Validates, compiles and allocates."""
        self._configure(inputs_and_settings)

    def execute(self, /, *, progress: ProgressCallback | None = None, **data: Any) -> Result:
        """Runs on data of the configured shape and type."""
        return self._execute(Result, data, progress)

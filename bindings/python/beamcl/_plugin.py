"""The handle that every plugin's class builds on."""

import os
import threading
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple, NoReturn, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import as_array, as_setting, check_keywords, suggests_keywords
from ._description import describe
from ._device_array import DeviceArray, blank_like, check_out, cuda_array_of, fill_out
from ._errors import StateError, UsageError
from ._library import call, native
from ._progress import UNWATCHED, ProgressCallback, progress_bar, reporter
from ._result import KernelTime, Origin, Result

ResultType = TypeVar("ResultType", bound=Result)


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


def to_device(array: ArrayLike, device: DeviceChoice = None) -> DeviceArray:
    """Copies an array to a device, where plugins can use it again and again."""
    with Plugin("fft", device=device) as plugin:
        return plugin._on_device(array) or DeviceArray(
            call(plugin._handle.upload, as_array("array", array))
        )


def result_from(
    kind: type[ResultType], timed: Any, settings: dict[str, Any], origin: Origin
) -> ResultType:
    arrays, figures, cancelled, profile, seconds, more_origin, kept, kept_name = timed
    for name, buffer in arrays.items():
        arrays[name] = np.asarray(buffer)
    if kept is not None:
        arrays[kept_name] = DeviceArray(kept)
    if more_origin:
        origin = origin.adding(more_origin)
    times = profile and [KernelTime(*time) for time in profile]
    outputs = describe(origin.plugin).outputs
    return kind(arrays, figures, settings, cancelled, times, seconds, outputs, origin)


def current_result(kind: type[Result], origin: Origin) -> Result | None:
    so_far = call(native.current_result)
    if so_far is None:
        return None
    timed, settings, recorded = so_far
    return result_from(kind, timed, settings, origin._replace(recorded=recorded))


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
        self._origin = Origin(self._name, {}, {})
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

    def _stays_on_device(self, given: Mapping[str, Any]) -> Any:
        """The first input, if it is on a device and this plugin can use it there."""
        if not self._description.takes_device_arrays:
            return None
        value = given.get(self._data_names[0])
        return value if isinstance(value, DeviceArray) else cuda_array_of(value)

    def _on_device(self, value: Any) -> DeviceArray | None:
        """Another library's CUDA array, without the host; None where that is not possible."""
        cuda = cuda_array_of(value)
        taken = cuda and call(self._handle.take_cuda, cuda.address, blank_like(cuda))
        return DeviceArray(taken) if taken else None

    def _settings_and_arrays(
        self, given: Mapping[str, Any]
    ) -> tuple[dict[str, object], dict[str, NDArray[Any]]]:
        inputs = [item.name for item in self._description.inputs]
        check_keywords(given, inputs + [field.name for field in self._description.fields])
        given = {name: value for name, value in given.items() if value is not None}
        if resident := self._stays_on_device(given):
            given[inputs[0]] = blank_like(resident)
        arrays = {name: as_array(name, value) for name, value in given.items() if name in inputs}
        settings = {name: as_setting(value) for name, value in given.items() if name not in inputs}
        return settings, arrays

    def _configure(self, given: Mapping[str, Any]) -> None:
        settings, arrays = self._settings_and_arrays(given)
        with self._own_lock():
            origin = call(self._handle.configure, settings, arrays)
            self._settings = call(self._handle.settings)
            self._origin = Origin(self._name, {}, {}).adding(origin)

    def _execute(
        self,
        kind: type[ResultType],
        given: Mapping[str, Any],
        progress: ProgressCallback | None,
        on_device: bool = False,
        out: Any = None,
        is_adjoint: bool = False,
    ) -> ResultType:
        if progress is True:
            with progress_bar() as bar:
                return self._execute(kind, given, bar, on_device, out, is_adjoint)
        check_keywords(given, self._execute_names)
        if out is not None:
            check_out(out)
        with self._own_lock():
            resident = self._stays_on_device(given)
            if resident and not isinstance(resident, DeviceArray):
                resident = self._on_device(resident.owner)
            if resident:
                given = {**given, self._data_names[0]: blank_like(resident)}
            placement = (
                resident and resident._capsule,
                bool(on_device) if out is None else not isinstance(out, np.ndarray),
                out._capsule if isinstance(out, DeviceArray) else None,
                is_adjoint,
            )
            report = UNWATCHED
            if progress is not None:
                report = reporter(progress, partial(current_result, kind, self._origin))
            data = self._arrays_among(given, self._execute_names)
            timed = call(self._handle.execute, data, placement, *report)
            settings = call(self._handle.adjoint_settings) if is_adjoint else self._settings.copy()
            result = result_from(kind, timed, settings, self._origin)
        if out is not None and result.arrays:
            name = next(each.name for each in result._outputs if each.name in result.arrays)
            if not isinstance(out, DeviceArray):
                fill_out(out, result.arrays[name])
            result.arrays[name] = out
        return result

    def _run_once(
        self,
        kind: type[ResultType],
        given: dict[str, Any],
        progress: ProgressCallback | None,
        on_device: bool = False,
        out: Any = None,
    ) -> ResultType:
        with self:
            resident = self._stays_on_device(given)
            first = {self._data_names[0]: getattr(resident, "owner", resident)} if resident else {}
            others = [name for name in self._data_names if name not in first]
            data = self._arrays_among(given, others) | first
            self._configure(given | data)
            return self._execute(kind, data, progress, on_device, out)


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
        """Runs on data of the configured shape and type. It also takes `on_device` and `out`."""
        own = [name for name in ("on_device", "out") if name not in self._execute_names]
        placement = {name: data.pop(name) for name in own if name in data}
        return self._execute(Result, data, progress, **placement)

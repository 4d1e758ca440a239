"""Arrays that stay on a device between plugins."""

from typing import Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._arguments import as_array
from ._errors import DataError, UsageError
from ._library import call, native

_DLPACK_CPU, _DLPACK_CUDA = 1, 2


class DeviceArray:
    """An array in a device's memory, from `to_device` or a run with `on_device=True`.

    `numpy.asarray` downloads it. `torch.from_dlpack` and `cupy.asarray` take it with no copy if
    `is_shared`, and otherwise through the host.
    """

    def __init__(self, described: tuple[object, str, list[int], int, int, Any]) -> None:
        self._capsule, dtype, shape, self._address, self._ordinal, on_host = described
        self._on_host = None if on_host is None else np.asarray(on_host)
        self.dtype = np.dtype(dtype)
        self.shape = tuple(shape)

    @property
    def is_shared(self) -> bool:
        """Whether CUDA libraries see this very memory."""
        return self._address != 0

    def __repr__(self) -> str:
        return f"DeviceArray({self.dtype}{list(self.shape)})"

    def __reduce__(self) -> NoReturn:
        raise UsageError("an array on a device cannot be pickled; take numpy.asarray of it")

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if self._on_host is not None:
            return self._on_host if copy is False else np.array(self._on_host, dtype)
        if copy is False:
            raise ValueError("the array is on a device, so it must be copied")
        return np.asarray(call(native.download, self._capsule), dtype)

    @property
    def __cuda_array_interface__(self) -> dict[str, object]:
        if not self.is_shared:
            raise AttributeError("the array is not shared with CUDA")
        layout = {"shape": self.shape, "typestr": self.dtype.str, "strides": None}
        return layout | {"data": (self._address, False), "version": 3}

    def __dlpack_device__(self) -> tuple[int, int]:
        return (_DLPACK_CUDA, self._ordinal) if self.is_shared else (_DLPACK_CPU, 0)

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        """beamcl's work on it is done by now, so no stream need wait."""
        wanted = self.__dlpack_device__() if dl_device is None else tuple(dl_device)
        if wanted == (_DLPACK_CPU, 0):
            return self.__array__(copy=copy).__dlpack__()
        if wanted != self.__dlpack_device__() or copy:
            raise BufferError("the array can be shared where it is, or copied to the host")
        return native.share(self._capsule)


def blank_like(array: Any) -> NDArray[Any]:
    """Stands for an array whose values are elsewhere. Its memory is never touched."""
    return np.empty(array.shape, array.dtype)


class CudaArray:
    """Where another library's contiguous CUDA array is."""

    def __init__(self, owner: Any, interface: dict[str, Any]) -> None:
        self.owner = owner
        self.address: int = interface["data"][0]
        self.dtype = np.dtype(interface["typestr"])
        self.shape = tuple(interface["shape"])


def cuda_array_of(value: Any, may_copy: bool = True) -> CudaArray | None:
    """None for what is not on a CUDA device, and for types that are converted on the host."""
    if isinstance(value, np.ndarray | DeviceArray):
        return None
    is_tensor = hasattr(value, "resolve_conj")
    if is_tensor and may_copy:
        value = value.detach().resolve_conj().resolve_neg().contiguous()
    elif is_tensor and (value.is_conj() or value.is_neg()):
        return None
    try:
        interface = value.__cuda_array_interface__
    except (AttributeError, KeyError, RuntimeError, TypeError):
        return None
    if interface.get("strides") is not None:
        can_pack = may_copy and hasattr(value, "copy")
        return cuda_array_of(value.copy(order="C"), may_copy=False) if can_pack else None
    array = CudaArray(value, interface)
    is_plain = array.dtype.isnative and array.dtype.char in "BbHhIiLlQqfdFD"
    return array if is_plain and array.address != 0 else None


def check_out(out: object) -> None:
    """Before the run, so that no work is lost."""
    if isinstance(out, DeviceArray) or cuda_array_of(out, may_copy=False):
        return
    if not isinstance(out, np.ndarray) or not out.flags.writeable:
        raise UsageError(
            "out: expected a writable NumPy array, a DeviceArray or a contiguous CUDA array, "
            f"found {type(out).__name__}"
        )


def fill_out(out: Any, values: NDArray[Any] | DeviceArray) -> None:
    """Into a NumPy array or another library's CUDA array."""
    cuda = cuda_array_of(out, may_copy=False)
    target = cuda or out
    if (target.dtype, target.shape) != (values.dtype, values.shape):
        raise DataError(
            f"out: is {target.dtype} {target.shape}, but the result is "
            f"{values.dtype} {values.shape}"
        )
    if cuda is None:
        np.copyto(out, values)
    elif isinstance(values, DeviceArray) and values.is_shared:
        call(native.copy_to_cuda, values._capsule, cuda.address)
    elif hasattr(out, "copy_"):
        out.copy_(out.new_tensor(np.asarray(values)))
    else:
        out.set(as_array("out", np.asarray(values)))

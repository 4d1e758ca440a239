"""From what users pass to what the library takes."""

import difflib
import functools
import inspect
import json
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, ParamSpec, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import DataError, UsageError

P = ParamSpec("P")
T = TypeVar("T")

# The nearest type that the library has.
_STAND_INS = {"?": "u1", "e": "f4", "g": "f8", "G": "c16"}
_DLPACK_CPU = 1
_OWN_TYPES = frozenset(map(np.dtype, "BbHhIiLlfdFD"))


def _on_host(value: Any) -> NDArray[Any]:
    """An array of another library comes by DLPack, and from a GPU as a copy."""
    # A DeviceArray downloads itself, with any version of NumPy.
    is_own = type(value).__module__ == f"{__package__}._device_array"
    if is_own or not hasattr(value, "__dlpack__"):
        return np.asarray(value)
    if hasattr(value, "resolve_conj"):
        # PyTorch exports no tensor with a gradient, or with a conjugation still to be done.
        value = value.detach().resolve_conj().resolve_neg().cpu()
    is_on_host = value.__dlpack_device__()[0] == _DLPACK_CPU
    if is_on_host and hasattr(value, "__array__"):
        return np.asarray(value)
    return np.from_dlpack(value) if is_on_host else np.from_dlpack(value, device="cpu")


def as_array(name: str, value: ArrayLike) -> NDArray[Any]:
    """Copies only what is strided, misaligned, byte-swapped or of a type the library lacks."""
    if type(value) is np.ndarray and value.dtype.isbuiltin == 1 and value.dtype in _OWN_TYPES:
        flags = value.flags
        if flags.c_contiguous and flags.aligned:
            return value
    if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
        raise DataError(f"{name}: a masked array's mask would be lost; pass its data and its mask")
    try:
        array = np.asarray(value) if isinstance(value, np.ndarray) else _on_host(value)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise DataError(f"{name}: {error}") from None
    if array.dtype.kind not in "buifc":
        raise DataError(f"{name}: expected an array of numbers, found {array.dtype}")
    dtype = np.dtype(_STAND_INS.get(array.dtype.char, array.dtype.char))
    array = np.asarray(array, dtype, order="C")
    return (array if array.flags.aligned else array.copy()).view(dtype)


def _toml_of(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(_toml_entries(value)) + "}"
    if isinstance(value, list | tuple) or np.ndim(value) > 0:  # type: ignore[arg-type]
        return "[" + ", ".join(map(_toml_of, value)) + "]"  # type: ignore[call-overload]
    return json.dumps(as_setting(value), ensure_ascii=False)


def _toml_entries(table: Mapping[str, object]) -> list[str]:
    return [f"{json.dumps(key)} = {_toml_of(value)}" for key, value in table.items()]


def as_setting(value: object) -> object:
    if isinstance(value, Mapping):
        # A beamline's tables. Each element gets a line, by which errors can name it.
        return "\n".join(_toml_entries(value)).replace("}, {", "},\n{")
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        return value.item()
    if isinstance(value, list | tuple | np.ndarray):
        return tuple(map(as_setting, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def check_keywords(given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            near = difflib.get_close_matches(name, known, n=1)
            hint = f'did you mean "{near[0]}"?' if near else f"expected one of {', '.join(known)}"
            raise UsageError(f'unknown keyword "{name}"; {hint}')


def suggests_keywords(function: Callable[P, T]) -> Callable[P, T]:
    known = [name for name in inspect.signature(function).parameters if name != "self"]

    @functools.wraps(function)
    def checked(*arguments: P.args, **keywords: P.kwargs) -> T:
        if keywords:
            check_keywords(keywords, known)
        return function(*arguments, **keywords)

    return checked

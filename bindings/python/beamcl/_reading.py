import os
import threading
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import as_setting
from ._library import call, native

Source = str | os.PathLike[str]

# Not every build of HDF5 is thread-safe, and a fork must not catch it in a call.
_hdf5_lock = threading.Lock()
os.register_at_fork(
    before=_hdf5_lock.acquire, after_in_parent=_hdf5_lock.release, after_in_child=_hdf5_lock.release
)


class Inputs(Mapping[str, Any]):
    """A plugin's inputs by name, to pass on with `**`. Each is also an attribute."""

    def __init__(self, arrays: dict[str, NDArray[Any]], metadata: dict[str, NDArray[Any]]) -> None:
        self._arrays = arrays
        self.metadata = metadata
        """What else the files gave, such as a pixel size."""

    def __getitem__(self, name: str) -> Any:
        return self._arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def __getattr__(self, name: str) -> NDArray[Any]:
        arrays: dict[str, NDArray[Any]] = vars(self).get("_arrays", {})
        if name not in arrays:
            raise AttributeError(f"the files gave no {name!r}, only {', '.join(arrays)}")
        return arrays[name]

    def __repr__(self) -> str:
        arrays = [f"{name}: {array.dtype}{list(array.shape)}" for name, array in self.items()]
        return f"Inputs({', '.join(arrays)})"


def read_array(source: Source) -> NDArray[Any]:
    """Reads a .npy file, "FILE::/path" in an HDF5 file, or an HDF5 file's only image or stack."""
    with _hdf5_lock:
        return np.asarray(call(native.read_array, os.fspath(source)))


def read_inputs(plugin: str, source: Source, options: Mapping[str, object]) -> Inputs:
    given = {name: as_setting(value) for name, value in options.items() if value is not None}
    with _hdf5_lock:
        inputs, metadata = call(native.read_inputs, plugin, os.fspath(source), given)
    return Inputs(
        {name: np.asarray(buffer) for name, buffer in inputs.items()},
        {name: np.asarray(buffer) for name, buffer in metadata.items()},
    )

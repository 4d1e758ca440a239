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
hdf5_lock = threading.Lock()
os.register_at_fork(
    before=hdf5_lock.acquire, after_in_parent=hdf5_lock.release, after_in_child=hdf5_lock.release
)


class Inputs(Mapping[str, Any]):
    """A plugin's arrays, and the settings that its files gave, to pass on with `**`.

    Each is also an attribute.
    """

    def __init__(self, inputs: dict[str, Any], metadata: dict[str, NDArray[Any]]) -> None:
        self._inputs = inputs
        self.metadata = metadata
        """What else the files gave, such as a pixel size."""

    def __getitem__(self, name: str) -> Any:
        return self._inputs[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._inputs)

    def __len__(self) -> int:
        return len(self._inputs)

    def __getattr__(self, name: str) -> Any:
        inputs: dict[str, Any] = vars(self).get("_inputs", {})
        if name not in inputs:
            raise AttributeError(f"the files gave no {name!r}, only {', '.join(inputs)}")
        return inputs[name]

    def __repr__(self) -> str:
        def brief(value: object) -> object:
            return f"{value.dtype}{list(value.shape)}" if isinstance(value, np.ndarray) else value

        return f"Inputs({', '.join(f'{name}: {brief(value)}' for name, value in self.items())})"


def read_array(source: Source) -> NDArray[Any]:
    """Reads an image or a stack from any file that beamcl knows, or "FILE::/path" in HDF5."""
    with hdf5_lock:
        return np.asarray(call(native.read_array, os.fspath(source)))


def read_inputs(plugin: str, source: Source, options: Mapping[str, object]) -> Inputs:
    given = {name: as_setting(value) for name, value in options.items() if value is not None}
    with hdf5_lock:
        inputs, settings, metadata = call(native.read_inputs, plugin, os.fspath(source), given)
    return Inputs(
        {name: np.asarray(buffer) for name, buffer in inputs.items()} | settings,
        {name: np.asarray(buffer) for name, buffer in metadata.items()},
    )

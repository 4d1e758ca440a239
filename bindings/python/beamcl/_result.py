import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arguments import as_array, as_setting
from ._description import Output
from ._errors import StateError
from ._library import call, native
from ._notebook import as_html
from ._reading import Source, hdf5_lock

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NO_ARRAYS = "its arrays went to the output file, or the run was cancelled before it had any"


class KernelTime(NamedTuple):
    device: str
    kernel: str
    launches: int
    seconds: float


class Origin(NamedTuple):
    """What `save` needs to know of the run. Only the library reads the arrays."""

    plugin: str
    arrays: dict[str, NDArray[Any]]
    recorded: dict[str, Any]
    """Settings that an output stores, beside the plugin's."""

    def adding(self, buffers: Mapping[str, Any]) -> "Origin":
        more = {name: np.asarray(buffer) for name, buffer in buffers.items()}
        return self._replace(arrays=self.arrays | more)


@dataclass(eq=False, repr=False)
class Result:
    """What a run gives. Each array is also an attribute, and stays valid after `clean`."""

    arrays: dict[str, NDArray[Any]]
    figures: dict[str, Any]
    """Single values, as in the command line's JSON."""
    settings: dict[str, Any]
    """As configured, with the defaults filled in."""
    cancelled: bool
    """The progress callback stopped the run; the arrays hold the state that it had reached."""
    profile: list[KernelTime]
    seconds: float
    """The time spent in the library."""
    _outputs: list[Output]
    _origin: Origin | None = None

    def __getattr__(self, name: str) -> NDArray[Any]:
        arrays: dict[str, NDArray[Any]] = vars(self).get("arrays", {})
        if name not in arrays:
            held = f"its arrays are {', '.join(arrays)}" if arrays else _NO_ARRAYS
            raise AttributeError(f"the result has no {name!r}; {held}")
        return arrays[name]

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self.arrays})

    def __repr__(self) -> str:
        arrays = [
            f"{name}: {array.dtype}{list(array.shape)}" for name, array in self.arrays.items()
        ]
        return f"{type(self).__name__}({', '.join(arrays)}; {self.figures})"

    def _repr_html_(self) -> str:
        return as_html(self)

    def _on_host(self) -> dict[str, NDArray[Any]]:
        return {name: as_array(name, array) for name, array in self.arrays.items()}

    def save(self, path: Source, *, force: bool = False) -> None:
        """Writes the file that the command would, in the format of the name's ending.

        `force` replaces an existing file. `beamcl.load` reads an HDF5 file back.
        """
        if self._origin is None or not self.arrays:
            raise StateError(f"the result has nothing to save; {_NO_ARRAYS}")
        plugin, origin, recorded = self._origin
        with hdf5_lock:
            call(
                native.save,
                os.fspath(path),
                bool(force),
                plugin,
                self._on_host(),
                {name: as_setting(value) for name, value in self.figures.items()},
                self.cancelled,
                origin,
                {name: as_setting(value) for name, value in (recorded | self.settings).items()},
            )

    def plot(self) -> "Figure":
        """Draws the result in a new matplotlib figure. Show it, or save it with `savefig`."""
        if not self.arrays:
            raise StateError(f"the result has nothing to plot; {_NO_ARRAYS}")
        try:
            from ._plotting import plot_bins, plot_outputs
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError("plot() needs matplotlib: pip install matplotlib") from error
        shown = replace(self, arrays=self._on_host())
        if {"intensity", "count", "radial_edges"} <= self.arrays.keys():
            return plot_bins(shown.arrays, self.settings.get("unit", ""))
        return plot_outputs(self._outputs, shown)

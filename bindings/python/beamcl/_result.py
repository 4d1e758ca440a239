from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import NDArray

from ._description import Output
from ._errors import StateError
from ._notebook import as_html

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NO_ARRAYS = "its arrays went to the output file, or the run was cancelled before it had any"


class KernelTime(NamedTuple):
    device: str
    kernel: str
    launches: int
    seconds: float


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

    def plot(self) -> "Figure":
        """Draws the result in a new matplotlib figure. Show it, or save it with `savefig`."""
        if not self.arrays:
            raise StateError(f"the result has nothing to plot; {_NO_ARRAYS}")
        try:
            from ._plotting import plot_bins, plot_outputs
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError("plot() needs matplotlib: pip install matplotlib") from error
        if {"intensity", "count", "radial_edges"} <= self.arrays.keys():
            return plot_bins(self.arrays, self.settings.get("unit", ""))
        return plot_outputs(self._outputs, self)

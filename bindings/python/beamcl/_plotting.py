"""Panels for any plugin's outputs."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ._description import Output
from ._plot_axes import Axis, axes_of

if TYPE_CHECKING:
    from ._result import Result

_LEAST_WEIGHT = 0.02


def _colour_range(values: NDArray[Any]) -> tuple[float, float, str]:
    """A range without outliers, and the ends of a colour bar that values lie beyond."""
    finite = values[np.isfinite(values)]
    low, high = np.percentile(finite, [0.2, 99.8])
    ends = int(finite.min() < low) + 2 * int(finite.max() > high)
    return low, high, ["neither", "min", "max", "both"][ends]


def _panels(
    output: Output, arrays: Mapping[str, NDArray[Any]]
) -> Iterator[tuple[str, NDArray[Any]]]:
    array = arrays[output.name]
    weights = arrays.get(output.weights, np.ones(array.shape))
    first_image = (0,) * (array.ndim - 2)
    array, weights = array[first_image], weights[first_image]
    if array.size:
        array = np.where(weights >= _LEAST_WEIGHT * weights.max(), array, np.nan)
    if np.iscomplexobj(array):
        # The overall phase is arbitrary. With the mean at zero, wraps are fewest.
        turn = np.exp(-1j * np.angle(np.nansum(array * weights)))
        yield f"{output.name} amplitude", np.abs(array)
        yield f"{output.name} phase (rad)", np.angle(array * turn)
    else:
        yield output.name, array


def _draw_curve(panel: Axes, values: NDArray[Any], axes: list[Axis]) -> None:
    panel.plot(axes[-1].places, values)
    panel.set_xlabel(axes[-1].label)
    panel.set_yscale("log" if values.size and np.all(values > 0) else "linear")


def _draw_image(panel: Axes, values: NDArray[Any], axes: list[Axis]) -> None:
    low, high, beyond = _colour_range(values)
    rows, columns = axes
    top, bottom = rows.edges[::-1] if rows.runs_up else rows.edges
    image = panel.imshow(
        values[::-1] if rows.runs_up else values,
        cmap="gray",
        vmin=low,
        vmax=high,
        extent=(*columns.edges, bottom, top),
        aspect="auto" if rows.runs_up else "equal",
    )
    panel.figure.colorbar(image, shrink=0.8, extend=beyond)
    panel.set(xlabel=columns.label, ylabel=rows.label)


def plot_outputs(outputs: list[Output], result: "Result") -> Figure:
    arrays = result.arrays
    present = [output for output in outputs if output.name in arrays]
    shown = [output for output in present if output.plotted] or present
    panels = [(output.name, *panel) for output in shown for panel in _panels(output, arrays)]
    figure, axes = plt.subplots(
        1, len(panels), figsize=(4 * len(panels), 3.6), layout="constrained", squeeze=False
    )
    for panel, (name, title, values) in zip(axes[0], panels, strict=True):
        panel.set_title(title)
        if values.ndim < 2:
            _draw_curve(panel, values.ravel(), axes_of(result, name, (values.size,)))
        elif np.isfinite(values).any():
            _draw_image(panel, values, axes_of(result, name, values.shape))
    return figure


def plot_bins(arrays: Mapping[str, NDArray[Any]], unit: str) -> Figure:
    """The first curve or cake, on its bins' axes."""
    is_cake = "azimuthal" in arrays
    values = np.where(arrays["count"] > 0, arrays["intensity"], np.nan)
    values = values[(0,) * (values.ndim - 1 - is_cake)]
    figure, panel = plt.subplots(figsize=(8, 3.6), layout="constrained")
    other = {"qip": unit.replace("qip", "qoop"), "qoop": unit.replace("qoop", "qip")}
    second = other.get(unit.split("_")[0], "chi (deg)")
    panel.set(xlabel=unit, ylabel=second if is_cake else "intensity")
    if not is_cake:
        panel.plot(arrays["radial"], values)
    elif np.isfinite(values).any():
        low, high, beyond = _colour_range(values)
        edges = arrays["radial_edges"], arrays["azimuthal_edges"]
        cake = panel.pcolormesh(*edges, values, vmin=low, vmax=high)
        figure.colorbar(cake, label="intensity", extend=beyond)
    return figure

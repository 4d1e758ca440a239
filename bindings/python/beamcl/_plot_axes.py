"""The axes of a result's images and curves, in physical units where the result knows them."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from ._result import Result

_UNITS = {"m": 1.0, "mm": 1e-3, "µm": 1e-6, "nm": 1e-9}
# For an output, the arrays that hold the places along its axes.
_PLACES = {
    "intensity": ["z", "x"],
    "caustic": ["caustic_position", "caustic_x"],
    "spectrum": ["energy"],
    "prtf": ["frequency"],
}
_OTHER_UNITS = {"energy": "keV", "frequency": "1/pixel"}
_IN_SAMPLE = {"object", "probe", "support", "volume", "beta"}


class Axis(NamedTuple):
    label: str
    places: NDArray[Any]
    runs_up: bool = False

    @property
    def edges(self) -> tuple[float, float]:
        half = np.diff(self.places).mean() / 2 if self.places.size > 1 else 0.5
        return self.places[0] - half, self.places[-1] + half


def _unit_for(length: float) -> str:
    return next((unit for unit, size in _UNITS.items() if length >= size), "nm")


def _sample_pixel(result: "Result") -> tuple[float, float] | None:
    """Its height and width, in metres."""
    settings = result.settings
    if "pixel_size_m" in result.figures:
        height, width = result.figures["pixel_size_m"]
        return height, width
    if settings.get("object_pixel"):
        return settings["object_pixel"] * settings.get("pixel_aspect", 1), settings["object_pixel"]
    if settings.get("pixel_size") and "magnification" in settings:
        size = settings["pixel_size"] * settings["bin"] / settings["magnification"]
        return size, size
    return None


def _placed_axis(result: "Result", name: str) -> Axis:
    places, word = result.arrays[name], name.removeprefix("caustic_")
    unit = _OTHER_UNITS.get(name)
    if not unit:
        places = places * result.figures.get("length_unit_m", 1)
        unit = _unit_for(np.abs(places).max(initial=0))
        places = places / _UNITS[unit]
    return Axis(f"{word} ({unit})", places, runs_up=True)


def axes_of(result: "Result", output: str, shape: tuple[int, ...]) -> list[Axis]:
    """For a curve, or for the rows and columns of an image."""
    names = _PLACES.get(output, [])[-len(shape) :]
    if [np.shape(result.arrays.get(name, ())) for name in names] == [(count,) for count in shape]:
        return [_placed_axis(result, name) for name in names]
    if len(shape) == 1:
        return [Axis("iteration" if output == "residual" else "", np.arange(shape[0]))]
    if output in _IN_SAMPLE and (pixel := _sample_pixel(result)):
        unit = _unit_for(pixel[1] * shape[1])
        return [
            Axis(f"{name} ({unit})", np.arange(count) * size / _UNITS[unit])
            for name, count, size in zip("yx", shape, pixel, strict=True)
        ]
    return [
        Axis(name, np.arange(count)) for name, count in zip(["row", "column"], shape, strict=True)
    ]

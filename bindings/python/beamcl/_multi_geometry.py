"""Images from several detectors, or several places of one, into one curve or cake."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._errors import UsageError
from ._integrated import Integrated
from ._integrator import Integrator

# The integrators differ in these, so the sum has none.
_POSE = ("distance", "poni1", "poni2", "rot1", "rot2", "rot3")
_LISTS = {"lst_variance": "variance", "lst_mask": "mask", "lst_flat": "flat"}


@dataclass(eq=False)
class MultiGeometry:
    """As pyFAI's. With the solid angle's correction, intensities are for each steradian.

    A range that is None becomes that of all the integrators, in the first call.
    """

    ais: Sequence[Integrator]
    unit: str = "2th_deg"
    radial_range: Sequence[float] | None = None
    azimuth_range: Sequence[float] | None = None
    _: KW_ONLY
    empty: float = 0

    def integrate1d(
        self, lst_data: Sequence[ArrayLike], npt: int = 1800, **options: Any
    ) -> Integrated:
        """One image for each integrator. The options are those of `Integrator.integrate1d`.

        `normalization_factor`, `lst_variance`, `lst_mask` and `lst_flat` may have an item for each.
        """
        return self._merge(
            lambda ai, data, **own: ai.integrate1d(data, npt, **own), lst_data, options
        )

    def integrate2d(
        self,
        lst_data: Sequence[ArrayLike],
        npt_rad: int = 1800,
        npt_azim: int = 360,
        **options: Any,
    ) -> Integrated:
        """As `integrate1d`, into one cake."""
        return self._merge(
            lambda ai, data, **own: ai.integrate2d(data, npt_rad, npt_azim, **own),
            lst_data,
            options,
        )

    def _merge(
        self,
        integrate: Callable[..., Integrated],
        images: Sequence[ArrayLike],
        options: dict[str, Any],
    ) -> Integrated:
        each = self._options_of_each(len(images), options)

        def integrate_all() -> list[Integrated]:
            ranges = {"radial_range": self.radial_range, "azimuth_range": self.azimuth_range}
            return [
                integrate(ai, image, unit=self.unit, **ranges, **own)
                for ai, image, own in zip(self.ais, images, each, strict=True)
            ]

        parts = integrate_all()
        needs_azimuth = self.azimuth_range is None and parts[0].azimuthal is not None
        if needs_azimuth:
            low, high = _span_of(parts, "azimuthal_edges")
            self.azimuth_range = low, min(high, low + 360 - 1e-9)
        if self.radial_range is None or needs_azimuth:
            self.radial_range = _span_of(parts, "radial_edges")
            parts = integrate_all()
        return _sum_of(parts, self.empty)

    def _options_of_each(self, count: int, options: dict[str, Any]) -> list[dict[str, Any]]:
        if count != len(self.ais) or count == 0:
            raise UsageError(
                f"expected an image for each of the {len(self.ais)} integrators, found {count}"
            )
        lists = {name: options.pop(key) for key, name in _LISTS.items() if key in options}
        factors = np.broadcast_to(options.pop("normalization_factor", 1.0), count)
        each = []
        for i, ai in enumerate(self.ais):
            own = {
                name: items if items is None or np.ndim(items[0]) == 1 else items[i]
                for name, items in lists.items()
            }
            scale = ai._pixel_solid_angle() if options.get("correctSolidAngle", True) else 1
            each.append(options | own | {"normalization_factor": scale * factors[i]})
        return each


def _span_of(parts: list[Integrated], edges: str) -> tuple[float, float]:
    ends = [part.result.arrays[edges][[0, -1]] for part in parts]
    return float(np.min(ends)), float(np.max(ends))


def _sum_of(parts: list[Integrated], empty: float) -> Integrated:
    def total(name: str) -> Any:
        return np.sum([getattr(part, name) for part in parts], axis=0, dtype=np.float64)

    norm = total("sum_normalization")
    sums = {"intensity": total("sum_signal")}
    if all(part.sigma is not None for part in parts):
        sums["sigma"] = np.sqrt(total("sum_variance"))
    merged = copy.copy(parts[0].result)
    merged.settings = {name: value for name, value in merged.settings.items() if name not in _POSE}
    merged.arrays = {
        name: array
        for name, array in merged.arrays.items()
        if name.startswith(("radial", "azimuthal"))
    }
    merged.arrays |= {"normalization": norm, "count": total("count")}
    for name, values in sums.items():
        merged.arrays[name] = np.divide(values, norm, np.full_like(norm, empty), where=norm != 0)
    return Integrated(merged)

"""A detector's geometry, under pyFAI's names."""

import math
import os
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from numpy.typing import ArrayLike, NDArray

from ._arguments import as_setting
from ._errors import UsageError
from ._library import call, native

_SETTINGS = [
    "poni1",
    "poni2",
    "rot1",
    "rot2",
    "rot3",
    "pixel1",
    "pixel2",
    "detector",
    "detector_shape",
    "wavelength",
    "orientation",
    "fit2d",
    "parallax",
    "sensor",
    "sensor_thickness",
]

FrameShape = Sequence[int] | None


@dataclass(eq=False, slots=True)
class Geometry:
    """What an Integrator knows of its detector."""

    dist: float | None = None
    poni1: float = 0
    poni2: float = 0
    rot1: float = 0
    rot2: float = 0
    rot3: float = 0
    pixel1: float | None = None
    pixel2: float | None = None
    _: KW_ONLY
    detector: str | None = None
    detector_shape: Sequence[float] | None = None
    wavelength: float | None = None
    orientation: int = 3
    fit2d: Sequence[float] | None = None
    spline: ArrayLike | None = field(default=None, repr=False)
    displacement_x: ArrayLike | None = field(default=None, repr=False)
    displacement_y: ArrayLike | None = field(default=None, repr=False)
    two_theta: ArrayLike | None = field(default=None, repr=False)
    chi: ArrayLike | None = field(default=None, repr=False)
    two_theta_half_width: ArrayLike | None = field(default=None, repr=False)
    chi_half_width: ArrayLike | None = field(default=None, repr=False)
    parallax: bool = False
    sensor: str | None = None
    sensor_thickness: float | None = None

    def save(
        self, filename: str | os.PathLike[str], splinefile: str | os.PathLike[str] = ""
    ) -> None:
        """Writes a .poni file, in place of any earlier one. A spline needs its file's name."""
        if self.displacement_x is not None or self.displacement_y is not None:
            raise UsageError("a .poni file cannot hold displacement maps")
        if self.spline is not None and not splinefile:
            raise UsageError("a .poni file names its spline: give splinefile")
        call(native.write_poni, os.fspath(filename), self._settings(), os.fspath(splinefile))

    def getFit2D(self) -> dict[str, float]:
        """Fit2D's parameters: millimetres, pixels, degrees, and the pixel in micrometres."""
        own = call(native.complete_geometry, self._settings())
        across = -math.tan(own["rot1"])
        down = math.tan(own["rot2"]) / math.cos(own["rot1"])
        return {
            "directDist": 1e3 * own["distance"] * math.hypot(1, across, down),
            "centerX": (own["poni2"] + own["distance"] * across) / own["pixel2"],
            "centerY": (own["poni1"] + own["distance"] * down) / own["pixel1"],
            "tilt": math.degrees(math.atan(math.hypot(across, down))),
            "tiltPlanRotation": math.degrees(math.atan2(down, across)) if across or down else 0,
            "pixelX": 1e6 * own["pixel2"],
            "pixelY": 1e6 * own["pixel1"],
        }

    def setFit2D(
        self,
        directDist: float,
        centerX: float,
        centerY: float,
        tilt: float = 0,
        tiltPlanRotation: float = 0,
        pixelX: float | None = None,
        pixelY: float | None = None,
        splinefile: str | None = None,
        detector: object = None,
        wavelength: float | None = None,
    ) -> None:
        """Sets the distance, the PONI and the first two rotations from Fit2D's parameters.

        It takes all that pyFAI's getFit2D gives. The wavelength is in ångströms, and of the
        detector only pixelX and pixelY count.
        """
        if wavelength:
            self.wavelength = 1e-10 * wavelength
        if splinefile:
            raise UsageError("splinefile: setFit2D takes none; load a .poni that names the spline")
        given = self._settings() | dict.fromkeys(("poni1", "poni2", "rot1", "rot2"), 0)
        given.pop("distance", None)
        given["fit2d"] = as_setting([directDist, centerX, centerY, tilt, tiltPlanRotation])
        given |= {
            name: 1e-6 * size for name, size in (("pixel1", pixelY), ("pixel2", pixelX)) if size
        }
        own = call(native.complete_geometry, given)
        self.dist, self.fit2d = own["distance"], None
        for name in ("poni1", "poni2", "rot1", "rot2", "pixel1", "pixel2"):
            setattr(self, name, own[name])

    def center_array(self, shape: FrameShape = None, unit: str = "2th_rad") -> NDArray[Any]:
        """Each pixel's centre in a radial unit, or in "chi_rad" or "chi_deg"."""
        if unit in ("chi_rad", "chi_deg"):
            degrees = self._pixel_map("pixel_azimuthal", shape)
            return degrees * (math.pi / 180) if unit == "chi_rad" else degrees
        return self._pixel_map("pixel_radial", shape, unit=str(unit))

    def twoThetaArray(self, shape: FrameShape = None) -> NDArray[Any]:
        """Each pixel's scattering angle, in radians."""
        return self.center_array(shape)

    def chiArray(self, shape: FrameShape = None) -> NDArray[Any]:
        """Each pixel's azimuth, in radians."""
        return self.center_array(shape, "chi_rad")

    def qArray(self, shape: FrameShape = None) -> NDArray[Any]:
        """Each pixel's q, in 1/nm."""
        return self.center_array(shape, "q_nm^-1")

    def rArray(self, shape: FrameShape = None) -> NDArray[Any]:
        """Each pixel's distance from the beam, in metres."""
        return self.center_array(shape, "r_m")

    def solidAngleArray(self, shape: FrameShape = None, *, absolute: bool = False) -> NDArray[Any]:
        """Each pixel's solid angle: in steradians, or else over that at normal incidence."""
        scale = self._pixel_solid_angle() if absolute else 1
        return scale * self._pixel_map("pixel_normalization", shape)

    def _settings(self) -> dict[str, Any]:
        if self.two_theta is not None:
            raise UsageError("this needs a detector's geometry, not the pixels' angles")
        given = {name: getattr(self, name) for name in _SETTINGS} | {"distance": self.dist}
        return {name: as_setting(value) for name, value in given.items() if value is not None}

    def _pixel_solid_angle(self) -> float:
        own = call(native.complete_geometry, self._settings())
        return float(own["pixel1"] * own["pixel2"] / own["distance"] ** 2)

    def _frame_shape(self, given: FrameShape) -> tuple[int, ...]:
        shape = given or call(native.complete_geometry, self._settings()).get("detector_shape")
        if shape is None:
            raise UsageError("shape: the geometry does not state one, so give it")
        return tuple(map(int, shape))

    def _pixel_map(self, name: str, shape: FrameShape, **settings: Any) -> NDArray[Any]:
        raise NotImplementedError

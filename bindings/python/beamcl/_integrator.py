"""azint for users of pyFAI."""

import math
import threading
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import as_array, as_setting, check_keywords, suggests_keywords
from ._description import describe
from ._errors import UsageError
from ._geometry import FrameShape, Geometry
from ._integrated import Integrated, save_curve
from ._plugin import DeviceChoice, Plugin
from ._pyfai_words import azint_keywords
from ._reading import Source, read_inputs
from ._result import Result

Method = str | Sequence[Any]
Polarization = float | tuple[float, float] | None


class _Engine:
    """One azint, configured again only when something may have changed."""

    def __init__(self, device: DeviceChoice) -> None:
        self._plugin = Plugin("azint", device=device)
        self._is_data = {item.name: item.is_data for item in describe("azint").inputs}
        self._lock = threading.Lock()
        self._device = as_setting(device)
        self._configured: object = None
        self._images: dict[str, Any] = {}

    def run(self, keywords: dict[str, Any], device: DeviceChoice, safe: bool) -> Integrated:
        data = {n: as_array(n, v) for n, v in keywords.items() if self._is_data.get(n)}
        if data.keys() >= {"frames", "monitor"} and data["monitor"].ndim == 0:
            data["monitor"] = np.full(data["frames"].shape[:-2], data["monitor"])
        settings = {n: as_setting(v) for n, v in keywords.items() if n not in self._is_data}
        images = {n: v for n, v in keywords.items() if n not in data and n not in settings}
        # As text, a NaN equals itself.
        wanted = (repr(settings), list(images), {n: (a.shape, a.dtype) for n, a in data.items()})
        with self._lock:
            if as_setting(device) != self._device:
                self._plugin.init(device=device)
                self._device, self._configured = as_setting(device), None
            may_differ = any(safe or v is not self._images.get(n) for n, v in images.items())
            if wanted != self._configured or may_differ:
                self._configured = None
                self._plugin.configure(**keywords | data)
                self._configured, self._images = wanted, images
            return Integrated(self._plugin.execute(**data, progress=None))


@dataclass(eq=False, slots=True)
class Integrator(Geometry):
    """A geometry, with the methods of pyFAI's AzimuthalIntegrator. A context manager.

    Any attribute may change between calls; only what it affects is rebuilt. Lengths are in metres
    and angles in radians. Those that pyFAI lacks are explained in `help(beamcl.azint)`.
    """

    _: KW_ONLY
    mask: ArrayLike | None = field(default=None, repr=False)
    azimuth_from_zero: bool = False
    keep_negative: bool = False
    empty: float = 0
    device: DeviceChoice = None
    _engines: dict[str, _Engine] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def from_poni(cls, path: Source, *, splinefile: Source | None = None, **changes: Any) -> Self:
        """Reads a .poni file. Keywords, such as `orientation` or `device`, override it."""
        check_keywords(changes, _ATTRIBUTES)
        given = dict(read_inputs("azint", "", {"poni": path, "spline": splinefile}))
        return cls(**{"dist": given.pop("distance", None)} | given | changes)

    @classmethod
    def from_calibration(cls, result: Result, **changes: Any) -> Self:
        """Takes the geometry that `calibrate` has found. Give any spline again."""
        check_keywords(changes, _ATTRIBUTES)
        found = {"dist": result.figures["distance"]} | dict(result.settings) | dict(result.figures)
        return cls(**{name: found[name] for name in _ATTRIBUTES if name in found} | changes)

    def read_spline(self, path: Source) -> None:
        """Sets `spline` from a Fit2D spline file."""
        self.spline = read_inputs("azint", "", {"spline": path})["spline"]

    @suggests_keywords
    def integrate1d(
        self,
        data: ArrayLike,
        npt: int,
        *,
        filename: Source | None = None,
        correctSolidAngle: bool = True,
        variance: ArrayLike | None = None,
        error_model: str | None = None,
        radial_range: Sequence[float] | None = None,
        azimuth_range: Sequence[float] | None = None,
        mask: ArrayLike | None = None,
        dummy: float | None = None,
        delta_dummy: float | None = None,
        polarization_factor: Polarization = None,
        dark: ArrayLike | None = None,
        flat: ArrayLike | None = None,
        absorption: ArrayLike | None = None,
        method: Method = "full",
        unit: str = "q_nm^-1",
        safe: bool = True,
        normalization_factor: ArrayLike = 1.0,
        log_bins: bool = False,
    ) -> Integrated:
        """Integrates an image, or each of a stack, into `npt` bins.

        Parameters
        ----------
        filename
            Also saves one image's curve, as columns of text.
        error_model
            "poisson" or "azimuthal", for a sigma. A `variance` overrides it.
        radial_range, azimuth_range
            The outer bin edges in `unit`, and a sector in degrees.
        mask
            Nonzero at the pixels to leave out, in place of the attribute.
        polarization_factor
            From -1 to 1, or that and an offset in radians.
        method
            The splitting: "full", "bbox" or "no". pyFAI's names and tuples work too.
        safe
            False promises that no mask or other image was changed in place since the last call.
        normalization_factor
            Divides the intensities: one number, or one for each frame.
        log_bins
            The bins are even in the logarithm of `unit`.
        """
        given = dict(locals())
        if filename is not None and np.ndim(data) != 2:
            raise UsageError("filename: it takes the curve of one image, not of a stack")
        curve = self._run("curve", given, bins=npt, log_bins=log_bins)
        if filename is not None:
            save_curve(curve, filename)
        return curve

    @suggests_keywords
    def integrate2d(
        self,
        data: ArrayLike,
        npt_rad: int,
        npt_azim: int = 360,
        *,
        correctSolidAngle: bool = True,
        variance: ArrayLike | None = None,
        error_model: str | None = None,
        radial_range: Sequence[float] | None = None,
        azimuth_range: Sequence[float] | None = None,
        mask: ArrayLike | None = None,
        dummy: float | None = None,
        delta_dummy: float | None = None,
        polarization_factor: Polarization = None,
        dark: ArrayLike | None = None,
        flat: ArrayLike | None = None,
        absorption: ArrayLike | None = None,
        method: Method = "full",
        unit: str = "q_nm^-1",
        safe: bool = True,
        normalization_factor: ArrayLike = 1.0,
    ) -> Integrated:
        """As `integrate1d`, into cakes of `npt_azim` rows and `npt_rad` columns."""
        if npt_azim == 0:
            raise UsageError("npt_azim: expected at least 1, found 0")
        return self._run("cake", locals(), bins=npt_rad, azimuthal_bins=npt_azim)

    @suggests_keywords
    def sigma_clip(
        self,
        data: ArrayLike,
        npt: int = 1024,
        *,
        thres: float = 5.0,
        max_iter: int = 5,
        correctSolidAngle: bool = True,
        variance: ArrayLike | None = None,
        error_model: str = "azimuthal",
        radial_range: Sequence[float] | None = None,
        azimuth_range: Sequence[float] | None = None,
        mask: ArrayLike | None = None,
        dummy: float | None = None,
        delta_dummy: float | None = None,
        polarization_factor: Polarization = None,
        dark: ArrayLike | None = None,
        flat: ArrayLike | None = None,
        absorption: ArrayLike | None = None,
        method: Method = "no",
        unit: str = "q_nm^-1",
        safe: bool = True,
        normalization_factor: ArrayLike = 1.0,
    ) -> Integrated:
        """As `integrate1d`, without the pixels `thres` standard deviations from their bin's mean.

        They are dropped in `max_iter` rounds. The error model may also be "hybrid".
        """
        return self._run("clipped", locals(), bins=npt, sigma_clip=thres, clip_iterations=max_iter)

    @suggests_keywords
    def medfilt1d(
        self,
        data: ArrayLike,
        npt: int = 1024,
        *,
        percentile: float | Sequence[float] = 50,
        correctSolidAngle: bool = True,
        variance: ArrayLike | None = None,
        error_model: str | None = None,
        radial_range: Sequence[float] | None = None,
        azimuth_range: Sequence[float] | None = None,
        mask: ArrayLike | None = None,
        dummy: float | None = None,
        delta_dummy: float | None = None,
        polarization_factor: Polarization = None,
        dark: ArrayLike | None = None,
        flat: ArrayLike | None = None,
        absorption: ArrayLike | None = None,
        method: Method = "full",
        unit: str = "q_nm^-1",
        safe: bool = True,
        normalization_factor: ArrayLike = 1.0,
    ) -> Integrated:
        """As `integrate1d`, with each bin's median, or its mean between two percentiles."""
        given = dict(locals())
        shares = np.broadcast_to(np.divide(percentile, 100), 2)
        return self._run("median", given, bins=npt, quantiles=np.sort(shares))

    @suggests_keywords
    def integrate2d_fiber(
        self,
        data: ArrayLike,
        *,
        npt_ip: int = 1000,
        npt_oop: int = 1000,
        unit_ip: str = "qip_nm^-1",
        ip_range: Sequence[float] | None = None,
        oop_range: Sequence[float] | None = None,
        incident_angle: float = 0,
        tilt_angle: float = 0,
        sample_orientation: int = 1,
        correctSolidAngle: bool = True,
        variance: ArrayLike | None = None,
        error_model: str | None = None,
        mask: ArrayLike | None = None,
        dummy: float | None = None,
        delta_dummy: float | None = None,
        polarization_factor: Polarization = None,
        dark: ArrayLike | None = None,
        flat: ArrayLike | None = None,
        absorption: ArrayLike | None = None,
        method: Method = "full",
        safe: bool = True,
        normalization_factor: ArrayLike = 1.0,
    ) -> Integrated:
        """A map of q in the sample's plane (`radial`) and out of it (`azimuthal`).

        The angles are in radians, and both axes have the unit of `unit_ip`.
        """
        given = locals() | {"unit": unit_ip, "radial_range": ip_range, "azimuth_range": oop_range}
        return self._run(
            "map",
            given,
            bins=npt_ip,
            azimuthal_bins=npt_oop,
            incident_angle=math.degrees(incident_angle),
            tilt_angle=math.degrees(tilt_angle),
            sample_orientation=sample_orientation,
        )

    integrate2d_grazing_incidence = integrate2d_fiber
    medfilt1d_ng = medfilt1d
    integrate1d_ng = integrate1d
    integrate2d_ng = integrate2d
    sigma_clip_ng = sigma_clip

    def clean(self) -> None:
        """Frees the devices and the matrices. The next call makes them again."""
        self._engines.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.clean()

    def __getstate__(self) -> tuple[None, dict[str, Any]]:
        return None, {name: getattr(self, name) for name in _ATTRIBUTES} | {"_engines": {}}

    def _run(self, kind: str, given: dict[str, Any], **settings: Any) -> Integrated:
        return self._run_azint(kind, azint_keywords(given) | settings, given["safe"])

    def _run_azint(self, kind: str, keywords: dict[str, Any], safe: bool) -> Integrated:
        own = {name: value for name in _ATTRIBUTES if (value := getattr(self, name)) is not None}
        device = own.pop("device", None)
        own["distance"] = own.pop("dist", None)
        # Each kind keeps its own matrix, so that calls may alternate.
        engine = self._engines.get(kind) or self._engines.setdefault(kind, _Engine(device))
        return engine.run(own | keywords, device, safe)

    def _pixel_map(self, name: str, shape: FrameShape, **settings: Any) -> NDArray[Any]:
        frame = np.zeros(self._frame_shape(shape), np.uint8)
        settings |= {"frames": frame, "bins": 1, "split": "none", "pixel_maps": True}
        return self._run_azint("pixels", settings, True).result.arrays[name].copy()


_ATTRIBUTES = [item.name for item in fields(Integrator) if item.init]

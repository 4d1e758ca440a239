"""Generated from the plugins' field lists by scripts/generate."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike, NDArray

from ._arguments import suggests_keywords
from ._plugin import DeviceChoice, Lifecycle, ProgressCallback
from ._result import Result

__all__ = [
    "Ptycho",
    "PtychoResult",
    "ptycho",
    "Azint",
    "AzintResult",
    "azint",
    "Undistort",
    "UndistortResult",
    "undistort",
]


class PtychoResult(Result):
    """What ptycho gives.

    Attributes
    ----------
    object
        The complex transmission, (rows, columns).
    probe
        The complex illumination, (modes, rows, columns).
    coverage
        The probe's intensity summed over the scan.
    positions
        Each window's corner in the object, (frames, 2).
    origin
        The given position of the object's first pixel.
    residual
        After each iteration; the last is exact.
    """

    object: NDArray[Any]
    probe: NDArray[Any]
    coverage: NDArray[Any]
    positions: NDArray[Any]
    origin: NDArray[Any]
    residual: NDArray[Any]


class Ptycho(Lifecycle):
    """Reconstruct object and probe from a far-field ptychography scan, many times over. A
    context manager."""

    _name = "ptycho"

    @suggests_keywords
    def configure(
        self,
        frames: ArrayLike,
        positions: ArrayLike,
        *,
        probe: ArrayLike | None = None,
        mask: ArrayLike | None = None,
        dark: ArrayLike | None = None,
        efficiency: ArrayLike | None = None,
        monitor: ArrayLike | None = None,
        iterations: int = 100,
        tolerance: float | None = None,
        beta: float = 0.3,
        fix_probe: bool = False,
        sync_every: int = 1,
        fft: str = "auto",
    ) -> None:
        """Validates, compiles and allocates. Of what `execute` takes, it reads only the form.

        Parameters
        ----------
        frames
            Counts, (frames, rows, columns), with the beam in the middle.
        positions
            Row and column of each window in object pixels, (frames, 2), with any offset.
        probe
            A starting probe, (rows, columns).
        mask
            Nonzero at bad pixels: one frame, or one for each.
        dark
            A dark frame, or a stack to average.
        efficiency
            Each pixel's quantum efficiency.
        monitor
            Each frame's incident intensity.
        iterations
            The most iterations.
        tolerance
            Stop at this residual; 0 runs every iteration. Without it, stop once 20 iterations
            change the residual by less than 0.1%.
        beta
            The ADMM penalty: higher is steadier, lower is quicker.
        fix_probe
            Keep the given probe as it is.
        sync_every
            With several devices, exchange their sums every this many iterations.
        fft
            The FFT: auto takes beamcl's own kernels where they fit (auto, vkfft, clfft).
        """
        self._configure(
            {
                "frames": frames,
                "positions": positions,
                "probe": probe,
                "mask": mask,
                "dark": dark,
                "efficiency": efficiency,
                "monitor": monitor,
                "iterations": iterations,
                "tolerance": tolerance,
                "beta": beta,
                "fix_probe": fix_probe,
                "sync_every": sync_every,
                "fft": fft,
            }
        )

    @suggests_keywords
    def execute(
        self,
        frames: ArrayLike,
        *,
        progress: ProgressCallback | None = None,
    ) -> PtychoResult:
        """Runs from the start, on data of the configured shape and type.

        Parameters
        ----------
        frames
            Counts, (frames, rows, columns), with the beam in the middle.
        progress
            Called with a Progress as the run goes on; it may return False to stop.
        """
        return self._execute(
            PtychoResult,
            {
                "frames": frames,
            },
            progress,
        )


@suggests_keywords
def ptycho(
    frames: ArrayLike,
    positions: ArrayLike,
    *,
    probe: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    dark: ArrayLike | None = None,
    efficiency: ArrayLike | None = None,
    monitor: ArrayLike | None = None,
    iterations: int = 100,
    tolerance: float | None = None,
    beta: float = 0.3,
    fix_probe: bool = False,
    sync_every: int = 1,
    fft: str = "auto",
    progress: ProgressCallback | None = None,
    device: DeviceChoice = None,
    device_memory: int | str | None = None,
    profile: bool = False,
) -> PtychoResult:
    """Reconstruct object and probe from a far-field ptychography scan.

    Parameters
    ----------
    frames
        Counts, (frames, rows, columns), with the beam in the middle.
    positions
        Row and column of each window in object pixels, (frames, 2), with any offset.
    probe
        A starting probe, (rows, columns).
    mask
        Nonzero at bad pixels: one frame, or one for each.
    dark
        A dark frame, or a stack to average.
    efficiency
        Each pixel's quantum efficiency.
    monitor
        Each frame's incident intensity.
    iterations
        The most iterations.
    tolerance
        Stop at this residual; 0 runs every iteration. Without it, stop once 20 iterations
        change the residual by less than 0.1%.
    beta
        The ADMM penalty: higher is steadier, lower is quicker.
    fix_probe
        Keep the given probe as it is.
    sync_every
        With several devices, exchange their sums every this many iterations.
    fft
        The FFT: auto takes beamcl's own kernels where they fit (auto, vkfft, clfft).
    progress
        Called with a Progress as the run goes on; it may return False to stop.
    device
        Such as "gpu", "cpu" or "0.1"; see `init`.
    device_memory
        The most to use on each device.
    profile
        Time each kernel.
    """
    _handle = Ptycho(device=device, device_memory=device_memory, profile=profile)
    return _handle._run_once(
        PtychoResult,
        {
            "frames": frames,
            "positions": positions,
            "probe": probe,
            "mask": mask,
            "dark": dark,
            "efficiency": efficiency,
            "monitor": monitor,
            "iterations": iterations,
            "tolerance": tolerance,
            "beta": beta,
            "fix_probe": fix_probe,
            "sync_every": sync_every,
            "fft": fft,
        },
        progress,
    )


class AzintResult(Result):
    """What azint gives.

    Attributes
    ----------
    intensity
        ([frames,] [azimuthal bins,] bins).
    sigma
        Its standard error, unless there is no error model.
    std
        The pixels' standard deviation, with azimuthal errors or clipping.
    count
        The sum of the fractions of valid pixels.
    normalization
        What the sum of the signal was divided by.
    radial
        The bins' centres.
    radial_edges
        Their edges.
    azimuthal
        A cake's bins' centres, in degrees.
    azimuthal_edges
        Their edges.
    """

    intensity: NDArray[Any]
    sigma: NDArray[Any]
    std: NDArray[Any]
    count: NDArray[Any]
    normalization: NDArray[Any]
    radial: NDArray[Any]
    radial_edges: NDArray[Any]
    azimuthal: NDArray[Any]
    azimuthal_edges: NDArray[Any]


class Azint(Lifecycle):
    """Integrate diffraction images into curves or cakes, many times over. A context manager."""

    _name = "azint"

    @suggests_keywords
    def configure(
        self,
        frames: ArrayLike,
        *,
        variance: ArrayLike | None = None,
        monitor: ArrayLike | None = None,
        mask: ArrayLike | None = None,
        dark: ArrayLike | None = None,
        flat: ArrayLike | None = None,
        absorption: ArrayLike | None = None,
        two_theta: ArrayLike | None = None,
        chi: ArrayLike | None = None,
        two_theta_half_width: ArrayLike | None = None,
        chi_half_width: ArrayLike | None = None,
        spline: ArrayLike | None = None,
        displacement_x: ArrayLike | None = None,
        displacement_y: ArrayLike | None = None,
        bins: int = 1000,
        azimuthal_bins: int = 0,
        unit: str = "2th_deg",
        split: str = "full",
        radial_range: Sequence[float] | None = None,
        azimuth_range: Sequence[float] | None = None,
        azimuth_from_zero: bool = False,
        no_solid_angle: bool = False,
        polarization: float | None = None,
        polarization_offset: float = 0.0,
        normalization_factor: float = 1.0,
        error_model: str = "poisson",
        sigma_clip: float | None = None,
        clip_iterations: int = 5,
        dummy: float | None = None,
        delta_dummy: float = 0.0,
        keep_negative: bool = False,
        empty: float = 0.0,
        detector: str | None = None,
        detector_shape: Sequence[float] | None = None,
        pixel1: float | None = None,
        pixel2: float | None = None,
        orientation: int = 3,
        distance: float | None = None,
        poni1: float = 0.0,
        poni2: float = 0.0,
        rot1: float = 0.0,
        rot2: float = 0.0,
        rot3: float = 0.0,
        fit2d: Sequence[float] | None = None,
        wavelength: float | None = None,
    ) -> None:
        """Validates, compiles and allocates. Of what `execute` takes, it reads only the form.

        Parameters
        ----------
        frames
            Raw values, (rows, columns) or (frames, rows, columns).
        variance
            Overrides the error model: one image, or one for each frame.
        monitor
            Each frame's incident intensity, which divides it.
        mask
            Nonzero at the pixels to leave out, beside a named detector's gaps.
        dark
            An image to subtract, or a stack to average.
        flat
            Each pixel's efficiency, or a stack to average.
        absorption
            Each pixel's transmission.
        two_theta
            Each pixel's scattering angle in radians, in place of a geometry.
        chi
            Each pixel's azimuth in radians.
        two_theta_half_width
            Splits each pixel as a box, in radians.
        chi_half_width
            Likewise in azimuth.
        spline
            The numbers of a Fit2D spline file, in order.
        displacement_x
            Pixels to add to the column of each pixel's centre, or of each corner.
        displacement_y
            Likewise for the row.
        bins
            Radial bins.
        azimuthal_bins
            Azimuthal bins of a cake; 0 for a curve.
        unit
            The radial unit, in which bins are even (2th_deg, 2th_rad, q_nm^-1, q_A^-1, r_mm,
            r_m, d_nm, d_A, d*2_nm^-2, d*2_A^-2).
        split
            How a pixel is shared among bins: by area, by its bounding box, or not (full, bbox,
            none).
        radial_range
            The outer bin edges, in the radial unit; else what the unmasked pixels cover.
        azimuth_range
            The sector to use; it may wrap, as in 170 190 or 170 -170 [deg].
        azimuth_from_zero
            A cake's automatic range is within 0 to 360 deg, not -180 to 180.
        no_solid_angle
            Do not correct for the pixels' solid angle.
        polarization
            Correct for polarisation: 1 horizontal, 0 unpolarised, -1 vertical.
        polarization_offset
            Turns the plane of polarisation [deg].
        normalization_factor
            Divides every intensity.
        error_model
            Sigma from counting or from a bin's scatter; hybrid clips by the scatter and reports
            counting (poisson, azimuthal, hybrid, none).
        sigma_clip
            Drop pixels this many standard deviations from their bin's mean.
        clip_iterations
            Rounds of sigma clipping.
        dummy
            A raw value that marks invalid pixels.
        delta_dummy
            Values this close to the dummy are invalid too.
        keep_negative
            Negative counts are valid, as in dark-subtracted data.
        empty
            The value of bins without pixels; may be nan.
        detector
            A Pilatus or Eiger model, such as Eiger2_4M, or generic.
        detector_shape
            The rows and columns that frames must have.
        pixel1
            From one row to the next [m].
        pixel2
            From one column to the next; else as pixel1 [m].
        orientation
            3 takes frames as stored; 2 mirrors rows, 4 columns, and 1 both.
        distance
            From the sample to the detector's plane [m].
        poni1
            The row of that plane's nearest point [m].
        poni2
            Its column [m].
        rot1
            The detector's first rotation [rad].
        rot2
            Its second rotation [rad].
        rot3
            Its rotation about the beam [rad].
        fit2d
            The geometry as Fit2D gives it: distance (mm), beam centre X and Y (pixels), tilt
            and its plane's rotation (deg).
        wavelength
            Needed for q and d [m].
        """
        self._configure(
            {
                "frames": frames,
                "variance": variance,
                "monitor": monitor,
                "mask": mask,
                "dark": dark,
                "flat": flat,
                "absorption": absorption,
                "two_theta": two_theta,
                "chi": chi,
                "two_theta_half_width": two_theta_half_width,
                "chi_half_width": chi_half_width,
                "spline": spline,
                "displacement_x": displacement_x,
                "displacement_y": displacement_y,
                "bins": bins,
                "azimuthal_bins": azimuthal_bins,
                "unit": unit,
                "split": split,
                "radial_range": radial_range,
                "azimuth_range": azimuth_range,
                "azimuth_from_zero": azimuth_from_zero,
                "no_solid_angle": no_solid_angle,
                "polarization": polarization,
                "polarization_offset": polarization_offset,
                "normalization_factor": normalization_factor,
                "error_model": error_model,
                "sigma_clip": sigma_clip,
                "clip_iterations": clip_iterations,
                "dummy": dummy,
                "delta_dummy": delta_dummy,
                "keep_negative": keep_negative,
                "empty": empty,
                "detector": detector,
                "detector_shape": detector_shape,
                "pixel1": pixel1,
                "pixel2": pixel2,
                "orientation": orientation,
                "distance": distance,
                "poni1": poni1,
                "poni2": poni2,
                "rot1": rot1,
                "rot2": rot2,
                "rot3": rot3,
                "fit2d": fit2d,
                "wavelength": wavelength,
            }
        )

    @suggests_keywords
    def execute(
        self,
        frames: ArrayLike,
        *,
        variance: ArrayLike | None = None,
        monitor: ArrayLike | None = None,
        progress: ProgressCallback | None = None,
    ) -> AzintResult:
        """Runs from the start, on data of the configured shape and type.

        Parameters
        ----------
        frames
            Raw values, (rows, columns) or (frames, rows, columns).
        variance
            Overrides the error model: one image, or one for each frame.
        monitor
            Each frame's incident intensity, which divides it.
        progress
            Called with a Progress as the run goes on; it may return False to stop.
        """
        return self._execute(
            AzintResult,
            {
                "frames": frames,
                "variance": variance,
                "monitor": monitor,
            },
            progress,
        )


@suggests_keywords
def azint(
    frames: ArrayLike,
    *,
    variance: ArrayLike | None = None,
    monitor: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    dark: ArrayLike | None = None,
    flat: ArrayLike | None = None,
    absorption: ArrayLike | None = None,
    two_theta: ArrayLike | None = None,
    chi: ArrayLike | None = None,
    two_theta_half_width: ArrayLike | None = None,
    chi_half_width: ArrayLike | None = None,
    spline: ArrayLike | None = None,
    displacement_x: ArrayLike | None = None,
    displacement_y: ArrayLike | None = None,
    bins: int = 1000,
    azimuthal_bins: int = 0,
    unit: str = "2th_deg",
    split: str = "full",
    radial_range: Sequence[float] | None = None,
    azimuth_range: Sequence[float] | None = None,
    azimuth_from_zero: bool = False,
    no_solid_angle: bool = False,
    polarization: float | None = None,
    polarization_offset: float = 0.0,
    normalization_factor: float = 1.0,
    error_model: str = "poisson",
    sigma_clip: float | None = None,
    clip_iterations: int = 5,
    dummy: float | None = None,
    delta_dummy: float = 0.0,
    keep_negative: bool = False,
    empty: float = 0.0,
    detector: str | None = None,
    detector_shape: Sequence[float] | None = None,
    pixel1: float | None = None,
    pixel2: float | None = None,
    orientation: int = 3,
    distance: float | None = None,
    poni1: float = 0.0,
    poni2: float = 0.0,
    rot1: float = 0.0,
    rot2: float = 0.0,
    rot3: float = 0.0,
    fit2d: Sequence[float] | None = None,
    wavelength: float | None = None,
    progress: ProgressCallback | None = None,
    device: DeviceChoice = None,
    device_memory: int | str | None = None,
    profile: bool = False,
) -> AzintResult:
    """Integrate diffraction images into curves or cakes.

    Parameters
    ----------
    frames
        Raw values, (rows, columns) or (frames, rows, columns).
    variance
        Overrides the error model: one image, or one for each frame.
    monitor
        Each frame's incident intensity, which divides it.
    mask
        Nonzero at the pixels to leave out, beside a named detector's gaps.
    dark
        An image to subtract, or a stack to average.
    flat
        Each pixel's efficiency, or a stack to average.
    absorption
        Each pixel's transmission.
    two_theta
        Each pixel's scattering angle in radians, in place of a geometry.
    chi
        Each pixel's azimuth in radians.
    two_theta_half_width
        Splits each pixel as a box, in radians.
    chi_half_width
        Likewise in azimuth.
    spline
        The numbers of a Fit2D spline file, in order.
    displacement_x
        Pixels to add to the column of each pixel's centre, or of each corner.
    displacement_y
        Likewise for the row.
    bins
        Radial bins.
    azimuthal_bins
        Azimuthal bins of a cake; 0 for a curve.
    unit
        The radial unit, in which bins are even (2th_deg, 2th_rad, q_nm^-1, q_A^-1, r_mm,
        r_m, d_nm, d_A, d*2_nm^-2, d*2_A^-2).
    split
        How a pixel is shared among bins: by area, by its bounding box, or not (full, bbox,
        none).
    radial_range
        The outer bin edges, in the radial unit; else what the unmasked pixels cover.
    azimuth_range
        The sector to use; it may wrap, as in 170 190 or 170 -170 [deg].
    azimuth_from_zero
        A cake's automatic range is within 0 to 360 deg, not -180 to 180.
    no_solid_angle
        Do not correct for the pixels' solid angle.
    polarization
        Correct for polarisation: 1 horizontal, 0 unpolarised, -1 vertical.
    polarization_offset
        Turns the plane of polarisation [deg].
    normalization_factor
        Divides every intensity.
    error_model
        Sigma from counting or from a bin's scatter; hybrid clips by the scatter and reports
        counting (poisson, azimuthal, hybrid, none).
    sigma_clip
        Drop pixels this many standard deviations from their bin's mean.
    clip_iterations
        Rounds of sigma clipping.
    dummy
        A raw value that marks invalid pixels.
    delta_dummy
        Values this close to the dummy are invalid too.
    keep_negative
        Negative counts are valid, as in dark-subtracted data.
    empty
        The value of bins without pixels; may be nan.
    detector
        A Pilatus or Eiger model, such as Eiger2_4M, or generic.
    detector_shape
        The rows and columns that frames must have.
    pixel1
        From one row to the next [m].
    pixel2
        From one column to the next; else as pixel1 [m].
    orientation
        3 takes frames as stored; 2 mirrors rows, 4 columns, and 1 both.
    distance
        From the sample to the detector's plane [m].
    poni1
        The row of that plane's nearest point [m].
    poni2
        Its column [m].
    rot1
        The detector's first rotation [rad].
    rot2
        Its second rotation [rad].
    rot3
        Its rotation about the beam [rad].
    fit2d
        The geometry as Fit2D gives it: distance (mm), beam centre X and Y (pixels), tilt
        and its plane's rotation (deg).
    wavelength
        Needed for q and d [m].
    progress
        Called with a Progress as the run goes on; it may return False to stop.
    device
        Such as "gpu", "cpu" or "0.1"; see `init`.
    device_memory
        The most to use on each device.
    profile
        Time each kernel.
    """
    _handle = Azint(device=device, device_memory=device_memory, profile=profile)
    return _handle._run_once(
        AzintResult,
        {
            "frames": frames,
            "variance": variance,
            "monitor": monitor,
            "mask": mask,
            "dark": dark,
            "flat": flat,
            "absorption": absorption,
            "two_theta": two_theta,
            "chi": chi,
            "two_theta_half_width": two_theta_half_width,
            "chi_half_width": chi_half_width,
            "spline": spline,
            "displacement_x": displacement_x,
            "displacement_y": displacement_y,
            "bins": bins,
            "azimuthal_bins": azimuthal_bins,
            "unit": unit,
            "split": split,
            "radial_range": radial_range,
            "azimuth_range": azimuth_range,
            "azimuth_from_zero": azimuth_from_zero,
            "no_solid_angle": no_solid_angle,
            "polarization": polarization,
            "polarization_offset": polarization_offset,
            "normalization_factor": normalization_factor,
            "error_model": error_model,
            "sigma_clip": sigma_clip,
            "clip_iterations": clip_iterations,
            "dummy": dummy,
            "delta_dummy": delta_dummy,
            "keep_negative": keep_negative,
            "empty": empty,
            "detector": detector,
            "detector_shape": detector_shape,
            "pixel1": pixel1,
            "pixel2": pixel2,
            "orientation": orientation,
            "distance": distance,
            "poni1": poni1,
            "poni2": poni2,
            "rot1": rot1,
            "rot2": rot2,
            "rot3": rot3,
            "fit2d": fit2d,
            "wavelength": wavelength,
        },
        progress,
    )


class UndistortResult(Result):
    """What undistort gives.

    Attributes
    ----------
    corrected
        The frames on an even grid of pixels.
    origin
        The row and column of its first pixel; 0 unless expanded.
    """

    corrected: NDArray[Any]
    origin: NDArray[Any]


class Undistort(Lifecycle):
    """Correct images for a detector's spatial distortion, conserving flux, many times over. A
    context manager."""

    _name = "undistort"

    @suggests_keywords
    def configure(
        self,
        frames: ArrayLike,
        *,
        spline: ArrayLike | None = None,
        displacement_x: ArrayLike | None = None,
        displacement_y: ArrayLike | None = None,
        mask: ArrayLike | None = None,
        expand: bool = False,
        dummy: float | None = None,
        delta_dummy: float = 0.0,
        keep_negative: bool = False,
        empty: float = 0.0,
    ) -> None:
        """Validates, compiles and allocates. Of what `execute` takes, it reads only the form.

        Parameters
        ----------
        frames
            Raw values, (rows, columns) or (frames, rows, columns).
        spline
            The numbers of a Fit2D spline file, in order.
        displacement_x
            Pixels to add to the column of each pixel's centre, or of each corner.
        displacement_y
            Likewise for the row.
        mask
            Nonzero at the pixels to leave out.
        expand
            Enlarge the result so that no pixel is displaced out of it.
        dummy
            A raw value that marks invalid pixels.
        delta_dummy
            Values this close to the dummy are invalid too.
        keep_negative
            Negative counts are valid, as in dark-subtracted data.
        empty
            The value where no valid pixel lands; may be nan.
        """
        self._configure(
            {
                "frames": frames,
                "spline": spline,
                "displacement_x": displacement_x,
                "displacement_y": displacement_y,
                "mask": mask,
                "expand": expand,
                "dummy": dummy,
                "delta_dummy": delta_dummy,
                "keep_negative": keep_negative,
                "empty": empty,
            }
        )

    @suggests_keywords
    def execute(
        self,
        frames: ArrayLike,
        *,
        progress: ProgressCallback | None = None,
    ) -> UndistortResult:
        """Runs from the start, on data of the configured shape and type.

        Parameters
        ----------
        frames
            Raw values, (rows, columns) or (frames, rows, columns).
        progress
            Called with a Progress as the run goes on; it may return False to stop.
        """
        return self._execute(
            UndistortResult,
            {
                "frames": frames,
            },
            progress,
        )


@suggests_keywords
def undistort(
    frames: ArrayLike,
    *,
    spline: ArrayLike | None = None,
    displacement_x: ArrayLike | None = None,
    displacement_y: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    expand: bool = False,
    dummy: float | None = None,
    delta_dummy: float = 0.0,
    keep_negative: bool = False,
    empty: float = 0.0,
    progress: ProgressCallback | None = None,
    device: DeviceChoice = None,
    device_memory: int | str | None = None,
    profile: bool = False,
) -> UndistortResult:
    """Correct images for a detector's spatial distortion, conserving flux.

    Parameters
    ----------
    frames
        Raw values, (rows, columns) or (frames, rows, columns).
    spline
        The numbers of a Fit2D spline file, in order.
    displacement_x
        Pixels to add to the column of each pixel's centre, or of each corner.
    displacement_y
        Likewise for the row.
    mask
        Nonzero at the pixels to leave out.
    expand
        Enlarge the result so that no pixel is displaced out of it.
    dummy
        A raw value that marks invalid pixels.
    delta_dummy
        Values this close to the dummy are invalid too.
    keep_negative
        Negative counts are valid, as in dark-subtracted data.
    empty
        The value where no valid pixel lands; may be nan.
    progress
        Called with a Progress as the run goes on; it may return False to stop.
    device
        Such as "gpu", "cpu" or "0.1"; see `init`.
    device_memory
        The most to use on each device.
    profile
        Time each kernel.
    """
    _handle = Undistort(device=device, device_memory=device_memory, profile=profile)
    return _handle._run_once(
        UndistortResult,
        {
            "frames": frames,
            "spline": spline,
            "displacement_x": displacement_x,
            "displacement_y": displacement_y,
            "mask": mask,
            "expand": expand,
            "dummy": dummy,
            "delta_dummy": delta_dummy,
            "keep_negative": keep_negative,
            "empty": empty,
        },
        progress,
    )

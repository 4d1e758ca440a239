"""Generated from the plugins' field lists by scripts/generate."""

from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike, NDArray

from ._arguments import suggests_keywords
from ._plugin import DeviceChoice, Lifecycle
from ._progress import ProgressCallback
from ._result import Result

__all__ = [
    "Ptycho",
    "PtychoResult",
    "ptycho",
    "Calibrate",
    "CalibrateResult",
    "calibrate",
    "Mask",
    "MaskResult",
    "mask",
    "Azint",
    "AzintResult",
    "azint",
    "Undistort",
    "UndistortResult",
    "undistort",
    "Fft",
    "FftResult",
    "fft",
    "Nufft",
    "NufftResult",
    "nufft",
    "Tomo",
    "TomoResult",
    "tomo",
    "Radon",
    "RadonResult",
    "radon",
    "Mri",
    "MriResult",
    "mri",
    "Cdi",
    "CdiResult",
    "cdi",
    "Fresnel2d",
    "Fresnel2dResult",
    "fresnel2d",
    "Fresnel1d",
    "Fresnel1dResult",
    "fresnel1d",
    "Propagate1d",
    "Propagate1dResult",
    "propagate1d",
    "Trace",
    "TraceResult",
    "trace",
    "Waves",
    "WavesResult",
    "waves",
]


class PtychoResult(Result):
    """What ptycho gives.

    Attributes
    ----------
    object
        The complex transmission, (rows, columns).
    probe
        The complex illumination, (modes, rows, columns).
    phase
        The object's phase: unwrapped, without ramp, and 0 in air.
    amplitude
        The object's modulus, 1 in air.
    coverage
        The probe's intensity summed over the scan.
    positions
        Each window's corner in the object, (frames, 2).
    origin
        The given position of the object's first pixel.
    residual
        After each iteration; the last is exact.
    frame_residual
        Each frame's own residual; NaN if it was left out.
    gains
        The factor on each frame's model counts; ones if none was fitted.
    background
        If it is fitted: counts in each pixel of every frame.
    slices
        Of a thick object, (slices, rows, columns), upstream first; their product is the
        object.
    eigenprobes
        If the probe varies, (eigenprobes, rows, columns).
    probe_weights
        (frames, eigenprobes + 2): how much of each is added to a frame's first mode, and by
        how many detector rows and columns its beam is turned.
    center_of_mass_phase
        Of a preview: the phase from the centre of mass, over the raster.
    parallax
        Of a preview: the phase contrast of the aligned bright-field images.
    bright_field
        Of a preview: the counts within the disc.
    dark_field
        Of a preview: the counts beyond it.
    frc
        If it is asked for, (rings, 3): cycles a pixel, the correlation, and the threshold.
    state
        Bytes to resume from; exactly, if the run was stopped or had keep_state.
    """

    object: NDArray[Any]
    probe: NDArray[Any]
    phase: NDArray[Any]
    amplitude: NDArray[Any]
    coverage: NDArray[Any]
    positions: NDArray[Any]
    origin: NDArray[Any]
    residual: NDArray[Any]
    frame_residual: NDArray[Any]
    gains: NDArray[Any]
    background: NDArray[Any]
    slices: NDArray[Any]
    eigenprobes: NDArray[Any]
    probe_weights: NDArray[Any]
    center_of_mass_phase: NDArray[Any]
    parallax: NDArray[Any]
    bright_field: NDArray[Any]
    dark_field: NDArray[Any]
    frc: NDArray[Any]
    state: NDArray[Any]


class Ptycho(Lifecycle):
    """Reconstruct object and probe from a ptychography scan, many times over. A context
    manager."""

    _name = "ptycho"

    @suggests_keywords
    def configure(
        self,
        frames: ArrayLike,
        positions: ArrayLike | None = None,
        *,
        probe: ArrayLike | None = None,
        object: ArrayLike | None = None,
        mask: ArrayLike | None = None,
        dark: ArrayLike | None = None,
        efficiency: ArrayLike | None = None,
        monitor: ArrayLike | None = None,
        probe_support: ArrayLike | None = None,
        vacuum: ArrayLike | None = None,
        state: ArrayLike | None = None,
        iterations: int | None = None,
        tolerance: float | None = None,
        beta: float | None = None,
        fix_probe: bool = False,
        sync_every: int | None = None,
        fft: str = "auto",
        algorithm: str = "auto",
        final_beta: float | None = None,
        relaxation: float = 0.75,
        modes: int = 1,
        subpixel: bool = False,
        refine_positions: bool = False,
        max_shift: int = 12,
        background: bool = False,
        likelihood: str = "auto",
        gains: str = "auto",
        saturation: float | None = None,
        detector_gain: float = 1.0,
        amplitude_range: Sequence[float] | None = None,
        propagation: Sequence[float] | None = None,
        pixel_aspect: float = 1.0,
        wavelength: float | None = None,
        object_pixel: float | None = None,
        slices: int = 1,
        slice_spacing: float | None = None,
        depth_smoothing: float = 1.0,
        tilt: Sequence[float] | None = None,
        refine_tilt: bool = False,
        refine_spacing: bool = False,
        vary_probe: int = 0,
        fly_scan: int = 1,
        fly_exposure: float = 1.0,
        detector_blur: float = 0.0,
        voltage: float | None = None,
        convergence: float | None = None,
        scan_step: float | Sequence[float] | None = None,
        scan_shape: Sequence[float] | None = None,
        scan_rotation: float | str | None = None,
        aberrations: str | None = None,
        preview: bool = False,
        defocus: float | str | None = None,
        orientation: str = "as-given",
        find_orientation: bool = False,
        frc: bool = False,
        air: float | Sequence[float] | None = None,
        keep_state: bool = False,
    ) -> None:
        """Validates, compiles and allocates. Of what `execute` takes, it reads only the form.

        Parameters
        ----------
        frames
            Counts, (frames, rows, columns) or a raster of them, with the beam in the middle.
        positions
            Row and column of each window in object pixels, (frames, 2), with any offset. With
            scan_step they count steps, and by default fill the raster.
        probe
            A starting probe, (rows, columns).
        object
            A starting object or its slices, laid out as a result of this scan is.
        mask
            Nonzero at bad pixels: one frame, or one for each.
        dark
            A dark frame, or a stack to average.
        efficiency
            Each pixel's quantum efficiency.
        monitor
            Each frame's incident intensity.
        probe_support
            Nonzero where the probe may have light.
        vacuum
            Of electrons: a frame without sample, or a stack to average.
        state
            An earlier result's, to go on from. Frames may have been added.
        iterations
            The most iterations, of all stages together: by default 1000, or 100 for ADMM and
            RAAR.
        tolerance
            Stop at this residual; 0 runs every iteration. Without it, stop once the fit no
            longer improves.
        beta
            Selects ADMM, with this penalty: higher is steadier, lower is quicker. By default it
            follows from the dose.
        fix_probe
            Keep the given probe as it is.
        sync_every
            Selects ADMM, whose devices then exchange their sums every this many iterations; by
            default 1.
        fft
            The FFT: auto takes beamcl's own kernels where they fit (auto, vkfft, clfft).
        algorithm
            The solver: auto starts with ADMM where that helps, and finishes with L-BFGS (admm,
            raar, lbfgs, auto).
        final_beta
            Selects ADMM, and raises beta to this over the second half of the iterations.
        relaxation
            RAAR's beta: lower is steadier.
        modes
            Incoherent modes of the probe.
        subpixel
            Do not round the positions.
        refine_positions
            Correct the positions; implies subpixel.
        max_shift
            How far a corrected position may go [object pixels].
        background
            Fit a background that all frames share.
        likelihood
            What the fit minimises: auto lets L-BFGS take Poisson's where the frames are photon
            counts (amplitude, poisson, auto).
        gains
            Fit a factor for each frame: auto lets L-BFGS do so where the beam flickers (auto,
            on, off).
        saturation
            Leave out the samples that reach this value.
        detector_gain
            The signal that one photon or electron gives.
        amplitude_range
            LO HI for the object's modulus.
        propagation
            For the near field: wavelength x distance / object pixel^2, for rows and for
            columns.
        pixel_aspect
            The object pixel's height over its width.
        wavelength
            For slices: the wavelength [m].
        object_pixel
            For slices and electrons: the object pixel's width [m].
        slices
            Model a thick sample as so many slices.
        slice_spacing
            From one slice to the next [m].
        depth_smoothing
            How strongly neighbouring slices are held alike; 0 for not at all.
        tilt
            ROWS COLUMNS: how a thick specimen leans, going downstream [mrad].
        refine_tilt
            Fit a thick specimen's tilt.
        refine_spacing
            Fit the slices' spacing.
        vary_probe
            Let the probe vary from frame to frame: in its direction, and by so many
            eigenprobes.
        fly_scan
            Points along the path that the beam takes during an exposure.
        fly_exposure
            The share of a fly scan's time in which the detector counts.
        detector_blur
            The standard deviation of the detector's point spread [pixels].
        voltage
            Selects electrons, of this voltage [kV].
        convergence
            The electron probe's semi-angle [mrad].
        scan_step
            STEP, or ROWS COLUMNS, of an electron scan's raster [m].
        scan_shape
            ROWS COLUMNS of that raster, if the frames do not show it.
        scan_rotation
            From the detector's axes to the raster's; auto also finds a mirror [degrees] (auto).
        aberrations
            Of the starting electron probe, in metres and degrees, such as
            C30=1e-3,C12=2e-9,phi12=30.
        preview
            Give only an electron scan's centre of mass and parallax images.
        defocus
            Without a probe: the object pixels that the beam spans for each detector column that
            it lights; positive behind the focus. For electrons it is in metres, and positive
            for underfocus (auto).
        orientation
            What to do to the positions' axes (as-given, flip-rows, flip-columns, flip-both,
            swap, swap-flip-rows, swap-flip-columns, swap-flip-both).
        find_orientation
            Try the orientations, and take the best fit.
        frc
            Estimate the resolution from two halves of the scan.
        air
            ROW COLUMN ROWS COLUMNS of a box in the object that holds no sample, or of several;
            by default air is sought [object pixels].
        keep_state
            Keep the solver's state in a finished run too, to resume it exactly.
        """
        self._configure(
            {
                "frames": frames,
                "positions": positions,
                "probe": probe,
                "object": object,
                "mask": mask,
                "dark": dark,
                "efficiency": efficiency,
                "monitor": monitor,
                "probe_support": probe_support,
                "vacuum": vacuum,
                "state": state,
                "iterations": iterations,
                "tolerance": tolerance,
                "beta": beta,
                "fix_probe": fix_probe,
                "sync_every": sync_every,
                "fft": fft,
                "algorithm": algorithm,
                "final_beta": final_beta,
                "relaxation": relaxation,
                "modes": modes,
                "subpixel": subpixel,
                "refine_positions": refine_positions,
                "max_shift": max_shift,
                "background": background,
                "likelihood": likelihood,
                "gains": gains,
                "saturation": saturation,
                "detector_gain": detector_gain,
                "amplitude_range": amplitude_range,
                "propagation": propagation,
                "pixel_aspect": pixel_aspect,
                "wavelength": wavelength,
                "object_pixel": object_pixel,
                "slices": slices,
                "slice_spacing": slice_spacing,
                "depth_smoothing": depth_smoothing,
                "tilt": tilt,
                "refine_tilt": refine_tilt,
                "refine_spacing": refine_spacing,
                "vary_probe": vary_probe,
                "fly_scan": fly_scan,
                "fly_exposure": fly_exposure,
                "detector_blur": detector_blur,
                "voltage": voltage,
                "convergence": convergence,
                "scan_step": scan_step,
                "scan_shape": scan_shape,
                "scan_rotation": scan_rotation,
                "aberrations": aberrations,
                "preview": preview,
                "defocus": defocus,
                "orientation": orientation,
                "find_orientation": find_orientation,
                "frc": frc,
                "air": air,
                "keep_state": keep_state,
            }
        )

    @suggests_keywords
    def execute(
        self,
        frames: ArrayLike,
        *,
        positions: ArrayLike | None = None,
        progress: ProgressCallback | None = None,
        on_device: bool = False,
        out: Any = None,
    ) -> PtychoResult:
        """Runs from the start, on data of the configured shape and type.

        Parameters
        ----------
        frames
            Counts, (frames, rows, columns) or a raster of them, with the beam in the middle.
        positions
            For this call, in place of the configured.
        progress
            Called with a Progress as the run goes on; it may return False to stop. True shows a
            bar.
        on_device
            Keep the first result on the device, as a DeviceArray.
        out
            An array to put the first result in.
        """
        return self._execute(
            PtychoResult,
            {
                "frames": frames,
                "positions": positions,
            },
            progress,
            on_device,
            out,
        )


@suggests_keywords
def ptycho(
    frames: ArrayLike,
    positions: ArrayLike | None = None,
    *,
    probe: ArrayLike | None = None,
    object: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    dark: ArrayLike | None = None,
    efficiency: ArrayLike | None = None,
    monitor: ArrayLike | None = None,
    probe_support: ArrayLike | None = None,
    vacuum: ArrayLike | None = None,
    state: ArrayLike | None = None,
    iterations: int | None = None,
    tolerance: float | None = None,
    beta: float | None = None,
    fix_probe: bool = False,
    sync_every: int | None = None,
    fft: str = "auto",
    algorithm: str = "auto",
    final_beta: float | None = None,
    relaxation: float = 0.75,
    modes: int = 1,
    subpixel: bool = False,
    refine_positions: bool = False,
    max_shift: int = 12,
    background: bool = False,
    likelihood: str = "auto",
    gains: str = "auto",
    saturation: float | None = None,
    detector_gain: float = 1.0,
    amplitude_range: Sequence[float] | None = None,
    propagation: Sequence[float] | None = None,
    pixel_aspect: float = 1.0,
    wavelength: float | None = None,
    object_pixel: float | None = None,
    slices: int = 1,
    slice_spacing: float | None = None,
    depth_smoothing: float = 1.0,
    tilt: Sequence[float] | None = None,
    refine_tilt: bool = False,
    refine_spacing: bool = False,
    vary_probe: int = 0,
    fly_scan: int = 1,
    fly_exposure: float = 1.0,
    detector_blur: float = 0.0,
    voltage: float | None = None,
    convergence: float | None = None,
    scan_step: float | Sequence[float] | None = None,
    scan_shape: Sequence[float] | None = None,
    scan_rotation: float | str | None = None,
    aberrations: str | None = None,
    preview: bool = False,
    defocus: float | str | None = None,
    orientation: str = "as-given",
    find_orientation: bool = False,
    frc: bool = False,
    air: float | Sequence[float] | None = None,
    keep_state: bool = False,
    progress: ProgressCallback | None = None,
    on_device: bool = False,
    out: Any = None,
    device: DeviceChoice = None,
    device_memory: int | str | None = None,
    profile: bool = False,
) -> PtychoResult:
    """Reconstruct object and probe from a ptychography scan.

    Parameters
    ----------
    frames
        Counts, (frames, rows, columns) or a raster of them, with the beam in the middle.
    positions
        Row and column of each window in object pixels, (frames, 2), with any offset. With
        scan_step they count steps, and by default fill the raster.
    probe
        A starting probe, (rows, columns).
    object
        A starting object or its slices, laid out as a result of this scan is.
    mask
        Nonzero at bad pixels: one frame, or one for each.
    dark
        A dark frame, or a stack to average.
    efficiency
        Each pixel's quantum efficiency.
    monitor
        Each frame's incident intensity.
    probe_support
        Nonzero where the probe may have light.
    vacuum
        Of electrons: a frame without sample, or a stack to average.
    state
        An earlier result's, to go on from. Frames may have been added.
    iterations
        The most iterations, of all stages together: by default 1000, or 100 for ADMM and
        RAAR.
    tolerance
        Stop at this residual; 0 runs every iteration. Without it, stop once the fit no
        longer improves.
    beta
        Selects ADMM, with this penalty: higher is steadier, lower is quicker. By default it
        follows from the dose.
    fix_probe
        Keep the given probe as it is.
    sync_every
        Selects ADMM, whose devices then exchange their sums every this many iterations; by
        default 1.
    fft
        The FFT: auto takes beamcl's own kernels where they fit (auto, vkfft, clfft).
    algorithm
        The solver: auto starts with ADMM where that helps, and finishes with L-BFGS (admm,
        raar, lbfgs, auto).
    final_beta
        Selects ADMM, and raises beta to this over the second half of the iterations.
    relaxation
        RAAR's beta: lower is steadier.
    modes
        Incoherent modes of the probe.
    subpixel
        Do not round the positions.
    refine_positions
        Correct the positions; implies subpixel.
    max_shift
        How far a corrected position may go [object pixels].
    background
        Fit a background that all frames share.
    likelihood
        What the fit minimises: auto lets L-BFGS take Poisson's where the frames are photon
        counts (amplitude, poisson, auto).
    gains
        Fit a factor for each frame: auto lets L-BFGS do so where the beam flickers (auto,
        on, off).
    saturation
        Leave out the samples that reach this value.
    detector_gain
        The signal that one photon or electron gives.
    amplitude_range
        LO HI for the object's modulus.
    propagation
        For the near field: wavelength x distance / object pixel^2, for rows and for
        columns.
    pixel_aspect
        The object pixel's height over its width.
    wavelength
        For slices: the wavelength [m].
    object_pixel
        For slices and electrons: the object pixel's width [m].
    slices
        Model a thick sample as so many slices.
    slice_spacing
        From one slice to the next [m].
    depth_smoothing
        How strongly neighbouring slices are held alike; 0 for not at all.
    tilt
        ROWS COLUMNS: how a thick specimen leans, going downstream [mrad].
    refine_tilt
        Fit a thick specimen's tilt.
    refine_spacing
        Fit the slices' spacing.
    vary_probe
        Let the probe vary from frame to frame: in its direction, and by so many
        eigenprobes.
    fly_scan
        Points along the path that the beam takes during an exposure.
    fly_exposure
        The share of a fly scan's time in which the detector counts.
    detector_blur
        The standard deviation of the detector's point spread [pixels].
    voltage
        Selects electrons, of this voltage [kV].
    convergence
        The electron probe's semi-angle [mrad].
    scan_step
        STEP, or ROWS COLUMNS, of an electron scan's raster [m].
    scan_shape
        ROWS COLUMNS of that raster, if the frames do not show it.
    scan_rotation
        From the detector's axes to the raster's; auto also finds a mirror [degrees] (auto).
    aberrations
        Of the starting electron probe, in metres and degrees, such as
        C30=1e-3,C12=2e-9,phi12=30.
    preview
        Give only an electron scan's centre of mass and parallax images.
    defocus
        Without a probe: the object pixels that the beam spans for each detector column that
        it lights; positive behind the focus. For electrons it is in metres, and positive
        for underfocus (auto).
    orientation
        What to do to the positions' axes (as-given, flip-rows, flip-columns, flip-both,
        swap, swap-flip-rows, swap-flip-columns, swap-flip-both).
    find_orientation
        Try the orientations, and take the best fit.
    frc
        Estimate the resolution from two halves of the scan.
    air
        ROW COLUMN ROWS COLUMNS of a box in the object that holds no sample, or of several;
        by default air is sought [object pixels].
    keep_state
        Keep the solver's state in a finished run too, to resume it exactly.
    progress
        Called with a Progress as the run goes on; it may return False to stop. True shows a
        bar.
    on_device
        Keep the first result on the device, as a DeviceArray.
    out
        An array to put the first result in.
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
            "object": object,
            "mask": mask,
            "dark": dark,
            "efficiency": efficiency,
            "monitor": monitor,
            "probe_support": probe_support,
            "vacuum": vacuum,
            "state": state,
            "iterations": iterations,
            "tolerance": tolerance,
            "beta": beta,
            "fix_probe": fix_probe,
            "sync_every": sync_every,
            "fft": fft,
            "algorithm": algorithm,
            "final_beta": final_beta,
            "relaxation": relaxation,
            "modes": modes,
            "subpixel": subpixel,
            "refine_positions": refine_positions,
            "max_shift": max_shift,
            "background": background,
            "likelihood": likelihood,
            "gains": gains,
            "saturation": saturation,
            "detector_gain": detector_gain,
            "amplitude_range": amplitude_range,
            "propagation": propagation,
            "pixel_aspect": pixel_aspect,
            "wavelength": wavelength,
            "object_pixel": object_pixel,
            "slices": slices,
            "slice_spacing": slice_spacing,
            "depth_smoothing": depth_smoothing,
            "tilt": tilt,
            "refine_tilt": refine_tilt,
            "refine_spacing": refine_spacing,
            "vary_probe": vary_probe,
            "fly_scan": fly_scan,
            "fly_exposure": fly_exposure,
            "detector_blur": detector_blur,
            "voltage": voltage,
            "convergence": convergence,
            "scan_step": scan_step,
            "scan_shape": scan_shape,
            "scan_rotation": scan_rotation,
            "aberrations": aberrations,
            "preview": preview,
            "defocus": defocus,
            "orientation": orientation,
            "find_orientation": find_orientation,
            "frc": frc,
            "air": air,
            "keep_state": keep_state,
        },
        progress,
        on_device,
        out,
    )


class CalibrateResult(Result):
    """What calibrate gives.

    Attributes
    ----------
    poses
        (images, 6): distance, poni1, poni2 and rot1 to rot3.
    pose_uncertainties
        Their standard deviations.
    points
        (points, 6): each measured place's image, row, column, ring, the ring's 2 theta in
        degrees, and its offset in pixels.
    ring_angles
        2 theta of each of the calibrant's rings, in degrees.
    """

    poses: NDArray[Any]
    pose_uncertainties: NDArray[Any]
    points: NDArray[Any]
    ring_angles: NDArray[Any]


class Calibrate(Lifecycle):
    """Find a detector's geometry from the rings of a known powder, many times over. A context
    manager."""

    _name = "calibrate"

    @suggests_keywords
    def configure(
        self,
        frames: ArrayLike,
        *,
        mask: ArrayLike | None = None,
        d_spacings: ArrayLike | None = None,
        spline: ArrayLike | None = None,
        displacement_x: ArrayLike | None = None,
        displacement_y: ArrayLike | None = None,
        calibrant: str | None = None,
        energy: float | None = None,
        refine_wavelength: bool = False,
        no_tilt: bool = False,
        detector: str | None = None,
        detector_shape: Sequence[float] | None = None,
        pixel1: float | None = None,
        pixel2: float | None = None,
        orientation: int = 3,
        wavelength: float | None = None,
        parallax: bool = False,
        sensor: str | None = None,
        sensor_thickness: float | None = None,
        distance: float | Sequence[float] | None = None,
        poni1: float | None = None,
        poni2: float | None = None,
        rot1: float = 0.0,
        rot2: float = 0.0,
        rot3: float = 0.0,
        dummy: float | None = None,
        delta_dummy: float = 0.0,
        keep_negative: bool = False,
        saturation: float | None = None,
    ) -> None:
        """Validates, compiles and allocates. Of what `execute` takes, it reads only the form.

        Parameters
        ----------
        frames
            An image of the calibrant; or several, which are averaged unless each has a
            distance.
        mask
            Nonzero at the pixels to leave out, beside a named detector's gaps.
        d_spacings
            In angstroms, in place of a calibrant's name.
        spline
            The numbers of a Fit2D spline file, in order.
        displacement_x
            Pixels to add to the column of each pixel's centre, or of each corner.
        displacement_y
            Likewise for the row.
        calibrant
            LaB6, CeO2, Si, Al2O3, Cr2O3, Ni, AgBh, or a file of d-spacings in angstroms.
        energy
            In place of the wavelength [keV].
        refine_wavelength
            Fit the wavelength too; it must start within a few percent.
        no_tilt
            Keep the detector square to the beam.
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
        wavelength
            Of the beam [m].
        parallax
            Correct for the depth at which the sensor absorbs slanting rays.
        sensor
            Its material, such as Si or CdTe.
        sensor_thickness
            Its thickness; else it absorbs every ray [m].
        distance
            A rough guess; or one for each image, whose differences are exact and fix the
            wavelength [m].
        poni1
            With the distance and poni2, a guess of the pose [m].
        poni2
            Likewise [m].
        rot1
            Likewise [rad].
        rot2
            Likewise [rad].
        rot3
            The rotation about the beam, which rings cannot tell; it is kept [rad].
        dummy
            A raw value that marks invalid pixels.
        delta_dummy
            Values this close to the dummy are invalid too.
        keep_negative
            Negative counts are valid, as in dark-subtracted data.
        saturation
            Raw values from this one on are invalid.
        """
        self._configure(
            {
                "frames": frames,
                "mask": mask,
                "d_spacings": d_spacings,
                "spline": spline,
                "displacement_x": displacement_x,
                "displacement_y": displacement_y,
                "calibrant": calibrant,
                "energy": energy,
                "refine_wavelength": refine_wavelength,
                "no_tilt": no_tilt,
                "detector": detector,
                "detector_shape": detector_shape,
                "pixel1": pixel1,
                "pixel2": pixel2,
                "orientation": orientation,
                "wavelength": wavelength,
                "parallax": parallax,
                "sensor": sensor,
                "sensor_thickness": sensor_thickness,
                "distance": distance,
                "poni1": poni1,
                "poni2": poni2,
                "rot1": rot1,
                "rot2": rot2,
                "rot3": rot3,
                "dummy": dummy,
                "delta_dummy": delta_dummy,
                "keep_negative": keep_negative,
                "saturation": saturation,
            }
        )

    @suggests_keywords
    def execute(
        self,
        frames: ArrayLike,
        *,
        progress: ProgressCallback | None = None,
        on_device: bool = False,
        out: Any = None,
    ) -> CalibrateResult:
        """Runs from the start, on data of the configured shape and type.

        Parameters
        ----------
        frames
            An image of the calibrant; or several, which are averaged unless each has a
            distance.
        progress
            Called with a Progress as the run goes on; it may return False to stop. True shows a
            bar.
        on_device
            Keep the first result on the device, as a DeviceArray.
        out
            An array to put the first result in.
        """
        return self._execute(
            CalibrateResult,
            {
                "frames": frames,
            },
            progress,
            on_device,
            out,
        )


@suggests_keywords
def calibrate(
    frames: ArrayLike,
    *,
    mask: ArrayLike | None = None,
    d_spacings: ArrayLike | None = None,
    spline: ArrayLike | None = None,
    displacement_x: ArrayLike | None = None,
    displacement_y: ArrayLike | None = None,
    calibrant: str | None = None,
    energy: float | None = None,
    refine_wavelength: bool = False,
    no_tilt: bool = False,
    detector: str | None = None,
    detector_shape: Sequence[float] | None = None,
    pixel1: float | None = None,
    pixel2: float | None = None,
    orientation: int = 3,
    wavelength: float | None = None,
    parallax: bool = False,
    sensor: str | None = None,
    sensor_thickness: float | None = None,
    distance: float | Sequence[float] | None = None,
    poni1: float | None = None,
    poni2: float | None = None,
    rot1: float = 0.0,
    rot2: float = 0.0,
    rot3: float = 0.0,
    dummy: float | None = None,
    delta_dummy: float = 0.0,
    keep_negative: bool = False,
    saturation: float | None = None,
    progress: ProgressCallback | None = None,
    on_device: bool = False,
    out: Any = None,
    device: DeviceChoice = None,
    device_memory: int | str | None = None,
    profile: bool = False,
) -> CalibrateResult:
    """Find a detector's geometry from the rings of a known powder.

    Parameters
    ----------
    frames
        An image of the calibrant; or several, which are averaged unless each has a
        distance.
    mask
        Nonzero at the pixels to leave out, beside a named detector's gaps.
    d_spacings
        In angstroms, in place of a calibrant's name.
    spline
        The numbers of a Fit2D spline file, in order.
    displacement_x
        Pixels to add to the column of each pixel's centre, or of each corner.
    displacement_y
        Likewise for the row.
    calibrant
        LaB6, CeO2, Si, Al2O3, Cr2O3, Ni, AgBh, or a file of d-spacings in angstroms.
    energy
        In place of the wavelength [keV].
    refine_wavelength
        Fit the wavelength too; it must start within a few percent.
    no_tilt
        Keep the detector square to the beam.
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
    wavelength
        Of the beam [m].
    parallax
        Correct for the depth at which the sensor absorbs slanting rays.
    sensor
        Its material, such as Si or CdTe.
    sensor_thickness
        Its thickness; else it absorbs every ray [m].
    distance
        A rough guess; or one for each image, whose differences are exact and fix the
        wavelength [m].
    poni1
        With the distance and poni2, a guess of the pose [m].
    poni2
        Likewise [m].
    rot1
        Likewise [rad].
    rot2
        Likewise [rad].
    rot3
        The rotation about the beam, which rings cannot tell; it is kept [rad].
    dummy
        A raw value that marks invalid pixels.
    delta_dummy
        Values this close to the dummy are invalid too.
    keep_negative
        Negative counts are valid, as in dark-subtracted data.
    saturation
        Raw values from this one on are invalid.
    progress
        Called with a Progress as the run goes on; it may return False to stop. True shows a
        bar.
    on_device
        Keep the first result on the device, as a DeviceArray.
    out
        An array to put the first result in.
    device
        Such as "gpu", "cpu" or "0.1"; see `init`.
    device_memory
        The most to use on each device.
    profile
        Time each kernel.
    """
    _handle = Calibrate(device=device, device_memory=device_memory, profile=profile)
    return _handle._run_once(
        CalibrateResult,
        {
            "frames": frames,
            "mask": mask,
            "d_spacings": d_spacings,
            "spline": spline,
            "displacement_x": displacement_x,
            "displacement_y": displacement_y,
            "calibrant": calibrant,
            "energy": energy,
            "refine_wavelength": refine_wavelength,
            "no_tilt": no_tilt,
            "detector": detector,
            "detector_shape": detector_shape,
            "pixel1": pixel1,
            "pixel2": pixel2,
            "orientation": orientation,
            "wavelength": wavelength,
            "parallax": parallax,
            "sensor": sensor,
            "sensor_thickness": sensor_thickness,
            "distance": distance,
            "poni1": poni1,
            "poni2": poni2,
            "rot1": rot1,
            "rot2": rot2,
            "rot3": rot3,
            "dummy": dummy,
            "delta_dummy": delta_dummy,
            "keep_negative": keep_negative,
            "saturation": saturation,
        },
        progress,
        on_device,
        out,
    )


class MaskResult(Result):
    """What mask gives.

    Attributes
    ----------
    mask
        1 at the pixels to leave out, else 0.
    reasons
        1 if given, 2 in a gap or invalid, 3 hot or dead, 4 in a shadow, and 5 in a spot.
    """

    mask: NDArray[Any]
    reasons: NDArray[Any]


class Mask(Lifecycle):
    """Find a powder image's gaps, hot pixels, beamstop and single-crystal spots, many times
    over. A context manager."""

    _name = "mask"

    @suggests_keywords
    def configure(
        self,
        frames: ArrayLike,
        *,
        mask: ArrayLike | None = None,
        spline: ArrayLike | None = None,
        displacement_x: ArrayLike | None = None,
        displacement_y: ArrayLike | None = None,
        threshold: float = 6.0,
        margin: int = 2,
        keep_spots: bool = False,
        keep_shadows: bool = False,
        dummy: float | None = None,
        delta_dummy: float = 0.0,
        keep_negative: bool = False,
        saturation: float | None = None,
        detector: str | None = None,
        detector_shape: Sequence[float] | None = None,
        pixel1: float | None = None,
        pixel2: float | None = None,
        orientation: int = 3,
        wavelength: float | None = None,
        parallax: bool = False,
        sensor: str | None = None,
        sensor_thickness: float | None = None,
        distance: float | None = None,
        poni1: float = 0.0,
        poni2: float = 0.0,
        rot1: float = 0.0,
        rot2: float = 0.0,
        rot3: float = 0.0,
        fit2d: Sequence[float] | None = None,
    ) -> None:
        """Validates, compiles and allocates. Of what `execute` takes, it reads only the form.

        Parameters
        ----------
        frames
            An image, or a stack to average.
        mask
            Nonzero at pixels that are masked already.
        spline
            The numbers of a Fit2D spline file, in order.
        displacement_x
            Pixels to add to the column of each pixel's centre, or of each corner.
        displacement_y
            Likewise for the row.
        threshold
            How many standard deviations a pixel must stand out by.
        margin
            Also mask so far around shadows and spots [pixels].
        keep_spots
            Do not mask the spots of single crystals.
        keep_shadows
            Do not mask the beamstop and other shadows.
        dummy
            A raw value that marks invalid pixels.
        delta_dummy
            Values this close to the dummy are invalid too.
        keep_negative
            Negative counts are valid, as in dark-subtracted data.
        saturation
            Raw values from this one on are invalid.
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
        wavelength
            Of the beam [m].
        parallax
            Correct for the depth at which the sensor absorbs slanting rays.
        sensor
            Its material, such as Si or CdTe.
        sensor_thickness
            Its thickness; else it absorbs every ray [m].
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
        """
        self._configure(
            {
                "frames": frames,
                "mask": mask,
                "spline": spline,
                "displacement_x": displacement_x,
                "displacement_y": displacement_y,
                "threshold": threshold,
                "margin": margin,
                "keep_spots": keep_spots,
                "keep_shadows": keep_shadows,
                "dummy": dummy,
                "delta_dummy": delta_dummy,
                "keep_negative": keep_negative,
                "saturation": saturation,
                "detector": detector,
                "detector_shape": detector_shape,
                "pixel1": pixel1,
                "pixel2": pixel2,
                "orientation": orientation,
                "wavelength": wavelength,
                "parallax": parallax,
                "sensor": sensor,
                "sensor_thickness": sensor_thickness,
                "distance": distance,
                "poni1": poni1,
                "poni2": poni2,
                "rot1": rot1,
                "rot2": rot2,
                "rot3": rot3,
                "fit2d": fit2d,
            }
        )

    @suggests_keywords
    def execute(
        self,
        frames: ArrayLike,
        *,
        progress: ProgressCallback | None = None,
        on_device: bool = False,
        out: Any = None,
    ) -> MaskResult:
        """Runs from the start, on data of the configured shape and type.

        Parameters
        ----------
        frames
            An image, or a stack to average.
        progress
            Called with a Progress as the run goes on; it may return False to stop. True shows a
            bar.
        on_device
            Keep the first result on the device, as a DeviceArray.
        out
            An array to put the first result in.
        """
        return self._execute(
            MaskResult,
            {
                "frames": frames,
            },
            progress,
            on_device,
            out,
        )


@suggests_keywords
def mask(
    frames: ArrayLike,
    *,
    mask: ArrayLike | None = None,
    spline: ArrayLike | None = None,
    displacement_x: ArrayLike | None = None,
    displacement_y: ArrayLike | None = None,
    threshold: float = 6.0,
    margin: int = 2,
    keep_spots: bool = False,
    keep_shadows: bool = False,
    dummy: float | None = None,
    delta_dummy: float = 0.0,
    keep_negative: bool = False,
    saturation: float | None = None,
    detector: str | None = None,
    detector_shape: Sequence[float] | None = None,
    pixel1: float | None = None,
    pixel2: float | None = None,
    orientation: int = 3,
    wavelength: float | None = None,
    parallax: bool = False,
    sensor: str | None = None,
    sensor_thickness: float | None = None,
    distance: float | None = None,
    poni1: float = 0.0,
    poni2: float = 0.0,
    rot1: float = 0.0,
    rot2: float = 0.0,
    rot3: float = 0.0,
    fit2d: Sequence[float] | None = None,
    progress: ProgressCallback | None = None,
    on_device: bool = False,
    out: Any = None,
    device: DeviceChoice = None,
    device_memory: int | str | None = None,
    profile: bool = False,
) -> MaskResult:
    """Find a powder image's gaps, hot pixels, beamstop and single-crystal spots.

    Parameters
    ----------
    frames
        An image, or a stack to average.
    mask
        Nonzero at pixels that are masked already.
    spline
        The numbers of a Fit2D spline file, in order.
    displacement_x
        Pixels to add to the column of each pixel's centre, or of each corner.
    displacement_y
        Likewise for the row.
    threshold
        How many standard deviations a pixel must stand out by.
    margin
        Also mask so far around shadows and spots [pixels].
    keep_spots
        Do not mask the spots of single crystals.
    keep_shadows
        Do not mask the beamstop and other shadows.
    dummy
        A raw value that marks invalid pixels.
    delta_dummy
        Values this close to the dummy are invalid too.
    keep_negative
        Negative counts are valid, as in dark-subtracted data.
    saturation
        Raw values from this one on are invalid.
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
    wavelength
        Of the beam [m].
    parallax
        Correct for the depth at which the sensor absorbs slanting rays.
    sensor
        Its material, such as Si or CdTe.
    sensor_thickness
        Its thickness; else it absorbs every ray [m].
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
    progress
        Called with a Progress as the run goes on; it may return False to stop. True shows a
        bar.
    on_device
        Keep the first result on the device, as a DeviceArray.
    out
        An array to put the first result in.
    device
        Such as "gpu", "cpu" or "0.1"; see `init`.
    device_memory
        The most to use on each device.
    profile
        Time each kernel.
    """
    _handle = Mask(device=device, device_memory=device_memory, profile=profile)
    return _handle._run_once(
        MaskResult,
        {
            "frames": frames,
            "mask": mask,
            "spline": spline,
            "displacement_x": displacement_x,
            "displacement_y": displacement_y,
            "threshold": threshold,
            "margin": margin,
            "keep_spots": keep_spots,
            "keep_shadows": keep_shadows,
            "dummy": dummy,
            "delta_dummy": delta_dummy,
            "keep_negative": keep_negative,
            "saturation": saturation,
            "detector": detector,
            "detector_shape": detector_shape,
            "pixel1": pixel1,
            "pixel2": pixel2,
            "orientation": orientation,
            "wavelength": wavelength,
            "parallax": parallax,
            "sensor": sensor,
            "sensor_thickness": sensor_thickness,
            "distance": distance,
            "poni1": poni1,
            "poni2": poni2,
            "rot1": rot1,
            "rot2": rot2,
            "rot3": rot3,
            "fit2d": fit2d,
        },
        progress,
        on_device,
        out,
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
        A cake's bins' centres, in degrees; for qip or qoop, the other of the two.
    azimuthal_edges
        Their edges.
    pixel_radial
        With pixel_maps: each pixel's centre, in the radial unit.
    pixel_azimuthal
        Likewise, on a cake's second axis.
    pixel_normalization
        Likewise, the product of its corrections.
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
    pixel_radial: NDArray[Any]
    pixel_azimuthal: NDArray[Any]
    pixel_normalization: NDArray[Any]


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
        poses: ArrayLike | None = None,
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
        log_bins: bool = False,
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
        median: bool = False,
        quantiles: Sequence[float] | None = None,
        dummy: float | None = None,
        delta_dummy: float = 0.0,
        keep_negative: bool = False,
        saturation: float | None = None,
        empty: float = 0.0,
        detector: str | None = None,
        detector_shape: Sequence[float] | None = None,
        pixel1: float | None = None,
        pixel2: float | None = None,
        orientation: int = 3,
        wavelength: float | None = None,
        parallax: bool = False,
        sensor: str | None = None,
        sensor_thickness: float | None = None,
        distance: float | None = None,
        poni1: float = 0.0,
        poni2: float = 0.0,
        rot1: float = 0.0,
        rot2: float = 0.0,
        rot3: float = 0.0,
        fit2d: Sequence[float] | None = None,
        incident_angle: float = 0.0,
        tilt_angle: float = 0.0,
        sample_orientation: int = 1,
        scan_shape: float | Sequence[float] | None = None,
        pixel_maps: bool = False,
    ) -> None:
        """Validates, compiles and allocates. Of what `execute` takes, it reads only the form.

        Parameters
        ----------
        frames
            Raw values, (rows, columns), after any axes of a series or a map.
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
        poses
            Merges frames from several places: (frames, 6), with distance, poni1, poni2 and rot1
            to rot3.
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
            r_m, d_nm, d_A, d*2_nm^-2, d*2_A^-2, qip_nm^-1, qip_A^-1, qoop_nm^-1, qoop_A^-1,
            qtot_nm^-1, qtot_A^-1).
        split
            How a pixel is shared among bins: by area, by its bounding box, or not (full, bbox,
            none).
        log_bins
            The radial bins are even in the logarithm.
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
        median
            Give each bin's median, not its mean.
        quantiles
            Average only a bin's pixels between these two, as in 0.2 0.8.
        dummy
            A raw value that marks invalid pixels.
        delta_dummy
            Values this close to the dummy are invalid too.
        keep_negative
            Negative counts are valid, as in dark-subtracted data.
        saturation
            Raw values from this one on are invalid.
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
        wavelength
            Of the beam [m].
        parallax
            Correct for the depth at which the sensor absorbs slanting rays.
        sensor
            Its material, such as Si or CdTe.
        sensor_thickness
            Its thickness; else it absorbs every ray [m].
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
        incident_angle
            Of the beam on the sample, for the units qip, qoop and qtot [deg].
        tilt_angle
            The sample's roll about the beam [deg].
        sample_orientation
            As in pyFAI: with 1 the sample's normal points to later rows, and with 4 to earlier
            ones.
        scan_shape
            The frames are a map with these axes, the slowest first.
        pixel_maps
            Also give each pixel's place on the bins' axes, and its correction.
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
                "poses": poses,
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
                "log_bins": log_bins,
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
                "median": median,
                "quantiles": quantiles,
                "dummy": dummy,
                "delta_dummy": delta_dummy,
                "keep_negative": keep_negative,
                "saturation": saturation,
                "empty": empty,
                "detector": detector,
                "detector_shape": detector_shape,
                "pixel1": pixel1,
                "pixel2": pixel2,
                "orientation": orientation,
                "wavelength": wavelength,
                "parallax": parallax,
                "sensor": sensor,
                "sensor_thickness": sensor_thickness,
                "distance": distance,
                "poni1": poni1,
                "poni2": poni2,
                "rot1": rot1,
                "rot2": rot2,
                "rot3": rot3,
                "fit2d": fit2d,
                "incident_angle": incident_angle,
                "tilt_angle": tilt_angle,
                "sample_orientation": sample_orientation,
                "scan_shape": scan_shape,
                "pixel_maps": pixel_maps,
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
        on_device: bool = False,
        out: Any = None,
    ) -> AzintResult:
        """Runs from the start, on data of the configured shape and type.

        Parameters
        ----------
        frames
            Raw values, (rows, columns), after any axes of a series or a map.
        variance
            Overrides the error model: one image, or one for each frame.
        monitor
            Each frame's incident intensity, which divides it.
        progress
            Called with a Progress as the run goes on; it may return False to stop. True shows a
            bar.
        on_device
            Keep the first result on the device, as a DeviceArray.
        out
            An array to put the first result in.
        """
        return self._execute(
            AzintResult,
            {
                "frames": frames,
                "variance": variance,
                "monitor": monitor,
            },
            progress,
            on_device,
            out,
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
    poses: ArrayLike | None = None,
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
    log_bins: bool = False,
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
    median: bool = False,
    quantiles: Sequence[float] | None = None,
    dummy: float | None = None,
    delta_dummy: float = 0.0,
    keep_negative: bool = False,
    saturation: float | None = None,
    empty: float = 0.0,
    detector: str | None = None,
    detector_shape: Sequence[float] | None = None,
    pixel1: float | None = None,
    pixel2: float | None = None,
    orientation: int = 3,
    wavelength: float | None = None,
    parallax: bool = False,
    sensor: str | None = None,
    sensor_thickness: float | None = None,
    distance: float | None = None,
    poni1: float = 0.0,
    poni2: float = 0.0,
    rot1: float = 0.0,
    rot2: float = 0.0,
    rot3: float = 0.0,
    fit2d: Sequence[float] | None = None,
    incident_angle: float = 0.0,
    tilt_angle: float = 0.0,
    sample_orientation: int = 1,
    scan_shape: float | Sequence[float] | None = None,
    pixel_maps: bool = False,
    progress: ProgressCallback | None = None,
    on_device: bool = False,
    out: Any = None,
    device: DeviceChoice = None,
    device_memory: int | str | None = None,
    profile: bool = False,
) -> AzintResult:
    """Integrate diffraction images into curves or cakes.

    Parameters
    ----------
    frames
        Raw values, (rows, columns), after any axes of a series or a map.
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
    poses
        Merges frames from several places: (frames, 6), with distance, poni1, poni2 and rot1
        to rot3.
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
        r_m, d_nm, d_A, d*2_nm^-2, d*2_A^-2, qip_nm^-1, qip_A^-1, qoop_nm^-1, qoop_A^-1,
        qtot_nm^-1, qtot_A^-1).
    split
        How a pixel is shared among bins: by area, by its bounding box, or not (full, bbox,
        none).
    log_bins
        The radial bins are even in the logarithm.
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
    median
        Give each bin's median, not its mean.
    quantiles
        Average only a bin's pixels between these two, as in 0.2 0.8.
    dummy
        A raw value that marks invalid pixels.
    delta_dummy
        Values this close to the dummy are invalid too.
    keep_negative
        Negative counts are valid, as in dark-subtracted data.
    saturation
        Raw values from this one on are invalid.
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
    wavelength
        Of the beam [m].
    parallax
        Correct for the depth at which the sensor absorbs slanting rays.
    sensor
        Its material, such as Si or CdTe.
    sensor_thickness
        Its thickness; else it absorbs every ray [m].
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
    incident_angle
        Of the beam on the sample, for the units qip, qoop and qtot [deg].
    tilt_angle
        The sample's roll about the beam [deg].
    sample_orientation
        As in pyFAI: with 1 the sample's normal points to later rows, and with 4 to earlier
        ones.
    scan_shape
        The frames are a map with these axes, the slowest first.
    pixel_maps
        Also give each pixel's place on the bins' axes, and its correction.
    progress
        Called with a Progress as the run goes on; it may return False to stop. True shows a
        bar.
    on_device
        Keep the first result on the device, as a DeviceArray.
    out
        An array to put the first result in.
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
            "poses": poses,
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
            "log_bins": log_bins,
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
            "median": median,
            "quantiles": quantiles,
            "dummy": dummy,
            "delta_dummy": delta_dummy,
            "keep_negative": keep_negative,
            "saturation": saturation,
            "empty": empty,
            "detector": detector,
            "detector_shape": detector_shape,
            "pixel1": pixel1,
            "pixel2": pixel2,
            "orientation": orientation,
            "wavelength": wavelength,
            "parallax": parallax,
            "sensor": sensor,
            "sensor_thickness": sensor_thickness,
            "distance": distance,
            "poni1": poni1,
            "poni2": poni2,
            "rot1": rot1,
            "rot2": rot2,
            "rot3": rot3,
            "fit2d": fit2d,
            "incident_angle": incident_angle,
            "tilt_angle": tilt_angle,
            "sample_orientation": sample_orientation,
            "scan_shape": scan_shape,
            "pixel_maps": pixel_maps,
        },
        progress,
        on_device,
        out,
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
        saturation: float | None = None,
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
        saturation
            Raw values from this one on are invalid.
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
                "saturation": saturation,
                "empty": empty,
            }
        )

    @suggests_keywords
    def execute(
        self,
        frames: ArrayLike,
        *,
        progress: ProgressCallback | None = None,
        on_device: bool = False,
        out: Any = None,
    ) -> UndistortResult:
        """Runs from the start, on data of the configured shape and type.

        Parameters
        ----------
        frames
            Raw values, (rows, columns) or (frames, rows, columns).
        progress
            Called with a Progress as the run goes on; it may return False to stop. True shows a
            bar.
        on_device
            Keep the first result on the device, as a DeviceArray.
        out
            An array to put the first result in.
        """
        return self._execute(
            UndistortResult,
            {
                "frames": frames,
            },
            progress,
            on_device,
            out,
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
    saturation: float | None = None,
    empty: float = 0.0,
    progress: ProgressCallback | None = None,
    on_device: bool = False,
    out: Any = None,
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
    saturation
        Raw values from this one on are invalid.
    empty
        The value where no valid pixel lands; may be nan.
    progress
        Called with a Progress as the run goes on; it may return False to stop. True shows a
        bar.
    on_device
        Keep the first result on the device, as a DeviceArray.
    out
        An array to put the first result in.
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
            "saturation": saturation,
            "empty": empty,
        },
        progress,
        on_device,
        out,
    )


class FftResult(Result):
    """What fft gives.

    Attributes
    ----------
    transformed
        Of the data's shape, or with one element for each point.
    """

    transformed: NDArray[Any]


class Fft(Lifecycle):
    """The Fourier transform of an array that is spread over devices, as numpy.fft.fftn, many
    times over. A context manager."""

    _name = "fft"

    @suggests_keywords
    def configure(
        self,
        data: ArrayLike,
        *,
        z1: ArrayLike | None = None,
        z2: ArrayLike | None = None,
        z3: ArrayLike | None = None,
        inverse: bool = False,
        method: str = "fft",
        exchange: str = "transpose",
    ) -> None:
        """Validates, compiles and allocates. Of what `execute` takes, it reads only the form.

        Parameters
        ----------
        data
            1 to 3 axes, real or complex.
        z1
            The points z at which to sum x[n] z^-n along axis 1.
        z2
            The points z at which to sum x[n] z^-n along axis 2.
        z3
            The points z at which to sum x[n] z^-n along axis 3.
        inverse
            The positive exponent, over the number of elements.
        method
            dft multiplies by matrices, and is taken if points are given (fft, dft).
        exchange
            How several devices share an FFT: one all-to-all, or a ring with phase adjustment
            (transpose, ring).
        """
        self._configure(
            {
                "data": data,
                "z1": z1,
                "z2": z2,
                "z3": z3,
                "inverse": inverse,
                "method": method,
                "exchange": exchange,
            }
        )

    @suggests_keywords
    def execute(
        self,
        data: ArrayLike,
        *,
        progress: ProgressCallback | None = None,
        on_device: bool = False,
        out: Any = None,
    ) -> FftResult:
        """Runs from the start, on data of the configured shape and type.

        Parameters
        ----------
        data
            1 to 3 axes, real or complex.
        progress
            Called with a Progress as the run goes on; it may return False to stop. True shows a
            bar.
        on_device
            Keep the first result on the device, as a DeviceArray.
        out
            An array to put the first result in.
        """
        return self._execute(
            FftResult,
            {
                "data": data,
            },
            progress,
            on_device,
            out,
        )


@suggests_keywords
def fft(
    data: ArrayLike,
    *,
    z1: ArrayLike | None = None,
    z2: ArrayLike | None = None,
    z3: ArrayLike | None = None,
    inverse: bool = False,
    method: str = "fft",
    exchange: str = "transpose",
    progress: ProgressCallback | None = None,
    on_device: bool = False,
    out: Any = None,
    device: DeviceChoice = None,
    device_memory: int | str | None = None,
    profile: bool = False,
) -> FftResult:
    """The Fourier transform of an array that is spread over devices, as numpy.fft.fftn.

    Parameters
    ----------
    data
        1 to 3 axes, real or complex.
    z1
        The points z at which to sum x[n] z^-n along axis 1.
    z2
        The points z at which to sum x[n] z^-n along axis 2.
    z3
        The points z at which to sum x[n] z^-n along axis 3.
    inverse
        The positive exponent, over the number of elements.
    method
        dft multiplies by matrices, and is taken if points are given (fft, dft).
    exchange
        How several devices share an FFT: one all-to-all, or a ring with phase adjustment
        (transpose, ring).
    progress
        Called with a Progress as the run goes on; it may return False to stop. True shows a
        bar.
    on_device
        Keep the first result on the device, as a DeviceArray.
    out
        An array to put the first result in.
    device
        Such as "gpu", "cpu" or "0.1"; see `init`.
    device_memory
        The most to use on each device.
    profile
        Time each kernel.
    """
    _handle = Fft(device=device, device_memory=device_memory, profile=profile)
    return _handle._run_once(
        FftResult,
        {
            "data": data,
            "z1": z1,
            "z2": z2,
            "z3": z3,
            "inverse": inverse,
            "method": method,
            "exchange": exchange,
        },
        progress,
        on_device,
        out,
    )


class NufftResult(Result):
    """What nufft gives.

    Attributes
    ----------
    transformed
        Type 1: (..., modes along each axis). Type 2: (..., points).
    """

    transformed: NDArray[Any]


class Nufft(Lifecycle):
    """Fourier transforms between scattered points and a grid of modes, many times over. A
    context manager."""

    _name = "nufft"

    @suggests_keywords
    def configure(
        self,
        data: ArrayLike,
        points: ArrayLike,
        *,
        type: int = 1,
        shape: float | Sequence[float] | None = None,
        tolerance: float | None = None,
        sign: str | int = "usual",
        precision: str = "auto",
        fft_order: bool = False,
        equal_tiles: bool = False,
    ) -> None:
        """Validates, compiles and allocates. Of what `execute` takes, it reads only the form.

        Parameters
        ----------
        data
            Type 1: (..., points). Type 2: (..., modes along each axis). Leading axes are a
            batch.
        points
            (count, axes) in radians, with 1 to 3 axes.
        type
            1 goes from points to modes, and 2 back.
        shape
            The number of modes along each axis; type 1 needs it.
        tolerance
            The error allowed, relative to the result's norm; by default 1e-5 in single
            precision and 1e-9 in double.
        sign
            Of the exponent; usually plus for type 1 and minus for type 2 (usual, plus, minus,
            1, -1).
        precision
            Of the work and the result; auto follows the data (auto, single, double).
        fft_order
            Order the modes from 0, as an FFT does.
        equal_tiles
            Do not balance the load; for comparisons.
        """
        self._configure(
            {
                "data": data,
                "points": points,
                "type": type,
                "shape": shape,
                "tolerance": tolerance,
                "sign": sign,
                "precision": precision,
                "fft_order": fft_order,
                "equal_tiles": equal_tiles,
            }
        )

    @suggests_keywords
    def execute(
        self,
        data: ArrayLike,
        *,
        progress: ProgressCallback | None = None,
        on_device: bool = False,
        out: Any = None,
    ) -> NufftResult:
        """Runs from the start, on data of the configured shape and type.

        Parameters
        ----------
        data
            Type 1: (..., points). Type 2: (..., modes along each axis). Leading axes are a
            batch.
        progress
            Called with a Progress as the run goes on; it may return False to stop. True shows a
            bar.
        on_device
            Keep the first result on the device, as a DeviceArray.
        out
            An array to put the first result in.
        """
        return self._execute(
            NufftResult,
            {
                "data": data,
            },
            progress,
            on_device,
            out,
        )

    @suggests_keywords
    def adjoint(
        self,
        data: ArrayLike,
        *,
        progress: ProgressCallback | None = None,
        on_device: bool = False,
        out: Any = None,
    ) -> NufftResult:
        """Runs the adjoint of what was configured. The first call sets it up.

        Parameters
        ----------
        data
            Of the shape of `execute`'s result.
        progress
            Called with a Progress as the run goes on; it may return False to stop. True shows a
            bar.
        on_device
            Keep the first result on the device, as a DeviceArray.
        out
            An array to put the first result in.
        """
        return self._execute(
            NufftResult,
            {
                "data": data,
            },
            progress,
            on_device,
            out,
            is_adjoint=True,
        )


@suggests_keywords
def nufft(
    data: ArrayLike,
    points: ArrayLike,
    *,
    type: int = 1,
    shape: float | Sequence[float] | None = None,
    tolerance: float | None = None,
    sign: str | int = "usual",
    precision: str = "auto",
    fft_order: bool = False,
    equal_tiles: bool = False,
    progress: ProgressCallback | None = None,
    on_device: bool = False,
    out: Any = None,
    device: DeviceChoice = None,
    device_memory: int | str | None = None,
    profile: bool = False,
) -> NufftResult:
    """Fourier transforms between scattered points and a grid of modes.

    Parameters
    ----------
    data
        Type 1: (..., points). Type 2: (..., modes along each axis). Leading axes are a
        batch.
    points
        (count, axes) in radians, with 1 to 3 axes.
    type
        1 goes from points to modes, and 2 back.
    shape
        The number of modes along each axis; type 1 needs it.
    tolerance
        The error allowed, relative to the result's norm; by default 1e-5 in single
        precision and 1e-9 in double.
    sign
        Of the exponent; usually plus for type 1 and minus for type 2 (usual, plus, minus,
        1, -1).
    precision
        Of the work and the result; auto follows the data (auto, single, double).
    fft_order
        Order the modes from 0, as an FFT does.
    equal_tiles
        Do not balance the load; for comparisons.
    progress
        Called with a Progress as the run goes on; it may return False to stop. True shows a
        bar.
    on_device
        Keep the first result on the device, as a DeviceArray.
    out
        An array to put the first result in.
    device
        Such as "gpu", "cpu" or "0.1"; see `init`.
    device_memory
        The most to use on each device.
    profile
        Time each kernel.
    """
    _handle = Nufft(device=device, device_memory=device_memory, profile=profile)
    return _handle._run_once(
        NufftResult,
        {
            "data": data,
            "points": points,
            "type": type,
            "shape": shape,
            "tolerance": tolerance,
            "sign": sign,
            "precision": precision,
            "fft_order": fft_order,
            "equal_tiles": equal_tiles,
        },
        progress,
        on_device,
        out,
    )


class TomoResult(Result):
    """What tomo gives.

    Attributes
    ----------
    volume
        (rows, size, size): attenuation per pixel, with the axis in each slice's middle.
    sinograms
        In its place if asked for: line integrals, (rows, angles, columns).
    transmission
        Likewise: (projections - dark) / (flat - dark), (rows, angles, columns).
    beta
        The volume of the absorptions.
    shifts
        With align, (views, 2): how far each projection was displaced, in rows and columns.
    centers
        With try_centers: that of each slice.
    fsc
        If it is asked for, (shells, 3): cycles a pixel, the correlation, and the threshold.
    """

    volume: NDArray[Any]
    sinograms: NDArray[Any]
    transmission: NDArray[Any]
    beta: NDArray[Any]
    shifts: NDArray[Any]
    centers: NDArray[Any]
    fsc: NDArray[Any]


class Tomo(Lifecycle):
    """Parallel-beam tomography, from raw projections to a volume, many times over. A context
    manager."""

    _name = "tomo"

    @suggests_keywords
    def configure(
        self,
        projections: ArrayLike,
        angles: ArrayLike,
        *,
        flats: ArrayLike | None = None,
        darks: ArrayLike | None = None,
        second_projections: ArrayLike | None = None,
        second_flats: ArrayLike | None = None,
        second_darks: ArrayLike | None = None,
        flat_times: ArrayLike | None = None,
        absorptions: ArrayLike | None = None,
        method: str = "fourier",
        center: float | str | None = None,
        center_slope: float = 0.0,
        rows: Sequence[float] | None = None,
        size: int = 0,
        filter: str = "ramp",
        padding: str = "zero",
        half_acquisition: bool = False,
        circle: bool = False,
        tolerance: float = 0.001,
        radians: bool = False,
        sinogram_order: bool = False,
        line_integrals: bool = False,
        flat_drift: str = "auto",
        zingers: bool = False,
        tilt: float | str | None = None,
        lamino_angle: float = 0.0,
        align: bool = False,
        align_rounds: int = 40,
        bin: int = 1,
        try_centers: Sequence[float] | None = None,
        bits: int = 32,
        value_range: Sequence[float] | None = None,
        fsc: bool = False,
        tv: float = 0.3,
        iterations: int = 30,
        cg_steps: int = 5,
        paganin: float | None = None,
        energy: float | None = None,
        distance: float | None = None,
        pixel_size: float | None = None,
        magnification: float = 1.0,
        second_distance: float | None = None,
        tie_period: float | None = None,
        rings: str = "none",
        ring_size: int = 21,
        ring_wide_size: int = 51,
        ring_snr: float = 3.0,
        ring_levels: int = 5,
        ring_sigma: float = 2.0,
        ring_alpha: float = 0.01,
        stop_at: str = "volume",
        chunk: int = 0,
        scratch: str | None = None,
    ) -> None:
        """Validates, compiles and allocates. Of what `execute` takes, it reads only the form.

        Parameters
        ----------
        projections
            (angles, rows, columns), or one sinogram.
        angles
            One for each projection, in degrees.
        flats
            Frames without the sample.
        darks
            Frames without the beam.
        second_projections
            The same views at another distance, for the transport-of-intensity phase.
        second_flats
            Their flats.
        second_darks
            Their darks.
        flat_times
            For each flat, how many projections came before it.
        absorptions
            With line_integrals: others of the same views, which are moved as those are.
        method
            Gridding, filtered back-projection, or total variation for few angles (fourier, fbp,
            tv).
        center
            The axis's column in the middle row, with pixel centres at whole numbers; found if
            not given [pixels] (auto).
        center_slope
            How far the axis moves from one row to the next [pixels].
        rows
            The first row, and the one after the last.
        size
            The side of a slice; 0 for the width that the scan covers [pixels].
        filter
            The ramp's window (ramp, shepp-logan, cosine, hann, hamming, parzen).
        padding
            Beyond the detector; edge suits a sample that is wider (zero, edge).
        half_acquisition
            A full turn with the axis near one side.
        circle
            Zero what lies outside each slice's inscribed circle.
        tolerance
            The relative error of gridding.
        radians
            The angles are in radians, not degrees.
        sinogram_order
            The projections are (rows, angles, columns).
        line_integrals
            The projections are line integrals already: take no logarithm.
        flat_drift
            Interpolate the flats over time; auto does if their times are known and they differ
            (auto, on, off).
        zingers
            Replace bright specks in the projections.
        tilt
            How far the axis leans toward higher columns as the rows go down; found if not given
            [deg] (auto).
        lamino_angle
            Laminography: how far the axis leans along the beam; 0 is tomography [deg].
        align
            Find and undo each projection's shift.
        align_rounds
            align: the most rounds at each binning.
        bin
            Average this many rows and columns; center and rows still count the detector's
            pixels.
        try_centers
            FROM TO STEP: reconstruct the middle row with each of these centres [pixels].
        bits
            8 or 16 gives whole numbers, and 32 gives floating point.
        value_range
            bits: the values that the lowest and highest numbers stand for; by default the
            result's extremes.
        fsc
            Find the resolution, by Fourier shell correlation of the even and the odd views.
        tv
            tv: the weight of a slice's total variation; more is smoother.
        iterations
            tv: of ADMM.
        cg_steps
            tv: the conjugate gradients in each iteration.
        paganin
            Retrieve the phase by Paganin's filter, for this delta / beta.
        energy
            The photon energy, in place of the scan's [keV].
        distance
            From sample to detector, in place of the scan's [m].
        pixel_size
            On the detector, in place of the scan's [m].
        magnification
            Of a cone beam; it divides the pixel size and the distances.
        second_distance
            That of the second scan, in place of its own [m].
        tie_period
            With a second scan, damp longer periods than this, which noise fills [pixels].
        rings
            Remove rings; vo takes dead and wide stripes out before sorting (none, sorting, vo,
            wavelet, titarenko).
        ring_size
            sorting, vo: the median's width, odd [pixels].
        ring_wide_size
            vo: that for dead and wide stripes, odd [pixels].
        ring_snr
            vo: how far such a stripe must stand out.
        ring_levels
            wavelet: the levels; each doubles the widest stripe.
        ring_sigma
            wavelet: the harmonics that are damped along the angles.
        ring_alpha
            titarenko: removes stripes up to 1 / sqrt(alpha) pixels wide.
        stop_at
            The result: slices, the sinograms that make them, or the flat-corrected data
            (volume, sinograms, transmission).
        chunk
            The rows that go to a device at once; 0 chooses.
        scratch
            Keep the projections between two passes in this folder, not in memory.
        """
        self._configure(
            {
                "projections": projections,
                "angles": angles,
                "flats": flats,
                "darks": darks,
                "second_projections": second_projections,
                "second_flats": second_flats,
                "second_darks": second_darks,
                "flat_times": flat_times,
                "absorptions": absorptions,
                "method": method,
                "center": center,
                "center_slope": center_slope,
                "rows": rows,
                "size": size,
                "filter": filter,
                "padding": padding,
                "half_acquisition": half_acquisition,
                "circle": circle,
                "tolerance": tolerance,
                "radians": radians,
                "sinogram_order": sinogram_order,
                "line_integrals": line_integrals,
                "flat_drift": flat_drift,
                "zingers": zingers,
                "tilt": tilt,
                "lamino_angle": lamino_angle,
                "align": align,
                "align_rounds": align_rounds,
                "bin": bin,
                "try_centers": try_centers,
                "bits": bits,
                "value_range": value_range,
                "fsc": fsc,
                "tv": tv,
                "iterations": iterations,
                "cg_steps": cg_steps,
                "paganin": paganin,
                "energy": energy,
                "distance": distance,
                "pixel_size": pixel_size,
                "magnification": magnification,
                "second_distance": second_distance,
                "tie_period": tie_period,
                "rings": rings,
                "ring_size": ring_size,
                "ring_wide_size": ring_wide_size,
                "ring_snr": ring_snr,
                "ring_levels": ring_levels,
                "ring_sigma": ring_sigma,
                "ring_alpha": ring_alpha,
                "stop_at": stop_at,
                "chunk": chunk,
                "scratch": scratch,
            }
        )

    @suggests_keywords
    def execute(
        self,
        projections: ArrayLike,
        *,
        flats: ArrayLike | None = None,
        darks: ArrayLike | None = None,
        second_projections: ArrayLike | None = None,
        second_flats: ArrayLike | None = None,
        second_darks: ArrayLike | None = None,
        absorptions: ArrayLike | None = None,
        progress: ProgressCallback | None = None,
        on_device: bool = False,
        out: Any = None,
    ) -> TomoResult:
        """Runs from the start, on data of the configured shape and type.

        Parameters
        ----------
        projections
            (angles, rows, columns), or one sinogram.
        flats
            Frames without the sample.
        darks
            Frames without the beam.
        second_projections
            The same views at another distance, for the transport-of-intensity phase.
        second_flats
            Their flats.
        second_darks
            Their darks.
        absorptions
            With line_integrals: others of the same views, which are moved as those are.
        progress
            Called with a Progress as the run goes on; it may return False to stop. True shows a
            bar.
        on_device
            Keep the first result on the device, as a DeviceArray.
        out
            An array to put the first result in.
        """
        return self._execute(
            TomoResult,
            {
                "projections": projections,
                "flats": flats,
                "darks": darks,
                "second_projections": second_projections,
                "second_flats": second_flats,
                "second_darks": second_darks,
                "absorptions": absorptions,
            },
            progress,
            on_device,
            out,
        )


@suggests_keywords
def tomo(
    projections: ArrayLike,
    angles: ArrayLike,
    *,
    flats: ArrayLike | None = None,
    darks: ArrayLike | None = None,
    second_projections: ArrayLike | None = None,
    second_flats: ArrayLike | None = None,
    second_darks: ArrayLike | None = None,
    flat_times: ArrayLike | None = None,
    absorptions: ArrayLike | None = None,
    method: str = "fourier",
    center: float | str | None = None,
    center_slope: float = 0.0,
    rows: Sequence[float] | None = None,
    size: int = 0,
    filter: str = "ramp",
    padding: str = "zero",
    half_acquisition: bool = False,
    circle: bool = False,
    tolerance: float = 0.001,
    radians: bool = False,
    sinogram_order: bool = False,
    line_integrals: bool = False,
    flat_drift: str = "auto",
    zingers: bool = False,
    tilt: float | str | None = None,
    lamino_angle: float = 0.0,
    align: bool = False,
    align_rounds: int = 40,
    bin: int = 1,
    try_centers: Sequence[float] | None = None,
    bits: int = 32,
    value_range: Sequence[float] | None = None,
    fsc: bool = False,
    tv: float = 0.3,
    iterations: int = 30,
    cg_steps: int = 5,
    paganin: float | None = None,
    energy: float | None = None,
    distance: float | None = None,
    pixel_size: float | None = None,
    magnification: float = 1.0,
    second_distance: float | None = None,
    tie_period: float | None = None,
    rings: str = "none",
    ring_size: int = 21,
    ring_wide_size: int = 51,
    ring_snr: float = 3.0,
    ring_levels: int = 5,
    ring_sigma: float = 2.0,
    ring_alpha: float = 0.01,
    stop_at: str = "volume",
    chunk: int = 0,
    scratch: str | None = None,
    progress: ProgressCallback | None = None,
    on_device: bool = False,
    out: Any = None,
    device: DeviceChoice = None,
    device_memory: int | str | None = None,
    profile: bool = False,
) -> TomoResult:
    """Parallel-beam tomography, from raw projections to a volume.

    Parameters
    ----------
    projections
        (angles, rows, columns), or one sinogram.
    angles
        One for each projection, in degrees.
    flats
        Frames without the sample.
    darks
        Frames without the beam.
    second_projections
        The same views at another distance, for the transport-of-intensity phase.
    second_flats
        Their flats.
    second_darks
        Their darks.
    flat_times
        For each flat, how many projections came before it.
    absorptions
        With line_integrals: others of the same views, which are moved as those are.
    method
        Gridding, filtered back-projection, or total variation for few angles (fourier, fbp,
        tv).
    center
        The axis's column in the middle row, with pixel centres at whole numbers; found if
        not given [pixels] (auto).
    center_slope
        How far the axis moves from one row to the next [pixels].
    rows
        The first row, and the one after the last.
    size
        The side of a slice; 0 for the width that the scan covers [pixels].
    filter
        The ramp's window (ramp, shepp-logan, cosine, hann, hamming, parzen).
    padding
        Beyond the detector; edge suits a sample that is wider (zero, edge).
    half_acquisition
        A full turn with the axis near one side.
    circle
        Zero what lies outside each slice's inscribed circle.
    tolerance
        The relative error of gridding.
    radians
        The angles are in radians, not degrees.
    sinogram_order
        The projections are (rows, angles, columns).
    line_integrals
        The projections are line integrals already: take no logarithm.
    flat_drift
        Interpolate the flats over time; auto does if their times are known and they differ
        (auto, on, off).
    zingers
        Replace bright specks in the projections.
    tilt
        How far the axis leans toward higher columns as the rows go down; found if not given
        [deg] (auto).
    lamino_angle
        Laminography: how far the axis leans along the beam; 0 is tomography [deg].
    align
        Find and undo each projection's shift.
    align_rounds
        align: the most rounds at each binning.
    bin
        Average this many rows and columns; center and rows still count the detector's
        pixels.
    try_centers
        FROM TO STEP: reconstruct the middle row with each of these centres [pixels].
    bits
        8 or 16 gives whole numbers, and 32 gives floating point.
    value_range
        bits: the values that the lowest and highest numbers stand for; by default the
        result's extremes.
    fsc
        Find the resolution, by Fourier shell correlation of the even and the odd views.
    tv
        tv: the weight of a slice's total variation; more is smoother.
    iterations
        tv: of ADMM.
    cg_steps
        tv: the conjugate gradients in each iteration.
    paganin
        Retrieve the phase by Paganin's filter, for this delta / beta.
    energy
        The photon energy, in place of the scan's [keV].
    distance
        From sample to detector, in place of the scan's [m].
    pixel_size
        On the detector, in place of the scan's [m].
    magnification
        Of a cone beam; it divides the pixel size and the distances.
    second_distance
        That of the second scan, in place of its own [m].
    tie_period
        With a second scan, damp longer periods than this, which noise fills [pixels].
    rings
        Remove rings; vo takes dead and wide stripes out before sorting (none, sorting, vo,
        wavelet, titarenko).
    ring_size
        sorting, vo: the median's width, odd [pixels].
    ring_wide_size
        vo: that for dead and wide stripes, odd [pixels].
    ring_snr
        vo: how far such a stripe must stand out.
    ring_levels
        wavelet: the levels; each doubles the widest stripe.
    ring_sigma
        wavelet: the harmonics that are damped along the angles.
    ring_alpha
        titarenko: removes stripes up to 1 / sqrt(alpha) pixels wide.
    stop_at
        The result: slices, the sinograms that make them, or the flat-corrected data
        (volume, sinograms, transmission).
    chunk
        The rows that go to a device at once; 0 chooses.
    scratch
        Keep the projections between two passes in this folder, not in memory.
    progress
        Called with a Progress as the run goes on; it may return False to stop. True shows a
        bar.
    on_device
        Keep the first result on the device, as a DeviceArray.
    out
        An array to put the first result in.
    device
        Such as "gpu", "cpu" or "0.1"; see `init`.
    device_memory
        The most to use on each device.
    profile
        Time each kernel.
    """
    _handle = Tomo(device=device, device_memory=device_memory, profile=profile)
    return _handle._run_once(
        TomoResult,
        {
            "projections": projections,
            "angles": angles,
            "flats": flats,
            "darks": darks,
            "second_projections": second_projections,
            "second_flats": second_flats,
            "second_darks": second_darks,
            "flat_times": flat_times,
            "absorptions": absorptions,
            "method": method,
            "center": center,
            "center_slope": center_slope,
            "rows": rows,
            "size": size,
            "filter": filter,
            "padding": padding,
            "half_acquisition": half_acquisition,
            "circle": circle,
            "tolerance": tolerance,
            "radians": radians,
            "sinogram_order": sinogram_order,
            "line_integrals": line_integrals,
            "flat_drift": flat_drift,
            "zingers": zingers,
            "tilt": tilt,
            "lamino_angle": lamino_angle,
            "align": align,
            "align_rounds": align_rounds,
            "bin": bin,
            "try_centers": try_centers,
            "bits": bits,
            "value_range": value_range,
            "fsc": fsc,
            "tv": tv,
            "iterations": iterations,
            "cg_steps": cg_steps,
            "paganin": paganin,
            "energy": energy,
            "distance": distance,
            "pixel_size": pixel_size,
            "magnification": magnification,
            "second_distance": second_distance,
            "tie_period": tie_period,
            "rings": rings,
            "ring_size": ring_size,
            "ring_wide_size": ring_wide_size,
            "ring_snr": ring_snr,
            "ring_levels": ring_levels,
            "ring_sigma": ring_sigma,
            "ring_alpha": ring_alpha,
            "stop_at": stop_at,
            "chunk": chunk,
            "scratch": scratch,
        },
        progress,
        on_device,
        out,
    )


class RadonResult(Result):
    """What radon gives.

    Attributes
    ----------
    sinograms
        Line integrals in pixels, (slices, angles, columns).
    """

    sinograms: NDArray[Any]


class Radon(Lifecycle):
    """The parallel-beam projections of slices, by gridding, many times over. A context
    manager."""

    _name = "radon"

    @suggests_keywords
    def configure(
        self,
        volume: ArrayLike,
        angles: ArrayLike,
        *,
        columns: int = 0,
        center: float | None = None,
        radians: bool = False,
        tolerance: float = 0.0001,
    ) -> None:
        """Validates, compiles and allocates. Of what `execute` takes, it reads only the form.

        Parameters
        ----------
        volume
            (slices, size, size), or one slice.
        angles
            In degrees.
        columns
            The detector's width; 0 for that of the slices [pixels].
        center
            The axis's column; by default the detector's middle [pixels].
        radians
            The angles are in radians, not degrees.
        tolerance
            The relative error of gridding.
        """
        self._configure(
            {
                "volume": volume,
                "angles": angles,
                "columns": columns,
                "center": center,
                "radians": radians,
                "tolerance": tolerance,
            }
        )

    @suggests_keywords
    def execute(
        self,
        volume: ArrayLike,
        *,
        progress: ProgressCallback | None = None,
        on_device: bool = False,
        out: Any = None,
    ) -> RadonResult:
        """Runs from the start, on data of the configured shape and type.

        Parameters
        ----------
        volume
            (slices, size, size), or one slice.
        progress
            Called with a Progress as the run goes on; it may return False to stop. True shows a
            bar.
        on_device
            Keep the first result on the device, as a DeviceArray.
        out
            An array to put the first result in.
        """
        return self._execute(
            RadonResult,
            {
                "volume": volume,
            },
            progress,
            on_device,
            out,
        )


@suggests_keywords
def radon(
    volume: ArrayLike,
    angles: ArrayLike,
    *,
    columns: int = 0,
    center: float | None = None,
    radians: bool = False,
    tolerance: float = 0.0001,
    progress: ProgressCallback | None = None,
    on_device: bool = False,
    out: Any = None,
    device: DeviceChoice = None,
    device_memory: int | str | None = None,
    profile: bool = False,
) -> RadonResult:
    """The parallel-beam projections of slices, by gridding.

    Parameters
    ----------
    volume
        (slices, size, size), or one slice.
    angles
        In degrees.
    columns
        The detector's width; 0 for that of the slices [pixels].
    center
        The axis's column; by default the detector's middle [pixels].
    radians
        The angles are in radians, not degrees.
    tolerance
        The relative error of gridding.
    progress
        Called with a Progress as the run goes on; it may return False to stop. True shows a
        bar.
    on_device
        Keep the first result on the device, as a DeviceArray.
    out
        An array to put the first result in.
    device
        Such as "gpu", "cpu" or "0.1"; see `init`.
    device_memory
        The most to use on each device.
    profile
        Time each kernel.
    """
    _handle = Radon(device=device, device_memory=device_memory, profile=profile)
    return _handle._run_once(
        RadonResult,
        {
            "volume": volume,
            "angles": angles,
            "columns": columns,
            "center": center,
            "radians": radians,
            "tolerance": tolerance,
        },
        progress,
        on_device,
        out,
    )


class MriResult(Result):
    """What mri gives.

    Attributes
    ----------
    image
        complex64, with the origin at element N // 2 of each axis.
    sensitivities
        If they were estimated.
    """

    image: NDArray[Any]
    sensitivities: NDArray[Any]


class Mri(Lifecycle):
    """An image from the k-space of one or many coils, many times over. A context manager."""

    _name = "mri"

    @suggests_keywords
    def configure(
        self,
        kspace: ArrayLike,
        trajectory: ArrayLike | None = None,
        *,
        sensitivities: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        method: str = "iterative",
        cartesian: bool = False,
        shape: float | Sequence[float] | None = None,
        trajectory_units: str = "cycles-per-fov",
        l2: float = 0.0,
        tv: float = 0.0,
        iterations: int = 30,
        cg_steps: int = 10,
        beta: float | str | None = None,
        calibration: float = 32.0,
        transform: str = "toeplitz",
    ) -> None:
        """Validates, compiles and allocates. Of what `execute` takes, it reads only the form.

        Parameters
        ----------
        kspace
            (coils, samples...), or with cartesian (coils, image's shape...).
        trajectory
            (samples..., 2 or 3); the first coordinate goes with the image's first axis.
        sensitivities
            (coils, image's shape...); estimated from the centre of k-space if not given.
        weights
            (samples...): the area around each sample, for gridding; found if not given.
        method
            Least squares, or one gridding with density compensation (iterative, gridding).
        cartesian
            The k-space is a grid, with frequency 0 at N // 2 and zeros where it was not
            measured.
        shape
            Of the image; by default the sensitivities', or what holds the trajectory [pixels].
        trajectory_units
            BART's and SigPy's are cycles per field of view (cycles-per-fov, cycles-per-pixel,
            radians).
        l2
            The weight of half the image's squared norm.
        tv
            The weight of the image's total variation.
        iterations
            Of conjugate gradients; with tv, of ADMM.
        cg_steps
            With tv, the conjugate gradients in each iteration.
        beta
            ADMM's penalty; it sets the speed of convergence, not the solution (auto).
        calibration
            The width of the k-space centre that gives the sensitivities [cycles per field of
            view].
        transform
            In each step: a convolution, a pair of NUFFTs, or the exact sums (toeplitz, nufft,
            dft).
        """
        self._configure(
            {
                "kspace": kspace,
                "trajectory": trajectory,
                "sensitivities": sensitivities,
                "weights": weights,
                "method": method,
                "cartesian": cartesian,
                "shape": shape,
                "trajectory_units": trajectory_units,
                "l2": l2,
                "tv": tv,
                "iterations": iterations,
                "cg_steps": cg_steps,
                "beta": beta,
                "calibration": calibration,
                "transform": transform,
            }
        )

    @suggests_keywords
    def execute(
        self,
        kspace: ArrayLike,
        *,
        progress: ProgressCallback | None = None,
        on_device: bool = False,
        out: Any = None,
    ) -> MriResult:
        """Runs from the start, on data of the configured shape and type.

        Parameters
        ----------
        kspace
            (coils, samples...), or with cartesian (coils, image's shape...).
        progress
            Called with a Progress as the run goes on; it may return False to stop. True shows a
            bar.
        on_device
            Keep the first result on the device, as a DeviceArray.
        out
            An array to put the first result in.
        """
        return self._execute(
            MriResult,
            {
                "kspace": kspace,
            },
            progress,
            on_device,
            out,
        )


@suggests_keywords
def mri(
    kspace: ArrayLike,
    trajectory: ArrayLike | None = None,
    *,
    sensitivities: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    method: str = "iterative",
    cartesian: bool = False,
    shape: float | Sequence[float] | None = None,
    trajectory_units: str = "cycles-per-fov",
    l2: float = 0.0,
    tv: float = 0.0,
    iterations: int = 30,
    cg_steps: int = 10,
    beta: float | str | None = None,
    calibration: float = 32.0,
    transform: str = "toeplitz",
    progress: ProgressCallback | None = None,
    on_device: bool = False,
    out: Any = None,
    device: DeviceChoice = None,
    device_memory: int | str | None = None,
    profile: bool = False,
) -> MriResult:
    """An image from the k-space of one or many coils.

    Parameters
    ----------
    kspace
        (coils, samples...), or with cartesian (coils, image's shape...).
    trajectory
        (samples..., 2 or 3); the first coordinate goes with the image's first axis.
    sensitivities
        (coils, image's shape...); estimated from the centre of k-space if not given.
    weights
        (samples...): the area around each sample, for gridding; found if not given.
    method
        Least squares, or one gridding with density compensation (iterative, gridding).
    cartesian
        The k-space is a grid, with frequency 0 at N // 2 and zeros where it was not
        measured.
    shape
        Of the image; by default the sensitivities', or what holds the trajectory [pixels].
    trajectory_units
        BART's and SigPy's are cycles per field of view (cycles-per-fov, cycles-per-pixel,
        radians).
    l2
        The weight of half the image's squared norm.
    tv
        The weight of the image's total variation.
    iterations
        Of conjugate gradients; with tv, of ADMM.
    cg_steps
        With tv, the conjugate gradients in each iteration.
    beta
        ADMM's penalty; it sets the speed of convergence, not the solution (auto).
    calibration
        The width of the k-space centre that gives the sensitivities [cycles per field of
        view].
    transform
        In each step: a convolution, a pair of NUFFTs, or the exact sums (toeplitz, nufft,
        dft).
    progress
        Called with a Progress as the run goes on; it may return False to stop. True shows a
        bar.
    on_device
        Keep the first result on the device, as a DeviceArray.
    out
        An array to put the first result in.
    device
        Such as "gpu", "cpu" or "0.1"; see `init`.
    device_memory
        The most to use on each device.
    profile
        Time each kernel.
    """
    _handle = Mri(device=device, device_memory=device_memory, profile=profile)
    return _handle._run_once(
        MriResult,
        {
            "kspace": kspace,
            "trajectory": trajectory,
            "sensitivities": sensitivities,
            "weights": weights,
            "method": method,
            "cartesian": cartesian,
            "shape": shape,
            "trajectory_units": trajectory_units,
            "l2": l2,
            "tv": tv,
            "iterations": iterations,
            "cg_steps": cg_steps,
            "beta": beta,
            "calibration": calibration,
            "transform": transform,
        },
        progress,
        on_device,
        out,
    )


class CdiResult(Result):
    """What cdi gives.

    Attributes
    ----------
    object
        The mean of the best starts, aligned.
    support
        That of the best start.
    prtf
        The phase-retrieval transfer function, in shells.
    frequency
        Of those shells, in cycles a pixel.
    errors
        Each start's distance from the measured amplitudes, over their norm.
    states
        With keep_state: each start's, to go on from.
    supports
        Likewise.
    """

    object: NDArray[Any]
    support: NDArray[Any]
    prtf: NDArray[Any]
    frequency: NDArray[Any]
    errors: NDArray[Any]
    states: NDArray[Any]
    supports: NDArray[Any]


class Cdi(Lifecycle):
    """An isolated object from one oversampled diffraction pattern, many times over. A context
    manager."""

    _name = "cdi"

    @suggests_keywords
    def configure(
        self,
        pattern: ArrayLike,
        *,
        mask: ArrayLike | None = None,
        support: ArrayLike | None = None,
        states: ArrayLike | None = None,
        supports: ArrayLike | None = None,
        algorithm: str = "hio",
        iterations: int = 1000,
        polish: int = 20,
        relaxation: float = 0.9,
        positive: bool = False,
        starts: int = 16,
        keep: float = 0.5,
        seed: int = 0,
        center: float | Sequence[float] | None = None,
        find_center: bool = False,
        crop: float | Sequence[float] | None = None,
        bin: int = 1,
        energy: float | None = None,
        distance: float | None = None,
        detector_pixel: float | None = None,
        autocorrelation_threshold: float = 0.04,
        shrink_every: int = 20,
        shrink_threshold: float = 0.06,
        shrink_sigma: float = 1.2,
        first_threshold: float = 0.25,
        first_sigma: float = 3.0,
        anneal: int = 700,
        first_iteration: int = 0,
        keep_state: bool = False,
    ) -> None:
        """Validates, compiles and allocates. Of what `execute` takes, it reads only the form.

        Parameters
        ----------
        pattern
            Intensities, with 2 or 3 axes.
        mask
            Not 0 where pixels are missing.
        support
            Not 0 where the object may be at first.
        states
            (starts, shape...): in place of random ones.
        supports
            Likewise, one for each start.
        algorithm
            Hybrid input-output, RAAR, or error reduction (hio, raar, er).
        iterations
            Of that algorithm.
        polish
            The iterations of error reduction that follow.
        relaxation
            The feedback of HIO and RAAR, often called beta.
        positive
            The object is real and not negative.
        starts
            The number of random starts.
        keep
            The part of them that is averaged, from the best.
        seed
            The random seed.
        center
            The pixel with frequency 0, along each axis; by default N // 2 [pixels].
        find_center
            Find the center from the pattern's symmetry, in place of a stated one.
        crop
            Keep this many pixels around the center: one length, or one for each axis [pixels].
        bin
            Add up this many pixels along each axis, after cropping.
        energy
            Of the photons, for lengths in metres [keV].
        distance
            From the sample to the detector, likewise [m].
        detector_pixel
            Its size before binning, likewise [m].
        autocorrelation_threshold
            Without a support, the first is where the autocorrelation passes this part of its
            peak.
        shrink_every
            Iterations between new supports; 0 for none.
        shrink_threshold
            A support is where the blurred modulus reaches this part of its peak.
        shrink_sigma
            That blur [pixels].
        first_threshold
            The threshold at first, if higher.
        first_sigma
            The blur at first, if wider [pixels].
        anneal
            The iterations over which those two fall.
        first_iteration
            With states, the iterations that they have had.
        keep_state
            Also give the states and supports, from before the polish.
        """
        self._configure(
            {
                "pattern": pattern,
                "mask": mask,
                "support": support,
                "states": states,
                "supports": supports,
                "algorithm": algorithm,
                "iterations": iterations,
                "polish": polish,
                "relaxation": relaxation,
                "positive": positive,
                "starts": starts,
                "keep": keep,
                "seed": seed,
                "center": center,
                "find_center": find_center,
                "crop": crop,
                "bin": bin,
                "energy": energy,
                "distance": distance,
                "detector_pixel": detector_pixel,
                "autocorrelation_threshold": autocorrelation_threshold,
                "shrink_every": shrink_every,
                "shrink_threshold": shrink_threshold,
                "shrink_sigma": shrink_sigma,
                "first_threshold": first_threshold,
                "first_sigma": first_sigma,
                "anneal": anneal,
                "first_iteration": first_iteration,
                "keep_state": keep_state,
            }
        )

    @suggests_keywords
    def execute(
        self,
        pattern: ArrayLike,
        *,
        states: ArrayLike | None = None,
        supports: ArrayLike | None = None,
        progress: ProgressCallback | None = None,
        on_device: bool = False,
        out: Any = None,
    ) -> CdiResult:
        """Runs from the start, on data of the configured shape and type.

        Parameters
        ----------
        pattern
            Intensities, with 2 or 3 axes.
        states
            (starts, shape...): in place of random ones.
        supports
            Likewise, one for each start.
        progress
            Called with a Progress as the run goes on; it may return False to stop. True shows a
            bar.
        on_device
            Keep the first result on the device, as a DeviceArray.
        out
            An array to put the first result in.
        """
        return self._execute(
            CdiResult,
            {
                "pattern": pattern,
                "states": states,
                "supports": supports,
            },
            progress,
            on_device,
            out,
        )


@suggests_keywords
def cdi(
    pattern: ArrayLike,
    *,
    mask: ArrayLike | None = None,
    support: ArrayLike | None = None,
    states: ArrayLike | None = None,
    supports: ArrayLike | None = None,
    algorithm: str = "hio",
    iterations: int = 1000,
    polish: int = 20,
    relaxation: float = 0.9,
    positive: bool = False,
    starts: int = 16,
    keep: float = 0.5,
    seed: int = 0,
    center: float | Sequence[float] | None = None,
    find_center: bool = False,
    crop: float | Sequence[float] | None = None,
    bin: int = 1,
    energy: float | None = None,
    distance: float | None = None,
    detector_pixel: float | None = None,
    autocorrelation_threshold: float = 0.04,
    shrink_every: int = 20,
    shrink_threshold: float = 0.06,
    shrink_sigma: float = 1.2,
    first_threshold: float = 0.25,
    first_sigma: float = 3.0,
    anneal: int = 700,
    first_iteration: int = 0,
    keep_state: bool = False,
    progress: ProgressCallback | None = None,
    on_device: bool = False,
    out: Any = None,
    device: DeviceChoice = None,
    device_memory: int | str | None = None,
    profile: bool = False,
) -> CdiResult:
    """An isolated object from one oversampled diffraction pattern.

    Parameters
    ----------
    pattern
        Intensities, with 2 or 3 axes.
    mask
        Not 0 where pixels are missing.
    support
        Not 0 where the object may be at first.
    states
        (starts, shape...): in place of random ones.
    supports
        Likewise, one for each start.
    algorithm
        Hybrid input-output, RAAR, or error reduction (hio, raar, er).
    iterations
        Of that algorithm.
    polish
        The iterations of error reduction that follow.
    relaxation
        The feedback of HIO and RAAR, often called beta.
    positive
        The object is real and not negative.
    starts
        The number of random starts.
    keep
        The part of them that is averaged, from the best.
    seed
        The random seed.
    center
        The pixel with frequency 0, along each axis; by default N // 2 [pixels].
    find_center
        Find the center from the pattern's symmetry, in place of a stated one.
    crop
        Keep this many pixels around the center: one length, or one for each axis [pixels].
    bin
        Add up this many pixels along each axis, after cropping.
    energy
        Of the photons, for lengths in metres [keV].
    distance
        From the sample to the detector, likewise [m].
    detector_pixel
        Its size before binning, likewise [m].
    autocorrelation_threshold
        Without a support, the first is where the autocorrelation passes this part of its
        peak.
    shrink_every
        Iterations between new supports; 0 for none.
    shrink_threshold
        A support is where the blurred modulus reaches this part of its peak.
    shrink_sigma
        That blur [pixels].
    first_threshold
        The threshold at first, if higher.
    first_sigma
        The blur at first, if wider [pixels].
    anneal
        The iterations over which those two fall.
    first_iteration
        With states, the iterations that they have had.
    keep_state
        Also give the states and supports, from before the polish.
    progress
        Called with a Progress as the run goes on; it may return False to stop. True shows a
        bar.
    on_device
        Keep the first result on the device, as a DeviceArray.
    out
        An array to put the first result in.
    device
        Such as "gpu", "cpu" or "0.1"; see `init`.
    device_memory
        The most to use on each device.
    profile
        Time each kernel.
    """
    _handle = Cdi(device=device, device_memory=device_memory, profile=profile)
    return _handle._run_once(
        CdiResult,
        {
            "pattern": pattern,
            "mask": mask,
            "support": support,
            "states": states,
            "supports": supports,
            "algorithm": algorithm,
            "iterations": iterations,
            "polish": polish,
            "relaxation": relaxation,
            "positive": positive,
            "starts": starts,
            "keep": keep,
            "seed": seed,
            "center": center,
            "find_center": find_center,
            "crop": crop,
            "bin": bin,
            "energy": energy,
            "distance": distance,
            "detector_pixel": detector_pixel,
            "autocorrelation_threshold": autocorrelation_threshold,
            "shrink_every": shrink_every,
            "shrink_threshold": shrink_threshold,
            "shrink_sigma": shrink_sigma,
            "first_threshold": first_threshold,
            "first_sigma": first_sigma,
            "anneal": anneal,
            "first_iteration": first_iteration,
            "keep_state": keep_state,
        },
        progress,
        on_device,
        out,
    )


class Fresnel2dResult(Result):
    """What fresnel2d gives.

    Attributes
    ----------
    intensity
        (z, x): the field's squared modulus, over all rays, lost ones too.
    field
        (z, x, 3); with sums in intensity, (beams, z, x, 3).
    x
        The columns' places, in the length unit.
    z
        The rows' places.
    """

    intensity: NDArray[Any]
    field: NDArray[Any]
    x: NDArray[Any]
    z: NDArray[Any]


class Fresnel2d(Lifecycle):
    """The Fresnel-Kirchhoff image of traced rays, as Shadow3's FFresnel2D, many times over. A
    context manager."""

    _name = "fresnel2d"

    @suggests_keywords
    def configure(
        self,
        rays: ArrayLike,
        *,
        beams: ArrayLike | None = None,
        distance: float | None = None,
        pixels: Sequence[float] | None = None,
        window: Sequence[float] | None = None,
        length_unit: str = "auto",
        ray_unit: str = "auto",
        wavelength: float | None = None,
        sum: str = "coherent",
        method: str = "auto",
        tolerance: float = 5e-06,
    ) -> None:
        """Validates, compiles and allocates. Of what `execute` takes, it reads only the form.

        Parameters
        ----------
        rays
            float64 (rays, 18), in SHADOW's columns; 12 or 13 will do.
        beams
            How many of the rays each beam has, in order.
        distance
            The image's y [the length unit].
        pixels
            NX NZ.
        window
            XMIN XMAX ZMIN ZMAX. The first pixel is at the minimum [the length unit].
        length_unit
            Of the distance, the window and SHADOW files; auto is the ray unit if set, as
            shadow4 files do to m, and else cm (auto, m, cm, mm, um).
        ray_unit
            Of the rays' lengths, where it is not the length unit (auto, m, cm, mm, um).
        wavelength
            In place of each ray's own [angstrom].
        sum
            How several beams add up (coherent, intensity).
        method
            The direct sum, or the NUFFT; auto takes the quicker that meets the tolerance (auto,
            direct, fast).
        tolerance
            The largest error of the field, over its peak; below 2e-6 needs fp64.
        """
        self._configure(
            {
                "rays": rays,
                "beams": beams,
                "distance": distance,
                "pixels": pixels,
                "window": window,
                "length_unit": length_unit,
                "ray_unit": ray_unit,
                "wavelength": wavelength,
                "sum": sum,
                "method": method,
                "tolerance": tolerance,
            }
        )

    @suggests_keywords
    def execute(
        self,
        *,
        progress: ProgressCallback | None = None,
        on_device: bool = False,
        out: Any = None,
    ) -> Fresnel2dResult:
        """Runs from the start, on data of the configured shape and type.

        Parameters
        ----------
        progress
            Called with a Progress as the run goes on; it may return False to stop. True shows a
            bar.
        on_device
            Keep the first result on the device, as a DeviceArray.
        out
            An array to put the first result in.
        """
        return self._execute(Fresnel2dResult, {}, progress, on_device, out)


@suggests_keywords
def fresnel2d(
    rays: ArrayLike,
    *,
    beams: ArrayLike | None = None,
    distance: float | None = None,
    pixels: Sequence[float] | None = None,
    window: Sequence[float] | None = None,
    length_unit: str = "auto",
    ray_unit: str = "auto",
    wavelength: float | None = None,
    sum: str = "coherent",
    method: str = "auto",
    tolerance: float = 5e-06,
    progress: ProgressCallback | None = None,
    on_device: bool = False,
    out: Any = None,
    device: DeviceChoice = None,
    device_memory: int | str | None = None,
    profile: bool = False,
) -> Fresnel2dResult:
    """The Fresnel-Kirchhoff image of traced rays, as Shadow3's FFresnel2D.

    Parameters
    ----------
    rays
        float64 (rays, 18), in SHADOW's columns; 12 or 13 will do.
    beams
        How many of the rays each beam has, in order.
    distance
        The image's y [the length unit].
    pixels
        NX NZ.
    window
        XMIN XMAX ZMIN ZMAX. The first pixel is at the minimum [the length unit].
    length_unit
        Of the distance, the window and SHADOW files; auto is the ray unit if set, as
        shadow4 files do to m, and else cm (auto, m, cm, mm, um).
    ray_unit
        Of the rays' lengths, where it is not the length unit (auto, m, cm, mm, um).
    wavelength
        In place of each ray's own [angstrom].
    sum
        How several beams add up (coherent, intensity).
    method
        The direct sum, or the NUFFT; auto takes the quicker that meets the tolerance (auto,
        direct, fast).
    tolerance
        The largest error of the field, over its peak; below 2e-6 needs fp64.
    progress
        Called with a Progress as the run goes on; it may return False to stop. True shows a
        bar.
    on_device
        Keep the first result on the device, as a DeviceArray.
    out
        An array to put the first result in.
    device
        Such as "gpu", "cpu" or "0.1"; see `init`.
    device_memory
        The most to use on each device.
    profile
        Time each kernel.
    """
    _handle = Fresnel2d(device=device, device_memory=device_memory, profile=profile)
    return _handle._run_once(
        Fresnel2dResult,
        {
            "rays": rays,
            "beams": beams,
            "distance": distance,
            "pixels": pixels,
            "window": window,
            "length_unit": length_unit,
            "ray_unit": ray_unit,
            "wavelength": wavelength,
            "sum": sum,
            "method": method,
            "tolerance": tolerance,
        },
        progress,
        on_device,
        out,
    )


class Fresnel1dResult(Result):
    """What fresnel1d gives.

    Attributes
    ----------
    intensity
        At the screen, over that on the axis with no element in the beam.
    x
        Across the screen, in metres.
    caustic
        Likewise in the planes of the focus scan, (planes, points).
    caustic_x
        Across those.
    caustic_position
        Each plane's distance from the source.
    caustic_fwhm
        In each plane, in metres.
    caustic_gain
        The peak in each plane.
    energy
        Those of the energy scan, in keV.
    energy_intensity
        At the screen, (energies, points).
    energy_fwhm
        At the screen, in metres.
    energy_gain
        The peak at the screen.
    energy_transmission
        At each energy.
    energy_best_focus
        From the source, in metres.
    """

    intensity: NDArray[Any]
    x: NDArray[Any]
    caustic: NDArray[Any]
    caustic_x: NDArray[Any]
    caustic_position: NDArray[Any]
    caustic_fwhm: NDArray[Any]
    caustic_gain: NDArray[Any]
    energy: NDArray[Any]
    energy_intensity: NDArray[Any]
    energy_fwhm: NDArray[Any]
    energy_gain: NDArray[Any]
    energy_transmission: NDArray[Any]
    energy_best_focus: NDArray[Any]


class Fresnel1d(Lifecycle):
    """A beamline of slits and refractive lenses, in one dimension, many times over. A context
    manager."""

    _name = "fresnel1d"

    @suggests_keywords
    def configure(
        self,
        *,
        beamline: str | Mapping[str, Any] | None = None,
    ) -> None:
        """Validates, compiles and allocates. Of what `execute` takes, it reads only the form.

        Parameters
        ----------
        beamline
            The text of a beamline's TOML file.
        """
        self._configure(
            {
                "beamline": beamline,
            }
        )

    @suggests_keywords
    def execute(
        self,
        *,
        progress: ProgressCallback | None = None,
        on_device: bool = False,
        out: Any = None,
    ) -> Fresnel1dResult:
        """Runs from the start, on data of the configured shape and type.

        Parameters
        ----------
        progress
            Called with a Progress as the run goes on; it may return False to stop. True shows a
            bar.
        on_device
            Keep the first result on the device, as a DeviceArray.
        out
            An array to put the first result in.
        """
        return self._execute(Fresnel1dResult, {}, progress, on_device, out)


@suggests_keywords
def fresnel1d(
    *,
    beamline: str | Mapping[str, Any] | None = None,
    progress: ProgressCallback | None = None,
    on_device: bool = False,
    out: Any = None,
    device: DeviceChoice = None,
    device_memory: int | str | None = None,
    profile: bool = False,
) -> Fresnel1dResult:
    """A beamline of slits and refractive lenses, in one dimension.

    Parameters
    ----------
    beamline
        The text of a beamline's TOML file.
    progress
        Called with a Progress as the run goes on; it may return False to stop. True shows a
        bar.
    on_device
        Keep the first result on the device, as a DeviceArray.
    out
        An array to put the first result in.
    device
        Such as "gpu", "cpu" or "0.1"; see `init`.
    device_memory
        The most to use on each device.
    profile
        Time each kernel.
    """
    _handle = Fresnel1d(device=device, device_memory=device_memory, profile=profile)
    return _handle._run_once(
        Fresnel1dResult,
        {
            "beamline": beamline,
        },
        progress,
        on_device,
        out,
    )


class Propagate1dResult(Result):
    """What propagate1d gives.

    Attributes
    ----------
    propagated
        (..., targets), with the phase of the whole path.
    """

    propagated: NDArray[Any]


class Propagate1d(Lifecycle):
    """The Fresnel-Kirchhoff integral in one dimension, between any two sets of points, many
    times over. A context manager."""

    _name = "propagate1d"

    @suggests_keywords
    def configure(
        self,
        field: ArrayLike,
        sources: ArrayLike,
        targets: ArrayLike,
        *,
        widths: ArrayLike | None = None,
        energy: float | None = None,
        wavelength: float | None = None,
        distance: float = 0.0,
        method: str = "auto",
        tolerance: float = 5e-06,
    ) -> None:
        """Validates, compiles and allocates. Of what `execute` takes, it reads only the form.

        Parameters
        ----------
        field
            (..., sources). Leading axes are a batch.
        sources
            In metres: x as (count), or x and z along the beam as (count, 2).
        targets
            Likewise.
        widths
            What each source stands for, in metres; by default their spacing in x.
        energy
            Of the photons [keV].
        wavelength
            In place of the energy [m].
        distance
            Added to the targets' z; negative propagates back [m].
        method
            The direct sum, or the NUFFT; auto takes the quicker that meets the tolerance (auto,
            direct, fast).
        tolerance
            The largest error of the field, over its peak; below 2e-6 needs fp64.
        """
        self._configure(
            {
                "field": field,
                "sources": sources,
                "targets": targets,
                "widths": widths,
                "energy": energy,
                "wavelength": wavelength,
                "distance": distance,
                "method": method,
                "tolerance": tolerance,
            }
        )

    @suggests_keywords
    def execute(
        self,
        field: ArrayLike,
        *,
        progress: ProgressCallback | None = None,
        on_device: bool = False,
        out: Any = None,
    ) -> Propagate1dResult:
        """Runs from the start, on data of the configured shape and type.

        Parameters
        ----------
        field
            (..., sources). Leading axes are a batch.
        progress
            Called with a Progress as the run goes on; it may return False to stop. True shows a
            bar.
        on_device
            Keep the first result on the device, as a DeviceArray.
        out
            An array to put the first result in.
        """
        return self._execute(
            Propagate1dResult,
            {
                "field": field,
            },
            progress,
            on_device,
            out,
        )


@suggests_keywords
def propagate1d(
    field: ArrayLike,
    sources: ArrayLike,
    targets: ArrayLike,
    *,
    widths: ArrayLike | None = None,
    energy: float | None = None,
    wavelength: float | None = None,
    distance: float = 0.0,
    method: str = "auto",
    tolerance: float = 5e-06,
    progress: ProgressCallback | None = None,
    on_device: bool = False,
    out: Any = None,
    device: DeviceChoice = None,
    device_memory: int | str | None = None,
    profile: bool = False,
) -> Propagate1dResult:
    """The Fresnel-Kirchhoff integral in one dimension, between any two sets of points.

    Parameters
    ----------
    field
        (..., sources). Leading axes are a batch.
    sources
        In metres: x as (count), or x and z along the beam as (count, 2).
    targets
        Likewise.
    widths
        What each source stands for, in metres; by default their spacing in x.
    energy
        Of the photons [keV].
    wavelength
        In place of the energy [m].
    distance
        Added to the targets' z; negative propagates back [m].
    method
        The direct sum, or the NUFFT; auto takes the quicker that meets the tolerance (auto,
        direct, fast).
    tolerance
        The largest error of the field, over its peak; below 2e-6 needs fp64.
    progress
        Called with a Progress as the run goes on; it may return False to stop. True shows a
        bar.
    on_device
        Keep the first result on the device, as a DeviceArray.
    out
        An array to put the first result in.
    device
        Such as "gpu", "cpu" or "0.1"; see `init`.
    device_memory
        The most to use on each device.
    profile
        Time each kernel.
    """
    _handle = Propagate1d(device=device, device_memory=device_memory, profile=profile)
    return _handle._run_once(
        Propagate1dResult,
        {
            "field": field,
            "sources": sources,
            "targets": targets,
            "widths": widths,
            "energy": energy,
            "wavelength": wavelength,
            "distance": distance,
            "method": method,
            "tolerance": tolerance,
        },
        progress,
        on_device,
        out,
    )


class TraceResult(Result):
    """What trace gives.

    Attributes
    ----------
    intensity
        At the screen, (z, x): each bin's share of the source's light.
    x
        The middles of its columns, in metres.
    z
        Those of its rows.
    spectrum
        If there are several energies: likewise for each bin of energy.
    energy
        The middles of those bins, in keV.
    screen_rays
        The first that arrive, (rays, 18), with SHADOW's columns in metres.
    caustic
        For x and for z, (2, points, planes): the light in planes along the beam.
    caustic_across
        (2, points), in metres.
    caustic_position
        Each plane's distance from the source.
    caustic_rms
        (2, planes), in metres.
    footprints
        Of each mirror, crystal and grating, (surfaces, across, along): the light that it
        reflects.
    footprint_axes
        (surfaces, 2, points): across and along each, in metres.
    footprint_position
        Each surface's distance from the source.
    """

    intensity: NDArray[Any]
    x: NDArray[Any]
    z: NDArray[Any]
    spectrum: NDArray[Any]
    energy: NDArray[Any]
    screen_rays: NDArray[Any]
    caustic: NDArray[Any]
    caustic_across: NDArray[Any]
    caustic_position: NDArray[Any]
    caustic_rms: NDArray[Any]
    footprints: NDArray[Any]
    footprint_axes: NDArray[Any]
    footprint_position: NDArray[Any]


class Trace(Lifecycle):
    """Trace rays through a beamline, many times over. A context manager."""

    _name = "trace"

    @suggests_keywords
    def configure(
        self,
        *,
        source_rays: ArrayLike | None = None,
        beamline: str | Mapping[str, Any] | None = None,
        rays: int = 1000000,
        seed: int = 0,
        saved_rays: int = 50000,
    ) -> None:
        """Validates, compiles and allocates. Of what `execute` takes, it reads only the form.

        Parameters
        ----------
        source_rays
            For a source of the type file: (rays, 18), with SHADOW's columns in metres.
        beamline
            The text of a beamline's TOML file; in Python, also its tables as a dict.
        rays
            How many leave the source; a file gives all its own.
        seed
            Another gives other rays.
        saved_rays
            The most rays that are kept at the screen.
        """
        self._configure(
            {
                "source_rays": source_rays,
                "beamline": beamline,
                "rays": rays,
                "seed": seed,
                "saved_rays": saved_rays,
            }
        )

    @suggests_keywords
    def execute(
        self,
        *,
        progress: ProgressCallback | None = None,
        on_device: bool = False,
        out: Any = None,
    ) -> TraceResult:
        """Runs from the start, on data of the configured shape and type.

        Parameters
        ----------
        progress
            Called with a Progress as the run goes on; it may return False to stop. True shows a
            bar.
        on_device
            Keep the first result on the device, as a DeviceArray.
        out
            An array to put the first result in.
        """
        return self._execute(TraceResult, {}, progress, on_device, out)


@suggests_keywords
def trace(
    *,
    source_rays: ArrayLike | None = None,
    beamline: str | Mapping[str, Any] | None = None,
    rays: int = 1000000,
    seed: int = 0,
    saved_rays: int = 50000,
    progress: ProgressCallback | None = None,
    on_device: bool = False,
    out: Any = None,
    device: DeviceChoice = None,
    device_memory: int | str | None = None,
    profile: bool = False,
) -> TraceResult:
    """Trace rays through a beamline.

    Parameters
    ----------
    source_rays
        For a source of the type file: (rays, 18), with SHADOW's columns in metres.
    beamline
        The text of a beamline's TOML file; in Python, also its tables as a dict.
    rays
        How many leave the source; a file gives all its own.
    seed
        Another gives other rays.
    saved_rays
        The most rays that are kept at the screen.
    progress
        Called with a Progress as the run goes on; it may return False to stop. True shows a
        bar.
    on_device
        Keep the first result on the device, as a DeviceArray.
    out
        An array to put the first result in.
    device
        Such as "gpu", "cpu" or "0.1"; see `init`.
    device_memory
        The most to use on each device.
    profile
        Time each kernel.
    """
    _handle = Trace(device=device, device_memory=device_memory, profile=profile)
    return _handle._run_once(
        TraceResult,
        {
            "source_rays": source_rays,
            "beamline": beamline,
            "rays": rays,
            "seed": seed,
            "saved_rays": saved_rays,
        },
        progress,
        on_device,
        out,
    )


class WavesResult(Result):
    """What waves gives.

    Attributes
    ----------
    intensity
        At the screen, (z, x): each bin's share of the source's light.
    x
        The middles of its columns, in metres.
    z
        Those of its rows.
    field
        The strongest coherent mode at those points. Its squares are shares, as in the
        intensity..
    wavefront
        For x and for z, (2, 2): the field's direction at the middle of the screen, in
        radians, and its curvature, in 1/m.
    mode_weights_x
        Each coherent mode's share, along a horizontal line through the brightest point
        after the last element.
    mode_weights_z
        Likewise along a vertical line.
    spectrum
        If there are several energies: the share that each brings, or in a band the share
        for one bandwidth.
    energy
        Those energies, in keV.
    """

    intensity: NDArray[Any]
    x: NDArray[Any]
    z: NDArray[Any]
    field: NDArray[Any]
    wavefront: NDArray[Any]
    mode_weights_x: NDArray[Any]
    mode_weights_z: NDArray[Any]
    spectrum: NDArray[Any]
    energy: NDArray[Any]


class Waves(Lifecycle):
    """Propagate partially coherent waves through a beamline, many times over. A context
    manager."""

    _name = "waves"

    @suggests_keywords
    def configure(
        self,
        *,
        source_field: ArrayLike | None = None,
        source_x: ArrayLike | None = None,
        source_z: ArrayLike | None = None,
        source_wavefront: ArrayLike | None = None,
        beamline: str | Mapping[str, Any] | None = None,
        points: float | Sequence[float] | None = None,
        full_2d: bool = False,
    ) -> None:
        """Validates, compiles and allocates. Of what `execute` takes, it reads only the form.

        Parameters
        ----------
        source_field
            For a source of the type file: its complex field, (z, x).
        source_x
            The places of its columns, in metres.
        source_z
            Those of its rows.
        source_wavefront
            As the output wavefront; without it, that is estimated from the field.
        beamline
            The text of a beamline's TOML file; in Python, also its tables as a dict.
        points
            Of the grid, in place of the chosen number: a power of two, or one for x and one for
            z.
        full_2d
            Propagates 2D fields even where x and z could be followed one by one.
        """
        self._configure(
            {
                "source_field": source_field,
                "source_x": source_x,
                "source_z": source_z,
                "source_wavefront": source_wavefront,
                "beamline": beamline,
                "points": points,
                "full_2d": full_2d,
            }
        )

    @suggests_keywords
    def execute(
        self,
        *,
        progress: ProgressCallback | None = None,
        on_device: bool = False,
        out: Any = None,
    ) -> WavesResult:
        """Runs from the start, on data of the configured shape and type.

        Parameters
        ----------
        progress
            Called with a Progress as the run goes on; it may return False to stop. True shows a
            bar.
        on_device
            Keep the first result on the device, as a DeviceArray.
        out
            An array to put the first result in.
        """
        return self._execute(WavesResult, {}, progress, on_device, out)


@suggests_keywords
def waves(
    *,
    source_field: ArrayLike | None = None,
    source_x: ArrayLike | None = None,
    source_z: ArrayLike | None = None,
    source_wavefront: ArrayLike | None = None,
    beamline: str | Mapping[str, Any] | None = None,
    points: float | Sequence[float] | None = None,
    full_2d: bool = False,
    progress: ProgressCallback | None = None,
    on_device: bool = False,
    out: Any = None,
    device: DeviceChoice = None,
    device_memory: int | str | None = None,
    profile: bool = False,
) -> WavesResult:
    """Propagate partially coherent waves through a beamline.

    Parameters
    ----------
    source_field
        For a source of the type file: its complex field, (z, x).
    source_x
        The places of its columns, in metres.
    source_z
        Those of its rows.
    source_wavefront
        As the output wavefront; without it, that is estimated from the field.
    beamline
        The text of a beamline's TOML file; in Python, also its tables as a dict.
    points
        Of the grid, in place of the chosen number: a power of two, or one for x and one for
        z.
    full_2d
        Propagates 2D fields even where x and z could be followed one by one.
    progress
        Called with a Progress as the run goes on; it may return False to stop. True shows a
        bar.
    on_device
        Keep the first result on the device, as a DeviceArray.
    out
        An array to put the first result in.
    device
        Such as "gpu", "cpu" or "0.1"; see `init`.
    device_memory
        The most to use on each device.
    profile
        Time each kernel.
    """
    _handle = Waves(device=device, device_memory=device_memory, profile=profile)
    return _handle._run_once(
        WavesResult,
        {
            "source_field": source_field,
            "source_x": source_x,
            "source_z": source_z,
            "source_wavefront": source_wavefront,
            "beamline": beamline,
            "points": points,
            "full_2d": full_2d,
        },
        progress,
        on_device,
        out,
    )

"""Generated from the plugins' field lists by scripts/generate."""

from collections.abc import Sequence

from ._arguments import suggests_keywords
from ._reading import Inputs, Source, read_inputs

__all__ = [
    "read_ptycho",
    "read_calibrate",
    "read_mask",
    "read_azint",
    "read_undistort",
    "read_fft",
    "read_nufft",
    "read_tomo",
    "read_radon",
    "read_mri",
    "read_cdi",
    "read_fresnel2d",
    "read_fresnel1d",
    "read_propagate1d",
    "read_trace",
    "read_waves",
]


@suggests_keywords
def read_ptycho(
    source: Source,
    *,
    probe: Source | None = None,
    mask: Source | None = None,
    dark: Source | None = None,
    exclude: Source | None = None,
    energy: float | None = None,
    distance: float | None = None,
    detector_pixel: float | None = None,
    detector_angle: float | None = None,
    vacuum: Source | None = None,
    start: Source | None = None,
    positions: Source | None = None,
    position_unit: Source | None = None,
    crop: float | Sequence[float] | None = None,
    center: Sequence[float] | None = None,
    bin: int = 1,
    near_field: bool = False,
    focus_distance: float | None = None,
    probe_support: Source | None = None,
    series: bool = False,
    angles: Source | None = None,
    resume: Source | None = None,
    checkpoint_every: float = 30.0,
    follow: bool = False,
    follow_timeout: float = 15.0,
    channel: Source | None = None,
    voltage: float | None = None,
    convergence: float | None = None,
    scan_step: float | Sequence[float] | None = None,
    scan_shape: Sequence[float] | None = None,
) -> Inputs:
    """Reads the inputs of ptycho, as its command does.

    Parameters
    ----------
    source
        A scan of CXI, NeXus, PtyPy, fold_slice, ptychodus or PtyLab, or an .npz file; or
        frames, or a stream as tcp://HOST:PORT, with --positions or --voltage. Several scans
        make a series.
    probe
        A starting probe: a .npy file, an earlier result, or FILE::/path.
    mask
        More bad pixels, where nonzero: .npy or FILE::/path.
    dark
        Dark frames in place of the scan's: .npy or FILE::/path.
    exclude
        Frames to leave out, counted from 0, such as 3,10-12,empty.
    energy
        The photon energy, in place of the scan's [keV].
    distance
        From sample to detector, in place of the scan's [m].
    detector_pixel
        The pixel's size, in place of the scan's [m].
    detector_angle
        The angle of one pixel, in place of the distance and its size [mrad].
    vacuum
        Of electrons: frames without sample, for the probe's aperture.
    start
        A result of fold_slice, ptychodus or PtyLab, whose object, probe and positions start
        the run.
    positions
        The sample's x and y, in place of the scan's: a text file, .npy or FILE::/path.
    position_unit
        Of those, such as um; by default what the file says, else m.
    crop
        N, or ROWS COLUMNS, around the beam [detector pixels].
    center
        ROW COLUMN of the beam, which is moved to the middle; with --crop, by default the
        scan's or where the light is [detector pixels].
    bin
        Add up this many pixels along each axis, after cropping.
    near_field
        The frames are holograms, not far fields.
    focus_distance
        From the focus to the sample, for the near field of a cone beam [m].
    probe_support
        Nonzero where the probe may have light: .npy or FILE::/path.
    series
        Each input is a scan of its own, even if it holds only frames.
    angles
        Of a series: a text file, .npy or FILE::/path with each scan's rotation.
    resume
        An earlier output to go on from, with its settings. It may be this run's output too.
    checkpoint_every
        A run from files saves its state this often; 0 for never [s].
    follow
        A run from files reconstructs while the scan is being written.
    follow_timeout
        The input has ended if it does not grow for this long. Unless this is given, a
        stream's sender may pause for ever [s].
    channel
        Of a stream with several, such as threshold_2; by default the first.
    voltage
        Selects electrons, of this voltage [kV].
    convergence
        The electron probe's semi-angle [mrad].
    scan_step
        STEP, or ROWS COLUMNS, of an electron scan's raster [m].
    scan_shape
        ROWS COLUMNS of that raster, if the frames do not show it.
    """
    return read_inputs(
        "ptycho",
        source,
        {
            "probe": probe,
            "mask": mask,
            "dark": dark,
            "exclude": exclude,
            "energy": energy,
            "distance": distance,
            "detector_pixel": detector_pixel,
            "detector_angle": detector_angle,
            "vacuum": vacuum,
            "start": start,
            "positions": positions,
            "position_unit": position_unit,
            "crop": crop,
            "center": center,
            "bin": bin,
            "near_field": near_field,
            "focus_distance": focus_distance,
            "probe_support": probe_support,
            "series": series,
            "angles": angles,
            "resume": resume,
            "checkpoint_every": checkpoint_every,
            "follow": follow,
            "follow_timeout": follow_timeout,
            "channel": channel,
            "voltage": voltage,
            "convergence": convergence,
            "scan_step": scan_step,
            "scan_shape": scan_shape,
        },
    )


@suggests_keywords
def read_calibrate(
    source: Source,
    *,
    poni: Source | None = None,
    mask: Source | None = None,
    spline: Source | None = None,
    ignore_file_mask: bool = False,
) -> Inputs:
    """Reads the inputs of calibrate, as its command does.

    Parameters
    ----------
    source
        Images of the calibrant, in any format that azint reads.
    poni
        An earlier geometry: its detector and wavelength are used, and its pose is a guess.
    mask
        An image that is not zero at the pixels to leave out.
    spline
        A Fit2D spline file.
    ignore_file_mask
        Do not use the masks and the saturation value in a master file.
    """
    return read_inputs(
        "calibrate",
        source,
        {
            "poni": poni,
            "mask": mask,
            "spline": spline,
            "ignore_file_mask": ignore_file_mask,
        },
    )


@suggests_keywords
def read_mask(
    source: Source,
    *,
    poni: Source | None = None,
    mask: Source | None = None,
    spline: Source | None = None,
    displacement_x: Source | None = None,
    displacement_y: Source | None = None,
    ignore_file_mask: bool = False,
) -> Inputs:
    """Reads the inputs of mask, as its command does.

    Parameters
    ----------
    source
        Images in any format that azint reads; several are averaged.
    poni
        pyFAI's geometry, which the beamstop and spots need.
    mask
        An image that is not zero at the pixels to leave out.
    spline
        A Fit2D spline file.
    displacement_x
        An image: pixels to add to the column of each centre, or of each corner.
    displacement_y
        Likewise for the row.
    ignore_file_mask
        Do not use the masks and the saturation value in a master file.
    """
    return read_inputs(
        "mask",
        source,
        {
            "poni": poni,
            "mask": mask,
            "spline": spline,
            "displacement_x": displacement_x,
            "displacement_y": displacement_y,
            "ignore_file_mask": ignore_file_mask,
        },
    )


@suggests_keywords
def read_azint(
    source: Source,
    *,
    poni: Source | None = None,
    mask: Source | None = None,
    dark: Source | None = None,
    flat: Source | None = None,
    absorption: Source | None = None,
    variance: Source | None = None,
    monitor: Source | None = None,
    spline: Source | None = None,
    displacement_x: Source | None = None,
    displacement_y: Source | None = None,
    ignore_file_mask: bool = False,
    follow: bool = False,
    follow_timeout: float = 15.0,
    channel: Source | None = None,
) -> Inputs:
    """Reads the inputs of azint, as its command does.

    Parameters
    ----------
    source
        Images in HDF5, EDF, TIFF, CBF, .npy or a maker's format, or folders of them. With a
        .poni file for each, they are merged. Or a detector's stream, as tcp://HOST:PORT.
    poni
        pyFAI's geometry, as .poni or JSON; other options override its values.
    mask
        An image that is not zero at the pixels to leave out.
    dark
        An image to subtract, or a stack to average.
    flat
        An image of each pixel's efficiency, or a stack to average.
    absorption
        An image of each pixel's transmission.
    variance
        One image of variances, or one for each frame.
    monitor
        Each frame's incident intensity: a text file, FILE::COLUMN, .npy or FILE::/path.
    spline
        A Fit2D spline file.
    displacement_x
        An image: pixels to add to the column of each centre, or of each corner.
    displacement_y
        Likewise for the row.
    ignore_file_mask
        Do not use the masks and the saturation value in a master file.
    follow
        Integrates the frames of a file or a folder while they are written.
    follow_timeout
        The input has ended if it does not grow for this long. Unless this is given, a
        stream's sender may pause for ever [s].
    channel
        Of a stream with several, such as threshold_2; by default the first.
    """
    return read_inputs(
        "azint",
        source,
        {
            "poni": poni,
            "mask": mask,
            "dark": dark,
            "flat": flat,
            "absorption": absorption,
            "variance": variance,
            "monitor": monitor,
            "spline": spline,
            "displacement_x": displacement_x,
            "displacement_y": displacement_y,
            "ignore_file_mask": ignore_file_mask,
            "follow": follow,
            "follow_timeout": follow_timeout,
            "channel": channel,
        },
    )


@suggests_keywords
def read_undistort(
    source: Source,
    *,
    spline: Source | None = None,
    displacement_x: Source | None = None,
    displacement_y: Source | None = None,
    mask: Source | None = None,
    ignore_file_mask: bool = False,
) -> Inputs:
    """Reads the inputs of undistort, as its command does.

    Parameters
    ----------
    source
        Images in HDF5, EDF, TIFF, CBF, .npy or a maker's format, or folders of them.
    spline
        A Fit2D spline file.
    displacement_x
        An image: pixels to add to the column of each centre, or of each corner.
    displacement_y
        Likewise for the row.
    mask
        An image that is not zero at the pixels to leave out.
    ignore_file_mask
        Do not use the masks and the saturation value in a master file.
    """
    return read_inputs(
        "undistort",
        source,
        {
            "spline": spline,
            "displacement_x": displacement_x,
            "displacement_y": displacement_y,
            "mask": mask,
            "ignore_file_mask": ignore_file_mask,
        },
    )


@suggests_keywords
def read_fft(
    source: Source,
    *,
    z1: Source | None = None,
    z2: Source | None = None,
    z3: Source | None = None,
) -> Inputs:
    """Reads the inputs of fft, as its command does.

    Parameters
    ----------
    source
        The array: .npy, an image, or FILE::/path.
    z1
        Complex points z for axis 1: .npy or FILE::/path.
    z2
        Complex points z for axis 2: .npy or FILE::/path.
    z3
        Complex points z for axis 3: .npy or FILE::/path.
    """
    return read_inputs(
        "fft",
        source,
        {
            "z1": z1,
            "z2": z2,
            "z3": z3,
        },
    )


@suggests_keywords
def read_nufft(
    source: Source,
    *,
    points: Source | None = None,
) -> Inputs:
    """Reads the inputs of nufft, as its command does.

    Parameters
    ----------
    source
        Values at the points (type 1) or modes (type 2): .npy or FILE::/path.
    points
        The points, (count, axes) in radians: .npy or FILE::/path.
    """
    return read_inputs(
        "nufft",
        source,
        {
            "points": points,
        },
    )


@suggests_keywords
def read_tomo(
    source: Source,
    *,
    flats: Source | None = None,
    darks: Source | None = None,
    angles: Source | None = None,
    image_key: Source | None = None,
    angle_step: float | None = None,
    first_angle: float = 0.0,
    second_scan: Source | None = None,
    radial_ranges: float | Sequence[float] | None = None,
    scan_shape: float | Sequence[float] | None = None,
    turns_first: bool = False,
    zigzag: bool = False,
) -> Inputs:
    """Reads the inputs of tomo, as its command does.

    Parameters
    ----------
    source
        A Data Exchange or NXtomo file, FILE::/path, a folder or files of images, azint's
        curves, or ptycho's series.
    flats
        In place of the scan's: a file, a folder, FILE::/path, or /path in the scan.
    darks
        Likewise.
    angles
        Likewise, or a text file: one for each projection, or for each frame.
    image_key
        Likewise: 0 for a projection, 1 flat, 2 dark, 3 discard.
    angle_step
        Even angles, in place of the scan's [deg].
    first_angle
        Where those start [deg].
    second_scan
        The same views at another distance, for the transport-of-intensity phase.
    radial_ranges
        Of azint's curves: the ends of each range to reconstruct; else every bin.
    scan_shape
        Of azint's curves: [levels,] angles and positions, in place of their map's.
    turns_first
        Of azint's curves: the angle is the scan's fast axis.
    zigzag
        Of azint's curves: every second line of the scan runs backwards.
    """
    return read_inputs(
        "tomo",
        source,
        {
            "flats": flats,
            "darks": darks,
            "angles": angles,
            "image_key": image_key,
            "angle_step": angle_step,
            "first_angle": first_angle,
            "second_scan": second_scan,
            "radial_ranges": radial_ranges,
            "scan_shape": scan_shape,
            "turns_first": turns_first,
            "zigzag": zigzag,
        },
    )


@suggests_keywords
def read_radon(
    source: Source,
    *,
    angles: Source | None = None,
) -> Inputs:
    """Reads the inputs of radon, as its command does.

    Parameters
    ----------
    source
        Square slices: .npy, FILE::/path or images.
    angles
        A text file, .npy or FILE::/path.
    """
    return read_inputs(
        "radon",
        source,
        {
            "angles": angles,
        },
    )


@suggests_keywords
def read_mri(
    source: Source,
    *,
    trajectory: Source | None = None,
    sensitivities: Source | None = None,
    weights: Source | None = None,
    cartesian: bool = False,
) -> Inputs:
    """Reads the inputs of mri, as its command does.

    Parameters
    ----------
    source
        The coils' samples: BART's .cfl, .npy or FILE::/path.
    trajectory
        The samples' places in k-space: BART's .cfl, .npy or FILE::/path.
    sensitivities
        The coils' maps, likewise; estimated if not given.
    weights
        Density weights for gridding, likewise; found if not given.
    cartesian
        The k-space is a grid, with frequency 0 at N // 2 and zeros where it was not
        measured.
    """
    return read_inputs(
        "mri",
        source,
        {
            "trajectory": trajectory,
            "sensitivities": sensitivities,
            "weights": weights,
            "cartesian": cartesian,
        },
    )


@suggests_keywords
def read_cdi(
    source: Source,
    *,
    mask: Source | None = None,
    support: Source | None = None,
    frame: float | None = None,
) -> Inputs:
    """Reads the inputs of cdi, as its command does.

    Parameters
    ----------
    source
        A CXI file, .npy, an image, or FILE::/path.
    mask
        An image that is not 0 where pixels are missing, beside the file's mask.
    support
        An image that is not 0 where the object may be.
    frame
        The pattern's number in a stack, from 0.
    """
    return read_inputs(
        "cdi",
        source,
        {
            "mask": mask,
            "support": support,
            "frame": frame,
        },
    )


@suggests_keywords
def read_fresnel2d(
    source: Source,
) -> Inputs:
    """Reads the inputs of fresnel2d, as its command does.

    Parameters
    ----------
    source
        SHADOW files, or shadow4 HDF5 as FILE or FILE::/run001/begin.
    """
    return read_inputs("fresnel2d", source, {})


@suggests_keywords
def read_fresnel1d(
    source: Source,
) -> Inputs:
    """Reads the inputs of fresnel1d, as its command does.

    Parameters
    ----------
    source
        A TOML file.
    """
    return read_inputs("fresnel1d", source, {})


@suggests_keywords
def read_propagate1d(
    source: Source,
    *,
    sources: Source | None = None,
    targets: Source | None = None,
    widths: Source | None = None,
) -> Inputs:
    """Reads the inputs of propagate1d, as its command does.

    Parameters
    ----------
    source
        The field at the sources: .npy or FILE::/path.
    sources
        Their places: .npy, FILE::/path, or x as a text file.
    targets
        Likewise.
    widths
        Likewise.
    """
    return read_inputs(
        "propagate1d",
        source,
        {
            "sources": sources,
            "targets": targets,
            "widths": widths,
        },
    )


@suggests_keywords
def read_trace(
    source: Source,
) -> Inputs:
    """Reads the inputs of trace, as its command does.

    Parameters
    ----------
    source
        A TOML file.
    """
    return read_inputs("trace", source, {})


@suggests_keywords
def read_waves(
    source: Source,
) -> Inputs:
    """Reads the inputs of waves, as its command does.

    Parameters
    ----------
    source
        A TOML file.
    """
    return read_inputs("waves", source, {})

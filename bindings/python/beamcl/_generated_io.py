"""Generated from the plugins' field lists by scripts/generate."""

from ._arguments import suggests_keywords
from ._reading import Inputs, Source, read_inputs

__all__ = ["read_ptycho"]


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
) -> Inputs:
    """Reads the inputs of ptycho, as its command does.

    Parameters
    ----------
    source
        A CXI or .ptyd file.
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
        },
    )

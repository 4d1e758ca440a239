"""Generated from the plugins' field lists by scripts/generate."""

from typing import Any

from numpy.typing import ArrayLike, NDArray

from ._arguments import suggests_keywords
from ._plugin import DeviceChoice, Lifecycle, ProgressCallback
from ._result import Result

__all__ = ["Ptycho", "PtychoResult", "ptycho"]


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

"""The eight scans on which ptychographic solvers are compared, and how a result is scored."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from ptycho import measured_star
from scipy import fft, ndimage, optimize

import beamcl

Image = NDArray[Any]
# Around the simulated scans, in pixels.
BORDER = 8


@dataclass
class Scan:
    counts: Image
    positions: Image
    probe: Image
    modes: int = 1
    refine: bool = False
    # For a simulation: the object, and the part of it that is scored.
    truth: Image | None = None
    scored: slice | None = None
    # For a thick sample: beamcl's settings of the slices.
    depth: dict[str, Any] = field(default_factory=dict)


@dataclass
class Solution:
    """In beamcl's conventions. The positions are the windows' corners in the object."""

    object: Image
    probe: Image
    positions: Image
    gains: Image | float = 1.0
    # Pty-Chi moves only the first mode by a position's fraction.
    shifted_modes: int | None = None


def model_counts(solution: Solution) -> Image:
    size = solution.probe.shape[-1]
    spectra = fft.fft2(solution.probe.astype("complex64"))
    frequencies = fft.fftfreq(size)
    counts = np.empty((len(solution.positions), size, size), "float32")
    for frame, position in enumerate(solution.positions):
        top, left = corner = np.rint(position).astype(int)
        down, across = np.exp(-2j * np.pi * np.outer(position - corner, frequencies))
        moved = spectra.copy()
        moved[: solution.shifted_modes] *= np.outer(down, across)
        waves = fft.ifft2(moved) * solution.object[top : top + size, left : left + size]
        counts[frame] = fft.fftshift((abs(fft.fft2(waves, norm="ortho")) ** 2).sum(axis=0))
    scaled: Image = counts * np.reshape(solution.gains, (-1, 1, 1)).astype("float32")
    return scaled


def zone_plate(size: int, defocus: float, astigmatism: float, modes: int) -> Image:
    """An annular pupil. Further modes are the first times x and times y there."""
    y, x = (np.indices((size, size)) - size // 2) / (0.2 * size)
    is_open = (np.hypot(y, x) > 0.25) & (np.hypot(y, x) < 1)
    phase = 0.12 * size * (defocus * (x**2 + y**2) + astigmatism * (x**2 - y**2))
    pupils = np.array([np.ones_like(x), 0.6 * x, 0.4 * y][:modes]) * is_open * np.exp(1j * phase)
    probe: Image = fft.fftshift(fft.ifft2(fft.ifftshift(pupils, (1, 2))), (1, 2))
    return probe.astype("complex64")


def simulated(
    size: int = 128,
    side: int = 32,
    step: int = 8,
    photons: float = 1e6,
    phase: float = 1,
    modes: int = 1,
    position_error: float = 0,
    flicker: float = 0,
) -> Scan:
    """A jittered raster over grains, started from a probe that is 12% less defocused."""
    random = np.random.default_rng(1)
    raster = np.indices((side, side)).reshape(2, -1).T * step
    positions = (raster + random.integers(0, step // 2 + 1, raster.shape) + BORDER).astype(float)
    shape = (side * step + size + 2 * BORDER,) * 2

    def noise(width: float) -> Image:
        smooth: Image = ndimage.gaussian_filter(random.normal(size=shape), width)
        return smooth / float(smooth.std())

    thickness = 0.3 * (noise(5) > 0.3) + 0.06 * noise(1.2) + 0.2 * noise(20)
    truth = np.exp(-(0.15 + 1j * phase) * (thickness - thickness.min())).astype("complex64")
    probe = zone_plate(size, 1, 0.08, modes)
    probe *= np.sqrt(photons) / np.linalg.norm(probe)
    actual = positions + random.normal(0, position_error, positions.shape)
    gains = 1 + flicker * random.normal(size=len(positions))
    counts = random.poisson(model_counts(Solution(truth, probe, actual, gains))).astype("uint16")
    first = size // 2 + BORDER + step
    scored = slice(first, first + (side - 3) * step)
    start = zone_plate(size, 0.88, 0, 1)
    return Scan(counts, positions, start, modes, position_error > 0, truth, scored)


def star(modes: int = 1, refine: bool = False) -> Scan:
    file, probe = measured_star()
    scan = beamcl.io.read_ptycho(file, probe=probe)
    positions = scan.positions - scan.positions.min(axis=0) + 1
    given = positions if refine else np.rint(positions)
    return Scan(scan.frames.astype("uint16"), given, scan.probe, modes, refine)


SCANS: dict[str, Callable[[], Scan]] = {
    "star": star,
    "star_modes": partial(star, 4, refine=True),
    "bright": simulated,
    "dim": partial(simulated, photons=5e3),
    "strong": partial(simulated, phase=8),
    "real": partial(simulated, modes=3, position_error=1),
    "flicker": partial(simulated, flicker=0.1),
    "large": partial(simulated, size=256, side=40, step=16, photons=4e6),
}


def score(scan: Scan, solution: Solution) -> float:
    """The residual of a measured scan. For a simulation, the object's error over its variation,
    after the best shift, ramp and scale."""
    if scan.truth is None or scan.scored is None:
        amplitudes = np.sqrt(scan.counts, dtype="float32")
        misfit = np.square(np.sqrt(model_counts(solution)) - amplitudes).sum(dtype=float)
        return float(np.sqrt(misfit / scan.counts.sum(dtype=float)))
    truth = scan.truth[scan.scored, scan.scored]
    rows, columns = np.indices(truth.shape)
    lag = len(truth) // 8

    def error(offset: Image) -> float:
        whole = np.rint(offset).astype(int)
        spectrum = ndimage.fourier_shift(fft.fft2(solution.object), whole - offset)
        found = fft.ifft2(spectrum)[rows + whole[0], columns + whole[1]]
        for _ in range(2):
            ratio = ndimage.uniform_filter(found * truth.conj(), 5)
            down = np.angle(np.vdot(ratio[:-lag], ratio[lag:]))
            across = np.angle(np.vdot(ratio[:, :-lag], ratio[:, lag:]))
            found = found * np.exp(-1j * (down * rows + across * columns) / lag)
        found = found * np.vdot(found, truth) / np.vdot(found, found)
        return float(np.linalg.norm(found - truth) / np.linalg.norm(truth - truth.mean()))

    offset = scan.scored.start + (solution.positions - scan.positions).mean(axis=0)
    simplex = offset + np.array([[0, 0], [0.5, 0], [0, 0.5]])
    options = {"initial_simplex": simplex, "xatol": 0.02, "fatol": 1e-4}
    return float(optimize.minimize(error, offset, method="Nelder-Mead", options=options).fun)

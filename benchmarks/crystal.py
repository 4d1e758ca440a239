"""A thick crystal of strontium titanate with one gold atom in it, simulated by abTEM."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

Image = NDArray[Any]

# Lengths are in angstroms, as abTEM has them.
LATTICE = 3.905
FIELD = 4 * LATTICE
THICKNESS = 41 * LATTICE
DOPANT = (2.25 * LATTICE, 2.25 * LATTICE, 110.0)
KILOVOLTS = 300
WAVELENGTH = 0.019687
CONVERGENCE = 25
DEFOCUS = -50
FIRST_PLACE = 2.4
STEP = 0.45
SIDE = 24
ELECTRONS = 2e5
GRID = 192


@dataclass
class Crystal:
    # (SIDE, SIDE, rows, columns)
    counts: Image
    # The projected phase over one period, at the frames' resolution.
    phase: Image


def middle(spectra: Image, size: int) -> Image:
    return spectra[
        ..., (GRID - size) // 2 : (GRID + size) // 2, (GRID - size) // 2 : (GRID + size) // 2
    ]


def simulate(size: int) -> Crystal:
    import abtem
    import ase
    from abtem.core.energy import energy2sigma
    from abtem.parametrizations import LobatoParametrization

    sites = [(0, 0, 0.25), (0.5, 0.5, 0.75), (0.5, 0.5, 0.25), (0.5, 0, 0.75), (0, 0.5, 0.75)]
    atoms = ase.Atoms("SrTiO3", scaled_positions=sites, cell=[LATTICE] * 3, pbc=True) * (4, 4, 41)
    atoms.append(ase.Atom("Au", DOPANT))
    warm = LobatoParametrization(sigmas=dict.fromkeys(("Sr", "Ti", "O", "Au"), 0.08))
    potential = abtem.Potential(
        atoms, gpts=GRID, slice_thickness=LATTICE / 2, parametrization=warm
    ).build(lazy=False)
    probe = abtem.Probe(energy=1e3 * KILOVOLTS, semiangle_cutoff=CONVERGENCE, defocus=DEFOCUS)
    probe.grid.match(potential)
    scan = abtem.GridScan(
        (FIRST_PLACE,) * 2, (FIRST_PLACE + SIDE * STEP,) * 2, gpts=SIDE, endpoint=False
    )
    frames = probe.scan(potential, scan, abtem.PixelatedDetector(max_angle=None)).compute(
        progress_bar=False
    )
    counts = np.random.default_rng(0).poisson(ELECTRONS * middle(frames.array, size))
    spectrum = fft.fftshift(
        fft.fft2(potential.array.sum(axis=0) * energy2sigma(1e3 * KILOVOLTS), norm="forward")
    )
    phase = fft.ifft2(fft.ifftshift(middle(spectrum, size)), norm="forward").real
    return Crystal(counts.astype("uint16"), phase)


def slice_phases(slices: Image) -> Image:
    phases: Image = np.angle(slices / slices.mean(axis=(1, 2), keepdims=True))
    return phases


def compare(crystal: Crystal, phase: Image, corners: Image) -> tuple[float, Image]:
    """The correlation with the truth over the scanned area, and the true place of the image's first
    pixel, in pixels. The probe may have carried the image a little way."""
    size = len(crystal.phase)
    first, last = corners.min(axis=0) + size // 2, corners.max(axis=0) + size // 2
    area = tuple(slice(int(low) + 3, int(high) - 2) for low, high in zip(first, last, strict=True))
    spectrum = fft.fft2(crystal.phase)

    def correlation(offset: Image) -> float:
        truth = np.tile(fft.ifft2(ndimage.fourier_shift(spectrum, -offset)).real, (3, 3))
        return float(np.corrcoef(truth[area].ravel(), phase[area].ravel())[0, 1])

    best = FIRST_PLACE * size / FIELD - first
    for step in (1, 0.2, 0.04):
        best = max(best + step * (np.indices((7, 7)).reshape(2, -1).T - 3), key=correlation)
    return correlation(best), best

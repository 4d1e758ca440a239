"""Electron scans of a thin flake of atoms, as a microscope records them."""

from types import SimpleNamespace

import numpy as np
from scipy import fft, ndimage

SIZE = 48
KILOVOLTS = 200
WAVELENGTH = 2.5079e-12
PIXEL = 0.25e-10
CONVERGENCE = 22
FIELD = 240
RADIUS = 1e-3 * CONVERGENCE * SIZE * PIXEL / WAVELENGTH


def flake():
    """The phase of scattered atoms."""
    random = np.random.default_rng(0)
    places = 8 * np.indices((30, 30)).reshape(2, -1).T + random.integers(1, 7, (900, 2))
    points = np.zeros((FIELD, FIELD))
    points[*places.T] = random.uniform(0.3, 1, 900) * (random.random(900) < 0.8)
    return 6 * ndimage.gaussian_filter(points, 1.1)


def probe(defocus, centre=(24, 24), spherical=0.0, astigmatism=0.0):
    down, across = np.indices((SIZE, SIZE)) - np.reshape(centre, (2, 1, 1))
    radius = np.hypot(down, across)
    angle = radius * WAVELENGTH / (SIZE * PIXEL)
    path = -defocus * angle**2 / 2 + spherical * angle**4 / 4
    path += astigmatism * angle**2 / 2 * np.cos(2 * np.arctan2(down, across) - 1)
    spectrum = np.sqrt(np.clip(RADIUS + 0.5 - radius, 0, 1)) * np.exp(
        -2j * np.pi * path / WAVELENGTH
    )
    wave = fft.fftshift(fft.ifft2(fft.ifftshift(spectrum)))
    return wave / np.linalg.norm(wave)


def make(defocus=1e-8, degrees=0.0, swap=False, step=1e-10, shape=(16, 18), phase=None, **more):
    """The frames are (scan rows, scan columns, rows, columns)."""
    raster = np.indices(shape).reshape(2, -1).T * step / PIXEL
    rows, columns = raster.T[::-1] if swap else raster.T
    turned = (rows + 1j * columns) * np.exp(1j * np.radians(degrees))
    positions = np.c_[turned.real, turned.imag]
    positions += 10 - positions.min(axis=0)
    phase, light = flake() if phase is None else phase, probe(defocus, **more)
    frames = []
    for position in positions:
        top, left = corner = np.rint(position).astype(int)
        moved = fft.ifft2(ndimage.fourier_shift(fft.fft2(light), position - corner))
        wave = moved * np.exp(1j * phase[top : top + SIZE, left : left + SIZE])
        frames.append(abs(fft.fftshift(fft.fft2(wave, norm="ortho"))) ** 2)
    counts = np.random.default_rng(1).poisson(2e5 * np.array(frames)).astype("uint32")
    settings = {"voltage": KILOVOLTS, "convergence": CONVERGENCE, "scan_step": step}
    return SimpleNamespace(
        frames=counts.reshape(*shape, SIZE, SIZE),
        phase=phase,
        positions=positions,
        settings=settings,
    )


def correlation(phase, corners, scan):
    """Of a result's phase with the truth, around the scan's middle, at the best shift."""
    middle = np.rint(corners.mean(axis=0)).astype(int) + SIZE // 2
    own = phase[middle[0] - 16 : middle[0] + 16, middle[1] - 16 : middle[1] + 16]
    places = (
        np.indices(own.shape)
        + (middle - 16 + (scan.positions - corners).mean(axis=0))[:, None, None]
    )
    shifts = (np.indices((9, 9)).reshape(2, -1).T - 4) / 2
    truths = (
        ndimage.map_coordinates(scan.phase, places + shift[:, None, None], order=1)
        for shift in shifts
    )
    return max(np.corrcoef(own.ravel(), truth.ravel())[0, 1] for truth in truths)

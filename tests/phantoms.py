"""Tomographic scans with known answers, made without beamcl."""

import h5py
import numpy as np
from scipy import ndimage

# Row and column from the axis, radius, and attenuation per pixel.
DISCS = [(0, 0, 24, 0.01), (-9, 7, 6, 0.02), (12, -4, 4, -0.005)]


def project(degrees, columns, centre, discs=DISCS):
    """Line integrals, averaged over each pixel's width."""
    angles = np.radians(degrees)[:, None]
    edges = np.arange(columns + 1) - 0.5 - centre
    total = 0
    for row, column, radius, value in discs:
        x = np.clip((edges - column * np.cos(angles) + row * np.sin(angles)) / radius, -1, 1)
        total = total + value * radius**2 * np.diff(x * np.sqrt(1 - x**2) + np.arcsin(x))
    return total


def distances(size, row=0, column=0):
    places = np.arange(size) - (size - 1) / 2
    return np.hypot(places[:, None] - row, places - column)


def interior_error(image, discs=DISCS, within=np.inf):
    """The rms error away from the discs' rims, over the first disc's value.

    A slight blur takes out the ringing that sharp rims leave at the highest frequency.
    """
    image = ndimage.gaussian_filter(image, 0.9)
    size = len(image)
    truth = sum(v * (distances(size, i, j) < r) for i, j, r, v in discs)
    clear = np.all([abs(distances(size, i, j) - r) > 2.5 for i, j, r, _ in discs], axis=0)
    clear &= distances(size) < min(within, size / 2 - 3)
    return np.sqrt(np.mean((image - truth)[clear] ** 2)) / discs[0][3]


def make_scan(views=90, rows=7, columns=61, centre=29.3):
    """The plugin's inputs, as counts; each row is a little denser than the last."""
    random = np.random.default_rng(0)
    angles = np.arange(views) * 180 / views
    lines = project(angles, columns, centre)[:, None] * (1 + 0.1 * np.arange(rows))[:, None]
    beam = random.uniform(2e4, 4e4, (rows, columns))
    return {
        "projections": random.poisson(beam * np.exp(-lines) + 100).astype("u2"),
        "angles": angles,
        "flats": random.poisson(beam + 100, (6, rows, columns)).astype("u2"),
        "darks": random.poisson(100, (3, rows, columns)).astype("u2"),
    }


def write_exchange(scan, name="scan.h5", **storage):
    with h5py.File(name, "w") as file:
        file.create_dataset("exchange/data", data=scan["projections"], **storage)
        for path, key in {"data_white": "flats", "data_dark": "darks", "theta": "angles"}.items():
            if key in scan:
                file["exchange/" + path] = scan[key]
    return name


def sphere_thickness(shape, radius):
    rows, columns = (np.arange(n) - (n - 1) / 2 for n in shape)
    return 2 * np.sqrt(np.maximum(radius**2 - rows[:, None] ** 2 - columns**2, 0))


def propagated_sphere(shape, radius, pixel, kev, delta, beta, distance, fine=4):
    """The intensity behind a sphere, by Fresnel's transfer function on a finer, wider grid."""
    wavelength = 1.23984198e-9 / kev
    grid = [2 * fine * n for n in shape]
    metres = sphere_thickness(grid, fine * radius) * pixel / fine
    wave = np.exp(-2 * np.pi / wavelength * (1j * delta + beta) * metres)
    down, across = (np.fft.fftfreq(n, pixel / fine) for n in grid)
    transfer = np.exp(-1j * np.pi * wavelength * distance * (down[:, None] ** 2 + across**2))
    intensity = abs(np.fft.ifft2(np.fft.fft2(wave) * transfer)) ** 2
    binned = intensity.reshape(2 * shape[0], fine, 2 * shape[1], fine).mean(axis=(1, 3))
    return binned[shape[0] // 2 :, shape[1] // 2 :][: shape[0], : shape[1]]

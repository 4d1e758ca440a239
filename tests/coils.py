"""Simulated MRI, by NumPy's exact sums."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np


def grid(shape):
    return np.indices(shape) - np.reshape(shape, (-1, *[1] * len(shape))) // 2


def radial(shape, spokes, samples):
    """(spokes, samples, axes), in cycles per field of view."""
    angles = np.pi * np.arange(spokes) / spokes
    directions = np.stack([np.cos(angles), np.sin(angles)], -1)
    if len(shape) == 3:
        directions = np.random.default_rng(0).normal(size=(spokes, 3))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return directions[:, None] * ((np.arange(samples) + 0.5) / samples - 0.5)[:, None] * shape


def fourier_matrix(trajectory, shape):
    turns = (trajectory / shape).reshape(-1, len(shape)) @ grid(shape).reshape(len(shape), -1)
    return np.exp(-2j * np.pi * turns) / np.sqrt(np.prod(shape))


def make_scan(shape=(23, 20), spokes=41, samples=47, coils=5):
    place = np.moveaxis(grid(shape), 0, -1) / shape
    centres = np.random.default_rng(1).uniform(-0.5, 0.5, (coils, *[1] * len(shape), len(shape)))
    maps = np.exp(-2 * ((place - centres) ** 2).sum(-1) + 2j * (place * centres).sum(-1))
    image = np.exp(-((((place - 0.05) ** 2).sum(-1) / 0.1) ** 2)) * (1 + place[..., 0]) + 0j
    trajectory = radial(shape, spokes, samples)
    kspace = (maps * image).reshape(coils, -1) @ fourier_matrix(trajectory, shape).T
    return SimpleNamespace(
        image=image, maps=maps, trajectory=trajectory, kspace=kspace.reshape(coils, spokes, samples)
    )


def read_cfl(name):
    dimensions = list(map(int, Path(f"{name}.hdr").read_text().splitlines()[1].split()))
    return np.fromfile(f"{name}.cfl", "complex64").reshape(dimensions, order="F").squeeze()


def write_cfl(name, array):
    Path(f"{name}.hdr").write_text("# Dimensions\n" + " ".join(map(str, array.shape)) + "\n")
    array.astype("complex64").T.tofile(f"{name}.cfl")


def write_bart_files(scan):
    """kspace, trajectory and maps, of a plane."""
    write_cfl("kspace", scan.kspace.T[None])
    write_cfl("trajectory", np.pad(scan.trajectory, [(0, 0), (0, 0), (0, 1)]).T)
    write_cfl("maps", np.moveaxis(scan.maps, 0, -1)[:, :, None])

"""Simulated samples, for the timed commands and the manual's examples."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def balls(side: int, spread: float) -> NDArray[np.float64]:
    """A cluster, seen from above."""
    y, x = (np.indices((side, side)) - side // 2) / (side * spread)
    places = np.random.default_rng(3).uniform([-1, -1, 0.3], [1, 1, 0.7], (9, 3))
    return np.asarray(
        np.sum([np.sqrt((r**2 - (x - a) ** 2 - (y - b) ** 2).clip(0)) for a, b, r in places], 0)
    )


def cluster_pattern() -> NDArray[np.int64]:
    pattern = np.fft.fftshift(abs(np.fft.fft2(balls(128, 0.1))) ** 2)
    return np.asarray(np.random.default_rng(0).poisson(1e9 * pattern / pattern.sum()))


def powder_rings(side: int, displacement: NDArray[Any] | float = 0) -> NDArray[np.float64]:
    """Mean counts from a face-centred cubic powder, one detector width away."""
    radii = np.hypot(*(np.indices((side, side)) + displacement - (side - 1) / 2)) / side
    q = np.sin(np.arctan(radii) / 2)
    peaks = sum(
        np.exp(-(((q - 0.05 * np.sqrt(n)) / 8e-4) ** 2)) / n for n in (3, 4, 8, 11, 12, 16, 19, 20)
    )
    return np.asarray(5 + 300 * peaks)


def rectangle_spectrum(count: int) -> tuple[NDArray[np.float64], NDArray[np.complex64]]:
    """Random points, and the values there."""
    points = np.random.default_rng(0).uniform(-np.pi, np.pi, (count, 2))
    return points, (np.sinc(20 * points[:, 0]) * np.sinc(10 * points[:, 1])).astype("complex64")


def write_rays_behind_a_hole(name: str, count: int) -> str:
    """A SHADOW file: rays of 1 keV in phase, over a circle of 0.1 mm."""
    steps = np.arange(count)
    hole = 0.005 * np.sqrt(steps / count) * np.exp(1j * np.pi * (3 - 5**0.5) * steps)
    records = np.zeros(count, [("before", "<i4"), ("ray", "<f8", 18), ("after", "<i4")])
    records["before"] = records["after"] = 144
    records["ray"][:, [0, 2]] = np.c_[hole.real, hole.imag]
    records["ray"][:, [4, 6, 9, 10]] = 1, 1, 1, 5.0677e7
    Path(name).write_bytes(np.array([12, 18, count, 0, 12], "<i4").tobytes() + records.tobytes())
    return name

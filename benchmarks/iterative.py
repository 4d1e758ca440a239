"""MRI beside its paper's time, and phase retrieval beside the bare FFT pair."""

import statistics
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.fft
from harness import Bench, Row, median_seconds
from ptycho import cufft_pair

import beamcl

PAPER_SECONDS_ON_A_V100 = 2.24


def radial_scan(shape: tuple[int, int], spokes: int, samples: int) -> dict[str, Any]:
    """An ellipse seen by 12 coils, with noise."""
    angles = np.pi * np.arange(spokes)[:, None] / spokes
    radii = (np.arange(samples) + 0.5) / samples - 0.5
    cycles = np.stack([np.cos(angles) * radii, np.sin(angles) * radii], -1)
    y, x = np.meshgrid(*(np.linspace(-1, 1, size) for size in shape), indexing="ij")
    coils = np.exp(2j * np.pi * np.arange(12) / 12)[:, None, None]
    maps = (1 / (x + 1j * y - 1.6 * coils)).astype("complex64")
    image = (x**2 + y**2 < 0.7) * (1 + (abs(x - 0.2) + abs(y) < 0.3))
    views = (maps * image / np.sqrt(image.size)).astype("complex64")
    kspace = beamcl.nufft(views, 2 * np.pi * cycles.reshape(-1, 2), type=2).transformed
    kspace += np.random.default_rng(0).normal(0, 0.02, kspace.shape)
    return {
        "kspace": kspace.reshape(12, spokes, samples),
        "trajectory": cycles * shape,
        "sensitivities": maps,
    }


def mri(bench: Bench) -> Iterator[Row]:
    settings: dict[str, Any] = {"tv": 0.01, "iterations": 5, "cg_steps": 20}
    scan = radial_scan((1024, 512), 101, 1024)
    with beamcl.Mri() as plan:
        device = plan.devices[0]
        plan.configure(**scan, **settings)
        seconds = median_seconds(
            lambda: plan.execute(scan["kspace"]), 9 if device.type == "gpu" else 1
        )
    small = radial_scan((128, 64), 13, 128)
    found, gold = (beamcl.mri(**small, **settings, device=on).image for on in (None, "reference"))
    yield Row(
        "5 x 20 steps at 1024 x 512, 12 coils, host to host",
        device.name,
        seconds,
        "s",
        "the paper's V100",
        PAPER_SECONDS_ON_A_V100,
        0.15 / PAPER_SECONDS_ON_A_V100 if device.type == "gpu" else None,
        float(np.linalg.norm(found - gold) / np.linalg.norm(gold)),
    )


def cdi(bench: Bench) -> Iterator[Row]:
    starts, size = 64, 512
    particle = np.zeros((size, size))
    particle[:100, :130] = np.random.default_rng(0).random((100, 130))
    pattern = np.fft.fftshift(abs(np.fft.fft2(particle)) ** 2)
    with beamcl.Cdi() as plan:
        device = plan.devices[0]
        is_gpu = device.type == "gpu"
        plan.configure(pattern, starts=starts, iterations=1000 if is_gpu else 40, polish=1)
        runs = [plan.execute(pattern).figures["seconds_per_iteration"] for _ in range(4)]
    if is_gpu:
        yardstick, seconds = cufft_pair(size, starts)
    else:
        stack = np.ones((starts, size, size), "complex64")
        with scipy.fft.set_workers(-1):
            seconds = median_seconds(
                lambda: scipy.fft.ifft2(scipy.fft.fft2(stack), overwrite_x=True), 5
            )
        yardstick = "SciPy's FFT pair"
    brief: dict[str, Any] = {"starts": 1, "iterations": 3, "polish": 1}
    found, gold = (beamcl.cdi(pattern, **brief, device=on).object for on in (None, "reference"))
    yield Row(
        f"An iteration of {starts} starts at {size}^2, with shrink-wrap",
        device.name,
        1e3 * statistics.median(runs[1:]),
        "ms",
        yardstick,
        1e3 * seconds,
        2,
        float(np.linalg.norm(found - gold) / np.linalg.norm(gold)),
    )


BENCHMARKS = {"mri": mri, "cdi": cdi}

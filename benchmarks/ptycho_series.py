"""From a series of scans to an aligned volume, and a round of the alignment."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np
import scipy.fft
from harness import Bench, Row, device_seconds
from numpy.typing import NDArray
from scipy import ndimage

import beamcl

SIZE, SIDE, STEP = 128, 20, 10
WAVELENGTH, DISTANCE, DETECTOR_PIXEL = 1.5e-10, 2.0, 75e-6
PIXEL = WAVELENGTH * DISTANCE / (SIZE * DETECTOR_PIXEL)
DELTA = 3e-5
# x, y, z and radius, as shares of the field, and the density.
SPHERES = [(0.01, 0, 0, 0.19, 1), (0.08, 0.04, 0.06, 0.06, 0.6), (-0.06, -0.07, -0.06, 0.05, -1)]


def thickness(degrees: float, shift: NDArray[np.float64], side: int) -> NDArray[np.float32]:
    v, u = (np.arange(side, dtype="f4") - np.float32((side - 1) / 2 + each) for each in shift)
    turn, total = np.radians(degrees), np.zeros((side, side), "f4")
    for x, y, z, radius, value in SPHERES:
        across = u - np.float32(side * (x * np.cos(turn) - y * np.sin(turn)))
        squared = (radius * side) ** 2 - across**2 - (v[:, None] - z * side) ** 2
        total += 2 * value * np.sqrt(np.maximum(squared, 0))
    return total


def write_scan(path: Path, degrees: float, seed: int) -> None:
    """The sample jitters by 3 pixels, and the scan's points differ from those of the last."""
    random = np.random.default_rng(seed)
    down, across = np.meshgrid(*2 * [np.fft.fftfreq(SIZE)], indexing="ij")
    squared = (down**2 + across**2) / 0.2**2
    probe = np.fft.fftshift(np.fft.ifft2((squared < 1) * np.exp(17j * squared))).astype("c8")
    probe *= np.sqrt(3e6) / np.linalg.norm(probe)
    corners = np.indices((SIDE, SIDE)).reshape(2, -1).T * STEP + random.integers(0, 5, (SIDE**2, 2))
    lines = thickness(degrees, random.normal(0, 3, 2), SIDE * STEP + SIZE)
    sample = np.exp(-2 * np.pi * PIXEL / WAVELENGTH * DELTA * (1j + 0.05) * lines).astype("c8")
    waves = probe * np.lib.stride_tricks.sliding_window_view(sample, probe.shape)[tuple(corners.T)]
    mean = abs(np.fft.fftshift(scipy.fft.fft2(waves, norm="ortho"), (1, 2))) ** 2
    with h5py.File(path, "w") as file:
        detector = file.create_group("entry_1/instrument_1/detector_1")
        file["entry_1/data_1/data"] = random.poisson(mean).astype("u2")
        detector["distance"] = DISTANCE
        detector["x_pixel_size"] = detector["y_pixel_size"] = DETECTOR_PIXEL
        file["entry_1/instrument_1/source_1/energy"] = 1.98644586e-25 / WAVELENGTH
        metres = np.c_[corners[:, ::-1] * PIXEL, np.zeros(len(corners))]
        file["entry_1/sample_1/geometry_1/translation"] = metres


def series(bench: Bench) -> Iterator[Row]:
    bench.require("gpu")
    scans = [bench.folder / f"scan_{number:03}.cxi" for number in range(180)]
    angles, phases, volume = (bench.folder / x for x in ("angles.txt", "series.h5", "volume.h5"))
    np.savetxt(angles, np.arange(180))
    with ThreadPoolExecutor() as pool:
        list(pool.map(write_scan, scans, range(180), range(180)))
    how = "--device", "gpu", "--force"
    # The first run compiles.
    for _ in range(2):
        start = time.perf_counter()
        bench.beamcl("ptycho", *scans, "--angles", angles, "-o", phases, *how)
        summary = bench.beamcl("tomo", phases, "--align", "-o", volume, *how)
        seconds = time.perf_counter() - start
    with h5py.File(volume) as file:
        delta = file["entry/volume/data"][()] / DELTA
    grain = ndimage.binary_erosion(abs(ndimage.gaussian_filter(delta, 1) - 1) < 0.2, iterations=3)
    start = time.perf_counter()
    bench.beamcl("ptycho", scans[0], "-o", bench.folder / "one.h5", *how)
    apart = 180 * (time.perf_counter() - start)
    yield Row(
        "180 scans of 400 x 128^2, files to an aligned volume",
        summary["devices"][0]["name"],
        seconds,
        "s",
        "a command for each scan",
        apart,
        30 / apart,
        float(abs(delta[grain].mean() - 1)),
    )


def alignment(bench: Bench) -> Iterator[Row]:
    bench.require("gpu")
    degrees = np.arange(1000) * 0.18
    planted = np.random.default_rng(0).normal(0, 3, (1000, 2))
    with ThreadPoolExecutor() as pool:
        views = np.array(list(pool.map(thickness, degrees, planted, [512] * 1000)))
    result = beamcl.tomo(views, degrees, line_integrals=True, align=True, device="gpu")
    with beamcl.Tomo(device="gpu", profile=True) as plan:
        plan.configure(views, degrees, line_integrals=True, center=255.5, tilt=0)
        plain, name = device_seconds(lambda: plan.execute(views), 3), plan.devices[0].name
    moves = np.c_[np.cos(np.radians(degrees)), np.sin(np.radians(degrees)), np.ones(1000)]
    errors = result.shifts - planted
    errors -= moves @ np.linalg.lstsq(moves, errors, rcond=None)[0]
    yield Row(
        "A round of alignment, 1000 views of 512^2",
        name,
        result.figures["seconds_per_alignment_round"],
        "s",
        "the kernels of one reconstruction",
        plain,
        0.2 / plain,
        float(errors.std()),
    )


BENCHMARKS = {"ptycho-series": series, "tomo-align": alignment}

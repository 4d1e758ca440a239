"""Multislice ptychography: a pass, the time to Pty-Chi's image of a crystal, and a large scan."""

import importlib.util
import time
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import crystal
import numpy as np
import ptychi_runs
from crystal import CONVERGENCE, FIELD, WAVELENGTH, Image
from harness import Bench, Row, Unavailable, median_seconds
from ptycho import cufft_pair
from ptycho_duel import EPOCH_MARKS, ITERATION_MARKS, PEER_SECONDS
from ptycho_scans import Scan
from scipy import fft

import beamcl

ANGSTROM = 1e-10
PUBLISHED_PTYRAD_SECONDS = 1.19


def electron_probe(size: int, defocus: float) -> Image:
    frequencies = np.hypot(*np.meshgrid(*[fft.fftfreq(size, FIELD / size)] * 2))
    aperture = np.clip((1e-3 * CONVERGENCE / WAVELENGTH - frequencies) * FIELD + 0.5, 0, 1)
    spectrum = aperture * np.exp(1j * np.pi * WAVELENGTH * defocus * frequencies**2)
    probe: Image = fft.fftshift(fft.ifft2(spectrum)).astype("complex64")
    return probe


def thick_scan(counts: Image, side: int, slices: int, modes: int = 1) -> Scan:
    """From a probe whose defocus is a fifth too small."""
    size = counts.shape[-1]
    pixel = FIELD / size
    positions = np.indices((side, side)).reshape(2, -1).T * crystal.STEP / pixel
    depth = {
        "slices": slices,
        "slice_spacing": ANGSTROM * crystal.THICKNESS / slices,
        "wavelength": ANGSTROM * WAVELENGTH,
        "object_pixel": ANGSTROM * pixel,
    }
    probe = electron_probe(size, 0.8 * crystal.DEFOCUS)
    return Scan(counts.reshape(-1, size, size), positions, probe, modes, depth=depth)


def random_scan(side: int, size: int, slices: int, modes: int) -> Scan:
    mean = 300 * abs(fft.fftshift(fft.fft2(electron_probe(size, 0)))) ** 2 + 1
    distinct = np.random.default_rng(0).poisson(mean, (side, size, size)).astype("uint16")
    return thick_scan(np.tile(distinct, (side, 1, 1)), side, slices, modes)


def solve(scan: Scan, iterations: int, **more: Any) -> tuple[beamcl.PtychoResult, float]:
    """With the seconds of the iterations alone, as for Pty-Chi."""
    times: list[float] = []
    settings: dict[str, Any] = {
        "algorithm": "lbfgs",
        "tolerance": 0,
        "device": "gpu",
        **scan.depth,
        **more,
    }
    result = beamcl.ptycho(
        scan.counts,
        scan.positions,
        probe=scan.probe,
        modes=scan.modes,
        iterations=iterations,
        progress=lambda _: times.append(time.perf_counter()),
        **settings,
    )
    return result, (times[-1] - times[0]) * len(times) / (len(times) - 1)


def gpu_name(bench: Bench) -> str:
    bench.require("gpu")
    return next(each.name for each in beamcl.devices() if each.type == "gpu")


def one_pass(bench: Bench) -> Iterator[Row]:
    device = gpu_name(bench)
    scan = random_scan(128, 128, slices=6, modes=6)
    figures = solve(scan, 7)[0].figures
    name, seconds = "a pass of 16384 x 128^2, 6 modes, 6 slices", figures["seconds_per_iteration"]
    peer = "PtyRAD on an H100 (published)"
    yield Row(
        name, device, seconds, "s", peer, PUBLISHED_PTYRAD_SECONDS, 0.4 / PUBLISHED_PTYRAD_SECONDS
    )
    allowed = (2.5 * scan.counts.size + 2e9) / 1e6
    yield Row(
        "its device memory",
        device,
        figures["device_bytes"] / 1e6,
        "MB",
        "2.5 B a sample + 2 GB",
        allowed,
        1,
    )
    if importlib.util.find_spec("ptychi"):
        (first, _), (second, _) = ptychi_runs.solve(scan, False, True, [1, 2])
        yield Row(name, device, seconds, "s", "an epoch of Pty-Chi", second - first, None)


def sizes(bench: Bench) -> Iterator[Row]:
    """Each mode takes two pairs of transforms for each slice."""
    device = gpu_name(bench)
    for size in (32, 48, 64, 96, 128, 130, 192, 256):
        scan = random_scan(8192 // size, size, slices=4, modes=2)
        figures = solve(scan, 7)[0].figures
        yardstick, seconds = cufft_pair(size, len(scan.counts))
        name = f"{len(scan.counts)} x {size}^2, {figures['kernels']}, for each of its 16 pairs"
        yield Row(
            name,
            device,
            1e3 * figures["seconds_per_iteration"] / 16,
            "ms",
            yardstick,
            1e3 * seconds,
            None,
        )


def on_cpu(bench: Bench) -> Iterator[Row]:
    bench.require("cpu")
    scan = random_scan(16, 128, slices=6, modes=2)
    seconds = solve(scan, 7, device="cpu")[0].figures["seconds_per_iteration"]
    stack = scan.counts.astype("complex64")
    with fft.set_workers(-1):
        pair = median_seconds(lambda: fft.ifft2(fft.fft2(stack), overwrite_x=True), 15)
    device = next(each.name for each in beamcl.devices() if each.type == "cpu")
    name = "256 x 128^2, 2 modes, 6 slices, for each of its 24 pairs"
    yield Row(name, device, 1e3 * seconds / 24, "ms", "SciPy pair", 1e3 * pair, None)


def duel(bench: Bench) -> Iterator[Row]:
    device = gpu_name(bench)
    if not all(map(importlib.util.find_spec, ("abtem", "ptychi"))):
        raise Unavailable("it needs abTEM and Pty-Chi")
    truth = crystal.simulate(128)
    scan = thick_scan(truth.counts, crystal.SIDE, slices=16)

    def error(slices: Image, corners: Image) -> float:
        correlation = crystal.compare(truth, crystal.slice_phases(slices).sum(axis=0), corners)[0]
        return float(np.sqrt(1 - max(correlation, 0) ** 2))

    next(ptychi_runs.solve(scan, False, True, [1]))
    ends = []
    for is_compact, smooths in product((False, True), repeat=2):
        for seconds, solution in ptychi_runs.solve(scan, is_compact, True, EPOCH_MARKS, smooths):
            ends.append((error(solution.object, solution.positions), seconds))
            if seconds > PEER_SECONDS:
                break
    peer_error, peer_seconds = min(ends)
    runs = (
        (error(own.slices, own.positions), seconds)
        for own, seconds in (solve(scan, count) for count in ITERATION_MARKS)
    )
    own_error, seconds = next(
        (run for run in runs if run[0] <= 1.01 * peer_error), (1.0, float("inf"))
    )
    yield Row("the crystal's summed phase", device, own_error, "error", "Pty-Chi", peer_error, 1.01)
    yield Row("the time to that image", device, seconds, "s", "Pty-Chi", peer_seconds, 1 / 5)


def large_scan(bench: Bench) -> Iterator[Row]:
    device = gpu_name(bench)
    figures = solve(random_scan(512, 128, slices=4, modes=2), 3, device_memory=12 * 10**9)[
        0
    ].figures
    streamed, seconds = figures["streamed_frames"], figures["seconds_per_iteration"]
    name = f"262144 x 128^2, 4 slices, 2 modes ({streamed} streamed, {seconds:.2f} s a pass)"
    yield Row(name, device, figures["device_bytes"] / 1e9, "GB", "limit", 12, 1)


BENCHMARKS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "multislice-pass": one_pass,
    "multislice-sizes": sizes,
    "multislice-cpu": on_cpu,
    "multislice-duel": duel,
    "multislice-large": large_scan,
}

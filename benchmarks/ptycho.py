"""An iteration of each ptychographic solver, beside cuFFT on a GPU, and beside SciPy on a CPU."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.fft
from harness import Bench, Row, median_seconds, reference_file

SAMPLES = 1600 * 256 * 256
# cuFFT's pair for these samples as 256 x 256 frames, on an H200.
STORED_CUFFT_SECONDS = 1.8e-3


def simulated_scan(bench: Bench, size: int, frames: int) -> Path:
    scan = bench.folder / f"{frames}x{size}.cxi"
    if not scan.exists():
        bench.beamcl("simulate", "ptycho", "-o", scan, "--size", size, "--frames", frames)
    return scan


def reconstruct(bench: Bench, scan: Path, device: str, *options: object) -> dict[str, Any]:
    """By ADMM for 100 iterations, unless the options say otherwise."""
    output = ("-o", bench.folder / "result.h5", "--force")
    defaults = {"--algorithm": "admm", "--iterations": 100, "--tolerance": 0}
    more = [word for pair in defaults.items() if pair[0] not in options for word in pair]
    return bench.beamcl("ptycho", scan, *output, "--device", device, *more, *options)


def error_from_gold(bench: Bench, size: int, device: str, *options: object) -> float:
    scan = simulated_scan(bench, size, 16)
    summary = reconstruct(bench, scan, device, "--iterations", 10, "--verify", *options)
    return float(summary["difference_from_gold"])


def cufft_pair(size: int, frames: int) -> tuple[str, float]:
    """Forward and inverse, in place and unscaled, timed on the device."""
    try:
        import cupy
        from cupy.cuda import cufft
        from cupyx.scipy.fft import get_fft_plan

        shape = (frames, size, size, 2)
        source = cupy.random.standard_normal(shape, "float32").view("complex64")[..., 0]
    except (ImportError, RuntimeError):
        stored = STORED_CUFFT_SECONDS * frames * size**2 / SAMPLES
        return "cuFFT pair on an H200 (stored: CuPy does not run here)", stored
    stack = source.copy()
    plan = get_fft_plan(stack, axes=(1, 2))
    start, end = cupy.cuda.Event(), cupy.cuda.Event()
    seconds = []
    for _ in range(50):
        stack[...] = source
        start.record()
        plan.fft(stack, stack, cufft.CUFFT_FORWARD)
        plan.fft(stack, stack, cufft.CUFFT_INVERSE)
        end.record()
        end.synchronize()
        seconds.append(cupy.cuda.get_elapsed_time(start, end) / 1e3)
    return "cuFFT pair", float(np.median(seconds))


def gpu_iteration(size: int, must: float | None, options: str, bench: Bench) -> Iterator[Row]:
    bench.require("gpu")
    frames = SAMPLES // size**2
    summary = reconstruct(bench, simulated_scan(bench, size, frames), "gpu", *options.split())
    yardstick, seconds = cufft_pair(size, frames)
    yield Row(
        f"{summary['settings']['algorithm']}, {frames} x {size}^2, {summary['kernels']}",
        summary["devices"][0]["name"],
        1e3 * summary["seconds_per_iteration"],
        "ms",
        yardstick,
        1e3 * seconds,
        must,
        error_from_gold(bench, size, "gpu", *options.split()),
    )


def gradient_pass(size: int, must: float, bench: Bench) -> Iterator[Row]:
    """An iteration also has the optimiser's sums of vectors, and waits for the host."""
    bench.require("gpu")
    frames = SAMPLES // size**2
    scan = simulated_scan(bench, size, frames)
    summary = reconstruct(bench, scan, "gpu", "--algorithm", "lbfgs", "--profile")
    others = ("combine", "multiply", "read", "write", "upload", "download", "(all kernels)")
    seconds = sum(each["seconds"] for each in summary["profile"] if each["kernel"] not in others)
    yardstick, pair = cufft_pair(size, frames)
    name, device = f"a gradient's kernels, {frames} x {size}^2", summary["devices"][0]["name"]
    yield Row(
        name, device, 1e3 * seconds / summary["iterations"], "ms", yardstick, 1e3 * pair, must
    )
    yield from gpu_iteration(size, None, "--algorithm lbfgs", bench)


def gpu_command(bench: Bench) -> Iterator[Row]:
    bench.require("gpu")
    scan = simulated_scan(bench, 256, 1600)
    summary = reconstruct(bench, scan, "gpu")
    device = summary["devices"][0]["name"]
    seconds = median_seconds(lambda: reconstruct(bench, scan, "gpu"), 5)
    yield Row("command, 100 iterations of 1600 x 256^2", device, seconds, "s", "limit", 2.5, 1)
    allowed = 12 * SAMPLES + 256e6
    used = summary["device_bytes"]
    yield Row("device memory", device, used / 1e6, "MB", "12 B a sample + 256 MB", allowed / 1e6, 1)


def default_command(bench: Bench) -> Iterator[Row]:
    bench.require("gpu")
    run = ["ptycho", simulated_scan(bench, 256, 1600), "-o", bench.folder / "result.h5", "--force"]
    summary = bench.beamcl(*run, "--device", "gpu")
    device = summary["devices"][0]["name"]
    seconds = median_seconds(lambda: bench.beamcl(*run, "--device", "gpu"), 5)
    yield Row("default command, 1600 x 256^2", device, seconds, "s", "limit", 2, 1)
    used, allowed = summary["device_bytes"] / 1e6, (2.5 * SAMPLES + 2e9) / 1e6
    yield Row("device memory of L-BFGS", device, used, "MB", "2.5 B a sample + 2 GB", allowed, 1)


def measured_star() -> tuple[Path, Path]:
    """The scan, and its starting probe."""
    star = reference_file("ptycho/siemens_written_by_pynx.cxi")
    return star, star.with_name("siemens_probe.npy")


def cpu_iteration(algorithm: str, must: float, bench: Bench) -> Iterator[Row]:
    bench.require("cpu")
    star, probe = measured_star()
    summary = reconstruct(bench, star, "cpu", "--probe", probe, "--algorithm", algorithm)
    stack = np.random.default_rng(0).standard_normal((516, 128, 256), "float32").view("complex64")
    cores = summary["devices"][0]["compute_units"]

    def pair() -> None:
        spectra = scipy.fft.fft2(stack, workers=cores, overwrite_x=True)
        scipy.fft.ifft2(spectra, workers=cores, overwrite_x=True)

    yield Row(
        f"{algorithm}, measured star, cpu",
        summary["devices"][0]["name"],
        1e3 * summary["seconds_per_iteration"],
        "ms",
        f"SciPy pair on {cores} cores",
        1e3 * median_seconds(pair, 30),
        must,
        error_from_gold(bench, 128, "cpu", "--algorithm", algorithm),
    )


BENCHMARKS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "ptycho-64": partial(gpu_iteration, 64, None, ""),
    "ptycho-128": partial(gpu_iteration, 128, 1.25, ""),
    "ptycho-256": partial(gpu_iteration, 256, 1.25, ""),
    "ptycho-512": partial(gpu_iteration, 512, 1.5, ""),
    "ptycho-300": partial(gpu_iteration, 300, None, ""),
    "ptycho-192": partial(gpu_iteration, 192, 2.4, ""),
    "ptycho-192-general": partial(gpu_iteration, 192, 2.4, "--fft vkfft"),
    "ptycho-command": gpu_command,
    "ptycho-cpu": partial(cpu_iteration, "admm", 1.5),
    "ptycho-lbfgs-128": partial(gradient_pass, 128, 0.75),
    "ptycho-lbfgs-256": partial(gradient_pass, 256, 1.1),
    "ptycho-lbfgs-command": default_command,
    "ptycho-lbfgs-cpu": partial(cpu_iteration, "lbfgs", 0.8),
}

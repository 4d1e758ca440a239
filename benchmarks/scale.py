"""Past one device's memory, and over several ranks."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from typing import Any

import numpy as np
from harness import Bench, Row, Unavailable, median_seconds
from ptycho import measured_star

STORED_PINNED_RATE = 54e9


def pinned_rate() -> tuple[str, float]:
    """Bytes a second, from pinned host memory to the GPU."""
    try:
        import cupy
        import cupyx
    except ImportError:
        return "an H200's stored pinned rate", STORED_PINNED_RATE
    source = cupyx.zeros_pinned(1 << 28, np.uint8)
    target = cupy.empty(source.size, np.uint8)

    def upload() -> None:
        target.set(source)
        cupy.cuda.Device().synchronize()

    return "CuPy's pinned rate", source.size / median_seconds(upload, 9)


def out_of_core(bench: Bench) -> Iterator[Row]:
    bench.require("gpu")
    frames, side = 6400, 256
    scan = bench.folder / "large.cxi"
    bench.beamcl("simulate", "ptycho", "-o", scan, "--frames", frames, "--size", side, "--force")
    run = ["ptycho", scan, "-o", bench.folder / "out.h5", "--force", "--device", "gpu"]
    run += ["--algorithm", "admm"]
    run += ["--iterations", 20, "--tolerance", 0]
    whole = bench.beamcl(*run)
    half = bench.beamcl(*run, "--device-memory", int(0.6 * whole["device_bytes"]))
    name, rate = pinned_rate()
    yield Row(
        f"An iteration, with {half['streamed_frames']} of {frames} frames streamed",
        half["devices"][0]["name"],
        1e3 * half["seconds_per_iteration"],
        "ms",
        f"20 bytes a streamed sample at {name}, {rate / 1e9:.1f} GB/s",
        1e3 * 20 * half["streamed_frames"] * side**2 / rate,
        1.3,
        abs(half["residual"] / whole["residual"] - 1),
    )


def on_cores(bench: Bench, ranks: int, *arguments: object) -> dict[str, Any]:
    """Each rank has one core of the CPU."""
    if not shutil.which("mpirun") or len(os.sched_getaffinity(0)) < ranks:
        raise Unavailable(f"needs mpirun and {ranks} cores")
    launcher = ["mpirun", "--allow-run-as-root", "--bind-to", "core", "-n", str(ranks)]
    threads = {"POCL_MAX_PTHREAD_COUNT": "1", "POCL_CPU_MAX_CU_COUNT": "1"}
    command = [bench.programs / "beamcl", *arguments, "--device", "cpu", "--force", "--json"]
    done = subprocess.run(
        [*launcher, *map(str, command)], capture_output=True, env=os.environ | threads, check=True
    )
    summary: dict[str, Any] = json.loads(done.stdout)
    return summary


def two_ranks(bench: Bench) -> Iterator[Row]:
    star, probe = measured_star()
    run = ["ptycho", star, "--probe", probe, "-o", bench.folder / "out.h5", "--algorithm", "admm"]
    one, two = (on_cores(bench, ranks, *run) for ranks in (1, 2))
    yield Row(
        f"An iteration of the star on two ranks, which exchange {two['exchanged_bytes']} bytes",
        one["devices"][0]["name"],
        1e3 * two["seconds_per_iteration"],
        "ms",
        "one rank",
        1e3 * one["seconds_per_iteration"],
        1 / 1.6,
    )


def fft_exchanges(bench: Bench) -> Iterator[Row]:
    ranks = min(len(os.sched_getaffinity(0)), 8)
    for shape in [(256, 256, 256), (4096, 4096), (1 << 24,)]:
        data = bench.folder / "data.npy"
        np.save(
            data, np.random.default_rng(1).random((*shape, 2), "float32").view("complex64")[..., 0]
        )
        run = ["fft", data, "-o", bench.folder / "out.npy", "--exchange"]
        transpose, ring = (
            np.median(
                [on_cores(bench, ranks, *run, way)["timings"]["execute"] for _ in range(4)][1:]
            )
            for way in ("transpose", "ring")
        )
        yield Row(
            f"{shape} by the transpose",
            f"{ranks} ranks of one core",
            transpose,
            "s",
            "the ring",
            ring,
            None,
        )


BENCHMARKS = {
    "scale-out-of-core": out_of_core,
    "scale-ranks": two_ranks,
    "scale-fft": fft_exchanges,
}

"""Tomography: a slice on the device, and the command beside reading and writing its bytes."""

import os
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from harness import Bench, Row, device_seconds, median_seconds
from numpy.typing import NDArray

import beamcl

SIDE = 2048


def counts(views: int, rows: int, columns: int) -> NDArray[np.uint16]:
    """A noisy cylinder off the axis, in a beam of 30,000."""
    angles = np.arange(views)[:, None] * np.pi / views
    u = (np.arange(columns) - (columns - 1) / 2) / columns - 0.1 * np.cos(angles - 1)
    mean = 3e4 * np.exp(-3 * np.sqrt(np.maximum(0.09 - u**2, 0)))
    noise = np.random.default_rng(0).integers(0, 300, (views, rows, columns), np.uint16)
    return np.asarray(noise + mean.astype(np.uint16)[:, None])


def plan_for(
    device: str, projections: NDArray[Any], **options: Any
) -> Callable[[], beamcl.TomoResult]:
    views, rows, columns = projections.shape
    flats = np.full((rows, columns), 3e4)
    plan = beamcl.Tomo(device=device, profile=True)
    plan.configure(
        projections,
        np.arange(views) * 180 / views,
        flats=flats,
        center=(columns - 1) / 2,
        **options,
    )
    return lambda: plan.execute(projections, flats=flats)


def slice_row(
    device: str, side: int, method: str, yardstick: str, seconds: float, must: float | None
) -> Row:
    projections = counts(side, 16, side)
    run = plan_for(device, projections, method=method, chunk=16)
    gold = plan_for("reference", projections, method=method, rows=(0, 1))().volume[0]
    return Row(
        f"slice of {side}^2 from {side} angles, {method}",
        beamcl.Tomo(device=device).devices[0].name,
        1e3 * device_seconds(run, 7 if device == "gpu" else 2) / 16,
        "ms",
        yardstick,
        1e3 * seconds,
        must,
        float(np.linalg.norm(run().volume[0] - gold) / np.linalg.norm(gold)),
    )


def gpu_slice(bench: Bench) -> Iterator[Row]:
    bench.require("gpu")
    name = "tomocupy's kernels on an H200, without the filter (stored: it has no package)"
    yield slice_row("gpu", SIDE, "fourier", name, 3.9e-3, round(0.8 / 3.9, 3))
    yield slice_row("gpu", SIDE, "fbp", name, 19.1e-3, round(6 / 19.1, 3))


def cpu_slice(bench: Bench) -> Iterator[Row]:
    bench.require("cpu")
    from algotom.rec.reconstruction import fbp_reconstruction

    sinogram = (counts(1024, 1, 1024)[:, 0] / 3e4).astype(np.float32)
    angles = np.arange(1024) * np.pi / 1024
    seconds = median_seconds(lambda: fbp_reconstruction(sinogram, 511.5, angles, gpu=False), 3)
    for method in ("fourier", "fbp"):
        yield slice_row("cpu", 1024, method, "Algotom's FBP", seconds, None)


def gpu_options(bench: Bench) -> Iterator[Row]:
    bench.require("gpu")
    projections = counts(SIDE, 16, SIDE)
    plain = device_seconds(plan_for("gpu", projections, chunk=16), 5) / 16
    device = beamcl.Tomo(device="gpu").devices[0].name
    for rings in ("sorting", "vo", "wavelet", "titarenko"):
        seconds = device_seconds(plan_for("gpu", projections, chunk=16, rings=rings), 3) / 16
        yield Row(f"slice with {rings}", device, 1e3 * seconds, "ms", "without", 1e3 * plain, None)


def copy_seconds(scan: Path, output: Path, output_bytes: int) -> float:
    """Reads the scan, then writes and flushes as many bytes as the volume has."""
    block = bytearray(64 << 20)
    start = time.perf_counter()
    with scan.open("rb", buffering=0) as source:
        while source.readinto(block):
            pass
    with output.open("wb", buffering=0) as target:
        for _ in range(output_bytes // len(block)):
            target.write(block)
        os.fsync(target.fileno())
    return time.perf_counter() - start


def command(bench: Bench) -> Iterator[Row]:
    bench.require("gpu")
    rows = 512
    scan, output = bench.folder / "scan.h5", bench.folder / "volume.h5"
    with h5py.File(scan, "w") as file:
        data = file.create_dataset(
            "exchange/data", (SIDE, rows, SIDE), "u2", chunks=(1, rows, SIDE)
        )
        for view, few_rows in enumerate(counts(SIDE, 16, SIDE)):
            data[view] = np.tile(few_rows, (rows // 16, 1))
        file["exchange/data_white"] = np.full((20, rows, SIDE), 30000, "u2")
        file["exchange/data_dark"] = np.zeros((10, rows, SIDE), "u2")
        file["exchange/theta"] = np.arange(SIDE) * 180 / SIDE
    summary = bench.beamcl(
        "tomo", scan, "-o", output, "--device", "gpu", "--rows", 0, 8, "--verify", "--force"
    )
    own, plain = [], []
    for _ in range(3):
        output.unlink()
        os.sync()
        plain.append(copy_seconds(scan, output, 4 * rows * SIDE**2))
        output.unlink()
        os.sync()
        start = time.perf_counter()
        bench.beamcl("tomo", scan, "-o", output, "--device", "gpu")
        own.append(time.perf_counter() - start)
    yield Row(
        f"command, {rows} slices of {SIDE}^2",
        summary["devices"][0]["name"],
        statistics.median(own),
        "s",
        "reading and writing the same bytes",
        statistics.median(plain),
        1.5,
        summary["difference_from_gold"],
    )


BENCHMARKS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "tomo-slice": gpu_slice,
    "tomo-rings": gpu_options,
    "tomo-command": command,
    "tomo-cpu": cpu_slice,
}

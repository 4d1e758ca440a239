"""azint beside pyFAI, on frames of an Eiger2 4M: full splitting into 1000 bins of q."""

import itertools
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin
import numpy as np
import pyFAI.integrator.azimuthal
from harness import Bench, Row, Unavailable, median_seconds
from numpy.typing import NDArray
from pyFAI.method_registry import IntegrationMethod

import beamcl

SHAPE = (2162, 2068)
BINS = 1000
DISTINCT_FRAMES = 8
PONI = """poni_version: 2
Detector: Eiger2_4M
Detector_config: {}
Distance: 0.15
Poni1: 0.0791
Poni2: 0.0823
Rot1: 0.02
Rot2: -0.01
Rot3: 0
Wavelength: 1e-10
"""


def make_frames(count: int) -> NDArray[np.uint32]:
    distinct = np.random.default_rng(0).poisson(5, (DISTINCT_FRAMES, *SHAPE)).astype(np.uint32)
    return distinct[np.arange(count) % DISTINCT_FRAMES]


def write_poni(bench: Bench) -> Path:
    path = bench.folder / "eiger.poni"
    path.write_text(PONI)
    return path


def peer_method(device: str) -> Any:
    if device == "cpu":
        return ("full", "csr", "cython")
    found = IntegrationMethod.select_method(1, "full", "csr", "opencl", target_type="gpu")
    if not found or found[0].target_type != "gpu":
        raise Unavailable("pyFAI finds no OpenCL GPU")
    return found[0]


def first_call_seconds(make: Callable[[], Callable[[Any], Any]], frame: Any) -> float:
    """With a new integrator; the first round fills the kernel caches."""
    return median_seconds(lambda: make()(frame), 3)


def beside_pyfai(bench: Bench, device: str) -> Iterator[Row]:
    bench.require(device)
    poni, method = write_poni(bench), peer_method(device)
    frames = make_frames(64 if device == "gpu" else 16)

    def ours() -> Callable[[Any], Any]:
        integrator = beamcl.Integrator.from_poni(poni, device=device)
        return lambda data: integrator.integrate1d(data, BINS)

    def theirs() -> Callable[[Any], Any]:
        integrator = pyFAI.load(str(poni))
        return lambda data: integrator.integrate1d(data, BINS, method=method)

    alone = first_call_seconds(ours, frames[0])
    integrate, peer = ours(), theirs()
    curve = integrate(frames[0])
    error = float(np.abs(curve.intensity / peer(frames[0]).intensity - 1).max())
    name = beamcl.Azint(device=device).devices[0].name
    label = "pyFAI OpenCL" if device == "gpu" else "pyFAI Cython CSR"

    # Frames take turns, so that none stays in a cache.
    turns = itertools.cycle(frames)
    peer_ms = 1e3 * median_seconds(lambda: peer(next(turns)), 2 * len(frames))
    single_ms = 1e3 * median_seconds(lambda: integrate(next(turns)), 2 * len(frames))
    stack_ms = 1e3 * median_seconds(lambda: integrate(frames), 7) / len(frames)
    stack_must = 1 / 5 if device == "gpu" else 1 / 2
    yield Row("one frame a call", name, single_ms, "ms", label, peer_ms, 1 / 2, error)
    yield Row("a stack, each frame", name, stack_ms, "ms", label, peer_ms, stack_must)
    setup, peer_setup = (first_call_seconds(make, frames[0]) for make in (ours, theirs))
    setup_must = 1 / 5 if device == "gpu" else None
    yield Row("set-up and first frame", name, setup, "s", label, peer_setup, setup_must)
    yield Row(
        "the same, with no other integrator alive", name, alone, "s", label, peer_setup, setup_must
    )


def write_compressed(path: Path, count: int) -> None:
    with h5py.File(path, "w") as file:
        data = file.create_dataset(
            "entry/data/data", (count, *SHAPE), "u4", chunks=(1, *SHAPE), **hdf5plugin.Bitshuffle()
        )
        data[:DISTINCT_FRAMES] = make_frames(DISTINCT_FRAMES)
        file.flush()
        chunks = [data.id.read_direct_chunk((i, 0, 0))[1] for i in range(DISTINCT_FRAMES)]
        for i in range(DISTINCT_FRAMES, count):
            data.id.write_direct_chunk((i, 0, 0), chunks[i % DISTINCT_FRAMES])


def from_file(bench: Bench) -> Iterator[Row]:
    bench.require("gpu")
    count = 4000
    frames, curves = bench.folder / "eiger.h5", bench.folder / "curves.h5"
    write_compressed(frames, count)
    options = ["--poni", write_poni(bench), "--unit", "q_nm^-1", "--device", "gpu", "--force"]
    runs = []
    for _ in range(4):
        start = time.perf_counter()
        summary = bench.beamcl("azint", frames, "-o", curves, *options)
        seconds = summary["timings"]
        runs.append((seconds["execute"] + seconds["write"], time.perf_counter() - start))
    frames.unlink()
    streaming, whole = 1e3 * np.median(runs[1:], axis=0) / count
    name = summary["devices"][0]["name"]
    yield Row("bitshuffle-LZ4 file, each frame", name, streaming, "ms", "2000 a second", 0.5, 1)
    yield Row("the same, with start and set-up", name, whole, "ms", "2000 a second", 0.5, None)


BENCHMARKS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "azint-gpu": lambda bench: beside_pyfai(bench, "gpu"),
    "azint-file": from_file,
    "azint-cpu": lambda bench: beside_pyfai(bench, "cpu"),
}

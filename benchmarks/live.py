"""A detector's stream on loopback: the rate of azint, and the lag of ptycho's picture."""

import json
import os
import socket
import subprocess
import threading
import time
import urllib.request
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

import h5py
import hdf5plugin
import numpy as np
from harness import Bench, Row
from ptycho import simulated_scan

EIGER2_4M = (2162, 2068)
FRAMES = "/entry_1/instrument_1/detector_1/data"
SIDE = 256
FRAMES_A_SECOND = 50e6 / (2 * SIDE**2)
# When a frame was sent, or was flushed to its file.
ArrivalTime = Callable[[int], float]


@contextmanager
def sending(bench: Bench, frames: Path | str, *options: object) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"tcp://127.0.0.1:{free.getsockname()[1]}"
    command = [bench.programs / "beamcl", "simulate", "stream", frames, "-o", address, *options]
    with subprocess.Popen(list(map(str, command)), stderr=subprocess.DEVNULL) as sender:
        try:
            yield address
        finally:
            sender.kill()


def stream_rate(device: str, repeats: int, bench: Bench) -> Iterator[Row]:
    bench.require(device)
    name, random = bench.folder / "eiger.h5", np.random.default_rng(0)
    with h5py.File(name, "w") as file:
        counts = random.poisson(0.5, (20, *EIGER2_4M)).astype("u2")
        stack = file.create_dataset(
            "data", data=counts, chunks=(1, *EIGER2_4M), **hdf5plugin.Bitshuffle()
        )
        megabytes = stack.id.get_storage_size() / 20e6
    options = ["--detector", "Eiger2_4M", "--distance", 0.2, "--poni1", 0.08, "--poni2", 0.08]
    options += ["--wavelength", 1e-10, "--device", device, "--force", "-o"]
    bench.beamcl("azint", name, *options, bench.folder / "file.h5")
    with sending(bench, name, "--repeat", repeats) as address:
        summary = bench.beamcl("azint", address, *options, bench.folder / "stream.h5")
    with h5py.File(bench.folder / "file.h5") as one, h5py.File(bench.folder / "stream.h5") as other:
        error = np.abs(np.tile(one["entry/data/I"], (repeats, 1)) - other["entry/data/I"]).max()
    seconds = summary["timings"]["execute"] / summary["frames"]
    yield Row(
        f"An Eiger2 4M frame of {megabytes:.1f} MB, of a stream of {summary['frames']}",
        summary["devices"][0]["name"],
        1e3 * seconds,
        "ms",
        "a detector at 1 kHz",
        1.0,
        1.0 if device == "gpu" else None,
        float(error),
    )


@contextmanager
def serving(bench: Bench, *arguments: object) -> Iterator[tuple[str, IO[str]]]:
    """A live ptycho's link, and its messages."""
    command = [bench.programs / "beamcl", "ptycho", *arguments, "--device", "gpu", "--serve", 0]
    command += ["--force", "-o", bench.folder / "live.h5"]
    with subprocess.Popen(list(map(str, command)), stderr=subprocess.PIPE, text=True) as run:
        assert run.stderr
        try:
            yield run.stderr.readline().split()[-1], run.stderr
        finally:
            run.kill()


@contextmanager
def live_stream(bench: Bench, scan: Path) -> Iterator[tuple[str, ArrivalTime]]:
    positions = f"{scan}::/entry_1/data_1/translation"
    with (
        sending(bench, f"{scan}::{FRAMES}", "--rate", FRAMES_A_SECOND) as address,
        serving(bench, address, "--positions", positions) as (link, messages),
    ):
        next(line for line in messages if "announces" in line)
        start = time.perf_counter()
        yield link, lambda frame: start + frame / FRAMES_A_SECOND


@contextmanager
def live_file(bench: Bench, scan: Path) -> Iterator[tuple[str, ArrivalTime]]:
    with (
        h5py.File(scan) as whole,
        h5py.File(bench.folder / "live.cxi", "w", libver="latest") as file,
    ):
        frames, stop = whole[FRAMES], threading.Event()
        whole.copy("entry_1", file)
        del file[FRAMES], file["entry_1/data_1/data"]
        growing = file.create_dataset(
            FRAMES,
            (0, SIDE, SIDE),
            frames.dtype,
            maxshape=(None, SIDE, SIDE),
            chunks=(1, SIDE, SIDE),
        )
        file.swmr_mode = True
        flush_times: list[float] = []

        def write() -> None:
            start = time.perf_counter()
            while not stop.wait(0.05):
                written, due = len(growing), int(FRAMES_A_SECOND * (time.perf_counter() - start))
                growing.resize(min(due, len(frames)), axis=0)
                growing[written:] = frames[written : len(growing)]
                growing.flush()
                flush_times.extend([time.perf_counter()] * (len(growing) - written))

        with serving(bench, file.filename, "--follow") as (link, _), ThreadPoolExecutor() as pool:
            writing = pool.submit(write)
            try:
                yield (
                    link,
                    lambda frame: next(iter(flush_times[frame : frame + 1]), time.perf_counter()),
                )
            finally:
                stop.set()
                writing.result()


def picture_lag(source: str, seconds: int, bench: Bench) -> Iterator[Row]:
    """From a frame's sending or writing until a page has fetched a picture with it."""
    bench.require("gpu")
    scan = simulated_scan(bench, SIDE, int(FRAMES_A_SECOND * (seconds + 1)))
    os.sync()
    with {"stream": live_stream, "file": live_file}[source](bench, scan) as (link, arrival):
        start, lags, version = time.perf_counter(), [], 0
        while (now := time.perf_counter() - start) < seconds:
            time.sleep(0.05)
            view = urllib.request.urlopen(f"{link}view?known={version}").read()
            status = json.loads(view[4 : 4 + int.from_bytes(view[:4], "little")])
            version, shown = status["version"], status["figures"].get("frames", 0)
            if now > 0.75 * seconds:
                lags.append(time.perf_counter() - arrival(shown))
    yield Row(
        f"The picture's lag behind a {source} of 50 MB/s, at worst, late in {seconds} s",
        "GPU",
        max(lags),
        "s",
        "one second",
        1.0,
        1.0,
    )


BENCHMARKS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "stream-gpu": partial(stream_rate, "gpu", 500),
    "stream-cpu": partial(stream_rate, "cpu", 20),
    "live": partial(picture_lag, "stream", 20),
    "live-long": partial(picture_lag, "stream", 200),
    "live-file": partial(picture_lag, "file", 20),
    "live-file-long": partial(picture_lag, "file", 200),
}

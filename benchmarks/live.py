"""A detector's stream on loopback: the rate of azint, and the lag of ptycho's picture."""

import json
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np
from harness import Bench, Row
from ptycho import simulated_scan

EIGER2_4M = (2162, 2068)
MEGABYTES_A_SECOND = 50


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


def picture_lag(seconds: int, bench: Bench) -> Iterator[Row]:
    """From a frame's sending until a page has fetched a picture with it."""
    bench.require("gpu")
    rate = 1e6 * MEGABYTES_A_SECOND / (2 * 256**2)
    count = int(rate * (seconds + 1))
    scan = simulated_scan(bench, 256, count)
    with sending(bench, f"{scan}::/entry_1/data_1/data", "--rate", rate) as address:
        command = [
            bench.programs / "beamcl",
            "ptycho",
            address,
            "--device",
            "gpu",
            "--serve",
            "0",
            "--force",
        ]
        command += [
            "--positions",
            f"{scan}::/entry_1/data_1/translation",
            "-o",
            bench.folder / "live.h5",
        ]
        with subprocess.Popen(list(map(str, command)), stderr=subprocess.PIPE, text=True) as run:
            assert run.stderr
            link = run.stderr.readline().split()[-1]
            while "announces" not in run.stderr.readline():
                assert run.poll() is None
            start, lags, version = time.perf_counter(), [], 0
            while (now := time.perf_counter() - start) < seconds:
                time.sleep(0.05)
                view = urllib.request.urlopen(f"{link}view?known={version}").read()
                status = json.loads(view[4 : 4 + int.from_bytes(view[:4], "little")])
                version, shown = status["version"], status["figures"].get("frames", 0)
                if now > 0.75 * seconds:
                    lags.append(time.perf_counter() - start - shown / rate)
            run.kill()
    yield Row(
        f"The picture's lag behind {MEGABYTES_A_SECOND} MB/s, at worst, late in {seconds} s",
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
    "live": partial(picture_lag, 20),
    "live-long": partial(picture_lag, 200),
}

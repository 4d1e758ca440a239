"""Whole commands: the wait for a first result, and how time and memory grow with the input."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir

from harness import Bench, Row
from jobs import JOBS

CACHES = ("BEAMCL_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH")


def cost_of(bench: Bench, name: str, arguments: list[object], caches: str) -> tuple[float, float]:
    """Seconds, and the peak of resident memory in MB."""
    variables = os.environ | {cache: f"{caches}/{cache}" for cache in CACHES}
    command = [bench.programs / "beamcl", name, *arguments, "-o", "out.h5", "--force"]
    start = time.perf_counter()
    # A child of this process would start from its peak.
    done = subprocess.run(
        ["/usr/bin/time", "-f", "%M", *map(str, command)],
        env=variables,
        capture_output=True,
        text=True,
        check=False,
    )
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise RuntimeError(f"{name} failed:\n{done.stderr}")
    return seconds, int(done.stderr.split()[-1]) / 1e3


def commands(bench: Bench) -> Iterator[Row]:
    device = os.environ.get("BEAMCL_DEVICE", "auto")
    for name, job in JOBS.items():
        with tempfile.TemporaryDirectory(dir=bench.folder) as folder, chdir(folder):
            arguments = job(bench, 1)
            (cold, _), *again = (cost_of(bench, name, arguments, folder) for _ in range(4))
            seconds, megabytes = map(statistics.median, zip(*again, strict=True))
            yield Row(f"{name}, with no kernel cached", device, cold, "s", "cached", seconds, None)
            if name == "fresnel1d":
                continue
            arguments = job(bench, 10)
            _, (longer, more) = (cost_of(bench, name, arguments, folder) for _ in range(2))
            yield Row(f"{name}, ten times the input", device, longer, "s", "once", seconds, 10)
            yield Row(f"{name}, ten times the input", device, more, "MB", "once", megabytes, 10)


BENCHMARKS = {"commands": commands}

"""What every benchmark uses: the programs, timers, and the rows of the report."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any


class Unavailable(Exception):
    """A benchmark cannot run on this machine; the message says why."""


@dataclass
class Row:
    """One figure beside its yardstick. Lower is better."""

    name: str
    device: str
    value: float
    unit: str
    yardstick: str
    yardstick_value: float
    must: float | None
    error: float | None = None

    @property
    def ratio(self) -> float:
        return self.value / self.yardstick_value


@dataclass
class Bench:
    """The programs under test, and a folder for their files."""

    programs: Path
    folder: Path

    def beamcl(self, *arguments: object) -> dict[str, Any]:
        command = [str(self.programs / "beamcl"), *map(str, arguments), "--json"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr}")
        summary: dict[str, Any] = json.loads(done.stdout)
        return summary

    def require(self, device_type: str) -> None:
        if all(device["type"] != device_type for device in self.beamcl("devices")["devices"]):
            raise Unavailable(f"no OpenCL {device_type}")


def reference_file(name: str) -> Path:
    path = Path(os.environ.get("BEAMCL_REFERENCE_DATA", "../shared/data")) / name
    if not path.exists():
        raise Unavailable(f"no {path}; set BEAMCL_REFERENCE_DATA")
    return path


def median_seconds(action: Callable[[], object], repeats: int) -> float:
    """The median wall time, after one call to warm up."""
    action()
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def device_seconds(execute: Callable[[], Any], repeats: int) -> float:
    """The median time from a profiled run's first kernel to its last, without the transfers."""
    runs = [execute().profile for _ in range(repeats + 1)][1:]
    spans = [sum(time.seconds for time in run if time.kernel == "(all kernels)") for run in runs]
    return float(statistics.median(spans))

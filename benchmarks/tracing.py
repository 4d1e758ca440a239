"""Rays through a pair of focusing mirrors, beside shadow4."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import Bench, Row, median_seconds

import beamcl

SHADOW4_SECONDS_PER_RAY = 1 / 1.1e5


def kb_pair(device: str, rays: int, bench: Bench) -> Iterator[Row]:
    bench.require(device)
    beamline = beamcl.io.read_trace(Path(__file__).parents[1] / "examples/kb_pair.toml")
    with beamcl.Trace(device=device) as plan:
        plan.configure(**beamline, rays=rays)
        seconds, name = median_seconds(plan.execute, 3), plan.devices[0].name
    found, gold = (
        beamcl.trace(**beamline, rays=20000, device=on).figures["rms_z_m"]
        for on in (device, "reference")
    )
    cores = 1 if device == "gpu" else len(os.sched_getaffinity(0))
    yield Row(
        f"A ray through the KB pair, of {rays:.0e}, with its source and histogram",
        name,
        1e9 * seconds * cores / rays,
        "ns" if device == "gpu" else "ns of one core",
        "shadow4 on one core of an AMD EPYC (stored)",
        1e9 * SHADOW4_SECONDS_PER_RAY,
        1e-9 / SHADOW4_SECONDS_PER_RAY if device == "gpu" else 1 / 20,
        abs(found / gold - 1),
    )


BENCHMARKS = {
    "trace-gpu": partial(kb_pair, "gpu", 4 * 10**9),
    "trace-cpu": partial(kb_pair, "cpu", 10**7),
}

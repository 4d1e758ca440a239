"""2D wavefronts from an undulator to its focus, beside SRW."""

import array
import importlib.util
import os
import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

from harness import Bench, Row, median_seconds

import beamcl

POINTS = 2048
# On one core of an AMD EPYC, for a machine that lacks SRW.
STORED_SECONDS = 1.6


def srw_seconds() -> float:
    """From the slit to the focus, on the same grid. Its source is not counted."""
    from srwpy import srwlib as srw

    lens = srw.srwl_opt_setup_CRL(3, 6.96076e-6, 1 / 299.34, 1, 1e-3, 1e-3, 2e-4, 4, 3e-5, 0, 0)
    optics = [srw.SRWLOptA("r", "a", 5e-4, 5e-4), lens, srw.SRWLOptD(3.98959)]
    steps = [[0, 0, 1, analytic, 0, 1, 1, 1, 1, 0, 0, 0] for analytic in (0, 0, 1)]
    times = []
    for _ in range(3):
        front = srw.SRWLWfr()
        front.allocate(1, POINTS, POINTS)
        front.mesh = srw.SRWLRadMesh(7e3, 7e3, 1, -3e-4, 3e-4, POINTS, -3e-4, 3e-4, POINTS, 36)
        front.Rx = front.Ry = 36
        front.arEx = array.array("f", [1, 0]) * POINTS**2
        start = perf_counter()
        srw.srwl.PropagElecField(front, srw.SRWLOptC(optics, steps))
        times.append(perf_counter() - start)
    return sorted(times)[1]


def undulator_focus(device: str, electrons: float, bench: Bench) -> Iterator[Row]:
    bench.require(device)
    text = (Path(__file__).parents[1] / "examples/undulator_focus.toml").read_text()
    tables: dict[str, Any] = tomllib.loads(text)
    tables["source"] |= {"size_x_um": 30 * electrons, "size_z_um": 5 * electrons}
    with beamcl.Waves(device=device) as plan:
        plan.configure(beamline=tables, points=[POINTS], full_2d=True)
        figures, name = plan.execute().figures, plan.devices[0].name
        seconds = median_seconds(plan.execute, 3) / int(figures["modes"])
    gold = beamcl.waves(beamline=tables, device="reference").figures
    cores = 1 if device == "gpu" else len(os.sched_getaffinity(0))
    is_live = importlib.util.find_spec("srwpy") is not None
    peer = srw_seconds() if is_live else STORED_SECONDS
    yield Row(
        f"A wavefront of {POINTS} x {POINTS} to the focus, of a run's {figures['modes']}",
        name,
        1e3 * seconds * cores,
        "ms" if device == "gpu" else "ms of one core",
        "SRW on one core" + ("" if is_live else " (stored)"),
        1e3 * peer,
        3e-3 / peer if device == "gpu" else 1 / 3,
        abs(figures["fwhm_x_m"] / gold["fwhm_x_m"] - 1),
    )


BENCHMARKS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "waves-gpu": partial(undulator_focus, "gpu", 2),
    "waves-cpu": partial(undulator_focus, "cpu", 0.5),
}

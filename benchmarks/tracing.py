"""Rays through a pair of focusing mirrors, beside shadow4."""

import importlib.util
import math
import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from harness import Bench, Row, median_seconds

import beamcl

# On one core of an AMD EPYC, for a machine that lacks shadow4.
STORED_SECONDS_PER_RAY = 1 / 1.1e5


def shadow4_seconds_per_ray(rays: int = 200_000) -> float:
    from shadow4.beamline.optical_elements.mirrors import s4_ellipsoid_mirror as ellipsoid
    from shadow4.sources.source_geometrical.source_gaussian import SourceGaussian
    from syned.beamline.element_coordinates import ElementCoordinates
    from syned.beamline.shape import Rectangle

    def mirror(p: float, q: float) -> object:
        return ellipsoid.S4EllipsoidMirror(
            boundary_shape=Rectangle(-1, 1, -0.1, 0.1),
            surface_calculation=0,
            is_cylinder=True,
            cylinder_direction=0,
            convexity=1,
            p_focus=p,
            q_focus=q,
            grazing_angle=0.003,
        )

    def run() -> None:
        source = SourceGaussian(
            nrays=rays, sigmaX=30e-6, sigmaZ=5e-6, sigmaXprime=5e-6, sigmaZprime=5e-6
        )
        beam = source.get_beam()
        for optic, p, q, turn in (mirror(50, 0.6), 50, 0, 0), (mirror(50.3, 0.3), 0.3, 0.3, 1):
            place = ElementCoordinates(
                p, q, math.pi / 2 - 0.003, angle_azimuthal=turn * math.pi / 2
            )
            beam = ellipsoid.S4EllipsoidMirrorElement(optic, place, input_beam=beam).trace_beam()[0]
        assert math.isclose(beam.get_column(1, nolost=1).std(), 60e-9, rel_tol=0.02)

    return median_seconds(run, 3) / rays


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
    is_live = importlib.util.find_spec("shadow4") is not None
    peer = shadow4_seconds_per_ray() if is_live else STORED_SECONDS_PER_RAY
    yield Row(
        f"A ray through the KB pair, of {rays:.0e}, with its source and histogram",
        name,
        1e9 * seconds * cores / rays,
        "ns" if device == "gpu" else "ns of one core",
        "shadow4 on one core" + ("" if is_live else " (stored)"),
        1e9 * peer,
        1e-9 / peer if device == "gpu" else 1 / 20,
        abs(found / gold - 1),
    )


BENCHMARKS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "trace-gpu": partial(kb_pair, "gpu", 4 * 10**9),
    "trace-cpu": partial(kb_pair, "cpu", 10**7),
}

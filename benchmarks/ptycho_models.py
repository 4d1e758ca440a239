"""Ptychography's models beside the plain iteration, and RAAR beside ADMM."""

from collections.abc import Callable, Iterator
from pathlib import Path

import h5py
import numpy as np
from harness import Bench, Row
from ptycho import measured_star, reconstruct, simulated_scan

TRANSLATION = "entry_1/sample_1/geometry_1/translation"


def with_wrong_positions(scan: Path) -> Path:
    """Off by a few hundredths of the scan's step, which gives every fraction of a pixel."""
    copy = scan.with_name("wrong_" + scan.name)
    copy.write_bytes(scan.read_bytes())
    with h5py.File(copy, "a") as file:
        places = file[TRANSLATION][()]
        step = np.ptp(places[:, 0]) / len(places) ** 0.5
        file[TRANSLATION][:] = places + np.random.default_rng(0).normal(0, step / 30, places.shape)
    return copy


def models(bench: Bench) -> Iterator[Row]:
    bench.require("gpu")
    scan = with_wrong_positions(simulated_scan(bench, 256, 1600))
    plain = reconstruct(bench, scan, "gpu")
    for options, modes, must in [
        ("--modes 2", 2, 1.2),
        ("--modes 4", 4, 1.2),
        ("--subpixel", 1, None),
        ("--refine-positions", 1, 2.5),
        ("--background", 1, None),
        ("--likelihood poisson", 1, None),
        ("--algorithm raar", 1, None),
        ("--near-field --focus-distance 1e-3", 1, None),
    ]:
        seconds = reconstruct(bench, scan, "gpu", *options.split())["seconds_per_iteration"]
        name = f"iteration of one mode, 1600 x 256^2, {options}"
        yield Row(
            name,
            plain["devices"][0]["name"],
            1e3 * seconds / modes,
            "ms",
            "plain",
            1e3 * plain["seconds_per_iteration"],
            must,
        )


def raar(bench: Bench) -> Iterator[Row]:
    """The time that each takes to bring the measured star to a residual."""
    scan, probe = measured_star()
    runs = {}
    for name, options in {
        "ADMM": (),
        "RAAR": ("--algorithm", "raar"),
        "ADMM, final beta 3": ("--final-beta", 3),
    }.items():
        for iterations in (25, 50, 100, 200):
            run = reconstruct(
                bench, scan, "auto", "--probe", probe, "--iterations", iterations, *options
            )
            runs[name, iterations] = run
            took = 1e3 * iterations * run["seconds_per_iteration"]
            yield Row(
                f"{name}: residual after {iterations} iterations, {took:.1f} ms",
                run["devices"][0]["name"],
                run["residual"],
                "",
                "ADMM",
                runs["ADMM", iterations]["residual"],
                None,
            )


BENCHMARKS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "ptycho-models": models,
    "ptycho-raar": raar,
}

"""The default reconstruction's image, and the time to reach Pty-Chi's."""

import importlib.util
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import ptychi_runs
from harness import Bench, Row
from ptycho import measured_star
from ptycho_scans import SCANS, Scan, Solution, score, simulated

import beamcl


class Target(NamedTuple):
    must: float
    # Of Pty-Chi 2.2 on an H200, for where it cannot run.
    peer_score: float
    peer_seconds: float


TARGETS = {
    "star": Target(0.1076, 0.1073, 26),
    "star_modes": Target(0.0875, 0.0887, 30),
    "bright": Target(0.06, 0.127, 14),
    "dim": Target(0.52, 0.487, 15),
    "strong": Target(0.02, 0.074, 13),
    "real": Target(0.15, 0.226, 16),
    "flicker": Target(0.08, 0.141, 42),
    "large": Target(0.105, 0.146, 21),
}
EPOCH_MARKS = [5, 20, 60, 200]
# Pty-Chi stops at the first mark after this time.
PEER_SECONDS = 12
ITERATION_MARKS = [8, 12, 16, 20, 24, 32, 40, 48, 64, 80, 100, 128, 160, 200, 300, 500]
LEAST_TIMES_SOONER = 30
MEAN_TIMES_SOONER = 100


def solve(scan: Scan, device: str, **settings: Any) -> tuple[float, float]:
    """The score, and the seconds of the iterations alone, as for Pty-Chi."""
    if scan.truth is None:
        settings["likelihood"] = "amplitude"
    times: list[float] = []
    result = beamcl.ptycho(
        scan.counts,
        scan.positions,
        probe=scan.probe,
        modes=scan.modes,
        refine_positions=scan.refine,
        device=device,
        progress=lambda _: times.append(time.perf_counter()),
        **settings,
    )
    solution = Solution(result.object, result.probe, result.positions, result.gains)
    return score(scan, solution), (times[-1] - times[0]) * len(times) / (len(times) - 1)


def best_of_peer(scan: Scan, on_gpu: bool) -> tuple[float, float]:
    """The score and seconds of the better way to batch the frames."""
    next(ptychi_runs.solve(scan, False, on_gpu, [1]))
    ends = []
    for is_compact in (False, True):
        for seconds, solution in ptychi_runs.solve(scan, is_compact, on_gpu, EPOCH_MARKS):
            end = score(scan, solution), seconds
            if seconds > PEER_SECONDS:
                break
        ends.append(end)
    return min(ends)


def duel(device: str, bench: Bench) -> Iterator[Row]:
    bench.require(device)
    label = next(each.name for each in beamcl.devices() if each.type == device)
    # On a CPU, Pty-Chi would take hours to converge.
    can_run_peer = device == "gpu" and importlib.util.find_spec("ptychi") is not None
    peer = "Pty-Chi" if can_run_peer else "Pty-Chi on an H200 (stored: it does not run here)"
    time_ratios = []
    for name, make_scan in SCANS.items():
        scan, (must, peer_score, peer_seconds) = make_scan(), TARGETS[name]
        if can_run_peer:
            peer_score, peer_seconds = best_of_peer(scan, on_gpu=True)
        unit = "residual" if scan.truth is None else "error"
        own_score = solve(scan, device)[0]
        yield Row(
            f"{name}, by default", label, own_score, unit, peer, peer_score, must / peer_score
        )
        runs = (solve(scan, device, iterations=count, tolerance=0) for count in ITERATION_MARKS)
        seconds = next((own for found, own in runs if found <= 1.01 * peer_score), float("inf"))
        time_ratios.append(seconds / peer_seconds)
        limit = 1 / LEAST_TIMES_SOONER if device == "gpu" else None
        yield Row(f"{name}, to Pty-Chi's image", label, seconds, "s", peer, peer_seconds, limit)
    if device == "gpu":
        mean = statistics.geometric_mean(time_ratios)
        yield Row("times' geometric mean", label, mean, "", peer, 1, 1 / MEAN_TIMES_SOONER)


def likelihoods(bench: Bench) -> Iterator[Row]:
    """Poisson's against the amplitude's, on any device."""
    label = "the default device"
    names = ("poisson", "amplitude")
    weak = partial(simulated, size=64, side=24, step=4, photons=5e3, phase=0.2)
    for name in ("bright", "dim", "weak"):
        scan = weak() if name == "weak" else SCANS[name]()
        poisson, amplitude = (solve(scan, "auto", likelihood=each)[0] for each in names)
        yield Row(f"{name}, Poisson", label, poisson, "error", "amplitude", amplitude, None)
    star, probe = measured_star()
    run = ("ptycho", star, "--probe", probe, "--frc", "-o", bench.folder / "frc.h5", "--force")
    poisson, amplitude = (bench.beamcl(*run, "--likelihood", x)["resolution_pixels"] for x in names)
    yield Row("star's resolution, Poisson", label, poisson, "pixels", "amplitude", amplitude, None)


BENCHMARKS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "ptycho-duel": partial(duel, "gpu"),
    "ptycho-likelihoods": likelihoods,
    "ptycho-images-cpu": partial(duel, "cpu"),
}

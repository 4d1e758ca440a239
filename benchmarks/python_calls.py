"""What a call from Python costs beyond the C++ call inside it."""

import statistics
import time
from collections.abc import Callable, Iterator

import numpy as np
from harness import Bench, Row

import beamcl


def execute_overhead(_: Bench) -> Iterator[Row]:
    random = np.random.default_rng(0)
    frames = random.poisson(20, (4, 64, 64)).astype("uint16")
    extra = []
    with beamcl.Ptycho() as solver:
        # A run that warned would time the logging too.
        positions, probe = random.integers(0, 9, (4, 2)), np.ones((64, 64), "c8")
        solver.configure(frames, positions, probe=probe, iterations=1, tolerance=0)
        for _call in range(2000):
            start = time.perf_counter()
            inside = solver.execute(frames).seconds
            extra.append(time.perf_counter() - start - inside)
        device = solver.devices[0].name
    yield Row(
        "execute, Python's share", device, 1e6 * statistics.median(extra), "us", "limit", 100, 1
    )


BENCHMARKS: dict[str, Callable[[Bench], Iterator[Row]]] = {"python-call": execute_overhead}

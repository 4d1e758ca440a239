"""The NUFFT beside cuFINUFFT on a GPU, and beside FINUFFT on a CPU, at equal measured error."""

import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from harness import Bench, Row, Unavailable, device_seconds, median_seconds
from numpy.typing import NDArray

import beamcl

# cuFINUFFT 2.5.1 on an H200, by size, tolerance and type.
STORED_SECONDS = {
    (2048, 1e-3): (0.78e-3, 0.40e-3),
    (2048, 1e-5): (1.28e-3, 0.49e-3),
    (512, 1e-3): (1.66e-3, 0.59e-3),
    (512, 1e-5): (3.59e-3, 0.78e-3),
}


def radial_points(spokes: int, samples: int) -> NDArray[Any]:
    angles = np.arange(spokes)[:, None] * np.pi / spokes
    radii = (np.arange(samples) - samples // 2) * 2 * np.pi / samples
    return np.stack([radii * np.sin(angles), radii * np.cos(angles)], -1).reshape(-1, 2)


def clustered_points(count: int) -> NDArray[Any]:
    """Sixteen Gaussian clouds, 0.02 radians wide."""
    random = np.random.default_rng(1)
    centres = random.uniform(-3, 3, (16, 2))
    return np.asarray(centres[random.integers(16, size=count)] + random.normal(0, 0.02, (count, 2)))


@dataclass
class Case:
    size: int
    points: NDArray[Any]
    coils: int
    type: int

    def __post_init__(self) -> None:
        shape = (len(self.points),) if self.type == 1 else (self.size, self.size)
        parts = np.random.default_rng(0).standard_normal((self.coils, *shape, 2), "float32")
        self.data = parts.view("complex64")[..., 0]

    def __str__(self) -> str:
        return f"type {self.type}, {self.size}^2, {len(self.points)} points x {self.coils}"

    def plan(self, device: str, **options: Any) -> beamcl.Nufft:
        plan = beamcl.Nufft(device=device, profile=True)
        plan.configure(self.data, self.points, type=self.type, shape=(self.size,) * 2, **options)
        return plan

    def exact(self, device: str) -> NDArray[Any]:
        return self.plan(device, precision="double").execute(self.data).transformed

    def measure(self, device: str, **options: Any) -> tuple[float, NDArray[Any]]:
        plan = self.plan(device, **options)
        seconds = device_seconds(lambda: plan.execute(self.data), 15 if device == "gpu" else 3)
        return seconds, plan.execute(self.data).transformed


def error_of(result: NDArray[Any], exact: NDArray[Any]) -> float:
    return float(np.linalg.norm(result.reshape(exact.shape) - exact) / np.linalg.norm(exact))


def cufinufft_run(case: Case, tolerance: float) -> tuple[str, float, NDArray[Any] | None]:
    try:
        import cufinufft
        import cupy
    except (ImportError, OSError):
        seconds = STORED_SECONDS[case.size, tolerance][case.type - 1]
        return "cuFINUFFT on an H200 (stored: it does not run here)", seconds, None
    data = cupy.asarray(case.data)

    def with_method(method: int) -> tuple[str, float, NDArray[Any]]:
        shape = (case.size,) * 2
        plan = cufinufft.Plan(
            case.type, shape, case.coils, tolerance, dtype="complex64", gpu_method=method
        )
        plan.setpts(*cupy.asarray(np.ascontiguousarray(case.points.T, "float32")))
        result = plan.execute(data)

        def ten_runs() -> None:
            for _ in range(10):
                plan.execute(data, result)
            cupy.cuda.Device().synchronize()

        return f"cuFINUFFT, method {method}", median_seconds(ten_runs, 5) / 10, result.get()

    # Its default is not always its quickest.
    return min(map(with_method, (1, 2, 3) if case.type == 1 else (1, 2)), key=lambda run: run[1])


def finufft_run(case: Case, tolerance: float) -> tuple[str, float, NDArray[Any] | None]:
    import finufft

    plan = finufft.Plan(case.type, (case.size,) * 2, case.coils, tolerance, dtype="complex64")
    plan.setpts(*np.ascontiguousarray(case.points.T, "float32"))
    return "FINUFFT", median_seconds(lambda: plan.execute(case.data), 3), plan.execute(case.data)


def beside_peer(device: str, tolerances: list[float]) -> Iterator[Row]:
    peer = cufinufft_run if device == "gpu" else finufft_run
    for (size, spokes, samples, coils), kind in product(
        [(2048, 2048, 2048, 1), (512, 804, 1024, 12)], (1, 2)
    ):
        # The peers take float32 points, so all get the same rounded ones.
        case = Case(
            size, radial_points(spokes, samples).astype("float32").astype("float64"), coils, kind
        )
        exact = case.exact(device)
        for tolerance in tolerances:
            name, peer_seconds, peer_result = peer(case, tolerance)
            peer_error = tolerance if peer_result is None else error_of(peer_result, exact)
            seconds, result = case.measure(device, tolerance=peer_error)
            yield Row(
                f"{case}, {tolerance:g}",
                beamcl.Nufft(device=device).devices[0].name,
                1e3 * seconds,
                "ms",
                f"{name}, with an error of {peer_error:.1e}",
                1e3 * peer_seconds,
                None,
                error_of(result, exact),
            )


def on_gpu(bench: Bench) -> Iterator[Row]:
    bench.require("gpu")
    rows = list(beside_peer("gpu", [1e-3, 1e-5]))
    yield from rows
    own = statistics.geometric_mean(row.value for row in rows)
    peer = statistics.geometric_mean(row.yardstick_value for row in rows)
    yield Row("geometric mean of the eight", rows[0].device, own, "ms", "cuFINUFFT", peer, 1)


def on_cpu(bench: Bench) -> Iterator[Row]:
    bench.require("cpu")
    try:
        yield from beside_peer("cpu", [1e-3])
    except ImportError as error:
        raise Unavailable(str(error)) from error


def balance(bench: Bench) -> Iterator[Row]:
    bench.require("gpu")
    device = beamcl.Nufft(device="gpu").devices[0].name
    for name, points in [
        ("radial", radial_points(2048, 2048)),
        ("clustered", clustered_points(2048**2)),
    ]:
        for case in (Case(2048, points, 1, kind) for kind in (1, 2)):
            seconds, result = case.measure("gpu", tolerance=1e-3)
            equal_seconds, _ = case.measure("gpu", tolerance=1e-3, equal_tiles=True)
            error = error_of(result, case.exact("gpu"))
            yield Row(
                f"{case}, {name}",
                device,
                1e3 * seconds,
                "ms",
                "equal tiles",
                1e3 * equal_seconds,
                None,
                error,
            )


BENCHMARKS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "nufft-gpu": on_gpu,
    "nufft-balance": balance,
    "nufft-cpu": on_cpu,
}

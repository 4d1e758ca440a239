"""Fresnel sums beside a plain loop on a CPU, a plain kernel on a GPU, and each other."""

import ctypes
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from harness import Bench, Row, median_seconds
from numpy.typing import NDArray

import beamcl

# The distance and the window's half-width, in cm. At wide angles, waves are not separable.
NARROW, WIDE = (1e4, 0.5), (100.0, 0.5)


def make_rays(count: int) -> NDArray[Any]:
    """In one plane, at 1 keV, 100 um rms, with all three components."""
    random = np.random.default_rng(0)
    rays = np.zeros((count, 18))
    rays[:, [0, 2]] = random.normal(0, 0.01, (count, 2))
    rays[:, [4, 9, 10, 12]] = 1, 1, 5.0677e7, 3000
    rays[:, [6, 7, 8, 13, 14, 15, 16, 17]] = random.normal(size=(count, 8))
    return rays


def image(side: int, geometry: tuple[float, float]) -> dict[str, Any]:
    distance, reach = geometry
    return {"distance": distance, "pixels": (side, side), "window": (-reach, reach) * 2}


def error_of(found: NDArray[Any], exact: NDArray[Any], peak: float) -> float:
    return float(abs(found - exact).max() / peak)


def sampled_error(
    field: NDArray[Any], rays: NDArray[Any], geometry: tuple[float, float], device: str
) -> float:
    """At 32 x 32 pixels, against the direct sum in double precision."""
    exact = beamcl.fresnel2d(
        rays, **image(32, geometry), method="direct", tolerance=1e-9, device=device
    )
    step = len(field) // 32
    return error_of(field[::step, ::step], exact.field, abs(field).max())


def time_direct(
    rays: NDArray[Any],
    side: int,
    geometry: tuple[float, float],
    device: str,
    tolerance: float = 1e-5,
) -> tuple[str, float, float]:
    """The device's name, the seconds from rays on it to the image on the host, and the error."""
    plan = beamcl.Fresnel2d(device=device)
    plan.configure(rays, **image(side, geometry), method="direct", tolerance=tolerance)
    seconds = median_seconds(plan.execute, 5)
    return (
        plan.devices[0].name,
        seconds,
        sampled_error(plan.execute().field, rays, geometry, device),
    )


def direct_on_gpu(bench: Bench) -> Iterator[Row]:
    bench.require("gpu")
    for side, count, required in [(512, 65536, 5e11), (32, 2048**2, 3e11)]:
        rays = make_rays(count)
        pairs = count * side**2
        _, in_double, _ = time_direct(rays, side, WIDE, "gpu", 1e-9)
        for angles, geometry in {"narrow": NARROW, "wide": WIDE}.items():
            device, seconds, error = time_direct(rays, side, geometry, "gpu")
            name = f"{side}^2 pixels from {count} rays, {angles}: {pairs / seconds:.2e} pairs/s"
            yardstick = "every pair in double precision"
            yield Row(
                name,
                device,
                1e3 * seconds,
                "ms",
                yardstick,
                1e3 * in_double,
                round(pairs / required / in_double, 2),
                error,
            )


def fast_on(device: str) -> Callable[[Bench], Iterator[Row]]:
    def benchmark(bench: Bench) -> Iterator[Row]:
        bench.require(device)
        rays = make_rays(2048**2)
        plan = beamcl.Fresnel2d(device=device)

        def host_to_host() -> NDArray[Any]:
            plan.configure(rays, **image(2048, NARROW), method="fast", tolerance=1e-5)
            return plan.execute().field

        seconds = median_seconds(host_to_host, 3)
        error = sampled_error(host_to_host(), rays, NARROW, device)
        _, part, _ = (
            time_direct(rays[:2048], 512, NARROW, device)
            if device == "cpu"
            else time_direct(rays[:65536], 2048, NARROW, device)
        )
        direct = part * (2048 * 16 if device == "cpu" else 64)
        name = "fast, 2048^2 rays to 2048^2 pixels, host to host with the set-up"
        must = round(1 / direct, 2) if device == "gpu" else None
        yield Row(
            name,
            plan.devices[0].name,
            seconds,
            "s",
            "direct, scaled from a part",
            direct,
            must,
            error,
        )

    return benchmark


def direct_on_cpu(bench: Bench) -> Iterator[Row]:
    bench.require("cpu")
    library = bench.folder / "plain_fresnel.so"
    source = Path(__file__).with_name("plain_fresnel.c")
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", library, "-lm"], check=True)
    plain = ctypes.CDLL(str(library)).plain_fresnel
    pointer, size = ctypes.c_void_p, ctypes.c_size_t
    plain.argtypes = (pointer, size, ctypes.c_double, pointer, size, pointer, size, pointer)
    rays, side, few = make_rays(16384), 256, 128
    cores = beamcl.Fresnel2d(device="cpu").devices[0].compute_units

    def plain_seconds(distance: float, reach: float) -> float:
        places, field = np.linspace(-reach, reach, side), np.zeros((side, side, 6))
        lattice = (places.ctypes.data, side) * 2
        return median_seconds(
            lambda: plain(rays.ctypes.data, few, distance, *lattice, field.ctypes.data), 3
        )

    for angles, geometry in {"narrow": NARROW, "wide": WIDE}.items():
        device, seconds, error = time_direct(rays, side, geometry, "cpu")
        own = 1e9 * seconds * cores / (len(rays) * side**2)
        peer = 1e9 * plain_seconds(*geometry) / (few * side**2)
        yield Row(
            f"a pair on one core, {angles}", device, own, "ns", "a plain loop", peer, 0.1, error
        )


def one_dimension(bench: Bench) -> Iterator[Row]:
    bench.require("gpu")
    count = 262144
    random = np.random.default_rng(0)
    sources, targets = np.sort(random.uniform(-5e-4, 5e-4, (2, count)))
    field = random.normal(size=(count, 2)) @ [1, 1j]
    plan = beamcl.Propagate1d(device="gpu")

    def measure(**options: Any) -> tuple[float, NDArray[Any]]:
        plan.configure(field, sources, targets, energy=8, distance=1, **options)
        return median_seconds(lambda: plan.execute(field), 5), plan.execute(field).propagated

    in_double, exact = measure(method="direct", tolerance=1e-9)
    for method, required in {"direct": 0.2, "fast": 0.02}.items():
        seconds, found = measure(method=method, tolerance=1e-5)
        name = f"{count} random points to as many, {method}"
        must, error = round(required / in_double, 3), error_of(found, exact, abs(exact).max())
        yield Row(
            name,
            plan.devices[0].name,
            1e3 * seconds,
            "ms",
            "direct in double precision",
            1e3 * in_double,
            must,
            error,
        )


BENCHMARKS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "fresnel-direct": direct_on_gpu,
    "fresnel-fast": fast_on("gpu"),
    "fresnel-1d": one_dimension,
    "fresnel-cpu-direct": direct_on_cpu,
    "fresnel-cpu-fast": fast_on("cpu"),
}

"""A simulated job for each command. Each writes its inputs here, and gives its arguments.

`scale` multiplies the size of the input.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from harness import Bench
from iterative import radial_scan
from numpy.typing import NDArray

import beamcl

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


def saved(name: str, array: NDArray[Any]) -> str:
    np.save(name, array)
    return f"{name}.npy"


def balls(side: int, spread: float) -> NDArray[np.float64]:
    """A cluster, seen from above."""
    y, x = (np.indices((side, side)) - side // 2) / (side * spread)
    places = np.random.default_rng(3).uniform([-1, -1, 0.3], [1, 1, 0.7], (9, 3))
    return np.asarray(
        np.sum([np.sqrt((r**2 - (x - a) ** 2 - (y - b) ** 2).clip(0)) for a, b, r in places], 0)
    )


def ptycho(bench: Bench, scale: int) -> list[object]:
    bench.beamcl("simulate", "ptycho", "-o", "scan.cxi", "--frames", 256 * scale, "--force")
    return ["scan.cxi", "--iterations", 20, "--tolerance", 0]


def powder_frames(count: int, displacement: NDArray[Any] | float = 0) -> str:
    radii = np.hypot(*(np.indices((1000, 1000)) + displacement - 499.5)) / 1000
    q = np.sin(np.arctan(radii) / 2)
    peaks = sum(
        np.exp(-(((q - 0.05 * np.sqrt(n)) / 8e-4) ** 2)) / n for n in (3, 4, 8, 11, 12, 16, 19, 20)
    )
    frame = np.random.default_rng(0).poisson(5 + 300 * peaks).astype("uint16")
    return saved("frames", np.broadcast_to(frame, (count, 1000, 1000)))


def azint(bench: Bench, scale: int) -> list[object]:
    return [
        powder_frames(20 * scale),
        "--fit2d",
        100,
        500,
        500,
        0,
        0,
        "--pixel1",
        1e-4,
        "--wavelength",
        5e-11,
    ]


def undistort(bench: Bench, scale: int) -> list[object]:
    dx, dy = 20 * np.sin(np.indices((1000, 1000)) / 150)
    frames = powder_frames(5 * scale, np.array([dy, dx]))
    return [frames, "--displacement-x", saved("dx", dx), "--displacement-y", saved("dy", dy)]


def radon(bench: Bench, scale: int) -> list[object]:
    volume = np.broadcast_to(balls(256, 0.24).astype("float32") / 150, (16 * scale, 256, 256))
    return [saved("volume", volume), "--angles", saved("angles", np.arange(360) / 2)]


def tomo(bench: Bench, scale: int) -> list[object]:
    angles = np.arange(360) / 2
    lines = beamcl.radon(balls(256, 0.24)[None] / 150, angles, device="reference").sinograms[0]
    counts = np.random.default_rng(0).poisson(3e4 * np.exp(-lines)).astype("uint16")
    frames = saved("projections", np.broadcast_to(counts[:, None], (360, 16 * scale, 256)))
    flats = saved("flats", np.full((16 * scale, 256), 3e4))
    return [frames, "--flats", flats, "--angles", saved("angles", angles)]


def fft(bench: Bench, scale: int) -> list[object]:
    side = round(256 * scale**0.5 / 16) * 16
    return [saved("image", balls(side, 0.05).astype("float32"))]


def nufft(bench: Bench, scale: int) -> list[object]:
    points = np.random.default_rng(0).uniform(-np.pi, np.pi, (200_000 * scale, 2))
    values = np.sinc(20 * points[:, 0]) * np.sinc(10 * points[:, 1])
    return [
        saved("values", values.astype("complex64")),
        "--points",
        saved("points", points),
        "--shape",
        256,
        256,
    ]


def mri(bench: Bench, scale: int) -> list[object]:
    names = {
        name: saved(name, array) for name, array in radial_scan((128, 128), 24 * scale, 256).items()
    }
    return [
        names["kspace"],
        "--trajectory",
        names["trajectory"],
        "--sensitivities",
        names["sensitivities"],
        "--tv",
        0.02,
    ]


def cdi(bench: Bench, scale: int) -> list[object]:
    pattern = np.fft.fftshift(abs(np.fft.fft2(balls(128, 0.1))) ** 2)
    counts = np.random.default_rng(0).poisson(1e9 * pattern / pattern.sum())
    counts[63:66, 63:66] = -1
    return [saved("pattern", counts), "--positive", "--starts", 4 * scale]


def fresnel2d(bench: Bench, scale: int) -> list[object]:
    """Rays of 1 keV in phase, behind a round hole."""
    count = 20_000 * scale
    hole = (
        0.005
        * np.sqrt(np.arange(count) / count)
        * np.exp(1j * np.pi * (3 - 5**0.5) * np.arange(count))
    )
    records = np.zeros(count, [("before", "<i4"), ("ray", "<f8", 18), ("after", "<i4")])
    records["before"] = records["after"] = 144
    records["ray"][:, [0, 2]] = np.c_[hole.real, hole.imag]
    records["ray"][:, [4, 6, 9, 10]] = 1, 1, 1, 5.0677e7
    Path("begin.dat").write_bytes(
        np.array([12, 18, count, 0, 12], "<i4").tobytes() + records.tobytes()
    )
    return ["begin.dat", "--distance", 50, "--pixels", 128, 128, "--window", *[-0.008, 0.008] * 2]


def propagate1d(bench: Bench, scale: int) -> list[object]:
    places = saved("places", np.linspace(-1e-4, 1e-4, 20_000 * scale))
    slit = saved("slit", (abs(np.load(places)) < 4e-5).astype("complex64"))
    return [slit, "--sources", places, "--targets", places, "--energy", 10, "--distance", 2]


def fresnel1d(bench: Bench, scale: int) -> list[object]:
    """It has no input to scale."""
    return [EXAMPLES / "ten_beryllium_lenses.toml"]


JOBS: dict[str, Callable[[Bench, int], list[object]]] = {
    job.__name__: job
    for job in (
        ptycho,
        azint,
        undistort,
        tomo,
        radon,
        fft,
        nufft,
        mri,
        cdi,
        fresnel2d,
        propagate1d,
        fresnel1d,
    )
}

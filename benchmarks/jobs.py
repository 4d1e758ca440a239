"""A simulated job for each command. Each writes its inputs here, and gives its arguments.

`scale` multiplies the size of the input.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import samples
from harness import Bench
from iterative import radial_scan
from numpy.typing import NDArray

import beamcl

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


def saved(name: str, array: NDArray[Any]) -> str:
    np.save(name, array)
    return f"{name}.npy"


def ptycho(bench: Bench, scale: int) -> list[object]:
    bench.beamcl("simulate", "ptycho", "-o", "scan.cxi", "--frames", 256 * scale, "--force")
    return ["scan.cxi", "--algorithm", "admm", "--iterations", 20, "--tolerance", 0]


def powder_frames(count: int, displacement: NDArray[Any] | float = 0) -> str:
    frame = (
        np.random.default_rng(0).poisson(samples.powder_rings(1000, displacement)).astype("uint16")
    )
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
    volume = np.broadcast_to(
        samples.balls(256, 0.24).astype("float32") / 150, (16 * scale, 256, 256)
    )
    return [saved("volume", volume), "--angles", saved("angles", np.arange(360) / 2)]


def tomo(bench: Bench, scale: int) -> list[object]:
    angles = np.arange(360) / 2
    lines = beamcl.radon(
        samples.balls(256, 0.24)[None] / 150, angles, device="reference"
    ).sinograms[0]
    counts = np.random.default_rng(0).poisson(3e4 * np.exp(-lines)).astype("uint16")
    frames = saved("projections", np.broadcast_to(counts[:, None], (360, 16 * scale, 256)))
    flats = saved("flats", np.full((16 * scale, 256), 3e4))
    return [frames, "--flats", flats, "--angles", saved("angles", angles)]


def fft(bench: Bench, scale: int) -> list[object]:
    side = round(256 * scale**0.5 / 16) * 16
    return [saved("image", samples.balls(side, 0.05).astype("float32"))]


def nufft(bench: Bench, scale: int) -> list[object]:
    points, values = samples.rectangle_spectrum(200_000 * scale)
    return [saved("values", values), "--points", saved("points", points), "--shape", 256, 256]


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
    counts = samples.cluster_pattern()
    counts[63:66, 63:66] = -1
    return [saved("pattern", counts), "--positive", "--starts", 4 * scale]


def fresnel2d(bench: Bench, scale: int) -> list[object]:
    rays = samples.write_rays_behind_a_hole("begin.dat", 20_000 * scale)
    return [rays, "--distance", 50, "--pixels", 128, 128, "--window", *[-0.008, 0.008] * 2]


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

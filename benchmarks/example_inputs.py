"""Simulates the files that the manual's examples read: example_inputs.py PROGRAMS EMPTY_FOLDER."""

import sys
from contextlib import chdir
from pathlib import Path

import crystal
import h5py
import multislice
import numpy as np
import samples
import tifffile
from harness import Bench
from iterative import radial_scan
from jobs import EXAMPLES
from ptycho_scans import Solution, model_counts
from scipy import ndimage

import beamcl

PONI = """poni_version: 2.1
Detector: Detector
Detector_config: {"pixel1": 0.0001, "pixel2": 0.0001, "max_shape": [500, 500], "orientation": 3}
Distance: 0.05
Poni1: 0.025
Poni2: 0.025
Rot1: 0
Rot2: 0
Rot3: 0
Wavelength: 5e-11
"""
noise = np.random.default_rng(0)


def write_ptychography(bench: Bench) -> None:
    bench.beamcl("simulate", "ptycho", "--size", "64", "-o", "scan.cxi")
    scan = beamcl.io.read_ptycho("scan.cxi")
    np.save("probe", scan.probe)
    np.save("raw_frames", np.pad(scan.frames, ((0, 0), (9, 3), (2, 14))))
    np.savetxt("stage.txt", 1e6 * scan.metadata["positions"][:, ::-1])
    np.save("frames", scan.frames[:8])
    np.save("flat", 100 + scan.frames.mean(axis=0))


def write_electrons() -> None:
    """A flake of two kinds of atoms, scanned at 20 degrees to the detector."""
    turned = (np.indices((16, 16)).reshape(2, -1).T @ [1, 1j]) * np.exp(1j * np.radians(20))
    positions = 30 + np.c_[turned.real, turned.imag] * 0.9 * 64 / crystal.FIELD
    rows, columns = np.indices((180, 180))
    sites = (rows % 8 == 0) & (columns % 8 == 0) & (np.hypot(rows - 78, columns - 96) < 30)
    phase = 5 * ndimage.gaussian_filter(sites * (1.0 + ((rows + columns) % 16 == 0)), 1.1)
    probe = multislice.electron_probe(64, 100)[None]
    mean = model_counts(Solution(np.exp(1j * phase), probe / np.linalg.norm(probe), positions))
    np.save("flake", noise.poisson(1e6 * mean).astype("uint16").reshape(16, 16, 64, 64))


def write_powder() -> None:
    Path("geometry.poni").write_text(PONI)
    Path("scan").mkdir()
    dx, dy = 10 * np.sin(np.indices((500, 500)) / 75)
    images = dict.fromkeys(["image.tif", "scan/0.tif", "scan/1.tif"], samples.powder_rings(500))
    images["warped.tif"] = samples.powder_rings(500, np.array([dy, dx]))
    for name, counts in images.items():
        tifffile.imwrite(name, noise.poisson(counts).astype("uint16"))
    np.save("dx", dx)
    np.save("dy", dy)
    np.save("mask", np.hypot(*(np.indices((500, 500)) - 249.5)) < 12)
    np.save("map", noise.poisson(np.broadcast_to(samples.powder_rings(500), (2, 3, 500, 500))))
    for name, turn in [("left", 0.3), ("right", -0.3)]:
        Path(f"{name}.poni").write_text(PONI.replace("Rot1: 0", f"Rot1: {turn}"))
        tifffile.imwrite(f"{name}.tif", noise.poisson(samples.powder_rings(500)).astype("uint16"))


def write_calibrant() -> None:
    """Lanthanum hexaboride at 25 keV, on a tilted detector with a beamstop and a few spots."""
    squares = np.unique((np.indices((7, 7, 7)) ** 2).sum(axis=0))[1:36]
    rings = 2 * np.arcsin(0.49594 / (2 * 4.156826) * np.sqrt(squares))
    rows, columns = np.indices((400, 440))
    for name, distance in [("lab6.tif", 0.1), ("lab6_far.tif", 0.15)]:
        geometry = beamcl.Integrator(pixel1=2e-4)
        geometry.setFit2D(1e3 * distance, 180.4, 215.7, 10, 30)
        angles = geometry.twoThetaArray(rows.shape)
        counts = 30 + 400 * np.exp(-(((angles[..., None] - rings) * distance / 3e-4) ** 2)).sum(-1)
        for row, column in noise.integers(0, 400, (9, 2)):
            counts += 5000 * np.exp(-((rows - row) ** 2 + (columns - column) ** 2) / 6)
        counts[
            (np.hypot(rows - 215, columns - 180) < 14) | ((abs(columns - 180) < 5) & (rows > 215))
        ] /= 20
        tifffile.imwrite(name, noise.poisson(counts).astype("uint16"))


def write_diffraction_scan() -> None:
    """Frames of 16 x 16 at 37 angles and 32 positions, of a disc with one ring."""
    offsets = np.arange(32) - 15.5 - 5 * np.cos(np.radians(np.arange(0, 181, 5)))[:, None]
    ring = abs(np.hypot(*np.indices((16, 16))) - 8) < 1
    np.save("xrd_scan", np.sqrt(np.maximum(49 - offsets**2, 0))[..., None, None] * ring)


def write_tomography() -> None:
    angles = np.arange(360) / 2
    slices = samples.balls(256, 0.24)[None] / 150
    np.save("slices", slices)
    np.savetxt("angles.txt", angles)
    lines = beamcl.radon(slices, angles, center=129.3).sinograms.swapaxes(0, 1)
    counts = {"data": 3e4 * np.exp(-lines), "data_white": np.full((10, 1, 256), 3e4)}
    with h5py.File("tomogram.h5", "w") as file:
        file["exchange/theta"] = angles
        for name, mean in counts.items():
            file[f"exchange/{name}"] = noise.poisson(mean.repeat(8, axis=1)).astype("uint16")


def write_bart_files() -> None:
    scan = radial_scan((128, 128), 24, 256)
    for name, array in {
        "kspace": scan["kspace"].T[None],
        "trajectory": np.pad(scan["trajectory"], [(0, 0), (0, 0), (0, 1)]).T,
        "maps": np.moveaxis(scan["sensitivities"], 0, -1)[:, :, None],
    }.items():
        Path(f"{name}.hdr").write_text(f"# Dimensions\n{' '.join(map(str, array.shape))}\n")
        array.astype("complex64").T.tofile(f"{name}.cfl")


def write_arrays() -> None:
    points, values = samples.rectangle_spectrum(200_000)
    beamstop = np.zeros((128, 128), "uint8")
    beamstop[63:66, 63:66] = 1
    x = np.linspace(-1e-4, 1e-4, 4001)
    for name, array in {
        "points": points,
        "values": values,
        "cluster": samples.balls(256, 0.05),
        "pattern": samples.cluster_pattern() * (1 - beamstop),
        "beamstop": beamstop,
        "x": x,
        "slit": abs(x) < 4e-5,
    }.items():
        np.save(name, array)


def write_all(programs: Path, folder: Path) -> None:
    with chdir(folder):
        Path("examples").symlink_to(EXAMPLES)
        write_ptychography(Bench(programs, folder))
        write_electrons()
        write_powder()
        write_calibrant()
        write_diffraction_scan()
        write_tomography()
        write_bart_files()
        write_arrays()
        samples.write_rays_behind_a_hole("begin.dat", 20_000)


if __name__ == "__main__":
    write_all(*(Path(path).resolve() for path in sys.argv[1:]))

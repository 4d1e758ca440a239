"""Electron scans calibrate themselves, and their atoms come out with positive phase."""

import sys

import atom_scans
import h5py
import numpy as np
import pytest
from atom_scans import PIXEL, correlation, make
from lens_scans import warnings_of_beamcl
from running import ROOT, reconstruct, refusal, run
from scipy import ndimage, stats

import beamcl

DUCKY = ("--voltage", 80, "--convergence", 20, "--scan-step", 5e-10)
CASES = {
    "underfocus": {"degrees": 37, "centre": (25.3, 22.6)},
    "overfocus_mirrored": {"defocus": -1.2e-8, "degrees": -115, "swap": True},
    "in_focus": {"defocus": 0, "degrees": 160, "step": 0.4e-10, "shape": (27, 25)},
}


def expect_axes(figures, case, degrees):
    assert figures["orientation"] == ("swap" if case.get("swap") else "as-given")
    assert abs((figures["scan_rotation"] - case["degrees"] + 180) % 360 - 180) < degrees


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_it_finds_the_rotation_the_mirror_and_the_defocus(case):
    scan = make(**case)
    with warnings_of_beamcl() as warnings:
        result = beamcl.ptycho(scan.frames, **scan.settings)
    figures = result.figures
    assert not warnings
    expect_axes(figures, case, 0.3)
    assert figures["defocus"] == pytest.approx(case.get("defocus", 1e-8), abs=6e-10)
    assert figures["disc_center"] == pytest.approx(case.get("centre", (24, 24)), abs=0.1)
    assert figures["pixel_size_m"] == pytest.approx([PIXEL] * 2, rel=0.01, abs=0)
    assert figures["residual"] < 1.1 * figures["noise_residual"]
    assert correlation(result.phase, result.positions, scan) > 0.98


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_the_preview_gives_starting_values_and_an_image(case):
    scan = make(**case | {"shape": (29, 31)})
    preview = beamcl.ptycho(scan.frames, **scan.settings, preview=True)
    expect_axes(preview.figures, case, 2)
    defocus = case.get("defocus", 1e-8)
    assert preview.figures["defocus"] == pytest.approx(defocus, abs=2e-9)
    # The parallax is sharp out of focus, and the centre of mass in focus.
    truth = ndimage.gaussian_filter(scan.phase, 1.5 if defocus else 0.7)
    seen = ndimage.map_coordinates(truth, scan.positions.T + 24).reshape(scan.frames.shape[:2])
    image = preview.parallax if defocus else preview.center_of_mass_phase
    assert np.corrcoef(image.ravel(), seen.ravel())[0, 1] > (0.7 if defocus else 0.95)
    total = preview.bright_field + preview.dark_field
    np.testing.assert_allclose(total, scan.frames.sum((2, 3)), rtol=1e-5)


def test_the_probe_follows_its_aberrations_or_a_vacuum_frame():
    scan = make(spherical=5e-5, centre=(24.4, 23.1))
    wanted = atom_scans.probe(1e-8, (24.4, 23.1), 5e-5)
    known = {"defocus": 1e-8, "scan_rotation": 0, "object_pixel": PIXEL, "iterations": 0}
    vacuum = abs(np.fft.fftshift(np.fft.fft2(wanted))) ** 2
    for aperture, least in ({}, 0.99), ({"vacuum": vacuum}, 0.9999):
        found = beamcl.ptycho(
            scan.frames, **scan.settings, **known, **aperture, aberrations="C30 = 5e-5"
        ).probe[0]
        assert abs(np.vdot(found, wanted)) / np.linalg.norm(found) > least


def test_a_crystal_whose_lattice_the_steps_alias():
    """Only the shadows in neighbouring frames then show the axes."""
    lattice = (np.indices((atom_scans.FIELD,) * 2) % 8 == 0).all(axis=0)
    scan = make(1.2e-8, 20, step=0.93e-10, phase=6 * ndimage.gaussian_filter(1.0 * lattice, 1.1))
    figures = beamcl.ptycho(scan.frames, **scan.settings, iterations=15).figures
    expect_axes(figures, {"degrees": 20}, 0.5)
    assert figures["defocus"] == pytest.approx(1.2e-8, rel=0.05)


def test_a_noisy_vacuum_frame_with_a_hot_pixel_beside_the_scans_disc():
    scan = make(degrees=37, centre=(25.3, 22.6))
    vacuum = abs(np.fft.fftshift(np.fft.fft2(atom_scans.probe(0, (24, 24))))) ** 2
    vacuum = 500 * vacuum / vacuum.max() + np.random.default_rng(0).normal(0, 9, (2, 2, 48, 48))
    vacuum[..., 5, 40] = 1e6
    result = beamcl.ptycho(scan.frames, **scan.settings, vacuum=vacuum)
    expect_axes(result.figures, {"degrees": 37}, 0.3)
    assert correlation(result.phase, result.positions, scan) > 0.98


def test_astigmatism_is_not_taken_for_a_mirror():
    scan = make(0, 20, step=0.6e-10, shape=(21, 23), astigmatism=5e-9)
    result = beamcl.ptycho(scan.frames, **scan.settings)
    expect_axes(result.figures, {"degrees": 20}, 1)
    assert correlation(result.phase, result.positions, scan) > 0.95


def test_a_list_of_positions_may_have_any_rotation():
    scan = make(degrees=35)
    raster = np.indices((16, 18)).reshape(2, -1).T * 1e-10 / PIXEL
    known = {"voltage": 200, "object_pixel": PIXEL, "find_orientation": True, "iterations": 5}
    result = beamcl.ptycho(scan.frames.reshape(-1, 48, 48), raster, **known)
    expect_axes(result.figures, {"degrees": 35}, 0.5)


@pytest.mark.parametrize(("rotation", "doubt"), [(-37, "suggest"), (217, "180 degrees off")])
def test_a_given_rotation_is_questioned(rotation, doubt):
    scan = make(degrees=37)
    with warnings_of_beamcl() as warnings:
        beamcl.ptycho(scan.frames, **scan.settings, scan_rotation=rotation, iterations=1)
    assert doubt in warnings[0]


def test_a_scan_of_nothing_is_not_trusted_and_angstroms_are_refused():
    scan = make(phase=np.zeros((atom_scans.FIELD,) * 2))
    with warnings_of_beamcl() as warnings:
        beamcl.ptycho(scan.frames, **scan.settings, iterations=1)
    assert "too little of the sample" in warnings[0]
    with pytest.raises(beamcl.UsageError, match="in metres"):
        beamcl.ptycho(scan.frames, **scan.settings, defocus=60)


def test_an_analogue_detector():
    scan = make(degrees=12)
    noise = np.random.default_rng(0).normal(0, 5, scan.frames.shape)
    frames = (390 * scan.frames + noise).astype("float32").reshape(-1, 48, 48)
    result = beamcl.ptycho(frames, **scan.settings, scan_shape=(16, 18), detector_gain=390)
    assert result.figures["masked_samples"] == 0
    assert result.figures["residual"] < 1.1 * result.figures["noise_residual"]
    assert correlation(result.phase, result.positions, scan) > 0.95


@pytest.mark.parametrize(
    "given",
    [("--scan-rotation", 37, "--defocus", 0), pytest.param(("--verify",), marks=pytest.mark.long)],
    ids=["given geometry", "searched geometry"],
)
def test_the_command_resumes_and_shares_the_work(given):
    scan = make(degrees=37, swap=True)
    np.save("scan.npy", scan.frames)
    options = (
        "--voltage",
        200,
        "--convergence",
        22,
        "--scan-step",
        1e-10,
        "--exclude",
        "5,40",
        *given,
    )
    whole = reconstruct("scan.npy", *options, "--iterations", 12, "--png", "out.png")
    assert whole.pixel == pytest.approx([PIXEL] * 2, rel=0.01, abs=0)
    np.testing.assert_allclose(whole.given[-1], [15e-10, 17e-10])
    reconstruct("scan.npy", *options, "--iterations", 6, "--keep-state")
    for change in ("--scan-rotation", 5), ("--convergence", 30):
        assert "start anew" in refusal(
            "scan.npy", "--resume", "out.h5", *change, "-o", "b.h5", status=2
        )
    resumed = reconstruct("scan.npy", "--resume", "out.h5", "--iterations", 12)
    np.testing.assert_array_equal(resumed.object, whole.object)
    finished = reconstruct("scan.npy", "--resume", "out.h5", "--iterations", 13)
    assert finished.residual[-1] < 1.01 * whole.residual[-1]
    shared = reconstruct("scan.npy", *options, "--iterations", 12, ranks=2)
    assert shared.residual[-1] == pytest.approx(whole.residual[-1], rel=0.01)
    run("ptycho", "scan.npy", *options[:8], "--preview", "-o", "preview.h5", "--png", "preview.png")
    with h5py.File("preview.h5") as file:
        assert file["entry/parallax/data"].shape == (16, 18)
        np.testing.assert_allclose(file["entry/parallax/x"][-1], 17e-10)


@pytest.mark.parametrize(
    ("options", "status", "reason"),
    [
        ("--voltage 200 --convergence 22", 1, "give --scan-step"),
        ("--voltage 200 --scan-step 1e-10 --scan-shape 4 5", 2, "need convergence"),
        ("--voltage 200 --convergence 22 --scan-step 1", 2, "scan-step"),
        ("--voltage 200 --convergence 22 --scan-step 1e-10", 1, "no square raster"),
        ("--voltage 200 --convergence 22 --scan-step 1e-10 --scan-shape 3 3", 1, "there are 20"),
        ("--voltage 200 --convergence 22 --scan-step 1e-10 --scan-shape 4 5", 1, "no round bright"),
        (
            "--voltage 200 --convergence 22 --scan-step 1e-10 --scan-shape 4 5 --aberrations C31=1",
            2,
            "no C31",
        ),
    ],
)
def test_what_is_missing_or_wrong_is_named(options, status, reason):
    np.save("scan.npy", np.random.default_rng(0).poisson(9, (20, 48, 48)))
    assert reason in refusal("scan.npy", *options.split(), "-o", "out.h5", status=status)


@pytest.mark.long
@pytest.mark.parametrize("swap", [False, True])
def test_the_duck_shows_its_atoms(electrons, swap):
    with h5py.File(electrons / "ducky.h5") as file:
        np.save("swapped.npy", file["data"][()].transpose(1, 0, 2, 3))
    result = reconstruct(
        "swapped.npy" if swap else electrons / "ducky.h5", *DUCKY, "--iterations", 20
    )
    assert result.residual[-1] < 0.054
    assert result.summary["orientation"] == ("swap" if swap else "as-given")
    assert result.pixel == pytest.approx([3.125e-11] * 2, rel=0.02, abs=0)
    with h5py.File("out.h5") as file:
        assert stats.skew(file["entry/phase/data"][200:300, 200:300].ravel()) > 1


@pytest.mark.long
def test_a_thick_crystal_by_abtem():
    sys.path.append(str(ROOT / "benchmarks"))
    import crystal

    truth = crystal.simulate(64)
    settings = {"voltage": 300, "convergence": 25, "scan_step": 0.45e-10, "iterations": 100}
    thin = beamcl.ptycho(truth.counts, **settings)
    assert crystal.compare(truth, thin.phase, thin.positions)[0] < 0.7
    assert thin.figures["pixel_size_m"] == pytest.approx([crystal.FIELD / 64e10] * 2, 0.02, abs=0)
    thick = beamcl.ptycho(truth.counts, **settings, slices=10, slice_spacing=16e-10)
    likeness, first_pixel = crystal.compare(truth, thick.phase, thick.positions)
    assert likeness > 0.95
    row, column = np.rint(np.multiply(crystal.DOPANT[:2], 64 / crystal.FIELD) - first_pixel).astype(
        int
    )
    depths = crystal.slice_phases(thick.slices)[:, row - 1 : row + 2, column - 1 : column + 2].sum(
        (1, 2)
    )
    assert abs(16 * (depths.argmax() + 0.5) - crystal.DOPANT[2]) < 16

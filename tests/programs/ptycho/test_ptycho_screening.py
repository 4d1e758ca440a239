"""Frames as detectors give them, and results as they are published."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import scans
import tifffile
from lens_scans import error, grains, lens, make, raster, solve, write
from running import reconstruct, refusal, run
from scans import DETECTOR, relative_error
from scipy import ndimage

BRIEF = ("--iterations", 8, "--tolerance", 0, "--defocus", 1)


def expect_as_masked(scan, frames, mask, words):
    given = {"iterations": 8, "tolerance": 0, "probe": scan.probe}
    found, expected = solve(scan, frames=frames, **given), solve(scan, mask=mask, **given)
    assert words in found.warnings
    assert relative_error(found.object, expected.object) < 1e-5


@pytest.mark.parametrize(
    ("where", "value", "dtype", "words"),
    [
        (np.s_[5, 9], 1e6, "u4", "1 pixel that is stuck at one value: (5, 9)"),
        (np.s_[24, 22], 7, "u4", "stuck"),
        (np.s_[20:23], 65535, "u4", "144 pixels that are stuck"),
        (np.s_[20:23], 2**32 - 1, "i8", "stuck"),
        (np.s_[20:23], 2**31 - 2, "i4", "stuck"),
        (
            np.s_[4:6, 40:42],
            np.random.default_rng(0).poisson(80, (196, 2, 2)),
            "u4",
            "4 pixels that are hot",
        ),
        (np.s_[40, 3], np.random.default_rng(0).integers(0, 2, 196) * 9e4, "u4", "hot"),
        (np.s_[21:24, 25:27], 0, "u4", "6 pixels that are dead"),
        (np.s_[27:30], 0, "u4", "144 pixels that are dead"),
    ],
)
def test_bad_pixels_are_found(where, value, dtype, words):
    scan = make()
    frames, mask = scan.counts.astype(dtype), np.zeros((48, 48), bool)
    frames[(slice(None), *np.index_exp[where])] = value
    mask[where] = True
    expect_as_masked(scan, frames, mask, words)


@pytest.mark.parametrize("seed", range(4))
def test_sharp_patterns_have_no_bad_pixels(seed):
    random = np.random.default_rng(seed)
    square = np.zeros((48, 48), complex)
    square[16:31, 18:29] = np.exp(0.05j * np.arange(11) ** 2)
    slits = np.fft.fftshift(np.fft.ifft2(np.fft.ifftshift(square)))
    speckled = ndimage.gaussian_filter(random.normal(size=(48, 48)), 1.5) * np.outer(
        *[np.hanning(48)] * 2
    )
    lattice = np.exp(0.3j * np.cos(2 * np.pi * np.indices((160, 160)) / 8).sum(axis=0))
    for probe in (slits, speckled, np.exp(-(np.hypot(*np.ogrid[-24:24, -24:24]) ** 2) / 200)):
        for truth in (np.exp(-(0.1**seed) * 1j * grains(seed)), lattice):
            scan = make(truth, probe / np.linalg.norm(probe))
            assert "left out" not in solve(scan, probe=probe, iterations=0).warnings


def test_detector_units_make_no_bad_pixels():
    scan = make(photons=2e4)
    assert solve(scan, frames=400 * scan.counts, probe=scan.probe, iterations=0).warnings == ""


def test_saturated_samples_are_found_or_given():
    scan = make()
    is_clipped = scan.counts >= 4095
    assert 0.001 < is_clipped.mean() < 0.1
    clipped = np.minimum(scan.counts, 4095)
    expect_as_masked(scan, clipped, is_clipped, "saturated at 4095")
    expect_as_masked(scan, np.minimum(scan.counts, 63), scan.counts >= 63, "saturated at 63")
    from_file = reconstruct(write(scan, {DETECTOR + "saturation_value": 4095}), *BRIEF)
    by_option = reconstruct(write(scan), "--saturation", 4095, *BRIEF)
    assert (
        from_file.summary["masked_samples"]
        == by_option.summary["masked_samples"]
        == is_clipped.sum()
    )
    binned = reconstruct(
        "scan.cxi", "--saturation", 4095, "--bin", 2, "--device", "reference", *BRIEF
    )
    assert (
        binned.summary["masked_samples"] == is_clipped.reshape(-1, 24, 2, 24, 2).any((2, 4)).sum()
    )
    assert binned.summary["settings"]["saturation"] == 4095


def test_frames_without_beam_are_left_out():
    gains = np.ones(196)
    gains[[3, *range(60, 110)]] = 3e-5
    scan = make(gains=gains)
    result = solve(scan)
    assert "51 of the 196 frames" in result.warnings and "3, 60-109" in result.warnings
    assert result.figures["excluded_frames"] == 51
    assert np.array_equal(np.isnan(result.frame_residual), gains < 1)
    assert result.figures["residual"] < result.figures["noise_residual"]


def test_frames_behind_an_opaque_edge_are_kept():
    scan = make(np.exp(-1j * grains()) * np.where(np.arange(160) > 60, 0.01, 1))
    assert scan.counts.sum((1, 2)).min() < 0.01 * scan.counts.sum((1, 2)).max()
    assert solve(scan, probe=scan.probe, iterations=0).figures["excluded_frames"] == 0


def test_centring_and_binning_pass_over_bad_pixels():
    scan = make()
    expected = reconstruct(write(scan), *BRIEF)
    scan.counts = np.pad(scan.counts, ((0, 0), (30, 2), (6, 20)))
    scan.counts[:, 2, 70] = np.random.default_rng(0).poisson(5e6, 196)
    scan.counts[0, 10, 10] = 1e8
    assert (
        relative_error(reconstruct(write(scan), "--crop", 48, *BRIEF).object, expected.object)
        < 1e-5
    )
    scan.counts[:, 50:53] = 65535
    binned = reconstruct(write(scan), "--crop", 48, "--bin", 2, "--device", "reference", *BRIEF)
    assert "stuck" in binned.messages and binned.summary["masked_samples"] == 196 * 2 * 24


def test_warnings_are_stored_and_reported():
    scan = make()
    assert reconstruct(write(scan), *BRIEF).summary["warnings"] == []
    scan.counts[7] = 0
    (warning,) = reconstruct(write(scan), *BRIEF).summary["warnings"]
    with h5py.File("out.h5") as file:
        assert file["entry/process/warnings"].asstr()[()].tolist() == [warning]


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_scan_in_an_npz_file(save):
    scan = make()
    np.save("probe.npy", scan.probe)
    expected = reconstruct(write(scan), "--probe", "probe.npy", *BRIEF)
    places = expected.given[:, ::-1]
    save("scan.npz", data=scan.counts, positions=places, probe=scan.probe, mask=np.zeros((48, 48)))
    geometry = ("--energy", 9, "--distance", 1.5, "--detector-pixel", 55e-6, *BRIEF)
    by_default = ("scan.npz", "--probe", "scan.npz", "--mask", "scan.npz")
    by_name = (
        "scan.npz::data",
        "--positions",
        "scan.npz::/positions",
        "--probe",
        "scan.npz::probe",
    )
    for arguments in (by_default, by_name):
        assert relative_error(reconstruct(*arguments, *geometry).object, expected.object) < 1e-5
    failing = ("-o", "new.h5", *geometry)
    assert "only data, mask, positions, probe" in refusal("scan.npz::frames", *failing)
    whole = bytearray(Path("scan.npz").read_bytes())
    Path("cut.npz").write_bytes(whole[:-99])
    whole[len(whole) // 3] ^= 1
    Path("flipped.npz").write_bytes(whole)
    for name in ("cut.npz", "flipped.npz"):
        assert "damaged" in refusal(name, *failing)


def test_a_probe_is_resampled_to_the_scans_pixels():
    pixel = reconstruct(write(make()), *BRIEF).pixel[0]

    def beam(size, step):
        y, x = (np.indices((size, size)) - size // 2) * step
        return np.exp(-(y**2 / 40 + (x - 2) ** 2 / 30) + 0.02j * x * y)

    for size, step in ((64, 0.75), (48, 1.02), (33, 1.3)):
        np.savez("pynx.npz", probe=beam(size, step), obj=np.ones(9), pixelsize=pixel * step)
        result = reconstruct("scan.cxi", "--probe", "pynx.npz", "--fix-probe", *BRIEF)
        assert relative_error(result.probe[0] * step, beam(48, 1)) < 1e-3


def test_a_feature_lies_at_the_position_that_hit_it():
    truth, positions = np.exp(-0.3j * grains()), raster()
    row, column = positions[90] + 24 + (3, -4)
    truth[row - 1 : row + 2, column - 1 : column + 2] *= 0.2
    scan = make(truth, np.roll(lens(), (3, -4), (0, 1)), positions)
    result = reconstruct(write(scan))
    with h5py.File("out.h5") as file:
        darkness = (1 - file["entry/amplitude/data"][()]) * (
            result.coverage > 0.3 * result.coverage.max()
        )
        spot = ndimage.center_of_mass(darkness * (darkness > 0.3))
        for axis, name in enumerate("yx"):
            metres = file["entry/phase"][name][()]
            found = np.interp(spot[axis], np.arange(len(metres)), metres)
            assert found == pytest.approx(result.given[90, axis], abs=0.3 * result.pixel[axis])


def test_a_tiff_has_phase_amplitude_and_pixel_size(scan):
    result = reconstruct(scans.write_cxi(scan), *BRIEF)
    assert "warning" not in run("ptycho", "scan.cxi", "-o", "out.tif", *BRIEF).stderr
    with tifffile.TiffFile("out.tif") as tiff, h5py.File("out.h5") as file:
        for page, name in zip(tiff.pages, ("phase", "amplitude"), strict=True):
            assert np.array_equal(page.asarray(), file[f"entry/{name}/data"])
            per_metre = page.get_resolution(tifffile.RESUNIT.CENTIMETER)[::-1]
            assert 0.01 / np.array(per_metre) == pytest.approx(result.pixel, rel=1e-6)


@pytest.mark.long
def test_the_near_field_scan_from_petra(measured):
    options = ("--near-field", "--focus-distance", 3.65e-3, "--refine-positions", "--background")
    result = reconstruct(measured / "PETRAIII_P25_Near_Field_Ptycho.cxi", *options)
    assert result.summary["residual"] < 0.036


def test_two_processes_give_the_image_of_one():
    gains = 1 + 0.1 * np.random.default_rng(0).normal(size=196)
    gains[40] = 0
    scan = make(gains=gains)
    scan.counts[:, 3, 4] = 900
    one, two = reconstruct(write(scan)), reconstruct("scan.cxi", ranks=2)
    assert two.summary["warnings"] == one.summary["warnings"] and len(one.summary["warnings"]) == 2
    assert two.summary["residual"] == pytest.approx(one.summary["residual"], rel=1e-3)
    two.positions = two.corners
    assert error(two, scan) < 0.06

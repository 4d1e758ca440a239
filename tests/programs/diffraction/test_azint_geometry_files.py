"""Geometries that pyFAI writes, and what frames' own files say of their pixels."""

import json
from pathlib import Path

import fabio
import h5py
import numpy as np
import pyFAI
import pytest
import tifffile
from pyFAI.detectors import Detector, NexusDetector, Pilatus100k, detector_factory
from pyFAI.integrator.azimuthal import AzimuthalIntegrator
from rings import SHAPE, integrate, make_frames, refused, write_poni
from running import run
from scans import DETECTOR, write_cxi

import beamcl

PLAIN = ("--split", "none", "--no-solid-angle")


def save(detector, centre=(0.016, 0.002), distance=0.1):
    integrator = AzimuthalIntegrator(distance, *centre, detector=detector, wavelength=1e-10)
    integrator.save("a.poni")
    return integrator


def expect_ring_as_in(integrator, degrees=5):
    """Draws a thin ring where pyFAI has that angle. Gives the run."""
    angles = np.degrees(integrator.center_array(unit="2th_rad"))
    np.save("ring", np.exp(-(((angles - degrees) / 0.05) ** 2)).astype("f4"))
    result = integrate(
        "ring.npy", *PLAIN, "--bins", 400, "--radial-range", degrees - 1, degrees + 1
    )
    signal = result.I[0] * result.count[0]
    middle = np.average(result.radial_axis, weights=signal)
    assert middle == pytest.approx(degrees, abs=5e-3)
    assert np.average((result.radial_axis - middle) ** 2, weights=signal) ** 0.5 < 0.04
    return result


@pytest.mark.parametrize("nested", [False, True])
def test_a_json_geometry(nested):
    integrator = save(Detector(1e-4, 1.2e-4, max_shape=(150, 170), orientation=2))
    config = integrator.get_config()
    Path("a.poni").write_text(json.dumps({"poni": config, "nbpt_rad": 7} if nested else config))
    messages = expect_ring_as_in(integrator).messages
    assert ("not used: nbpt_rad" in messages) == ("warning" in messages) == nested


@pytest.mark.parametrize("orientation", [3, 2, 1])
def test_a_pilatus_with_offset_files(orientation):
    for axis, percent in (("x", 80), ("y", -60)):
        fabio.edfimage.EdfImage(np.full((195, 487), percent, "f4")).write(f"{axis}.edf")
    camera = Pilatus100k(x_offset_file="x.edf", y_offset_file="y.edf", orientation=orientation)
    assert "warning" not in expect_ring_as_in(save(camera)).messages
    Path("x.edf").unlink()
    assert "x.edf" in refused("ring.npy", "--poni", "a.poni")


def save_two_modules(height=0.0):
    camera = Detector(1e-4, 1e-4, max_shape=(128, 140))
    corners = camera.get_pixel_corners().copy()
    corners[:, 40:, :, 2] += 5e-4
    corners[:, 40:, :, 0] += height
    camera.set_pixel_corners(corners)
    camera.mask = np.zeros(camera.shape, "i1")
    camera.mask[:2] = 1
    camera.save("camera.h5")
    return save(NexusDetector(str(Path("camera.h5").resolve())), (0.0064, 0))


@pytest.mark.parametrize("version", [1, 2])
def test_a_detector_in_a_nexus_file(version):
    integrator = save_two_modules()
    if version == 1:
        text = Path("a.poni").read_text()
        write_poni(
            "Detector: camera.h5\nPixelSize1: 1e-4\nPixelSize2: 1e-4\n"
            + text[text.index("Distance") :]
        )
    expect_ring_as_in(integrator)
    np.save("even", np.full((128, 140), 7, "u2"))
    result = integrate("even.npy", "--bins", 50, "--no-solid-angle")
    # Its own mask, and the column before the jump.
    assert result.count.sum() == pytest.approx(126 * 139)
    np.testing.assert_allclose(result.I[result.count > 0], 7, rtol=1e-5)
    curve = beamcl.Integrator.from_poni("a.poni").integrate1d(np.load("even.npy"), 50)
    assert curve.count.sum() == pytest.approx(126 * 139)


def test_a_detector_that_is_not_flat_is_refused():
    save_two_modules(height=1e-3)
    np.save("even", np.ones((128, 140)))
    assert "not in one plane" in refused("even.npy", "--poni", "a.poni")


@pytest.mark.parametrize("name", ["RayonixSx30hs", "Perkin", "Titan"])
@pytest.mark.parametrize(("calibrated", "measured"), [(4, 8), (8, 4), (8, 8)])
def test_frames_binned_otherwise_than_the_geometry(name, calibrated, measured):
    camera = detector_factory(name)
    camera.binning = (calibrated, calibrated)
    side = camera.shape[0] * camera.pixel1
    save(camera, (side / 2, side / 2), distance=5 * side)
    judge = pyFAI.load("a.poni")
    judge.detector = Detector(
        *[side / (camera.max_shape[0] // measured)] * 2,
        max_shape=[camera.max_shape[0] // measured] * 2,
    )
    assert ("binned" in expect_ring_as_in(judge).messages) == (calibrated != measured)


def test_a_shape_that_is_no_binning_is_named():
    save(detector_factory("RayonixSx30hs"))
    np.save("odd", np.ones((700, 900), "u1"))
    assert "no binning" in integrate("odd.npy").messages


def test_a_dioptas_mask_is_flipped_with_its_geometry():
    write_poni()
    image = np.full(SHAPE, 100, "i4")
    image[10:14, 60:66] = 100_000
    np.save("spot", image)
    tifffile.imwrite("spot.mask", (image[::-1] > 100).astype("i4"), compression="zlib")
    result = integrate("spot.npy", *PLAIN, "--mask", "spot.mask", "--orientation", 2)
    assert result.I.max() == 100 and "warning" not in result.messages
    assert "upside down" in integrate("spot.npy", "--mask", "spot.mask").messages


def write_master(dtype):
    frames = np.full((2, *SHAPE), 10, dtype)
    frames[:, 20, 20] = frames[:, 40, 50] = 5000
    frames[:, 10, 30], frames[:, 11, 30] = 60_001, 60_000
    first, second = np.zeros((2, *SHAPE), "u4")
    first[20, 20], second[40, 50] = 8, 256
    first[30:33, 30:33] = 1 << 31
    with h5py.File("master.h5", "w") as file:
        file["entry/data/data"] = frames
        detector = file.create_group("entry/instrument/detector")
        detector["pixel_mask"], detector["pixel_mask_2"] = first, second
        detector["saturation_value"] = 60_000
    write_poni()


@pytest.mark.parametrize("dtype", ["u2", "i4", "f4", "f8"])
@pytest.mark.parametrize("device", ["reference", "auto"])
def test_a_masters_masks_and_saturation_apply(dtype, device):
    write_master(dtype)

    def left_out(*options):
        return (
            np.prod(SHAPE)
            - integrate("master.h5", *PLAIN, "--device", device, *options).count[0].sum()
        )

    assert left_out() == 3
    assert left_out("--saturation", 60_000) == 4
    assert left_out("--ignore-file-mask") == 0
    np.save("more", np.eye(*SHAPE))
    assert left_out("--mask", "more.npy") == 2 + SHAPE[0]


def pixels_left_out(*inputs):
    result = integrate(*inputs, *PLAIN)
    return (np.prod(SHAPE) - result.count.sum(axis=1)).tolist(), result.messages


def test_a_detector_is_found_by_its_class_in_the_chosen_entry():
    write_master("u4")
    with h5py.File("master.h5", "a") as file:
        file.move("entry/instrument/detector", "entry/instrument/eiger")
        file["entry/instrument/eiger"].attrs["NX_class"] = "NXdetector"
        file.create_group("entry/instrument/diode").attrs["NX_class"] = "NXdetector"
    assert pixels_left_out("master.h5")[0][0] == 3
    with h5py.File("master.h5", "a") as file:
        file.copy("entry", "entry2")
        del file["entry/instrument"]
        eiger = file["entry2/instrument/eiger"]
        eiger.move("saturation_value", "detectorSpecific/countrate_correction_count_cutoff")
    assert pixels_left_out("master.h5")[0][0] == 0
    assert pixels_left_out("master.h5::/entry2/data/data")[0][0] == 3


def test_every_master_of_a_series_is_obeyed():
    write_master("u4")
    with h5py.File("first.h5", "w") as file:
        file["entry/data/data"] = np.ones((1, *SHAPE), "u4")
        file["entry/instrument/detector/pixel_mask"] = np.zeros(SHAPE, "u4")
        file["entry/instrument/detector/saturation_value"] = 10**6
    counts, messages = pixels_left_out("first.h5", "master.h5")
    assert counts[:2] == [2, 3]
    assert "masks differ" in messages and "values differ" in messages


def test_undistort_obeys_a_master_too():
    write_master("u4")
    np.save("still", np.zeros(SHAPE))
    maps = ("--displacement-x", "still.npy", "--displacement-y", "still.npy")
    run("beamcl", "undistort", "master.h5", *maps, "-o", "out.npy")
    assert np.argwhere(np.load("out.npy")[0] == 0).tolist() == [[10, 30], [20, 20], [40, 50]]


@pytest.mark.parametrize("plugin", ["ptycho", "cdi"])
def test_negative_noise_is_named_in_phase_retrieval_too(plugin, scan):
    noise = np.random.default_rng(0).normal(0, 3, scan.counts.shape)
    frames = (scan.counts / scan.counts.max() * 100 + noise).round().astype("i4")
    np.save("pattern", frames[0])
    source = write_cxi(scan, {DETECTOR + "data": frames}) if plugin == "ptycho" else "pattern.npy"
    done = run("beamcl", plugin, source, "--iterations", 1, "--device", "reference", "-o", "out.h5")
    assert "many pixels are negative" in done.stderr


def test_negative_noise_gets_a_warning_and_gaps_do_not():
    write_poni()
    np.save("noisy", make_frames(2) - 34)
    assert "keep_negative" in integrate("noisy.npy").messages
    assert "warning" not in integrate("noisy.npy", "--keep-negative").messages
    frames = make_frames(2)
    frames[:, 30:47], frames[:, :, 60:67], frames[:, 5, 5] = -1, -1, -2
    np.save("gaps", frames)
    assert "warning" not in integrate("gaps.npy").messages

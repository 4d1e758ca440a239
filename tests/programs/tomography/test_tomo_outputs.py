"""The forms in which slices are written, and simulated scans."""

import json
from pathlib import Path

import fabio
import h5py
import numpy as np
import pytest
import spheres
import tifffile
from matplotlib.image import imread
from phantoms import make_scan, write_exchange
from running import run


def tomo(*arguments, **how):
    return json.loads(run("beamcl", "tomo", *arguments, "--json", **how).stdout)


def simulate(*options):
    run("beamcl", "simulate", "tomo", "-o", "scan.h5", "--size", 61, "--rows", 33, *options)
    with h5py.File("scan.h5") as file:
        return {name: values[()] for name, values in file["truth"].items()}


def test_a_simulated_scan_with_faults_gives_its_truth():
    faults = "--center", 31.7, "--tilt", 3, "--dead-pixels", 9, "--zingers", 99
    truth = simulate("--views", 180, *faults)
    summary = tomo("scan.h5", "-o", "out.npy", "--zingers", "--png", "out.png", "--verify")
    assert np.radians(abs(summary["tilt"] - 3)) * 61 / 2 < 0.3 and not summary["warnings"]
    assert spheres.error(np.load("out.npy"), truth["volume"]) < 0.06
    height, width, _ = imread("out.png").shape
    assert width // height == 3


def test_the_axis_is_found_alike_in_frames_stored_by_rows_and_with_binning():
    simulate("--views", 180, "--tilt", 4)
    with h5py.File("scan.h5") as old, h5py.File("rows.h5", "w") as new:
        old.copy("exchange", new)
        del new["exchange/data"]
        new.create_dataset(
            "exchange/data", data=old["exchange/data"], chunks=(100, 4, 61), compression=1
        )
    runs = [("scan.h5",), ("rows.h5",), ("scan.h5", "--bin", 2)]
    found = [tomo(*each, "-o", "out.npy", "--force") for each in runs]
    assert len({(each["center"], each["tilt"]) for each in found}) == 1 and found[0]["tilt"] > 3.5


def test_simulated_jitter_is_found_on_one_rank_or_two():
    truth = simulate("--views", 75, "--jitter", 1.5)
    volumes = []
    for ranks in (0, 2):
        tomo("scan.h5", "-o", "out.h5", "--align", "--force", ranks=ranks)
        with h5py.File("out.h5") as file:
            volumes.append(file["entry/volume/data"][()])
            found = file["entry/shifts/data"][()]
        assert max(spheres.shift_errors(found, truth["shifts"], np.arange(75) * 2.4)) < 0.15
    assert np.array_equal(*volumes)


def test_a_simulated_plate_is_found_by_laminography():
    """The cone of frequencies that no view sees leaves a halo around the plate."""
    truth = simulate("--views", 120, "--lamino-angle", 25)["volume"]
    tomo("scan.h5", "-o", "out.npy", "--lamino-angle", 25, "--verify", ranks=2)
    assert np.corrcoef(np.load("out.npy")[16].ravel(), truth[16].ravel())[0, 1] > 0.85


def test_whole_numbers_and_the_pixel_size_are_stated_in_every_format():
    scan = write_exchange(make_scan()), "--pixel-size", 1.3e-6
    tomo(*scan, "-o", "plain.npy")
    plain = np.load("plain.npy")
    for ending in ("h5", "tif", "edf"):
        tomo(*scan, "-o", "out." + ending, "--bits", 16)
    with h5py.File("out.h5") as file:
        group = {name: values[()] for name, values in file["entry/volume"].items()}
    stored, step = group["data"], group["scaling_factor"]
    assert stored.dtype == "u2" and abs(group["offset"] + step * stored - plain).max() < step
    assert group["pixel_size"] == pytest.approx([1.3e-6] * 3)
    words = f"value = {group['offset']:.9g} + stored x {step:.9g}"
    with tifffile.TiffFile("out.tif") as tiff:
        assert np.array_equal(tiff.asarray(), stored) and tiff.pages[0].description == words
        assert tiff.pages[3].get_resolution("micrometer") == pytest.approx((1 / 1.3, 1 / 1.3))
    with fabio.open("out.edf") as edf:
        assert np.array_equal(edf.data, stored[0]) and edf.header["Title"] == words


def test_a_file_for_each_slice():
    scan = write_exchange(make_scan()), "--rows", 2, 5
    tomo(*scan, "-o", "all.npy")
    tomo(*scan, "-o", "slice_{row}.tif")
    names = sorted(map(str, Path().glob("*.tif")))
    assert names == [f"slice_0000{row}.tif" for row in (2, 3, 4)]
    assert np.array_equal([tifffile.imread(name) for name in names], np.load("all.npy"))
    Path(names[0]).unlink()
    refused = run("beamcl", "tomo", *scan, "-o", "slice_{row}.tif", status=1)
    assert names[1] in refused.stderr and not Path(names[0]).exists()


def test_a_sweep_of_centres_is_one_picture():
    tomo(write_exchange(make_scan()), "--try-centers", 26, 31, 1)
    with h5py.File("scan_tomo.h5") as file:
        assert list(file["entry/volume/center"]) == [26, 27, 28, 29, 30, 31]
        assert file["entry/volume/data"].shape == (6, 61, 61)
    height, width, _ = imread("scan_tomo.png").shape
    assert width / height == pytest.approx(3 / 2, rel=0.15)


def test_flats_among_the_frames_are_interpolated():
    scan = make_scan()
    tomo(write_exchange(scan), "-o", "steady.npy", "--center", 29.3)
    flats, views = scan["flats"] - 100.0, scan["projections"] - 100.0
    beam = np.interp(np.arange(90) + 0.5, [0, 30, 90], [1, 0.7, 0.9])[:, None, None]
    parts = [flats, (beam * views)[:30], 0.7 * flats, (beam * views)[30:], 0.9 * flats, 0 * flats]
    keys = np.repeat([1, 0, 1, 0, 1, 2], [len(part) for part in parts])
    angles = np.zeros(len(keys))
    angles[keys == 0] = scan["angles"]
    with h5py.File("scan.nx", "w") as file:
        file["entry/instrument/detector/data"] = np.concatenate(parts) + 100
        file["entry/instrument/detector/image_key"] = keys
        file["entry/sample/rotation_angle"] = angles
    assert not tomo("scan.nx", "-o", "out.npy", "--center", 29.3)["warnings"]
    assert spheres.error(np.load("out.npy"), np.load("steady.npy")) < 0.01

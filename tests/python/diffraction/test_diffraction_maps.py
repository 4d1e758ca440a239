"""A map keeps its axes through azint, and tomo reconstructs a volume for each of its bins."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from running import refusal, run

import beamcl

GEOMETRY = "--fit2d", 10, 0, 0, 0, 0, "--pixel1", 1e-3, "--no-solid-angle", "--unit", "r_mm"
BINS = "--bins", 8, "--radial-range", 0, 16, "--split", "none"
# Row, column and radius of a disc of each of two phases, and the radius of its ring.
PHASES = [(-6, 3, 7, 5), (8, -5, 5, 11)]
ANGLES = np.arange(0, 181, 3.0)
CENTRE = 25.0


def sinogram_of(row, column, radius):
    turned = np.radians(ANGLES)[:, None]
    offset = np.arange(48) - CENTRE - column * np.cos(turned) + row * np.sin(turned)
    return 2 * np.sqrt(np.maximum(radius**2 - offset**2, 0))


def scan_frames():
    """(angles, positions, rows, columns)"""
    radii = np.hypot(*np.indices((16, 16)) + 0.5)
    rings = (
        sinogram_of(*disc)[..., None, None] * (abs(radii - ring) < 1) for *disc, ring in PHASES
    )
    return sum(rings).astype("float32")


def expect_discs(slices):
    for image, (*_, radius, _) in zip(slices, PHASES, strict=True):
        assert (image > 0.5).sum() == pytest.approx(np.pi * radius**2, rel=0.06)
        assert np.median(image[image > 0.5]) == pytest.approx(1, abs=0.03)


def test_an_array_keeps_its_axes():
    frames = scan_frames()[:3, :5]
    settings = {"distance": 0.01, "pixel1": 1e-3, "bins": 7, "monitor": np.arange(1, 16.0)}
    flat = beamcl.azint(frames.reshape(-1, 16, 16) + 1, **settings).intensity
    np.testing.assert_array_equal(
        beamcl.azint(frames + 1, **settings).intensity, flat.reshape(3, 5, 7)
    )


@pytest.mark.parametrize("turns_first", [False, True])
def test_from_a_nexus_scan_to_a_slice_for_each_bin(turns_first):
    frames, axes = scan_frames(), ["omega", "y", ".", "."]
    if turns_first:
        frames, axes[:2] = frames.swapaxes(0, 1), ["y", "omega"]
    with h5py.File("scan.h5", "w") as file:
        group = file.create_group("entry/data")
        group.attrs.update(NX_class="NXdata", signal="data", axes=axes)
        group.update(data=frames, omega=ANGLES, y=np.arange(48) * 0.1)
        group["omega"].attrs["units"], group["y"].attrs["units"] = "deg", "mm"
    run("beamcl", "azint", "scan.h5", *GEOMETRY, *BINS, "-o", "curves.h5")
    with h5py.File("curves.h5") as file:
        group = file["entry/map"]
        assert list(group.attrs["axes"]) == [*axes[:2], "radial_axis"]
        assert group["y"].attrs["units"] == "mm" and group["radial_axis"].shape == (8,)
        np.testing.assert_array_equal(
            group["I"], file["entry/data/I"][()].reshape(*frames.shape[:2], 8)
        )
    done = run("beamcl", "tomo", "curves.h5", "-o", "slices.h5")
    assert "warning" not in done.stderr
    with h5py.File("slices.h5") as file:
        np.testing.assert_allclose(file["entry/volume/radial"], np.arange(1, 16, 2))
        assert file["entry/process/figures/center"][()] == pytest.approx(CENTRE, abs=0.2)
        expect_discs(file["entry/volume/data"][[2, 5]])


def test_a_zigzag_series_at_two_levels_with_a_lost_frame():
    frames = scan_frames()
    frames[1::2] = frames[1::2, ::-1]
    np.save("series.npy", np.array([frames, 2 * frames]).reshape(-1, 16, 16))
    run("beamcl", "azint", "series.npy", *GEOMETRY, *BINS, "-o", "curves.h5")
    with h5py.File("curves.h5", "r+") as file:
        file["entry/data/I"][500] = np.nan
    arguments = "tomo", "curves.h5", "--angle-step", 3, "-o", "slices.h5"
    assert "scan_shape" in refusal(*arguments, program="beamcl", status=2)
    options = "--scan-shape", 2, 61, 48, "--zigzag", "--radial-ranges", 4, 6, 10, 12
    assert "not finite" in run("beamcl", *arguments, *options).stderr
    with h5py.File("slices.h5") as file:
        assert file["entry/volume/level"][()].tolist() == [0, 1, 0, 1]
        expect_discs(file["entry/volume/data"][::2])
        expect_discs(file["entry/volume/data"][1::2] / 2)


def test_curves_are_named_after_their_images():
    Path("raw").mkdir()
    for name, count in [("cold_07.npy", 1), ("hot {0}.npy", 1), ("ramp.npy", 2)]:
        np.save(f"raw/{name}", np.full((count, 16, 16), len(name)))
    run("beamcl", "azint", "raw", *GEOMETRY, *BINS, "-o", "{name}_q.xy")
    names = sorted(path.name for path in Path().glob("*.xy"))
    assert names == ["cold_07_q.xy", "hot {0}_q.xy", "ramp_q_0000.xy", "ramp_q_0001.xy"]
    assert np.loadtxt("ramp_q_0001.xy")[3, 1] == 8


@pytest.mark.parametrize("empty", [0, "nan"])
def test_a_range_leaves_out_bins_that_hold_no_pixel(empty):
    frames = sum(sinogram_of(*disc) for *disc, _ in PHASES[:1])[..., None, None] * np.ones((16, 16))
    np.save("flat.npy", frames.astype("float32"))
    np.save("ring.npy", (abs(np.hypot(*np.indices((16, 16)) + 0.5) - 7) < 1.2).astype("uint8"))
    options = "--mask", "ring.npy", "--empty", empty
    run("beamcl", "azint", "flat.npy", *GEOMETRY, *BINS, *options, "-o", "curves.h5")
    ranges = "--radial-ranges", 4, 10, 6.5, 7.5
    done = run("beamcl", "tomo", "curves.h5", "--angle-step", 3, *ranges, "-o", "slices.h5")
    assert "61 of the 122 lines" in done.stderr
    with h5py.File("slices.h5") as file:
        wide, masked = file["entry/volume/data"]
    assert np.median(wide[wide > 0.5]) == pytest.approx(1, abs=0.03)
    assert abs(masked).max() < 1e-5

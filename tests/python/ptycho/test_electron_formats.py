"""The files of electron detectors, judged by RosettaSciIO."""

import shutil
import zipfile
from pathlib import Path

import h5py
import hdf5plugin  # noqa: F401
import numpy as np
import pytest
from lens_scans import warnings_of_beamcl
from rsciio import empad, quantumdetector

import beamcl
from beamcl.io import read_array, read_ptycho


@pytest.fixture
def formats(electrons):
    return electrons / "formats"


@pytest.fixture
def merlin(formats):
    for archive in (formats / "merlin").glob("*.zip"):
        zipfile.ZipFile(archive).extractall()


def write_empad(name, frames):
    stored = np.full((*frames.shape[:-2], 130, 128), 7e9, "<f4")
    stored[..., :128, :] = frames
    stored.tofile(name)


def test_merlin_frames(merlin):
    files = [path for path in Path().glob("*.mib") if "RAW" not in path.name]
    assert len(files) == 20
    for path in files:
        found, wanted = read_array(path), quantumdetector.file_reader(str(path))[0]["data"]
        np.testing.assert_array_equal(found.reshape(wanted.shape), wanted, path.name)


@pytest.mark.parametrize("chips", ["Single", "Quad"])
def test_raw_merlin_frames_have_the_hot_pixels_of_plain_ones(merlin, chips):
    name = f"{chips}_9_Frame_CounterDepth_1_Rows_256"
    raw, plain = (read_array(name + ending).all(axis=0) for ending in ("RAW.mib", ".mib"))
    assert plain.sum() > 0
    assert (raw & plain).sum() > 0.6 * (raw | plain).sum()


def test_a_merlin_scan_has_its_raster_and_loses_its_fly_back(merlin):
    name = "003_merlin_test_roi_sig256x64_nav4x2_hot_pixel_52x_39y.mib"
    scan = read_ptycho(name, voltage=200, scan_step=1e-10)
    assert scan.positions[-1].tolist() == [1, 3]
    with warnings_of_beamcl() as warnings:
        shorter = read_ptycho(name, voltage=200, scan_step=1e-10, scan_shape=(2, 3))
    assert "fly-back" in warnings[0]
    np.testing.assert_array_equal(shorter.frames, scan.frames[[0, 1, 2, 4, 5, 6]])
    Path("cut.mib").write_bytes(Path(name).read_bytes()[:-5])
    with pytest.raises(beamcl.FileError, match="cut"):
        read_array("cut.mib")


@pytest.mark.parametrize(
    ("name", "raw", "shape"),
    [
        ("map4x4.xml", "scan_x4_y4.raw", (4, 4)),
        ("EMPAD_v1.2.2_x32_y64_size0.8.xml", "scan_x32_y64.raw", (64, 32)),
    ],
)
def test_empad(formats, name, raw, shape):
    shutil.copy(formats / "empad" / name, name)
    write_empad(raw, np.random.default_rng(0).random((*shape, 128, 128), "float32"))
    wanted = empad.file_reader(name)[0]
    axis = wanted["axes"][0]
    step = axis["scale"] * {"nm": 1e-9, "µm": 1e-6}[axis["units"]]
    for source in name, raw:
        scan = read_ptycho(source)
        np.testing.assert_array_equal(scan.frames.reshape(*shape, 128, 128), wanted["data"])
        assert (scan.voltage, scan.detector_gain) == (300, pytest.approx(579))
        assert scan.scan_step == pytest.approx([step], rel=1e-6, abs=0)
        assert (scan.positions[-1] + 1).tolist() == list(shape)


def test_empad_frames_without_their_extra_rows_or_cut_short():
    frames = np.random.default_rng(0).random((64, 128, 128), "float32")
    frames.tofile("scan_x8_y8.raw")
    np.testing.assert_array_equal(read_array("scan_x8_y8.raw"), frames)
    write_empad("scan_x8_y8.raw", frames[:60])
    with pytest.raises(beamcl.FileError, match="cut"):
        read_array("scan_x8_y8.raw")


def test_arina(formats):
    scan = read_ptycho(formats / "arina/test_00_master.h5", scan_step=1e-11)
    with h5py.File(formats / "arina/test_00_data_000001.h5") as file:
        np.testing.assert_array_equal(scan.frames, file["entry/data/data"])
    assert scan.voltage == 300
    assert scan.positions[-1].tolist() == [3, 3]


def test_emd(formats):
    path = formats / "emd/py4DSTEM_size2x3x4x5.h5"
    with pytest.raises(beamcl.DataError, match="give --voltage"):
        read_ptycho(path)
    scan = read_ptycho(path, voltage=200)
    assert scan.frames.shape == (6, 4, 5)
    assert scan.scan_step == pytest.approx([1.26796875e-10] * 2, rel=1e-6, abs=0)
    assert scan.object_pixel == pytest.approx(1e-10 / (5 * 0.0442515666), rel=1e-6, abs=0)
    older = formats / "emd/Si100_4D.emd"
    with pytest.raises(beamcl.DataError, match="depth0001"):
        read_ptycho(older, voltage=100)
    cube = "/4DSTEM_simulation/data/datacubes/CBED_array_depth0001/"
    with h5py.File(older) as file:
        step = 1e-9 * np.diff(file[cube + "dim1"])[0]
    assert read_ptycho(f"{older}::{cube}datacube", voltage=100).scan_step == pytest.approx(
        [step] * 2
    )

"""CXI files with several entries or detectors, and with frames that were never written."""

import h5py
import numpy as np
import pytest
from running import reconstruct, refusal
from scans import DETECTOR, TRANSLATION, write_cxi

import beamcl


def expect_same(source, expected):
    found, right = beamcl.io.read_ptycho(source), beamcl.io.read_ptycho(expected)
    for name in ("frames", "positions"):
        np.testing.assert_allclose(found[name], right[name], err_msg=name)


def write_other(scan):
    write_cxi(scan)
    write_cxi(scan, name="other.cxi")
    with h5py.File("other.cxi", "a") as file:
        for path, factor in [(DETECTOR + "data", 2), (DETECTOR + "distance", 3), (TRANSLATION, -2)]:
            file[path][...] = factor * file[path][()]


@pytest.mark.parametrize("path", ["", "/data_1", "/data_1/data", "/instrument_1/detector_1/data"])
def test_a_second_entry_has_its_own_positions_and_geometry(scan, path):
    write_other(scan)
    with h5py.File("scan.cxi", "a") as both, h5py.File("other.cxi") as other:
        other.copy("entry_1", both, "entry_2", expand_soft=True)
    expect_same(f"scan.cxi::/entry_2{path}", "other.cxi")
    if not path:
        assert "/entry_2 is not used" in reconstruct("scan.cxi", "--iterations", 0).messages


@pytest.mark.parametrize("path", ["data_3/data", "instrument_1/detector_2/data"])
def test_a_second_detector_has_its_own(scan, path):
    write_other(scan)
    second = "/entry_1/instrument_1/detector_2"
    with h5py.File("scan.cxi", "a") as both, h5py.File("other.cxi") as other:
        other.copy(DETECTOR, both, second)
        both[second + "/translation"] = other[TRANSLATION][()]
        both["entry_1/data_3/data"] = h5py.SoftLink(second + "/data")
    expect_same(f"scan.cxi::/entry_1/{path}", "other.cxi")


@pytest.mark.parametrize("is_virtual", [False, True])
def test_frames_never_written_are_left_out(scan, is_virtual):
    write_cxi(scan)
    shape = scan.counts.shape
    with h5py.File("scan.cxi", "a") as file, h5py.File("raw.h5", "w") as raw:
        del file[DETECTOR + "data"]
        holder, path = (raw, "data") if is_virtual else (file, DETECTOR + "data")
        stack = holder.create_dataset(path, shape, "f4", chunks=(1, *shape[1:]), fillvalue=1)
        stack[:9], stack[10:40] = scan.counts[:9], scan.counts[10:40]
        if is_virtual:
            layout = h5py.VirtualLayout(shape, "f4")
            layout[:] = h5py.VirtualSource("raw.h5", "data", shape)
            file.create_virtual_dataset(DETECTOR + "data", layout)
    result = reconstruct("scan.cxi", "--iterations", 1)
    assert result.frame_numbers.tolist() == [*range(9), *range(10, 40)]
    assert "never written, from frame 9" in result.messages
    message = refusal("cdi", "scan.cxi", "--frame", 9, "-o", "object.h5", program="beamcl")
    assert "frame 9 was never written" in message


def test_cdi_takes_the_mask_of_the_chosen_detector():
    random = np.random.default_rng(0)
    masks = random.random((2, 16, 18)) < 0.1
    with h5py.File("a.cxi", "w") as file:
        for number, mask in enumerate(masks, 1):
            detector = f"/entry_2/instrument_1/detector_{number}/"
            file[detector + "data"], file[detector + "mask"] = (
                random.random(mask.shape),
                mask.astype("u4"),
            )
            file[f"entry_2/data_{3 - number}/data"] = h5py.SoftLink(detector + "data")
    np.testing.assert_array_equal(
        beamcl.io.read_cdi("a.cxi::/entry_2/data_2/data")["mask"], masks[0]
    )
    np.testing.assert_array_equal(beamcl.io.read_cdi("a.cxi::/entry_2")["mask"], masks[1])


def test_ptycho_uses_every_mask_of_a_master(scan):
    first, second = np.zeros((2, *scan.counts.shape[1:]), "u4")
    first[3, 4], second[5, 6], first[7] = 2, 16, 1 << 31
    with h5py.File("master.h5", "w") as file:
        file["entry/data/data"] = scan.counts
        file["entry/instrument/detector/pixel_mask"] = first
        file["entry/instrument/detector/pixel_mask_1"] = second
    np.save("frames", scan.counts)
    np.save("xy", scan.metres)
    options = {"positions": "xy.npy", "energy": 8, "distance": 2, "detector_pixel": 75e-6}
    for read in (
        beamcl.io.read_ptycho("master.h5", **options),
        beamcl.io.read_ptycho("frames.npy", mask="master.h5", **options),
    ):
        assert np.argwhere(read["mask"]).tolist() == [[3, 4], [5, 6]]

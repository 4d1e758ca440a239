"""beamcl changes nothing for the other libraries of its process."""

import hashlib
import sys
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np
import pytest
from running import BUILD, call

import beamcl

FRAMES = np.random.default_rng(0).integers(0, 9000, (6, 22, 31)).astype("u2")


def exported(library):
    return [line.split()[-1] for line in call("nm", "-D", "--defined-only", library).splitlines()]


def test_only_its_own_names_are_exported():
    assert exported(beamcl._native.__file__) == ["PyInit__native"]
    assert {name[:4] for name in exported(BUILD / "lib/libbcl.so")} == {"bcl_"}
    names = exported(BUILD / "lib/libbeamcl.so")
    assert names and all(name.find("6beamcl") in range(3, 7) for name in names)


def test_md5_works_after_the_import_and_beside_clfft(scan):
    np.savez("scan", frames=scan.counts[:4, :20, :15], positions=scan.corners[:4])
    code = """
import beamcl, hashlib, numpy
def report():
    print(hashlib.md5(b"a").hexdigest(), "clFFT" in open("/proc/self/maps").read())
report()
beamcl.ptycho(**numpy.load("scan.npz"), fft="clfft", iterations=0)
report()
"""
    digest = hashlib.md5(b"a").hexdigest()
    assert call(sys.executable, "-c", code).split() == [digest, "False", digest, "True"]


def test_the_programs_own_bitshuffle_filter_stays():
    """The filter is asked for in the very library that beamcl uses, which is not h5py's."""
    with h5py.File("packed.h5", "w") as file:
        file.create_dataset("data", data=FRAMES, chunks=(2, 9, 31), **hdf5plugin.Bitshuffle())
    code = f"""
import beamcl, ctypes as c
hdf5 = c.CDLL(beamcl._native.__file__)
class Filter(c.Structure):
    _fields_ = [(name, c.c_int) for name in ("version", "id", "encodes", "decodes")] + [
        (name, c.c_void_p) for name in ("name", "can_apply", "set_local", "filter")]
refuse = c.CFUNCTYPE(c.c_size_t)(lambda: 0)
assert hdf5.H5Zregister(c.byref(Filter(1, 32008, 1, 0, filter=c.cast(refuse, c.c_void_p)))) == 0
assert beamcl.io.read_array("packed.h5::data").sum() == {FRAMES.sum()}
flags = c.c_uint()
hdf5.H5Zget_filter_info(32008, c.byref(flags))
print(flags.value)
"""
    only_encodes = "1\n"
    assert call(sys.executable, "-c", code) == only_encodes


def write_sources(parts):
    for number, part in enumerate(parts):
        with h5py.File(f"part{number}.h5", "w") as file:
            grows = (None, *part.shape[1:])
            file.create_dataset(
                "data", data=part, maxshape=grows, chunks=(2, 7, 31), **hdf5plugin.Bitshuffle()
            )


def modules_with_a_gap(file):
    write_sources([FRAMES[:, :10], FRAMES[:, 13:]])
    layout = h5py.VirtualLayout(FRAMES.shape, "i4")
    layout[:, :10] = h5py.VirtualSource("part0.h5", "data", (6, 10, 31))
    layout[:, 13:] = h5py.VirtualSource("part1.h5", "data", (6, 9, 31))
    file.create_virtual_dataset("data", layout, fillvalue=-1)


def interleaved_without_end(file):
    write_sources([FRAMES[0::2], FRAMES[1::2]])
    layout = h5py.VirtualLayout(FRAMES.shape, "f4", maxshape=(None, 22, 31))
    for number in range(2):
        source = h5py.VirtualSource(
            f"part{number}.h5", "data", (3, 22, 31), maxshape=(None, 22, 31)
        )
        layout[number : h5py.h5s.UNLIMITED : 2] = source[: h5py.h5s.UNLIMITED]
    file.create_virtual_dataset("data", layout)


def numbered_series(file):
    write_sources(np.split(FRAMES, 3))
    endless = h5py.h5s.UNLIMITED
    space = h5py.h5s.create_simple((0, 22, 31), (endless, 22, 31))
    space.select_hyperslab((0, 0, 0), (endless, 1, 1), (2, 1, 1), (2, 22, 31))
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_virtual(space, b"part%b.h5", b"data", h5py.h5s.create_simple((2, 22, 31)))
    h5py.h5d.create(file.id, b"data", h5py.h5t.NATIVE_INT32, space, creation)


def cropped_from_a_virtual_dataset(file):
    with h5py.File("inner.h5", "w") as inner:
        modules_with_a_gap(inner)
    layout = h5py.VirtualLayout((3, 12, 20), "i4")
    layout[:] = h5py.VirtualSource("inner.h5", "data", FRAMES.shape)[::2, 5:17, 3:23]
    file.create_virtual_dataset("data", layout)


def with_a_checksum_and_unwritten_chunks(file):
    options = {"fletcher32": True, "fillvalue": 7, **hdf5plugin.Bitshuffle(cname="zstd")}
    file.create_dataset("data", FRAMES.shape, ">u2", chunks=(4, 5, 6), **options)[1:3, 6:] = 300


@pytest.mark.parametrize(
    "write",
    [
        modules_with_a_gap,
        interleaved_without_end,
        numbered_series,
        cropped_from_a_virtual_dataset,
        with_a_checksum_and_unwritten_chunks,
    ],
)
def test_bitshuffle_in_any_layout_reads_without_a_filter(write, monkeypatch):
    with h5py.File("packed.h5", "w") as file:
        write(file)
    with h5py.File("packed.h5") as file:
        expected = file["data"][()]
    assert expected.max() >= 300
    Path("folder").mkdir()
    Path("folder/packed.h5").symlink_to("../packed.h5")
    monkeypatch.setenv("HDF5_PLUGIN_PATH", "nowhere")
    # A folder is read frame by frame.
    is_whole = write is not with_a_checksum_and_unwritten_chunks
    for source in ["packed.h5::data", *["folder"] * is_whole]:
        code = f"import beamcl, numpy; numpy.save('read', beamcl.io.read_array({source!r}))"
        call(sys.executable, "-c", code)
        np.testing.assert_array_equal(np.load("read.npy"), expected)

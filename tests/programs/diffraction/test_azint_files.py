"""The azint command: its inputs, its outputs and its refusals."""

import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image
from rings import PONI, SHAPE, integrate, make_frames, refused, write_poni
from running import command, run


@pytest.fixture(autouse=True)
def frames(in_empty_folder):
    write_poni()
    stack = make_frames(5)
    np.save("stack.npy", stack)
    np.save("one.npy", stack[0])
    return stack


def azint(*arguments, **how):
    return run("beamcl", "azint", *arguments, "--poni", "a.poni", **how)


def test_text_outputs_hold_the_curve():
    result = integrate("one.npy", "--bins", 40, "--unit", "q_A^-1")
    expected = np.column_stack([result.radial_axis, result.I[0], result.I_errors[0]])
    for name in ["c.dat", "c.xy", "c.chi"]:
        azint("one.npy", "--bins", 40, "--unit", "q_A^-1", "-o", name)
    np.testing.assert_allclose(np.loadtxt("c.dat"), expected, rtol=1e-7)
    np.testing.assert_allclose(np.loadtxt("c.xy"), expected, rtol=1e-7)
    np.testing.assert_allclose(np.loadtxt("c.chi", skiprows=4), expected[:, :2], rtol=1e-7)
    assert Path("c.chi").read_text().splitlines()[3].strip() == "40"
    assert "# distance: 0.02\n" in Path("c.dat").read_text()
    azint("one.npy", "--error-model", "none", "-o", "plain.xy")
    assert np.loadtxt("plain.xy").shape == (1000, 2)


def test_a_stack_gives_numbered_curves_and_replaces_none():
    azint("stack.npy", "-o", "c.dat")
    np.testing.assert_allclose(
        np.loadtxt("c_0003.dat")[:, 1], integrate("stack.npy").I[3], rtol=1e-7
    )
    Path("c_0000.dat").unlink()
    assert "c_0001.dat" in refused("stack.npy", "--poni", "a.poni", output="c.dat")


@pytest.mark.parametrize("rows", [0, 12])
def test_nxazint_and_picture(rows):
    options = ["--bins", 40, "--azimuthal-bins", rows, "--polarization", 0.9, "--png", "a.png"]
    assert integrate("stack.npy", *options, "--verify").summary["difference_from_gold"] < 1e-6
    with h5py.File("out.h5") as file:
        entry, data = file["entry"], file["entry/data"]
        assert entry["definition"].asstr()[()] == ("NXazint2d" if rows else "NXazint1d")
        applied = [
            entry[f"{name}_applied"][()]
            for name in ["solid_angle", "polarization", "normalization"]
        ]
        assert applied == [True, True, True]
        assert data.attrs["signal"] == "I"
        assert data["I"].shape == data["I_errors"].shape == ((5, 12, 40) if rows else (5, 40))
        for name, length in list(zip(data.attrs["axes"], data["I"].shape, strict=True))[1:]:
            edges = data[name + "_edges"][()]
            assert len(edges) == length + 1 and data[name].attrs["units"] == "degrees"
            np.testing.assert_allclose(data[name], (edges[1:] + edges[:-1]) / 2, atol=1e-12)
    assert len(Image.open("a.png").getcolors(10**6)) > (50 if rows else 2)


def test_corrections_come_from_files(frames):
    np.save("dark.npy", np.stack([np.full(SHAPE, 2.0), np.full(SHAPE, 4.0)]))
    np.save("flat.npy", np.full(SHAPE, 0.5))
    np.save("variance.npy", 9.0 * frames)
    Path("monitor.txt").write_text("i0\n1\n2\n4\n8\n16\n")
    plain = integrate("stack.npy", "--no-solid-angle")
    files = [word for name in ["dark", "flat", "variance"] for word in (f"--{name}", f"{name}.npy")]
    result = integrate("stack.npy", "--no-solid-angle", *files, "--monitor", "monitor.txt")
    scale = 2 / 2.0 ** np.arange(5)[:, None]
    np.testing.assert_allclose(result.I, (plain.I - 3) * scale, rtol=1e-6)
    np.testing.assert_allclose(result.I_errors, 3 * plain.I_errors * scale, rtol=1e-6)


def test_a_master_or_a_folder_serves_as_dark_and_a_master_as_mask(frames):
    Path("darks").mkdir()
    with h5py.File("master.h5", "w") as master:
        master["entry/instrument/detector/detectorSpecific/pixel_mask"] = 4 * (frames[0] > 45)
        for number in (1, 2):
            with h5py.File(f"darks/d{number}.h5", "w") as file:
                file["entry/data/data"] = frames[2 * number - 2 : 2 * number]
            link = h5py.ExternalLink(f"darks/d{number}.h5", "/entry/data/data")
            master[f"entry/data/data_00000{number}"] = link
    np.save("dark.npy", frames[:4])
    np.save("mask.npy", frames[0] > 45)
    expected = integrate("one.npy", "--dark", "dark.npy", "--mask", "mask.npy")
    for dark in ["master.h5", "darks"]:
        found = integrate("one.npy", "--dark", dark, "--mask", "master.h5")
        np.testing.assert_array_equal(found.I, expected.I)


def test_a_folder_of_mixed_types_on_several_devices_keeps_its_order():
    stack = make_frames(150)
    np.save("stack.npy", stack)
    Path("scan").mkdir()
    for number, frame in enumerate(stack):
        Image.fromarray(frame.astype("u2" if number < 140 else "f4")).save(f"scan/f_{number}.tif")
    expected = integrate("stack.npy")
    device = expected.summary["devices"][0]["id"]
    np.testing.assert_array_equal(integrate("scan", "--device", f"{device},{device}").I, expected.I)


def test_a_folder_gives_every_lima_entry_but_not_its_mask(frames):
    Path("scan").mkdir()
    np.save("scan/mask.npy", np.zeros(SHAPE))
    with h5py.File("scan/lima.h5", "w") as file:
        file["entry_0000/measurement/data"] = frames[:2]
        file["entry_0001/measurement/data"] = frames[2:]
    found = integrate("scan", "--mask", "scan/mask.npy")
    np.testing.assert_array_equal(found.I, integrate("stack.npy").I)


def test_doubtful_results_get_a_warning():
    assert "warning" not in integrate("one.npy").messages
    assert "check the ranges" in integrate("one.npy", "--radial-range", 80, 90).messages
    assert "give a mask" in integrate("one.npy", "--detector", "Lambda 750k").messages
    Path("scan").mkdir()
    with h5py.File("data.h5", "w") as file:
        file["frames"] = np.load("stack.npy")
    for name in ["scan/master.h5", "scan/same.nxs"]:
        with h5py.File(name, "w") as file:
            file["entry/data/data"] = h5py.ExternalLink("../data.h5", "frames")
    assert "may come twice" in integrate("scan").messages


def test_a_cut_file_is_named_and_the_others_are_saved(frames):
    for number, frame in enumerate(frames):
        Image.fromarray(frame).save(f"f{number}.tif")
    os.truncate("f2.tif", 20000)
    names = [f"f{number}.tif" for number in range(5)]
    expected, result = integrate("stack.npy"), integrate(*names, status=1)
    assert "f2.tif" in result.messages and list(result.is_good) == [1, 1, 0, 1, 1]
    assert np.isnan(result.I[2]).all()
    np.testing.assert_array_equal(result.I[result.is_good], expected.I[result.is_good])
    azint("stack.npy", "-o", "c.dat")
    azint(*names, "-o", "c.dat", "--force", status=1)
    assert sorted(path.stem for path in Path().glob("c_*")) == [f"c_000{i}" for i in (0, 1, 3, 4)]


@pytest.mark.parametrize("dtype", ["u1", "u2", "u4", "i4", "f4", "f8"])
def test_compressed_frames_with_corrupt_chunks(dtype):
    hdf5plugin = pytest.importorskip("hdf5plugin")
    stack = make_frames(70, dtype)
    np.save("stack.npy", stack)
    with h5py.File("eiger.h5", "w") as file:
        packing = {"chunks": (1, *SHAPE), **hdf5plugin.Bitshuffle()}
        data = file.create_dataset("entry/data/data", data=stack, **packing)
        file.flush()
        chunk = data.id.read_direct_chunk((3, 0, 0))[1]
        data.id.write_direct_chunk((3, 0, 0), chunk[:16] + b"\xff" * 99 + chunk[115:])
        data.id.write_direct_chunk((66, 0, 0), chunk[: len(chunk) // 2])
    result = integrate("eiger.h5", status=1, env={"HDF5_PLUGIN_PATH": None})
    assert list(np.flatnonzero(~result.is_good)) == [3, 66]
    assert "frame 3" in result.messages and "frame 66" in result.messages
    np.testing.assert_array_equal(
        result.I[result.is_good], integrate("stack.npy").I[result.is_good]
    )


@pytest.mark.long
def test_memory_does_not_grow_with_the_stack():
    def peak_bytes(count):
        with h5py.File("long.h5", "w") as file:
            file["entry/data/data"] = np.ones((count, 500, 500), "u4")
        words = ["long.h5", "--distance", 1, "--pixel1", 1e-4, "-o", "out.h5", "--force"]
        with subprocess.Popen(command("beamcl", "azint", *words)) as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return usage.ru_maxrss * 1024

    peak_bytes(2)  # Compiling takes memory too.
    assert peak_bytes(900) - peak_bytes(200) < 50e6


SAME_GEOMETRY = {
    "windows": ("\ufeff" + PONI.replace("\n", "\r\n")).encode(),
    "notepad unicode": PONI.replace("\n", "\r\n").encode("utf-16"),
    "big-endian unicode": ("\ufeff# 1 Å 🔬\n" + PONI).encode("utf-16-be"),
    "latin-1 comment": ("# 1 Å\n" + PONI).encode("latin-1"),
    "case and spaces": PONI.upper().replace(": ", " :\t").rstrip().encode(),
    "appended": (PONI.replace("0.02", "0.5").replace("0.0001", "0.0003") + PONI).encode(),
    "version 1": b"PixelSize1: 1e-4\nPixelSize2: 1e-4\nSplineFile: None\n"
    + PONI[PONI.index("Distance") :].encode(),
    "version 3": (PONI.replace("2.1", "3") + "Parallax: False\n").encode(),
}


@pytest.mark.parametrize("form", SAME_GEOMETRY)
def test_forms_of_a_poni_file(form):
    Path("b.poni").write_bytes(SAME_GEOMETRY[form])
    np.testing.assert_array_equal(integrate("one.npy", poni="b.poni").I, integrate("one.npy").I)


@pytest.mark.parametrize("encoding", ["utf-32", "utf-16-le", "utf-16"])
def test_text_that_cannot_be_decoded_is_refused(encoding):
    half_a_character = "# \ud83d\n"
    Path("b.poni").write_bytes((half_a_character + PONI).encode(encoding, "surrogatepass"))
    assert "save it as UTF-8" in refused("one.npy", "--poni", "b.poni")


@pytest.mark.parametrize(
    "text",
    ["\ufeffI0\r\n1\r\n2\r\n\r\n3\r\n4\r\n5", "1, 2, 3, 4, 5\n", "Scan 7\ni0\n(V)\n1\n2\n3\n4\n5"],
)
def test_forms_of_a_monitor_file(text):
    Path("monitor.csv").write_text(text)
    np.save("monitor.npy", np.arange(1, 6))
    found, expected = (
        integrate("stack.npy", "--monitor", f"monitor.{end}") for end in ["csv", "npy"]
    )
    np.testing.assert_array_equal(found.I, expected.I)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Distance: 0.02", "Distance: 0,02", "b.poni, line 5: distance"),
        ("Distance: 0.02", "Distance: -1", "b.poni: distance"),
        ("Rot2: -0.02\n", "", "rot2"),
        ('"orientation": 3', '"orientation": 7', "orientation from 1 to 4"),
        ('"pixel1": 0.0001,', '"pixel1" 0.0001,', "line 4"),
        ("2.1", "4", "poni_version"),
        ("[83, 131]", "[131, 83]", "(83, 131), but the geometry's detector has (131, 83)"),
        ('"orientation": 3', '"splineFile": "C:\\\\d\\\\f.spline"', "f.spline is missing"),
    ],
)
def test_a_wrong_poni_file_is_explained(old, new, message):
    assert message in refused("one.npy", "--poni", write_poni(PONI.replace(old, new), "b.poni"))


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("--azimuthal-bins 9", 2, "a cake needs an HDF5 output"),
        ("--radial-range 5 2", 2, "lower edge first"),
        ("--unit q_nm", 2, "q_nm^-1"),
        ("--detector Pilatus3M", 2, "unknown detector"),
        ("--mask one.npy", 1, "every pixel is masked"),
        ("--monitor one.npy", 1, "one value for each of the 5 frames"),
        ("--fit2d 20 1 1 0 0", 2, "not both"),
    ],
)
def test_wrong_options_are_explained(words, status, message):
    assert message in refused("stack.npy", "--poni", "a.poni", *words.split(), status=status)

"""The tomo command: its formats, its independence of chunks and devices, and its failures."""

import json
import os
import resource
import signal
from pathlib import Path

import h5py
import numpy as np
import phantoms
import pytest
import tifffile
from PIL import Image
from running import refusal, run

PAGANIN = ("--paganin", 50, "--energy", 20, "--distance", 0.1, "--pixel-size", 2e-6)


@pytest.fixture
def scan():
    return phantoms.make_scan()


def tomo(*arguments, group="volume"):
    run("beamcl", "tomo", *arguments, "-o", "out.h5", "--force")
    with h5py.File("out.h5") as file:
        return file[f"entry/{group}/data"][()]


def refused(*arguments, **how):
    return refusal("tomo", *arguments, "-o", "out.h5", "--force", program="beamcl", **how)


def expect_scan(scan, *arguments):
    found = tomo(
        *arguments, "--stop-at", "transmission", "--chunk", 2, "--rows", 1, 7, group="transmission"
    )
    dark, flat = scan["darks"].mean(0), scan["flats"].mean(0)
    expected = ((scan["projections"] - dark) / (flat - dark)).swapaxes(0, 1)[1:]
    assert abs(found - expected).max() < 1e-6
    with h5py.File("out.h5") as file:
        assert np.degrees(file["entry/transmission/angle"]) == pytest.approx(scan["angles"])


def write_nxtomo(scan, entry="entry0007"):
    """Flats before and after, a discarded frame, an alignment frame, and linked data."""
    junk = np.zeros_like(scan["flats"][:1])
    parts = [scan["darks"], scan["flats"][:2], junk, scan["projections"], junk, scan["flats"][2:]]
    sizes = list(map(len, parts))
    with h5py.File("frames.h5", "w") as file:
        file.create_dataset("data", data=np.concatenate(parts), chunks=(1, *junk.shape[1:]))
    with h5py.File("scan.nx", "a") as file:
        file[entry + "/definition"] = "NXtomo"
        detector = file.create_group(entry + "/instrument/detector")
        detector["data"] = h5py.ExternalLink("frames.h5", "data")
        detector["temperature"] = h5py.ExternalLink("lost.h5", "data")
        detector["image_key"] = np.repeat([2, 1, 3, 0, 0, 1], sizes)
        detector["image_key_control"] = np.repeat([2, 1, 3, 0, -1, 1], sizes)
        angles = np.r_[np.zeros(6), scan["angles"], np.full(5, 90)]
        for path, value, unit in [
            ("sample/rotation_angle", np.radians(angles), "rad"),
            ("instrument/detector/distance", 100, "mm"),
            ("instrument/detector/x_pixel_size", 2, "um"),
            ("instrument/beam/incident_energy", 20000, "eV"),
        ]:
            file.create_dataset(f"{entry}/{path}", data=value).attrs["units"] = unit
    return "scan.nx"


def write_tiffs(scan, names, **options):
    for key, pattern in zip(("projections", "flats", "darks"), names, strict=True):
        Path(pattern).parent.mkdir(parents=True, exist_ok=True)
        for number, frame in enumerate(scan[key]):
            tifffile.imwrite(pattern.format(number), frame, **options)


def test_outputs(scan):
    done = run(
        "beamcl", "tomo", phantoms.write_exchange(scan), "--center", "auto", "--json", "--verify"
    )
    summary = json.loads(done.stdout)
    assert summary["center"] == pytest.approx(29.3, abs=0.1)
    assert summary["difference_from_gold"] < 2e-3
    assert Image.open("scan_tomo.png").size[0] > 200
    with h5py.File("scan_tomo.h5") as file:
        volume = file["entry/volume/data"][()]
        assert file.attrs["format_version"] == 1 and file["entry"].attrs["default"] == "volume"
        assert file["entry/volume/data"].attrs["units"] == "1/pixel"
        assert list(file["entry/volume/row"]) == list(range(7))
    assert volume.shape == (7, 61, 61)
    assert phantoms.interior_error(volume[6] / 1.6) < 0.1
    run("beamcl", "tomo", "scan.h5", "-o", "out.tif", "--rows", 2, 6, "--center", summary["center"])
    assert np.array_equal(tifffile.imread("out.tif"), volume[2:6])


@pytest.mark.parametrize(
    "storage",
    [
        {},
        {"dtype": ">f8"},
        {"chunks": (1, 7, 61)},
        {"chunks": (1, 7, 61), "compression": "gzip", "shuffle": True},
        {"chunks": (90, 1, 61), "compression": "gzip"},
        {"chunks": (32, 5, 16), "compression": "gzip"},
        {"chunks": (4, 7, 61)},
    ],
    ids=str,
)
def test_exchange_in_any_layout(scan, storage):
    expect_scan(scan, phantoms.write_exchange(scan, **storage))


def test_exchange_in_sinogram_order_with_a_start_and_a_step(scan):
    with h5py.File("scan.h5", "w") as file:
        for name, key in {
            "data": "projections",
            "data_white": "flats",
            "data_dark": "darks",
        }.items():
            file["exchange/" + name] = scan[key].swapaxes(0, 1)
            file["exchange/" + name].attrs["axes"] = "y:theta:x"
        file["process/acquisition/rotation/rotation_start"] = [5.0]
        file["process/acquisition/rotation/rotation_step"] = [2.0]
    expect_scan(scan | {"angles": scan["angles"] + 5}, "scan.h5")


def test_exchange_with_nothing_but_projections(scan):
    phantoms.write_exchange({"projections": scan["projections"]})
    done = run("beamcl", "tomo", "scan.h5", "--stop-at", "transmission")
    assert "no flats" in done.stderr and "0 to 180 degrees, both included" in done.stderr
    with h5py.File("scan_tomo.h5") as file:
        assert file["entry/transmission/angle"][-1] == pytest.approx(np.pi)


def test_nxtomo_gives_frames_angles_and_geometry(scan):
    expect_scan(scan, write_nxtomo(scan))
    from_file = tomo("scan.nx", "--paganin", 50)
    assert from_file == pytest.approx(tomo(phantoms.write_exchange(scan), *PAGANIN), abs=1e-7)
    write_nxtomo(scan, "entry0008")
    assert "choose one, as in scan.nx::/entry0007" in refused("scan.nx")
    expect_scan(scan, "scan.nx::/entry0008")


@pytest.mark.parametrize("storage", [{}, {"compression": "gzip", "chunks": (1, 7, 61)}], ids=str)
def test_virtual_frames_and_path_overrides(scan, storage):
    layout = h5py.VirtualLayout((99, 7, 61), "u2")
    for key, first in {"flats": 0, "projections": 6, "darks": 96}.items():
        with h5py.File(key + ".h5", "w") as file:
            source = h5py.VirtualSource(file.create_dataset("data", data=scan[key], **storage))
            layout[first : first + len(scan[key])] = source
    with h5py.File("odd.h5", "w") as file:
        file.create_virtual_dataset("camera/frames", layout)
        file["motors/omega"] = scan["angles"]
        file["kinds"] = np.repeat([1, 0, 2], [6, 90, 3])
    expect_scan(scan, "odd.h5", "--image-key", "/kinds", "--angles", "/motors/omega")
    with h5py.File("odd.h5", "a") as file:
        file["camera/preview"] = scan["flats"][0]
    assert "name the frames as FILE::/path" in refused("odd.h5")
    named = ("odd.h5::/camera/frames", "--image-key", "/kinds", "--angles", "odd.h5::/motors/omega")
    expect_scan(scan, *named)
    expect_scan(
        scan,
        "projections.h5::/data",
        "--flats",
        "flats.h5",
        "--darks",
        "darks.h5",
        "--angle-step",
        2,
    )
    os.remove("projections.h5")
    assert "projections.h5::/data is missing" in refused(*named)


@pytest.mark.parametrize(
    ("names", "options"),
    [
        (("s/tomo_{}.tif", "s/flat_{}.tif", "s/dark_{}.tif"), {"rowsperstrip": 2}),
        (
            ("s/white_oak{:03}.tif", "s/white_oak_ref{}.tif", "s/white_oak_DARK{}.tif"),
            {"byteorder": ">"},
        ),
        (("s/Sample{}.tif", "s/OpenBeam_{}.tif", "s/SampleDark{}.tif"), {}),
        (("s/projections/{}.tiff", "s/flats/{}.tiff", "s/darks/{}.tiff"), {"compression": "zlib"}),
    ],
)
def test_tiff_folders(scan, names, options):
    write_tiffs(scan, names, **options)
    np.savetxt("s/angles.txt", scan["angles"], header="degrees")
    expect_scan(scan, "s")
    lost = names[0].format(17)
    os.truncate(lost, 500)
    assert lost in refused("s")
    os.remove(lost)
    kept = np.arange(90) != 17
    expect_scan(scan | {name: scan[name][kept] for name in ("angles", "projections")}, "s")
    np.savetxt("s/angles.txt", scan["angles"][:80])
    assert "80 angles for 89 projections" in refused("s")


def test_names_with_signed_angles_go_by_value_and_strangers_are_named(scan):
    write_tiffs(scan, ("unused/{}.tif", "s/flat_{}.tif", "s/dark_{}.tif"))
    assert "6 images are flats and 3 darks" in refused("s")
    scan["angles"] = 2.25 * np.arange(90) - 90
    for angle, frame in zip(scan["angles"], scan["projections"], strict=True):
        tifffile.imwrite(f"s/p_{angle:g}deg.tif", frame)
    np.savetxt("tilts.tlt", scan["angles"])
    expect_scan(scan, "s", "--angles", "tilts.tlt")
    tifffile.imwrite("s/rec.tif", scan["projections"][0])
    done = run("beamcl", "tomo", "s", "--stop-at", "transmission", *PAGANIN)
    assert "1 like s/rec.tif may not belong" in done.stderr
    assert "comes before phase retrieval" in done.stderr


@pytest.mark.parametrize(
    ("pattern", "first", "step"),
    [
        ("p_{:g}", 0, 1.5),
        ("p_{:g}", -180, 2),
        ("{:.1f}", -180, 2),
        ("p-{:03}", 0, 2),
        ("p1.{}", 0, 2),
    ],
)
def test_numbered_names_keep_their_order(scan, pattern, first, step):
    write_tiffs(scan, ("unused/{}.tif", "flats/{}.tif", "darks/{}.tif"))
    Path("s").mkdir()
    for number, frame in enumerate(scan["projections"]):
        tifffile.imwrite(f"s/{pattern.format(first + step * number)}.tif", frame)
    expect_scan(scan, "s", "--flat", "flats", "--dark", "darks", "--angle-step", 2)


def test_an_output_may_replace_an_earlier_result_but_no_frame(scan):
    write_tiffs(scan, ("p_{}.tif", "flat_{}.tif", "dark_{}.tif"))
    assert "input" in refusal("tomo", ".", "-o", "p_3.tif", "--force", program="beamcl")
    for _ in range(2):
        done = run("beamcl", "tomo", ".", "-o", "slices.tif", "--force", "--device", "reference")
        assert "90 projections" in done.stderr


def test_units_of_angles(scan):
    phantoms.write_exchange(scan)
    assert "are they degrees?" in run("beamcl", "tomo", "scan.h5", "--radians").stderr
    assert refused("scan.h5", "--angles", Path.cwd() / "no.dat").startswith(f"error: {Path.cwd()}")
    with h5py.File("scan.h5", "a") as file:
        file["exchange/theta"].attrs["units"] = "deg"
    assert "its angles are degrees" in refused("scan.h5", "--radians", status=2)
    with h5py.File("scan.h5", "a") as file:
        del file["exchange/theta"]
        step = file.create_dataset("process/acquisition/rotation/rotation_step", data=np.pi / 90)
        step.attrs["units"] = "rad"
    expect_scan(scan, "scan.h5")


def test_own_sinograms_bring_their_angles(scan):
    volume = tomo(phantoms.write_exchange(scan), "--center", 29.3)
    run("beamcl", "tomo", "scan.h5", "--stop-at", "sinograms", "-o", "lines.h5")
    np.save("volume.npy", volume)
    run("beamcl", "radon", "volume.npy", "--angles", "scan.h5::/exchange/theta", "-o", "again.h5")
    how = ("--sinogram-order", "--line-integrals", "--center", 29.3)
    assert tomo("lines.h5", *how) == pytest.approx(volume, abs=1e-6)
    with h5py.File("again.h5") as file:
        assert np.degrees(file["entry/sinograms/angle"]) == pytest.approx(scan["angles"])


@pytest.mark.parametrize("options", [(), ("--method", "fbp", "--rings", "vo"), PAGANIN], ids=str)
def test_chunks_devices_and_scratch_change_no_bit(scan, options):
    whole = tomo(phantoms.write_exchange(scan), *options, "--chunk", 64)
    device = json.loads(
        run("beamcl", "tomo", "scan.h5", "--json", "--stop-at", "transmission").stdout
    )["devices"][0]["id"]
    phantoms.write_exchange(scan, chunks=(30, 7, 61), compression="gzip")
    os.mkdir("work")
    for more in [
        ("--chunk", 1, "--scratch", "work"),
        ("--chunk", 3),
        ("--device", f"{device},{device}"),
    ]:
        assert np.array_equal(tomo("scan.h5", *options, *more), whole)
    assert not os.listdir("work")


def test_a_volume_larger_than_device_memory():
    phantoms.write_exchange(phantoms.make_scan(rows=601))
    whole = tomo("scan.h5")
    assert whole.nbytes > 8 << 20
    assert np.array_equal(tomo("scan.h5", "--device-memory", "4M"), whole)
    assert "too little device memory" in refused("scan.h5", "--device-memory", "200K")


def test_second_scan(scan):
    phantoms.write_exchange(scan)
    phantoms.write_exchange(scan, "far.h5")
    second = ("scan.h5", "--second-scan", "far.h5", *PAGANIN[2:], "--stop-at", "sinograms")
    assert "needs the second distance" in refused(*second, status=2)
    assert not tomo(*second, "--second-distance", 0.2, group="sinograms").any()
    np.save("flat", scan["flats"])
    with_flats = (*second, "--second-distance", 0.2, "--flats", "flat.npy", "-o", "other.h5")
    assert "first scan alone" in run("beamcl", "tomo", *with_flats).stderr
    with h5py.File("far.h5", "a") as file:
        del file["exchange/data_dark"]
        file["exchange/theta"][:] = np.radians(scan["angles"])
        file["exchange/theta"].attrs["units"] = "rad"
    assert not tomo(*second, "--second-distance", 0.2, group="sinograms").any()
    phantoms.write_exchange(scan | {"angles": scan["angles"] + 1}, "far.h5")
    assert "as in the first scan" in refused(*second, "--second-distance", 0.2)


def test_a_missing_linked_file_is_named(scan):
    write_nxtomo(scan)
    os.remove("frames.h5")
    assert "frames.h5" in refused("scan.nx")


def test_a_mismatched_angle_count_is_named(scan):
    phantoms.write_exchange(scan | {"angles": np.arange(91.0)})
    assert "91 angles for 90 projections" in refused("scan.h5")


def test_unwritten_frames_are_not_read_as_zeros(scan):
    phantoms.write_exchange(scan, chunks=(30, 2, 61), maxshape=(None, 7, 61))
    with h5py.File("scan.h5", "a") as file:
        file["exchange/data"].resize(120, axis=0)
    assert "never written" in refused("scan.h5", "--angle-step", 1.5, "--center", 30)


@pytest.mark.parametrize("output", ["out.h5", "out.tif"])
def test_a_full_disk_leaves_the_earlier_result(output):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2 << 20, 2 << 20))

    arguments = (
        "tomo",
        phantoms.write_exchange(phantoms.make_scan(rows=301)),
        "-o",
        output,
        "--force",
    )
    run("beamcl", *arguments)
    assert f"{output}: cannot write" in refusal(*arguments, program="beamcl", preexec_fn=limit)


def test_radon_command_feeds_tomo():
    blob = np.exp(-(phantoms.distances(61, -9, 5) ** 2) / 18)
    np.save("slices.npy", [blob, 2 * blob])
    np.savetxt("angles.txt", np.arange(180))
    run(
        "beamcl",
        "radon",
        "slices.npy",
        "--angles",
        "angles.txt",
        "-o",
        "lines.npy",
        "--png",
        "lines.png",
        "--verify",
    )
    volume = tomo("lines.npy", "--angles", "angles.txt", "--sinogram-order", "--line-integrals")
    assert abs(volume - [blob, 2 * blob]).max() < 0.01

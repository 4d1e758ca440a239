"""What a tomography scan's files say beside its frames: NXtomo's fields, names and numbers."""

import json
from pathlib import Path

import fabio
import h5py
import numpy as np
import phantoms
import pint
import pytest
import tifffile
from nxtomo import NXtomo
from running import refusal, run

UNITS = pint.get_application_registry()


@pytest.fixture
def scan():
    return phantoms.make_scan()


def read_back(*arguments):
    """The transmission as (views, rows, columns), the angles in degrees, and the run."""
    done = run(
        "beamcl",
        "tomo",
        *arguments,
        "--stop-at",
        "transmission",
        "--chunk",
        3,
        "-o",
        "out.h5",
        "--force",
        "--json",
    )
    with h5py.File("out.h5") as file:
        group = file["entry/transmission"]
        return group["data"][()].swapaxes(0, 1), np.degrees(group["angle"]), done


def expect_scan(scan, *arguments, views=slice(None)):
    found, angles, done = read_back(*arguments)
    dark, flat = scan["darks"].mean(0), scan["flats"].mean(0)
    np.testing.assert_allclose(
        found, ((scan["projections"] - dark) / (flat - dark))[views], atol=1e-6
    )
    np.testing.assert_allclose(angles, scan["angles"][views], atol=1e-9)
    return done


def nxtomo_of(scan, left_right=False, up_down=False):
    parts = [scan["darks"], scan["flats"], scan["projections"]]
    made = NXtomo()
    detector = made.instrument.detector
    detector.data = np.concatenate(parts)[:, :: -1 if up_down else 1, :: -1 if left_right else 1]
    detector.image_key_control = np.repeat([2, 1, 0], list(map(len, parts)))
    detector.set_transformation_from_lr_flipped(left_right)
    detector.set_transformation_from_ud_flipped(up_down)
    made.sample.rotation_angle = (
        np.r_[np.zeros(len(parts[0]) + len(parts[1])), scan["angles"]] * UNITS.degree
    )
    return made


@pytest.mark.parametrize("left_right", [False, True])
@pytest.mark.parametrize("up_down", [False, True])
def test_flips_are_undone(scan, left_right, up_down):
    nxtomo_of(scan, left_right, up_down).save("scan.nx", "entry0000")
    assert "warning" not in expect_scan(scan, "scan.nx").stderr


@pytest.mark.parametrize("group", ["data", "instrument/detector", "data/data"])
def test_a_named_group_keeps_what_its_entry_says(scan, group):
    nxtomo_of(scan, left_right=True).save("scan.nx", "entry0000")
    assert "warning" not in expect_scan(scan, f"scan.nx::/entry0000/{group}").stderr


def test_keys_for_a_data_exchange_file(scan):
    phantoms.write_exchange(scan)
    np.savetxt("keys.txt", [0] * 88 + [3, 3])
    expect_scan(scan, "scan.h5", "--image-key", "keys.txt", views=slice(88))


@pytest.mark.parametrize("form", ["x_flipped", "z is up"])
def test_flips_as_older_writers_state_them(scan, form):
    nxtomo_of(scan, left_right=True).save("scan.nx", "entry0000")
    with h5py.File("scan.nx", "a") as file:
        del file["entry0000"].attrs["NeXus_Coordinate_System"]
        detector = file["entry0000/instrument/detector"]
        if form == "x_flipped":
            del detector["transformations"]
            detector["x_flipped"] = True
        else:
            steps = detector["transformations"]
            for old, new, vector in [("ry", "rz", (0, 0, 1)), ("rx", "ry", (0, 1, 0))]:
                steps.move(old, new)
                steps[new].attrs["vector"] = vector
    expect_scan(scan, "scan.nx")


def test_what_cannot_be_used_is_named(scan):
    made = nxtomo_of(scan)
    made.sample.x_pixel_size = 1 * UNITS.micrometer
    made.sample.x_translation = (
        np.linspace(0, 20, len(made.instrument.detector.data)) * UNITS.micrometer
    )
    made.save("scan.nx", "entry0000")
    with h5py.File("scan.nx", "a") as file:
        file["entry0000/instrument/detector/transformations/ry"][()] = 90
    messages = expect_scan(scan, "scan.nx").stderr
    assert "ry is not used" in messages and "x_translation is not used" in messages


def test_the_samples_pixel_and_distance_come_first(scan):
    made = nxtomo_of(scan)
    made.energy = 20 * UNITS.keV
    made.instrument.detector.x_pixel_size = 10 * UNITS.micrometer
    made.instrument.detector.distance = 0.3 * UNITS.meter
    made.sample.x_pixel_size = 1 * UNITS.micrometer
    made.sample.propagation_distance = 50 * UNITS.millimeter
    made.save("scan.nx", "entry0000")
    for options, expected in [((), [1e-6, 0.05]), (("--magnification", 10), [1e-5, 0.3])]:
        settings = json.loads(read_back("scan.nx", "--paganin", 50, *options)[2].stdout)["settings"]
        assert [settings["pixel_size"], settings["distance"]] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("frames", "angles", "named"),
    [
        ("two/instrument/detector/data", "two/data/rotation_angle", "/two"),
        ("two/data/data", "two/data/theta", "/two"),
        ("two/data", "two/omega", "/two"),
        ("two/data/data", "two/data/theta", "/two/data/data"),
    ],
)
def test_angles_beside_the_frames_of_a_chosen_entry(scan, frames, angles, named):
    with h5py.File("scan.h5", "w") as file:
        file["one/data/data"], file["one/data/theta"] = scan["projections"], np.arange(90)
        file[frames], file[angles] = scan["projections"], scan["angles"] + 7
    np.testing.assert_allclose(read_back(f"scan.h5::{named}")[1], scan["angles"] + 7)


def write_folder(scan, patterns, first=(0, 0, 0)):
    Path("scan").mkdir()
    for key, pattern, start in zip(("projections", "flats", "darks"), patterns, first, strict=True):
        for number, frame in enumerate(scan[key], start):
            tifffile.imwrite(f"scan/{pattern % number}.tif", frame)
    return float(scan["angles"][1] - scan["angles"][0])


@pytest.mark.parametrize(
    "patterns",
    [
        ("s_0000_%04d", "sbak_%04d", "sdrk_%04d"),
        ("SAMPLE_T_%04d", "BG__BEFORE_%02d", "DF__BEFORE_%02d"),
    ],
)
def test_flats_and_darks_as_beamlines_name_them(scan, patterns):
    step = write_folder(scan, patterns)
    assert "warning" not in expect_scan(scan, "scan", "--angle-step", step).stderr


@pytest.mark.parametrize("angles", ["step", "all", "those left"])
def test_a_missing_file_shifts_no_angle(scan, angles):
    step = write_folder(scan, ("p_%03d", "flat_%03d", "dark_%03d"))
    kept = np.delete(np.arange(90), [2, 40, 41])
    for number in (2, 40, 41):
        Path(f"scan/p_{number:03}.tif").unlink()
    np.savetxt("angles.txt", scan["angles"][kept if angles == "those left" else slice(None)])
    options = ("--angle-step", step) if angles == "step" else ("--angles", "angles.txt")
    messages = expect_scan(scan, "scan", *options, views=kept).stderr
    assert ("3 of the files are missing" in messages) == (angles != "those left")


@pytest.mark.parametrize("form", ["p_{i:04}_{angle:06.2f}", "p_{time}_{i:04}"])
def test_a_gap_is_seen_beside_another_number(scan, form):
    step = write_folder(scan, ("p_%03d", "flat_%03d", "dark_%03d"))
    for i, angle in enumerate(scan["angles"]):
        name = form.format(i=i, angle=angle, time=120000 + 7 * i + i % 3)
        file = Path(f"scan/p_{i:03}.tif")
        file.unlink() if i in (40, 41) else file.rename(f"scan/{name}.tif")
    expect_scan(scan, "scan", "--angle-step", step, views=np.delete(np.arange(90), [40, 41]))


def test_a_summed_dark_gives_way_to_its_mean(scan):
    step = write_folder(scan | {"darks": []}, ("p_%03d", "flat_%03d", ""))
    scan["darks"] = scan["darks"][:1]
    for name, count in [("dark", 1), ("darkend0000", 20)]:
        fabio.edfimage.EdfImage(count * scan["darks"][0]).write(f"scan/{name}.edf")
    expect_scan(scan, "scan", "--angle-step", step)


def test_flats_numbered_among_the_projections_are_no_gap(scan):
    step = write_folder(scan, ("p_%03d", "flat_%03d", "dark_%03d"), (0, 45, 200))
    for number in reversed(range(45, 90)):
        Path(f"scan/p_{number:03}.tif").rename(f"scan/p_{number + len(scan['flats']):03}.tif")
    assert "warning" not in expect_scan(scan, "scan", "--angle-step", step).stderr


@pytest.mark.parametrize(("name", "content"), [("angles.txt", "# angle\n"), ("angles.npy", None)])
def test_an_empty_list_of_angles_is_not_passed_over(scan, name, content):
    np.save("frames", scan["projections"])
    Path(name).write_text(content) if content else np.save(name, [])
    assert name in refusal("tomo", "frames.npy", "--angles", name, "-o", "out.h5", program="beamcl")

"""The Fresnel commands: their formats, gfresnel's arguments, and their failures."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image
from rays import CASES, error_over_peak, make_rays, write_shadow
from running import ROOT, command, refusal, run

IMAGE = ("--distance", 1e4, "--pixels", 21, 17, "--window", "-5e-1", 0.5, "-.3", 0.4)


def field_of(*arguments):
    run("beamcl", "fresnel2d", *IMAGE, "-o", "out.h5", "--force", *arguments)
    with h5py.File("out.h5") as file:
        return file["entry/field/data"][()]


def refused(*arguments, **how):
    return refusal("fresnel2d", *IMAGE, *arguments, program="beamcl", **how)


def read_edf(name):
    content = Path(name).read_bytes()
    start = content.index(b"}\n") + 2
    header = dict(
        line[:-2].split(" = ") for line in content[:start].decode().split("\n") if " = " in line
    )
    shape = [int(header[key]) for key in ("Dim_2", "Dim_1")]
    assert start % 512 == 0 and header["DataType"] == "DoubleValue"
    return header, np.frombuffer(content[start:], "<f8").reshape(shape)


def write_shadow4(rays, label, group="run001/begin"):
    with h5py.File("beam.h5", "a") as file:
        for number, column in enumerate(rays.T, 1):
            file[f"{group}/{label.format(number)}"] = column * (
                0.01 if number in (1, 2, 3, 13) else 1
            )


def test_gfresnel_matches_shadow3_and_replaces_its_image(traced):
    name, distance, pixels, window = CASES["pinhole"]
    Path("pinhole_star.edf").write_text("old")
    done = run("gfresnel", traced / name, "Def", distance, *pixels, *window, "TEST")
    assert "test passed" in done.stderr
    expected = np.frombuffer((traced / "pinhole_shadow3.edf").read_bytes()[-8 * 64 * 48 :])
    for image in ("pinhole_star.edf", "pinhole_star_gold.edf"):
        assert error_over_peak(read_edf(image)[1], expected.reshape(48, 64)) < 3e-5
    assert len(os.listdir()) == 2
    fabio = pytest.importorskip("fabio")
    assert np.array_equal(fabio.open("pinhole_star.edf").data, read_edf("pinhole_star.edf")[1])


def test_gfresnels_mistakes():
    good = [write_shadow(make_rays()), "cpu", 1e4, 8, 8, -5, 5, -5, 5]
    assert "Usage: gfresnel FILE" in run("gfresnel", status=2).stderr
    for place, word, message in [
        (1, "fpga", "expected GPU, CPU"),
        (2, "far", "DIST"),
        (3, 0, "NX NZ"),
        (6, -5, "window: is empty"),
        (9, "x", "expected test"),
    ]:
        wrong = [*good[:place], word, *good[place + 1 :]]
        assert message in refusal(*wrong, program="gfresnel", status=2)
    assert "found 8 arguments" in refusal(*good[:8], program="gfresnel", status=2)


def test_outputs():
    done = run("beamcl", "fresnel2d", write_shadow(make_rays()), *IMAGE, "--json", "--verify")
    summary = json.loads(done.stdout)
    assert summary["method"] == "direct" and summary["difference_from_gold"] < 5e-6
    is_drawn = np.ptp(np.array(Image.open("begin_fresnel2d.png").convert("RGB")), axis=-1) > 0
    width = np.diff(np.flatnonzero(np.diff(is_drawn.any(axis=0))))[0]
    assert width / is_drawn.any(axis=1).sum() == pytest.approx(1 / 0.7, rel=0.01)
    with h5py.File("begin_fresnel2d.h5") as file:
        intensity = file["entry/intensity/data"][()]
        assert intensity == pytest.approx((abs(file["entry/field/data"][()]) ** 2).sum(-1) / 500)
        assert file["entry/field/x"][:2] == pytest.approx([-0.005, -0.005 + 0.01 / 21])
        assert file.attrs["format_version"] == 1
    run("beamcl", "fresnel2d", "begin.dat", *IMAGE, "-o", "image.edf")
    assert np.array_equal(read_edf("image.edf")[1], intensity)
    assert "ends in .h5, .edf" in refused("begin.dat", "-o", "image.tif", status=2)


@pytest.mark.parametrize("columns", [12, 13, 18])
def test_shadow_files_in_every_form(columns):
    rays = make_rays()
    rays[:, columns:] = 0
    expected = field_of(write_shadow(rays))
    for order, marker in [("<", "i4"), (">", "i4"), ("<", "i8"), (">", "i8")]:
        assert np.array_equal(
            field_of(write_shadow(rays[:, :columns], "star.01", order, marker)), expected
        )


def test_units_and_shadow4_files():
    rays = make_rays()
    expected = field_of(write_shadow(rays))
    in_mm = rays * [10 if column in (0, 1, 2, 12) else 1 for column in range(18)]
    assert (
        error_over_peak(
            field_of(write_shadow(in_mm), "--ray-unit", "mm", "--length-unit", "cm"), expected
        )
        < 1e-6
    )
    write_shadow4(rays, "{:2d}: φ")
    assert error_over_peak(field_of("beam.h5", "--length-unit", "cm"), expected) < 1e-6
    write_shadow4(rays, "col{:02d} x", "run001/star01")
    assert "choose one, as in beam.h5::/run001/begin" in refused("beam.h5")
    assert (
        error_over_peak(field_of("beam.h5::/run001/star01", "--length-unit", "cm"), expected) < 1e-6
    )
    assert "expected one kind" in refused("beam.h5::/run001/begin", "begin.dat")
    with h5py.File("beam.h5", "a") as file:
        del file["run001/star01/col14 x"]
    assert "column 14 is missing" in refused("beam.h5::/run001/star01")


def test_several_files_add_up():
    rays = make_rays()
    names = [write_shadow(part, f"star.{i}") for i, part in enumerate(np.split(rays, [123]))]
    whole = field_of(write_shadow(rays))
    assert error_over_peak(field_of(*names), whole) < 1e-6
    each = field_of(*names, "--sum", "intensity")
    assert len(each) == 2 and error_over_peak(each.sum(0), whole) < 1e-6


def test_bad_ray_files(traced):
    assert "no good ray; all 5000 are lost" in refused(traced / "wild13_all_lost_star.01")
    content = Path(write_shadow(make_rays())).read_bytes()
    for bad, message in [
        (content[:-100], "is cut short: it holds 499 rays, and its header says 500"),
        (content[:10], "is cut short"),
        (content + content, "too long"),
        (content[:172] + b"\0" + content[173:], "damaged at ray 2"),
        (b"x y z\n" * 9, "unknown format"),
    ]:
        Path("bad.dat").write_bytes(bad)
        assert message in refused("bad.dat")
    assert "window: is needed" in refusal(
        "fresnel2d", "begin.dat", *IMAGE[:5], program="beamcl", status=2
    )


def test_an_interrupted_run_saves_the_rays_so_far():
    arguments = (
        "fresnel2d",
        write_shadow(make_rays(50_000)),
        *IMAGE,
        "--pixels",
        300,
        300,
        "-o",
        "out.edf",
    )
    with subprocess.Popen(command("beamcl", *arguments, "--device", "reference")) as process:
        time.sleep(3)
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130
    assert 0 < int(read_edf("out.edf")[0]["rays_summed"]) < 50_000


def test_beamline_command():
    text = (ROOT / "examples/ten_beryllium_lenses.toml").read_text()
    Path("line").mkdir()
    np.savetxt("line/errors.txt", [0, 0, 0])
    text = text.replace("count =", 'aperture_mm = 2\nfigure_error_nm = "errors.txt"\ncount =')
    text += "[energy_scan]\nfrom_kev = 7.99\nto_kev = 8.01\nsteps = 2\n[focus_scan]\nsteps = 9\n"
    Path("line/ten.toml").write_text(text, "utf-16", newline="\r\n")
    summary = json.loads(run("beamcl", "fresnel1d", "line/ten.toml", "--json").stdout)
    assert [summary["fwhm_m"], summary["gain"]] == pytest.approx([124.21e-9, 1954.5], rel=1e-3)
    assert Image.open("ten_fresnel1d.png").size[0] > 3000
    with h5py.File("ten_fresnel1d.h5") as file:
        assert file["entry/screen/data"][()].max() == pytest.approx(1954.5, rel=1e-3)
        assert file["entry/caustic/data"].shape == (9, 1001)
        assert list(file["entry/energy_scan/energy"]) == [7.99, 8.01]
        assert b"errors.txt" not in file["entry/process/settings/beamline"][()]
    os.remove("line/errors.txt")
    message = refusal("fresnel1d", "line/ten.toml", "--force", program="beamcl")
    assert "line/ten.toml, line 16: line/errors.txt" in message


def test_integral_command():
    x = np.linspace(-5e-5, 5e-5, 1001)
    np.save("field.npy", np.exp(-((x / 1e-5) ** 2)))
    np.savetxt("x.txt", x)
    how = ("--sources", "x.txt", "--targets", "x.txt", "--energy", 8, "--distance", 1, "--verify")
    run("beamcl", "propagate1d", "field.npy", *how, "-o", "out.npy", "--png", "out.png")
    assert np.linalg.norm(np.load("out.npy")) == pytest.approx(
        np.linalg.norm(np.load("field.npy")), rel=1e-5
    )

"""The mri command, beside BART and on its files."""

import json
import os
import shutil
from pathlib import Path

import coils
import h5py
import numpy as np
import pytest
from coils import read_cfl, write_cfl
from running import call, refusal, run
from scans import relative_error

FILES = ["kspace", "--trajectory", "trajectory", "--sensitivities", "maps"]


def mri(*arguments, output="out.cfl"):
    return run("beamcl", "mri", *arguments, "-o", output, "--force")


@pytest.fixture
def bart():
    """Its phantom, seen by 4 coils along 31 spokes, with noise."""
    if not shutil.which("bart"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs BART")
    for line in [
        "traj -r -x 128 -y 31 wide",
        "scale 0.5 wide trajectory",
        "phantom -k -s 4 -t trajectory clean",
        "noise -s 1 -n 100 clean kspace",
        "phantom -x 64 -S 4 raw",
        "normalize 8 raw maps",
    ]:
        call("bart", *line.split())
    return lambda options: call(
        "bart", "pics", "-w", 1, *options.split(), "-t", "trajectory", "kspace", "maps", "bart"
    )


def test_l2_agrees_with_bart(bart):
    bart("-l2 -r 0.05 -i 200")
    mri(*FILES, "--l2", 0.05, "--iterations", 200)
    assert relative_error(read_cfl("out"), read_cfl("bart")) < 0.01
    assert float(call("bart", "nrmse", "bart", "out")) < 0.01


@pytest.mark.parametrize(
    ("weight", "to_converge"),
    [pytest.param(3, "-i 2000 -u 0.5", marks=pytest.mark.long), (30, "-i 500 -u 0.1")],
)
def test_tv_reaches_barts_objective(bart, weight, to_converge):
    fourier = coils.fourier_matrix(read_cfl("trajectory").real.T[..., :2], (64, 64))
    maps, kspace = read_cfl("maps"), read_cfl("kspace").T.reshape(4, -1).T

    def objective(x):
        misfit = fourier @ (maps * x[..., None]).reshape(-1, 4) - kspace
        variation = np.linalg.norm([x - np.roll(x, 1, axis) for axis in (0, 1)], axis=0).sum()
        return np.linalg.norm(misfit) ** 2 / 2 + weight * variation

    bart(f"-R T:3:0:{weight} {to_converge}")
    mri(*FILES, "--tv", weight, "--iterations", 100)
    assert objective(read_cfl("out")) <= 1.001 * objective(read_cfl("bart"))
    assert relative_error(read_cfl("out"), read_cfl("bart")) < 0.02


def test_every_format_holds_the_same_image():
    scan = coils.make_scan()
    coils.write_bart_files(scan)
    for name in ("kspace", "trajectory", "maps"):
        np.save(name, getattr(scan, name))
    mri(
        "kspace.cfl",
        "--trajectory",
        "trajectory.hdr",
        "--sensitivities",
        "maps",
        "--png",
        "out.png",
    )
    assert relative_error(read_cfl("out"), scan.image) < 0.01
    mri(*(word if "--" in word else word + ".npy" for word in FILES), output="out.npy")
    assert relative_error(np.load("out.npy"), read_cfl("out")) < 1e-3
    summary = json.loads(
        mri(*FILES[:3], "--shape", 23, 20, "--verify", "--json", output="out.h5").stdout
    )
    assert 0 < summary["difference_from_gold"] < 1e-3
    with h5py.File("out.h5") as file:
        assert file["entry/image/data"].shape == (23, 20)
        assert file["entry/image/sensitivities"].shape == (5, 23, 20)
    assert (
        "the image is (24, 20)"
        in mri(*FILES[:3], "--device", "reference", "--iterations", 1).stderr
    )


@pytest.mark.parametrize(
    "shape", [["--shape", 23, 20], ["--shape=23", "20 "], ["--shape", "23 20"]]
)
def test_the_input_may_follow_a_list_of_numbers(shape):
    coils.write_bart_files(coils.make_scan())
    mri(*shape, *FILES[:3], "--device", "reference", "--iterations", 1)
    assert read_cfl("out").shape == (23, 20)


def test_an_input_after_a_list_may_start_with_a_digit():
    coils.write_bart_files(coils.make_scan())
    for suffix in (".cfl", ".hdr"):
        Path("kspace" + suffix).rename("2d" + suffix)
    mri("--shape", 23, 20, "2d", *FILES[1:3], "--device", "reference", "--iterations", 1)
    assert read_cfl("out").shape == (23, 20)


@pytest.mark.parametrize(
    ("command", "flag", "status"), [("mri", "--shape", 2), ("ptycho", "--crop", 1)]
)
def test_a_mistyped_number_in_a_list_is_named(command, flag, status):
    errors = run("beamcl", command, flag, 32, "3O", "scan", status=status).stderr
    assert f'"3O" is not a number, so it ended {flag}' in errors


def test_headers_as_editors_save_them():
    coils.write_bart_files(coils.make_scan())
    Path("kspace.hdr").write_bytes(
        b"\xef\xbb\xbf# Command\r\nx\r\n# Dimensions\r\n\r\n1\t47 41 5 1 1 \r\n# Files"
    )
    assert "wrote" in mri(*FILES, "--device", "reference", "--iterations", 1).stderr


@pytest.mark.parametrize(
    ("name", "shape", "message"),
    [
        ("kspace", (1, 47, 40, 5), "the k-space has 40 spokes, but the trajectory has 41"),
        ("kspace", (47, 41, 1, 5), "expected kspace as (1, samples, spokes, coils)"),
        ("kspace", (1, 47, 41, 5, 1, 1, 1, 1, 1, 1, 3), "dimension 10 has the size 3"),
        ("maps", (23, 20, 1, 5, 2), "ecalib -m1"),
        ("maps", (23, 20, 1, 4), "the k-space's 5 coils"),
        ("trajectory", (2, 47, 41), "expected trajectory as (3, samples, spokes)"),
    ],
)
def test_mismatched_dimensions_are_named(name, shape, message):
    coils.write_bart_files(coils.make_scan())
    write_cfl(name, np.ones(shape))
    assert message in refusal("mri", *FILES, "-o", "out.cfl", program="beamcl")


def test_damaged_files_and_outputs_in_the_way():
    coils.write_bart_files(coils.make_scan())

    def refused(*options):
        return refusal("mri", *FILES, "-o", *options, program="beamcl")

    assert "maps.cfl" in refused("maps.cfl", "--force")
    Path("out.hdr").write_text("mine")
    assert "out.hdr" in refused("out.cfl")
    Path("kspace.hdr").write_text("# Dimensions\n1 47000 41000 5000\n")
    assert "kspace.cfl: has 77080 bytes" in refused("out.npy")
    Path("kspace.hdr").write_text("# Dimensions\n1 -47\n")
    assert 'the dimension "-47"' in refused("out.npy")
    Path("kspace.hdr").unlink()
    assert "kspace.hdr" in refused("out.npy")


def test_cartesian_kspace_agrees_with_bart(bart, monkeypatch):
    monkeypatch.delenv("BEAMCL_DRIVER_CHECK", raising=False)
    for line in [
        "phantom -x 64 -k -s 4 full",
        "upat -Y 64 -Z 1 -y 2 -z 1 -c 8 lines",
        "fmac full lines grid",
        "pics -w 1 -l2 -r 0.01 -i 200 grid maps bart",
    ]:
        call("bart", *line.split())
    options = ["--sensitivities", "maps", "--l2", 0.01, "--iterations", 200, "--verify"]
    mri("grid", "--cartesian", *options)
    assert relative_error(read_cfl("out"), read_cfl("bart")) < 0.01

"""From a series of ptychographic scans to a volume, in two commands."""

import json
import os
from itertools import product
from pathlib import Path

import h5py
import numpy as np
import pytest
import spheres
from running import run
from spheres import Particle

import beamcl

PARTICLE = Particle()


def solve(*arguments, output="series.h5", **how):
    summary = json.loads(run("beamcl", "ptycho", *arguments, "-o", output, "--json", **how).stdout)
    return summary, read(output)


def read(name):
    with h5py.File(name) as file:
        lists = {key: values[()] for key, values in file["entry/scans"].items()}
        return lists | {key: file["entry/phase"][key][()] for key in ("data", "x", "y")}


def write_scans(count):
    return PARTICLE.write_series(np.arange(count) * 20.0, np.zeros((count, 2)))


def expect_true_phases(series, scans):
    """The beam's middle is at the window's, so a stage position names a pixel of the truth."""
    rows, columns = (np.rint(series[axis] / PARTICLE.pixel).astype(int) + 16 for axis in "yx")
    for scan in scans:
        truth = PARTICLE.phase(20.0 * scan)[np.ix_(rows, columns)]
        assert np.sqrt(np.mean((series["data"][scan] - truth) ** 2)) < 0.15


@pytest.mark.parametrize(
    ("particle", "count", "jitter"),
    [(PARTICLE, 30, 1), pytest.param(Particle(64, 13, 8, 7, 1e6), 90, 3, marks=pytest.mark.long)],
    ids=["small", "large"],
)
def test_two_commands_give_delta_and_beta(particle, count, jitter):
    degrees = np.arange(count) * 180 / count
    planted = np.random.default_rng(0).normal(0, jitter, (count, 2))
    summary, _ = solve(*particle.write_series(degrees, planted), "--angles", "angles.txt")
    assert summary["scans"] == count and not summary["warnings"]
    done = run("beamcl", "tomo", "series.h5", "--align", "-o", "volume.h5", "--json")
    summary = json.loads(done.stdout)
    with h5py.File("volume.h5") as file:
        delta, beta, shifts = (file[f"entry/{x}/data"][()] for x in ("volume", "beta", "shifts"))
    grain = spheres.plain_part(delta)
    assert delta[grain].mean() == pytest.approx(particle.delta, rel=0.03)
    assert beta[grain].mean() == pytest.approx(particle.beta, rel=0.1)
    assert max(spheres.shift_errors(shifts, planted, degrees)) < 0.2
    assert 1 <= summary["resolution_m"] / particle.pixel < 4 and not summary["warnings"]


def test_bad_scans_are_named_and_the_others_kept():
    names = write_scans(9)
    Path(names[0]).write_bytes(Path(names[0]).read_bytes()[:5000])
    PARTICLE.write(names[4], 80, gain=1e-4)
    Path(names[6]).unlink()
    summary, series = solve(*names, "--angles", "angles.txt", status=1)
    assert (summary["scans"], summary["bad_scans"]) == (7, 2)
    for scan in (0, 4, 6):
        assert sum(names[scan] in warning for warning in summary["warnings"]) == 1
    assert list(series["usable"]) == [0, 1, 1, 1, 0, 1, 0, 1, 1]
    assert np.isnan(series["data"][[0, 6]]).all()
    expect_true_phases(series, np.flatnonzero(series["usable"]))
    assert list(beamcl.io.read_tomo("series.h5").angles) == [20, 40, 60, 100, 140, 160]


def test_a_stopped_series_resumes_and_may_have_grown():
    names = write_scans(7)
    stopped = beamcl.run_files(
        "ptycho", *names[:6], output="series.h5", modes=2, progress=lambda at: at.done < 2
    )
    before = read("series.h5")
    done = np.flatnonzero(before["usable"])
    assert stopped.cancelled and 2 <= len(done) < 6
    for scan in done:
        Path(names[scan]).write_text("It is not read again.")
    summary, after = solve(*names, "--resume", "series.h5")
    assert after["usable"].all() and summary["settings"]["modes"] == 2
    assert np.array_equal(after["residual"][done], before["residual"][done])
    expect_true_phases(after, range(7))
    refused = run("beamcl", "ptycho", *names[1:], "--resume", "series.h5", "-o", "x.h5", status=1)
    assert "not among the inputs" in refused.stderr


def test_a_series_in_memory_is_saved_and_resumed():
    names = write_scans(3)
    result = beamcl.run_files("ptycho", *names[:2], output="command.h5")
    beamcl.run_files("ptycho", *names[:2]).save("saved.h5")
    beamcl.load("command.h5").save("again.h5")
    with h5py.File("command.h5") as command:
        for path, name in product(
            ("saved.h5", "again.h5"), ("phase/data", "phase/x", "scans/name")
        ):
            with h5py.File(path) as file:
                np.testing.assert_array_equal(file["entry"][name], command["entry"][name], name)
    result.save("pages.tif")
    np.testing.assert_array_equal(beamcl.io.read_array("pages.tif"), result.phase)
    Path(names[0]).write_text("It is not read again.")
    assert solve(*names, "--resume", "saved.h5")[1]["usable"].all()


@pytest.mark.parametrize("ranks", [0, 2])
def test_devices_and_ranks_share_out_the_scans(ranks):
    device = os.environ.get("BEAMCL_DEVICE", beamcl.Ptycho().devices[0].id)
    devices = device if ranks else f"{device},{device}"
    _, series = solve(*write_scans(6), "--device", devices, ranks=ranks)
    expect_true_phases(series, range(6))


def test_scans_at_other_energies_share_one_grid():
    names = write_scans(2)
    with h5py.File(names[1], "r+") as file:
        file["entry_1/instrument_1/source_1/energy"][()] /= 1.25
        file["entry_1/sample_1/geometry_1/translation"][()] *= 1.25
    _, series = solve(*names)
    assert series["wavelength"][1] / series["wavelength"][0] == pytest.approx(1.25)
    areas = (series["data"] < -1).sum(axis=(1, 2))
    assert areas[1] / areas[0] == pytest.approx(1.25**2, rel=0.05)


def test_angles_must_fit_the_scans():
    done = run("beamcl", "ptycho", *write_scans(3)[:2], "--angles", "angles.txt", status=1)
    assert "3 angles for 2 scans" in done.stderr

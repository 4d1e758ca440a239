"""Is the reconstruction right?"""

import json

import h5py
import numpy as np
import pytest
import scans
from running import reconstruct, run
from scans import DETECTOR, SOURCE, TRANSLATION, relative_error, write_cxi


@pytest.mark.parametrize("shape", [(45, 38), (32, 32), (27, 27), (24, 35)])
def test_gold_matches_numpy(shape):
    scan = scans.make_scan(shape, side=4)
    good = np.random.default_rng(0).random(shape) > 0.05
    file = write_cxi(scan, {DETECTOR + "mask": ~good})
    gold = reconstruct(file, "--device", "reference", "--iterations", 10, "--beta", 0.7)
    image, probe = scans.numpy_solver(scan.counts, good, scan.corners, scan.guess, 10, "admm", 0.7)
    assert relative_error(gold.object, image) < 2e-7
    assert relative_error(gold.probe[0], probe) < 2e-7
    assert gold.residual[-1] == pytest.approx(scans.residual(gold, scan.counts, good), rel=1e-5)


def test_recovers_an_object_simulated_elsewhere(scan):
    result = reconstruct(write_cxi(scan), "--iterations", 200)
    assert scans.error_from_truth(result, scan.object) < 0.02
    assert result.summary["residual"] == result.residual[-1]
    assert result.residual[-1] == pytest.approx(scans.residual(result, scan.counts), rel=1e-4)


@pytest.mark.parametrize(
    "size",
    [
        pytest.param((), marks=pytest.mark.long),
        ("--size", 64, "--frames", 100),
        ("--size", 45, "--columns", 38),
    ],
)
def test_recovers_its_own_simulation(size):
    run("beamcl", "simulate", "ptycho", "-o", "scan.cxi", *size)
    result = reconstruct("scan.cxi", "--verify")
    with h5py.File("scan.cxi") as file:
        assert scans.error_from_truth(result, file["entry_1/truth/object"][()]) < 0.02
        assert np.array_equal(result.corners, file["entry_1/truth/positions"])
    assert result.summary["difference_from_gold"] < 1e-4


def test_recovers_an_object_without_a_probe():
    run("beamcl", "simulate", "ptycho", "-o", "scan.cxi", "--size", 45, "--columns", 38)
    with h5py.File("scan.cxi", "r+") as file:
        del file[SOURCE + "illumination"]
        truth = file["entry_1/truth/object"][()]
    result = reconstruct("scan.cxi", "--iterations", 500, "--tolerance", 0)
    assert "no probe was given" in result.messages
    assert scans.error_from_truth(result, truth) < 0.02


def test_the_simulation_follows_the_stated_model_and_its_seed():
    def simulate(*options):
        run("beamcl", "simulate", "ptycho", "-o", "s.cxi", "--force", "--frames", 5, *options)
        with h5py.File("s.cxi") as file:
            truth = {name: item[()] for name, item in file["entry_1/truth"].items()}
            return file["entry_1/data_1/data"][()], truth

    counts, truth = simulate("--size", 21, "--columns", 30, "--photons", 0)
    seen = scans.windows(truth["object"], truth["positions"].astype(int), (21, 30))
    assert relative_error(counts, abs(scans.far_field(truth["probe"] * seen)) ** 2) < 1e-6
    assert np.array_equal(simulate("--seed", 1)[0], simulate("--seed", 1)[0])
    assert not np.array_equal(simulate("--seed", 1)[0], simulate("--seed", 2)[0])


def test_only_the_phase_betrays_negated_positions(scan):
    right = reconstruct(write_cxi(scan))
    mirrored = {
        TRANSLATION: scans.translation(-scan.metres),
        SOURCE + "illumination": scan.guess[::-1, ::-1].conj(),
    }
    wrong = reconstruct(write_cxi(scan, mirrored))
    assert wrong.residual[-1] == pytest.approx(right.residual[-1], rel=1e-2)
    assert scans.phase_follows_absorption(right) > 0.9
    assert scans.phase_follows_absorption(wrong) < -0.9
    swapped = reconstruct(write_cxi(scan, {TRANSLATION: scans.translation(scan.metres[:, ::-1])}))
    assert swapped.residual[-1] > 3 * right.residual[-1]


@pytest.mark.parametrize("checks", [(), ("--verify",)], ids=str)
@pytest.mark.long
def test_the_measured_star_from_both_formats(measured, checks):
    options = ("--probe", measured / "siemens_probe.npy", "--iterations", 100)
    cxi = reconstruct(measured / "siemens_written_by_pynx.cxi", *options, *checks)
    with h5py.File(measured / "siemens_written_by_pynx.cxi") as file:
        exact = scans.residual(cxi, file["entry_1/data_1/data"][()])
    assert exact <= 0.120
    assert cxi.summary["residual"] == pytest.approx(exact, rel=1e-4)
    assert cxi.pixel == pytest.approx(29.35e-9, rel=1e-3)
    assert scans.phase_follows_absorption(cxi) > 0.3

    ptyd = reconstruct(measured / "siemens_written_by_ptypy.ptyd", *options)
    assert np.array_equal(ptyd.corners, cxi.corners)
    assert np.array_equal(ptyd.object, cxi.object)


def test_two_drivers_devices_leave_no_seam(scan):
    # PoCL renamed its device in version 4.
    for kind in ("pthread", "cpu"):
        two = {"POCL_DEVICES": f"{kind} {kind}"}
        listing = run("beamcl", "devices", "--json", env=two).stdout
        ids = [device["id"] for device in json.loads(listing)["devices"] if device["type"] == "cpu"]
        if len(ids) == 2:
            break
    one = reconstruct(write_cxi(scan), "--iterations", 10, "--device", "cpu")
    both = reconstruct("scan.cxi", "--iterations", 10, "--device", ",".join(ids), env=two)
    assert both.summary["frames_per_device"] == "25,24"
    assert abs(both.object - one.object).max() < 1e-3
    assert relative_error(both.object, one.object) < 1e-4

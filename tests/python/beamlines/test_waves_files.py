"""The command, and fields as the sources of beamlines and the probes of scans."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from running import ROOT, refusal, run

import beamcl

FOCUS = ROOT / "examples/undulator_focus.toml"


def command(text, *arguments, output="out.h5", **how):
    Path("line.toml").write_text(text)
    return json.loads(
        run(
            "beamcl", "waves", "line.toml", "-o", output, *arguments, "--json", "--force", **how
        ).stdout
    )


def from_file(name, keys="", distance=0):
    return f"""source = {{type = "file", energy_kev = 7, file = "{name}"{keys}}}
               screen.position_m = {distance}"""


def test_ranks_share_the_modes():
    text = FOCUS.read_text().replace("k = 1.85108", "k = 1.85108\nsize_um = 6")
    results = []
    for ranks in 0, 3:
        summary = command(text, "--full-2d", "--points", 256, "--png", "out.png", ranks=ranks)
        with h5py.File("out.h5") as file:
            results.append(
                (
                    summary["coherent_fraction"],
                    file["entry/screen/data"][()],
                    file["entry/field/data"][()],
                )
            )
    assert summary["modes"] > 3
    for alone, shared in zip(*results, strict=True):
        assert shared == pytest.approx(alone, abs=1e-4 * float(np.max(abs(alone))))


def test_a_saved_field_goes_on_to_the_focus():
    """At the lens its wavefront is too steep for its pixels."""
    whole = command(FOCUS.read_text(), "--verify")
    command(FOCUS.read_text().replace("39.98959", "36\npoints = 100"), output="lens.h5")
    rest = command(from_file("lens.h5", distance=3.98959))
    assert rest["fwhm_x_m"] == pytest.approx(whole["fwhm_x_m"], rel=0.015)
    assert rest["transmission"] == pytest.approx(1, abs=0.01)


def test_a_saved_field_keeps_its_direction_and_says_what_it_lacks():
    text = """source = {type = "gauss-schell", energy_kev = 8, size_um = 3, divergence_urad = 9}
              screen.position_m = 31
              [[element]]
              type = "mirror"
              position_m = 30
              shape = "plane"
              grazing_angle_mrad = 3
              pitch_error_urad = 50"""
    command(text, output="first.h5")
    rest = command(from_file("first.h5", distance=10).replace("kev = 7", "kev = 8"))
    assert rest["mean_z_m"] == pytest.approx(11 * 100e-6, rel=1e-3)
    assert "strongest mode" in rest["warnings"][0]
    assert "is of 8 keV" in command(from_file("first.h5"))["warnings"][0]


def test_a_plain_array_needs_its_pixel():
    z, x = np.ogrid[-20:21, -30:31]
    np.save("field.npy", np.exp(-((x / 8) ** 2) - (z / 5) ** 2 + 0.9j * x))
    found = command(from_file("field.npy", ", pixel_um = 1", 2))
    assert found["mean_x_m"] == pytest.approx(2 * 0.9e6 * 1.7712e-10 / (2 * np.pi), rel=1e-3)
    assert found["rms_z_m"] == pytest.approx(
        np.hypot(2.5e-6, 2 * 1.7712e-10 / (4 * np.pi * 2.5e-6)), rel=1e-3
    )
    run("beamcl", "trace", ROOT / "examples/kb_pair.toml", "-o", "rays.h5", "--rays", 999)
    for name, words in (
        ("field.npy", "line 1: this file does not state its pixel"),
        ("rays.h5", "line 1: waves start from"),
    ):
        Path("line.toml").write_text(from_file(name))
        assert words in refusal("waves", "line.toml", "-o", "no.h5", program="beamcl")


def test_the_field_is_a_starting_probe():
    run("beamcl", "simulate", "ptycho", "-o", "scan.cxi")
    scan = beamcl.io.read_ptycho("scan.cxi")
    pixel, side = float(np.ravel(scan.object_pixel)[0]), scan.frames.shape[-1]
    sizes = f"size_x_m = {4 * pixel}, size_z_m = {2 * pixel}"
    text = f"""source = {{type = "gaussian", energy_kev = 9, {sizes}}}
               element = [{{type = "slit", low_z_m = {-pixel}}}]
               screen = {{width_m = {40 * pixel}}}"""
    command(text)
    power = abs(beamcl.io.read_ptycho("scan.cxi", probe="out.h5").probe).reshape(side, side) ** 2
    columns, rows, places = power.sum(0), power.sum(1), np.arange(side) - (side - 1) / 2
    assert np.sqrt(np.cov(places, aweights=columns, ddof=0)) == pytest.approx(4, rel=0.01)
    # The blade leaves the upper part, and rows run down.
    assert np.average(places, weights=rows) < -0.4


def test_a_mistake_is_reported_with_its_line():
    Path("wrong.toml").write_text(FOCUS.read_text().replace("web_um", "web"))
    assert "line 23: web needs a unit" in refusal(
        "waves", "wrong.toml", "-o", "no.h5", program="beamcl"
    )

"""examples/plugin, built against an installation as its author would."""

import contextlib
import inspect
import json
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image
from running import BUILD, build_example, call, run

import beamcl

FRAMES = np.random.default_rng(0).poisson(500, (5, 37, 61)).astype("uint16")
FLAT = np.random.default_rng(1).uniform(800, 900, (37, 61))
EXPECTED = (FRAMES - 12.5) / (FLAT - 12.5)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside")
    with contextlib.chdir(folder):
        call("cmake", "--install", BUILD, "--prefix", "prefix")
        build_example("plugin", folder / "prefix")
    return folder / "plugin" / "libflat_field.so"


def test_on_the_command_line(library):
    np.save("frames.npy", FRAMES)
    np.save("flat.npy", FLAT)
    env = {"BEAMCL_PLUGIN_PATH": library.parent}
    assert "[counts]" in run("beamcl", "flat_field", "--help", env=env).stdout
    job = ("flat_field", "frames.npy", "-o", "out.h5", "--offset", 12.5)
    assert 'needs the input "flat"' in run("beamcl", *job, env=env, status=2).stderr
    done = run(
        "beamcl", *job, "--flat", "flat.npy", "--verify", "--json", "--png", "a.png", env=env
    )
    assert json.loads(done.stdout)["difference_from_gold"] < 1e-6
    with h5py.File("out.h5") as file:
        np.testing.assert_allclose(file["entry/transmission/data"], EXPECTED, rtol=1e-6)
    assert Image.open("a.png").size[0] > 400


def test_in_python(library):
    assert beamcl.load_plugin(library) == beamcl.load_plugin(library) == "flat_field"
    assert "flat_field" in beamcl.plugin_names()
    assert inspect.signature(beamcl.flat_field).parameters["offset"].default == 0
    for device in (None, "reference"):
        result = beamcl.flat_field(FRAMES, FLAT, offset=12.5, device=device)
        np.testing.assert_allclose(result.transmission, EXPECTED, rtol=1e-6)
    assert result.plot().axes[0].get_title() == "transmission"
    np.save("frames.npy", FRAMES)
    with beamcl.FlatField() as plugin:
        plugin.configure(**beamcl.io.read_flat_field("frames.npy"), flat=FLAT)
        assert plugin.execute(FRAMES, progress=lambda _: False).cancelled
        with pytest.raises(beamcl.DataError, match="one frame's shape"):
            plugin.configure(FRAMES, FLAT.T)


def test_the_path_variable_serves_python_too(library, monkeypatch):
    monkeypatch.setenv("BEAMCL_PLUGIN_PATH", f"absent.so:{library}")
    code = "from beamcl import *; print(flat_field([[[6]]], [[3]]).transmission)"
    assert call(sys.executable, "-c", code) == "[[[2.]]]\n"


def test_other_libraries_are_refused(library):
    sources = {
        "built for plugin interface 999": "int beamcl_plugin_interface(void) { return 999; }",
        "not a beamcl plugin": "int other;",
    }
    for number, (message, source) in enumerate(sources.items()):
        call("cc", "-shared", "-fPIC", "-xc", "-", "-o", f"{number}.so", input=source)
        with pytest.raises(beamcl.FileError, match=message):
            beamcl.load_plugin(f"{number}.so")
    Path("twin.so").write_bytes(library.read_bytes())
    Path("text.so").write_text("text")
    warnings = run("beamcl", "devices", env={"BEAMCL_PLUGIN_PATH": f"{library}:."}).stderr
    assert warnings.count("warning: BEAMCL_PLUGIN_PATH") == 4
    assert "compile it again" in warnings and 'already a plugin "flat_field"' in warnings

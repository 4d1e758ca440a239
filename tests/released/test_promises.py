"""Programs written for a release keep working, and its results and checkpoints open."""

import json
import os
from pathlib import Path

import h5py
import numpy as np
import pytest
import record
from running import BUILD, call, reconstruct, run
from scans import relative_error

import beamcl

# Written by commit 5e4a3a8. Nothing in it may change.
RELEASE = Path(__file__).parent / "version1"
# Datasets of version 1 that broke their NeXus definition, and where they are now.
MOVED = {("azint", "entry/data/norm"): "entry/data/frame_norm"}
# And those whose value was wrong, with the right one.
CORRECTED = {("azint", "entry/normalization_applied"): 1}
SURFACE = json.loads((RELEASE / "surface.json").read_text())


@pytest.mark.parametrize("command", SURFACE["flags"])
def test_flags_and_their_choices_remain(command):
    now = record.flags_of(*command.split())
    for flag, choices in SURFACE["flags"][command].items():
        assert flag in now and set(choices) <= set(now[flag]), flag


def test_python_calls_remain():
    surface = record.python_surface()
    for name, signature in SURFACE["python"].items():
        assert name in surface
        if signature is None:
            continue
        then, now = signature.split(), surface[name].split()
        by_position = [word.rstrip("?") for word in then if "=" not in word and "*" not in word]
        assert [word.rstrip("?") for word in now[: len(by_position)]] == by_position, name
        assert all(word in now or f"{word}?" in now for word in then), name
        assert all(word[-1] in "?*" for word in now if word not in then), name


def test_exported_names_remain():
    for language, library in {"c": "libbcl.so", "cpp": "libbeamcl.so"}.items():
        assert len(SURFACE[language]) > 20
        assert set(SURFACE[language]) <= {name for _, name in record.exported(library)}


def test_the_examples_compile_and_run(tmp_path):
    call("cmake", "--install", BUILD, "--prefix", "prefix")
    for example in (RELEASE / "examples").iterdir():
        call("cmake", "-S", example, "-B", example.name, f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix")
        call("cmake", "--build", example.name)
    assert call("c_toolbox/squares").endswith("1 4 9 16 25 36 49 64\n")
    assert "found the step" in call("cpp_plugin_handle/reconstruct")
    np.save("frames", [[[6.0, 9.0]]])
    np.save("flat", [[3.0, 2.0]])
    job = ("flat_field", "frames.npy", "--flat", "flat.npy", "-o", "out.h5")
    call("prefix/bin/beamcl", *job, env=os.environ | {"BEAMCL_PLUGIN_PATH": "plugin"})
    assert beamcl.io.read_array("out.h5::/entry/transmission/data").tolist() == [[[2, 4.5]]]


def datasets_of(path):
    with h5py.File(path) as file:
        names = []
        file.visit(names.append)
        return {name: file[name][()] for name in names if isinstance(file[name], h5py.Dataset)}


def is_numbers(value):
    return np.asarray(value).dtype.kind in "uifc" and np.size(value) > 0


@pytest.mark.parametrize("path", sorted(RELEASE.glob("*.h5")), ids=lambda path: path.stem)
def test_results_open_whole(path):
    for name, stored in datasets_of(path).items():
        if is_numbers(stored):
            np.testing.assert_array_equal(beamcl.io.read_array(f"{path}::/{name}"), stored)


@pytest.mark.parametrize("plugin", record.JOBS)
def test_a_job_writes_what_it_wrote(plugin):
    record.write_inputs()
    run("beamcl", plugin, *record.JOBS[plugin].split(), "-o", "out.h5")
    now = datasets_of("out.h5")
    for name, stored in datasets_of(RELEASE / f"{plugin}.h5").items():
        stored = CORRECTED.get((plugin, name), stored)
        name = MOVED.get((plugin, name), name)
        assert np.shape(now[name]) == np.shape(stored), name
        if is_numbers(stored) and "/process/" not in name:
            np.testing.assert_allclose(
                now[name], stored, atol=1e-4 * np.nanmax(abs(stored)), err_msg=name
            )


@pytest.mark.parametrize("device", ["reference", "auto"])
@pytest.mark.parametrize("name", record.PTYCHO_RUNS)
def test_checkpoints_resume(name, device):
    stopped = RELEASE / f"ptycho_{name}.h5"
    options = ("--resume", stopped, "--iterations", 15, "--device", device)
    result = reconstruct(RELEASE / "scan.cxi", *options)
    assert relative_error(result.object, np.load(RELEASE / f"ptycho_{name}_resumed.npy")) < 1e-5
    assert len(result.residual) == 15
    assert ("holds no waves" in result.messages) == (name == "finished")


def test_a_state_from_python_resumes():
    scan = beamcl.io.read_ptycho(RELEASE / "scan.cxi")
    state = np.load(RELEASE / "ptycho_raar_state.npy")
    result = beamcl.ptycho(**scan, state=state, algorithm="raar", relaxation=0.5, iterations=15)
    assert relative_error(result.object, np.load(RELEASE / "ptycho_raar_resumed.npy")) < 1e-5

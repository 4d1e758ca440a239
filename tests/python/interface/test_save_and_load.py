"""save() writes what the command writes, and load() reads it back."""

import pickle
from pathlib import Path

import h5py
import numpy as np
import powders
import pyFAI
import pytest
from released import record
from running import ROOT, read_result, reconstruct, run

import beamcl

GEOMETRY = {"fit2d": (50, 14, 11, 0, 0), "pixel1": 1e-3, "wavelength": 1e-10}
LINES = {"angles": "angles.npy"}
# The plugin and its input, the options that name files, and the settings.
JOBS = {
    "curves": ("azint images.npy", {}, GEOMETRY | {"bins": 9, "error_model": "poisson"}),
    "cakes": ("azint map.npy", {}, GEOMETRY | {"bins": 9, "azimuthal_bins": 4, "pixel_maps": True}),
    "undistort": (
        "undistort images.npy",
        {"displacement_x": "shift.npy", "displacement_y": "shift.npy"},
        {},
    ),
    "tomo": ("tomo lines.npy", LINES, {"line_integrals": True, "center": 13.2, "bits": 16}),
    "sinograms": (
        "tomo swapped.npy",
        LINES,
        {"line_integrals": True, "center": 13.2, "sinogram_order": True},
    ),
    "radon": ("radon disc.npy", LINES, {}),
    "fft": ("fft disc.npy", {}, {}),
    "nufft": ("nufft values.npy", {"points": "points.npy"}, {"shape": (8, 6)}),
    "mri": ("mri kspace.npy", {"trajectory": "trajectory.npy"}, {"shape": (8, 6)}),
    "cdi": ("cdi pattern.npy", {}, {"starts": 1, "iterations": 3, "polish": 1}),
    "fresnel2d": (
        "fresnel2d rays.dat",
        {},
        {"distance": 500, "pixels": (5, 4), "window": (-0.01, 0.01, -0.01, 0.01)},
    ),
    "propagate1d": (
        "propagate1d values.npy",
        {"sources": "x.npy", "targets": "x.npy"},
        {"energy": 10, "distance": 2},
    ),
    "fresnel1d": ("fresnel1d beamline.toml", {}, {}),
    "trace": (
        f"trace {ROOT}/examples/kb_pair.toml",
        {},
        {"rays": 500, "saved_rays": 20},
    ),
    "waves": (f"waves {ROOT}/examples/undulator_focus.toml", {}, {"points": 64}),
    "ptycho": ("ptycho scan.cxi", {}, {"iterations": 3, "frc": True}),
}


def datasets(path):
    """But for what tells of the files and the clock."""
    with h5py.File(path) as file:
        names = []
        file.visit(names.append)
        passing = ("/settings/", "/reduction/", "seconds", "digest", "/source", "rebuilt")
        return {
            name: (file[name][()], file[name].attrs.get("units"))
            for name in names
            if isinstance(file[name], h5py.Dataset) and not any(word in name for word in passing)
        }


def assert_same_files(found, expected):
    found, expected = datasets(found), datasets(expected)
    assert found.keys() == expected.keys()
    for name, (values, units) in expected.items():
        assert found[name][1] == units, name
        if np.asarray(values).dtype.kind in "fc":
            np.testing.assert_allclose(found[name][0], values, 1e-12, err_msg=name, strict=True)
        else:
            np.testing.assert_array_equal(found[name][0], values, name)


@pytest.mark.parametrize("job", JOBS)
def test_a_result_is_saved_as_the_command_does_and_comes_back(job):
    record.write_inputs()
    np.save("map.npy", np.resize(np.load("images.npy"), (2, 3, *np.load("images.npy").shape[1:])))
    np.save("swapped.npy", np.load("lines.npy").swapaxes(0, 1))
    (plugin, source), files, settings = JOBS[job][0].split(), *JOBS[job][1:]
    if plugin == "ptycho":
        run("beamcl", "simulate", "ptycho", "-o", "scan.cxi", "--frames", 36, "--size", 32)
    beamcl.run_files(plugin, source, output="command.h5", **files, **settings)
    inputs = getattr(beamcl.io, f"read_{plugin}")(source, **files)
    result = getattr(beamcl, plugin)(**{**inputs, **settings})
    pickle.loads(pickle.dumps(result)).save("saved.h5")
    assert_same_files("saved.h5", "command.h5")
    beamcl.run_files(plugin, source, **files, **settings).save("saved.h5", force=True)
    assert_same_files("saved.h5", "command.h5")

    loaded = beamcl.load("command.h5")
    assert type(loaded) is type(result) and loaded.settings == result.settings
    for name, array in result.arrays.items():
        is_unused_axis = name == "caustic_x" and result.caustic.size == 0
        if array.size > 0 and name != "state" and not is_unused_axis:
            np.testing.assert_allclose(loaded.arrays[name], array, 1e-7, err_msg=name)
    for name, value in result.figures.items():
        if "seconds" not in name and name != "rebuilt":
            np.testing.assert_equal(loaded.figures[name], value, name)
    if plugin != "tomo":
        loaded.save("again.h5")
        assert_same_files("again.h5", "command.h5")


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/released/*/*.h5")), ids=lambda p: p.stem)
def test_released_results_load(path):
    result = beamcl.load(path)
    with h5py.File(path) as file:
        shown = file["entry"][file["entry"].attrs["default"]]
        signal = shown[shown.attrs["signal"]][()]
    assert any(np.array_equal(array, signal, equal_nan=True) for array in result.arrays.values())


def test_a_saved_scan_resumes_and_one_without_a_pixel_says_so():
    run("beamcl", "simulate", "ptycho", "-o", "scan.cxi", "--frames", 36, "--size", 32)
    scan = beamcl.io.read_ptycho("scan.cxi")
    beamcl.ptycho(**scan, iterations=4, keep_state=True).save("four.h5")
    straight = reconstruct("scan.cxi", "--iterations", 6).object
    assert np.array_equal(
        reconstruct("scan.cxi", "--resume", "four.h5", "--iterations", 6).object, straight
    )
    state = beamcl.load("four.h5").state
    assert np.array_equal(beamcl.ptycho(**scan, state=state, iterations=6).object, straight)
    bare = beamcl.ptycho(scan.frames, scan.positions, probe=scan.probe, iterations=1)
    bare.save("bare.h5")
    with h5py.File("bare.h5") as file:
        assert "pixel_size" not in file["entry/object"]
        assert file["entry/positions/input"].attrs["units"] == "pixel"
    assert np.array_equal(beamcl.load("bare.h5").origin, bare.origin)
    with pytest.raises(beamcl.UsageError, match="give ptycho object_pixel"):
        bare.save("bare.tif")


def test_a_geometry_and_a_mask():
    detector = powders.flat_detector((407, 387))
    powder = powders.expose(powders.placed(detector, 0.4e-10, 0.07, (150.3, 210.8), 12, 40), "CeO2")
    found = beamcl.calibrate(powder.image, **powder.settings)
    found.save("found.poni")
    assert pyFAI.load("found.poni").dist == pytest.approx(found.figures["distance"], rel=1e-12)
    assert beamcl.load("found.poni").poses == pytest.approx(found.poses, rel=1e-12)
    mask = beamcl.mask(powder.image, **beamcl.load("found.poni").settings)
    mask.save("mask.h5")
    assert np.array_equal(beamcl.load("mask.h5").reasons, mask.reasons)


def test_text_outputs_and_refusals():
    curves = beamcl.azint(np.ones((2, 21, 33)), bins=9, **GEOMETRY)
    curves.save("curve.dat")
    assert np.loadtxt("curve_0001.dat")[:, 1] == pytest.approx(curves.intensity[1], rel=1e-6)
    with pytest.raises(beamcl.FileError, match="already exists"):
        curves.save("curve.dat")
    with pytest.raises(beamcl.DataError, match="only an HDF5 output"):
        beamcl.load("curve_0001.dat")
    with pytest.raises(beamcl.UsageError, match="unknown format"):
        beamcl.fft(np.ones(4)).save("spectrum.txt")
    np.save("frames.npy", np.ones((2, 21, 33)))
    with pytest.raises(beamcl.StateError, match="went to the output file"):
        beamcl.run_files("azint", "frames.npy", output="gone.h5", **GEOMETRY).save("no.h5")
    with h5py.File("gone.h5", "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(beamcl.DataError, match="needs a later beamcl"):
        beamcl.load("gone.h5")
    assert not Path("no.h5").exists()


@pytest.mark.parametrize("preview", [False, True])
def test_an_electron_scan_keeps_its_steps(preview):
    disc = np.hypot(*np.mgrid[-16:16, -16:16]) < 7
    np.save("cube.npy", np.random.default_rng(0).poisson(50 * disc, (4, 5, 32, 32)))
    beam = {"voltage": 200, "convergence": 20, "scan_step": 5e-11}
    known = {"preview": preview, "iterations": 1, "scan_rotation": 0, "defocus": 0}
    beamcl.run_files("ptycho", "cube.npy", output="command.h5", **beam, **known)
    for given in beamcl.io.read_ptycho("cube.npy", **beam), beam | {"frames": np.load("cube.npy")}:
        beamcl.ptycho(**given, **known).save("saved.h5", force=True)
        assert_same_files("saved.h5", "command.h5")


def test_a_look_during_a_run_is_saved_with_its_scan():
    run("beamcl", "simulate", "ptycho", "-o", "scan.cxi", "--frames", 36, "--size", 32)
    looks = []
    options = {"iterations": 2, "progress": lambda now: looks.append(now.current())}
    final = beamcl.run_files("ptycho", "scan.cxi", output="final.h5", **options)
    looks[-1].save("look.h5")
    assert looks[-1].settings == final.settings
    assert np.array_equal(read_result("look.h5").given, read_result("final.h5").given)
    beamcl.cdi(np.ones((8, 8)), starts=1, **options)
    looks[-1].save("start.h5")
    assert beamcl.load("start.h5").cancelled


def test_merged_curves_are_saved_without_one_detectors_pose():
    detector = {"pixel1": 1e-3, "pixel2": 1e-3, "wavelength": 1e-10}
    arms = [beamcl.Integrator(dist=0.1, rot2=angle, **detector) for angle in (0, 0.1)]
    merged = beamcl.MultiGeometry(arms).integrate1d(np.ones((2, 21, 33)), 9)
    merged.save("merged.h5")
    loaded = beamcl.load("merged.h5")
    assert loaded.intensity[0] == pytest.approx(merged.intensity, rel=1e-6)
    assert "rot2" not in loaded.settings

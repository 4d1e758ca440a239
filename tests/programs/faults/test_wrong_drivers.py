"""A driver that compiles wrongly is caught, and never blamed on the data."""

import json
import os
import sys
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np
import pytest
from running import BUILD, ROOT, call, run

GEOMETRY = ["--fit2d", 50, 8, 9, 0, 0, "--pixel1", 1e-4, "--bins", 5]
# The sign of a complex product, which every FFT of beamcl's own needs.
WRONG_PRODUCT = {"FROM": "a.re * b.re - a.im * b.im", "TO": "a.re * b.re + a.im * b.im"}
WRONG_VARIANCE = {"FROM": "fmax(value, 1.0f)", "TO": "fmax(value, 9e2f)"}
WRONG_VKFFT = {"FROM": ".x - ", "TO": ".x + ", "ONLY": "VkFFT_main"}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("driver") / "miscompiling.so"
    call("cc", "-shared", "-fPIC", "-o", path, Path(__file__).with_name("miscompiling.c"), "-ldl")
    return path


@pytest.fixture
def driver(library, monkeypatch):
    """Gives the environment of a driver with one fault, or with none."""
    monkeypatch.setenv("BEAMCL_DRIVER_CHECK", "on")
    monkeypatch.setenv("BEAMCL_DEVICE", "cpu")
    monkeypatch.delenv("BEAMCL_KERNELS", raising=False)

    def with_fault(fault=None, **more):
        changes = {f"MISCOMPILE_{name}": text for name, text in (fault or {}).items()}
        return {
            "LD_PRELOAD": f"{os.environ.get('LD_PRELOAD', '')} {library}",
            "SOURCE_LOG": "sources",
            **changes,
            **more,
        }

    return with_fault


def transform(shape, env, status=0):
    """The messages, and the error against NumPy."""
    data = np.random.default_rng(0).normal(size=shape).astype("f4")
    np.save("data", data)
    done = run("beamcl", "fft", "data.npy", "-o", "out.npy", "--force", env=env, status=status)
    exact = np.fft.fftn(data)
    return done.stderr, status or np.linalg.norm(np.load("out.npy") - exact) / np.linalg.norm(exact)


def sources_built():
    built = Path("sources").read_text().split() if Path("sources").exists() else []
    Path("sources").unlink(missing_ok=True)
    return built


def test_unchecked_the_fault_gives_a_wrong_result(driver):
    assert transform((32, 32), driver(WRONG_PRODUCT, BEAMCL_DRIVER_CHECK="off"))[1] > 0.1


def test_a_wrong_form_gives_way_to_a_simpler_one_and_is_remembered(driver):
    env = driver(WRONG_PRODUCT | {"ONLY": "#define VECTORISED"}, BEAMCL_CACHE_DIR="cache")
    for _ in range(2):
        sources_built()
        messages, error = transform((32, 32), env)
        assert error < 1e-6
        assert messages.count("gets a built-in test of fft wrong") == 1
    assert sources_built() == []
    verdicts = [path.read_bytes().split(b"\0")[1][:5] for path in Path("cache").glob("*.verdict")]
    assert sorted(verdicts) == [b"right", b"wrong"]


def test_two_wrong_forms_leave_the_general_one(driver):
    messages, error = transform((32, 32), driver(WRONG_PRODUCT))
    assert error < 1e-6 and messages.count("slower kernels") == 2


def test_a_wrong_library_gives_way_to_the_plain_fft(driver):
    assert transform((257, 3), driver(WRONG_VKFFT, BEAMCL_DRIVER_CHECK="off"))[1] > 0.1
    messages, error = transform((257, 3), driver(WRONG_VKFFT))
    assert error < 1e-6 and "slower kernels" not in messages


def test_with_no_form_left_the_driver_is_named_and_nothing_is_written(driver):
    np.save("frame", np.full((16, 17), 7, "u2"))
    job = ["azint", "frame.npy", *GEOMETRY, "-o", "out.h5"]
    message = run("beamcl", *job, env=driver(WRONG_VARIANCE), status=1).stderr.split("error: ")[1]
    device = json.loads(run("beamcl", "devices", "--json").stdout)["devices"]
    assert any(f"{each['platform']} {each['driver']}" in message for each in device)
    assert "data are not at fault" in message
    assert not Path("out.h5").exists()


def test_a_chosen_form_is_never_replaced(driver):
    env = driver(WRONG_PRODUCT, BEAMCL_KERNELS="gpu")
    assert "wrong answers" in transform((32, 32), env, status=1)[0]
    assert "BEAMCL_KERNELS" in transform((32, 32), driver(BEAMCL_KERNELS="fast"), status=2)[0]


def test_python_raises_a_device_error_each_time(driver):
    code = """
import beamcl, numpy
plugin = beamcl.Azint()
plugin.init()
for _ in range(2):
    try:
        plugin.configure(numpy.ones((16, 17), "u2"), distance=0.1, pixel1=1e-4)
    except beamcl.DeviceError as error:
        print("refused")
"""
    if not (BUILD / "python").exists():
        pytest.skip("needs the Python package")
    env = [f"{name}={value}" for name, value in driver(WRONG_VARIANCE).items()]
    assert call("env", *env, sys.executable, "-c", code).split() == ["refused"] * 2


def test_frames_that_the_device_unpacks_wrongly_are_unpacked_by_the_host(driver):
    frames = np.random.default_rng(0).integers(0, 900, (3, 96, 97)).astype("u2")
    with h5py.File("frames.h5", "w") as file:
        file.create_dataset("data", data=frames, chunks=(1, 96, 97), **hdf5plugin.Bitshuffle())
    fault = {"FROM": "#define WORD ushort", "TO": "#define WORD uchar "}

    def curves(*options, **how):
        job = ["azint", "frames.h5", *GEOMETRY, "-o", "out.h5", "--force", *options]
        run("beamcl", *job, **how)
        with h5py.File("out.h5") as file:
            return file["entry/data/I"][()]

    found = curves(env=driver(fault, BEAMCL_KERNELS="gpu", BEAMCL_CACHE_DIR="cache"))
    np.testing.assert_allclose(found, curves("--device", "reference"), rtol=1e-5)
    assert any(b"\0wrong" in path.read_bytes() for path in Path("cache").glob("*.verdict"))


def test_the_check_command_names_what_is_wrong(driver):
    check = ["devices", "--check", "--device", "cpu", "--plugins", "azint,undistort"]
    assert "5 of 5 known answers are right" in run("beamcl", *check, env=driver()).stdout
    text = run("beamcl", *check, env=driver(WRONG_VARIANCE), status=1).stdout
    assert "WRONG azint poisson" in text and "undistort" not in text
    report = json.loads(
        run("beamcl", *check, "--json", env=driver(WRONG_VARIANCE), status=1).stdout
    )
    assert report["devices"][0]["right"] is False
    assert report["devices"][0]["driver"] in text and report["system"] in text


def seeded(name, shape, dtype="f4", low=1, high=99):
    np.save(name, np.random.default_rng(0).uniform(low, high, shape).astype(dtype))
    return f"{name}.npy"


def scan(*options):
    run("beamcl", "simulate", "ptycho", "-o", "scan.cxi", "--frames", 16, "--size", 24)
    return ["ptycho", "scan.cxi", "--iterations", 8, *options]


def tomogram(*options):
    frames = [
        seeded("views", (21, 5, 37), "u2"),
        "--flats",
        seeded("flats", (5, 37), low=100, high=120),
    ]
    return ["tomo", *frames, "--angle-step", 8, "--center", 18, *options]


JOBS = {
    "ptycho": scan,
    "ptycho_models": lambda: scan(
        "--modes", 2, "--subpixel", "--background", "--algorithm", "raar"
    ),
    "azint": lambda: ["azint", seeded("frames", (2, 16, 17), "i4"), *GEOMETRY],
    "fft": lambda: ["fft", seeded("data", (6, 20), "f8")],
    "nufft": lambda: ["nufft", seeded("data", 99), "--shape", 14, 21]
    + ["--points", seeded("points", (99, 2), "f8", -3, 3)],
    "tomo": lambda: tomogram("--rings", "sorting", "--ring-size", 5),
    "radon": lambda: ["radon", seeded("slices", (5, 19, 19)), "--angles", seeded("angles", 7)],
    "mri": lambda: ["mri", seeded("kspace", (3, 99)), "--shape", 12, 10, "--iterations", 2]
    + ["--trajectory", seeded("places", (99, 2), "f8", -5, 5)],
    "cdi": lambda: ["cdi", seeded("pattern", (20, 18)), "--iterations", 2],
    "fresnel1d": lambda: ["fresnel1d", ROOT / "examples/ten_beryllium_lenses.toml"],
    "trace": lambda: ["trace", ROOT / "examples/kb_pair.toml", "--rays", 999],
    "waves": lambda: ["waves", ROOT / "examples/undulator_focus.toml", "--points", 64, "--full-2d"],
}


@pytest.mark.parametrize("name", JOBS)
def test_the_check_runs_the_jobs_own_programs(name, driver):
    """With no cache, a program is built once for the job and once more for its check."""
    job = [*JOBS[name](), "-o", "out.h5", "--force"]
    run("beamcl", *job, env=driver(BEAMCL_DRIVER_CHECK="off"))
    own = sources_built()
    assert "built-in test" not in run("beamcl", *job, env=driver()).stderr
    both = sources_built()
    assert own and all(both.count(source) > own.count(source) for source in own)

"""Drivers that do not load, caches with no room, and processes that were forked too late."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from running import BUILD, ROOT, call, command, run


@pytest.fixture
def broken():
    """A folder of drivers, with one that is no library."""
    Path("vendors").mkdir()
    Path("libmaker.so").write_text("not a library")
    Path("vendors/maker.icd").write_text(f"{Path.cwd()}/libmaker.so\n")
    return {"OCL_ICD_VENDORS": Path.cwd() / "vendors", "OCL_ICD_FILENAMES": None}


def test_a_lone_broken_driver_is_named_with_its_reason(broken):
    message = run("beamcl", "devices", env=broken, status=1).stderr
    assert "libmaker.so, named in" in message and "maker.icd" in message
    assert "too short" in message


def test_a_broken_driver_is_named_when_the_cpu_takes_over(broken):
    working = [*Path(os.environ.get("CMAKE_PREFIX_PATH", "/")).glob("etc/OpenCL/vendors/pocl.icd")]
    if not working:
        pytest.skip("needs PoCL")
    Path("vendors/pocl.icd").write_text(working[0].read_text())
    np.save("data", np.ones((5, 32), "f4"))
    job = ["beamcl", "fft", "data.npy", "-o", "out.npy", "--force", "--device"]
    assert "libmaker.so" in run("beamcl", "devices", env=broken).stderr
    assert "libmaker.so" in run(*job, "auto", env=broken).stderr
    assert "libmaker.so" in run(*job, "gpu", env=broken, status=1).stderr


@pytest.mark.parametrize("is_also_installed", [False, True])
def test_a_driver_listed_in_the_environment_is_found_once(is_also_installed):
    working = [*Path(os.environ.get("CMAKE_PREFIX_PATH", "/")).glob("etc/OpenCL/vendors/pocl.icd")]
    if not working:
        pytest.skip("needs PoCL")
    library = working[0].read_text().strip()
    Path("vendors").mkdir()
    if is_also_installed:
        Path("vendors/pocl.icd").write_text(library)
    env = {"OCL_ICD_VENDORS": Path.cwd() / "vendors", "OCL_ICD_FILENAMES": f"absent.so:{library}"}
    listed = run("beamcl", "devices", env=env).stdout
    assert "0.0" in listed and "1.0" not in listed


@pytest.mark.parametrize(
    "variable", ["HOME", "XDG_CACHE_HOME", "POCL_CACHE_DIR", "BEAMCL_CACHE_DIR"]
)
def test_a_full_folder_does_not_stop_a_run(variable, tmp_path):
    Path("full").mkdir()
    fill = 'mount -t tmpfs -o size=16k none full && { yes >full/file 2>/dev/null; exec "$@"; }'
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c", fill, "-"]
    if subprocess.run([*private, "true"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace")
    env = {name: value for name, value in os.environ.items() if "CACHE" not in name}
    env |= {"HOME": str(tmp_path), "TMPDIR": str(tmp_path), variable: str(tmp_path / "full")}
    np.save("data", np.ones(4, "f4"))
    call(
        *private, *command("beamcl", "fft", "data.npy", "-o", "out.npy", "--device", "cpu"), env=env
    )
    np.testing.assert_allclose(np.load("out.npy"), [4, 0, 0, 0], atol=1e-6)


FORKING = """
import multiprocessing, numpy, pyopencl
def start_opencl():
    pyopencl.CommandQueue(pyopencl.create_some_context(False)).finish()
def job():
    {in_child}
    import beamcl
    try:
        return beamcl.fft(numpy.ones(4, "f4")).transformed[0].real
    except beamcl.StateError as error:
        return error
{in_parent}
print(multiprocessing.get_context("fork").Pool(1).apply(job))
"""


@pytest.mark.skipif(not (BUILD / "python").exists(), reason="needs the Python package")
@pytest.mark.parametrize(
    ("in_parent", "in_child", "answer"),
    [
        ("start_opencl()", "", "spawn"),
        ("import beamcl; start_opencl()", "", "spawn"),
        ("import beamcl", "start_opencl()", "4.0"),
    ],
)
def test_a_fork_is_refused_only_after_a_driver_has_started(in_parent, in_child, answer):
    code = FORKING.format(in_parent=in_parent, in_child=in_child)
    assert answer in call(sys.executable, "-c", code, timeout=120)


def check_drivers(*arguments):
    return call(ROOT / "scripts/drivers", *arguments, env=os.environ | {"BEAMCL_BUILD": str(BUILD)})


def test_rusticl_gets_the_known_answers_right():
    """It once gave errors that were ten times too large, from 16-bit frames."""
    namespace = ["unshare", "--map-root-user", "--mount", "true"]
    if subprocess.run(namespace).returncode or not Path("/usr/bin/apt-get").exists():
        pytest.skip("needs apt and a mount namespace")
    report = check_drivers("rusticl", "--", "--plugins", "azint,cdi,propagate1d")
    assert report.count("driver rusticl") == report.count("7 of 7 known answers are right") == 3

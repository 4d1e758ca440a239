"""Installing into a new virtual environment, outside the checkout.

Each route compiles the project, so only the one through sdist and wheel always runs.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from running import ROOT, build_example, call

pytestmark = pytest.mark.long
on_request = pytest.mark.skipif(
    not os.environ.get("BEAMCL_TEST_EVERY_INSTALL"), reason="set BEAMCL_TEST_EVERY_INSTALL=1"
)

SCRIPT = """
import sys
import beamcl

scan = beamcl.io.read_ptycho(f"{sys.argv[1]}/siemens_written_by_pynx.cxi",
                             probe=f"{sys.argv[1]}/siemens_probe.npy")
result = beamcl.ptycho(**scan, iterations=100)
result.plot().savefig("star.png")
print(result.figures["residual"])
"""

TYPED_USE = """
import beamcl
result = beamcl.ptycho(**beamcl.io.read_ptycho("scan.cxi"))
reveal_type(result.object.shape)
beamcl.ptycho([1], [2], beta="high")
"""


def wheel_from_sdist():
    call(sys.executable, "-m", "build", "--outdir", "dist", ROOT)
    assert len(list(Path("dist").glob("beamcl-*.tar.gz"))) == 1
    return next(Path("dist").glob("*.whl"))


@pytest.mark.parametrize(
    "source",
    [
        pytest.param(wheel_from_sdist, id="wheel"),
        pytest.param(lambda: ROOT, id="folder", marks=on_request),
        pytest.param(lambda: f"git+file://{ROOT}", id="git", marks=on_request),
    ],
)
def test_install(source, measured, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    # Optimising would double the time, and the other tests run optimised code.
    monkeypatch.setenv("SKBUILD_CMAKE_BUILD_TYPE", "None")
    call(sys.executable, "-m", "venv", "env")
    monkeypatch.setenv("PATH", f"{tmp_path}/env/bin:{os.environ['PATH']}")
    call("python", "-m", "pip", "install", source(), "numpy>=2", "matplotlib")

    assert float(call("python", "-c", SCRIPT, measured)) <= 0.120
    assert Path("star.png").stat().st_size > 50000
    version = call("python", "-c", "import importlib.metadata as m; print(m.version('beamcl'))")
    assert call("beamcl", "--version") == f"beamcl {version}"
    assert "Usage: gfresnel" in call("gfresnel", "--help")
    call("beamcl", "simulate", "ptycho", "-o", "scan.cxi", "--frames", 9)
    call("ptycho", "scan.cxi", "-o", "out.h5", "--iterations", 2)

    mypy = [sys.executable, "-m", "mypy", "--python-executable", "env/bin/python", "-c", TYPED_USE]
    report = subprocess.run(mypy, capture_output=True, text=True).stdout
    assert "tuple[" in report and '"beta"' in report and "Found 1 error" in report

    package = Path(call("python", "-c", "import beamcl; print(beamcl.__path__[0])").strip())
    build_example("plugin", package)
    monkeypatch.setenv("BEAMCL_PLUGIN_PATH", "plugin")
    assert "[[[2." in call(
        "python", "-c", "import beamcl as b; print(b.flat_field([[[6]]], [[3]]).transmission)"
    )

    # As if the system lacked libpng.
    library = package / "lib" / "libbeamcl.so.0"
    library.write_bytes(library.read_bytes().replace(b"libpng16.so", b"libpng99.so"))
    for failing in (["python", "-c", "import beamcl"], ["beamcl", "devices"]):
        message = subprocess.run(failing, capture_output=True, text=True).stderr
        assert "apt install libpng-dev" in message


def test_a_missing_build_dependency_names_its_package():
    hidden = "-DCMAKE_DISABLE_FIND_PACKAGE_HDF5=ON"
    done = subprocess.run(["cmake", "-S", ROOT, "-B", "b", hidden], capture_output=True, text=True)
    assert "apt install libhdf5-dev" in " ".join(done.stderr.split())

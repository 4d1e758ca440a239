"""The layers stay apart, and each file stands on its own."""

import subprocess
import sys
from pathlib import Path

import pytest
from running import ROOT, call


@pytest.mark.parametrize(
    ("header", "is_allowed"),
    [
        ("base/text.hpp", True),
        ("beamcl/array.hpp", True),
        ("kernels/ops/complex.cl.hpp", True),
        ("text.hpp", False),
        ("io/formats/npy.hpp", False),
        ("kernels/tomo/tomo_phase.cl.hpp", False),
    ],
)
def test_a_layer_includes_only_what_it_uses(header, is_allowed):
    Path("file.cpp").write_text(f'#include <vector>\n#include "{header}"\n')
    script = ROOT / "cmake/CheckIncludes.cmake"
    check = ["cmake", "-DSOURCES=file.cpp", "-DLAYERS=ops;base", "-P", script]
    assert (subprocess.run(check, capture_output=True).returncode == 0) == is_allowed


@pytest.mark.long
def test_it_builds_without_unity():
    """Files that are compiled together hide each other's missing includes."""
    options = ["-DCMAKE_UNITY_BUILD=OFF", "-DCMAKE_BUILD_TYPE=None", "-DBEAMCL_PYTHON=ON"]
    call("cmake", "-S", ROOT, "-B", ".", *options, f"-DPython3_EXECUTABLE={sys.executable}")
    call("cmake", "--build", ".", "--parallel", 2)
    assert "ptycho" in call("bin/beamcl", "--help")

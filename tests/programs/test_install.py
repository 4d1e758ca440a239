"""The installed tree serves programs outside the checkout."""

from pathlib import Path

import pytest
from running import BUILD, ROOT, build_example, call

pytestmark = pytest.mark.skipif(
    not (BUILD / "cmake_install.cmake").exists(), reason="no build tree"
)


def test_the_c_toolbox_builds_and_serves_alone(tmp_path):
    call("cmake", "-S", ROOT, "-B", "alone", "-DBEAMCL_C_TOOLBOX_ONLY=ON")
    call("cmake", "--build", "alone")
    call("cmake", "--install", "alone", "--prefix", "prefix")
    build_example("c_toolbox", tmp_path / "prefix")
    assert call("c_toolbox/squares").endswith("1 4 9 16 25 36 49 64\n")


def test_a_moved_installation_runs_and_links(tmp_path):
    call("cmake", "--install", BUILD, "--prefix", "first")
    Path("first").rename("prefix")
    assert "--iterations" in call("prefix/bin/ptycho", "--help")
    headers = {path.stem for path in Path("prefix/include/beamcl").iterdir()}
    assert headers == {
        "array",
        "bcl",
        "devices",
        "error",
        "extension",
        "field_list",
        "plugin",
        "settings",
    }
    build_example("cpp_plugin_handle", tmp_path / "prefix")
    assert "found the step" in call("cpp_plugin_handle/reconstruct")

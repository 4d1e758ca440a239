"""--config, --quiet, --threads, --help and completion."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from running import BUILD, ROOT, call, refusal, run

GEOMETRY = "distance = 0.1\npixel-size = 1e-3\nwavelength = 1e-10\nponi1 = 0.0\nponi2 = 0\n"
AZINT = ["azint", "image.npy", "--config", "my.toml"]


@pytest.fixture(autouse=True)
def _image():
    np.save("image.npy", np.ones((20, 30), "f4"))


def test_the_command_line_overrides_a_table_which_overrides_the_top():
    Path("my.toml").write_text(
        f"\ufeff{GEOMETRY}bins = 5\nunit = '2th_deg'\njson = true\nforce = true\n"
        "[azint]\nbins = 7\nradial_range = [1, 9.5]\nno_solid_angle = true\noutput = 'a é.h5'\n"
        "[tomo]\nzingers = true\n",
        newline="\r\n",
    )
    summary = json.loads(run("beamcl", *AZINT).stdout)
    wanted = {"bins": 7, "unit": "2th_deg", "radial_range": [1, 9.5], "no_solid_angle": True}
    assert {name: summary["settings"][name] for name in wanted} == wanted
    assert summary["settings"]["pixel1"] == 1e-3 and Path("a é.h5").exists()
    typed = json.loads(run("beamcl", *AZINT, "--bins", 9, "--no-solid-angle=false").stdout)
    assert (typed["settings"]["bins"], typed["settings"]["no_solid_angle"]) == (9, False)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("binz = 3", 'binz: azint has no such option; did you mean "bins"'),
        ("bins = 2.5", "bins"),
        ("radial_range = [1, 2, 3]", "radial_range"),
        ("mask = ['a.npy', 'b.npy']", "expected a text"),
        ("force = 'no'", "expected true or false"),
        ("[azimt]", 'did you mean "azint"'),
        ("bins = ", ""),
    ],
)
def test_a_mistake_in_the_file_is_reported_with_its_line(line, words):
    Path("my.toml").write_text(GEOMETRY + line + "\n")
    message = refusal(*AZINT, program="beamcl", status=2)
    assert "my.toml, line 6: " in message and words in message


def test_quiet_keeps_only_warnings_and_errors():
    Path("my.toml").write_text(GEOMETRY)
    assert run("beamcl", *AZINT, "--quiet").stderr == ""
    assert run("beamcl", *AZINT, "--quiet", status=1).stderr.startswith("error: ")
    far = run("beamcl", *AZINT, "--quiet", "--force", "--radial-range", 500, 600).stderr
    assert far and all(line.startswith("warning: ") for line in far.splitlines())


def test_threads_limit_the_cpu_driver():
    Path("my.toml").write_text(GEOMETRY)
    device = json.loads(run("beamcl", *AZINT, "--json", "--threads", 1).stdout)["devices"][0]
    if "Portable" not in device["platform"]:
        pytest.skip("only PoCL is limited")
    assert device["compute_units"] == 1


def test_the_variable_limits_beamcls_own_threads(monkeypatch):
    code = (
        "import os, numpy, beamcl; before = len(os.listdir('/proc/self/task'));"
        "beamcl.fft(numpy.ones((64, 64)), device='reference');"
        "print(len(os.listdir('/proc/self/task')) - before)"
    )
    monkeypatch.setenv("PYTHONPATH", str(BUILD / "python"))
    monkeypatch.setenv("BEAMCL_THREADS", "1")
    assert int(call(sys.executable, "-c", code)) == 0
    monkeypatch.setenv("BEAMCL_THREADS", "none")
    assert "BEAMCL_THREADS" in refusal(
        "fft", "image.npy", "--device", "reference", program="beamcl", status=2
    )


def test_help_starts_with_an_example_that_the_manual_runs():
    manual = "".join(page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")])
    overview = run("beamcl", "--help").stdout
    plugins = set(re.findall(r"^  ([a-z]\w+)  ", overview, re.M)) - {
        "simulate",
        "devices",
        "completion",
    }
    assert len(plugins) >= 16 and "Example" not in overview
    for plugin in plugins:
        text = run("beamcl", plugin, "--help").stdout
        assert re.search("^Example: beamcl (.*)", text, re.M)[1] in manual
        groups = re.findall(r"^([A-Z][\w ]+):$", text, re.M)
        assert (groups[1].lower(), groups[-1].lower()) == ("usual options", "common options")
    usual = run("ptycho", "--help").stdout.split("\nSettings:")[0]
    assert "Example" in usual and "--positions" in usual and "--beta" not in usual


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_completion(shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    wanted = {
        "beamcl t": {"tomo", "trace"},
        "beamcl simulate s": {"stream"},
        "beamcl simulate stream --ra": {"--rate"},
        "beamcl azint a/b.h5 --pon": {"--poni", "--poni1", "--poni2"},
        "./ptycho scan.cxi --algorithm a": {"auto", "admm"},
        "beamcl azint im": set(),
    }
    script = run("beamcl", "completion", shell).stdout
    # zsh's bashcompinit calls the function in this way.
    script += "emulate sh\n" * (shell == "zsh")
    for line in wanted:
        last = len(shlex.split(line)) - 1
        script += f'COMP_WORDS=({line}); COMP_CWORD={last}; _beamcl; echo "${{COMPREPLY[*]}}"\n'
    done = subprocess.run(
        [shell, "-c", script],
        capture_output=True,
        text=True,
        env=os.environ | {"HOME": os.getcwd()},
    )
    assert done.stderr == ""
    assert [set(line.split()) for line in done.stdout.splitlines()] == list(wanted.values())

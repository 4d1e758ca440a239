"""Each write of each kind of output fails in turn."""

import itertools
import os
import subprocess
from pathlib import Path

import coils
import numpy as np
import phantoms
import pytest
import rings
from running import call, command, run

TOMO = ["tomo", "scan.h5", "--center", 29, "--size", 8, "--rows", 0, 2]
AZINT = ["azint", "frames.npy", "--poni", "a.poni", "--bins", 9]
MRI = ["mri", "kspace", "--trajectory", "trajectory", "--sensitivities", "maps", "--iterations", 1]


@pytest.fixture(scope="module")
def preload(tmp_path_factory):
    library = tmp_path_factory.mktemp("preload") / "failing_writes.so"
    call("cc", "-shared", "-fPIC", Path(__file__).with_name("failing_writes.c"), "-o", library)
    return f"{os.environ.get('LD_PRELOAD', '')} {library}"


@pytest.fixture(autouse=True)
def inputs(in_empty_folder):
    phantoms.write_exchange(phantoms.make_scan(views=9))
    coils.write_bart_files(coils.make_scan(spokes=3, coils=1))
    np.save("frames.npy", rings.make_frames(2))
    np.save("frame.npy", rings.make_frames(1)[0])
    rings.write_poni()


def contents():
    return {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    ("arguments", "outputs"),
    [
        (TOMO, ["out.h5"]),
        (TOMO, ["out.tif"]),
        (TOMO, ["out.edf"]),
        (TOMO, ["out.npy"]),
        (AZINT, ["out.h5"]),
        (["azint", "frame.npy", *AZINT[2:]], ["out.dat"]),
        (MRI, ["out.h5"]),
        (MRI, ["out.cfl", "out.hdr"]),
    ],
    ids=lambda value: value[0],
)
def test_the_earlier_output_stays(preload, arguments, outputs):
    for name in outputs:
        Path(name).write_text("earlier")
    before = contents()
    line = command("beamcl", *arguments, "-o", outputs[0], "--force", "--device", "reference")
    for number in itertools.count(1):
        variables = os.environ | {"LD_PRELOAD": preload, "FAILING_WRITE": str(number)}
        done = subprocess.run(line, capture_output=True, text=True, env=variables)
        if "a write fails" not in done.stderr:
            break
        assert done.returncode == 1, (number, done.stderr)
        error = done.stderr[done.stderr.index("error: ") :]
        assert error.startswith("error: out.") and "Input/output error" in error
        assert len(error.splitlines()) == 1
        assert contents() == before, number
    assert done.returncode == 0 and number > 3


def test_a_files_name_cannot_break_a_header():
    name = Path("frame.npy").rename("a\n1 2 ;\r} = {\n.npy")
    run("beamcl", "azint", name, *AZINT[2:], "-o", "out.dat", "--device", "reference")
    assert np.loadtxt("out.dat").shape[0] == 9
    run("beamcl", "azint", name, *AZINT[2:], "-o", "out.chi", "--device", "reference")
    assert np.loadtxt("out.chi", skiprows=4).shape == (9, 2)

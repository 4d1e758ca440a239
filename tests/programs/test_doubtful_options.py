"""Options that are allowed, but are seldom what was meant, get a warning."""

from pathlib import Path

import coils
import numpy as np
import phantoms
import pytest
import rings
import scans
from running import run

COMMANDS = {
    "ptycho": "ptycho scan.cxi --iterations 1 --tolerance 0",
    "azint": "azint frames --distance 0.1 --pixel-size 1e-4",
    "undistort": "undistort frames --displacement-x shift.npy --displacement-y shift.npy",
    "tomo": "tomo scan.h5 --center 29.3 --rows 0 1",
    "mri": "mri kspace --trajectory trajectory --sensitivities maps --iterations 1",
}


@pytest.fixture(autouse=True)
def inputs(in_empty_folder, scan):
    scans.write_cxi(scan)
    Path("frames").mkdir()
    np.save("frames/0.npy", rings.make_frames(1)[0])
    np.save("shift.npy", np.zeros(rings.SHAPE))
    phantoms.write_exchange(phantoms.make_scan())
    coils.write_bart_files(coils.make_scan())


def warnings_of(plugin, options):
    words = f"{COMMANDS[plugin]} -o out.h5 --force --device reference {options}".split()
    return [line for line in run("beamcl", *words).stderr.splitlines() if "warning" in line]


@pytest.mark.parametrize(
    ("plugin", "option", "need"),
    [
        ("ptycho", "--relaxation 0.5", "--algorithm raar"),
        ("ptycho", "--max-shift 3", "--refine-positions"),
        ("azint", "--polarization-offset 5", "--polarization 1"),
        ("azint", "--clip-iterations 2", "--sigma-clip 3"),
        ("azint", "--delta-dummy 1", "--dummy 40"),
        ("undistort", "--delta-dummy 1", "--dummy 40"),
        ("tomo", "--iterations 1", "--method tv"),
        ("tomo", "--ring-size 5", "--rings sorting"),
        ("tomo", "--ring-snr 2", "--rings vo"),
        ("tomo", "--ring-levels 2", "--rings wavelet"),
        ("tomo", "--ring-alpha 1", "--rings titarenko"),
        ("mri", "--cg-steps 1", "--tv 0.1"),
    ],
)
def test_an_option_that_needs_another(plugin, option, need):
    def name(words):
        return words.split()[0][2:].replace("-", "_")

    (warning,) = warnings_of(plugin, option)
    assert f"{name(option)} has no effect without {name(need)}" in warning
    assert warnings_of(plugin, f"{option} {need}") == []


@pytest.mark.parametrize(
    ("plugin", "options", "message"),
    [
        ("ptycho", "--algorithm raar --beta 0.9", "raar takes relaxation"),
        ("ptycho", "-o out.npy", "out.npy will hold HDF5"),
        ("ptycho", "--png out.jpg", "out.jpg will hold a PNG"),
        ("azint", "--pixel1 0.172", "a pixel is 0.172 m wide"),
        ("azint", "--poni2 500", "the PONI is 500 m from"),
        ("azint", "--distance 200", "the detector is 200 m away"),
        ("undistort", "-o frames/even.edf", "will lie among the frames"),
    ],
)
def test_other_doubts(plugin, options, message):
    (warning,) = warnings_of(plugin, options)
    assert message in warning

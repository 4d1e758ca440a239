"""A small detector for the tests of azint, and its command."""

import json
from pathlib import Path
from types import SimpleNamespace

import h5py
import numpy as np
from running import refusal, run

SHAPE = (83, 131)
PONI = """# A comment: with a colon
poni_version: 2.1
Detector: Detector
Detector_config: {"pixel1": 0.0001, "pixel2": 0.0001, "max_shape": [83, 131], "orientation": 3}
Distance: 0.02
Poni1: 0.00413
Poni2: 0.00607
Rot1: 0.01
Rot2: -0.02
Rot3: 0.0
Wavelength: 1e-10
"""


def make_frames(count, dtype="i4", shape=SHAPE):
    return np.random.default_rng(count).poisson(40, (count, *shape)).astype(dtype)


def write_poni(text=PONI, name="a.poni"):
    Path(name).write_text(text)
    return name


def integrate(*arguments, poni="a.poni", **how):
    """The datasets of the NXazint result, with the run's summary and messages."""
    geometry = ["--poni", poni] if poni else []
    done = run("beamcl", "azint", *arguments, *geometry, "-o", "out.h5", "--force", "--json", **how)
    with h5py.File("out.h5") as file:
        arrays = {name: data[()] for name, data in file["entry/data"].items()}
        arrays["is_good"] = file["entry/frames/is_good"][()].astype(bool)
    return SimpleNamespace(**arrays, summary=json.loads(done.stdout), messages=done.stderr)


def refused(*arguments, output="out.dat", **how):
    return refusal("azint", *arguments, "-o", output, program="beamcl", **how)

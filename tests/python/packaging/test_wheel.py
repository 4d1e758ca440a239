"""The self-contained wheel, in a new virtual environment with no OpenCL driver but its own."""

import os
import shutil
import sys

import h5py
import hdf5plugin
import numpy as np
import pytest
from running import ROOT, call

pytestmark = pytest.mark.long

OTHERS = ["h5py", "hdf5plugin", "pyopencl", "scipy.fft", "dask.array"]
FRAMES = np.random.default_rng(0).poisson(9, (3, 60, 71)).astype("u2")


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    if not any(map(shutil.which, ("micromamba", "mamba", "conda"))):
        pytest.skip("needs micromamba, mamba or conda")
    wheel = call(ROOT / "scripts/wheel").strip()
    assert "-abi3-manylinux_2_28_" in wheel
    folder = tmp_path_factory.mktemp("env")
    call(sys.executable, "-m", "venv", folder)
    others = [name.split(".")[0] for name in OTHERS]
    call(folder / "bin/pip", "install", f"{wheel}[cpu]", *others)
    return folder / "bin/python"


@pytest.fixture(autouse=True)
def as_a_user(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("PYTHONPATH", "BEAMCL_D", "OCL_", "HDF5_")):
            monkeypatch.delenv(name)


def test_it_reconstructs_the_star_with_the_packaged_driver(python, measured):
    code = f"""
import beamcl
device = next(each.id for each in beamcl.devices() if "Intel" in each.platform)
stem = "{measured}/siemens_"
scan = beamcl.io.read_ptycho(stem + "written_by_pynx.cxi", probe=stem + "probe.npy")
print(beamcl.ptycho(**scan, likelihood="amplitude", device=device).figures["residual"])
"""
    assert float(call(python, "-c", code)) < 0.1076


@pytest.mark.parametrize("name", ["Bitshuffle", "LZ4", "Zstd", "BZip2", "Blosc", "Blosc2", "lzf"])
def test_it_reads_the_newest_files_with_each_filter(python, name):
    options = {"compression": name} if name == "lzf" else getattr(hdf5plugin, name)()
    with h5py.File("frames.h5", "w", libver="latest") as file:
        file.create_dataset("data", data=FRAMES, chunks=(1, 60, 71), **options)
    call(
        python, "-c", "import beamcl, numpy; numpy.save('read', beamcl.io.read_array('frames.h5'))"
    )
    np.testing.assert_array_equal(np.load("read.npy"), FRAMES)


@pytest.mark.parametrize("place", [0, 2, len(OTHERS)])
def test_it_lives_with_other_packages(python, place):
    np.save("frames", FRAMES)
    code = f"""
import {", ".join([*OTHERS[:place], "beamcl", *OTHERS[place:]])}, numpy
frames = numpy.load("frames.npy")
with h5py.File("frames.h5", "w") as file:
    file.create_dataset("data", data=frames, **hdf5plugin.LZ4())
read = beamcl.io.read_array("frames.h5")
assert numpy.allclose(beamcl.fft(read).transformed, scipy.fft.fftn(frames))
assert dask.array.from_array(h5py.File("frames.h5")["data"]).sum().compute() == frames.sum()
try:
    beamcl.fft(read, method="none")
except beamcl.UsageError:
    print("refused")
"""
    assert call(python, "-c", code) == "refused\n"

"""Files in the forms of HDF5 2 are read, or the error says which version they need."""

import subprocess

import h5py
import numpy as np
import pytest
from running import BUILD, call, command

pytestmark = pytest.mark.skipif(h5py.version.hdf5_version_tuple < (2,), reason="h5py is too old")
DATA = (np.arange(12).reshape(3, 4) * (1 + 2j)).astype("c8")


def write_latest(file):
    file.create_dataset("z", data=DATA, compression="gzip")


def write_native_complex(file):
    space = h5py.h5s.create_simple(DATA.shape)
    h5py.Dataset(h5py.h5d.create(file.id, b"z", h5py.h5t.COMPLEX_IEEE_F32LE, space))[...] = DATA


@pytest.mark.parametrize("write", [write_latest, write_native_complex])
@pytest.mark.parametrize("source", ["new.h5", "new.h5::/z"])
def test_new_files(write, source):
    with h5py.File("new.h5", "w", libver="latest") as file:
        write(file)
    job = command("beamcl", "fft", source, "-o", "out.npy", "--device", "reference")
    done = subprocess.run(job, capture_output=True, text=True)
    if "H5Dread_chunk2" in call("nm", "-D", BUILD / "lib/libbeamcl.so"):
        assert done.returncode == 0, done.stderr
        np.testing.assert_allclose(np.load("out.npy"), np.fft.fftn(DATA), atol=1e-4)
    else:
        assert done.returncode == 1 and "needs HDF5 2.0 or later" in done.stderr

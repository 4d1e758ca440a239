"""fft against NumPy, on the gold code and on several devices."""

import numpy as np
import pytest
from scans import relative_error

import beamcl

WAYS = [{}, {"exchange": "ring"}, {"method": "dft"}]


def noise(shape, dtype="complex64"):
    parts = np.random.default_rng(3).normal(size=(2, *shape))
    return (parts[0] + 1j * parts[1]).astype(dtype)


def devices(count):
    with beamcl.Fft() as plugin:
        plugin.init()
        return ",".join(count * [plugin.devices[0].id])


@pytest.mark.parametrize("inverse", [False, True])
@pytest.mark.parametrize("shape", [(1,), (97,), (12, 7), (3, 10, 5)])
def test_gold_is_numpys(shape, inverse):
    data = noise(shape, "complex128")
    found = beamcl.fft(data, inverse=inverse, device="reference").transformed
    assert relative_error(found, (np.fft.ifftn if inverse else np.fft.fftn)(data)) < 1e-13


@pytest.mark.parametrize("way", WAYS, ids=str)
@pytest.mark.parametrize("shape", [(35,), (7,), (7, 1), (1, 5), (10, 5, 7)])
def test_uneven_shares(shape, way):
    data = noise(shape)
    found = beamcl.fft(data, device=devices(2), **way).transformed
    assert found.dtype == "complex64"
    assert relative_error(found, np.fft.fftn(data)) < 1e-6


@pytest.mark.parametrize("way", WAYS, ids=str)
def test_a_long_inverse_line_in_double_precision(way):
    data = np.random.default_rng(3).integers(-99, 99, 75 * 77)
    found = beamcl.fft(data, inverse=True, **way).transformed
    assert relative_error(found, np.fft.ifft(data)) < 1e-12


@pytest.mark.parametrize("device", ["reference", 1, 2])
def test_arbitrary_points(device):
    data = noise((70, 5, 9))
    z1, z3 = np.exp(0.01 * noise((19,), "complex128").real + 3j * np.arange(19)), noise((40,))
    found = beamcl.fft(
        data, z1=z1, z3=z3, device=device if device == "reference" else devices(device)
    ).transformed
    first, last = (z[:, None].astype(complex) ** -np.arange(n) for z, n in [(z1, 70), (z3, 9)])
    expected = np.einsum("ka,abc,lc->kbl", first, np.fft.fft(data, axis=1), last)
    assert relative_error(found, expected) < 5e-6


def test_refusals():
    with pytest.raises(ValueError, match="expected 1 to 3 axes"):
        beamcl.fft(np.ones((2, 2, 2, 2)))
    with pytest.raises(ValueError, match="z1: point 1 has the modulus 0"):
        beamcl.fft(np.ones(4), z1=[1, 0])
    with pytest.raises(ValueError, match=r"z2: the data have the shape \(4"):
        beamcl.fft(np.ones(4), z2=[1])

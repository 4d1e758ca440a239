"""PyTorch and CuPy. These tests run where they are installed, and most need an NVIDIA GPU."""

import os
import sys

import numpy as np
import pytest
from running import ROOT, call

import beamcl

pytestmark = pytest.mark.long


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("there is no CUDA device")
    return torch


def transfers(result):
    return {time.kernel for time in result.profile} & {"read", "write", "upload", "download"}


def test_the_example_trains():
    pytest.importorskip("torch")
    words = call(sys.executable, ROOT / "examples/train_through_nufft.py").split()
    before, after = (float(words[words.index(name) + 1]) for name in ("before:", "after:"))
    assert after < 0.5 * before


@pytest.mark.parametrize("sharing", ["on", "off"])
def test_a_tensor_passes_without_the_host(torch, sharing, monkeypatch):
    monkeypatch.setenv("BEAMCL_CUDA_SHARING", sharing)
    tensor = torch.randn(300, 210, dtype=torch.complex64, device="cuda", requires_grad=True)
    for given in tensor, tensor.T, tensor.conj(), tensor.real:
        result = beamcl.fft(given, on_device=True, profile=True)
        assert result.transformed.is_shared == (sharing == "on") == (not transfers(result))
        found = torch.from_dlpack(result.transformed).cuda()
        assert torch.allclose(found, torch.fft.fft2(given), atol=1e-3)
    out = torch.empty_like(tensor)
    beamcl.fft(tensor, out=out)
    assert torch.allclose(out, torch.fft.fft2(tensor), atol=1e-3)


def test_memory_is_shared_and_work_under_way_is_awaited(torch):
    cupy = pytest.importorskip("cupy")
    array = beamcl.to_device(np.zeros((1024, 1024), "c8"))
    tensor = torch.from_dlpack(array)
    assert tensor.data_ptr() == cupy.asarray(array).data.ptr == cupy.from_dlpack(array).data.ptr
    with beamcl.Fft() as plan:
        plan.configure(array)
        del array
        open_files = len(os.listdir("/proc/self/fd"))
        for step in range(1, 30):
            with torch.cuda.stream(torch.cuda.Stream()):
                torch.cuda._sleep(10**7)
                tensor += 1
            spectrum = cupy.asarray(plan.execute(tensor, on_device=True).transformed)
            assert spectrum[0, 0].get() == step * 1024**2
            beamcl.to_device(np.zeros(step << 20, "u1"))
    del spectrum
    assert len(os.listdir("/proc/self/fd")) < open_files + 22
    strided = cupy.arange(60, dtype="f4").reshape(6, 10)[:, ::2]
    np.testing.assert_allclose(
        beamcl.fft(strided).transformed, np.fft.fft2(strided.get()), atol=1e-3
    )


def test_a_chain_of_plugins_downloads_only_its_curves(torch):
    volume = torch.rand(12, 64, 64, device="cuda")
    geometry = {"distance": 0.1, "pixel1": 1e-3, "poni1": 0.01, "poni2": 0.02, "wavelength": 1e-10}
    lines = beamcl.radon(volume, np.arange(50) * 3.6, on_device=True, profile=True)
    spectra = beamcl.fft(lines.sinograms, on_device=True, profile=True)
    curves = beamcl.azint(lines.sinograms, bins=9, profile=True, **geometry)
    assert not transfers(lines) and not transfers(spectra) and transfers(curves) == {"read"}
    on_host = beamcl.radon(volume.cpu(), np.arange(50) * 3.6).sinograms
    assert np.array_equal(curves.intensity, beamcl.azint(on_host, bins=9, **geometry).intensity)

"""Arrays that stay on a device, against NumPy and against the same runs from the host."""

import pickle

import numpy as np
import pytest

import beamcl

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.uniform(-np.pi, np.pi, (101, 2))
GEOMETRY = {"distance": 0.1, "pixel1": 1e-3, "poni1": 0.01, "poni2": 0.02, "wavelength": 1e-10}


@pytest.fixture(params=["cpu", "gpu"])
def form(request, monkeypatch):
    """In a GPU's form, even a CPU's arrays are buffers."""
    monkeypatch.setenv("BEAMCL_KERNELS", request.param)


def noise(shape, dtype):
    values = RANDOM.uniform(0, 99, (2, *shape))
    return (values[0] + 1j * values[1] if np.dtype(dtype).kind == "c" else values[0]).astype(dtype)


def transfers(result):
    return {time.kernel for time in result.profile} & {"read", "write", "upload", "download"}


def assert_close(found, expected, tolerance=3e-6):
    found = np.asarray(found)
    assert found.shape == expected.shape
    assert np.linalg.norm(found - expected) <= tolerance * np.linalg.norm(expected)


@pytest.mark.parametrize(
    ("shape", "dtype"), [((6, 10), "c8"), ((6, 10), "f4"), ((6, 10), "i2"), ((65 * 66,), "c8")]
)
def test_fft_converts_and_folds_on_the_device(form, shape, dtype):
    values = noise(shape, dtype)
    result = beamcl.fft(beamcl.to_device(values), on_device=True)
    assert isinstance(result.transformed, beamcl.DeviceArray)
    assert_close(result.transformed, np.fft.fftn(values.astype("c16")))


def test_a_chain_transfers_nothing_and_outlives_its_plugins(form):
    image = noise((12, 9), "c8")
    with beamcl.Nufft(profile=True) as plan:
        plan.configure(image, POINTS, type=2)
        values = plan.execute(image, on_device=True)
        back = plan.adjoint(values.transformed, on_device=True)
        expected = plan.adjoint(plan.execute(image).transformed)
    assert "write" in transfers(values) and not transfers(back) and transfers(expected)
    assert_close(back.transformed, expected.transformed)
    assert_close(beamcl.fft(back.transformed).transformed, np.fft.fft2(expected.transformed))


@pytest.mark.parametrize("device", ["reference", "auto"])
@pytest.mark.parametrize(("kind", "sign"), [(1, "usual"), (2, "usual"), (1, -1), (2, 1)])
def test_the_adjoint_is_the_adjoint(device, kind, sign):
    given, other = [noise((3, 101), "c8") - 50, noise((3, 12, 9), "c8") - 50][:: 3 - 2 * kind]
    with beamcl.Nufft(device=device) as plan:
        plan.configure(given, POINTS, type=kind, shape=(12, 9), sign=sign, fft_order=sign == 1)
        forward, back = plan.execute(given).transformed, plan.adjoint(other).transformed
        assert plan.adjoint(other).settings["type"] == 3 - kind
        with pytest.raises(beamcl.DataError, match="the adjoint takes the shape of a result"):
            plan.adjoint(given)
    assert np.vdot(other, forward) == pytest.approx(np.vdot(back, given), rel=1e-4)


def test_radon_goes_batch_by_batch(form):
    volume, angles = noise((11, 13, 13), "u2"), np.arange(7) * 25.0
    expected = beamcl.radon(volume, angles, device="reference").sinograms
    assert_close(beamcl.radon(beamcl.to_device(volume), angles).sinograms, expected, 2e-4)
    with pytest.raises(beamcl.DataError, match="expected real numbers"):
        beamcl.radon(beamcl.to_device(volume.astype("c8")), angles)
    volume = volume.astype("f4")
    volume[10, 3, 3] = np.nan
    assert np.isnan(beamcl.radon(volume, angles, on_device=True).sinograms)[10].all()


@pytest.mark.parametrize(("shape", "dtype"), [((70, 21, 33), "u2"), ((21, 33), "f8")])
def test_azint_reads_frames_where_they_are(form, shape, dtype):
    frames = noise(shape, dtype)
    with beamcl.Azint(profile=True) as plan:
        plan.configure(frames, bins=9, **GEOMETRY)
        expected = plan.execute(frames).intensity
        # Two plugins on a CPU have no context in common, as they have on a GPU.
        result = plan.execute(beamcl.DeviceArray(plan._handle.upload(frames)), on_device=True)
    assert np.array_equal(result.intensity, expected)


def test_other_plugins_and_the_gold_code_go_through_the_host(form):
    views, angles = noise((9, 2, 20), "f4") / 200 + 0.4, np.arange(9) * 20
    expected = beamcl.tomo(views, angles, center=9.5)
    result = beamcl.tomo(beamcl.to_device(views), angles, center=9.5, on_device=True)
    assert np.array_equal(np.from_dlpack(result.volume, device="cpu"), expected.volume)
    result.save("slices.h5")
    assert np.array_equal(beamcl.load("slices.h5").volume, expected.volume)
    gold = beamcl.fft(result.volume, device="reference", on_device=True)
    assert_close(gold.transformed, np.fft.fftn(expected.volume))
    with pytest.raises(beamcl.UsageError, match="cannot be pickled"):
        pickle.dumps(result)


@pytest.mark.parametrize("place", [np.copy, beamcl.to_device])
def test_out_takes_the_result(form, place):
    values = noise((6, 10), "c8")
    out = place(np.zeros_like(values))
    assert beamcl.fft(values, out=out).transformed is out
    assert_close(out, np.fft.fft2(values))
    with pytest.raises(beamcl.DataError, match=r"out: is complex128 .* the result is complex64"):
        beamcl.fft(values, out=place(values.astype("c16")))
    with pytest.raises(beamcl.UsageError, match="out: expected a writable"):
        beamcl.fft(values, out=[0])


def test_out_may_be_the_input_and_a_stop_leaves_zeros(form):
    volume = noise((11, 13, 13), "f4")
    with beamcl.Radon() as plan:
        plan.configure(volume, np.arange(13) * 13.0)
        once = plan.execute(volume, on_device=True).sinograms
        downloaded = np.asarray(once)
        twice = plan.execute(downloaded).sinograms
        assert_close(plan.execute(once, out=once).sinograms, twice)
        assert_close(downloaded, plan.execute(volume).sinograms)
        stopped = plan.execute(volume, out=once, progress=lambda _: False)
    assert stopped.cancelled and beamcl.fft(once, progress=lambda _: False).cancelled
    assert_close(np.asarray(once)[0], downloaded[0])
    assert not np.asarray(once)[8:].any()


def test_the_first_result_is_the_first_that_the_run_gives():
    given = noise((9, 2, 20), "f4") / 200 + 0.4, np.arange(9) * 20
    kept = beamcl.tomo(*given, center=9.5, stop_at="sinograms", on_device=True).sinograms
    out = np.zeros(kept.shape, kept.dtype)
    beamcl.tomo(*given, center=9.5, stop_at="sinograms", out=out)
    assert isinstance(kept, beamcl.DeviceArray) and out.any() and np.array_equal(out, kept)

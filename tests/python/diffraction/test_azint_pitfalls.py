"""Faults that integrators are known for. The first, Dioptas's flip, is in test_azint_measured."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, TiffImagePlugin
from rings import SHAPE, make_frames, write_poni

import beamcl

IMAGE = make_frames(1)[0]
ONES = np.ones(SHAPE)


@pytest.fixture(params=["reference", None], ids=["gold", "device"])
def integrator(request):
    return beamcl.Integrator.from_poni(write_poni(), device=request.param)


@pytest.mark.parametrize("orientation", [1, 2, 4])
def test_2_mirrored_detectors_keep_the_seam(integrator, orientation):
    expected = integrator.integrate2d(IMAGE, 20, 36, azimuth_range=(-180, 180))
    integrator.orientation = orientation
    mirrored = np.flip(IMAGE, {1: (0, 1), 2: 0, 4: 1}[orientation])
    cake = integrator.integrate2d(mirrored, 20, 36, azimuth_range=(-180, 180))
    np.testing.assert_allclose(cake.sum_signal, expected.sum_signal, rtol=1e-5, atol=1e-4)
    assert cake.count.sum() == pytest.approx(IMAGE.size, rel=1e-6)


@pytest.mark.parametrize("beam", [(30.5, 40.5), (30, 40.5), (30, 40)])
@pytest.mark.parametrize("pixel", [1e-3, 2**-10])
def test_the_pixels_under_the_beam_count(integrator, beam, pixel):
    square = beamcl.Integrator(
        0.1, *np.multiply(beam, pixel), pixel1=pixel, device=integrator.device
    )
    for bins in [
        square.integrate1d(ONES, 60, unit="2th_deg"),
        square.integrate2d(ONES, 60, 7, unit="r_mm"),
    ]:
        assert bins.count.sum(dtype=float) == pytest.approx(ONES.size, abs=0.01)


@pytest.mark.parametrize("method", ["full", "bbox", "no"])
def test_3_sectors_wrap(integrator, method):
    def signal(*sector):
        return integrator.integrate1d(IMAGE, 20, azimuth_range=sector, method=method).sum_signal

    halves = signal(170, 180), signal(-180, -170)
    assert min(half.sum() for half in halves) > 0.3 * sum(halves).sum()
    for sector in [(170, 190), (170, -170), (-190, -170)]:
        np.testing.assert_allclose(signal(*sector), sum(halves), rtol=1e-5)


@pytest.mark.parametrize("method", ["full", "bbox"])
def test_4_a_limit_cuts_the_pixels_on_it(integrator, method):
    wide = integrator.integrate1d(IMAGE, 20, radial_range=(0, 20), method=method)
    narrow = integrator.integrate1d(IMAGE, 5, radial_range=(4, 9), method=method)
    np.testing.assert_allclose(narrow.radial, wide.radial[4:9], rtol=1e-12)
    np.testing.assert_allclose(narrow.count, wide.count[4:9], rtol=1e-6)
    np.testing.assert_allclose(narrow.intensity, wide.intensity[4:9], rtol=1e-6)


@pytest.mark.parametrize("method", ["full", "no"])
def test_5_sigma_is_the_spread_over_repeats(integrator, method):
    repeats = make_frames(400)
    cakes = integrator.integrate2d(repeats, 60, 50, error_model="poisson", method=method)
    filled = cakes.count[0] > 0.1
    ratios = cakes.intensity.std(axis=0)[filled] / cakes.sigma.mean(axis=0)[filled]
    assert ratios.mean() == pytest.approx(1, abs=0.01)


def test_6_invalid_values_are_found_in_each_frame_as_integers(integrator):
    top = 2**32 - 1
    frames = np.full((2, *SHAPE), 7, "u4")
    frames[0, 3, 4] = frames[1, 50, 60] = top
    frames[1, 9, 9], frames[1, 9, 10] = 2**30, 2**30 + 1
    integrator.empty = -5
    curves = integrator.integrate1d(
        frames, 2, radial_range=(0, 200), dummy=2**30, correctSolidAngle=False
    )
    np.testing.assert_array_equal(curves.count[:, 0], [IMAGE.size - 1, IMAGE.size - 2])
    np.testing.assert_allclose(curves.intensity[:, 0], [7, 7 + 2**30 / (IMAGE.size - 2)], rtol=1e-6)
    np.testing.assert_array_equal(curves.intensity[:, 1], -5)


@pytest.mark.parametrize(("dtype", "flag"), [("u4", 2**32 - 1), ("i4", -1), ("f4", np.nan)])
@pytest.mark.parametrize(("name", "expected"), [("dark", 98), ("flat", 50)])
def test_6_darks_and_flats_have_flags_too(integrator, name, expected, dtype, flag):
    images = np.full((2, *SHAPE), 2, dtype)
    images[0, 5:7] = images[1, 5] = flag
    curve = integrator.integrate1d(100 * ONES, 9, correctSolidAngle=False, **{name: images})
    np.testing.assert_allclose(curve.intensity, expected, rtol=1e-6)
    assert curve.count.sum() == pytest.approx(IMAGE.size - SHAPE[1], rel=1e-6)


def test_7_a_mask_adds_to_the_gaps():
    integrator = beamcl.Integrator(0.1, detector="pilatus 200K")
    mask = np.zeros((407, 487))
    mask[0, :3] = [1, -1, 0.25]
    curve = integrator.integrate1d(np.ones((407, 487)), 9, mask=mask, unit="r_mm")
    assert curve.count.sum() == pytest.approx(2 * 195 * 487 - 3, abs=0.1)


@pytest.mark.parametrize("name", ["mask", "dark", "flat", "absorption", "variance"])
def test_8_an_image_of_another_shape_is_refused(integrator, name):
    with pytest.raises(beamcl.DataError, match=rf"{name}.*\(131, 83\).*\(83, 131\)"):
        integrator.integrate1d(IMAGE, 9, **{name: ONES.T})


def test_8_another_detector_or_binning_is_refused():
    eiger = beamcl.Integrator(0.1, detector="Eiger1M", wavelength=1e-10)
    with pytest.raises(beamcl.DataError, match=r"(?s)\(1062, 1028\).*\(1065, 1030\).*Eiger2_1M"):
        eiger.integrate1d(np.ones((1062, 1028)), 9)
    with pytest.raises(beamcl.DataError, match="binned"):
        eiger.integrate1d(np.ones((213, 206)), 9)
    eiger.pixel1 = 172e-6
    with pytest.raises(beamcl.UsageError, match="pixels of the Eiger1M are 7.5e-05"):
        eiger.integrate1d(np.ones((1065, 1030)), 9)


@pytest.mark.parametrize(
    ("attributes", "arguments", "rebuilt"),
    [
        ({"wavelength": 2e-10}, {}, "angles bins"),
        ({"dist": 0.03}, {}, "geometry angles bins corrections"),
        ({}, {"mask": IMAGE > 45}, "mask bins corrections"),
        ({}, {"unit": "2th_deg"}, "angles bins"),
        ({}, {"radial_range": (3, 9)}, "bins"),
        ({}, {"flat": IMAGE}, "corrections"),
        ({}, {"dummy": 40}, ""),
        ({"device": "cpu"}, {}, ""),
    ],
)
def test_9_a_change_rebuilds_what_it_affects(integrator, attributes, arguments, rebuilt):
    integrator.integrate1d(IMAGE, 20)
    for name, value in attributes.items():
        setattr(integrator, name, value)
    curve = integrator.integrate1d(IMAGE, 20, **arguments)
    assert curve.result.figures["rebuilt"].replace(",", "") == rebuilt
    integrator.clean()
    np.testing.assert_array_equal(curve, integrator.integrate1d(IMAGE, 20, **arguments))


def test_9_a_mask_changed_in_place_is_noticed(integrator):
    mask = np.zeros(SHAPE, bool)
    integrator.integrate1d(IMAGE, 20, mask=mask)
    mask[5] = True
    count = integrator.integrate1d(IMAGE, 20, mask=mask).count.sum()
    assert count == pytest.approx(IMAGE.size - SHAPE[1], rel=1e-6)


def test_9_another_dark_is_noticed_also_when_unsafe(integrator):
    for dark in (1, 5):
        curve = integrator.integrate1d(
            ONES, 3, dark=dark * ONES, safe=False, correctSolidAngle=False
        )
        np.testing.assert_allclose(curve.intensity, 1 - dark, rtol=1e-6)


def test_10_geometry_is_in_double_precision(integrator):
    """Float could not tell these pixels apart: they are 1e-8 of their radius."""
    far = beamcl.Integrator(1, 5e-9, -1, pixel1=1e-8, device=integrator.device)
    ramp = np.arange(100.0)[None]
    curve = far.integrate1d(
        ramp, 100, unit="r_m", radial_range=(1, 1 + 1e-6), correctSolidAngle=False
    )
    np.testing.assert_allclose(curve.intensity, ramp[0], atol=1e-5)


def test_11_odd_tiff_tags_and_edf_headers_are_read():
    tags = TiffImagePlugin.ImageFileDirectory_v2()
    tags[0x9000] = b"private!"
    Image.fromarray(IMAGE).save("a.tif", tiffinfo=tags)
    data = bytearray(Path("a.tif").read_bytes())
    entry = data.index(b"\x00\x90")
    data[entry + 2 : entry + 12] = b"\x63\x00" + b"\xff" * 8
    Path("a.tif").write_bytes(data)
    np.testing.assert_array_equal(beamcl.io.read_array("a.tif"), IMAGE)
    keys = (
        "{\nDim_1 = 131 ;\nDim_2 = 83 ;\nDataType = SignedInteger ;\nByteOrder = LowByteFirst ;\n"
    )
    for length in [100, 512, 1030, 9000]:
        Path("a.edf").write_bytes((keys.ljust(length - 2) + "}\n").encode() + IMAGE.tobytes())
        np.testing.assert_array_equal(beamcl.io.read_array("a.edf"), IMAGE)

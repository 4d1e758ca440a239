"""azint on measured images, against the curves that pyFAI gave."""

import re

import h5py
import numpy as np
import pytest
from polygons import fraction_inside
from rings import integrate

CASES = {
    "ceo2_pilatus1m_tif": ["image.tif"],
    "ceo2_pilatus2m_cbf": ["image.cbf", "--mask", "mask.edf.gz"],
    "lab6_pilatus300kw_tif": ["image.tif"],
}


def assert_as_expected(folder, words, poni="geometry.poni", exact_signal=None):
    text = (folder / "expected_1d.txt").read_text()
    edges = re.search(r"outer bin edges \(deg\): (\S+) (\S+)", text).groups()
    words = [folder / word if "." in word else word for word in words]
    unset = {"HDF5_PLUGIN_PATH": None}
    result = integrate(*words, "--radial-range", *edges, poni=folder / poni, env=unset)
    angle, intensity, sigma, count = np.loadtxt(text.splitlines(), unpack=True)
    np.testing.assert_allclose(result.radial_axis, angle, rtol=0, atol=1e-3 * (angle[1] - angle[0]))
    for index, signal in (exact_signal or {}).items():
        intensity[index] = signal / result.frame_norm[0, index]
    for found, expected in [(result.I[0], intensity), (result.I_errors[0], sigma)]:
        np.testing.assert_allclose(found, expected, rtol=5e-4)
        assert np.median(np.abs(found[expected > 0] / expected[expected > 0] - 1)) < 1e-5
    assert result.count[0].sum(dtype=float) == pytest.approx(count.sum(), rel=1e-5)


@pytest.mark.parametrize("case", CASES)
def test_curve_matches(powder, case):
    assert_as_expected(powder / case, CASES[case])


def test_sparse_eiger_frame_matches(powder):
    """Bin 989 holds 0.0075 of one photon, which pyFAI's float32 angles put 0.26% off."""
    pytest.importorskip("hdf5plugin")
    folder = powder / "saxs_eiger2_9m_h5"
    with h5py.File(folder / "image_data_000001.h5") as file:
        image = file["entry/data/data"][0]
    lit = (image > 0) & (image < 2**32 - 1)
    steps = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    places = (np.argwhere(lit)[:, None] + steps) * 75e-6 - [
        0.061818935016091106,
        0.1837458198147443,
    ]
    a, b = places[..., 0], places[..., 1]
    corners = np.stack([np.arctan2(np.hypot(a, b), 3.6686878424718434), np.arctan2(a, b)], -1)
    edges = np.radians(np.linspace(0.0003028383429, 4.041496838, 1001)[989:991])
    signal = fraction_inside(corners, edges, (-4, 4)) @ image[lit]
    assert_as_expected(folder, ["image_data_000001.h5"], exact_signal={989: signal})


def test_fit2d_mask(powder):
    assert_as_expected(
        powder / "ceo2_pilatus2m_cbf", ["image.cbf", "--mask", "mask_derived.msk.gz"]
    )


def test_pitfall_1_dioptas_geometry_takes_an_orientation(powder):
    words = ["image.tif", "--orientation", "2"]
    assert_as_expected(powder / "ceo2_pilatus1m_tif", words, "original_dioptas.poni")


def test_automatic_range_follows_the_mask(powder):
    folder = powder / "ceo2_pilatus2m_cbf"
    words = [folder / "image.cbf", "--mask", folder / "mask.edf.gz"]
    edges = integrate(*words, poni=folder / "geometry.poni").radial_axis_edges
    np.testing.assert_allclose(edges[[0, -1]], [0.7429263995, 19.51387498], rtol=1e-6)


def test_a_poni_file_brings_its_sensor(powder):
    np.save("image.npy", np.ones((2162, 2068), "uint8"))
    poni = powder / "formats_only/derived_v3_parallax.poni"
    settings = integrate("image.npy", "--split", "none", poni=poni).summary["settings"]
    assert [settings[name] for name in ("parallax", "sensor", "sensor_thickness")] == [
        True,
        "CdTe",
        750e-6,
    ]

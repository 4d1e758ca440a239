"""azint and undistort against pyFAI: the gold code, and the test device."""

from pathlib import Path

import numpy as np
import pytest
from polygons import fraction_inside

import beamcl

pyFAI = pytest.importorskip("pyFAI")
from pyFAI.detectors import ALL_DETECTORS, Detector  # noqa: E402
from pyFAI.distortion import Distortion  # noqa: E402
from pyFAI.integrator.azimuthal import AzimuthalIntegrator  # noqa: E402

SHAPE = (201, 333)
PLACE = {"poni1": 0.00713, "poni2": 0.01907, "rot1": 0.08, "rot2": -0.05, "rot3": 0.3}
UNITS = ["2th_deg", "2th_rad", "q_nm^-1", "q_A^-1", "r_mm", "r_m", "d*2_nm^-2", "d*2_A^-2"]
random = np.random.default_rng(0)
IMAGE = random.poisson(100 + 50 * np.sin(np.arange(SHAPE[1]) / 9), SHAPE).astype("i4")


@pytest.fixture(params=["reference", None], ids=["gold", "device"])
def device(request):
    return request.param


def beamstop():
    """pyFAI shares out the pixels at the beam differently: see docs/diffraction/pyfai.md."""
    return make_pair()[1].center_array(SHAPE, "2th_deg") < 1.5


def make_pair(device=None, orientation=3, **changes):
    place = PLACE | {"dist": 0.03, "wavelength": 1e-10} | changes
    detector = Detector(1e-4, 1.2e-4, max_shape=SHAPE, orientation=orientation)
    ours = beamcl.Integrator(
        **place, pixel1=1e-4, pixel2=1.2e-4, orientation=orientation, device=device
    )
    return ours, AzimuthalIntegrator(**place, detector=detector)


def assert_close(values, expected, where=...):
    error = np.abs(values[where] / expected[where] - 1)
    assert error.max() < 5e-4 and np.median(error) < 1e-5, (error.max(), np.median(error))


def compare(pair, *arguments, split="full", call="integrate1d", image=IMAGE, **options):
    options = {"method": (split, "csr", "cython"), "error_model": "poisson"} | options
    ours, theirs = (getattr(each, call)(image, *arguments, **options) for each in pair)
    width = theirs.radial[1] - theirs.radial[0]
    np.testing.assert_allclose(ours.radial, theirs.radial, rtol=0, atol=1e-3 * width)
    return ours, theirs


def assert_same_curve(ours, theirs, where=...):
    for name in ["intensity", "sigma", "count"]:
        assert_close(getattr(ours, name), getattr(theirs, name), where)


@pytest.mark.parametrize("unit", UNITS)
def test_units(device, unit):
    assert_same_curve(*compare(make_pair(device), 150, unit=unit))


@pytest.mark.parametrize("unit", ["d_A", "d_nm"])
def test_d_spacing(device, unit):
    assert_same_curve(*compare(make_pair(device, poni1=-0.01), 150, unit=unit))


@pytest.mark.parametrize("orientation", [1, 2, 3, 4])
@pytest.mark.parametrize("split", ["full", "bbox", "no"])
def test_splitting_and_orientations(device, split, orientation):
    pair = make_pair(device, orientation)
    assert_same_curve(*compare(pair, 97, split=split, polarization_factor=[0.9, 0.4]))


CORRECTIONS = {
    "mask": {"mask": random.random(SHAPE) < 0.3},
    "dummy": {"dummy": 100, "delta_dummy": 2.5},
    "dark": {"dark": random.uniform(0, 20, SHAPE)},
    "flat": {"flat": random.uniform(0.5, 2, SHAPE)},
    "absorption": {"absorption": random.uniform(0.5, 1, SHAPE)},
    "solid angle": {"correctSolidAngle": False},
    "horizontal": {"polarization_factor": 0.95},
    "unpolarised": {"polarization_factor": 0},
    "vertical": {"polarization_factor": -1},
    "monitor": {"normalization_factor": 1234.5},
    "variance": {"variance": random.uniform(1, 500, SHAPE), "error_model": None},
}


@pytest.mark.parametrize("name", [*CORRECTIONS, "all"])
def test_corrections(device, name):
    everything = {key: value for each in CORRECTIONS.values() for key, value in each.items()}
    assert_same_curve(*compare(make_pair(device), 150, **CORRECTIONS.get(name, everything)))


def test_azimuthal_errors(device):
    """pyFAI's compiled engines take one pass, whose result depends on the pixels' order."""
    method = ("no", "csr", "python")
    ours, theirs = compare(make_pair(device), 60, method=method, error_model="azimuthal")
    assert_same_curve(ours, theirs)
    assert_close(ours.std, theirs.std)


@pytest.mark.parametrize("model", ["azimuthal", "poisson", "hybrid"])
def test_sigma_clipping(device, model):
    spots = np.random.default_rng(1)
    image = spots.poisson(100, SHAPE) + 5000 * (spots.random(SHAPE) < 0.003)
    options = {"error_model": model, "thres": 4, "max_iter": 4, "correctSolidAngle": False}
    ours, theirs = (
        each.sigma_clip(image, npt=60, method=("no", "csr", "cython"), **options)
        for each in make_pair(device)
    )
    assert_same_curve(ours, theirs)
    assert abs(np.median(ours.intensity) - 100) < 0.2


@pytest.mark.parametrize("split", ["bbox", "no"])
def test_cake(device, split):
    pair = make_pair(device)
    ours, theirs = compare(pair, 50, 36, call="integrate2d", split=split, mask=beamstop())
    np.testing.assert_allclose(ours.azimuthal, theirs.azimuthal, atol=1e-2)
    compared = theirs.count > 1
    compared[[0, -1]] = False  # pyFAI keeps a pixel at 180 degrees on one side.
    assert_same_curve(ours, theirs, compared)


def test_cake_with_full_splitting(device):
    """pyFAI only estimates these areas, so the judge is their exact value, from its corners."""
    pair = make_pair(device, poni1=-0.003, rot3=0)
    ours, theirs = compare(
        pair, 23, 17, call="integrate2d", unit="2th_rad", correctSolidAngle=False
    )
    np.testing.assert_allclose(ours.azimuthal, theirs.azimuthal, atol=1e-2)
    np.testing.assert_allclose(ours.sum_signal.sum(0), theirs.sum_signal.sum(0), rtol=1e-5)
    filled = theirs.count > 10
    np.testing.assert_allclose(ours.intensity[filled], theirs.intensity[filled], rtol=5e-3)

    corners = pair[1].corner_array(SHAPE, "2th_rad").astype(float)
    edges = ours.result.radial_edges, np.radians(ours.result.azimuthal_edges)
    for row, column in np.argwhere(filled)[::9]:
        shares = fraction_inside(corners, edges[0][column:][:2], edges[1][row:][:2])
        expected = (
            np.array([np.sum(shares * IMAGE), np.sum(shares**2 * IMAGE) ** 0.5]) / shares.sum()
        )
        found = [ours.intensity[row, column], ours.sigma[row, column]]
        np.testing.assert_allclose(found, expected, rtol=1e-5)


def test_fit2d_parameters(device):
    ours, theirs = make_pair(device)
    theirs.setFit2D(31, 160.2, 70.7, 8, 35, pixelX=120, pixelY=100)
    ours = beamcl.Integrator(
        pixel1=1e-4, pixel2=1.2e-4, fit2d=(31, 160.2, 70.7, 8, 35), wavelength=1e-10, device=device
    )
    assert_same_curve(*compare((ours, theirs), 150))


@pytest.mark.parametrize(
    "name", ["Pilatus300k", "PilatusCdTe1M", "Pilatus4_1M", "Eiger1M", "Eiger2_1M"]
)
def test_named_detectors(name):
    theirs = AzimuthalIntegrator(0.1, **PLACE, detector=name, wavelength=1e-10)
    theirs.save("saved.poni")
    image = np.random.default_rng(1).poisson(50, theirs.detector.shape).astype("i4")
    image[theirs.detector.mask != 0] = 10**6
    image[100, 100:110] = -2
    assert_same_curve(
        *compare((beamcl.Integrator.from_poni("saved.poni"), theirs), 99, image=image)
    )


def test_a_mirrored_detector_without_a_shape_takes_the_frames(powder):
    path = powder / "formats_only/marccd_v2.1_orientation2.poni"
    Path("shaped.poni").write_text(path.read_text().replace("null", str(list(SHAPE))))
    assert_same_curve(*compare((beamcl.Integrator.from_poni(path), pyFAI.load("shaped.poni")), 99))


def test_every_dectris_model_has_pyfais_gaps():
    models = {kind for name, kind in ALL_DETECTORS.items() if name.startswith(("pilatus", "eiger"))}
    sized = [kind() for kind in models if 0 < np.prod(getattr(kind, "MAX_SHAPE", 0)) < 5e6]
    assert len(sized) > 30
    for detector in sized:
        integrator = beamcl.Integrator(1, detector=type(detector).__name__, device="cpu")
        curve = integrator.integrate1d(detector.mask, 1, unit="r_mm", method="no")
        assert (curve.count[0], curve.intensity[0]) == ((detector.mask == 0).sum(), 0), detector


@pytest.fixture(scope="module")
def distorted(powder):
    path = powder / "formats_only/f4mnew.spline"
    rows, columns = np.mgrid[:2048, :2048]
    image = np.random.default_rng(1).poisson(200 + 99 * np.sin(rows / 17) * np.cos(columns / 23))
    return path, Detector(splinefile=str(path)), image.astype("u2")


def test_spline_inside_the_integration(device, distorted):
    _, detector, image = distorted
    theirs = AzimuthalIntegrator(0.1, 0.05, 0.045, 0.02, detector=detector, wavelength=1e-10)
    theirs.save("saved.poni")
    ours = beamcl.Integrator.from_poni("saved.poni", device=device)
    assert_same_curve(*compare((ours, theirs), 300, image=image))


def test_undistort(device, distorted):
    path, detector, image = distorted
    theirs = Distortion(detector, method="csr", mask=False).correct(image)
    spline = beamcl.io.read_undistort("", spline=path)["spline"]
    ours = beamcl.undistort(image, spline=spline, device=device).corrected
    inner = np.s_[70:-70, 70:-70]
    np.testing.assert_allclose(ours[inner], theirs[inner], rtol=1e-2)

    # pyFAI estimates areas here too.
    corners = detector.get_pixel_corners(correct_binning=True)[..., :0:-1].astype(float) / 50e-6
    worst = np.argsort(np.abs(ours[inner] / theirs[inner] - 1), axis=None)[-20:]
    for row, column in np.transpose(np.unravel_index(worst, ours[inner].shape)) + 70:
        near = np.s_[row - 70 : row + 70, column - 70 : column + 70]
        shares = fraction_inside(corners[near], (column, column + 1), (row, row + 1))
        assert ours[row, column] == pytest.approx(np.sum(shares * image[near]), rel=5e-4)

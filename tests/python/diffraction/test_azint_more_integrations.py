"""Medians, logarithmic bins, parallax, fibre maps and several geometries, against pyFAI."""

import h5py
import numpy as np
import pyFAI
import pytest
from pyFAI.integrator.fiber import FiberIntegrator
from pyFAI.multi_geometry import MultiGeometry
from running import refusal, run
from test_azint_pyfai import IMAGE, SHAPE, assert_close, assert_same_curve, compare, make_pair

import beamcl

INSIDE = slice(1, -1)
PLACES = [{"rot1": turn, "dist": dist} for turn, dist in [(0.08, 0.03), (-0.5, 0.04), (-0.9, 0.05)]]


@pytest.fixture(params=["reference", None], ids=["gold", "device"])
def device(request):
    return request.param


@pytest.mark.parametrize("split", ["no", "full"])
def test_the_median_and_a_trimmed_mean(device, split):
    spotty = IMAGE + 1e4 * (np.random.default_rng(1).random(SHAPE) < 0.05)
    options = {"split": split, "call": "medfilt1d_ng", "image": spotty, "error_model": "no"}
    ours, theirs = compare(make_pair(device), 60, **options)
    assert_close(ours.intensity, theirs.intensity, slice(2, -2))
    ours, theirs = compare(make_pair(device), 60, percentile=(20, 80), **options)
    # pyFAI leaves out the two pixels that straddle the limits.
    np.testing.assert_allclose(ours.intensity[2:-2], theirs.intensity[2:-2], rtol=2e-3)


def test_medians_are_numpys(device):
    image = np.random.default_rng(0).normal(0, 1e3, SHAPE).astype("float32")
    ours = make_pair(device)[0]
    curve = ours.medfilt1d(image, 23, method="no", correctSolidAngle=False, unit="2th_rad")
    bins = np.digitize(ours.twoThetaArray(SHAPE), curve.result.radial_edges) - 1
    np.testing.assert_allclose(
        curve.intensity, [np.median(image[bins == i]) for i in range(23)], rtol=1e-5
    )


@pytest.mark.parametrize("split", ["no", "full"])
def test_logarithmic_bins(device, split):
    ours, theirs = make_pair(device)
    curve = ours.integrate1d(IMAGE, 80, radial_range=(2, 30), log_bins=True, method=split)
    ends = np.log([2, 30]).tolist()
    wanted = theirs.integrate1d(
        IMAGE, 80, unit="log(q.nm)_None", radial_range=ends, method=(split, "csr", "cython")
    )
    np.testing.assert_allclose(curve.radial, np.exp(wanted.radial), rtol=1e-6)
    # A pixel on the lower limit reaches over four bins.
    assert_close(curve.intensity, wanted.intensity, slice(4, -1))
    whole = ours.integrate1d(IMAGE, 80, log_bins=True, method=split)
    assert whole.count.sum() == pytest.approx(IMAGE.size, abs=2)


@pytest.mark.parametrize(("sensor", "kev"), [(("Si", 1e-3), 20), (("CdTe", 750e-6), 60)])
def test_parallax(device, sensor, kev):
    """pyFAI interpolates a coarse table of attenuations, which has these energies."""
    theirs = make_pair(wavelength=12.398419843e-10 / kev)[1]
    plain = theirs.center_array(SHAPE, "2th_rad")
    theirs.enable_parallax(True, *sensor)
    theirs.save("a.poni")
    ours = beamcl.Integrator.from_poni("a.poni", device=device)
    wanted = theirs.center_array(SHAPE, "2th_rad")
    assert abs(ours.twoThetaArray() - wanted).max() < 0.003 * abs(plain - wanted).max()
    assert_same_curve(*compare((ours, theirs), 100, correctSolidAngle=False), INSIDE)
    ours.save("b.poni")
    np.testing.assert_allclose(pyFAI.load("b.poni").center_array(SHAPE, "2th_rad"), wanted)


@pytest.mark.parametrize("sample_orientation", range(1, 9))
def test_fibre_maps(sample_orientation):
    ours, plain = make_pair()
    theirs = FiberIntegrator(*plain.param, detector=plain.detector, wavelength=plain.wavelength)
    options = {"incident_angle": 0.02, "tilt_angle": 0.1, "sample_orientation": sample_orientation}
    options |= {"npt_ip": 41, "npt_oop": 37, "ip_range": (-30, 25), "oop_range": (-20, 31)}
    wanted = theirs.integrate2d_fiber(IMAGE, **options)
    found = ours.integrate2d_fiber(IMAGE, method="no", **options)
    np.testing.assert_allclose(found.azimuthal, wanted.outofplane, atol=1e-4)
    # pyFAI puts what lies just below a range into its first bin.
    counts, values = (
        [getattr(each, name)[1:, 1:] for each in (found, wanted)] for name in ("count", "intensity")
    )
    assert abs(counts[0] - counts[1]).sum() <= 4
    assert_close(*values, (counts[0] == counts[1]) & (counts[0] > 0))


@pytest.mark.parametrize("split", ["full", "bbox"])
def test_split_pixels_stay_out_of_the_missing_wedge(device, split):
    ours = make_pair(device, rot3=0.02, poni1=0)[0]
    found = ours.integrate2d_fiber(IMAGE, npt_ip=150, npt_oop=90, incident_angle=0.01, method=split)
    wavenumber, sine = 20 * np.pi, np.sin(0.01)
    rising = found.azimuthal[:, None] / wavenumber - sine
    edge = wavenumber * abs(np.sqrt(1 - rising**2) - np.sqrt(1 - sine**2))
    wedge = abs(found.radial) < edge - 1.5 * np.diff(found.radial)[0]
    assert wedge.sum() > 300 and not found.count[wedge].any()
    assert 0.99 * IMAGE.size < found.count.sum() < IMAGE.size


def test_the_polar_form_of_a_fibre_map():
    ours, plain = make_pair()
    theirs = FiberIntegrator(*plain.param, detector=plain.detector, wavelength=plain.wavelength)
    options = {"incident_angle": 0.02, "tilt_angle": 0.1, "npt_ip": 30, "npt_oop": 24}
    options |= {"unit_ip": "qtot_nm^-1", "ip_range": (0, 30), "oop_range": (-180, 180)}
    wanted = theirs.integrate2d_fiber(IMAGE, unit_oop="chigi_deg", **options)
    assert (
        abs(ours.integrate2d_fiber(IMAGE, method="no", **options).count - wanted.count).sum() <= 4
    )


def test_several_geometries_in_python_and_by_the_command(device):
    ours, theirs = zip(*(make_pair(device, **place) for place in PLACES), strict=True)
    images, monitors = [IMAGE, 2 * IMAGE[::-1], IMAGE + 7], [1.0, 2.0, 0.7]
    options = {"normalization_factor": monitors, "error_model": "poisson"}
    wanted = MultiGeometry(theirs, radial_range=(3, 60)).integrate1d(images, 120, **options)
    merged = beamcl.MultiGeometry(ours, radial_range=(3, 60))
    assert_same_curve(merged.integrate1d(images, 120, **options), wanted, INSIDE)

    for i, (integrator, image) in enumerate(zip(ours, images, strict=True)):
        integrator.save(f"{i}.poni")
        np.save(f"{i}.npy", image)
    np.savetxt("monitor.txt", monitors)
    inputs = [f"{i}.{ending}" for ending in ("npy", "poni") for i in range(3)]
    arguments = "azint", *inputs, "--monitor", "monitor.txt", "--bins", 120
    run("beamcl", *arguments, "--radial-range", 3, 60, "-o", "sum.dat", "--verify")
    _, intensity, sigma = np.loadtxt("sum.dat").T
    assert_close(intensity, wanted.intensity, INSIDE)
    assert_close(sigma, wanted.sigma, INSIDE)
    run("beamcl", *arguments, "--azimuthal-bins", 36, "-o", "cake.h5")
    cake = beamcl.MultiGeometry(ours).integrate2d(images, 120, 36, **options)
    with h5py.File("cake.h5") as file:
        np.testing.assert_allclose(file["entry/data/I"][0], cake.intensity, rtol=1e-4)
    assert cake.count.sum() == pytest.approx(3 * IMAGE.size, rel=1e-5)
    assert "2 .poni files for 3" in refusal(
        "azint", *inputs[:5], "-o", "a.dat", program="beamcl", status=2
    )


def test_the_integrator_gives_pyfais_arrays_and_fit2d_parameters():
    ours, theirs = make_pair(orientation=2)
    for name, unit in [
        ("twoThetaArray", "2th_rad"),
        ("chiArray", "chi_rad"),
        ("qArray", "q_nm^-1"),
        ("rArray", "r_m"),
    ]:
        np.testing.assert_allclose(
            getattr(ours, name)(SHAPE), theirs.center_array(SHAPE, unit), rtol=1e-6, atol=1e-9
        )
    wanted = theirs.solidAngleArray(SHAPE, absolute=True)
    np.testing.assert_allclose(ours.solidAngleArray(SHAPE, absolute=True), wanted, rtol=1e-6)
    ours, theirs = make_pair(rot3=0)
    fit2d = ours.getFit2D()
    assert fit2d == pytest.approx({name: theirs.getFit2D()[name] for name in fit2d})
    other = beamcl.Integrator()
    other.setFit2D(**theirs.getFit2D())
    other.save("a.poni")
    np.testing.assert_allclose(pyFAI.load("a.poni").param, theirs.param, atol=1e-12)


@pytest.mark.parametrize(
    "name",
    [
        "pilatus 2m",
        "PilatusCdTe1M",
        "Pilatus300kw",
        "Pilatus4_4M",
        "Pilatus4_CdTe_1M",
        "Eiger4M",
        "eiger2 cdte 9M",
        "Eiger2_1MW",
    ],
)
def test_pyfai_loads_the_named_detectors_that_are_saved(name):
    ours = beamcl.Integrator(0.2, 0.01, 0.02, detector=name)
    ours.save("a.poni")
    detector = pyFAI.load("a.poni").detector
    assert ("CdTe" in detector.name) == ("cdte" in name.lower())
    assert beamcl.Integrator.from_poni("a.poni")._frame_shape(None) == tuple(detector.max_shape)

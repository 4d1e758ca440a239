"""beamcl.Integrator as a Python object, and geometries given as arrays."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from rings import SHAPE, integrate, make_frames, write_poni

import beamcl

FRAMES = make_frames(3)
IMAGE = FRAMES[0]


@pytest.fixture
def integrator():
    with beamcl.Integrator.from_poni(write_poni()) as made:
        yield made


def test_results_unpack_as_pyfais_and_equal_the_commands(integrator):
    np.save("stack.npy", FRAMES)
    expected = integrate("stack.npy", "--bins", 30, "--unit", "q_nm^-1")
    q, intensity, sigma = integrator.integrate1d(FRAMES, 30, error_model="poisson")
    np.testing.assert_array_equal(q, expected.radial_axis)
    np.testing.assert_array_equal([intensity, sigma], [expected.I, expected.I_errors])
    _, one = integrator.integrate1d(IMAGE, 30, filename="curve.dat")
    np.testing.assert_array_equal(one, intensity[0])
    np.testing.assert_allclose(np.loadtxt("curve.dat").T, [q, one], rtol=1e-8)
    assert [part.shape for part in integrator.integrate2d(IMAGE, 30)] == [(360, 30), (30,), (360,)]


def test_the_plugins_function_takes_what_its_reader_gives(integrator):
    np.save("stack.npy", FRAMES)
    result = beamcl.azint(**beamcl.io.read_azint("stack.npy", poni="a.poni"), bins=30)
    expected = integrator.integrate1d(FRAMES, 30, unit="2th_deg")
    np.testing.assert_array_equal(result.intensity, expected.intensity)


def test_each_frame_has_its_monitor(integrator):
    plain = integrator.integrate1d(FRAMES, 30).intensity
    scaled = integrator.integrate1d(FRAMES, 30, normalization_factor=[1, 2, 4]).intensity
    np.testing.assert_array_equal(scaled * [[1], [2], [4]], plain)


def test_copies_and_threads_give_the_same_curves(integrator):
    curve = integrator.integrate1d(IMAGE, 30)
    for other in [copy.deepcopy(integrator), pickle.loads(pickle.dumps(integrator))]:
        np.testing.assert_array_equal(other.integrate1d(IMAGE, 30), curve)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(curve)).count, curve.count)
    with ThreadPoolExecutor(4) as pool:
        curves = list(pool.map(lambda bins: integrator.integrate1d(IMAGE, bins), [30, 31] * 10))
    np.testing.assert_array_equal(curves[::2], [curve] * 10)


def test_azimuths_may_start_at_zero(integrator):
    usual = integrator.integrate2d(IMAGE, 9, 36, azimuth_range=(-180, 180))
    integrator.azimuth_from_zero = True
    cake = integrator.integrate2d(IMAGE, 9, 36)
    np.testing.assert_allclose(cake.azimuthal, np.arange(5, 360, 10), atol=1e-3)
    np.testing.assert_allclose(cake.intensity, np.roll(usual.intensity, 18, axis=0), rtol=1e-3)


def test_given_angles_are_a_weighted_histogram():
    random = np.random.default_rng(0)
    two_theta, chi = random.uniform(0, 1, SHAPE), random.uniform(-np.pi, np.pi, SHAPE)
    cake = beamcl.Integrator(two_theta=two_theta, chi=chi).integrate2d(
        IMAGE, 7, 5, unit="2th_rad", radial_range=(0, 1), azimuth_range=(-180, 180)
    )
    expected, *_ = np.histogram2d(
        chi.ravel(), two_theta.ravel(), (5, 7), [(-np.pi, np.pi), (0, 1)], weights=IMAGE.ravel()
    )
    np.testing.assert_allclose(cake.sum_signal, expected, rtol=1e-6)


def test_given_half_widths_split_a_pixel_as_a_box():
    box = beamcl.Integrator(
        two_theta=[[0.25]], chi=[[np.pi]], two_theta_half_width=[[0.1]], chi_half_width=[[0.2]]
    )
    cake = box.integrate2d(
        [[8]], 4, 2, unit="2th_rad", radial_range=(0, 0.4), azimuth_range=(-180, 180)
    )
    np.testing.assert_allclose(cake.sum_signal, [[0, 1, 2, 1]] * 2, atol=1e-6)


@pytest.mark.parametrize("orientation", [1, 2, 3, 4])
def test_a_constant_displacement_moves_the_poni(integrator, orientation):
    integrator.orientation = orientation
    moved = copy.copy(integrator)
    moved.poni1 -= 2e-4 * (-1 if orientation in (1, 2) else 1)
    moved.poni2 += 3.5e-4 * (-1 if orientation in (1, 4) else 1)
    integrator.displacement_x, integrator.displacement_y = np.full(SHAPE, -3.5), np.full(SHAPE, 2)
    np.testing.assert_allclose(
        integrator.integrate1d(IMAGE, 30), moved.integrate1d(IMAGE, 30), rtol=1e-6
    )


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"polarisation_factor": 1}, TypeError, "polarization_factor"),
        ({"method": "fastest"}, beamcl.UsageError, "method"),
        ({"filename": "curve.h5"}, beamcl.UsageError, "expected .dat"),
        ({"unit": "q"}, beamcl.UsageError, "q_nm"),
        ({"error_model": "variance"}, beamcl.UsageError, "needs a variance"),
        ({"azimuth_range": (0, 400)}, beamcl.UsageError, "at most 360"),
        ({"normalization_factor": [1, 2]}, beamcl.DataError, "each of the 1 frames"),
    ],
)
def test_a_mistake_is_explained_and_does_no_harm(integrator, arguments, error, message):
    curve = integrator.integrate1d(IMAGE, 30)
    with pytest.raises(error, match=message):
        integrator.integrate1d(IMAGE, 30, **arguments)
    np.testing.assert_array_equal(integrator.integrate1d(IMAGE, 30), curve)


def test_plot_has_the_bins_axes(integrator):
    curve, cake = integrator.integrate1d(FRAMES, 30), integrator.integrate2d(IMAGE, 30, 9)
    (panel,) = curve.plot().axes
    np.testing.assert_array_equal(panel.lines[0].get_data(), [curve.radial, curve.intensity[0]])
    assert panel.get_xlabel() == "q_nm^-1"
    np.testing.assert_allclose(cake.plot().axes[0].get_ylim(), [-180, 180], atol=0.1)

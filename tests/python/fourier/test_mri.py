"""MRI against NumPy's dense algebra."""

import coils
import numpy as np
import pytest
from scans import relative_error

import beamcl

WITH_GOLD = pytest.mark.parametrize("device", [None, "reference"])


@pytest.fixture(scope="module")
def scan():
    return coils.make_scan()


def encoding(scan):
    fourier = coils.fourier_matrix(scan.trajectory, scan.image.shape)
    return np.concatenate([fourier * coil.ravel() for coil in scan.maps])


def image_of(scan, **options):
    inputs = {"kspace": scan.kspace, "trajectory": scan.trajectory, "sensitivities": scan.maps}
    return beamcl.mri(**inputs | options).image


def expect_least_squares(scan, **options):
    a = encoding(scan)
    exact = np.linalg.solve(
        a.conj().T @ a + 2 * np.eye(a.shape[1]), a.conj().T @ scan.kspace.ravel()
    )
    assert relative_error(image_of(scan, l2=2, iterations=80, **options).ravel(), exact) < 5e-5


@pytest.mark.parametrize(
    "options", [{}, {"transform": "nufft"}, {"transform": "dft"}, {"device": "reference"}], ids=str
)
def test_l2_solves_the_normal_equations(scan, options):
    expect_least_squares(scan, **options)


def test_a_volume():
    expect_least_squares(coils.make_scan((9, 10, 12), spokes=90, samples=13, coils=2))


@WITH_GOLD
def test_tv_reaches_the_minimum_that_another_method_finds(device):
    scan = coils.make_scan(spokes=7, samples=25, coils=2)
    a, y, weight = encoding(scan), scan.kspace.ravel(), 0.02

    def gradient(x):
        return np.stack([x - np.roll(x, 1, axis) for axis in (0, 1)])

    # Chambolle and Pock's, with the data term's exact proximal map.
    step = 0.35
    inverse = np.linalg.inv(np.eye(a.shape[1]) + 10 * step * a.conj().T @ a)
    pull = 10 * step * a.conj().T @ y
    x = ahead = np.zeros_like(scan.image)
    dual = gradient(x)
    for _ in range(2000):
        dual = dual + step / 10 * gradient(ahead)
        dual /= np.maximum(1, np.linalg.norm(dual, axis=0) / weight)
        moved = x - 10 * step * sum(dual[axis] - np.roll(dual[axis], -1, axis) for axis in (0, 1))
        new = (inverse @ (moved.ravel() + pull)).reshape(x.shape)
        x, ahead = new, 2 * new - x
    assert relative_error(image_of(scan, tv=weight, iterations=150, device=device), x) < 2e-3


@WITH_GOLD
def test_gridding_has_the_images_scale(scan, device):
    assert relative_error(image_of(scan, method="gridding", device=device), scan.image) < 0.03


def test_given_weights_multiply_the_samples(scan):
    weights = np.random.default_rng(0).random(scan.kspace.shape[1:])
    back = encoding(scan).conj().T @ (scan.kspace * weights).ravel()
    expected = back.reshape(scan.image.shape) / (abs(scan.maps) ** 2).sum(0)
    assert relative_error(image_of(scan, method="gridding", weights=weights), expected) < 3e-5


@pytest.mark.parametrize("method", ["gridding", "iterative"])
def test_estimated_sensitivities(scan, method):
    result = beamcl.mri(scan.kspace, scan.trajectory, shape=(23, 20), method=method, calibration=16)
    norm = np.linalg.norm(scan.maps, axis=0)
    assert relative_error(result.image, scan.image * norm) < 0.03
    inside = abs(scan.image) > 0.3
    assert relative_error(result.sensitivities[:, inside], (scan.maps / norm)[:, inside]) < 0.05


def test_a_lone_coil_keeps_its_phase(scan):
    found = beamcl.mri(scan.kspace[0], scan.trajectory, shape=(23, 20), l2=0.01).image
    assert relative_error(found, scan.image * scan.maps[0]) < 0.02


@pytest.mark.parametrize(("signal", "gain"), [(1e-18, 1e-6), (1e12, 1e9)])
def test_any_units_of_signal_and_sensitivity(scan, signal, gain):
    usual = image_of(scan, tv=0.01, l2=0.1, iterations=4)
    scaled = image_of(
        scan,
        kspace=signal * scan.kspace,
        sensitivities=gain * scan.maps,
        tv=0.01 * signal * gain,
        l2=0.1 * gain**2,
        iterations=4,
    )
    assert relative_error(scaled * (gain / signal), usual) < 1e-3


def test_units_of_the_trajectory(scan):
    usual = image_of(scan, iterations=3)
    for units, cycle in {"cycles-per-pixel": 1, "radians": 2 * np.pi}.items():
        other = scan.trajectory / scan.image.shape * cycle
        found = image_of(scan, trajectory=other, trajectory_units=units, iterations=3)
        assert relative_error(found, usual) < 1e-5
        with pytest.raises(beamcl.DataError, match="reaches only .* check --trajectory-units"):
            image_of(scan, trajectory=other)
    with pytest.raises(beamcl.DataError, match="along axis 1, where 23 pixels hold 11.5"):
        image_of(scan, trajectory_units="radians")


@pytest.mark.parametrize("partitions", [4, 5])
def test_a_stack_of_stars_keeps_every_partition(partitions):
    star = coils.radial((8, 8), 5, 8).reshape(-1, 2)
    points = [[*point, z - 2] for z in range(partitions) for point in star * 1.1]
    result = beamcl.mri(np.ones(len(points)), points, iterations=1, device="reference")
    assert result.image.shape == (8, 8, partitions)
    with pytest.raises(beamcl.DataError, match="along axis 3"):
        beamcl.mri(np.ones(len(points)), points, shape=(8, 8, 2))


def test_no_signal_gives_no_image(scan):
    for options in [{}, {"tv": 1}, {"sensitivities": None, "shape": (23, 20)}]:
        assert not image_of(scan, kspace=0 * scan.kspace, iterations=3, **options).any()


def test_mismatches_are_named(scan):
    for change, message in [
        ({"kspace": scan.kspace[:, 1:]}, r"\(5, 40, 47\); expected coils.*\(41, 47\)"),
        ({"sensitivities": scan.maps[1:]}, "the k-space's 5 coils"),
        ({"shape": (20, 23)}, r"\(20, 23\), but the sensitivities are \(23, 20\)"),
        ({"trajectory": np.ones((3, 47, 41))}, "BART's order"),
        ({"trajectory": np.ones((41, 47, 3))}, "the trajectory has 3 coordinates"),
        ({"kspace": scan.kspace * np.nan}, "kspace: element 0 is not a finite"),
        ({"weights": [1, 2]}, "each of the 1927 samples"),
        ({"method": "gridding", "tv": 1}, "neither l2 nor tv"),
    ]:
        with pytest.raises(beamcl.Error, match=message):
            image_of(scan, **change)


@pytest.mark.parametrize("shape", [(21, 18), (6, 9, 8), (1, 12, 11)], ids=str)
def test_cartesian_kspace_with_changing_gaps(shape):
    random, axes = np.random.default_rng(2), tuple(range(1, len(shape) + 1))
    image, *maps = random.normal(size=(5, *shape, 2)).view(complex)[..., 0]
    full = np.fft.fftn(np.fft.ifftshift(maps * image, axes), axes=axes, norm="ortho")
    with beamcl.Mri() as solver:
        solver.configure(0 * full, sensitivities=maps, cartesian=True, iterations=150)
        for first in 0, 1:
            kspace = np.fft.fftshift(full, axes)
            kspace[..., first::3] = 0
            assert relative_error(solver.execute(kspace).image, image) < 1e-4
    with pytest.raises(beamcl.UsageError, match="set cartesian"):
        beamcl.mri(kspace)

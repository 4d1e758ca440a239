"""Phase retrieval against propagated waves, and ring removal against other programs."""

import numpy as np
import phantoms
import pytest

import beamcl

WITH_GOLD = pytest.mark.parametrize("device", [None, "reference"])
SHAPE, RADIUS, PIXEL, KEV = (64, 64), 20, 2e-6, 20
DELTA, BETA = 6e-7, 3e-9
WAVENUMBER = 2 * np.pi * KEV / 1.23984198e-9
ANGLES = np.arange(60) * 3.0


def sphere_scan(distance):
    image = phantoms.propagated_sphere(SHAPE, RADIUS, PIXEL, KEV, DELTA, BETA, distance)
    return np.repeat(image[None], len(ANGLES), axis=0)


def expect_sphere(per_metre, **options):
    options |= {"angles": ANGLES, "energy": KEV}
    found = beamcl.tomo(**options, stop_at="sinograms").sinograms[:, 0] / per_metre / PIXEL
    thickness = phantoms.sphere_thickness(SHAPE, RADIUS)
    inside = phantoms.distances(64) < 0.8 * RADIUS
    assert abs(found / np.maximum(thickness, 1) - 1)[inside].max() < 0.03
    assert found.sum() == pytest.approx(thickness.sum(), rel=0.03)
    volume = beamcl.tomo(**options, rows=(31, 33), center=31.5).volume
    assert volume[:, inside].mean() == pytest.approx(per_metre * PIXEL, rel=0.03)


@WITH_GOLD
@pytest.mark.parametrize("magnification", [1, 3])
def test_paganin_recovers_a_spheres_thickness(device, magnification):
    beam = {
        "distance": 0.01 * magnification,
        "pixel_size": PIXEL * magnification,
        "magnification": magnification,
    }
    expect_sphere(
        2 * WAVENUMBER * BETA,
        projections=sphere_scan(0.01),
        paganin=DELTA / BETA,
        device=device,
        **beam,
    )


@WITH_GOLD
def test_tie_recovers_a_spheres_thickness(device):
    scans = {"projections": sphere_scan(0.002), "second_projections": sphere_scan(0.012)}
    expect_sphere(
        WAVENUMBER * DELTA,
        **scans,
        distance=0.002,
        second_distance=0.012,
        pixel_size=PIXEL,
        device=device,
    )


def striped_sinogram():
    random = np.random.default_rng(0)
    discs = [(4 * i, 4 * j, 4 * r, v / 4) for i, j, r, v in phantoms.DISCS[1:]] + [
        (5, -8, 100, 0.002)
    ]
    clean = np.exp(-phantoms.project(np.arange(181.0), 241, 120, discs))
    gains = 1 + 0.01 * random.normal(size=241)
    gains[60:66] = 0.8
    striped = clean * gains + 0.003 * random.normal(size=clean.shape)
    striped[:, 170] = 0.4
    return -np.log(clean), striped.astype("f4")


def cleaned(transmission, rings, device="reference", **options):
    options |= {"rings": rings, "stop_at": "sinograms", "device": device}
    return beamcl.tomo(transmission, np.arange(181.0), **options).sinograms[0]


@pytest.mark.parametrize(
    ("rings", "name"), [("sorting", "remove_stripe_based_sorting"), ("vo", "remove_all_stripe")]
)
def test_vos_filters_match_algotom(rings, name):
    removal = pytest.importorskip("algotom.prep.removal")
    _, striped = striped_sinogram()
    expected = -np.log(getattr(removal, name)(striped))
    # The order of equal values is not defined.
    is_tied = (striped[:, None] == striped).sum(axis=0) > 1
    assert is_tied.mean() < 0.01
    assert abs(cleaned(striped, rings) - expected)[~is_tied].max() < 1e-6


def test_wavelet_filter_matches_pywavelets():
    pywt = pytest.importorskip("pywt")
    _, striped = striped_sinogram()
    bands = pywt.wavedec2(-np.log(striped.astype(float)), "db5", level=4)
    for _, vertical, _ in bands[1:]:
        k = np.fft.fftfreq(len(vertical), 1 / len(vertical))[:, None]
        vertical[:] = np.fft.ifft(
            np.fft.fft(vertical, axis=0) * (1 - np.exp(-(k**2) / 18)), axis=0
        ).real
    found = cleaned(striped, "wavelet", ring_levels=4, ring_sigma=3)
    assert abs(found - pywt.waverec2(bands, "db5")[:181, :241]).max() < 1e-6


def test_titarenkos_filter_solves_its_least_squares():
    _, striped = striped_sinogram()
    lines = -np.log(striped.astype(float))
    steps = np.diff(np.eye(241), axis=0)
    offsets = np.linalg.solve(
        steps.T @ steps + 0.05 * np.eye(241), -steps.T @ steps @ lines.mean(0)
    )
    assert abs(cleaned(striped, "titarenko", ring_alpha=0.05) - lines - offsets).max() < 1e-6


@pytest.mark.parametrize("rings", ["sorting", "vo", "wavelet", "titarenko"])
def test_each_filter_weakens_the_stripes(rings):
    truth, striped = striped_sinogram()
    before, after = (
        np.diff((lines - truth).mean(0)).std()
        for lines in (-np.log(striped), cleaned(striped, rings, None))
    )
    assert after < before / 5

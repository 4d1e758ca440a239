"""Thick samples, beams that vary or move, and detectors that blur, against NumPy's simulations."""

import h5py
import lens_scans
import numpy as np
import pytest
import scans
from lens_scans import SIZE, X, Y, error, grains, intensities, lens, make, raster, solve
from running import reconstruct
from scipy import ndimage

import beamcl

PIXEL = 1e-8
SPACING = 2e-5
THICK = {"slices": 2, "slice_spacing": SPACING, "wavelength": 1e-10, "object_pixel": PIXEL}


def through(slices, probe, positions, tilt=(0, 0), area=1e-10 * SPACING / PIXEL**2):
    """The frames, for whole positions."""
    down, across = np.fft.fftfreq(SIZE)[:, None], np.fft.fftfreq(SIZE)
    drift = SPACING * np.tan(1e-3 * np.array(tilt)) / PIXEL
    turns = -area * (down**2 + across**2) / 2 + drift[0] * down + drift[1] * across
    waves = probe * scans.windows(slices[0], positions, probe.shape)
    for layer in slices[1:]:
        waves = np.fft.ifft2(np.fft.fft2(waves) * np.exp(2j * np.pi * turns))
        waves *= scans.windows(layer, positions, probe.shape)
    return abs(scans.far_field(waves)) ** 2


def exposed(scan, mean):
    scan.counts = np.random.default_rng(0).poisson(1e6 * mean).astype("uint32")
    return scan


def two_layers(seeds=(1, 2), **more):
    layers = [np.exp(-(0.1 + 1j) * grains(seed)) for seed in seeds]
    scan = make(np.prod(layers, axis=0), lens(14, 12), raster(4, 18))
    scan.layers = layers
    return exposed(scan, through(layers, scan.probe, scan.positions, **more))


def layer_correlations(result, scan):
    found = [lens_scans.aligned(np.angle(own / own.mean()), result, scan) for own in result.slices]
    truths = [np.angle(layer[lens_scans.scanned_area(scan)]) for layer in scan.layers]
    # No frame tells which layer a ramp belongs to.
    planes = np.c_[np.ones(found[0].size), np.indices(found[0].shape).reshape(2, -1).T]
    level = [
        own.ravel() - planes @ np.linalg.lstsq(planes, own.ravel())[0] for own in found + truths
    ]
    return np.diag(np.corrcoef(level), 2)


def test_two_layers_come_apart_where_one_slice_fails():
    scan = two_layers()
    thin = solve(scan)
    assert error(thin, scan) > 0.3
    assert "--slices" in thin.warnings
    for start in {}, {"state": thin.state}, {"object": thin.object, "probe": thin.probe}:
        thick = solve(scan, **THICK, **start)
        assert not thick.warnings
        assert min(layer_correlations(thick, scan)) > 0.95
        np.testing.assert_allclose(thick.slices.prod(axis=0), thick.object, rtol=1e-4)
    model = through(thick.slices, thick.probe[0], thick.positions.astype(int))
    model *= thick.gains[:, None, None]
    misfit = np.sum((np.sqrt(model) - np.sqrt(scan.counts)) ** 2) / scan.counts.sum()
    assert np.sqrt(misfit) == pytest.approx(thick.figures["residual"], rel=1e-3)


def test_the_spacing_is_refined():
    result = solve(two_layers(), **THICK | {"slice_spacing": 0.7 * SPACING}, refine_spacing=True)
    assert result.figures["slice_spacing_m"] == pytest.approx(SPACING, rel=0.02)
    assert result.figures["tilt_mrad"] == [0, 0]


def test_the_tilt_is_refined():
    """Only slices that are alike tell a tilt from a sheared sample."""
    result = solve(two_layers((1, 1), tilt=(0.5, -0.3)), **THICK, refine_tilt=True)
    assert result.figures["tilt_mrad"] == pytest.approx([0.5, -0.3], abs=0.05)
    assert result.figures["slice_spacing_m"] == SPACING


def test_the_command_writes_slices_and_goes_on_from_a_thin_result():
    scan = two_layers()
    lens_scans.write(scan)
    pixel = reconstruct("scan.cxi", "--iterations", 60).pixel[0]
    spacing = 1e-10 * SPACING / PIXEL**2 * pixel**2 / scans.WAVELENGTH
    options = ("--slices", 2, "--slice-spacing", spacing, "--vary-probe", 1, "--png", "out.png")
    thick = reconstruct("scan.cxi", "--resume", "out.h5", "--iterations", 130, *options)
    assert thick.residual[-1] < 1.1 * thick.summary["noise_residual"]
    with h5py.File("out.h5") as file:
        assert file["entry/slices/data"].shape == (2, *thick.object.shape)
        assert file["entry/probe_weights/data"].shape == (324, 3)
    again = reconstruct("scan.cxi", "--resume", "out.h5", "--iterations", 131, "--frc", ranks=2)
    assert again.residual[-1] == pytest.approx(thick.residual[-1], rel=0.02)
    assert again.summary["resolution_pixels"] < 2


def test_a_fly_scan():
    positions = 5.0 * np.indices((14, 14)).reshape(2, -1).T + 3
    positions += np.repeat(np.random.default_rng(0).uniform(0, 3, (14, 2)), 14, axis=0)
    # Every other line runs backwards.
    lines = positions.reshape(14, 14, 2)
    lines[1::2] = lines[1::2, ::-1].copy()
    scan = make(positions=positions)
    along = [
        intensities(scan.truth, scan.probe, positions + np.array([0, way]))
        for way in (np.arange(15) - 7) / 3
    ]
    exposed(scan, np.mean(along, axis=0))
    assert error(solve(scan), scan) > 0.09
    result = solve(scan, fly_scan=3)
    assert not result.warnings
    assert error(result, scan) < 0.04


def test_a_detector_that_blurs():
    scan = make()
    sharp = intensities(scan.truth, scan.probe, scan.positions)
    exposed(scan, ndimage.gaussian_filter(sharp, (0, 0.7, 0.7), mode="constant"))
    assert error(solve(scan), scan) > 0.09
    assert error(solve(scan, detector_blur=0.7), scan) < 0.05


def test_a_beam_whose_pointing_jitters():
    """Jitter that rises across the scan cannot be told from a lens in the sample."""
    scan = make()
    jitter = np.random.default_rng(4).normal(0, 0.4, (196, 2))
    planes = np.c_[np.ones(196), scan.positions]
    down, across = (jitter - planes @ np.linalg.lstsq(planes, jitter)[0]).T[..., None, None]
    probes = scan.probe * np.exp(2j * np.pi * (down * Y + across * X) / SIZE)
    exposed(
        scan,
        abs(scans.far_field(probes * scans.windows(scan.truth, scan.positions, (SIZE, SIZE)))) ** 2,
    )
    assert error(solve(scan), scan) > 0.3
    result = solve(scan, vary_probe=2)
    assert error(result, scan) < 0.1
    assert not result.warnings
    weights, (down, across) = result.probe_weights[:, :2], result.probe_weights.T[2:, :, None, None]
    own = result.probe[0] + np.tensordot(weights, result.eigenprobes, 1)
    own *= np.exp(2j * np.pi * (down * Y + across * X) / SIZE)
    windows = scans.windows(result.object, result.positions.astype(int), (SIZE, SIZE))
    model = abs(scans.far_field(own * windows)) * np.sqrt(result.gains)[:, None, None]
    misfit = np.sum((model - np.sqrt(scan.counts)) ** 2) / scan.counts.sum()
    assert np.sqrt(misfit) == pytest.approx(result.figures["residual"], rel=1e-3)


def test_a_raster_of_four_axes():
    scan = make()
    listed = solve(scan, iterations=5)
    arranged = beamcl.ptycho(
        scan.counts.reshape(14, 14, SIZE, SIZE), scan.positions.reshape(14, 14, 2), iterations=5
    )
    np.testing.assert_array_equal(arranged.object, listed.object)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"slices": 2}, "needs slice_spacing"),
        ({"slices": 2, "slice_spacing": 1e-6}, "needs wavelength"),
        (THICK | {"algorithm": "admm"}, "needs algorithm lbfgs"),
        ({"convergence": 20}, "needs voltage"),
        ({"positions": None}, "positions"),
    ],
)
def test_what_is_missing_is_named(settings, reason):
    with pytest.raises(beamcl.UsageError, match=reason):
        solve(make(), **settings)

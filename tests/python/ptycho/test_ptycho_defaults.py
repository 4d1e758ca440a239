"""With default settings the image is right, or a warning says why it is not."""

import lens_scans
import numpy as np
import pytest
from lens_scans import distance_from, error, grains, lens, make, raster, solve
from scipy import ndimage

import beamcl

BALL = np.sqrt(np.clip(1 - (distance_from(57, 57) / 26) ** 2, 0, 1))
FLICKER = 1 + 0.2 * np.random.default_rng(3).normal(size=196).clip(-3, 3)


def model_residual(result, counts):
    model = lens_scans.intensities(result.object, result.probe[0], result.positions)
    squares = (np.sqrt(model * result.gains[:, None, None]) - np.sqrt(counts)) ** 2
    return np.sqrt(squares.sum((1, 2)) / counts.sum((1, 2))), np.sqrt(squares.sum() / counts.sum())


@pytest.mark.parametrize(
    ("changes", "bound"),
    [
        pytest.param({}, 0.04, id="plain"),
        pytest.param({"probe": lens(-22, 14, stop=0.35)}, 0.04, id="zone plate before its focus"),
        pytest.param({"probe": lens(20, 11, astigmatism=0.5)}, 0.04, id="astigmatic"),
        pytest.param({"probe": lens(0, 3, 0), "positions": raster(3, 18)}, 0.04, id="in focus"),
        pytest.param({"truth": np.exp(-(0.3 + 9j) * grains(4))}, 0.03, id="strong"),
        pytest.param({"truth": np.exp(-(0.1 + 5j) * BALL - 0.2j * grains(5))}, 0.03, id="ball"),
        pytest.param({"truth": np.exp(-(4 + 1j) * (grains(6) > 0.3))}, 0.04, id="opaque"),
        pytest.param({"photons": 700}, 0.6, id="0.3 photons a pixel"),
    ],
)
def test_clean_scans_need_no_probe_and_get_no_warning(changes, bound):
    scan = make(**changes)
    result = solve(scan)
    assert (result.warnings, result.figures["stopped_by"]) == ("", "stalled")
    assert error(result, scan) < bound
    assert (result.figures["masked_samples"], result.figures["excluded_frames"]) == (0, 0)


@pytest.mark.parametrize("algorithm", ["auto", "admm"])
def test_the_figures_match_numpy(algorithm):
    scan = make(photons=1e5)
    result = solve(scan, probe=scan.probe, algorithm=algorithm)
    of_frames, whole = model_residual(result, scan.counts)
    assert result.figures["residual"] == pytest.approx(whole, rel=1e-4)
    assert result.frame_residual == pytest.approx(of_frames, rel=1e-3)
    mean = lens_scans.intensities(result.object, result.probe[0], result.positions)
    noise = np.sqrt(np.random.default_rng(0).poisson(mean)) - np.sqrt(mean)
    expected = np.linalg.norm(noise) / np.sqrt(scan.counts.sum())
    assert result.figures["noise_residual"] == pytest.approx(expected, rel=0.01)
    assert result.figures["overlap"] == pytest.approx(1 - 5 / 20, abs=0.05)
    assert np.array_equal(result.gains, np.ones(196))


def test_admm_takes_its_penalty_from_the_dose():
    scan = make(photons=500)
    result = solve(scan, probe=scan.probe, algorithm="admm")
    assert result.figures["beta"] > 3 and error(result, scan) < 0.8
    assert solve(make(), probe=scan.probe, algorithm="admm").figures["beta"] == 0.3


@pytest.mark.parametrize("option", [{"beta": 0.3}, {"final_beta": 1}, {"sync_every": 1}])
def test_an_option_of_admm_selects_it(option):
    scan = make()
    settings = solve(scan, probe=scan.probe, **option).settings
    assert (settings["algorithm"], settings["iterations"]) == ("admm", 100)


def test_gains_follow_a_flickering_beam_and_leave_absorption_to_the_object():
    absorption = 0.5 * np.exp(-((distance_from(50, 62) / 22) ** 2))
    scan = make(np.exp(-absorption - 1j * grains()), gains=FLICKER)
    result = solve(scan)
    assert result.warnings == "" and error(result, scan) < 0.07
    assert np.std(result.gains / FLICKER) < 0.03
    assert result.figures["residual"] == pytest.approx(model_residual(result, scan.counts)[1], 1e-4)
    assert np.ptp(solve(scan, probe=scan.probe, gains="off").gains) == 0


@pytest.mark.parametrize("level", [0.5, 0.93])
def test_a_jump_of_the_beam_is_no_absorption(level):
    gains = np.where(np.arange(196) < 90, 1, level)
    scan = make(gains=gains)
    result = solve(scan)
    assert np.std(np.log(result.gains / gains)) < 0.005 and error(result, scan) < 0.04


@pytest.mark.parametrize(("phase", "photons"), [(0.3, 5e3), (1, 400)])
def test_the_defocus_is_found_in_noise(phase, photons):
    scan = make(np.exp(-(0.3 + 1j) * phase * grains(8)), positions=raster(4, 17), photons=photons)
    assert error(solve(scan), scan) < 1.1 * error(solve(scan, defocus=1), scan) < 0.8


@pytest.mark.parametrize("scale", [1, 1e-6])
def test_swapped_axes_are_named_even_near_the_noise(scale):
    scan = make(photons=2e4)
    frames = scan.counts if scale == 1 else scale * scan.counts
    assert (
        "--orientation swap fits"
        in solve(scan, frames=frames, positions=scan.positions[:, ::-1]).warnings
    )
    assert solve(scan, frames=frames).warnings == ""


def test_a_wedge_is_not_taken_for_air():
    thickness = np.clip(np.indices(BALL.shape)[1] - 45, 0, None) / 40
    scan = make(np.exp(-(0.25 + 3j) * thickness - 0.4j * grains() * (distance_from(57, 70) < 16)))
    result = solve(scan, probe=scan.probe)
    assert abs(lens_scans.aligned(result.phase, result, scan)[:, :14]).max() < 0.08


def test_fractions_of_positions_are_used_only_if_they_fit():
    exact = raster() + np.random.default_rng(4).uniform(0, 0.98, (196, 2))
    exact -= exact.min(axis=0)
    scan = make(positions=exact)
    result = solve(scan)
    assert result.positions == pytest.approx(exact) and error(result, scan) < 0.04
    assert result.figures["residual"] == pytest.approx(model_residual(result, scan.counts)[1], 1e-4)
    rounded = solve(make(positions=np.rint(exact)), positions=exact)
    assert np.array_equal(rounded.positions, np.rint(exact))


@pytest.mark.parametrize(("scale", "degrees"), [(1, 0), (1.03, 2)])
def test_refinement_reports_the_true_map(scale, degrees):
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    actual = raster() @ (scale * np.array([[cosine, sine], [-sine, cosine]])).T
    scan = make(positions=actual - actual.min(axis=0))
    given = raster() + np.random.default_rng(5).normal(0, 0.5 * (degrees > 0), (196, 2))
    result = solve(scan, positions=given, refine_positions=True)
    assert result.figures["position_scale"] == pytest.approx(scale, abs=0.005)
    assert result.figures["position_rotation"] == pytest.approx(degrees, abs=0.25)
    assert result.figures["position_shear"] == pytest.approx(0, abs=0.3)
    assert result.warnings == "" and error(result, scan) < 0.05


def test_spare_modes_stay_near_the_beam():
    scan = make(photons=3e4)
    light = abs(solve(scan, modes=2).probe) ** 2
    is_far = np.hypot(lens_scans.Y, lens_scans.X) > 20
    assert is_far.mean() > 0.45 and light[1][is_far].sum() < 0.1 * light[1].sum()


def test_defocus_and_orientation_are_found_together():
    scan = make(np.exp(-(0.2 + 3j) * ndimage.gaussian_filter(grains(7), 2)), lens(22, 14, stop=0.4))
    result = solve(scan, positions=scan.positions[:, ::-1], find_orientation=True)
    assert result.figures["orientation"] == "swap" and error(result, scan) < 0.04


def test_a_probe_from_the_wrong_side_of_the_focus_is_named_and_mended():
    scan = make()
    result = solve(scan, probe=lens(-19, astigmatism=0))
    assert "defocused the wrong way" in result.warnings and error(result, scan) < 0.04
    assert solve(scan, probe=lens(14, astigmatism=0)).warnings == ""


def test_a_starting_object_saves_the_iterations():
    scan = make()
    first = solve(scan)
    again = solve(scan, probe=first.probe, object=first.object, iterations=2, tolerance=0)
    assert again.figures["residual"] < 1.02 * first.figures["residual"]
    refined = solve(
        scan, probe=first.probe, object=first.object, refine_positions=True, iterations=0
    )
    assert refined.figures["residual"] < 1.02 * first.figures["residual"]
    with pytest.raises(beamcl.DataError, match="the scan needs"):
        solve(scan, object=first.object[1:])


def test_the_verdict_names_each_trouble():
    scan = make()
    assert "not converged in 12 iterations" in solve(scan, iterations=12).warnings
    assert "hardly overlap" in solve(make(positions=raster(22, 5))).warnings
    shaken = scan.positions + np.random.default_rng(6).integers(-2, 3, (196, 2))
    warning = solve(scan, positions=shaken, probe=scan.probe).warnings
    assert "far above" in warning and "--refine-positions" in warning


def test_the_phase_is_unwrapped_and_levelled_against_air():
    thickness = BALL + 0.05 * grains() * (BALL > 0)
    ramp = 0.05 * np.indices(BALL.shape)[0]
    scan = make(0.7 * np.exp(-(0.3 + 7j) * ndimage.gaussian_filter(thickness, 1) + 1j * ramp))
    expected = ndimage.gaussian_filter(thickness, 1)[lens_scans.scanned_area(scan)]
    for air in (None, [22, 22, 12, 12, 80, 22, 12, 12, 22, 80, 12, 12]):
        result = solve(scan, air=air)
        phase, amplitude = (
            lens_scans.aligned(x, result, scan) for x in (result.phase, result.amplitude)
        )
        assert np.sqrt(np.mean((phase + 7 * expected) ** 2)) < 0.05
        assert np.sqrt(np.mean((amplitude - np.exp(-0.3 * expected)) ** 2)) < 0.015
        lit = result.coverage > 0.1 * result.coverage.max()
        levelled = result.amplitude * np.exp(1j * result.phase)
        assert result.object[lit] == pytest.approx(levelled[lit], abs=1e-4)

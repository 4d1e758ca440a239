"""Imperfect scans give the volume that the sample has, and clean ones are left alone."""

import numpy as np
import pytest
import spheres
from lens_scans import warnings_of_beamcl
from spheres import error, expose, project, scatter

import beamcl

DEGREES = np.arange(90) * 2.0
SHAPE, CENTRE = (33, 61), 31.3
SAMPLE = scatter(61, 33)
TRUTH = spheres.volume_of(SAMPLE, *SHAPE)


def scan_of(degrees=DEGREES, **geometry):
    return expose(project(SAMPLE, degrees, SHAPE, CENTRE, **geometry), degrees)


def tomo(scan, **settings):
    with warnings_of_beamcl() as warnings:
        return beamcl.tomo(**scan | settings), warnings


@pytest.fixture(scope="module")
def clean():
    return beamcl.tomo(**scan_of(), center=CENTRE).volume


def test_a_clean_scan_is_left_alone():
    scan = scan_of()
    result, warnings = tomo(scan)
    assert not warnings and result.figures["tilt"] == result.figures["filled_samples"] == 0
    assert result.figures["center"] == pytest.approx(CENTRE, abs=0.1)
    assert error(result.volume, TRUTH) < 0.04
    dark, flat = scan["darks"].mean(0), scan["flats"].mean(0)
    transmission = tomo(scan, stop_at="transmission")[0].transmission.swapaxes(0, 1)
    assert transmission == pytest.approx((scan["projections"] - dark) / (flat - dark), abs=1e-6)


@pytest.mark.parametrize(
    ("place", "stacks", "value"),
    [
        (np.s_[16, 40], "projections flats darks", 0),
        (np.s_[15:18, 20:24], "projections flats darks", 65535),
        (np.s_[:, 44], "projections flats", "dark"),
        (np.s_[20, :], "projections flats", "dark"),
        (np.s_[16, 0], "projections flats", "dark"),
        (np.s_[16, 40], "projections flats", 65535),
        (np.s_[16, 40], "projections", 0),
        (np.s_[16, 40], "projections flats", 22000),
    ],
    ids=[
        "zero",
        "stuck cluster",
        "column",
        "row",
        "at the edge",
        "hot",
        "since the flats",
        "stuck",
    ],
)
def test_dead_pixels_take_their_neighbours_values(place, stacks, value):
    scan = scan_of()
    for name in stacks.split():
        dead = scan[name][:, *place]
        dead[...] = np.random.default_rng(1).poisson(100, dead.shape) if value == "dark" else value
    result, warnings = tomo(scan, stop_at="transmission")
    expected = tomo(scan_of(), stop_at="transmission")[0].transmission.swapaxes(1, 2)
    is_live = np.ones(SHAPE, bool)
    is_live[place] = False
    for row, (values, live) in enumerate(zip(expected, is_live, strict=True)):
        if not live.any():
            values[...] = expected[row - 1]
        elif not live.all():
            columns = np.arange(61)
            values.T[...] = [np.interp(columns, columns[live], view[live]) for view in values.T]
    assert abs(result.transmission.swapaxes(1, 2) - expected).max() < 1e-6 and not warnings


def test_a_thin_opaque_wire_is_no_dead_pixel():
    scan = scan_of()
    columns = np.rint(CENTRE + 9 * np.cos(np.radians(DEGREES))).astype(int)
    scan["projections"][np.arange(90), :, columns] = 0
    result, _ = tomo(scan, center=CENTRE)
    assert result.figures["filled_samples"] == 0 and result.volume[16, 30, 39] > 3


def test_the_shadows_of_slits_count_as_air(clean):
    scan = scan_of()
    for name in ("projections", "flats"):
        shadow = scan[name][..., [0, 1, 2, 3, 4, -3, -2, -1]]
        scan[name][..., [0, 1, 2, 3, 4, -3, -2, -1]] = np.random.default_rng(3).poisson(
            105, shadow.shape
        )
    result, warnings = tomo(scan, center=CENTRE)
    assert error(result.volume, clean) < 0.01
    assert len(warnings) == 1 and "count as air" in warnings[0]


@pytest.mark.parametrize("count", [1, 2, 3, 6])
def test_a_zinger_in_a_flat_or_a_dark_does_no_harm(count):
    scan = scan_of()
    scan["flats"] = scan["flats"][:count]
    before = tomo(scan, center=CENTRE)[0].volume
    scan["flats"][0, 16, 36] = 60000 if count == 1 else 30000
    scan["darks"][1, 16, 22] = 9000
    # With one flat, the pixel can only be filled from its neighbours.
    assert error(tomo(scan, center=CENTRE)[0].volume[16], before[16]) < (
        0.04 if count == 1 else 0.01
    )


@pytest.mark.parametrize(
    ("name", "factor", "words"),
    [
        ("flats", 0.005, "lack the full beam"),
        ("flats", 0.7, "lack"),
        ("darks", 90, "seen the beam"),
    ],
)
def test_flats_and_darks_that_the_shutter_missed_are_left_out(clean, name, factor, words):
    scan = scan_of()
    scan[name][0] = scan[name][0] * factor
    result, warnings = tomo(scan, center=CENTRE)
    assert error(result.volume, clean) < 0.01
    assert len(warnings) == 1 and words in warnings[0]


@pytest.mark.parametrize("bad", [np.s_[:1], np.s_[-3:], np.s_[[0, 1, -1]]], ids=str)
@pytest.mark.parametrize("instead", ["darks", "flats"])
def test_the_centre_survives_bad_first_and_last_views(bad, instead):
    scan = scan_of(np.linspace(0, 180, 121))
    scan["projections"][bad] = scan[instead][0]
    result, warnings = tomo(scan)
    assert result.figures["center"] == pytest.approx(CENTRE, abs=0.25)
    assert result.figures["tilt"] == 0 and error(result.volume, TRUTH) < 0.08
    assert ["no beam" in each for each in warnings] == [True] * (instead == "darks")


def drifting(scan, times):
    """The beam fades, and more so on one side."""
    times = np.reshape(times, (-1, 1, 1)) / len(DEGREES)
    return ((scan - 100.0) * (1 - times * np.linspace(0, 0.4, 61) ** 1.5) + 100).astype("u2")


def test_the_centre_survives_a_drifting_beam():
    scan = scan_of()
    scan["projections"] = drifting(scan["projections"], np.arange(90))
    assert tomo(scan)[0].figures["center"] == pytest.approx(CENTRE, abs=0.2)


def test_flats_are_interpolated_over_time(clean):
    scan, times = scan_of(), [0, 0, 0, 90, 90, 90]
    scan["projections"] = drifting(scan["projections"], np.arange(90) + 0.5)
    scan |= {"flats": drifting(scan["flats"], times), "center": CENTRE}
    by_times = tomo(scan, flat_times=times)[0].volume
    assert error(by_times, clean) < 0.01 < 0.03 < error(tomo(scan)[0].volume, clean)
    assert np.array_equal(tomo(scan, flat_drift="on")[0].volume, by_times)
    steady = tomo(scan_of(), flat_times=times, center=CENTRE)[0].volume
    assert np.array_equal(steady, clean)


def test_zingers_go_and_bright_lines_stay(clean):
    scan = scan_of()
    assert tomo(scan, zingers=True, center=CENTRE)[0].figures["zingers"] < 20
    views = scan["projections"]
    views.flat[np.random.default_rng(2).integers(0, views.size, 200)] = 50000
    views[40, 10:12, 30:32] = 65535
    assert error(tomo(scan, center=CENTRE)[0].volume, clean) > 0.05
    assert error(tomo(scan, zingers=True, center=CENTRE)[0].volume, clean) < 0.01
    views[7, :, 25] = 40000
    line = tomo(scan, zingers=True, stop_at="transmission")[0].transmission[2:-2, 7, 25]
    assert line.min() > 1.5


@pytest.mark.parametrize(
    ("tilt", "degrees"), [(3, DEGREES), (-1.5, np.linspace(0, 180, 91)), (4, np.arange(121) * 2.97)]
)
def test_a_tilt_is_found_and_undone(tilt, degrees):
    scan = scan_of(degrees, tilt=tilt)
    result, _ = tomo(scan)
    assert result.figures["tilt"] == pytest.approx(tilt, abs=0.3)
    assert result.figures["center"] == pytest.approx(CENTRE, abs=0.15)
    upright = tomo(scan_of(degrees), center=CENTRE)[0].volume[2:-2]
    uncorrected = error(tomo(scan, tilt=0)[0].volume[2:-2], upright)
    assert error(result.volume[2:-2], upright) < 0.7 * uncorrected
    given = {name: result.figures[name] for name in ("center", "tilt")}
    assert np.array_equal(tomo(scan, **given)[0].volume, result.volume)


@pytest.mark.parametrize("lean", [30, -20])
def test_laminography_recovers_a_flat_sample(lean):
    plate = [(x, y, z / 8, radius, value) for x, y, z, radius, value in SAMPLE[1:]]
    degrees = np.arange(120) * 3.0
    result, warnings = tomo(
        expose(project(plate, degrees, SHAPE, CENTRE, lamino=lean), degrees), lamino_angle=lean
    )
    assert not warnings and result.figures["center"] == pytest.approx(CENTRE, abs=0.2)
    # No view sees the frequencies within a cone about the axis.
    spectrum = np.fft.fftn(spheres.volume_of(plate, *SHAPE), (99, 122, 122), (0, 1, 2))
    z, y, x = np.ix_(*map(np.fft.fftfreq, spectrum.shape))
    seen = np.hypot(x, y) > abs(z * np.tan(np.radians(lean)))
    assert error(result.volume, np.fft.ifftn(spectrum * seen).real[:33, :61, :61]) < 0.15


def test_binning_keeps_the_detectors_numbers():
    result, _ = tomo(scan_of(), bin=2, rows=(4, 28))
    assert result.figures["center"] == pytest.approx(CENTRE, abs=0.2)
    truth = spheres.volume_of(SAMPLE, 33, 60)[4:28].reshape(12, 2, 30, 2, 30, 2).mean((1, 3, 5))
    assert error(result.volume, 2 * truth) < 0.05


def test_a_sweep_gives_the_slice_of_each_centre():
    scan = scan_of()
    sweep, _ = tomo(scan, try_centers=(29.3, 33.4, 2), rows=(10, 11))
    assert sweep.centers == pytest.approx([29.3, 31.3, 33.3])
    for image, centre in zip(sweep.volume, sweep.centers, strict=True):
        assert error(image, tomo(scan, center=centre, rows=(10, 11))[0].volume[0]) < 1e-3


@pytest.mark.parametrize(("bits", "stated"), [(8, None), (16, (0.0, 0.03))])
def test_whole_numbers_state_their_range(clean, bits, stated):
    result, _ = tomo(scan_of(), center=CENTRE, bits=bits, value_range=stated)
    low, high = result.figures["value_range"]
    assert (low, high) == (stated or (clean.min(), clean.max()))
    step = (high - low) / (2**bits - 1)
    assert result.volume.dtype == f"u{bits // 8}"
    assert abs(low + step * result.volume - clean.clip(low, high)).max() < 0.51 * step


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"bits": 12}, "8, 16 or 32"),
        ({"try_centers": (10, 90, 5)}, "on the detector"),
        ({"try_centers": (10, 20, 0)}, "STEP"),
        ({"tilt": 1, "center_slope": 0.1}, "not both"),
        ({"align": True, "lamino_angle": 20}, "cannot go with"),
        ({"bin": 40}, "too few"),
        ({"flat_times": [0, 1]}, "2 flat_times for 6 flats"),
    ],
)
def test_what_cannot_be_done_is_refused(settings, words):
    with pytest.raises((beamcl.UsageError, beamcl.DataError), match=words):
        beamcl.tomo(**scan_of() | settings)

"""Projection matching finds planted shifts."""

import numpy as np
import pytest
import spheres
from lens_scans import warnings_of_beamcl
from scipy import ndimage
from spheres import error, expose, project, scatter, shift_errors

import beamcl

DEGREES = np.arange(75) * 2.4


def align(lines, degrees=DEGREES, **settings):
    with warnings_of_beamcl() as warnings:
        return beamcl.tomo(**expose(lines, degrees), align=True, **settings), warnings


@pytest.mark.parametrize(("body", "rows", "tilt"), [(0.25, 61, 0), (0.3, 31, 0), (0.25, 61, 2)])
def test_shifts_of_three_pixels_are_found(body, rows, tilt):
    planted = np.random.default_rng(rows).normal(0, 3, (75, 2))
    sample = scatter(75, rows, body=body)
    result, warnings = align(project(sample, DEGREES, (rows, 75), 38.6, tilt, shifts=planted))
    assert not warnings and max(shift_errors(result.shifts, planted, DEGREES)) < 0.1
    assert result.figures["tilt"] == pytest.approx(tilt, abs=0.3)


def test_the_tilt_of_a_hollow_sample_is_found_and_few_views_show_none():
    """The volume takes up most of this tilt, so each round sees little of it."""
    hollow = [(1, 0, 0, 22, 0.04), (1, 0, 0, 20, -0.035), *scatter(75, 61, body=0.25, count=6)[1:]]
    planted = np.random.default_rng(0).normal(0, 2, (75, 2))
    lines = project(hollow, DEGREES, (61, 75), tilt=3, shifts=planted)
    assert align(lines)[0].figures["tilt"] == pytest.approx(3, abs=0.3)
    assert align(lines[::8], DEGREES[::8])[0].figures["tilt"] == 0


def test_the_volume_is_that_of_the_steady_sample():
    """Neighbouring views move opposite ways, so the shifts do not move the volume."""
    degrees = np.arange(76) * 180 / 76
    planted = np.kron(np.random.default_rng(0).normal(0, 2, (38, 2)), [[1], [-1]])
    sample = scatter(75, 61, body=0.25)
    lines = project(sample, degrees, (61, 75), 38.6, shifts=planted)
    result, _ = align(lines, degrees, fsc=True)
    assert result.figures["center"] == pytest.approx(38.6, abs=0.1)
    assert abs(result.shifts - planted).max() < 0.25
    assert error(result.volume, spheres.volume_of(sample, 61, 75)) < 0.04
    blurred = beamcl.tomo(**expose(lines, degrees), center=38.6, tilt=0, fsc=True)
    assert result.figures["resolution_pixels"] < 0.7 * blurred.figures["resolution_pixels"]


def test_a_sample_without_air_beside_it_gets_a_warning():
    planted = np.random.default_rng(0).normal(0, 1, (75, 2))
    lines = project(scatter(75, 31, body=0.65, count=90), DEGREES, (31, 75), shifts=planted)
    result, warnings = align(lines)
    assert any("no air" in each for each in warnings)
    assert max(shift_errors(result.shifts, planted, DEGREES)) < 0.5


@pytest.mark.parametrize("binning", [4, pytest.param(1, marks=pytest.mark.long)])
def test_shifts_planted_in_the_measured_tooth(tomograms, binning):
    scan = beamcl.io.read_tomo(tomograms / "tooth/tooth.h5")
    lines = beamcl.tomo(**scan, stop_at="sinograms").sinograms.swapaxes(0, 1)
    planted = np.c_[np.zeros(181), np.random.default_rng(0).normal(0, 3, 181)]
    moved = [ndimage.shift(*pair, mode="nearest") for pair in zip(lines, planted, strict=True)]
    result = beamcl.tomo(moved, scan.angles, line_integrals=True, align=True, bin=binning)
    assert max(shift_errors(result.shifts, planted, scan.angles)) < 0.2


def test_the_shell_correlation_is_numpys():
    degrees = np.arange(120) * 1.5
    scan = expose(project(scatter(48, 48), degrees, (48, 48)), degrees, photons=150)
    geometry = {"center": 23.5, "tilt": 0}
    result = beamcl.tomo(**scan, **geometry, fsc=True, pixel_size=2e-6)
    room = (np.minimum(np.arange(48), np.arange(48)[::-1]) + 0.5) / 48
    fade = np.sin(np.pi / 2 * np.minimum(8 * room, 1)) ** 2
    halves = [scan | {key: scan[key][i::2] for key in ("projections", "angles")} for i in (0, 1)]
    even, odd = (
        np.fft.fftn(beamcl.tomo(**half, **geometry).volume * np.einsum("i,j,k", fade, fade, fade))
        for half in halves
    )
    z, y, x = np.ix_(*3 * [np.fft.fftfreq(48, 1 / 48)])
    shell = np.rint(np.sqrt(x**2 + y**2 + z**2)).astype(int).ravel()
    cross, first, second = (
        np.bincount(shell, (a * b.conj()).real.ravel())[1:25]
        for a, b in ((even, odd), (even, even), (odd, odd))
    )
    assert result.fsc[:, 1] == pytest.approx(cross / np.sqrt(first * second), abs=1e-3)
    crossing = result.fsc[result.fsc[:, 1] < result.fsc[:, 2], 0][0]
    assert 0.5 / crossing <= result.figures["resolution_m"] / 2e-6 <= 0.5 / (crossing - 1 / 48)

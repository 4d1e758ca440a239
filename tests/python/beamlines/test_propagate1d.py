"""The one-dimensional integral against theory and NumPy."""

import numpy as np
import pytest
from rays import error_over_peak
from scipy import special

import beamcl

WAVELENGTH = 1.2398419843320026e-9 / 8
WAYS = pytest.mark.parametrize(
    "how", [{"device": "reference"}, {"method": "direct"}, {"method": "fast"}], ids=str
)


@WAYS
def test_slit_against_fresnels_integrals(how):
    x = (np.arange(8001) - 4000) * 1e-8
    targets = np.linspace(-7e-5, 6e-5, 333)
    found = beamcl.propagate1d(np.ones(8001), x, targets, energy=8, distance=1, **how).propagated
    sine, cosine = special.fresnel(
        np.subtract.outer([4.0005e-5, -4.0005e-5], targets) / np.sqrt(WAVELENGTH / 2)
    )
    carrier = np.exp(2j * np.pi * (8 / 1.2398419843320026e-9 % 1))
    assert (
        error_over_peak(found, -np.diff(cosine + 1j * sine, axis=0)[0] / np.sqrt(2j) * carrier)
        < 3e-5
    )


@WAYS
def test_points_off_any_plane_against_numpy(how):
    random = np.random.default_rng(0)
    sources = random.uniform(-1, 1, (701, 2)) * (2e-6, 1e-6)
    targets = random.uniform(-1, 1, (311, 2)) * (1e-6, 1e-6) + (3e-6, 1e-3)
    field = random.normal(size=(2, 701, 2)) @ [1, 1j]
    widths = random.uniform(1e-9, 1e-8, 701)
    across, along = np.moveaxis(targets.astype("g")[:, None] - sources, -1, 0)
    kernel = np.exp(2j * np.pi * (np.hypot(across, along) / WAVELENGTH % 1)) / np.sqrt(
        1j * WAVELENGTH * along
    )
    result = beamcl.propagate1d(field, sources, targets, widths=widths, energy=8, **how)
    assert error_over_peak(result.propagated, (field * widths) @ kernel.T) < 5e-6


@WAYS
def test_a_negative_distance_undoes_a_positive_one_on_uneven_points(how):
    x = np.random.default_rng(0).permutation(np.sinh(np.linspace(-1, 1, 3001)) * 6e-5)
    field = np.exp(-((x / 1e-5) ** 2) + 3e5j * x)
    there = beamcl.propagate1d(field, x, x, energy=8, distance=1, **how).propagated
    back = beamcl.propagate1d(there, x, x, energy=8, distance=-1, **how).propagated
    assert error_over_peak(back, field) < 1e-5


def test_a_gap_between_slits_is_nobodys_width():
    slit = np.linspace(-5e-6, 5e-6, 501)
    given = {
        "field": np.ones(1002),
        "sources": np.r_[slit - 5e-5, slit + 5e-5],
        "targets": 40 * slit,
    }
    given |= {"energy": 8, "distance": 10, "device": "reference"}
    expected = beamcl.propagate1d(**given, widths=2e-8).propagated
    assert error_over_peak(beamcl.propagate1d(**given).propagated, expected) < 1e-9


def test_mistakes_and_replicas_are_named(caplog):
    x = np.linspace(-1e-4, 1e-4, 50)
    beamcl.propagate1d(np.ones(50), x, x, energy=8, distance=1, device="reference")
    assert "replicas 3.87e-05 m apart" in caplog.text
    with pytest.raises(beamcl.DataError, match="expected all on one side"):
        beamcl.propagate1d(np.ones(50), x, x, energy=8)
    with pytest.raises(beamcl.DataError, match="a last axis of 50"):
        beamcl.propagate1d(np.ones(49), x, x, energy=8, distance=1)


def test_a_wavelength_stands_for_the_energy():
    x = np.linspace(-5e-5, 5e-5, 301)
    field = (np.ones(301), x, 2 * x)
    by_energy = beamcl.propagate1d(*field, energy=8, distance=2).propagated
    found = beamcl.propagate1d(*field, wavelength=WAVELENGTH, distance=2).propagated
    # The whole path's phase, 8e10 rad, shows the last digit of the wavelength.
    assert error_over_peak(found, by_energy) < 1e-4
    with pytest.raises(beamcl.UsageError, match="either the energy"):
        beamcl.propagate1d(*field, energy=8, wavelength=WAVELENGTH, distance=2)

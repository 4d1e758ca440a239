"""Every plugin takes the same values for a detector's markers."""

import numpy as np
import pytest

import beamcl

# Dectris's -1 and -2 as they are stored, wrapped, and converted to floats.
MARKERS = [
    *(np.int32(value) for value in (-1, -2, 2**31 - 1)),
    *(np.uint32(2**32 - value) for value in (1, 2, 3)),
    np.uint64(2**64 - 2),
    np.float32(2**32 - 2),
    np.float64(2**32 - 2),
    np.float32("nan"),
]
COUNTS = np.random.default_rng(0).poisson(40, (4, 20, 15))
BAD = np.random.default_rng(1).random((20, 15)) < 0.1
POSITIONS = [[0, 0], [0, 3], [3, 0], [3, 3]]
SHIFT = np.full((20, 15), 0.3)
GEOMETRY = {"distance": 0.01, "pixel1": 1e-3, "unit": "r_mm", "bins": 7}
GOLD = {"device": "reference"}
RUNS = {
    "ptycho": lambda x, **mask: beamcl.ptycho(x, POSITIONS, iterations=3, **mask, **GOLD).object,
    "cdi": lambda x, **mask: beamcl.cdi(x[0], starts=1, iterations=3, **mask, **GOLD).object,
    "azint": lambda x, **mask: beamcl.azint(x, radial_range=(0, 25), **GEOMETRY, **mask).intensity,
    "undistort": lambda x, **mask: (
        beamcl.undistort(x, displacement_x=SHIFT, displacement_y=SHIFT, **mask, **GOLD).corrected
    ),
}


def expect_it_masks(marker, plugin):
    clean = COUNTS.astype(marker.dtype)
    found = RUNS[plugin](np.where(BAD, marker, clean))
    np.testing.assert_allclose(found, RUNS[plugin](clean, mask=BAD), rtol=1e-6)


@pytest.mark.parametrize("plugin", RUNS)
@pytest.mark.parametrize("marker", MARKERS, ids=repr)
def test_markers_act_as_a_mask(marker, plugin):
    expect_it_masks(marker, plugin)


@pytest.mark.parametrize("plugin", ["ptycho", "cdi"])
@pytest.mark.parametrize("marker", [65535, 65534])
def test_counting_detectors_mark_pixels_in_16_bits_too(marker, plugin):
    expect_it_masks(np.uint16(marker), plugin)


def test_large_counts_are_no_markers():
    for value in (np.uint16(65535), np.uint32(2**32 - 4), np.float32(5e9)):
        result = beamcl.azint(np.full((20, 15), value), **GEOMETRY)
        assert result.figures["invalid_pixels"] == 0

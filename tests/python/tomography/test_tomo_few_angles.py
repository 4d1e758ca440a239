"""Total variation, where the views are too few for filtered back-projection."""

import numpy as np
import phantoms
import pytest
from scans import relative_error

import beamcl


@pytest.mark.long
def test_tv_beats_fbp_on_the_tooth_cut_to_30_angles(tomograms):
    scan = dict(
        beamcl.io.read_tomo(tomograms / "tooth/tooth.h5"), center=296, circle=True, rows=(0, 1)
    )
    full = beamcl.tomo(**scan, method="fbp").volume
    few = scan | {name: scan[name][:180:6] for name in ("projections", "angles")}
    assert len(few["angles"]) == 30
    filtered = [beamcl.tomo(**few, method="fbp", filter=f).volume for f in ("ramp", "parzen")]
    best = min(relative_error(volume, full) for volume in filtered)
    assert relative_error(beamcl.tomo(**few, method="tv").volume, full) < 0.6 * best


def test_discs_from_twelve_views_keep_their_values():
    angles = np.arange(12) * 15.0
    lines = phantoms.project(angles, 61, 29.3, [(3, -6, 14, 0.02), (-12, 12, 6, 0.04)])
    found = beamcl.tomo(
        lines, angles, line_integrals=True, center=29.3, method="tv", tv=0.03
    ).volume[0]
    assert found[phantoms.distances(61, 3, -6) < 11] == pytest.approx(0.02, rel=0.05)
    assert found[phantoms.distances(61, -12, 12) < 3] == pytest.approx(0.04, rel=0.05)


def test_a_filter_is_refused():
    with pytest.raises(beamcl.UsageError, match="tv takes no filter"):
        beamcl.tomo(np.ones((9, 20)), np.arange(9) * 20, method="tv", filter="hann", center=9)

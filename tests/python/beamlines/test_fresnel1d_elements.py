"""fresnel1d's other elements, against waves along z."""

import numpy as np
import pytest
from beamlines import beamline, element
from lens_scans import warnings_of_beamcl

import beamcl

SOURCE = {"type": "gauss-schell", "energy_kev": 9, "size_um": 4, "divergence_urad": 4}
ELLIPSE = {"shape": "ellipse", "p_m": 30, "q_m": 6, "grazing_angle_mrad": 3, "length_m": 0.1}
HEIGHTS = np.random.default_rng(1).normal(0, 1.5, 9).tolist()


@pytest.mark.parametrize(
    ("kind", "keys", "along_z", "width"),
    [
        ("stop", {"width_um": 60}, {"width_x_m": 1}, 9e-4),
        ("ideal-lens", {"focal_length_m": 5}, {}, 9e-6),
        ("filter", {"material": "Al", "thickness_um": 80}, {}, 9e-4),
        ("object", {"material": "Si", "thickness_um": [0, 9, 2, 30, 4], "pixel_um": 40}, {}, 9e-4),
        (
            "mirror",
            ELLIPSE | {"heights_nm": HEIGHTS, "coating": "Rh", "pitch_error_urad": 0.1},
            {"deflects": "up"},
            3e-5,
        ),
    ],
)
def test_an_element_acts_as_in_two_dimensions(kind, keys, along_z, width):
    line = beamcl.fresnel1d(
        beamline=beamline(SOURCE, element(kind, 30, **keys), at=36, width_m=width)
        | {"focus_scan": {"steps": 0}}
    )
    both = beamcl.waves(
        beamline=beamline(
            SOURCE, element(kind, 30, **keys, **along_z), at=36, width_z_m=width, points=1000
        )
    )
    assert line.figures["transmission"] == pytest.approx(both.figures["transmission"], rel=0.01)
    expected = both.intensity.sum(1)[:: -1 if kind == "mirror" else 1]
    found = np.interp(both.z, line.x, line.intensity)
    assert abs(found / found.sum() - expected / expected.sum()).sum() < 0.02


def test_a_zone_plate_focuses_its_first_order():
    plate = element("zone-plate", 0, diameter_um=100, outer_zone_nm=200)
    figures = beamcl.fresnel1d(
        beamline=beamline({"type": "plane", "energy_kev": 12.398}, plate, at=0.2)
    ).figures
    assert figures["fwhm_m"] == pytest.approx(0.886 * 200e-9, rel=0.005)
    assert figures["transmission"] == pytest.approx(1 / np.pi**2, rel=1e-3)
    assert figures["best_focus_m"] == pytest.approx(0.2, rel=1e-3)


@pytest.mark.parametrize(
    ("part", "words"),
    [
        (element("crystal", 9), "cannot model a crystal"),
        (element("ideal-lens", 9, focal_length_x_m=2), "differs between x and z"),
        (element("mirror", 9, **ELLIPSE | {"q_m": 0.2}), "too long for its focal length"),
    ],
)
def test_what_it_cannot_model_is_refused_by_name(part, words):
    with pytest.raises(beamcl.Error, match=words):
        beamcl.fresnel1d(beamline=beamline(SOURCE, part, at=10))


@pytest.mark.parametrize(("shape", "is_aberrant"), [("ellipse", False), ("toroid", True)])
def test_a_mirrors_missing_aberrations_are_reported(shape, is_aberrant):
    mirror = element("mirror", 30, **ELLIPSE | {"shape": shape, "q_m": 1, "length_m": 0.2})
    with warnings_of_beamcl() as warnings:
        beamcl.fresnel1d(
            beamline=beamline(SOURCE, mirror, at=31)
            | {"focus_scan": {"steps": 0}, "grid": {"step_nm": 40}}
        )
    assert ("has aberrations" in "".join(warnings)) == is_aberrant

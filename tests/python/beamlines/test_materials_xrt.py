"""Crystals, coatings and filters, against xrt with the tables that are nearest to xraylib's."""

import numpy as np
import pytest
from beamlines import beamline, element
from xrt.backends.raycing import materials

import beamcl

PENCIL = {"type": "geometric"}


def passed(kev, part):
    tables = beamline(PENCIL | {"energy_kev": kev}, part, at=1)
    return beamcl.trace(beamline=tables, rays=1, device="reference").figures["transmission"]


@pytest.mark.parametrize(
    ("kev", "indices", "cut"), [(8, [1, 1, 1], 0), (12, [3, 1, 1], 0.1), (10, [2, 2, 0], -0.15)]
)
@pytest.mark.parametrize("deflects", ["up", "left"])
def test_a_rocking_curve(kev, indices, cut, deflects):
    crystal = materials.CrystalSi(hkl=indices, tK=297, table="BrCo")
    width = crystal.get_Darwin_width(1e3 * kev)
    errors = np.linspace(-2.5, 2.5, 101) * width
    keys = {"reflection": indices, "asymmetry_rad": cut, "deflects": deflects}
    ours = np.array(
        [passed(kev, element("crystal", 1, **keys, pitch_error_rad=error)) for error in errors]
    )
    angles = crystal.get_Bragg_angle(1e3 * kev) - crystal.get_dtheta(1e3 * kev, -cut) + errors
    amplitudes = crystal.get_amplitude(
        np.full(101, 1e3 * kev), -np.sin(angles - cut), np.sin(angles + cut), -np.sin(angles)
    )
    theirs = abs(amplitudes[deflects == "left"]) ** 2
    assert (ours.sum(), ours.max()) == pytest.approx((theirs.sum(), theirs.max()), rel=0.02)
    assert ours @ errors / ours.sum() == pytest.approx(
        theirs @ errors / theirs.sum(), abs=0.02 * width
    )


@pytest.mark.parametrize(("name", "density"), [("Rh", 12.41), ("Pt", 21.45), ("Si", 2.33)])
def test_a_coating_and_a_filter(name, density):
    material = materials.Material(name, rho=density, table="Chantler total")
    for kev, angle in (5, 4e-3), (9, 2e-3), (17, 1.5e-3):
        mirror = element(
            "mirror", 1, shape="plane", grazing_angle_rad=angle, coating=name, density_g_cm3=density
        )
        assert passed(kev, mirror) == pytest.approx(
            abs(material.get_amplitude(1e3 * kev, -np.sin(angle))[0]) ** 2, rel=0.02
        )
        depth = 1e-2 / material.get_absorption_coefficient(1e3 * kev)
        sheet = element("filter", 1, material=name, density_g_cm3=density, thickness_m=depth / 4)
        assert passed(kev, sheet) == pytest.approx(np.exp(-1 / 4), rel=0.02)

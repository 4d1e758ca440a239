"""Mirrors, ray for ray against shadow4."""

import numpy as np
import pytest
from running import ROOT, run
from shadow4.beam.s4_beam import S4Beam
from shadow4.beamline.optical_elements.mirrors import (
    s4_ellipsoid_mirror,
    s4_paraboloid_mirror,
    s4_plane_mirror,
    s4_toroid_mirror,
)
from syned.beamline.element_coordinates import ElementCoordinates

import beamcl

GRAZING, P, Q = 0.004, 30.0, 5.0
FOCUSING = {"surface_calculation": 0, "p_focus": P, "q_focus": Q, "grazing_angle": GRAZING}
CYLINDER = {"is_cylinder": True, "cylinder_direction": 0, "convexity": 1}


def mirror_of_shadow4(shape):
    if shape == "plane":
        return s4_plane_mirror.S4PlaneMirrorElement, s4_plane_mirror.S4PlaneMirror()
    if shape == "toroid":
        return s4_toroid_mirror.S4ToroidMirrorElement, s4_toroid_mirror.S4ToroidMirror(**FOCUSING)
    if shape == "ellipse":
        mirror = s4_ellipsoid_mirror.S4EllipsoidMirror(**FOCUSING, **CYLINDER)
        return s4_ellipsoid_mirror.S4EllipsoidMirrorElement, mirror
    mirror = s4_paraboloid_mirror.S4ParaboloidMirror(**FOCUSING, **CYLINDER, at_infinity=0)
    return s4_paraboloid_mirror.S4ParaboloidMirrorElement, mirror


@pytest.mark.parametrize("device", [None, "reference"])
@pytest.mark.parametrize(
    ("shape", "foci"),
    [
        ("plane", {}),
        ("ellipse", {"p_m": P, "q_m": Q}),
        ("parabola", {"q_m": Q}),
        ("toroid", {"p_m": P, "q_m": Q}),
    ],
)
def test_a_mirror(shape, foci, device):
    source = {"type": "geometric", "energy_kev": 8, "size_um": 20, "divergence_urad": 8}
    start = beamcl.trace(beamline={"source": source}, rays=1001, device=device).screen_rays
    element, optic = mirror_of_shadow4(shape)
    place = ElementCoordinates(p=P, q=4.0, angle_radial=np.pi / 2 - GRAZING)
    beam = S4Beam.initialize_from_array(start.copy())
    theirs = element(optic, place, input_beam=beam).trace_beam()[0].rays
    mirror = {"type": "mirror", "position_m": P, "shape": shape, "grazing_angle_rad": GRAZING}
    beamline = {"source": source, "element": [mirror | foci], "screen": {"position_m": P + 4}}
    ours = beamcl.trace(beamline=beamline, rays=1001, device=device).screen_rays
    # shadow4's roots lose digits on a toroid, and for the rays that run along a parabola's axis.
    errors = abs(ours - theirs)
    worst = np.quantile(errors, 0.9 if shape == "parabola" else 1, axis=0)
    assert worst[:6].max() < (5e-8 if shape == "toroid" else 2e-9)
    assert worst[12] < (5e-10 if shape == "toroid" else 1e-11)


def test_shadow4_loads_the_rays():
    run("beamcl", "trace", ROOT / "examples/kb_pair.toml", "-o", "rays.h5", "--rays", 20000)
    assert S4Beam.load_h5("rays.h5").get_column(3).std() == pytest.approx(60e-9, rel=0.03)

"""Elements, ray for ray against shadow4."""

import numpy as np
import pytest
from beamlines import METRE_KEV, beamline, element
from running import ROOT, run
from shadow4.beam.s4_beam import S4Beam
from shadow4.beamline.optical_elements.absorbers import s4_screen
from shadow4.beamline.optical_elements.gratings import s4_plane_grating
from shadow4.beamline.optical_elements.ideal_elements import s4_ideal_lens
from shadow4.beamline.optical_elements.mirrors import (
    s4_ellipsoid_mirror,
    s4_paraboloid_mirror,
    s4_plane_mirror,
    s4_toroid_mirror,
)
from shadow4.beamline.optical_elements.refractors import s4_lens
from syned.beamline.element_coordinates import ElementCoordinates
from syned.beamline.shape import Circle, Ellipse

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


def beside(kind, keys, their_element, optic, kev=8, **angles):
    """Both programs' rays that arrive, with one element at P and the screen 4 m on."""
    source = {
        "type": "geometric",
        "energy_kev": kev,
        "size_um": 20,
        "divergence_urad": 4,
        "bandwidth": 1e-4,
    }
    start = beamcl.trace(beamline={"source": source}, rays=501).screen_rays
    beam = S4Beam.initialize_from_array(start.copy())
    theirs = (
        their_element(optic, ElementCoordinates(p=P, q=4.0, **angles), input_beam=beam)
        .trace_beam()[0]
        .rays
    )
    ours = beamcl.trace(
        beamline=beamline(source, element(kind, P, **keys), at=P + 4), rays=501
    ).screen_rays
    return ours, theirs[theirs[:, 9] > 0]


def power_of(rays):
    return (rays[:, 6:9] ** 2).sum(1) + (rays[:, 15:18] ** 2).sum(1)


STRAIGHT = {"angle_radial": 0, "angle_radial_out": np.pi}


@pytest.mark.parametrize("kind", ["slit", "stop"])
def test_an_ellipse_of_blades(kind):
    optic = s4_screen.S4Screen(
        boundary_shape=Ellipse(-1e-4, 1e-4, -2e-4, 2e-4), i_stop=kind == "stop"
    )
    keys = {"shape": "ellipse", "width_x_um": 200, "width_z_um": 400}
    ours, theirs = beside(kind, keys, s4_screen.S4ScreenElement, optic)
    assert ours[:, [0, 2, 3, 5]] == pytest.approx(theirs[:, [0, 2, 3, 5]], abs=1e-9)


def test_an_ideal_lens():
    keys = {"focal_length_x_m": 3, "focal_length_z_m": -7}
    ours, theirs = beside(
        "ideal-lens", keys, s4_ideal_lens.S4IdealLensElement, s4_ideal_lens.S4IdealLens("", 3, -7)
    )
    assert ours[:, [0, 2, 3, 5]] == pytest.approx(theirs[:, [0, 2, 3, 5]], abs=1e-9)


def test_a_refractive_lens():
    keys = {"delta": 5e-6, "attenuation_per_m": 300, "radius_um": 200, "web_um": 30}
    optic = s4_lens.S4Lens(
        boundary_shape=Circle(1e-3),
        thickness=30e-6,
        surface_shape=2,
        convex_to_the_beam=0,
        refraction_index=1 - 5e-6,
        attenuation_coefficient=300,
        radius=2e-4,
    )
    ours, theirs = beside("cartridge", keys, s4_lens.S4LensElement, optic, **STRAIGHT)
    # shadow4's lens is up to 1 mm thick, over which a ray moves by 2e-8 m.
    assert ours[:, [0, 2, 3, 5]] == pytest.approx(theirs[:, [0, 2, 3, 5]], abs=2e-8)
    # Its roots lose digits next to the axis.
    assert np.quantile(abs(power_of(ours) / power_of(theirs) - 1), 0.98) < 1e-3


def test_a_grating_with_varied_spacing():
    keys = {"lines_per_mm": [600, 0.2, 3e-4], "grazing_angle_rad": 0.03}
    optic = s4_plane_grating.S4PlaneGrating(
        ruling=6e5, ruling_coeff_linear=2e5, ruling_coeff_quadratic=3e5, order=-1, f_ruling=1
    )
    angles = {
        "angle_radial": np.pi / 2 - 0.03,
        "angle_radial_out": np.arcsin(np.cos(0.03) - 6e5 * METRE_KEV),
    }
    ours, theirs = beside(
        "grating", keys, s4_plane_grating.S4PlaneGratingElement, optic, 1, **angles
    )
    assert ours[:, [0, 2, 3, 5]] == pytest.approx(theirs[:, [0, 2, 3, 5]], abs=1e-8)


def test_shadow4_loads_the_rays():
    run("beamcl", "trace", ROOT / "examples/kb_pair.toml", "-o", "rays.h5", "--rays", 20000)
    assert S4Beam.load_h5("rays.h5").get_column(3).std() == pytest.approx(60e-9, rel=0.03)

"""Sources and thin elements, against SRW's wavefronts."""

import array

import numpy as np
import pytest
from beamlines import METRE_KEV, beamline, element, example
from scipy.interpolate import RegularGridInterpolator
from srwpy import srwlib as srw

import beamcl

POINTS = 64


def radiated(field, kev, distance, width, start):
    """One electron's wavefront. Its orbit is on the axis at `start`."""
    front = srw.SRWLWfr()
    front.allocate(1, POINTS, POINTS)
    half = width / 2 * (1 - 1 / POINTS)
    front.mesh = srw.SRWLRadMesh(
        1e3 * kev, 1e3 * kev, 1, -half, half, POINTS, -half, half, POINTS, distance
    )
    front.partBeam.Iavg = 0.2
    front.partBeam.partStatMom1.z, front.partBeam.partStatMom1.gamma = start, 6e6 / 510.99895
    magnets = srw.SRWLMagFldC([field], *(array.array("d", [0]) for _ in range(3)))
    is_undulator = start != 0
    srw.srwl.CalcElecFieldSR(
        front, 0, magnets, [1 if is_undulator else 2, 0.005, 0, 0, 20000, 1, 0]
    )
    return front


def undulator_front(kev, distance, width):
    harmonic = srw.SRWLMagFldH(1, "v", 1.85108 / (93.3729 * 0.018), 0, 1, 1)
    return radiated(srw.SRWLMagFldU([harmonic], 0.018, 138), kev, distance, width, -0.009 * 146)


def flux_of(front):
    """In photons/s/0.1%/mm^2."""
    mesh = front.mesh
    values = array.array("f", bytes(4 * mesh.nx * mesh.ny))
    srw.srwl.CalcIntFromElecField(values, front, 6, 0, 3, mesh.eStart, 0, 0)
    return np.array(values, float).reshape(mesh.ny, mesh.nx)


def our_flux(source, *elements, at, width, points=POINTS):
    result = beamcl.waves(beamline=beamline(source, *elements, at=at, width_m=width, points=points))
    return (
        result.intensity
        * result.figures["flux"]
        / result.figures["transmission"]
        / (1e3 * width / points) ** 2
    )


@pytest.mark.parametrize(("kev", "distance"), [(7, 36), (6.93, 12), (35, 36)])
def test_an_undulator(kev, distance):
    width = 40e-6 * distance * np.sqrt(7 / kev)
    theirs = flux_of(undulator_front(kev, distance, width))
    ours = our_flux(
        example("undulator_focus")["source"] | {"energy_kev": kev}, at=distance, width=width
    )
    assert np.linalg.norm(ours - theirs) < 0.02 * np.linalg.norm(theirs)


def test_a_bending_magnet():
    theirs = flux_of(radiated(srw.SRWLMagFldM(0.85, 1, "n", 2), 10, 20, 8e-3, 0))
    source = {
        "type": "bending-magnet",
        "energy_kev": 10,
        "electron_gev": 6,
        "current_a": 0.2,
        "field_t": 0.85,
        "fan_x_mrad": 0.5,
    }
    assert our_flux(source, at=20, width=8e-3) == pytest.approx(theirs, abs=0.02 * theirs.max())


def through(optics, source, width):
    """A plane wave after SRW's optics, in shares of a square whose side is `source`."""
    points, half = 512, width / 2 * (1 - 1 / 512)
    front = srw.SRWLWfr()
    front.allocate(1, points, points)
    front.mesh = srw.SRWLRadMesh(8e3, 8e3, 1, -half, half, points, -half, half, points, 0)
    front.Rx = front.Ry = 1e9
    front.arEx = array.array("f", [1, 0] * points**2)
    plain = [0, 0, 1, 0, 0, 1, 1, 1, 1, 0, 0, 0]
    srw.srwl.PropagElecField(front, srw.SRWLOptC(optics, [plain] * len(optics)))
    return flux_of(front) * (width / points / source) ** 2


def test_a_thin_object():
    thickness = 3e-6 * np.random.default_rng(2).random((7, 7))
    places = np.linspace(-31.5e-6, 31.5e-6, 64)
    fine = RegularGridInterpolator((places[::9][:7] + 4.5e-6,) * 2, thickness)
    grid = np.clip(
        np.stack(np.meshgrid(places, places, indexing="ij"), -1), -27e-6 + 1e-15, 27e-6 - 1e-15
    )
    values = np.stack([np.exp(-2e4 * fine(grid)), -2e-5 * fine(grid)], -1)
    screen = srw.SRWLOptT(64, 64, 63e-6, 63e-6, array.array("d", values.ravel()), 1)
    theirs = through([srw.SRWLOptA("r", "a", 5e-5, 5e-5), screen, srw.SRWLOptD(0.2)], 5e-5, 1e-4)
    keys = {"delta": 2e-5, "attenuation_per_m": 4e4, "columns": 7, "pixel_um": 9}
    sample = element("object", 0, thickness_m=thickness.ravel().tolist(), **keys)
    source = {"type": "plane", "energy_kev": 8, "width_um": 50}
    ours = beamcl.waves(
        beamline=beamline(source, sample, at=0.2, width_um=100, points=64)
    ).intensity
    theirs = theirs.reshape(64, 8, 64, 8).sum((1, 3))
    assert np.linalg.norm(ours - theirs) < 0.02 * np.linalg.norm(theirs)


def test_a_zone_plates_first_order():
    zones, radius, thickness = 40, 30e-6, 1e-6
    focal = radius**2 / (zones * METRE_KEV / 8)
    plate = srw.SRWLOptZP(zones, radius, thickness, 4.8e-5, 2.5e-6, 0, 1)
    theirs = through(
        [srw.SRWLOptA("c", "a", 2 * radius), plate, srw.SRWLOptD(focal)], 2 * radius, 8e-5
    )
    keys = {"delta": 4.8e-5, "attenuation_per_m": 4e5, "thickness_m": thickness}
    own = element("zone-plate", 0, diameter_m=2 * radius, outer_zone_m=radius / (2 * zones), **keys)
    source = {"type": "plane", "energy_kev": 8, "width_m": 2 * radius}
    ours = beamcl.waves(
        beamline=beamline(source, own, at=focal, width_m=8e-5 / 32, points=16)
    ).intensity
    assert ours.sum() == pytest.approx(theirs[248:264, 248:264].sum(), rel=0.02)

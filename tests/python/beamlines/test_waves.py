"""Waves against optics' formulas, direct sums, published figures, and rays."""

import numpy as np
import pytest
from beamlines import METRE_KEV, beamline, element, example
from lens_scans import warnings_of_beamcl
from scipy.special import fresnel

import beamcl

UNDULATOR = example("undulator_focus")["source"]
ELECTRONS = {
    "size_x_um": 29.7,
    "divergence_x_urad": 4.37,
    "size_z_um": 5.29,
    "divergence_z_urad": 1.89,
}
SCHELL = {
    "type": "gauss-schell",
    "energy_kev": 10,
    "size_x_um": 10,
    "size_z_um": 4,
    "divergence_urad": 6,
}
PLANE = {"type": "plane", "energy_kev": 10}
WAVELENGTH = METRE_KEV / 10


def waves(tables, **settings):
    with warnings_of_beamcl() as warnings:
        result = beamcl.waves(beamline=tables, **settings)
    assert warnings == []
    return result


def widths(result, kind="fwhm"):
    return result.figures[f"{kind}_x_m"], result.figures[f"{kind}_z_m"]


@pytest.mark.parametrize("settings", [{}, {"full_2d": True}, {"device": "reference"}])
def test_the_undulator_focus_has_srws_figures(settings):
    result = waves(example("undulator_focus"), **settings)
    assert widths(result) == pytest.approx((1.351e-6, 1.349e-6), rel=0.01)
    assert result.figures["flux"] == pytest.approx(9.29e14, rel=0.02)
    assert abs(result.field) ** 2 == pytest.approx(
        result.intensity, abs=3e-3 * result.intensity.max()
    )


def test_the_kb_pair_has_its_diffraction_limits():
    tables = example("kb_pair")
    assert waves(tables).figures["transmission"] == pytest.approx(0.591, rel=0.003)
    tables["source"] = {"type": "point", "energy_kev": 8, "width_mm": 1}
    assert widths(waves(tables)) == pytest.approx((63.8e-9, 134.9e-9), rel=0.003)


@pytest.mark.parametrize(
    ("axis", "weights", "count"),
    [
        pytest.param("x", (0.126, 0.111, 0.098), 37, marks=pytest.mark.long),
        ("z", (0.580, 0.248, 0.091), 9),
    ],
)
def test_an_undulators_modes_have_wofrys_weights(axis, weights, count):
    source = UNDULATOR | {key: value for key, value in ELECTRONS.items() if f"_{axis}_" in key}
    found = getattr(waves(beamline(source, at=100)), f"mode_weights_{axis}")
    assert found[:3] == pytest.approx(weights, rel=0.01)
    assert abs(np.searchsorted(np.cumsum(found), 0.99) + 1 - count) <= 1


@pytest.mark.parametrize("full_2d", [False, True])
@pytest.mark.parametrize("distance", [0, 0.01, 40])
def test_a_gauss_schell_beam_keeps_its_power_and_its_modes(distance, full_2d):
    result = waves(
        beamline(SCHELL, element("ideal-lens", 0, focal_length_m=1e9), at=distance), full_2d=full_2d
    )
    sizes = np.array([10e-6, 4e-6])
    assert widths(result, "rms") == pytest.approx(np.hypot(sizes, 6e-6 * distance), rel=0.006)
    assert result.figures["transmission"] == pytest.approx(1, abs=2.5e-3 if full_2d else 3e-4)
    first = 2 / (4 * np.pi * sizes * 6e-6 / WAVELENGTH + 1)
    assert result.figures["coherent_fraction"] == pytest.approx(first.prod(), rel=0.005)
    assert (abs(result.field) ** 2).sum() == pytest.approx(first.prod(), rel=0.005)
    assert result.mode_weights_z[:3] == pytest.approx(
        first[1] * (1 - first[1]) ** np.arange(3), rel=0.01
    )


def test_a_slits_field_is_fresnels_integral():
    slit = element("slit", 0, width_x_um=30, width_z_um=50, offset_x_um=7)
    result = waves(beamline(PLANE | {"width_um": 200}, slit, at=1.5, width_um=90, points=91))

    def along(places, width):
        sines, cosines = fresnel(
            np.add.outer([width / 2, -width / 2], -places) * np.sqrt(2 / (WAVELENGTH * 1.5))
        )
        return (
            np.subtract(*(cosines + 1j * sines))
            / np.sqrt(2)
            * np.sqrt((places[1] - places[0]) / 200e-6)
        )

    exact = np.outer(along(result.z, 50e-6), along(result.x - 7e-6, 30e-6))
    turn = np.exp(1j * np.angle(np.vdot(exact, result.field)))
    assert np.linalg.norm(result.field - turn * exact) < 2e-3 * np.linalg.norm(exact)


def test_a_narrow_screen_shows_the_fringes_in_a_wide_beam():
    result = waves(
        beamline(PLANE | {"width_mm": 1}, element("slit", 10, low_x_um=0), at=10.05, width_x_um=30)
    )
    sines, cosines = fresnel(result.x * np.sqrt(2 / (WAVELENGTH * 0.05)))
    exact = ((cosines + 0.5) ** 2 + (sines + 0.5) ** 2) / 2
    assert result.intensity.sum(0) * 1e-3 / (30e-6 / 256) == pytest.approx(exact, abs=0.02)


@pytest.mark.parametrize(("angle", "error"), [(3e-3, 5e-5), (1e-3, -1e-4), (0.7, 1e-3)])
def test_a_tilted_plane_mirror_loses_nothing(angle, error):
    mirror = element("mirror", 30, shape="plane", grazing_angle_rad=angle, pitch_error_rad=error)
    figures = waves(beamline(SCHELL, mirror, at=31)).figures
    assert figures["transmission"] == pytest.approx(1, abs=2e-4)
    assert figures["mean_z_m"] == pytest.approx(2 * error, rel=2e-3)


def test_a_round_lens_gives_airys_disc():
    parts = (
        element("slit", 0, width_um=80, shape="ellipse"),
        element("ideal-lens", 0, focal_length_m=0.5),
    )
    result = waves(beamline(PLANE, *parts, at=0.5))
    assert widths(result) == pytest.approx([1.029 * WAVELENGTH * 0.5 / 80e-6] * 2, rel=0.003)
    assert result.figures["transmission"] == pytest.approx(np.pi / 4, rel=0.01)


@pytest.mark.parametrize(("deflects", "side"), [("up", 1), ("left", -1)])
def test_a_measured_mirror_gives_kirchhoffs_sum(deflects, side):
    """The mirror is a fifth as long as its distance to the focus, so a thin screen would fail."""
    p, q, angle, along = 50, 1, 3e-3, np.linspace(-0.1, 0.1, 801)
    heights = np.random.default_rng(4).normal(0, 1.5e-9, 5) @ np.sin(
        np.outer([23, 47, 71, 95, 160], along + 0.03)
    )
    mirror = element(
        "mirror",
        p,
        shape="ellipse",
        p_m=p,
        q_m=q,
        grazing_angle_rad=angle,
        length_m=0.2,
        deflects=deflects,
        heights_m=heights.tolist(),
    )
    source = {"type": "point", "energy_kev": 10, "width_mm": 1}
    axis = "z" if deflects == "up" else "x"
    result = waves(beamline(source, mirror, at=p + q, **{f"width_{axis}_um": 3}))
    focus, start = q * np.exp(1j * angle), -p * np.exp(-1j * angle)
    surface = along + 0j
    for _ in range(5):
        surface += (
            0.5j
            * (abs(surface - start) + abs(surface - focus) - p - q)
            / angle
            * np.sqrt(abs(surface - focus) / q)
        )
    surface += 1j * heights
    first, second = (
        abs(surface - start),
        abs(focus * (1 + 1j * side * getattr(result, axis)[:, None] / q) - surface),
    )
    exact = (
        abs((np.exp(2j * np.pi * (first + second - p - q) / WAVELENGTH) / (first * second)).sum(1))
        ** 2
    )
    found = result.intensity.sum(1 if axis == "z" else 0)
    assert found / found.sum() == pytest.approx(
        exact / exact.sum(), abs=0.01 * exact.max() / exact.sum()
    )


CRYSTALS = [element("crystal", 30, deflects="up"), element("crystal", 30.02, deflects="down")]
MAGNET = {
    "type": "bending-magnet",
    "energy_kev": 10,
    "electron_gev": 3,
    "current_a": 0.3,
    "field_t": 1.4,
    "fan_x_mrad": 0.1,
    "size_um": 9,
    "divergence_urad": 20,
}
SOFT = {
    "type": "geometric",
    "energy_kev": 1,
    "size_um": 30,
    "divergence_urad": 20,
    "bandwidth": 1e-3,
    "band_shape": "flat",
}
ELLIPSE = {"shape": "ellipse", "p_m": 30, "q_m": 5, "grazing_angle_mrad": 4}
LENSES = {"material": "Be", "radius_um": 300, "count": 3, "pitch_mm": 2}
INCOHERENT = {
    "toroid": beamline(
        SCHELL,
        element(
            "mirror",
            30,
            shape="toroid",
            p_m=30,
            q_m=10,
            grazing_angle_mrad=3,
            coating="Rh",
            deflects="left",
        ),
        at=40,
    ),
    "ellipsoid": beamline(SCHELL, element("mirror", 30, **ELLIPSE, focuses_both=True), at=35.01),
    "parabolas": beamline(
        SCHELL,
        element(
            "mirror",
            30,
            shape="parabola",
            p_m=30,
            grazing_angle_mrad=3,
            pitch_error_urad=5,
            deflects="down",
        ),
        element("mirror", 33, shape="parabola", q_m=6, grazing_angle_mrad=3),
        at=39,
    ),
    "crystals": beamline(
        UNDULATOR | ELECTRONS, *CRYSTALS, element("slit", 40, width_mm=0.3, offset_z_um=90), at=42
    ),
    "asymmetric": beamline(
        SCHELL | {"bandwidth": 2e-4},
        element("crystal", 20, asymmetry_deg=6, deflects="right"),
        at=25,
    ),
    "grating": beamline(
        SOFT,
        element("grating", 20, lines_per_mm=[600, 0.1], cff=2.25),
        element("slit", 25, high_z_um=300),
        at=25.1,
    ),
    "magnet": beamline(MAGNET, element("slit", 20, width_mm=0.5, offset_z_mm=2), at=21),
    "stop": beamline(
        SCHELL,
        element("stop", 20, width_um=200, offset_x_um=100),
        element("filter", 21, material="Al", thickness_um=100),
        at=21,
    ),
    "lenses": beamline(SCHELL, element("cartridge", 20, **LENSES, offset_x_um=30), at=26),
    "prism": beamline(
        SCHELL,
        element("object", 9, material="Si", thickness_um=[0, 90, 40, 130], columns=2, pixel_um=600),
        at=40,
    ),
    "even": beamline(
        {
            "type": "geometric",
            "energy_kev": 10,
            "width_um": 100,
            "fan_urad": 30,
            "vertical_polarization": 0.3,
        },
        element("ideal-lens", 10, focal_length_m=4),
        at=17,
    ),
}


@pytest.mark.parametrize("name", INCOHERENT)
def test_rays_and_waves_agree_on_an_incoherent_beamline(name):
    found, rays = (
        waves(INCOHERENT[name]).figures,
        beamcl.trace(
            beamline=INCOHERENT[name], rays=2_000_000 if name == "magnet" else 300_000, saved_rays=0
        ).figures,
    )
    assert found["transmission"] == pytest.approx(rays["transmission"], rel=0.02)
    for axis in "xz":
        rms = rays[f"rms_{axis}_m"]
        assert found[f"rms_{axis}_m"] == pytest.approx(rms, rel=0.02)
        assert found[f"mean_{axis}_m"] == pytest.approx(rays[f"mean_{axis}_m"], abs=0.02 * rms)


def test_a_partly_coherent_undulator_is_the_same_as_lines_and_in_2d():
    tables = example("undulator_focus")
    tables["source"] |= {key: value / 3 for key, value in ELECTRONS.items()}
    lines, images = waves(tables), waves(tables, full_2d=True)
    for name in "fwhm_x_m", "fwhm_z_m", "flux", "coherent_fraction":
        assert images.figures[name] == pytest.approx(lines.figures[name], rel=0.005)


def test_a_band_is_sampled_until_a_chromatic_focus_settles():
    tables = example("ten_beryllium_lenses")
    tables["source"] |= {"bandwidth": 2e-3}
    found = waves(tables)
    tables["source"] |= {"bandwidth_steps": 4 * len(found.energy)}
    assert widths(found) == pytest.approx(widths(waves(tables)), rel=0.005)
    assert found.figures["fwhm_x_m"] > 1.1 * 124.21e-9


@pytest.mark.parametrize(
    ("tables", "settings", "words"),
    [
        (example("kb_pair"), {"points": 16}, "the grid undersamples the beam at line"),
        (example("two_transfocators"), {"points": 256}, "of the light passes around lenses"),
        (
            beamline(SCHELL, element("slit", 9, width_um=9, offset_x_mm=9), at=9),
            {},
            "none passes the element on line",
        ),
    ],
)
def test_warnings(tables, settings, words):
    with warnings_of_beamcl() as warnings:
        beamcl.waves(beamline=tables, device="reference", **settings)
    assert words in "".join(warnings)


@pytest.mark.parametrize(
    ("source", "settings", "words"),
    [
        (MAGNET | {"fan_x_mrad": 9}, {}, "over 2000 coherent modes along x"),
        ({"type": "geometric", "energy_kev": 9}, {}, "a size or a divergence"),
        (SCHELL, {"points": 1000}, "powers of two"),
    ],
)
def test_refusals(source, settings, words):
    with pytest.raises(beamcl.Error, match=words):
        beamcl.waves(beamline=beamline(source, at=30), device="reference", **settings)

"""Beamlines against analytic results, published ones, and the direct integral."""

import json

import numpy as np
import pytest
from running import ROOT

import beamcl

WAVELENGTH = 1.2398419843320026e-9 / 8
DELTA, MU = 5.32758e-6, 207.67
PLANE = {"type": "plane", "energy_kev": 8}
TEN = {
    "type": "cartridge",
    "material": "Be",
    "radius_um": 50,
    "web_um": 30,
    "count": 10,
    "pitch_mm": 0,
}
FOCUS = 0.469256


def toml(source, elements, screen, **tables):
    parts = [("[source]", source), *(("[[element]]", element) for element in elements)]
    tables["screen"] = screen if isinstance(screen, dict) else {"position_m": screen}
    parts += [(f"[{name}]", table) for name, table in tables.items()]
    return "".join(
        head + "\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in table.items())
        for head, table in parts
    )


def solve(source, elements, screen, scan=0, **tables):
    return beamcl.fresnel1d(
        beamline=toml(source, elements, screen, **{"focus_scan": {"steps": scan}} | tables)
    )


def test_reference_1_ten_lenses_as_one_screen(caplog):
    figures = beamcl.fresnel1d(
        **beamcl.io.read_fresnel1d(ROOT / "examples/ten_beryllium_lenses.toml")
    ).figures
    for name in ("fwhm_m", "focus_fwhm_m"):
        assert figures[name] == pytest.approx(124.21e-9, rel=1e-3)
    assert figures["gain"] == pytest.approx(1954.5, rel=1e-3)
    assert figures["best_focus_m"] == pytest.approx(FOCUS, abs=2e-6)
    power = np.sqrt(np.pi * 50e-6 / (10 * MU)) * np.exp(-10 * MU * 30e-6)
    assert figures["transmission"] == pytest.approx(power / 2e-3, rel=1e-3)
    unbounded = solve(PLANE, [TEN], FOCUS).figures
    assert unbounded["gain"] == pytest.approx(1954.5, rel=1e-3) and np.isnan(
        unbounded["transmission"]
    )
    blocked = solve(PLANE, [TEN | {"aperture_um": 440, "frame_blocks": True}], FOCUS).figures
    assert blocked["fwhm_m"] == pytest.approx(169.40e-9, rel=1e-3)
    assert blocked["gain"] == pytest.approx(1391.5, rel=1e-3)
    assert "WARNING" not in caplog.text


def test_reference_2_a_thick_stack():
    figures = solve(
        PLANE, [TEN | {"count": 50, "pitch_mm": 2, "aperture_um": 440}], 0.157876, scan=41
    ).figures
    assert figures["focal_distance_m"] == pytest.approx(57.876e-3, rel=1e-4)
    assert figures["gain"] == pytest.approx(figures["focus_gain"], rel=0.01)


def test_reference_3_snigirevs_holes():
    holes = {
        "type": "cartridge",
        "position_m": 30,
        "shape": "circle",
        "radius_um": 300,
        "count": 30,
        "pitch_mm": 0,
    }
    holes |= {"delta": 2.8e-6, "attenuation_per_m": 2600, "web_um": 25, "frame_blocks": True}
    source = {"type": "point", "energy_kev": 14}
    # A circle's outer zones focus nearer than the paraxial formula says.
    clear = solve(source, [holes | {"attenuation_per_m": 0}], 31.8987, scan=21)
    assert clear.figures["best_focus_m"] == pytest.approx(31.85, abs=0.02)
    assert clear.caustic_position[0] < clear.figures["best_focus_m"] < clear.caustic_position[-1]
    middle = solve(
        source, [{"type": "slit", "position_m": 30, "width_um": 90}, holes], 31.8987, scan=41
    )
    assert middle.figures["focal_distance_m"] == pytest.approx(1.8987, rel=0.01)
    assert 0.97 < solve(source, [holes], 31.8987, scan=41).figures["focal_distance_m"] / 1.8987 < 1


@pytest.mark.parametrize(
    ("source", "start", "stretch"), [(PLANE, 0, 1), (PLANE | {"type": "point"}, 4, 1.5)]
)
def test_reference_4_a_knife_edge(source, start, stretch):
    result = solve(source, [{"type": "slit", "position_m": start, "low_um": 0}], start + 2)
    assert np.interp(0, result.x, result.intensity) == pytest.approx(0.25, rel=2e-3)
    assert result.figures["gain"] == pytest.approx(1.3704, rel=1e-3) and np.isnan(
        result.figures["fwhm_m"]
    )
    brightest = result.x[np.nanargmax(result.intensity)]
    assert brightest == pytest.approx(
        1.2172 * np.sqrt(WAVELENGTH * stretch), rel=0.01, abs=np.diff(result.x)[0] / 2
    )


@pytest.mark.parametrize(
    ("size", "divergence", "slit", "first", "second", "fwhm"),
    [
        (30.08, 7.285, 40.3, 641.9, 370.0, 9.21),
        (6.994, 6.125, 227, 209.4, 309.6, 5.05),
        (30.08, 7.285, 85.1, 641.9, 443.7, 40.32),
        (6.994, 6.125, 506.7, 1187.4, 387.6, 6.98),
    ],
)
def test_id18(size, divergence, slit, first, second, fwhm):
    source = {
        "type": "gauss-schell",
        "energy_kev": 7,
        "size_um": size,
        "divergence_urad": divergence,
    }
    lens = {"type": "cartridge", "material": "beryllium", "web_um": 50, "aperture_mm": 1}
    elements = [
        {"type": "slit", "position_m": 36, "width_um": slit},
        lens | {"position_m": 65, "radius_um": first},
        lens | {"position_m": 170, "radius_um": second},
    ]
    assert solve(source, elements, 200).figures["fwhm_m"] == pytest.approx(1e-6 * fwhm, rel=0.03)


@pytest.mark.parametrize(
    "more", [{"type": "gaussian"}, {"type": "gauss-schell", "divergence_urad": 30}]
)
def test_sources_spread_as_theory_says(more):
    figures = solve(
        {"energy_kev": 8, "size_um": 20} | more,
        [{"type": "slit", "position_m": 10, "width_mm": 9}],
        30,
    ).figures
    divergence = 1e-6 * more.get("divergence_urad", 1e6 * WAVELENGTH / (4 * np.pi * 20e-6))
    assert figures["fwhm_m"] == pytest.approx(2.35482 * np.hypot(20e-6, 30 * divergence), rel=2e-3)
    assert [figures["gain"], figures["transmission"]] == pytest.approx([1, 1], rel=2e-3)


def test_misaligned_rough_lenses_against_the_direct_integral():
    errors = np.random.default_rng(0).normal(0, 0.3, 41)
    lenses = TEN | {
        "count": 2,
        "pitch_mm": 300,
        "aperture_um": 120,
        "offset_um": [4, -7],
        "tilt_urad": 10,
    }
    lenses |= {"figure_error_um": list(errors), "faces": 1}
    out = TEN | {"in": False, "pitch_mm": 5}
    result = solve(
        PLANE | {"width_um": 150},
        [{"type": "slit", "high_um": 70}, lenses, out],
        {"position_m": 4, "width_um": 60, "points": 201},
    )

    def through(x, centre):
        own = np.clip(x - centre, -60e-6, 60e-6)
        thickness = (
            30e-6 + own**2 / 100e-6 + np.interp(own, np.linspace(-60e-6, 60e-6, 41), 1e-6 * errors)
        )
        return np.exp(-(2j * np.pi / WAVELENGTH * DELTA + MU / 2) * thickness)

    def drift(field, x, targets, distance):
        return beamcl.propagate1d(
            field, x, targets, energy=8, distance=distance, method="direct"
        ).propagated

    slit, x = (np.arange(14500) - 7499.5) * 1e-8, np.linspace(-2e-4, 2e-4, 8001)
    field = drift(np.ones(len(slit)), slit, x, 0.15) * through(x, 2.5e-6)
    field = drift(field, x, x, 0.3) * through(x, -5.5e-6)
    expected = abs(drift(field, x, result.x, 3.55)) ** 2
    assert abs(result.intensity - expected).max() < 2e-3 * expected.max()
    assert result.figures["transmission"] == pytest.approx(
        (abs(field) ** 2).sum() * 5e-8 / 150e-6, rel=3e-3
    )


def test_energies_get_their_own_constants_and_add_in_intensity():
    screen = {"position_m": FOCUS, "width_um": 4}
    source = PLANE | {"width_mm": 2}
    scan = solve(
        source, [TEN], screen, scan=21, energy_scan={"from_ev": 7990, "to_ev": 8010, "steps": 3}
    )
    assert scan.energy_best_focus == pytest.approx(FOCUS * (scan.energy / 8) ** 2, rel=2e-5)
    assert scan.energy_gain[1] == scan.figures["gain"] > 5 * scan.energy_gain[0]
    assert scan.energy_transmission[2] > scan.energy_transmission[0]
    mixed = solve(source | {"energy_kev": [7.99, 8, 8.01], "weights": [1, 2, 3]}, [TEN], screen)
    assert mixed.intensity == pytest.approx([1, 2, 3] @ scan.energy_intensity / 6, abs=0.5)
    # The focus moves by 2 f dE/E, and the peak falls with the Rayleigh length.
    band = np.linspace(-3e-3, 3e-3, 601)
    rayleigh = 4 * np.pi * (124.21e-9 / 2.35482) ** 2 / WAVELENGTH
    mean = np.average(
        1 / np.hypot(1, 2 * FOCUS * band / rayleigh), weights=np.exp2(-4 * (band / 1e-3) ** 2)
    )
    assert solve(source | {"bandwidth": 1e-3}, [TEN], screen).figures["gain"] == pytest.approx(
        1954.5 * mean, rel=0.01
    )


FRAMED = TEN | {"aperture_um": 440, "frame_blocks": True}


def test_a_pink_beam_gets_enough_energies(caplog):
    # NumPy's quadrature gives 360 nm and 316.
    figures = solve(PLANE | {"bandwidth": 0.01}, [FRAMED], FOCUS).figures
    assert [figures["fwhm_m"], figures["gain"]] == pytest.approx([360e-9, 316], rel=0.03)
    solve(PLANE | {"bandwidth": 0.01, "bandwidth_steps": 5}, [FRAMED], FOCUS)
    assert "5 energies undersample the bandwidth" in caplog.text


def test_a_pinhole_behind_the_lens_does_not_narrow_the_source():
    elements = [TEN, {"type": "slit", "position_m": 0.45, "width_um": 30}]
    wide = solve(PLANE | {"width_mm": 2}, elements, FOCUS).figures
    assert solve(PLANE, elements, FOCUS).figures["gain"] == pytest.approx(wide["gain"], rel=1e-3)


@pytest.mark.parametrize(
    ("source", "scan", "gain"),
    [
        (PLANE, {"from_m": 0.1, "to_m": 1}, 1391.5),
        (PLANE | {"energy_kev": [8, 24], "weights": [20, 1]}, {}, 1391.5 * 20 / 21),
    ],
)
def test_coarse_planes_are_refined(source, scan, gain):
    figures = solve(source, [FRAMED], 0.3, focus_scan=scan | {"steps": 11}).figures
    assert figures["best_focus_m"] == pytest.approx(FOCUS, abs=2e-5)
    assert [figures["focus_fwhm_m"], figures["focus_gain"]] == pytest.approx(
        [169.4e-9, gain], rel=0.01
    )


def test_a_small_aperture_focuses_by_diffraction():
    # A slit's brightest point is at 0.34 width^2 / wavelength.
    figures = solve(
        PLANE | {"width_um": 20}, [TEN | {"count": 1, "radius_um": 500}], 5, scan=41
    ).figures
    assert [figures["best_focus_m"], figures["focus_gain"]] == pytest.approx(
        [0.874, 1.82], rel=0.02
    )


def test_a_poor_grid_and_a_missed_focus_get_warnings(caplog):
    solve(PLANE, [TEN], FOCUS, grid={"step_nm": 300})
    assert "undersamples the element on line 4" in caplog.text
    solve(
        PLANE,
        [TEN],
        FOCUS,
        grid={"width_um": 100},
        focus_scan={"from_m": 0.1, "to_m": 0.2, "steps": 3},
    )
    assert "cuts the beam" in caplog.text and "no focus between 0.1 and 0.2 m" in caplog.text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("radius_um", "radius", "line 7: radius needs a unit: radius_m, radius_cm"),
        ("radius_um", "raduis_um", "line 7: unknown key raduis_um; did you mean"),
        ("radius_um = 50", "", "line 4: radius_m is missing"),
        ("= 50", "= -50", "line 7: radius_um: found -50; expected a number above 0"),
        ("= 50", '= "50"', "line 7: radius_um: found .50.; expected a number"),
        ("= 50", "= 50,5", "line 7: "),
        ("web_um = 30", "radius_mm = 1", "line 7: radius is given twice"),
        ("count = 10", "count = 2.5", "line 9: count: found 2.5; expected a whole number"),
        ('"Be"', '"Bee"', 'line 6: unknown material "Bee"'),
        ('"Be"', '"C"', "line 6: C needs density_g_cm3"),
        ("kev = 8", "kev = 8000", "line 6: xraylib has no constants for Be at 8000 keV"),
        ('"cartridge"', '"cartrige"', "line 5: unknown type"),
        ("[[element]]", "[element]", "line 4: expected .*double brackets"),
        ("[screen]", "[scren]", "line 11: unknown key scren"),
        (
            "pitch_mm = 0",
            "pitch_mm = 50",
            "line 12: the position is 0.4 m, but the elements before it end at 0.5 m",
        ),
        ('"plane"', '"point"', "line 2: a point source needs a distance"),
    ],
)
def test_mistakes_are_named_with_their_line(old, new, message):
    with pytest.raises(beamcl.DataError, match=message):
        beamcl.fresnel1d(beamline=toml(PLANE, [TEN], 0.4).replace(old, new), device="reference")


POINT = {"type": "point", "energy_kev": 14.4, "width_um": 800}
SLIT = {"type": "slit", "position_m": 50, "width_um": 300}


@pytest.mark.parametrize(("radius", "reason"), [(97.6, "too far"), (130, "does not converge")])
def test_a_collimated_or_diverging_beam_has_no_focus(radius, reason, caplog):
    lens = {"type": "cartridge", "position_m": 30, "material": "Be", "radius_um": radius}
    elements = [lens | {"aperture_um": 800, "frame_blocks": True}, SLIT]
    figures = solve(POINT, elements, 55, scan=41).figures
    assert np.isnan(figures["best_focus_m"]) and reason in caplog.text
    assert figures["grid_points"] == solve(POINT, elements, 55).figures["grid_points"]


def test_the_default_screen_resolves_a_focus_in_a_wide_halo(caplog):
    source = {"type": "gaussian", "energy_kev": 12, "size_um": 1}
    lens = TEN | {"position_m": 60, "aperture_um": 100, "offset_um": 0.9}
    result = solve(source, [lens], 61.0754)
    assert result.intensity.max() == pytest.approx(result.figures["gain"], rel=0.01)
    assert not caplog.text
    solve(source, [lens], {"position_m": 61.0754, "points": 101})
    assert "miss the peak" in caplog.text


@pytest.mark.parametrize(
    ("name", "formula", "density"),
    [
        ("SU8", "C87H118O16", 1.2),
        ("su-8", "C87H118O16", 1.2),
        ("PMMA", "C5H8O2", 1.19),
        ("PS", "C8H8", 1.06),
    ],
)
def test_lens_materials_by_name(name, formula, density):
    source = PLANE | {"width_um": 200}
    by_name = solve(source, [TEN | {"material": name}], 1).figures
    assert (
        by_name == solve(source, [TEN | {"material": formula, "density_g_cm3": density}], 1).figures
    )


def test_text_that_names_a_file_points_to_the_reader():
    with pytest.raises(beamcl.DataError, match="read_fresnel1d"):
        solve(PLANE, [TEN | {"aperture_um": 100, "figure_error_um": "errors.txt"}], 1)

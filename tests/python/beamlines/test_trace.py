"""Traced beamlines against optics' formulas, and against figures from shadow4, SRW and xrt."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from lens_scans import warnings_of_beamcl
from running import ROOT, refusal, run
from scipy import integrate, special

import beamcl

KB_PAIR = ROOT / "examples/kb_pair.toml"
METRE_KEV = 1.2398419843320026e-9
BERYLLIUM = {"delta": 6.96076e-6, "attenuation_per_m": 299.34}


def trace(source, *elements, screen=None, rays=200_000, **settings):
    tables = {"source": {"type": "geometric", "energy_kev": 8} | source, "screen": screen or {}}
    return beamcl.trace(beamline=tables | {"element": elements}, rays=rays, **settings)


def power_of(rays):
    return (rays[:, 6:9] ** 2).sum(1) + (rays[:, 15:18] ** 2).sum(1)


def test_the_kb_pair_gives_shadow4s_figures():
    result = beamcl.trace(**beamcl.io.read_trace(KB_PAIR))
    figures = result.figures
    assert figures["transmission"] == pytest.approx(0.591, rel=0.005)
    assert (figures["rms_x_m"], figures["rms_z_m"]) == pytest.approx((179.3e-9, 60e-9), rel=0.005)
    assert figures["fwhm_z_m"] == pytest.approx(2.355 * 60e-9, rel=0.02)
    x, slope = result.screen_rays[:, [0, 3]].T
    waist = 50.6 - np.cov(x, slope)[0, 1] / slope.var()
    assert figures["best_focus_x_m"] == pytest.approx(waist, abs=2e-6) and abs(waist - 50.6) < 1e-4
    assert result.intensity.sum() == pytest.approx(figures["transmission"], rel=1e-3)
    assert result.footprints[1].sum() == pytest.approx(figures["transmission"], rel=0.02)
    assert result.caustic_rms.min(axis=1) == pytest.approx((179.3e-9, 60e-9), rel=0.02)


@pytest.mark.parametrize(
    "mirrors",
    [
        [{"shape": "ellipse", "p_m": 30, "q_m": 2, "deflects": "left"}],
        [{"shape": "parabola", "p_m": 30}, {"shape": "parabola", "q_m": 2, "deflects": "down"}],
    ],
    ids=["ellipsoid", "paraboloids"],
)
def test_single_precision_keeps_the_paths_to_a_focus_equal(mirrors):
    common = {"type": "mirror", "position_m": 30, "grazing_angle_mrad": 4, "focuses_both": True}
    mirrors = [common | each for each in mirrors]
    result = trace({"fan_urad": 20}, *mirrors, screen={"position_m": 32}, rays=5000)
    assert max(result.figures["rms_x_m"], result.figures["rms_z_m"]) < 1e-9
    assert np.ptp(result.screen_rays[:, 12]) < 0.005 * METRE_KEV / 8
    assert result.figures["transmission"] == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize(("kev", "expected"), [(8, 0.940), (12.4, 0.949), (25, 0.126)])
def test_rhodium_reflects_as_in_xrt(kev, expected):
    mirror = {"type": "mirror", "shape": "plane", "grazing_angle_mrad": 3, "coating": "Rh"}
    result = trace({"energy_kev": kev}, mirror | {"density_g_cm3": 12.41}, rays=1000)
    assert result.figures["transmission"] == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(("deflects", "width"), [("up", 37.0e-6), ("left", 32.6e-6)])
def test_silicon_reflects_as_in_xrt(deflects, width):
    axis = "z" if deflects == "up" else "x"
    crystal = {"type": "crystal", "deflects": deflects}
    result = trace({f"fan_{axis}_urad": 150}, crystal, screen={"position_m": 1}, rays=10**6)
    assert result.figures[f"fwhm_{axis}_m"] == pytest.approx(width, rel=0.02)
    assert abs(result.figures[f"mean_{axis}_m"]) < 3e-6
    if deflects == "up":
        assert power_of(result.screen_rays).max() == pytest.approx(0.940, rel=0.01)


def test_a_monochromator_passes_the_darwin_width():
    source = {"bandwidth": 1e-3, "band_shape": "flat", "flux": 1e12}
    crystals = [{"type": "crystal", "deflects": side} for side in ("up", "down")]
    figures = trace(source, *crystals).figures
    width = 37e-6 / np.tan(np.radians(14.3084))
    assert figures["fwhm_energy_kev"] / 8 == pytest.approx(width, rel=0.1)
    assert figures["photons_per_s"] == pytest.approx(0.8 * 1e15 * width, rel=0.1)


def test_an_asymmetric_crystal_widens_the_beam_and_conserves_its_phase_space():
    source = {"width_z_um": 100, "fan_z_urad": 1}
    rays = trace(source, {"type": "crystal", "asymmetry_rad": 0.1}, rays=5000).screen_rays
    bragg = np.radians(14.3084)
    factor = np.sin(bragg + 0.1) / np.sin(bragg - 0.1)
    assert np.ptp(rays[:, [2, 5]], axis=0) == pytest.approx([1e-4 * factor, 1e-6 / factor], 5e-3)


def test_a_grating_follows_its_equation():
    grating = {"type": "grating", "lines_per_mm": 600, "cff": 2.25, "efficiency": 0.1}
    result = trace({"energy_kev": 1, "bandwidth": 0.01}, grating, rays=2000)
    rays, kick = result.screen_rays, 6e5 * METRE_KEV
    angles = np.linspace(1e-3, 0.1, 10**6)
    incoming = angles[
        abs(np.cos(angles) - np.sqrt(1 - (2.25 * np.sin(angles)) ** 2) - kick).argmin()
    ]
    leaving = np.arccos(np.cos(incoming) - 6e5 * 2e-2 * np.pi / rays[:, 10])
    assert rays[:, 5] == pytest.approx(leaving - np.arccos(np.cos(incoming) - kick), abs=2e-8)
    assert result.figures["transmission"] == pytest.approx(0.1, rel=1e-5)


@pytest.mark.parametrize(
    "element",
    [{"type": "grating", "lines_per_mm": 600, "cff": 2}, {"type": "crystal", "asymmetry_rad": 0.1}],
    ids=lambda element: element["type"],
)
def test_an_elements_own_energy_follows_the_axis(element):
    tuned = element | {"energy_kev": 8.08}
    result = trace({"energy_kev": [7.9, 8.08]}, tuned, screen={"position_m": 10}, rays=4000)
    rays = result.screen_rays
    upper = rays[rays[:, 10] > 2e-2 * np.pi * 8 / METRE_KEV]
    assert len(upper) > 1000 and abs(upper[:, 2]).max() < 1e-7 and power_of(upper).min() > 0.8


def test_a_narrow_focus_is_measured_in_a_wide_halo():
    lenses = {"type": "cartridge", "position_m": 50, "count": 10, "pitch_m": 0, "radius_um": 50}
    lenses |= {"aperture_um": 400} | BERYLLIUM
    image = 1 / (20 * BERYLLIUM["delta"] / 50e-6 - 1 / 50)
    result = trace({"size_um": 5, "divergence_urad": 5}, lenses, screen={"position_m": 50 + image})
    assert result.x[1] - result.x[0] > 1e-6
    assert result.figures["fwhm_x_m"] == pytest.approx(2.355 * 5e-6 * image / 50, rel=0.05)


def test_few_strong_rays_among_many_weak_ones_are_reported():
    crystal = {"type": "crystal", "reflection": [3, 3, 3]}
    with warnings_of_beamcl() as warnings:
        figures = trace({"bandwidth": 0.1, "band_shape": "flat"}, crystal, rays=10**5).figures
    assert figures["arriving_rays"] > 90000 and figures["effective_rays"] < 50
    assert "rays carry the light" in warnings[0]


def test_listed_energies_keep_their_side_of_an_edge():
    copper = {"type": "filter", "material": "Cu", "thickness_um": 10}
    each = [trace({"energy_kev": kev}, copper, rays=1000).figures for kev in (8, 8.978, 24)]
    together = trace({"energy_kev": [8, 8.978, 24]}, copper).figures["transmission"]
    assert together == pytest.approx(np.mean([one["transmission"] for one in each]), rel=0.002)


def test_an_undulator_through_lenses_has_srws_flux():
    machine = {"electron_gev": 6, "current_a": 0.2, "period_mm": 18, "periods": 138, "k": 1.85108}
    source = {"type": "undulator", "energy_kev": 7} | machine
    slit = {"type": "slit", "position_m": 36}
    middle, with_ends = (
        trace(source | {"end_poles": ends}, slit | {"width_mm": 0.1}, rays=4 * 10**6).figures[
            "flux"
        ]
        for ends in (False, True)
    )
    assert with_ends / 0.01 == pytest.approx(5.903e15, rel=0.01)
    # The X-Ray Data Booklet's flux on the axis, in 1 mrad^2.
    stretch = 1 + 1.85108**2 / 2
    bessels = np.subtract(*special.jv([0, 1], 1.85108**2 / (4 * stretch)))
    booklet = 1.744e14 * 138**2 * 6**2 * 0.2 * (1.85108 * bessels / stretch) ** 2
    assert middle / 0.01 == pytest.approx(booklet / 36**2, rel=0.01)
    lenses = {"type": "cartridge", "count": 4, "pitch_m": 0, "radius_um": 200, "web_um": 30}
    lenses |= {"aperture_mm": 1} | BERYLLIUM
    figures = trace(source, slit | {"width_mm": 0.5}, lenses, screen={"position_m": 40}).figures
    assert figures["flux"] == pytest.approx(9.29e14, rel=0.02)
    assert figures["best_focus_z_m"] == pytest.approx(39.98959, abs=0.005)


def test_a_bending_magnet_has_schwingers_flux_and_polarisation():
    machine = {"electron_gev": 3, "current_a": 0.3, "field_t": 1.4, "fan_x_mrad": 1}
    result = trace({"type": "bending-magnet"} | machine, rays=50000)
    y = 8 / (0.665 * 9 * 1.4)
    tail = integrate.quad(lambda x: special.kv(5 / 3, x), y, np.inf)[0]
    assert result.figures["flux"] == pytest.approx(2.457e13 * 3 * 0.3 * y * tail, rel=0.005)
    horizontal = (result.screen_rays[:, 6:9] ** 2).sum(1).mean()
    assert horizontal == pytest.approx((1 + special.kv(2 / 3, y) / tail) / 2, rel=0.005)


def test_a_wide_band_holds_the_photons_of_its_spectrum():
    machine = {"electron_gev": 3, "current_a": 0.5, "field_t": 1.4, "fan_x_mrad": 1}
    source = {"type": "bending-magnet", "energy_kev": 20, "bandwidth": 0.5} | machine
    lowest, highest = np.array([15, 25]) / (0.665 * 9 * 1.4)
    tails = integrate.dblquad(lambda x, _: special.kv(5 / 3, x), lowest, highest, lambda y: y, 50)
    photons = trace(source, rays=2000).figures["photons_per_s"]
    assert photons == pytest.approx(2.457e16 * 3 * 0.5 * tails[0], rel=0.005)


def test_a_file_of_fresnel1d_is_traced_along_both_axes():
    beamline = beamcl.io.read_trace(ROOT / "examples/ten_beryllium_lenses.toml")
    rays, waves = beamcl.trace(**beamline).figures, beamcl.fresnel1d(**beamline).figures
    assert rays["transmission"] * np.exp(-300e-6 * 207.7) == pytest.approx(
        waves["transmission"] ** 2, rel=0.03
    )
    assert rays["best_focus_x_m"] == pytest.approx(waves["best_focus_m"], rel=1e-4)


@pytest.mark.parametrize(
    ("element", "passed"),
    [
        ({"type": "slit", "width_x_mm": 0.5, "high_z_mm": 0.25}, 0.375),
        ({"type": "stop", "width_mm": 0.5, "shape": "ellipse"}, 1 - np.pi / 16),
        ({"type": "filter", "thickness_mm": 2} | BERYLLIUM, np.exp(-0.59868)),
        ({"type": "zone-plate", "diameter_mm": 1, "outer_zone_nm": 50}, 1 / (4 * np.pi)),
        ({"type": "ideal-lens", "focal_length_m": -2}, 1),
    ],
    ids=lambda value: value["type"] if isinstance(value, dict) else "",
)
def test_transmissions(element, passed):
    figures = trace({"width_mm": 1}, element).figures
    assert figures["transmission"] == pytest.approx(passed, rel=0.006)
    if element["type"] == "zone-plate":
        assert figures["best_focus_x_m"] == pytest.approx(1e-3 * 50e-9 * 8 / METRE_KEV, rel=1e-4)


def test_named_files_give_heights_and_a_map():
    along = np.linspace(-0.1, 0.1, 41)
    np.savetxt("heights.txt", 1e9 * along**2 / (2 * 2000))
    np.save("prism.npy", np.tile([0.0, 100, 200], (2, 1)))
    Path("beamline.toml").write_text("""
        source = {type = "plane", energy_kev = 7, width_mm = 0.2}
        screen.position_m = 1
        [[element]]
        type = "object"
        thickness_um = "prism.npy"
        pixel_mm = 1
        delta = 1e-5
        [[element]]
        type = "mirror"
        shape = "plane"
        grazing_angle_mrad = 3
        length_m = 0.2
        heights_nm = "heights.txt"
    """)
    figures = beamcl.trace(**beamcl.io.read_trace("beamline.toml"), rays=20000).figures
    assert figures["best_focus_z_m"] == pytest.approx(2000 * 3e-3 / 2, rel=1e-3)
    assert figures["mean_x_m"] == pytest.approx(-1e-6, abs=1e-6)


def test_a_height_files_positions_and_unit_count():
    along = np.linspace(1, -1, 801)
    along = 100 * (along + along**3) / 2
    table = np.transpose([along, 1e3 * along**2 / (2 * 2000)])
    text = """
        source = {type = "plane", energy_kev = 7, width_mm = 0.2}
        [[element]]
        type = "mirror"
        shape = "plane"
        grazing_angle_mrad = 3
        length_m = 0.2
        heights_nm = "heights.txt"
    """

    def read(header, text):
        np.savetxt("heights.txt", table, header=header)
        Path("beamline.toml").write_text(text)
        return beamcl.io.read_trace("beamline.toml")

    figures = beamcl.trace(**read("x[mm] height[nm]", text), rays=20000).figures
    assert figures["best_focus_z_m"] == pytest.approx(2000 * 3e-3 / 2, rel=1e-3)
    with pytest.raises(beamcl.Error, match="must be heights_m"):
        read("x[m] height[m]", text)
    with pytest.raises(beamcl.Error, match="span 200, but the mirror is 0.4 m long"):
        read("x height", text.replace("length_m = 0.2", "length_m = 0.4"))


def command(*arguments, **how):
    return json.loads(run("beamcl", "trace", *arguments, "--json", "--force", **how).stdout)


def test_ranks_trace_the_same_rays():
    images = []
    for ranks, seed in (0, 0), (3, 0), (0, 1):
        summary = command(KB_PAIR, "-o", "rays.h5", "--rays", 100_001, "--seed", seed, ranks=ranks)
        with h5py.File("rays.h5") as file:
            images.append(file["entry/screen/data"][()])
        assert summary["rays"] == 100_001
    assert np.array_equal(images[0], images[1]) and not np.array_equal(images[0], images[2])


@pytest.mark.parametrize(("name", "unit"), [("rays.h5", ""), ("rays.dat", ", unit_m = 1")])
def test_saved_rays_are_a_source_and_feed_fresnel2d(name, unit):
    first = command(KB_PAIR, "-o", name, "--rays", 3000, "--png", "rays.png", "--verify")
    Path("on.toml").write_text(f'source = {{type = "file", energy_kev = 8, file = "{name}"{unit}}}')
    second = command("on.toml", "-o", "on.h5")
    assert second["rays"] == first["arriving_rays"] and second["transmission"] == pytest.approx(1)
    assert second["rms_x_m"] == pytest.approx(first["rms_x_m"], rel=1e-5)
    for key, words in ("bandwidth = 0.01", "give one energy"), ("unit_cm = 1", "are in metres"):
        Path("on.toml").write_text(
            f'source = {{type = "file", energy_kev = 8, file = "{name}", {key}}}'
        )
        assert unit or words in refusal("trace", "on.toml", "-o", "no.h5", program="beamcl")
    assert beamcl.io.read_fresnel2d(name).rays.shape == (second["rays"], 18)


def test_lost_rays_are_traced_to_their_element():
    with warnings_of_beamcl() as warnings:
        slits = [{"type": "slit", "width_mm": 1, "offset_x_mm": offset} for offset in (0, 5)]
        assert trace({"size_um": 1}, *slits, rays=999).figures["transmission"] == 0
    assert warnings == ["no ray reaches the screen: none passes the element on line 4"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("q_m = 0.3", "", "line 23: an ellipse needs p and q"),
        ('"right"', '"rihgt"', 'line 28: unknown deflects "rihgt"; did you mean "right"'),
        ("length_m", "length", "line 17: length needs a unit"),
        ('deflects = "up"', 'coating = "Xx"', "line 18: unknown material"),
        ("[screen]", "[energy_scan]", "only fresnel1d scans the energy"),
    ],
)
def test_a_mistake_is_reported_with_its_line(old, new, words):
    Path("wrong.toml").write_text(KB_PAIR.read_text().replace(old, new))
    assert words in refusal("trace", "wrong.toml", "-o", "out.h5", program="beamcl")

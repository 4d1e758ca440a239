"""calibrate finds measured and simulated geometries, and says when it cannot."""

import json
from pathlib import Path

import fabio
import numpy as np
import powders
import pyFAI
import pytest
from lens_scans import warnings_of_beamcl
from powders import expose, flat_detector, placed, random_powder
from running import refusal, run

import beamcl

DETECTOR = flat_detector((407, 387))


def usual(calibrant="CeO2", wavelength=0.4e-10, direct=0.07, **more):
    return expose(placed(DETECTOR, wavelength, direct, (150.3, 210.8), 12, 40), calibrant, **more)


def calibrate(scan, **changes):
    with warnings_of_beamcl() as warnings:
        result = beamcl.calibrate(scan.image, **scan.settings | changes)
    return result, warnings


def command(*arguments):
    done = run("beamcl", "calibrate", *arguments, "-o", "out.poni", "--json")
    return json.loads(done.stdout), pyFAI.load("out.poni")


def ring_offsets(geometry, image, calibrant, sectors, rings):
    """The root mean square of the first rings' centroids in each sector, in pixels."""
    angles = powders.angles_of(geometry, image.shape)
    rate = np.hypot(*np.gradient(angles))
    chi = geometry.center_array(image.shape, unit="chi_rad") % (2 * np.pi)
    found = []
    for ring in powders.ring_angles(calibrant, geometry.wavelength)[:rings]:
        near = (abs(angles - ring) < 4 * rate) & (image > 0)
        if near.sum() < 300:
            continue
        offsets, values, turns = ((angles - ring) / rate)[near], image[near], chi[near]
        sector = np.minimum(sectors * (turns - turns.min()) // np.ptp(turns), sectors - 1)
        for own in (sector == number for number in range(sectors)):
            if np.histogram(offsets[own], 32, (-4, 4))[0].min() < 3:
                continue
            bins = (4 * offsets[own] + 16).astype(int)
            places, profile = (
                np.bincount(bins, each[own]) / np.bincount(bins) for each in (offsets, values)
            )
            profile -= np.interp(places, places[[1, -2]], [profile[:3].mean(), profile[-3:].mean()])
            found.append(profile @ places / profile.sum())
    assert len(found) >= 5 * sectors
    return np.sqrt(np.mean(np.square(found)))


@pytest.mark.parametrize(
    ("name", "calibrant"),
    [
        ("ceo2_pilatus1m_tif", "CeO2"),
        ("ceo2_pilatus2m_cbf", "CeO2"),
        ("lab6_pilatus100k_tilted", "LaB6"),
    ],
)
def test_measured_images_fit_as_well_as_by_their_owners(powder, name, calibrant):
    path, owners = (
        next((powder / name).glob("image.*")),
        pyFAI.load(str(powder / name / "geometry.poni")),
    )
    options = "--calibrant", calibrant, "--wavelength", owners.wavelength, "--png", "out.png"
    summary, found = command(path, *options)
    image = fabio.open(path).data
    for sectors, rings in (1, 10), (4, 20):
        ours, theirs = (
            ring_offsets(each, image, calibrant, sectors, rings) for each in (found, owners)
        )
        assert ours <= max(theirs, 0.1)
    # The small detector sees only short arcs, which place it less surely.
    doubts = ["placed only to" in warning for warning in summary["warnings"]]
    assert doubts == ([True] if "100k" in name else [])
    assert found.dist == summary["distance"] == pytest.approx(owners.dist, rel=1e-3)
    assert Path("out.png").stat().st_size > 20000


def test_one_ring_is_refused(powder):
    image = powder / "lab6_pilatus300kw_tif/image.tif"
    options = "--calibrant", "LaB6", "--energy", 14, "-o", "out.poni"
    assert "only one ring" in refusal("calibrate", image, *options, program="beamcl")


@pytest.mark.parametrize("count", [5, pytest.param(100, marks=pytest.mark.long)])
def test_random_geometries_are_found_and_none_is_wrong_unawares(count):
    found = 0
    for seed in range(100, 100 + count):
        scan = random_powder(seed)
        try:
            result, warnings = calibrate(scan)
        except beamcl.DataError:
            continue
        error = scan.error_of(result.figures)
        assert error < 0.1 or warnings, seed
        assert error < 4 * result.figures["uncertainty_pixels"], seed
        found += error < 0.1
    assert found >= 0.98 * count


def test_the_uncertainties_are_those_of_repeated_exposures():
    scans = [usual(seed=seed, grain_spacing=4) for seed in range(8)]
    figures = [calibrate(scan)[0].figures for scan in scans]
    truth = scans[0].truth
    for name, true in zip(powders.POSE, truth.param, strict=False):
        errors = [(own[name] - true) / own[f"{name}_uncertainty"] for own in figures]
        assert 0.3 < np.sqrt(np.mean(np.square(errors))) < 2.5, name


@pytest.mark.parametrize("name", powders.NAMES)
def test_the_rings_of_each_lattice_are_pyfais(name):
    scan = usual(name, *((1e-10, 0.8) if name == "AgBh" else ()))
    angles = np.radians(calibrate(scan)[0].ring_angles)
    wanted = powders.ring_angles(name, scan.truth.wavelength)[:14]
    np.testing.assert_allclose(angles[: len(wanted)], wanted, rtol=1e-5)


@pytest.mark.parametrize(
    ("true", "given"), [("CeO2", "Si"), ("Si", "CeO2"), ("CeO2", "LaB6"), ("LaB6", "Cr2O3")]
)
def test_another_calibrant_is_named(true, given):
    with pytest.raises(beamcl.DataError, match=f"those of {true}, not of {given}"):
        calibrate(usual(true), calibrant=given)


def test_a_wrong_wavelength_is_noticed_or_refined():
    scan = usual(direct=0.05)
    with pytest.raises(beamcl.DataError, match="check the wavelength"):
        calibrate(scan, wavelength=0.42e-10)
    for wrong in (0.402e-10, 0.405e-10):
        assert "fit better at a wavelength" in calibrate(scan, wavelength=wrong)[1][-1]
    result, warnings = calibrate(scan, wavelength=0.41e-10, refine_wavelength=True)
    assert not warnings and result.figures["wavelength"] == pytest.approx(0.4e-10, rel=3e-4, abs=0)


def test_known_distances_fix_the_wavelength():
    """At such small angles one image cannot tell it from the distance."""
    distances = 0.3, 0.4, 0.55
    for i, direct in enumerate(distances):
        np.save(f"{i}.npy", usual("LaB6", 0.2e-10, direct, seed=i).image)
    stage = [direct - 0.013 for direct in distances]
    options = "--calibrant", "lab6", "--wavelength", 0.203e-10, "--pixel-size", 172e-6
    summary, _ = command("0.npy", "1.npy", "2.npy", *options, "--distance", *stage)
    assert summary["wavelength"] == pytest.approx(0.2e-10, rel=1e-4, abs=0)
    assert pyFAI.load("out_3.poni").getFit2D()["directDist"] == pytest.approx(550, rel=1e-4)


@pytest.mark.parametrize("error", [0, 1e-4])
def test_wide_rings_check_the_stage(error):
    scans = [usual("LaB6", 0.5e-10, direct, seed=1) for direct in (0.05, 0.09)]
    with warnings_of_beamcl() as warnings:
        images = np.stack([scan.image for scan in scans])
        beamcl.calibrate(images, **scans[0].settings, distance=[0.05, 0.09 + error])
    assert ["the rings alone" in each for each in warnings] == [True] * (error > 0)


@pytest.mark.parametrize(
    "image", [np.zeros((99, 99)), np.random.default_rng(0).poisson(9, (200, 300))]
)
def test_an_image_without_rings_is_refused(image):
    with pytest.raises(beamcl.DataError, match="no rings"):
        beamcl.calibrate(image, **usual().settings)


def test_a_vague_tilt_is_held_at_zero():
    scan = expose(placed(DETECTOR, 1e-10, 1.0, (200.2, 180.7)), "AgBh", width=2, height=60)
    result, warnings = calibrate(scan)
    assert "square to the beam" in warnings[0] or abs(result.figures["rot1"]) < 0.02
    held, warnings = calibrate(scan, no_tilt=True)
    assert (held.figures["rot1"], held.figures["rot2"]) == (0, 0)
    assert scan.error_of(held.figures) < 0.1


def test_a_list_of_spacings_and_an_earlier_geometry_that_is_wrong():
    detector = flat_detector((407, 387), (150e-6, 172e-6), orientation=2)
    scan = expose(placed(detector, 0.4e-10, 0.07, (150, 210), 12, 40), "Ni")
    placed(detector, 0.4e-10, 0.11, (330, 40)).save("old.poni")
    np.save("image.npy", scan.image - 20.0)
    spacings = Path(pyFAI.__file__).parent / "resources/calibration/Ni.D"
    summary, found = command("image.npy", "--calibrant", spacings, "--poni", "old.poni")
    assert scan.error_of(found) < 0.05 and found.detector.orientation == 2
    assert summary["rms_pixels"] < 0.1 and summary["rings"] >= 4


def test_parallax_and_a_distortion_are_taken_into_account():
    truth = placed(DETECTOR, wavelength := 12.398419843e-10 / 20, 0.04, (150, 210), 12, 40)
    truth.enable_parallax(True, "Si", 1e-3)
    scan = expose(truth, "LaB6")
    plain = beamcl.Integrator.from_calibration(calibrate(scan)[0])
    result = calibrate(scan, parallax=True, sensor="Si", sensor_thickness=1e-3)[0]
    corrected = beamcl.Integrator.from_calibration(result)
    assert corrected.wavelength == wavelength
    assert abs(corrected.dist - truth.dist) < 5e-6 < 1e-4 < abs(plain.dist - truth.dist)
    # Pixels that all lie three columns further than they seem to.
    shifts = {
        "displacement_x": np.full(DETECTOR.shape, 3.0),
        "displacement_y": np.zeros(DETECTOR.shape),
    }
    moved = calibrate(scan, **shifts)[0].figures["poni2"] - plain.poni2
    assert moved == pytest.approx(3 * 172e-6, rel=0.01)


@pytest.mark.parametrize(
    ("options", "status", "reason"),
    [
        ("--energy 30 --pixel-size 1e-4", 2, "calibrant is missing"),
        ("--calibrant CeO3 --energy 30 --pixel-size 1e-4", 2, "CeO2"),
        ("--calibrant Si --pixel-size 1e-4", 2, "wavelength is missing"),
        ("--calibrant Si --energy 30", 2, "pixel size is missing"),
        ("--calibrant Si --energy 30 --wavelength 1e-10 --pixel-size 1e-4", 2, "not both"),
        (
            "--calibrant Si --energy 30 --pixel-size 1e-4 --distance 0.1 0.2",
            2,
            "each of the 1 images",
        ),
        ("--calibrant Si --energy 0.5 --pixel-size 1e-4", 2, "fewer than two rings"),
        ("--calibrant bad.D --energy 30 --pixel-size 1e-4", 1, "angstroms"),
    ],
)
def test_what_is_missing_or_wrong_is_named(options, status, reason):
    np.save("image.npy", np.ones((64, 64)))
    Path("bad.D").write_text("3.1e-10\n2.7e-10\n")
    arguments = "calibrate", "image.npy", *options.split(), "-o", "out.poni"
    assert reason in refusal(*arguments, program="beamcl", status=status)


def test_the_default_output_is_a_poni_file():
    np.save("rings.npy", usual(direct=0.05).image)
    options = "--calibrant", "CeO2", "--wavelength", 0.4e-10, "--pixel-size", 172e-6
    run("beamcl", "calibrate", "rings.npy", *options)
    found = pyFAI.load("rings_calibrate.poni")
    assert found.getFit2D()["directDist"] == pytest.approx(50, rel=1e-3)

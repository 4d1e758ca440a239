"""mask finds what was put into a powder image, and leaves its rings alone."""

import fabio
import numpy as np
import pyFAI
import pytest
from lens_scans import warnings_of_beamcl
from PIL import Image
from powders import expose, flat_detector, placed
from running import run

import beamcl

SHAPE = (407, 387)
TRUTH = placed(flat_detector(SHAPE), 0.4e-10, 0.07, (150.3, 210.8), 5, 40)
GEOMETRY = {"fit2d": [70, 210.8, 150.3, 5, 40], "pixel1": 172e-6}
ROWS, COLUMNS = np.indices(SHAPE)
GAP, HOT, SHADOW, SPOT = 2, 3, 4, 5


@pytest.mark.parametrize("background", [3, 400])
@pytest.mark.parametrize("gain", [1, 17.5])
def test_each_flaw_is_found_for_what_it_is(background, gain):
    image = expose(TRUTH, "CeO2", background=background, beamstop=18).image
    # The first two lie on rings.
    spots = [(150, 263), (235, 210), (300, 77), (40, 330)]
    for row, column in spots:
        spot = (3000 + 10 * background) * np.exp(-((ROWS - row) ** 2 + (COLUMNS - column) ** 2) / 5)
        image += np.random.default_rng(row).poisson(spot)
    hot = (20, 333, 371), (31, 190, 5)
    image[hot] = 60 * (background + 20)
    image[195:212] = 0
    reasons = beamcl.mask(gain * image, **GEOMETRY).reasons
    assert (reasons[195:212] == GAP).all() and (reasons[hot] == HOT).all()
    assert all(
        (reasons[row - 2 : row + 3, column - 2 : column + 3] == SPOT).all() for row, column in spots
    )
    lit = [expose(TRUTH, "CeO2", height=0, background=1e6, beamstop=size).image for size in (18, 0)]
    share = lit[0] / lit[1]
    assert np.mean(reasons[share < 0.5] > 0) > 0.99
    assert np.mean(reasons[(share > 0.99) & (image > 0)] > 0) < 0.015


@pytest.mark.parametrize("background", [0.3, 30, 3000])
def test_a_clean_polarised_image_is_left_alone(background):
    near = placed(flat_detector(SHAPE), 1e-10, 0.025, (150.3, 210.8))
    mean = expose(near, "LaB6", height=1e7, background=1e6).image / 1e6 * background
    image = np.random.default_rng(0).poisson(mean * near.polarization(SHAPE, 0.99))
    result = beamcl.mask(image, fit2d=[25, 210.8, 150.3, 0, 0], pixel1=172e-6)
    assert result.mask.mean() < 0.002, result.figures


def test_without_a_geometry_it_says_what_it_leaves():
    image = expose(TRUTH, "CeO2", gaps=True).image
    image[9, 9] = 10000
    with warnings_of_beamcl() as warnings:
        mask = beamcl.mask(image).mask
    assert "need a geometry" in warnings[0]
    np.testing.assert_array_equal(mask, (image < 0) | (image == 10000))


def test_pyfai_and_dioptas_read_its_files(powder):
    folder = powder / "ceo2_pilatus1m_tif"
    for name in ("mask.edf", "mask.mask"):
        options = "--poni", folder / "geometry.poni", "--png", f"{name}.png"
        run("beamcl", "mask", folder / "image.tif", *options, "-o", name)
    mask, image = fabio.open("mask.edf").data, fabio.open(folder / "image.tif").data
    np.testing.assert_array_equal(np.array(Image.open("mask.mask"))[::-1], mask)
    assert mask[image < 0].all() and mask[520:540, 477:497].all() and mask[548:556, 640:660].all()
    assert mask[image >= 0].mean() < 0.08
    geometry = pyFAI.load(str(folder / "geometry.poni"))
    assert geometry.integrate1d(image, 100, mask=mask).count.sum() == pytest.approx(
        (mask == 0).sum(), rel=1e-3
    )


def test_grains_are_reported_or_kept(powder):
    folder = powder / "ceo2_pilatus1m_tif"
    job = "beamcl", "mask", folder / "image.tif", "--poni", folder / "geometry.poni"
    assert "of the light in the rings" in run(*job, "-o", "all.npy").stderr
    assert "warning" not in run(*job, "--keep-spots", "-o", "mask.npy").stderr
    image, geometry = fabio.open(folder / "image.tif").data, pyFAI.load(str(job[-1]))
    whole, masked = (
        geometry.integrate1d(image, 200, mask=mask, method="no_histogram").intensity
        for mask in (image < 0, np.load("mask.npy"))
    )
    peaks = np.argsort(whole)[-5:]
    np.testing.assert_allclose(masked[peaks], whole[peaks], rtol=0.05)


def test_a_subtracted_dark_is_noticed():
    image = np.random.default_rng(0).poisson(9, SHAPE) - 8
    with warnings_of_beamcl() as warnings:
        beamcl.mask(image, keep_spots=True, keep_shadows=True)
    assert "keep_negative" in warnings[0]


def test_azint_takes_the_default_output_and_names_a_second_mask():
    image = np.ones(SHAPE, "int32")
    image[9, 9] = 10000
    np.save("image.npy", image)
    np.save("none.npy", 0 * image)
    run("beamcl", "mask", "image.npy")
    geometry = "--distance", 0.1, "--pixel1", 1e-4, "--no-solid-angle"
    masks = "--mask", "none.npy", "--mask", "image_mask.h5"
    done = run("beamcl", "azint", "image.npy", *geometry, *masks, "-o", "curve.xy")
    assert "only image_mask.h5 is used" in done.stderr
    assert np.loadtxt("curve.xy")[:, 1].max() == pytest.approx(1)

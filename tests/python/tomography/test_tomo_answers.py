"""Tomography against measured data, exact phantoms and other programs."""

import numpy as np
import phantoms
import pytest
from scipy import ndimage

import beamcl

METHODS = pytest.mark.parametrize("method", ["fourier", "fbp"])
WITH_GOLD = pytest.mark.parametrize("device", [None, "reference"])
HALF_TURN = np.arange(180.0)


def relative(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def slice_of(sinogram, angles=HALF_TURN, **options):
    return beamcl.tomo(sinogram, angles, line_integrals=True, **options).volume[0]


@WITH_GOLD
@pytest.mark.parametrize(("method", "limit"), [("fourier", 0.10), ("fbp", 0.05)])
def test_tooth(tomograms, device, method, limit):
    scan = beamcl.io.read_tomo(tomograms / "tooth/tooth.h5")
    expected = np.load(tomograms / "tooth/expected_row0_iradon.npy")
    found = beamcl.tomo(**scan, center=296, size=385, method=method, device=device).volume[0]
    assert relative(found, expected) <= limit
    assert relative(*(ndimage.gaussian_filter(image, 2) for image in (found, expected))) <= 0.01


@pytest.mark.parametrize("unlit", [0, 10, 20, 40])
def test_tooths_centre_is_found_even_between_slits(tomograms, unlit, caplog):
    scan = beamcl.io.read_tomo(tomograms / "tooth/tooth.h5")
    random = np.random.default_rng(0)
    shadow = np.r_[:unlit, 640 - unlit : 640]
    for frames in (scan.projections, scan.flats):
        dark = np.broadcast_to(scan.darks.mean(0), frames.shape)[..., shadow]
        frames[..., shadow] = random.normal(dark, scan.darks.std(0).mean())
    result = beamcl.tomo(**scan, center="auto", size=8, device="reference")
    assert result.figures["center"] == pytest.approx(296, abs=0.5)
    assert "--center" not in caplog.text


def test_a_doubtful_centre_is_reported(caplog):
    angles = np.arange(360) / 2
    lines = phantoms.project(angles, 512, 270.3, [(0, 0, 100, 2e-4)])
    counts = np.random.default_rng(0).poisson(3e3 * np.exp(-lines)[:, None].repeat(2, axis=1))
    beamcl.tomo(counts, angles, flats=np.full((2, 512), 3e3), size=8, device="reference")
    assert "too little to place the axis" in caplog.text


def test_a_full_turn_off_the_middle_suggests_half_acquisition(caplog):
    angles = np.arange(0, 360, 2)
    slice_of(phantoms.project(angles, 61, 22), angles, center=22, device="reference")
    assert "more than 22 pixels from it needs --half-acquisition" in caplog.text


@WITH_GOLD
def test_diamond_transmission(tomograms, device):
    folder = tomograms / "diamond_k11"
    scan = beamcl.io.read_tomo(folder / "k11-18014.nxs")
    assert (len(scan.projections), len(scan.flats), len(scan.darks)) == (3001, 100, 100)
    assert scan.angles[[0, -1]] == pytest.approx([89.995, 269.995], abs=1e-3)
    found = beamcl.tomo(**scan, stop_at="transmission", device=device).transmission[11, ::10]
    assert abs(found - np.load(folder / "expected_transmission_row11_every10.npy")).max() < 1e-5


@METHODS
@WITH_GOLD
@pytest.mark.parametrize("columns", [61, 64])
def test_unit_disc_reads_one_whatever_the_padding(method, device, columns):
    sinogram = phantoms.project(HALF_TURN, columns, 30, [(0, 0, 29, 1)])
    image = slice_of(sinogram, center=30, size=61, method=method, device=device)
    inside = phantoms.distances(61) < 24
    assert image[inside].mean() == pytest.approx(1, abs=0.002)
    assert abs(ndimage.gaussian_filter(image, 1)[inside] - 1).max() < 0.005
    wider = slice_of(
        np.pad(sinogram, ((0, 0), (3, 4))), center=33, size=61, method=method, device="reference"
    )
    assert abs(image - wider)[inside].max() < 2e-3


@METHODS
@pytest.mark.parametrize("size", [61, 62])
def test_an_off_axis_point_lands_where_the_convention_says(method, size):
    image = slice_of(
        phantoms.project(HALF_TURN, 61, 27.25, [(-11, 6, 2, 1)]),
        center=27.25,
        size=size,
        method=method,
    )
    spot = ndimage.center_of_mass(image * (phantoms.distances(size, -11, 6) < 6))
    assert np.array(spot) - (size - 1) / 2 == pytest.approx([-11, 6], abs=0.02)


@METHODS
@pytest.mark.parametrize(
    "angles",
    [
        np.linspace(0, 180, 181),
        np.linspace(400, 40, 241),
        np.arange(270.0),
        np.r_[0:60:0.1, 60:180:1.0],
        np.arange(3001) * 137.507764,
        np.r_[300:360, 0:120],
    ],
    ids=["repeated end", "full turn backwards", "three quarters", "uneven", "golden", "wrapped"],
)
def test_views_count_by_their_interval_and_give_the_centre(method, angles):
    result = beamcl.tomo(
        phantoms.project(angles, 61, 28.4), angles, line_integrals=True, method=method
    )
    assert result.figures["center"] == pytest.approx(28.4, abs=0.05)
    assert phantoms.interior_error(result.volume[0], within=27) < 0.007


def test_a_missing_wedge_is_reported(caplog):
    slice_of(phantoms.project(HALF_TURN[:120], 61, 30), HALF_TURN[:120])
    assert "cover only 119.0 of 180 degrees" in caplog.text
    assert "cannot find the axis" in caplog.text


def test_the_centre_of_a_noisy_sample_wider_than_the_detector():
    random = np.random.default_rng(0)
    discs = [(0, 0, 200, 0.003), *[(*random.uniform(-90, 90, 2), 6, 0.01) for _ in range(40)]]
    angles = np.arange(400) * 0.45
    lines = phantoms.project(angles, 200, 83.6, discs)[:, None].repeat(16, axis=1)
    scan = {"projections": random.poisson(2e3 * np.exp(-lines)), "flats": np.full((16, 200), 2e3)}
    result = beamcl.tomo(**scan, angles=angles, rows=(0, 1), size=8, device="reference")
    assert result.figures["center"] == pytest.approx(83.6, abs=0.3)


@METHODS
@pytest.mark.parametrize("centre", [8.3, 29.75])
def test_half_acquisition_on_either_side(method, centre):
    angles = np.arange(360.0)
    result = beamcl.tomo(
        phantoms.project(angles, 39, centre),
        angles,
        line_integrals=True,
        half_acquisition=True,
        method=method,
    )
    assert result.figures["center"] == pytest.approx(centre, abs=0.1)
    assert result.volume.shape == (1, 60, 60)
    assert phantoms.interior_error(result.volume[0]) < 0.007


@METHODS
def test_each_slice_keeps_its_own_centre(method):
    sinograms = [phantoms.project(HALF_TURN, 61, 30 + 0.9 * row) for row in range(-2, 3)]
    result = beamcl.tomo(
        sinograms,
        HALF_TURN,
        sinogram_order=True,
        line_integrals=True,
        center_slope=0.9,
        method=method,
    )
    assert result.figures["center"] == pytest.approx(30, abs=0.2)
    assert max(phantoms.interior_error(image, within=27) for image in result.volume) < 0.007


@METHODS
def test_bad_samples_are_counted_and_stay_in_their_slice(method):
    scan = phantoms.make_scan()
    clean = beamcl.tomo(**scan, center=29.3, method=method).volume
    scan["projections"] = scan["projections"].astype("f4")
    scan["projections"][5, 0, 20:23] = [np.nan, np.inf, 3e38]
    scan["projections"][9, 2, 30:32] = 0
    scan["flats"][:, 4, 11] = 50
    result = beamcl.tomo(**scan, center=29.3, method=method)
    assert np.isfinite(result.volume).all()
    assert (result.figures["unknown_samples"], result.figures["opaque_samples"]) == (3 + 90, 2)
    assert relative(result.volume[1::2], clean[1::2]) < 1e-5


@pytest.mark.parametrize(
    ("name", "window"),
    [
        ("ramp", np.ones_like),
        ("shepp-logan", np.sinc),
        ("cosine", lambda f: np.cos(np.pi * f)),
        ("hann", lambda f: 0.5 + 0.5 * np.cos(2 * np.pi * f)),
        ("hamming", lambda f: 0.54 + 0.46 * np.cos(2 * np.pi * f)),
        ("parzen", lambda f: (1 - 2 * f) ** 3),
    ],
)
@pytest.mark.parametrize(("padding", "mode"), [("zero", "constant"), ("edge", "edge")])
def test_the_axis_pixel_is_the_filtered_views_value(name, window, padding, mode):
    view = np.random.default_rng(0).uniform(1, 2, 61)
    n = np.fft.fftfreq(128, 1 / 128)
    ramp = np.fft.rfft(np.where(n == 0, 0.25, -(n % 2) / (np.pi * np.maximum(abs(n), 1)) ** 2))
    spectrum = np.fft.rfft(np.pad(view, (33, 34), mode)) * ramp * window(np.fft.rfftfreq(128))
    image = slice_of(np.tile(view, (180, 1)), center=30, filter=name, padding=padding, method="fbp")
    assert image[30, 30] == pytest.approx(np.pi * np.fft.irfft(spectrum)[33 + 30], abs=1e-5)


def test_circle_is_cut_only_on_request():
    sinogram = phantoms.project(HALF_TURN, 61, 30)
    whole, cut = (slice_of(sinogram, center=30, circle=circle) for circle in (False, True))
    assert whole.all() and np.array_equal(cut, whole * (phantoms.distances(61) <= 30.5))


@WITH_GOLD
def test_radon_transform_of_a_gaussian(device):
    blob = np.exp(-(phantoms.distances(61, -9, 5) ** 2) / 18)
    angles = np.array([0, 30, 90, 200.5])
    found = beamcl.radon(blob, angles, columns=50, center=26.2, device=device).sinograms
    peaks = 26.2 + 5 * np.cos(np.radians(angles)) + 9 * np.sin(np.radians(angles))
    assert (
        relative(found, np.sqrt(18 * np.pi) * np.exp(-((np.arange(50) - peaks[:, None]) ** 2) / 18))
        < 2e-4
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"angles": np.arange(89.0)}, "89 angles for 90 projections"),
        ({"angles": np.linspace(0, np.pi, 90)}, "set --radians"),
        ({"angles": np.zeros(90)}, "along one line"),
        ({"flats": np.ones((2, 7, 60))}, r"the flats are \(7, 60\) each; expected \(7, 61\)"),
        ({"rows": (3, 8)}, "within 0 7"),
        ({"center": 61}, "expected 0 to 60"),
        ({"center": "middle"}, "expected a number"),
        ({"half_acquisition": True}, "needs a full turn"),
        ({"paganin": 100, "energy": 20, "pixel_size": 1e-6}, "needs the distance"),
        ({"rings": "sorting", "ring_size": 4}, "must be odd"),
        ({"second_flats": np.ones((7, 61))}, "needs second_projections"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(beamcl.Error, match=message):
        beamcl.tomo(**phantoms.make_scan() | change)

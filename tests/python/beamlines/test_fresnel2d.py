"""fresnel2d against Shadow3, exact fields and theory, and the fast method's safeguards."""

import numpy as np
import pytest
from rays import CASES, error_over_peak, make_rays

import beamcl

IMAGE = {"distance": 1e4, "pixels": (64, 48), "window": (-0.5, 0.5, -0.3, 0.4)}


def solve(traced, case, **options):
    name, distance, pixels, window = CASES[case]
    rays = beamcl.io.read_fresnel2d(traced / name)
    return beamcl.fresnel2d(**rays, distance=distance, pixels=pixels, window=window, **options)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(
    "how", [{"device": "reference"}, {"method": "direct"}, {"method": "fast"}], ids=str
)
def test_shadow3s_cases_and_the_exact_fields(traced, case, how):
    exact = np.load(traced / f"{case}_exact_field.npy")
    shadow3 = np.load(traced / f"{case}_shadow3_field.npy")
    result = solve(traced, case, **how)
    assert result.figures["method"] == how.get("method", "direct")
    assert error_over_peak(result.field, shadow3) < 3e-5
    assert error_over_peak(result.field, exact) < 5e-6
    image = np.frombuffer(
        (traced / f"{case}_shadow3.edf").read_bytes()[-8 * shadow3[..., 0].size :]
    )
    assert error_over_peak(result.intensity.ravel(), image) < 3e-5
    if (case, how) == ("polar", {"method": "fast"}):
        # Its phases are too long to be expanded to so many digits.
        with pytest.raises(beamcl.DataError, match="cannot meet the tolerance"):
            solve(traced, case, tolerance=1e-10, **how)
    else:
        assert error_over_peak(solve(traced, case, tolerance=1e-10, **how).field, exact) < 1e-10


@pytest.mark.parametrize(("unit", "cm"), [(None, 100), ("cm", 1), ("mm", 0.1)])
def test_shadow4_in_any_unit(traced, unit, cm):
    _, distance, pixels, window = CASES["pinhole"]
    result = beamcl.fresnel2d(
        **beamcl.io.read_fresnel2d(traced / "pinhole_shadow4.h5"),
        distance=distance / cm,
        pixels=pixels,
        window=np.divide(window, cm),
        length_unit=unit or "auto",
    )
    assert error_over_peak(result.field, np.load(traced / "pinhole_exact_field.npy")) < 1e-4
    assert result.x[0] == pytest.approx(window[0] / cm)


def test_slit_gives_a_squared_sinc(traced):
    result = solve(traced, "slit")
    across, up = np.meshgrid(result.x, result.z)
    # The slit is 10 x 5 um, 10 m before the image, at 1 angstrom.
    theory = (np.sinc(across * 1e-3 / 1e-5) * np.sinc(up * 5e-4 / 1e-5)) ** 2
    assert abs(result.intensity / result.intensity.max() - theory).max() < 0.02
    assert (result.figures["good_rays"], result.figures["rays"]) == (4225, 5000)


@pytest.mark.parametrize("distance", [1e3, 1e6, 1e9])
def test_accuracy_does_not_fall_with_distance(distance):
    # With a whole number of waves in each cm, paths of whole cm leave no phase.
    rays = make_rays(200, size=1e-3)
    rays[:, 12] = np.arange(200) * 1e6 + 1
    reach = 1e-7 * distance
    image = {"distance": distance, "pixels": (9, 7), "window": (0, reach, 0, reach)}
    result = beamcl.fresnel2d(rays, wavelength=0.5, **image)
    offset = (result.x[:, None] - rays[:, 0]) ** 2 + (result.z[:, None, None] - rays[:, 2]) ** 2
    waves = 2 * 2e8 / (rays[:, 12] * distance) * np.exp(2j * np.pi * 2e8 * offset / (2 * distance))
    amplitude = rays[:, 6:9] * np.exp(1j * rays[:, 13:14]) + rays[:, 15:] * np.exp(
        1j * rays[:, 14:15]
    )
    assert error_over_peak(result.field, waves @ amplitude) < 5e-6


def test_equal_terms_add_up_without_drift():
    rays = make_rays(1).repeat(100_003, axis=0)
    image = IMAGE | {"pixels": (17, 5), "method": "direct"}
    one = beamcl.fresnel2d(rays[:1], **image, device="reference").field
    assert error_over_peak(beamcl.fresnel2d(rays, **image).field, len(rays) * one) < 5e-6


@pytest.mark.parametrize("method", ["direct", "fast"])
def test_beams_add_coherently_or_in_intensity(method):
    rays = make_rays(300)
    rays[100:120, 9] = -1
    parts = [
        beamcl.fresnel2d(part, **IMAGE, device="reference").field
        for part in (rays[:100], rays[100:])
    ]
    both = {"rays": rays, "beams": [100, 20, 0, 180], "method": method, **IMAGE}
    assert error_over_peak(beamcl.fresnel2d(**both).field, sum(parts)) < 5e-6
    result = beamcl.fresnel2d(**both, sum="intensity")
    assert error_over_peak(result.field[[0, 3]], np.array(parts)) < 5e-6
    assert error_over_peak(result.intensity, (abs(np.array(parts)) ** 2).sum((0, 3)) / 300) < 1e-5


def test_fast_method_takes_in_depth_and_bandwidth_on_several_devices():
    rays = make_rays()
    random = np.random.default_rng(1)
    rays[:, 1] = random.uniform(-3, 3, len(rays))
    rays[:, 10] *= 1 + random.uniform(-1e-4, 1e-4, len(rays))
    device = beamcl.Fresnel2d().devices[0].id
    image = IMAGE | {"pixels": (64, 96)}
    result = beamcl.fresnel2d(rays, **image, method="fast", device=f"{device},{device}")
    assert result.figures["terms"] > 4
    assert (
        error_over_peak(result.field, beamcl.fresnel2d(rays, **image, device="reference").field)
        < 5e-6
    )


def test_a_bright_spot_outside_does_not_show_in_the_fast_image():
    rays = make_rays(20_000, size=0.03)
    rays[:, 6:9], rays[:, 13:] = (1, 0, 0), 0
    # A focus two windows to the side, where the NUFFT's grid repeats.
    rays[:, 13] = -rays[:, 10] * ((rays[:, 0] - 0.43) ** 2 + rays[:, 2] ** 2) / 2e4
    image = IMAGE | {"window": (-0.1, 0.1, -0.1, 0.1)}
    exact = beamcl.fresnel2d(rays, **image, method="direct", tolerance=1e-9).field
    assert error_over_peak(beamcl.fresnel2d(rays, **image, method="fast").field, exact) < 5e-6


def test_auto_takes_the_quicker_method_that_holds():
    rays = make_rays(400_000)
    large = IMAGE | {"pixels": (1024, 1024)}
    assert beamcl.fresnel2d(rays[:500], **IMAGE).figures["method"] == "direct"
    figures = beamcl.fresnel2d(rays, **large).figures
    assert figures["method"] == "fast" and 0 < figures["checked_error"] < 5e-6
    rays[::2, 10] *= 2
    with pytest.raises(beamcl.DataError, match="fast method cannot meet the tolerance"):
        beamcl.fresnel2d(rays, **large, method="fast")
    stopped = beamcl.fresnel2d(rays, **large, progress=lambda state: state.done == 0)
    assert stopped.cancelled and stopped.figures["method"] == "direct"
    summed = stopped.figures["rays_summed"]
    corner = beamcl.fresnel2d(rays[:summed], **IMAGE | {"pixels": (2, 2)}, device="reference")
    assert 0 < summed < len(rays)
    assert error_over_peak(stopped.field[::512, ::512], corner.field) < 5e-6


def test_light_that_cancels_is_not_passed_off_as_accurate(caplog):
    rays = make_rays(1000)
    rays[500:] = rays[:500]
    rays[500:, [6, 7, 8, 15, 16, 17]] *= -(1 - 1e-5)
    with pytest.raises(beamcl.NumericalError, match="fast method is off by"):
        beamcl.fresnel2d(rays, **IMAGE, method="fast")
    beamcl.fresnel2d(rays, **IMAGE)
    assert "little light falls here" in caplog.text


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        (0, np.nan, "ray 8 is marked good, but column 1"),
        (10, 0, "no positive wavenumber"),
        (1, 1e4, "image's plane"),
    ],
)
def test_bad_rays_are_named_unless_lost(column, value, message):
    rays = make_rays(20)
    rays[7, column] = value
    with pytest.raises(beamcl.DataError, match=message):
        beamcl.fresnel2d(rays, **IMAGE)
    rays[7, 9] = 0
    assert np.isfinite(beamcl.fresnel2d(rays, **IMAGE, device="reference").intensity).all()

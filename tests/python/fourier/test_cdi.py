"""Phase retrieval against simulated particles, and against NumPy."""

import json

import h5py
import numpy as np
import particles
import pytest
from particles import error_from_truth
from running import refusal, run
from scans import relative_error

import beamcl

BRIEF = {"iterations": 4, "polish": 1, "starts": 2}


@pytest.fixture(scope="module")
def particle():
    return particles.make_particle()


@pytest.mark.parametrize("options", [{}, {"positive": True}, {"algorithm": "raar"}], ids=str)
def test_a_particle_with_noise_and_a_beamstop(particle, options):
    result = beamcl.cdi(particle.pattern, mask=particle.mask, starts=8, **options)
    assert error_from_truth(result.object, particle.density) < 0.05
    assert result.support[48, 45] and result.support.mean() < 0.15
    assert np.nanmin(result.prtf[result.frequency < 0.2]) > 0.9


def test_a_particle_in_three_dimensions():
    particle = particles.make_particle((40, 36, 45), beamstop=1)
    result = beamcl.cdi(particle.pattern, mask=particle.mask, starts=4, positive=True)
    assert error_from_truth(result.object, particle.density) < 0.05


@pytest.mark.parametrize("device", [None, "reference"])
@pytest.mark.parametrize("algorithm", ["er", "hio", "raar"])
def test_updates_are_the_textbook_ones(particle, algorithm, device):
    from scipy.ndimage import gaussian_filter

    start = np.random.default_rng(0).normal(size=(96, 90, 2)).view(complex)[..., 0] * 300
    support = particle.density > 0
    amplitudes, missing = (np.fft.ifftshift(a) for a in (np.sqrt(particle.pattern), particle.mask))
    x = start
    for _ in range(3):
        f = np.fft.fft2(x, norm="ortho")
        y = np.fft.ifft2(np.where(missing, f, amplitudes * f / abs(f)), norm="ortho")
        x = np.where(
            support, y, {"er": 0, "hio": x - 0.8 * y, "raar": 0.8 * x - 0.6 * y}[algorithm]
        )
    result = beamcl.cdi(
        particle.pattern,
        mask=particle.mask,
        support=support,
        states=start[None],
        algorithm=algorithm,
        relaxation=0.8,
        iterations=3,
        shrink_every=3,
        anneal=6,
        keep_state=True,
        device=device,
    )
    assert relative_error(result.states[0], x) < 1e-4
    blurred = gaussian_filter(abs(y), np.sqrt(3 * 1.2), mode="wrap", radius=6)
    least = np.sqrt(0.25 * 0.06) * blurred.max()
    assert np.count_nonzero(result.supports[0] != (blurred >= least)) <= 1


def test_shifted_turned_and_twinned_starts_average_to_the_object(particle):
    from scipy.ndimage import gaussian_filter

    truth = gaussian_filter(particle.density, 1.5) * np.exp(0.1j * np.arange(90))
    spectrum = np.fft.fft2(truth, norm="ortho")
    moves = [(spectrum, (0, 0)), (1j * spectrum, (7.5, -3.3)), (-spectrum.conj(), (-40.2, 0.5))]
    states = [np.fft.ifft2(particles.shifted(*move), norm="ortho") for move in moves]
    result = beamcl.cdi(
        np.fft.fftshift(abs(spectrum) ** 2),
        states=states,
        supports=np.ones((3, 96, 90)),
        iterations=0,
        keep=1,
    )
    assert result.figures["averaged"] == 3
    assert error_from_truth(result.object, truth) < 2e-3
    assert result.prtf[result.frequency < 0.25] == pytest.approx(1, abs=1e-3)


def test_a_support_that_holds_everything_does_not_win(particle):
    supports = [np.ones((96, 90)), particle.density > 0]
    result = beamcl.cdi(
        particle.pattern,
        mask=particle.mask,
        states=[particle.density] * 2,
        supports=supports,
        iterations=0,
    )
    assert result.errors[0] < result.errors[1]
    assert result.figures["best_start"] == 1


def test_unrelated_phases_have_a_low_transfer_function(particle):
    states = np.random.default_rng(0).normal(size=(16, 96, 90))
    result = beamcl.cdi(
        particle.pattern, states=states, supports=np.ones(states.shape), iterations=0, keep=1
    )
    # The mean of n random unit phasors has the length sqrt(pi / 4 n).
    assert result.prtf[20:].mean() == pytest.approx(np.sqrt(np.pi / 64), rel=0.1)


def test_steps_add_up_to_one_run_and_take_changes(particle):
    given = {"mask": particle.mask, "starts": 2}
    whole = beamcl.cdi(particle.pattern, iterations=45, keep_state=True, **given)
    with beamcl.SteppedCdi(particle.pattern, **given) as steps:
        steps.step(27)
        result = steps.step(18)
        assert result.figures["iterations"] == 45
        assert np.array_equal(result.supports, whole.supports)
        assert np.array_equal(result.states, whole.states)
        with pytest.raises(beamcl.UsageError, match="relaxation"):
            steps.step(relaxation=7)
        tight = particle.density > 0
        steps.step(1, algorithm="er", support=tight, shrink_every=0)
        assert not steps.step(30).states[:, ~tight].any()


def test_the_support_that_is_shown_can_be_given_back(particle):
    with beamcl.SteppedCdi(particle.pattern, mask=particle.mask, starts=4) as steps:
        shown = steps.step(800).support
        result = steps.step(20, support=shown, shrink_every=0, algorithm="er", keep=1)
        assert error_from_truth(result.object, particle.density) < 0.05
        with pytest.raises(beamcl.UsageError, match="starts: cannot change"):
            steps.step(starts=8)


def test_a_failed_search_is_reported_and_claims_no_resolution(caplog):
    noise = np.random.default_rng(0).poisson(100, (96, 90)) * (np.arange(90) % 7 == 0)
    result = beamcl.cdi(noise, support=np.ones((96, 90)), iterations=3, starts=4)
    assert "no isolated object was found" in caplog.text
    assert "prtf_limit" not in result.figures


def test_starts_do_not_depend_on_their_batches(particle):
    options = {"iterations": 25, "starts": 5, "keep_state": True}
    together = beamcl.cdi(particle.pattern, **options)
    apart = beamcl.cdi(particle.pattern, device_memory="1M", **options)
    assert np.array_equal(together.states, apart.states)
    assert len({state.tobytes() for state in together.states}) == 5


def test_ways_to_mark_missing_pixels(particle):
    expected = beamcl.cdi(particle.pattern, mask=particle.mask, **BRIEF).object
    for marker in [np.nan, -1.0, np.int32(-2), np.uint32(2**32 - 1), np.uint32(2**32 - 2)]:
        marked = np.where(particle.mask, marker, particle.pattern.astype(type(marker)))
        assert np.array_equal(beamcl.cdi(marked, **BRIEF).object, expected)
    subtracted = np.where(
        particle.pattern == 0, -np.random.default_rng(0).random((96, 90)), particle.pattern
    )
    subtracted[particle.mask] = -1 - np.arange(particle.mask.sum()) % 2
    assert np.array_equal(beamcl.cdi(subtracted, **BRIEF).object, expected)


def test_bad_input_is_named(particle):
    for change, message in [
        ({"pattern": np.ones(50)}, "2 or 3 axes"),
        ({"pattern": particle.pattern * 1j}, "real intensities"),
        ({"mask": np.ones((96, 90))}, "no counts outside its mask"),
        ({"mask": np.zeros((90, 96))}, r"mask: has the shape \(90, 96\)"),
        ({"support": np.zeros((96, 90))}, "support: is empty"),
        ({"center": (3, 90)}, "center: is 3 90"),
        ({"states": np.zeros((96, 90))}, "one for each start"),
    ]:
        with pytest.raises(beamcl.Error, match=message):
            beamcl.cdi(**{"pattern": particle.pattern} | BRIEF | change)


def write_cxi(group, **datasets):
    with h5py.File("pattern.cxi", "w") as file:
        for name, value in datasets.items():
            file[f"entry_1/{group}/{name}"] = value
        file["entry_1/data_1/data"] = h5py.SoftLink(f"/entry_1/{group}/data")


def test_dialects_of_cxi(particle):
    expected = beamcl.cdi(particle.pattern, mask=particle.mask, **BRIEF).object

    def expect_same(**options):
        found = beamcl.cdi(**beamcl.io.read_cdi("pattern.cxi", **options), **BRIEF).object
        assert relative_error(found, expected) < 1e-5

    bits = np.where(particle.mask, 0x10, 0x1000)
    write_cxi("instrument_1/detector_1", data=particle.pattern[None], mask=bits)
    expect_same()
    amplitudes, mask = np.fft.ifftshift(np.sqrt(particle.pattern)), np.fft.ifftshift(bits)
    write_cxi(
        "image_1", data=amplitudes, mask=mask, data_type="unphased amplitude", is_fft_shifted=1
    )
    expect_same()
    pattern, mask = (np.roll(a, (2, -5), (0, 1)) for a in (particle.pattern, bits))
    write_cxi("image_1", data=pattern, mask=mask, image_center=[40.5, 50.5, 0.5])
    expect_same()
    centres = [[45, 48, 0], [40, 50, 0]]
    write_cxi("image_1", data=[particle.pattern, pattern], mask=[bits, mask], image_center=centres)
    with h5py.File("pattern.cxi", "a") as file:
        file["entry_1/data_1/data"].attrs["axes"] = "experiment_identifier:y:x"
    expect_same(frame=1)
    assert "choose one with --frame" in refusal("cdi", "pattern.cxi", program="beamcl")


@pytest.mark.parametrize("shape", [(7, 9), (5, 7, 9)])
def test_a_given_mask_adds_to_the_files(shape):
    random = np.random.default_rng(0)
    stored, given = random.random(shape) < 0.2, random.random((7, 9)) < 0.2
    np.save("beamstop.npy", 0.5 * given)
    write_cxi("image_1", data=random.random(shape), mask=0x10 * stored)
    found = beamcl.io.read_cdi("pattern.cxi", mask="beamstop.npy")["mask"]
    np.testing.assert_array_equal(found != 0, stored | given)

    write_cxi("image_1", data=random.random(shape), mask=np.ones((3, 4), int))
    options = ("--mask", "beamstop.npy", "--iterations", 2, "--device", "reference")
    assert "only the given one" in run("beamcl", "cdi", "pattern.cxi", *options).stderr


def test_the_command_on_the_formats_own_example(measured):
    done = run(
        "beamcl", "cdi", measured / "minimal.cxi", "--iterations", 20, "--starts", 3, "--json"
    )
    summary = json.loads(done.stdout)
    with h5py.File("minimal_cdi.h5") as file:
        entry = file["entry"]
        assert entry["object/data"].shape == entry["support/data"].shape == (50, 100)
        assert entry["prtf/data"].shape == entry["prtf/frequency"].shape == (26,)
        assert entry["errors/data"][summary["best_start"]] == summary["error"]


@pytest.mark.parametrize(("factor", "offset"), [(1, 0), (2, 0), (2, 0.5), (3, 0)])
def test_a_large_detector_is_centred_cropped_and_binned(factor, offset):
    density = particles.make_particle((64, 64)).density
    size, centre = 64 * factor, np.array([40 * factor + 3, 32 * factor + 9]) + offset
    counts = np.arange(80 * factor + 20), np.arange(64 * factor + 30)
    down, across = (
        np.exp(-2j * np.pi * np.outer(pixels - middle, np.arange(64)) / size)
        for pixels, middle in zip(counts, centre, strict=True)
    )
    pattern = abs(down @ density @ across.T) ** 2
    pattern = np.random.default_rng(0).poisson(pattern * 1e9 / pattern.sum())
    mask = np.zeros(pattern.shape, bool)
    mask[int(centre[0]) - 1 : int(centre[0]) + 1, int(centre[1]) :][:, :2] = mask[7] = True
    geometry = {"energy": 12.39841984, "distance": 2, "detector_pixel": 1e-4}
    result = beamcl.cdi(
        pattern * ~mask,
        mask=mask,
        find_center=True,
        crop=size,
        bin=factor,
        positive=True,
        **geometry,
    )
    assert result.figures["center"] == pytest.approx(centre)
    assert result.figures["pixel_size_m"] == pytest.approx([2e-6 / size] * 2)
    assert result.figures["resolution_m"] >= 0.999 * 2e-6 / size
    # A bin's width weighs the object by a sinc, which the truth lacks.
    assert error_from_truth(result.object, density) < (0.05 if factor == 1 else 0.15)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"crop": 91}, "within"),
        ({"crop": 80, "center": (20, 45)}, "passes the pattern's edge"),
        ({"bin": 30}, "4 pixels or more"),
        ({"energy": 8}, "need all of"),
    ],
)
def test_impossible_windows_and_lengths(particle, options, words):
    with pytest.raises(beamcl.Error, match=words):
        beamcl.cdi(particle.pattern, **BRIEF, **options)

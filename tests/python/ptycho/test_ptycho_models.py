"""Ptychography's models and searches, on simulated truth and on measured scans."""

import threading

import numpy as np
import pytest
import scans
from models import model_counts, residual_of, simulate

import beamcl

EVERY = {"tolerance": 0}


@pytest.fixture(scope="module")
def star(measured):
    return dict(beamcl.io.read_ptycho(measured / "siemens_written_by_pynx.cxi"))


def test_the_star_starts_by_itself(star):
    result = beamcl.ptycho(**star, iterations=300, tolerance=0.120)
    assert result.figures["stopped_by"] == "tolerance"
    assert result.figures["defocus"] == pytest.approx(1.2, abs=0.25)


@pytest.mark.long
def test_the_star_with_modes_and_refinement(star, measured):
    probe = np.load(measured / "siemens_probe.npy")
    result = beamcl.ptycho(
        **star, probe=probe, modes=4, refine_positions=True, iterations=200, tolerance=0.098
    )
    assert result.figures["stopped_by"] == "tolerance"
    found = residual_of(model_counts(result.object, result.probe, result.positions), star["frames"])
    assert found == pytest.approx(result.figures["residual"], rel=1e-3) and found < 0.0986


@pytest.mark.long
def test_the_near_field_of_petra(measured):
    name = measured / "PETRAIII_P25_Near_Field_Ptycho.cxi"
    scan = beamcl.io.read_ptycho(name, near_field=True, focus_distance=3.65e-3)
    assert scan.metadata["pixel_size"] == pytest.approx(178.7e-9, rel=1e-3)
    result = beamcl.ptycho(**scan, subpixel=True, iterations=100, **EVERY)
    model = model_counts(result.object, result.probe, result.positions, scan.propagation)
    found = residual_of(model, scan.frames, scan.mask == 0)
    assert found == pytest.approx(result.figures["residual"], rel=1e-3) and found < 0.068
    parallel = beamcl.io.read_ptycho(name, near_field=True)
    assert parallel.propagation == pytest.approx([0.09795e-9 * 1.12 / 55e-6**2] * 2, rel=1e-3)


@pytest.mark.parametrize("defocus", [-1.6, 0, 0.9])
def test_a_defocus_is_found_either_way(defocus):
    scan = simulate(defocus, photons=3e5)
    del scan.given["probe"]
    result = beamcl.ptycho(**scan.given, subpixel=True, iterations=300, tolerance=1.03 * scan.noise)
    assert result.figures["defocus"] == pytest.approx(defocus, abs=0.25)
    assert result.figures["stopped_by"] == "tolerance"


@pytest.mark.parametrize("algorithm", ["admm", "raar"])
def test_positions_are_corrected(algorithm):
    given = simulate().given
    truth = given["positions"]
    given["positions"] = truth + np.random.default_rng(2).normal(0, 2, truth.shape)
    result = beamcl.ptycho(
        **given, refine_positions=True, algorithm=algorithm, iterations=200, **EVERY
    )
    assert np.linalg.norm((result.positions - truth).std(0)) < 0.1
    unmoved = beamcl.ptycho(**given, refine_positions=True, algorithm=algorithm, iterations=0)
    assert unmoved.positions + unmoved.origin == pytest.approx(given["positions"], abs=1e-9)


def test_two_modes_come_out_orthogonal_with_their_powers():
    result = beamcl.ptycho(
        **simulate(second_mode=0.2, photons=3e7).given,
        modes=2,
        subpixel=True,
        iterations=500,
        **EVERY,
    )
    products = np.einsum("mij,nij->mn", result.probe.conj(), result.probe)
    assert products / products.trace() == pytest.approx(np.diag([0.8, 0.2]), rel=0.02, abs=1e-6)
    assert result.figures["mode_powers"] == pytest.approx([0.8, 0.2], rel=0.02)


@pytest.mark.parametrize("likelihood", ["amplitude", "poisson"])
def test_a_planted_background_is_found(likelihood):
    scan = simulate(background=10, photons=1e6)
    result = beamcl.ptycho(
        **scan.given, subpixel=True, background=True, likelihood=likelihood, **EVERY
    )
    # Under the beam itself, photon noise hides it.
    dim = scan.given["frames"].mean(0) < 300
    assert dim.mean() > 0.8
    assert np.sqrt(np.mean((result.background / scan.background - 1)[dim] ** 2)) < 0.1
    assert result.background.mean() == pytest.approx(scan.background.mean(), rel=0.1)


def test_poisson_keeps_the_photons_of_a_weak_scan_and_a_rising_beta_ends_lower():
    given = simulate(photons=3e3).given | {"subpixel": True, "background": True, **EVERY}

    def share(result):
        model = model_counts(result.object, result.probe, result.positions) + result.background
        return model.sum() / given["frames"].sum()

    plain = beamcl.ptycho(**given)
    assert share(beamcl.ptycho(**given, likelihood="poisson", final_beta=3)) == pytest.approx(
        1, abs=0.02
    )
    rising = beamcl.ptycho(**given, final_beta=3)
    assert share(rising) < 0.9 and rising.residual[-1] < plain.residual[-1]


def test_constraints_hold():
    given = simulate().given
    support = abs(given["probe"]) > 1e-4
    result = beamcl.ptycho(
        **given, subpixel=True, probe_support=support, amplitude_range=(0.8, 1), iterations=20
    )
    assert not result.probe[0][~support].any() and result.probe[0][support].all()
    assert [abs(result.object).min(), abs(result.object).max()] == pytest.approx([0.8, 1], abs=1e-6)


@pytest.mark.parametrize(
    ("defocus", "expected"), [(None, "swap-flip-columns"), (1.3, "swap-flip-rows")]
)
def test_the_orientation_is_found(defocus, expected):
    scan = simulate(defocus)
    rows, columns = scan.given["positions"].T
    scan.given["positions"] = np.column_stack([-columns, rows])
    if defocus:
        # Without a probe, the twin with both axes negated is as good.
        del scan.given["probe"]
    given = scan.given | {"subpixel": True, "find_orientation": True}
    stopped = beamcl.ptycho(**given, progress=lambda state: state.figures["side_run"] < 2)
    assert stopped.cancelled and stopped.figures["iterations"] == 0
    result = beamcl.ptycho(**given, state=stopped.state)
    assert result.figures["orientation"] == expected
    assert result.figures["residual"] < 1.5 * scan.noise


def test_the_ring_correlation_follows_the_dose():
    weak, strong = (
        beamcl.ptycho(**simulate(photons=photons).given, subpixel=True, frc=True, iterations=60)
        for photons in (1e3, 1e5)
    )
    assert weak.figures["resolution_pixels"] > 1.3 * strong.figures["resolution_pixels"] > 1.3
    frequency, correlation, threshold = strong.frc.T
    limit = 0.5 / strong.figures["resolution_pixels"]
    assert (correlation > threshold)[frequency < limit].all() and correlation[2] > 0.99
    assert threshold[-1] == pytest.approx(0.25, abs=0.03)


@pytest.mark.parametrize(
    ("algorithm", "propagation"), [("raar", None), ("raar", (31.5, 44)), ("admm", (31.5, 44))]
)
def test_gold_matches_numpy(algorithm, propagation):
    scan = scans.make_scan(side=4)
    good = np.random.default_rng(0).random(scan.guess.shape) > 0.05
    transfer = None
    if propagation:
        down, across = np.meshgrid(*map(np.fft.fftfreq, good.shape), indexing="ij")
        transfer = np.exp(-1j * np.pi * (propagation[0] * down**2 + propagation[1] * across**2))
    step = {"relaxation" if algorithm == "raar" else "beta": 0.6}
    options = {"algorithm": algorithm, "propagation": propagation, "device": "reference", **step}
    gold = beamcl.ptycho(
        scan.counts, scan.corners, probe=scan.guess, mask=~good, iterations=8, **options
    )
    image, probe = scans.numpy_solver(
        scan.counts, good, scan.corners, scan.guess, 8, algorithm, 0.6, transfer
    )
    assert scans.relative_error(gold.object, image) < 2e-7
    assert scans.relative_error(gold.probe[0], probe) < 2e-7


def test_rounds_by_hand_add_up_to_one_run():
    given = simulate().given
    options = {"probe": given["probe"], "keep_state": True, "device": "reference"}
    live = beamcl.LivePtycho(**options)
    live.add_frames(given["frames"][:30], given["positions"][:30])
    assert [live.iterate(count).figures["iterations"] for count in (0, 3, 4)] == [0, 3, 7]
    whole = beamcl.ptycho(given["frames"][:30], given["positions"][:30], iterations=7, **options)
    assert scans.relative_error(live.result.object, whole.object) < 1e-5


@pytest.mark.parametrize(("action", "iterations"), [("iterate", 9), ("restart", 4)])
def test_a_live_run_goes_on_from_what_its_callback_leaves(action, iterations):
    given = simulate().given
    frames, positions = (given.pop(name)[:12] for name in ("frames", "positions"))
    live = beamcl.LivePtycho(**given, device="reference", iterations=4, final_beta=2.0)
    live.add_frames(frames, positions)

    def on_result(latest):
        assert (latest.settings["iterations"], latest.settings.get("final_beta")) == (3, None)
        live.result = live.iterate(2) if action == "iterate" else None
        live.finish()

    result = live.run(on_result, iterations=3)
    assert result.figures["iterations"] == result.settings["iterations"] == iterations
    assert result.settings["final_beta"] == 2


def test_frames_that_no_iteration_is_left_for_are_named(caplog):
    given = simulate().given | {"device": "reference", "iterations": 2}
    frames, positions = (given.pop(name) for name in ("frames", "positions"))
    state = beamcl.ptycho(frames[:9], positions[:9], **given).state
    beamcl.ptycho(frames[:12], positions[:12], state=state, **given)
    assert "3 new frames stay unfitted" in caplog.text


def test_frames_join_a_running_solver():
    scan = simulate()
    frames, positions = (scan.given.pop(name)[::-1] for name in ("frames", "positions"))
    live = beamcl.LivePtycho(**scan.given, subpixel=True)
    rounds = threading.Semaphore(0)
    seen = []

    def detector():
        for start in range(0, len(frames), 49):
            live.add_frames(frames[start], positions[start])
            live.add_frames(frames[start + 1 : start + 49], positions[start + 1 : start + 49])
            rounds.acquire(timeout=120)
        live.finish()

    feeder = threading.Thread(target=detector)
    feeder.start()
    result = live.run(lambda latest: (seen.append(latest.figures["frames"]), rounds.release()))
    feeder.join()
    assert seen[0] <= 49 and result.figures["frames"] == 196
    assert result.figures["residual"] < 1.05 * scan.noise
    with pytest.raises(beamcl.StateError, match="finished"):
        live.add_frames(frames[0], positions[0])


def test_a_state_of_something_else_is_refused():
    given = simulate().given | {"device": "reference", "iterations": 0}
    state = beamcl.ptycho(**given).state
    for bad, message in [(state[:-9], "cut short"), (state[1:], "not of this plugin")]:
        with pytest.raises(beamcl.DataError, match=message):
            beamcl.ptycho(**given, state=bad)
    with pytest.raises(beamcl.DataError, match="the state is of 196 frames"):
        beamcl.ptycho(given["frames"][:9], given["positions"][:9], state=state, device="reference")

"""The NUFFT against FINUFFT and plain sums, and its command."""

import json

import h5py
import numpy as np
import pytest
from running import refusal, run

import beamcl

SHAPE = (37, 40)


def noise(shape, dtype="complex64"):
    parts = np.random.default_rng(1).normal(size=(2, *shape))
    return (parts[0] + 1j * parts[1]).astype(dtype)


def scattered(count=500, axes=2):
    return np.random.default_rng(2).uniform(-np.pi, np.pi, (count, axes))


def waves(points, shape):
    modes = np.stack(np.meshgrid(*[np.arange(n) - n // 2 for n in shape], indexing="ij"), -1)
    return np.exp(1j * modes @ points.T)


def error(found, expected):
    assert found.shape == expected.shape
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize("shape", [(11,), (6, 9), (4, 5, 7)])
@pytest.mark.parametrize(
    ("sign", "fft_order"), [("usual", False), ("minus", True), ("plus", False)]
)
def test_gold_matches_finufft(shape, sign, fft_order):
    finufft = pytest.importorskip("finufft")
    points = scattered(axes=len(shape))
    for kind, data in [(1, noise((2, 500), complex)), (2, noise((2, *shape), complex))]:
        isign = {"usual": None, "plus": 1, "minus": -1}[sign]
        plan = finufft.Plan(kind, shape, 2, 1e-13, isign, modeord=int(fft_order))
        plan.setpts(*points.T.copy())
        gold = beamcl.nufft(
            data, points, type=kind, shape=shape, sign=sign, fft_order=fft_order, device="reference"
        )
        assert error(gold.transformed, plan.execute(data)) < 1e-12


def test_points_are_set_once_and_reused():
    points = scattered()
    with beamcl.Nufft() as plan:
        plan.configure(noise((500,)), points, shape=SHAPE)
        matrix = waves(points, SHAPE)
        points[:] = 0
        for values in (noise((500,)), noise((500,))[::-1]):
            result = plan.execute(values)
            assert result.transformed.dtype == np.complex64
            assert error(result.transformed, matrix @ values) < 2e-5


def test_points_on_nodes_and_at_the_ends():
    ends = [np.nextafter(end, toward) for end in (np.pi, -np.pi) for toward in (-4, end, 4)]
    places = np.array([*ends, *(np.arange(-8, 8) * np.pi / 8), 3 * np.pi, -5 * np.pi])
    points = np.stack(np.meshgrid(places, places), -1).reshape(-1, 2)
    values, modes = noise((len(points),)), noise(SHAPE)
    matrix = waves(points, SHAPE)
    assert error(beamcl.nufft(values, points, shape=SHAPE).transformed, matrix @ values) < 2e-5
    found = beamcl.nufft(modes, points, type=2).transformed
    assert error(found, np.tensordot(modes, matrix.conj(), 2)) < 2e-5


def test_float64_points_keep_a_large_grid_accurate(caplog):
    count = 200_001
    points, values = scattered(40, 1), noise((40,))
    found = beamcl.nufft(values, points[:, 0], shape=[count]).transformed
    assert error(found, waves(points, [count]) @ values) < 2e-5
    assert "float32" not in caplog.text
    beamcl.nufft(values, points.astype("f4"), shape=[count])
    assert "give float64 points" in caplog.text


def test_no_points_give_zeros():
    found = beamcl.nufft(noise((0,)), scattered(0), shape=SHAPE).transformed
    assert found.shape == SHAPE and not found.any()
    assert beamcl.nufft(noise(SHAPE), scattered(0), type=2).transformed.shape == (0,)


def test_other_units_are_not_guessed(caplog):
    beamcl.nufft(noise((500,)), scattered() * 20, shape=SHAPE, device="reference")
    assert "taken as radians" in caplog.text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"shape": None}, "shape: expected 2 numbers"),
        ({"shape": (37.5, 40)}, "whole numbers"),
        ({"points": scattered().T}, r"\(count, axes\)"),
        ({"points": scattered(499)}, "a last axis of 499"),
        ({"points": np.where(np.arange(500)[:, None] == 7, np.nan, scattered())}, "point 7"),
        ({"data": np.where(np.arange(500) == 9, np.inf, noise((500,)))}, "element 9"),
        ({"type": 2}, r"to end with \(37, 40\)"),
        ({"tolerance": 1e-9}, "cannot be reached in single precision"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(beamcl.Error, match=message):
        beamcl.nufft(**{"data": noise((500,)), "points": scattered(), "shape": SHAPE} | change)


def test_command_goes_there_and_back():
    np.save("x.npy", scattered())
    np.save("c.npy", noise((500,)))
    matrix = waves(scattered(), SHAPE)
    first = ("nufft", "c.npy", "--points", "x.npy", "--type", 1, "--shape", *SHAPE)
    done = run("beamcl", *first, "-o", "f.npy", "--png", "f.png", "--verify", "--json")
    assert json.loads(done.stdout)["difference_from_gold"] < 2e-5
    modes = np.load("f.npy")
    assert error(modes, matrix @ noise((500,))) < 2e-5
    run("beamcl", "nufft", "f.npy", "--points", "x.npy", "--type", 2)
    with h5py.File("f_nufft.h5") as file:
        assert (
            error(file["entry/transformed/data"][()], np.tensordot(modes, matrix.conj(), 2)) < 2e-5
        )
    assert "unknown format" in refusal(*first, "-o", "f.txt", program="beamcl", status=2)
    assert "also an input" in refusal(*first, "-o", "x.npy", "--force", program="beamcl")


@pytest.mark.parametrize("sign", [1, -1])
def test_the_sign_may_be_a_number(sign):
    points = scattered(50, 1)
    waves = np.exp(1j * sign * points.reshape(-1, 1) * np.arange(-4, 5))
    modes = beamcl.nufft(noise((50,)), points, type=1, shape=9, sign=sign).transformed
    values = beamcl.nufft(noise((9,)), points, type=2, sign=sign).transformed
    assert modes == pytest.approx(noise((50,)) @ waves, abs=1e-3)
    assert values == pytest.approx(waves @ noise((9,)), abs=1e-3)

"""Pictures and saved figures claim no more than they can show."""

import h5py
import numpy as np
import pytest
from particles import make_particle
from PIL import Image
from running import run

import beamcl


def propagate(targets, *options):
    np.save("sources", np.linspace(-2e-5, 2e-5, 41))
    np.save("targets", targets)
    np.save("field", np.ones(41))
    places = ("--sources", "sources.npy", "--targets", "targets.npy")
    run(
        "beamcl",
        "propagate1d",
        "field.npy",
        *places,
        "--energy",
        10,
        "-o",
        "out.h5",
        "--device",
        "reference",
        *options,
    )


def test_propagate1d_saves_its_axis():
    targets = np.column_stack([np.linspace(-1e-4, 2e-4, 31), np.linspace(5, 6, 31)])
    propagate(targets, "--distance", 1)
    with h5py.File("out.h5") as file:
        group = file["entry/propagated"]
        assert list(group.attrs["axes"]) == ["x"] and group["x"].attrs["units"] == "m"
        np.testing.assert_array_equal(np.column_stack([group["x"], group["z"]]), targets)


def runs_of(ink, least_gap):
    """The first and last column of each run of ink."""
    columns = np.flatnonzero(ink)
    parts = np.split(columns, np.flatnonzero(np.diff(columns) > least_gap) + 1)
    return [(part[0], part[-1]) for part in parts]


@pytest.mark.parametrize(("low", "high"), [(-3.5e-11, 3.5e-11), (0.1234560, 0.1234561)])
def test_tick_labels_are_apart_and_differ(low, high):
    propagate(np.linspace(low, high, 50), "--distance", 5, "--png", "out.png")
    ink = np.asarray(Image.open("out.png").convert("L")) < 200
    bottom = np.flatnonzero(ink.sum(1) > 800)[-1]
    ticks = runs_of(ink[bottom + 3, 100:], 1)
    text = ink[bottom + 9 : bottom + 26]
    labels = runs_of(text.any(0), 12)
    assert len(labels) == len(ticks) > 1
    assert len({text[:, first : last + 1].tobytes() for first, last in labels}) == len(labels)


def test_a_colour_bar_says_where_it_clips():
    def top_label(hot):
        image = np.indices((40, 40))[0] // 10 + 1.0
        image[3, 3] = hot
        np.save("image", image)
        np.save("still", np.zeros((40, 40)))
        maps = ("--displacement-x", "still.npy", "--displacement-y", "still.npy")
        run(
            "beamcl", "undistort", "image.npy", *maps, "-o", "out.h5", "--png", "out.png", "--force"
        )
        return runs_of(
            (np.asarray(Image.open("out.png").convert("L"))[44:60, 447:] < 200).any(0), 1
        )

    assert (len(top_label(4)), len(top_label(400))) == (1, 2)


def test_few_starts_claim_no_resolution():
    pattern = make_particle(beamstop=-1).pattern
    assert np.isnan(beamcl.cdi(pattern, starts=4).figures["prtf_limit"])

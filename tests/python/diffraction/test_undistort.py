"""undistort against answers known in closed form. test_azint_pyfai compares it with pyFAI."""

import json
from pathlib import Path

import numpy as np
import pytest
from rings import SHAPE, make_frames
from running import refusal, run

import beamcl

FRAMES = make_frames(3)


def swirl(shape):
    rows, columns = np.indices(shape)
    return {
        "displacement_x": 3 * np.sin(rows / 11) + 0.02 * columns,
        "displacement_y": 2 * np.cos(columns / 13) - 0.03 * rows,
    }


@pytest.mark.parametrize("device", ["reference", None])
@pytest.mark.parametrize("shape", [SHAPE, (84, 132)], ids=["centres", "corners"])
def test_flux_is_conserved(device, shape):
    result = beamcl.undistort(FRAMES, **swirl(shape), expand=True, device=device)
    np.testing.assert_allclose(result.corrected.sum((1, 2), float), FRAMES.sum((1, 2)), rtol=1e-7)
    assert result.figures["outside"] == 0 and (result.origin < 0).all()


@pytest.mark.parametrize("device", ["reference", None])
def test_a_shift_shares_each_pixel_between_two(device):
    shift = {"displacement_x": np.full(SHAPE, 1.25), "displacement_y": np.full(SHAPE, -2)}
    image = FRAMES[0]
    corrected = beamcl.undistort(image, **shift, empty=np.nan, device=device).corrected
    np.testing.assert_allclose(corrected[:-2, 2:], 0.75 * image[2:, 1:-1] + 0.25 * image[2:, :-2])
    assert np.isnan(corrected[-2:]).all() and np.isnan(corrected[:, 0]).all()


def test_a_spline_moves_spots_by_pyfais_displacements(powder):
    known = np.loadtxt(powder / "formats_only/f4mnew_expected.txt")
    known = known[known[:, 0] % 1 == 0.5]
    image = np.zeros((2048, 2048), "u2")
    ((x, y, dx, dy),) = known
    image[int(y), int(x)] = 1000
    text = (powder / "formats_only/f4mnew.spline").read_text()
    Path("windows.spline").write_text("\ufeff" + text, newline="\r\n")
    spline = beamcl.io.read_undistort("", spline="windows.spline")["spline"]
    corrected = beamcl.undistort(image, spline=spline).corrected
    rows, columns = np.nonzero(corrected)
    centre = np.average([columns + 0.5, rows + 0.5], axis=1, weights=corrected[rows, columns])
    np.testing.assert_allclose(centre, [x + dx, y + dy], atol=0.05)
    with pytest.raises(beamcl.DataError, match=r"\(2048, 2048\)"):
        beamcl.undistort(FRAMES, spline=spline)


@pytest.mark.parametrize("name", ["out.edf", "out.tif", "out.npy", "out.h5"])
def test_the_command_writes_what_python_gives(name):
    for key, values in {"frames": FRAMES, **swirl(SHAPE)}.items():
        np.save(key, values)
    maps = ["--displacement-x", "displacement_x.npy", "--displacement-y", "displacement_y.npy"]
    words = ["undistort", "frames.npy", "-o", name]
    assert "distortion is missing" in refusal(*words, program="beamcl", status=2)
    done = run("beamcl", *words, *maps, "--png", "out.png", "--verify", "--json")
    assert "--expand" in done.stderr and json.loads(done.stdout)["difference_from_gold"] < 1e-6
    expected = beamcl.undistort(FRAMES, **swirl(SHAPE)).corrected
    np.testing.assert_array_equal(beamcl.io.read_array(name), expected)

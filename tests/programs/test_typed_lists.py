"""Angles, monitors and positions, as people type and save them."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from rings import integrate, make_frames, refused, write_poni
from running import reconstruct, refusal, run

ANGLES = [0, 22.5, 45.25, 90]


def rows(form, values, head=""):
    lines = (
        form.format(i=i, n=i + 1, v=v, c=str(v).replace(".", ",")) for i, v in enumerate(values)
    )
    return head + "\n".join(lines) + "\n"


def project(text, column=""):
    Path("list.csv").write_text(text)
    np.save("disc", np.ones((8, 8), "f4"))
    return (
        "radon",
        "disc.npy",
        "--angles",
        "list.csv" + column,
        "-o",
        "out.h5",
        "--device",
        "reference",
    )


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (rows("{v}", ANGLES), None),
        (rows("{c}", ANGLES, "Winkel\n"), None),
        (rows("{i} {v}", ANGLES), "2"),
        (rows("{n},{v}", ANGLES), "2"),
        (rows("{n};{c}", ANGLES, "Nr;Winkel\n"), '"winkel"'),
        (rows('{n},"{c}",', ANGLES, "Nr,Winkel,Notiz\n"), '"winkel"'),
        (rows("proj_{i}.tif {v}", ANGLES), "2"),
        (rows("{v}\t{i}.5\t9{n}", ANGLES, "theta (deg)\ttime\tring\n"), '"theta (deg)"'),
        (rows("{i}.7 {v}", ANGLES, "# time samrz\n"), '"samrz"'),
        (rows("{v}", np.radians(ANGLES), "angle [rad]\n"), None),
        (rows("{v}", 1000 * np.radians(ANGLES), "angle (mrad)\n"), None),
        (rows("{v}", 1000 * np.array(ANGLES), "theta_mdeg\n"), None),
        (rows("{v}\u00b0", ANGLES), None),
        ("0,000\n22,500\n45,250\n90,000\n", None),
        (rows("{i}.5,{v}", ANGLES, "rotation_time,samrot\n"), '"samrot"'),
        (
            rows("{i} 7 {v} 1", ANGLES, "#S 1 a 4\n#L Time  Ring Current  Theta  Seconds\n"),
            '"theta"',
        ),
    ],
)
def test_angles(text, named):
    messages = run("beamcl", *project(text)).stderr
    assert f"from column {named}" in messages if named else "column" not in messages
    with h5py.File("out.h5") as file:
        assert np.degrees(file["entry/sinograms/angle"]) == pytest.approx(ANGLES)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("index,theta\n0,n/a\n1,30\n2,60\n", 'line 2: expected a number, found "n/a"'),
        ("0 nan\n1 30\n2 60\n", "angle 0 is not finite"),
        ("index,theta\n0,\n1,\n2,\n", "line 2: expected a number"),
        ("index;theta\n0;1.000,5\n1;1.030,5\n", "line 2: expected a number"),
        ('index,theta\n0,"1,000"\n1,"1,030"\n', "line 2: a comma in a quoted number"),
        ("998\n1,002\n1,010\n", "may separate thousands"),
        ("n\ttheta\n0\t998\n1\t1,002\n", "may separate thousands"),
    ],
)
def test_a_faulty_column_is_not_replaced_by_the_index(text, cause):
    assert cause in refusal(*project(text), program="beamcl")


@pytest.mark.parametrize("text", ["index\n0\n1\n2\n", "0 0deg\n1 30deg\n2 60deg\n"])
def test_an_index_that_is_all_there_is_gets_a_warning(text):
    assert "may be a time or an index" in run("beamcl", *project(text)).stderr


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ("12,500\n14,250\n", "taking 12,500 as 12.5"),
        ("p_2.tif 20\np_1.tif 10\n", "not in the order"),
    ],
)
def test_a_doubtful_reading_is_named(text, doubt):
    assert doubt in run("beamcl", *project(text)).stderr


@pytest.mark.parametrize(
    "head", ["time,I,temperature", "t (s),diode (cts/s),K", "frame,ic1,I0_gain"]
)
def test_a_monitor_is_not_guessed(head):
    write_poni()
    np.save("stack", make_frames(3))
    Path("counters.log").write_text(rows("{i},{v},7", [2, 4, 8], head + "\n"))
    assert "choose one" in refused("stack.npy", "--poni", "a.poni", "--monitor", "counters.log")


def test_a_doubt_is_refused_until_a_column_is_chosen():
    text = rows("{i}.7 {v}", ANGLES)
    assert "list.csv::2" in refusal(*project(text), program="beamcl")
    assert 'no column "3"' in refusal(*project(text, "::3"), program="beamcl")
    run("beamcl", *project(text, "::2"))
    with h5py.File("out.h5") as file:
        assert np.degrees(file["entry/sinograms/angle"]) == pytest.approx(ANGLES)


@pytest.mark.parametrize(("head", "column"), [("time,I0,I1\n", ""), ("t,ion1,ion2\n", "::ion1")])
def test_a_monitor_among_other_columns(head, column):
    write_poni()
    np.save("stack", make_frames(3))
    Path("counters.log").write_text(rows("{i}.5,{v},7{n}", [2, 4, 8], head))
    found = integrate("stack.npy", "--monitor", "counters.log" + column).I
    np.testing.assert_allclose(found * [[2], [4], [8]], integrate("stack.npy").I, rtol=1e-6)


PLACES = (
    np.indices((3, 4)).reshape(2, -1).T[:, ::-1] * 1.5
    + np.random.default_rng(0).random((12, 2)) / 4
)
SCAN = (
    "--energy",
    8,
    "--distance",
    0.05,
    "--detector-pixel",
    1e-6,
    "--iterations",
    0,
    "--device",
    "reference",
)


def write_positions(head, form, encoding="utf-8"):
    np.save("frames", make_frames(12, "u2", (16, 16)))
    lines = [form.format(t=0.51 * i + 3, s=i // 4, x=x, y=y) for i, (x, y) in enumerate(PLACES)]
    Path("p.csv").write_text("\n".join([head, *lines]), encoding)
    return ("frames.npy", "--positions", "p.csv", *SCAN)


@pytest.mark.parametrize(
    ("head", "form", "said"),
    [
        ("time,samx,samz", "{t},{x},{y}", 'x from column "samx" and y from column "samz"'),
        ("samx,samy,samz", "{x},2.5,{y}", 'y from column "samz"'),
        ("Epoch,hor,ver", "{t},{x},{y}", 'x from column "hor"'),
        ("clock,hor,ver", "{s},{x},{y}", 'x from column "hor"'),
        ("vertical,horizontal", "{y},{x}", 'x from column "horizontal"'),
        ("samx (mm),samy (mm),px,py", "1.25,0.5,{x},{y}", 'x from column "px"'),
        ("", "{t} {x} {y}", "x from column 2 and y from column 3"),
        ("", "{x} {t} {y}", "x from column 1 and y from column 3"),
        ("", "{x} {y} 0", "x from column 1 and y from column 2"),
    ],
)
def test_a_time_is_no_position(head, form, said):
    result = reconstruct(*write_positions(head, form), "--position-unit", "um")
    assert said in result.messages
    np.testing.assert_allclose(result.given[:, ::-1] * 1e6, PLACES)


def test_positions_that_cannot_be_understood_are_refused():
    assert "1 columns" in refusal(*write_positions("time,hor", "{t},{x}"), "-o", "out.h5")
    assert "may be a time" in refusal(*write_positions("", "{s} {x} {y}"), "-o", "out.h5")
    job = write_positions("x (\u00b5m),y (\u00b5m)", "{x},{y}", "cp1252")
    assert "UTF-8" in refusal(*job, "-o", "out.h5")
    np.testing.assert_allclose(
        reconstruct(*job, "--position-unit", "um").given[:, ::-1] * 1e6, PLACES
    )

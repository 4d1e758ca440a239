"""The ptycho command at a beamline: detectors' files, growing scans, and runs that are stopped."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
import scans
from running import command, read_result, reconstruct, refusal, run
from scans import DETECTOR, GROWING_WRITER, SOURCE, TRANSLATION, write_cxi, write_hdf5

BRIEF = ("--iterations", 3, "--device", "reference", "--tolerance", 0)
GEOMETRY = ("--energy", scans.KEV, "--distance", scans.DISTANCE)


def expect_as_cxi(scan, *arguments):
    np.save("probe.npy", scan.guess)
    found = reconstruct(*arguments, "--probe", "probe.npy", *BRIEF)
    expected = reconstruct(write_cxi(scan, name="plain.cxi"), *BRIEF)
    assert found.pixel == pytest.approx(expected.pixel)
    assert found.given == pytest.approx(expected.given)
    assert scans.relative_error(found.object, expected.object) < 1e-5
    return found


def write_eiger(counts, more=None):
    items = {
        "entry/instrument/detector/y_pixel_size": (55, "um"),
        "entry/instrument/detector/x_pixel_size": (75e-6, "m"),
    }
    for number, part in enumerate(np.split(counts, [20]), 1):
        name = write_hdf5(f"s_data_{number:06}.h5", {"entry/data/data": part})
        items[f"entry/data/data_{number:06}"] = h5py.ExternalLink(name, "entry/data/data")
    return write_hdf5("s_master.h5", items | (more or {}))


def test_nxcxi_ptycho_with_a_raster_and_the_rings_energy(scan):
    changes = {
        "entry_1/definition": "NXcxi_ptycho",
        DETECTOR + "data": scan.counts.reshape(7, 7, 45, 38),
        TRANSLATION: None,
        "sample_1/geometry_1/translation": (
            1e6 * scans.translation(scan.metres).reshape(7, 7, 3),
            "um",
        ),
        SOURCE + "energy": (3, "GeV"),
        SOURCE + "illumination": None,
        SOURCE + "probe": "x-ray",
        "entry_1/instrument_1/beam_1/energy": (1000 * scans.KEV, "eV"),
        DETECTOR + "distance": (1000 * scans.DISTANCE, "mm"),
    }
    assert "warning" not in expect_as_cxi(scan, write_cxi(scan, changes)).messages
    assert list(reconstruct("scan.cxi", "--exclude", "3-45", *BRIEF).frame_numbers) == [
        0,
        1,
        2,
        46,
        47,
        48,
    ]


@pytest.mark.parametrize(
    ("header", "line", "options"),
    [
        ("", "{x} {y}\n", ("--position-unit", "um")),
        ("x,y\r\n\r\n", "{x},{y}\r\n\r\n", ("--position-unit", "um")),
        ("# scan 12\n# y (um)\tx (um)\n", "{y}\t{x}  # fine\n", ()),
        ('\ufeff"index";"pos_x_um";"pos_y_um";"I0"\n', "{i};{comma_x};{comma_y};7\n", ()),
        ("Positions of the stage\n", "{i}, {x}, {y},\n", ("--position-unit", "um")),
        ("y,x\num,um\n# scan 12\n", "{y},{x}\n", ()),
        ("#L delay  samy  samx\n# -----\n", "0.5 {y} {x}\n", ("--position-unit", "um")),
        ("Time\tSample Y (um)\tSample X (um)\n", "12:00:00\t{y}\t{x}\n", ()),
        ("y\uff08um\uff09 x \uff3bum\uff3d\n", "{y} {x}\n", ()),
        ("ix,iy,posx (um),posy (um)\n", "{i},0,{x},{y}\n", ()),
        ("", "{comma_x}\t{comma_y}\t0\n", ("--position-unit", "um")),
    ],
)
def test_eiger_frames_with_positions_in_any_text(scan, header, line, options):
    rows = [
        line.format(
            i=i, x=x, y=y, comma_x=str(x).replace(".", ","), comma_y=str(y).replace(".", ",")
        )
        for i, (y, x) in enumerate((1e6 * scan.metres).tolist())
    ]
    Path("positions.txt").write_bytes((header + "".join(rows)).encode())
    expect_as_cxi(
        scan, write_eiger(scan.counts), "--positions", "positions.txt", *options, *GEOMETRY
    )


def test_a_masters_geometry_and_mask_and_bad_positions(scan):
    mask = np.zeros((45, 38), "u4")
    mask[3, 4] = 2
    more = {
        "entry/instrument/beam/incident_wavelength": (1e10 * scans.WAVELENGTH, "angstrom"),
        "entry/instrument/detector/detector_distance": (scans.DISTANCE, "m"),
        "entry/instrument/detector/detectorSpecific/pixel_mask": mask,
    }
    np.save("positions.npy", scan.metres[:, ::-1])
    result = reconstruct(write_eiger(scan.counts, more), "--positions", "positions.npy", *BRIEF)
    assert result.pixel == pytest.approx(scan.pixel) and result.summary["masked_samples"] == 49
    assert "--positions" in refusal("s_master.h5")
    for text, message in [
        ("1 2\n3 oops\n", "line 2: expected a number"),
        ("1 2\n3\n", "line 2: has 1 numbers"),
        ("1,,2\n", "line 1"),
        ("x,y\n,2\n3,4\n", "line 2: expected a number"),
        ("x y\nN/A 2\n3 4\n", "line 2: expected a number"),
        ("None,None\n3,4\n", "line 1: expected a number"),
        ("NaN 2\n" + 48 * "0 0\n", "position 0 is nan"),
        ("1 2\n", "49 frames but 1 positions"),
    ]:
        Path("bad.txt").write_text(text)
        assert message in refusal("s_master.h5", "--positions", "bad.txt")


def test_cropping_centring_and_binning(scan):
    # Each pixel becomes four, in a larger detector with the beam off its middle.
    parts = np.random.default_rng(0).multinomial(scan.counts, [0.25] * 4).reshape(49, 45, 38, 2, 2)
    large = np.pad(parts.transpose(0, 1, 3, 2, 4).reshape(49, 90, 76), ((0, 0), (7, 30), (21, 2)))
    changes = {
        DETECTOR + "data": large.astype("u2") + 1,
        DETECTOR + "dark": np.ones(large.shape[1:]),
        DETECTOR + "y_pixel_size": 55e-6 / 2,
        DETECTOR + "x_pixel_size": 75e-6 / 2,
        SOURCE + "illumination": None,
    }
    window = (write_cxi(scan, changes), "--crop", 90, 76, "--bin", 2)
    expect_as_cxi(scan, *window, "--center", 7 + 44.5, 21 + 38.5)
    found = reconstruct(*window, *BRIEF).messages.split("the beam is at row ")[1].split()
    assert [float(found[0][:-1]), float(found[2])] == pytest.approx([51.5, 59.5], abs=3)
    beyond = reconstruct("scan.cxi", "--crop", 20, "--center", 8, 50, *BRIEF)
    assert beyond.summary["masked_samples"] == 49 * 2 * 20
    write_cxi(
        scan,
        changes
        | {DETECTOR + "beam_center_y": 51.5, DETECTOR + "beam_center_x": (59.5 * 37.5, "um")},
    )
    expect_as_cxi(scan, *window)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_resumes_to_the_same_end(scan, how):
    settings = (write_cxi(scan), "--iterations", 2500, "--tolerance", 0, "--beta", 0.5)
    whole = reconstruct(*settings, "--checkpoint-every", 0)
    arguments = (*settings, "-o", "run.h5", "--resume", "run.h5", "--checkpoint-every", 0.01)
    with subprocess.Popen(command("ptycho", *arguments)) as process:
        while not Path("run.h5").exists():
            assert process.poll() is None
            time.sleep(0.002)
        process.send_signal(how)
        assert process.wait(30) == (130 if how == signal.SIGINT else -how)
    assert 0 < len(read_result("run.h5").residual) < 2500
    run("ptycho", "scan.cxi", "-o", "run.h5", "--resume", "run.h5")
    assert np.array_equal(read_result("run.h5").object, whole.object)
    with h5py.File("run.h5") as file:
        assert "checkpoint" not in file["entry"]


def test_a_finished_run_goes_on(scan):
    whole = reconstruct(write_cxi(scan), "--iterations", 30)
    run("ptycho", "scan.cxi", "--iterations", 12, "--keep-state", "-o", "kept.h5")
    assert np.array_equal(
        reconstruct("scan.cxi", "--resume", "kept.h5", "--iterations", 30).object, whole.object
    )
    run("ptycho", "scan.cxi", "--iterations", 12, "-o", "first.h5")
    warm = reconstruct("scan.cxi", "--resume", "first.h5", "--iterations", 30, "--frc")
    assert len(warm.residual) == 30 and warm.residual[12] < 1.1 * warm.residual[11]
    assert "holds no waves" in warm.messages
    assert warm.summary["resolution_m"] == pytest.approx(
        warm.summary["resolution_pixels"] * warm.pixel.max()
    )
    assert "is of another scan" in refusal("scan.cxi", "--resume", "first.h5", "--exclude", 3)
    write_cxi(scan, {DETECTOR + "data": scan.counts[::-1]}, "next.cxi")
    assert "first frame differs" in refusal("next.cxi", "-o", "first.h5", "--resume", "first.h5")
    assert "new start" in refusal(
        "scan.cxi", "--resume", "first.h5", "--orientation", "swap", status=2
    )
    fixed = reconstruct("scan.cxi", "--resume", "first.h5", "--iterations", 15, "--fix-probe")
    assert np.array_equal(fixed.probe, read_result("first.h5").probe)
    Path("keep.png").write_text("precious")
    assert "keep.png" in refusal(
        "scan.cxi", "-o", "new.h5", "--resume", "new.h5", "--png", "keep.png"
    )
    assert "expected an output of ptycho" in refusal("scan.cxi", "--resume", "scan.cxi")


def test_a_probe_as_ptypy_stores_it_and_a_change_of_algorithm(scan):
    with h5py.File("old.ptyr", "w") as file:
        file["content/probe/Sscan00G00/data"] = scan.guess[None]
        file["content/probe/Sscan00G00/_psize"] = scan.pixel
    probe = "old.ptyr::/content/probe/Sscan00G00/data"
    of_admm = ("--final-beta", 1, "--likelihood", "poisson")
    first = reconstruct(
        write_cxi(scan), "--probe", probe, "--fix-probe", "--iterations", 3, *of_admm
    )
    assert np.array_equal(first.probe[0], scan.guess)
    Path("out.h5").rename("first.h5")
    more = reconstruct("scan.cxi", "--resume", "first.h5", "--algorithm", "raar", "--iterations", 9)
    assert len(more.residual) == 9 and more.residual[-1] < first.residual[-1]
    harder = reconstruct("scan.cxi", "--probe", probe, "--energy", 12, "--iterations", 1)
    assert "resampled the probe" in harder.messages


def test_a_followed_list_keeps_its_unfinished_last_line(scan):
    Path("list.txt").write_text("\n".join(f"{x} {y}" for y, x in scan.metres))
    following = ("--positions", "list.txt", "--follow", "--follow-timeout", 0)
    assert reconstruct(write_cxi(scan), *following, *BRIEF).summary["frames"] == 49


@pytest.mark.parametrize(("writer", "timeout"), [("closes", 200), ("dies", 4)])
def test_following_a_growing_scan(scan, writer, timeout):
    finished = reconstruct(write_cxi(scan, name="whole.cxi"))
    arguments = (
        "scan.cxi",
        "--follow",
        "--follow-timeout",
        timeout,
        "-o",
        "live.h5",
        "--png",
        "live.png",
        "--json",
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen(
            [sys.executable, "-c", GROWING_WRITER, writer], stdin=subprocess.PIPE
        ) as detector,
        subprocess.Popen(command("ptycho", *arguments), **pipes) as process,
    ):
        pictures = set()
        for count in (20, 35, 49):
            while not Path("live.png").exists() or len(read_result("live.h5").corners) < count:
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.1)
            pictures.add(Path("live.png").read_bytes())
            detector.stdin.write(b"\n")
            detector.stdin.flush()
        output, messages = process.communicate(timeout=100)
    assert process.returncode == 0 and len(pictures) > 1
    assert ("has not closed the file" in messages) == (writer == "dies")
    summary = json.loads(output)
    assert summary["frames"] == 49 and summary["residual"] < 1.05 * finished.summary["residual"]

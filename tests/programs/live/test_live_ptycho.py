"""ptycho on a stream."""

import signal
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from running import read_result, reconstruct, refusal, run
from streams import image_message, message, sender, start_message, started

GEOMETRY = {
    "pixel_size_x": 75e-6,
    "pixel_size_y": 75e-6,
    "detector_translation": [0, 0, -2],
    "incident_energy": 8000,
}


def simulated(count):
    run("beamcl", "simulate", "ptycho", "-o", "scan.cxi", "--frames", count, "--size", 32)
    with h5py.File("scan.cxi", "r+") as file:
        scan = file["entry_1"]
        np.save("probe.npy", scan["instrument_1/source_1/illumination"])
        lines = [f"{float(x)!r} {float(y)!r}\n" for x, y, _ in scan["data_1/translation"]]
        return scan["data_1/data"][()], lines, scan["truth/object"][()]


def started_on(detector, *options):
    return started(
        "ptycho",
        detector.address,
        "--positions",
        "places.txt",
        "--probe",
        "probe.npy",
        "-o",
        "live.h5",
        "--json",
        *options,
    )


def test_a_streamed_scan_ends_at_the_image_of_its_file():
    """Frame 5 is late, 9 is repeated, 11 never comes and 30 is corrupt. Positions lag."""
    frames, lines, _ = simulated(49)
    Path("places.txt").write_text("".join(lines[:20]))
    with sender() as detector, started_on(detector, "--iterations", 30) as process:
        detector.send(start_message(frames, **GEOMETRY))
        for number in [*range(5), *range(6, 11), 9, *range(12, 30), *range(31, 49)]:
            detector.send(image_message(frames, number))
        while not Path("live.h5").exists():
            assert process.poll() is None
            time.sleep(0.05)
        detector.send(image_message(frames, 30, change=lambda chunk: chunk[:-9]))
        detector.send(image_message(frames, 5))
        detector.send(message("end"))
        Path("places.txt").write_text("".join(lines).strip())
        status, summary, words = process.ended()
    assert (status, summary["frames"]) == (0, 47), words
    for told in (
        "frame 5 came late",
        "frame 9 came twice",
        "from frame 11 on",
        "the frame is left out",
    ):
        assert told in words
    live, whole = (
        read_result("live.h5"),
        reconstruct("scan.cxi", "--exclude", "11,30", "--iterations", 30),
    )
    assert np.array_equal(live.frame_numbers, whole.frame_numbers)
    assert live.object == pytest.approx(whole.object, abs=1e-4)


def test_a_long_scan_is_shown_patch_by_patch():
    frames, lines, truth = simulated(900)
    Path("places.txt").write_text("".join(lines))

    def wait_for(count):
        while not Path("live.h5").exists() or len(read_result("live.h5").given) < count:
            assert process.poll() is None, process.ended()
            time.sleep(0.05)

    with sender() as detector, started_on(detector) as process:
        detector.send(start_message(frames, **GEOMETRY))
        for end in range(450, 901, 90):
            for number in range(0 if end == 450 else end - 90, end):
                detector.send(image_message(frames, number, how=None))
            wait_for(end)
        process.send_signal(signal.SIGINT)
        assert process.ended()[0] == 130
    live = read_result("live.h5")
    top, left = live.corners.min(0)
    # The part that no round of the whole scan has seen, in tiles, each with its own phase offset.
    rows, columns = (
        range(len(truth) * 6 // 10, len(truth) - 28, 12),
        range(16, truth.shape[1] - 28, 12),
    )
    tiles = [np.s_[row : row + 12, column : column + 12] for row in rows for column in columns]
    found = live.object[top:, left:]
    likeness = [
        abs(np.vdot(found[tile], truth[tile]))
        / np.linalg.norm(found[tile])
        / np.linalg.norm(truth[tile])
        for tile in tiles
    ]
    flat = [abs(truth[tile].mean()) * 12 / np.linalg.norm(truth[tile]) for tile in tiles]
    assert 1 - np.mean(likeness) < 0.2 * (1 - np.mean(flat))


def test_a_stream_needs_positions():
    assert "give them with --positions" in refusal("tcp://127.0.0.1:1", "-o", "no.h5", status=2)


def test_frames_of_a_followed_file_that_get_no_position_are_reported():
    run("beamcl", "simulate", "ptycho", "-o", "short.cxi", "--frames", 36, "--size", 32)
    with h5py.File("short.cxi") as scan:
        np.save("some.npy", scan["entry_1/data_1/translation"][:30])
        with h5py.File("frames.h5", "w") as file:
            file["data"] = scan["entry_1/data_1/data"][()]
    options = ["--energy", 8, "--distance", 2, "--pixel-size", 75e-6, "--iterations", 2]
    options += ["--follow", "--follow-timeout", 0.1]
    with started("ptycho", "frames.h5", "--positions", "some.npy", *options) as process:
        assert "there are 36 frames but 30 positions" in process.ended()[2]


@pytest.mark.parametrize(
    ("zeros", "options", "kept", "told"),
    [
        (1, [], 36, ""),
        (6, [], 30, "6 frames whose positions are all zero"),
        (6, ["--follow", "--follow-timeout", 0.1], 30, "36 frames but 30 positions"),
    ],
)
def test_positions_that_were_never_written_are_not_used(zeros, options, kept, told):
    """A scan may end at the origin, but not stay there."""
    run("beamcl", "simulate", "ptycho", "-o", "scan.cxi", "--frames", 36, "--size", 32)
    with h5py.File("scan.cxi", "r+") as scan:
        places = scan["entry_1/data_1/translation"]
        places[:] = places[()] - places[-1]
        places[-zeros:] = 0
    with started("ptycho", "scan.cxi", "--iterations", 2, "--json", *options) as process:
        status, summary, words = process.ended()
    assert (status, summary["frames"]) == (0, kept)
    assert told in words


def test_a_large_preview_is_thinned_and_keeps_its_lengths():
    """Lines of 300 frames are 2400 pixels long. Ctrl-C saves every pixel."""
    frames, _, _ = simulated(9)
    frames = np.resize(frames, (700, 32, 32))
    pixel = 1.23984198e-6 / 8000 * 2 / (32 * 75e-6)
    np.savetxt("places.txt", 8 * pixel * np.transpose(np.divmod(np.arange(700), 300)[::-1]))
    with sender() as detector, started_on(detector) as process:
        detector.send(start_message(frames, **GEOMETRY))
        for numbers in range(450), range(450, 700):
            for number in numbers:
                detector.send(image_message(frames, number, how=None))
            while not Path("live.h5").exists() or len(read_result("live.h5").given) <= number:
                assert process.poll() is None, process.ended()
                time.sleep(0.05)
        thin = read_result("live.h5")
        process.send_signal(signal.SIGINT)
        assert process.ended()[0] == 130
    whole = read_result("live.h5")
    assert whole.pixel == pytest.approx([pixel, pixel]) and thin.pixel == pytest.approx(
        2 * whole.pixel
    )
    assert thin.object.shape == whole.object[::2, ::2].shape
    assert np.array_equal(thin.origin, whole.origin) and np.array_equal(
        thin.corners, whole.corners // 2
    )

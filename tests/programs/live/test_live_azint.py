"""azint on a stream, and on files that grow."""

import importlib.util
import signal
import socket
import time
from pathlib import Path

import cbor2
import h5py
import hdf5plugin
import numpy as np
import pytest
import tifffile
import zmq
from running import refusal, run
from streams import image_message, message, sender, start_message, started, typed_image

FRAMES = np.random.default_rng(0).poisson(9, (9, 67, 101)).astype("u4")
FRAMES[:, 5, 7], FRAMES[2, 9, 9] = 2**32 - 1, 5001
MASK = (np.random.default_rng(1).random((67, 101)) < 0.1).astype("u4") * 4
HEADER = {
    "beam_center_x": 40.5,
    "beam_center_y": 20.0,
    "pixel_size_x": 2**-13,
    "pixel_size_y": 2**-13,
    "detector_translation": [0, 0, -0.125],
    "incident_wavelength": 1.0,
    "saturation_value": 5000,
    "pixel_mask": {"threshold_1": typed_image(MASK)},
}
GEOMETRY = [
    "--distance",
    0.125,
    "--pixel1",
    2**-13,
    "--poni1",
    20 * 2**-13,
    "--poni2",
    40.5 * 2**-13,
    "--wavelength",
    1e-10,
]
START, END = start_message(FRAMES, **HEADER), message("end")
IMAGES = [image_message(FRAMES, number) for number in range(9)]
OUTPUT = ["-o", "live.h5", "--bins", 30, "--json"]


def curves_in(name):
    with h5py.File(name) as file:
        return file["entry/data/I"][()], file["entry/frames/is_good"][()]


@pytest.fixture(scope="module")
def master(tmp_path_factory):
    name = tmp_path_factory.mktemp("whole") / "whole.h5"
    with h5py.File(name, "w") as file:
        file.create_dataset(
            "entry/data/data", data=FRAMES, chunks=(1, 67, 101), **hdf5plugin.Bitshuffle()
        )
        detector = file.create_group("entry/instrument/detector")
        detector.update(pixel_mask=MASK, saturation_value=5000, distance=0.125)
        detector.update({f"{axis}_pixel_size": 2**-13 for axis in "xy"})
        detector.update(beam_center_x=40.5, beam_center_y=20)
        file["entry/instrument/beam/incident_wavelength"] = 1e-10
    return name


@pytest.fixture(scope="module")
def expected(master):
    run("beamcl", "azint", master, *GEOMETRY, "--bins", 30, "-o", master.with_name("curves.h5"))
    return curves_in(master.with_name("curves.h5"))[0]


def streamed(messages, *options):
    with sender() as detector, started("azint", detector.address, *OUTPUT, *options) as process:
        for each in messages:
            detector.send(each)
        return process.ended()


@pytest.mark.parametrize(
    ("how", "form"), [("bslz4", "cpu"), ("bslz4", "gpu"), ("lz4", "cpu"), (None, "cpu")]
)
def test_a_stream_gives_the_curves_of_its_file(how, form, master, monkeypatch):
    monkeypatch.setenv("BEAMCL_KERNELS", form)
    run("beamcl", "azint", master, *GEOMETRY, "--bins", 30, "-o", "file.h5")
    status, summary, _ = streamed(
        [START, *(image_message(FRAMES, i, how=how) for i in range(9)), END]
    )
    assert (status, summary["frames"], summary["warnings"]) == (0, 9, [])
    assert np.array_equal(curves_in("live.h5")[0], curves_in("file.h5")[0])


def test_simulate_sends_a_file_with_its_geometry_at_a_rate(master, expected):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"tcp://127.0.0.1:{free.getsockname()[1]}"
    with started(
        "simulate", "stream", master, "-o", address, "--rate", 40, "--repeat", 2
    ) as detector:
        run("beamcl", "azint", address, *OUTPUT)
        assert float(detector.ended()[2].split("sent ")[1].split()[0]) < 43
    assert np.array_equal(curves_in("live.h5")[0], np.tile(expected, (2, 1)))


def test_frames_that_come_late_twice_or_never(expected):
    again = message("image", image_id=1, data={"threshold_1": typed_image(FRAMES[0])})
    with sender() as detector, started("azint", detector.address, *OUTPUT) as process:
        for each in [START, *IMAGES[:2], again, IMAGES[3], *IMAGES[6:]]:
            detector.send(each)
        time.sleep(1)
        for each in IMAGES[2], END, IMAGES[5]:
            detector.send(each)
        status, summary, words = process.ended()
    curves, is_good = curves_in("live.h5")
    assert status == 1 and summary["bad_frames"] == 1 and list(np.flatnonzero(is_good == 0)) == [4]
    assert np.isnan(curves[4]).all() and np.array_equal(
        curves[is_good == 1], expected[is_good == 1]
    )
    for told in "frame 1 came twice", "frame 2 came late", "1 of 9 frames never came, from frame 4":
        assert told in words


def test_malformed_messages_cost_only_themselves(expected):
    other_shape = message(
        "image", image_id=3, data={"threshold_1": typed_image(FRAMES[3, 1:].copy())}
    )
    far = message("image", image_id=2**60, data={"threshold_1": typed_image(FRAMES[3])})
    corrupt = image_message(FRAMES, 8, change=lambda chunk: chunk[:16] + b"\xff" * 99 + chunk[115:])
    junk = [
        b"",
        b'{"htype": "dheader-1.0"}',
        IMAGES[3][:-9],
        b"\x81" * 9999,
        b"\x9b" + b"\x7f" * 8,
        cbor2.dumps([1]),
        other_shape,
        far,
    ]
    status, summary, words = streamed(
        [IMAGES[0], START, *IMAGES[:3], *junk, *IMAGES[3:8], corrupt, END]
    )
    assert (status, summary["bad_frames"]) == (1, 1)
    assert np.array_equal(curves_in("live.h5")[0][:8], expected[:8])
    for told in (
        "older Stream V1",
        "8 malformed messages in all",
        "frame 8",
        "whose start was not received",
    ):
        assert told in words


@pytest.mark.parametrize(("ending", "status"), [([], 1), ([*IMAGES[4:], END], 0)])
def test_a_second_series_is_not_mixed_in(ending, status, expected):
    second = [start_message(FRAMES, series=8), image_message(FRAMES, 5, series=8)]
    found, _, words = streamed([START, *IMAGES[:4], *ending, *second])
    assert found == status and "series 8 began" in words
    assert np.array_equal(curves_in("live.h5")[0], expected[: 9 if ending else 4])


@pytest.mark.parametrize("ending", ["dies", "interrupt"])
def test_what_was_received_is_saved(ending, expected):
    patience = ["--follow-timeout", 0.5] if ending == "dies" else []
    with sender() as detector, started("azint", detector.address, *OUTPUT, *patience) as process:
        for each in START, *IMAGES[:4], IMAGES[0]:
            detector.send(each)
        while "came twice" not in process.stderr.readline():
            assert process.poll() is None
        detector.socket.close() if ending == "dies" else process.send_signal(signal.SIGINT)
        status, _, words = process.ended()
    assert status == (1 if ending == "dies" else 130)
    assert ending != "dies" or "the sender stopped without ending the series" in words
    assert np.array_equal(curves_in("live.h5")[0], expected[:4])


def test_a_quicker_sender_has_to_wait():
    """These frames would be 1.6 GB, and the gold code is slow."""
    frames = np.ones((1, 1000, 1000), "u4")
    image, sent = typed_image(frames[0], None), 0
    header = start_message(frames, **HEADER | {"pixel_mask": {}, "number_of_images": 9999})
    with sender() as detector, started("azint", detector.address, *OUTPUT, "--device", "reference"):
        detector.send(header)
        while sent < 400 and detector.socket.poll(500, zmq.POLLOUT):
            detector.send(message("image", image_id=sent, data={"threshold_1": image}))
            sent += 1
    assert 30 < sent < 400


def test_the_messages_of_a_real_eiger():
    folder = Path(importlib.util.find_spec("tickit_devices").origin).parent / "eiger/data/stream2"
    messages = [(folder / f"{name}.cbor").read_bytes() for name in ("start", "image", "end")]
    shape, typed = cbor2.loads(messages[1])["data"]["threshold_1"].value
    with h5py.File("real.h5", "w") as file:
        stored = file.create_dataset(
            "data", shape, "u2", chunks=tuple(shape), **hdf5plugin.Bitshuffle()
        )
        stored.id.write_direct_chunk((0, 0), typed.value.value[2])
        pixels = stored[()]
    status, summary, _ = streamed(messages, "--split", "none")
    assert status == 0 and summary["settings"]["distance"] == pytest.approx(0.2371592)
    assert summary["settings"]["poni2"] == pytest.approx(0.1537038)
    with h5py.File("live.h5") as file:
        curve = file["entry/data"]
        assert curve["count"][()].sum() == pytest.approx((pixels <= 21517).sum(), rel=1e-6)
        assert curve["I"][0] @ curve["frame_norm"][0] == pytest.approx(
            pixels[pixels <= 21517].sum(), rel=1e-5
        )


FOLLOW = [*GEOMETRY, *OUTPUT, "--follow", "--saturation", 5001, "--mask", "mask.npy"]


@pytest.mark.parametrize("room", [0, 9])
def test_a_file_is_followed_until_its_writer_closes_it(room, expected):
    np.save("mask.npy", MASK)
    file = h5py.File("grows.h5", "w", libver=("v110", "v110"))
    stack = file.create_dataset(
        "entry/data/data",
        (room, 67, 101),
        "u4",
        maxshape=(None, 67, 101),
        chunks=(1, 67, 101),
        **hdf5plugin.Bitshuffle(),
    )
    file.swmr_mode = True
    with started("azint", "grows.h5", *FOLLOW, "--follow-timeout", 150) as process:
        for number, frame in enumerate(FRAMES):
            time.sleep(0.15)
            stack.resize(max(room, number + 1), axis=0)
            stack[number] = frame
            stack.flush()
        file.close()
        status, summary, _ = process.ended()
    assert (status, summary["warnings"]) == (0, [])
    assert np.array_equal(curves_in("live.h5")[0], expected)


def test_a_folder_is_followed_and_a_file_that_stays_cut_is_reported(expected):
    np.save("mask.npy", MASK)
    with started("azint", ".", *FOLLOW, "--follow-timeout", 2) as process:
        for number, frame in enumerate([*FRAMES, FRAMES[0]]):
            tifffile.imwrite("whole.tmp", frame)
            whole, name = Path("whole.tmp").read_bytes(), Path(f"frame_{number}.tif")
            name.write_bytes(whole[:9000])
            time.sleep(0.12)
            if number < 9:
                name.write_bytes(whole)
        status, _, words = process.ended()
    assert status == 1 and "frame_9.tif" in words
    assert np.array_equal(curves_in("live.h5")[0][:9], expected)


@pytest.mark.parametrize(("parts", "wanted_status"), [((1, 2, 3), 0), ((1, 3), 1), ((1, 2), 1)])
def test_a_folders_data_files_wait_for_their_master(parts, wanted_status, expected):
    Path("series").mkdir()
    options = [*GEOMETRY, *OUTPUT, "--saturation", 5001, "--follow", "--follow-timeout", 1.5]
    with started("azint", "series", *options) as process:
        for part in parts:
            with h5py.File(f"series/s_data_{part:06}.h5", "w") as file:
                file["entry/data/data"] = FRAMES[3 * part - 3 : 3 * part]
        assert any("waiting for series/s_master.h5" in line for line in process.stderr)
        with h5py.File("series/s_master.h5", "w") as file:
            file["entry/instrument/detector/detectorSpecific/pixel_mask"] = MASK
            file["entry/instrument/detector/detectorSpecific/nimages"] = 9
            for part in 1, 2, 3:
                link = h5py.ExternalLink(f"s_data_{part:06}.h5", "/entry/data/data")
                file[f"entry/data/data_{part:06}"] = link
        assert process.ended()[0] == wanted_status
    curves = curves_in("live.h5")[0]
    for part in parts:
        assert np.array_equal(curves[3 * part - 3 : 3 * part], expected[3 * part - 3 : 3 * part])


@pytest.mark.parametrize("dtype", ["u4", "u2", "i4", "f4"])
def test_a_later_masters_mask_and_saturation_apply_to_its_frames(dtype):
    Path("series").mkdir()
    for name, mask, top in ("a", MASK, 5000), ("b", MASK | np.eye(67, 101, dtype="u4"), 15):
        with h5py.File(f"{name}.h5", "w") as file:
            file["entry/data/data"] = FRAMES[:2].clip(0, 6000).astype(dtype)
            file.create_group("entry/instrument/detector").update(
                pixel_mask=mask, saturation_value=top
            )
        run("beamcl", "azint", f"{name}.h5", *GEOMETRY, "--bins", 30, "-o", f"{name}_curves.h5")
        Path(f"{name}.h5").rename(f"series/{name}.h5")
    options = [*GEOMETRY, *OUTPUT, "--follow", "--follow-timeout", 0.1]
    with started("azint", "series", *options) as process:
        assert process.ended()[0] == 0
    alone = [curves_in(f"{name}_curves.h5")[0] for name in "ab"]
    assert not np.allclose(*alone, rtol=1e-2)
    # A marked pixel keeps its place in the sums, where a masked one has none, so rounding differs.
    np.testing.assert_allclose(curves_in("live.h5")[0], np.concatenate(alone), rtol=5e-7)


def test_gaps_are_left_out_without_a_mask_and_the_centre_keeps_its_pixel():
    frames = np.full((2, 67, 101), 3, "u2")
    frames[:, ::4], frames[:, 1::8] = 65535, 65534
    header = {key: HEADER[key] for key in HEADER.keys() - {"pixel_mask", "saturation_value"}}
    messages = [start_message(frames, **header), *(image_message(frames, n) for n in (0, 1)), END]
    status, summary, _ = streamed(messages, "--no-solid-angle", "--pixel1", 2**-12)
    assert status == 0 and "no pixel mask" in summary["warnings"][0]
    assert summary["settings"]["poni2"] == 40.5 * 2**-12
    assert np.nanmax(curves_in("live.h5")[0]) == pytest.approx(3)


def test_a_given_timeout_ends_the_wait_after_a_missed_start():
    status, _, words = streamed(IMAGES[:2], "--follow-timeout", 0.3)
    assert status == 1 and "ended without a frame" in words


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["tcp://127.0.0.1", "-o", "a.h5"], "expected tcp://HOST:PORT"),
        ([".", "--follow", "-o", "a.dat"], "need an HDF5 output"),
    ],
)
def test_refusals(arguments, words):
    assert words in refusal("azint", *arguments, *GEOMETRY, program="beamcl", status=2)

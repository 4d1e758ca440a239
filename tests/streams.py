"""A detector's stream on loopback, written with other libraries than beamcl's."""

import contextlib
import io
import json
import subprocess
from types import SimpleNamespace

import cbor2
import h5py
import hdf5plugin
import zmq
from running import command

TYPE_TAGS = {"uint8": 64, "uint16": 69, "uint32": 70}


def packed(image, how):
    """As HDF5's filter stores it."""
    filters = hdf5plugin.Bitshuffle() if how == "bslz4" else hdf5plugin.LZ4(nbytes=1000)
    with h5py.File(io.BytesIO(), "w") as file:
        stored = file.create_dataset("image", data=image, chunks=image.shape, **filters)
        return stored.id.read_direct_chunk((0, 0))[1]


def typed_image(image, how="bslz4", change=bytes):
    data = image.tobytes()
    if how:
        data = cbor2.CBORTag(
            56500, [how, image.itemsize * (how == "bslz4"), change(packed(image, how))]
        )
    return cbor2.CBORTag(40, [list(image.shape), cbor2.CBORTag(TYPE_TAGS[image.dtype.name], data)])


def message(kind, series=7, **fields):
    return cbor2.dumps(cbor2.CBORTag(55799, {"type": kind, "series_id": series} | fields))


def start_message(frames, **fields):
    count, rows, columns = frames.shape
    sizes = {"number_of_images": count, "image_size_x": columns, "image_size_y": rows}
    return message("start", **sizes | {"channels": ["threshold_1"]} | fields)


def image_message(frames, number, series=7, **how):
    return message(
        "image", series, image_id=number, data={"threshold_1": typed_image(frames[number], **how)}
    )


@contextlib.contextmanager
def sender():
    with zmq.Context() as context, context.socket(zmq.PUSH) as socket:
        socket.linger, socket.sndtimeo, socket.sndhwm = 0, 120_000, 16
        port = socket.bind_to_random_port("tcp://127.0.0.1")
        yield SimpleNamespace(address=f"tcp://127.0.0.1:{port}", send=socket.send, socket=socket)


@contextlib.contextmanager
def started(*arguments):
    """beamcl in the background. Its `ended()` gives the status, the summary and the messages."""
    with subprocess.Popen(
        command("beamcl", *arguments), text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:

        def ended():
            summary, messages = process.communicate(timeout=200)
            return process.returncode, json.loads(summary or "null"), messages

        process.ended = ended
        try:
            yield process
        finally:
            process.kill()

"""Frames in the formats of detectors' makers. fabio writes those that it can."""

import struct
from pathlib import Path

import fabio
import numpy as np
from fabio import OXDimage, bruker100image, brukerimage, mar345image, speimage
from PIL import Image


def write_with(kind, name, image, **header):
    frame = kind(data=image, header=header)
    frame.byteorder = "<"
    frame.write(str(name))


def write_smv(name, image, order="little"):
    rows, columns = image.shape
    keys = f"DIM=2;\nBYTE_ORDER={order}_endian;\nTYPE=unsigned_short;\n"
    head = f"{{\nHEADER_BYTES=  512;\n{keys}SIZE1={columns};\nSIZE2={rows};\n}}\n"
    pixels = image.astype("<u2" if order == "little" else ">u2")
    Path(name).write_bytes(head.ljust(512).encode() + pixels.tobytes())


def write_ge(name, frames):
    head = b"ADEPT".ljust(10, b"\0") + struct.pack("<HIHI4H", 2, 6144, 1, 2048, *frames.shape, 16)
    Path(name).write_bytes(head.ljust(8192, b"\0") + frames.astype("<u2").tobytes())


def write_spe(name, frames):
    head = bytearray(4100)
    count, rows, columns = frames.shape
    for form, offset, value in [
        ("<H", 42, columns),
        ("<H", 108, 3),
        ("<H", 656, rows),
        ("<I", 1446, count),
        ("<I", 2996, 0x01234567),
    ]:
        struct.pack_into(form, head, offset, value)
    head[20:29], head[172:178] = b"01Jan2020", b"120000"
    Path(name).write_bytes(head + frames.astype("<u2").tobytes())


# By the parser's name: a file's name, its writer, fabio's reader, and the largest value it holds.
FORMATS = {
    "smv": ("a.img", write_smv, fabio.open, 65535),
    "mar345": (
        "a.mar1200",
        lambda name, image: write_with(mar345image.Mar345Image, name, image.astype("u4")),
        lambda name: mar345image.Mar345Image().read(name),
        300_000,
    ),
    "bruker": (
        "a.sfrm",
        lambda name, image: write_with(
            brukerimage.BrukerImage, name, image.astype("u4"), NOVERFL=str((image >= 255).sum())
        ),
        lambda name: brukerimage.BrukerImage().read(name),
        300_000,
    ),
    "bruker 100": (
        "b.sfrm",
        lambda name, image: write_with(bruker100image.Bruker100Image, name, image.astype("i4")),
        lambda name: bruker100image.Bruker100Image().read(name),
        300_000,
    ),
    "oxford": (
        "a.img",
        lambda name, image: write_with(OXDimage.OxdImage, name, image.astype("i4")),
        lambda name: OXDimage.OxdImage().read(name),
        300_000,
    ),
    "ge": ("a.ge2", lambda name, image: write_ge(name, image[None]), fabio.open, 65535),
    "spe": (
        "a.spe",
        lambda name, image: write_spe(name, image[None]),
        lambda name: speimage.SpeImage().read(name),
        65535,
    ),
    "png": (
        "a.png",
        lambda name, image: Image.fromarray(image.astype("u2")).save(name),
        lambda name: fabio.numpyimage.NumpyImage(np.asarray(Image.open(name))),
        65535,
    ),
}


def spotty_image(shape, largest):
    """Small counts, and spots that need each of a format's wider forms."""
    random = np.random.default_rng(3)
    image = random.poisson(60, shape)
    for top in (1000, 40_000, largest):
        image.flat[random.choice(image.size, 4, replace=False)] = random.integers(top // 2, top, 4)
    return image

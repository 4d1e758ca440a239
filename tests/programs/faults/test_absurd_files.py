"""Small files that claim to be huge are refused, in little memory and time."""

import gzip
import resource
import struct
from pathlib import Path

import h5py
import pytest
import rays
import rings
from PIL import Image
from running import is_sanitized, refusal

HUGE = 2**31 - 1


def capped():
    if not is_sanitized():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def refused(plugin, *arguments):
    return refusal(
        plugin,
        *arguments,
        "-o",
        "out.h5",
        "--device",
        "reference",
        program="beamcl",
        preexec_fn=capped,
    )


def edf(side, size):
    return f"{{\nDim_1 = {side} ;\nDim_2 = {side} ;\nDataType = Double ;\n{size} ;\n}}\n".encode()


def cbf(side):
    sizes = {
        "Size": 9,
        "Number-of-Elements": side**2,
        "Size-Fastest-Dimension": side,
        "Size-Second-Dimension": side,
    }
    lines = "".join(f"X-Binary-{key}: {value}\r\n" for key, value in sizes.items())
    start = '###CBF\r\n--CIF-BINARY-FORMAT-SECTION--\r\n conversions="x-CBF_BYTE_OFFSET"\r\n'
    return (start + lines).encode() + b"\x0c\x1a\x04\xd5"


def npy(side):
    header = f"{{'descr': '<f8', 'fortran_order': False, 'shape': ({side}, {side})}}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header


def tiff(side):
    Image.new("F", (3, 3)).save("small.tif")
    content = Path("small.tif").read_bytes()
    for tag in (256, 257, 278):
        content = content.replace(
            struct.pack("<HHII", tag, 4, 1, 3), struct.pack("<HHII", tag, 4, 1, side)
        )
    return content


def hdf5(side):
    with h5py.File("empty.h5", "w") as file:
        file.create_dataset("data", (side, side), "f8", chunks=(64, 64))
    return Path("empty.h5").read_bytes()


FORMATS = {
    "plain.edf": lambda side: edf(side, "Title = none"),
    "packed.edf": lambda side: edf(side, "Compression = gzip ;\nSize = 9"),
    "image.cbf": cbf,
    "image.npy": npy,
    "image.tif": tiff,
    "image.h5": hdf5,
    "mask.msk": lambda side: struct.pack("<6I1000x", *b"MASK", side, side),
}


@pytest.mark.parametrize("side", [30000, HUGE])
@pytest.mark.parametrize("name", FORMATS)
def test_images(name, side):
    Path(name).write_bytes(FORMATS[name](side) + bytes(99))
    if side < HUGE and is_sanitized():
        pytest.skip("sanitizers do not run under a cap on memory")
    assert name in refused("fft", name)
    assert "error: " in refused("azint", name, "--poni", rings.write_poni())


def test_rays():
    content = Path(rays.write_shadow(rays.make_rays(2))).read_bytes()
    Path("begin.dat").write_bytes(content[:8] + struct.pack("<i", HUGE) + content[12:])
    assert f"its header says {HUGE}" in refused("fresnel2d", "begin.dat")


def test_a_gzip_bomb():
    """It would unpack to 32 GiB."""
    Path("bomb.npy.gz").write_bytes(
        gzip.compress(npy(2**16)) + gzip.compress(bytes(1 << 24)) * 2048
    )
    assert "bomb.npy.gz: unpacks to more than 500 times its size" in refused("fft", "bomb.npy.gz")

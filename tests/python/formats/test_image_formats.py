"""The image readers, judged against files that other programs wrote."""

import contextlib
import gzip
import os
import sys
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image
from running import call

import beamcl
from beamcl.io import read_array

fabio = pytest.importorskip("fabio")
hdf5plugin = pytest.importorskip("hdf5plugin")
tifffile = pytest.importorskip("tifffile")

INTEGERS = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8"]
TYPES = [*INTEGERS, "f4", "f8"]


def noise(dtype, shape=(37, 53)):
    random = np.random.default_rng(1)
    if np.dtype(dtype).kind == "f":
        return random.normal(size=shape).astype(dtype)
    return np.frombuffer(random.bytes(np.prod(shape) * np.dtype(dtype).itemsize), dtype).reshape(
        shape
    )


def assert_reads(name, expected):
    np.testing.assert_array_equal(read_array(name), expected, strict=True)


def refusal(name):
    with pytest.raises(beamcl.Error) as caught:
        read_array(name)
    assert str(caught.value).startswith(str(name))
    return str(caught.value)


def edf_block(pixels, **keys):
    keys = {"Dim_1": 53, "Dim_2": 37, "DataType": "UnsignedShort", "Size": len(pixels), **keys}
    return ("{\n" + "".join(f"{k} = {v} ;\n" for k, v in keys.items()) + "}\n").encode() + pixels


def write_edf(name, frames):
    image = fabio.edfimage.EdfImage(data=frames[0])
    for frame in frames[1:]:
        image.append_frame(data=frame)
    image.write(name)


def write_cbf(name, image):
    fabio.cbfimage.CbfImage(data=image).write(name)


def write_mask(name, mask):
    fabio.fit2dmaskimage.Fit2dMaskImage(data=mask).write(name)


@pytest.mark.parametrize("dtype", TYPES)
def test_edf(dtype):
    frames = noise(dtype, (3, 37, 53))
    write_edf("stack.edf", frames)
    assert_reads("stack.edf", frames)
    write_edf("one.edf", frames[:1])
    assert_reads("one.edf", frames[0])


def test_edf_dialects():
    image = noise("u2")
    swapped = image.astype(">u2").tobytes()
    blocks = [
        edf_block(swapped, BYTEORDER="HighByteFirst", title="{a} " + "long " * 5000),
        edf_block(zlib.compress(swapped), ByteOrder="HighByteFirst", Compression="ZCompression"),
        edf_block(gzip.compress(image.tobytes()), Compression="gzip"),
        b"\r\n" + edf_block(image.tobytes() + b"spare").replace(b"}\n", b"}\r\n", 1),
    ]
    Path("no extension").write_bytes(b"".join(blocks))
    assert_reads("no extension", np.stack([image] * 4))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"Compression": "BZ2"}, 'Compression "BZ2"'),
        ({"DataType": "Quaternion"}, '"Quaternion"'),
        ({"Dim_1": 10**12}, "claims frames of shape (37, 1000000000000)"),
        ({"Dim_1": -5}, 'Dim_1 is "-5"'),
        ({"Dim_1": 54}, "Size is 3922 bytes; expected 3996"),
    ],
)
def test_edf_refusals(keys, message):
    Path("bad.edf").write_bytes(edf_block(noise("u2").tobytes(), **keys))
    assert message in refusal("bad.edf")


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"rowsperstrip": 5, "byteorder": ">"},
        {"tile": (16, 32), "compression": "zlib"},
        {"bigtiff": True},
    ],
)
def test_tiff(dtype, options):
    frames = noise(dtype, (5, 37, 53))
    tifffile.imwrite("stack.tif", frames, **options)
    assert_reads("stack.tif", frames)


def test_tiff_dialects(capfd):
    image = noise("u2")
    with tifffile.TiffWriter("thumbnail.tif") as file:
        file.write(noise("u1", (8, 8, 3)), subfiletype=1)
        file.write(image, extratags=[(40000, "s", 0, "private", False)])
    assert_reads("thumbnail.tif", image)
    Image.fromarray(image).save("lzw.tif", compression="tiff_lzw")
    assert_reads("lzw.tif", image)
    Image.fromarray(image > 30000).save("bits.tif")
    assert_reads("bits.tif", (image > 30000).astype("u1"))
    tifffile.imwrite("imagej.tif", noise("u2", (5, 37, 53)), imagej=True, truncate=True)
    assert_reads("imagej.tif", noise("u2", (5, 37, 53)))
    tifffile.imwrite("colour.tif", noise("u1", (37, 53, 3)))
    assert "colour image" in refusal("colour.tif")
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("dtype", ["u1", "i2", "u2", "i4"])
@pytest.mark.parametrize("columns", [53, 54, 55, 64])
def test_cbf(dtype, columns):
    image = noise(dtype, (37, columns)) // 4 >> noise("u1", (37, columns)) % 24
    write_cbf("image.cbf", image.astype(dtype))
    assert_reads("image.cbf", image.astype(dtype))


def test_cbf_refusals():
    write_cbf("image.cbf", noise("u1").astype("i4"))
    whole = Path("image.cbf").read_bytes()
    inside = whole.index(b"\x0c\x1a\x04\xd5") + 100
    for content, message in [
        (whole.replace(b"BYTE_OFFSET", b"PACKED"), "compression x-CBF_PACKED"),
        (whole.replace(b"Elements: 1961", b"Elements: 1960"), "claims 1960 pixels"),
        (whole[:inside] + bytes([whole[inside] ^ 1]) + whole[inside + 1 :], "MD5"),
    ]:
        Path("bad.cbf").write_bytes(content)
        assert message in refusal("bad.cbf")


def test_uncompressed_cbf():
    image = noise("f4")
    header = (
        "###CBF: VERSION 1.5\n--CIF-BINARY-FORMAT-SECTION--\n"
        f"X-Binary-Size: {image.nbytes}\nX-Binary-Number-of-Elements: {image.size}\n"
        'X-Binary-Element-Type: "signed 32-bit real IEEE"\n'
        "X-Binary-Size-Fastest-Dimension: 53\nX-Binary-Size-Second-Dimension: 37\n\n"
    )
    Path("plain.cbf").write_bytes(header.encode() + b"\x0c\x1a\x04\xd5" + image.tobytes())
    assert_reads("plain.cbf", image)


@pytest.mark.parametrize("columns", [1, 31, 32, 33, 75])
def test_fit2d_mask(columns):
    mask = noise("u1", (9, columns)) & 1
    write_mask("mask.msk", mask)
    assert_reads("mask.msk", mask)


WRITERS = {
    "image.edf": lambda name, image: write_edf(name, [image]),
    "image.tif": lambda name, image: tifffile.imwrite(name, image, rowsperstrip=8),
    "tiles.tif": lambda name, image: tifffile.imwrite(name, image, tile=(16, 16), compression=8),
    "image.cbf": write_cbf,
    "image.npy": np.save,
    "image.msk": write_mask,
}


@pytest.mark.parametrize("name", WRITERS)
def test_gzip_cuts_and_damage(name, capfd):
    image = noise("u1") & 1
    WRITERS[name](name, image)
    whole = Path(name).read_bytes()
    packed = gzip.compress(whole[:100]) + gzip.compress(whole[100:])
    Path("packed").write_bytes(packed)
    assert_reads("packed", image)
    random = np.random.default_rng(2)
    for content in (whole, packed):
        for length in range(0, len(content) * 2 // 3, 23):
            Path("cut").write_bytes(content[:length])
            refusal("cut")
        for _ in range(200):
            damaged = np.frombuffer(content, "u1").copy()
            damaged[random.integers(min(len(content), 700), size=2)] = random.integers(256, size=2)
            damaged.tofile("damaged")
            with contextlib.suppress(beamcl.Error):
                read_array("damaged")
    assert capfd.readouterr().err == ""


def test_gzip_stack_that_is_unpacked_in_parts():
    frames = np.arange(30, dtype="u4")[:, None, None] + np.arange(1001, dtype="u4")[:, None]
    frames = np.repeat(frames, 1003, axis=2)
    tifffile.imwrite("stack.tif", frames)
    Path("stack.tif.gz").write_bytes(gzip.compress(Path("stack.tif").read_bytes(), 1))
    assert_reads("stack.tif.gz", frames)


def test_unknown_content():
    Path("settings.json").write_text('{"a": "b = c"}')
    assert "unknown format" in refusal("settings.json")


@pytest.mark.parametrize("plugins", [{"HDF5_PLUGIN_PATH": "nowhere"}, {}])
def test_bitshuffle_needs_no_plugin_and_trusts_none(plugins):
    options = [
        {},
        {"nelems": 136},
        {"cname": "none"},
        {"cname": "none", "nelems": 64},
        {"cname": "zstd"},
    ]
    with h5py.File("packed.h5", "w") as file:
        for dtype in [*TYPES, "c16"]:
            frames = noise("u2", (3, 67, 131)).astype(dtype)
            file[f"{dtype}/plain"] = frames
            for i, chunks in enumerate([(1, 67, 131), (2, 30, 50), (1, 1, 7)] * len(options)):
                compression = hdf5plugin.Bitshuffle(**options[i // 3])
                file.create_dataset(f"{dtype}/{i}", data=frames, chunks=chunks, **compression)
        file.flush()
        chunk = bytearray(file["u4/1"].id.read_direct_chunk((0, 0, 0))[1])
        chunk[12] = 0x7F
        corrupt = file.create_dataset_like("corrupt", file["u4/1"], **hdf5plugin.Bitshuffle())
        corrupt.id.write_direct_chunk((0, 0, 0), bytes(chunk))
    script = f"""
import beamcl, numpy
for dtype in {[*TYPES, "c16"]}:
    plain = beamcl.io.read_array(f"packed.h5::{{dtype}}/plain")
    for i in range(15):
        assert numpy.array_equal(beamcl.io.read_array(f"packed.h5::{{dtype}}/{{i}}"), plain)
try:
    beamcl.io.read_array("packed.h5::corrupt")
except beamcl.Error as error:
    print(error)
"""
    output = call(sys.executable, "-c", script, env=os.environ | plugins)
    assert "damaged" in output


@pytest.mark.parametrize(
    "name",
    [
        "ceo2_pilatus1m_tif/image.tif",
        "ceo2_pilatus2m_cbf/image.cbf",
        "ceo2_pilatus2m_cbf/mask.edf.gz",
        "ceo2_pilatus2m_cbf/mask_derived.msk.gz",
        "lab6_pilatus300kw_tif/image.tif",
    ],
)
def test_measured_images(measured, name, capfd):
    path = measured.parent / "azint" / name
    image = read_array(path)
    assert capfd.readouterr().err == ""
    np.testing.assert_array_equal(image, fabio.open(str(path)).data, strict=True)


def test_measured_eiger_frames(measured):
    path = measured.parent / "azint/saxs_eiger2_9m_h5/image_data_000001.h5"
    with h5py.File(path) as file:
        assert_reads(path, file["entry/data/data"][()])

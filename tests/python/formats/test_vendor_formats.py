"""The formats of detectors' makers and the quirks of common writers, judged by fabio and others."""

from pathlib import Path

import fabio
import h5py
import hdf5plugin
import numpy as np
import pytest
import rings
import tifffile
from PIL import Image
from vendor_frames import FORMATS, spotty_image, write_ge, write_smv, write_spe

import beamcl
from beamcl.io import read_array


def write_sample(kind):
    name, write, read, largest = FORMATS[kind]
    # fabio packs only square mar345 images.
    image = spotty_image((60, 60) if kind == "mar345" else (37, 53), largest)
    write(name, image)
    return name, image, read


@pytest.mark.parametrize("kind", FORMATS)
def test_a_frame_reads_as_in_fabio(kind):
    name, image, read = write_sample(kind)
    np.testing.assert_array_equal(read(name).data, image)
    np.testing.assert_array_equal(read_array(name), image)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_cut_frame_is_refused(kind):
    name, image, _ = write_sample(kind)
    Path(name).write_bytes(Path(name).read_bytes()[: -image.size // 2 - 512])
    with pytest.raises(beamcl.Error, match=name):
        read_array(name)


@pytest.mark.parametrize(("name", "write"), [("a.ge3", write_ge), ("a.spe", write_spe)])
def test_a_file_holds_several_frames(name, write):
    frames = rings.make_frames(3, "u2", (9, 14))
    write(name, frames)
    reader = fabio.speimage.SpeImage() if write is write_spe else fabio.GEimage.GeImage()
    np.testing.assert_array_equal(reader.read(name, 2).data, frames[2])
    np.testing.assert_array_equal(read_array(name), frames)


def test_smv_may_be_big_endian_and_may_not_claim_more_than_it_holds():
    image = spotty_image((37, 53), 65535)
    write_smv("a.img", image, "big")
    np.testing.assert_array_equal(read_array("a.img"), image)
    Path("a.img").write_bytes(Path("a.img").read_bytes().replace(b"SIZE2=37;", b"SIZE2=99999999;"))
    with pytest.raises(beamcl.Error, match="a.img"):
        read_array("a.img")


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "RGBA", "LA"])
def test_a_png_mask_in_any_mode(mode):
    mask = np.random.default_rng(0).random((19, 23)) < 0.3
    Image.fromarray(mask).convert(mode).save("mask.png")
    np.testing.assert_array_equal(read_array("mask.png") != 0, mask)


def test_a_coloured_png_is_refused():
    Image.new("RGB", (5, 4), "red").save("mask.png")
    with pytest.raises(beamcl.DataError, match="colour"):
        read_array("mask.png")


def test_an_edf_that_says_compression_false():
    image = spotty_image((37, 53), 65535).astype("i4")
    fabio.edfimage.EdfImage(image, {"compression": "False"}).write("a.edf")
    keys = "Dim_1 = 53 ;\nDim_2 = 37 ;\nDataType = SignedInteger ;\ncompression = False ;"
    Path("b.edf").write_bytes(
        f"{{\n{keys}\nSize = {image.nbytes} ;\n}}\n".encode() + image.tobytes()
    )
    for name in ("a.edf", "b.edf"):
        np.testing.assert_array_equal(read_array(name), image)


@pytest.mark.parametrize("imagej", [False, True])
def test_a_truncated_tiff_gives_its_whole_stack(imagej):
    frames = rings.make_frames(5, "u2", (9, 14))
    tifffile.imwrite("a.tif", frames, truncate=True, imagej=imagej)
    np.testing.assert_array_equal(read_array("a.tif"), frames)


@pytest.mark.parametrize("form", ["cpu", "gpu"])
def test_limas_bitshuffle_chunks_state_no_block_size(form):
    frames = rings.make_frames(3, "u4")
    with h5py.File("lima.h5", "w") as file:
        stack = file.create_dataset(
            "entry_0000/measurement/data",
            data=frames,
            chunks=(1, *rings.SHAPE),
            **hdf5plugin.Bitshuffle(),
        )
        for i in range(3):
            chunk = stack.id.read_direct_chunk((i, 0, 0))[1]
            stack.id.write_direct_chunk((i, 0, 0), chunk[:8] + bytes(4) + chunk[12:])
    np.testing.assert_array_equal(read_array("lima.h5"), frames)
    np.save("plain.npy", frames)
    rings.write_poni()
    found = rings.integrate("lima.h5", env={"BEAMCL_KERNELS": form}).I
    np.testing.assert_allclose(found, rings.integrate("plain.npy").I, rtol=1e-5)


def test_read_array_finds_what_the_command_finds():
    frames = rings.make_frames(3, "i2", (9, 14))
    with h5py.File("a.nxs", "w") as file:
        file["entry/instrument/detector/data"] = frames
        file["entry/instrument/detector/pixel_mask"] = np.zeros((9, 14), "u4")
    np.testing.assert_array_equal(read_array("a.nxs"), frames)
    with h5py.File("b.nxs", "w") as file:
        file["scan/plot/counts"], file["scan/other"] = frames[0, 0], frames
        file.attrs["default"], file["scan"].attrs["default"] = "scan", "plot"
        file["scan/plot"].attrs["signal"] = "counts"
    np.testing.assert_array_equal(read_array("b.nxs"), frames[0, 0])

"""Writes sound files for each parser into a folder of its name, here."""

import gzip
from pathlib import Path

import coils
import fabio
import h5py
import hdf5plugin
import numpy as np
import rays
import rings
import scipy.io
import streams
import vendor_frames


def place(parser, name):
    Path(parser).mkdir(exist_ok=True)
    return Path(parser, name)


def write_images(image, name):
    edf = fabio.edfimage.EdfImage(data=image)
    edf.append_frame(data=image)
    edf.write(str(place("edf", name)))
    packed = gzip.compress(image.tobytes())
    keys = f"Dim_1 = 12 ;\nDim_2 = {3 * image.itemsize} ;\n"
    keys += "DataType = UnsignedByte ;\nCompression = gzip ;"
    place("edf", name + ".z").write_bytes(
        f"{{\n{keys}\nSize = {len(packed)} ;\n}}\n".encode() + packed
    )
    fabio.cbfimage.CbfImage(data=image).write(str(place("cbf", name)))
    lines = place("cbf", name).read_bytes().split(b"\n")
    place("cbf", name + ".unchecked").write_bytes(b"\n".join(x for x in lines if b"MD5" not in x))
    fabio.fit2dmaskimage.Fit2dMaskImage(data=image % 2).write(str(place("msk", name)))
    np.save(place("npy", name), image)
    np.save(place("npy", name + ".swapped"), np.asfortranarray([image, image], ">f4"))
    np.savez_compressed(place("npz", name), data=[image, image], positions=np.ones((2, 2)))


def write_bitshuffle(values, name):
    with h5py.File(name, "w", driver="core", backing_store=False) as file:
        data = file.create_dataset(
            "data", data=values, chunks=values.shape, **hdf5plugin.Bitshuffle(64)
        )
        width = bytes([values.itemsize.bit_length() - 1])
        place("bitshuffle", name).write_bytes(width + data.id.read_direct_chunk((0,))[1])


def write_spline():
    surface = ["8 8", "0 0 0 0 12 12 12 12", "0 0 0 0 9 9 9 9", *[f"{-0.25:14.7E}" * 4] * 4]
    head = ["VALID REGION", "0 0 12 9", "GRID SPACING, X-PIXEL SIZE, Y-PIXEL SIZE", "2000 50 50"]
    place("spline", "fit2d").write_text(
        "\n".join([*head, "X-DISTORTION", *surface, "Y-DISTORTION", *surface])
    )


def write_messages():
    frames = np.arange(12 * 9, dtype="u4").reshape(1, 12, 9)
    mask = {"threshold_1": streams.typed_image(frames[0])}
    geometry = {"pixel_size_x": 1e-4, "detector_translation": [0, 0, -1.5], "image_dtype": "uint32"}
    place("stream", "start").write_bytes(streams.start_message(frames, pixel_mask=mask, **geometry))
    place("stream", "end").write_bytes(streams.message("end"))
    for how in "bslz4", "lz4", None:
        place("stream", str(how)).write_bytes(streams.image_message(frames, 0, how=how))


def main():
    for dtype in ("u1", "i2", "i4", "u8"):
        frames = (rings.make_frames(5, shape=(3, 12)) ** 3).astype(dtype)
        write_images(frames[0], dtype)
        write_bitshuffle(frames.ravel() // 64, dtype)
    for columns, order, marker in [(18, "<", "i4"), (12, ">", "i8")]:
        rays.write_shadow(rays.make_rays(3)[:, :columns], place("shadow", marker), order, marker)
    rings.write_poni(name=place("poni", "version2"))
    place("poni", "version1").write_text(
        "PixelSize1: 1e-4\nPixelSize2: 1e-4\nSplineFile: a.spline\n"
        + rings.PONI[rings.PONI.index("Distance") :],
        "utf-16",
    )
    place("poni", "json").write_text(
        '{"dist": 0.1, "poni1": 0, "poni2": 0, "rot1": 0, "rot2": 0, "rot3": 0, '
        '"detector": "Detector", "detector_config": {"pixel1": 1e-4, "max_shape": [3, 4]}}'
    )
    for parser, (name, write, _, largest) in vendor_frames.FORMATS.items():
        write(place(parser.split()[0], name), vendor_frames.spotty_image((8, 8), largest))
    place("list", "table").write_text("# scan\nn;angle (deg);name\n1;0,5;a.tif\n2;1,5;b.tif\n")
    place("list", "column").write_text("0,5\n1,5\n2\n")
    write_spline()
    write_messages()
    for is_compressed in (False, True):
        variables = {"probe": np.ones((3, 2), complex), "p": {"name": "x", "lambda": 0.02}}
        scipy.io.savemat(place("mat", str(is_compressed)), variables, do_compression=is_compressed)
    for kind, columns, size in [("U16", 4, 16), ("R64", 1024, 256)]:
        header = f"MQ1,000001,00128,04,{columns:04},0002,{kind},2x2,0F,MQ1A,time,1ns,1,"
        place("merlin", kind).write_bytes(2 * (header.ljust(128).encode() + bytes(size)))
    coils.write_cfl("array", np.ones((3, 1, 2, 2)))
    place("cfl", "array").write_bytes(
        Path("array.hdr").read_bytes() + b"\0" + Path("array.cfl").read_bytes()
    )


if __name__ == "__main__":
    main()

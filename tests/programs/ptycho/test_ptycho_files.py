"""Every dialect must read as the plain file does, and every fault must be named."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import scans
from running import BUILD, reconstruct, refusal
from scans import DETECTOR, DETECTOR_PIXEL, SOURCE, TRANSLATION, write_cxi, write_hdf5

QUICK = ("--device", "reference", "--iterations", 3)
BASIS = np.array([[0, -DETECTOR_PIXEL[0], 0], [-DETECTOR_PIXEL[1], 0, 0]])
BAD = np.random.default_rng(1).random((45, 38)) < 0.05


def read(file, *options):
    return reconstruct(file, *QUICK, *options)


def read_without_probe(file):
    """The search for a probe takes gold several seconds."""
    return reconstruct(file, "--iterations", 3)


def assert_same(result, expected):
    assert np.array_equal(result.corners, expected.corners)
    assert result.pixel == pytest.approx(expected.pixel, rel=1e-6)
    assert scans.relative_error(result.object, expected.object) < 1e-5
    assert scans.relative_error(result.probe, expected.probe) < 1e-5


def compound(values, names):
    return np.rec.fromarrays([values.real, values.imag], names=names)


DIALECTS = {
    "frames only in the detector": lambda s: {"entry_1/data_1/data": None},
    "big-endian floats": lambda s: {DETECTOR + "data": s.counts.astype(">f8")},
    "PyNX positions": lambda s: {TRANSLATION: scans.translation(s.metres).T},
    "positions in data_1": lambda s: {
        TRANSLATION: None,
        "entry_1/data_1/translation": scans.translation(s.metres),
    },
    "positions in the detector, without z": lambda s: {
        TRANSLATION: None,
        DETECTOR + "translation": s.metres[:, ::-1],
    },
    "z is NaN": lambda s: {TRANSLATION: scans.translation(s.metres) + [0, 0, np.nan]},
    "cdtools": lambda s: {
        DETECTOR + "basis_vectors": BASIS.T.astype("f4"),
        SOURCE + "wavelength": np.float32(scans.WAVELENGTH),
        SOURCE + "energy": 1e-9,
    },
    "turned detector": lambda s: {
        DETECTOR + "basis_vectors": np.array(
            [[DETECTOR_PIXEL[0], 0, 0], [0, -DETECTOR_PIXEL[1], 0]]
        ),
        TRANSLATION: np.column_stack([-s.metres[:, 0], s.metres[:, 1], 0 * s.metres[:, 0]]),
    },
    "geometry from basis and corner": lambda s: {
        DETECTOR + "basis_vectors": BASIS,
        DETECTOR + "corner_position": [1e-3, 1e-3, scans.DISTANCE],
        DETECTOR + "distance": None,
        DETECTOR + "x_pixel_size": None,
    },
    "units": lambda s: {
        TRANSLATION: (1e6 * scans.translation(s.metres), "µm"),
        DETECTOR + "distance": ([1e3 * scans.DISTANCE], np.bytes_("mm")),
        DETECTOR + "x_pixel_size": (75, "microns"),
        SOURCE + "energy": (np.full(49, 1e3 * scans.KEV), "eV"),
    },
    "ALS": lambda s: {
        SOURCE + "illumination": None,
        SOURCE + "probe": compound(s.guess, "real,imag"),
        DETECTOR + "probe_mask": BAD,
    },
    "probe in the detector": lambda s: {SOURCE + "illumination": None, DETECTOR + "probe": s.guess},
    "signal-present bit": lambda s: {DETECTOR + "mask": 0x1000 * BAD.astype("u4")},
    "dark": lambda s: {DETECTOR + "data": s.counts + 7 * BAD, DETECTOR + "data_dark": 7 * BAD},
    "PyNX dark": lambda s: {DETECTOR + "data": s.counts + 2.5, DETECTOR + "dark": 2.5 + 0 * BAD},
    "gaps in a stack of darks": lambda s: {
        DETECTOR + "data": s.counts + 3,
        DETECTOR + "data_dark": np.where([BAD, 0 * BAD], 65535, 3).astype("u2"),
    },
    "one dark level": lambda s: {DETECTOR + "data": s.counts + 3, DETECTOR + "dark": 3},
    "placeholders": lambda s: {DETECTOR + "dark": np.zeros(0), SOURCE + "wavelength": 0.0},
    "monitor": lambda s: {
        DETECTOR + "data": s.counts * np.linspace(0.5, 1.5, 49)[:, None, None],
        "entry_1/data_1/monitor": np.linspace(50, 150, 49),
    },
    "efficiency": lambda s: {
        DETECTOR + "data": s.counts * (1 - 0.5 * BAD),
        DETECTOR + "qe_mask": 1 - 0.5 * BAD,
    },
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_cxi_dialects(scan, dialect):
    plain = read(write_cxi(scan))
    assert np.array_equal(plain.corners, scan.corners)
    assert plain.pixel == pytest.approx(scan.pixel, rel=1e-9)
    assert_same(read(write_cxi(scan, DIALECTS[dialect](scan))), plain)


def test_masks_from_every_source_hide_the_same_pixels(scan):
    expected = read(write_cxi(scan, {DETECTOR + "mask": BAD}))
    assert expected.summary["masked_samples"] == 49 * BAD.sum()
    hot = {DETECTOR + "data": scan.counts + 9999 * BAD}
    bits = 0x1000 + 0x200 * BAD
    assert_same(read(write_cxi(scan, hot | {DETECTOR + "mask": bits})), expected)
    pynx = {DETECTOR + "mask": 0x1000 * BAD, "entry_1/program_name": "PyNX 2025.1"}
    assert_same(read(write_cxi(scan, hot | pynx)), expected)

    top = np.arange(45)[:, None] < 20
    file = write_cxi(scan, hot | {DETECTOR + "mask": BAD & top})
    np.save("mask.npy", BAD & ~top)
    write_hdf5("masks.h5", {"a/rest": np.broadcast_to(BAD & ~top, scan.counts.shape), "b": BAD})
    assert_same(read(file, "--mask", "mask.npy"), expected)
    assert_same(read(file, "--mask", "masks.h5::/a/rest"), expected)
    assert "/a/rest, /b" in refusal(file, "--mask", "masks.h5")


def write_ptyd(scan, weights, changes=None):
    items = {
        "meta/energy": scans.KEV,
        "meta/distance": scans.DISTANCE,
        "meta/psize": DETECTOR_PIXEL,
    }
    for number, frames in enumerate(np.array_split(np.arange(49), 12)):
        chunk = f"chunks/{number}/"
        items[chunk + "data"] = scan.counts[frames]
        items[chunk + "indices"] = frames
        items[chunk + "positions"] = scan.metres[frames]
        items[chunk + "weights"] = np.zeros(0) if weights is None else weights[frames]
    np.save("probe.npy", scan.guess)
    return write_hdf5("scan.ptyd", items | (changes or {}))


def test_ptyd_chunks_and_weights(scan):
    bad = np.random.default_rng(2).random(scan.counts.shape) < 0.05
    options = ("--probe", "probe.npy", "--exclude", "3-5")
    result = read(write_ptyd(scan, 1.0 - bad), *options)
    assert_same(result, read(write_cxi(scan, {DETECTOR + "mask": bad}), *options))
    changes = {
        "meta/weight2d": ~BAD,
        "chunks/4/positions": None,
        "info/positions_scan": scan.metres,
    }
    result = read(write_ptyd(scan, None, changes), *options)
    assert_same(result, read(write_cxi(scan, {DETECTOR + "mask": BAD}), *options))


def test_frames_in_other_files(scan):
    expected = read(write_cxi(scan))
    Path("raw").mkdir()
    with h5py.File("raw/frames.h5", "w") as file:
        file.create_dataset("data", data=scan.counts, chunks=(5, 16, 16), compression="gzip")
    linked = write_cxi(
        scan, {DETECTOR + "data": h5py.ExternalLink("frames.h5", "data")}, "raw/a.cxi"
    )
    virtual = write_cxi(scan, {DETECTOR + "data": None}, "raw/b.cxi")
    with h5py.File(virtual, "r+") as file:
        layout = h5py.VirtualLayout(scan.counts.shape, "u4")
        layout[:] = h5py.VirtualSource("frames.h5", "data", scan.counts.shape)
        file.create_virtual_dataset(DETECTOR + "data", layout)
    for name in (linked, virtual):
        assert_same(read(name), expected)
        assert "also an input" in refusal(name, "-o", "raw/frames.h5", "--force")
    Path("raw/frames.h5").unlink()
    for name in (linked, virtual):
        assert "frames.h5" in refusal(name) and "missing" in refusal(name)


def test_a_dataset_can_be_named(scan):
    expected = read(write_cxi(scan))
    write_cxi(scan, {DETECTOR + "data": scan.counts[::-1], "cleaned": scan.counts})
    assert_same(read("scan.cxi::/cleaned"), expected)


def test_stage_offsets_are_removed_and_restored(scan):
    metres = scan.metres + [0.7, -0.4]
    moved = {TRANSLATION: scans.translation(metres)}
    assert_same(read(write_cxi(scan, moved)), read(write_cxi(scan)))
    start = reconstruct(write_cxi(scan, moved), "--iterations", 0)
    assert np.array_equal(start.given, metres)
    assert abs(start.origin + start.corners * start.pixel - metres).max() < 1e-3 * scan.pixel.min()


@pytest.mark.parametrize(
    "stored",
    [
        np.asfortranarray,
        lambda probe: probe.astype(">c16"),
        lambda probe: probe.astype("c8")[None, None, None],
        lambda probe: np.asfortranarray([0.1 * probe[::-1], probe]),
    ],
)
def test_probe_files(scan, stored):
    expected = read(write_cxi(scan))
    np.save("probe.npy", stored(scan.guess))
    other = write_cxi(scan, {SOURCE + "illumination": scan.probe})
    assert_same(read(other, "--probe", "probe.npy"), expected)


def test_a_result_serves_as_a_probe(scan):
    first = read(write_cxi(scan))
    Path("out.h5").rename("first.h5")
    again = read("scan.cxi", "--probe", "first.h5", "--fix-probe")
    assert np.array_equal(again.probe, first.probe)
    assert "the probe's pixel is" in refusal("scan.cxi", "--probe", "first.h5", "--distance", 30)
    cropped = write_cxi(scan, {DETECTOR + "data": scan.counts[:, 5:-5, 4:-4]})
    assert read(cropped, "--probe", "first.h5").probe.shape == (1, 35, 30)
    np.save("bare.npy", first.probe)
    assert "but the frames are (35, 30)" in refusal(cropped, "--probe", "bare.npy")


def test_empty_and_corrupt_frames_can_be_left_out(scan):
    kept = np.setdiff1d(np.arange(49), [4, 10, 11, 12, 30])
    fewer = {
        DETECTOR + "data": scan.counts[kept],
        TRANSLATION: scans.translation(scan.metres[kept]),
    }
    expected = read(write_cxi(scan, fewer))
    scan.counts[30] = 0
    assert "1 of the 49 frames are empty" in read(write_cxi(scan)).messages

    scan.metres[4] = np.nan
    with h5py.File(write_cxi(scan, {DETECTOR + "data": None}), "r+") as file:
        frames = file.create_dataset(
            DETECTOR + "data", data=scan.counts, chunks=(1, 45, 38), compression="gzip"
        )
        frames.id.write_direct_chunk((11, 0, 0), b"not gzip")
    assert "may be damaged" in refusal("scan.cxi")
    assert "--exclude 4" in refusal("scan.cxi", "--exclude", 11)
    assert "at most 48" in refusal("scan.cxi", "--exclude", 49, status=2)
    result = read("scan.cxi", "--exclude", "4, 10-12,empty")
    assert_same(result, expected)
    assert np.array_equal(result.frame_numbers, kept)


FAULTS = {
    "49 frames but 48 positions": lambda s: {TRANSLATION: scans.translation(s.metres[1:])},
    "49 frames but 50 positions": lambda s: {TRANSLATION: np.zeros((3, 50))},
    "no positions": lambda s: {TRANSLATION: None},
    "wavelength is missing; give --energy": lambda s: {SOURCE + "energy": None},
    "wrong unit; give --energy": lambda s: {SOURCE + "energy": scans.KEV},
    "wrong unit; give --detector-pixel": lambda s: {DETECTOR + "x_pixel_size": 75},
    "distance is missing": lambda s: {DETECTOR + "distance": None},
    'unknown unit "furlong"': lambda s: {DETECTOR + "distance": (1, "furlong")},
    "check their units": lambda s: {TRANSLATION: 1e6 * scans.translation(s.metres)},
    "too many; check their units": lambda s: {TRANSLATION: 300 * scans.translation(s.metres)},
    "the mask is (38, 45) but the frames are (45, 38)": lambda s: {DETECTOR + "mask": BAD.T},
    "found (45, 38)": lambda s: {DETECTOR + "data": s.counts[0]},
    "expected numbers": lambda s: {DETECTOR + "distance": "far"},
}


@pytest.mark.parametrize("message", FAULTS)
def test_faults_are_named(scan, message):
    assert message in refusal(write_cxi(scan, FAULTS[message](scan)))


def test_options_supply_missing_geometry(scan):
    square = {DETECTOR + "y_pixel_size": DETECTOR_PIXEL[1]}
    bare = {SOURCE + "energy": None, DETECTOR + "distance": None, DETECTOR + "y_pixel_size": None}
    geometry = ("--energy", scans.KEV, "--distance", scans.DISTANCE, "--detector-pixel", 75e-6)
    assert_same(read(write_cxi(scan, bare), *geometry), read(write_cxi(scan, square)))


def test_options_replace_broken_values(scan):
    expected = read(write_cxi(scan))
    np.save("probe.npy", scan.guess)
    np.save("dark.npy", 0 * BAD)
    broken = {
        SOURCE + "energy": "9 keV",
        SOURCE + "illumination": "zone plate",
        DETECTOR + "distance": (1, "furlong"),
        DETECTOR + "data_dark": h5py.ExternalLink("absent.h5", "dark"),
    }
    files = ("--probe", "probe.npy", "--dark", "dark.npy")
    geometry = ("--energy", scans.KEV, "--distance", scans.DISTANCE)
    assert_same(read(write_cxi(scan, broken), *files, *geometry), expected)


@pytest.mark.parametrize("placeholder", ["zone plate", np.zeros((45, 38)), np.ones((8, 8))])
def test_a_useless_stored_probe_gives_way_to_the_estimate(scan, placeholder):
    result = read_without_probe(write_cxi(scan, {SOURCE + "illumination": placeholder}))
    assert "not used as the probe" in result.messages
    assert_same(result, read_without_probe(write_cxi(scan, {SOURCE + "illumination": None})))


def test_a_bad_monitor_is_named_by_the_scans_own_frame_numbers(scan):
    monitor = np.where(np.isin(np.arange(49), [3, 20, 22]), 0, 5.0)
    file = write_cxi(scan, {"entry_1/data_1/monitor": monitor})
    assert "--exclude 20,22 " in refusal(file, "--exclude", 3)


def test_an_off_centre_beam_is_reported(scan):
    centred = read_without_probe(write_ptyd(scan, None, {"meta/center": [22, 19]}))
    assert "off the" not in centred.messages
    moved = read_without_probe(write_ptyd(scan, None, {"meta/center": [25, 19]}))
    assert "beam is at (25, 19)" in moved.messages


@pytest.mark.parametrize("name", ["Bitshuffle", "LZ4", "lzf"])
def test_compression_filters(scan, name, monkeypatch):
    filters = pytest.importorskip("hdf5plugin")
    expected = read(write_cxi(scan))
    with h5py.File(write_cxi(scan, {DETECTOR + "data": None}), "r+") as file:
        compression = name if name == "lzf" else getattr(filters, name)()
        file.create_dataset(DETECTOR + "data", data=scan.counts, compression=compression)
    assert_same(read("scan.cxi"), expected)
    monkeypatch.setenv("HDF5_PLUGIN_PATH", ".")
    if name != "LZ4" or (BUILD / "lib/hdf5-filters").exists():
        assert_same(read("scan.cxi"), expected)
    else:
        assert "needs the HDF5 filter" in refusal("scan.cxi")


def test_raw_external_storage_is_an_input_too(scan):
    Path("raw.bin").write_bytes(scan.counts.tobytes())
    with h5py.File(write_cxi(scan, {DETECTOR + "data": None}), "r+") as file:
        file.create_dataset(DETECTOR + "data", scan.counts.shape, "u4", external="raw.bin")
    assert "also an input" in refusal("scan.cxi", "-o", "raw.bin", "--force")


def test_cut_and_foreign_files(scan):
    whole = Path(write_cxi(scan)).read_bytes()
    Path("cut.cxi").write_bytes(whole[: len(whole) // 2])
    Path("text.cxi").write_text("x y\n1 2\n")
    Path("empty.cxi").touch()
    np.save("probe.npy", scan.guess)
    Path("cut.npy").write_bytes(Path("probe.npy").read_bytes()[:500])
    assert "cut.cxi: the file is cut short" in refusal("cut.cxi")
    assert "text.cxi: not an HDF5 file" in refusal("text.cxi")
    assert "empty.cxi: not an HDF5 file" in refusal("empty.cxi")
    assert "absent.cxi: No such file" in refusal("absent.cxi")
    assert "neither a CXI scan" in refusal(write_hdf5("other.h5", {"data": BAD}))
    assert "cut.npy: the file is cut short" in refusal("scan.cxi", "--probe", "cut.npy")


def test_files_of_other_programs(measured):
    assert "no positions" in refusal(measured / "minimal.cxi")
    cdtools = reconstruct(measured / "PETRAIII_P25_Near_Field_Ptycho.cxi", "--iterations", 0)
    with h5py.File(measured / "PETRAIII_P25_Near_Field_Ptycho.cxi") as file:
        assert np.array_equal(cdtools.given, file[TRANSLATION][()][:, [1, 0]])
    assert cdtools.summary["masked_samples"] == 5 * 200
    assert cdtools.pixel == pytest.approx(0.09795e-9 * 1.12 / (100 * 55e-6), rel=1e-4)

"""Under mpirun, every plugin gives one device's result."""

import json
import shutil
from pathlib import Path

import coils
import h5py
import numpy as np
import phantoms
import pytest
import rings
import scans
from rays import make_rays, write_shadow
from running import call, command, mpirun, read_result, reconstruct, run
from scans import relative_error, write_cxi

pytestmark = pytest.mark.skipif(not shutil.which("mpirun"), reason="needs mpirun")


def output_of(plugin, dataset, *arguments, **how):
    done = run("beamcl", plugin, *arguments, "-o", "out.h5", "--force", "--json", **how)
    assert done.stderr.count("wrote out.h5") == 1
    with h5py.File("out.h5") as file:
        return file["entry"][dataset][()], json.loads(done.stdout)


def expect_one_result(plugin, dataset, *arguments, counts=(1, 2, 3), tolerance=1e-6):
    alone, figures = output_of(plugin, dataset, *arguments)
    for ranks in counts:
        shared, summary = output_of(plugin, dataset, *arguments, ranks=ranks)
        assert len(summary["devices"]) == summary.get("ranks", 1) == ranks
        assert shared.shape == alone.shape
        assert relative_error(shared, alone) < tolerance
        for name in {"frames", "slices", "invalid_pixels", "opaque_samples"} & set(figures):
            assert summary[name] == figures[name]
    return alone


def expect_same_fit(*options, **how):
    alone = reconstruct("scan.cxi", "--iterations", 8, *options)
    shared = reconstruct("scan.cxi", "--iterations", 8, *options, **how)
    assert relative_error(shared.object, alone.object) < 1e-4
    assert relative_error(shared.probe, alone.probe) < 1e-4
    assert relative_error(shared.coverage, alone.coverage) < 1e-4
    assert shared.residual == pytest.approx(alone.residual, rel=1e-4)
    assert np.array_equal(shared.frame_numbers, alone.frame_numbers)
    return shared


@pytest.mark.parametrize(("ranks", "shares"), [(1, "49"), (2, "25,24"), (3, "17,16,16")])
def test_ptycho(scan, ranks, shares):
    write_cxi(scan)
    assert expect_same_fit(ranks=ranks).summary["frames_per_device"] == shares


def test_ptycho_over_several_devices_in_each_rank(scan):
    one = reconstruct(write_cxi(scan), "--iterations", 8)
    twice = ",".join(2 * [one.summary["devices"][0]["id"]])
    four = reconstruct("scan.cxi", "--iterations", 8, "--device", twice, "--verify", ranks=2)
    assert four.summary["frames_per_device"] == "13,12,12,12"
    assert relative_error(four.object, one.object) < 1e-4


def test_ptycho_without_a_probe_and_with_frames_left_out(scan):
    scan.counts[[0, 30]] = 0
    write_cxi(scan, {scans.SOURCE + "illumination": None})
    expect_same_fit("--exclude", "7,empty", "--amplitude-range", 0.1, 0.9, ranks=3)


def test_ptycho_finds_the_orientation_and_the_resolution(scan):
    scan.metres[:, 0] *= -1
    write_cxi(scan)
    shared = expect_same_fit("--find-orientation", "--frc", ranks=2)
    assert "rows" in shared.summary["orientation"]


def test_more_ranks_than_frames_or_rows(scan):
    write_cxi(scan)
    assert expect_same_fit("--exclude", "2-48", ranks=3).summary["frames_per_device"] == "1,1,0"
    rings.write_poni()
    np.save("stack.npy", rings.make_frames(2))
    expect_one_result("azint", "data/I", "stack.npy", "--poni", "a.poni", counts=[3])
    phantoms.write_exchange(phantoms.make_scan())
    expect_one_result("tomo", "volume/data", "scan.h5", "--rows", 2, 3, counts=[3])


def test_each_rank_reads_only_its_own_frames(scan):
    """The ranks see files in which the other's half of the scan is damaged."""
    one = reconstruct(write_cxi(scan), "--iterations", 8)
    along = np.ptp(scan.metres, axis=0).argmax()
    order = np.lexsort((scan.metres[:, 1 - along], scan.metres[:, along]))
    for rank, others in enumerate([order[25:], order[:25]]):
        Path(str(rank)).mkdir()
        with h5py.File(
            write_cxi(scan, {scans.DETECTOR + "data": None}, f"{rank}/scan.cxi"), "a"
        ) as file:
            frames = file.create_dataset(
                scans.DETECTOR + "data", data=scan.counts, chunks=(1, 45, 38), compression="gzip"
            )
            for frame in others:
                frames.id.write_direct_chunk((frame, 0, 0), b"damaged")
    ptycho = " ".join(command("ptycho", "scan.cxi", "-o", "../two.h5", "--iterations", 8))
    call(*mpirun(2), "sh", "-c", f"cd $OMPI_COMM_WORLD_RANK && exec {ptycho}")
    assert relative_error(read_result("two.h5").object, one.object) < 1e-4


def test_a_checkpoint_passes_between_any_numbers_of_ranks(scan):
    whole = reconstruct(write_cxi(scan), "--iterations", 8)
    reconstruct("scan.cxi", "--iterations", 4, "--keep-state", ranks=3)
    resumed = reconstruct("scan.cxi", "--iterations", 8, "--resume", "out.h5", ranks=2)
    assert "holds no waves" not in resumed.messages
    assert relative_error(resumed.object, whole.object) < 1e-4


@pytest.mark.long
def test_rare_exchanges_on_the_measured_star(measured):
    star = (measured / "siemens_written_by_pynx.cxi", "--probe", measured / "siemens_probe.npy")
    every, rarely = (
        reconstruct(*star, "--iterations", 100, "--sync-every", n, ranks=2) for n in (1, 8)
    )
    assert rarely.residual[-1] < 1.03 * every.residual[-1]
    whole_exchange = 2 * 12 * (every.object.size + every.probe.size)
    assert every.summary["exchanged_bytes"] < 0.4 * whole_exchange


def test_azint_keeps_the_order_the_monitor_and_bad_frames():
    rings.write_poni()
    np.save("stack.npy", rings.make_frames(53))
    np.savetxt("monitor.txt", np.arange(1, 54))
    options = ("--poni", "a.poni", "--bins", 40)
    curves = expect_one_result("azint", "data/I", "stack.npy", *options, "--monitor", "monitor.txt")
    assert len(curves) == 53
    with h5py.File("cut.h5", "w") as file:
        frames = file.create_dataset(
            "data", data=np.load("stack.npy"), chunks=(1, *rings.SHAPE), compression="gzip"
        )
        frames.id.write_direct_chunk((20, 0, 0), b"damaged")
    done = run("beamcl", "azint", "cut.h5", *options, "-o", "bad.h5", ranks=2, status=1)
    assert done.stderr.count("frame 20") == 1
    with h5py.File("bad.h5") as file:
        assert np.flatnonzero(np.isnan(file["entry/data/I"][:, 5])).tolist() == [20]


def test_tomo():
    phantoms.write_exchange(phantoms.make_scan())
    expect_one_result("tomo", "volume/data", "scan.h5")
    paganin = ("--paganin", 50, "--energy", 20, "--distance", 0.1, "--pixel-size", 2e-6)
    expect_one_result("tomo", "volume/data", "scan.h5", *paganin, "--rows", 1, 6, counts=[3])


def test_tomo_of_many_compressed_rows():
    scan = phantoms.make_scan()
    with h5py.File("scan.h5", "w") as file:
        stack = np.tile(scan["projections"], (1, 11, 1)) + np.arange(77, dtype="uint16")[:, None]
        file.create_dataset("exchange/data", data=stack, chunks=stack[:1].shape, compression="gzip")
        file["exchange/data_white"] = np.tile(scan["flats"], (1, 11, 1))
        file["exchange/theta"] = scan["angles"]
    arguments = ("scan.h5", "--stop-at", "transmission", "--chunk", 6, "--rows", 3, 77)
    expect_one_result("tomo", "transmission/data", *arguments, counts=[2], tolerance=1e-9)


def test_fresnel2d():
    write_shadow(make_rays())
    image = ("--distance", 1e4, "--pixels", 21, 17, "--window", -0.5, 0.5, -0.3, 0.4)
    expect_one_result("fresnel2d", "field/data", "begin.dat", *image, tolerance=1e-5)


@pytest.mark.parametrize(
    "options", [(), ("--exchange", "ring"), ("--method", "dft")], ids=["transpose", "ring", "dft"]
)
def test_fft(options):
    data = np.random.default_rng(1).normal(size=(10, 5, 14)).astype("float32").view("complex64")
    np.save("data.npy", data)
    alone = expect_one_result("fft", "transformed/data", "data.npy", *options)
    assert relative_error(alone, np.fft.fftn(data)) < 1e-6


def test_mri():
    coils.write_bart_files(coils.make_scan(coils=2))
    options = ["--trajectory", "trajectory", "--shape", 23, 20, "--tv", 0.01, "--iterations", 3]
    expect_one_result("mri", "image/data", "kspace", *options, "--cg-steps", 3, tolerance=1e-5)

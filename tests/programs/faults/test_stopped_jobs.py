"""What stopped and killed runs leave, and how an output takes its place."""

import os
import signal
import subprocess
import time
from pathlib import Path

import fabio
import h5py
import numpy as np
import pytest
import tifffile
from running import command, read_result, reconstruct, run
from scans import write_cxi

from beamcl.io import read_array

SLICES = 3000
TOMO = ("tomo", "lines.npy", "--angle-step", 6, "--line-integrals", "--center", 31.5, "--chunk", 2)
ENDLESS = ("--iterations", 1000000, "--tolerance", 0, "--checkpoint-every", 0.1)


def stop(arguments, is_ready, number=signal.SIGTERM):
    process = subprocess.Popen(
        command("beamcl", *arguments, "--force"),
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    )
    while not is_ready():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.002)
    process.send_signal(number)
    messages = process.communicate()[1]
    assert process.returncode == (-number if number == signal.SIGKILL else 130), messages
    return messages


def drafts():
    return list(Path().glob(".beamcl-*"))


def stop_tomo(output, number=signal.SIGTERM):
    np.save("lines", np.random.default_rng(0).random((30, SLICES, 64), "f4"))
    job = (*TOMO, "--device", "reference", "-o", output)
    sizes = set()

    def has_grown():
        sizes.update(path.stat().st_size // 100_000 for path in drafts())
        return len(sizes) > 3

    return stop(job, has_grown, number)


def note_in(path):
    if path.endswith(".h5"):
        with h5py.File(path) as file:
            return file.attrs.get("partial", "")
    if path.endswith(".tif"):
        with tifffile.TiffFile(path) as file:
            return file.pages[0].description
    if path.endswith(".edf"):
        return fabio.open(path).header["Note"]
    assert np.load(path).ndim == 3
    return Path(path).read_bytes()[:128].decode("latin1")


@pytest.mark.parametrize("ending", ["h5", "npy", "tif", "edf"])
def test_a_partial_output_says_so_and_spares_a_complete_one(ending):
    earlier = Path(f"v.{ending}")
    np.save("lines", np.ones((30, 2, 64), "f4"))
    run("beamcl", *TOMO, "--device", "reference", "-o", earlier)
    content = earlier.read_bytes()
    partial = f"v.partial.{ending}"
    assert partial in stop_tomo(earlier)
    assert earlier.read_bytes() == content and not drafts()
    assert "partial" in note_in(partial) and 1 < len(read_array(partial)) < SLICES


def test_a_stopped_series_of_curves_spares_the_earlier_one():
    np.save("stack", np.ones((1500, 64, 64), "u2"))
    geometry = ("--distance", 0.1, "--pixel1", 1e-3, "--bins", 4, "--no-solid-angle")
    job = ("azint", "stack.npy", *geometry, "--device", "reference", "-o", "c.dat")

    def levels():
        return {np.loadtxt(f"c_{frame:04}.dat")[0, 1] for frame in (0, 1499)}

    run("beamcl", *job)
    Path("c_0000.dat").chmod(0o640)
    halved = (*job, "--normalization-factor", 2)
    assert "c_0000.partial.dat" in stop(halved, Path("c_0000.partial.dat").exists)
    assert levels() == {1}
    run("beamcl", *halved, "--force")
    assert levels() == {0.5} and not list(Path().glob("*partial*"))
    assert Path("c_0000.dat").stat().st_mode & 0o777 == 0o640


def test_a_hangup_saves_and_a_partial_output_may_replace_another():
    for _ in range(2):
        stop_tomo("v.h5", signal.SIGHUP)
        assert "partial" in note_in("v.h5") and not Path("v.partial.h5").exists()


def test_checkpoints_spare_a_complete_result(scan):
    write_cxi(scan)
    reconstruct("scan.cxi", "--iterations", 2)
    content = Path("out.h5").read_bytes()
    stop(
        ("ptycho", "scan.cxi", "-o", "out.h5", *ENDLESS),
        Path("out.partial.h5").exists,
        signal.SIGKILL,
    )
    assert Path("out.h5").read_bytes() == content and "partial" in note_in("out.partial.h5")
    more = len(read_result("out.partial.h5").residual) + 2
    options = ("--resume", "out.partial.h5", "--iterations", more)
    assert len(reconstruct("scan.cxi", *options).residual) == more and not note_in("out.h5")


def test_drafts_of_killed_runs_are_removed_or_named():
    stop_tomo("v.npy", signal.SIGKILL)
    (killed,) = drafts()
    running = Path(".beamcl-{}-{}-0.part".format(killed.name.split("-")[1], os.getpid()))
    elsewhere = Path(".beamcl-0-1-0.part")
    running.touch()
    elsewhere.touch()
    os.utime(elsewhere, (0, 0))
    np.save("a", np.ones(8))
    messages = run("beamcl", "fft", "a.npy", "-o", "b.npy", "--device", "reference").stderr
    assert set(drafts()) == {running, elsewhere}
    assert killed.name in messages and elsewhere.name in messages and running.name not in messages


@pytest.mark.parametrize("name", ["b.npy", "b.h5"])
def test_a_dangling_link_is_written_through_and_a_mode_is_kept(name):
    np.save("a", np.ones(8))
    Path("scratch").mkdir()
    Path(name).symlink_to(f"scratch/{name}")
    job = ("beamcl", "fft", "a.npy", "-o", name, "--device", "reference")
    run(*job)
    Path(name).chmod(0o440)
    run(*job, "--force")
    assert Path(name).is_symlink() and Path("scratch", name).stat().st_mode & 0o777 == 0o440
    assert read_array(name)[0] != 0

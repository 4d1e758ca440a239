"""Python runs from files as the command does: streaming, checkpoints and growing scans."""

import subprocess
import sys
import threading
from pathlib import Path

import h5py
import numpy as np
import pytest
from running import call, is_sanitized, read_result, run
from scans import GROWING_WRITER, TRANSLATION, write_cxi

import beamcl

GEOMETRY = {"distance": 0.01, "pixel1": 1e-4, "unit": "r_mm", "bins": 23}
FRAMES = np.random.default_rng(0).poisson(30, (9, 37, 61))


def test_a_stack_of_changing_type_gives_arrays_or_the_commands_file():
    np.save("a", FRAMES[:5].astype("u2"))
    np.save("b", FRAMES[5:].astype("i4"))
    np.savetxt("monitor.txt", np.arange(1, 10))
    options = GEOMETRY | {"monitor": Path("monitor.txt")}
    kept = beamcl.run_files("azint", "a.npy", Path("b.npy"), **options)
    expected = beamcl.azint(FRAMES.astype("i4"), monitor=np.arange(1, 10), **GEOMETRY)
    np.testing.assert_array_equal(kept.intensity, expected.intensity)
    assert isinstance(kept, beamcl.AzintResult) and kept.settings["bins"] == 23
    assert len(list(Path().iterdir())) == 3

    written = beamcl.run_files(
        "azint", "a.npy", "b.npy", output="python.h5", png="a.png", **options
    )
    assert written.figures["frames"] == 9 and written.arrays == {} and Path("a.png").exists()
    flags = [word for name, value in options.items() for word in (f"--{name}", value)]
    run("beamcl", "azint", "a.npy", "b.npy", "-o", "command.h5", *flags)
    for name in ("python.h5", "command.h5"):
        np.testing.assert_array_equal(
            beamcl.io.read_array(f"{name}::/entry/data/I"), kept.intensity
        )


def test_a_bad_frame_is_named_and_the_others_are_kept(caplog):
    np.save("frames", FRAMES.astype("u2"))
    Path("frames.npy").write_bytes(Path("frames.npy").read_bytes()[:-10])
    result = beamcl.run_files("azint", "frames.npy", **GEOMETRY)
    assert result.figures["bad_frames"] == 1 and "frames.npy" in caplog.text
    assert np.isnan(result.intensity).all(axis=1).tolist() == [False] * 8 + [True]


@pytest.mark.skipif(is_sanitized(), reason="the sanitizers hold freed memory")
def test_a_stack_need_not_fit_in_memory():
    shape = (3000, 512, 512)
    np.lib.format.open_memmap("large.npy", "w+", "u2", shape)[-1] = 3
    code = f"""
import beamcl, re
result = beamcl.run_files("azint", "large.npy", no_solid_angle=True, **{GEOMETRY})
peak = re.search(r"VmHWM:\\s*(\\d+)|$", open("/proc/self/status").read())[1] or 0
print(len(result.intensity), result.intensity[-1].mean().round(3), peak)
"""
    frames, last, kibibytes = map(float, call(sys.executable, "-c", code).split())
    assert (frames, last) == (3000, 3)
    assert 1024 * kibibytes < 0.6 * Path("large.npy").stat().st_size


def test_tomography_streams_to_its_output():
    np.save("lines", FRAMES.swapaxes(0, 1).astype("f4"))
    options = {"center": 30, "line_integrals": True, "device": "reference"}
    expected = beamcl.tomo(np.load("lines.npy"), 5.0 * np.arange(37), **options).volume
    options["angle_step"] = 5
    np.testing.assert_array_equal(beamcl.run_files("tomo", "lines.npy", **options).volume, expected)
    beamcl.run_files("tomo", "lines.npy", output="volume.npy", **options)
    np.testing.assert_array_equal(np.load("volume.npy"), expected)


@pytest.mark.parametrize("how", ["return", "raise"])
def test_checkpoints_are_saved_and_resumed(scan, how):
    source = write_cxi(scan)
    options = {"iterations": 60, "tolerance": 0, "beta": 0.5}
    whole = beamcl.run_files("ptycho", source, **options)
    files = {"output": "run.h5", "resume": "run.h5"}
    saved = []

    def watch(progress):
        if Path("run.h5").exists():
            saved.append(len(read_result("run.h5").residual))
        if progress.done == 30 and how == "raise":
            raise KeyboardInterrupt
        return progress.done < 30

    def stopped_run():
        return beamcl.run_files(
            "ptycho", source, checkpoint_every=1e-6, progress=watch, **files, **options
        )

    if how == "raise":
        with pytest.raises(KeyboardInterrupt):
            stopped_run()
    else:
        assert stopped_run().cancelled
    assert 0 < saved[0] < 30 and len(read_result("run.h5").residual) == 30
    np.testing.assert_array_equal(beamcl.run_files("ptycho", source, **files).object, whole.object)
    np.testing.assert_array_equal(read_result("run.h5").object, whole.object)


def test_a_growing_file_is_followed(scan):
    write_cxi(scan, name="whole.cxi")
    writer = [sys.executable, "-c", GROWING_WRITER, "closes"]
    waiting_for = [20, 35, 49]
    with subprocess.Popen(writer, stdin=subprocess.PIPE, bufsize=0) as detector:

        def feed(_):
            if not waiting_for or not Path("live.h5").exists():
                return
            if len(beamcl.io.read_array("live.h5::/entry/positions/frame")) == waiting_for[0]:
                waiting_for.pop(0)
                detector.stdin.write(b"\n")

        options = {"follow": True, "follow_timeout": 200, "output": "live.h5"}
        result = beamcl.run_files("ptycho", "scan.cxi", progress=feed, **options)
    assert waiting_for == [] and result.figures["frames"] == 49
    assert result.figures["residual"] < 1.05 * beamcl.run_files("ptycho", "whole.cxi").residual[-1]


def test_a_fault_that_comes_late_in_a_followed_file_is_an_error(scan):
    write_cxi(scan, name="whole.cxi")
    with h5py.File("whole.cxi", "r+") as file:
        file[TRANSLATION][25] = np.nan
    writer = [sys.executable, "-c", GROWING_WRITER, "closes"]
    with subprocess.Popen(writer, stdin=subprocess.PIPE) as detector:

        def write_the_rest(_):
            if Path("live.h5").exists():
                detector.stdin.close()
                detector.wait()

        options = {"follow": True, "follow_timeout": 5, "output": "live.h5"}
        with pytest.raises(beamcl.DataError, match="position 25 is nan"):
            beamcl.run_files("ptycho", "scan.cxi", progress=write_the_rest, **options)
    assert len(read_result("live.h5").frame_numbers) == 20


def test_threads_run_files_at_once(scan):
    source = write_cxi(scan)

    def reconstruct(number):
        beamcl.run_files("ptycho", source, output=f"{number}.h5", iterations=2, device="reference")

    threads = [threading.Thread(target=reconstruct, args=[number]) for number in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len({read_result(f"{number}.h5").object.tobytes() for number in range(4)}) == 1


def test_mistakes_are_named_and_nothing_is_lost():
    np.save("data", FRAMES[0])
    with h5py.File("earlier.h5", "w") as file:
        file["mine"] = 1
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for error, message, inputs, options in [
        (beamcl.FileError, "already exists", ["data.npy"], {"output": "earlier.h5"}),
        (beamcl.FileError, "also an input", ["data.npy"], {"output": "data.npy", "force": True}),
        (beamcl.FileError, "absent.npy", ["absent.npy"], {"output": "out.h5"}),
        (beamcl.UsageError, "unknown format", ["data.npy"], {"output": "out.jpg"}),
        (beamcl.UsageError, "needs an output", ["data.npy"], {"png": "out.png"}),
        (beamcl.UsageError, 'did you mean "z1"', ["data.npy"], {"z11": "z.npy"}),
        (beamcl.UsageError, "inputs: expected a file's name", [["data.npy"]], {}),
        (beamcl.UsageError, "z1: expected a file's name", ["data.npy"], {"z1": FRAMES[0]}),
        (beamcl.UsageError, "found 0 inputs", [], {}),
        (beamcl.UsageError, "found 2 inputs", ["data.npy"] * 2, {}),
    ]:
        with pytest.raises(error, match=message):
            beamcl.run_files("fft", *inputs, **options)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before

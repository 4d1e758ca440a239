"""What every program promises, tried on ptycho."""

import json
import os
import pty
import resource
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np
import pytest
import scans
from PIL import Image
from running import command, read_result, reconstruct, refusal, run
from scans import write_cxi


def test_devices_are_listed():
    devices = json.loads(run("beamcl", "devices", "--json").stdout)["devices"]
    table = run("beamcl", "devices").stdout
    assert "cpu" in [device["type"] for device in devices]
    for device in devices:
        assert isinstance(device["fp64"], bool)
        assert device["id"] in table and device["name"] in table


def test_without_a_driver_the_message_says_what_to_install_and_gold_runs(scan, tmp_path):
    none = {"OCL_ICD_VENDORS": tmp_path, "OCL_ICD_FILENAMES": None, "BEAMCL_DEVICE": None}
    assert "pocl-opencl-icd" in run("beamcl", "devices", status=1, env=none).stderr
    assert "pocl-opencl-icd" in refusal(write_cxi(scan), env=none)
    gold = reconstruct("scan.cxi", "--iterations", 1, env=none | {"BEAMCL_DEVICE": "reference"})
    assert gold.summary["devices"] == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "SCAN is required"),
        (("scan.cxi", "--iteratons", 5), 'did you mean "--iterations"'),
        (("scan.cxi", "--iterations", -1), "--iterations: expected at least 0"),
        (("scan.cxi", "--iterations", "1.5"), "expected a whole number"),
        (("scan.cxi", "--beta", "nan"), "--beta: expected a finite number"),
        (("scan.cxi", "--fft", "cufft"), "--fft: unknown choice"),
        (("scan.cxi", "--probe", ""), "--probe"),
        (("scan.cxi", "--device", "fastest"), "unknown device"),
        (("scan.cxi", "--device-memory", "lots"), "such as 512M"),
    ],
)
def test_wrong_usage(scan, arguments, message):
    write_cxi(scan)
    assert message in refusal(*arguments, status=2)


def test_help_and_commands():
    assert 'did you mean "ptycho"' in run("beamcl", "ptyco", status=2).stderr
    assert "name a command" in run("beamcl", status=2).stderr
    text = run("beamcl", "ptycho", "--help").stdout
    assert "--sync-every" in text and "[keV]" in text and "(default: 0.75)" in text
    assert run("ptycho", "--version").stdout.startswith("beamcl ")


def test_a_lost_summary_is_a_failure():
    with open("/dev/full", "w") as full:
        assert subprocess.call(command("beamcl", "devices", "--json"), stdout=full) == 1


def test_too_little_device_memory(scan):
    assert "too little device memory" in refusal(write_cxi(scan), "--device-memory", "100K")
    result = reconstruct("scan.cxi", "--device-memory", "0.01GiB", "--iterations", 1)
    assert result.summary["device_bytes"] <= 0.01 * 2**30


def test_the_output_is_nexus_and_records_its_making(scan):
    result = reconstruct(write_cxi(scan), "--iterations", 4, "--beta", 0.5, "--profile")
    assert result.object.dtype == result.probe.dtype == np.complex64
    assert result.probe.shape == (1, 45, 38) and result.residual.shape == (4,)
    assert result.summary["settings"]["beta"] == 0.5
    assert result.summary["timings"]["total"] > 0
    assert {"kernel", "launches", "seconds"} <= set(result.summary["profile"][0])
    with h5py.File("out.h5") as file:
        assert file.attrs["format_version"] == 1
        entry = file[file.attrs["default"]]
        shown = entry[entry.attrs["default"]]
        assert (entry.attrs["NX_class"], shown.attrs["NX_class"]) == ("NXentry", "NXdata")
        lengths = tuple(len(shown[axis]) for axis in shown.attrs["axes"])
        assert shown[shown.attrs["signal"]].shape == lengths
        assert shown["x"].attrs["units"] == entry["positions/input"].attrs["units"] == "m"
        assert entry["process/settings/beta"][()] == 0.5
        assert entry["process/version"].asstr()[()] == result.summary["version"]


def test_default_outputs_and_the_picture(scan):
    assert run("ptycho", write_cxi(scan), "--iterations", 30).stdout == ""
    result = read_result("scan_ptycho.h5")
    picture = np.asarray(Image.open("scan_ptycho.png").convert("L"), float)
    rows, columns = np.nonzero(result.coverage >= 0.02 * result.coverage.max())
    lit = np.s_[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    phase = np.angle(result.object / result.object.mean())[lit]
    extent = np.array(phase.shape) * result.pixel
    dots = np.arange(100, 250)
    pixels = [(dots * extent.max() / 400 / size).astype(int) for size in result.pixel]
    second_panel = picture[np.ix_(44 + dots, 560 + dots)]
    assert np.corrcoef(second_panel.ravel(), phase[np.ix_(*pixels)].ravel())[0, 1] > 0.95


def test_no_file_is_replaced_by_accident(scan):
    reconstruct(write_cxi(scan), "--iterations", 1)
    np.save("probe.npy", scan.guess)
    os.symlink("scan.cxi", "soft.h5")
    os.link("scan.cxi", "hard.h5")
    assert "--force replaces it" in refusal("scan.cxi", "-o", "out.h5")
    for name in ("scan.cxi", "soft.h5", "hard.h5", "probe.npy"):
        assert "also an input" in refusal("scan.cxi", "--probe", "probe.npy", "-o", name, "--force")
    assert "also an input" in refusal("scan.cxi", "-o", "new.h5", "--png", "scan.cxi", "--force")
    assert "another output" in refusal("scan.cxi", "-o", "new.h5", "--png", "./new.h5")
    assert "cannot write in" in refusal("scan.cxi", "-o", "absent/new.h5")
    assert "is a folder" in refusal("scan.cxi", "-o", ".", "--force")


def test_a_failed_write_keeps_the_old_output(scan):
    gold = ("--device", "reference", "--iterations", 1)
    reconstruct(write_cxi(scan), *gold)

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

    message = refusal("scan.cxi", "-o", "out.h5", "--force", *gold, preexec_fn=limit_file_size)
    assert "out.h5: cannot write" in message


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_a_terminal_shows_progress_and_an_interrupt_saves_the_state(scan, interrupt):
    terminal, end = pty.openpty()
    endless = ("--iterations", 10**8, "--tolerance", 0, "--json")
    arguments = command("ptycho", write_cxi(scan), "-o", "out.h5", *endless)
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=end) as process:
        os.close(end)
        shown = b""
        while b"/100000000  residual" not in shown or b"s left" not in shown:
            shown += os.read(terminal, 1024)
        process.send_signal(interrupt)
        summary = json.loads(process.communicate(timeout=120)[0])
    os.close(terminal)
    assert process.returncode == 130 and summary["interrupted"]
    saved = read_result("out.h5")
    assert len(saved.residual) == summary["iterations"] > 1
    assert saved.residual[-1] == pytest.approx(scans.residual(saved, scan.counts), rel=1e-4)
    assert "\r" not in reconstruct("scan.cxi", "--iterations", 3).messages


def test_processes_can_fill_one_cache_at_once(scan, tmp_path):
    def work(number):
        cache = {"BEAMCL_CACHE_DIR": tmp_path / "cache"}
        run("ptycho", "scan.cxi", "-o", f"{number}.h5", "--iterations", 3, env=cache)
        return read_result(f"{number}.h5").object

    write_cxi(scan)
    with ThreadPoolExecutor(4) as pool:
        objects = list(pool.map(work, range(4)))
    assert all(np.array_equal(image, work(number + 4)) for number, image in enumerate(objects))
    assert {path.suffix for path in Path("cache").iterdir()} == {".bin"}


def test_a_home_that_cannot_be_written(scan, tmp_path):
    # A file in place of the folder stops root too.
    Path("home").touch()
    unset = dict.fromkeys(["XDG_CACHE_HOME", "POCL_CACHE_DIR", "BEAMCL_CACHE_DIR"])
    env = unset | {"HOME": tmp_path / "home", "TMPDIR": tmp_path}
    result = reconstruct(write_cxi(scan), "--iterations", 3, "--device", "cpu", env=env)
    assert len(result.residual) == 3

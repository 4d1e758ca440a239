"""Arrays of other libraries, progress bars, and results in a notebook."""

import base64
import io
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib.pyplot as plt
import nbclient
import nbformat
import numpy as np
import pytest
from PIL import Image
from running import BUILD, ROOT, run

import beamcl

VALUES = np.random.default_rng(0).normal(size=(7, 12)).astype("c8")


class OnAnotherDevice:
    def __init__(self, can_copy):
        self.can_copy = can_copy

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, dl_device=None, **more):
        if dl_device != (1, 0) or not self.can_copy:
            raise BufferError("it stays on its device")
        return VALUES.__dlpack__(**more)


def exporting(array):
    methods = {
        name: staticmethod(getattr(array, name)) for name in ("__dlpack__", "__dlpack_device__")
    }
    return type("Exporter", (), methods)()


def test_arrays_come_by_dlpack():
    for given, values in (exporting(VALUES.T), VALUES.T), (OnAnotherDevice(True), VALUES):
        assert np.array_equal(beamcl.fft(given).transformed, beamcl.fft(values).transformed)
    with pytest.raises(beamcl.DataError, match="it stays on its device"):
        beamcl.fft(OnAnotherDevice(False))


def test_true_gives_a_bar_and_false_none(capsys):
    pattern = np.abs(np.fft.fftshift(np.fft.fft2(np.ones((5, 7)), (32, 32)))) ** 2
    np.save("pattern.npy", pattern)
    options = {"iterations": 40, "starts": 1}
    beamcl.cdi(pattern, progress=False, **options)
    assert "beamcl:" not in capsys.readouterr().err
    beamcl.cdi(pattern, progress=True, **options)
    assert re.search(r"beamcl: .* [1-9]\d*/60 ", capsys.readouterr().err)
    beamcl.run_files("cdi", "pattern.npy", progress=True, **options)
    assert re.search(r"beamcl: .* [1-9]\d*/60 ", capsys.readouterr().err)


def test_a_result_shows_its_picture_and_keeps_text_as_text():
    result = beamcl.fft(VALUES)
    result.settings["note"] = "<script>"
    open_figures = plt.get_fignums()
    page = result._repr_html_()
    assert "complex64 (7, 12)" in page and "&lt;script&gt;" in page and "<script>" not in page
    picture = Image.open(io.BytesIO(base64.b64decode(re.search('base64,(.*?)"', page)[1])))
    assert np.ptp(np.asarray(picture.convert("L"))) > 200
    assert plt.get_fignums() == open_figures


def drawn(result):
    figure = result.plot()
    plt.close(figure)
    panel = figure.axes[0]
    return panel.get_xlabel(), np.diff(panel.get_xlim())[0], np.diff(panel.get_ylim())[0]


def test_plots_have_physical_axes():
    views = np.ones((9, 2, 20), "f4")
    slices = beamcl.tomo(views, np.arange(9) * 20, center=9.5, pixel_size=3e-6, bin=2)
    assert drawn(slices) == ("x (µm)", pytest.approx(60), pytest.approx(-60))
    run("beamcl", "simulate", "ptycho", "-o", "scan.cxi", "--frames", 16, "--size", 32)
    scan = beamcl.io.read_ptycho("scan.cxi")
    result = beamcl.ptycho(**scan, iterations=1)
    width = 1e6 * scan.metadata["pixel_size"][1] * result.object.shape[1]
    assert drawn(result)[:2] == ("x (µm)", pytest.approx(width))
    rays = beamcl.trace(**beamcl.io.read_trace(ROOT / "examples/kb_pair.toml"), rays=2000)
    label, width, height = drawn(rays)
    size = {"x (µm)": 1e-6, "x (nm)": 1e-9}[label]
    assert width * size == pytest.approx(rays.x.size * np.diff(rays.x)[0]) and height > 0
    assert drawn(beamcl.fft(VALUES)) == ("column", 12, -7)


@pytest.mark.parametrize("devices", [1, 2])
def test_a_callback_sees_the_current_image_and_changes_nothing(devices, scan):
    given = {"frames": scan.counts, "positions": scan.corners, "probe": scan.probe}
    given["device"] = [beamcl.devices()[0]] * devices
    seen = []

    def look(progress):
        done, _, _ = progress
        if done in (2, 4) and "side_run" not in progress.figures:
            seen.append((progress, progress.current(), progress.current()))

    result = beamcl.ptycho(**given, iterations=4, progress=look)
    assert np.array_equal(result.object, beamcl.ptycho(**given, iterations=4).object)
    (progress, early, again), (_, last, _) = seen
    assert np.array_equal(early.object, beamcl.ptycho(**given, iterations=2).object)
    assert np.array_equal(early.object, again.object) and np.array_equal(last.object, result.object)
    with pytest.raises(beamcl.StateError, match="only inside the progress callback"):
        progress.current()


def test_another_thread_cannot_ask_for_the_current_image():
    def look(progress):
        with ThreadPoolExecutor() as pool:
            pool.submit(progress.current).result()

    with pytest.raises(beamcl.StateError, match="callback's own thread"):
        beamcl.fft(VALUES, progress=look)


def test_cdi_shows_a_start_and_fft_nothing():
    pattern = np.abs(np.fft.fftshift(np.fft.fft2(np.ones((5, 7)), (32, 32)))) ** 2
    seen = []
    beamcl.cdi(pattern, iterations=60, starts=2, progress=lambda now: seen.append(now.current()))
    misfits = [
        np.linalg.norm(abs(np.fft.fftshift(np.fft.fft2(each.object, norm="ortho"))) - pattern**0.5)
        for each in seen
    ]
    assert misfits[-1] < 0.3 * misfits[0]
    beamcl.fft(VALUES, progress=lambda now: seen.append(now.current()))
    assert seen[-1] is None


def test_the_example_notebook_saves_and_plots(monkeypatch):
    monkeypatch.setenv("PATH", f"{BUILD}/bin:{os.environ['PATH']}")
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(ROOT / "examples/scan_to_image.ipynb", 4)
    nbclient.execute(notebook, cwd=".")
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert any("<img" in output.get("data", {}).get("text/html", "") for output in outputs)
    figures = beamcl.load("image.h5").figures
    assert figures["residual"] < 1.1 * figures["noise_residual"] and Path("image.png").exists()

"""Arrays of other libraries, progress bars, and results in a notebook."""

import base64
import io
import re

import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image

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
    assert "beamcl: 100%" in capsys.readouterr().err
    beamcl.run_files("cdi", "pattern.npy", progress=True, **options)
    assert "beamcl: 100%" in capsys.readouterr().err


def test_a_result_shows_its_picture_and_keeps_text_as_text():
    result = beamcl.fft(VALUES)
    result.settings["note"] = "<script>"
    open_figures = plt.get_fignums()
    page = result._repr_html_()
    assert "complex64 (7, 12)" in page and "&lt;script&gt;" in page and "<script>" not in page
    picture = Image.open(io.BytesIO(base64.b64decode(re.search('base64,(.*?)"', page)[1])))
    assert np.ptp(np.asarray(picture.convert("L"))) > 200
    assert plt.get_fignums() == open_figures

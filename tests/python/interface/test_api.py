"""The package gives the command line's answers, and reads like NumPy."""

import inspect
import logging
import pickle
import pydoc
import sys
import tracemalloc

import h5py
import numpy as np
import pytest
import scans
from running import reconstruct

import beamcl


def solve(scan, **changes):
    given = {"frames": scan.counts, "positions": scan.corners, "probe": scan.guess, "iterations": 3}
    return beamcl.ptycho(**given | changes)


def test_function_class_and_reader_match_the_command(scan):
    expected = reconstruct(scans.write_cxi(scan), "--iterations", 5, "--exclude", 7)
    inputs = beamcl.io.read_ptycho("scan.cxi", exclude="7")
    assert np.array_equal(inputs.frames, np.delete(scan.counts, 7, axis=0))
    assert np.array_equal(inputs.metadata["pixel_size"], expected.pixel)
    once = beamcl.ptycho(**inputs, iterations=5)
    with beamcl.Ptycho() as solver, beamcl.Plugin("ptycho") as by_name:
        solver.configure(**inputs, iterations=np.int64(5))
        by_name.configure(**inputs, iterations=5)
        results = [once, solver.execute(inputs.frames), by_name.execute(frames=inputs.frames)]
    for result in results:
        assert np.array_equal(result.object, expected.object)
        assert np.array_equal(result.residual, expected.residual)
        assert result.figures["residual"] == expected.summary["residual"]
        assert result.settings["relaxation"] == 0.75
    on_request = {"background", "frc", "slices", "eigenprobes", "probe_weights"}
    on_request |= {"bright_field", "dark_field", "center_of_mass_phase", "parallax"}
    assert set(once.arrays) == set(beamcl.PtychoResult.__annotations__) - on_request


def memory_mapped(array):
    np.save("mapped.npy", array)
    return np.load("mapped.npy", mmap_mode="r")


def read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


def in_hdf5(array):
    return h5py.File("stored.h5", "w").create_dataset("data", data=array)


FORMS = {
    "strided": lambda a: np.repeat(a, 2, axis=-1)[..., ::2],
    "reversed": lambda a: a[::-1].copy()[::-1],
    "Fortran": np.asfortranarray,
    "big-endian": lambda a: a.astype(a.dtype.newbyteorder(">")),
    "explicitly little-endian": lambda a: a.astype(a.dtype.newbyteorder(">").newbyteorder()),
    "misaligned": lambda a: np.frombuffer(b" " + a.tobytes(), a.dtype, offset=1).reshape(a.shape),
    "read-only": read_only,
    "memory-mapped": memory_mapped,
    "list": np.ndarray.tolist,
    "h5py": in_hdf5,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", ["frames", "positions", "probe"])
def test_every_form_of_array_gives_the_same(scan, name, form):
    array = {"frames": scan.counts, "positions": scan.corners, "probe": scan.guess}[name]
    assert np.array_equal(solve(scan, **{name: FORMS[form](array)}).object, solve(scan).object)


@pytest.mark.parametrize("dtype", "bBhHiIlLqQefdg")
def test_every_real_type_gives_the_same(scan, dtype):
    frames = np.minimum(scan.counts, 100)
    result = solve(scan, frames=frames.astype(dtype), mask=scan.counts[0] > 500)
    assert np.array_equal(
        result.object, solve(scan, frames=frames, mask=1 * (scan.counts[0] > 500)).object
    )


@pytest.mark.parametrize("form", [np.asarray, read_only, memory_mapped])
def test_contiguous_arrays_are_not_copied(scan, form):
    frames = form(scan.counts)
    solve(scan)
    tracemalloc.start()
    result = solve(scan, frames=frames)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < min(frames.nbytes, result.object.nbytes)
    assert result.object.flags.writeable and not result.object.flags.owndata


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"iteratons": 5}, TypeError, 'did you mean "iterations"'),
        ({"iterations": -1}, ValueError, "iterations: expected at least 0"),
        ({"iterations": 2.5}, beamcl.UsageError, "a whole number"),
        ({"iterations": 10**30}, beamcl.UsageError, "too large"),
        ({"beta": [1]}, beamcl.UsageError, r'a number, found "\[1\]"'),
        ({"progress": 3}, beamcl.UsageError, "expected a function"),
        ({"positions": np.zeros((3, 2))}, beamcl.DataError, "49 frames but 3 positions"),
        ({"positions": None}, beamcl.UsageError, 'needs the input "positions"'),
        ({"positions": [[1, 2], [3]]}, beamcl.DataError, "positions: "),
        ({"frames": "scan.cxi"}, beamcl.DataError, "expected an array of numbers"),
        ({"frames": np.zeros((0, 4, 4))}, beamcl.DataError, r"\(0, 4, 4\)"),
        ({"frames": 3.0}, beamcl.DataError, r"found float64 \(\)"),
        ({"dark": np.ma.masked_less(np.eye(3), 1)}, beamcl.DataError, "mask would be lost"),
        ({"device": "9.9"}, beamcl.DeviceError, "no device fits"),
        ({"device": 0.1}, beamcl.UsageError, "expected text"),
        ({"device_memory": "100K"}, MemoryError, "too little device memory"),
        ({"device_memory": -5}, beamcl.UsageError, "such as 512M"),
    ],
)
def test_errors_carry_the_librarys_message(scan, changes, error, message):
    with pytest.raises(error, match=message) as raised:
        solve(scan, **changes)
    assert isinstance(raised.value, beamcl.Error)


def test_misspellings_elsewhere_get_suggestions():
    with pytest.raises(TypeError, match='"device"'):
        beamcl.Ptycho(devise="cpu")
    with pytest.raises(TypeError, match='"tolerance"'):
        beamcl.Plugin("ptycho", device="reference").configure(tolerence=1)
    with pytest.raises(TypeError, match='"exclude"'):
        beamcl.io.read_ptycho("scan.cxi", exlude="1")
    with pytest.raises(ValueError, match='did you mean "ptycho"'):
        beamcl.Plugin("ptyco")


def test_one_number_serves_as_a_list_of_any_length(scan):
    assert beamcl.io.read_ptycho(scans.write_cxi(scan), crop=8).frames.shape[1:] == (8, 8)
    modes = beamcl.nufft([1j], [0.0], shape=4, device="reference").transformed
    assert modes == pytest.approx([1j] * 4)
    with pytest.raises(beamcl.UsageError, match="expected 2 numbers"):
        solve(scan, amplitude_range=1)


def test_read_array(scan, tmp_path):
    np.save("é.npy", np.asfortranarray(scan.guess))
    assert np.array_equal(beamcl.io.read_array(tmp_path / "é.npy"), scan.guess)
    scans.write_cxi(scan)
    assert np.array_equal(beamcl.io.read_array("scan.cxi::/entry_1/data_1/data"), scan.counts)
    assert beamcl.io.read_array("scan.cxi::cxi_version") == 160
    with pytest.raises(OSError, match="No such file"):
        beamcl.io.read_array("absent\udcff.npy")


def test_devices_can_be_chosen_changed_and_profiled(scan):
    cpu = next(device for device in beamcl.devices() if device.type == "cpu")
    with beamcl.Ptycho(device=[cpu, cpu], profile=True) as solver:
        assert solver.devices == [cpu, cpu]
        solver.configure(scan.counts, scan.corners, probe=scan.guess, iterations=3)
        result = solver.execute(scan.counts)
        assert "update_frames" in [time.kernel for time in result.profile]
        solver.init(device="reference")
        assert solver.devices == []
    assert scans.relative_error(result.object, solve(scan, device="reference").object) < 1e-4


def test_progress_can_watch_stop_and_fail(scan):
    seen = []
    result = solve(scan, progress=seen.append)
    assert [(step.done, step.total) for step in seen] == [(1, 3), (2, 3), (3, 3)]
    assert seen[-1].figures["residual"] > 0 and not result.cancelled
    stopped = solve(scan, iterations=50, progress=lambda step: np.less(step.done, 3))
    assert stopped.cancelled and np.array_equal(stopped.object, result.object)
    with pytest.raises(ZeroDivisionError):
        solve(scan, progress=lambda step: 1 / 0)


def test_messages_go_to_logging(scan, caplog):
    scan.counts[3] = 0
    with caplog.at_level(logging.INFO, "beamcl"):
        solve(scan)
    levels = {record.message.split()[0]: record.levelname for record in caplog.records}
    assert (levels["scaled"], levels["1"]) == ("INFO", "WARNING")


def test_help_shows_real_signatures():
    parameters = inspect.signature(beamcl.ptycho).parameters
    assert list(parameters)[:2] == ["frames", "positions"]
    assert (parameters["modes"].default, parameters["modes"].annotation) == (1, int)
    assert "Selects ADMM, with this penalty" in pydoc.render_doc(beamcl.Ptycho)
    assert "[keV]" in pydoc.render_doc(beamcl.io.read_ptycho)


def test_results_pickle_and_plot(scan, monkeypatch):
    result = pickle.loads(pickle.dumps(solve(scan, iterations=20)))
    assert "object: complex64" in repr(result)
    with monkeypatch.context() as without:
        without.setitem(sys.modules, "matplotlib.pyplot", None)
        without.delitem(sys.modules, "beamcl._plotting", raising=False)
        with pytest.raises(ImportError, match="pip install matplotlib"):
            result.plot()
    panels = {panel.get_title(): panel for panel in result.plot().axes}
    shown = panels["object amplitude"].images[0].get_array()
    assert np.array_equal(shown.mask, result.coverage < 0.02 * result.coverage.max())
    assert np.ma.allclose(shown, abs(result.object))
    assert np.array_equal(panels["residual"].lines[0].get_ydata(), result.residual)
    assert solve(scan, iterations=0).plot().axes

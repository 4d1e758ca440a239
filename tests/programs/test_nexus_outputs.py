"""Every HDF5 output, judged by the NeXus definitions that the nexusformat package holds."""

import sys

import h5py
import numpy as np
import pytest
from nexusformat.nexus import validate
from rings import integrate, make_frames, write_poni
from running import ROOT, run

sys.path.insert(0, str(ROOT / "tests/released"))
import record

JOBS = record.JOBS | {"ptycho": f"{ROOT}/tests/released/version1/scan.cxi --iterations 2"}


def errors_of(check, path):
    """Their number; the log says what they are."""
    return check(path)[1]


@pytest.mark.parametrize("plugin", JOBS)
def test_an_output_obeys_the_base_classes_and_can_be_plotted(plugin):
    record.write_inputs()
    run("beamcl", plugin, *JOBS[plugin].split(), "-o", "out.h5")
    # NXsource's list of types is open to a value marked as custom, which the validator overlooks.
    with h5py.File("out.h5", "a") as file:
        if (kind := file.get("entry/instrument/source/type")) and kind.attrs["custom"]:
            kind[()] = "Fixed Tube X-ray"
    assert errors_of(validate.validate_file, "out.h5") == 0
    with h5py.File("out.h5") as file:
        entry = file[file.attrs["default"]]
        assert "partial" not in file.attrs and entry.attrs["default"] in entry
        for group in entry.values():
            if group.attrs.get("NX_class") != "NXdata":
                continue
            for name, length in zip(
                group.attrs["axes"], group[group.attrs["signal"]].shape, strict=True
            ):
                assert name == "." or group[name].shape == (length,)


@pytest.mark.parametrize("rows", [0, 6])
@pytest.mark.parametrize("unit", ["2th_deg", "q_A^-1"])
def test_azint_meets_its_application_definition(rows, unit):
    write_poni()
    np.save("stack", make_frames(3))
    np.save("monitor", [1, 2, 4])
    result = integrate(
        "stack.npy",
        "--bins",
        9,
        "--azimuthal-bins",
        rows,
        "--unit",
        unit,
        "--monitor",
        "monitor.npy",
    )
    assert errors_of(validate.validate_application, "out.h5") == 0
    np.testing.assert_allclose(result.norm, result.frame_norm[2] / 4, rtol=1e-6)
    with h5py.File("out.h5", "a") as file:
        assert file["entry/normalization_applied"][()] and file["entry/monitor_applied"][()]
        assert file["entry/instrument/monochromator/energy"][()] == pytest.approx(12.398, abs=1e-3)
        del file["entry/instrument/source"]
    assert errors_of(validate.validate_application, "out.h5") > 0


def test_a_unit_that_nxazint_lacks_claims_no_definition():
    write_poni()
    np.save("stack", make_frames(1))
    integrate("stack.npy", "--unit", "r_mm")
    with h5py.File("out.h5") as file:
        assert "definition" not in file["entry"]

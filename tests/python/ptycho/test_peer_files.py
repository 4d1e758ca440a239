"""Scans and results laid out as fold_slice, ptychodus and PtyLab write them."""

from pathlib import Path

import atom_scans
import h5py
import lens_scans
import numpy as np
import pytest
import scipy.io
from lens_scans import SIZE, make, raster
from running import reconstruct, refusal

WAVELENGTH, DISTANCE, DETECTOR_PIXEL = 1.5e-10, 2.0, 75e-6
PIXEL = WAVELENGTH * DISTANCE / (SIZE * DETECTOR_PIXEL)
MIDDLE = (lens_scans.FIELD - SIZE) // 2


def write(name, datasets, **attributes):
    with h5py.File(name, "w") as file:
        for path, value in datasets.items():
            file[path] = value
        for path, values in attributes.items():
            file["/" if path == "root" else path].attrs.update(values)
    return name


def expect_right_fit(*arguments):
    result = reconstruct(*arguments)
    assert result.residual[-1] < 1.05 * result.summary["noise_residual"], result.messages
    return result


def expect_right_start(*arguments):
    """With no iteration, the peer's result explains the frames as it is."""
    figures = reconstruct(*arguments, "--iterations", 0).summary
    assert figures["residual"] < 1.05 * figures["noise_residual"]


@pytest.fixture
def scan():
    return make(positions=raster() + np.random.default_rng(0).uniform(2, 3, (196, 2)))


def write_mat_73(name, variables):
    """MATLAB's HDF5 files have a header of text, reversed axes, and real and imag."""
    with h5py.File(name, "w", userblock_size=512) as file:
        for path, value in variables.items():
            stored = np.ascontiguousarray(np.atleast_2d(value).T)
            is_complex = np.iscomplexobj(stored)
            file[path] = stored.view([("real", "f8"), ("imag", "f8")]) if is_complex else stored
    with Path(name).open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")


def test_fold_slice(scan):
    down, across = scan.positions.T
    write("scan_dp.hdf5", {"dp": scan.counts.transpose(0, 2, 1)})
    assert "para" in refusal("scan_dp.hdf5", "-o", "out.h5")
    notes = {"ppX": [PIXEL * across], "ppY": [PIXEL * down], "lambda": [WAVELENGTH], "dx": [PIXEL]}
    write("scan_para.hdf5", notes)
    assert expect_right_fit("scan_dp.hdf5").summary["orientation"] == "swap"

    write("scan_dp.hdf5", {"dp": scan.counts})
    probe = np.stack([scan.probe, 1e-3 * scan.probe.T], -1)[..., None] / SIZE
    positions = scan.positions[:, ::-1] - MIDDLE
    variables = {"object": scan.truth, "probe": probe}
    nested = {"outputs": {"probe_positions": positions}, "p": {"name": "x", "dx_spec": [PIXEL] * 2}}
    for is_compressed in (False, True):
        scipy.io.savemat("result.mat", variables | nested, do_compression=is_compressed)
        expect_right_start("scan_dp.hdf5", "--start", "result.mat")
    Path("cut.mat").write_bytes(Path("result.mat").read_bytes()[:9000])
    assert "cut short" in refusal("scan_dp.hdf5", "--start", "cut.mat", "-o", "cut.h5")
    write_mat_73(
        "new.mat", variables | {"outputs/probe_positions": positions, "p/dx_spec": [PIXEL] * 2}
    )
    expect_right_start("scan_dp.hdf5", "--start", "new.mat")


def test_fold_slice_with_electrons_in_angstroms():
    scan = atom_scans.make()
    pixel, wavelength = 1e10 * atom_scans.PIXEL, 1e10 * atom_scans.WAVELENGTH
    down, across = pixel * scan.positions.T
    write("scan_dp.hdf5", {"dp": scan.frames.reshape(-1, SIZE, SIZE)})
    write("scan_para.hdf5", {"ppX": -down, "ppY": across, "lambda": [wavelength], "dx": [pixel]})
    result = expect_right_fit("scan_dp.hdf5")
    assert result.summary["settings"]["voltage"] == pytest.approx(200, abs=0.1)
    assert atom_scans.correlation(np.angle(result.object), result.corners, scan) > 0.95

    slices = np.stack([np.exp(1j * scan.phase), np.ones_like(scan.phase)], -1)
    geometry = {
        "dx_spec": [pixel] * 2,
        "lambda": wavelength,
        "multi_slice_param": {"z_distance": [20, np.inf]},
    }
    outputs = {"probe_positions": scan.positions[:, ::-1] - (atom_scans.FIELD - SIZE) // 2}
    variables = {
        "object": slices,
        "probe": atom_scans.probe(1e-8),
        "p": geometry,
        "outputs": outputs,
    }
    scipy.io.savemat("result.mat", variables)
    expect_right_start("scan_dp.hdf5", "--start", "result.mat")
    with h5py.File("out.h5") as file:
        assert file["entry/process/figures/slice_spacing_m"][()] == pytest.approx(
            2e-9, rel=1e-6, abs=0
        )


def test_ptychodus_matches_frames_by_index(scan):
    indexes = 3 + 2 * np.arange(196)
    bad = np.zeros((SIZE, SIZE), bool)
    bad[20, 21] = True
    pixels = {"detector_pixel_width_m": DETECTOR_PIXEL, "detector_pixel_height_m": DETECTOR_PIXEL}
    write(
        "diffraction.h5",
        {"patterns": scan.counts * ~bad, "indexes": indexes, "bad_pixels": bad},
        patterns=pixels,
    )
    order = np.random.default_rng(0).permutation(196)[:190]
    centre = np.array([3e-6, -4e-6])
    down, across = ((scan.positions[order] - MIDDLE) * PIXEL + centre).T
    product = {
        "probe_position_x_m": across,
        "probe_position_y_m": down,
        "probe_position_indexes": indexes[order],
        "probe": scan.probe[None, None],
        "object": scan.truth[None],
        "object_layer_spacing_m": [],
    }
    root = {
        "detector_object_distance_m": DISTANCE,
        "photon_energy_eV": 1.239842e-6 / WAVELENGTH,
        "far_field": True,
    }
    of_object = {
        "pixel_width_m": PIXEL,
        "pixel_height_m": PIXEL,
        "center_y_m": centre[0],
        "center_x_m": centre[1],
    }
    write("product.h5", product, root=root, object=of_object)
    result = expect_right_fit("diffraction.h5")
    assert result.frame_numbers.tolist() == sorted(order)
    assert "left out 6 frames" in result.messages
    assert result.summary["masked_samples"] == 190
    expect_right_start("diffraction.h5", "--start", "product.h5")
    write("near.h5", product, root=root | {"far_field": False}, object=of_object)
    assert "--near-field" in refusal("diffraction.h5", "near.h5", "-o", "near_out.h5", status=2)


@pytest.mark.parametrize("orientation", [0, 1, 2, 3, 5])
def test_ptylab(orientation):
    scan = make()
    stored = np.flip(scan.counts, [axis for bit, axis in ((1, 2), (2, 1)) if orientation & bit])
    stored = stored.transpose(0, 2, 1) if orientation & 4 else stored
    encoder = (scan.positions - MIDDLE + 0.2) * PIXEL
    geometry = {"wavelength": [WAVELENGTH], "dxd": [DETECTOR_PIXEL], "zo": [DISTANCE]}
    write(
        "scan.hdf5",
        {"ptychogram": stored, "encoder": encoder, "orientation": [orientation], **geometry},
    )
    probe = np.stack([scan.probe, 1e-3 * scan.probe.T])[None, None, :, None]
    result = {"probe": probe, "object": scan.truth[None, None, None, None], "dxp": PIXEL}
    write("result.hdf5", result | {"encoder_corrected": encoder})
    expect_right_start("scan.hdf5", "--start", "result.hdf5")
    if orientation == 5:
        expect_right_fit("scan.hdf5")

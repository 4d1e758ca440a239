"""Pty-Chi's LSQ-ML, with the settings of its own tests, on a scan in beamcl's conventions."""

import logging
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from ptycho_scans import Scan, Solution

BATCH_FRAMES = 96
# For refined positions to move into.
MARGIN = 8


def options_for(
    scan: Scan, is_compact: bool, on_gpu: bool, epochs: int, smooths_depth: bool
) -> Any:
    from ptychi import api

    options = api.LSQMLOptions()
    options.data_options.save_data_on_device = on_gpu
    of_object, of_run = options.object_options, options.reconstructor_options
    of_object.build_preconditioner_with_all_modes = True
    of_object.determine_position_origin_coords_by = api.ObjectPosOriginCoordsMethods.SPECIFIED
    of_object.position_origin_coords = [(length - 1) / 2 for length in scan.counts.shape[1:]]
    of_run.batch_size, of_run.num_epochs, of_run.random_seed = BATCH_FRAMES, epochs, 0
    of_run.default_device = api.Devices.GPU if on_gpu else api.Devices.CPU
    if is_compact:
        of_run.batching_mode = api.BatchingModes.COMPACT
        of_run.momentum_acceleration_gain = 0.5
    if scan.depth:
        options.data_options.wavelength_m = scan.depth["wavelength"]
        of_object.pixel_size_m = scan.depth["object_pixel"]
        of_object.slice_spacings_m = [scan.depth["slice_spacing"]] * (scan.depth["slices"] - 1)
        of_object.multislice_regularization.enabled = smooths_depth
        of_object.multislice_regularization.weight = 0.1
    options.probe_position_options.optimizable = scan.refine
    options.probe_position_options.correction_options.update_magnitude_limit = 1.0
    return options


def starting_probe(scan: Scan) -> Any:
    """With the mean frame's power under Pty-Chi's FFT, which is not scaled."""
    import torch
    from ptychi.utils import orthogonalize_initial_probe

    shape = scan.counts.shape[1:]
    modes = torch.zeros((1, scan.modes, *shape), dtype=torch.complex64, device="cpu")
    modes[0, 0] = torch.from_numpy(np.array(scan.probe, "complex64").reshape(shape))
    if scan.modes > 1:
        modes = orthogonalize_initial_probe(modes, secondary_mode_energy=0.02)
    probe = modes.numpy()
    return probe * float(np.sqrt(scan.counts.mean(dtype=float)) / np.linalg.norm(probe))


def solve(
    scan: Scan, is_compact: bool, on_gpu: bool, marks: list[int], smooths_depth: bool = False
) -> Iterator[tuple[float, Solution]]:
    """After each number of epochs: the solver's own seconds so far, and its result."""
    import torch
    from ptychi.api.task import PtychographyTask

    logging.getLogger("ptychi").setLevel(logging.ERROR)
    torch.set_default_device("cpu")
    positions = scan.positions + MARGIN
    shape = np.ceil(positions.max(axis=0)).astype(int) + scan.counts.shape[1:] + MARGIN
    task = PtychographyTask(
        options_for(scan, is_compact, on_gpu, marks[-1], smooths_depth),
        diffraction_data=scan.counts.astype("float32"),
        object_data=np.ones((scan.depth.get("slices", 1), *shape), "complex64"),
        probe_data=starting_probe(scan),
        probe_position_y_px=positions[:, 0].copy(),
        probe_position_x_px=positions[:, 1].copy(),
    )
    seconds = 0.0
    for epochs in np.diff([0, *marks]):
        start = time.perf_counter()
        task.run(int(epochs))
        if on_gpu:
            torch.cuda.synchronize()
        seconds += time.perf_counter() - start
        image, probe, places = (
            np.array(task.get_data_to_cpu(name, as_numpy=True))
            for name in ("object", "probe", "probe_positions")
        )
        unitary = np.sqrt(scan.counts[0].size)
        image = image if scan.depth else image[0]
        yield seconds, Solution(image, unitary * probe[0], places.astype(float), shifted_modes=1)

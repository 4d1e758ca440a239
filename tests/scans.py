"""Scans, files and a solver that owe nothing to beamcl's code."""

from types import SimpleNamespace

import h5py
import numpy as np

DETECTOR = "entry_1/instrument_1/detector_1/"
SOURCE = "entry_1/instrument_1/source_1/"
TRANSLATION = "entry_1/sample_1/geometry_1/translation"
KEV = 9.0
JOULES = KEV * 1.602176634e-16
WAVELENGTH = 6.62607015e-34 * 299792458 / JOULES
DISTANCE = 1.5
DETECTOR_PIXEL = np.array([55e-6, 75e-6])


def windows(image, corners, shape):
    return np.array([image[r : r + shape[0], c : c + shape[1]] for r, c in corners])


def far_field(waves):
    return np.fft.fftshift(np.fft.fft2(waves, norm="ortho"), axes=(-2, -1))


def make_scan(shape=(45, 38), side=7):
    """Blobs that absorb and delay, under a speckled probe."""
    random = np.random.default_rng(5)
    grid = 5 * np.indices((side, side)).reshape(2, -1).T
    corners = grid + random.integers(0, 3, grid.shape)
    corners -= corners.min(axis=0)
    size = corners.max(axis=0) + shape

    def smooth_noise(size, width):
        frequency = np.hypot(*np.meshgrid(*map(np.fft.fftfreq, size), indexing="ij"))
        spectrum = np.fft.fft2(random.normal(size=size) + 1j * random.normal(size=size))
        noise = np.fft.ifft2(spectrum / (1 + (frequency * width) ** 4))
        return noise / noise.std()

    thickness = 0.5 + 0.5 * np.tanh(2 * smooth_noise(size, 12).real)
    truth = np.exp(-(0.3 + 1j) * thickness)
    y, x = np.indices(shape) - np.array(shape)[:, None, None] // 2
    probe = 60 * smooth_noise(shape, 6) * np.exp(-(((y**2 + x**2) / 120) ** 2))
    counts = random.poisson(abs(far_field(probe * windows(truth, corners, shape))) ** 2)
    pixel = WAVELENGTH * DISTANCE / (np.array(shape) * DETECTOR_PIXEL)
    return SimpleNamespace(
        counts=counts.astype("uint32"),
        corners=corners,
        metres=corners * pixel,
        pixel=pixel,
        object=truth,
        probe=probe,
        guess=probe * (1 + 0.15 * smooth_noise(shape, 5)),
    )


def translation(metres):
    return np.column_stack([metres[:, 1], metres[:, 0], np.zeros(len(metres))])


def write_hdf5(name, items):
    """None leaves an item out; a tuple is a value with its units."""
    with h5py.File(name, "w") as file:
        for path, item in items.items():
            if isinstance(item, tuple):
                file[path] = item[0]
                file[path].attrs["units"] = item[1]
            elif item is not None:
                file[path] = item
    return name


def write_cxi(scan, changes=None, name="scan.cxi"):
    items = {
        "cxi_version": 160,
        DETECTOR + "data": scan.counts,
        "entry_1/data_1/data": h5py.SoftLink("/" + DETECTOR + "data"),
        TRANSLATION: translation(scan.metres),
        SOURCE + "energy": JOULES,
        SOURCE + "illumination": scan.guess,
        DETECTOR + "distance": DISTANCE,
        DETECTOR + "y_pixel_size": DETECTOR_PIXEL[0],
        DETECTOR + "x_pixel_size": DETECTOR_PIXEL[1],
    }
    return write_hdf5(name, items | (changes or {}))


def residual(result, counts, good=True):
    model = abs(
        far_field(result.probe[0] * windows(result.object, result.corners, counts.shape[1:]))
    )
    model *= np.sqrt(getattr(result, "gains", np.ones(1)))[:, None, None]
    amplitude = np.sqrt(counts.astype(float))
    return np.linalg.norm((model - amplitude) * good) / np.linalg.norm(amplitude * good)


def numpy_solver(counts, good, corners, probe, iterations, algorithm, beta, transfer=None):
    """ADMM in its one-stack form, or RAAR. With a transfer function, in the near field."""
    shape = probe.shape
    probe = probe * np.sqrt((counts * good).sum() / len(counts)) / np.linalg.norm(probe)
    image = np.ones(corners.max(axis=0) + shape, complex)

    def divide(numerator, denominator, old):
        epsilon = 1e-3 * denominator.max()
        return (numerator + epsilon * old) / (denominator + epsilon)

    def overlap(frames):
        total = np.zeros(image.shape, frames.dtype)
        for (r, c), frame in zip(corners, frames, strict=True):
            total[r : r + shape[0], c : c + shape[1]] += frame
        return total

    def to_detector(waves):
        return far_field(waves) if transfer is None else np.fft.ifft2(np.fft.fft2(waves) * transfer)

    def towards_counts(waves, stiffness):
        y = to_detector(waves)
        z = np.where(
            good, y * (np.sqrt(counts) + stiffness * abs(y)) / ((1 + stiffness) * abs(y)), y
        )
        if transfer is None:
            return np.fft.ifft2(np.fft.ifftshift(z, axes=(1, 2)), norm="ortho")
        return np.fft.ifft2(np.fft.fft2(z) / transfer)

    s = x = probe * windows(image, corners, shape)
    for iteration in range(iterations):
        seen = windows(image, corners, shape)
        psi = probe * seen
        if algorithm == "admm":
            s = s - psi + towards_counts(2 * psi - s, beta)
        else:
            # Luke's update, with s the reflection of x in the counts.
            x = beta * (2 * psi - s + x) / 2 + (1 - beta) * (s + x) / 2
            s = 2 * towards_counts(x, 0) - x
        if iteration >= 2:
            probe = divide((seen.conj() * s).sum(0), (abs(seen) ** 2).sum(0), probe)
        power = np.broadcast_to(abs(probe) ** 2, s.shape)
        image = divide(overlap(probe.conj() * s), overlap(power), image)
    return image, probe


def relative_error(values, expected):
    return np.linalg.norm(values - expected) / np.linalg.norm(expected)


def error_from_truth(result, truth):
    """In the lit region, without scale, phase offset, phase ramp and whole-pixel translation."""
    lit = result.coverage > 0.1 * result.coverage.max()
    y, x = np.indices(truth.shape)
    errors = []
    for shift in np.ndindex(5, 5):
        moved = np.roll(truth, np.subtract(shift, 2), axis=(0, 1))
        ratio = result.object * moved.conj() * lit
        along_y = np.angle(np.vdot(ratio[:-1], ratio[1:]))
        along_x = np.angle(np.vdot(ratio[:, :-1], ratio[:, 1:]))
        level = (result.object * np.exp(-1j * (along_y * y + along_x * x)))[lit]
        scale = np.vdot(level, moved[lit]) / np.vdot(level, level)
        errors.append(relative_error(scale * level, moved[lit]))
    return min(errors)


def phase_follows_absorption(result):
    """The correlation of phase with amplitude: positive if absorbers have negative phase."""
    lit = result.coverage > 0.3 * result.coverage.max()
    plane = np.column_stack([*np.nonzero(lit), np.ones(lit.sum())])
    values = result.object[lit]
    phase = np.angle(values / values.mean())
    return np.corrcoef(phase - plane @ np.linalg.lstsq(plane, phase)[0], abs(values))[0, 1]


# Copies whole.cxi to scan.cxi in three steps, each ended by a line on its standard input.
GROWING_WRITER = f"""
import os, sys, time, h5py
with h5py.File("whole.cxi") as whole, h5py.File("scan.cxi", "w", libver="latest") as file:
    whole.copy("entry_1", file)
    growing = {{}}
    for path in ("{DETECTOR}data", "{TRANSLATION}"):
        del file[path]
        shape = whole[path].shape[1:]
        growing[path] = file.create_dataset(
            path, (0, *shape), whole[path].dtype, maxshape=(None, *shape), chunks=(1, *shape))
    file.swmr_mode = True
    for end in (20, 35, 49):
        for path, dataset in growing.items():
            dataset.resize(end, axis=0)
            dataset[:] = whole[path][:end]
            dataset.flush()
        sys.stdin.readline()
    if sys.argv[1] == "dies":
        os._exit(1)
"""

"""Scans with fractional positions, modes, a background or a near field, made with NumPy."""

from types import SimpleNamespace

import numpy as np
from scans import far_field, windows

SIZE = 64
ROWS, COLUMNS = np.indices((SIZE, SIZE)) - SIZE // 2


def smooth_noise(random, size, width):
    frequency = np.hypot(*np.meshgrid(np.fft.fftfreq(size), np.fft.fftfreq(size)))
    spectrum = np.fft.fft2(random.normal(size=(size, size, 2)) @ [1, 1j])
    noise = np.fft.ifft2(spectrum / (1 + (frequency * width) ** 4))
    return noise / noise.std()


def defocused(defocus):
    squared = ROWS**2 + COLUMNS**2
    pupil = np.exp(-1j * np.pi * defocus * squared / SIZE) / (1 + np.exp(2 * (squared**0.5 - 10)))
    return np.fft.fftshift(np.fft.ifft2(np.fft.ifftshift(pupil)))


def model_counts(image, modes, positions, propagation=None):
    """By the formulas of the manual."""
    corners = np.round(positions).astype(int)
    rest = (positions - corners)[:, :, None, None, None]
    down, across = np.meshgrid(*map(np.fft.fftfreq, modes.shape[1:]), indexing="ij")
    ramps = np.exp(-2j * np.pi * (down * rest[:, 0] + across * rest[:, 1]))
    waves = np.fft.ifft2(np.fft.fft2(modes) * ramps) * windows(image, corners, down.shape)[:, None]
    if propagation is None:
        return (abs(far_field(waves)) ** 2).sum(1)
    transfer = np.exp(-1j * np.pi * (propagation[0] * down**2 + propagation[1] * across**2))
    return (abs(np.fft.ifft2(np.fft.fft2(waves) / ramps * transfer)) ** 2).sum(1)


def residual_of(model, counts, good=True):
    amplitude = np.sqrt(np.where(good, counts, 0))
    return np.linalg.norm((np.sqrt(model) - amplitude) * good) / np.linalg.norm(amplitude)


def simulate(defocus=None, second_mode=0, background=0, photons=3e6, jitter=4):
    """A speckled probe, unless it is defocused. `noise` is the residual of the truth."""
    random = np.random.default_rng(1)
    positions = 6.0 * np.indices((14, 14)).reshape(2, -1).T + random.uniform(0, jitter, (196, 2))
    thickness = 0.5 + 0.5 * np.tanh(2 * smooth_noise(random, SIZE + 84, 12).real)
    image = np.exp(-(0.3 + 1j) * thickness)
    probe = smooth_noise(random, SIZE, 6) * np.exp(-(((ROWS**2 + COLUMNS**2) / 250) ** 2))
    probe = probe if defocus is None else defocused(defocus)
    probe /= np.linalg.norm(probe)
    other = np.roll(probe, 2, axis=1) * np.exp(0.1j * ROWS)
    other -= probe * np.vdot(probe, other)
    modes = np.array(
        [probe * (1 - second_mode) ** 0.5, other / np.linalg.norm(other) * second_mode**0.5]
    )
    planted = background * (1 + np.exp(-((ROWS - 10) ** 2 + COLUMNS**2) / 400))
    model = photons * model_counts(image, modes, positions) + planted
    counts = random.poisson(model).astype("uint32")
    return SimpleNamespace(
        given={
            "frames": counts,
            "positions": positions,
            "probe": probe * (1 + 0.15 * smooth_noise(random, SIZE, 5)),
        },
        background=planted,
        noise=residual_of(model, counts),
    )

"""Simulated single-particle diffraction."""

from types import SimpleNamespace

import numpy as np


def make_particle(shape=(96, 90), photons=1e9, beamstop=1.5):
    """A cluster of balls, its centred pattern with photon noise, and a beamstop's mask."""
    random = np.random.default_rng(3)
    place = np.moveaxis(np.indices(shape), 0, -1) - np.array(shape) // 2
    size = min(shape)
    density = np.zeros(shape)
    for centre in random.uniform(-0.1, 0.1, (9, len(shape))) * size:
        radius = random.uniform(0.04, 0.07) * size
        depth = radius**2 - ((place - centre) ** 2).sum(-1)
        density += np.sqrt(depth.clip(0)) if len(shape) == 2 else depth > 0
    density *= np.sqrt(photons) / np.linalg.norm(density)
    pattern = random.poisson(abs(np.fft.fftshift(np.fft.fftn(density, norm="ortho"))) ** 2)
    mask = np.linalg.norm(place, axis=-1) <= beamstop
    return SimpleNamespace(density=density, pattern=np.where(mask, 0, pattern), mask=mask)


def shifted(spectrum, shift):
    turns = sum(
        np.ix_(*[np.fft.fftfreq(n) * s for n, s in zip(spectrum.shape, shift, strict=True)])
    )
    return spectrum * np.exp(2j * np.pi * turns)


def error_from_truth(found, truth):
    """After the best shift, overall phase and choice of twin. The scale is not fitted."""
    from scipy.optimize import minimize

    target = np.fft.fftn(truth)
    overlaps = []
    for spectrum in (np.fft.fftn(found), np.fft.fftn(found).conj()):
        product = spectrum * target.conj() / np.vdot(target, target).real
        start = np.unravel_index(abs(np.fft.ifftn(product)).argmax(), truth.shape)
        best = minimize(lambda shift, p=product: -abs(shifted(p, shift).sum()), start)
        overlaps.append(-best.fun)
    return np.sqrt(
        max(0, 1 + (np.linalg.norm(found) / np.linalg.norm(truth)) ** 2 - 2 * max(overlaps))
    )

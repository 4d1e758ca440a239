"""Scans under a focusing optic, as beamlines make them, and the error of an image of them."""

import logging
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import scans
from scipy import ndimage, optimize

import beamcl

# Every scan has this shape and type, so that all share one build of the kernels.
SIZE = 48
FIELD = 160
Y, X = np.indices((SIZE, SIZE)) - SIZE // 2


def lens(width=20, pupil=10, astigmatism=0.1, stop=0.0):
    """A beam so many pixels wide; negative before the focus."""
    radius = np.hypot(Y, X)
    opening = ndimage.gaussian_filter(1.0 * ((radius <= pupil) & (radius >= stop * pupil)), 0.6)
    bend = (1 + astigmatism) * Y**2 + (1 - astigmatism) * X**2
    spectrum = opening * np.exp(-1j * np.pi * width / (2 * pupil) * bend / SIZE)
    probe = np.fft.fftshift(np.fft.ifft2(np.fft.ifftshift(spectrum)))
    return probe / np.linalg.norm(probe)


def grains(seed=0):
    """A thickness from 0 to 1."""
    random = np.random.default_rng(seed)
    layers = [ndimage.gaussian_filter(random.normal(size=(FIELD, FIELD)), w) > 0 for w in (2, 6)]
    return ndimage.gaussian_filter(np.mean(layers, axis=0), 1)


def distance_from(row, column):
    return np.hypot(*np.ogrid[-row : FIELD - row, -column : FIELD - column])


def raster(step=5, side=14):
    places = step * np.indices((side, side)).reshape(2, -1).T
    places += np.random.default_rng(1).integers(-1, 2, places.shape)
    return places - places.min(axis=0)


def intensities(truth, probe, positions):
    corners = np.rint(positions).astype(int)
    down, across = (positions - corners).T[..., None, None]
    frequencies = np.fft.fftfreq(SIZE)
    ramps = np.exp(-2j * np.pi * (down * frequencies[:, None] + across * frequencies))
    lights = np.fft.ifft2(np.fft.fft2(probe) * ramps)
    return abs(scans.far_field(lights * scans.windows(truth, corners, probe.shape))) ** 2


def make(truth=None, probe=None, positions=None, photons=1e6, gains=1.0):
    scan = SimpleNamespace(
        truth=np.exp(-(0.3 + 1j) * grains()) if truth is None else truth,
        probe=lens() if probe is None else probe,
        positions=raster() if positions is None else positions,
    )
    mean = intensities(scan.truth, scan.probe, scan.positions) * np.reshape(gains, (-1, 1, 1))
    scan.counts = np.random.default_rng(2).poisson(photons * mean).astype("uint32")
    return scan


def write(scan, changes=None):
    pixel = scans.WAVELENGTH * scans.DISTANCE / (SIZE * scans.DETECTOR_PIXEL[0])
    square = {scans.DETECTOR + "x_pixel_size": scans.DETECTOR_PIXEL[0]}
    described = SimpleNamespace(counts=scan.counts, metres=scan.positions * pixel, guess=None)
    return scans.write_cxi(described, square | (changes or {}))


@contextmanager
def warnings_of_beamcl():
    texts = []
    handler = logging.Handler(logging.WARNING)
    handler.emit = lambda record: texts.append(record.getMessage())
    logging.getLogger("beamcl").addHandler(handler)
    yield texts
    logging.getLogger("beamcl").removeHandler(handler)


def solve(scan, **settings):
    """With the warnings as one text."""
    with warnings_of_beamcl() as texts:
        given = {"frames": scan.counts, "positions": scan.positions} | settings
        result = beamcl.ptycho(**given)
    result.warnings = "\n".join(texts)
    return result


def scanned_area(scan):
    """The pixels of the truth that the middle of the beam has crossed."""
    return tuple(slice(SIZE // 2 + 3, int(end) + SIZE // 2 - 3) for end in scan.positions.max(0))


def aligned(image, result, scan):
    """The part of one of the result's images that shows the scanned area."""
    light = (abs(result.probe) ** 2).sum(axis=0)
    moved = np.subtract(ndimage.center_of_mass(light), ndimage.center_of_mass(abs(scan.probe) ** 2))
    offset = (result.positions - scan.positions).mean(axis=0) + moved
    return ndimage.shift(image, -offset, mode="nearest")[scanned_area(scan)]


def error(result, scan):
    """Over the object's own variation, after the best ramp and scale. 1 means no image."""
    found, truth = aligned(result.object, result, scan), scan.truth[scanned_area(scan)]
    rows, columns = np.indices(truth.shape)

    def left_by(slopes):
        level = found * np.exp(-1j * (slopes[0] * rows + slopes[1] * columns))
        level *= np.vdot(level, truth) / np.vdot(level, level)
        return np.linalg.norm(level - truth) / np.linalg.norm(truth - truth.mean())

    ratio = found * truth.conj()
    start = np.angle([np.vdot(ratio[:-1], ratio[1:]), np.vdot(ratio[:, :-1], ratio[:, 1:])])
    simplex = start + np.array([[0, 0], [1e-3, 0], [0, 1e-3]])
    options = {"initial_simplex": simplex, "xatol": 1e-6}
    return optimize.minimize(left_by, start, method="Nelder-Mead", options=options).fun

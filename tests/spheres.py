"""Scans of spheres, whose projections are exact in any geometry. They are made without beamcl."""

import h5py
import numpy as np
import scipy.fft
from scipy import ndimage


def scatter(columns, rows, seed=0, body=0.33, count=25):
    """x, y, z, radius and value: small spheres within a large one."""
    random = np.random.default_rng(seed)
    reach = 0.55 * body * columns
    places = random.uniform(-1, 1, (count, 3)) * [reach, reach, min(reach, rows / 2)]
    radii, values = random.uniform(0.03, 0.06, count) * columns, random.uniform(1, 3, count)
    return [(1.5, -2, 0, body * columns, 0.7 / columns), *np.c_[places, radii, values / columns]]


def project(spheres, degrees, shape, centre=None, tilt=0.0, lamino=0.0, shifts=None):
    """Line integrals, (views, rows, columns), by the manual's formulas."""
    turn, tilt, lean = np.radians(degrees)[:, None, None], np.radians(tilt), np.radians(lamino)
    shifts = np.zeros((len(turn), 2)) if shifts is None else shifts
    centre = (shape[1] - 1) / 2 if centre is None else centre
    v = np.arange(shape[0])[:, None] - (shape[0] - 1) / 2 - shifts[:, 0, None, None]
    u = np.arange(shape[1]) - centre - shifts[:, 1, None, None]
    if tilt:
        u, v = u * np.cos(tilt) - v * np.sin(tilt), u * np.sin(tilt) + v * np.cos(tilt)
    total = np.zeros((len(turn), *shape), "f4")
    for x, y, z, radius, value in spheres:
        across = (u - x * np.cos(turn) + y * np.sin(turn)).astype("f4")
        down = v - z * np.cos(lean) + (x * np.sin(turn) + y * np.cos(turn)) * np.sin(lean)
        squared = np.float32(radius**2) - across**2 - down.astype("f4") ** 2
        total += np.float32(2 * value) * np.sqrt(np.maximum(squared, 0))
    return total


def volume_of(spheres, rows, size):
    z, y, x = np.ix_(*(np.arange(n) - (n - 1) / 2 for n in (rows, size, size)))
    edge = lambda a, b, c, r: r + 0.5 - np.sqrt((x - a) ** 2 + (y - b) ** 2 + (z - c) ** 2)  # noqa: E731
    return sum(value * np.clip(edge(*sphere), 0, 1) for *sphere, value in spheres)


def error(volume, truth, blur=0.8):
    """Relative, within the field of view. A slight blur takes out the ringing of sharp rims."""
    places = np.arange(truth.shape[-1]) - (truth.shape[-1] - 1) / 2
    inside = np.hypot(places[:, None], places) < 0.44 * len(places)
    difference = ndimage.gaussian_filter(volume - truth, blur)[..., inside]
    return np.linalg.norm(difference) / np.linalg.norm(truth[..., inside])


def expose(lines, degrees, photons=2e4, flats=6, seed=0):
    """The plugin's inputs, as counts, through pixels of uneven gain."""
    random = np.random.default_rng(seed)
    beam = photons * random.uniform(0.9, 1.1, lines.shape[1:])
    return {
        "projections": random.poisson(beam * np.exp(-lines) + 100).astype("u2"),
        "angles": degrees,
        "flats": random.poisson(beam + 100, (flats, *beam.shape)).astype("u2"),
        "darks": random.poisson(100, (3, *beam.shape)).astype("u2"),
    }


def shift_errors(found, planted, degrees):
    """Their rms along each axis, apart from what only moves the volume or the axis."""
    rows, columns = (found - planted).T
    turn = np.radians(degrees)
    moves = np.c_[np.cos(turn), np.sin(turn), np.ones_like(turn)]
    return rows.std(), (columns - moves @ np.linalg.lstsq(moves, columns)[0]).std()


KEV, DISTANCE, DETECTOR_PIXEL = 7.0, 2.0, 75e-6
WAVELENGTH = 1.239841984e-9 / KEV


class Particle:
    """A grain with a denser core and a pore, which ptychography scans at each angle."""

    def __init__(self, size=32, side=12, step=5, radians=4.0, photons=3e5):
        self.size, self.photons = size, photons
        self.pixel = WAVELENGTH * DISTANCE / (size * DETECTOR_PIXEL)
        self.radius = radius = 0.3 * side * step
        self.delta = radians * WAVELENGTH / (2 * np.pi * 2 * radius * self.pixel)
        self.beta = self.delta / 20
        self.spheres = [
            (1, -1, 0, radius, 1),
            (0.45 * radius, 0.2 * radius, 0.3 * radius, 0.3 * radius, 0.6),
            (-0.3 * radius, -0.4 * radius, -0.35 * radius, 0.25 * radius, -1),
        ]
        raster = np.indices((side, side)).reshape(2, -1).T * step
        self.corners = raster + np.random.default_rng(0).integers(0, step // 2 + 1, raster.shape)
        down, across = np.meshgrid(*2 * [np.fft.fftfreq(size)], indexing="ij")
        squared = (down**2 + across**2) / 0.2**2
        pupil = (squared < 1) * np.exp(0.13j * size * (squared + 2 * down * across))
        self.probe = np.fft.fftshift(np.fft.ifft2(pupil)).astype("c8")
        self.probe *= np.sqrt(photons) / np.linalg.norm(self.probe)

    def phase(self, degrees, shift=(0, 0)):
        extent = self.corners.max() + self.size
        lines = project(self.spheres, [degrees], (extent, extent), shifts=np.array([shift]))[0]
        return -2 * np.pi / WAVELENGTH * self.delta * self.pixel * lines

    def write(self, name, degrees, shift=(0, 0), seed=0, gain=1.0):
        transmission = np.exp(self.phase(degrees, shift) * (1j + self.beta / self.delta))
        windows = np.lib.stride_tricks.sliding_window_view(transmission, self.probe.shape)
        waves = (self.probe * windows[tuple(self.corners.T)]).astype("c8")
        mean = abs(np.fft.fftshift(scipy.fft.fft2(waves, norm="ortho"), (1, 2))) ** 2
        metres = np.c_[self.corners[:, ::-1] * self.pixel, np.zeros(len(mean))]
        detector = "entry_1/instrument_1/detector_1/"
        with h5py.File(name, "w") as file:
            file[detector + "data"] = np.random.default_rng(seed).poisson(gain * mean).astype("u2")
            file["entry_1/data_1/data"] = h5py.SoftLink("/" + detector + "data")
            file[detector + "distance"] = DISTANCE
            file[detector + "x_pixel_size"] = file[detector + "y_pixel_size"] = DETECTOR_PIXEL
            file["entry_1/instrument_1/source_1/energy"] = KEV * 1.602176634e-16
            file["entry_1/sample_1/geometry_1/translation"] = metres
        return name

    def write_series(self, degrees, shifts):
        np.savetxt("angles.txt", degrees)
        return [
            self.write(f"scan_{i:03}.cxi", angle, shift, seed=i)
            for i, (angle, shift) in enumerate(zip(degrees, shifts, strict=True))
        ]


def plain_part(volume):
    """The voxels well within the grain, wherever that lies, without its core and its pore."""
    smooth = ndimage.gaussian_filter(volume, 1.0)
    usual = np.median(smooth[smooth > 0.35 * smooth.max()])
    return ndimage.binary_erosion(abs(smooth / usual - 1) < 0.2, iterations=2)

"""Powder images with a known geometry. pyFAI places the pixels and lists the rings."""

from dataclasses import dataclass

import numpy as np
import pyFAI.calibrant
import pyFAI.detectors
from pyFAI.integrator.azimuthal import AzimuthalIntegrator
from scipy import ndimage

NAMES = ("LaB6", "CeO2", "Si", "Ni", "Cr2O3", "alpha_Al2O3", "AgBh")
POSE = ("distance", "poni1", "poni2", "rot1", "rot2")


@dataclass
class Powder:
    image: np.ndarray
    truth: AzimuthalIntegrator
    calibrant: str

    @property
    def settings(self):
        detector = self.truth.detector
        return {
            "calibrant": self.calibrant,
            "wavelength": self.truth.wavelength,
            "pixel1": detector.pixel1,
            "pixel2": detector.pixel2,
            "orientation": int(detector.orientation),
        }

    def error_of(self, found):
        """The most, in pixels, by which a ring would lie off its place anywhere on the detector."""
        if isinstance(found, dict):
            pose = [found[name] for name in POSE]
            found = AzimuthalIntegrator(*pose, detector=self.truth.detector)
        true, own = angles_of(self.truth, self.image.shape), angles_of(found, self.image.shape)
        rate = np.hypot(*np.gradient(true))
        return np.max((abs(own - true) / rate)[true > 3 * rate.max()])


def angles_of(geometry, shape):
    return geometry.center_array(shape, unit="2th_rad", scale=False)


def placed(detector, wavelength, direct, centre, tilt=0.0, plane=0.0):
    """By Fit2D's parameters: metres to the beam's centre, its row and column, and degrees."""
    tilt, plane = np.radians([tilt, plane])
    return AzimuthalIntegrator(
        direct * np.cos(tilt),
        centre[0] * detector.pixel1 - direct * np.sin(tilt) * np.sin(plane),
        centre[1] * detector.pixel2 - direct * np.sin(tilt) * np.cos(plane),
        -np.arctan(np.tan(tilt) * np.cos(plane)),
        np.arcsin(np.sin(tilt) * np.sin(plane)),
        detector=detector,
        wavelength=wavelength,
    )


def flat_detector(shape, pixel=(172e-6, 172e-6), orientation=3):
    return pyFAI.detectors.Detector(*pixel, max_shape=shape, orientation=orientation)


def ring_angles(calibrant, wavelength):
    spacings = np.array(pyFAI.calibrant.get_calibrant(calibrant).dspacing) * 1e-10
    return 2 * np.arcsin(wavelength / (2 * spacings[2 * spacings > wavelength]))


def expose(
    truth,
    calibrant,
    seed=0,
    height=300.0,
    width=0.9,
    background=20.0,
    spot_spacing=0.0,
    grain_spacing=0.0,
    strays=0,
    beamstop=0.0,
    gaps=False,
):
    """Lengths are in pixels. With a `spot_spacing`, the rings are spots so far apart. With a
    `grain_spacing` they also lie off their rings, as in a thick sample."""
    random = np.random.default_rng(seed)
    shape = truth.detector.max_shape
    angles, chi = angles_of(truth, shape), truth.center_array(shape, unit="chi_rad")
    rate = np.maximum(np.hypot(*np.gradient(angles)), 0.02 * truth.detector.pixel1 / truth.dist)
    rings = ring_angles(calibrant, truth.wavelength)
    strengths = height * random.uniform(0.15, 1, len(rings)) / (1 + np.arange(len(rings)) / 8)
    above = np.clip(np.searchsorted(rings, angles), 1, len(rings) - 1)
    spots_along = random.exponential(1, 20000) * (random.random(20000) * spot_spacing < 1)
    spots_along = 0.01 + 6 * width * ndimage.gaussian_filter(spots_along, width)
    mean = np.zeros(shape)
    for ring in (above - 1, above):
        offset = (angles - rings[ring]) / rate
        along = (chi + np.pi) * np.sin(rings[ring]) * truth.dist / truth.detector.pixel1
        texture = np.interp(
            (along + 1237 * ring) % len(spots_along), np.arange(len(spots_along)), spots_along
        )
        mean += (
            strengths[ring]
            * np.exp(-0.5 * (offset / width) ** 2)
            * (texture if spot_spacing else 1)
        )
    if grain_spacing:
        count = int(np.prod(shape) / (2.5 * width * grain_spacing))
        grains = np.zeros(shape)
        np.add.at(
            grains, tuple(random.integers(0, shape, (count, 2)).T), random.exponential(1, count)
        )
        mean *= 0.01 + 2 * np.pi * width**2 * 3 * ndimage.gaussian_filter(grains, width)
    spots = np.zeros(shape)
    spots[tuple(random.integers(0, shape, (strays, 2)).T)] = height * random.uniform(5, 100, strays)
    mean += ndimage.gaussian_filter(spots, 1.3)
    share = (angles - angles.min()) / np.ptp(angles)
    mean += background * (0.4 + 3 * np.exp(-8 * share) + np.exp(-(((share - 0.35) / 0.1) ** 2)))
    radius = np.tan(np.minimum(angles, 1.5)) * truth.dist / truth.detector.pixel1
    arm = (abs(radius * np.sin(chi - 1)) < beamstop / 3) & (np.cos(chi - 1) > 0)
    mean *= 1 - 0.95 * ndimage.gaussian_filter(((radius < beamstop) | arm).astype(float), 1)
    image = random.poisson(mean).astype("int32")
    image[tuple(random.integers(0, shape, (strays, 2)).T)] = 1_000_000
    if gaps:
        image[np.arange(shape[0]) % 212 >= 195] = -1
        image[:, np.arange(shape[1]) % 494 >= 487] = -1
    return Powder(image, truth, calibrant)


def random_powder(seed):
    """Any calibrant, with from 4 to 25 rings on the detector, and every imperfection at times."""
    random = np.random.default_rng([22, seed])
    shape = [(619, 487), (407, 487), (512, 700), (801, 777)][random.integers(4)]
    pixel = random.choice([75e-6, 172e-6, 200e-6])
    detector = flat_detector(shape, (pixel, pixel), random.choice([3, 3, 3, 2, 4, 1]))
    rows, columns = np.indices(shape)[:, ::16, ::16]
    while True:
        calibrant = str(random.choice(NAMES))
        wavelength = random.uniform(0.2e-10, 1.55e-10)
        direct = pixel * shape[0] * np.exp(random.uniform(-0.7, 3 if calibrant == "AgBh" else 2))
        reach = 1.1 if seed % 3 == 0 else 0.45
        centre = np.array(shape) * (0.5 + random.uniform(-reach, reach, 2))
        tilt = random.uniform(0, 45 if seed % 2 else 4)
        truth = placed(detector, wavelength, direct, centre, tilt, random.uniform(-180, 180))
        angles = truth.tth(rows, columns)
        rings = ring_angles(calibrant, wavelength)
        seen = np.flatnonzero(
            (rings > np.percentile(angles, 1)) & (rings < np.percentile(angles, 97))
        )
        if 4 <= len(seen) <= 25 and seen[0] < 6 and rings[-1] > angles.max():
            break
    return expose(
        truth,
        calibrant,
        seed,
        height=10 ** random.uniform(2, 3.7),
        width=random.choice([0.6, 0.9, 1.4, 2.0]),
        background=10 ** random.uniform(0, 2.5),
        spot_spacing=random.choice([0, 0, 3, 15]),
        strays=random.choice([0, 30, 200]),
        beamstop=random.choice([0, 15, 30]),
        gaps=random.random() < 0.6,
    )

"""Rays in SHADOW's columns and files, and the cases that Shadow3 has solved."""

import numpy as np

# The ray file, the distance, the pixels and the window, in cm.
CASES = {
    "slit": ("slit_screen.0101", 1000, (64, 48), (-0.04, 0.04, -0.06, 0.06)),
    "pinhole": ("pinhole_star.01", 300, (64, 48), (-0.005, 0.007, -0.006, 0.004)),
    "polar": ("polar_begin.dat", 10, (64, 48), (-1.5, 1.5, -2.5, 2.5)),
    "wild13": ("wild13_star.03", 10000, (64, 64), (-5, 5, -5, 5)),
}


def make_rays(count=500, size=0.01, seed=0):
    """1 keV, in one plane, with random phases and both polarisations."""
    random = np.random.default_rng(seed)
    rays = np.zeros((count, 18))
    rays[:, [0, 2]] = random.normal(0, size, (count, 2))
    rays[:, [4, 9, 10, 12]] = 1, 1, 5.0677e7, 3000
    rays[:, 11] = np.arange(1, count + 1)
    rays[:, [6, 7, 8, 13, 14, 15, 16, 17]] = random.normal(size=(count, 8))
    return rays


def write_shadow(rays, name="begin.dat", order="<", marker="i4"):
    def record(values, kind):
        content = np.asarray(values, order + kind).tobytes()
        length = np.array(len(content), order + marker).tobytes()
        return length + content + length

    with open(name, "wb") as file:
        file.write(record([rays.shape[1], len(rays), 0], "i4"))
        file.writelines(record(ray, "f8") for ray in rays)
    return name


def error_over_peak(found, expected):
    return abs(found - expected).max() / abs(expected).max()

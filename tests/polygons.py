"""Exact pixel splitting, by Sutherland and Hodgman's clipping."""

import numpy as np


def area(polygon):
    x, y = (np.array(polygon) - polygon[0]).T
    return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2


def clip(polygon, axis, limit, sign):
    kept = []
    for start, end in zip(polygon, [*polygon[1:], *polygon[:1]], strict=True):
        before, after = sign * (start[axis] - limit), sign * (end[axis] - limit)
        if before >= 0:
            kept.append(start)
        if before * after < 0:
            kept.append(start + (end - start) * before / (before - after))
    return kept


def fraction_inside(corners, x_range, y_range):
    """For each quadrilateral in `corners`, which is (..., 4, 2)."""
    low, high = np.transpose([x_range, y_range])
    touches = ((corners.max(-2) > low) & (corners.min(-2) < high)).all(-1)
    fractions = np.zeros(touches.shape)
    for index in zip(*np.nonzero(touches), strict=True):
        part = corners[index]
        for axis in (0, 1):
            part = clip(clip(part, axis, low[axis], 1), axis, high[axis], -1)
        fractions[index] = area(part) / area(corners[index]) if part else 0
    return fractions

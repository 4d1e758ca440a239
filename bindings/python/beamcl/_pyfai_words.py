"""From the arguments of pyFAI's methods to azint's settings and inputs."""

import math
import re
from typing import Any

from ._errors import UsageError

_SPLITS = {
    "full": "full",
    "splitpixel": "full",
    "pseudo": "full",
    "bbox": "bbox",
    "splitbbox": "bbox",
    "no": "none",
    "none": "none",
    "nosplit": "none",
}
# Words that name no splitting, with the one that pyFAI then takes.
_ENGINES = dict.fromkeys(["csr", "csc", "lut", "ocl", "opencl", "gpu", "cpu"], "bbox")
_ENGINES |= dict.fromkeys(["histogram", "numpy", "python", "cython"], "none")

_SAME = ("variance", "radial_range", "azimuth_range", "dummy", "delta_dummy")
_IMAGES = ("mask", "dark", "flat", "absorption")


def _split(method: object) -> str:
    if method is None:
        return "full"
    if isinstance(method, list | tuple):
        method = " ".join(word for word in method if isinstance(word, str))
    words = re.findall("[a-z]+", str(getattr(method, "split_lower", method)).lower())
    found = [table[word] for table in (_SPLITS, _ENGINES) for word in words if word in table]
    if not found or any(word not in _SPLITS and word not in _ENGINES for word in words):
        raise UsageError(f'method: expected "full", "bbox", "no" or pyFAI\'s, found {method!r}')
    return found[0]


def _error_model(model: object, has_variance: bool) -> str:
    name = str(getattr(model, "name", model)).lower()
    if name == "variance" and not has_variance:
        raise UsageError('the error model "variance" needs a variance')
    return "none" if name in ("no", "variance") else name


def _polarization(factor: Any) -> dict[str, Any]:
    if isinstance(factor, bool):
        raise UsageError("polarization_factor: expected a number from -1 to 1, or None")
    if isinstance(factor, list | tuple) and len(factor) == 2:
        return {"polarization": factor[0], "polarization_offset": math.degrees(factor[1])}
    return {"polarization": factor}


def azint_keywords(given: dict[str, Any]) -> dict[str, Any]:
    """Leaves out what is None."""
    keywords = {
        "frames": given["data"],
        "monitor": given["normalization_factor"],
        "no_solid_angle": not given["correctSolidAngle"],
        "split": _split(given["method"]),
        "unit": str(given["unit"]),
        "error_model": _error_model(given["error_model"], given["variance"] is not None),
        **_polarization(given["polarization_factor"]),
        **{name: given[name] for name in (*_SAME, *_IMAGES)},
    }
    return {name: value for name, value in keywords.items() if value is not None}

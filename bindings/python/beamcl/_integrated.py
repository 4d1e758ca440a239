"""Curves and cakes, under pyFAI's names."""

import os
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from ._errors import FileError, UsageError
from ._reading import Source
from ._result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Integrated(tuple[NDArray[Any], ...]):
    """A curve unpacks as radial, intensity; a cake as intensity, radial, azimuthal.

    With an error model or variances, sigma follows. A stack adds a first axis to all but the bins.
    """

    result: Result
    """The plugin's own, with the bins' edges, the settings and the figures."""

    def __new__(cls, result: Result) -> Self:
        is_cake = "azimuthal" in result.arrays
        names = ["intensity", "radial", "azimuthal"] if is_cake else ["radial", "intensity"]
        arrays = [result.arrays[name] for name in [*names, "sigma"] if name in result.arrays]
        made = super().__new__(cls, arrays)
        made.result = result
        return made

    def __reduce__(self) -> tuple[type[Self], tuple[Result]]:
        return type(self), (self.result,)

    def save(self, path: Source, *, force: bool = False) -> None:
        """Writes the file that `beamcl azint` would."""
        self.result.save(path, force=force)

    @property
    def radial(self) -> NDArray[Any]:
        """The bins' centres, in `unit`."""
        return self.result.radial

    @property
    def azimuthal(self) -> NDArray[Any] | None:
        """A cake's bins' centres, in degrees."""
        return self.result.arrays.get("azimuthal")

    @property
    def intensity(self) -> NDArray[Any]:
        return self.result.intensity

    @property
    def sigma(self) -> NDArray[Any] | None:
        """The standard error of the intensity."""
        return self.result.arrays.get("sigma")

    sem = sigma

    @property
    def std(self) -> NDArray[Any] | None:
        """The pixels' standard deviation, with azimuthal errors or clipping."""
        return self.result.arrays.get("std")

    @property
    def count(self) -> NDArray[Any]:  # type: ignore[override]
        """The sum of the fractions of valid pixels."""
        return self.result.count

    @property
    def sum_normalization(self) -> NDArray[Any]:
        return self.result.normalization

    @property
    def sum_signal(self) -> NDArray[Any]:
        return self._undivided(self.intensity)

    @property
    def sum_variance(self) -> NDArray[Any] | None:
        return None if self.sigma is None else self._undivided(self.sigma) ** 2

    @property
    def unit(self) -> str:
        return str(self.result.settings["unit"])

    def plot(self) -> "Figure":
        """Draws the first frame's curve or cake in a new matplotlib figure."""
        return self.result.plot()

    def _undivided(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.where(self.count > 0, values * self.sum_normalization, 0)


def save_curve(curve: Integrated, path: str | os.PathLike[str]) -> None:
    """As columns, under a header with the settings."""
    if not os.fspath(path).lower().endswith((".dat", ".xy", ".xye", ".txt")):
        raise UsageError(f"filename: expected .dat, .xy, .xye or .txt, found {os.fspath(path)}")
    header = [f"{name}: {value}" for name, value in curve.result.settings.items()]
    header.append(f"{curve.unit} I" + ("" if curve.sigma is None else " sigma"))
    try:
        np.savetxt(path, np.column_stack(curve), fmt="%.9e", header="\n".join(header))
    except OSError as error:
        raise FileError(f"{os.fspath(path)}: {error.strerror}") from None

"""The command line's readers: `read_NAME` gives the inputs of the plugin NAME."""

from . import _generated_io
from ._generated_io import *  # noqa: F403
from ._reading import Inputs, read_array

__all__ = ["Inputs", "read_array"]
__all__ += _generated_io.__all__

"""The commands that pip puts on the PATH. They hand over to the package's own programs.

This stands outside the package so that a command does not wait for NumPy to load.
"""

import ctypes
import os
import sys
from importlib import import_module
from importlib.util import find_spec


def _hand_over(program: str) -> None:
    package = find_spec("beamcl")
    if package is None or package.origin is None:
        sys.exit("error: the package beamcl is missing; install it again")
    prefix = os.path.dirname(package.origin)
    try:
        ctypes.CDLL(os.path.join(prefix, "lib", "libbeamcl.so.0"))
    except OSError:
        # The import's own error names the system package that is missing.
        try:
            import_module("beamcl")
        except ImportError as error:
            sys.exit(f"error: {error}")
    path = os.path.join(prefix, "bin", program)
    os.execv(path, [path, *sys.argv[1:]])


def beamcl() -> None:
    _hand_over("beamcl")


def gfresnel() -> None:
    _hand_over("gfresnel")


def ptycho() -> None:
    _hand_over("ptycho")

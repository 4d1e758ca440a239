"""Loads the compiled module, and keeps calls into it safe."""

import atexit
import logging
import os
import threading
import time
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from ._errors import StateError

_PACKAGES = {
    "libOpenCL": "ocl-icd-libopencl1",
    "libcbor": "libcbor-dev",
    "libfmt": "libfmt-dev",
    "libfreetype": "libfreetype-dev",
    "libhdf5": "libhdf5-dev",
    "liblz4": "liblz4-dev",
    "liblzf": "liblzf-dev",
    "libmd.": "libmd-dev",
    "libpng": "libpng-dev",
    "libtiff": "libtiff-dev",
    "libxrl": "libxrl-dev",
    "libz.": "zlib1g-dev",
    "libzip": "libzip-dev",
    "libzmq": "libzmq3-dev",
    "libzstd": "libzstd-dev",
}

try:
    from . import _wrapped as native
except ImportError as error:
    for library, package in _PACKAGES.items():
        if str(error).startswith(library):
            raise ImportError(f"{error}. On Debian or Ubuntu: apt install {package}") from error
    raise

__all__ = ["call", "forward_messages", "is_exiting", "native"]

P = ParamSpec("P")
T = TypeVar("T")

_logger = logging.getLogger("beamcl")
# A list is safe to change without a lock, which would cost a call more than all else here.
_threads_inside: list[int] = []
_exiting = False


def forward_messages() -> None:
    for is_warning, text in native.take_messages():
        _logger.log(logging.WARNING if is_warning else logging.INFO, "%s", text)


def is_exiting() -> bool:
    """Whether this thread must leave the library because Python is shutting down."""
    return _exiting and threading.current_thread() is not threading.main_thread()


def call(function: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> T:
    """Every call that gives up the GIL goes through here."""
    thread = threading.get_ident()
    try:
        _threads_inside.append(thread)
        if _exiting and is_exiting():
            raise StateError("Python is shutting down")
        return function(*arguments, **keywords)
    finally:
        if thread in _threads_inside:
            _threads_inside.remove(thread)
        forward_messages()


@atexit.register
def _wait_for_daemon_threads() -> None:
    """One still inside the library would crash when drivers unload or it asks for the GIL."""
    global _exiting
    _exiting = True
    while not set(_threads_inside) <= {threading.get_ident()}:
        time.sleep(0.005)


os.register_at_fork(after_in_child=_threads_inside.clear)

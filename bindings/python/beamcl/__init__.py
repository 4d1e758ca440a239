"""A portable OpenCL toolbox for X-ray science.

Each plugin is a function for one run, such as `ptycho`, and a class for many, such as `Ptycho`.
Messages go to the logger "beamcl". Importing does not start OpenCL.
"""

from . import _generated, _loading, io
from ._description import plugin_names
from ._device_array import DeviceArray
from ._errors import (
    DataError,
    DeviceError,
    DeviceMemoryError,
    Error,
    FileError,
    NumericalError,
    StateError,
    UsageError,
)
from ._generated import *  # noqa: F403
from ._integrated import Integrated
from ._integrator import Integrator
from ._library import native as _compiled
from ._live import LivePtycho
from ._loading import load_plugin
from ._multi_geometry import MultiGeometry
from ._plugin import Device, Plugin, devices, to_device
from ._progress import Progress
from ._result import KernelTime, Result
from ._running import run_files
from ._stepping import SteppedCdi
from ._storing import load

__all__ = [
    "DataError",
    "Device",
    "DeviceArray",
    "DeviceError",
    "DeviceMemoryError",
    "Error",
    "FileError",
    "Integrated",
    "Integrator",
    "KernelTime",
    "LivePtycho",
    "MultiGeometry",
    "NumericalError",
    "Plugin",
    "Progress",
    "Result",
    "StateError",
    "SteppedCdi",
    "UsageError",
    "devices",
    "io",
    "load",
    "load_plugin",
    "plugin_names",
    "run_files",
    "to_device",
]
__all__ += _generated.__all__
__version__: str = _compiled.library_version()

_loading.publish_other_plugins()

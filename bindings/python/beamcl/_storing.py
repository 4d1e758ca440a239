"""Reading a result back from its file."""

import os
import sys

from ._description import describe
from ._library import call, native
from ._plugin import result_from
from ._reading import Source, hdf5_lock
from ._result import Origin, Result
from ._source import class_name


def result_class(plugin: str) -> type[Result]:
    return getattr(sys.modules["beamcl"], f"{class_name(describe(plugin))}Result", Result)


def load(path: Source) -> Result:
    """Reads the HDF5 output of a command or of `Result.save`, or calibrate's .poni file."""
    with hdf5_lock:
        plugin, timed, recorded = call(native.load, os.fspath(path))
    names = {field.name for field in describe(plugin).fields}
    settings = {name: value for name, value in recorded.items() if name in names}
    return result_from(result_class(plugin), timed, settings, Origin(plugin, {}, recorded))

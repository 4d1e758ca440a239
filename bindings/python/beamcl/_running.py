"""From files to files, as the command runs a plugin."""

import os
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np

from ._arguments import as_setting, check_keywords
from ._description import describe
from ._errors import UsageError
from ._library import call, native
from ._plugin import DeviceChoice, current_result, device_options, result_from
from ._progress import ProgressCallback, progress_bar, reporter
from ._reading import Source
from ._result import Origin, Result
from ._storing import result_class


def run_files(
    plugin: str,
    /,
    *inputs: Source,
    output: Source | None = None,
    png: Source | None = None,
    force: bool = False,
    progress: ProgressCallback | None = None,
    device: DeviceChoice = None,
    device_memory: int | str | None = None,
    profile: bool = False,
    **options: Any,
) -> Result:
    """Does what `beamcl PLUGIN INPUTS...` does, with its flags as keywords.

    Stacks of frames are read as they are needed, so they may be larger than memory. Ptychography
    saves checkpoints, resumes, and follows a file that is being written.

    Parameters
    ----------
    output
        The file to write. Arrays that go there frame by frame are not in the result. Without it,
        nothing is written and the result holds them all.
    png
        A picture of the output.
    force
        Replace existing outputs.
    progress
        Called with a Progress. If it returns False or raises, what has been reached is saved.
        True shows a bar.
    """
    description = describe(plugin)
    of_files = [field.name for field in description.file_fields]
    check_keywords(options, [field.name for field in description.fields] + of_files)
    for name, value in [*(("inputs", source) for source in inputs), *options.items()]:
        is_array = isinstance(value, np.ndarray) and value.ndim > 1
        if is_array or (name == "inputs" and not isinstance(value, str | os.PathLike)):
            raise UsageError(f"{name}: expected a file's name, found {type(value).__name__}")
    given = {name: as_setting(value) for name, value in options.items() if value is not None}
    device_text, limit = device_options(device, device_memory)
    how = {
        "output": os.fspath(output or ""),
        "png": os.fspath(png or ""),
        "force": bool(force),
        "device": device_text,
        "device_memory": limit,
        "profile": bool(profile),
    }
    kind = result_class(plugin)
    with progress_bar() if progress is True else nullcontext(progress) as callback:
        timed, settings, recorded = call(
            native.run_from_files,
            plugin,
            [os.fspath(source) for source in inputs],
            how,
            {name: value for name, value in given.items() if name not in of_files},
            {name: value for name, value in given.items() if name in of_files},
            *reporter(callback, partial(current_result, kind, Origin(plugin, {}, {}))),
        )
    return result_from(kind, timed, settings, Origin(plugin, {}, recorded))

"""Gives plugins that were not known when the package was made their function, class and reader."""

import os
import sys
from types import ModuleType

from . import _source, io
from ._description import describe, plugin_names
from ._errors import UsageError
from ._library import call, native


def _publish(source: str, target: ModuleType) -> None:
    made: dict[str, object] = {"__name__": target.__name__, "__package__": __package__}
    exec(compile(source, f"<{target.__name__}>", "exec"), made)
    names = made["__all__"]
    assert isinstance(names, list)
    if taken := [name for name in names if hasattr(target, name)]:
        raise UsageError(f"the name {target.__name__}.{taken[0]} is taken")
    vars(target).update({name: made[name] for name in names})
    vars(target)["__all__"] += names


def _publish_plugin(name: str) -> None:
    package = sys.modules["beamcl"]
    if not hasattr(package, name):
        _publish(_source.plugins_module([describe(name)]), package)
        _publish(_source.readers_module([describe(name)]), io)


def load_plugin(path: str | os.PathLike[str]) -> str:
    """Loads a plugin's shared library, and returns its name.

    A plugin `my_job` is then `beamcl.my_job`, `beamcl.MyJob` and `beamcl.io.read_my_job`.
    """
    name = call(native.load_library, os.fspath(path))
    _publish_plugin(name)
    return name


def publish_other_plugins() -> None:
    call(native.load_libraries_from_environment)
    for name in plugin_names():
        _publish_plugin(name)

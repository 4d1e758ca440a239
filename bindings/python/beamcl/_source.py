"""Writes a plugin's Python source from its description, so that signatures are real."""

import textwrap
from collections.abc import Iterable
from typing import NamedTuple

from ._description import Description, Field, Input

_HEADER = '"""Generated from the plugins\' field lists by scripts/generate."""\n\n'

_PLUGIN_IMPORTS = """from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike, NDArray

from ._arguments import suggests_keywords
from ._plugin import DeviceChoice, Lifecycle
from ._progress import ProgressCallback
from ._result import Result
"""

_READER_IMPORTS = """from collections.abc import Sequence

from ._arguments import suggests_keywords
from ._reading import Inputs, Source, read_inputs
"""


class Parameter(NamedTuple):
    name: str
    type: str
    default: str | None
    help: str
    may_be_positional: bool = False


_PROGRESS = Parameter(
    "progress",
    "ProgressCallback | None",
    "None",
    "Called with a Progress as the run goes on; it may return False to stop. True shows a bar",
)
_PLACEMENT = [
    Parameter(
        "on_device", "bool", "False", "Keep the first result on the device, as a DeviceArray"
    ),
    Parameter("out", "Any", "None", "An array to put the first result in"),
]
_INIT = [
    Parameter("device", "DeviceChoice", "None", 'Such as "gpu", "cpu" or "0.1"; see `init`'),
    Parameter("device_memory", "int | str | None", "None", "The most to use on each device"),
    Parameter("profile", "bool", "False", "Time each kernel"),
]


def field_help(field: Field) -> str:
    unit = f" [{field.unit}]" if field.unit else ""
    choices = f" ({', '.join(field.choices)})" if field.choices else ""
    return field.help + unit + choices


def _setting(field: Field, text_type: str = "str") -> Parameter:
    kind = text_type if field.type_name == "str" else field.type_name
    if field.name == "beamline" and kind == "str":
        kind = "str | Mapping[str, Any]"
    if "-1" in field.choices:
        kind += " | int"
    if field.default in (None, ""):
        return Parameter(field.name, f"{kind} | None", "None", field_help(field))
    default = (
        repr(field.default).replace("inf", "1e999") if kind == "float" else repr(field.default)
    )
    return Parameter(field.name, kind, default, field_help(field))


def _array(item: Input, may_be_positional: bool = False) -> Parameter:
    if item.is_required:
        return Parameter(item.name, "ArrayLike", None, item.help)
    return Parameter(item.name, "ArrayLike | None", "None", item.help, may_be_positional)


def _docstring(summary: str, sections: dict[str, list[tuple[str, str]]]) -> str:
    lines = textwrap.wrap(summary + ".", 88)
    for title, entries in sections.items():
        lines += ["", title, "-" * len(title)]
        for name, text in entries:
            lines += [name, *(f"    {line}" for line in textwrap.wrap(text + ".", 84))]
    text = "\n".join(lines).replace("\\", "\\\\").replace('"""', r"\"\"\"")
    return f'"""{text}\n"""\n' if sections else f'"""{text}"""\n'


def _function(head: str, parameters: list[Parameter], returns: str, summary: str, body: str) -> str:
    """Most parameters with a default are keywords only."""
    defaulted = [(p, f"{p.name}: {p.type} = {p.default}") for p in parameters if p.default]
    required = [f"{p.name}: {p.type}" for p in parameters if p.default is None]
    required += [text for p, text in defaulted if p.may_be_positional]
    optional = [text for p, text in defaulted if not p.may_be_positional]
    listed = "".join(f"{text}, " for text in required + (["*", *optional] if optional else []))
    docstring = _docstring(summary, {"Parameters": [(p.name, p.help) for p in parameters]})
    inside = textwrap.indent(docstring + body + "\n", "    ")
    return f"\n@suggests_keywords\ndef {head}{listed}) -> {returns}:\n{inside}"


def _dictionary(parameters: Iterable[Parameter]) -> str:
    return "{" + "".join(f"{p.name!r}: {p.name}, " for p in parameters) + "}"


def class_name(plugin: Description) -> str:
    return "".join(word.capitalize() for word in plugin.name.split("_"))


def _plugin(plugin: Description) -> str:
    handle = class_name(plugin)
    result = handle + "Result"
    data = [_array(item) for item in plugin.inputs if item.is_data]
    renewed = [
        Parameter(name, "ArrayLike | None", "None", "For this call, in place of the configured")
        for name in plugin.renewable_inputs
    ]
    by_position = plugin.renewable_inputs + plugin.inputs_by_position
    inputs = [_array(item, item.name in by_position) for item in plugin.inputs]
    setup = [*inputs, *map(_setting, plugin.fields)]
    # A plugin's own names come first.
    placement = [] if {p.name for p in setup} & {p.name for p in _PLACEMENT} else _PLACEMENT
    how = ", ".join(p.name for p in [_PROGRESS, *placement])

    arrays = [(output.name, output.help) for output in plugin.outputs]
    result_body = _docstring(f"What {plugin.name} gives", {"Attributes": arrays})
    result_body += "\n" + "".join(f"{name}: NDArray[Any]\n" for name, _ in arrays)
    handle_body = (
        _docstring(f"{plugin.summary}, many times over. A context manager", {})
        + f"\n_name = {plugin.name!r}\n"
        + _function(
            "configure(self, ",
            setup,
            "None",
            "Validates, compiles and allocates. Of what `execute` takes, it reads only the form",
            f"self._configure({_dictionary(setup)})",
        )
        + _function(
            "execute(self, ",
            [*data, *renewed, _PROGRESS, *placement],
            result,
            "Runs from the start, on data of the configured shape and type",
            f"return self._execute({result}, {_dictionary(data + renewed)}, {how})",
        )
    )
    if plugin.has_adjoint:
        handle_body += _function(
            "adjoint(self, ",
            [data[0]._replace(help="Of the shape of `execute`'s result"), _PROGRESS, *placement],
            result,
            "Runs the adjoint of what was configured. The first call sets it up",
            f"return self._execute({result}, {_dictionary(data)}, {how}, is_adjoint=True)",
        )
    once = _function(
        f"{plugin.name}(",
        [*setup, _PROGRESS, *placement, *_INIT],
        result,
        plugin.summary,
        f"_handle = {handle}(device=device, device_memory=device_memory, profile=profile)\n"
        f"return _handle._run_once({result}, {_dictionary(setup)}, {how})",
    )
    return (
        f"\nclass {result}(Result):\n{textwrap.indent(result_body, '    ')}"
        f"\nclass {handle}(Lifecycle):\n{textwrap.indent(handle_body, '    ')}{once}"
    )


def _reader(plugin: Description) -> str:
    options = [_setting(field, text_type="Source") for field in plugin.file_fields]
    options += [_setting(f) for f in plugin.fields if f.name in plugin.settings_for_reading]
    return _function(
        f"read_{plugin.name}(",
        [Parameter("source", "Source", None, plugin.file_help), *options],
        "Inputs",
        f"Reads the inputs of {plugin.name}, as its command does",
        f"return read_inputs({plugin.name!r}, source, {_dictionary(options)})",
    )


def plugins_module(plugins: list[Description]) -> str:
    names = [name for p in plugins for name in (class_name(p), class_name(p) + "Result", p.name)]
    return f"{_HEADER}{_PLUGIN_IMPORTS}\n__all__ = {names}\n" + "".join(map(_plugin, plugins))


def readers_module(plugins: list[Description]) -> str:
    names = [f"read_{plugin.name}" for plugin in plugins]
    return f"{_HEADER}{_READER_IMPORTS}\n__all__ = {names}\n" + "".join(map(_reader, plugins))

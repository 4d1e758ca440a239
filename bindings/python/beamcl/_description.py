"""What a plugin says of itself."""

import functools
from typing import NamedTuple

from ._library import call, native


class Field(NamedTuple):
    name: str
    help: str
    unit: str
    lowest: float
    highest: float
    choices: list[str]
    length: int
    type_index: int
    default: bool | int | float | str | list[float] | None

    @property
    def type_name(self) -> str:
        if self.choices and self.type_index == 2:
            return "float | str"
        if self.type_index == 4 and self.length == 0:
            return "float | Sequence[float]"
        return ("bool", "int", "float", "str", "Sequence[float]")[self.type_index]


class Input(NamedTuple):
    name: str
    help: str
    is_data: bool
    is_required: bool


class Output(NamedTuple):
    name: str
    help: str
    plotted: bool
    weights: str


class Description(NamedTuple):
    name: str
    summary: str
    fields: list[Field]
    inputs: list[Input]
    outputs: list[Output]
    file_help: str
    file_fields: list[Field]
    without_flag: list[str]
    second_flags: dict[str, str]
    renewable_inputs: list[str]
    settings_for_reading: list[str]
    takes_device_arrays: bool
    has_adjoint: bool
    inputs_by_position: list[str]


def plugin_names() -> list[str]:
    """The built-in plugins, and those loaded so far."""
    return call(native.all_plugins)


@functools.cache
def describe(name: str) -> Description:
    parts = call(native.describe, name)
    summary, fields, inputs, outputs, file_help, file_fields = parts[:6]
    return Description(
        name,
        summary,
        [Field(*field) for field in fields],
        [Input(*item) for item in inputs],
        [Output(*item) for item in outputs],
        file_help,
        [Field(*field) for field in file_fields],
        *parts[6:],
    )

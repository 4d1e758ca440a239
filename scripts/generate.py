"""Writes the generated files below the folder that it is given."""

import math
import subprocess
import sys
from pathlib import Path

import beamcl
from beamcl import _source
from beamcl._description import Description, Field, describe

INTRODUCTION = """# Options

Generated from the plugins' field lists by `scripts/generate`. In C++ and Python,
`--sync-every` is `sync_every`; of two flags, they take the first.
"""


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(line) + " |\n" for line in lines)


def allowed(field: Field) -> str:
    words = ", ".join(f"`{choice}`" for choice in field.choices)
    if words:
        return words if field.type_name == "str" else f"number or {words}"
    kind = ("flag", "integer", "number", "text", f"{field.length or 'any'} numbers")[
        field.type_index
    ]
    lowest = f" from {field.lowest:g}" if math.isfinite(field.lowest) else ""
    highest = f" up to {field.highest:g}" if math.isfinite(field.highest) else ""
    return kind + lowest + highest + (f" {field.unit}" if field.unit else "")


def spelling(field: Field, plugin: Description) -> str:
    if field.name in plugin.without_flag:
        return f"`{field.name}` (C++ and Python)"
    names = filter(None, [field.name, plugin.second_flags.get(field.name)])
    return ", ".join(f"`--{name.replace('_', '-')}`" for name in names)


def field_table(fields: list[Field], plugin: Description) -> str:
    def row(field: Field) -> list[str]:
        unset = field.default is None or field.default is False or field.default == ""
        default = "" if unset else str(field.default)
        return [spelling(field, plugin), allowed(field), default, field.help]

    return table(["option", "takes", "default", "meaning"], [row(field) for field in fields])


def reference(plugin: Description) -> str:
    inputs = [
        [f"`{item.name}`", "yes" if item.is_required else "no", item.help] for item in plugin.inputs
    ]
    outputs = [[f"`{item.name}`", item.help] for item in plugin.outputs]
    parts = [f"\n## {plugin.name}\n", f"{plugin.summary}.\n", field_table(plugin.fields, plugin)]
    if plugin.file_fields:
        parts += [
            f"For reading files, on the command line and in `beamcl.io.read_{plugin.name}`:\n",
            field_table(plugin.file_fields, plugin),
        ]
    parts.append("Arrays, in C++ and Python:\n")
    if inputs:
        parts.append(table(["input", "required", "holds"], inputs))
    return "\n".join([*parts, table(["output", "holds"], outputs)])


def formatted(source: str) -> str:
    settings = Path(__file__).parents[1] / "pyproject.toml"
    ruff = [sys.executable, "-m", "ruff", "format", "--config", str(settings), "-"]
    return subprocess.run(ruff, input=source, capture_output=True, text=True, check=True).stdout


def main() -> None:
    plugins = [describe(name) for name in beamcl.plugin_names()]
    files = {
        "bindings/python/beamcl/_generated.py": formatted(_source.plugins_module(plugins)),
        "bindings/python/beamcl/_generated_io.py": formatted(_source.readers_module(plugins)),
        "docs/options.md": INTRODUCTION + "".join(map(reference, plugins)),
    }
    for name, text in files.items():
        path = Path(sys.argv[1]) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


if __name__ == "__main__":
    main()

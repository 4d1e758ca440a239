"""Runs each benchmark beside its yardstick."""

import argparse
import json
import tempfile
from dataclasses import asdict
from pathlib import Path

import azint
import calibrate
import commands
import fresnel
import iterative
import live
import multislice
import nufft
import ptycho
import ptycho_duel
import ptycho_models
import ptycho_series
import python_calls
import scale
import tomo
import tracing
import wavefronts
from harness import Bench, Row, Unavailable

BENCHMARKS = {
    **ptycho.BENCHMARKS,
    **ptycho_duel.BENCHMARKS,
    **ptycho_models.BENCHMARKS,
    **multislice.BENCHMARKS,
    **azint.BENCHMARKS,
    **calibrate.BENCHMARKS,
    **nufft.BENCHMARKS,
    **tomo.BENCHMARKS,
    **ptycho_series.BENCHMARKS,
    **fresnel.BENCHMARKS,
    **tracing.BENCHMARKS,
    **wavefronts.BENCHMARKS,
    **live.BENCHMARKS,
    **iterative.BENCHMARKS,
    **scale.BENCHMARKS,
    **commands.BENCHMARKS,
    **python_calls.BENCHMARKS,
}


def is_chosen(name: str, words: list[str]) -> bool:
    return any(name == word or name.startswith(word + "-") for word in words)


def describe(row: Row) -> str:
    text = f"{row.name}: {row.value:.4g} {row.unit}; {row.yardstick}: {row.yardstick_value:.4g}"
    text += f" {row.unit}; ratio {row.ratio:.3g}"
    if row.must is not None:
        text += f" ({'within' if row.ratio <= row.must else 'ABOVE'} {row.must:.3g})"
    if row.error is not None:
        text += f"; error {row.error:.1e}"
    return f"{text}; {row.device}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"a plugin, or any of {', '.join(BENCHMARKS)}")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the rows here")
    parser.add_argument("--programs", type=Path, required=True, help="the folder with beamcl")
    arguments = parser.parse_args()
    for word in arguments.names:
        if not any(is_chosen(name, [word]) for name in BENCHMARKS):
            parser.error(f"unknown benchmark {word}; expected one of {', '.join(BENCHMARKS)}")

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, benchmark in BENCHMARKS.items():
            if arguments.names and not is_chosen(name, arguments.names):
                continue
            try:
                for row in benchmark(Bench(arguments.programs, Path(folder))):
                    print(describe(row), flush=True)
                    rows.append({"benchmark": name, **asdict(row), "ratio": row.ratio})
            except Unavailable as reason:
                print(f"{name}: skipped, {reason}", flush=True)
    if arguments.json:
        arguments.json.write_text(json.dumps({"benchmarks": rows}, indent=2) + "\n")


if __name__ == "__main__":
    main()

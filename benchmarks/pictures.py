"""Draws the manual's pictures: pictures.py PROGRAMS FOLDER. Ptychography's is the demo's."""

import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from harness import Bench
from jobs import JOBS


def draw_pictures(programs: Path, target: Path) -> None:
    for name in JOBS.keys() - {"ptycho"}:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            bench = Bench(programs, Path(folder))
            bench.beamcl(
                name,
                *JOBS[name](bench, 1),
                "-o",
                "out.h5",
                "--png",
                target / f"{name}.png",
                "--force",
            )


if __name__ == "__main__":
    draw_pictures(*(Path(path).resolve() for path in sys.argv[1:]))

import json
import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import h5py

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("BEAMCL_BUILD", ROOT / "build")).resolve()


def is_sanitized():
    return "BEAMCL_SANITIZER" in os.environ


def command(program, *arguments):
    return [str(BUILD / "bin" / program), *map(str, arguments)]


def mpirun(ranks):
    """The start of a command line; without a launcher for 0."""
    # See docs/using/scaling.md for the variable.
    launcher = [
        "env",
        "HWLOC_COMPONENTS=-opencl",
        "mpirun",
        "--allow-run-as-root",
        "--oversubscribe",
        "--bind-to",
        "none",
        "-q",
    ]
    return [*launcher, "-n", str(ranks)] if ranks else []


def run(program, *arguments, status=0, env=None, ranks=0, **options):
    """A variable set to None in `env` is removed."""
    variables = {k: str(v) for k, v in {**os.environ, **(env or {})}.items() if v is not None}
    done = subprocess.run(
        mpirun(ranks) + command(program, *arguments),
        capture_output=True,
        text=True,
        env=variables,
        **options,
    )
    assert done.returncode == status, done.stderr
    return done


def call(*arguments, **options):
    """The standard output of any command, which must succeed."""
    done = subprocess.run(list(map(str, arguments)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build_example(name, prefix):
    call("cmake", "-S", ROOT / "examples" / name, "-B", name, f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", name)


def read_result(path):
    with h5py.File(path) as file:
        entry = file["entry"]
        return SimpleNamespace(
            object=entry["object/data"][()],
            probe=entry["probe/data"][()],
            coverage=entry["coverage/data"][()],
            corners=entry["positions/data"][()].astype(int),
            given=entry["positions/input"][()],
            frame_numbers=entry["positions/frame"][()],
            gains=entry["gains/data"][()],
            residual=entry["residual/data"][()],
            pixel=entry["object/pixel_size"][()],
            origin=entry["object/origin"][()],
        )


def reconstruct(scan_file, *options, **how):
    done = run("ptycho", scan_file, "-o", "out.h5", "--force", "--json", *options, **how)
    result = read_result("out.h5")
    result.summary = json.loads(done.stdout)
    result.messages = done.stderr
    return result


def refusal(*arguments, program="ptycho", status=1, **how):
    """The message of a run that must fail and leave the folder as it was."""
    before = {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}
    done = run(program, *arguments, status=status, **how)
    assert {path: path.read_bytes() for path in Path().iterdir() if path.is_file()} == before
    assert done.stdout == ""
    message = done.stderr[done.stderr.index("error: ") :]
    assert len(message.splitlines()) <= 2, message
    return message

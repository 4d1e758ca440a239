"""Records what a release offers and writes: record.py NEW_FOLDER.

Run it with BEAMCL_BUILD and PYTHONPATH set to that release's build.
"""

import inspect
import json
import re
import shutil
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from running import BUILD, call, run

import beamcl

BEAMLINE = """
[source]
type = "gaussian"
energy_kev = 10
size_um = 20
[screen]
position_m = 2
points = 33
"""
JOBS = {
    "azint": "images.npy --fit2d 50 14 11 0 0 --pixel1 1e-3 --wavelength 1e-10 --bins 9",
    "undistort": "images.npy --displacement-x shift.npy --displacement-y shift.npy",
    "tomo": "lines.npy --angles angles.npy --line-integrals --center 13.2",
    "radon": "disc.npy --angles angles.npy",
    "fft": "disc.npy",
    "nufft": "values.npy --points points.npy --shape 8 6",
    "mri": "kspace.npy --trajectory trajectory.npy --shape 8 6",
    "cdi": "pattern.npy --starts 1 --iterations 3 --polish 1",
    "fresnel2d": "rays.dat --distance 500 --pixels 5 4 --window -0.01 0.01 -0.01 0.01",
    "propagate1d": "values.npy --sources x.npy --targets x.npy --energy 10 --distance 2",
    "fresnel1d": "beamline.toml",
}
# Each is stopped after 12 iterations, and resumed to 15.
PTYCHO_RUNS = {
    "admm": "--keep-state --beta 1 --modes 2 --refine-positions --max-shift 2 --background",
    "raar": "--keep-state --algorithm raar --relaxation 0.5",
    "finished": "--beta 1",
}
# What the installed C++ headers declare, and the library defines.
PUBLIC_CPP = re.compile(
    r"(typeinfo for |vtable for )?beamcl::(Array::|Plugin::(?!State)|ComputeDevice::|DeviceKernel::"
    r"|(list_devices|load_plugin|plugin_names|version|detail::resolve)\b)"
)


def write_inputs():
    """From formulas, so that every machine makes the same."""
    y, x = np.indices((23, 28))
    disc = np.exp(-(((y[:, :23] - 10) ** 2 + (x[:, :23] - 12) ** 2) / 9))
    steps = np.arange(150)
    points = 3 * np.column_stack([np.sin(1.7 * steps), np.cos(2.3 * steps)])
    arrays = {
        "images": (100 + 90 * np.cos(np.hypot(y - 11, x - 14)) * [[[1]], [[0.5]]]).astype("u2"),
        "shift": 0.6 * np.sin(y / 7 + x / 9),
        "lines": np.exp(-((np.arange(28) - 13 - 3 * np.cos(y[:20, :2, None] / 6.4)) ** 2) / 9),
        "angles": 9.0 * np.arange(20),
        "disc": disc.astype("f4"),
        "values": np.exp(0.3j * steps).astype("c8"),
        "kspace": np.exp(-(points**2).sum(1))[None].astype("c8"),
        "points": points,
        "trajectory": 0.9 * points,
        "pattern": np.fft.fftshift(abs(np.fft.fft2(disc > 0.5)) ** 2),
        "x": 1e-7 * steps,
    }
    for name, array in arrays.items():
        np.save(name, array)
    rays = np.zeros((150, 18))
    rays[:, [0, 2]] = 1e-4 * points
    rays[:, [4, 6, 9]] = 1
    rays[:, 10] = 5e7
    records = [np.array([18, 150, 0], "i4"), *rays]
    marks = [np.int32(record.nbytes).tobytes() for record in records]
    Path("rays.dat").write_bytes(
        b"".join(
            mark + record.tobytes() + mark for mark, record in zip(marks, records, strict=True)
        )
    )
    Path("beamline.toml").write_text(BEAMLINE)


def flags_of(*command):
    """Each flag, with the words that it takes if it has a choice."""
    found = re.findall(r"^  (-[-\w,]+)(?: (\S+))?", run(*command, "--help").stdout, re.M)
    return {
        flag: sorted(takes.split("|")) if "|" in takes else []
        for flags, takes in found
        for flag in flags.split(",")
    }


def commands():
    names = [("beamcl", plugin) for plugin in ("devices", "ptycho", *JOBS)]
    return [("beamcl",), ("ptycho",), ("beamcl", "simulate", "ptycho"), *names]


def signature_of(function):
    """As "name" where it may be given by position, and "name=" by keyword only; "?" if optional."""
    marks = {"KEYWORD_ONLY": "=", "VAR_KEYWORD": "**", "VAR_POSITIONAL": "*"}
    return " ".join(
        name + marks.get(each.kind.name, "") + "?" * (each.default is not each.empty)
        for name, each in inspect.signature(function).parameters.items()
    )


def python_surface():
    surface = {}
    for module in (beamcl, beamcl.io):
        for name in module.__all__:
            value = getattr(module, name)
            members = {"": value}
            if inspect.isclass(value):
                public = {*dir(value), *getattr(value, "__annotations__", ())}
                public -= {*dir(Exception), *dir(OSError), *dir(tuple), *dir(dict)}
                public = {key for key in public if key[0] != "_"} | {"__init__"}
                members = {f".{key}": getattr(value, key, None) for key in public}
            for key, member in members.items():
                signature = signature_of(member) if inspect.isfunction(member) else None
                surface[f"{module.__name__}.{name}{key}"] = signature
    return surface


def exported(library, *options):
    listing = call("nm", "-D", "--defined-only", "--no-sort", *options, BUILD / "lib" / library)
    return [line.split(maxsplit=2)[1:] for line in listing.splitlines()]


def surface():
    cpp = zip(exported("libbeamcl.so"), exported("libbeamcl.so", "--demangle"), strict=True)
    return {
        "flags": {" ".join(command): flags_of(*command) for command in commands()},
        "python": python_surface(),
        "c": sorted(name for _, name in exported("libbcl.so")),
        "cpp": sorted(
            name for (kind, name), (_, plain) in cpp if kind == "T" and PUBLIC_CPP.match(plain)
        ),
    }


def record_ptycho():
    run("beamcl", "simulate", "ptycho", "-o", "scan.cxi", "--size", 16, "--frames", 9)
    for name, options in PTYCHO_RUNS.items():
        stopped = f"ptycho_{name}.h5"
        run("ptycho", "scan.cxi", "-o", stopped, "--iterations", 12, *options.split())
        run(
            "ptycho",
            "scan.cxi",
            "-o",
            "resumed.h5",
            "--force",
            "--resume",
            stopped,
            "--iterations",
            15,
        )
        np.save(f"ptycho_{name}_resumed", beamcl.io.read_array("resumed.h5::/entry/object/data"))
    Path("resumed.h5").unlink()
    scan = beamcl.io.read_ptycho("scan.cxi")
    options = {"algorithm": "raar", "relaxation": 0.5, "iterations": 12, "keep_state": True}
    np.save("ptycho_raar_state", beamcl.ptycho(**scan, **options).state)


def record(folder):
    folder.mkdir(exist_ok=True)
    lists = {key: json.dumps(value, sort_keys=True) for key, value in surface().items()}
    text = ",\n".join(f'"{key}": {value}' for key, value in lists.items())
    (folder / "surface.json").write_text(
        "{" + re.sub(r', ("[a-z_][^"]*": |"_Z)', r",\n\1", text) + "}\n"
    )
    with chdir(folder):
        record_ptycho()
    with TemporaryDirectory() as scratch, chdir(scratch):
        write_inputs()
        for plugin, arguments in JOBS.items():
            run("beamcl", plugin, *arguments.split(), "-o", f"{plugin}.h5")
            shutil.copy(f"{plugin}.h5", folder)


if __name__ == "__main__":
    record(Path(sys.argv[1]).resolve())

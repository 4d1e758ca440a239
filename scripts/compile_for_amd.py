"""Compiles the programs in one of beamcl's caches for AMD's GPUs. See scripts/drivers."""

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CHIPS = ["gfx90a", "gfx1100"]
# Known jobs have neither packed frames nor arrays on the device, so none builds these.
BY_TYPE = {
    "kernels/device/transfer/bitshuffle_lz4.cl": [
        {"WORD": word, "BLOCK_BYTES": 8192} for word in ("uchar", "ushort", "uint")
    ],
    "kernels/ops/linalg/convert.cl": [
        {"FROM": "ushort", "FROM_PARTS": 1, "TO": "double", "TO_PARTS": 2}
    ],
}


def source_in(entry: Path) -> str:
    """An entry starts with its key: the driver, the options and the source, up to a NUL."""
    key = entry.read_bytes().split(b"\0")[0].decode()
    return key[key.index("#line") :]


def files_in(source: str) -> set[str]:
    return set(re.findall(r'^#line \d+ "(kernels/[^"]+)"', source, re.M))


def compile_program(clang: str, source: str, chip: str) -> bool:
    # No GPU is given the kernels with sixteen lanes. They take minutes, so they stop at bitcode.
    level = ["-O0", "-emit-llvm"] if "#define VECTORISED" in source else ["-O3"]
    command = [clang, "-x", "cl", "-cl-std=CL1.2", *level, "-w", "--target=amdgcn-amd-amdhsa"]
    command += [f"-mcpu={chip}", "-nogpulib", "-c", "-o", os.devnull, "-"]
    done = subprocess.run(command, input=source, capture_output=True, text=True)
    if done.returncode != 0:
        print(f"{chip}: {sorted(files_in(source))}\n{done.stderr}")
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clang")
    parser.add_argument("cache", type=Path)
    parser.add_argument("--some", action="store_true", help="the cache need not hold every kernel")
    options = parser.parse_args()

    sources = [source_in(entry) for entry in sorted(options.cache.glob("*.bin"))]
    sources += [
        "".join(f"#define {name} {value}\n" for name, value in macros.items())
        + f'#line 1 "{path}"\n{(ROOT / path).read_text()}'
        for path, builds in BY_TYPE.items()
        for macros in builds
    ]
    every_file = {str(path.relative_to(ROOT)) for path in ROOT.glob("kernels/**/*.cl")}
    unreached = set() if options.some else every_file.difference(*map(files_in, sources))
    for name in sorted(unreached):
        print(f"no known job builds {name}")
    jobs = [(source, chip) for source in sources for chip in CHIPS]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        compiled = list(pool.map(lambda job: compile_program(options.clang, *job), jobs))
    print(f"{sum(compiled)} of {len(jobs)} compiled: {len(sources)} programs for {CHIPS}")
    return 0 if all(compiled) and not unreached else 1


if __name__ == "__main__":
    sys.exit(main())

"""Makes a wheel self-contained: bundle.py PLAIN.whl FOLDER.

It runs in the conda environment that the wheel was built in. See scripts/wheel.
"""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

PREFIX = Path(sys.prefix)
PLATFORM = f"manylinux_2_28_{platform.machine()}"
# beamcl has its own bitshuffle.
FILTERS = ["blosc", "blosc2", "bzip2", "lz4", "zfp", "zstd"]
# Packages that are compiled in, and so leave no library behind.
COMPILED_IN = [
    "cli11",
    "cpp-httplib",
    "cppzmq",
    "dlpack",
    "eigen",
    "fmt",
    "font-ttf-dejavu-sans-mono",
    "nlohmann_json",
    "tomlplusplus",
]


def call(*command: object) -> None:
    subprocess.run([str(word) for word in command], check=True, stdout=sys.stderr)


def unpack(wheel: Path, folder: Path) -> Path:
    call(sys.executable, "-m", "wheel", "unpack", "--dest", folder, wheel)
    return next(folder.iterdir())


def pack(tree: Path, folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    call(sys.executable, "-m", "wheel", "pack", "--dest-dir", folder, tree)
    return max(folder.glob("*.whl"), key=os.path.getmtime)


def add_filters(tree: Path) -> None:
    plugins = Path(sysconfig.get_path("platlib")) / "hdf5plugin" / "plugins"
    folder = tree / "beamcl" / "lib" / "hdf5-filters"
    folder.mkdir()
    for name in FILTERS:
        call(
            "patchelf",
            "--set-rpath",
            PREFIX / "lib",
            shutil.copy(plugins / f"libh5{name}.so", folder),
        )


def replace_lerc() -> None:
    library = PREFIX / "lib" / "libLerc.so.4"
    # It may be a hard link into conda's cache.
    library.unlink()
    source = Path(__file__).with_name("no_lerc.c")
    call("gcc", "-shared", "-fPIC", f"-Wl,-soname,{library.name}", "-o", library, source)


def rename_zlib_ng_versions() -> None:
    """auditwheel takes zlib-ng's symbol versions for zlib's, and finds them too recent."""
    for library in {
        path.resolve() for name in ("blosc2", "z-ng") for path in PREFIX.glob(f"lib/lib{name}.so.*")
    }:
        code = library.read_bytes()
        library.unlink()
        library.write_bytes(code.replace(b"ZLIB_NG_", b"ZLIBNG__"))


def point_loader_at_the_system(tree: Path) -> None:
    """conda's OpenCL loader looks for drivers in its own environment."""
    loader = next(tree.glob("beamcl.libs/libOpenCL-*"))
    code = loader.read_bytes()
    for folder in (b"/etc/OpenCL/vendors", b"/etc/OpenCL/layers"):
        own = os.fsencode(PREFIX) + folder
        code = code.replace(own, folder.ljust(len(own), b"\0"))
    if b"\0/etc/OpenCL/vendors\0" not in code:
        sys.exit(f"error: {loader.name} does not name its folder of drivers")
    loader.write_bytes(code)


def add_licences(tree: Path) -> None:
    """auditwheel has put a hash in each library's name."""
    bundled = {re.sub(r"-[0-9a-f]{8}\b", "", path.name) for path in tree.glob("beamcl.libs/*")}
    bundled |= {path.name for path in tree.glob("beamcl/lib/hdf5-filters/*")}
    bundled.discard("libLerc.so.4")
    folder = next(tree.glob("*.dist-info")) / "licenses" / "bundled"
    for record in PREFIX.glob("conda-meta/*.json"):
        package = json.loads(record.read_text())
        names = {Path(file).name for file in package["files"] if file.startswith("lib/")}
        if package["name"] not in COMPILED_IN and not names & bundled:
            continue
        own = folder / f"{package['name']}-{package['version']}"
        own.mkdir(parents=True)
        (own / "SPDX").write_text(package.get("license", "") + "\n")
        texts = Path(package["link"]["source"]) / "info" / "licenses"
        if texts.is_dir():
            shutil.copytree(texts, own, dirs_exist_ok=True)
    (folder / "VkFFT").mkdir()
    shutil.copy(PREFIX / "include" / "vkFFT" / "LICENSE", folder / "VkFFT")


def bundle(plain: Path, destination: Path, work: Path) -> Path:
    tree = unpack(plain, work / "plain")
    add_filters(tree)
    replace_lerc()
    rename_zlib_ng_versions()
    os.environ["LD_LIBRARY_PATH"] = str(PREFIX / "lib")
    repair = [sys.executable, "-m", "auditwheel", "repair", "--plat", PLATFORM, "--only-plat"]
    call(*repair, "--wheel-dir", work / "repaired", pack(tree, work / "filled"))
    tree = unpack(next((work / "repaired").iterdir()), work / "final")
    point_loader_at_the_system(tree)
    add_licences(tree)
    for older in destination.glob("beamcl-*.whl"):
        older.unlink()
    return pack(tree, destination)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        print(bundle(Path(sys.argv[1]), Path(sys.argv[2]), Path(temporary)))

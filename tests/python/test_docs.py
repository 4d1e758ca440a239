"""The manual's examples run, and its generated parts are current."""

import os
import re
import sys
from pathlib import Path

import coils
import numpy as np
import particles
import phantoms
import pytest
import rays
import rings
import scans
from PIL import Image
from running import BUILD, ROOT, call

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Blocks that build or install the project. CI, test_install and test_packaging do that.
SET_UP = re.compile(r"^(scripts/|pip |sudo |cmake -B build )", re.M)


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.M | re.S)
    return [block for block in found if block[0] in languages and not SET_UP.search(block[1])]


def write_diffraction_files():
    rings.write_poni(name="geometry.poni")
    Path("scan").mkdir()
    names = ["image.tif", "scan/0.tif", "scan/1.tif"]
    for name, frame in zip(names, rings.make_frames(3), strict=True):
        Image.fromarray(frame).save(name)
    for name, value in {"mask": 0, "dx": 0.5, "dy": -1}.items():
        np.save(name, np.full(rings.SHAPE, value))


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "sh", "python")], ids=lambda p: p.name
)
def test_examples_run(page, scan, tmp_path, monkeypatch):
    call("cmake", "--install", BUILD, "--prefix", tmp_path / ".local")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{tmp_path}/.local/bin:{os.environ['PATH']}")
    Path("examples").symlink_to(ROOT / "examples")
    if "simulate ptycho -o scan.cxi" not in page.read_text():
        scans.write_cxi(scan)
    np.save("probe.npy", scan.guess)
    np.save("frames.npy", scan.counts)
    np.save("flat.npy", 100 + scan.counts.mean(axis=0))
    write_diffraction_files()
    phantoms.write_exchange(phantoms.make_scan(), "tomogram.h5")
    rays.write_shadow(rays.make_rays())
    np.save("points.npy", np.random.default_rng(0).uniform(-3, 3, (99, 2)))
    np.save("values.npy", np.arange(99, dtype="complex64"))
    coils.write_bart_files(coils.make_scan())
    np.save("slices.npy", np.exp(-(phantoms.distances(61, -9, 5) ** 2) / 18)[None])
    np.savetxt("angles.txt", np.arange(0, 180, 2))
    np.save("x.npy", np.linspace(-4e-5, 4e-5, 501))
    np.save("slit.npy", np.ones(501))
    particle = particles.make_particle()
    np.save("pattern.npy", particle.pattern)
    np.save("beamstop.npy", particle.mask)
    call("bash", "-ec", "".join(code for _, code in blocks(page, "sh")))
    call(sys.executable, "-c", "".join(code for _, code in blocks(page, "python")))


def test_quoted_code_is_the_examples_own():
    def words(text):
        return " ".join(text.split())

    examples = words(" ".join(path.read_text() for path in (ROOT / "examples").rglob("*.*")))
    quoted = [code for page in PAGES for _, code in blocks(page, "cpp", "cmake", "toml")]
    assert quoted
    for code in quoted:
        assert words(code) in examples


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_generated_files_are_current(monkeypatch):
    monkeypatch.delenv("BEAMCL_PLUGIN_PATH", raising=False)
    call(sys.executable, ROOT / "scripts" / "generate.py", "fresh")
    made = [path for path in Path("fresh").rglob("*") if path.is_file()]
    assert len(made) == 3
    for path in made:
        kept = ROOT / path.relative_to("fresh")
        assert kept.read_text() == path.read_text(), "run scripts/generate"

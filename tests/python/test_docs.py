"""The manual's examples run, and its generated parts are current."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from running import BUILD, ROOT, call

PAGES = [*ROOT.glob("*.md"), ROOT / "benchmarks/README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# Blocks that build or install the project. CI, test_install and test_packaging do that.
SET_UP = re.compile(r"^(scripts/|pip |sudo |cmake -B build |cmake --build build )", re.M)


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.M | re.S)
    return [block for block in found if block[0] in languages and not SET_UP.search(block[1])]


@pytest.fixture(scope="module")
def example_inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    call(sys.executable, ROOT / "benchmarks" / "example_inputs.py", BUILD / "bin", folder)
    return folder


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "sh", "python")], ids=lambda p: p.name
)
def test_examples_run(page, example_inputs, tmp_path, monkeypatch):
    call("cmake", "--install", BUILD, "--prefix", tmp_path / ".local")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{tmp_path}/.local/bin:{os.environ['PATH']}")
    shutil.copytree(example_inputs, tmp_path, symlinks=True, dirs_exist_ok=True)
    call("bash", "-ec", "".join(code for _, code in blocks(page, "sh")))
    call(sys.executable, "-c", "".join(code for _, code in blocks(page, "python")))


def test_pages_can_share_a_folder():
    names = [
        name
        for page in PAGES
        for _, code in blocks(page, "sh")
        for name in re.findall(r"(?:-o|--png) (\S+)", code)
    ]
    assert len(names) > 20
    assert [name for name in names if names.count(name) > 1] == []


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


def test_the_site_has_every_page_and_anchor_and_a_search():
    call(
        sys.executable,
        "-m",
        "mkdocs",
        "build",
        "-f",
        ROOT / "mkdocs.yml",
        "-d",
        Path("site").resolve(),
    )
    assert (
        "ptychography/ptycho.html#judging-a-result"
        in Path("site/search/search_index.json").read_text()
    )


def test_generated_files_are_current(monkeypatch):
    monkeypatch.delenv("BEAMCL_PLUGIN_PATH", raising=False)
    call(sys.executable, ROOT / "scripts" / "generate.py", "fresh")
    made = [path for path in Path("fresh").rglob("*") if path.is_file()]
    assert len(made) == 3
    for path in made:
        kept = ROOT / path.relative_to("fresh")
        assert kept.read_text() == path.read_text(), "run scripts/generate"

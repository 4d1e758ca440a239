"""These tests run the built programs and the Python package, and judge them with h5py and NumPy."""

import os
from pathlib import Path

import pytest
from running import ROOT
from scans import make_scan


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def scan():
    return make_scan()


@pytest.fixture(scope="session")
def measured():
    return reference_folder("ptycho")


@pytest.fixture(scope="session")
def powder():
    return reference_folder("azint")


@pytest.fixture(scope="session")
def tomograms():
    return reference_folder("tomo")


@pytest.fixture(scope="session")
def traced():
    return reference_folder("fresnel")


@pytest.fixture(scope="session")
def electrons():
    return reference_folder("electron")


def reference_folder(name):
    folder = ROOT / Path(os.environ.get("BEAMCL_REFERENCE_DATA", "../shared/data")) / name
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"no reference data in {folder}; set BEAMCL_REFERENCE_DATA")
    return folder

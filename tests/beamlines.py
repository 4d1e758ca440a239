"""Beamlines as Python data."""

import tomllib

from running import ROOT

METRE_KEV = 1.2398419843320026e-9


def example(name):
    return tomllib.loads((ROOT / f"examples/{name}.toml").read_text())


def element(kind, position, **keys):
    return {"type": kind, "position_m": position} | keys


def beamline(source, *elements, at, **screen):
    return {"source": source, "element": list(elements), "screen": {"position_m": at} | screen}

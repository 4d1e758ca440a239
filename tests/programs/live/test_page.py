"""--serve, in Chromium and over plain HTTP."""

import contextlib
import http.client
import json
import os
import re
import shutil
import signal
import socket
import tomllib
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from running import ROOT, refusal, run
from streams import image_message, message, sender, start_message, started

expect.set_options(timeout=120_000)
GEOMETRY = ["--distance", 0.1, "--pixel1", 1e-3, "--wavelength", 1e-10]


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as driver:
        # It hangs under a sanitizer.
        plain = os.environ | {"LD_PRELOAD": ""}
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), env=plain)


@pytest.fixture
def page(browser, request):
    """It may fetch from one place, and have no error. $BEAMCL_SCREENSHOTS keeps its picture."""
    page, errors, places = browser.new_page(viewport={"width": 1400, "height": 860}), [], set()
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda asked: places.add(urlsplit(asked.url.removeprefix("blob:")).netloc))
    yield page
    if folder := os.environ.get("BEAMCL_SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{request.node.name}.png")
    page.close()
    assert errors == [] and len(places) == 1


@contextlib.contextmanager
def served(*arguments, where=0):
    with started(*arguments, "--serve", where, "--json") as process:
        process.link = process.stderr.readline().split("showing the run at ")[1].strip()
        yield process


def ask(link, path, method="GET", body=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", urlsplit(link).port, timeout=20)
    connection.request(
        method, path, body, {name.replace("_", "-"): value for name, value in headers.items()}
    )
    with contextlib.closing(connection):
        response = connection.getresponse()
        return response.status, response.read()


def readout(panel, across=0.5, up=0.5):
    box = panel.locator("canvas").bounding_box()
    panel.page.mouse.move(box["x"] + across * box["width"], box["y"] + (1 - up) * box["height"])
    expect(panel.locator("output")).to_contain_text("value")
    return dict(re.findall(r"(\w+) = (\S+)", panel.locator("output").inner_text()))


def test_azint_shows_its_latest_curve_and_a_waterfall(page):
    frames = np.arange(1, 31, dtype="u2")[:, None, None] * np.ones((40, 50), "u2")
    name = "<img src=x onerror=alert(1)>"
    with (
        sender() as detector,
        served(
            "azint", detector.address, *GEOMETRY, "--poni1", 0, "--bins", 20, "--no-solid-angle"
        ) as process,
    ):
        page.goto(process.link)
        expect(page.locator("#state")).to_have_text("waiting")
        detector.send(start_message(frames, channels=[name]))
        for number in *range(30), 3:
            detector.send(
                image_message(frames, number).replace(
                    b"kthreshold_1", bytes([0x78, len(name)]) + name.encode()
                )
            )
        curve, waterfall = page.locator("figure").first, page.locator("figure").last
        expect(curve.locator("h2")).to_have_text("Frame 29")
        expect(page.locator("#warnings")).to_contain_text("frame 3 came twice")
        assert float(readout(curve)["value"]) == pytest.approx(30)
        whole = readout(waterfall, up=0.4)
        assert float(whole["value"]) == pytest.approx(float(whole["frame"]) + 1)
        page.mouse.wheel(0, -900)
        page.wait_for_timeout(200)
        assert abs(float(readout(waterfall, up=0.9)["frame"]) - float(whole["frame"])) < 5
        assert json.loads(ask(process.link, "/status.json")[1])["figures"]["frames"] == 30
        detector.send(message("end"))
        assert process.ended()[0] == 0
    expect(page.locator("#state")).to_have_text("finished")
    # The page goes on working without the program.
    before = waterfall.locator("canvas").screenshot()
    waterfall.get_by_label("Brightest value").fill("0.2")
    assert waterfall.locator("canvas").screenshot() != before


def test_ptycho_shows_its_images_while_it_runs(page):
    name = "<b>scan & co.cxi"
    run("beamcl", "simulate", "ptycho", "-o", name, "--frames", 100, "--size", 32)
    with served("ptycho", name, "-o", "out.h5", "--tolerance", 0, "--iterations", 10**6) as process:
        page.goto(process.link)
        expect(page.locator("figure h2")).to_have_text(
            ["Object phase (rad)", "Object amplitude", "Probe", "Residual"]
        )
        expect(page.locator("#input")).to_have_text(name)
        readout(page.locator("figure").first)
        expect(page.locator("output").first).to_contain_text("µm")
        process.send_signal(signal.SIGINT)
        assert process.ended()[0] == 130
    expect(page.locator("#state")).to_have_text("stopped")


@pytest.mark.parametrize("plugin", ["tomo", "fft"])
def test_other_plugins_show_a_slice_or_their_picture(page, plugin):
    angles = np.linspace(0, 180, 60, endpoint=False)
    across = np.arange(48) - 23.5 - 9 * np.cos(np.radians(angles))[:, None]
    np.save(
        "views.npy",
        np.repeat(np.exp(-0.05 * np.sqrt(np.maximum(49 - across**2, 0)))[:, None], 3, 1),
    )
    with served(plugin, "views.npy", "-o", "out.h5") as process:
        # A run waits a moment for a page that has looked.
        ask(process.link, "/view")
        page.goto(process.link)
        expect(page.locator("#state")).to_have_text("finished")
        assert process.ended()[0] == 0
    if plugin == "tomo":
        expect(page.locator("figure h2")).to_contain_text("Slice 2")
    else:
        expect(page.get_by_alt_text("The result")).not_to_have_js_property("naturalWidth", 0)


def test_a_beamline_is_changed_and_offered(page):
    text = (ROOT / "examples/undulator_focus.toml").read_text()
    Path("line.toml").write_text(text.replace("width_mm = 0.5", "width_mm = 0.5  # 500 µm"))
    with served("waves", "line.toml", "-o", "out.h5") as process:
        page.goto(process.link)
        width = page.locator("dt:text-is('fwhm x') + dd")
        expect(width).to_have_text("1.342 µm")
        page.get_by_label("width_mm").fill("-1")
        expect(page.locator("#error")).to_contain_text("line 16: width_mm")
        page.get_by_label("width_mm").fill("0.25")
        expect(width).to_have_text(re.compile(r"^2\.5\d* µm"))
        page.reload()
        expect(page.get_by_label("width_mm")).to_have_value("0.25")
        page.get_by_label("in the beam").last.uncheck()
        expect(width).to_have_text(re.compile(r"^2\d\d\.?\d* µm"))
        with page.expect_download() as download:
            page.get_by_text("Download the file").click()
        changed = Path(download.value.path()).read_text()
        page.get_by_label("in the beam").last.check()
        expect(width).to_have_text(re.compile(r"^2\.5\d* µm"))
        process.send_signal(signal.SIGINT)
        assert process.ended()[0] == 0
    assert (
        "width_mm = 0.25  # 500 µm" in changed
        and tomllib.loads(changed)["element"][1]["in"] is False
    )
    assert "0.25" not in Path("line.toml").read_text()


def test_the_guards_and_a_browser_that_stalls():
    frames = np.ones((3, 9, 9), "u1")
    with (
        sender() as detector,
        served(
            "azint", detector.address, *GEOMETRY, "--poni1", 0, "--device", "reference"
        ) as process,
    ):
        link, as_json = process.link, {"Content_Type": "application/json"}
        assert (
            link.startswith("http://127.0.0.1:")
            and ask(link, "/status.json", Host="localhost:9")[0] == 200
        )
        for status, path, more in [
            (403, "/status.json", {"Host": "example.org"}),
            (403, "/status.json", {"Origin": "http://example.org"}),
            (404, "/stream_azint.h5", {}),
            (404, "/../page.css", {}),
            (405, "/", {"method": "DELETE"}),
            (415, "/beamline", {"method": "POST", "body": "[]"}),
            (400, "/beamline", {"method": "POST", "body": "[" * 9999} | as_json),
            (413, "/beamline", {"method": "POST", "Content_Length": str(10**9)} | as_json),
        ]:
            assert ask(link, path, **more)[0] == status
        port = urlsplit(link).port
        assert "cannot listen" in refusal(
            "fft", "x.npy", "--serve", port, program="beamcl", status=2
        )
        with contextlib.ExitStack() as stalled:
            for _ in range(4):
                stalled.enter_context(socket.create_connection(("127.0.0.1", port))).send(
                    b"GET /view"
                )
            for each in (
                start_message(frames),
                *(image_message(frames, i) for i in range(3)),
                message("end"),
            ):
                detector.send(each)
            assert process.ended()[0] == 0


def test_another_address_needs_the_token(page):
    with (
        sender() as detector,
        served("azint", detector.address, *GEOMETRY, where="0.0.0.0:0") as process,
    ):
        link = urlsplit(process.link)
        assert [
            ask(process.link, path)[0] for path in ("/", "/view", f"/view?token={'0' * 32}")
        ] == [403] * 3
        assert ask(process.link, f"/status.json?{link.query}", Host="example.org")[0] == 403
        page.goto(f"http://127.0.0.1:{link.port}/?{link.query}")
        expect(page.locator("#state")).to_have_text("waiting")

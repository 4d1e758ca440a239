"""Saves a picture of the page while a simulated scan is streamed. It needs Chromium."""

import shutil
import subprocess
import sys

from playwright.sync_api import sync_playwright

ADDRESS = "tcp://127.0.0.1:31001"
DATA = "streamed.cxi::/entry_1/data_1"

simulate = "beamcl simulate ptycho -o streamed.cxi --frames 1600 --size 64 --force"
send = f"beamcl simulate stream {DATA}/data -o {ADDRESS} --rate 60"
receive = f"ptycho {ADDRESS} --positions {DATA}/translation --serve 0 --force"
subprocess.check_call(simulate.split())
with (
    subprocess.Popen(send.split()) as sender,
    subprocess.Popen(receive.split(), stderr=subprocess.PIPE, text=True) as run,
    sync_playwright() as driver,
):
    try:
        assert run.stderr
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 760})
        page.goto(run.stderr.readline().split()[-1])
        page.wait_for_timeout(21_000)
        page.screenshot(path=sys.argv[1])
    finally:
        run.kill()
        sender.kill()

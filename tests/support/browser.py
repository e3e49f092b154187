"""The machine's Chromium."""

import os
import shutil
import time
from contextlib import contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.support.daemons import require_daemons

PATIENCE_MS = 120_000  # it shares the processors with several clusters, and Swagger UI needs seconds of one
WCAG = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"], "resultTypes": ["violations"]}
COLOURS = {"runOnly": ["color-contrast", "link-in-text-block"], "resultTypes": ["violations"]}
DESK, PHONE = {"width": 1200, "height": 800}, {"width": 320, "height": 640}


@contextmanager
def chromium():
    """Yield a function that opens a page with cookies of its own."""
    require_daemons()
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        expect.set_options(timeout=PATIENCE_MS)

        def new_page(**options):
            page = browser.new_page(**options)
            page.set_default_timeout(PATIENCE_MS)
            return page

        yield new_page


def inspect(page, heading):
    """Light at a desk's width, then dark on a small phone. With SCREENSHOTS=FOLDER, keep a picture of each page."""
    expect(page.get_by_role("heading", level=1)).to_contain_text(heading)
    page.wait_for_load_state()
    found = Axe().run(page, options=WCAG).response["violations"]
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{time.monotonic_ns()}.png", full_page=True)
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size(PHONE)
    found += page.evaluate("options => axe.run(options)", COLOURS)["violations"]
    assert not [(each["id"], [node["html"] for node in each["nodes"]]) for each in found]
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.emulate_media(color_scheme="light")
    page.set_viewport_size(DESK)

"""The machine's Chromium."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.daemons import require_daemons

PATIENCE_MS = 120_000  # it shares the processors with several clusters, and Swagger UI needs seconds of one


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

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support.data import need

QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


@pytest.fixture(scope="module")  # Playwright holds an event loop, which async tests cannot share
def browser():
    need(shutil.which("chromium"), "the pages are checked in Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=QUIET.split()
        )


@pytest.fixture
def visit(browser):
    """Opens a file offline, and fails on any message in the console or any other request."""
    context, faults = browser.new_context(offline=True, viewport={"width": 1100, "height": 800}), []

    def opened(path):
        tab = context.new_page()
        tab.on("console", lambda message: faults.append(message.text))
        tab.on("pageerror", faults.append)
        tab.on("request", lambda sent: sent.url == path.as_uri() or faults.append(sent.url))
        tab.goto(path.as_uri())
        assert tab.evaluate("document.documentElement.scrollWidth") <= 1100
        return tab

    yield opened
    context.close()
    assert not faults

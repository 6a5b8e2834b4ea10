"""Chromium, driven by Playwright. Import both fixtures into a test module to use `open_page`."""

import shutil

import pytest

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 375, "height": 667}


@pytest.fixture(scope="module")
def browser():
    # Not for the whole run: Playwright keeps an event loop going, which breaks asyncio.run.
    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=path, args=["--disable-quic"])
        playwright.expect.set_options(timeout=60_000)
        yield chromium
        chromium.close()


@pytest.fixture
def open_page(browser):
    """Open a URL in a new profile: open_page(url, viewport=PHONE).

    The test fails if a page throws, breaks its content security policy, or asks for anything that
    is not on this machine. Such a request is stopped before it leaves.
    """
    contexts, faults = [], []

    def stop(route):
        faults.append(f"outside request: {route.request.url}")
        route.abort()

    def read(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def open_(url, viewport=DESKTOP, **options):
        context = browser.new_context(viewport=viewport, **options)
        contexts.append(context)
        context.set_default_timeout(60_000)
        context.route(lambda to: not to.startswith(("http://127.0.0.1:", "file:", "data:")), stop)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(f"script error: {error}"))
        page.on("console", read)
        page.goto(url)
        return page

    yield open_
    for context in contexts:
        context.close()
    assert not faults


def scrolls_sideways(page):
    """Whether the page is wider than the window."""
    return page.evaluate("document.documentElement.scrollWidth > window.innerWidth")

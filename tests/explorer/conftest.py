import os
import shutil
from contextlib import ExitStack
from functools import cache

import pytest
from gestures import PATIENCE
from playwright.sync_api import expect, sync_playwright

import sepset as ss

PROGRAMS = {
    # The headless shell takes little more than half as long as the whole browser.
    "chromium": ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox-esr", "firefox"),
}
# Playwright turns Chromium's background networking off by itself, and only some of Firefox's.
OFFLINE_FIREFOX = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.proxy.type": 0,
    "dom.push.connection.enabled": False,
}


@pytest.fixture(scope="package")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="package")
def launch(downloads):
    """Starts a browser by its name. Playwright's event loop must end with this folder's tests."""

    @cache
    def launched(name):
        programs = filter(None, (os.environ.get(name.upper()), *PROGRAMS[name]))
        if not (path := next(filter(None, map(shutil.which, programs)), None)):
            stop = pytest.fail if os.environ.get("CI") else pytest.skip
            stop(f"no {name} is on the PATH, or named by the variable {name.upper()}")
        if name == "chromium":
            return playwright.chromium.launch(executable_path=path)
        return playwright.firefox.launch(
            channel="moz-firefox",  # a stock Firefox, over WebDriver BiDi
            executable_path=path,
            firefox_user_prefs=OFFLINE_FIREFOX,
            downloads_path=downloads,
        )

    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        yield launched


@pytest.fixture
def browser(launch, request):
    """Chromium or, for a test marked `in_both_browsers`, each in turn."""
    return launch(getattr(request, "param", "chromium"))


@pytest.fixture
def visit(browser, downloads):
    """Opens a network in a page, whose `explorer` is the server, or a page's in another tab.

    Script errors fail the test.
    """
    errors = []
    with ExitStack() as stack:

        def opened(net=None, beside=None, size=(1440, 900), given=None, **options):
            if beside:
                explorer, context = beside.explorer, beside.context
            else:
                explorer = stack.enter_context(ss.explore(net, given, browser=False, wait=False))
                viewport = {"width": size[0], "height": size[1]}
                context = browser.new_context(viewport=viewport, **options)
                context.set_default_timeout(1000 * PATIENCE)
                stack.callback(context.close)
            page = context.new_page()
            page.on("pageerror", lambda error: errors.append(error))
            page.on("dialog", lambda dialog: errors.append(dialog))
            page.on(
                "request", lambda r: explorer.url in r.url or "blob:" in r.url or errors.append(r)
            )
            page.goto(explorer.url)
            page.wait_for_selector("#evidence[aria-busy=false]")
            page.explorer, page.downloads = explorer, downloads
            return page

        yield opened
    assert not errors

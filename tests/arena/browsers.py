"""The system's own Chromium and Firefox, started so that they contact nothing by themselves."""

import os
import shutil
import time
from contextlib import suppress

import pytest
from selenium import webdriver
from selenium.common.exceptions import JavascriptException
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput

PROGRAMS = {"chromium": ("chromium", "google-chrome"), "firefox": ("firefox-esr", "firefox")}
DRIVERS = {"chromium": "chromedriver", "firefox": "geckodriver"}
DESKTOP, PHONE, SIDEWAYS = (1280, 760), (390, 740), (780, 360)
PATIENCE = 30  # seconds; only a test that fails waits this long
CHROMIUM_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
FIREFOX_PREFERENCES = {
    "app.normandy.enabled": False,
    "app.update.enabled": False,
    "browser.region.update.enabled": False,
    "browser.safebrowsing.update.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "toolkit.telemetry.enabled": False,
}


def launch(name):
    """Selenium is given both paths, so it never looks for a browser or a driver to download."""
    setting = f"MULTIAGENT_ENVS_{name.upper()}"
    program = os.environ.get(setting) or next(filter(None, map(shutil.which, PROGRAMS[name])), None)
    if not program or not (driver := shutil.which(DRIVERS[name])):
        pytest.skip(f"this needs {DRIVERS[name]} on PATH, and {name} on PATH or in {setting}")
    if name == "chromium":
        kind, options, service = webdriver.Chrome, webdriver.ChromeOptions(), webdriver.ChromeService(driver)
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        options.arguments.extend(CHROMIUM_FLAGS + ["--no-sandbox"] * is_root)
    else:
        kind, options, service = webdriver.Firefox, webdriver.FirefoxOptions(), webdriver.FirefoxService(driver)
        options.add_argument("--headless")
        options.preferences.update(FIREFOX_PREFERENCES)
    options.binary_location, options.enable_bidi = program, True
    return kind(options=options, service=service)


@pytest.fixture(scope="module", params=[*PROGRAMS])
def browser(request):
    with launch(request.param) as started:
        yield started


@pytest.fixture
def open_tab(browser):
    """Gives a function that opens a tab. A script error in any of them fails the test."""
    tabs, errors = [], []
    listener = browser.script.add_javascript_error_handler(errors.append)

    def open_one(url, size=DESKTOP):
        if len(browser.window_handles) == len(tabs):  # windows are slow to open, so the tests share them
            browser.switch_to.new_window("window")
        tabs.append(tab := Tab(browser, browser.window_handles[len(tabs)]))
        tab.resize(size)
        tab.browser.get(url)
        return tab

    yield open_one
    browser.script.remove_javascript_error_handler(listener)
    for tab in tabs:
        tab.browser.get("about:blank")
    assert errors == []


class Tab:
    """A window of its own, with the few things that the tests do in one. Elements are named by CSS selectors."""

    def __init__(self, browser, handle):
        self._browser, self._handle = browser, handle

    @property
    def browser(self):
        if self._browser.current_window_handle != self._handle:
            self._browser.switch_to.window(self._handle)
        return self._browser

    def resize(self, size):
        self.browser.browsing_context.set_viewport(context=self._handle, viewport={"width": size[0], "height": size[1]})

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def each(self, selector, expression):
        """Returns a JavaScript expression of `it`, for each matching element that is shown."""
        shown = "[...document.querySelectorAll(arguments[0])].filter((it) => it.getClientRects().length)"
        return self.run(f"return {shown}.map((it) => {expression})", selector)

    def texts(self, selector):
        return self.each(selector, "it.textContent")

    def text(self, selector):
        return "".join(self.texts(selector))

    def box(self, selector):
        return self.each(selector, "it.getBoundingClientRect().toJSON()")[0]

    def expect(self, selector, part):
        until(lambda: part in self.text(selector), lambda: f"{selector} reads {self.text(selector)!r}, not {part!r}")

    def click(self, selector):
        self.browser.find_element("css selector", selector).click()

    def press(self, *keys, holding=None):
        chain = webdriver.ActionChains(self.browser)
        (chain.key_down(holding).send_keys(*keys).key_up(holding) if holding else chain.send_keys(*keys)).perform()

    def swipe(self, selector, dx, dy):
        finger = ActionBuilder(self.browser, mouse=PointerInput("touch", "finger"), duration=30)
        start = self.browser.find_element("css selector", selector)
        finger.pointer_action.move_to(start).pointer_down().move_by(dx, dy).pointer_up()
        finger.perform()

    def require_fit(self, size, control, folder):
        """The board fills the window one way, it and the control are in sight, and no text is tiny."""
        self.resize(size)
        until(lambda: self.run("return innerWidth") == size[0])
        self.browser.save_screenshot(str(folder / "{}x{}.png".format(*size)))
        (width, height), board = (
            self.run("return [document.documentElement.clientWidth, innerHeight]"),
            self.box("#board"),
        )
        assert (
            board["width"] > 0.95 * width
            if width < height
            else board["height"] > 0.9 * height or board["width"] > 0.55 * width
        )
        for box in (board, self.box(control), self.box("#notice")):
            assert (box["left"] >= 0, box["top"] >= 0, box["right"] <= width, box["bottom"] <= height) == (True,) * 4
        assert self.run("return document.documentElement.scrollWidth") <= width
        assert min(self.each("header *, #panel *", "parseFloat(getComputedStyle(it).fontSize)")) >= 12


def until(holds, complaint=lambda: "it never came about"):
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with suppress(JavascriptException):  # the page was being replaced
            if holds():
                return
        time.sleep(0.03)
    pytest.fail(complaint())

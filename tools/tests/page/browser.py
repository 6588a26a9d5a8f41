#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""usage: browser.py time PAGE
       browser.py picture PAGE FRAGMENT PNG

Opens a page in headless Chromium, with a fresh profile and no network. "time" prints the
milliseconds from the start of navigation until the page is drawn. "picture" saves the page's top,
down to its flame graph, with the choices in FRAGMENT. The page's tests use the class.
"""

import os
import sys
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement

WIDTH, HEIGHT = 1320, 1000
PATIENCE_SECONDS = 60
WHEN_DRAWN = """
    const [done] = arguments;
    const check = () => document.querySelector("main[aria-busy]")
        ? setTimeout(check, 10) : done(document.body.offsetHeight && performance.now());
    check();
"""


class Browser:
    def __init__(self) -> None:
        options = webdriver.ChromeOptions()
        for flag in ("--headless", "--disable-gpu", "--disable-quic", "--disable-component-update",
                     "--disable-smooth-scrolling", "--hide-scrollbars",
                     "--host-resolver-rules=MAP * ~NOTFOUND"):
            options.add_argument(flag)
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        self.driver = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)
        self.driver.set_script_timeout(PATIENCE_SECONDS)
        self.resize(WIDTH, HEIGHT)

    def resize(self, width: int, height: int) -> None:
        """A headless window cannot be as narrow as a phone, but its viewport can."""
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def open(self, page: str, fragment: str = "") -> float:
        """Returns how many milliseconds the page took to draw."""
        self.driver.get("about:blank")
        self.driver.get(f"{Path(page).resolve().as_uri()}#{fragment}")
        return self.wait_until_drawn()

    def wait_until_drawn(self) -> float:
        return float(self.driver.execute_async_script(WHEN_DRAWN))

    def evaluate(self, expression: str, *arguments: object) -> Any:
        return self.driver.execute_script(f"return {expression}", *arguments)

    def find(self, selector: str) -> WebElement:
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def save_picture(self, path: str, down_to: str) -> None:
        box = self.find(down_to).rect
        self.resize(WIDTH, int(box["y"] + box["height"]) + 10)
        self.driver.save_screenshot(path)


def main(arguments: list[str]) -> None:
    if (arguments[:1], len(arguments)) not in ((["time"], 2), (["picture"], 4)):
        sys.exit(__doc__)
    browser = Browser()
    try:
        if arguments[0] == "time":
            print(round(browser.open(arguments[1])))
        else:
            browser.open(arguments[1], arguments[2])
            browser.save_picture(arguments[3], "#flame")
    finally:
        browser.driver.quit()


if __name__ == "__main__":
    main(sys.argv[1:])

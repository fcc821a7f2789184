"""Starts `ibscope view`, and drives its page in headless Chromium."""

import http.client
import json
import os
import shutil
import subprocess
import time
from urllib.parse import parse_qs, urlencode, urlsplit

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from support import PROGRAM

PATIENCE = 90


def until(condition, what=""):
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            if result := condition():
                return result
        except StaleElementReferenceException:
            pass
        assert time.monotonic() < deadline, f"waited in vain for {what() if what else condition}"
        time.sleep(0.02)


class Server:
    def __init__(self, path, config, *flags):
        self.process = subprocess.Popen(
            [PROGRAM, "view", str(path), "--port", "0", "--no-browser", *map(str, flags)],
            stdout=subprocess.PIPE,
            text=True,
            env={**os.environ, "XDG_CONFIG_HOME": str(config)},
        )
        self.url = self.process.stdout.readline().strip()
        self.port = urlsplit(self.url).port
        self.token = parse_qs(urlsplit(self.url).query)["token"][0]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE) == 0

    def send(self, path, body=None, headers=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        headers = {"Content-Type": "application/json", **(headers or {})}
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        result = response.status, response.read().decode()
        connection.close()
        return result

    def get(self, route, status=200, **query):
        """The answer, once the index that it comes from is complete."""
        path = f"/api/{route}?{urlencode({**query, 'token': self.token})}"

        def ask():
            found, text = self.send(path)
            assert found == status, text
            answer = json.loads(text)
            return answer.get("status", {"done": True})["done"] and [answer]

        return until(ask)[0]

    def post(self, route, status=200, **body):
        found, text = self.send(f"/api/{route}?token={self.token}", json.dumps(body))
        assert found == status, text
        return json.loads(text)


class Page:
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in ("--headless", "--no-first-run"):
            options.add_argument(flag)
        for part in ("background-networking", "component-update", "sync", "gpu", "quic"):
            options.add_argument(f"--disable-{part}")
        options.add_argument("--disable-dev-shm-usage")
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        self.browser = webdriver.Chrome(
            service=Service(shutil.which("chromedriver")), options=options
        )
        self.run = self.browser.execute_script
        self.resize(1280, 720)

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    def open(self, url):
        self.browser.get("about:blank")
        self.browser.get(url)
        return self

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def find(self, selector, text=""):
        """The first such element that can be seen and has the text, once there is one."""
        script = """return [...document.querySelectorAll(arguments[0])].find(
            (one) => one.checkVisibility() && one.textContent.includes(arguments[1]))"""
        return until(
            lambda: self.run(script, selector, text),
            lambda: f"{selector} with {text!r} in:\n{self.run('return document.body.innerText')}",
        )

    def click(self, selector, text=""):
        until(lambda: self.find(selector, text).click() or True)

    def type(self, selector, *keys):
        self.find(selector).send_keys(Keys.CONTROL, "a", Keys.NULL, *keys)

    def press(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()

    def selected(self, frame):
        return self.find(f'#list .line[data-frame="{frame}"][aria-selected=true]')

    def frames(self, within="#list"):
        script = (
            "return [...document.querySelectorAll(arguments[0])].map((one) => +one.dataset.frame)"
        )
        return self.run(script, f"{within} .line")

    def crashes(self):
        """What the page has thrown or was refused, apart from requests that failed."""
        return [one for one in self.browser.get_log("browser") if one["source"] != "network"]

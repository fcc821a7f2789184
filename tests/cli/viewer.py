"""Starts `ibscope view`, and drives its page in headless Chromium."""

import contextlib
import http.client
import json
import os
import shutil
import subprocess
import time
from urllib.parse import parse_qs, urlencode, urlsplit

from selenium import webdriver
from selenium.common import exceptions
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select
from support import PROGRAM

PATIENCE = 90

# The page replaces elements as answers come in, so these mean "not yet".
NOT_YET = (
    exceptions.StaleElementReferenceException,
    exceptions.ElementClickInterceptedException,
    exceptions.ElementNotInteractableException,
)

# Runs before the page's own script, and counts its open requests and timers. The polling of a
# recording is left out, since that lasts as long as the run.
COUNT_WORK = """
const work = new Set(), [ask, start, stop] = [fetch, setTimeout, clearTimeout];
let isPolling = false;
window.fetch = async (url, options) => {
  const mine = {}, polls = url.startsWith("api/recording");
  work.add(mine);
  try {
    const response = await ask(url, options), text = await response.text();
    isPolling = polls;
    return Object.assign(response, { text: async () => text });
  } finally {
    start(() => (work.delete(mine), (isPolling = false)));
  }
};
window.setTimeout = (act, ms) => {
  const timer = start(() => (work.delete(timer), act()), ms);
  if (!isPolling) work.add(timer);
  return timer;
};
window.clearTimeout = (timer) => (work.delete(timer), stop(timer));
// A change of size is acted on in the frame after it, so two frames must pass without work.
window.whenSettled = (done, quiet = 0) =>
  quiet === 2 ? done() : requestAnimationFrame(() => whenSettled(done, work.size ? 0 : quiet + 1));
"""


def until(condition, what=""):
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            if result := condition():
                return result
        except NOT_YET:
            pass
        assert time.monotonic() < deadline, f"waited in vain for {what() if what else condition}"
        time.sleep(0.02)


class Server:
    def __init__(self, path, config, *flags, program=PROGRAM, **options):
        self.process = subprocess.Popen(
            [program, "view", str(path), "--port", "0", "--no-browser", *map(str, flags)],
            stdout=subprocess.PIPE,
            text=True,
            env={**os.environ, "XDG_CONFIG_HOME": str(config)},
            **options,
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


class Found:
    """An element by its description. Each use finds it anew, as the page may have replaced it."""

    def __init__(self, locate):
        self.locate = locate

    def use(self, action):
        return until(lambda: [action(self.locate())])[0]

    @property
    def text(self):
        return self.use(lambda element: element.text)

    def get_attribute(self, name):
        return self.use(lambda element: element.get_attribute(name))

    def send_keys(self, *keys):
        self.use(lambda element: element.send_keys(*keys))


class Page:
    """Each action and each look waits until the page has done all that the last action began."""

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
        self.browser.set_script_timeout(PATIENCE)
        self.prepare_tab()

    def prepare_tab(self):
        source = {"source": f"{{{COUNT_WORK}}}"}
        self.browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", source)
        self.resize(1280, 720)

    @contextlib.contextmanager
    def second_tab(self):
        first = self.browser.current_window_handle
        self.browser.switch_to.new_window("tab")
        try:
            self.prepare_tab()
            yield self
        finally:
            self.browser.close()
            self.browser.switch_to.window(first)

    def settle(self):
        self.browser.execute_async_script("(window.whenSettled ?? ((f) => f()))(arguments[0])")

    def run(self, script, *arguments):
        self.settle()
        return self.browser.execute_script(script, *arguments)

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    def open(self, url):
        self.settle()
        self.browser.get("about:blank")
        self.browser.get(url)
        return self

    def each(self, selector, expression):
        """A JavaScript expression of `one`, for all such elements at one moment."""
        script = f"return [...document.querySelectorAll(arguments[0])].map((one) => {expression})"
        return self.run(script, selector)

    def count(self, selector):
        return len(self.each(selector, "0"))

    def texts(self, selector):
        return self.each(selector, "one.textContent")

    def attributes(self, selector, name):
        return self.each(selector, f"one.getAttribute({json.dumps(name)})")

    def described(self, selector, text):
        script = """return [...document.querySelectorAll(arguments[0])].find(
            (one) => one.checkVisibility() && one.textContent.includes(arguments[1]))"""

        def lack():
            return f"{selector} with {text!r} in:\n{self.run('return document.body.innerText')}"

        return Found(lambda: until(lambda: self.run(script, selector, text), lack))

    def find(self, selector, text=""):
        """The first such element that can be seen and has the text, once there is one."""
        found = self.described(selector, text)
        found.locate()
        return found

    def click(self, selector, text=""):
        self.described(selector, text).use(lambda element: element.click())

    def type(self, selector, *keys):
        self.described(selector, "").send_keys(Keys.CONTROL, "a", Keys.NULL, *keys)

    def choose(self, selector, option):
        """Takes the option with that value, or else with that text."""

        def take(element):
            options = Select(element).options
            values = [one.get_attribute("value") for one in options]
            names = values if option in values else [one.text for one in options]
            options[names.index(option)].click()

        self.described(selector, "").use(take)

    def press(self, *keys):
        for key in keys:
            self.settle()
            webdriver.ActionChains(self.browser).send_keys(key).perform()

    def back(self):
        self.settle()
        self.browser.back()

    def selected(self, frame):
        return self.find(f'#list .line[data-frame="{frame}"][aria-selected=true]')

    def frames(self, within="#list"):
        return self.each(f"{within} .line", "+one.dataset.frame")

    def crashes(self):
        """What the page has thrown or was refused, apart from requests that failed."""
        return [one for one in self.browser.get_log("browser") if one["source"] != "network"]


@contextlib.contextmanager
def viewing(page, path, place=""):
    """The page on a trace that is read to its end. `place` is the part of the URL after the #."""
    with Server(path, path.parent / ".config") as server:
        page.open(f"{server.url}#file={path.name}&{place}").find("#summary[data-done=true]")
        try:
            yield server
        finally:
            page.open("about:blank")

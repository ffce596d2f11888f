"""Headless Chromium, and reading a page as its user sees it."""
import contextlib
import json
import os
import re
import shutil
import tempfile

import pytest

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
         "--disable-background-networking", "--disable-component-update", "--disable-sync",
         "--window-size=1360,900"]

VIEWS = ["Overview", "Waits", "Timeline", "Flame graph", "Functions", "Libraries", "Source",
         "Regions", "MPI", "Call paths", "Communication", "Ranks", "Threads", "Placement", "Memory",
         "Plugins", "Run"]

SCALES = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600, "%": 0.01, "": 1,
          "M": 1e6, "G": 1e9, "B": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}


def figure(text):
    """The first figure in a text, in seconds, bytes or parts of 1; None for n/a."""
    if text.strip() == "n/a":
        return None
    number, unit = re.search(r"([\d,]*\.?\d+) ?(%|[a-zA-Zµ]*)", text).groups()
    return float(number.replace(",", "")) * SCALES.get(unit, 1)


def shown_as(value):
    """Equals what three significant digits make of a value."""
    return None if value is None else pytest.approx(value, rel=0.006)


def share(frames, name):
    """Of the flame graph's width, for the widest frame of that name."""
    return max([width for found, _, width in frames if found == name], default=0)


class Browser:
    def __init__(self):
        webdriver = pytest.importorskip("selenium.webdriver", reason="needs python3-selenium")
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        chromedriver = shutil.which("chromedriver")
        if not chromium or not chromedriver:
            pytest.skip("needs chromium and chromedriver on PATH")
        self.profile = tempfile.mkdtemp(prefix="instr-chromium-")
        options = webdriver.ChromeOptions()
        options.binary_location = chromium
        for flag in [*FLAGS, f"--user-data-dir={self.profile}"]:
            options.add_argument(flag)
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = webdriver.Chrome(service=webdriver.chrome.service.Service(chromedriver),
                                       options=options)
        self.keys = webdriver.Keys
        self.script = self.driver.execute_script
        self.driver.get("about:blank")
        self.complaints()  # those of Chromium's own start page

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.driver.quit()
        shutil.rmtree(self.profile, ignore_errors=True)

    def open(self, path, fragment=""):
        self.driver.get("about:blank")
        self.complaints()
        self.address = path.as_uri()
        self.driver.get(f"{self.address}#{fragment}")
        self.settle()
        return self

    def back(self):
        self.driver.back()
        self.settle()

    def reload(self):
        self.driver.refresh()
        self.settle()

    @contextlib.contextmanager
    def width(self, pixels):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": pixels, "height": 768, "deviceScaleFactor": 1, "mobile": False})
        try:
            yield
        finally:
            self.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})

    def settle(self):
        """Waits until the view has been drawn and its canvases painted."""
        self.driver.execute_async_script(
            "setTimeout(() => requestAnimationFrame(() => requestAnimationFrame(arguments[0])))")

    def complaints(self):
        """Console messages, and requests for anything but the page, since the last call."""
        events = [json.loads(entry["message"])["message"]
                  for entry in self.driver.get_log("performance")]
        requests = [event["params"]["request"]["url"] for event in events
                    if event["method"] == "Network.requestWillBeSent"]
        own = (getattr(self, "address", "about:"), "data:")
        return ([entry["message"] for entry in self.driver.get_log("browser")] +
                [url for url in requests if not url.startswith(own)])

    def find(self, selector, text=""):
        """The first element that matches and holds the text."""
        found = self.script(
            "return [...document.querySelectorAll(arguments[0])]"
            ".find(node => node.textContent.includes(arguments[1]))", selector, text)
        assert found, f"no {selector} with {text!r} in:\n{self.text('body')}"
        return found

    def click(self, selector, text=""):
        self.find(selector, text).click()
        self.settle()

    def choose(self, label, value):
        self.click(f'select[name="{label}"] option[value="{value}"]')

    def press(self, *keys):
        self.driver.switch_to.active_element.send_keys(*keys)
        self.settle()

    def texts(self, selector):
        return self.script("return [...document.querySelectorAll(arguments[0])]"
                           ".map(node => node.innerText)", selector)

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def all_views(self):
        """Each view's text, by its title. Also checks what must hold in every view of every run."""
        seen = self.driver.execute_async_script("""(async () => {
            const seen = [];
            for (const {id, title} of views) {
              location.hash = `${id}?`;
              await new Promise(done => addEventListener('hashchange', done, {once: true}));
              await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
              seen.push([title, document.querySelector('#tabs [aria-current]').innerText,
                byId('view').innerText, document.documentElement.scrollWidth - innerWidth]);
            }
            arguments[0](seen);
          })()""")
        for title, current, text, overhang in seen:
            assert current == title and text.strip() and overhang <= 0, title
            for blemish in ["undefined", "NaN", "Infinity", "[object", "-0.0%"]:
                assert blemish not in text, title
        assert [title for title, *_ in seen if title != "Files"] == VIEWS
        assert self.complaints() == []
        return {title: text for title, _, text, _ in seen}

    def has_colour(self, name):
        """Whether the view's first canvas has a pixel in that colour of the theme."""
        return self.script("""const canvas = document.querySelector('canvas');
            const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');
            copy.drawImage(canvas, 0, 0);
            const {data} = copy.getImageData(0, 0, canvas.width, canvas.height);
            const bytes = new Uint8Array([...themeColour(arguments[0]), 255]);
            return new Uint32Array(data.buffer).includes(new Uint32Array(bytes.buffer)[0])""", name)

    def table(self, title):
        """The rows of the table under a heading, each as a dict of its cells' texts."""
        headings, *rows = self.script(
            "return [...arguments[0].parentNode.querySelector('table').rows]"
            ".map(row => [...row.cells].map(cell => cell.textContent))", self.find("h2", title))
        return [dict(zip(headings, row)) for row in rows]

    def frames(self):
        """The flame graph's frames, top to bottom: name, depth, and share of its width."""
        return self.script("""return [...document.querySelectorAll('.frame')].map(node =>
            [node.ariaLabel.replace(/, [^,]*$/, ''), node.offsetTop / FRAME_HEIGHT,
             node.getBoundingClientRect().width / node.parentNode.clientWidth])""")

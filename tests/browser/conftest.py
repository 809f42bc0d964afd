"""This module drives headless Chromium through its DevTools pipe. SCREENSHOTS names a folder for the pictures."""

import base64
import json
import os
import shutil
import subprocess
from itertools import count
from pathlib import Path

import pytest

OFFLINE = (
    *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"),
    *("--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
)
# Chromium reads commands from descriptor 3 and answers on 4. The time limit ends a test that waits in vain.
ON_STANDARD_STREAMS = ("timeout", "600", "sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh")
DESKTOP_WIDTH = 1200
WINDOW_HEIGHT = 800
MAX_PICTURE_HEIGHT = 2400


class Browser:
    """A browser has one tab."""

    def __init__(self, process):
        self._process = process
        self._ids = count(1)
        self._unread = b""
        self._session = {}
        self._loads = 0
        tab = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", **tab, flatten=True)
        self.send("Page.enable")

    def send(self, method, **params):
        command = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(command).encode() + b"\0")
        while (message := self._receive()).get("id") != command["id"]:
            pass
        assert "error" not in message, message
        return message["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            chunk = self._process.stdout.read(2**20)
            assert chunk, "Chromium has ended"
            self._unread += chunk
        text, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(text)
        if message.get("method") == "Page.loadEventFired":
            self._loads += 1
        return message

    def wait_for_load(self, action=lambda: None):
        before = self._loads
        action()
        while self._loads == before:
            self._receive()

    def open(self, url, width=DESKTOP_WIDTH):
        self.send(
            "Emulation.setDeviceMetricsOverride", width=width, height=WINDOW_HEIGHT, deviceScaleFactor=1, mobile=False
        )
        # Going to a blank page first makes this a load even if only the fragment changes.
        self.wait_for_load(lambda: self.send("Page.navigate", url="about:blank"))
        self.wait_for_load(lambda: self.send("Page.navigate", url=url))

    def evaluate(self, expression):
        reply = self.send("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    @property
    def text(self):
        """This is what a person can read on the page, with each run of white space as one space."""
        return " ".join(self.evaluate("document.body.innerText").split())

    def click(self, text):
        """Clicks the first visible link or button that has this text."""
        visible = "[...document.querySelectorAll('a, button')].filter(each => each.checkVisibility())"
        found = f"{visible}.find(each => each.textContent.includes({json.dumps(text)}))"
        self.wait_for_load(lambda: self.evaluate(f"{found}.dispatchEvent(new MouseEvent('click', {{bubbles: true}}))"))

    def keep_picture(self, name):
        if folder := os.environ.get("SCREENSHOTS"):
            width, height = self.evaluate("[innerWidth, Math.ceil(document.documentElement.offsetHeight)]")
            clip = {"x": 0, "y": 0, "width": width, "height": min(height, MAX_PICTURE_HEIGHT), "scale": 1}
            picture = self.send("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
            Path(folder).mkdir(parents=True, exist_ok=True)
            Path(folder, f"{name}.png").write_bytes(base64.b64decode(picture["data"]))


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert program, "Chromium is not on PATH"
    flags = ["--headless", "--remote-debugging-pipe", f"--user-data-dir={tmp_path_factory.mktemp('profile')}", *OFFLINE]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")  # Chromium refuses to run its sandbox as root, which a container usually is.
    command = [*ON_STANDARD_STREAMS, program, "--hide-scrollbars", *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        yield Browser(process)
        process.terminate()

"""Headless Chromium, driven over its debugging pipe."""

import base64
import json
import os
import select
import subprocess

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --remote-debugging-pipe"""


class Browser:
    def __init__(self, program, profile):
        flags = [*FLAGS.split(), f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        words = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", program, *flags, "about:blank"]
        self.process = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.unread, self.events, self.session = b"", [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in "Page", "Runtime", "Network", "Log":
            self.call(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], 120)[0], "chromium does not answer"
            piece = self.process.stdout.read(1 << 20)
            assert piece, "chromium has exited"
            self.unread += piece
        message, _, self.unread = self.unread.partition(b"\0")
        return json.loads(message)

    def call(self, method, **params):
        self.process.stdin.write(json.dumps({"id": 1, "method": method, "params": params, **self.session}).encode())
        self.process.stdin.write(b"\0")
        while "id" not in (message := self.receive()):
            self.events.append(message)
        return message["result"]

    def heard(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, path, fragment=""):
        self.load("Page.navigate", url=path.as_uri() + fragment)

    def load(self, method, **params):
        self.events.clear()
        self.call(method, **params)
        while not self.heard("Page.loadEventFired"):
            self.events.append(self.receive())
        self.value("viewer.then(() => null)")

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})].map((e) => e.textContent)")

    def press(self, *keys):
        for key in keys:
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=key if len(key) == 1 else "")

    def click(self, selector, text=""):
        """With the mouse, on the first match that has `text` in it."""
        x, y = self.value(f"""{{
            const matches = [...document.querySelectorAll({json.dumps(selector)})];
            const target = matches.find((e) => e.textContent.includes({json.dumps(text)}));
            target.scrollIntoView({{ block: "nearest" }});
            const box = target.getClientRects()[0];
            [box.x + Math.min(box.width / 2, 60), box.y + box.height / 2] }}""")
        for kind in "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def wait_for(self, condition):
        self.value(f"new Promise(function check(done) {{ ({condition}) ? done() : setTimeout(check, 10, done) }})")

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])

    def close(self):
        self.process.stdin.close()  # on which it exits
        try:
            self.process.wait(20)
        finally:
            self.process.kill()

"""--trace-html, driven in headless Chromium over its debugging pipe."""

import base64
import json
import os
import re
import select
import shutil
import subprocess

import programs
import pytest
from conftest import refold_opt
from test_trace import LOOP, SUM, chain, greedily, log_of, traced

import refold as ir
from refold.debugging.trace.page import TracePage
from refold.dialects import arith

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --remote-debugging-pipe --window-size=1400,800"""
MARKUP = "</script><img src=x onerror=window.ran=1><!-- $data ${x} &amp;"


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
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri() + fragment)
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

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])

    def close(self):
        self.process.stdin.close()  # on which it exits
        try:
            self.process.wait(20)
        finally:
            self.process.kill()


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    program = shutil.which("chromium") or pytest.skip("needs chromium on PATH")
    browser = Browser(program, tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def browser(chromium):
    """Fails the test if the page throws, breaks its own policy or fetches anything."""
    yield chromium
    assert chromium.heard("Runtime.exceptionThrown") + chromium.heard("Log.entryAdded") == []
    assert len(chromium.heard("Network.requestWillBeSent")) == 1


def write_page(folder, text, passes):
    page = TracePage(str(folder / "trace.html"))
    module = traced(text, passes, page)
    page.finish()
    return folder / "trace.html", module


def test_the_flag_writes_one_file_even_if_a_pass_fails(tmp_path):
    page = tmp_path / "trace.html"
    failing = "--canonicalize=max-iterations=1 test-convergence"
    assert refold_opt(failing, f"--trace-html={page}", text=SUM)[0] == 1
    assert list(tmp_path.iterdir()) == [page]
    assert "default-src 'none'" in page.read_text()
    assert not re.search(r"\b(src|href)=", page.read_text())


def test_a_page_that_cannot_be_written_is_an_error(tmp_path):
    status, _, errors = refold_opt("--cse", f"--trace-html={tmp_path}/missing/trace.html", text=SUM)
    assert status == 1
    assert "missing/trace.html: No such file or directory" in errors


def test_stepping_and_searching(browser, tmp_path):
    passes = "canonicalize,cse,convert-scf-to-cf"
    browser.open(write_page(tmp_path, LOOP.read_text(), passes)[0])
    logged = re.findall(r"^(#\d+ .*?) on ", log_of(LOOP.read_text(), passes), re.M)
    titles = []
    for _ in browser.texts(".step"):
        titles += browser.texts("#title")
        browser.press("j")
    assert [title for title in dict.fromkeys(titles) if title[0] == "#"] == logged
    assert browser.texts("#graph .block text:not(.ending)") == ["entry", "^bb1", "^bb2", "^bb3"]
    assert (len(browser.texts(".edge")), len(browser.texts(".edge.back"))) == (4, 1)

    browser.press("[", "[")
    assert browser.texts("#title") == ["cse"]
    browser.press("/", *"arith.cmpi", "Enter")
    assert browser.texts("#matches") == ["1 match"]
    assert browser.texts(".added .differs") == ["%true"]
    assert browser.texts(".edge.nested") == [""] * 3
    browser.press("Escape", "/", "#", "3", "ArrowUp")
    assert browser.texts("#title") == [logged[1]]


def test_each_op_that_cse_merges_is_a_step(browser, tmp_path):
    text = SUM.replace("%product =", "%again = arith.addi %x, %zero : i32\n%product =").replace(
        "%sum, %x", "%sum, %again"
    )
    browser.open(write_page(tmp_path, text, "cse")[0], "#1")
    assert browser.texts("#title") == ["#1 merge_repeated_ops"]
    assert browser.texts(".line.added") == ["+  %2 = arith.muli %0, %0 : i32"]


def test_replaying_ends_in_the_real_output_and_undoing_in_the_input(browser, tmp_path):
    text = programs.module(1, 3, 15)
    page, module = write_page(tmp_path, text, "canonicalize,inline,cse,convert-scf-to-cf,canonicalize")
    browser.open(page)
    for count, expected in ("steps.length", module), ("1", ir.parse(text)):
        shown = browser.value(
            f"viewer.then(({{timeline, steps}}) => (timeline.seek({count}), timeline.lines(steps[0].node)))"
        )
        assert str(ir.parse("\n".join(line["text"] for line in shown))) == str(expected)


def test_text_stays_text(browser, tmp_path):
    @ir.pattern
    def refuse(op: arith.MulI, rw: ir.Rewriter):
        rw.decline(MARKUP)

    refuse.name = MARKUP
    body = f'%product = arith.muli %sum, %x {{"{MARKUP}" = "{MARKUP}"}} : i32 loc("{MARKUP}":1:1)'
    body += f'\n"x.{MARKUP}"() ({{ "x.{MARKUP}"() : () -> () }}) : () -> ()'
    text = re.sub("%product = .*", lambda _: body, SUM).replace("@f", f'@"{MARKUP}"')
    browser.open(write_page(tmp_path, text, greedily(refuse))[0])
    browser.press("End")
    for selector in "#title", "#details", "#reason", ".line.noted", "option", ".step.declined .name":
        assert MARKUP in browser.texts(selector)[0]
    assert any(MARKUP in title for title in browser.texts("svg title"))
    assert browser.value("[window.ran, document.images.length, document.scripts.length]") == [None, 0, 2]
    browser.value("document.getElementById('declined').click()")
    assert browser.texts(".step.declined") == []


def test_ten_thousand_rewrites(browser, tmp_path):
    page, _ = write_page(tmp_path, chain(10_000), "canonicalize")
    assert page.stat().st_size < 1_500_000
    browser.open(page, "#5000")
    assert browser.texts("#title")[0].startswith("#5000 ")
    assert browser.texts(".line.added") == ["+  %5000 = arith.addi %arg0, %c0_i32 : i32"]
    assert browser.value("document.querySelectorAll('*').length") < 1000
    browser.value("document.querySelector('.fold').click()")
    assert 500 < len(browser.texts(".line")) < 520


def test_a_run_without_passes(browser, tmp_path):
    browser.open(write_page(tmp_path, SUM, "")[0])
    browser.press("j", "]", "End")
    assert browser.texts("#title") == ["No pass ran"]

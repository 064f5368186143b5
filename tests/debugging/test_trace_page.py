"""--trace-html, as it looks and acts in a browser."""

import io
import re
import shutil

import programs
import pytest
from browser import Browser
from conftest import refold_opt
from test_trace import LOOP, NEST, SUM, chain, greedily, log_of, traced

import refold as ir
from refold.checking.monitor.checker import RewriteChecker
from refold.debugging.trace.page import TracePage
from refold.dialects import arith, scf

MARKUP = "</script><img src=x onerror=window.ran=1><!-- $data ${x} &amp;"


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    program = shutil.which("chromium") or pytest.skip("needs chromium on PATH")
    browser = Browser(program, tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def browser(chromium):
    """Fails the test if the page throws, breaks its own policy or fetches anything."""
    chromium.resize(1400, 800)
    yield chromium
    assert chromium.heard("Runtime.exceptionThrown") + chromium.heard("Log.entryAdded") == []
    assert len(chromium.heard("Network.requestWillBeSent")) == 1


def write_page(folder, text, passes):
    page = TracePage(str(folder / "trace.html"))
    module = traced(text, passes, page)
    page.finish()
    return folder / "trace.html", module


def page_of_command(folder, text, *flags, status=0):
    assert refold_opt(*flags, f"--trace-html={folder}/trace.html", text=text)[0] == status
    return folder / "trace.html"


def failed_page(folder, text, passes, *instruments):
    page = TracePage(str(folder / "trace.html"))
    with pytest.raises((ir.DiagnosticError, KeyError)), page.noting_failure():
        traced(text, passes, page, *instruments)
    page.finish()
    return folder / "trace.html"


def await_title(browser, start):
    browser.wait_for(f"byId('title').textContent.startsWith({start!r})")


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
    browser.press("End", "k")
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
    browser.click(".fold")
    assert 500 < len(browser.texts(".line")) < 520
    browser.click("#unfold")
    assert len(browser.texts(".line")) == 4000
    assert len(browser.texts(".line.added")) == 1


def test_a_run_without_passes(browser, tmp_path):
    browser.open(write_page(tmp_path, SUM, "")[0])
    browser.press("j", "]", "End")
    assert browser.texts("#title") == ["No pass ran"]


def test_the_address_keeps_the_place(browser, tmp_path):
    browser.open(page_of_command(tmp_path, LOOP.read_text(), "--canonicalize", "--cse"))
    places = [browser.texts("#title")]
    for row in "decide_constant_if", "cse":
        browser.click(".step", row)
        places.append(browser.texts("#title"))
    assert places[1:] == [["#5 decide_constant_if"], ["cse"]]
    browser.load("Page.reload")
    assert browser.texts("#title") == places.pop()
    for (title,) in reversed(places):
        browser.value("history.back()")
        await_title(browser, title)
    entries = browser.value("history.length")
    browser.value("for (let n = 0; n < 21; n++) document.onkeydown(new KeyboardEvent('keydown', {key: 'jk'[n % 2]}))")
    browser.press("j", "j")
    browser.wait_for("location.hash === '#4'")
    assert browser.value("history.length") <= entries + 1


def test_an_address_that_names_no_step_says_so(browser, tmp_path):
    browser.open(page_of_command(tmp_path, SUM, "--canonicalize"), "#99")
    assert browser.texts("#title") == ["This trace has no #99"]
    assert browser.texts(".line, .block, [aria-selected=true]") == []
    browser.press("/", *"unused", "Enter")
    assert browser.texts("#title") == ["#2 erasing an unused op"]
    browser.value("location.hash = '#1'")  # which the search hides
    await_title(browser, "#1 ")
    assert browser.texts("[aria-selected=true] .number") == ["1"]


def test_a_wrong_rewrite_is_on_top_with_a_link(browser, tmp_path):
    @ir.pattern
    def drop(op: arith.AddI, rw: ir.Rewriter):
        rw.replace(op, op.lhs)

    text = SUM.replace("muli", "addi") + SUM.replace("@f", "@g").replace("muli", "addi")
    browser.open(failed_page(tmp_path, text, greedily(drop), RewriteChecker(io.StringIO())))
    (title,) = browser.texts("#title")
    assert browser.texts("#notices a") == [title]
    assert re.fullmatch(r"#\d drop", title)
    place = re.match(r"(\S+): error: drop .* changes the meaning", browser.texts("#notices summary")[0])[1]
    assert place in browser.texts("#details")[0]
    browser.press("Home")
    browser.click("#notices a")
    await_title(browser, title)


def test_a_cycle_links_to_its_last_rewrite(browser, tmp_path):
    @ir.pattern
    def spin(op: scf.If, rw: ir.Rewriter):
        rw.modified(op)

    browser.open(failed_page(tmp_path, LOOP.read_text(), greedily(spin)))
    assert "rewrites cycle: spin" in browser.texts("#notices .failure")[0]
    total = re.search(r"([\d,]+) rewrites", browser.texts("#summary")[0])[1].replace(",", "")
    assert browser.texts("#notices a") == browser.texts("#title") == [f"#{total} spin"]


def test_a_pattern_that_raises_is_named(browser, tmp_path):
    @ir.pattern
    def crash(op: arith.MulI, rw: ir.Rewriter):
        raise KeyError(MARKUP)

    browser.open(failed_page(tmp_path, SUM, greedily(crash)))
    assert browser.texts("#notices a") == ["crash, which failed"]
    assert MARKUP in browser.texts("#notices .failure")[0]
    assert browser.value("document.images.length") == 0


@pytest.mark.parametrize(
    ("text", "flags", "status", "notice"),
    [
        (SUM, ["--canonicalize", "--rewrite-limit=1"], 0, "--rewrite-limit=1 was reached at #1 "),
        (SUM, ["--canonicalize", "--rewrite-limit=0"], 0, "--rewrite-limit=0 was reachedAny"),
        (SUM, ["--canonicalize", "--rewrite-limit=9"], 0, "$"),
        (SUM, ["--canonicalize=max-iterations=1 test-convergence"], 1, "The run failed in the pass canonicalize"),
        (f"{SUM}\n// -----\nnonsense", ["--cse", "--split-input-file"], 1, "The run failed<stdin>:9:1: error"),
    ],
    ids=["limit", "limit of zero", "limit not reached", "pass", "parser"],
)
def test_the_command_tells_the_page_how_it_ended(browser, tmp_path, text, flags, status, notice):
    browser.open(page_of_command(tmp_path, text, *flags, status=status))
    assert re.match(notice, browser.texts("#notices")[0])


def test_an_op_of_the_final_ir_tells_where_it_came_from(browser, tmp_path):
    text = NEST.replace("-> i32 {\n    %inner", f"-> i32 {{ // {MARKUP}\n    %inner")
    browser.open(page_of_command(tmp_path, text, "--convert-scf-to-cf", "--convert-to-llvm"))
    browser.click(".step", "final IR")
    browser.click(".line", "llvm.icmp")
    source, lowered, made, given = browser.texts(".fact")
    assert source == "Source: <stdin>:5:12"
    assert browser.texts("#origin pre") == [text.split("\n")[4].strip()]
    assert re.fullmatch(r"Made by #\d+ \w+ \(refold/\S+\.py:\d+\) from arith.cmpi", lowered)
    assert re.fullmatch(r"That was made by #1 lower_for .* from scf.for", made)
    assert given == "That was in the input"
    browser.click("#origin a", "lower_for")
    await_title(browser, "#1 lower_for")
    browser.click(".line.added", "func.return")
    assert browser.texts(".fact")[1:] == ["It was in the input", "Changed by #1 lower_for"]


def test_the_op_that_was_asked_about_stays_in_view(browser, tmp_path):
    browser.resize(1000, 500)
    browser.open(page_of_command(tmp_path, NEST, "--convert-scf-to-cf", "--convert-to-llvm"))
    browser.press("End")
    browser.click(".line", "llvm.return")
    assert browser.value("""{
      const pane = byId("diff"), line = document.querySelector(".asked"), box = line.getBoundingClientRect();
      pane.scrollWidth > pane.clientWidth && line.contains(document.elementFromPoint(box.x + 60, box.bottom - 3)) }""")


def test_searching_for_a_function_finds_that_one_alone(browser, tmp_path):
    text = "".join(SUM.replace("@f", name) for name in ("@f1", "@f10", "@f11")) + "func.func private @f()"
    browser.open(page_of_command(tmp_path, text, "--canonicalize"))
    assert sorted(browser.texts(".rewrite .within")) == sorted(["@f1", "@f10", "@f11"] * 2)
    browser.press("/", *"@f")
    assert browser.texts("#matches") == ["0 matches"]
    browser.press("1")
    assert browser.texts(".step .within") == ["@f1"] * 2
    browser.press("0")
    assert browser.texts(".step .within") == ["@f10"] * 2
    browser.press("Escape", "End")
    browser.value("byId('function').selectedIndex = 2; byId('function').onchange()")
    assert "func.func @f11(" in browser.texts(".line")[0]


COLLISIONS = """{
  const edges = [...document.querySelectorAll(".edge")].map((edge) =>
    Array.from({ length: edge.getTotalLength() / 2 }, (_, step) => edge.getPointAtLength(2 * step)));
  const near = (one, other) => one.filter((p) => other.some((q) => Math.hypot(p.x - q.x, p.y - q.y) < 2)).length;
  const boxes = [...document.querySelectorAll("svg rect, svg .label")].map((box) => box.getBoundingClientRect());
  const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const pairs = (all) => all.flatMap((one, index) => all.slice(0, index).map((other) => [one, other]));
  [pairs(edges).filter((pair) => near(...pair) > 6).length, pairs(boxes).filter((pair) => overlap(...pair)).length]
}"""


def test_the_graph_of_loops_has_labels_room_and_zoom(browser, tmp_path):
    browser.open(page_of_command(tmp_path, NEST, "--convert-scf-to-cf"))
    browser.press("End")
    assert sorted(browser.texts("svg .label")) == ["false"] * 3 + ["loop"] * 2 + ["true"] * 3
    assert browser.value(COLLISIONS) == [0, 0]
    width = "document.querySelector('svg').getBoundingClientRect().width"
    browser.click("#enlarge")
    assert browser.value("byId('graph').clientWidth") > 1000
    before = browser.value(width)
    browser.click("#zoom-in")
    assert browser.value(width) == pytest.approx(before * 1.25, abs=1)
    browser.click("#zoom-fit")
    assert browser.value("byId('graph').scrollHeight - byId('graph').clientHeight") <= 1


def test_the_graph_of_a_switch_and_of_a_block_that_repeats_itself(browser, tmp_path):
    text = """func.func @f(%x: i32, %c: i1) {
      cf.switch %x : i32, [default: ^end, 7: ^spin, 9: ^spin]
    ^spin:
      cf.cond_br %c, ^spin, ^end
    ^end:
      return
    }"""
    browser.open(page_of_command(tmp_path, text, "--cse"))
    assert browser.texts("svg .label") == ["default", "case 7", "case 9", "true loop", "false"]
    assert browser.value(COLLISIONS) == [0, 0]


def test_a_phone_shows_the_diff_or_the_graph_at_full_width(browser, tmp_path):
    browser.resize(390, 800)
    browser.open(page_of_command(tmp_path, NEST, "--convert-scf-to-cf"))
    for pane in "diff", "graph":
        width, height = browser.value(f"[byId('{pane}').offsetWidth, byId('{pane}').offsetHeight]")
        assert (width, browser.value("document.documentElement.scrollWidth")) == (390, 390)
        assert height > 300
        browser.click("#enlarge")


def test_pages_are_even_and_passes_collapse(browser, tmp_path):
    browser.open(page_of_command(tmp_path, chain(200), "--canonicalize", "--cse"), "#10")
    numbers, heights = [], set()
    for key in "PageDown", "PageDown", "PageUp", "PageUp":
        browser.press(key)
        numbers += map(int, browser.texts("[aria-selected=true] .number"))
        heights.add(browser.value("document.querySelector('[aria-selected=true]').getBoundingClientRect().y"))
    page = browser.value("Math.floor(byId('list').clientHeight / 24) - 1")
    assert (numbers, len(heights)) == ([10 + page, 10 + 2 * page, 10 + page, 10], 1)
    browser.click("#diff")
    browser.press("PageDown")
    assert browser.texts("#title")[0].startswith("#10 ")

    browser.click("#collapse")
    assert browser.texts(".step .name") == ["input", "canonicalize", "cse", "final IR"]
    browser.click("#expand")
    assert len(browser.texts(".step.rewrite")) > 20
    browser.click(".step.pass .number")
    assert browser.texts(".step.rewrite") == []

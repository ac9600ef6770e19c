"""Opens reports in Chromium, and uses them as a reader would. Takes the faultline program."""

import json
import sys
import tempfile
import unittest
from pathlib import Path

from chromium import Browser
from subjects import STALE_READ, Pages

MARKUP = "</script><!--<img src=x onerror=document.title=1><script>document.title=2</script>"
NOISY_NODE = f"sleep 2; printf 'bad {MARKUP}\\033[J\\377\\n'; sleep 100\n"
NOISY_TARGET = """version: 1
nodes: {script: {count: 2, command: 'sh ${target}/node.sh'}}
faults: {allow: [process]}
events: {patterns: {rare: ^rare}}
oracles:
  errors: {bad: '^bad (?<why>.*)'}
  invariants: {only-once: {event: 'log:rare', at_most: 1}}
"""
# How many pixels of a canvas have exactly the colour of a variable in page.css.
PIXELS = """((canvas, name) => {
  const wanted = parseInt(colour(name).trim().slice(1), 16);
  const {data} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
  let count = 0;
  for (let i = 0; i < data.length; i += 4)
    count += (data[i] << 16 | data[i + 1] << 8 | data[i + 2]) === wanted;
  return count;
})(document.querySelector('%s'), '%s')"""
COUNT_STROKES = """window.strokes = 0;
for (const name of ['fillRect', 'fillText', 'stroke', 'fill']) {
  const real = CanvasRenderingContext2D.prototype[name];
  CanvasRenderingContext2D.prototype[name] = function(...all) {
    strokes++;
    real.apply(this, all);
  };
}"""

browser: Browser
pages: Pages


def pixels(selector: str, colour: str) -> int:
    return int(browser.value(PIXELS % (selector, colour)))


def width() -> float:
    return float(browser.value("runView.to - runView.from"))


class PageTest(unittest.TestCase):
    def tearDown(self) -> None:
        self.assertEqual(browser.errors, [])
        self.assertEqual(browser.requests, [browser.value("location.href")])
        self.assertEqual(browser.value(
            "[document.documentElement, byId('account')].map((e) => e.scrollWidth > e.clientWidth)"
        ), [False, False], "the page is wider than its window")

    def test_a_stale_read_opens_at_its_operations(self) -> None:
        browser.open(pages.report("raftkv", STALE_READ))
        self.assertIn("had already been replaced", browser.text("h1"))
        for part in "isolate leader", "isolated n", "under its lease", "faultline run raftkv":
            self.assertIn(part, browser.text("aside"))
        self.assertTrue(browser.value("runView.trace.culprits.every((e) => runView.shows(e))"))
        self.assertLess(width(), browser.value("runView.trace.times[runView.trace.count]") / 2)
        self.assertIn("ok: read", browser.text(".row.selected.culprit"))
        for colour in "alarm", "fault", "ok", "disk":
            self.assertGreater(pixels("#diagram", colour), 20, colour)

    def test_the_pointer_moves_the_diagram_and_the_list_follows(self) -> None:
        browser.open(pages.report("raftkv", STALE_READ))
        opened, start, row = width(), browser.value("runView.from"), browser.text(".row")
        browser.wheel("#diagram", -200)
        self.assertLess(width(), opened * 0.7)
        for _ in range(8):
            browser.drag(*browser.middle("#diagram"), -400)
        self.assertGreater(browser.value("runView.from"), start + opened)
        self.assertEqual(pixels("#diagram", "alarm"), 0)
        self.assertNotEqual(browser.text(".row"), row)
        shown = float(browser.text(".row:not(.outside)").split()[0]) * 1e9
        self.assertTrue(browser.value(f"runView.from <= {shown} && {shown} <= runView.to"))
        browser.click("#to-focus")
        self.assertEqual(browser.value("runView.from"), start)
        browser.click("#even")
        self.assertGreater(pixels("#diagram", "alarm"), 20)

    def test_a_click_in_the_diagram_selects_that_event(self) -> None:
        browser.open(pages.report("raftkv", STALE_READ))
        x, y = browser.value("""(() => {
          const canvas = byId('diagram'), box = canvas.getBoundingClientRect();
          const painting = new Painting(canvas, runView, new Layout(runView.trace));
          const write = runView.trace.culprits[1];
          return [box.x + painting.x(write) + 1, box.y + painting.y(write)];
        })()""")
        browser.drag(x, y, 0)
        self.assertEqual(browser.text(".row.selected .badge"), "2")
        self.assertRegex(browser.text("#detail"), "write|cas")

    def test_a_crash_shows_the_last_lines_and_they_can_be_searched(self) -> None:
        browser.open(pages.report("libraft", "targets/libraft/findings/configuration-rollback.txt"))
        self.assertIn("crashed", browser.text("h1"))
        self.assertIn("exits", browser.text(".row.selected"))
        self.assertIn("membership.c", browser.text("#rows"))
        browser.click("#search")
        browser.call("Input.insertText", text="MEMBERSHIP.c")
        rows = browser.value("[...byId('rows').children].map((row) => row.textContent)")
        self.assertTrue(rows and all("membership.c" in row for row in rows), rows)

    def test_the_model_has_states_and_its_objection(self) -> None:
        browser.open(pages.report("raftkv", "targets/raftkv/findings/vote-by-length.txt"))
        self.assertIn("one-entry-per-index", browser.text("h1"))
        browser.click("#model-links button")
        self.assertIn("is not allowed, because of model/", browser.text("#state .objection"))
        self.assertIn("term = <<", browser.text("#state"))
        at_objection = browser.text("#state")
        browser.click("#step-back")
        self.assertNotIn("is not allowed", browser.text("#state"))
        browser.click("#step-on")
        self.assertEqual(browser.text("#state"), at_objection)

    def test_a_pass_marks_nothing_and_fits_a_phone(self) -> None:
        browser.open(pages.report("raftkv", "targets/raftkv/reference.txt"), 400, 800)
        self.assertEqual(browser.text(".verdict"), "pass")
        self.assertEqual(pixels("#diagram", "alarm"), 0)
        self.assertGreater(pixels("#diagram", "ok"), 20)

    def test_the_work_for_a_long_run_is_bounded_by_the_screen(self) -> None:
        browser.open(pages.long_run())
        self.assertGreater(browser.value("runView.trace.count"), 100_000)
        self.assertLess(browser.value("document.querySelectorAll('*').length"), 1000)
        browser.value(COUNT_STROKES)
        for _ in range(12):
            browser.value("strokes = 0")
            browser.click("#zoom-in")
            self.assertIn(browser.value("strokes"), range(10, 25_000))

    def test_a_nodes_output_stays_text_and_an_idle_invariant_is_named(self) -> None:
        pages.write("node.sh", NOISY_NODE)
        target, out = pages.write("target.yaml", NOISY_TARGET), pages.folder / "noisy"
        pages.faultline("fuzz", target, "-o", out, "--stop-on-finding", "--no-shrink", status=1)
        browser.open(pages.report(out))
        self.assertRegex(browser.text("main"), r"Never reached: 1\s+only-once")
        for operands in [out], [target, pages.write("s.txt", f"# {MARKUP}\nseed 1\n")]:
            browser.open(pages.report(*operands))
            self.assertIn(MARKUP + "\\x1b[J\\xff", browser.text("#account"))
            self.assertEqual(browser.value("document.images.length"), 0)
            self.assertEqual(browser.value("document.querySelectorAll('script:not([id])').length"),
                             1)
            self.assertNotIn(browser.value("document.title"), ["1", "2"])
        self.assertIn(MARKUP, browser.text("#rows"))
        self.assertIn(MARKUP, browser.text("#detail"))

    def test_a_campaign(self) -> None:
        out = pages.folder / "campaign"
        pages.faultline("seeds", "raftkv", "-o", out / "seeds", "-n", "4", "--seed", "1")
        pages.faultline("encode", STALE_READ, "-o", out / "seeds" / "stale")
        pages.faultline("fuzz", "raftkv", "--set", "bug=lease-too-long", "-o", out, "--seed", "1",
                        "--runs", "20", "--no-shrink", status=1)
        status = json.loads(pages.faultline("status", out, "--json"))
        browser.open(pages.report(out))
        text = browser.text("main")
        self.assertIn(f"in {status['runs']:,} run", browser.text("h1"))
        self.assertTrue(status["assertions_reached"])
        for part in (status["findings"][0]["signature"], "Never reached",
                     *status["assertions_reached"], *status["assertions_unreached"]):
            self.assertIn(part, text)
        self.assertRegex(browser.text("table.faults"), r"isolate\s+[1-9]")
        for curve in ".chart.blocks", ".chart.states":
            self.assertGreater(pixels(curve, "accent"), 100)
        self.assertIn(f"in run {status['last_new']['block']['run']}", browser.text(".news"))
        unreached = status["code"]["unreached"]["functions"][0]["name"]
        self.assertEqual(browser.text(".functions code"), unreached)

        # A program chooses the names of its functions.
        markup, blocks = "<img src=x>", next((out / "blocks").iterdir())
        name = next(function["name"] for function in status["code"]["unreached"]["functions"]
                    if len(function["name"]) >= len(markup))
        blocks.write_bytes(blocks.read_bytes().replace(
            name.encode(), markup.ljust(len(name), "x").encode()))
        browser.open(pages.report(out), 400, 800)
        self.assertIn(markup, browser.value("byId('account').textContent"))
        self.assertEqual(browser.value("document.images.length"), 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        pages = Pages(sys.argv.pop(1), Path(scratch))
        browser = Browser(Path(scratch))
        try:
            unittest.main()
        finally:
            browser.close()

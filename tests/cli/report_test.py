"""report: what its pages say, that names stay text, and that the timeline works in a browser."""

import json
import re
import shutil
import subprocess
import unittest
from html.parser import HTMLParser
from pathlib import Path

from harness import ROOT, CommandTest
from inputs import pytorch_trace, system

LABELS = ("slow",)

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
MARKUP = "</script></template><img src=x>\"'&amp;{0}"
HALVED = ["run.json", "--bandwidth-scale", "0.5"]


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.elements = []
        self.text = ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.lasttag not in ("style", "script"):
            self.text += data

    def values(self, attribute):
        return [attributes[attribute] for _, attributes in self.elements if attribute in attributes]


def many_kernels(count):
    """Kernels of 1 us, 2 us apart, with names too long and too many for a page."""
    common = {"ph": "X", "cat": "kernel", "pid": 0, "tid": 7, "dur": 1, "args": {"device": 0, "stream": 7}}
    return json.dumps({"traceEvents": [common | {"name": f"{i}{'<' * 300}", "ts": 1 + 2 * i} for i in range(count)]})


class ReportTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("run.json", pytorch_trace())

    def report(self, *arguments):
        self.assertIn("Wrote out.html", self.linkcast("report", *arguments, "-o", "out.html").stdout)
        page = Page((self.folder / "out.html").read_text(encoding="utf-8"))
        self.assertEqual([tag for tag, _ in page.elements if tag in ("script", "img", "link")], ["script"])
        self.assertEqual([link for link in page.values("href") if link[1:] not in page.values("id")], [])
        self.assertNotRegex(page.text, r"\b(nan|inf)\b|[\x00-\x09\x0b-\x1f]")
        return page

    def assert_says(self, page, *phrases):
        for phrase in phrases:
            self.assertIn(phrase, page.text)

    def ranks(self, count):
        (self.folder / "ranks").mkdir()
        for rank in range(count):
            trace = (
                pytorch_trace().replace('"device": 0', f'"device": {rank}').replace('"pid": 1', f'"pid": {rank + 1}')
            )
            self.write(f"ranks/{rank}.json", trace)
        return "ranks/"

    def validation(self, real_time, status=0):
        return self.linkcast("validate", *HALVED, "--against", real_time, "--json", status=status).stdout


class SharedChanges(ReportTest):
    def test_the_curve_is_of_the_job_that_all_rows_share_as_in_a_sweep(self):
        for change, target in [
            ("--data-scale=100", "8s"),
            ("--gpu-cache=50%", "80ms"),
            ("--kernel-speed=0.1", "120ms"),
            ("--gpu=v100", "80ms"),
        ]:
            with self.subTest(change):
                asked = "sample:q6_scan", change, "--target", target
                swept = self.linkcast("sweep", *asked, "--vary=bandwidth=16GB/s,900GB/s").stdout
                floor = re.search(r"infinite +(\S+ \S+)", swept)[1]
                needed = re.search(r"Target: \S+ \S+ +(\S+ \S+)", swept)[1]
                page = self.report(*asked, "--to=gh200", "--to=pcie4-x16")
                self.assert_says(page, f"and leave {floor}.", f"The target needs {needed}.", f"{floor}, 90% range")

    def test_so_is_the_verdict(self):
        asked = ROOT / "tests/accuracy/recordings/loaders/spectrograms.workers2.lct", "--pinned", "--loader-workers=16"
        verdict = self.answer("analyze", *asked)["verdict"]["text"]
        self.assert_says(self.report(*asked), f"As changed here (pinned, loader workers 16): {verdict}")

    def test_nvlink_is_that_of_the_chosen_machine(self):
        page = self.report("sample:resnet_loader", "--ranks=8", "--to=dgx-a100", "--to=dgx-b200")
        self.assert_says(page, "Choose dgx-b200", "This is for dgx-b200", "This is for the recording machine")
        self.assertNotIn("This is for dgx-a100", page.text)

    def test_the_page_says_when_the_cpu_decides_the_ranking(self):
        starved = ROOT / "tests/accuracy/recordings/loaders/text_tokens.workers2.lct"
        self.assert_says(self.report(starved), "The CPU sets the pace")
        self.assertNotIn("The CPU sets the pace", self.report("sample:q6_scan").text)


class Pages(ReportTest):
    def test_a_run_has_the_figures_of_predict(self):
        predicted = self.linkcast("predict", *HALVED).stdout
        time, bounds = re.search(r"scaled +(\S+ ms) +(\S+ ms to \S+ ms)", predicted).groups()
        page = self.report(*HALVED)
        self.assert_says(
            page, "Bound by the link", "took 15.1 ms", "5.001 GB/s scaled", f"{time}90% range{bounds}", "0.60×"
        )

    def test_without_a_what_if_common_links_are_compared(self):
        page = self.report("run.json")
        self.assertEqual(len(page.values("data-length")), 4)
        self.assert_says(page, "pcie4-x16", "pcie5-x16", "370.1 GB/s published")

    def test_a_rate_that_the_trace_does_not_show_is_assumed(self):
        page = self.report(self.write("pageable.json", pytorch_trace(memory="Pageable")), "--pinned")
        self.assertRegex(page.text, r"Recording machine, no profiler[\d.]+ GB/s assumed")

    def test_with_pinning_the_whole_page_is_about_the_pinned_run(self):
        run = self.write("pageable.json", pytorch_trace(50_000, "Pageable")), "--from", self.write("box.yaml", system())
        for targets in ([], ["--to", "gh200"]):
            page = self.report(*run, "--pinned", *targets)
            self.assert_says(
                page, "As changed here (pinned): Bound by the link", "the same machine, pinned", "gh200, pinned"
            )
            # Its link's own figure, where the pageable one is assumed.
            self.assert_says(page, "gh200, pinned (published)")
            self.assert_close(float(re.search(r"([\d.]+) GB/s gives 95% of the gain", page.text)[1]), 200, 0.02)

    def enough(self, upload_us):
        page = self.report(self.write("run.json", pytorch_trace(upload_us)), "--pinned")
        rate, goal = re.search(r"([\d.]+) GB/s gives 95% of the (\w+)", page.text).groups()
        return float(rate), goal

    def test_enough_bandwidth_is_the_knee_unless_there_is_little_to_gain(self):
        # Of an upload of 10 ms, 0.5 ms may stay: 100 MB in that time is 200 GB/s.
        rate, goal = self.enough(10_000)
        self.assertEqual(goal, "gain")
        self.assert_close(rate, 200, 0.02)
        # 5.1 ms / 95% leaves the upload 268 us, where it took 100.
        rate, goal = self.enough(100)
        self.assertEqual(goal, "speed")
        self.assert_close(rate, 373, 0.02)

    def test_a_run_without_copies_needs_no_link(self):
        page = self.report(self.write("kernels.json", many_kernels(3)))
        self.assert_says(page, "Almost any link gives", "No gain found", "No change saves", "Read the")

    def test_the_advice_is_that_of_advise(self):
        trace = self.write("pageable.json", pytorch_trace(40_000, memory="Pageable"))
        advice = self.answer("advise", trace)
        page = self.report(trace, "--to", "gh200")
        pin = next(suggestion for suggestion in advice["suggestions"] if suggestion["remedy"] == "pin")
        self.assert_says(page, pin["title"], pin["caveat"], f"{pin['speedup']:.2f}×", 'cudaMemcpyAsync in "load"')
        self.assert_says(page, f"Without a new link{advice['suggestions'][0]['speedup']:.2f}× as fast")
        self.assert_says(page, f"infinitely fast link{advice['ceiling']['speedup']:.2f}× as fast")
        # That machine's gain comes from its host, and the page must not leave it looking like the link's.
        self.assert_says(page, "assumed pageable upload bandwidth of gh200", "A row beats the infinitely fast link")
        self.assertNotIn("A row beats", self.report(*HALVED).text)

    def test_a_folder_of_ranks_is_one_run(self):
        page = self.report(self.ranks(3), "--pinned")
        self.assert_says(page, "linkcast ranks\n", "on 3 GPUs", "The other GPUs", "GPU 2 uploads")

    def test_names_stay_text(self):
        trace = pytorch_trace(range_name=MARKUP).replace('"gemm"', json.dumps(MARKUP + "\x1b[2J"))
        self.write("<img>.json", trace.encode().replace(b"compute", b"comp\xffute"))
        box = self.write("box.yaml", system().replace("name: box", "name: " + json.dumps("box" + MARKUP)))
        self.assert_says(self.report("<img>.json", "--to", box), "<img>.json", MARKUP + "?[2J", "box" + MARKUP)
        self.assert_says(self.report(box), "box" + MARKUP)
        validation = json.loads(self.validation("25ms")) | {"change": MARKUP, "warnings": {MARKUP: 1}}
        self.assert_says(self.report(self.write("v.json", json.dumps(validation))), MARKUP + ".", MARKUP + " (1)")

    def test_what_is_too_fine_is_merged_and_nothing_is_lost(self):
        page = self.report(self.write("many.json", many_kernels(3000)), "--pinned")
        self.assertLess((self.folder / "out.html").stat().st_size, 5_000_000)
        self.assert_says(page, "are merged")
        slices = [[int(field) for field in text.split(",")] for text in page.values("data-slices")[1].split(";")[:-1]]
        counts, busy_times = zip(*(fields[6:] or [1, fields[1]] for fields in slices), strict=True)
        self.assertLess(len(slices), 3000)
        self.assertEqual((sum(counts), sum(busy_times)), (3000, 3000 * 1000))

    def test_a_system_gives_each_figure_with_its_origin(self):
        self.assert_says(
            self.report(self.write("box.yaml", system(12))), "12 GB/s to the GPU and 12 GB/s back measured", "4 us"
        )
        self.assert_says(self.report("DGX-B200"), "GB/s back assumed", "nvswitch")

    def test_a_validation_opens_however_it_was_saved(self):
        text = self.validation("25ms")
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            page = self.report(self.write("v.json", text.replace("\n", "\r\n").encode(encoding)))
            self.assertRegex(page.text, r"Pass: the prediction is off by \+0\.[34]%")
            self.assert_says(page, "bandwidth x0.5", "-39.6%")

    def test_several_validations_are_summed_up(self):
        files = self.write("a.json", self.validation("25ms")), self.write("b.json", self.validation("20ms", status=1))
        self.assertRegex(
            self.report(*files).text, r"by 12\.9% on average, and by 25\.[45]% at worst\nPassed: 1. Failed: 1."
        )

    def test_bad_input_is_refused_and_an_older_report_stays(self):
        self.write("out.html", "older")
        good = self.validation("25ms")
        edited = json.loads(good)
        for arguments, words in [
            (["missing.lct"], "missing.lct"),
            (["run.json", self.write("box.yaml", system())], "--from"),
            (["box.yaml", "--to", "gh200"], "no run to replay"),
            (["run.json", "--data-on", "numa1"], "topology"),
            ([self.write("cut.json", good[:-20])], "cut short"),
            ([self.write("log.json", "$ linkcast validate\n" + good)], "line 1"),
            ([self.write("type.json", json.dumps(edited | {"runs_ns": ["25ms"]}))], "runs_ns"),
            ([self.write("zero.json", json.dumps(edited | {"measured_ns": 0}))], "measured_ns"),
            ([self.write("false.json", json.dumps(edited | {"measured_ns": 1000}))], "verdict"),
        ]:
            with self.subTest(arguments):
                self.assert_refused(["report", *arguments, "-o", "out.html"], words)
        self.assertEqual((self.folder / "out.html").read_text(), "older")
        self.assert_refused(["report", "run.json", "-o", "box.yaml"], ".html")


@unittest.skipUnless(CHROMIUM, "Chromium is not installed")
class Browser(ReportTest):
    def probe(self):
        probe = Path(__file__).with_name("report_probe.js").read_text()
        path = self.folder / "out.html"
        path.write_bytes(path.read_bytes().replace(b"</body>", f"<script>{probe}</script></body>".encode()))
        # The sandbox does not start for root or in most containers. No host name resolves, so nothing is fetched.
        options = ["--headless", "--no-sandbox", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND"]
        options += ["--enable-logging=stderr", "--window-size=500,900", f"--user-data-dir={self.folder}/profile"]
        result = subprocess.run(
            [CHROMIUM, *options, "--dump-dom", path.as_uri()], capture_output=True, encoding="utf-8", check=True
        )
        self.assertNotIn("CONSOLE", result.stderr)
        return json.loads(Page(result.stdout).values("data-seen")[0])

    def test_a_system_fits_on_a_phone(self):
        self.report("h100-pcie5")
        self.assertFalse(self.probe()["overflows"])

    def test_the_timeline_draws_zooms_and_explains(self):
        self.write("run.json", pytorch_trace().replace('"gemm"', json.dumps(MARKUP)))
        self.report(*HALVED)
        seen = self.probe()

        # The predicted run takes 25.1 ms: an upload of 20 ms, then a kernel of 5 ms.
        self.assertRegex(seen["upload"], r"Upload\n20 ms, .* 95.37 MiB · 5 GB/s · on the critical path")
        self.assertEqual(seen["kernel"].split(",")[0], MARKUP + "\n5 ms")
        self.assertEqual((seen["gap"], seen["colour"], seen["overflows"]), (None, [0xD5, 0x5E, 0, 255], False))
        for view, expected in {"whole": (0, 1), "zoomed": (0.25, 0.75), "dragged": (0.5, 1), "wheeled": (0, 1)}.items():
            for end, share in zip(seen[view].split(" to "), expected, strict=True):
                self.assertAlmostEqual(float(end.removesuffix(" ms")), 25.1 * share, delta=0.05, msg=view)

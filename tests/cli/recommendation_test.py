"""The top of a run's report: which machine it recommends, and what it leaves open. All prices are made up."""

import re
import subprocess
import unittest

from harness import ROOT
from inputs import system
from jobs import A100, LARGE, Job
from report_test import CHROMIUM, Page, ReportTest

LABELS = ("slow",)
ON_H100 = ROOT / "tests/fixtures/other_gpu/sort_and_join.h100.json.gz"


class Choice(ReportTest):
    """The run uploads for 10 ms at 10 GB/s, and computes for 5: on `slow` it takes 25 ms, on `fast` 10, on `top` 6."""

    def setUp(self):
        super().setUp()
        for name, rate in {"box": 10, "slow": 5, "fast": 20, "twin": 20, "near": 21, "top": 100}.items():
            self.write(f"{name}.yaml", system(rate).replace("name: box", f"name: {name}"))

    def first_sheet(self, *arguments):
        self.report(*arguments)
        source = (self.folder / "out.html").read_text(encoding="utf-8")
        return Page(source[source.index("<body>") : source.index('<section class="evidence">')])

    def choice(self, machines, *options, **prices):
        if prices:
            rows = "".join(f"{name},{price}\n" for name, price in prices.items())
            options += ("--prices", self.write("p.csv", "system,price_per_hour\n" + rows))
        targets = [f"--to={name}.yaml" for name in machines.split()]
        return self.first_sheet("run.json", "--from=box.yaml", *targets, *options)

    def test_without_prices_the_fastest_wins(self):
        page = self.choice("slow fast top")
        self.assert_says(page, "Choose top: it is the fastest, at 2.48×", "No prices were compared")
        self.assertNotIn("told apart", page.text)
        self.assertIn("svg", [tag for tag, _ in page.elements])

    def test_the_recording_machine_stays_unless_another_is_clearly_better(self):
        self.assert_says(self.choice("slow"), "Keep box: none of these is clearly faster")
        self.assert_says(self.choice("fast", box=3600, fast=3600 * 1.48), "Keep box", "fast cannot be told apart")

    def test_with_prices_the_cheapest_run_wins_and_not_the_cheapest_hour(self):
        page = self.choice("slow fast top", slow=1800, fast=3600, top=36000)
        self.assertRegex(page.text, r"Choose fast: at 0\.010\d a run, it is the cheapest machine\.")
        self.assertRegex(page.text, r"The fastest, top, is 1\.6\d× as fast for 6\.0\d× the price")
        self.assert_says(page, "No price is listed for box", "Price of the run")

    def test_a_target_rules_machines_out(self):
        prices = {"slow": 1, "fast": 10, "top": 100}
        self.assert_says(self.choice("slow fast top", "--target=1s", **prices), "Choose slow")
        self.assert_says(self.choice("slow fast top", "--target=12ms", **prices), "Choose fast", "safely meets")
        self.assert_says(self.choice("slow fast top", "--target=12ms"), "Choose fast", "no faster machine is needed")
        self.assert_says(self.choice("fast top", "--target=1s"), "Keep box: it meets the target of 1 s")
        self.assert_says(self.choice("fast top", "--target=1ms"), "No machine here meets", "the closest is top")

    def test_a_target_inside_a_range_is_an_open_question(self):
        self.assert_says(self.choice("fast", "--target=10.15ms"), "probably meets", "The target lies within the range")
        page = self.choice("fast top", "--target=10.15ms", fast=1, top=100)
        self.assert_says(page, "Choose top", "fast would be cheaper, but may miss the target", "To settle it")

    def test_close_machines_cannot_be_told_apart(self):
        self.assert_says(self.choice("fast twin"), "twin cannot be told apart from fast", "choose by price")
        page = self.choice("fast near")
        self.assert_says(page, "probably the fastest", "fast cannot be told apart from near", "To settle it")
        # Equal machines differ by their prices alone, however wide their ranges are.
        page = self.choice("fast twin", fast=10, twin=9.8)
        self.assert_says(page, "Choose twin")
        self.assertNotIn("told apart", page.text)

    def test_the_evidence_says_what_bandwidth_the_target_needs(self):
        # 5.1 ms are not the upload's, which leaves 4 ms for 100 MB.
        text = self.report("run.json", "--from=box.yaml", "--target=9.1ms").text
        self.assert_close(float(re.search(r"The target needs ([\d.]+) GB/s", text)[1]), 25, 0.02)

    def test_a_target_can_be_for_a_step(self):
        page = self.first_sheet("sample:q6_scan", "--to=pcie4-x16", "--to=gh200", "--target=5ms/step")
        self.assert_says(page, "Choose gh200: it meets the target of 5 ms a step")
        for target, words in (("5ms/step", "no steps"), ("5", "--target")):
            self.assert_refused(["report", "run.json", "--target", target, "-o", "out.html"], words)

    def test_default_machines_come_with_both_gpus(self):
        self.assert_says(self.first_sheet("sample:q6_scan"), "with its GH200", "With your GPU")

    def test_a_price_list_names_the_machines(self):
        prices = self.write("p.csv", "system,price_per_hour\npcie3-x16,1\np5.48xlarge,50\ndgx-h10,1\n")
        page = self.first_sheet("run.json", "--prices", prices)
        self.assert_says(page, "aws-p5", "In the price list, but not compared: dgx-h10.")
        self.assertNotIn("gh200", page.text)
        # The trace does not name its GPU.
        self.assert_says(page, "By the links alone, choose pcie3-x16", "GPUs were not compared")

    def test_a_bare_link_is_not_ranked_among_machines_with_gpus(self):
        prices = "--prices", self.write("p.csv", "system,price_per_hour\npcie5-x16,1\ndgx-h100,30\ng6e.12xlarge,9\n")
        page = self.first_sheet(ON_H100, *prices)
        self.assert_says(page, "Choose dgx-h100", "pcie5-x16. A link without a GPU", "g6e.12xlarge. linkcast ships no")
        asked = self.linkcast("predict", ON_H100, "--quick", "--to=pcie5-x16", *prices).stdout
        self.assertIn("its price is taken to include the H100", asked)

    def test_a_machine_is_chosen_as_it_is_sold(self):
        prices = "--prices", self.write("p.csv", "system,price_per_hour\nrtx4090x8,1\ndgx-h100,30\ndgx-b200,90\n")
        page = self.first_sheet(ON_H100, *prices)
        self.assert_says(page, "Choose rtx4090x8, if the job fits in 24 GiB", "The best that surely fits is dgx-h100.")
        page = self.first_sheet(ON_H100, *prices, "--gpu=b200")
        self.assert_says(page, "Choose dgx-b200", "not compared: dgx-h100 and rtx4090x8")
        page = self.first_sheet(ON_H100, *prices, "--gpu=b200", "--to=rtx4090x8")
        self.assert_says(page, "rtx4090x8 is sold with the RTX 4090, but timed with the B200")

    def test_added_ranks_are_compared_on_servers_which_are_counted(self):
        ranks = ON_H100, "--ranks=16", "--gradient-bytes=100MB"
        self.assert_says(self.first_sheet(*ranks), "Choose 2 × dgx-b200", "2 × pcie5-8gpu")
        self.assert_says(self.first_sheet(*ranks, "--to=dgx-h100"), "Only one machine was simulated: 2 × dgx-h100")

    def test_ranks_without_a_trace_are_counted(self):
        job = Job(16)
        job.compute(1000)
        job.collective("allreduce", LARGE, 20_000)
        self.assert_says(self.first_sheet(job.save(self.folder / "job", [0]), *A100), "on 16 GPUs (1 of them traced)")

    @unittest.skipUnless(CHROMIUM, "Chromium is not installed")
    def test_it_prints_on_one_sheet(self):
        prices = {"slow": 1, "fast": 10, "twin": 10, "near": 10.2, "top": 17, "gh200": 30, "ac922": 30}
        page = self.choice("slow fast twin near top", "--to=gh200", "--to=ac922", "--target=25ms", **prices)
        self.assert_says(page, "may miss the target", "cannot be told apart")
        path = self.folder / "out.html"
        path.write_bytes(path.read_bytes().replace(b"</style>", b"section, footer { display: none; }</style>"))
        options = ["--headless", "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND", "--print-to-pdf=out.pdf"]
        command = [CHROMIUM, *options, f"--user-data-dir={self.folder}/profile", path.as_uri()]
        subprocess.run(command, cwd=self.folder, capture_output=True, check=True)
        self.assertEqual(len(re.findall(rb"/Type /Page\b", (self.folder / "out.pdf").read_bytes())), 1)

"""A larger data set, and a share of it cached on the GPU, as users ask for them."""

from harness import ROOT, CommandTest
from inputs import pytorch_trace

LABELS = ("slow",)

SCAN = ROOT / "traces/samples/q6_scan.lct"


class Data(CommandTest):
    def test_options_scenarios_and_sweeps_agree(self):
        answer = self.answer("predict", SCAN, "--data-scale", "10", "--gpu-cache", "25%", "--data-range", "pass")
        self.assertEqual(answer["what_if"], {"data_scale": 10, "gpu_cache": "25%", "data_range": "pass"})
        self.assertIn("adds chunks to the 24 loops that read all 12 GiB in chunks", answer["assumptions"][0])
        self.assertIn("in place of 12 GiB", " ".join(answer["notes"]))

        text = "format: 1\nscenarios:\n  - {name: big, data_scale: 10, gpu_cache: 25%, data_range: pass}\n"
        scenario = self.answer("predict", SCAN, "--scenario", self.write("big.yaml", text))
        self.assertEqual(scenario["predicted_ns"], answer["predicted_ns"])
        points = self.answer("sweep", SCAN, "--vary", "data_scale=1,10", "--vary", "gpu_cache=0%,25%")["points"]
        self.assertEqual(points[0]["predicted_ns"], answer["baseline_ns"])
        self.assertEqual(points[-1]["predicted_ns"], answer["predicted_ns"])

    def test_a_sweep_and_a_report_give_the_share_that_fits(self):
        # 12 GiB a hundred times over, of which an H100 holds 80 GiB.
        large = SCAN, "--data-scale=100", "--gpu-cache=50%"
        swept = self.answer("sweep", *large, "--vary=kernel_speed=1,2")
        share = swept["points"][0]["cached_share"]
        self.assert_close(share, 80 / 1200, 0.02)
        label = f"{share:.1%} cached"
        self.assertIn(label, swept["fixed"])
        self.assertIn(label, swept["needs"][0]["what_if"])
        text = self.linkcast("sweep", SCAN, "--gpu-cache=50%", "--vary=data_scale=1,100").stdout
        self.assertRegex(text, rf"1 +as asked .*\n +100 +{share:.1%} ")
        self.linkcast("report", *large, "-o", "run.html")
        page = (self.folder / "run.html").read_text()
        self.assertIn(label, page)
        self.assertNotIn("50% cached", page)

    def test_what_cannot_be_answered_is_refused(self):
        one_copy = self.write("run.json", pytorch_trace())
        self.assert_refused(["predict", one_copy, "--data-scale", "10"], "no loop streams data")
        self.assert_refused(["predict", SCAN, "--data-scale", "0.5"], "1 to 1e6")
        self.assert_refused(["predict", SCAN, "--gpu-cache", "120%"], "0% to 100%")
        self.assert_refused(["predict", SCAN, "--data-range", "pass"], "--data-scale or --gpu-cache")
        self.assert_refused(["predict", SCAN, "--data-scale", "2", "--data-range", "pas"], "'pass'")
        self.assert_refused(["analyze", SCAN, "--gpu-cache", "50%"], "no timeline")
        self.assert_refused(["convert", SCAN, "--data-scale", "2", "-o", "run.pftrace"], "no timeline")
        self.assertFalse((self.folder / "run.pftrace").exists())

    def test_a_report_has_the_time_and_draws_only_the_recording(self):
        self.linkcast("report", SCAN, "--data-scale", "10", "-o", "run.html")
        page = (self.folder / "run.html").read_text()
        self.assertIn("data x10", page)
        self.assertIn("have no timeline", page)

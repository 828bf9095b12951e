"""predict and systems on good input."""

from harness import CommandTest
from inputs import pytorch_trace, system

LABELS = ("slow",)

MS = 1_000_000
TIMES = ("measured_ns", "replayed_ns", "baseline_ns", "predicted_ns", "predicted_low_ns", "predicted_high_ns")


class Predict(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("run.json", pytorch_trace())
        self.write("box.yaml", system(10))

    def predict(self, *arguments):
        return self.answer("predict", "run.json", *arguments)

    def gain_ns(self, *arguments):
        answer = self.predict(*arguments)
        return answer["baseline_ns"] - answer["predicted_ns"]

    def test_the_fixed_fields(self):
        answer = self.predict("--bandwidth-scale", "2")
        for field in TIMES:
            self.assertIsInstance(answer[field], int, field)
        self.assertEqual(answer["measured_ns"], 15_100_000)
        self.assert_close(answer["replayed_ns"], 15_100_000, 0.001)
        self.assertLessEqual(answer["baseline_ns"], answer["replayed_ns"])
        self.assertLessEqual(answer["predicted_low_ns"], answer["predicted_ns"])
        self.assertLessEqual(answer["predicted_ns"], answer["predicted_high_ns"])
        self.assertTrue(answer["speedup_low"] <= answer["speedup"] <= answer["speedup_high"])
        self.assertAlmostEqual(answer["speedup"], answer["baseline_ns"] / answer["predicted_ns"])
        self.assertIsInstance(answer["warnings"], dict)

    def test_no_change_is_a_speedup_of_exactly_one(self):
        unchanged = [], ["--from", "gh200"], ["--bandwidth-scale", "1"], ["--from", "box.yaml", "--to", "box.yaml"]
        for trace in ["run.json", "sample:q6_scan", "sample:resnet_loader"]:
            for what_if in unchanged:
                with self.subTest(trace=trace, what_if=what_if):
                    answer = self.answer("predict", trace, *what_if)
                    self.assertEqual(answer["predicted_ns"], answer["baseline_ns"])
                    self.assertEqual(answer["speedup"], 1)

    def test_bandwidth_scales_the_upload_and_not_the_kernel(self):
        self.assert_close(self.gain_ns("--bandwidth-scale", "2"), 5 * MS, 0.005)
        self.assert_close(-self.gain_ns("--bandwidth-scale", "0.25"), 30 * MS, 0.005)

    def test_a_file_with_scaled_bandwidth_agrees_with_the_option(self):
        for scale in (0.5, 4):
            with self.subTest(scale):
                by_file = self.predict("--from", "box.yaml", "--to", self.write("new.yaml", system(10 * scale)))
                by_option = self.predict("--from", "box.yaml", "--bandwidth-scale", str(scale))
                self.assert_close(by_file["predicted_ns"], by_option["predicted_ns"], 0.005)
                self.assert_close(by_file["predicted_ns"], (5.1 + 10 / scale) * MS, 0.01)

    def test_a_range_is_predicted_alone(self):
        self.assert_close(self.predict("--range", "load", "--bandwidth-scale", "2")["speedup"], 2, 0.01)
        self.assert_close(self.predict("--range", "compute", "--bandwidth-scale", "2")["speedup"], 1, 0.001)

    def test_pinning_moves_a_pageable_upload_to_the_pinned_rate(self):
        self.assertEqual(self.gain_ns("--from", "box.yaml", "--pinned"), 0)
        self.write("run.json", pytorch_trace(upload_us=50_000, memory="Pageable"))
        self.assert_close(self.gain_ns("--from", "box.yaml", "--pinned"), 50 * MS - 10 * MS, 0.01)

    def test_the_table_has_a_row_for_each_target_and_names_the_assumed_source(self):
        table = self.linkcast("predict", "run.json", "--to", "pcie3-x16", "--to", "gh200").stdout
        self.assertRegex(table, r"\npcie3-x16 .* ms .*x +1\.\d\d to 1\.\d\d\ngh200 .* ms .*x +\S+ to \S+\n")
        self.assertRegex(table, f"Recorded .*{self.predict()['from']}")


class Systems(CommandTest):
    def test_each_listed_system_can_be_saved_and_used_as_a_file(self):
        trace = self.write("run.json", pytorch_trace())
        names = {entry["name"] for entry in self.answer("systems")["systems"]}
        self.assertLessEqual({"ac922", "gh200", "h100-pcie5", "pcie3-x16", "pcie4-x16"}, names)
        for name in names:
            with self.subTest(name):
                saved = self.write("saved.yaml", self.linkcast("systems", name).stdout)
                by_name, by_file = (self.answer("predict", trace, "--to", to)["predicted_ns"] for to in (name, saved))
                self.assert_close(by_file, by_name, 0.001)


class Caveats(CommandTest):
    def test_a_figure_typed_without_an_origin_is_named_as_assumed(self):
        trace = self.write("run.json", pytorch_trace())
        text = "format: 1\nname: wish\nextends: h100-pcie5\nhost_link: {pinned: {h2d: {bandwidth: 110 GB/s}}}\n"
        answer = self.answer("predict", trace, "--to", self.write("wish.yaml", text))
        self.assertEqual(answer["assumptions"], ['upload bandwidth of the system "wish"'])
        self.assertEqual(answer["warnings"], {"assumed_figures": 1})

"""What-ifs as options and as scenario files."""

import json

from harness import ROOT, CommandTest
from inputs import pytorch_trace, system

LABELS = ("slow",)

MS = 1_000_000
STORED = ROOT / "tests/fixtures/format1_scenarios.yaml"
MACHINE = ROOT / "tests/fixtures/format1_machine.yaml"
SCAN = ROOT / "tests/fixtures/scan"
PREDICT = "predict", "run.json", "--from", "box.yaml"


class Scenarios(CommandTest):
    """The run is an upload of 100 MB in 10 ms and a kernel of 5 ms, and 0.1 ms between them."""

    def setUp(self):
        super().setUp()
        self.write("run.json", pytorch_trace())
        self.write("box.yaml", system(10))

    def predictions(self, path, *more):
        return self.answer(*PREDICT, "--scenario", path, *more)["predictions"]

    def test_a_stored_file_of_format_1_keeps_its_meaning(self):
        expected_ms = {"plain": 10 + 1, "uplink": 25 + 3 + 1, "drive": 50 + 5, "crowded": 12.5 + 1, "staged": 12.5 + 1}
        found = {each["what_if"]["name"]: each["predicted_ns"] for each in self.predictions(STORED)}
        self.assertEqual(list(found), list(expected_ms))
        for name, ms in expected_ms.items():
            self.assert_close(found[name], ms * MS, 0.01)

    def test_each_key_is_an_option_and_the_json_is_a_scenario(self):
        for prediction in self.predictions(STORED):
            settings = prediction["what_if"] | {"to": str(MACHINE)}
            with self.subTest(settings["name"]):
                file = self.write("again.yaml", json.dumps({"format": 1, "scenarios": [settings]}))
                self.assertEqual(self.answer(*PREDICT, "--scenario", file), prediction)
                del settings["name"], prediction["what_if"]["name"]
                options = [f"--{key.replace('_', '-')}={value}" for key, value in settings.items()]
                self.assertEqual(self.answer(*PREDICT, *options), prediction)

    def test_the_command_line_wins_over_the_file(self):
        answer = self.answer(*PREDICT, "--scenario", STORED, "--pick", "drive", "--kernel-speed", "2.5")
        self.assert_close(answer["predicted_ns"], (50 + 2) * MS, 0.01)
        table = self.linkcast(*PREDICT, "--scenario", STORED).stdout
        self.assertRegex(table, r"\ndrive: machine, data on drive0, GPUDirect on +2 GB/s assumed +55\.\d+ ms")
        self.assertRegex(table, r"\ncrowded: .* 2 replicas +8 GB/s shared ")

    def test_an_inherited_qualifier_need_only_serve_one_scenario(self):
        scenarios = "scenarios:\n  - name: as it is\n  - {name: slower, bandwidth_scale: 0.5}\n"
        for common, options in [("common: {direction: h2d}\n", []), ("", ["--direction", "h2d"])]:
            same, slower = self.predictions(self.write("s.yaml", f"format: 1\n{common}{scenarios}"), *options)
            self.assertEqual(same["speedup"], 1)
            self.assert_close(slower["predicted_ns"], (20 + 5) * MS, 0.01)
        idle = self.write("idle.yaml", f"format: 1\ncommon: {{gpudirect: on}}\n{scenarios}")
        self.assert_refused([*PREDICT, "--scenario", idle], "idle.yaml:2", "add data_on")
        self.assert_refused([*PREDICT, "--scenario", "s.yaml", "--gpudirect", "on"], "add --data-on")

    def test_a_timeline_holds_each_scenario(self):
        self.linkcast("convert", *PREDICT[1:], "--scenario", STORED, "-o", "run.pftrace")
        timeline = (self.folder / "run.pftrace").read_bytes()
        self.assertEqual(timeline.count(b"Predicted for "), 5)
        self.assertIn(b"Copy host to device, staged", timeline)

    def test_the_shipped_examples_run(self):
        for path in sorted(ROOT.glob("configs/scenarios/*.yaml")):
            if path.name == "fabrics.yaml":  # it needs ranks, and ranks_test has those
                continue
            with self.subTest(path.name):
                self.assertGreater(len({each["predicted_ns"] for each in self.predictions(path)}), 1)

    def test_a_file_as_windows_saves_it_reads_the_same(self):
        text = "format: 1\r\nScenarios:\r\n  - Name: b\u00fcro\r\n    method: Pinned\r\n    bandwidth_scale: 2\r\n"
        for encoding in ("utf-8-sig", "utf-16"):
            answer = self.answer(*PREDICT, "--scenario", self.write("s.yaml", text.encode(encoding)))
            self.assertEqual(answer["what_if"], {"name": "b\u00fcro", "bandwidth_scale": 2, "method": "pinned"})

    def test_a_mistake_in_a_file_is_named_with_its_line(self):
        start = "format: 1\nscenarios:\n  - name: a\n"
        for text, *words in [
            ("", "s.yaml:1", "not a linkcast scenario file"),
            (system(), "system file", "--to"),
            ("format: 2\nsweeps: []\n", "s.yaml:1", "update linkcast"),
            ("format: 1\nscenarios: []\n", "s.yaml:2", "1 to 100"),
            (start + "  - name: b\n" * 100, "s.yaml:2", "1 to 100"),
            (start + "  - name: a\n", "s.yaml:4", "taken"),
            (start + "  - replicas: 2\n", "s.yaml:4", "no name"),
            (start + "    bandwidth-scale: 2\n", "s.yaml:4", "did you mean bandwidth_scale?"),
            (start + "    bandwidth_scale: 1,5\n", "s.yaml:4", "decimal point"),
            (start + "    extra_latency: 5\n", "s.yaml:4", "no unit"),
            (start + "    to: gh2000\n", "s.yaml:4", "gh200"),
            (start + "    link: uplink\n", "s.yaml:3", "add bandwidth_scale"),
            (start + "    replicas: 2\n", 'scenario "a"', "topology"),
        ]:
            with self.subTest(text[-40:]):
                self.assert_refused([*PREDICT, "--scenario", self.write("s.yaml", text)], *words)

    def test_a_mistake_in_an_option_is_named(self):
        for options, *words in [
            (["--scenario", "none.yaml"], "none.yaml", "cannot read"),
            (["--scenario", STORED, "--pick", "drives"], "did you mean drive?"),
            (["--pick", "drive"], "--scenario"),
            (["--method", "zerocopy"], "--method", "zero_copy"),
            (["--method", "staged"], "box has no", "calibrate --full"),
            (["--replicas", "1.5"], "--replicas", "1 to 128"),
            (["--copy-engines", "0"], "--copy-engines"),
            (["--kernel-speed", "1e9"], "--kernel-speed", "out of range"),
            (["--data-on", "gpu1"], "--data-on", "numa"),
            (["--direction", "h2d"], "--bandwidth-scale"),
            (["--peer-access", "maybe"], "on or off"),
            (["--counters", "box.yaml"], "box.yaml:1", "ncu --csv"),
        ]:
            with self.subTest(options):
                self.assert_refused([*PREDICT, *options], *words)

    def test_validate_takes_one_scenario_and_reruns_only_what_it_can_produce(self):
        against = "validate", *PREDICT[1:], "--scenario", STORED, "--against", "55ms"
        self.assert_refused(against, "--pick")
        self.assertEqual(self.answer(*against, "--pick", "drive")["verdict"], "pass")
        self.assert_refused(["validate", "--kernel-speed", "2", "--", "true"], "cannot produce --kernel-speed")


class RealScans(CommandTest):
    """Captures of tests/gpu/programs/scan_methods.cu on one H200, against untraced runs."""

    def predict(self, method, *what_if):
        return self.answer("predict", SCAN / f"{method}.lct", "--from", SCAN / "h200.yaml", *what_if)

    def test_each_method_is_predicted_within_its_real_runs(self):
        runs_ms = {"zero_copy": (12.5, 14.8), "prefetch": (14.6, 16.3), "pin_on_the_fly": (68, 99)}
        runs_ms |= {"migration": (80, 108), "pageable": (128, 163)}
        for method, (fastest, slowest) in runs_ms.items():
            with self.subTest(method):
                self.assertTrue(fastest <= self.predict("pinned", "--method", method)["predicted_ns"] / MS <= slowest)
        self.assertTrue(80 <= self.predict("zero_copy", "--method", "migration")["predicted_ns"] / MS <= 108)

    def test_no_capture_outruns_a_slow_link(self):
        for method, mebibytes in {"zero_copy": 512, "prefetch": 512, "migration": 32}.items():
            with self.subTest(method):
                answer = self.predict(method, "--bandwidth-scale", "0.01")
                self.assert_close(answer["replayed_ns"], answer["measured_ns"], 0.001)
                # A hundredth of the fastest curve, 49 GB/s.
                self.assertTrue(1 <= answer["predicted_ns"] / (mebibytes * 2**20 / 0.49) <= 1.6)

    def test_a_migrating_scan_is_no_slower_on_a_newer_link(self):
        for systems in (
            ["pcie3-x16", "pcie4-x16", "pcie5-x16", "pcie6-x16", "gb200", "gh200"],
            ["pcie3-x8", "pcie4-x8", "pcie5-x8", "pcie6-x8"],
        ):
            for capture, method in (("migration", []), ("pinned", ["--method", "migration"])):
                with self.subTest(capture, systems=systems):
                    times = [self.predict(capture, "--to", name, *method)["predicted_ns"] for name in systems]
                    self.assertEqual(times, sorted(times, reverse=True))

    def test_a_chase_pays_extra_latency_for_each_read(self):
        answer = self.predict("dependent", "--extra-latency", "1us")
        self.assert_close(answer["predicted_ns"] - answer["baseline_ns"], 8 * 4096 * 1000, 0.001)
        self.assertEqual(answer["warnings"], {})

    def test_tracing_costs_each_page_fault_and_a_prefetch_call_may_be_work_or_waiting(self):
        faults = self.predict("migration")
        self.assert_close(faults["replayed_ns"] - faults["baseline_ns"], 1501 * 3000, 0.05)
        # The calls take 14 ms, and the pages 16 ms at the recorded rate.
        faster = self.predict("prefetch", "--bandwidth-scale", "1.5")
        self.assertGreater(faster["predicted_ns"], 14 * MS)
        self.assertLess(faster["predicted_low_ns"], 13 * MS)

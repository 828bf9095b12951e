"""How the recording machine is guessed, and which of its parts a target keeps."""

from harness import ROOT, SHARED, CommandTest, needs_shared
from inputs import system
from scripts import Script

MS = 1_000_000
GB = 1_000_000_000
SCAN = ROOT / "traces/samples/q6_scan.lct"


class UploadTest(CommandTest):
    def uploads(self, gpu, rates, memory="Pageable", **properties):
        """A trace of uploads of 100 MB at these rates in GB/s, each with a sync."""
        script = Script(gpu, **properties)
        for rate in rates:
            script.copy(GB // 10, rate, memory).sync()
        return self.write("run.json", script.text())

    def assert_in_range(self, answer, nanoseconds):
        self.assertLessEqual(answer["predicted_low_ns"], nanoseconds)
        self.assertLessEqual(nanoseconds, answer["predicted_high_ns"])


class Guess(UploadTest):
    LABELS = ("slow",)

    def test_without_pinned_copies_the_gpu_gives_the_link(self):
        links = {
            "Tesla P100-PCIE-16GB": 12.4,
            "Tesla V100-SXM2-32GB": 12.4,
            "NVIDIA GeForce RTX 4060 Ti": 13.1,
            "NVIDIA L40S": 26.2,
            "NVIDIA GeForce RTX 5060": 28.2,
            "NVIDIA GeForce RTX 5090": 51.9,
            "NVIDIA B300 SXM6 AC": 51.9,
            "NVIDIA GB200": 200.7,
            "NVIDIA GB300": 200.7,
            "NVIDIA GH200 120GB": 370,
            "NVIDIA GH200 144G HBM3e": 370,
        }
        for gpu, rate in links.items():
            with self.subTest(gpu):
                run = self.uploads(gpu, [8] * 10, sharedMemPerMultiprocessor=102400)
                self.assert_close(self.answer("predict", run, "--pinned", "--quick")["predicted_ns"], GB / rate, 0.08)

    def test_small_copies_do_not_make_a_link_slower_than_the_gpus_own(self):
        for size, rate, link in (300_000, 15, "h100-pcie5"), (1_000_000, 12, "pcie3-x16"):
            script = Script("NVIDIA H100 80GB HBM3")
            for _ in range(20):
                script.copy(size, rate, "Pinned").sync()
            printed = self.linkcast("predict", self.write("run.json", script.text())).stdout
            self.assertIn(f"a link like {link}", printed)

    def test_small_copies_that_fit_a_slower_link_show_it_and_the_range_keeps_the_gpus_own(self):
        script = Script("NVIDIA H100 80GB HBM3")
        for _ in range(20):
            for _ in range(50):
                script.copy(602_112, 25)
            script.sync()
        run = self.write("run.json", script.text())
        same, faster = (self.answer("predict", run, "--to", link) for link in ("pcie4-x16", "pcie5-x16"))
        self.assertEqual(same["from"], "pcie4-x16")
        self.assert_close(same["speedup"], 1, 0.05)
        self.assertGreater(faster["speedup"], 1.8)
        self.assertLess(faster["speedup_low"], 1.05)

    def test_rates_outweigh_the_gpu(self):
        for gpu, rate, memory, machine in [
            ("NVIDIA GeForce RTX 5090", 12.5, "Pinned", "pcie3-x16"),
            ("Tesla V100-SXM2-16GB", 69, "Pinned", "ac922"),
            ("Tesla V100-SXM2-16GB", 66, "Pageable", "ac922"),
            ("NVIDIA GH200 120GB", 60, "Pinned", "gh200"),
        ]:
            with self.subTest(gpu=gpu, rate=rate):
                self.assertEqual(self.answer("predict", self.uploads(gpu, [rate] * 4, memory))["from"], machine)

    def test_the_range_covers_an_open_guess(self):
        for gpu, rates in {"NVIDIA GeForce RTX 5090": (26, 52), "New GPU": (13.2, 26, 51), "B300": (52, 110)}.items():
            answer = self.answer("predict", self.uploads(gpu, [8] * 10), "--pinned")
            for rate in rates:
                with self.subTest(gpu=gpu, rate=rate):
                    self.assert_in_range(answer, GB / rate)

    def test_pageable_copies_rule_out_a_slower_slot(self):
        answer = self.answer("predict", self.uploads("NVIDIA L40S", [18] * 10), "--pinned")
        self.assertLess(answer["predicted_high_ns"], GB / 20)

    def test_a_gpu_without_a_host_link_is_said_to_have_none(self):
        for gpu in ("Orin", "Xavier", "NVIDIA Thor", "NVIDIA GB10"):
            with self.subTest(gpu):
                run = self.uploads(gpu, [9] * 4)
                self.assertEqual(self.answer("predict", run)["from"], "no-host-link")
                for command in ("predict", "analyze"):
                    self.assertIn("no host link", self.linkcast(command, run).stdout)
                self.assertNotIn("faster link:", self.linkcast("advise", run).stdout)

    def test_the_gpu_gives_the_blocks_that_a_multiprocessor_holds(self):
        # Two kernels of 640 small blocks meet on a fast link. A T4's 40 multiprocessors hold 16 each, and others' 32.
        for gpu, milliseconds in (("Tesla T4", 20), ("New GPU", 10)):
            shape = {"grid": [640, 1, 1], "block": [32, 1, 1]}
            script = Script(gpu, numSms=40).kernel(10_000, **shape).copy(GB // 10, 10, stream=8)
            run = self.write("run.json", script.kernel(10_000, 8, **shape).sync().text())
            answer = self.answer("predict", run, "--bandwidth-scale", "1000")
            self.assert_close(answer["predicted_ns"], milliseconds * MS, 0.01)

    def test_a_few_fast_copies_show_the_link(self):
        run = self.uploads("NVIDIA H100 PCIe", [18.5] * 6 + [55] * 4, "Pinned")
        self.assert_close(self.answer("predict", run, "--to", "pcie5-x16")["speedup"], 1, 0.04)
        answer = self.answer("predict", run, "--to", "pcie4-x16")
        self.assertGreater(answer["predicted_ns"], GB / 26.24)
        # The slow copies may lose nothing on a link that is still faster than they were.
        self.assert_in_range(answer, 0.6 * GB / 18.5 + 0.4 * GB / 26.24)

    def test_no_copy_outruns_the_target_when_the_stated_machine_is_too_slow(self):
        run = self.uploads(None, [55] * 10, "Pinned")
        answer = self.answer("predict", run, "--from", "pcie3-x16", "--to", "pcie4-x16")
        self.assert_close(answer["predicted_ns"], GB / 26.24, 0.01)


class Hosts(UploadTest):
    LABELS = ("slow",)

    def test_a_shipped_target_keeps_the_recordings_host(self):
        for gpu, rate in (("Tesla T4", 3.9), ("NVIDIA H100 80GB HBM3", 9)):
            run = self.uploads(gpu, [rate] * 10)
            for target in ("pcie3-x16", "pcie4-x16", "pcie5-x16", "pcie6-x16", "h100-pcie5", "dgx-a100"):
                with self.subTest(gpu=gpu, target=target):
                    answer = self.answer("predict", run, "--to", target)
                    self.assert_close(answer["speedup"], 1, 0.01)
                    self.assertNotIn("links_alone_ns", answer)

    def test_so_does_a_file_that_only_changes_a_shipped_link(self):
        faster = self.write("faster.yaml", "format: 1\nextends: pcie5-x16\nhost_link: {pinned: {bandwidth: 90 GB/s}}\n")
        answer = self.answer("predict", self.uploads("Tesla T4", [3.9] * 4), "--to", faster)
        self.assert_close(answer["speedup"], 1, 0.01)

    def test_the_users_own_file_brings_its_host_and_that_part_is_shown(self):
        command = ("predict", self.uploads("Tesla T4", [4] * 10), "--to", self.write("box.yaml", system()))
        answer = self.answer(*command)
        self.assert_close(answer["predicted_ns"], GB / 2, 0.02)
        self.assert_close(answer["links_alone_ns"], GB / 4, 0.01)
        self.assertRegex(
            self.linkcast(*command).stdout, r"box. has its own rates .* adds 2.* Its links alone would give 25\d"
        )

    def test_page_faults_are_named_once_where_they_hold_back_a_link_without_staging(self):
        for rate, times in (2, 1), (12, 0):
            run = self.uploads("NVIDIA H100 80GB HBM3", [12] * 5 + [rate] * 2)
            printed = self.linkcast("predict", run, "--to=gh200").stdout
            self.assertEqual(printed.count("on page faults in new host memory"), times)
            self.assertEqual(printed.count("reads pageable memory directly"), 1)

    def test_a_target_that_needs_no_staging_copies_near_its_pinned_rate(self):
        answer = self.answer("predict", self.uploads("NVIDIA H200", [10] * 10), "--to", "gh200")
        self.assertLess(answer["predicted_ns"], GB / 280)
        self.assert_in_range(answer, GB / 100)
        self.assert_close(answer["links_alone_ns"], GB / 10, 0.01)

    def test_a_recording_that_needed_none_gets_the_targets_staging(self):
        run = self.uploads("NVIDIA GH200 480GB", [100] * 10)
        self.assert_close(self.answer("predict", run, "--to", "pcie5-x16")["predicted_ns"], GB / 10, 0.05)
        self.assert_close(self.answer("predict", run, "--to", "gh200")["speedup"], 1, 0.01)

    def test_pageable_copies_that_a_narrow_slot_held_back_gain_on_a_faster_link(self):
        script = Script("NVIDIA GeForce RTX 3090").copy(GB // 1000, 3.2)
        for _ in range(10):
            script.copy(GB // 10, 3, "Pageable").sync()
        run = self.write("run.json", script.text())
        self.assertEqual(self.answer("predict", run)["speedup"], 1)
        answer = self.answer("predict", run, "--to", "pcie4-x16")
        self.assert_close(answer["predicted_ns"], GB / 10.5, 0.05)
        self.assert_in_range(answer, GB / 20)

    def test_page_faults_keep_the_recordings_driver(self):
        scan = ROOT / "tests/fixtures/scan"
        command = ("predict", scan / "migration.lct", "--from", scan / "h200.yaml", "--quick", "--to")
        times = [self.answer(*command, f"pcie{generation}-x16")["predicted_ns"] for generation in (3, 4, 5, 6)]
        self.assertEqual(times, sorted(times, reverse=True))


class Targets(UploadTest):
    LABELS = ("slow",)

    def test_a_system_with_a_drive_has_the_data_there(self):
        for target, node in (("nvme", "drive0"), ("cxl", "cxl0"), ("infiniband-gdr", "remote0")):
            with self.subTest(target):
                command = ("predict", SCAN, "--quick", "--to", target)
                answer = self.answer(*command)
                stated = self.answer(*command, "--data-on", node, "--direction", "h2d")
                self.assertEqual(answer["predicted_ns"], stated["predicted_ns"])
                self.assertLess(answer["speedup"], 0.75)
        self.assertGreater(self.answer("predict", SCAN, "--quick", "--to", "nvme", "--data-on", "numa0")["speedup"], 1)

    def test_a_file_names_a_node_that_can_hold_data(self):
        lab = self.write("lab.yaml", "format: 1\nextends: nvme\ndata_on: drive1\n")
        self.assert_refused(["predict", SCAN, "--to", lab], "lab.yaml:3", "drive0")

    def test_a_cache_is_limited_by_the_gpus_memory(self):
        script = Script("Tesla T4")
        for _ in range(10):
            script.copy(2**30, 10).kernel(100).sync()
        command = ("predict", self.write("run.json", script.text()), "--gpu-cache", "100%", "--data-scale")
        self.assertLess(self.answer(*command, "1.5")["predicted_ns"], 5 * MS)
        # 16 of the 100 GiB fit.
        self.assert_close(self.answer(*command, "10")["predicted_ns"], 84 * 2**30 / 10, 0.02)
        self.assertIn("Only 16% of the data is cached", self.linkcast(*command, "10").stdout)

    def test_machines_are_compared_on_the_same_amount_of_data(self):
        run = ROOT / "tests/fixtures/operators/q6.small.lct"
        here = self.answer("predict", run, "--data-scale", "10")
        self.assertEqual([here[f"same_data_speedup{end}"] for end in ("", "_low", "_high")], [1, 1, 1])
        command = ("predict", run, "--data-scale", "10", "--to", "gh200")
        there = self.answer(*command)
        speedup = here["predicted_ns"] / there["predicted_ns"]
        self.assertAlmostEqual(there["same_data_speedup"], speedup)
        self.assertLess(there["same_data_speedup_low"], speedup)
        self.assertAlmostEqual(there["speedup"], there["baseline_ns"] / there["predicted_ns"])
        self.assertIn(f" {speedup:.2f}x", self.linkcast(*command).stdout)
        self.assertIn(
            f" {speedup:.2f}x", self.linkcast("sweep", run, "--to", "gh200", "--vary", "data_scale=1,10").stdout
        )
        self.linkcast("report", *command[1:], "-o", "run.html")
        self.assertIn(f"<b>{speedup:.2f}\u00d7", (self.folder / "run.html").read_text())

    def test_launches_and_syncs_may_pay_added_latency(self):
        script = Script()
        for _ in range(100):
            script.kernel(50).sync()
        answer = self.answer("predict", self.write("run.json", script.text()), "--extra-latency", "100us")
        self.assert_in_range(answer, answer["baseline_ns"] + 100 * 200_000)

    def test_more_copy_engines_that_are_slower_give_the_reason(self):
        script = Script()
        for stream in range(7, 11):
            script.copy(GB // 10, 10, stream=stream).copy(GB // 10, 10, up=False, stream=stream)
        command = ("predict", self.write("run.json", script.sync().text()), "--from", self.write("box.yaml", system()))
        answer = self.answer(*command, "--copy-engines", "8")
        self.assert_close(answer["predicted_ns"], 80 * MS, 0.01)
        self.assert_in_range(answer, 50 * MS)
        self.assertRegex(" ".join(answer["notes"]), r"8 copy engines are slower than two: .* the time is 50")

    @needs_shared
    def test_a_faster_link_that_is_slower_gives_the_reason(self):
        run = SHARED / "ground-truth/round_robin.default.json.gz"
        scenarios = (
            "format: 1\nscenarios:\n  - {name: two, bandwidth_scale: 2}\n  - {name: three, bandwidth_scale: 3}\n"
        )
        text = self.linkcast("predict", run, "--quick", "--scenario", self.write("links.yaml", scenarios)).stdout
        self.assertRegex(text, r'"three.* is faster than that of "two.*kernels of several streams meet')
        self.assertIn("kernels compete", self.linkcast("sweep", run, "--vary", "bandwidth_scale=2,3").stdout)

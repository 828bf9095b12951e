"""`linkcast systems` and `linkcast cost`."""

import os
import pty
import subprocess

from harness import ROOT, CommandTest

MACHINE = ROOT / "tests/models/two_sockets.yaml"


class Systems(CommandTest):
    def test_a_terminal_gets_the_overview_alone(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        with subprocess.Popen([self.program, "systems", MACHINE], stdout=theirs):
            os.close(theirs)
            shown = b""
            while b"YAML" not in shown:
                shown += os.read(ours, 4096)
        self.assertRegex(shown.decode(), r"\Atwo-sockets\r\n")
        self.assertRegex(shown.decode(), r"zero_copy +h2d +25 GB/s published \[\d\] +1 us assumed")
        self.assertRegex(shown.decode(), r"gpu0 +gpu1 +2 x nvlink")
        self.assertNotIn(b"format:", shown)

    def test_the_list_tells_systems_on_one_link_apart(self):
        listed = self.linkcast("systems").stdout
        self.assertRegex(listed, r"\nnvme .* from drive0 .* assumed\nnvme-gds .* from drive0 ")
        self.assertRegex(listed, r"\ndgx-h100 +8 .* to gpu1 ")

    def test_what_is_saved_is_the_same_system(self):
        saved = self.write("saved.yaml", self.linkcast("systems", MACHINE).stdout)
        (system,) = self.answer("systems", saved)["systems"]
        self.assertEqual([system], self.answer("systems", MACHINE)["systems"])
        self.assertEqual(system["gpus"], 4)
        self.assertEqual(system["links"]["socket"]["pinned"]["d2h"]["bandwidth"]["bytes_per_second"], 10e9)
        self.assertIsNone(system["host_link"]["methods"]["zero_copy"]["d2h"])
        self.assertIn({"link": "nvlink", "from": "gpu0", "to": "gpu1", "lanes": 2}, system["topology"])

    def test_text_from_a_file_stays_text(self):
        words = '"red \\e[31m\\nhost_link: 1"'
        yaml = f"format: 1\nextends: gh200\nname: {words}\ndescription: {words}\nhost_link:\n  name: {words}\n"
        self.write("odd.yaml", yaml + f"  bandwidth: {{value: 1 GB/s, source: {words}}}\n")
        shown = self.linkcast("systems", "odd.yaml").stdout
        self.assertNotIn("\x1b", shown + self.linkcast("cost", "odd.yaml", "--op", "h2d", "--bytes", "1GB").stdout)
        self.assertEqual(self.linkcast("systems", self.write("again.yaml", shown)).stdout, shown)


class Cost(CommandTest):
    def test_the_answer_as_json(self):
        answer = self.answer("cost", MACHINE, "--op", "h2d", "--bytes", "1.2 MB", "--gpu", "2", "--data-on", "NUMA0")
        self.assertEqual(answer["time_ns"], 2000 + 1000 + 100_000)
        self.assertEqual((answer["limited_by"], answer["origin"]), ("socket", "assumed"))
        self.assertEqual(answer["transfers"][0]["route"], ["numa0", "cpu0", "cpu1", "gpu2"])

    def test_the_answer_as_text(self):
        text = self.linkcast("cost", MACHINE, "--op", "H2D", "--bytes", "1TB", "--gpus", "4").stdout
        self.assertIn("80 s, simulated", text)
        self.assertIn("12.5 GB/s to 20 GB/s per GPU, 50 GB/s in total", text)
        self.assertIn("numa0 > cpu0 > switch0 > gpu0", text)
        self.assertIn("uplink, which 2 GPUs share", text)

    def test_options_choose_what_is_priced(self):
        def seconds(*options):
            return round(self.answer("cost", MACHINE, "--bytes", "180GB", *options)["time_ns"] / 1e9, 2)

        self.assertEqual(seconds("--op", "d2h", "--both-ways"), 180 / 12)
        self.assertEqual(seconds("--op", "h2d", "--method", "Zero-Copy"), 180 / 25)
        self.assertEqual(seconds("--op", "h2d", "--access-size", "32"), 180 / 4)
        self.assertEqual(seconds("--op", "p2p", "--peer", "0"), 180 / 10)
        self.assertEqual(seconds("--op", "p2p", "--gpu", "gpu3", "--peer", "2"), 180 / 20)

    def test_an_assumed_rate_without_a_spread_is_uncertain_by_a_tenth(self):
        box = self.write("box.yaml", "format: 1\nextends: h100-pcie5\nhost_link: {bandwidth: 100 GB/s}\n")
        answer = self.answer("cost", box, "--op", "h2d", "--bytes", "100GB")
        self.assert_close(answer["time_low_ns"], answer["time_ns"] / 1.1, 0.001)
        self.assert_close(answer["time_high_ns"], answer["time_ns"] / 0.9, 0.001)

    def test_random_reads_from_the_far_socket_take_longer(self):
        reads = "--op", "h2d", "--bytes", "1GiB", "--access-size", "4"
        far = self.answer("cost", "ac922", *reads, "--data-on", "numa1")
        self.assert_close(far["bytes_per_second"], 1.1 * 2**30, 0.01)
        self.assertEqual(far["origin"], "assumed")
        near, far = (self.answer("cost", "dgx-h100", *reads, "--data-on", node) for node in ("numa0", "numa1"))
        self.assertGreater(far["time_ns"], 1.02 * near["time_ns"])

    def test_an_empty_transfer_costs_its_latency(self):
        self.assertEqual(self.answer("cost", MACHINE, "--op", "h2d", "--bytes", "0", "--both-ways")["time_ns"], 2000)

    def test_bad_options_are_named(self):
        self.assert_refused(["cost", MACHINE, "--op", "h2d"], "--bytes")
        self.assert_refused(["cost", MACHINE, "--op", "up", "--bytes", "1"], "--op", "h2d, d2h, p2p")
        self.assert_refused(["cost", MACHINE, "--op", "h2d", "--bytes", "4M"], "--bytes")
        for option, value in (
            ("--gpus", "0"),
            ("--gpus", "1000"),
            ("--gpu", "-1"),
            ("--peer", "1"),
            ("--method", "zerocopy"),
            ("--data-on", "numa0-1"),
            ("--data-on", "disk"),
            ("--access-size", "0"),
        ):
            self.assert_refused(["cost", MACHINE, "--op", "h2d", "--bytes", "1MiB", option, value], option)

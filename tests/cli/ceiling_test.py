"""The infinitely fast link is a bound on every machine, and what the verdict promises beyond it can be had."""

import random

from harness import ROOT, CommandTest
from inputs import pytorch_trace
from scripts import random_program

# The verdict prints savings to a tenth of a percent, and speed-ups have two decimals.
SLACK = 1.01
STAGED_BY_JAX = ROOT / "tests/accuracy/recordings/open/jax_device_put.lct"


class AnyMachine(CommandTest):
    LABELS = ("slow",)

    def test_no_machine_beats_the_ceiling_of_another(self):
        systems = [system["name"] for system in self.answer("systems")["systems"]]
        targets = [f"--to={name}" for name in systems]
        dice = random.Random(1)
        runs = ["sample:q6_scan", *(self.write(f"{seed}.json", random_program(seed).text()) for seed in range(3))]
        for run in runs:
            recorded_on = "--from=" + dice.choice(["dgx-a100", "dgx-h100", "pcie5-8gpu"])
            predictions = self.answer("predict", run, recorded_on, "--quick", *targets)["predictions"]
            # GPUDirect spares the host's staging too, which the verdict's second figure bounds.
            through_host = [one for one in predictions if one["to"] not in ("infiniband-gdr", "nvme-gds")]
            best_links = min(one.get("links_alone_ns", one["predicted_ns"]) for one in through_host)
            best = min(one["predicted_ns"] for one in predictions)
            # Machines that read pageable memory bring their own host, and so have a ceiling of their own.
            staging = [name for name in systems if not name.startswith(("gh200", "gb200", "ac922"))]
            for machine in [[], *([f"--to={name}"] for name in dice.sample(staging, 4))]:
                with self.subTest(run=run, recorded_on=recorded_on, machine=machine):
                    verdict = self.answer("analyze", run, recorded_on, *machine)["verdict"]
                    self.assertLessEqual(verdict["infinite_link_ns"], best_links * SLACK)
                    self.assertLessEqual(verdict["without_staging_ns"] or verdict["infinite_link_ns"], best * SLACK)

    def test_ranks_that_share_an_uplink_gain_what_another_server_gives(self):
        job = "sample:resnet_loader", "--steps=1..6", "--ranks=8"
        ceiling = self.answer("analyze", *job, "--to=dgx-a100")["verdict"]["infinite_link_ns"]
        self.assertLessEqual(ceiling, self.answer("predict", *job, "--quick", "--to=dgx-b200")["predicted_ns"])
        self.assertIn("Ranks: 8, simulated from", self.linkcast("analyze", *job, "--to=dgx-a100").stdout)
        swept = self.linkcast("sweep", *job[:2], "--to=dgx-a100", "--vary=ranks=1,2").stdout
        self.assertRegex(swept, 'Uploads get 13.12 GB/s where the "uplink" link .* for 2 transfers')


class BehindASwitch(CommandTest):
    """An upload of 10 ms and a kernel of 5 ms, on a machine whose switch has an uplink as slow as its host link."""

    def setUp(self):
        super().setUp()
        self.run_on = self.write("run.json", pytorch_trace()), "--from=dgx-a100"

    def test_every_command_gives_the_time_without_the_upload(self):
        ceiling = self.answer("analyze", *self.run_on)["verdict"]["infinite_link_ns"]
        self.assert_close(ceiling, 5.1e6, 0.01)
        advice = self.answer("advise", *self.run_on)
        self.assertEqual(advice["ceiling"]["predicted_ns"], ceiling)
        self.assertNotIn("another_link_limits", advice["warnings"])
        [needs] = self.answer("sweep", *self.run_on, "--vary=bandwidth_scale=1,4")["needs"]
        self.assertEqual(needs["infinite_link_ns"], ceiling)

    def test_data_on_a_drive_has_the_same_ceiling(self):
        self.assert_close(
            self.answer("analyze", "run.json", "--to=nvme-gds")["verdict"]["infinite_link_ns"], 5.1e6, 0.01
        )

    def test_uploads_alone_have_the_same_ceiling_where_they_stop_in_host_memory(self):
        sweep = "sweep", "run.json", "--to=infiniband", "--vary=bandwidth_scale=1,4"
        [both], [uploads] = (self.answer(*sweep, *only)["needs"] for only in ([], ["--direction=h2d"]))
        self.assert_close(uploads["infinite_link_ns"], both["infinite_link_ns"], 0.001)

    def test_the_link_that_stops_a_faster_host_link_is_named(self):
        cause = 'the "uplink" link of dgx-a100 carries an assumed 26.24 GB/s'
        sweep = "sweep", *self.run_on, "--vary=bandwidth_scale=1,4"
        whole = self.answer(*sweep)
        [needs] = whole["needs"]
        self.assertEqual([needs["limit"][key] for key in ("link", "cause")], ["uplink", cause])
        self.assert_close(needs["limit"]["predicted_ns"], whole["points"][1]["predicted_ns"], 0.001)
        self.assertIsNone(needs["knee"]["bytes_per_second"])
        printed = self.linkcast(*sweep)
        self.assertIn(cause, printed.stdout)
        self.assertIn(cause, printed.stderr)
        self.assertIn(cause, self.linkcast("predict", *self.run_on, "--quick", "--bandwidth-scale=4").stderr)
        for shard in ("1", "2"):
            self.linkcast(*sweep, f"--shard={shard}/2", "-o", f"{shard}.json")
        self.assertEqual(self.answer("sweep", "--merge", "1.json", "2.json"), whole)
        self.linkcast("report", *self.run_on, "-o", "run.html")
        self.assertIn("Over 26.24 GB/s", (self.folder / "run.html").read_text())

    def test_the_host_links_rate_keeps_its_origin(self):
        for what_if in (["--to=dgx-a100"], ["--to=gh200", "--method=zero_copy"]):
            self.assertIn("GB/s published", self.linkcast("predict", "run.json", "--quick", *what_if).stdout)


class Staging(CommandTest):
    def test_a_link_does_not_spare_a_librarys_staging(self):
        verdict = self.answer("analyze", STAGED_BY_JAX)["verdict"]
        self.assertNotIn("NVLink-C2C", verdict["text"])
        self.assertRegex(verdict["text"], "Pinned memory and a faster link together .* its own pinned buffer")
        there = self.answer("predict", STAGED_BY_JAX, "--quick", "--to=gh200")
        self.assertGreaterEqual(there["predicted_ns"] * SLACK, verdict["infinite_link_ns"])
        self.assertIn("its own pinned buffer", there["warning_details"]["mostly_pageable"])

    def test_a_link_spares_the_drivers_staging_unless_the_run_is_on_it(self):
        run = self.write("run.json", pytorch_trace(memory="Pageable"))
        self.assertIn("NVLink-C2C", self.answer("analyze", run)["verdict"]["text"])
        self.assertNotIn("NVLink-C2C", self.answer("analyze", run, "--to=gh200")["verdict"]["text"])

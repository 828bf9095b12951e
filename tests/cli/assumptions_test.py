"""What a what-if leaves alone, and what a prediction then says that it takes for granted."""

import json

from harness import CommandTest
from inputs import pytorch_trace, system
from jobs import Job

MS = 1_000_000
# An upload of 100 MB takes 12.5 ms by the line, and as long again on the host.
CURVE = "{bandwidth: 8 GB/s, latency: 2 us, points: [{size: 100 MB, correction: 2}]}"
BOX = system().replace("  pinned:", f"  methods: {{staged: {CURVE}, prefetch: {CURVE}}}\n  pinned:")


class Assumptions(CommandTest):
    LABELS = ("slow",)

    def predict(self, *options):
        return self.answer(
            "predict", self.write("run.json", pytorch_trace()), "--from", self.write("box.yaml", BOX), *options
        )

    def with_reads(self, annotation, *options):
        trace = json.loads(pytorch_trace().replace('"compute"', f'"linkcast {annotation}"'))
        trace["traceEvents"] = [event for event in trace["traceEvents"] if "Memcpy" not in event["name"]]
        return self.answer("predict", self.write("reads.json", json.dumps(trace)), "--from", "h100-pcie5", *options)

    def assert_assumes(self, prediction, words):
        self.assertIn(words, " ".join(prediction["assumptions"]))

    def test_a_slower_link_does_not_slow_the_hosts_part_of_a_method(self):
        for method, scale, upload_ms in (("staged", 0.5, 25), ("staged", 0.1, 100), ("prefetch", 0.1, 25 + 90)):
            predicted = self.predict("--method", method, "--bandwidth-scale", str(scale))["predicted_ns"]
            self.assert_close(predicted, (upload_ms + 5.1) * MS, 0.01)

    def test_scaling_the_latency_adds_what_the_same_extra_latency_does(self):
        for method in ("pinned", "pageable", "staged", "prefetch"):
            scaled, added = (
                self.predict("--method", method, "--direction", "h2d", change)["predicted_ns"]
                for change in ("--latency-scale=1000", "--extra-latency=1998us")
            )
            self.assert_close(scaled, added, 0.001)

    def test_a_link_without_a_latency_says_so(self):
        self.assert_assumes(
            self.predict("--to=dgx-a100", "--link=uplink", "--latency-scale=9"), "uplink adds no latency"
        )

    def test_pinning_is_not_claimed_beside_a_method(self):
        self.predict()
        self.assertNotIn("pinned", self.linkcast("predict", "run.json", "--pinned", "--method=pageable").stdout)

    def test_with_many_engines_the_range_reaches_copies_in_turn(self):
        job = Job(1)
        job.upload(100_000_000, 10_000, stream=1)
        job.free_at[0][2] = job.free_at[0][1]
        job.upload(100_000_000, 10_000, stream=2)
        job.compute(10_000, stream=1)
        job.sync()
        prediction = self.answer("predict", job.save(self.folder / "job"), "--copy-engines=4")
        self.assert_assumes(prediction, "2 copies in one direction run at once")
        # The kernel no longer hides behind the second upload.
        self.assert_close(prediction["predicted_ns"], 30 * MS, 0.01)
        (engines,) = (one for one in prediction["uncertainties"] if one["name"] == "copy_engines")
        self.assert_close(prediction["predicted_ns"] - engines["below_ns"], 20 * MS, 0.02)
        self.assertLess(prediction["predicted_low_ns"], 20 * MS)

    def test_gpus_without_a_topology_each_have_a_link(self):
        job = Job(4)
        job.upload(100_000_000, 10_000)
        job.sync()
        traces = job.save(self.folder / "job")
        self.assert_assumes(self.answer("predict", traces, "--to=pcie5-x16"), "each with a host link of its own")
        self.assertNotIn("of its own", str(self.answer("predict", traces, "--to=pcie5-8gpu")["assumptions"]))

    def test_reads_that_become_pageable_copies_rest_on_that_rate(self):
        prediction = self.with_reads("read=200MB pattern=sequential", "--to=gh200", "--method=pageable")
        self.assert_assumes(prediction, "pageable upload bandwidth of gh200")

    def test_what_kernels_cannot_follow_is_named(self):
        self.assert_assumes(
            self.with_reads("read=200MB pattern=sequential", "--to=nvme", "--data-on=drive0"), "not on drive0"
        )
        self.assert_assumes(
            self.with_reads("read=1MB pattern=random access=4B", "--method=migration"),
            "--method does not change kernels' random",
        )

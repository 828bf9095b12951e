"""Traces whose GPU timestamps are early or late."""

import gzip
import json

from harness import ROOT, CommandTest
from inputs import pytorch_trace

# Uploads, kernels and a read-back in turn, recorded by torch.profiler on an H100.
SERIAL_SCAN = ROOT / "tests/fixtures/clocks/serial_scan.json.gz"


def with_gpu_late(text, late_us):
    trace = json.loads(text)
    for event in trace["traceEvents"]:
        if event.get("cat") in ("kernel", "gpu_memcpy", "gpu_memset"):
            event["ts"] += late_us
    return json.dumps(trace)


class Clocks(CommandTest):
    LABELS = ("slow",)

    def predict(self, text, late_us):
        return self.answer("predict", self.write("run.json", with_gpu_late(text, late_us)), "--to", "gh200")

    def test_the_prediction_stays(self):
        for text in (gzip.decompress(SERIAL_SCAN.read_bytes()), pytorch_trace()):
            truth = self.predict(text, 0)
            self.assertNotIn("gpu_clock_corrected", truth["warnings"])
            for late_us in (-500, -50, 20, 50, 5000):
                with self.subTest(late_us=late_us):
                    answer = self.predict(text, late_us)
                    self.assertEqual(answer["warnings"], truth["warnings"] | {"gpu_clock_corrected": 1})
                    self.assert_close(answer["predicted_ns"], truth["predicted_ns"], 0.01)
                    self.assert_close(answer["baseline_ns"], truth["baseline_ns"], 0.01)

    def test_a_stored_trace_keeps_its_raw_times(self):
        self.linkcast("convert", self.write("run.json", with_gpu_late(pytorch_trace(), 50)), "-o", "run.lct")
        self.assertEqual(self.answer("predict", "run.lct")["warnings"]["gpu_clock_corrected"], 1)

"""validate against another machine's time or trace, which needs no GPU."""

import json

from harness import CommandTest
from inputs import pytorch_trace
from scripts import Script

# The recording takes 15.1 ms, 10 of them in the upload, so this predicts 25.1 ms.
HALVED = ["validate", "run.json", "--bandwidth-scale", "0.5"]


def scan(rate, chunks=12, start_up_us=0):
    script = Script()
    if start_up_us:
        script.kernel(10).sync().now += start_up_us
    start = script.now
    for _ in range(chunks):
        script.copy(40_000_000, rate).kernel(1000).sync()
    script.event("user_annotation", "steady", start, script.now - start)
    return script.text()


class Validate(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("run.json", pytorch_trace())

    def test_a_close_time_passes(self):
        answer = self.answer(*HALVED, "--against", "25ms")
        self.assertEqual((answer["verdict"], answer["measured_ns"]), ("pass", 25_000_000))
        self.assertAlmostEqual(answer["error"], 25.1 / 25 - 1, delta=0.003)
        self.assertAlmostEqual(answer["no_change_error"], 15.1 / 25 - 1, delta=0.003)

    def test_the_prediction_is_that_of_predict(self):
        expected = self.answer("predict", *HALVED[1:])["predicted_ns"]
        self.assertEqual(self.answer(*HALVED, "--against", "1s", status=1)["predicted_ns"], expected)

    def test_an_error_of_either_sign_fails_past_the_tolerance(self):
        for time in ("23ms", "0.027 s"):
            with self.subTest(time):
                self.assertIn("Verdict: fail", self.linkcast(*HALVED, "--against", time, status=1).stdout)
                self.assertEqual(self.answer(*HALVED, "--against", time, "--tolerance", "10%")["verdict"], "pass")

    def test_it_is_inconclusive_if_predicting_no_change_would_pass(self):
        answer = self.answer("validate", "run.json", "--bandwidth-scale", "0.98", "--against", "15.3ms")
        self.assertEqual(answer["verdict"], "inconclusive")

    def test_another_trace_is_measured_over_the_same_range(self):
        slow = self.write("2x.json", pytorch_trace(upload_us=20_000))
        for window, measured_ns in (([], 25_100_000), (["--range", "load"], 20_020_000)):
            answer = self.answer(*HALVED, "--against", slow, *window)
            self.assertEqual(answer["verdict"], "pass")
            self.assert_close(answer["measured_ns"], measured_ns, 0.001)

    def test_a_start_up_that_only_one_trace_holds_is_left_out(self):
        for recorded, other in ((0, 500_000), (500_000, 0)):
            with self.subTest(recorded=recorded):
                self.write("run.json", scan(10, start_up_us=recorded))
                answer = self.answer(*HALVED, "--against", self.write("2x.json", scan(5, start_up_us=other)))
                self.assert_close(answer["measured_ns"], 12 * 9e6, 0.01)
                self.assertIn('over "steady" of each', answer["change"])

    def test_traces_of_different_work_are_refused(self):
        self.write("run.json", scan(10))
        self.assert_refused([*HALVED, "--against", self.write("2x.json", scan(5, chunks=20))], "20 kernels", "--range")

    def test_a_trace_agrees_with_itself_however_much_its_profiler_cost(self):
        events = []
        for number in range(200):
            event = {"ph": "X", "pid": 1, "tid": 1, "args": {"correlation": number + 1, "device": 0, "stream": 7}}
            events.append(event | {"cat": "cuda_runtime", "name": "cudaLaunchKernel", "ts": 10 * number, "dur": 8})
            events.append(event | {"cat": "kernel", "name": "tiny", "ts": 10 * number + 9, "dur": 1})
        trace = self.write("launches.json", json.dumps({"traceEvents": events}))
        answer = self.answer("validate", "--against", trace, trace)
        self.assertLess(answer["prediction"]["baseline_ns"], 0.95 * answer["prediction"]["measured_ns"])
        self.assertAlmostEqual(answer["error"], 0, delta=0.005)

    def test_several_runs_give_their_median_and_noise(self):
        answer = self.answer(*HALVED, "--against", "26ms", "--against", "24ms", "--against", "25ms")
        self.assertEqual(answer["measured_ns"], 25_000_000)
        self.assertAlmostEqual(answer["noise"], 1 / 25)

    def test_bad_references_and_options_are_refused(self):
        self.assert_refused(HALVED, "--against")
        self.assert_refused([*HALVED, "--against", "absent.lct"], "absent.lct")
        for time in ("25", "25 GB", "0ms"):
            self.assert_refused([*HALVED, "--against", time], "--against")
        self.assert_refused([*HALVED, "--against", "25ms", "--tolerance", "tight"], "--tolerance")
        self.assert_refused([*HALVED, "--against", "25ms", "--delay", "1s"], "--delay")
        self.assert_refused([*HALVED, "--against", "25ms", "--to", "gh200", "--to", "ac922"], "one --to")

    def test_a_change_that_this_machine_cannot_produce_is_refused_before_anything_runs(self):
        for what_if in (["--to", "gh200"], ["--pinned"], ["--bandwidth-scale", "0.7"]):
            with self.subTest(what_if):
                self.assert_refused(["validate", *what_if, "--", "touch", "ran"], "cannot produce", what_if[0])
                self.assertFalse((self.folder / "ran").exists())

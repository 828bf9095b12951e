import gzip
import json
import statistics

from harness import ROOT, SHARED, CommandTest, needs_shared
from inputs import UPLOAD_BYTES, pytorch_trace, system
from scripts import Script

SCAN = ROOT / "traces/samples/q6_scan.lct"


class AnalysisTest(CommandTest):
    def analysis(self, *arguments):
        """One whose parts add up to the whole, to the nanosecond."""
        answer = self.answer("analyze", *arguments)
        span, path = answer["span_ns"], answer["critical_path"]
        self.assertEqual(answer["compute_ns"] + answer["exposed_transfer_ns"] + answer["idle_ns"], span)
        for time in [answer["breakdown"]] + [gpu["breakdown"] for gpu in answer["gpus"]]:
            names = ("compute_only", "hidden_transfer", "kernel_waits", "exposed_transfer", "idle")
            parts = [time[f"{name}_ns"] for name in names]
            self.assertEqual(sum(parts), span)
            self.assertGreaterEqual(min(parts), 0)
            self.assertEqual(sum(time["idle_by_cause_ns"].values()), time["idle_ns"])
            self.assertEqual(sum(time["kernel_waits_by_cause_ns"].values()), time["kernel_waits_ns"])
        for part in ("exposed_transfer_ns", "idle_ns"):
            self.assertEqual(answer["breakdown"][part], answer[part])
        self.assertEqual(sum(path["by_cause_ns"].values()), span)
        self.assertEqual(sum(named["time_ns"] for named in path["by_range"]), span)
        for direction, end in (("h2d", "from"), ("d2h", "to")):
            total = answer[f"{direction}_bytes"]
            self.assertEqual(sum(c["bytes"] for c in answer["copy_classes"] if c["direction"] == direction), total)
            self.assertEqual(sum(link["bytes"] for link in answer["links"] if link[end] == "host"), total)
        if answer["prediction"]:
            self.assertEqual(answer["prediction"]["predicted_ns"], span)
        return answer


class Analyze(AnalysisTest):
    LABELS = ("slow",)

    def counts(self, *arguments):
        answer = self.analysis(*arguments)
        return [answer[field] for field in ("span_ns", "kernels", "copies", "memsets", "h2d_bytes", "d2h_bytes")]

    def test_the_fixed_fields(self):
        trace = self.write("run.json", pytorch_trace())
        self.assertEqual(self.counts(trace), [15_100_000, 1, 2, 1, UPLOAD_BYTES, 4])
        self.assertEqual(self.answer("analyze", trace)["warnings"], {})

    def test_a_range_counts_only_its_own_work(self):
        trace = self.write("run.json", pytorch_trace())
        self.assertEqual(self.counts(trace, "--range", "load"), [10_020_000, 0, 1, 0, UPLOAD_BYTES, 0])
        self.assertEqual(self.counts(trace, "--range", "compute"), [5_080_000, 1, 1, 1, 0, 4])

    def test_several_files_or_their_folder_are_one_run_whatever_their_names(self):
        other_gpu = pytorch_trace(upload_us=9_000).replace('"device": 0', '"device": 1').encode()
        files = self.write("rank0.lct", pytorch_trace()), self.write("rank 1", gzip.compress(other_gpu))
        self.write(".DS_Store", "hidden files are passed over")
        both = [15_100_000, 2, 4, 2, 2 * UPLOAD_BYTES, 8]
        self.assertEqual(self.counts(*files), both)
        self.assertEqual(self.counts("."), both)

    def test_a_warning_goes_to_standard_error_and_into_the_json(self):
        trace = self.write("run.json", pytorch_trace()[:-20])
        result = self.linkcast("analyze", trace)
        self.assertIn("cut_short", result.stderr)
        self.assertNotIn("cut_short", result.stdout)
        self.assertIn("cut_short", self.answer("analyze", trace)["warnings"])

    def test_a_minor_warning_is_printed_only_on_request(self):
        trace = json.loads(pytorch_trace())
        trace["traceEvents"] = [event for event in trace["traceEvents"] if event["name"] != "cudaMemsetAsync"]
        self.write("run.json", json.dumps(trace))
        self.assertEqual(self.linkcast("analyze", "run.json").stderr, "")
        self.assertIn("work_without_call", self.linkcast("analyze", "run.json", "--verbose").stderr)
        self.assertIn("work_without_call", self.answer("analyze", "run.json")["warnings"])

    def test_at_most_allows_for_a_link_that_needs_no_staging(self):
        trace = self.write("run.json", pytorch_trace(memory="Pageable"))
        verdict = self.analysis(trace)["verdict"]
        self.assertIn("needs no staging", verdict["text"])
        self.assertLess(verdict["without_staging_ns"], self.answer("predict", trace, "--to=gh200")["predicted_ns"])

    def test_the_bytes_of_a_step_are_exact_or_called_a_mean(self):
        for sizes, words in {
            (4, 4, 4, 4, 4): "Each uploads 4 MiB",
            (4, 4, 4, 4, 1): "Each but the last uploads 4 MiB",
            (4, 1, 4, 2, 4): "On average, each uploads 3 MiB",
        }.items():
            script = Script()
            for number, size in enumerate(sizes):
                start = script.now
                script.copy(size << 20, 10).kernel(500).sync()
                script.event("user_annotation", f"ProfilerStep#{number}", start, script.now - start)
            self.assertIn(words, self.linkcast("analyze", self.write("run.json", script.text())).stdout)

    def test_copies_that_beat_the_stated_peak_are_remarked_on(self):
        run = "analyze", self.write("run.json", pytorch_trace()), "--from"
        self.assertIn("beat the peak", self.linkcast(*run, "pcie3-x8").stdout)
        self.assertNotIn("beat the peak", self.linkcast(*run, "pcie3-x16").stdout)

    def test_an_empty_file_is_named_before_an_option_for_spark(self):
        self.assert_refused(["predict", self.write("log", ""), "--gpu-speedup", "4"], "log: the file is empty")

    def test_a_recorded_and_a_predicted_run(self):
        run = self.write("run.json", pytorch_trace()), "--from", self.write("box.yaml", system())
        for what_if, upload_ns, limit in [([], 10e6, "link"), (["--bandwidth-scale", "10"], 1e6, "gpu")]:
            answer = self.analysis(*run, *what_if)
            self.assertEqual(answer["verdict"]["bound_by"], limit)
            self.assert_close(answer["exposed_transfer_ns"], upload_ns, 0.01)
            self.assert_close(answer["links"][0]["use_of_peak"], upload_ns / answer["span_ns"], 0.01)
            self.assertEqual(answer["links"][0]["peak_origin"], "scaled" if what_if else "measured")
            ranges = {named["name"]: named["by_cause_ns"] for named in answer["critical_path"]["by_range"]}
            self.assert_close(ranges["load"]["upload"], upload_ns, 0.01)
            self.assert_close(ranges["compute"]["compute"], 5e6, 0.01)

    def test_the_verdict_comes_first_and_agrees_with_predict(self):
        verdict = self.analysis(SCAN)["verdict"]
        endless = self.answer("predict", SCAN, "--bandwidth-scale", "1e9")
        self.assertEqual(verdict["time_ns"], endless["baseline_ns"])
        self.assertEqual(verdict["infinite_link_ns"], endless["predicted_ns"])
        self.assertEqual(self.linkcast("analyze", SCAN).stdout.splitlines()[0], verdict["text"])

    def test_real_kernels_that_wait_for_host_memory_do_not_blame_the_gpu(self):
        scans = ROOT / "tests/fixtures/scan"
        for name in ("zero_copy", "dependent", "migration"):
            with self.subTest(name):
                answer = self.analysis(scans / f"{name}.lct", "--from", scans / "h200.yaml")
                self.assertEqual(answer["verdict"]["bound_by"], "link")
                self.assertGreater(answer["breakdown"]["kernel_waits_ns"], 0.8 * answer["compute_ns"])
                self.assertEqual(answer["breakdown"]["hidden_transfer_ns"], 0)
                self.analysis(scans / f"{name}.lct", "--to", "pcie3-x16")

    def test_names_cannot_steer_the_terminal(self):
        text = self.linkcast("analyze", self.write("run.json", pytorch_trace(range_name="a\x1b[31mred\x9b"))).stdout
        self.assertIn("red", text)
        self.assertNotRegex(text, "[\x1b\x9b]")

    def test_shows_one_run(self):
        self.assert_refused(["analyze", SCAN, "--to", "gh200", "--to", "pcie4-x16"], "one --to")


@needs_shared
class RealRuns(AnalysisTest):
    LABELS = ("slow",)

    # What limits each program on its link and on a quarter of it, by its design and its measured times. Then the
    # microseconds in which the GPU is busy, and of those in which it computes, by tests/benchmarks/hta_agreement.py.
    PROGRAMS = {
        "serial_scan": ("link", "link", 90926.0, 14893.1),
        "double_buffer": ("gpu", "link", 94084.8, 88005.8),
        "resnet_training": ("gpu", "gpu", 188887.9, 165745.0),
        "out_of_core_sort": ("link", "link", 91247.1, 48129.4),
        "round_robin": ("link", "link", 84771.5, 72160.9),
        "graph_replay": ("gpu", "link", 99943.3, 96664.6),
        "loader_starved": ("loader", "link", 430693.6, 184759.5),
        "pageable_serial": ("host", None, 240662.9, 55497.0),
    }

    def test_verdicts_match_reruns_and_times_match_holistic_trace_analysis(self):
        truth = json.loads((SHARED / "ground-truth/truth.json").read_text())["workloads"]
        for name, (limit, slowed_limit, busy_us, compute_us) in self.PROGRAMS.items():
            with self.subTest(name):
                trace = SHARED / f"ground-truth/{name}.default.json.gz"
                answer = self.analysis(trace)
                self.assertAlmostEqual(answer["span_ns"] - answer["idle_ns"], 1000 * busy_us, delta=100)
                self.assertAlmostEqual(answer["compute_ns"], 1000 * compute_us, delta=100)
                verdict = answer["verdict"]
                self.assertEqual(verdict["bound_by"], limit)
                if slowed_limit is None:
                    continue
                times = {case: statistics.median(runs) for case, runs in truth[name]["runs_ms"].items()}
                # No rerun beats the ceiling by more than reruns differ.
                least_share = verdict["infinite_link_ns"] / verdict["time_ns"]
                self.assertGreater(min(times.values()) / times["native"], least_share - 0.02)
                self.assertEqual(self.analysis(trace, "--bandwidth-scale", "0.25")["verdict"]["bound_by"], slowed_limit)

    def test_the_parts_of_other_peoples_runs_add_up(self):
        for name in ("kineto/dlrm-8rank", "nsys/concurrent-streams-2022.sqlite", "xplane/jax-h200.xplane.pb"):
            for what_if in ([], ["--to", "gh200", "--pinned"]):
                with self.subTest(name, what_if=what_if):
                    self.analysis(SHARED / "corpus" / name, *what_if)

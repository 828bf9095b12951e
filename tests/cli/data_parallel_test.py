"""--ranks on a recording of one GPU: DDP's gradient exchange. Times of generated traces are in milliseconds."""

import gzip
import json
import re
import statistics
import subprocess

from harness import ROOT, SHARED, CommandTest, needs_shared
from scripts import Script

REAL = ROOT / "tests/fixtures/data_parallel"
RUNS = {run["program"]: run for run in map(json.loads, (REAL / "runs.jsonl").read_text().splitlines())}
MIB = 1 << 20
GRADIENT = "torch::autograd::AccumulateGrad"
SLOW = ("--from=dgx-h100", "--nvlink=off")


def training(layers=8, layer_mib=32, passes=1, layer_ms=10, upload_mib=0, sizes=True, optimizer=True):
    """Two steps. Each layer's backward kernel takes `layer_ms`, and completes one gradient."""
    script = Script("NVIDIA H100 80GB HBM3")
    for _ in range(2):
        for _ in range(passes):
            if upload_mib:
                script.copy(upload_mib * MIB, 50)
            script.kernel(5000)
            first = len(script.events)
            for _ in range(layers):
                script.kernel(1000 * layer_ms)
                shapes = {"Input Dims": [[layer_mib, MIB // 4]], "Input type": ["float"]} if sizes else {}
                script.event("cpu_op", GRADIENT, script.now, 2, **shapes)
                script.now += 3
            for event in script.events[first:]:
                event["tid"] = 2
        if optimizer:
            script.event("user_annotation", "Optimizer.step#SGD.step", script.now - 0.5, 6)
        script.kernel(1000).sync()
    return script


def events_of(program):
    return subprocess.run(["zstd", "-dc", REAL / f"{program}.h100.json.zst"], check=True, capture_output=True).stdout


class DataParallelTest(CommandTest):
    def saved(self, script):
        return self.write("run.json", script.text())

    def added_ms(self, trace, *options):
        answer = self.answer("predict", trace, "--quick", *options)
        return (answer["predicted_ns"] - answer["baseline_ns"]) / 1e6

    def exchange(self, trace, *options):
        """The gradients' MiB and the buckets of a step, as the note gives them."""
        notes = " ".join(self.answer("predict", trace, "--quick", "--ranks=2", *options)["notes"])
        size, buckets = re.search(r"all-reduces ([\d.]+) MiB .* in (\d+) bucket", notes).groups()
        return float(size), int(buckets)


class Generated(DataParallelTest):
    LABELS = ("slow",)

    def all_reduce_ms(self, mib):
        question = f"cost dgx-h100 --op all_reduce --bytes {mib}MiB --gpus 8 --nvlink off".split()
        return self.answer(*question)["time_ns"] / 1e6

    def test_only_the_last_bucket_shows_behind_a_long_backward_pass(self):
        self.assert_close(self.added_ms(self.saved(training()), "--ranks=8", *SLOW), 2 * self.all_reduce_ms(32), 0.1)

    def test_the_optimizer_waits_for_buckets_that_queue(self):
        # The first starts after one layer of 0.5 ms, and the other seven layers hide 3.5 ms.
        added = self.added_ms(self.saved(training(layer_ms=0.5)), "--ranks=8", *SLOW)
        self.assert_close(added, 2 * (8 * self.all_reduce_ms(32) - 3.5), 0.05)

    def test_one_bucket_overlaps_nothing(self):
        added = self.added_ms(self.saved(training()), "--ranks=8", "--bucket-size=1GiB", *SLOW)
        self.assert_close(added, 2 * self.all_reduce_ms(256), 0.05)

    def test_the_first_bucket_is_small_unless_a_size_is_given(self):
        trace = self.saved(training(layers=26, layer_mib=2))
        self.assertEqual(self.exchange(trace), (52, 3))  # 2, 26 and 24 MiB
        self.assertEqual(self.exchange(trace, "--bucket-size=25MiB"), (52, 2))

    def test_one_rank_changes_nothing(self):
        self.assertEqual(self.added_ms(self.saved(training()), "--ranks=1"), 0)

    def test_only_the_last_of_several_passes_exchanges(self):
        trace = self.saved(training(passes=3))
        once, always = (self.added_ms(trace, "--ranks=8", f"--no-sync={on}", *SLOW) for on in ("on", "off"))
        self.assert_close(always, 3 * once, 0.02)
        answer = self.answer("predict", trace, "--ranks=8", *SLOW)
        self.assert_close(answer["predicted_ns"] - answer["baseline_ns"], 1e6 * once, 0.001)
        self.assertGreater(answer["predicted_high_ns"], answer["baseline_ns"] + 0.95e6 * always)
        unmarked = self.saved(training(passes=3, optimizer=False))
        self.assert_close(self.added_ms(unmarked, "--ranks=8", *SLOW), always, 0.02)

    def test_ranks_share_host_links(self):
        trace = self.saved(training(layer_mib=1, upload_mib=1024))
        # Two GPUs of a DGX A100 share each switch's uplink.
        apart, paired = (
            self.answer("predict", trace, "--quick", "--to=dgx-a100", "--ranks=2", f"--gpu-map={gpus}")
            for gpus in ("0,4", "0,1")
        )
        self.assertGreater(paired["predicted_ns"] - apart["predicted_ns"], 2 * 30e6)

    def test_a_size_that_the_trace_lacks_must_be_given(self):
        trace = self.saved(training(sizes=False))
        self.assert_refused(["predict", trace, "--ranks=8"], "--gradient-bytes", "record_shapes")
        given = self.added_ms(trace, "--ranks=8", "--gradient-bytes=256MiB", *SLOW)
        self.assert_close(given, self.added_ms(self.saved(training()), "--ranks=8", *SLOW), 0.01)

    def test_any_loop_takes_a_given_size(self):
        self.assert_refused(["predict", "sample:q6_scan", "--ranks=8"], "no backward pass", "--gradient-bytes")
        self.assertGreater(self.added_ms("sample:q6_scan", "--ranks=8", "--gradient-bytes=1GiB", *SLOW), 50)

    def test_options_without_their_use_are_refused(self):
        trace = self.saved(training())
        self.assert_refused(["predict", trace, "--bucket-size=5MiB"], "--ranks")
        self.assert_refused(["predict", trace, "--nodes=2"], "--ranks")
        self.assert_refused(["predict", trace, "--ranks=2", "--bucket-size=25"], "25MiB")

    def test_every_command_takes_it(self):
        trace, what_if = self.saved(training(layer_ms=0.5)), ("--to=pcie4-x16", "--ranks=16")
        predicted = self.answer("predict", trace, "--quick", *what_if)["predicted_ns"]
        points = self.answer("sweep", trace, "--to=pcie4-x16", "--vary=ranks=1,2,16")["points"]
        times = [point["predicted_ns"] for point in points]
        self.assertTrue(times[0] < times[1] < times[2] == predicted, times)
        self.assertEqual(self.answer("analyze", trace, *what_if)["ranks"]["collectives"], 16)
        file = self.write(
            "plan.yaml", "format: 1\nscenarios:\n  - {name: wide, to: pcie4-x16, ranks: 16, bucket_size: 25 MiB}\n"
        )
        self.assertEqual(self.answer("predict", trace, "--quick", "--scenario", file)["predicted_ns"], predicted)
        self.linkcast("report", trace, *what_if, "-o", "page.html")
        self.assertIn("NCCL all-reduce of gradients", (self.folder / "page.html").read_text())
        self.linkcast("convert", trace, *what_if, "-o", "run.pftrace")
        self.linkcast("convert", trace, "-o", "run.lct")
        self.assertEqual(self.answer("predict", "run.lct", "--quick", *what_if)["predicted_ns"], predicted)


class RealPrograms(DataParallelTest):
    """Each was traced on an H100, and also run under DDP with one rank, which told its buckets."""

    LABELS = ("slow",)

    def test_the_buckets_are_ddp_s(self):
        for program in "resnet50", "gpt2":
            self.linkcast("report", REAL / f"{program}.h100.json.zst", "--ranks=2", "--to=dgx-h100", "-o", "page.html")
            page = (self.folder / "page.html").read_text()
            buckets = RUNS[program]["bucket_bytes"]
            self.assertEqual(self.exchange(REAL / f"{program}.h100.json.zst")[1], len(buckets))
            for size in buckets:
                self.assertTrue(re.search(rf",{size}[,;]", page), (program, size))

    def test_without_shapes_the_optimizer_tells_the_size(self):
        for program in "resnet50", "gpt2":
            true = sum(RUNS[program]["bucket_bytes"]) / MIB
            bare = events_of(program).replace(b'"Input Dims"', b'"Other"').replace(b'"Input type"', b'"Other"')
            self.assert_close(self.exchange(self.write("bare.json", bare))[0], true, 0.03)
            kernels_alone = self.write("kernels.json", bare.replace(b'"cpu_op"', b'"other"'))
            self.assert_close(self.exchange(kernels_alone)[0], true, 0.1)
            shaped = self.answer("predict", REAL / f"{program}.h100.json.zst", "--quick", "--ranks=8", *SLOW)
            for trace in "bare.json", kernels_alone:
                answer = self.answer("predict", trace, "--ranks=8", *SLOW)
                self.assertTrue(answer["predicted_low_ns"] < shaped["predicted_ns"] < answer["predicted_high_ns"])

    def test_ddp_s_own_work(self):
        for program, run in RUNS.items():
            true = statistics.median(run["runs_ms"]) / statistics.median(run["ddp_runs_ms"])
            options = "--quick", "--ranks=2", "--link=nvlink", "--bandwidth-scale=1000"
            speedup = self.answer("predict", REAL / f"{program}.h100.json.zst", *options)["speedup"]
            self.assert_close(speedup, true, 0.1 if program == "resnet50_host_bound" else 0.04)

    def test_one_step_shows_that_its_two_threads_take_turns(self):
        answer = self.answer("predict", REAL / "resnet50_host_bound.h100.json.zst", "--quick")
        self.assert_close(answer["baseline_ns"] / 1e6, statistics.median(RUNS["resnet50_host_bound"]["runs_ms"]), 0.05)

    def test_a_capture(self):
        self.assert_close(self.exchange("sample:resnet_loader")[0], 4 * 11_689_512 / MIB, 0.1)  # ResNet-18


@needs_shared
class TwoRealRanks(DataParallelTest):
    """One rank of ResNet-50 under DDP on two A100s. Its NCCL kernels are taken out, and --ranks puts them back."""

    def test_the_exchange_comes_back(self):
        path = SHARED / "corpus/kineto/hta-nccl-metadata.json.gz"
        trace = json.loads(gzip.decompress(path.read_bytes()))
        reduced = [event["args"] for event in trace["traceEvents"] if "Kernel_AllReduce" in event.get("name", "")]
        trace["traceEvents"] = [event for event in trace["traceEvents"] if "nccl" not in event.get("name", "")]
        trace["distributedInfo"]["world_size"] = 1
        alone = self.write("alone.json", json.dumps(trace))
        size, buckets = self.exchange(alone)
        self.assert_close(size * MIB, sum(4 * call["In msg nelems"] for call in reduced) / 3, 0.03)
        self.assertEqual(buckets, len(reduced) / 3)

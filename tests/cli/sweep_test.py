import csv
import itertools
import json
import math
import os
import statistics
import subprocess
from xml.etree import ElementTree

from harness import SHARED, CommandTest, needs_shared
from inputs import UPLOAD_BYTES, pytorch_trace, system

LABELS = ("slow",)

MS = 1_000_000
GB = 1e9


def loader_trace(batches=12):
    """A loop without workers: 8 ms to make each batch, then a 2 ms kernel and a sync."""
    events = []
    for batch in range(batches):
        on_gpu = {"correlation": 2 * batch + 1, "device": 0, "context": 1, "stream": 7}
        for category, name, start, length, arguments in [
            ("user_annotation", "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", 0, 8000, {}),
            ("cuda_runtime", "cudaLaunchKernel", 8005, 5, {"correlation": 2 * batch + 1}),
            ("kernel", "gemm", 8015, 2000, on_gpu),
            ("cuda_runtime", "cudaDeviceSynchronize", 8015, 2005, {"correlation": 2 * batch + 2}),
        ]:
            event = {"ph": "X", "cat": category, "name": name, "pid": 1, "tid": 1, "dur": length, "args": arguments}
            events.append(event | {"ts": 1000 + 10_025 * batch + start})
    return json.dumps({"traceEvents": events})


def vary(*factors):
    return [word for factor in factors for word in ("--vary", factor)]


class SweepTest(CommandTest):
    """The trace uploads for 10 ms at 10 GB/s, and then computes for 5 ms."""

    def setUp(self):
        super().setUp()
        self.run_on_box = [self.write("run.json", pytorch_trace()), "--from", self.write("box.yaml", system())]
        self.command = ["sweep", *self.run_on_box]

    def sweep(self, *options):
        return self.answer(*self.command, *options)

    def read(self, name):
        return (self.folder / name).read_text()

    def assert_as_predicted(self, point, *arguments):
        prediction = self.answer("predict", *arguments)
        for field in ("predicted_ns", "predicted_low_ns", "predicted_high_ns", "speedup"):
            self.assertEqual(point[field], prediction[field], arguments)
        return prediction


class Points(SweepTest):
    def test_each_is_what_predict_gives(self):
        points = self.sweep(*vary("to=pcie3-x16,gh200", "extra_latency=0,1ms", "bandwidth-scale=2"), "--all-ranges")[
            "points"
        ]
        combinations = list(itertools.product(("pcie3-x16", "gh200"), (0, MS)))
        self.assertEqual([(p["values"]["to"], p["values"]["extra_latency_ns"]) for p in points], combinations)
        for point, (to, latency) in zip(points, combinations, strict=True):
            what_if = ["--to", to, "--extra-latency", f"{latency}ns", "--bandwidth-scale", "2"]
            self.assert_as_predicted(point, *self.run_on_box, *what_if)

    def test_a_bandwidth_is_set_on_each_systems_link(self):
        self.write("fast.yaml", system(40))
        for point in self.sweep(*vary("bandwidth=5GB/s,20GB/s", "to=box.yaml,fast.yaml"))["points"]:
            rate = point["values"]["bandwidth_bytes_per_second"]
            self.assert_close(point["predicted_ns"], 1e9 * UPLOAD_BYTES / rate + 5.1 * MS, 0.01)

    def test_only_the_ends_have_ranges_by_default(self):
        points = self.sweep(*vary("kernel_speed=1..4:4"))["points"]
        self.assertEqual(["predicted_low_ns" in point for point in points], [True, False, False, True])

    def test_values(self):
        expected = {
            "bandwidth=1GB/s..1TB/s:4": ["1 GB/s", "10 GB/s", "100 GB/s", "1 TB/s"],
            "kernel_speed=1..4:4:lin": ["1", "2", "3", "4"],
            "extra_latency=0..2us:3": ["0 ns", "1 us", "2 us"],
            "Copy-Engines = 1..3, 2": ["1", "2", "3"],
        }
        factors = self.sweep(*vary(*expected))["factors"]
        self.assertEqual([factor["values"] for factor in factors], list(expected.values()))

    def test_loader_what_ifs(self):
        trace = self.write("loader.json", loader_trace())
        sweep = self.answer("sweep", trace, *vary("loader_workers=0,2,8"), "--all-ranges")
        for point, workers in zip(sweep["points"], ("0", "2", "8"), strict=True):
            prediction = self.assert_as_predicted(point, trace, "--loader-workers", workers)
            self.assertLessEqual(set(prediction["assumptions"]), set(sweep["assumptions"]))
        self.assertGreater(sweep["points"][2]["speedup"], 2.5)
        self.assertIn("that each worker has a CPU core to itself", sweep["assumptions"])

    def test_percentages_go_in_equal_steps(self):
        facts = ["--recorded-cache-share", "0%", "--recorded-fetch-share", "50%", "--cache-policy", "never-evict"]
        trace = self.write("loader.json", loader_trace())
        points = self.answer("sweep", trace, *facts, *vary("cache_share=20%..100%:3"))["points"]
        self.assertEqual([point["values"]["cache_share"] for point in points], [0.2, 0.6, 1])
        # Each 40% saves that share of 4 ms of fetching, in each of the 11 requests inside the window.
        for slower, faster in itertools.pairwise(points):
            self.assert_close(slower["predicted_ns"] - faster["predicted_ns"], 11 * 1.6 * MS, 0.01)

    def test_a_point_that_cannot_be_simulated_says_why(self):
        options = ["--data-on", "cxl0", *vary("to=cxl,gh200")]
        good, bad = self.sweep(*options)["points"]
        self.assertGreater(good["predicted_ns"], 0)
        self.assertIn("needs a topology", bad["error"])
        text = self.linkcast(*self.command, *options).stdout
        self.assertIn("1 of the points cannot be simulated", text)
        self.assertIn("no knee or target", text)


class Needs(SweepTest):
    def test_the_knee_is_twenty_times_the_rate(self):
        """Of 10 ms that an infinite link would save, 5% are left at 200 GB/s."""
        (needs,) = self.sweep(*vary("bandwidth=5GB/s,20GB/s"))["needs"]
        self.assert_close(needs["infinite_link_ns"], 5.1 * MS, 0.01)
        self.assert_close(needs["knee"]["bytes_per_second"], 200 * GB, 0.01)
        self.assertIn("gh200", needs["knee"]["reached_by"])
        self.assertNotIn("pcie6-x16", needs["knee"]["reached_by"])

    def test_the_least_bandwidth_for_a_target(self):
        for target_ms, rate in [(7.6, 40 * GB), (25.1, 5 * GB)]:
            target = self.sweep(*vary("bandwidth_scale=1"), "--target", f"{target_ms}ms")["needs"][0]["target"]
            self.assert_close(target["bytes_per_second"], rate, 0.02)
            self.assertLessEqual(target["predicted_ns"], target_ms * MS)
            less = ["--bandwidth-scale", str(0.99 * target["bytes_per_second"] / (10 * GB))]
            self.assertGreater(self.answer("predict", *self.run_on_box, *less)["predicted_ns"], target_ms * MS)

    def test_no_link_is_enough_until_the_kernels_are_faster(self):
        options = [*vary("kernel_speed=1,5", "bandwidth_scale=1"), "--target", "3.1ms", "-o", "s.json"]
        text = self.linkcast(*self.command, *options).stdout
        self.assertRegex(text, r"Target: 3.1 ms +none is enough")
        self.assertIn("is met at 0 of the points", text)
        slow, fast = json.loads(self.read("s.json"))["needs"]
        self.assertIsNone(slow["target"]["bytes_per_second"])
        self.assert_close(fast["target"]["bytes_per_second"], 50 * GB, 0.03)

    def test_a_slight_gain_is_given_no_knee(self):
        """Beside 5 s of kernels the upload is 0.2% of the run."""
        text = self.linkcast(
            *self.command, "--kernel-speed", "0.001", *vary("bandwidth_scale=1,2"), "--target", "5008ms"
        ).stdout
        self.assertIn("saves 0.2%, so more bandwidth hardly matters", text)
        self.assertNotIn("Knee", text)
        self.assertIn("is met at 1 of the points", text)

    def test_with_little_to_gain_the_question_is_how_slow_a_link_may_be(self):
        """Beside 500 ms of kernels, 95% of the speed leaves 26.3 ms for the upload."""
        options = "--kernel-speed", "0.01", *vary("bandwidth_scale=1,2")
        self.assert_close(
            self.sweep(*options)["needs"][0]["near_best"]["bytes_per_second"], UPLOAD_BYTES / 0.0263, 0.01
        )
        self.assertRegex(
            self.linkcast(*self.command, *options).stdout, r"so more bandwidth hardly matters\nEnough: .* 3.8 GB/s"
        )

    @needs_shared
    def test_the_least_bandwidth_is_found_below_a_faster_link_that_is_worse(self):
        trace = SHARED / "ground-truth/round_robin.default.json.gz"
        sweep = self.answer("sweep", trace, *vary("bandwidth=110GB/s,200GB/s"))
        slower, faster = (point["predicted_ns"] for point in sweep["points"])
        knee = sweep["needs"][0]["knee"]
        self.assertTrue(slower < knee["goal_ns"] < faster)
        self.assertLess(knee["bytes_per_second"], 110 * GB)

    def test_systems_that_differ_by_their_hosts_are_warned_of(self):
        command = "sweep", self.write("pageable.json", pytorch_trace(memory="Pageable")), *vary("bandwidth_scale=1,2")
        self.assertIn("mostly_pageable", self.answer(*command)["warnings"])
        self.assertNotIn("mostly_pageable", self.answer(*command, "--pinned")["warnings"])

    def test_no_knee_without_copies(self):
        sweep = self.answer("sweep", self.write("loader.json", loader_trace()), *vary("bandwidth_scale=1,2"))
        self.assertIsNone(sweep["needs"][0]["knee"])
        self.assertEqual(sweep["ranking"], [])


class Ranking(SweepTest):
    def test_is_the_textbook_analysis_of_variance(self):
        """With at most four values for each factor the regression is exact, so group means give the same shares."""
        sweep = self.sweep(*vary("bandwidth_scale=0.5,1,2,8", "kernel_speed=1,2,4", "pinned=off,on"))
        logs = [math.log(point["predicted_ns"]) for point in sweep["points"]]

        def share(*names):
            groups = {}
            for point, value in zip(sweep["points"], logs, strict=True):
                groups.setdefault(tuple(point["values"][name] for name in names), []).append(value)
            return statistics.pvariance(map(statistics.fmean, groups.values())) / statistics.pvariance(logs)

        link, kernels = share("bandwidth_scale"), share("kernel_speed")
        expected = [
            (["bandwidth_scale"], link),
            (["kernel_speed"], kernels),
            (["bandwidth_scale", "kernel_speed"], share("bandwidth_scale", "kernel_speed") - link - kernels),
        ]
        for term, (factors, value) in zip(sweep["ranking"][:3], expected, strict=True):
            self.assertEqual(term["factors"], factors)
            self.assertAlmostEqual(term["share"], value, places=6)
        self.assertAlmostEqual(sum(term["share"] for term in sweep["ranking"][3:]), 0, places=6)

    def test_spearman_shares_tied_ranks(self):
        """The times are 15, 12.5, 10 and 7.5 ms, with centred ranks 1.5, 0.5, -0.5 and -1.5."""
        link, kernels, _ = self.sweep(*vary("bandwidth_scale=1,2", "kernel_speed=1,2"))["ranking"]
        self.assertAlmostEqual(link["spearman"], -4 / math.sqrt(4 * 5))
        self.assertAlmostEqual(kernels["spearman"], -2 / math.sqrt(4 * 5))


class Outputs(SweepTest):
    def test_names_stay_text(self):
        names = ["=1+1", "@SUM(A1)", "-2", "007", 'a,"b" <script>&', "red\x1b[31m\nline"]
        shown = [*names[:-1], "red?[31m?line"]
        self.write("s.yaml", json.dumps({"format": 1, "scenarios": [{"name": name} for name in names]}))
        options = ["--scenario", "s.yaml", *vary("bandwidth_scale=1,2"), "-o", "s.csv", "-o", "s.svg", "-o", "s.json"]
        self.assertNotIn("\x1b", self.linkcast(*self.command, *options).stdout)

        rows = list(csv.DictReader(self.read("s.csv").splitlines()))
        self.assertEqual([row["scenario"] for row in rows[::2]], ["'" + name for name in shown[:4]] + shown[4:])
        points = json.loads(self.read("s.json"))["points"]
        self.assertEqual([point["values"]["scenario"] for point in points[::2]], names)
        self.assertEqual([int(row["predicted_ns"]) for row in rows], [point["predicted_ns"] for point in points])
        self.assertLessEqual({"scenario=" + name for name in shown}, set(self.plot_texts("s.svg")))

    def plot_texts(self, name):
        return [text.text for text in ElementTree.fromstring(self.read(name)).iterfind("{*}text")]

    def test_the_plot_marks_the_knee_the_target_and_one_system_for_each_link(self):
        self.linkcast(*self.command, *vary("bandwidth_scale=0.5..50:5"), "--target", "7.6ms", "-o", "s.svg")
        texts = "\n".join(self.plot_texts("s.svg"))
        for label in (r"knee: 20\d GB/s", r"target: (39|40)\S* GB/s", "pcie4-x16", "gh200"):
            self.assertRegex(texts, label)
        self.assertNotIn("infiniband", self.read("s.svg"))

    def test_a_killed_sweep_leaves_the_old_file_and_no_other(self):
        self.write("s.csv", "old")
        os.mkfifo(self.folder / "pipe")
        before = set(self.folder.iterdir())
        command = [self.program, "sweep", "pipe", *vary("kernel_speed=1,2"), "-o", "s.csv"]
        # Opening the pipe returns once the sweep has begun to read its trace.
        with subprocess.Popen(command, cwd=self.folder) as sweep, open(self.folder / "pipe", "w"):
            sweep.kill()
        self.assertEqual(set(self.folder.iterdir()), before)
        self.assertEqual(self.read("s.csv"), "old")

    def test_refusals(self):
        speeds = vary("kernel_speed=1,2")
        for options, *words in [
            ([], "add --vary"),
            (vary("latency=1us"), "latency_scale or extra_latency"),
            (vary("bandwidth=8..64"), "has no unit"),
            (vary("kernel_speed=1,,2"), "empty"),
            (vary("kernel_speed=1...5"), "FROM..TO"),
            (vary("kernel_speed=1..5:1"), "2 or more"),
            (vary("extra_latency=0..1us:5:log"), "cannot reach zero"),
            (vary("pinned=off..on"), "commas"),
            (vary("to=gh2000"), "gh200"),
            (vary("loader_workers=1,2"), "no data loader"),
            (vary("bandwidth=8GB/s", "bandwidth_scale=2"), "keep one"),
            (vary("kernel_speed=1..9:400", "latency_scale=1..9:400"), "160000 points"),
            ([*speeds, "--kernel-speed", "3"], "keep one"),
            ([*speeds, "--target", "5"], "--target", "no unit"),
            ([*speeds, "--threads", "0"], "--threads"),
            ([*speeds, "-o", "s.xlsx"], ".csv"),
            ([*speeds, "-o", "absent/s.csv"], "cannot write"),
            ([*speeds, "-o", "run.json"], "run.json"),
            ([*speeds, "--shard", "0/2", "--json"], "from 1"),
            ([*speeds, "--shard", "1/3", "--json"], "fewer shards"),
            ([*speeds, "--shard", "1/2"], "-o NAME.json"),
            ([*speeds, "--shard", "1/2", "-o", "s.csv"], "JSON"),
        ]:
            with self.subTest(options):
                self.assert_refused([*self.command, *options], *words)


class Shards(SweepTest):
    GRID = (*vary("to=pcie6-x16,dgx-a100", "replicas=1,2", "extra_latency=0..1ms:3"), "--target", "8ms")

    def shard(self, number, count, *options, name=None):
        name = name or f"{number}.json"
        self.linkcast(*self.command, *self.GRID, "--shard", f"{number}/{count}", "-o", name, *options)
        return name

    def test_merged_they_are_the_whole_whatever_the_threads(self):
        def outputs(stem):
            return [word for ending in ("json", "csv", "svg") for word in ("-o", f"{stem}.{ending}")]

        whole = self.linkcast(*self.command, *self.GRID, "--threads", "1", *outputs("whole"))
        shards = [self.shard(number, 3, "--threads", "4") for number in (3, 1, 2)]
        merged = self.linkcast("sweep", "--merge", *shards, *outputs("merged"))
        self.assertIn("3 of the points cannot be simulated", whole.stdout)
        self.assertEqual((merged.stdout, merged.stderr), (whole.stdout, whole.stderr))
        for ending in ("json", "csv", "svg"):
            self.assertEqual(self.read(f"merged.{ending}"), self.read(f"whole.{ending}"))

    def test_a_merge_notices_what_is_wrong(self):
        second, sixth = self.shard(2, 7), self.shard(6, 7)
        text = self.read(sixth)
        without_a_point = json.loads(text)
        without_a_point["points"].pop()
        other_split = self.shard(3, 4)
        self.write("run.json", pytorch_trace(upload_us=10_001))
        for other, words in [
            (sixth, "missing shards of 7: 1,3-5,7"),
            (second, "both shard 2"),
            (other_split, "one of 4"),
            (self.shard(4, 7), "different sweeps"),
            (self.write("cut.json", text[:-100]), "cut.json: the JSON is cut short"),
            (self.write("empty.json", ""), "empty.json: empty"),
            (self.write("less.json", json.dumps(without_a_point)), "its own points"),
            (self.write("new.json", '{"sweep_format": 2}'), "update linkcast"),
            ("run.json", "not a shard"),
        ]:
            with self.subTest(words):
                self.assert_refused(["sweep", "--merge", second, other], words)
        self.assert_refused(["sweep", "--merge", second, "--target", "1s"], "only their files")

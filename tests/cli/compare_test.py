import csv
import json
import random
import xml.etree.ElementTree as ElementTree

from harness import CommandTest
from inputs import pytorch_trace
from jobs import Job
from scripts import Script

MS = 1_000_000
MB = 1_000_000


def training(host_us, kernel_us=5000, upload=40 * MB, memory="Pinned", gpu="NVIDIA H100 80GB HBM3"):
    """A step for each of `host_us`: that much host work, an upload at 10 GB/s, a kernel and a sync."""
    script = Script(gpu)
    for number, host in enumerate(host_us):
        start = script.now
        script.call("cudaEventRecord")
        script.event("user_annotation", "load", script.now, host)
        script.now += host
        script.copy(upload, 10 if memory == "Pinned" else 5, memory)
        script.launch("cudaLaunchKernel", "kernel", "gemm", kernel_us, (7,))
        script.launch("cudaLaunchKernel", "kernel", "_Z4reluPf", 100, (7,)).sync()
        script.event("user_annotation", f"ProfilerStep#{number}", start, script.now - start)
    return script


def noisy(seed, steps, mean=1000, spread=900):
    dice = random.Random(seed)
    return [mean + dice.randint(-spread, spread) for _ in range(steps)]


class CompareTest(CommandTest):
    def save(self, *scripts):
        return [self.write(f"{name}.json", script.text()) for name, script in zip("abcd", scripts, strict=False)]

    def later(self, first, second, *options, status=0):
        return self.answer("compare", *self.save(first, second), *options, status=status)["runs"][1]


class Figures(CompareTest):
    LABELS = ("slow",)

    def test_they_are_those_of_analyze_and_predict(self):
        runs = self.save(training([1000] * 6), training([1000] * 6, memory="Pageable"))
        compared = self.answer("compare", *runs, "--to", "pcie4-x16", "--to", "gh200", "--batch-size", "64")
        for trace, run in zip(runs, compared["runs"], strict=True):
            analysis = self.answer("analyze", trace)
            self.assertAlmostEqual(run["step_ns"], analysis["steps"]["step_ns"], delta=1)
            self.assertAlmostEqual(run["samples_per_second"], 64e9 / run["step_ns"], places=2)
            self.assertAlmostEqual(run["gpu_idle"], 1 - analysis["compute_ns"] / analysis["span_ns"])
            self.assertAlmostEqual(run["link_use"], analysis["links"][0]["use_of_peak"])
            self.assertEqual(run["overlap"], analysis["breakdown"]["overlap"])
            self.assertEqual(run["bound_by"], analysis["verdict"]["bound_by"])
            predictions = self.answer("predict", trace, "--to", "pcie4-x16", "--to", "gh200")["predictions"]
            for gain, prediction in zip(run["gains"], predictions, strict=True):
                for field in ("speedup", "speedup_low", "speedup_high"):
                    self.assertEqual(gain[field], prediction[field])

    def test_the_change_is_traced_to_its_kernel_copy_and_range(self):
        after = training([3000] * 9, kernel_us=6000, memory="Pageable")
        changes = self.later(training([1000] * 5), after)["changes"]
        moved = {kind: {row["name"]: row["change_ns"] for row in changes[kind]} for kind in ("kernels", "copies")}
        self.assertEqual(moved["kernels"], {"gemm": MS, "relu(float*)": 0})
        self.assertEqual(
            moved["copies"], {"Uploads, pageable, 38.15 MiB": 8_002_000, "Uploads, pinned, 38.15 MiB": -4_002_000}
        )
        self.assertEqual(next(row["change_ns"] for row in changes["ranges"] if row["name"] == "load"), 2 * MS)
        for kind in ("causes", "ranges"):
            total = sum(row["change_ns"] for row in changes[kind])
            self.assertAlmostEqual(total, changes["after_ns"] - changes["before_ns"], delta=10)
        text = self.linkcast("compare", "a.json", "b.json").stdout
        self.assertRegex(text, r"gemm +5 ms +6 ms +\+1 ms")
        self.assertNotIn("relu", text)

    def test_steps_whose_ends_are_rounded_apart_all_count(self):
        dice = random.Random(3)
        run = self.later(training([1000] * 3), training([dice.uniform(100, 17_900) for _ in range(30)]))
        self.assertEqual(run["steps"], 30)

    def test_a_folder_is_one_run_and_its_late_rank_is_named(self):
        for folder, late in (("even", 0), ("late", 3000)):
            job = Job(4)
            for _ in range(6):
                job.compute(5000, [0, 1, 3])
                job.compute(5000 + late, [2])
                job.collective("allreduce", 1 << 24, 1000)
                job.sync()
            job.save(self.folder / folder)
        run = self.answer("compare", "even", "late/", "--max-slowdown", "10", status=1)["runs"][1]
        self.assertEqual([run["name"], run["gpus"]], ["late", 4])
        self.assert_close(run["slowdown"], 0.5, 0.02)
        self.assertEqual([(row["name"], row["change_ns"]) for row in run["changes"]["gpus"][:1]], [("gpu2", 3 * MS)])
        self.assertEqual([row["name"] for row in run["changes"]["kernels"] if abs(row["change_ns"]) > 1000], ["gemm"])

    def test_a_what_if_that_one_run_cannot_answer_leaves_the_others(self):
        loaders = ["--range", "loader=dali,workers=2", "--range", "loader=dali,gpu_decoder=1"]
        compared = self.answer("compare", "sample:loaders", *loaders, "--loader-workers", "4", "--quick")
        slow, on_gpu = compared["runs"]
        self.assertEqual([slow["name"], slow["bound_by"], on_gpu["trend"]], [loaders[1], "loader", "faster"])
        self.assertGreater(slow["loader_stall"], 0.5)
        self.assert_close(slow["gains"][0]["speedup"], 2, 0.1)
        self.assertIn("a decoder on the GPU", on_gpu["gains"][0]["error"])


class Gate(CompareTest):
    def gate(self, first, second, limit, *options, status):
        return self.later(first, second, "--max-slowdown", limit, *options, status=status)["gate"]

    def test_a_slowdown_fails_only_beyond_the_limit_and_an_improvement_passes(self):
        quick, slow = training([1000] * 20), training([2000] * 7)  # 10.1 and 11.1 ms
        self.assertEqual(self.gate(quick, slow, "5", status=1), "failed")
        self.assertEqual(self.gate(quick, slow, "12%", status=0), "passed")
        self.assertEqual(self.gate(slow, quick, "0", status=0), "passed")
        self.assertEqual(self.gate(slow, slow, "0", status=0), "passed")
        self.assertEqual(self.later(quick, slow)["trend"], "slower")

    def test_any_later_run_can_fail_and_the_files_are_still_written(self):
        runs = self.save(training([1000] * 5), training([3000] * 5), training([500] * 5))
        text = self.linkcast("compare", *runs, "--max-slowdown", "5", "-o", "out.json", status=1).stdout
        self.assertIn("FAILED: b.json", text)
        self.assertIn("What changed in b.json", text)
        self.assertFalse(json.loads((self.folder / "out.json").read_text())["passed"])

    def test_a_difference_within_the_noise_passes_with_a_caution(self):
        run = self.later(training(noisy(2, 8)), training(noisy(1, 8)), "--max-slowdown", "0.1")
        self.assertGreater(run["slowdown"], 0.001)
        self.assertEqual([run["trend"], run["gate"]], ["same", "unclear"])
        self.assertIn("Passed, but noisy", self.linkcast("compare", "a.json", "b.json", "--max-slowdown", "0.1").stdout)

    def test_a_noisy_host_differs_between_runs_by_more_than_its_steps_average_to(self):
        quick, slow = noisy(5, 60, 20_000, 2000), noisy(6, 60, 21_700, 2000)
        self.assertEqual(self.gate(training(quick), training(slow), "5", status=0), "unclear")
        self.assertIn("own work hardly changed", self.linkcast("compare", "a.json", "b.json").stdout)
        self.assertEqual(self.gate(training(quick), training(noisy(6, 60, 25_000, 2000)), "5", status=1), "failed")
        # The same 6% on a quiet host.
        quick, slow = noisy(5, 60, 20_000, 200), noisy(6, 60, 21_700, 200)
        self.assertEqual(self.gate(training(quick), training(slow), "5", status=1), "failed")

    def test_kernels_that_are_only_less_hidden_are_not_called_slower(self):
        def steps(syncs_first):
            script = Script()
            for number in range(8):
                start = script.now
                script.kernel(4000)
                if syncs_first:
                    script.sync()
                script.now += 5000
                script.kernel(10).sync()
                script.event("user_annotation", f"ProfilerStep#{number}", start, script.now - start)
            return script

        text = self.linkcast("compare", *self.save(steps(False), steps(True))).stdout
        self.assertIn("Kernels (mostly less hidden, not slower)", text)
        text = self.linkcast("compare", *self.save(training([1000] * 5), training([1000] * 5, 6000))).stdout
        self.assertNotRegex(text, "less hidden|hardly changed")

    def test_only_the_steps_of_a_marked_steady_phase_count(self):
        whole = training([300_000] + [1000] * 12)
        marks = [event for event in whole.events if event["name"].startswith("ProfilerStep")]
        whole.event("user_annotation", "steady", marks[3]["ts"] - 0.5, whole.now - marks[3]["ts"] + 1)
        self.assertEqual(self.later(training([1000] * 10), whole)["steps"], 10)
        text = self.linkcast("compare", "a.json", "b.json", "--max-slowdown", "5").stdout
        self.assertRegex(text, r"Passed per step, but b.json spends 3\d\d.* ms more")
        self.assertNotIn("cut short", text)

    def test_a_slower_kernel_is_found_under_a_noisy_host(self):
        host = noisy(3, 8, 9000, 8900)
        run = self.later(training(host), training(host[::-1], kernel_us=8000), "--max-slowdown", "5", status=1)
        self.assertLess(run["slowdown_low"], 0)

    def test_steps_that_vary_alike_in_both_runs_are_no_noise(self):
        host = noisy(4, 12, 9000, 8900)
        self.assertEqual(self.gate(training(host), training([time + 1500 for time in host]), "5", status=1), "failed")

    def test_a_hiccup_neither_fails_a_run_nor_hides_a_slowdown(self):
        hiccup = training([1000] * 6 + [100_000] + [1000] * 3)
        self.assertEqual(self.gate(training([1000] * 10), hiccup, "5", status=0), "unclear")
        self.assertIn("Step 7 of b.json", self.linkcast("compare", "a.json", "b.json").stdout)
        self.assertEqual(self.gate(hiccup, training([3000] * 10), "5", status=1), "failed")

    def test_a_stall_in_every_fourth_step_fails(self):
        self.assertEqual(
            self.gate(training([1000] * 12), training([1000, 1000, 1000, 9000] * 3), "10", status=1), "failed"
        )

    def test_stalls_that_recur_fail_wherever_they_come(self):
        for stalls in (4, 8, 13), (9, 22), (14, 29):
            with self.subTest(stalls):
                stalling = training([200_000 if step in stalls else 1000 for step in range(30)])
                self.assertEqual(self.gate(training([1000] * 30), stalling, "5", status=1), "failed")
                self.assertNotEqual(self.gate(stalling, stalling, "5", status=0), "failed")

    def test_the_only_step_counts_from_its_own_start(self):
        early = training([1000])
        early.events[-1]["ts"] -= 900
        early.events[-1]["dur"] += 900
        self.assertEqual(self.gate(training([1000]), early, "5", status=1), "failed")

    def test_a_trace_that_is_cut_short_does_not_simply_pass(self):
        whole, _ = self.save(training([1000] * 20), training([1000] * 20))
        text = (self.folder / whole).read_text()
        runs = ["compare", whole, self.write("cut.json", text[: len(text) * 3 // 4]), "--max-slowdown", "5"]
        self.assertEqual(self.answer(*runs)["runs"][1]["gate"], "unclear")
        self.assertIn("cut.json is cut short", self.linkcast(*runs).stdout)
        self.assert_refused([*runs, "--per", "run"], "cut short")

    def test_warm_up_counts_only_per_run(self):
        warm, cold = training([1000] * 10), training([90_000, 60_000] + [1000] * 8)
        self.assertEqual(self.gate(warm, cold, "5", status=0), "unclear")
        self.assertIn("--per run", self.linkcast("compare", "a.json", "b.json").stdout)
        self.assertEqual(self.gate(warm, cold, "5", "--per", "run", status=1), "failed")

    def test_runs_without_steps_are_compared_whole(self):
        runs = [self.write(f"{time}.json", pytorch_trace(upload_us=time)) for time in (10_000, 13_020)]
        run = self.answer("compare", *runs, "--max-slowdown", "19", status=1)["runs"][1]
        self.assertEqual([run["per"], run["step_ns"], run["slowdown_low"]], ["run", None, None])
        self.assertAlmostEqual(run["slowdown"], 0.2)
        self.linkcast("compare", *runs, "--max-slowdown", "20")
        self.assert_refused(["compare", *runs, "--per", "step"], "10000.json", "no steps")

    def test_larger_steps_are_no_slowdown(self):
        small = training([1000] * 12)
        run = self.later(small, training([2000] * 6, 10_000, 80 * MB), "--max-slowdown", "5")
        self.assertEqual(run["per"], "run")
        sizes = ["--batch-size", "32", "--batch-size", "64"]
        run = self.later(small, training([2000] * 9, 10_000, 80 * MB), "--max-slowdown", "5", *sizes)
        self.assertEqual(run["per"], "sample")
        self.assertAlmostEqual(run["slowdown"], 0, delta=0.01)

    def test_a_costlier_profiler_is_no_slowdown_and_another_gpu_is_noted(self):
        # 1,000 Python calls a step, each of which costs 0.19 launches of 5 us to log.
        with_stacks = training([1950] * 6, gpu="NVIDIA H200")
        for load in [event for event in with_stacks.events if event["name"] == "load"]:
            for call in range(1000):
                with_stacks.event("python_function", "f", load["ts"] + 1.9 * call, 1)
        compared = self.answer("compare", *self.save(training([1000] * 6), with_stacks), "--max-slowdown", "5")
        first, second = compared["runs"]
        self.assertGreater(second["step_ns"] / first["step_ns"], 1.09)
        self.assertAlmostEqual(second["slowdown"], 0, delta=0.01)
        self.assertRegex(" ".join(compared["notes"]), "H100.*H200.*with stacks")


class Files(CompareTest):
    def test_names_stay_text_in_every_format(self):
        runs, name = self.save(training([1000] * 5), training([2000] * 5)), '=1+1 <b>"x",'
        outputs = [word for ending in ("csv", "svg", "html") for word in ("-o", f"out.{ending}")]
        compared = self.answer("compare", *runs, "--name", "old", "--name", name, "--to", "gh200", *outputs)
        with (self.folder / "out.csv").open() as file:
            row = list(csv.DictReader(file))[1]
        self.assertEqual(row["name"], "'" + name)
        self.assertEqual(int(row["step_ns"]), compared["runs"][1]["step_ns"])
        self.assertEqual(float(row["speedup gh200"]), compared["runs"][1]["gains"][0]["speedup"])
        self.assertIn(name, list(ElementTree.parse(self.folder / "out.svg").getroot().itertext()))
        page = (self.folder / "out.html").read_text()
        self.assertIn("=1+1 &#60;b&#62;", page)
        self.assertNotIn(name, page)

    def test_files_of_one_name_are_told_apart_by_their_folders(self):
        for folder in ("main", "branch"):
            (self.folder / folder).mkdir()
            self.write(f"{folder}/trace.json", pytorch_trace())
        runs = self.answer("compare", "main/trace.json", "branch/trace.json", "main/trace.json", "-o", "out.csv")[
            "runs"
        ]
        self.assertEqual([run["name"] for run in runs], ["main/trace.json", "branch/trace.json", "main/trace.json (2)"])

    def test_bad_input_is_refused(self):
        a, b = self.save(training([1000] * 3), training([1000] * 3))
        for arguments, words in {
            (a,): ["two runs"],
            (a, "absent.json"): ["absent.json"],
            (a, b, "--max-slowdown", "fast"): ["--max-slowdown"],
            (a, b, "--max-slowdown=-5"): ["--max-slowdown"],
            (a, b, "--name", "one"): ["--name"],
            (a, b, "--per", "day"): ["step or run"],
            (a, b, "--batch-size", "0"): ["--batch-size"],
            (a, b, *["--range", "load"] * 3): ["3 times for 2 runs"],
            (a, b, "-o", "out.txt"): [".csv"],
            (a, b, "-o", b): ["also an input"],
        }.items():
            with self.subTest(arguments):
                self.assert_refused(["compare", *arguments], *words)


class Naming(CompareTest):
    def test_every_answer_names_its_trace_and_gpu(self):
        [trace] = self.save(training([1000] * 3))
        vary = ["--vary", "kernel_speed=1,2"]
        for shard in ("1", "2"):
            self.linkcast("sweep", trace, *vary, "--shard", f"{shard}/2", "-o", f"{shard}.json")
        for command in (
            ["analyze", trace],
            ["analyze", trace, "--list-ranges"],
            ["predict", trace],
            ["predict", trace, "--to", "gh200", "--to", "pcie4-x16"],
            ["advise", trace],
            ["sweep", trace, *vary],
            ["sweep", "--merge", "1.json", "2.json"],
        ):
            with self.subTest(command):
                answer = json.loads(self.linkcast(*command, "--json").stdout)
                self.assertEqual([answer["trace"], answer["gpu_name"]], [trace, "NVIDIA H100 80GB HBM3"])

    def test_several_targets_give_what_each_gives_alone(self):
        [trace] = self.save(training([1000] * 3))
        alone = [self.answer("predict", trace, "--to", system) for system in ("pcie4-x16", "gh200")]
        self.assertEqual(self.answer("predict", trace, "--to", "pcie4-x16", "--to", "gh200")["predictions"], alone)

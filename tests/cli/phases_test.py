"""Steps, phases, and the options that choose a part of a trace."""

import random
import re

from harness import ROOT, SHARED, CommandTest, needs_shared
from scripts import Script

MS = 1_000_000


class Program(Script):
    def named(self, name, length):
        return self.launch("cudaLaunchKernel", "kernel", name, length, (7,))

    def range(self, name, start):
        self.event("user_annotation", name, start, self.now - start)

    def step(self, layers=4, operators=False):
        """An upload of 6 ms, and then 4 ms of kernels in layers."""
        self.copy(60e6, 10)
        for _ in range(layers):
            start = self.now
            self.named("gemm", 3000 / layers).named("relu", 900 / layers)
            if operators:
                self.range(operators, start)
        return self.named("loss", 100).sync()


def training(steps=10, name=None, start_up_us=0, first_step_us=0, **step):
    program = Program("NVIDIA A100-SXM4-80GB")
    if start_up_us:
        program.call("cudaMalloc")
        program.named("fill", 50)
        program.now += start_up_us
    for number in range(steps):
        start = program.now
        if number == 0 and first_step_us:
            program.named("compile", 50)
            program.now += first_step_us
        program.step(**step)
        if name:
            program.range(name.format(number), start)
    return program


class ProgramTest(CommandTest):
    def saved(self, program):
        return self.write("run.json", program.text())


class Steps(ProgramTest):
    LABELS = ("slow",)

    def steps(self, program):
        steps = self.answer("analyze", self.saved(program))["steps"]
        return steps and (steps["name"], len(steps["each"]))

    def test_are_the_outer_loop_whatever_repeats_inside_it(self):
        for inner in ("aten::to", "nccl:all_reduce", "cub::DeviceReduce::Sum", "layer"):
            with self.subTest(inner):
                self.assertEqual(self.steps(training(5, operators=inner)), ("loop", 5))
                self.assertEqual(self.steps(training(5, "request {}", operators=inner)), ("request", 5))

    def test_layers_of_one_pass_are_no_steps(self):
        self.assertIsNone(self.steps(training(1, layers=30, operators="aten::to")))
        self.assertEqual(self.steps(training(1, "ProfilerStep#{}", layers=30)), ("ProfilerStep", 1))

    def test_random_loops_are_counted_after_any_start_up(self):
        for seed in range(12):
            dice, program = random.Random(seed), Program()
            for _ in range(dice.randrange(6)):
                program.named(f"init{dice.randrange(3)}", 10)
            body = [f"kernel{dice.randrange(6)}" for _ in range(dice.randrange(1, 30))]
            count = dice.randrange(2, 20)
            for _ in range(count):
                program.copy(1e6, 10)
                for name in body:
                    program.named(name, dice.uniform(90, 110))
                program.sync()
            with self.subTest(seed):
                self.assertEqual(self.steps(program), ("loop", count))

    def test_a_stall_after_the_pace_has_settled_is_no_warm_up(self):
        for slow, pause_before_us, warm_up in [(3, 0, 4), (9, 0, 0), (9, 5000, 10)]:
            program = Program("NVIDIA A100-SXM4-80GB")
            for number in range(24):
                start = program.now
                program.now += 100_000 if number == slow else pause_before_us * (number < slow)
                program.step().range("step", start)
            with self.subTest(slow=slow, pause_before_us=pause_before_us):
                self.assertEqual(self.answer("analyze", self.saved(program))["steps"]["warm_up"], warm_up)

    def test_a_sweep_takes_a_target_for_a_step_and_gives_it_to_the_steady_phase(self):
        run = self.saved(training(name="step", start_up_us=500_000))
        sweep = "sweep", run, "--vary=bandwidth=8GB/s,64GB/s", "--target=7ms/step"
        answer = self.answer(*sweep)
        self.assertIsNone(answer["target_ns"])
        self.assert_close(answer["steady"]["target_ns"], 70 * MS, 0.02)
        self.assertRegex(self.linkcast(*sweep).stdout, r"The target of 7 ms a step is (69|70)[.\d]* ms for all steps")
        self.assert_refused([*sweep, "--data-scale=2"], "--target", "no steps")
        no_loop = self.saved(training(1, start_up_us=500_000))
        self.assert_refused(["sweep", no_loop, *sweep[2:]], "no steps were found")

    def test_a_target_for_a_step_leaves_out_the_warm_up_among_chosen_steps(self):
        run = self.saved(training(name="step", first_step_us=300_000))
        answer = self.answer("sweep", run, "--steps=1..10", "--vary=kernel_speed=1,2", "--target=7ms/step")
        self.assertIsNone(answer["target_ns"])
        self.assert_close(answer["steady"]["target_ns"], 9 * 7 * MS, 0.02)

    def test_a_prediction_says_when_its_steps_per_second_leave_much_out(self):
        for start_up_us in (0, 500_000):
            notes = self.answer("predict", self.saved(training(name="step", start_up_us=start_up_us)), "--quick")[
                "notes"
            ]
            self.assertEqual("Steps/s leaves out" in " ".join(notes), start_up_us > 0)

    def test_a_prediction_gives_the_time_of_a_warm_step(self):
        run = self.saved(training(name="step", start_up_us=500_000, first_step_us=300_000))
        answer = self.answer("predict", run, "--bandwidth-scale", "2", "--quick")
        self.assert_close(answer["step_ns"], (3 + 4) * MS, 0.02)
        self.assert_close(answer["steps_per_second"], 1000 / 7, 0.02)
        self.assertRegex(
            self.linkcast("predict", run, "--bandwidth-scale", "2").stdout, r"\A.* Steps/s\n.* 14\d\.?\d?\n"
        )
        self.assertIsNone(self.answer("predict", self.saved(training(1)), "--quick")["step_ns"])


class Phases(ProgramTest):
    LABELS = ("slow",)

    def test_start_up_decides_neither_the_verdict_nor_the_advice(self):
        for name, program in {
            "before the loop": training(start_up_us=5_000_000),
            "in the first step": training(11, "ProfilerStep#{}", first_step_us=5_000_000),
        }.items():
            with self.subTest(name):
                run = self.saved(program)
                whole = self.answer("analyze", run)
                self.assertEqual(
                    [whole["verdict"]["bound_by"], whole["steady"]["verdict"]["bound_by"]], ["host", "link"]
                )
                self.assertGreater(whole["span_ns"], 5000 * MS)
                self.assert_close(whole["steady"]["span_ns"], 100 * MS, 0.02)
                self.assertEqual([phase["name"] for phase in whole["phases"]], ["start-up", "steady"])
                self.assertRegex(
                    self.linkcast("analyze", run).stdout, r"\ASteady phase: Bound by the link.*\nWhole run: "
                )
                self.assert_close(self.answer("advise", run)["steady"]["ceiling"]["speedup"], 10 / 4, 0.03)
                predicted = self.answer("predict", run, "--bandwidth-scale", "2", "--quick")
                self.assert_close(predicted["speedup"], 1, 0.01)
                self.assert_close(predicted["steady"]["speedup"], 10 / 7, 0.02)

    def test_a_report_is_of_the_steady_phase(self):
        run = self.saved(training(start_up_us=5_000_000))
        self.linkcast("report", run, "--bandwidth-scale", "2", "-o", "page.html")
        self.assertRegex(
            (self.folder / "page.html").read_text(), r"(?s)The job.*Bound by the link.*Whole run: Bound by the host"
        )

    def test_a_sweep_is_of_both(self):
        sweep = "sweep", self.saved(training(start_up_us=5_000_000)), "--vary=bandwidth_scale=1,2"
        answer = self.answer(*sweep, "--target=5.08s")
        self.assert_close(answer["points"][1]["speedup"], 1, 0.01)
        self.assert_close(answer["steady"]["points"][1]["speedup"], 10 / 7, 0.02)
        self.assertEqual([answer["target_ns"], answer["steady"]["target_ns"]], [5080 * MS, None])
        printed = self.linkcast(*sweep)
        self.assertRegex(printed.stdout, r"(?s)^Steady phase\n.*1\.4\dx.*Knee.*\nWhole run\n.*1\.01x")
        self.assertEqual(printed.stderr, "")
        self.assertIn("--range steady", self.linkcast(*sweep, "-o", "points.csv").stderr)
        self.assertEqual(self.linkcast(*sweep, "--range=steady", "-o", "points.csv").stderr, "")
        for shard in (1, 2):
            self.linkcast(*sweep, f"--shard={shard}/2", "-o", f"{shard}.json")
        self.assertEqual(self.linkcast("sweep", "--merge", "1.json", "2.json").stdout, printed.stdout)
        self.assertEqual(self.answer("sweep", "--merge", "1.json", "2.json"), self.answer(*sweep))

    def test_a_start_up_may_launch_more_than_the_marked_steps(self):
        program = Program()
        for _ in range(200):
            program.named("candidate", 3000).sync()
            program.now += 10_000
        for _ in range(10):
            start = program.now
            program.step().range("train_step", start)
        steady = self.answer("analyze", self.saved(program))["steady"]
        self.assertEqual([steady["steps"]["name"], steady["verdict"]["bound_by"]], ["train_step", "link"])

    def test_a_program_without_a_loop_has_a_start_up_too(self):
        answer = self.answer("analyze", self.saved(training(1, start_up_us=900_000)))
        self.assert_close(answer["steady"]["span_ns"], 10 * MS, 0.02)

    def test_waits_that_recur_are_no_start_up(self):
        program = Program()
        for number in range(12):
            start = program.now
            program.now += 200_000 if number % 4 == 0 else 0
            program.step().range(f"ProfilerStep#{number}", start)
        self.assertNotIn("steady", self.answer("analyze", self.saved(program)))

    def test_work_queued_before_the_trace_is_the_gpus(self):
        behind_kernels, behind_sync = Program(), Program()
        behind_kernels.free[7] = behind_sync.free[7] = 151_000
        behind_sync.sync()
        for program in (behind_kernels, behind_sync):
            for _ in range(20):
                program.kernel(5000)
            answer = self.answer("analyze", self.saved(program))
            self.assertEqual(answer["verdict"]["bound_by"], "gpu")
            self.assert_close(answer["critical_path"]["by_cause_ns"]["backlog"], 150 * MS, 0.01)

    def test_no_way_of_copying_spares_the_wait_for_work_queued_before_the_trace(self):
        def saved_by(option, queued_us):
            program = Program("NVIDIA H100 80GB HBM3")
            program.free[7] = program.now + queued_us
            for _ in range(5):
                program.copy(20_000_000, 10, "Pageable").kernel(5000).sync()
            answer = self.answer("predict", self.saved(program), option, "--quick")
            return answer["baseline_ns"] - answer["predicted_ns"]

        for option in ("--pinned", "--to=gh200", "--method=zero_copy"):
            with self.subTest(option):
                self.assertLess(saved_by(option, 40_000), saved_by(option, 0) + 1.5 * MS)

    def test_the_verdict_and_the_stalls_of_several_loaders_agree(self):
        whole = self.answer("analyze", ROOT / "tests/fixtures/frameworks.lct")
        self.assertEqual(whole["verdict"]["bound_by"], "loader")
        self.assertGreater(whole["data_stalls"]["loader_ns"], whole["data_stalls"]["run_ns"] / 3)


class Parts(ProgramTest):
    LABELS = ("slow",)

    def uploads(self, *arguments):
        return self.answer("analyze", "run.json", *arguments)["copies"]

    def test_steps_count_from_one_and_include_both_ends(self):
        for name in (None, "ProfilerStep#10{}"):
            self.saved(training(name=name, start_up_us=1_000_000))
            self.assertEqual([self.uploads("--steps", steps) for steps in ("3..5", "4", "8..", "..2")], [3, 1, 3, 2])
            self.assertEqual(len(self.answer("analyze", "run.json", "--steps", "4")["steps"]["each"]), 1)

    def test_a_window_counts_from_the_start_and_keeps_the_waits_that_it_cuts(self):
        self.saved(training(start_up_us=1_000_000))
        self.assertEqual([self.uploads("--window", span) for span in ("0.5s..2s", "1045ms..", "..1.025 s")], [10, 5, 3])
        # Both ends fall in a sync, whose time must not become the host's.
        answer = self.answer("analyze", "run.json", "--window", "1012ms..1048ms")
        self.assertLess(answer["idle_ns"], 0.02 * answer["span_ns"])
        self.assertNotIn("steady", answer)

    def test_every_name_that_is_printed_or_listed_is_a_range(self):
        long = 'a "name" that is far too long for any table to show it whole'
        for step, inner in (("batch {}", "aten::mm, op_id = 7"), ("ProfilerStep#{}", long), (None, "tab\there")):
            self.saved(training(name=step, operators=inner, start_up_us=1_000_000))
            text = (
                self.linkcast("analyze", "run.json").stdout
                + self.linkcast("analyze", "run.json", "--list-ranges").stdout
            )
            names = set(re.findall(r'"((?:[^"\\\n]|\\.)*)"(\.\.\.)?', text))
            self.assertEqual(len(names), 4)  # with "start-up" and "steady"
            for name, dots in names:
                self.linkcast("analyze", "run.json", "--range", name + dots)
        listed = {part["name"]: part["count"] for part in self.answer("analyze", "run.json", "--list-ranges")["ranges"]}
        self.assertEqual(listed, {"start-up": 1, "steady": 1, "loop": 10, "tab\there": 40})

    def test_a_part_that_is_not_there_is_refused(self):
        self.saved(training(start_up_us=1_000_000))
        for option, value, words in [
            ("--steps", "0..3", "1..10"),
            ("--steps", "5..11", "1..10"),
            ("--steps", "3-5", "N..M"),
            ("--window", "2s", "FROM..TO"),
            ("--window", "2s..1s", "swap"),
            ("--window", "0.2s..0.4s", "no GPU work"),
            ("--window", "1h..", "no GPU work"),
        ]:
            with self.subTest(value):
                self.assert_refused(["predict", "run.json", option, value], words)
        self.assert_refused(["convert", "run.json", "--steps", "1..2", "-o", "run.lct"], "whole recording")


@needs_shared
class RealRuns(CommandTest):
    LABELS = ("slow",)

    def test_a_database_is_judged_by_its_queries(self):
        trace = SHARED / "corpus/nsys/mordred-db.sqlite"
        self.assert_close(self.answer("analyze", trace)["steady"]["span_ns"], 477 * MS, 0.02)
        pins = [one for one in self.answer("advise", trace)["steady"]["suggestions"] if one["remedy"] == "pin"]
        self.assertGreater(pins[0]["speedup"], 1.5)

    def test_steps_are_those_that_the_programs_made(self):
        for name, count in {"xplane/jax-h200.xplane.pb": 20, "kineto/megatron-tp8": 1}.items():
            self.assertEqual(len(self.answer("analyze", SHARED / "corpus" / name)["steps"]["each"]), count)

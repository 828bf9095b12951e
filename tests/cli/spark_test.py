"""`analyze`, `predict` and `sweep` of Spark event logs."""

import gzip
import random

from harness import CommandTest
from spark_logs import Log, on_gpus, task

MS = 10**6


class SparkTest(CommandTest):
    def ask(self, verb, log, *options):
        return self.answer(verb, self.write("log", log.text()), *options)

    def assert_predicts(self, log, options, milliseconds):
        self.assert_close(self.ask("predict", log, *options.split())["predicted_ns"], milliseconds * MS, 0.001)


class Replay(SparkTest):
    def test_tasks_fill_the_slots_and_the_driver_stays(self):
        log = Log().stage([task(100, cpu=100)] * 8).stage([task(50, cpu=50)], after=30, parents=[0])
        for options, time in {
            "": 480,
            "--cores 1": 880,
            "--cores 3": 380,
            "--executors 4": 180,
            "--executors 99": 180,
        }.items():
            with self.subTest(options):
                self.assert_predicts(log, options, time)

    def test_each_speed_changes_its_own_part(self):
        log = Log().stage([task(100, cpu=10, fetch=30, read=1000)] * 2)
        self.assert_predicts(log, "--network-speed 3", 80)
        self.assert_predicts(log, "--storage-speed 2", 70)

    def test_the_range_allows_for_storage_that_was_full(self):
        answer = self.ask("predict", Log().stage([task(100, read=1000)] * 8), "--executors", "4")
        self.assertEqual(answer["predicted_ns"], 100 * MS)
        self.assertGreaterEqual(answer["predicted_high_ns"], 400 * MS)

    def test_more_cores_do_not_outrun_the_gpu(self):
        log = on_gpus(cores=2, at_once=2).stage([task(100, cpu=100, gpuTime=50)] * 16)
        self.assert_predicts(log, "--cores 16", 400)
        self.assert_predicts(log, "--executors 8", 100)
        self.assert_predicts(log, "--kernel-speed 2", 600)

    def test_the_link_carries_spills_and_files(self):
        log = on_gpus(1, 1).stage([task(1000, read=2_624_000_000, gpuTime=1000, gpuSpillToHostTime=300)])
        self.assert_predicts(log, "--bandwidth-scale 2", 800)
        self.assert_predicts(log, "--to pcie3-x16", 600 + 400 * 26.24 / 12.4)

    def test_executors_that_came_late_are_not_missed(self):
        log = Log(executors=8, cores=1)
        log.slots = 1
        log.stage([task(100, cpu=100)] * 20)
        self.assert_predicts(log, "--executors 1", 2000)

    def test_a_slow_network_cannot_hide_behind_the_work(self):
        # At 10 Gb/s, the two tasks of an executor get their bytes in 200 ms.
        log = Log(executors=2).stage([task(1000, cpu=1000, remote=125_000_000)] * 4)
        self.assert_predicts(log, "--network-speed 0.5", 1000)
        self.assert_predicts(log, "--network-speed 0.1", 2000)
        alone = Log().stage([task(1000, cpu=1000, local=250_000_000)] * 4)
        self.assert_predicts(alone, "--network-speed 0.1", 2000)
        self.assert_predicts(alone, "--executors 2 --network-speed 0.05", 4000)
        self.assert_predicts(Log().stage([task(1000, cpu=1000, remote=10**10)]), "", 1000)

    def test_the_tasks_on_a_gpu_share_its_link(self):
        log = on_gpus(2, 2).stage([task(100, read=1_312_000_000, gpuTime=100)] * 2)
        self.assert_predicts(log, "--bandwidth-scale 0.01", 10_000)

    def test_a_task_alone_does_not_wait_for_the_gpu(self):
        log = on_gpus(2, 1).stage([task(50, gpuTime=50), task(100, gpuTime=50, gpuSemaphoreWait=50)])
        self.assert_predicts(log, "--cores 1", 100)

    def test_a_large_cluster_shares_all_its_slots_and_gpus(self):
        self.assert_predicts(Log(100, 8).stage([task(100, cpu=100)] * 1000), "--executors 25", 500)
        self.assert_predicts(on_gpus(2, 2, 64).stage([task(100, cpu=100, gpuTime=50)] * 1024), "--cores 16", 400)

    def test_any_job_replays_as_recorded_and_gains_from_slots(self):
        for seed in range(6):
            dice, log = random.Random(seed), Log(executors=1 + seed % 3)
            for _ in range(4):
                log.stage(
                    [task(dice.randrange(1, 200), cpu=20) for _ in range(dice.randrange(1, 30))], dice.randrange(50)
                )
            answer = self.ask("sweep", log, "--vary", "cores=1..6")
            self.assert_close(answer["baseline_ns"], answer["measured_ns"], 0.001)
            times = [point["predicted_ns"] for point in answer["points"]]
            self.assertEqual(times, sorted(times, reverse=True), seed)


class Verdicts(SparkTest):
    def test_each_limit_is_named(self):
        jobs = {
            "cpu": Log().stage([task(100, cpu=90)]),
            "storage": Log().stage([task(100, cpu=10, read=1)]),
            "shuffle": Log().stage([task(100, fetch=90)]),
            "unknown": Log().stage([task(100, cpu=10)]),
            "driver": Log().stage([task(1)]).stage([task(1)], after=100),
            "gpu": on_gpus(2, 1).stage([task(100, gpuTime=50), task(100, gpuTime=50, gpuSemaphoreWait=50)]),
            "host_link": on_gpus(1, 1).stage(
                [task(100, gpuTime=90, gpuSpillToHostTime=40, gpuReadSpillFromHostTime=30)]
            ),
        }
        self.assertEqual([self.ask("analyze", log)["bound_by"] for log in jobs.values()], list(jobs))

    def test_only_copies_across_the_link_count_for_it(self):
        limits = {
            "deviceToHost memory copy time": "host_link",
            "copy buffer time": "gpu",
            "gpuSpillToDiskTime": "storage",
            "gpuReadSpillFromDiskTime": "storage",
        }
        for metric, limit in limits.items():
            log = on_gpus(1, 1).stage([task(100, gpuTime=100, **{metric: 80})])
            self.assertEqual(self.ask("analyze", log)["bound_by"], limit, metric)

    def test_more_cores_do_not_make_an_added_gpu_faster(self):
        log = Log().stage([task(100, cpu=100)] * 8)
        self.assert_predicts(log, "--gpu-speedup 4", 100)
        self.assert_predicts(log, "--gpu-speedup 4 --cores 8", 100)

    def test_the_bound_and_the_break_even_of_a_gpu(self):
        # Two tasks share PCIe 3, so each takes 400 ms for its bytes.
        log = Log().stage([task(1000, cpu=800, read=2_480_000_000)] * 2)
        slowest = self.ask("analyze", log)["offloads"][0]
        self.assert_close(slowest["most_speedup"], 1000 / 600, 0.001)
        self.assert_close(slowest["break_even"], 2, 0.005)
        self.assert_predicts(log, "--gpu-speedup 8 --to pcie3-x16", 700)

    def test_a_gpu_does_not_run_python(self):
        answer = self.ask("analyze", Log().stage([task(1000, read=10**9)], kind="PythonRDD"))
        self.assertEqual((answer["bound_by"], answer["offloads"][0]["break_even"]), ("cpu", None))


class Files(SparkTest):
    log = Log().stage([task(100, cpu=100)] * 4).stage([task(100, cpu=100)] * 2)

    def test_a_rolling_or_resaved_log_gives_the_same_answer(self):
        expected, lines = self.ask("analyze", self.log), self.log.text().splitlines(keepends=True)
        (self.folder / "rolling").mkdir()
        self.write("rolling/appstatus_job", "")
        self.write("rolling/events_9_job", "".join(lines[:6]))
        self.write("rolling/events_10_job.gz", gzip.compress("".join(lines[6:]).encode()))
        self.write("resaved", "\ufeff" + "".join(lines).replace("\n", "\r\n"))
        self.assertEqual([self.answer("analyze", name) for name in ("rolling", "resaved")], [expected] * 2)

    def test_the_folder_that_spark_logs_to_opens_if_it_has_one_application(self):
        expected = self.ask("analyze", self.log)
        (self.folder / "logs/eventlog_v2_job").mkdir(parents=True)
        self.write("logs/eventlog_v2_job/events_1_job", self.log.text())
        self.write("logs/eventlog_v2_job/appstatus_job", "")
        self.assertEqual(self.answer("analyze", "logs"), expected)
        self.assert_refused(["advise", "logs/eventlog_v2_job"], "Spark event log", "analyze")
        self.write("logs/app-2", self.log.text())
        self.assert_refused(["analyze", "logs"], "several applications")

    def test_a_sweep_can_replace_its_output(self):
        for _ in range(2):
            answer = self.answer("sweep", "-o", "out.csv", self.write("log", self.log.text()), "--vary", "cores=1,2")
            self.assertEqual(len(answer["points"]), 2)

    def test_events_that_spark_dropped_are_missed(self):
        lines = self.log.text().splitlines(keepends=True)
        answer = self.answer("analyze", self.write("log", "".join(lines[:5] + lines[7:])))
        self.assertRegex(" ".join(answer["notes"]), "Tasks that ran are missing.*: 2")

    def test_a_log_that_is_cut_off_says_so(self):
        text = self.log.text()
        answer = self.answer("analyze", self.write("log", text[: text.rindex("Finish Time")]))
        self.assertEqual(answer["tasks"], 5)
        self.assertRegex(" ".join(answer["notes"]), "ends before the application did.*left out: 1")

    def test_what_cannot_be_answered_is_refused(self):
        files = {Log().text(): "no task", self.log.text() * 2: "several applications", "LZ4Block...": "zstd"}
        files[self.log.text().replace("Total Cores", "Cores")] = "no executor"
        for content, words in files.items():
            self.assert_refused(["analyze", self.write("log", content)], words)
        name = self.write("log", self.log.text())
        self.assert_refused(["predict", name, "--to", "gh200"], "--gpu-speedup")
        self.assert_refused(["predict", name, "--cores", "0"], "--cores")
        self.assert_refused(["sweep", name, "--vary", "core=1,2"], "did you mean cores")
        self.assert_refused(["report", name, "-o", "page.html"], "Spark event log", "analyze")
        untimed = self.write("log", on_gpus(1, 1).stage([task(100)]).text())
        self.assert_refused(["predict", untimed, "--kernel-speed", "2"], "no GPU time")

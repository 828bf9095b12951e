"""analyze, place and sweep on recorded workflows."""

import gzip
import json

from harness import CommandTest
from inputs import pytorch_trace
from recorded_workflows import GB, MS, compss_run, instance, old_instance

SECOND = 10**9


class WfCommons(CommandTest):
    def save(self, content, name="run.json"):
        return self.write(name, json.dumps(content))

    def seconds(self, *options):
        return self.answer("place", "run.json", *options)["predicted_ns"] / SECOND

    def test_the_replay_is_set_beside_the_makespan_and_the_rest_is_overhead(self):
        # Four tasks follow each other on a core, and share the 12 s that no task accounts for.
        answer = self.answer("analyze", self.save(instance()))
        recorded = answer["recorded"]
        self.assertEqual((recorded["makespan_ns"], recorded["tasks_alone_ns"]), (64 * SECOND, 52 * SECOND))
        self.assertEqual((recorded["task_overhead_ns"], recorded["task_overhead_origin"]), (3 * SECOND, "fitted"))
        self.assertEqual(answer["critical_path"]["overhead_ns"], 12 * SECOND)
        self.assertEqual(sum(answer["critical_path"].values()), answer["predicted_ns"])
        self.assert_close(answer["predicted_ns"], 64 * SECOND, 0.005)
        self.assertEqual(answer["bytes"], GB + 1000)
        self.assertIn("52 s (-18.8%) for the tasks alone", self.linkcast("analyze", "run.json").stdout)
        slow = self.save(instance(makespan=500))
        self.assertRegex(self.linkcast("analyze", slow).stdout, "^Bound by the overhead")

    def test_every_form_gives_the_same_answer(self):
        text = json.dumps(instance(), indent=2)
        names = (
            self.write("plain.json", text),
            self.save(old_instance(), "old.json"),
            self.write("packed.json.gz", gzip.compress(text.encode())),
            self.write("marked.txt", "\ufeff" + text.replace("\n", "\r\n")),
            self.write("wide.json", text.encode("utf-16")),
        )
        answers = [self.answer("analyze", name) | {"graph": ""} for name in names]
        self.assertEqual(answers, answers[:1] * len(names))

    def test_what_ifs_give_the_times_worked_out_by_hand(self):
        self.save(instance(makespan=52))
        in_memory = "--data-on", "numa"
        self.assertEqual(self.seconds(*in_memory, "--cores", "4"), 32)
        self.assertEqual(self.seconds(*in_memory, "--cores", "4", "--task-overhead", "1s"), 35)
        self.assertEqual(self.seconds(*in_memory, "--cores", "8", "--block-scale", "0.5"), 22)
        self.assertEqual(self.seconds(*in_memory, "--cores", "8", "--block-scale", "2"), 52)
        self.assert_close(self.seconds("--storage-bandwidth", "100MB/s"), 62, 0.001)
        self.assert_close(self.seconds("--data-on", "remote", "--storage-bandwidth", "100MB/s"), 62, 0.001)
        self.assert_close(self.seconds("--data-on", "remote", "--network-bandwidth", "100MB/s"), 62, 0.001)
        self.assert_close(self.seconds(*in_memory, "--gpu-speedup", "20", "--gpu-tasks", "work"), 16, 0.005)
        # The second node gets two parts, one after the other, and each takes 2.5 s.
        self.assert_close(self.seconds(*in_memory, "--nodes", "2", "--network-bandwidth", "100MB/s"), 37, 0.001)

    def test_a_sweep_ranks_the_factors(self):
        self.save(instance(width=8, makespan=92))
        grid = "nodes=1,4", "storage_bandwidth=200MB/s,2GB/s", "network_bandwidth=10GB/s,20GB/s"
        answer = self.answer("sweep", "run.json", *(f"--vary={factor}" for factor in grid))
        alone = [entry["factors"][0] for entry in answer["ranking"] if len(entry["factors"]) == 1]
        self.assertEqual(alone, ["nodes", "storage_bandwidth", "network_bandwidth"])
        self.assertEqual(answer["recorded"]["replay_error"], 0)

    def test_tasks_of_several_cores_leave_room_for_fewer(self):
        wide = instance(cores=8, makespan=52)
        for task in wide["workflow"]["execution"]["tasks"]:
            task["coreCount"] = 4
        self.save(wide)
        self.assertEqual(self.seconds("--data-on", "numa"), 52)

    def test_a_generated_instance_has_nothing_to_compare_with(self):
        recorded = self.answer("place", self.save(instance(makespan=0, nodes=0)))["recorded"]
        self.assertEqual((recorded["makespan_ns"], recorded["replay_error"], recorded["cores"]), (None, None, None))

    def test_a_trace_that_speaks_of_a_workflow_stays_a_trace(self):
        trace = json.loads(pytorch_trace()) | {"workflow": {}}
        self.assertNotIn("graph", self.answer("analyze", self.save(trace)))

    def test_bad_instances_and_options_are_refused(self):
        text = json.dumps(instance())
        for content, *words in [
            (text[: len(text) // 2], "cut off"),
            (text[:20], "cut off"),
            (text.replace('"split_ID1"]', '"spilt"]', 1), "spilt"),
            (text.replace('"parents": []', '"parents": ["join_ID1"]'), "waits for itself"),
            (text.replace('"runtimeInSeconds": 10', '"runtimeInSeconds": -1'), "split_ID1", "-1"),
            (text.replace('"runtimeInSeconds": 10', '"other": 10'), "split_ID1", "runtimeInSeconds"),
            (text.replace('"id": "input"', '"id": "other"'), "no file", "input"),
            (text.replace('"execution"', '"other"'), "no task times"),
            (text.replace('"id": "join_ID1"', '"id": "split_ID1"', 1), "a second task"),
        ]:
            with self.subTest(words):
                self.assert_refused(["place", self.write("bad.json", content)], "bad.json", *words)
        self.write("run.json", text)
        self.assert_refused(["place", "run.json", "--processors", "gpu"], "--gpu-speedup")
        self.assert_refused(["place", "run.json", "--gpu-speedup", "2", "--gpu-tasks", "wrok"], "work")
        self.assert_refused(["place", "run.json", "--block", "2"], "--block-scale")
        self.assert_refused(["place", "run.json", "--block-scale", "1.5"], "whole number")
        self.assert_refused(["place", "run.json", "--block-scale", "0.00005"], "over 50000 tasks")


class PyCompss(CommandTest):
    def save(self, graph, trace, names):
        for folder in ("log/monitor", "log/trace"):
            (self.folder / folder).mkdir(parents=True, exist_ok=True)
        self.write("log/monitor/complete_graph.dot", graph)
        self.write("log/trace/app.prv", trace)
        self.write("log/trace/app.pcf", names)
        return "log"

    def test_the_main_programs_waits_and_the_runtimes_delays_are_replayed(self):
        answer = self.answer("analyze", self.save(*compss_run()))
        recorded = answer["recorded"]
        self.assertEqual((recorded["makespan_ns"], recorded["nodes"], recorded["cores"]), (364 * MS, 1, 2))
        self.assert_close(recorded["tasks_alone_ns"], (150 + 40 + 150) * MS, 1e-6)
        # Two of six tasks start 12 ms late, and four are on the longest chain.
        self.assertEqual((recorded["task_overhead_ns"], recorded["task_overhead_origin"]), (4 * MS, "measured"))
        self.assert_close(recorded["replayed_ns"], (340 + 16) * MS, 1e-6)
        self.assertLessEqual({"update_1", "add_6", "main_program_1"}, {task["name"] for task in answer["tasks"]})
        for part in ("log/trace/app.prv", "log/monitor/complete_graph.dot"):
            self.assertEqual(self.answer("analyze", part), answer)

    def test_each_datum_gets_the_size_of_its_transfer(self):
        self.linkcast("place", self.save(*compss_run()), "-o", "out.dot")
        written = (self.folder / "out.dot").read_text()
        for edge, size in [('"update_1" -> ', 3_000_000), ('"update_2" -> ', 5_000_000), ('"add_3" -> ', 1000)]:
            self.assertRegex(written, rf"{edge}.*bytes={size} ")
        # No transfer shows the inputs, which are earlier versions of those blocks.
        self.assertRegex(written, r'"home" -> {"update_2"} .bytes=5000000 ')

    def test_a_task_that_asked_for_a_gpu_stays_on_one(self):
        answer = self.answer("place", self.save(*compss_run(gpus=1)))
        self.assertEqual(answer["recorded"]["gpus"], 2)
        kinds = {(task["name"][:3], task["processor"][:3]) for task in answer["tasks"]}
        self.assertEqual(kinds, {("upd", "gpu"), ("add", "cor"), ("mai", "cor")})

    def test_bad_runs_are_refused(self):
        graph, trace, names = compss_run()
        for files, *words in [
            ((graph, trace[: len(trace) // 2], names), "app.prv", "cut off"),
            ((graph[: len(graph) // 2], trace, names), "complete_graph.dot", "cut off"),
            ((graph, "", names), "app.prv", "empty"),
            ((graph, graph, names), "not a Paraver trace"),
            ((graph, trace.replace("\n2:3", "\n2:x", 1), names), "app.prv", "line"),
            ((compss_run(rounds=1)[0], trace, names), "one run"),
        ]:
            with self.subTest(words):
                self.assert_refused(["analyze", self.save(*files)], *words)
        (self.folder / "log/trace/app.prv").unlink()
        self.assert_refused(["analyze", "log"], "no .prv trace", "--tracing")

"""place and execute, and analyze, sweep and report on task graphs."""

import csv
import itertools
import os
from unittest import mock

from harness import CommandTest
from inputs import pytorch_trace, system
from report_test import MARKUP, Page

# On a link of 10 GB/s and 2 us: an upload, two tasks on the GPU, a download, and a task that only a core can run.
YAML = """\
format: 1
tasks:
  - {name: load, gpu: 2 ms, cpu: 1 s}
  - {name: solve, gpu: 3 ms, memory: 5 MB}
  - {name: print, cpu: 1 ms}
edges:
  - {from: home, to: load, bytes: 100 MB}
  - {from: load, to: solve, bytes: 50 MB}
  - {from: solve, to: [print, home], bytes: 10 MB}
"""
DOT = """\
// Attributes for drawing are passed over.
digraph steps {
  node [shape=box]
  load [gpu="2ms", cpu="1s", label="Load"]
  solve [gpu="3ms", memory="5MB"]
  print [cpu="1ms"]
  home -> load [bytes="100MB"]
  load -> solve [bytes=50000000, color=red]
  solve -> {print home} [bytes="10MB", data=x]
}
"""
TIME_NS = 10_002_000 + 5_000_000 + 1_002_000 + 1_000_000
BOX = "--system", "box.yaml"
RIVALS = "round-robin", "block-cyclic", "HEFT"


class GraphTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("box.yaml", system())
        self.write("steps.yaml", YAML)


class Place(GraphTest):
    LABELS = ("slow",)

    def test_every_form_of_a_graph_gives_the_time_worked_out_by_hand(self):
        self.linkcast("place", "steps.yaml", *BOX, "-o", "written.dot")
        saved_on_windows = self.write("steps.txt", DOT.replace("\n", "\r\n").encode("utf-16"))
        pasted = self.write("pasted.dot", "\ufeff" + DOT.split("\n", 1)[1].replace(" ", "\xa0").replace("home", "Home"))
        old_mac = self.write("mac.dot", DOT.replace("\n", "\r"))
        for name in ("steps.yaml", self.write("steps.dot", DOT), "written.dot", saved_on_windows, pasted, old_mac):
            with self.subTest(name):
                answer = self.answer("place", name, *BOX)
                self.assertEqual((answer["predicted_ns"], answer["bytes"]), (TIME_NS, 110_000_000))
                self.assertEqual([task["processor"] for task in answer["tasks"]], ["gpu0", "gpu0", "core0"])
                self.assertEqual(answer["processors"][0]["peak_bytes"], 150_000_000)

    def test_a_task_that_no_gpu_has_room_for_goes_to_a_core(self):
        answer = self.answer("place", "steps.yaml", *BOX, "--gpu-memory", "100MB", "--cores", "1")
        self.assertEqual([task["processor"] for task in answer["tasks"]], ["core0", "gpu0", "core0"])
        self.assertIn(
            "too little for 1 task.", self.linkcast("place", "steps.yaml", *BOX, "--gpu-memory", "100MB").stdout
        )
        self.assert_refused(["place", "steps.yaml", *BOX, "--gpu-memory", "1MB"], "solve")

    def test_the_output_names_what_was_changed(self):
        changes = "--nodes", "2", "--kernel-speed", "2", "--data-on", "remote"
        text = self.linkcast("place", "steps.yaml", *BOX, *changes).stdout
        self.assertRegex(text, "a cluster of 2 .*, kernel speed x2, data on remote")
        self.assertIn("GPU times divided by 2", text)

    def test_the_data_lies_where_the_system_says(self):
        def time(*options):
            return self.answer("place", "steps.yaml", "--system", "nvme", *options)["predicted_ns"]

        self.assertEqual(time(), time("--data-on", "drive0"))
        self.assertGreater(time(), 1.5 * time("--data-on", "numa"))
        self.assertIn("data on drive0", self.linkcast("place", "steps.yaml", "--system", "nvme").stdout)

    def test_a_graph_is_told_from_a_trace(self):
        self.write("run.json", pytorch_trace(range_name="torch.dot"))
        self.assertEqual(self.answer("analyze", "run.json", "--range", "torch.dot")["copies"], 1)
        swept = self.answer("sweep", "--vary", "system=box.yaml,gh200", "steps.yaml")
        self.assertEqual(swept["points"][0]["predicted_ns"], TIME_NS)
        self.assert_refused(["analyze", "steps.yaml"], "--system")

    def test_it_prints_the_rivals_and_says_that_an_h200s_times_are_assumed_of_other_gpus(self):
        text = self.linkcast("place", "lu", "--size", "4096", "--system", "dgx1-v100").stdout
        for rival in RIVALS:
            self.assertRegex(text, rf"\n{rival} +[\d.]+ ms")
        self.assertRegex(text, "GPU assumed: as measured on an NVIDIA H200.*\nAssumed, not measured: .*GPU task times")

    def test_shipped_times_are_measured_only_for_their_own_gpu_kernels_and_blocks(self):
        self.write("h200.yaml", "format: 1\nname: mine\nextends: pcie5-x16\ngpu: NVIDIA H200\n")
        for graph, block, machine, origin in [
            ("lu", 768, "h200.yaml", "measured: an NVIDIA H200"),
            ("lu", 768, "gh200", "assumed: as measured on"),
            ("lu", 8192, "h200.yaml", "assumed: .* scaled from blocks of 4096"),
            ("kmeans", 2048, "h100-pcie5", "measured: an NVIDIA H100"),
            ("kmeans", 2048, "h200.yaml", "assumed: .* re-timed"),
        ]:
            shape = f"--size={2 * block}", f"--block={block}", "--processors=gpu"
            answer = self.answer("place", graph, *shape, "--system", machine)
            self.assertRegex(answer["task_times"], f"CPU assumed: .*; GPU {origin}")
            self.assertEqual("GPU task times" in answer["assumptions"], origin.startswith("assumed"))

    def test_any_number_of_threads_gives_the_same_placement(self):
        def placed(threads):
            with mock.patch.dict(os.environ, LINKCAST_THREADS=threads):
                return self.answer("place", "lu", "--size", "8192", "--system", "pcie4-8gpu", "--moves", "60")

        self.assertEqual(placed("1"), placed("5"))

    def test_analyze_splits_the_critical_path(self):
        answer = self.answer("analyze", "steps.yaml", *BOX)
        self.assertEqual(answer["critical_path"], {"gpu_ns": 5_000_000, "cpu_ns": 1_000_000, "copy_ns": 11_004_000})
        self.assertEqual((answer["span_ns"], answer["h2d_bytes"], answer["kernels"]), (TIME_NS, 100_000_000, 2))
        self.assert_close(answer["infinite_link_ns"], 6_004_000, 0.001)
        self.assertIn("Bound by copies", self.linkcast("analyze", "steps.yaml", *BOX).stdout)

    def test_sweep_places_each_point_and_keeps_those_that_fail(self):
        grid = "--vary", "bandwidth_scale=1,2", "--vary", "processors=both,gpu"
        self.linkcast("sweep", "steps.yaml", *BOX, *grid, "-o", "grid.csv", "-o", "grid.svg")
        rows = list(csv.DictReader((self.folder / "grid.csv").read_text().splitlines()))
        self.assertEqual([row["predicted_ns"] for row in rows], [str(TIME_NS), "", str(TIME_NS - 5_500_000), ""])
        self.assertIn("runs only on a CPU", rows[1]["error"])

    def test_at_most_covers_a_placement_that_works_around_slow_links(self):
        # An upload would take 100 ms, so the tasks stay on the core. On a faster link the GPU is 40 times as fast.
        graph = self.write("a.dot", 'digraph { node [gpu="1ms" cpu="40ms"] home -> {a b} [bytes="1GB"] }')
        options = graph, *BOX, "--cores", "1"
        answer = self.answer("analyze", *options)
        self.assertEqual((answer["infinite_link_ns"], answer["least_possible_ns"]), (80_000_000, 2_000_000))
        self.assertRegex(self.linkcast("analyze", *options).stdout, "^Bound by the links.* at most 9[78]")
        self.assert_close(self.answer("place", *options, "--bandwidth-scale", "1000")["predicted_ns"], 2_100_000, 0.01)

    def test_the_cores_are_the_machines_and_are_stated(self):
        graph = self.write("a.dot", f'digraph {{ node [gpu="1ms" cpu="6ms"] {" ".join(f"t{n}" for n in range(24))} }}')
        self.write("cores.yaml", "format: 1\nextends: box.yaml\nhost: {cores: 12}\n")
        for machine, cores in (("cores.yaml", 12), ("box.yaml", 8)):
            command = "sweep", graph, "--system", machine, "--vary", "processors=cpu,gpu", "--moves", "0"
            answer = self.answer(*command)
            found = [(point["gpus"], point["cores"], point["predicted_ns"]) for point in answer["points"]]
            self.assertEqual(found, [(0, cores, 6_000_000 * 24 / cores), (1, 0, 24_000_000)])
            self.assertEqual("number of cores" in answer["assumptions"], machine == "box.yaml")
            self.assertRegex(self.linkcast(*command).stdout, rf"GPUs +Cores\ncpu .* 0 +{cores}\n")

    def test_names_stay_text_in_a_report_and_in_dot(self):
        name = MARKUP + "\\"
        self.write("odd.yaml", YAML.replace("load", "'" + name.replace("'", "''") + "'"))
        self.linkcast("report", "odd.yaml", *BOX, "-o", "out.html")
        page = Page((self.folder / "out.html").read_text())
        self.assertIn(name, page.text)
        self.assertIn("taken to be enough; --gpu-memory sets it. ", page.text)
        self.assertEqual([tag for tag, _ in page.elements if tag in ("script", "img")], ["script"])
        self.linkcast("place", "odd.yaml", *BOX, "-o", "odd.dot")
        self.assertEqual(self.answer("place", "odd.dot", *BOX)["tasks"][0]["name"], name)

    def test_a_bad_graph_is_refused_with_its_place(self):
        for name, text, *words in [
            ("a.yaml", YAML.replace("to: solve", "to: solv"), "a.yaml:8", "solve"),
            ("a.yaml", YAML.replace("from: home", "from: print"), "wait for each other"),
            ("a.yaml", YAML.replace("from: solve", "from: [load, solve]"), "one edge for each source"),
            ("a.yaml", YAML.replace("name: print", "name: load"), "a.yaml:5", "a second task"),
            ("a.yaml", YAML.replace("2 ms", "2"), "a.yaml:3", "unit"),
            ("a.yaml", YAML.replace("2 ms", "40000 s"), "10 h"),
            ("a.yaml", YAML.replace(", bytes: 50 MB", ""), "a.yaml:8", "no bytes"),
            ("a.yaml", system(), "a.yaml"),
            ("a.dot", DOT.replace("50000000", "50MB"), "a.dot", "quotes"),
            ("a.dot", DOT.replace("memory=", "memroy="), "solve", "memory"),
            ("a.dot", DOT.replace("memory=", "GPU="), "solve", "two ways"),
            ("a.dot", DOT.replace("cpu=", "time="), "load", "cpu or gpu"),
            ("a.dot", DOT.replace("load -> solve", "load -> slove"), "slove", "no time"),
            ("a.dot", DOT.replace("digraph", "graph").replace("->", "--"), "undirected"),
            ("a.dot", DOT[:-3], "syntax error"),
            ("a.dot", "", "no graph"),
        ]:
            with self.subTest(words):
                self.assert_refused(["place", self.write(name, text), *BOX], *words)

    def test_bad_options_are_refused(self):
        self.assert_refused(["place", "lu"], "--system")
        self.assert_refused(["analyze", "lu"], "--system")
        self.assert_refused(["report", "steps.yaml", "-o", "out.html"], "a task graph", "--system")
        self.assert_refused(["place", "lu", "--system", "steps.yaml"], "a task graph, not a system")
        self.assert_refused(["place", "cholesky", *BOX], "wavefront")
        self.assert_refused(["place", "lu", *BOX, "--block", "1000"], "no multiple")
        self.assert_refused(["place", "lu", *BOX, "--block", "1"], "over 50000 tasks")
        self.assert_refused(["place", "lu", *BOX, "--data-on", "drive"], "has no drive")
        self.assert_refused(["place", "lu", *BOX, "--peer-access", "off"], "--system")
        self.assert_refused(["place", "lu", *BOX, "--link", "host_link"], "--bandwidth-scale")
        self.assert_refused(["place", "steps.yaml", *BOX, "--block", "2"], "its own tasks")
        self.assert_refused(["sweep", "lu", *BOX, "--vary", "blocks=1,2"], "block")
        self.assert_refused(["place", self.write("a.dot", DOT), *BOX, "-o", "a.dot"], "a.dot")
        self.assertEqual((self.folder / "a.dot").read_text(), DOT)


class Execute(GraphTest):
    LABELS = ("slow",)

    SHAPE = "--size", "48", "--block", "16", "--cores", "2"

    def test_it_runs_what_place_chose_with_the_times_that_it_measured(self):
        for kind in ("lu", "wavefront"):
            self.assertTrue(self.answer("execute", kind, *self.SHAPE, "-o", "times.yaml")["right"])
            place = "place", kind, *self.SHAPE, *BOX, "--gpus", "0", "--times", "times.yaml"
            placed = self.answer(*place)
            self.assertRegex(placed["task_times"], "CPU measured: one core of .*; GPU assumed")
            self.write("placed.json", self.linkcast(*place, "--json").stdout)
            answer = self.answer("execute", kind, *self.SHAPE, "--mapping", "placed.json")
            self.assertLess(answer["residual"], 1e-14)
            self.assertEqual(answer["tasks"], {core["name"]: core["tasks"] for core in placed["processors"]})
        self.assert_refused(["execute", "lu", *self.SHAPE, "--mapping", "placed.json"], "it places")

    def test_kmeans_is_timed_by_its_own_kernels(self):
        timed = self.answer("execute", "kmeans", "--block", "300", "-o", "times.yaml")
        self.assertLess(timed["residual"], 1e-14)
        shape = "--size", "300", "--block", "300", "--processors", "cpu", "--times", "times.yaml"
        placed = self.answer("place", "kmeans", *BOX, *shape)
        self.assertRegex(placed["task_times"], "CPU measured: one core of .*; GPU assumed")
        first = placed["tasks"][0]
        self.assert_close(first["end_ns"] - first["start_ns"], timed["cpu"]["assign_ns"], 0.001)

    def test_it_uses_the_machines_cores_and_says_so(self):
        cores = len(os.sched_getaffinity(0))
        text = self.linkcast("execute", "lu", "--size", "48", "--block", "16").stdout
        self.assertRegex(text, f"on 0 GPUs and {cores} cores?")

    def test_refusals(self):
        self.assert_refused(["execute", "lu", *BOX], "--gpus 0", status=3)
        self.assert_refused(["execute", "lu", "--gpus", "1"], "--gpus 0", status=3)
        self.assert_refused(["execute", "matmul"], "matmul")
        self.assert_refused(["execute", "kmeans", "--size", "64"], "--size")
        self.assert_refused(["execute", "lu", "--size", "1048576", "--block", "32768"], "this host has")
        self.assert_refused(["execute", "lu", "--mapping", "steps.yaml"], "not a placement")


class FullSize(CommandTest):
    LABELS = ("slow",)
    COST = 60  # the longest test starts first

    def test_lu_and_a_wavefront_are_as_fast_as_any_rival_on_half_the_bytes_of_round_robin(self):
        for kind, machine in itertools.product(("lu", "wavefront"), ("dgx1-v100", "pcie4-8gpu")):
            with self.subTest(kind, machine=machine):
                answer = self.answer("place", kind, "--system", machine, "--gpu", "h200")  # the measured times
                fastest = min(answer["strategies"][name]["predicted_ns"] for name in RIVALS)
                self.assertLessEqual(answer["predicted_ns"], fastest)
                self.assertLessEqual(answer["bytes"], answer["strategies"]["round-robin"]["bytes"] / 2)

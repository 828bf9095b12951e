"""What commands do to files: inputs survive, outputs keep their mode, pipes are read, and names stay text."""

import json
import os
import re
import resource
import signal
import subprocess
import time
import unittest

from harness import CommandTest
from inputs import pytorch_trace, system
from jobs import Job
from tool_outputs import nvbandwidth

GRAPH = "format: 1\ntasks:\n  - {name: a, gpu: 1 ms}\n"
SCENARIOS = "format: 1\nscenarios:\n  - {name: a}\n  - {name: b, pinned: on}\n"


class FilesTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("run.json", pytorch_trace())
        self.write("rates.txt", nvbandwidth())
        self.write("graph.yaml", GRAPH)

    def shell(self, line, status=0):
        environment = os.environ | {"L": str(self.program)}
        result = subprocess.run(["bash", "-c", line], cwd=self.folder, env=environment, capture_output=True, text=True)
        self.assertEqual(result.returncode, status, result.stderr)
        return result


class NothingIsLost(FilesTest):
    def assert_survives(self, name, content, line):
        self.write(name, content)
        self.assert_refused([*line.split(), "-o", name], name, "also an input")
        self.assertEqual((self.folder / name).read_text(), content)

    def test_a_base_and_the_files_that_it_extends(self):
        self.write("heir.yaml", "format: 1\nextends: box.yaml\n")
        (self.folder / "link.yaml").symlink_to("box.yaml")
        for base in ("box.yaml", "./box.yaml", "heir.yaml", "link.yaml"):
            self.assert_survives("box.yaml", system(), f"convert rates.txt --base {base}")

    def test_a_system_that_any_option_or_file_names(self):
        self.write("to.yaml", "format: 1\nscenarios: [{name: a, to: box.json}]\n")
        for name, line in (
            ("box.json", "sweep run.json --vary bandwidth_scale=1,2 --from box.json"),
            ("box.json", "sweep run.json --vary to=box.json,gh200"),
            ("box.json", "sweep run.json --vary bandwidth_scale=1,2 --scenario to.yaml"),
            ("box.json", "sweep graph.yaml --vary system=box.json,gh200"),
            ("box.html", "report run.json --to box.html"),
            ("box.pftrace", "convert run.json --to box.pftrace"),
            ("box.dot", "place graph.yaml --system box.dot"),
            ("box.yaml", "execute lu --size 32 --block 16 --gpus 0 --system box.yaml"),
        ):
            with self.subTest(line):
                self.assert_survives(name, system(), line)

    def test_a_file_on_standard_input(self):
        self.linkcast("convert", "run.json", "-o", "run.lct")
        self.assertIn("also an input", self.shell("$L convert - -o run.lct < run.lct", status=2).stderr)

    def test_the_script_that_validate_would_run(self):
        self.write("train.py", "pass\n")
        self.assert_refused(["validate", "-o", "train.py", "--", "python3", "train.py"], "also an input")

    def test_a_replaced_file_keeps_its_mode(self):
        for line, name in (("convert run.json", "o.lct"), ("convert rates.txt", "o.yaml"), ("report gh200", "o.html")):
            for mode in (0o600, 0o666):
                path = self.folder / self.write(name, "old")
                path.chmod(mode)
                self.linkcast(*line.split(), "-o", name)
                self.assertEqual(path.stat().st_mode & 0o777, mode)
                self.assertNotEqual(path.read_bytes(), b"old")

    @unittest.skipIf(os.geteuid() == 0, "optional: root may write any file")
    def test_a_protected_file_is_not_replaced(self):
        (self.folder / self.write("o.lct", "old")).chmod(0o444)
        self.assert_refused(["convert", "run.json", "-o", "o.lct"], "Permission denied")

    def test_a_signal_leaves_no_draft(self):
        self.write("o.lct", "old")
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            with subprocess.Popen(
                [self.program, "convert", "-", "-o", "o.lct"],
                cwd=self.folder,
                stdin=subprocess.PIPE,
                preexec_fn=lambda number=number: signal.signal(number, signal.SIG_DFL),
            ) as waiting:
                while waiting.poll() is None and not list(self.folder.glob("o.lct.*")):
                    time.sleep(0.01)
                waiting.send_signal(number)
                self.assertEqual(waiting.wait(), -number)
            self.assertEqual([path.read_text() for path in self.folder.glob("o.lct*")], ["old"])


class OutOfMemory(FilesTest):
    LABELS = ("slow",)  # the sanitizers cannot start under a limit on memory

    def test_it_is_said_plainly(self):
        self.write("large.txt", "1\n" * 1_900_000)
        limit = 64 << 20
        result = subprocess.run(
            [self.program, "convert", "large.txt", "-o", "o.yaml"],
            cwd=self.folder,
            capture_output=True,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, limit)),
        )
        self.assertEqual(result.returncode, 2)
        self.assertRegex(result.stderr, "^linkcast: out of memory; ")


class Pipes(FilesTest):
    def test_a_dash_is_standard_input(self):
        expected = self.answer("predict", "run.json", "--quick")
        for line in ("cat run.json | $L {}", "gzip < run.json | $L {}", "$L {} < run.json"):
            self.assertEqual(
                json.loads(self.shell(line.format("predict - --quick --json")).stdout), expected | {"trace": "-"}
            )
        self.shell("cat run.json | $L report - -o run.html")
        self.assertIn("25 GB/s", self.shell("cat rates.txt | $L convert - -o box.yaml").stdout)
        self.assertIn("1 task", self.shell("cat graph.yaml | $L place - --system gh200").stdout)

    def test_a_piped_system_serves_every_scenario(self):
        self.write("box.yaml", system(5))
        self.write("two.yaml", SCENARIOS)
        line = "$L predict run.json --scenario two.yaml --quick --json --to "
        self.assertEqual(self.shell(line + "<(cat box.yaml)").stdout, self.shell(line + "box.yaml").stdout)
        line = "$L sweep graph.yaml --json --vary gpus=1,2 --system "
        self.assertEqual(self.shell(line + "<(cat box.yaml)").stdout, self.shell(line + "box.yaml").stdout)


class Names(FilesTest):
    NAME = "a\x1b[31m\x07\x9b31m\u202e\u2066\u2028z"
    UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\u2028]")

    def assert_safe(self, *lines):
        for line in lines:
            with self.subTest(line):
                result = self.linkcast(*line.split())
                written = (self.folder / line.split()[-1]).read_text() if " -o " in line else ""
                self.assertNotRegex(result.stdout + result.stderr + written, self.UNSAFE)

    def test_of_a_trace(self):
        quoted = json.dumps(self.NAME)
        self.write("run.json", pytorch_trace(range_name=self.NAME).replace('"gemm"', quoted))
        self.assert_safe(
            *(f"{verb} run.json{form}" for verb in ("analyze", "advise", "predict") for form in ("", " --json"))
        )
        self.assert_safe("report run.json -o o.html")
        self.assertIn(quoted, self.linkcast("analyze", "run.json", "--json").stdout)

    def test_of_a_system_and_a_scenario(self):
        quoted = json.dumps(self.NAME)
        self.write("box.yaml", system().replace("box", quoted).replace("test link", quoted))
        self.write("two.yaml", SCENARIOS.replace("name: a", f"name: {quoted}"))
        sweep = "sweep run.json --vary to=box.yaml,gh200"
        self.assert_safe("systems box.yaml", "systems box.yaml --json", "cost box.yaml --op h2d --bytes 1MB")
        self.assert_safe("predict run.json --from box.yaml --to box.yaml --scenario two.yaml")
        self.assert_safe(f"{sweep} -o o.csv", f"{sweep} -o o.svg", "convert rates.txt --base box.yaml -o o.yaml")

    def test_of_tasks_which_stay_apart_in_dot(self):
        self.write("in.dot", f'digraph {{ node [gpu="1ms"] "{self.NAME}" "a\x01" "a\x02" }}')
        place = "place in.dot --system gh200"
        self.assert_safe(f"{place} --json", f"{place} -o o.dot", "report in.dot --system gh200 -o o.html")
        self.assertEqual(len(self.answer("place", "o.dot", "--system", "gh200")["tasks"]), 3)


class Forms(FilesTest):
    def test_gpu_map_as_a_yaml_list(self):
        self.write("list.yaml", "format: 1\nscenarios:\n  - {name: a, to: dgx-a100, gpu_map: [2, 4]}\n")
        self.write("text.yaml", "format: 1\nscenarios:\n  - {name: a, to: dgx-a100, gpu_map: '2,4'}\n")
        job = Job(2)
        job.collective("allreduce", 1 << 20, 100)
        job.sync()
        command = "predict", job.save(self.folder / "job"), "--quick", "--scenario"
        listed, typed = (self.answer(*command, f"{form}.yaml") for form in ("list", "text"))
        self.assertEqual(listed, typed)
        self.assertEqual(listed["what_if"]["gpu_map"], "2,4")

    def test_counters_as_a_spreadsheet_saves_them(self):
        trace = json.loads(pytorch_trace())
        next(event for event in trace["traceEvents"] if event["name"] == "gemm")["args"]["grid"] = [6, 1, 1]
        self.write("run.json", json.dumps(trace))

        def predicted(sectors):
            text = "ID;Kernel Name;Grid Size;Metric Name;Metric Value\n"
            for unit, reads in (("sectors", sectors), ("requests", "312500")):
                for way, count in (("read", reads), ("write", "0")):
                    text += f"0;gemm;(6, 1, 1);lts__t_{unit}_aperture_sysmem_op_{way}.sum;{count}\n"
            options = ("--quick", "--bandwidth-scale", "0.25", "--counters", self.write("counters.csv", text))
            return self.answer("predict", "run.json", *options)["predicted_ns"]

        self.assertGreater(predicted("1250000"), predicted("0"))
        self.assertEqual(
            {predicted("1.250000E+06"), predicted("1,25e6"), predicted("1\xa0250\xa0000")}, {predicted("1250000")}
        )

    def test_dot_with_an_attribute_name_for_each_node(self):
        def graph(statement):
            nodes = "".join(statement.format(number) for number in range(120))
            return self.write("many.dot", f'digraph {{ node [gpu="1ms"]\n{nodes}}}')

        for statement in ("t{0} [x{0}=1]\n", 't{0} ["x{0}" = 1]\n'):
            self.assert_refused(["place", graph(statement), "--system", "gh200"], "100 different attribute names")
        harmless = 't{0} [label="x{0}=1" xlabel=<<b>y{0}=1</b>>] /* z{0}=1 */ // w{0}=1\n'
        self.assertEqual(len(self.answer("place", graph(harmless), "--system", "gh200", "--moves", "0")["tasks"]), 120)

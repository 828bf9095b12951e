"""Every example in every command's help is pasted into a shell, in a folder that holds the files which they name."""

import gzip
import os
import re
import subprocess

from harness import CommandTest
from inputs import pytorch_trace, system
from tool_outputs import TOPO, nvbandwidth

NEEDS_GPU = re.compile(r"linkcast (calibrate|capture|validate .* -- |execute .*--system)")


class Help(CommandTest):
    LABELS = ("slow",)

    def setUp(self):
        super().setUp()
        for folder in ("datasets", "ranks", "shards"):
            (self.folder / folder).mkdir()
        trace = pytorch_trace(range_name="step")
        self.write("ranks/0.json", trace)
        self.write("trace.json.gz", gzip.compress(trace.encode()))
        self.write("host.yaml", system())
        self.write("nvbandwidth.txt", nvbandwidth())
        self.write("topo.txt", TOPO)
        self.linkcast("convert", "trace.json.gz", "-o", "run.lct")
        self.linkcast("convert", self.write("fast.json", pytorch_trace(upload_us=270)), "-o", "gh200.lct")
        self.write("validation.json", self.linkcast("validate", "run.lct", "--against", "15ms", "--json").stdout)

    def commands(self):
        listed = re.findall(r"^  (\w+)  ", self.linkcast("--help").stdout, re.M)
        self.assertLessEqual({"advise", "analyze", "calibrate", "completion", "predict"}, set(listed))
        has_cuda = self.program.with_name("linkcast-calibrate").exists()
        return [[]] + [[name] for name in listed if has_cuda or name != "calibrate"]

    def paste(self, line):
        path = f"{self.program.parent}:{os.environ['PATH']}"
        environment = os.environ | {"PATH": path, "CUDA_VISIBLE_DEVICES": ""}
        return subprocess.run(["bash", "-c", line], cwd=self.folder, env=environment, capture_output=True, text=True)

    def test_every_command_has_examples_and_they_run(self):
        for command in self.commands():
            examples = re.findall(r"^  ((?:source <\()?linkcast .*)", self.linkcast(*command, "--help").stdout, re.M)
            self.assertTrue(examples, f"{command} has no example")
            for example in examples:
                with self.subTest(example):
                    self.assertIn(" ".join(["linkcast", *command]), example)
                    result = self.paste(example)
                    # Status 3, no usable GPU, comes only once the command line has been accepted.
                    self.assertEqual(result.returncode, 3 if NEEDS_GPU.match(example) else 0, result.stderr)


class Layout(CommandTest):
    LABELS = ("slow",)

    def test_the_common_what_ifs_come_first_and_the_others_are_named(self):
        brief, full = (self.linkcast("predict", flag).stdout for flag in ("--help", "--help-all"))
        self.assertRegex(brief, r"Common what-ifs:\n  --to SYSTEM ")
        self.assertLess(len(brief.splitlines()), 70)
        self.assertRegex(full, r"Data loaders:\n  --loader-prefetch N ")
        self.assertNotIn("Others", full, "a what-if has no topic in sim/cli/help.cpp")
        options = re.findall(r"^  (--[a-z-]+)", full, re.M)
        self.assertGreater(len(options), 40)
        self.assertEqual([option for option in options if option not in brief.split()], [])

    def test_the_name_alone_says_where_to_start(self):
        examples = re.findall(r"^  linkcast (\w+ sample:[^#]*)#", self.linkcast(status=2).stderr, re.M)
        self.assertTrue(examples)
        for example in examples:
            self.linkcast(*example.split())


class Samples(CommandTest):
    def test_a_misspelt_sample_is_refused_with_the_nearest(self):
        self.assert_refused(["analyze", "sample:q6scan"], "sample:q6_scan")
        self.assert_refused(["validate", "sample:q6scan", "--against", "1s"], "sample:q6_scan")
        self.assert_refused(["predict", "sample:q6_scan", "--scenario", "sample:link"], "sample:links")

    def test_a_file_of_that_name_comes_first(self):
        self.assertEqual(self.answer("analyze", self.write("sample:q6_scan", pytorch_trace()))["kernels"], 1)

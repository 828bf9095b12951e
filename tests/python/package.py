"""Uses the built package as a script would, beside the command."""

import os
import subprocess
import sys
import warnings

import linkcast
from harness import ROOT, CommandTest
from scripts import Script

FIXTURES = ROOT / "tests/fixtures"


def loop(steps=6, start_up_us=0, kernel_us=500):
    """Each step uploads 10 MB at 10 GB/s, runs a kernel and waits."""
    script = Script("NVIDIA H100 80GB HBM3")
    if start_up_us:
        script.kernel(10).sync()
        script.now += start_up_us
    for _ in range(steps):
        start = script.now
        script.copy(10_000_000, 10).kernel(kernel_us).sync()
        script.event("user_annotation", "step", start, script.now - start)
    return script


class PackageTest(CommandTest):
    """The test's folder is the working one, so that Python and the command are given the same paths."""

    def setUp(self):
        super().setUp()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        caught = warnings.catch_warnings()
        caught.__enter__()
        self.addCleanup(caught.__exit__)
        warnings.simplefilter("ignore", linkcast.Caution)
        self.trace = self.write("loop.json", loop().text())

    def assert_raises(self, kind, words, function, *arguments, **options):
        with self.assertRaises(kind) as raised:
            function(*arguments, **options)
        self.assertIn(words, str(raised.exception))

    def python(self, code, **variables):
        result = subprocess.run(
            [sys.executable, "-c", code], env=os.environ | variables, capture_output=True, text=True
        )
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result

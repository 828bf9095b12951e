"""What a type checker and help() make of the package."""

import ast
import inspect
import os
import subprocess
import sys

import linkcast
from harness import ROOT
from package import PackageTest

SCRIPT = """\
from pathlib import Path
import linkcast

run = linkcast.open(Path("run.lct"), steps=(3, 10), from_="host.yaml")
time: int = run.predict(to="gh200", pinned=True, bandwidth_scale=2.5, gpu_map=[0, 2]).predicted_ns
times: list[int] = [one.predicted_ns for one in run.predict(to=["gh200", Path("mine.yaml")])]
fastest: float = run.predict([linkcast.WhatIf(to="gh200")], quick=True)[0].speedup
verdict: str = run.analyze(range="step").verdict.text
points = run.sweep(bandwidth="8GB/s..900GB/s", pinned=[False, True]).points
rate: float = linkcast.cost(linkcast.system("gh200"), "h2d", 1 << 20).bytes_per_second
with linkcast.window():
    total: int = sum(linkcast.steps([1, 2]))
run.predict(to="gh200").predicted  # wrong
run.predict(to=["gh200"]).predicted_ns  # wrong
low: int = run.predict(quick=True).predicted_low_ns  # wrong
linkcast.open("run.lct", rnage="step")  # wrong
"""


class Typing(PackageTest):
    def test_a_strict_check_of_a_script_finds_its_mistakes_and_no_others(self):
        options = ["--strict", "--ignore-missing-imports", "--no-site-packages", self.write("script.py", SCRIPT)]
        checked = subprocess.run(
            [sys.executable, "-m", "mypy", *options],
            env=os.environ | {"MYPYPATH": str(ROOT / "sim/python"), "PYTHONPATH": ""},
            capture_output=True,
            text=True,
        )
        found = [line.partition(": error")[0] for line in checked.stdout.splitlines() if ": error" in line]
        wrong = [f"script.py:{number}" for number, line in enumerate(SCRIPT.splitlines(), 1) if "# wrong" in line]
        self.assertEqual(found, wrong, checked.stdout + checked.stderr)

    def test_the_stub_declares_what_the_extension_defines(self):
        stub = ast.parse((ROOT / "sim/python/linkcast/_core.pyi").read_text()).body
        declared = {node.name: len(node.args.posonlyargs) for node in stub if isinstance(node, ast.FunctionDef)}
        functions = {name: value for name, value in vars(linkcast._core).items() if hasattr(value, "__nb_signature__")}
        self.assertEqual(declared, {name: one.__nb_signature__[0][0].count("arg") for name, one in functions.items()})

    def test_all_that_is_public_has_a_docstring(self):
        for name in linkcast.__all__:
            found = getattr(linkcast, name)
            methods = inspect.getmembers(found, inspect.isfunction) if inspect.isclass(found) else []
            for what in (found, *(method for key, method in methods if not key.startswith("_"))):
                self.assertTrue(what.__doc__, what.__qualname__)

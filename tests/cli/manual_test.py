"""The commands of the manual work as printed. A block fenced as `sh` needs no GPU, and no file from elsewhere."""

import os
import re
import subprocess

from harness import PROGRAM, ROOT, CommandTest

LABELS = ("slow",)

DOCS = ROOT / "docs"
COMMANDS = re.compile(r"^```sh\n(.*?)^```", re.MULTILINE | re.DOTALL)
OUTPUTS = re.compile(r"^```\n\n```\n(.*?)^```", re.MULTILINE | re.DOTALL)


def wording(text):
    """Each line without its figures, which may move a little with the model."""
    return {" ".join(re.sub(r"[-+]?\d[\d.]*( [mun]?s\b)?", "N", line).split()) for line in text.splitlines()}


class Manual(CommandTest):
    def test_each_pages_commands_succeed_and_print_what_it_shows(self):
        environment = os.environ | {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}", "CUDA_VISIBLE_DEVICES": ""}
        for page in DOCS / "tutorial.md", DOCS / "reference/traces.md", *sorted(DOCS.glob("guides/*.md")):
            with self.subTest(page.name):
                (folder := self.folder / page.stem).mkdir()
                script = "".join(COMMANDS.findall(page.read_text()))
                self.assertTrue(script or page.stem in ("measure", "workflows"), "only these need a GPU or a download")
                command = ["bash", "-euo", "pipefail", "-c", script]
                done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
                self.assertEqual(done.returncode, 0, done.stderr)
                shown = wording("".join(OUTPUTS.findall(page.read_text()))) - {"...", ""}
                self.assertEqual(shown - wording(done.stdout), set())

    def test_the_example_files_open(self):
        examples = re.findall(r"```yaml\n(.*?)```", (DOCS / "reference/files.md").read_text(), re.DOTALL)
        self.assertGreater(len(examples), 2)
        for example in examples:
            option = "--scenario" if "scenarios:" in example else "--to"
            self.linkcast("predict", "sample:q6_scan", "--quick", option, self.write("example.yaml", example))

"""The commands of the manual work as printed. A block fenced as `sh` needs no GPU, and no file from elsewhere."""

import os
import re
import subprocess

from harness import PROGRAM, ROOT, CommandTest

LABELS = ("slow",)

DOCS = ROOT / "docs"
COMMANDS = re.compile(r"^```sh\n(.*?)^```", re.MULTILINE | re.DOTALL)


class Manual(CommandTest):
    def test_each_pages_commands_succeed_in_order(self):
        environment = os.environ | {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}", "CUDA_VISIBLE_DEVICES": ""}
        for page in DOCS / "tutorial.md", DOCS / "reference/traces.md", *sorted(DOCS.glob("guides/*.md")):
            with self.subTest(page.name):
                (folder := self.folder / page.stem).mkdir()
                script = "".join(COMMANDS.findall(page.read_text()))
                self.assertTrue(script or page.stem in ("measure", "workflows"), "only these need a GPU or a download")
                command = ["bash", "-euo", "pipefail", "-c", script]
                done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
                self.assertEqual(done.returncode, 0, done.stderr)

    def test_the_example_files_open(self):
        examples = re.findall(r"```yaml\n(.*?)```", (DOCS / "reference/files.md").read_text(), re.DOTALL)
        self.assertGreater(len(examples), 2)
        for example in examples:
            option = "--scenario" if "scenarios:" in example else "--to"
            self.linkcast("predict", "sample:q6_scan", "--quick", option, self.write("example.yaml", example))

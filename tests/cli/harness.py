"""Runs the program named by LINKCAST as a user would."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("LINKCAST", ROOT / "build/bin/linkcast")).resolve()
SHARED = Path(os.environ["LINKCAST_SHARED"]).resolve() if os.environ.get("LINKCAST_SHARED") else None

needs_shared = unittest.skipUnless(SHARED, "optional: LINKCAST_SHARED is not set")


class CommandTest(unittest.TestCase):
    """Each test runs in an empty folder of its own, and sees no GPU."""

    program = PROGRAM

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, content):
        (self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def linkcast(self, *arguments, status=0):
        result = subprocess.run(
            [self.program, *arguments],
            cwd=self.folder,
            env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result

    def answer(self, *arguments, status=0):
        """The JSON without the trace's path, so that the answers for two files can be compared."""
        printed = self.linkcast(*arguments, "--json", status=status).stdout
        return json.loads(printed, object_hook=lambda fields: {k: v for k, v in fields.items() if k != "trace"})

    def assert_refused(self, arguments, *words, status=2):
        """One line on standard error, "linkcast: problem; remedy", that holds the words, and no other output."""
        result = self.linkcast(*arguments, status=status)
        self.assertEqual(result.stdout, "")
        self.assertRegex(result.stderr, r"\Alinkcast: [^\x00-\x1f]+; [^\x00-\x1f]+\n\Z")
        for word in words:
            self.assertIn(word, result.stderr)

    def assert_close(self, found, expected, share):
        self.assertAlmostEqual(found, expected, delta=share * expected)

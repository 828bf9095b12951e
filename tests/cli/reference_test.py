"""The generated pages of the manual are what the program gives."""

import unittest

from harness import PROGRAM
from reference import FOLDER, PAGES


class Reference(unittest.TestCase):
    maxDiff = None

    def assert_current(self, name):
        self.assertEqual((FOLDER / name).read_text(), PAGES[name](), "run tests/cli/reference.py")

    def test_the_tables_are_current(self):
        for name in PAGES.keys() - {"commands.md"}:
            with self.subTest(name):
                self.assert_current(name)

    @unittest.skipUnless(PROGRAM.with_name("linkcast-calibrate").exists(), "optional: calibrate needs CUDA to build")
    def test_the_commands_are_current(self):
        self.assert_current("commands.md")

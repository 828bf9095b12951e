#!/usr/bin/env python3
"""Records kernels' footprints on a GPU, and runs them in the order that linkcast finds. Exits with 77 without a GPU."""

import json
import subprocess
import sys
import tempfile
import unittest

from test_capture import BIN, SKIPPED, TEST_BIN, has_gpu


class BlockOrders(unittest.TestCase):
    def test_the_footprints_hold_the_input_and_the_order_keeps_the_result(self):
        for kernel, mebibytes in {"product": 64, "stencil": 32, "sparse": 64}.items():
            with self.subTest(kernel), tempfile.TemporaryDirectory() as folder:
                program = [TEST_BIN / "block_orders", kernel, "2"]
                subprocess.run([*program, "record", "f.json"], cwd=folder, check=True)
                find = [BIN / "linkcast", "locality", "f.json", "-o", "order", "--json"]
                answer = json.loads(subprocess.check_output(find, cwd=folder))
                self.assertAlmostEqual(answer["least_read_bytes"] / 2**20, mebibytes, delta=0.1 * mebibytes)
                subprocess.run([*program, "gpu", "1", "default", "swizzle", "order"], cwd=folder, check=True)


if __name__ == "__main__":
    if not has_gpu():
        print("skipped: no usable GPU")
        sys.exit(SKIPPED)
    unittest.main(verbosity=2)

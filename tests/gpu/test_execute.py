#!/usr/bin/env python3
"""Runs `linkcast execute` on the GPUs present. Arguments go to unittest.

LINKCAST_BIN names the folder of linkcast. Exits with 77 without a GPU.
"""

import json
import subprocess
import sys
import unittest

from test_capture import BIN, SKIPPED, has_gpu


class Execute(unittest.TestCase):
    def test_both_workflows_come_out_right_on_a_gpu_with_and_without_cores(self):
        for kind in ("lu", "wavefront"):
            for cores in ("0", "2"):
                with self.subTest(kind, cores=cores):
                    # The block is no multiple of a warp, and large enough for a GPU to be worth its copies.
                    shape = "--size", "2020", "--block", "505", "--cores", cores
                    command = [BIN / "linkcast-execute", kind, *shape, "--system", "pcie5-x16", "--json"]
                    result = subprocess.run(command, capture_output=True, text=True, check=False)
                    self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
                    answer = json.loads(result.stdout)
                    self.assertLess(answer["residual"], 1e-13)
                    self.assertGreater(sum(count for name, count in answer["tasks"].items() if "gpu" in name), 0)

    def test_kmeans_comes_out_right_on_a_gpu(self):
        command = [BIN / "linkcast-execute", "kmeans", "--block", "50001", "--gpus", "1", "--json"]
        answer = json.loads(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
        self.assertLess(answer["residual"], 1e-13)
        self.assertLess(answer["gpu"]["assign_ns"], answer["cpu"]["assign_ns"])


if __name__ == "__main__":
    if not has_gpu():
        print("skipped: no usable GPU")
        sys.exit(SKIPPED)
    unittest.main(verbosity=2)

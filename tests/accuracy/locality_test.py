"""Predicted traffic against an H100's counters, and the bisection against the orders that ran there."""

import os
import statistics
import unittest

from score import ask
from score_locality import FOLDER, score_orders

LABELS = ("slow",)


class Counters(unittest.TestCase):
    def test_the_traffic_is_predicted(self):
        errors = sorted(abs(case["error_pct"]) for case in score_orders(os.environ["LINKCAST"]))
        self.assertLess(statistics.mean(errors), 7)
        self.assertLess(errors[-2], 20)
        self.assertLess(errors[-1], 23)

    def test_the_bisection_is_as_good_as_a_swizzle(self):
        for stem, share in {"product3": 1, "stencil3": 1.05, "sparse3": 0.4}.items():
            question = ["locality", f"{stem}.json.zst", "--order", f"{stem}.swizzle.zst"]
            _, swizzle, bisection = ask(os.environ["LINKCAST"], FOLDER, question)["orders"]
            self.assertLess(bisection["read_bytes"], share * swizzle["read_bytes"], stem)

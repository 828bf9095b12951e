"""The accuracy that every change must keep on the committed recordings. The blind set is never scored here."""

import json
import os
import subprocess
import unittest

from score import RECORDINGS, format_row, score_set, summarize

LABELS = ("slow",)


class Recordings(unittest.TestCase):
    def check(self, name, limits, as_validate=True):
        """`limits` has for each group its largest mean and worst error, least coverage and widest median range."""
        scores = score_set(os.environ["LINKCAST"], RECORDINGS / name, as_validate=as_validate)
        print(*map(format_row, scores), sep="\n")
        summary = summarize(scores)
        for group, (mean, worst, in_range, width) in limits.items():
            with self.subTest(group):
                figures = summary[group]
                self.assertEqual(figures["refused"], 0)
                self.assertLessEqual(figures["mean_error_pct"], mean)
                self.assertLessEqual(figures["worst_error_pct"], worst)
                self.assertGreaterEqual(figures["in_range_pct"], in_range)
                self.assertLessEqual(figures["median_range_width_pct"], width)
        return summary

    def test_programs_made_of_other_peoples_libraries(self):
        limits = {
            "capture_what_if": (5.5, 35, 85, 16),
            "capture_unchanged": (3.8, 17, 85, 16),
            "pytorch_what_if": (13, 66, 75, 24),
            "pytorch_unchanged": (8, 35, 85, 25),
        }
        self.assertLessEqual(self.check("open", limits)["verdicts"]["link_dismissed"], 1)

    def test_pinning_on_a_quiet_host(self):
        self.check("pinning", {"capture_what_if": (8, 29, 80, 21), "pytorch_what_if": (6.5, 10, 100, 32)})

    def test_counted_page_faults_are_not_repeated(self):
        for name in ("trainer_images", "lightning_validation"):
            scores = score_set(os.environ["LINKCAST"], RECORDINGS / "repeat", only=[name], as_validate=True)
            slower = next(score for score in scores if score.case["kind"] == "slower")
            self.assertLess(abs(slower.error_pct), 8, name)

    def test_page_faults_of_a_download_into_new_memory_are_not_repeated(self):
        command = ["predict", RECORDINGS / "open/accelerate_stages.lct", "--from", RECORDINGS / "h100.yaml"]
        answer = subprocess.check_output([os.environ["LINKCAST"], *command, "--copy-repeats", "4", "--json"])
        self.assertAlmostEqual(json.loads(answer)["predicted_ns"] / 561e6, 1, delta=0.25)

    def test_programs_that_are_hard_to_model(self):
        limits = {
            "capture_what_if": (3, 9, 85, 12),
            "capture_unchanged": (2.5, 13, 85, 11),
            "capture_loader": (3.5, 6, 90, 45),
        }
        self.assertEqual(self.check("own", limits)["verdicts"]["link_dismissed"], 0)

    def test_data_loaders_with_other_workers_and_pinning(self):
        self.check("loaders", {"capture_loader": (12.5, 40, 85, 44)})

    def test_a_data_loader_on_a_second_host(self):
        self.check("second_host/loaders", {"capture_loader": (8, 24, 80, 47)})

    def test_programs_of_the_guides(self):
        self.check(RECORDINGS.parents[1] / "fixtures/guide", {"capture_what_if": (2, 3, 100, 12)}, as_validate=False)

    def test_database_operators(self):
        self.check("operators", {"capture_what_if": (2, 7, 90, 11), "capture_cache": (11, 40, 85, 45)})

    def test_advice_that_was_followed(self):
        self.check(RECORDINGS.parents[1] / "fixtures/mendable", {"capture_what_if": (3, 10, 100, 20)})

    def test_spark_jobs_on_other_cores(self):
        self.check(RECORDINGS.parents[1] / "fixtures/spark", {"spark_what_if": (11, 20, 90, 40)})

    def test_programs_captured_by_validate(self):
        limits = {"capture_what_if": (3, 5, 100, 15), "capture_unchanged": (3, 5, 100, 25)}
        self.check(RECORDINGS.parents[1] / "fixtures/waits/timed", limits)

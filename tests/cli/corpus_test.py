"""Other people's traces, against counts that were computed independently."""

import csv

from harness import SHARED, CommandTest, needs_shared


@needs_shared
class Corpus(CommandTest):
    def setUp(self):
        super().setUp()
        with open(SHARED / "corpus/expected.tsv", newline="") as table:
            self.rows = {SHARED / "corpus" / row["file"]: row for row in csv.DictReader(table, delimiter="\t")}
        self.pytorch = [path for path, row in self.rows.items() if row["file"].startswith("kineto/")]
        self.assertTrue(self.pytorch)

    def test_pytorch_traces_give_their_counts_and_span(self):
        counts = ("kernels", "copies", "memsets", "h2d_bytes", "d2h_bytes")
        for path in self.pytorch:
            with self.subTest(path.name):
                answer, row = self.answer("analyze", path), self.rows[path]
                self.assertEqual({key: answer[key] for key in counts}, {key: int(row[key]) for key in counts})
                self.assertAlmostEqual(answer["span_ns"], 1000 * float(row["span_us"]), delta=10)

    def test_cuda_traces_replay_within_two_percent(self):
        for path in self.pytorch:
            if "AMD" not in self.rows[path]["gpu"]:
                with self.subTest(path.name):
                    self.assert_close(
                        self.answer("predict", path)["replayed_ns"], 1000 * float(self.rows[path]["span_us"]), 0.02
                    )

    def test_copies_without_sizes_are_named(self):
        answer = self.answer("predict", SHARED / "corpus/kineto/hta-amd-mi250.json.gz")
        self.assertIn("copy_without_size", answer["warnings"])

    def test_formats_without_an_importer_are_refused(self):
        for path in self.rows.keys() - self.pytorch:
            with self.subTest(path.name):
                self.assert_refused(["analyze", path], path.name)

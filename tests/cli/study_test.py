"""Captures of the reference workloads, against their untraced reruns and published figures."""

from harness import ROOT, CommandTest

LABELS = ("slow",)

OPERATORS = ROOT / "tests/fixtures/operators"


class Operators(CommandTest):
    """Recorded on an H200 by tests/benchmarks/matrix.py."""

    def run_on(self, verb, capture, options=""):
        trace = OPERATORS / f"{capture}.lct"
        return self.answer(verb, trace, "--range", "timed", "--from", OPERATORS / "h200.yaml", *options.split())

    def test_what_ifs_meet_the_reruns(self):
        reruns_ms = {
            ("q6.small", "--data-scale 10"): 1758.5,
            ("sort.pageable", "--pinned"): 142.2,
            ("group-by", "--bandwidth-scale 0.5"): 352.4,
            ("group-by", "--gpu-cache 90%"): 48.7,
        }
        for case, measured in reruns_ms.items():
            with self.subTest(case):
                self.assert_close(self.run_on("predict", *case)["predicted_ns"], measured * 1e6, 0.03)

    def test_the_join_meets_figure_12_of_lutz_et_al(self):
        tuples = (2**27 + 2**31) / 4
        tuples_per_ns = {
            ("join.pinned", "--to pcie3-x16"): 0.74,
            ("join.zero_copy", "--to pcie3-x16"): 0.77,
            ("join.zero_copy", "--to ac922"): 3.81,
        }
        for case, published in tuples_per_ns.items():
            with self.subTest(case):
                self.assert_close(tuples / self.run_on("predict", *case)["predicted_ns"], published, 0.15)

    def test_arrayfire_hides_none_of_its_uploads(self):
        analysis = self.run_on("analyze", "q6.arrayfire")
        self.assertEqual(analysis["h2d_bytes"], 10 * 60_000_000 * 16)
        self.assertEqual([analysis["breakdown"]["overlap"], analysis["verdict"]["bound_by"]], [0, "link"])


class Loaders(CommandTest):
    """`image_pipeline.py --network resnet18 --steps 24 --files 256` on an H100, with three runs in one capture."""

    trace = ROOT / "tests/fixtures/frameworks.lct"

    def test_more_threads_meet_the_reruns(self):
        reruns_ms = {("dali", "4"): 1221, ("tf_data", "3"): 1039}
        for (loader, threads), measured in reruns_ms.items():
            with self.subTest(loader):
                options = ["--range", f"loader={loader},workers=2", "--loader-workers", threads]
                self.assert_close(self.answer("predict", self.trace, *options)["predicted_ns"], measured * 1e6, 0.08)

    def test_a_decoder_on_the_gpu_that_keeps_up_is_neither_blamed_nor_modelled(self):
        run = [self.trace, "--range", "loader=dali,gpu_decoder=1"]
        analysis = self.answer("analyze", *run)
        self.assertEqual([analysis["verdict"]["bound_by"], analysis["data_stalls"]], ["host", None])
        self.assert_refused(["predict", *run, "--loader-workers", "8"], "a decoder on the GPU")

"""Output names figures, machines and points in words that need no manual."""

from harness import CommandTest

GRAPH = "format: 1\ntasks:\n  - {name: large, gpu: 1 ms, memory: 30 GiB}\nedges: []\n"


class PlainWords(CommandTest):
    LABELS = ("slow",)

    def test_a_figure_has_the_words_of_its_kind_of_link(self):
        text = self.linkcast("cost", "dgx-h100", "--op", "all_reduce", "--bytes", "512MiB").stdout
        self.assertRegex(text, r"NVLink send bandwidth, each of 18 lanes +22")
        self.assertNotRegex(text.partition("\n[1]")[0], "h2d|d2h|pinned")
        self.assertIn(
            "CXL-memory read bandwidth of cxl", self.answer("predict", "sample:q6_scan", "--to", "cxl")["assumptions"]
        )

    def test_a_figure_that_is_assumed_both_ways_is_listed_once(self):
        command = "predict", "sample:resnet_loader", "--ranks", "8", "--to", "pcie4-8gpu"
        assumed = self.answer(*command)["assumptions"]
        for direction in "upload", "download":
            self.assertIn(f"PCIe-uplink two-way {direction} bandwidth of pcie4-8gpu", assumed)
        self.assertIn("PCIe-uplink two-way bandwidth of pcie4-8gpu", self.linkcast(*command).stdout)

    def test_a_point_that_fails_is_named(self):
        text = self.linkcast("sweep", self.write("graph.yaml", GRAPH), "--vary", "system=l40sx4,rtx4090x4").stdout
        self.assertIn("The first is system=rtx4090x4:", text)

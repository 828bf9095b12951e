"""NVLink and the network get what the host link gets: a ceiling, a knee and a colour of their own."""

import json
import re

from inputs import pytorch_trace
from jobs import A100, LARGE, Job, JobTest
from report_test import ReportTest

LABELS = ("slow",)


def training(ranks, exchange_us):
    job = Job(ranks)
    job.compute(10_000)
    job.collective("allreduce", LARGE, exchange_us)
    return job


class Sweeps(JobTest):
    def needs(self, traces, *options):
        return self.answer("sweep", traces, *A100, "--vary=bandwidth_scale=1,2", *options)["needs"][0]

    def test_nvlink_has_a_knee_and_a_target(self):
        needs = self.needs(self.saved(training(8, 8000)), "--target=14ms")
        (nvlink,) = needs["other_links"]
        self.assertEqual((needs["link"], needs["knee"]), ("host_link", None))
        self.assertEqual((nvlink["link"], nvlink["lanes"]), ("nvlink", 12))
        self.assert_close(needs["all_links_infinite_ns"], 10e6, 0.01)
        self.assert_close(nvlink["infinite_link_ns"], 10e6, 0.02)
        # The exchange takes 8 ms, of which the knee leaves a twentieth, and the target half.
        self.assert_close(nvlink["knee"]["bytes_per_second"], 20 * nvlink["bytes_per_second"], 0.25)
        self.assert_close(nvlink["target"]["bytes_per_second"], 2 * nvlink["bytes_per_second"], 0.05)
        self.assertIn("dgx-b200", nvlink["target"]["reached_by"])

    def test_the_network_of_another_machine_can_be_swept(self):
        traces = self.saved(training(16, 20_000), [0])
        command = "sweep", traces, *A100, "--to=dgx-h100", "--link=network", "--vary=bandwidth=2GB/s,50GB/s"
        answer = self.answer(*command)
        self.assertGreater(answer["points"][0]["predicted_ns"], 2 * answer["points"][1]["predicted_ns"])
        self.assertEqual([other["link"] for other in answer["needs"][0]["other_links"]], ["host_link", "nvlink"])
        self.assertRegex(
            self.linkcast(*command).stdout, r"the network needs, on .*, for each node:\n.*\nIts present link +8 x "
        )

    def test_prices_and_links_survive_sharding(self):
        prices = self.write("p.csv", "system,price_per_hour\ndgx-a100,36\ndgx-h100,100\n")
        command = (
            "sweep",
            self.saved(training(8, 8000)),
            *A100,
            "--vary=to=dgx-a100,dgx-h100,l40sx8",
            "--prices",
            prices,
        )
        for shard in "12":
            self.linkcast(*command, f"--shard={shard}/2", "-o", f"{shard}.json")
        whole = self.linkcast(*command, "-o", "whole.json", "-o", "whole.csv").stdout
        self.assertEqual(self.linkcast("sweep", "--merge", "1.json", "2.json").stdout, whole)
        self.assertIn("The cheapest run: to=dgx-a100", whole)
        first, second, third = json.loads((self.folder / "whole.json").read_text())["points"]
        self.assert_close(first["price_per_run"], 36 * 18e-3 / 3600, 0.01)
        self.assertEqual(second["priced_gpu"], "h100")
        self.assertLess(second["priced_ns"], second["predicted_ns"])
        self.assertNotIn("price_per_run", third)
        self.assertEqual({line.count(",") for line in (self.folder / "whole.csv").read_text().splitlines()}, {11})

        self.write("p.csv", "system,price_per_hour\ndgx-a100,1\n")
        self.linkcast(*command, "--shard=2/2", "-o", "2.json")
        self.assert_refused(["sweep", "--merge", "1.json", "2.json"], "different sweeps")


class Pictures(ReportTest):
    def test_each_link_has_its_curve_and_exchange_its_own_row(self):
        page = self.report(training(16, 20_000).save(self.folder / "job", [0]), *A100)
        self.assert_says(page, "Bound by the links between GPUs", "With all links infinitely fast", "dgx-b200")
        self.assert_says(page, "Bandwidth of NVLink for each GPU", "Bandwidth of the network for each node")
        rows = {row["aria-label"]: row["data-slices"] for _, row in reversed(page.elements) if "data-slices" in row}
        lengths = {label: [int(one.split(",")[1]) for one in rows[label].split(";")[:-1]] for label in rows}
        self.assertEqual((lengths["Compute"], lengths["Exchange"]), ([10_000_000], [20_000_000]))

    def test_a_copy_to_a_peer_is_not_compute(self):
        trace = json.loads(pytorch_trace())
        (kernel,) = (event for event in trace["traceEvents"] if event["name"] == "gemm")
        kernel |= {"cat": "gpu_memcpy", "name": "Memcpy PtoP (Device -> Device)"}
        kernel["args"] |= {"bytes": 100_000_000, "fromDevice": 0, "inDevice": 0, "toDevice": 1}
        text = self.linkcast("analyze", self.write("peer.json", json.dumps(trace))).stdout
        self.assertEqual(
            re.findall(r"  (Compute alone|Exchange between GPUs) +(\d+ .s)", text)[:2],
            [("Compute alone", "2 us"), ("Exchange between GPUs", "5 ms")],
        )

    def test_an_exchange_beside_an_upload_is_not_compute(self):
        job = Job(2)
        job.upload(100_000_000, 5000)
        job.collective("allreduce", LARGE, 8000)
        text = self.linkcast("analyze", job.save(self.folder / "job")).stdout
        self.assertRegex(text, r"Compute, hiding a transfer +0 .*\n  Exchange, hiding a transfer +4\.99\d ms")

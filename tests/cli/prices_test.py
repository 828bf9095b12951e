"""--prices: how lists are read, and what a job pays for. All prices here are made up."""

from harness import CommandTest
from inputs import pytorch_trace, system
from jobs import A100, LARGE, Job

HOUR_NS = 3600e9
HEADER = "system,price_per_hour\n"
INFO = "\"{'Gpus': [{'Name': 'H100', 'Count': 8}], 'TotalGpuMemoryInMiB': 655360}\""
# In the two forms of SkyPilot's catalogs: Google Cloud's has the GPUs in rows of their own.
AWS = f"""\
InstanceType,AcceleratorName,AcceleratorCount,vCPUs,MemoryGiB,GpuInfo,Price,SpotPrice,Region,AvailabilityZone
m5.large,,,2.0,8.0,,0.1,0.03,us-east-1,use1-az1
p5.48xlarge,H100,8.0,192.0,2048.0,{INFO},60.0,15.0,eu-north-1,eun1-az1
p5.48xlarge,H100,8.0,192.0,2048.0,{INFO},50.0,20.0,us-east-1,use1-az1
p5.48xlarge,H100,8.0,192.0,2048.0,{INFO},,0.0,us-west-2,usw2-az1
p4d.24xlarge,A100,8.0,96.0,1152.0,{INFO},30.0,,us-east-1,use1-az1
"""
GCP = """\
InstanceType,vCPUs,MemoryGiB,AcceleratorName,AcceleratorCount,GpuInfo,Region,AvailabilityZone,Price,SpotPrice
a3-megagpu-8g,208.0,1872.0,,,,us-east4,us-east4-a,10.0,2.0
a3-megagpu-8g,208.0,1872.0,,,,us-west1,us-west1-a,9.0,2.0
a3-ultragpu-8g,224.0,2952.0,,,,us-east4,us-east4-a,12.0,3.0
a4-highgpu-8g,224.0,3968.0,,,,us-east4,us-east4-a,0.0,0.0
,,,H100-MEGA,8,H100,us-east4,us-east4-a,70.0,14.0
,,,H100-MEGA,8,H100,europe-west1,europe-west1-b,30.0,
,,,H100,8,H100,us-west1,us-west1-a,20.0,10.0
,,,B200,8,B200,us-east4,us-east4-a,90.0,30.0
"""


class PriceTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("run.json", pytorch_trace())

    def priced(self, prices, to, *options, trace="run.json"):
        return self.answer("predict", trace, "--quick", "--to", to, "--prices", self.write("p.csv", prices), *options)

    def per_hour(self, *arguments, **trace):
        return self.priced(*arguments, **trace)["price_per_hour"]

    def ranks(self, count):
        job = Job(count)
        job.compute(1000)
        job.collective("allreduce", LARGE, 8000)
        return job.save(self.folder / f"ranks{count}")


class Lists(PriceTest):
    def test_a_list_gives_one_price_however_it_was_saved(self):
        for text in [
            HEADER + "gh200,1234.5",
            "\ufeffSystem , Price per hour (USD)\r\n GH200 , 1234.50 \r\n\r\n,\r\n",
            (HEADER + "gh200,1234.5\n").encode("utf-16"),
            "Offers of March\n\nsystem;price_per_hour\n# ours\ngh200;1.234,50 €\n",
            "price_per_hour\tnote\tsystem\r1234.5\t\tgh200\r",
            'system,note,price_per_hour\ngh200,"two\nlines, ""quoted""","$1,234.50"\n',
            HEADER + "gh200,2000\ngh200,1234.5\ndgx-h100,\n",
        ]:
            with self.subTest(text):
                self.assertEqual(self.per_hour(text, "gh200"), 1234.5)

    def test_a_bad_list_is_refused_with_its_line(self):
        for text, *words in [
            ("", "empty"),
            ("gh200,3\n", "header"),
            (HEADER, "no prices"),
            (HEADER + "gh200,-3\n", "p.csv:2", "-3"),
            (HEADER + "gh200,3 a month\n", "p.csv:2", "no price"),
            (HEADER + "gh200,1e999\n", "p.csv:2"),
            (HEADER + "gh200,3,50\n", "p.csv:2", "3 cells"),
            (HEADER + 'gh200,"3,500"\n', "decimals or thousands"),
            (HEADER + 'gh200,"3\n', "quote"),
            (HEADER + ",3\n", "no system"),
            (HEADER + "gh200,$3\nac922,2 EUR\n", "p.csv:3", "one currency"),
        ]:
            with self.subTest(text):
                self.assert_refused(["predict", "run.json", "--prices", self.write("p.csv", text)], *words)
        self.assert_refused(["predict", "run.json", "--prices", "missing.csv"], "missing.csv")
        self.assert_refused(["predict", "run.json", "--spot"], "--prices")

    def test_a_catalog_gives_the_cheapest_region_on_demand(self):
        answer = self.priced(AWS, "aws-p5")
        self.assertEqual((answer["price_per_hour"], answer["currency"]), (50, "$"))
        self.assertRegex(answer["price_basis"], r"us-east-1.*dearest is \$60")
        self.assertEqual(self.per_hour(AWS, "aws-p5", "--region", "EU-north-1"), 60)
        self.assertEqual(self.per_hour(AWS, "aws-p5", "--spot"), 15)
        self.assertIn("no spot price", self.priced(AWS, "aws-p4d", "--spot")["price_basis"])
        self.assert_refused(["predict", "run.json", "--prices", "p.csv", "--region", "us-east1"], "us-east-1")

    def test_gpus_that_are_priced_apart_are_added_in_the_same_zone(self):
        self.assertEqual(self.per_hour(GCP, "gcp-a3-mega"), 10 + 70)
        self.assertEqual(self.per_hour(GCP, "gcp-a3-mega", "--spot"), 2 + 14)
        self.assertEqual(self.per_hour(GCP, "gcp-a4"), 90)
        self.assertIsNone(self.per_hour(GCP, "gcp-a3-ultra"))

    def test_several_lists_work_together(self):
        self.write("gcp.csv", GCP)
        for to, price in (("aws-p5", 50), ("gcp-a3-mega", 80)):
            self.assertEqual(self.per_hour(AWS, to, "--prices", "gcp.csv"), price)
            self.assertEqual(self.per_hour(AWS + GCP, to), price)
        self.write("euros.csv", HEADER + "gh200,€3\n")
        self.assert_refused(["predict", "run.json", "--prices", "gcp.csv", "--prices", "euros.csv"], "one currency")


class Bills(PriceTest):
    LABELS = ("slow",)

    def test_a_run_and_its_steps_cost_their_time(self):
        answer = self.answer(
            "predict", "sample:q6_scan", "--to=gh200", "--prices", self.write("p.csv", HEADER + "gh200,3")
        )
        for price, time in [("price_per_run", "predicted_ns"), ("price_per_run_high", "predicted_high_ns")]:
            self.assert_close(answer[price], 3 * answer[time] / HOUR_NS, 1e-9)
        self.assert_close(answer["price_per_1000_steps"], 3 * 1000 * answer["step_ns"] / HOUR_NS, 1e-9)

    def test_a_job_pays_for_each_machine_that_it_runs_on(self):
        prices = HEADER + "dgx-a100,16\npcie4-x16,1\ngh200x4,10\n"
        eight = self.ranks(8)
        for to, options, machines, price in [
            ("dgx-a100", [], 1, 16),
            ("dgx-a100", ["--nodes=4"], 4, 64),
            ("dgx-a100", ["--ranks=24"], 3, 48),
            ("gh200x4", [], 2, 20),
            ("pcie4-x16", [], 8, 8),
        ]:
            with self.subTest(to=to, options=options):
                answer = self.priced(prices, to, *A100, *options, trace=eight)
                self.assertEqual((answer["priced_machines"], answer["price_per_hour"]), (machines, price))

    def test_idle_gpus_are_paid_for_unless_replicas_fill_them(self):
        prices = HEADER + "dgx-a100,16\n"
        self.assertIn("7 of 8 GPUs idle", self.priced(prices, "dgx-a100")["price_basis"])
        self.assertEqual(self.per_hour(prices, "dgx-a100", "--replicas=8"), 2)

    def test_the_recording_machine_has_a_price_only_if_it_is_named(self):
        command = "predict", "run.json", "--quick", "--prices", self.write("p.csv", HEADER + "box,2\npcie3-x16,1\n")
        self.assertEqual(self.answer(*command, "--from", self.write("box.yaml", system()))["price_per_hour"], 2)
        self.assertIsNone(self.answer(*command)["price_per_run"])
        self.assertIn("is a guess, so it has no price", self.linkcast(*command).stdout)

    def test_a_price_goes_with_the_machines_own_gpu(self):
        command = (
            "predict",
            "sample:q6_scan",
            "--quick",
            "--to=dgx1-v100",
            "--prices",
            self.write("p.csv", HEADER + "dgx1-v100,$9"),
        )
        table = self.linkcast(*command, "--to=gh200").stdout
        self.assertRegex(table, r"\ndgx1-v100 .* - +- +your H100\ndgx1-v100, .*\$0\.00\d+ +\$0\.\d+ +its V100\n")
        self.assertEqual(table.count("No price is listed for gh200."), 1)
        self.assertNotIn("use --gpu", table)
        self.assertIn("use --gpu v100", " ".join(self.answer(*command)["notes"]))

from harness import ROOT, CommandTest
from scripts import Script

SCAN = ROOT / "traces/samples/q6_scan.lct"


class Advise(CommandTest):
    LABELS = ("slow",)

    def test_agrees_with_predict(self):
        advice = self.answer("advise", SCAN)
        for found, options in [
            (advice["ceiling"], ["--bandwidth-scale", "1e9"]),
            (advice["suggestions"][0], ["--to", "gh200"]),
        ]:
            prediction = self.answer("predict", SCAN, *options)
            for field in ("predicted_ns", "predicted_low_ns", "predicted_high_ns", "speedup"):
                self.assertEqual(found[field], prediction[field])
            self.assertEqual(found["gain_ns"], prediction["baseline_ns"] - prediction["predicted_ns"])

    def test_gives_the_ceiling_first(self):
        text = self.linkcast("advise", SCAN).stdout
        self.assertRegex(text, r"\AWith an infinitely fast link: ")
        self.assertIn("\n1. Take a faster link: gh200", text)

    def test_refuses_an_unknown_machine(self):
        self.assert_refused(["advise", SCAN, "--from", "gh2000"], "gh200")


def rounds(body):
    script = Script("NVIDIA A100-SXM4-80GB")
    for _ in range(10):
        body(script)
    return script


class Causes(CommandTest):
    LABELS = ("slow",)

    def advice(self, script):
        return self.answer("advise", self.write("run.json", script.text()))

    def titles_on_syncs(self, body):
        def round_with_host_work(script):
            body(script)
            script.now += 4000

        suggestions = self.advice(rounds(round_with_host_work))["suggestions"]
        return {one["title"] for one in suggestions if one["remedy"] == "drop_sync"}

    def test_a_slow_allocation_in_each_round_is_named_and_priced(self):
        for function in ("cudaHostAlloc", "cudaHostRegister", "cudaMalloc", "cudaFreeHost"):

            def body(script, function=function):
                script.call(function, script.now + 60_000)
                script.copy(250e6, 25).kernel(5000).sync()

            with self.subTest(function):
                best = self.advice(rounds(body))["suggestions"][0]
                self.assertEqual([best["remedy"], best["places"][0]["call"]], ["reuse_buffers", function])
                self.assert_close(best["predicted_ns"], (60 + 10 * 15) * 1e6, 0.02)
                self.assertIn(f"mostly in {function}", self.answer("analyze", "run.json")["verdict"]["text"])

    def test_time_inside_an_allocation_is_no_possible_wait(self):
        def body(script):
            script.call("cudaHostAlloc", script.now + 60_000)
            script.copy(250e6, 25).kernel(5000).sync()

        self.assertLess(self.advice(rounds(body))["suggestions"][0]["predicted_high_ns"], 250e6)
        # A wait would absorb the 300 ms that the copies gain.
        self.assertGreater(self.answer("predict", "run.json", "--bandwidth-scale", "0.25")["predicted_low_ns"], 900e6)

    def test_one_slow_allocation_is_named_too(self):
        script = Script()
        script.call("cudaMallocHost", script.now + 900_000)
        advice = self.advice(script.copy(1e9, 10).kernel(5000).sync())
        self.assertIn("cudaMallocHost takes 89", " ".join(advice["untried"]))

    def test_only_a_sync_without_a_purpose_may_simply_go(self):
        self.assertEqual(self.titles_on_syncs(lambda s: s.kernel(5000).sync()), {"Drop this sync"})
        self.assertEqual(self.titles_on_syncs(lambda s: s.kernel(5000).copy(1e6, 25, up=False).sync()), set())
        for body, words in [
            (lambda s: s.kernel(5000).copy(4, 25, up=False).sync(), "Keep these values on the GPU"),
            (lambda s: s.kernel(3000).sync().kernel(3000, stream=8).sync(), "Order the streams with events"),
        ]:
            (title,) = self.titles_on_syncs(body)
            self.assertIn(words, title)

    def test_a_program_on_managed_memory_keeps_its_syncs(self):
        advice = self.answer("advise", ROOT / "tests/fixtures/scan/migration.lct")
        self.assertNotIn("drop_sync", [one["remedy"] for one in advice["suggestions"]])

    def test_no_link_beats_the_ceiling_of_kernels_that_wait_for_latency(self):
        scans = ROOT / "tests/fixtures/scan"
        run = scans / "dependent.lct", "--from", scans / "h200.yaml"
        ceiling = self.answer("advise", *run)["ceiling"]["predicted_ns"]
        self.assertLess(ceiling, self.answer("predict", *run, "--to=gh200", "--quick")["predicted_ns"])
        self.assertEqual(ceiling, self.answer("analyze", *run)["verdict"]["infinite_link_ns"])

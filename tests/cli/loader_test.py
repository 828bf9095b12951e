"""Loader what-ifs and stalls on real recordings."""

from harness import ROOT, SHARED, CommandTest, needs_shared
from scripts import Script

LABELS = ("slow",)


class Captured(CommandTest):
    """A capture of tests/gpu/programs/file_loader.py with four workers on an H100, against its untraced reruns."""

    trace = ROOT / "tests/fixtures/file_loader.lct"

    def test_what_ifs_meet_the_reruns(self):
        reruns_ms = {
            "--loader-workers 2": 1736,
            "--loader-workers 8": 571,
            "--loader-prefetch 1": 913,
            "--storage-speed 0.3333": 1646,
            "--recorded-cache-share 0% --cache-share 60% --cache-policy never-evict": 618,
        }
        for options, measured in reruns_ms.items():
            with self.subTest(options):
                answer = self.answer("predict", self.trace, *options.split())
                self.assert_close(answer["predicted_ns"], measured * 1e6, 0.05)

    def test_a_change_of_almost_nothing_changes_almost_nothing(self):
        for workers in (4, 12):
            trace = ROOT / f"tests/accuracy/recordings/own/file_loader.workers{workers}.lct"
            self.assert_close(self.answer("predict", trace, "--storage-speed", "1.0001")["speedup"], 1, 0.005)

    def test_the_rhythm_of_the_workers_is_not_taken_for_noise(self):
        answer = self.answer("predict", self.trace)
        self.assertLess(answer["noise"]["host"], 0.03)
        self.assertLess(answer["predicted_high_ns"], 1.25 * answer["predicted_low_ns"])
        self.assertTrue(answer["predicted_low_ns"] < 865e6 < answer["predicted_high_ns"])
        self.assertEqual([answer["speedup_low"], answer["speedup_high"]], [1, 1])

    def test_the_stall_is_all_fetch_since_four_workers_would_prepare_in_time(self):
        stalls = self.answer("analyze", self.trace)["data_stalls"]
        self.assertEqual([stalls["batches"], stalls["workers"]], [96, 4])
        self.assert_close(stalls["fetch_ns"], (865 - 571) * 1e6, 0.1)
        self.assertEqual(stalls["fetch_ns"] + stalls["preparation_ns"], stalls["loader_ns"])

    def test_more_workers_leave_no_stall(self):
        stalls = self.answer("analyze", self.trace, "--loader-workers", "12")["data_stalls"]
        self.assertEqual([stalls["workers"], stalls["loader_ns"]], [12, 0])


class Advised(CommandTest):
    """Captures of tests/accuracy/loader_programs.py, whose loaders do not pin."""

    def suggestions(self, name):
        trace = ROOT / f"tests/accuracy/recordings/loaders/{name}.lct"
        return trace, self.answer("advise", trace)["suggestions"]

    def test_batches_are_pinned_by_the_loader_at_the_time_that_predict_gives(self):
        trace, suggestions = self.suggestions("detection_lists.workers8")
        (pin,) = (one for one in suggestions if one["remedy"] in ("pin", "overlap"))
        self.assertIn("pin_memory=True", pin["title"])
        self.assert_close(pin["predicted_ns"], self.answer("predict", trace, "--loader-pinning")["predicted_ns"], 0.02)

    def test_a_starved_program_gets_more_workers_and_pinning_together(self):
        trace, (best, *_) = self.suggestions("text_tokens.workers2")
        self.assertRegex(best["title"], r"num_workers=(8|16) in place of 2, and pin_memory=True")
        workers_alone = self.answer("predict", trace, "--loader-workers", "16")
        self.assertLess(best["predicted_ns"], workers_alone["predicted_ns"])


class Pinned(CommandTest):
    """Reruns with pin_memory=True took 334 ms, against 331 ms without. Without any staging it would be 183 ms."""

    trace = ROOT / "tests/accuracy/recordings/second_host/loaders/stored_features.workers8.lct"

    def test_every_way_to_pin_a_loaders_batches_counts_its_thread(self):
        for option in ("--pinned", "--method=pinned", "--loader-pinning"):
            with self.subTest(option):
                self.assert_close(self.answer("predict", self.trace, option)["predicted_ns"], 334e6, 0.05)

    def test_downloads_alone_need_no_thread(self):
        answer = self.answer("predict", self.trace, "--pinned", "--direction=d2h")
        self.assertEqual(answer["predicted_ns"], answer["baseline_ns"])

    def test_the_verdict_promises_nothing_from_pinning(self):
        verdict = self.answer("analyze", self.trace)["verdict"]
        self.assert_close(verdict["without_staging_ns"], 334e6, 0.05)
        self.assertRegex(
            verdict["text"], r"\(NVLink-C2C\) would save at most 4\d.*pin_memory=True saves next to nothing"
        )

    def test_with_too_few_batches_to_model_the_range_includes_no_gain(self):
        answer = self.answer("predict", self.trace, "--pinned", "--steps=2..4")
        self.assertGreater(answer["speedup"], 1.5)
        self.assertLess(answer["speedup_low"], 1.01)

    def test_a_profile_need_not_show_the_workers(self):
        profile = ROOT / "tests/accuracy/recordings/pinning/lightning_validation.json.zst", "--range=timed", "--quick"
        stated = self.answer("predict", *profile, "--pinned", "--recorded-workers=6")
        self.assert_close(self.answer("predict", *profile, "--pinned")["predicted_ns"], stated["predicted_ns"], 0.02)


class ScriptedBatches(CommandTest):
    def trace(self, step):
        script = Script("NVIDIA H100 80GB HBM3")
        for _ in range(30):
            asked = "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"
            script.event("user_annotation", asked, script.now, 100)
            script.now += 105
            step(script).kernel(1500).sync()
        return self.write("run.json", script.text())

    def test_an_upload_after_the_models_work_is_not_the_pinning_threads(self):
        """Pinning 64 MB at 12 GB/s, for a link of 50 GB/s, saves 4.05 ms in each step."""
        for memory in ("Pinned", "Pageable"):
            run = self.trace(
                lambda script, memory=memory: (
                    script.copy(1_000_000, 50 if memory == "Pinned" else 12, memory)
                    .kernel(1500)
                    .sync()
                    .copy(64_000_000, 12, "Pageable")
                )
            )
            with self.subTest(batches=memory):
                answer = self.answer("predict", run, "--pinned", "--quick")
                self.assert_close(answer["baseline_ns"] - answer["predicted_ns"], 30 * 4.05e6, 0.05)

    def test_the_verdict_says_when_the_pinning_thread_would_slow_the_run(self):
        run = self.trace(lambda script: script.copy(64_000_000, 12, "Pageable"))
        self.assertLess(self.answer("predict", run, "--pinned", "--quick")["speedup"], 0.8)
        self.assertIn("pin_memory=True would slow the run", self.answer("analyze", run)["verdict"]["text"])


@needs_shared
class Profiled(CommandTest):
    """A PyTorch trace of 100 steps of 4.7 ms. Each of four workers needs 38 ms for a batch, and eight were ready."""

    def setUp(self):
        super().setUp()
        self.trace = SHARED / "ground-truth/loader_starved.default.json.gz"

    def test_the_model_gives_the_recording_back(self):
        answer = self.answer("predict", self.trace, "--storage-speed", "1.0001", "--recorded-fetch-share", "50%")
        self.assert_close(answer["predicted_ns"], answer["baseline_ns"], 0.005)

    def test_a_deeper_queue_does_not_help_a_loader_that_is_always_behind(self):
        self.assert_close(self.answer("predict", self.trace, "--loader-prefetch", "8")["speedup"], 1, 0.01)

    def test_fetch_and_preparation_are_one_stall(self):
        stalls = self.answer("analyze", self.trace)["data_stalls"]
        self.assertEqual([stalls[key] for key in ("batches", "workers", "fetch_ns")], [100, 4, None])
        self.assert_close(stalls["run_ns"] - stalls["loader_ns"], 100 * 4.7e6, 0.03)
        self.assertIn("Saved if the loader took no time", self.linkcast("analyze", self.trace).stdout)


class WithoutLoader(CommandTest):
    def test_there_are_no_stalls_and_no_what_ifs(self):
        trace = ROOT / "traces/samples/q6_scan.lct"
        self.assertIsNone(self.answer("analyze", trace)["data_stalls"])
        self.assert_refused(["predict", trace, "--loader-workers", "8"], "no data loader", "next_batch")

"""linkcast convert: a .lct gives the answers of its inputs, and a timeline shows the runs that predict reports."""

import json
import random
import subprocess

import pftrace
from harness import PROGRAM, ROOT, SHARED, CommandTest, needs_shared
from inputs import UPLOAD_BYTES, pytorch_trace, system

SAMPLES = [ROOT / "traces/samples" / name for name in ("q6_scan.lct", "resnet_loader.lct")]


def event(category, name, start_us, length_us, **arguments):
    common = {"ph": "X", "cat": category, "name": name, "pid": 1, "tid": 1, "ts": start_us, "dur": length_us}
    return common | {"args": {"device": 0, "context": 1, "stream": 7} | arguments}


def trace(*events, **top_level):
    return json.dumps({"traceEvents": events} | top_level)


def based(content, base_ns):
    return json.dumps(json.loads(content) | {"baseTimeNanoseconds": base_ns})


class ToLct(CommandTest):
    LABELS = ("slow",)

    def assert_same_answers(self, *inputs):
        self.linkcast("convert", *inputs, "-o", "out.lct")
        for command in (["predict", "--to", "gh200"], ["analyze"]):
            answer = self.answer(*command, "out.lct")
            self.assertEqual(answer, self.answer(*command, *inputs))
        return answer

    def test_samples_keep_their_answers(self):
        for path in [*SAMPLES, ROOT / "tests/fixtures/format1.lct"]:
            with self.subTest(path):
                self.assert_same_answers(path)

    @needs_shared
    def test_other_peoples_traces_keep_their_answers(self):
        for path in sorted((SHARED / "corpus").glob("*/*")):
            if subprocess.run([PROGRAM, "analyze", path], capture_output=True).returncode == 0:
                with self.subTest(path.name):
                    self.assert_same_answers(path)

    def test_files_keep_their_own_ids_and_clocks(self):
        early = self.write("early.json", based(pytorch_trace(), 10**18))
        late = self.write("late.json", based(pytorch_trace(), 10**18 + 7))
        answer = self.assert_same_answers(early, late)
        self.assertEqual((answer["span_ns"], answer["warnings"]), (15_100_007, {}))

    def test_warnings_survive_a_second_conversion(self):
        first = self.write("first.json", based(pytorch_trace(), 10**18))
        cut = self.write("cut.json", '{"baseTimeNanoseconds": 1000000000000000007, ' + pytorch_trace()[1:-400])
        self.assertIn("cut_short", self.linkcast("convert", first, cut, "-o", "two.lct").stderr)
        answer = self.assert_same_answers("two.lct", self.write("third.json", based(pytorch_trace(), 10**18 + 9)))
        self.assertEqual(answer["warnings"]["cut_short"], 1)

    def test_a_captured_range_holds_only_if_every_file_has_it(self):
        during_q6_scan = 1_798_228_589_700_000_000
        self.assert_same_answers(self.write("plain.json", based(pytorch_trace(), during_q6_scan)), SAMPLES[0])

    def test_an_output_inside_an_input_folder_is_not_read(self):
        self.write("a.json", pytorch_trace())
        for output in ("all.pftrace", "all.lct"):
            (self.folder / "all.pftrace").unlink(missing_ok=True)
            self.linkcast("convert", ".", "-o", output)
        self.assertEqual(self.answer("analyze", "all.lct"), self.answer("analyze", "a.json"))
        self.assert_refused(["convert", ".", "-o", "all.lct"], "also an input")


class Refusals(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("t.json", pytorch_trace())

    def test_options_that_do_not_fit(self):
        self.assert_refused(["convert", "t.json"], "--output", "linkcast convert --help")
        self.assert_refused(["convert", "t.json", "-o", "out.json"], "out.json", ".lct", ".pftrace")
        self.assert_refused(["convert", "t.json", "-o", "no/out.lct"], "no/out.lct", "cannot write")
        self.assert_refused(["convert", "t.json", "-o", "out.pftrace", "--range", "lod"], "'load'")
        for option in ("--range=load", "--to=gh200", "--from=gh200", "--bandwidth-scale=1", "--pinned"):
            self.assert_refused(["convert", "t.json", "-o", "out.lct", option], "out.lct", ".pftrace")
        self.assertEqual([path.name for path in self.folder.iterdir()], ["t.json"])

    def test_bad_input_is_refused_as_elsewhere_and_leaves_the_old_output(self):
        inputs = [
            [self.write("host.json", trace(event("user_annotation", "step", 1, 1)))],
            [self.write("timeless.json", trace(event("kernel", "gemm", 5, -1) | {"ts": "soon"}))],
            [self.write("cut.json", pytorch_trace()[:300])],
            ["t.json", self.write("notes.txt", "hello")],
        ]
        for output in (self.write("old.lct", "old"), self.write("old.pftrace", "old")):
            before = sorted(self.folder.iterdir())
            for paths in inputs:
                refusal = self.linkcast("analyze", *paths, status=2).stderr
                self.assert_refused(["convert", *paths, "-o", output], refusal)
            self.assertEqual((self.folder / output).read_text(), "old")
            self.assertEqual(sorted(self.folder.iterdir()), before)

    def test_an_input_is_never_replaced(self):
        for name in ("t.lct", "t.pftrace"):
            (self.folder / name).symlink_to("t.json")
            self.assert_refused(["convert", "t.json", "-o", name], name, "also an input")
        self.assertEqual((self.folder / "t.json").read_text(), pytorch_trace())


class Timeline(CommandTest):
    LABELS = ("slow",)

    def timeline(self, *arguments):
        self.linkcast("convert", *arguments, "-o", "out.pftrace")
        return pftrace.read(self.folder / "out.pftrace")

    def recorded(self, content, *options):
        [rows] = self.timeline(self.write("t.json", content), *options).values()
        return rows

    def test_the_recorded_run_stands_alone_without_a_what_if(self):
        [(name, rows)] = self.timeline(self.write("t.json", pytorch_trace())).items()
        self.assertEqual(name, "Recorded: 15.1 ms measured")
        self.assertEqual(
            rows["GPU 0 stream 7 (measured)"],
            [
                (10_000, 10_010_000, "Copy host to device, pinned", 0, {"bytes": UPLOAD_BYTES}),
                (10_030_000, 10_032_000, "Memset", 0, {"bytes": 64}),
                (10_040_000, 15_040_000, "gemm", 0, {}),
                (15_042_000, 15_044_000, "Copy device to host, pinned", 0, {"bytes": 4}),
            ],
        )
        self.assertEqual(rows["GPU 0 link, host to device (measured)"], [(0, 0), (10_000, 10), (10_010_000, 0)])
        self.assertEqual(rows["GPU 0 link, device to host (measured)"], [(0, 0), (15_042_000, 0.002), (15_044_000, 0)])
        self.assertEqual(rows["Thread 1 calls (measured)"][0][:3], (0, 5000, "cudaMemcpyAsync"))
        self.assertEqual([part.name for part in rows["Thread 1 ranges (measured)"]], ["load", "compute"])

    def test_each_machine_is_a_process_that_ends_where_predict_says(self):
        self.write("t.json", pytorch_trace())
        source = ["--from", self.write("box.yaml", system(10))]
        targets = {self.write(f"{rate}.yaml", system(rate).replace("box", f"box{rate}")): rate for rate in (5, 20)}
        _, *runs = self.timeline("t.json", *source, *(f"--to={target}" for target in targets)).items()
        for (name, rows), (target, rate) in zip(runs, targets.items(), strict=True):
            self.assertRegex(name, f"^Predicted for box{rate}, within .* ms simulated$")
            self.assertTrue(all(row.endswith("(simulated)") for row in rows))
            predicted = self.answer("predict", "t.json", *source, "--to", target)["predicted_ns"]
            self.assertEqual(rows["Whole run (simulated)"][0][:2], (0, predicted))
            calls = rows["Thread 1 calls (simulated)"]
            self.assertEqual((calls[0].start, calls[-1].end), (0, predicted))
            upload = rows["GPU 0 stream 7 (simulated)"][0]
            self.assert_close(upload.end - upload.start, UPLOAD_BYTES / rate, 0.001)
            self.assert_close(dict(rows["GPU 0 link, host to device (simulated)"])[upload.start], rate, 0.001)

    def test_a_watchdog_does_not_outlast_a_shorter_run(self):
        work = [
            event("cuda_runtime", "cudaLaunchKernel", 1000, 5, correlation=1),
            event("kernel", "gemm", 1010, 10_000, correlation=1),
            event("cuda_runtime", "cudaDeviceSynchronize", 1010, 10_005),
        ]
        queries = [event("cuda_runtime", "cudaEventQuery", start, 2) | {"tid": 2} for start in (2000, 5000, 8000)]
        _, faster = self.timeline(self.write("t.json", trace(*work, *queries)), "--kernel-speed=2").values()
        # Tracing a query costs 0.11 of the 5 us that a launch takes.
        starts = [call.start for call in faster["Thread 2 calls (simulated)"]]
        self.assertEqual(starts, [1_000_000 - 550, 4_000_000 - 2 * 550])

    def test_a_buffer_that_the_what_if_pins_is_named_pinned(self):
        before, after = self.timeline(self.write("t.json", pytorch_trace(memory="Pageable")), "--pinned").values()
        self.assertEqual(before["GPU 0 stream 7 (measured)"][0].name, "Copy host to device, pageable")
        self.assertEqual(after["GPU 0 stream 7 (simulated)"][0].name, "Copy host to device, pinned")

    def test_a_range_starts_at_zero_and_stands_alone(self):
        rows = self.recorded(pytorch_trace(), "--range", "compute")
        self.assertEqual([part.start for part in rows["GPU 0 stream 7 (measured)"]], [10_000, 20_000, 5_022_000])
        self.assertEqual([part[:3] for part in rows["Thread 1 ranges (measured)"]], [(0, 5_080_000, "compute")])

    def test_a_copy_that_began_before_the_range_is_cut_and_keeps_its_rate(self):
        rows = self.recorded(
            trace(
                event("cuda_runtime", "cudaMemcpyAsync", 1, 1, correlation=1),
                event("gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", 10, 100, bytes=10**6, correlation=1),
                event("user_annotation", "late", 60, 100),
                event("overhead", "Command Buffer Full", 150, 50),
            ),
            "--range=late",
        )
        self.assertEqual(rows["GPU 0 stream 7 (measured)"][0][:2], (0, 50_000))
        self.assertEqual(rows["GPU 0 link, host to device (measured)"], [(0, 10), (50_000, 0)])
        self.assertEqual(rows["Stalls (measured)"][0][:3], (90_000, 100_000, "Launch queue full"))

    def test_copies_add_up_on_their_own_gpu(self):
        def upload(start_us, **place):
            return event("gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", start_us, 2, bytes=6000, **place)

        rows = self.recorded(trace(upload(1), upload(2, context=2), upload(2, context=3, device=1)))
        self.assertEqual(rows["GPU 0 link, host to device (measured)"], [(0, 3), (1000, 6), (2000, 3), (3000, 0)])
        self.assertEqual(rows["GPU 1 link, host to device (measured)"], [(0, 0), (1000, 3), (3000, 0)])
        self.assertEqual([len(slices) for row, slices in rows.items() if "stream 7" in row], [1, 1, 1])

    def test_slices_keep_their_times_however_they_overlap(self):
        dice = random.Random(1)
        times = [(0, 100), *((dice.randrange(60), dice.choice((0, 1, 2, 5, 30))) for _ in range(400))]
        times += [(0, 100)] * pftrace.MAX_DEPTH
        rows = {"kernel": "GPU 0 stream 7", "cuda_runtime": "Thread 1 calls", "user_annotation": "Thread 1 ranges"}
        events = [event(kind, f"n{i}", 1 + at, length) for kind in rows for i, (at, length) in enumerate(times)]
        found = self.recorded(trace(*events))
        expected = [(1000 * at, 1000 * (at + length), f"n{i}") for i, (at, length) in enumerate(times)]
        for row in rows.values():
            self.assertCountEqual([part[:3] for part in found[f"{row} (measured)"]], expected)
        self.assertEqual({part.depth for part in found["GPU 0 stream 7 (measured)"]}, {0})
        self.assertEqual(max(part.depth for part in found["Thread 1 ranges (measured)"]), pftrace.MAX_DEPTH - 1)

    def test_nanoseconds_and_odd_names_survive(self):
        kernels = (event("kernel", 'a"b\\c\0d é BAD', 1.001, 0.002), event("kernel", "", 1.004, 0.001))
        content = trace(*kernels, baseTimeNanoseconds=1_700_000_000_000_000_001).encode().replace(b"BAD", b"\xffe")
        first, second = self.recorded(content)["GPU 0 stream 7 (measured)"]
        self.assertEqual((first[:2], second[:2]), ((0, 2), (3, 4)))
        self.assertRegex(first.name, r'^a"b\\c.d é .?e$')

    def test_samples_show_every_operation_and_every_byte(self):
        for sample in SAMPLES:
            answer = self.answer("analyze", sample)
            for rows in self.timeline(sample, "--to", "gh200").values():
                ops = sum(len(slices) for row, slices in rows.items() if " stream " in row)
                self.assertEqual(ops, answer["kernels"] + answer["copies"] + answer["memsets"])
                [use] = [samples for row, samples in rows.items() if "host to device" in row]
                moved = sum(rate * (until - since) for (since, rate), (until, _) in zip(use, use[1:], strict=False))
                self.assert_close(moved, answer["h2d_bytes"], 1e-9)

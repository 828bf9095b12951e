"""--gpu, on programs that ran on two GPUs and on kernels whose bounds are known."""

import gzip
import json
import statistics

from harness import ROOT, SHARED, CommandTest, needs_shared
from scripts import Script

PAIRS = ROOT / "tests/fixtures/other_gpu"
COUNTED = ROOT / "tests/fixtures/counters"
H100 = "NVIDIA H100 80GB HBM3"
GIB = 1 << 30
STREAMING = "void at::native::vectorized_elementwise_kernel<4, add>"


def width(answer):
    return answer["predicted_high_ns"] / answer["predicted_low_ns"]


class RealPrograms(CommandTest):
    """Each was traced with shapes, and timed seven times without a profiler, on an H100 and on an H200."""

    LABELS = ("slow",)

    def errors(self, trace_of):
        errors, missed = [], 0
        for case in json.loads((PAIRS / "truth.json").read_text()):
            verb, trace, *options = case["args"]
            answer, true = (
                self.answer(verb, trace_of(PAIRS / trace), *options),
                statistics.median(case["runs_ms"]) * 1e6,
            )
            missed += not answer["predicted_low_ns"] <= true <= answer["predicted_high_ns"]
            errors.append(abs(answer["predicted_ns"] / true - 1))
        self.assertLessEqual(missed, 1)  # of eight 90% ranges
        return errors

    def without_shapes(self, trace):
        return self.write("bare.json", gzip.decompress(trace.read_bytes()).replace(b'"Input Dims"', b'"Other"'))

    def test_with_shapes(self):
        errors = self.errors(lambda trace: trace)
        self.assertLess(statistics.mean(errors), 0.04)
        self.assertLess(max(errors), 0.1)

    def test_by_names_alone(self):
        self.assertLess(max(self.errors(self.without_shapes)), 0.15)

    def test_less_evidence_widens_the_range(self):
        trace = PAIRS / "resnet_training.h100.json.gz"
        shaped = self.answer("predict", trace, "--gpu", "a100")
        named = self.answer("predict", self.without_shapes(trace), "--gpu", "a100")
        self.assertGreater(width(named), 1.1 * width(shaped))

    def test_a_converted_trace_keeps_its_shapes(self):
        trace = PAIRS / "prefill.h100.json.gz"
        self.linkcast("convert", trace, "-o", "prefill.lct")
        answers = [self.answer("predict", run, "--gpu", "l40s", "--quick") for run in (trace, "prefill.lct")]
        self.assertEqual(answers[0]["predicted_ns"], answers[1]["predicted_ns"])

    def test_with_counters(self):
        errors = []
        for name in "gemm", "memory", "convnet", "transformer", "uva_embedding":
            forth = self.answer("predict", COUNTED / f"{name}.lct", "--gpu", "h200", "--quick")
            back = self.answer("predict", COUNTED / f"h200/{name}.lct", "--gpu", "h100", "--quick")
            for one, other in (forth, back), (back, forth):
                self.assertIn("from the GPU's counters", one["notes"][0])
                errors.append(abs(one["predicted_ns"] / other["baseline_ns"] - 1))
        self.assertLess(statistics.mean(errors), 0.02)
        self.assertLess(max(errors), 0.04)


class LaterPrograms(CommandTest):
    """Those of tests/accuracy/gpu_programs.py, which were written after the model."""

    LABELS = ("slow",)

    def test_fourteen_kinds_of_program(self):
        errors = []
        for folder in PAIRS / "later", PAIRS / "second":
            for case in json.loads((folder / "truth.json").read_text()):
                verb, trace, *options = case["args"]
                predicted = self.answer(verb, folder / trace, *options, "--quick")["predicted_ns"]
                errors.append(abs(predicted / statistics.median(case["runs_ms"]) / 1e6 - 1))
        self.assertEqual(len(errors), 28)
        self.assertLess(statistics.mean(errors), 0.035)
        self.assertLess(max(errors), 0.125)


@needs_shared
class Generations(CommandTest):
    """The kernels' summed time in one step, of the same model on an older GPU and on an H100."""

    LABELS = ("slow",)

    def kernel_time(self, trace, *options):
        return self.answer("analyze", trace, *options)["compute_ns"]

    def test_both_directions(self):
        # AlexNet misses: for its first layer, of three channels, cuDNN picks a kernel on the H100 that is no faster.
        for public, steps, gpu, ours, limit in (
            ("resnet50-workers0", 6, "v100", "resnet50_of_2021", 0.2),
            ("hta-alexnet", 2, "a100-40gb", "alexnet", 0.55),
        ):
            old, new = SHARED / f"corpus/kineto/{public}.json.gz", PAIRS / f"later/{ours}.h100.json.zst"
            with self.subTest(gpu):
                self.assert_close(self.kernel_time(old, "--gpu=h100") / steps, self.kernel_time(new), limit)
                self.assert_close(self.kernel_time(new, "--gpu", gpu), self.kernel_time(old) / steps, limit)


class OneKernel(CommandTest):
    LABELS = ("slow",)

    def on(self, gpu, script):
        return self.answer("predict", self.write("run.json", script.sync().text()), "--gpu", gpu)

    def assert_slowdown(self, gpu, script, expected):
        self.assert_close(1 / self.on(gpu, script)["speedup"], expected, 0.03)

    def test_a_stream_follows_the_memory(self):
        # 3 GiB at 90% of 3,360 GB/s
        added = Script(H100).operator("aten::add", [[GIB // 2]] * 2, STREAMING, 1065)
        self.assert_slowdown("l40s", added, 3360 / 864)

    def test_a_large_product_follows_the_tensor_cores(self):
        product = Script(H100).operator("aten::mm", [[16384, 16384]] * 2, "nvjet_tst_256x128", 11300)
        self.assert_slowdown("a100", product, 989 * 0.8 / (312 * 0.91))

    def test_shapes_overrule_the_name(self):
        thin = Script(H100).operator("aten::mm", [[1, 65536], [65536, 65536]], "nvjet_tst_256x128", 2840)
        self.assert_slowdown("h200", thin, 3360 / 4800)

    def test_double_precision_is_slow_on_a_gaming_card(self):
        product = Script(H100).operator("aten::mm", [[8192, 8192]] * 2, "sm90_xmma_gemm_f64f64", 19500, "double")
        self.assertLess(self.on("rtx4090", product)["speedup"], 1 / 40)  # 67 against 1.3 TFLOP/s

    def test_a_gpu_without_tf32_falls_back_to_fp32(self):
        product = Script(H100).operator("aten::mm", [[16384, 16384]] * 2, "sm90_xmma_gemm_tf32f32", 22600, "float")
        self.assert_close(self.on("v100", product)["predicted_ns"], 2 * 16384**3 / (15.7e3 * 0.85), 0.03)

    def test_one_block_follows_the_clock(self):
        self.assert_slowdown("a100", Script(H100).kernel(5000, grid=[1, 1, 1], block=[32, 1, 1]), 1980 / 1410)

    def test_millions_of_brief_blocks_follow_the_clock_until_the_memory_binds(self):
        # 781,250 blocks start in 473 us, and move 1.2 GB.
        shape = {"grid": [781250, 1, 1], "block": [128, 1, 1]}
        name = "cupy_add__float32_float32_float32"
        for gpu, slowdown in ("h200", 1), ("l40s", 1.2e9 / (0.9 * 864e3) / 475):
            self.assert_slowdown(
                gpu, Script(H100).launch("cuLaunchKernel", "kernel", name, 475, (7,), **shape), slowdown
            )

    def test_launch_latency_stays(self):
        script = Script(H100)
        for _ in range(20):
            script.kernel(2).sync()
        self.assertEqual(self.on("v100", script)["speedup"], 1)

    def test_copies_within_the_gpu_follow_it_and_uploads_do_not(self):
        name = "Memcpy DtoD (Device -> Device)"
        within = Script(H100).launch("cudaMemcpyAsync", "gpu_memcpy", name, 2840, (7,), bytes=4 * GIB)
        self.assert_slowdown("h200", within, 3360 / 4800)
        self.assertEqual(self.on("h200", Script(H100).copy(GIB, 50))["speedup"], 1)

    def test_the_same_gpu_changes_nothing(self):
        answer = self.on("H100", Script(H100).kernel(5000))
        self.assertEqual((answer["speedup_low"], answer["speedup"], answer["speedup_high"]), (1, 1, 1))

    def test_damaged_shapes_fall_back_to_the_name(self):
        named = self.on("a100", Script(H100).operator("aten::other", [], "gemm", 1000))["predicted_ns"]
        for shapes in [], [[]], [[0, 0], [0, 0]], [[2**63, 2**63]] * 2, [["x", -1], None], 7:
            with self.subTest(shapes):
                script = Script(H100).operator("aten::mm", [], "gemm", 1000)
                script.events[-1]["args"] = {"Input Dims": shapes, "Input type": ["float"] * 2}
                self.assertEqual(self.on("a100", script)["predicted_ns"], named)

    def test_whether_the_job_fits(self):
        def holding(size, device_type=1):
            script = Script(H100).kernel(1000)
            script.event(
                "cpu_instant_event", "[memory]", 1001, 0, **{"Total Allocated": size, "Device Type": device_type}
            )
            script.events[-1]["ph"] = "i"
            return script

        too_large = self.on("rtx4090", holding(30 * GIB))
        self.assertIs(too_large["fits_gpu"], False)
        self.assertIn("would not fit on the RTX 4090: it needs at least 30 GiB", " ".join(too_large["notes"]))
        self.assertIs(self.on("rtx4090", holding(20 * GIB))["fits_gpu"], True)
        on_the_host = self.on("rtx4090", holding(30 * GIB, device_type=0))
        self.assertIsNone(on_the_host["fits_gpu"])
        self.assertIn("may not fit", " ".join(on_the_host["notes"]))
        one_tensor = Script(H100).operator("aten::sum", [[15 * GIB]], STREAMING, 11000)
        self.assertIs(self.on("rtx4090", one_tensor)["fits_gpu"], False)

    def test_unknown_gpus_are_refused(self):
        run = self.write("run.json", Script().kernel(1000).sync().text())
        self.assert_refused(["predict", run, "--gpu", "z9000"], "--gpu", "z9000", "h100")
        self.assert_refused(["predict", run, "--gpu", "h200"], "the recording's GPU", "--from")
        self.assertGreater(self.answer("predict", run, "--gpu", "h200", "--from", "dgx-a100")["speedup"], 1.5)


class Machines(CommandTest):
    LABELS = ("slow",)

    TRACE = PAIRS / "decode_products.h100.json.gz"

    def test_to_alone_keeps_the_gpu(self):
        answer = self.answer("predict", self.TRACE, "--to", "dgx1-v100")
        self.assert_close(answer["speedup"], 1, 0.01)
        self.assertEqual((answer["recorded_gpu"], answer["gpu"], answer["target_gpu"]), ("h100", "h100", "v100"))

    def test_the_table_shows_both_answers(self):
        text = self.linkcast("predict", self.TRACE, "--to", "dgx1-v100", "--to", "dgx-h100").stdout
        self.assertRegex(
            text,
            r"\ndgx1-v100 .* 1\.00x .*your H100\ndgx1-v100, kernels on v100 .* 0\.2\dx .*its V100\n"
            r"dgx-h100 .*your H100\n\n",
        )

    def test_the_report_shows_both_answers(self):
        self.linkcast("report", self.TRACE, "--to", "dgx1-v100", "-o", "page.html")
        page = (self.folder / "page.html").read_text()
        for words in "With your H100", "With its V100", "the job may not fit":
            self.assertTrue(words in page, words)

    def test_a_command_that_keeps_the_gpu_says_so(self):
        note = "Only the links are those of dgx1-v100: the kernels run on your H100. For its V100, add --gpu v100."
        for command in ["analyze"], ["sweep", "--vary=bandwidth_scale=1,2"]:
            self.assertIn(note, self.linkcast(*command, self.TRACE, "--to=dgx1-v100").stdout)
            text = self.linkcast(*command, self.TRACE, "--to=dgx1-v100", "--gpu=v100").stdout
            self.assertNotIn("Only the links", text)
            self.assertIn("may not fit on the V100", text)
        self.assertNotIn("Only the links", self.linkcast("predict", self.TRACE, "--to=dgx1-v100", "--quick").stdout)
        unknown = self.write("run.json", Script().kernel(1000).sync().text())
        self.assertIn("Only the links change", self.linkcast("predict", unknown, "--to=dgx-b200", "--quick").stdout)

    def test_a_sweep_of_machines_shows_both_answers(self):
        command = "sweep", self.TRACE, "--vary=to=dgx-h100,dgx1-v100,dgx-b200", "--target=45ms"
        text = self.linkcast(*command, "-o", "whole.json").stdout
        self.assertRegex(text, r"\ndgx1-v100 .* 1\.00x +2\d\d\S* ms on v100\n")
        self.assertIn("met at 0 of the points with your GPU, and at 1 with each machine's own", text)
        own, old, _ = json.loads((self.folder / "whole.json").read_text())["points"]
        self.assertNotIn("own_gpu", own)
        predicted = self.answer("predict", self.TRACE, "--to=dgx1-v100", "--gpu=v100", "--quick")
        self.assertEqual(old["own_gpu_ns"], predicted["predicted_ns"])
        for shard in "12":
            self.linkcast(*command, f"--shard={shard}/2", "-o", f"{shard}.json")
        self.assertEqual(self.linkcast("sweep", "--merge", "1.json", "2.json").stdout, text)

    def test_the_cheapest_point_of_a_sweep_is_for_equal_work_and_fits(self):
        prices = "--prices", self.write("p.csv", "system,price_per_hour\ndgx-h100,30\nrtx4090x8,1\n")
        # One rank leaves seven of the GPUs that it pays for idle.
        training = PAIRS / "resnet_training.h100.json.gz"
        text = self.linkcast("sweep", training, "--to=dgx-h100", "--vary=ranks=1,8", *prices).stdout
        self.assertIn("The cheapest run: ranks=8", text)
        large = self.write("run.json", Script(H100).operator("aten::sum", [[15 * GIB]], STREAMING, 11000).sync().text())
        text = self.linkcast("sweep", large, "--vary=to=rtx4090x8,dgx-h100", *prices).stdout
        self.assertIn("would not fit on the RTX 4090", text)
        self.assertIn("The cheapest run: to=dgx-h100", text)

    def test_a_sweep_varies_the_gpu(self):
        points = self.answer("sweep", self.TRACE, "--vary", "gpu=v100,a100,h100,b200")["points"]
        times = [point["predicted_ns"] for point in points]
        self.assertTrue(times[0] > times[1] > times[2] > times[3], times)

    def test_tasks_take_the_time_of_the_system_s_gpu(self):
        one_product = ["place", "matmul", "--size", "4096", "--block", "4096", "--processors", "gpu", "--moves", "0"]

        def busy(*options):
            return sum(one["busy_ns"] for one in self.answer(*one_product, *options)["processors"])

        self.assert_close(busy("--system", "dgx-h200"), 2.241e6, 0.01)
        self.assert_close(busy("--system", "dgx1-v100"), 2 * 4096**3 / 7.8e3, 0.15)  # at its peak in FP64
        self.assertEqual(busy("--system", "dgx1-v100", "--gpu", "h200"), busy("--system", "dgx-h200"))

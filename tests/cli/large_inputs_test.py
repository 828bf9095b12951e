"""Inputs that are long enough to be read in parallel, or wide enough for the graph and the engine to change method."""

import gzip
import os
from unittest import mock

import trace_formats
from harness import SHARED, CommandTest, needs_shared
from jobs import A100, Job
from shapes import Program, generate

LABELS = ("slow",)


class LargeInput(CommandTest):
    def saved(self, shape, units, name="trace.json", write=trace_formats.write_pytorch):
        return write(generate(shape, units), self.folder / name)

    def on_any_threads(self, *arguments, status=0):
        """The output, which must be the same on one thread, on two, and on more than there are cores."""
        results = []
        for threads in ("1", "2", "7"):
            with mock.patch.dict(os.environ, LINKCAST_THREADS=threads):
                results.append(self.linkcast(*arguments, status=status))
        for result in results[1:]:
            self.assertEqual((result.stdout, result.stderr), (results[0].stdout, results[0].stderr))
        return results[0]

    def counted(self, trace):
        self.on_any_threads("analyze", trace, "--json")
        answer = self.answer("analyze", trace)
        return answer["calls"] + answer["kernels"] + answer["copies"], answer["warnings"]


class Formats(LargeInput):
    def test_every_format_gives_all_its_operations_on_any_number_of_threads(self):
        trace = self.saved("plain", 4000)
        self.linkcast("convert", trace, "-o", "trace.lct")
        traces = [
            trace,
            "trace.lct",
            self.write("trace.json.gz", gzip.compress(trace.read_bytes(), 1)),
            self.write("one_line.json", trace.read_text().replace("\n", "")),
            self.saved("plain", 4000, "trace.sqlite", trace_formats.write_nsight),
            self.saved("plain", 4000, "trace.xplane.pb", trace_formats.write_xplane),
        ]
        for each in traces:
            with self.subTest(each):
                self.assertEqual(self.counted(each), (20_000, {}))

    def test_tables_that_are_sorted_in_parts_give_one_answer(self):
        trace = self.saved("plain", 24_000)
        head, *events, tail = trace.read_text().splitlines()
        events = [event.rstrip(",") for event in events]
        self.write("shuffled.json", head + ",\n".join(events[1::2] + events[::2][::-1]) + tail)
        self.on_any_threads("predict", "shuffled.json", "--quick", "--json")
        self.assertEqual(self.answer("predict", "shuffled.json", "--quick"), self.answer("predict", trace, "--quick"))

    @needs_shared
    def test_real_traces_give_one_answer(self):
        for name in ("kineto/dlrm-8rank", "kineto/hta-graphs-nccl.json.gz", "xplane/tf-keras.xplane.pb"):
            with self.subTest(name):
                self.on_any_threads("predict", SHARED / "corpus" / name, "--bandwidth-scale", "0.5", "--json")


class Damage(LargeInput):
    def setUp(self):
        super().setUp()
        self.text = self.saved("plain", 2000).read_text()

    def changed_after(self, share, old, new):
        at = int(share * len(self.text))
        self.text = self.text[:at] + self.text[at:].replace(old, new, 1)
        return self.write("changed.json", self.text)

    def test_names_with_stray_quotes_lose_no_event(self):
        for share in (0.3, 0.31, 0.8):
            trace = self.changed_after(share, '"name":"k"', '"name":"a "{ b"')
        self.assertEqual(self.counted(trace), (10_000, {"mended_text": 3}))

    def test_objects_in_a_list_inside_an_event_are_no_events(self):
        inner = ",".join(['{"cat":"kernel","ts":5000}'] * 8000)  # longer than a batch, so that one is cut inside it
        trace = self.changed_after(0.5, '"args":{', f'"args":{{"parts":[{inner}],')
        self.assertEqual(self.counted(trace), (10_000, {}))

    def test_what_follows_the_events_is_read_as_before_them(self):
        head, rest = self.text.split('"traceEvents"')
        trace = self.write("late.json", '{"traceEvents"' + rest.rstrip()[:-1] + "," + head[1:-1] + "}")
        self.assertEqual(self.answer("predict", trace), self.answer("predict", "trace.json"))

    def test_the_first_fault_is_named(self):
        self.changed_after(0.4, "},\n{", "}, oops {")
        trace = self.changed_after(0.5, "},\n{", "}, oops {")
        error = self.on_any_threads("analyze", trace, status=2).stderr
        self.assertIn(f"malformed at byte {self.text.index('oops')};", error)

    def test_damaged_gzip_data_gives_one_error(self):
        packed = bytearray(gzip.compress(self.text.encode()))
        packed[len(packed) // 2] ^= 0x55
        self.on_any_threads("analyze", self.write("trace.gz", bytes(packed)), status=2)


class Ranks(LargeInput):
    def setUp(self):
        super().setUp()
        job = Job(16)
        for step in range(30):
            job.upload(1 << 20, 50)
            job.compute(100, [step % 16])
            job.collective("allreduce", 1 << 20, 80)
        job.sync()
        self.ranks = job.save(self.folder / "ranks")

    def test_a_folder_gives_one_answer_and_one_converted_file(self):
        self.on_any_threads("predict", self.ranks, *A100, "--to", "dgx-h100", "--json")
        converted = set()
        for threads in ("1", "7"):
            with mock.patch.dict(os.environ, LINKCAST_THREADS=threads):
                self.linkcast("convert", self.ranks, "-o", "job.lct")
            converted.add((self.folder / "job.lct").read_bytes())
        self.assertEqual(len(converted), 1)

    def test_the_first_bad_file_is_named(self):
        for rank in (3, 4):
            (self.ranks / f"rank{rank}.json").write_text('{"traceEvents": [{"ph": "X"} oops')
        self.assertIn("rank3.json", self.on_any_threads("analyze", self.ranks, status=2).stderr)


class Wide(LargeInput):
    def test_wide_programs_replay_as_recorded(self):
        for shape in ("widegraph", "flatgraph", "threads_devsync", "backlog", "overlap", "fanout"):
            with self.subTest(shape):
                answer = self.answer("predict", self.saved(shape, 2000), "--quick")
                self.assert_close(answer["replayed_ns"], answer["measured_ns"], 0.02)

    def test_kernels_that_wait_for_room_run_one_after_another(self):
        answer = self.answer("predict", self.saved("backlog", 1000), "--quick", "--kernel-speed", "2")
        self.assert_close(answer["predicted_ns"], 1000 * 50_000, 0.03)

    def test_every_branch_of_a_wide_graph_follows_all_of_the_launch_before(self):
        program = generate("plain", 1)
        end = 100
        for launch in range(3):  # all queued at once. Each has one long branch, and it is another each time
            program.call("cudaGraphLaunch", 60 + 10 * launch, 8)
            end = max(program.kernel(20 + at, end + 1, 1000 if at == 1 + launch else 10, blocks=1) for at in range(40))
        program.sync(95, end, "cudaDeviceSynchronize")
        trace = trace_formats.write_pytorch(program, self.folder / "trace.json")
        self.assert_close(self.answer("predict", trace, "--kernel-speed", "0.25")["predicted_ns"], 3 * 4e6, 0.02)

    def test_a_device_sync_waits_for_what_other_threads_have_synced(self):
        program = Program()
        program.call("cudaLaunchKernel", 0)
        program.sync(5, program.kernel(1, 6, 20), "cudaDeviceSynchronize")
        for thread in range(2, 100):
            now = 50 * thread + program.dice.uniform(0, 30)
            program.call("cudaMemcpyAsync", now, thread=thread)
            program.sync(now + 5, program.upload(thread, now + 6, 1000), "cudaDeviceSynchronize", thread)
        program.call("cudaLaunchKernel", 10_000, thread=500)
        program.sync(10_010, program.kernel(500, 10_006, 5), "cudaDeviceSynchronize", thread=500)
        program.call("cudaLaunchKernel", 110_000, thread=500)
        program.kernel(500, 110_006, 5)
        trace = trace_formats.write_pytorch(program, self.folder / "trace.json")
        answer = self.answer("predict", trace, "--quick", "--kernel-speed", "0.001")
        # The first thread's kernel now takes 20 ms. After it come 100 ms of the host, and a kernel of 5 ms.
        self.assert_close(answer["predicted_ns"], 125e6, 0.02)

"""open(profiler), and the marks of a window and its steps."""

import gc
import importlib.util
import json
import os
import pickle
import unittest
from pathlib import Path

import linkcast
from package import PackageTest, loop


class Recorder:
    """Behaves as torch.autograd.profiler.profile does, which the test with PyTorch below checks."""

    def __init__(self, trace=None):
        self.kineto_results = trace and [trace]

    def export_chrome_trace(self, path):
        if not self.kineto_results:
            raise RuntimeError("Trace is already saved.")
        Path(path).write_text(self.kineto_results.pop())


class Profiler:
    def __init__(self, recorder):
        self.profiler = recorder

    def export_chrome_trace(self, path):
        self.profiler.export_chrome_trace(path)


class OpenProfiler(PackageTest):
    def test_it_is_read_as_its_file_would_be_and_can_still_export(self):
        profiler = Profiler(Recorder(loop().text()))
        expected = linkcast.open(self.trace).predict(to="gh200").predicted_ns
        for _ in range(2):
            self.assertEqual(linkcast.open(profiler).predict(to="gh200").predicted_ns, expected)
        profiler.export_chrome_trace("mine.json")
        self.assertEqual(Path("mine.json").read_text(), loop().text())
        profiler.profiler.kineto_results = [loop(3).text()]
        self.assertEqual(linkcast.open(profiler).analyze().kernels, 3)

    def test_its_run_is_saved_and_pickled_and_leaves_no_file(self):
        run = linkcast.open(Profiler(Recorder(loop().text())))
        run.save("run.lct")
        sent, file = pickle.dumps(run), run._source.exported.path
        del run
        gc.collect()
        self.assertFalse(os.path.exists(os.path.dirname(file)))
        self.assertEqual(pickle.loads(sent).analyze().kernels, 6)
        pickle.loads(sent).save("again.lct")
        self.assertEqual(Path("again.lct").read_bytes(), Path("run.lct").read_bytes())
        self.assertEqual(linkcast.open("run.lct").analyze().kernels, 6)

    def test_one_that_is_running_or_has_exported_is_refused(self):
        for unfinished in (Profiler(None), Profiler(Recorder())):
            self.assert_raises(linkcast.BadInput, "no finished trace", linkcast.open, unfinished)
        exported = Profiler(Recorder(loop().text()))
        exported.export_chrome_trace("mine.json")
        self.assert_raises(linkcast.BadInput, "open the exported file", linkcast.open, exported)


class Marks(PackageTest):
    def test_they_choose_the_window_and_the_steps(self):
        script = loop(8)
        starts = [event["ts"] for event in script.events if event["name"] == "step"]
        script.event("user_annotation", "linkcast window", starts[2], starts[6] - starts[2] - 1)
        for first in (2, 4):
            script.event("user_annotation", "linkcast step", starts[first], starts[first + 2] - starts[first] - 1)
        analysis = linkcast.open(self.write("marked.json", script.text())).analyze()
        self.assertEqual((analysis.kernels, analysis.steps.name, len(analysis.steps.each)), (4, "linkcast step", 2))

    def test_outside_a_capture_they_change_nothing(self):
        @linkcast.step()
        def double(number):
            return 2 * number

        with self.assertRaises(ZeroDivisionError), linkcast.window():
            self.assertEqual([double(number) for number in linkcast.steps(range(3))], [0, 2, 4])
            double(1 // 0)

    def test_a_capture_library_that_cannot_load_does_not_stop_the_program(self):
        code = "import linkcast\nwith linkcast.window(), linkcast.step(): print('ran')"
        result = self.python(code, LINKCAST_CHANNEL="1", NVTX_INJECTION64_PATH=str(self.folder / "gone.so"))
        self.assertEqual((result.stdout, result.stderr.count("the capture gets no marks")), ("ran\n", 1))


@unittest.skipUnless(importlib.util.find_spec("torch"), "PyTorch is not installed")
class WithPyTorch(PackageTest):
    def test_its_profiler_still_exports_after_being_opened(self):
        import torch

        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profiler:
            self.assert_raises(linkcast.BadInput, "no finished trace", linkcast.open, profiler)
            torch.ones(4).add(1)
        # Without a GPU the trace is read, and found to hold no work of one.
        self.assert_raises(linkcast.BadInput, "GPU", linkcast.open, profiler)
        profiler.export_chrome_trace("mine.json")
        names = [event["name"] for event in json.loads(Path("mine.json").read_text())["traceEvents"]]
        self.assertIn("aten::add", names)

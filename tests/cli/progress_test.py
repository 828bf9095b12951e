import contextlib
import os
import pty
import subprocess
import time

from harness import CommandTest
from inputs import pytorch_trace


class Progress(CommandTest):
    def errors_of(self, command, *options, on_terminal=True):
        """The trace comes through a pipe, and late, so that even a small one takes long enough for a bar."""
        os.mkfifo(pipe := self.folder / "pipe")
        reader, writer = pty.openpty() if on_terminal else os.pipe()
        self.addCleanup(os.close, reader)
        arguments = [self.program, command, pipe, *options]
        with subprocess.Popen(arguments, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=writer) as process:
            os.close(writer)
            with pipe.open("w") as trace:
                time.sleep(0.35)
                trace.write(pytorch_trace())
            shown = b""
            with contextlib.suppress(OSError):  # which is how a terminal ends
                while more := os.read(reader, 4096):
                    shown += more
        pipe.unlink()
        self.assertEqual(process.returncode, 0)
        return shown.decode()

    def test_long_work_shows_a_bar_on_a_terminal_and_erases_it(self):
        for command, stage in [
            (("predict", "--to", "gh200"), "finding the range"),
            (("analyze",), "analyzing"),
            (("advise",), "trying changes"),
            (("report", "-o", "page.html"), "making the report"),
            (("sweep", "--vary", "kernel_speed=1,2,3"), "sweeping"),
        ]:
            with self.subTest(command[0]):
                shown = self.errors_of(*command)
                self.assertIn("] reading", shown)
                self.assertIn(f"\r  0% [{' ' * 30}] {stage}", shown)
                self.assertRegex(shown, r"\r {38,}\r[^%]*$")

    def test_a_pipe_gets_no_bar(self):
        self.assertNotIn("\r", self.errors_of("predict", "--to", "gh200", on_terminal=False))

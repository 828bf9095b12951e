"""Progress, Ctrl-C and threads."""

import contextlib
import io
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import linkcast
from package import PackageTest, loop


class LongCalls(PackageTest):
    def setUp(self):
        super().setUp()
        # Some of these calls would take hours, so one that does not stop must end the test.
        signal.alarm(300)
        self.addCleanup(signal.alarm, 0)
        self.run_ = linkcast.open(self.write("long.json", loop(200).text()))

    def test_ctrl_c_stops_each_long_call_and_the_run_still_answers(self):
        def press_ctrl_c(stage, share):
            stages.append((stage, share))
            if len(stages) == 1:
                os.kill(os.getpid(), signal.SIGINT)

        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        run, expected = self.run_, linkcast.open("long.json").predict(to="gh200")
        many = [{"bandwidth_scale": scale} for scale in range(2, 1000)]
        for name, call in {
            "open": lambda **options: linkcast.open("long.json", **options),
            "predict": lambda **options: run.predict(to="gh200", **options),
            "report": lambda **options: run.report(many, **options),
            "compare": lambda **options: linkcast.compare([run, run], what_if=many, **options),
            "sweep": lambda **options: run.sweep(bandwidth_scale="1..100:1000", all_ranges=True, **options),
            "place": lambda **options: linkcast.place("lu", "dgx1-v100", moves=10**9, **options),
        }.items():
            with self.subTest(name), self.assertRaises(KeyboardInterrupt):
                stages = []
                call(progress=press_ctrl_c)
        self.assertEqual(run.predict(to="gh200"), expected)

    def test_other_threads_run_during_a_call_and_their_ctrl_c_needs_no_progress_bar(self):
        # The other thread can send the signal only if the call, which would take hours, has released the GIL.
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        for call in (
            lambda: self.run_.sweep(bandwidth_scale="1..100:1000", kernel_speed="1..2:50", all_ranges=True),
            lambda: linkcast.place("lu", "dgx1-v100", moves=10**9),
        ):
            with self.assertRaises(KeyboardInterrupt):
                threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
                call()

    def test_a_progress_function_may_stop_a_call_with_its_own_error(self):
        def give_up(stage, share):
            raise TimeoutError(stage)

        self.assertRaises(TimeoutError, self.run_.sweep, bandwidth_scale="1..100:1000", progress=give_up)

    def test_a_bar_is_shown_on_request_and_otherwise_only_to_a_person(self):
        for progress, is_shown in ((True, True), (None, False), (False, False)):
            with contextlib.redirect_stderr(io.StringIO()) as errors:
                self.run_.sweep(bandwidth_scale=[1, 2], progress=progress)
            self.assertEqual("%|" in errors.getvalue(), is_shown)

    def test_threads_share_a_run(self):
        def ask(number):
            return self.run_.predict(bandwidth_scale=number, steps=(1 + number % 3, None), quick=number > 2)

        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(ask, range(1, 13))), [ask(number) for number in range(1, 13)])

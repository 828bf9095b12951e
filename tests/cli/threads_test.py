import os
import random
from unittest import mock

from jobs import Job, JobTest

LABELS = ("slow",)

SECOND_STREAM = 31


def uneven_job():
    """Four ranks with unequal work. One of them computes in two streams."""
    dice = random.Random(1)
    job = Job(4)
    for _ in range(6):
        job.upload(8 << 20, 400)
        for _ in range(3):
            for rank in job.ranks:
                for _ in range(10 + 4 * rank):
                    job.compute(dice.randint(50, 150), [rank])
            job.compute(300, [1], SECOND_STREAM)
            job.collective("allreduce", 32 << 20, 900)
        job.sync()
    return job


class Threads(JobTest):
    def output_on(self, threads, command, *arguments):
        with mock.patch.dict(os.environ, LINKCAST_THREADS=str(threads)):
            if command != "report":
                return self.linkcast(command, *arguments, "--json").stdout
            self.linkcast(command, *arguments, "-o", "page.html")
            return (self.folder / "page.html").read_text()

    def test_every_answer_is_the_same_for_any_number_of_threads(self):
        job = (self.saved(uneven_job()), "--from", "dgx-a100")
        for trace, target in [(job, "dgx-h100"), (("sample:q6_scan",), "gh200")]:
            for command, *options in [
                ("predict", "--to", target),
                ("analyze", "--to", target),
                ("analyze",),
                ("advise",),
                ("sweep", "--vary", "bandwidth_scale=0.5,1,2"),
                ("report", "--to", target),
            ]:
                with self.subTest(command, target=target):
                    alone = self.output_on(1, command, *trace, *options)
                    self.assertEqual(self.output_on(16, command, *trace, *options), alone)

    def test_a_number_of_threads_that_makes_no_sense_is_refused(self):
        for given in ("0", "-1", "2.5", "many"):
            with mock.patch.dict(os.environ, LINKCAST_THREADS=given):
                self.assert_refused(["predict", "sample:q6_scan", "--to", "gh200"], "LINKCAST_THREADS", given)

"""Llama 2 70B with tensor parallelism, with NVLink and without. Run it as a script for the table of docs/accuracy.md.

The runs are those of github.com/hibagus/SC26_NVLink_vs_PCIe@b006763. No trace of them is public, so one is generated
from the run with NVLink and from the published traffic. Nothing comes from the run without NVLink.
"""

import csv
import json
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import PROGRAM, SHARED, needs_shared
from jobs import Job

LABELS = ("slow",)

REDUCED_PER_TOKEN = 4.58e6  # bytes of all-reduce for each output token, by the runs' counters
MESSAGE = 1024 * 8192 * 2  # the runs' max_num_tokens, times the model's width, in half precision
ALL_REDUCES = 32  # a fifth of one pass through the 80 layers
RUNS = {
    "0,1": "2xH100SXM-700W-{}-1DP1PP2TP",
    "0,1,2,3": "4xH100SXM-700W-{}-SS-1DP1PP4TP",
    "0,1,4,5": "4xH100SXM-700W-{}-CS-1DP1PP4TP",
    "0,1,2,3,4,5,6,7": "8xH100SXM-700W-{}-1DP1PP8TP",
}


def rows(name):
    with open(SHARED / "links" / name) as file:
        return list(csv.DictReader(file))


def all_reduce_us(gpus):
    wanted = {"op": "all_reduce", "dtype": "half", "gpus": str(gpus), "bytes": str(MESSAGE)}
    [row] = [row for row in rows("nccl_sweeps/h100_sxm_nccl2.29.2.csv") if wanted.items() <= row.items()]
    return float(row["time_us"])


def slowdowns(gpu_map):
    """Without NVLink: measured, predicted, and the two ends of the range."""
    rates = {row["id"]: float(row["tokens_per_s"]) for row in rows("other/llama2_70b_nvlink_on_off.csv")}
    with_nvlink, without = (rates[RUNS[gpu_map].format(link)] for link in ("NL", "NO"))
    gpus = len(gpu_map.split(","))
    period, moving = 1e6 * MESSAGE / REDUCED_PER_TOKEN / with_nvlink, all_reduce_us(gpus)
    job = Job(gpus)
    for _ in range(ALL_REDUCES):
        job.compute(period - moving)
        job.collective("allreduce", MESSAGE, moving)
    job.sync()
    with tempfile.TemporaryDirectory() as folder:
        what_if = f"--from dgx-h100 --nvlink off --peer-access off --gpu-map {gpu_map} --json".split()
        command = [PROGRAM, "predict", job.save(Path(folder) / "ranks"), *what_if]
        answer = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return with_nvlink / without, *(1 / answer[key] for key in ("speedup", "speedup_high", "speedup_low"))


@needs_shared
class Llama(unittest.TestCase):
    def test_the_slowdown_without_nvlink(self):
        # The runs on two sockets miss by 26%; docs/accuracy.md says why.
        for gpu_map, tolerance in zip(RUNS, (0.15, 0.15, 0.28, 0.28), strict=True):
            with self.subTest(gpus=gpu_map):
                measured, predicted, low, high = slowdowns(gpu_map)
                self.assertLess(abs(predicted / measured - 1), tolerance)
                self.assertTrue(low <= measured <= high, (low, measured, high))


if __name__ == "__main__":
    for gpu_map in RUNS:
        measured, predicted, low, high = slowdowns(gpu_map)
        error = predicted / measured - 1
        print(f"| {gpu_map} | {measured:.2f} | {predicted:.2f} | {error:+.0%} | {low:.2f} to {high:.2f} |")

"""Scores what-ifs against reruns of a program that takes RUNs and prints a line of JSON for each."""

import json
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor


def start(seconds, command, output):
    """What it has printed in that time is kept."""
    limit = ["timeout", "--kill-after=2", f"{max(seconds, 0.1):.1f}"]
    with output.open("a") as file:
        return subprocess.Popen([*limit, *map(str, command)], stdin=subprocess.PIPE, stdout=file, text=True)


def run_for(seconds, command, output):
    start(seconds, command, output).communicate()


def answer(command):
    done = subprocess.run([*command, "--json"], capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def by_run(file, field):
    values = {}
    for result in map(json.loads, file.read_text().splitlines()):
        values.setdefault(result["run"], []).append(result[field])
    return values


class Scores:
    def __init__(self, times):
        self.times = times
        self.errors, self.unchanged_errors, self.inside, self.missing = [], [], 0, []

    def add(self, predict, cases):
        """`cases` gives, by rerun, the options that describe it to the command `predict`."""
        runs = [run for run in cases if run in self.times]
        self.missing += [run for run in cases if run not in self.times]
        with ThreadPoolExecutor() as pool:
            results = pool.map(answer, [predict + cases[run].split() for run in runs])
        for run, result in zip(runs, results, strict=True):
            times = self.times[run]
            real = statistics.median(times)
            predicted, low, high, baseline = (
                result[f"{name}_ns"] / 1e6 for name in ("predicted", "predicted_low", "predicted_high", "baseline")
            )
            self.errors.append(abs(predicted / real - 1))
            self.unchanged_errors.append(abs(baseline / real - 1))
            self.inside += low <= real <= high
            print(
                f"  {run:48}predicted {predicted:6.0f} ({low:.0f} to {high:.0f})  measured {real:6.0f} ms "
                f"({min(times):.0f} to {max(times):.0f}, {len(times)} runs)  {predicted / real - 1:+.1%}"
                f"  no change {baseline / real - 1:+.1%}"
            )

    def __str__(self):
        if not self.errors:
            return "no case was rerun"
        return (
            f"{len(self.errors)} cases: mean error {statistics.mean(self.errors):.1%}, worst {max(self.errors):.1%}, "
            f"{self.inside} in range; predicting no change: mean {statistics.mean(self.unchanged_errors):.1%}"
        )

#!/usr/bin/env python3
"""Compares `linkcast calibrate` with nvbandwidth on this machine's first GPU.

The two take turns, and swap places every round, because a shared host's rate wanders over seconds. Exits with 1 if the
medians miss a target: peaks within 3% of nvbandwidth's, curves within 3% of fresh copies, and no run over 10 s.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TOLERANCE = 0.03
TIME_LIMIT_S = 10.0
NVBANDWIDTH_CASES = {"h2d": "host_to_device_memcpy_ce", "d2h": "device_to_host_memcpy_ce"}


@dataclass(frozen=True)
class Calibration:
    gpu: str
    peaks: dict[str, float]  # GB/s by direction
    median_error: float
    worst_error: float
    seconds: float


def run_json(command: list[str]) -> Any:
    try:
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    except OSError as error:
        sys.exit(f"cannot run {command[0]}: {error.strerror}")
    if result.returncode != 0:
        sys.exit(f"{command[0]} exited with {result.returncode}: {(result.stderr or result.stdout).strip()}")
    return json.loads(result.stdout)


def calibrate(program: Path, output: Path) -> Calibration:
    verb = [] if program.name == "linkcast-calibrate" else ["calibrate"]
    start = time.monotonic()
    report = run_json([str(program), *verb, "--check", "--json", "-o", str(output)])
    return Calibration(
        gpu=report["gpu"],
        peaks={direction: report["pinned"][direction]["bytes_per_second"] / 1e9 for direction in NVBANDWIDTH_CASES},
        median_error=report["check"]["median_error"],
        worst_error=report["check"]["worst_error"],
        seconds=time.monotonic() - start,
    )


def nvbandwidth_peaks(program: Path) -> dict[str, float]:
    report = run_json([str(program), "--json", "--skipVerification", "-t", *NVBANDWIDTH_CASES.values()])
    cases = {case["name"]: case for case in report["nvbandwidth"]["testcases"]}
    return {direction: float(cases[name]["bandwidth_matrix"][0][0]) for direction, name in NVBANDWIDTH_CASES.items()}


def run_round(number: int, linkcast: Path, nvbandwidth: Path, folder: Path) -> tuple[Calibration, dict[str, float]]:
    output = folder / f"round{number}.yaml"
    if number % 2 == 1:
        return calibrate(linkcast, output), nvbandwidth_peaks(nvbandwidth)
    theirs = nvbandwidth_peaks(nvbandwidth)
    return calibrate(linkcast, output), theirs


def describe(ours: Calibration, theirs: dict[str, float]) -> str:
    peaks = "".join(f"{ours.peaks[d]:10.2f}{theirs[d]:13.2f}{ours.peaks[d] / theirs[d]:7.3f}" for d in theirs)
    return f"{peaks}{ours.median_error:14.1%}{ours.worst_error:7.1%}{ours.seconds:8.1f}"


def meets_targets(rounds: list[tuple[Calibration, dict[str, float]]]) -> bool:
    """Prints each target beside what was reached."""
    results = [
        (f"{d} peak over nvbandwidth's, median", statistics.median(o.peaks[d] / t[d] for o, t in rounds) - 1)
        for d in NVBANDWIDTH_CASES
    ]
    results.append(("error at unsampled sizes, median", statistics.median(ours.median_error for ours, _ in rounds)))
    slowest = max(ours.seconds for ours, _ in rounds)
    print(f"\n{rounds[0][0].gpu}")
    for label, error in results:
        print(f"{label:38}{error:+7.1%}  target {TOLERANCE:.0%}")
    print(f"{'slowest run, with its check':38}{slowest:5.1f} s  target {TIME_LIMIT_S:.0f} s")
    return slowest <= TIME_LIMIT_S and all(abs(error) <= TOLERANCE for _, error in results)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("linkcast", type=Path, help="linkcast or linkcast-calibrate")
    parser.add_argument("nvbandwidth", type=Path)
    parser.add_argument("--rounds", type=int, default=5, help="default: %(default)s")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep each round's system file here")
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds must be 1 or more")

    peak_columns = "".join(f"  {direction} GB/s  nvbandwidth  ratio" for direction in NVBANDWIDTH_CASES)
    print(f"round{peak_columns}  median error  worst  wall s")
    rounds = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for number in range(1, args.rounds + 1):
            rounds.append(run_round(number, args.linkcast.absolute(), args.nvbandwidth.absolute(), folder))
            print(f"{number:5}{describe(*rounds[-1])}", flush=True)
    return 0 if meets_targets(rounds) else 1


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/env python3
"""Reruns the validation matrix of docs/study.md on this machine's GPU: links, pinning, workers, caches and more data.

Captures and times are kept in OUT, from which study.py and pipeline_study.py make the tables on any machine.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from accuracy import OPERATORS, ROOT


def commands(out):
    system = ["--system", out / "host.yaml"]
    return {
        "methods": ["study.py", "record", out],
        "operators": ["accuracy.py", out, *OPERATORS, *system, "--scales", "0.5,2"],
        "large": ["study.py", "record", out, "--large"],
        "tables": ["study.py", "report", out, *system],
        "loaders": ["pipeline.py", "all", out, *system, "--linkcast", ROOT / "build/bin/linkcast"],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--only", action="append", choices=commands(Path()), help="this part; may be repeated")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    system = arguments.out / "host.yaml"
    calibrate = [ROOT / "build/bin/linkcast", "calibrate", "--full", "-o", system]
    if not system.exists() and (status := subprocess.run(calibrate).returncode):
        return status
    failed = False
    for part, (script, *options) in commands(arguments.out).items():
        if part in (arguments.only or [part]):
            failed |= subprocess.run([sys.executable, Path(__file__).with_name(script), *options]).returncode != 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())

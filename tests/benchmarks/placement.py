#!/usr/bin/env python3
"""Runs placed workflows on this machine's GPUs and cores, and prints the errors."""

import argparse
import statistics
import sys

from reruns import answer

TARGET = 0.1
# Size and block. Cores are worth a task only where blocks are small.
SHAPES = {
    "lu": [(2048, 128), (4096, 256), (8192, 512)],
    "wavefront": [(4096, 128), (8192, 256), (16384, 512)],
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--system", required=True, help="this machine, from linkcast calibrate --full")
    parser.add_argument("--linkcast", default="linkcast")
    parser.add_argument("--cores", default="4")
    arguments = parser.parse_args()
    errors = []
    print("| Graph | Size | Block | Tasks on cores | Predicted | Measured | Error |\n|---|---|---|---|---|---|---|")
    for graph, shapes in SHAPES.items():
        for size, block in shapes:
            options = ["--size", str(size), "--block", str(block), "--cores", arguments.cores, "--runs", "3"]
            trial = answer([arguments.linkcast, "execute", graph, *options, "--system", arguments.system])
            on_cores = sum(count for name, count in trial["tasks"].items() if "gpu" not in name)
            errors.append(abs(trial["error"]))
            print(
                f"| `{graph}` | {size:,} | {block:,} | {on_cores} of {sum(trial['tasks'].values()):,} "
                f"| {trial['predicted_ns'] / 1e6:.1f} ms | {trial['measured_ns'] / 1e6:.1f} ms "
                f"| {trial['error']:+.1%} |",
                flush=True,
            )
    print(f"\nMean error {statistics.mean(errors):.1%}, worst {max(errors):.1%}")
    return int(max(errors) > TARGET)


if __name__ == "__main__":
    sys.exit(main())

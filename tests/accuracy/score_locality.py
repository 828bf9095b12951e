#!/usr/bin/env python3
"""Scores `linkcast locality` against the counters that record_locality.py read. Needs no GPU."""

import json
import sys
from itertools import groupby
from pathlib import Path

from score import RECORDINGS, ask

FOLDER = RECORDINGS.parents[1] / "fixtures/locality"


def score_orders(linkcast, folder=FOLDER):
    """Each case, with its `error_pct`."""
    cases = json.loads((folder / "truth.json").read_text())
    for stem, group in groupby(cases, key=lambda case: f"{case['kernel']}{case['scale']}"):
        group = list(group)
        files = {case["order"]: f"{stem}.{case['order']}.zst" for case in group if case["order"] != "default"}
        answer = ask(linkcast, folder, ["locality", f"{stem}.json.zst", *(f"--order={one}" for one in files.values())])
        in_gpu_memory = {order["name"]: order["read_bytes"] for order in answer["orders"]}
        for case in group:
            name = files.get(case["order"], "default")
            predicted = answer["host_read_bytes"] if case["memory"] == "host" else in_gpu_memory[name]
            yield case | {"error_pct": 100 * (predicted / case["read_bytes"] - 1)}


if __name__ == "__main__":
    for one in score_orders(Path(sys.argv[1]).resolve(), *map(Path, sys.argv[2:])):
        print("{kernel:8}{scale} {memory:5}{order:13}{read_bytes:15,} B{error_pct:+7.1f}%".format(**one))

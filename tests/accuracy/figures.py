#!/usr/bin/env python3
"""Scores every committed recording, and rewrites the table of docs/accuracy.md. Needs no GPU."""

import argparse
import functools
import re
import statistics
from pathlib import Path

from score import RECORDINGS, figures_of, score_set
from score_locality import score_orders

ROOT = RECORDINGS.parents[2]
FIXTURES = ROOT / "tests/fixtures"
PAIRS = FIXTURES / "other_gpu"
GPUS = "H100 to H200, and back"
LINKS = ("slower", "faster")
WHAT_IFS = (*LINKS, "pinned")
HEADER = "| Programs | What-if | Cases | Mean error | Worst | In range | Width | Speed-up in range | Blind |"

# The programs, the what-if, the folders, the kinds of case, the recorder, and whether the programs are blind.
ROWS = [
    ("**Ten made of other people's libraries**", "**Link speed or pinning**", "blind", WHAT_IFS, "capture", True),
    ("The same", "Link speed", "blind", LINKS, "capture", True),
    ("The same", "Pinning", "blind", ["pinned"], "capture", True),
    ("Four of them, from PyTorch profiles", "Link speed or pinning", "blind", WHAT_IFS, "pytorch", True),
    ("**Six PyTorch programs**", f"**{GPUS}**", PAIRS / "blind", ["what_if"], "pytorch", True),
    ("18 more in PyTorch and CuPy", GPUS, (PAIRS, PAIRS / "later", PAIRS / "second"), ["what_if"], "pytorch", False),
    ("27 made of other people's libraries", "Link speed or pinning", "open", WHAT_IFS, "capture", False),
    ("Twelve of them, from PyTorch profiles", "Link speed or pinning", "open", WHAT_IFS, "pytorch", False),
    ("Five of them on a busy host", "Link speed or pinning", "repeat", WHAT_IFS, "capture", False),
    ("Our own, written to be hard to model", "Link speed or pinning", "own", WHAT_IFS, "capture", False),
    ("Eleven database operators", "Half the link, or pinning", "operators", WHAT_IFS, "capture", False),
    ("Ten of them", "50% or 90% cached on the GPU", "operators", ["cache"], "capture", False),
    ("TPC-H Q6 on 96 GB", "Ten times the data", FIXTURES / "operators", ["data"], "capture", False),
    ("A scan", "Another `--method`", FIXTURES / "scan", ["what_if"], "capture", False),
    ("A DataLoader job", "Workers, prefetch or storage", "own", ["loader"], "capture", False),
    ("Seven more with a DataLoader", "Workers, pinning or both", "loaders", ["loader"], "capture", False),
    ("A program with known faults", "Following `advise`", FIXTURES / "mendable", ["advice"], "capture", False),
    ("Three PySpark jobs", "Another number of cores", FIXTURES / "spark", ["cores"], "spark", False),
]


def row_of(programs, what_if, scores, is_blind):
    figures = figures_of(scores)
    held = [score.speedup_in_range for score in scores if score.speedup_in_range is not None]
    cells = [programs, what_if, str(figures["cases"])]
    cells += [f"{figures[name]:.1f}%" for name in ("mean_error_pct", "worst_error_pct")]
    cells += [f"{figures[name]:.0f}%" for name in ("in_range_pct", "median_range_width_pct")]
    cells += [f"{statistics.mean(held):.0%}" if held else "", "Yes" if is_blind else "No"]
    return "| " + " | ".join(cells) + " |"


def table(linkcast):
    scores_of = functools.cache(lambda folder: score_set(linkcast, RECORDINGS / folder, as_validate=True))
    lines = [HEADER, re.sub(r"[^|]+", "---", HEADER)]
    for programs, what_if, folders, kinds, recorder, is_blind in ROWS:
        scores = [one for folder in (folders if isinstance(folders, tuple) else [folders]) for one in scores_of(folder)]
        chosen = [one for one in scores if one.case["kind"] in kinds and one.case["recorder"] == recorder]
        lines.append(row_of(programs, what_if, chosen, is_blind))
    errors = [abs(case["error_pct"]) for case in score_orders(linkcast)]
    figures = f"{len(errors)} | {statistics.mean(errors):.1f}% | {max(errors):.1f}%"
    lines.append(f"| Three kernels' traffic, against the counters | Another order of blocks | {figures} | | | | No |")
    return "\n".join(lines) + "\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("linkcast", type=Path)
    figures = table(parser.parse_args().linkcast.resolve())
    page = ROOT / "docs/accuracy.md"
    page.write_text(re.sub(rf"{re.escape(HEADER)}\n(\|.*\n)*", lambda _: figures, page.read_text()))
    print(figures, end="")


if __name__ == "__main__":
    main()

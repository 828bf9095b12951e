#!/usr/bin/env python3
"""Scores every committed recording, and rewrites the table of docs/accuracy.md. Needs no GPU."""

import argparse
import functools
import re
import statistics
from pathlib import Path

from score import RECORDINGS, figures_of, score_set

ROOT = RECORDINGS.parents[2]
FIXTURES = ROOT / "tests/fixtures"
LINKS = ("slower", "faster")
WHAT_IFS = (*LINKS, "pinned")
HEADER = "| Programs | What-if | Cases | Mean error | Worst | In range | Width | Speed-up in range | Blind |"

# The programs, the what-if, the folder, the kinds of case, the recorder, and whether the programs are blind.
ROWS = [
    ("**Ten made of other people's libraries**", "**Link speed or pinning**", "blind", WHAT_IFS, "capture", True),
    ("The same", "Link speed", "blind", LINKS, "capture", True),
    ("The same", "Pinning", "blind", ["pinned"], "capture", True),
    ("Four of them, from PyTorch profiles", "Link speed or pinning", "blind", WHAT_IFS, "pytorch", True),
    ("27 more such programs", "Link speed or pinning", "open", WHAT_IFS, "capture", False),
    ("Twelve of them, from PyTorch profiles", "Link speed or pinning", "open", WHAT_IFS, "pytorch", False),
    ("Five of them on a busy host", "Link speed or pinning", "repeat", WHAT_IFS, "capture", False),
    ("Our own, written to be hard to model", "Link speed or pinning", "own", WHAT_IFS, "capture", False),
    ("Eleven database operators", "Half the link, or pinning", "operators", WHAT_IFS, "capture", False),
    ("Ten of them", "50% or 90% cached on the GPU", "operators", ["cache"], "capture", False),
    ("TPC-H Q6 on 96 GB", "Ten times the data", FIXTURES / "operators", ["data"], "capture", False),
    ("A scan", "Another `--method`", FIXTURES / "scan", ["what_if"], "capture", False),
    ("A DataLoader job", "Workers, prefetch or storage", "own", ["loader"], "capture", False),
    ("A program with known faults", "Following `advise`", FIXTURES / "mendable", ["advice"], "capture", False),
    (
        "Eight PyTorch and CuPy programs",
        "H100 to H200, and back",
        FIXTURES / "other_gpu/later",
        ["what_if"],
        "pytorch",
        True,
    ),
    ("Four more", "H100 to H200, and back", FIXTURES / "other_gpu", ["what_if"], "pytorch", False),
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
    for programs, what_if, folder, kinds, recorder, is_blind in ROWS:
        chosen = [one for one in scores_of(folder) if one.case["kind"] in kinds and one.case["recorder"] == recorder]
        lines.append(row_of(programs, what_if, chosen, is_blind))
    return "\n".join(lines) + "\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("linkcast", type=Path)
    figures = table(parser.parse_args().linkcast)
    page = ROOT / "docs/accuracy.md"
    page.write_text(re.sub(rf"{re.escape(HEADER)}\n(\|.*\n)*", lambda _: figures, page.read_text()))
    print(figures, end="")


if __name__ == "__main__":
    main()

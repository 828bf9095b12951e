#!/usr/bin/env python3
"""Records tests/gpu/programs/mendable.cpp on a GPU: each faulty variant is captured, and the mended one is timed."""

from dataclasses import dataclass
from pathlib import Path

from record import HERE, prepare, recorder_options, write_cases
from record_compiled import times_ms

RUNS = 5


@dataclass(frozen=True)
class Case:
    name: str
    remedy: str  # the advice to look for
    place: str  # and the range that it must name
    common: str
    fault: str
    mended_by: str = ""


CASES = [
    Case("pin_uploads", "pin", "load", "--steps 60 --sync", "--pageable-input"),
    Case("overlap_uploads", "overlap", "load", "", "", "--overlap-input"),
    Case("merge_pinned", "merge", "load", "--rows 512 --rounds 16000 --sync", "--pieces 128"),
    Case(
        "pin_downloads_only", "pin", "read", "--steps 100 --rows 2048 --download --pageable-input", "--pageable-result"
    ),
    Case("overlap_downloads", "overlap", "read", "--steps 100 --download", "", "--overlap-result"),
    Case("merge_pageable", "merge", "load", "--rows 1024 --rounds 10000 --sync --pageable-input", "--pieces 64"),
    Case(
        "overlap_pageable", "overlap", "load", "--rows 4096 --rounds 8000 --sync", "--pageable-input", "--overlap-input"
    ),
    Case("drop_sync", "drop_sync", "compute", "--rows 4096 --hashes 250000", "--sync"),
    Case("merge_queued", "merge", "load", "--rows 2048 --rounds 4000", "--pieces 64"),
]


def record(case, args, folder):
    """The two variants take turns, so that a drift of the host falls on both alike."""
    program = [args.program, *case.common.split()]
    faulty, mended = [*program, *case.fault.split()], [*program, *case.mended_by.split()]
    times_ms([args.linkcast, "capture", "--range", "timed", "-o", folder / f"{case.name}.lct", "--", *faulty])
    before, after = zip(*(times_ms(faulty) + times_ms(mended) for _ in range(RUNS)), strict=True)
    question = ["advise", f"{case.name}.lct", "--from", f"../{args.system}"]
    advice = {"kind": "advice", "args": question, "remedy": case.remedy, "place": case.place}
    return advice | {"runs_ms": after, "unchanged_runs_ms": before}


def main():
    parser = recorder_options(__doc__)
    parser.add_argument("--program", type=Path, default=HERE.parents[1] / "build/tests/bin/mendable")
    args = parser.parse_args()
    folder = prepare(args, "advice")
    write_cases(folder, [record(case, args, folder) for case in CASES])


if __name__ == "__main__":
    main()

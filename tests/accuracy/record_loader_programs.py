#!/usr/bin/env python3
"""Records loader_programs.py on a GPU for the set `loaders`: captures, and untraced runs with other loader settings."""

import argparse
import contextlib
import os
import sys
from pathlib import Path

from record import HERE, append_runs, is_recorded
from record_loader import reply, start, take_turn

SET = "loaders"
ROUNDS = 3
CAPTURED = ("workers=2", "workers=8")
# By run: the options that ask for it.
CHANGES = {
    "workers=2": "--loader-workers 2",
    "workers=2,pin=1": "--loader-workers 2 --loader-pinning",
    "workers=8": "--loader-workers 8",
    "workers=8,pin=1": "--loader-workers 8 --loader-pinning",
}


def capture_of(name, run):
    return f"{name}.{run.replace('=', '').replace(',', '.')}.lct"


def take_turns(untraced, traced):
    """The captures come after the first round of untraced runs."""
    turns = [take_turn(untraced, run, run) for run in CHANGES]
    turns += [take_turn(process, f"capture {run}", run) for run, process in traced.items()]
    return turns + [take_turn(untraced, run, run) for run in list(CHANGES) * (ROUNDS - 1)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("linkcast", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("programs", nargs="+", metavar="PROGRAM", help="of loader_programs.py")
    args = parser.parse_args()
    (folder := args.output / SET).mkdir(parents=True, exist_ok=True)
    # The captures wait side by side, and a GPU serves one sampler of counters.
    os.environ |= {"LINKCAST_COUNTERS": "off", "TOKENIZERS_PARALLELISM": "false"}
    with contextlib.ExitStack() as stack:
        # Starting takes longer than a run, so all start at once, and run one at a time when all are idle.
        processes = {}
        for name in (name for name in args.programs if not is_recorded(name, folder)):
            program, traced = [sys.executable, HERE / "loader_programs.py", name], {}
            for run in CAPTURED:
                capture = [args.linkcast, "capture", "--range", "timed", "-o", folder / capture_of(name, run)]
                traced[run] = stack.enter_context(start([*capture, "--", *program]))
            processes[name] = stack.enter_context(start(program)), traced
        for untraced, traced in processes.values():
            for process in (untraced, *traced.values()):
                reply(process)
        for name, (untraced, traced) in processes.items():
            append_runs(folder, name, None, take_turns(untraced, traced))


if __name__ == "__main__":
    main()

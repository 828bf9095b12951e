#!/usr/bin/env python3
"""Records tests/gpu/programs/file_loader.py on a GPU for the set `own`, with the untraced runs of its what-ifs."""

import contextlib
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from record import ENVIRONMENT, append_runs, is_recorded, prepare, recorder_options

PROGRAM = Path(__file__).resolve().parents[1] / "gpu/programs/file_loader.py"
ROUNDS = 3
PROFILED = "workers=4"
UNEVEN = "workers=8,slow_percent=12"
FLOATS = "workers=8,read_us=0,floats=1"

# By rerun: the options that describe it.
CHANGES = {
    **{f"workers={count}": f"--loader-workers {count}" for count in (2, 3, 4, 6, 8, 12)},
    "workers=4,prefetch=1": "--loader-workers 4 --loader-prefetch 1",
    "workers=4,read_us=3000": "--loader-workers 4 --storage-speed 0.3333",
    "workers=4,read_us=500": "--loader-workers 4 --storage-speed 2",
    "workers=4,cached_percent=60": "--loader-workers 4 --recorded-cache-share 0% --cache-share 60% "
    "--cache-policy never-evict",
}
LIMITS = {
    "workers=8,cores=2": "--loader-workers 8 --loader-cores 2",
    "workers=8,streams=2": "--loader-workers 8 --storage-streams 2",
    "workers=4,streams=2,jobs=2": "--loader-workers 4 --storage-streams 2 --loader-jobs 2 --loader-cores 16",
}
# By recorded run: the reruns to predict.
CASES = {
    "workers=4": CHANGES,
    "workers=12": CHANGES,
    "workers=2,mark=1": LIMITS,
    "workers=0,mark=1": {run: CHANGES[run] for run in ("workers=2", "workers=4", "workers=8")},
    UNEVEN: {
        f"{UNEVEN},prefetch=1": "--loader-prefetch 1",
        f"{UNEVEN},prefetch=4": "--loader-prefetch 4",
        "workers=4,slow_percent=12": "--loader-workers 4",
        "workers=12,slow_percent=12": "--loader-workers 12",
    },
    f"{FLOATS},pin=0": {FLOATS: "--loader-pinning"},
}
# A PyTorch trace shows neither the workers nor how their time divides.
PROFILED_CASES = {run: f"{options} --recorded-workers 4" for run, options in CHANGES.items() if "," not in run}
RUNS = list(dict.fromkeys(run for recorded, changes in CASES.items() for run in (recorded, *changes)))


def stem_of(run):
    return f"{PROGRAM.stem}.{run.replace('=', '').replace(',', '.')}"


def start(command):
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=os.environ | ENVIRONMENT)


def reply(process):
    return process.stdout.readline() or sys.exit(
        f"{shlex.join(map(str, process.args))} ended with status {process.wait()}"
    )


def take_turn(process, variant, run):
    print(run, file=process.stdin, flush=True)
    turn = {"variant": variant, "runs_ms": [json.loads(reply(process))["ms"]]}
    print(turn, flush=True)
    return turn


def traced_commands(args, folder, program):
    """By variant and run. Each recording has a process of its own."""
    capture = [args.linkcast, "capture", "--range", "timed", "-o"]
    recorded = [run for run in args.runs if run in CASES]
    commands = {("capture", run): [*capture, folder / f"{stem_of(run)}.lct", "--", *program] for run in recorded}
    if args.profile:
        commands["profile", PROFILED] = [*program, "--profile", folder / f"{stem_of(PROFILED)}.json"]
    return commands


def record(args, folder):
    """Starts all the processes at once, and takes the recordings after the first round of untraced runs."""
    program, turns = [sys.executable, PROGRAM, "--width", str(args.width)], []
    with contextlib.ExitStack() as processes:
        untraced = processes.enter_context(start(program))
        commands = traced_commands(args, folder, program)
        traced = {key: processes.enter_context(start(command)) for key, command in commands.items()}
        for process in (untraced, *traced.values()):
            reply(process)
        turns += [take_turn(untraced, run, run) for run in args.runs]
        for (recorder, run), process in traced.items():
            turns.append(take_turn(process, f"{recorder} {run}", run))
            process.communicate()
            if process.returncode != 0:
                sys.exit(f"the {recorder} of {run} ended with status {process.returncode}")
        turns += [take_turn(untraced, run, run) for run in args.runs * (ROUNDS - 1)]
        append_runs(folder, PROGRAM.stem, args.system, turns)


def main():
    parser = recorder_options(__doc__)
    parser.add_argument("runs", nargs="*", metavar="RUN", default=RUNS, help=f"all by default: {' '.join(RUNS)}")
    parser.add_argument("--profile", action="store_true", help=f"also trace {PROFILED} with torch.profiler")
    parser.add_argument("--width", type=int, default=3072, help="of the program's network")
    args = parser.parse_intermixed_args()
    folder = prepare(args, "own")
    if not is_recorded(PROGRAM.stem, folder):
        record(args, folder)


if __name__ == "__main__":
    main()

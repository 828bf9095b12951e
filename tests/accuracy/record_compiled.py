#!/usr/bin/env python3
"""Records the C++ programs of tests/gpu/programs on a GPU for the set `own`. Each run times itself."""

import re
import subprocess
import sys
from pathlib import Path

from record import HERE, append_runs, is_recorded, prepare, recorder_options

PROGRAMS = [
    "host_threads",
    "decoder_pool",
    "event_polling",
    "fork_join",
    "cpu_optimizer",
    "per_thread",
    "host_function",
    "pageable_mix",
    "priorities",
    "three_deep",
    "expert_cache",
    "offload",
    "graph_fork",
    "batching_server",
    "weight_streaming",
    "small_copies",
]
PINNABLE = {"pageable_mix"}
RUNS = 3
TIMEOUT_S = 30


class Failure(Exception):
    pass


def times_ms(command, count=1):
    """Runs a command that starts the program `count` times."""
    try:
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=TIMEOUT_S)
    except subprocess.TimeoutExpired as error:
        raise Failure(error) from error
    times = re.findall(r", timed: ([\d.]+) ms$", done.stdout, re.MULTILINE)
    # Status 1 is validate's verdict on its own prediction.
    if len(times) != count or done.returncode not in (0, 1):
        raise Failure(done.stdout[-1500:])
    return [float(time) for time in times]


def turns_of(command, *variants):
    times = times_ms(command, len(variants))
    return [{"variant": variant, "runs_ms": [time]} for variant, time in zip(variants, times, strict=True)]


def steps_of(program, linkcast, folder, repeats):
    """Each command with its variants. Native runs lie on both sides of the captures, and slowed ones between them."""
    slowed = f"slowed{repeats}"
    window = ["--range", "timed", "-o", folder / f"{program.name}.lct", "--", program]
    slowed_window = ["--range", "timed", "-o", folder / f"{program.name}.{slowed}.lct", "--", program]
    native = [([program], "native")]
    pinned = [([program, "--pinned"], "pinned")] if program.name in PINNABLE else []
    validate = [linkcast, "validate", "--bandwidth-scale"]
    slower = [([*validate, str(1 / repeats), "--runs", str(RUNS), *window], "capture", *RUNS * [slowed])]
    faster = [([*validate, str(repeats), "--runs", "1", *slowed_window], f"capture.{slowed}", "native")]
    return [*native, *pinned, *slower, *native, *pinned, *faster, *pinned]


def main():
    parser = recorder_options(__doc__)
    parser.add_argument("programs", nargs="*", default=PROGRAMS)
    parser.add_argument("--bin", type=Path, default=HERE.parents[1] / "build/tests/bin", help="holds the programs")
    parser.add_argument("--repeats", type=int, choices=[2, 4], default=4, help="how many times slower the link gets")
    args = parser.parse_intermixed_args()
    folder = prepare(args, "own")
    for name in [name for name in args.programs if not is_recorded(name, folder)]:
        steps = steps_of(args.bin.resolve() / name, args.linkcast, folder, args.repeats)
        try:
            append_runs(folder, name, args.system, [turn for step in steps for turn in turns_of(*step)])
        except Failure as failure:
            print("FAILED", name, failure, flush=True)
    if missing := [name for name in args.programs if not is_recorded(name, folder)]:
        sys.exit("not recorded: " + " ".join(missing))


if __name__ == "__main__":
    main()

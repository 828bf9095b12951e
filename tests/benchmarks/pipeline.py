#!/usr/bin/env python3
"""The image pipeline's part of the validation matrix: links, pinning, workers, caches and shared preparation.

`measure` needs a GPU, and leaves a capture and the reruns' times in OUT. `time-loaders` adds each installed loader's
CPU time for a batch, and needs no GPU. `score` predicts from those on any machine. `all` does the three.
"""

import argparse
import statistics
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from reruns import Scores, by_run, run_for, start

PROGRAM = Path(__file__).resolve().parents[2] / "calibrate/workloads/image_pipeline.py"
FEW, MANY, FLOATS = "workers=4", "workers=12", "workers=12,floats=1"
COORDL = "loader=coordl,workers=4,cold=1"
DATALOADER, TORCHVISION = "loader=pytorch", "torchvision=1"
DALI, TF_DATA, NVJPEG = "loader=dali", "loader=tf_data", "loader=dali,gpu_decoder=1,workers=4"
OPTIONAL = {DALI: "nvidia.dali", TF_DATA: "tensorflow"}  # with their modules

# By recorded run, and then by rerun: the options that describe it.
LINK_CASES = {
    FLOATS: {f"{FLOATS},uploads=8": "--bandwidth-scale 0.125", f"{FLOATS},uploads=32": "--bandwidth-scale 0.03125"},
    f"{FLOATS},uploads=32": {FLOATS: "--bandwidth-scale 32", f"{FLOATS},uploads=8": "--bandwidth-scale 4"},
    FEW: {f"{FEW},uploads=32": "--bandwidth-scale 0.03125"},
}
LOADER_CASES = {
    FEW: {
        "workers=6": "--loader-workers 6",
        MANY: "--loader-workers 12",
        f"{FEW},torchvision=1": "--preparation-speed {torchvision}",
    },
    MANY: {FEW: "--loader-workers 4", "workers=6": "--loader-workers 6"},
    f"{FLOATS},pin=0": {FLOATS: "--loader-pinning"},
    COORDL: {
        f"{COORDL},cache_percent=65": "--recorded-cache-share 0% --cache-share 65% --cache-policy never-evict",
        f"{COORDL},jobs=2": "--loader-jobs 2 --shared-preparation --loader-cores 16",
    },
}


def cases_of(framework):
    """As above. Two threads fall behind the GPU, and so show their pace.

    There is no link case: these loaders hand over pageable memory, whose repeated upload is no slower link.
    """
    more = {f"{framework},workers={count}": f"--recorded-workers 2 --loader-workers {count}" for count in (3, 4, 12)}
    return {f"{framework},workers=2": more}


def installed():
    def is_found(module):
        try:
            return find_spec(module) is not None
        except ModuleNotFoundError:  # Its parent is missing.
            return False

    return [framework for framework, module in OPTIONAL.items() if is_found(module)]


def preparation_speed(out, loader):
    """Of that loader, over the DataLoader's with Pillow on the same CPU, turn by turn."""
    times = by_run(out / "batch_times.jsonl", "batch_cpu_ms")
    turns = zip(times[f"{DATALOADER},workers=1"], times[f"{loader},workers=1"], strict=False)
    return statistics.median(sum(base) / sum(its) for base, its in turns)


def measure(arguments, program, name, recordings):
    """The reruns' process imports PyTorch beside the captured one, and then waits to be told its runs."""
    capture = [arguments.linkcast, "capture", "-o", arguments.out / f"{name}.lct", "--"]
    reruns = dict.fromkeys(run for cases in recordings.values() for run in cases)
    with start(arguments.seconds, [*program, "@/dev/stdin"], arguments.out / "times.jsonl") as untraced:
        run_for(0.75 * arguments.seconds, [*capture, *program, *recordings], arguments.out / "traced.jsonl")
        untraced.communicate("\n".join(list(reruns) * arguments.reruns))


def measure_all(arguments, program):
    """The other frameworks get a process of their own, since their threads would not survive a DataLoader's fork."""
    for name in ("times.jsonl", "traced.jsonl"):
        (arguments.out / name).unlink(missing_ok=True)
    both = {run: LINK_CASES.get(run, {}) | LOADER_CASES.get(run, {}) for run in LINK_CASES | LOADER_CASES}
    measure(arguments, program, "pipeline", both)
    recordings = {}
    for framework in installed():
        recordings |= cases_of(framework) | {f"{framework},{workers}": {} for workers in (FEW, MANY)}
    if recordings:
        measure(arguments, program, "frameworks", recordings | ({NVJPEG: {}} if DALI in installed() else {}))


def time_loaders(arguments, program):
    """In short turns, so that a busy spell of the machine hits all alike."""
    (arguments.out / "batch_times.jsonl").unlink(missing_ok=True)
    turn = [f"{loader},workers=1" for loader in (DATALOADER, TORCHVISION, *installed())]
    alone = ["--network", "none", "--files", 128, "--steps", 6, *turn * 5]
    run_for(arguments.seconds, [*program, *alone], arguments.out / "batch_times.jsonl")


def score(arguments):
    times = by_run(arguments.out / "times.jsonl", "ms")
    speed = preparation_speed(arguments.out, TORCHVISION)
    missing = []

    def print_scores(title, capture, recordings):
        predict = [arguments.linkcast, "predict", arguments.out / f"{capture}.lct"]
        predict += ["--from", arguments.system] if arguments.system else []
        scores = Scores(times)
        for recorded, cases in recordings.items():
            print(f"Recorded with {recorded}")
            options = {run: words.format(torchvision=speed) for run, words in cases.items()}
            scores.add([*predict, "--range", recorded], options)
        print(f"{title}, {scores}\n")
        missing.extend(scores.missing)

    print_scores("Link what-ifs", "pipeline", LINK_CASES)
    print_scores("Loader what-ifs", "pipeline", LOADER_CASES)
    for framework in (name for name in OPTIONAL if f"{name},{FEW}" in times):
        print_scores(f"Loader what-ifs of {framework}", "frameworks", cases_of(framework))
        as_other = {f"{framework},{FEW}": f"--preparation-speed {preparation_speed(arguments.out, framework)}"}
        print_scores(f"The DataLoader as {framework}", "pipeline", {FEW: as_other})
    if missing:
        sys.exit(f"These reruns failed or ran out of --seconds: {' '.join(missing)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["all", "measure", "time-loaders", "score"])
    parser.add_argument("out", type=Path)
    parser.add_argument("--linkcast", default="linkcast")
    parser.add_argument("--system", help="the machine that measures, from linkcast calibrate")
    parser.add_argument("--seconds", type=float, default=300, help="the most that a step may take")
    parser.add_argument("--steps", type=int, default=36, help="of each run's training")
    parser.add_argument("--batch", type=int, default=64, help="images per step")
    parser.add_argument("--reruns", type=int, default=3, help="of each case")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    # Not in /tmp, which may be in memory: some runs are to read from a drive.
    with tempfile.TemporaryDirectory(dir=arguments.out) as data:
        program = [sys.executable, PROGRAM, "--data", data]
        if arguments.step in ("all", "measure"):
            measure_all(arguments, [*program, "--steps", arguments.steps, "--batch", arguments.batch])
        if arguments.step in ("all", "time-loaders"):
            time_loaders(arguments, program)
    if arguments.step in ("all", "score"):
        score(arguments)


if __name__ == "__main__":
    main()

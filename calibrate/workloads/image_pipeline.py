#!/usr/bin/env python3
"""Train a ResNet on JPEG files that a loader reads, decodes and augments.

Each RUN is a list of settings, such as `loader=dali,workers=8`; see README.md here. Several share one process,
since starting takes longer than a run. A run's timed steps lie in the NVTX range "timed" and in one named like the
RUN, and its times are a line of JSON.
"""

import argparse
import importlib
import itertools
import json
import math
import multiprocessing
import sys
import tempfile
import time
from pathlib import Path

import torch
from images.batches import Batches, Check, normalised
from images.jpeg_files import COLOURS, make_files
from images.settings import Settings
from marks import marked
from training import ResNet

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def cpu_ns() -> int:
    """Of this process and its workers."""
    children = (Path(f"/proc/{child.pid}/schedstat").read_text() for child in multiprocessing.active_children())
    return time.process_time_ns() + sum(int(times.split()[0]) for times in children)


def step(batches: Batches, settings: Settings, check: Check, network: ResNet | None) -> None:
    with marked("next_batch"):
        images, files = next(batches)
    if network is None:
        check.add(images.cpu(), files)
        return
    with marked("transfer"):
        for _ in range(settings.uploads):
            uploaded = images.to(DEVICE, non_blocking=True)
        files = files.to(DEVICE, non_blocking=True)
    with marked("training"):
        check.add(uploaded, files)
        if not math.isfinite(network.train_on(normalised(uploaded), files % COLOURS)):
            raise RuntimeError("the loss is not finite")


def measure(run: str, paths: list[Path], network: ResNet | None, arguments: argparse.Namespace) -> dict[str, object]:
    settings = Settings.parse(run)
    check = Check(len(paths), DEVICE if network else "cpu")
    # Enough to use up what the loader made while it started, and to fill a cache.
    warmup = max(settings.workers * settings.jobs * settings.prefetch, math.ceil(len(paths) / arguments.batch))
    loader = importlib.import_module(f"images.{settings.loader}_loader")
    with loader.open_loader(paths, settings, arguments.batch) as batches:
        for _ in range(warmup):
            step(batches, settings, check, network)
        clock = time.perf_counter_ns if network else cpu_ns
        with marked("timed"), marked(run):
            ends = [clock()]
            for _ in range(arguments.steps):
                with marked("step"):
                    step(batches, settings, check, network)
                ends.append(clock())
    check.confirm()
    times = [round((end - start) / 1e6, 3) for start, end in itertools.pairwise(ends)]
    if network is None:
        return {"run": run, "batch": arguments.batch, "batch_cpu_ms": times}
    return {"run": run, "batch": arguments.batch, "ms": (ends[-1] - ends[0]) / 1e6, "step_ms": times}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, fromfile_prefix_chars="@"
    )
    parser.add_argument(
        "runs", nargs="*", metavar="RUN", default=["loader=pytorch"], help="or @FILE, with one on each line"
    )
    parser.add_argument(
        "--network",
        choices=["resnet18", "resnet50", "none"],
        default="resnet50",
        help="with none, the loader runs alone and its CPU time is given (default: %(default)s)",
    )
    parser.add_argument("--batch", type=int, default=64, help="images per step (default: %(default)s)")
    parser.add_argument("--steps", type=int, default=36, help="timed steps (default: %(default)s)")
    parser.add_argument("--files", type=int, default=512, help="in the data set (default: %(default)s)")
    parser.add_argument("--data", type=Path, help="keep the files in this folder, and not in a temporary one")
    arguments = parser.parse_args()
    if min(arguments.batch, arguments.steps, arguments.files) < 1:
        parser.error("--batch, --steps and --files must be positive")
    for run in arguments.runs:
        try:
            Settings.parse(run)
        except ValueError as error:
            parser.error(f"{run}: {error}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    torch.manual_seed(0)
    torch.set_num_threads(1)  # As torchrun does, so that the trainer leaves the cores to the loader.
    failed = False
    with tempfile.TemporaryDirectory() as temporary:
        try:
            paths = make_files(arguments.data or Path(temporary), arguments.files)
        except OSError as error:
            sys.exit(f"failed: {error}; give --data a folder that can be written")
        network = None if arguments.network == "none" else ResNet(arguments.network, DEVICE)
        for run in arguments.runs:
            try:
                print(json.dumps(measure(run, paths, network, arguments) | {"device": DEVICE}), flush=True)
            except (ImportError, OSError, RuntimeError) as error:
                remedy = (
                    "; calibrate/workloads/README.md says what to install" if isinstance(error, ImportError) else ""
                )
                print(f"failed: {run}: {error}{remedy}", file=sys.stderr)
                failed = True
    sys.exit(int(failed))


if __name__ == "__main__":
    main()

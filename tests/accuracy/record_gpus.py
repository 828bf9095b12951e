#!/usr/bin/env python3
"""Traces programs of gpu_programs.py with shapes, and times each seven times without a profiler.

usage: record_gpus.py FOLDER GPU SET...
A SET is PAIRS, SECOND_PAIRS, BLIND_PAIRS, GENERATIONS or DATA_PARALLEL.
It writes NAME.GPU.json.gz, and adds a line to runs.jsonl.
A program of DATA_PARALLEL is also timed under DistributedDataParallel with one rank, which reports its buckets.
"""

import fcntl
import gc
import json
import multiprocessing
import sys
import time
from pathlib import Path

import gpu_programs
import torch

RUNS = 7
WARM_UPS = 4


def timed(work):
    start = time.perf_counter()
    work()
    torch.cuda.synchronize()
    return round(1e3 * (time.perf_counter() - start), 3)


def times(work):
    return [timed(work) for _ in range(WARM_UPS + RUNS)][WARM_UPS:]


def trace(work, path):
    for _ in range(2):  # the first pays for starting CUPTI
        with torch.profiler.profile(record_shapes=True) as profile:
            timed(work)
    profile.export_chrome_trace(str(path))


def under_ddp(program, plain):
    torch.distributed.init_process_group("nccl", store=torch.distributed.HashStore(), rank=0, world_size=1)
    wrapped = []

    def wrap(model):
        wrapped.append(torch.nn.parallel.DistributedDataParallel(model))
        return wrapped[0]

    work = program(wrap)
    times(work)
    # The two alternate, since the host's speed drifts.
    pairs = [(timed(plain), timed(work)) for _ in range(3 * RUNS)]
    buckets = wrapped[0]._get_ddp_logging_data()["rebuilt_bucket_sizes"]
    return work, {
        "runs_ms": [pair[0] for pair in pairs],
        "ddp_runs_ms": [pair[1] for pair in pairs],
        "bucket_bytes": [int(size) for size in buckets.split(",")],
    }


def measure(program, folder, gpu):
    name = program.__name__
    is_parallel = program in gpu_programs.DATA_PARALLEL
    work = program(lambda model: model) if is_parallel else program()
    result = {"program": name, "gpu": gpu, "runs_ms": times(work)}
    if is_parallel:
        parallel, measured = under_ddp(program, work)
        result |= measured
        trace(parallel, folder / f"{name}.ddp.{gpu}.json.gz")
    trace(work, folder / f"{name}.{gpu}.json.gz")
    return result


def record(program, folder, gpu):
    """The programs start together, and take turns on the GPU."""
    torch.zeros(1, device="cuda")
    if "gpt" in program.__name__:
        gpu_programs.gpt(1, 64)  # its imports take seconds
    with (folder / "runs.jsonl").open("a") as runs:
        fcntl.flock(runs, fcntl.LOCK_EX)
        print(json.dumps(measure(program, folder, gpu)), file=runs, flush=True)
        gc.collect()
        torch.cuda.empty_cache()


def main():
    folder, gpu = Path(sys.argv[1]), sys.argv[2]
    folder.mkdir(parents=True, exist_ok=True)
    programs = [program for name in sys.argv[3:] for program in getattr(gpu_programs, name)]
    children = [
        multiprocessing.get_context("spawn").Process(target=record, args=(one, folder, gpu)) for one in programs
    ]
    for child in children:
        child.start()
    for child in children:
        child.join()
    return int(any(child.exitcode for child in children))


if __name__ == "__main__":
    sys.exit(main())

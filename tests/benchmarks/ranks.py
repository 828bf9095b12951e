#!/usr/bin/env python3
"""Times the replay of 1,024 ranks with 10,000 operations each, and of an eighth as many.

The job has nodes of eight GPUs. In each step a rank uploads a batch, runs layers that end with an all-reduce on its
node, and sums its gradients with its like on the other nodes. The traces are kept in FOLDER for the next run. Exits
with 1 if a target is missed.
"""

import argparse
import json
import random
import shutil
import sys
from pathlib import Path

from reading import run

sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))
from jobs import Job

NODE = 8
NODES = (16, 128)
OPERATIONS = 10_000
TARGET_SECONDS = 30
TARGET_GIB = 4
COMMANDS = {
    "analyze": ["analyze"],
    "one what-if": ["predict", "--to", "dgx-h100", "--quick"],
    "with its range": ["predict", "--to", "dgx-h100"],
}


def one_node() -> Job:
    dice = random.Random(1)
    job = Job(NODE)
    while len(job.events[0]) < OPERATIONS:
        job.upload(8 << 20, 400)
        for _ in range(8):
            for rank in list(job.ranks) * 10:
                job.compute(dice.randint(90, 110), [rank])
            job.collective("allreduce", 32 << 20, 350)
        job.collective("allreduce", 64 << 20, 7000)
        job.sync()
    return job


def template(job: Job, local: int) -> str:
    """With GROUP0 and GROUP1 for the ranks of its two groups. Kernels with a shape share the GPU, and cost more."""
    for event in job.events[local]:
        arguments = event["args"]
        if event["name"] == "gemm":
            arguments |= {"grid": [432, 1, 1], "block": [256, 1, 1]}
        elif "Group size" in arguments:
            group = "GROUP0" if arguments["In msg nelems"] == 32 << 20 else "GROUP1"
            arguments |= {"Group size": group + "SIZE", "Process Group Name": group, "Process Group Ranks": group}
    return json.dumps(job.events[local])


def write_traces(folder: Path, nodes: int) -> None:
    """Every node does as the first, up to a few microseconds later."""
    job = one_node()
    templates = [template(job, local) for local in job.ranks]
    folder.mkdir(parents=True)
    for rank in range(nodes * NODE):
        first, local = rank - rank % NODE, rank % NODE
        events = templates[local]
        for index, group in enumerate((range(first, first + NODE), range(local, nodes * NODE, NODE))):
            events = events.replace(f'"GROUP{index}SIZE"', str(len(group)))
            events = events.replace(f"GROUP{index}", f"[{group[0]}, {group[1]}, ..., {group[-1]}]")
        head = {
            "distributedInfo": {"rank": rank, "world_size": nodes * NODE},
            "deviceProperties": [{"id": local, "numSms": 108, "maxThreadsPerMultiprocessor": 2048}],
            "baseTimeNanoseconds": 10**9 + 5 * first,
        }
        (folder / f"{rank}.json").write_text(f'{json.dumps(head)[:-1]}, "traceEvents": {events}}}')


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="needs 2 GB")
    parser.add_argument("--linkcast", default=Path(__file__).resolve().parents[2] / "build/bin/linkcast")
    options = parser.parse_args()
    missed = False
    print(f"{'Ranks':>6}  {'Command':16}{'Clock':>9}{'CPU':>9}{'Memory':>10}{'Over an eighth':>16}")
    seconds = {}
    for nodes in NODES:
        trace = options.folder / f"{nodes * NODE}.lct"
        if not trace.exists():
            write_traces(options.folder / "json", nodes)
            run(options.linkcast, "convert", options.folder / "json", "-o", trace)
            shutil.rmtree(options.folder / "json")
        for name, (verb, *rest) in COMMANDS.items():
            done = run(options.linkcast, verb, trace, "--from", "dgx-a100", *rest, "--json")
            if verb == "analyze" and (ranks := json.loads(done.output)["ranks"])["matched"] != ranks["collectives"]:
                sys.exit(f"{trace}: not all collectives were matched")
            growth = done.cpu_seconds / seconds.setdefault(name, done.cpu_seconds)
            gib = done.peak_bytes / 2**30
            verdict = "   MISSED" if done.cpu_seconds >= TARGET_SECONDS or gib >= TARGET_GIB else ""
            missed |= bool(verdict)
            times = f"{done.seconds:7.1f} s{done.cpu_seconds:7.1f} s"
            print(f"{nodes * NODE:6}  {name:16}{times}{gib:6.2f} GiB{growth:16.1f}{verdict}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())

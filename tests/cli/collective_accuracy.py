"""Fits collectives to a part of the published NCCL sweeps, and scores them on the rest.

Run as a script, with LINKCAST and LINKCAST_SHARED set, it prints the errors.
"""

import csv
import json
import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from harness import PROGRAM, SHARED
from tool_outputs import nccl_sweep

MACHINES = {
    "dgx-a100": ("a100_sxm_nccl2.27.3", "NVIDIA A100-SXM4-80GB"),
    "dgx-h100": ("h100_sxm_nccl2.29.2", "NVIDIA H100 80GB HBM3"),
    "dgx-b200": ("b200_sxm_nccl2.29.2", "NVIDIA B200"),
    "gb200": ("gb200_nccl2.29.2", "NVIDIA GB200"),
    "pcie5-8gpu": ("rtx_pro_6000_server_nccl2.29.2", "NVIDIA RTX PRO 6000"),
}
OPERATIONS = ("all_reduce", "all_gather", "reduce_scatter", "all_to_all")


def published(system, keep=lambda gpus, size: True, dtype="half"):
    """As nccl-tests prints it."""
    name, gpu = MACHINES[system]
    tables = defaultdict(dict)
    with open(SHARED / f"links/nccl_sweeps/{name}.csv") as file:
        for row in csv.DictReader(file):
            gpus, size = int(row["gpus"]), int(row["bytes"])
            if row["dtype"] == dtype and keep(gpus, size):
                tables[row["op"], gpus][size] = float(row["time_us"])
    return "".join(nccl_sweep(op, times, gpus, gpu=gpu) for (op, gpus), times in tables.items())


def published_sends(system, gpus_per_node):
    with open(SHARED / f"links/sweeps/nccl_sendrecv_{system[4:]}_dgx.csv") as file:
        rows = [row for row in csv.DictReader(file) if int(row["devices_per_node"]) == gpus_per_node]
    times = {int(row["bytes"]): float(row["median_us"]) for row in rows}
    return nccl_sweep("send", times, gpus_per_node, 2 // gpus_per_node)


def errors(system, tested, fitted_to=None, forget=True):
    """(operation, GPUs, error) for each size of `tested`. With `forget`, the system first loses its shipped fit."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def run(*arguments):
            return subprocess.run([PROGRAM, *arguments], cwd=folder, check=True, stdout=subprocess.PIPE).stdout

        (folder / "box.yaml").write_text(f"format: 1\nextends: {system}\n" + "collectives: none\n" * forget)
        (folder / "tested.txt").write_text(tested)
        if fitted_to:
            (folder / "fitted.txt").write_text(fitted_to)
            run("convert", "fitted.txt", "--base", "box.yaml", "-o", "fit.yaml")
        sweeps = json.loads(run("cost", "fit.yaml" if fitted_to else "box.yaml", "--against", "tested.txt", "--json"))[
            "sweeps"
        ]
    return [(sweep["op"], sweep["gpus"], size["error"]) for sweep in sweeps for size in sweep["sizes"]]


def held_out(system, is_tested):
    return errors(system, published(system, is_tested), published(system, lambda *point: not is_tested(*point)))


def between_sizes(system):
    """Fitted on 512 B, 2 KiB and so on up to 512 MiB."""
    return held_out(system, lambda _, size: size.bit_length() % 2 == 1)


def mean(found, op=None, gpus=None):
    chosen = [abs(error) for o, g, error in found if op in (None, o) and gpus in (None, g)]
    return statistics.mean(chosen) if chosen else None


def print_row(system, *shares):
    print(f"| `{system}` |", " | ".join("-" if share is None else f"{share:.1%}" for share in shares), "|")


def main():
    print("Alternate sizes: all; 2, 4 and 8 GPUs;", ", ".join(OPERATIONS), "; worst")
    for system in MACHINES:
        found = between_sizes(system)
        by_gpus = [mean(found, gpus=gpus) for gpus in (2, 4, 8)]
        worst = max(abs(error) for *_, error in found)
        print_row(system, mean(found), *by_gpus, *(mean(found, op) for op in OPERATIONS), worst)
    print("\n2, 4 and 8 GPUs left out; without any fit; the shipped system; the same on int8")
    for system in MACHINES:
        counts = (2, 4) if system == "gb200" else (2, 4, 8)
        left_out = {count: mean(held_out(system, lambda gpus, _, count=count: gpus == count)) for count in counts}
        shipped = [mean(errors(system, published(system, dtype=dtype), forget=False)) for dtype in ("half", "int8")]
        print_row(system, *map(left_out.get, (2, 4, 8)), mean(errors(system, published(system))), *shipped)
    print("\nSends within a node and between two, on the shipped system")
    for system in ("dgx-a100", "dgx-h100"):
        print_row(system, *(mean(errors(system, published_sends(system, gpus), forget=False)) for gpus in (2, 1)))
    print("\nAn all-reduce on two nodes of another Slingshot cluster: the mean, the worst and the largest size")
    table = (SHARED / "links/nccl_text/gh200_2x4_slingshot_allreduce.txt").read_text()
    found = errors("gh200x4", table, forget=False)
    print_row("gh200x4", mean(found), max((error for *_, error in found), key=abs), found[-1][-1])


if __name__ == "__main__":
    main()

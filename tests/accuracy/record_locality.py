#!/usr/bin/env python3
"""Records tests/gpu/programs/block_orders.cu on a GPU: footprints, and each order's traffic by Nsight Compute."""

import argparse
import csv
import json
import re
import subprocess
from pathlib import Path

from record import write_cases

KERNELS = ("product", "stencil", "sparse")
RUNS = 5
COUNTERS = {"gpu": "dram__bytes_read.sum", "host": "pcie__read_bytes.sum"}
# PCIe's counter includes a header of 12 bytes for each 128 of data.
PAYLOAD_SHARES = {"gpu": 1, "host": 128 / 140}


def run(*command):
    return subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, text=True, check=True, timeout=60).stdout


def bytes_read(program, memory, orders):
    ncu = ["ncu", "--clock-control", "none", "--csv", "--print-units", "base", "--metrics", COUNTERS[memory]]
    rows = csv.DictReader(re.findall(r'^".*', run(*ncu, *program, memory, 1, *orders), re.MULTILINE))
    counts = (row["Metric Value"].replace(",", "") for row in rows if row["Metric Name"] == COUNTERS[memory])
    return [round(PAYLOAD_SHARES[memory] * float(count)) for count in counts]


def cases_of(kernel, scale, args):
    program, stem = [args.program, kernel, scale], args.output / f"{kernel}{scale}"
    run(*program, "record", f"{stem}.json")
    swizzle = Path(f"{stem}.json.swizzle").rename(f"{stem}.swizzle")
    answer = json.loads(run(args.linkcast, "locality", f"{stem}.json", "-o", f"{stem}.best", "--json"))
    orders = {"default": "default", "swizzle": swizzle, "best": f"{stem}.best"}
    for memory in COUNTERS:
        times = list(map(float, re.findall(r"timed: ([\d.]+)", run(*program, memory, RUNS, *orders.values()))))
        for at, (order, read) in enumerate(zip(orders, bytes_read(program, memory, orders.values()), strict=True)):
            case = {"kernel": kernel, "scale": scale, "memory": memory, "order": order, "read_bytes": read}
            yield case | {"runs_ms": times[at :: len(orders)], "chosen": answer["best"]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "linkcast", "program", "output":
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("scales", type=int, nargs="+", help="at 4, each kernel has 128 MiB of input")
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    cases = [case for scale in args.scales for kernel in KERNELS for case in cases_of(kernel, scale, args)]
    write_cases(args.output, cases)
    run("zstd", "-17", "--quiet", "--force", "--rm", *args.output.glob("*[0-9].*"))


if __name__ == "__main__":
    main()

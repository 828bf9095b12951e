#!/usr/bin/env python3
"""Draws the plots of docs/model.md from what `linkcast cost` answers. Needs matplotlib."""

import argparse
import csv
import json
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

KIB, MIB, GIB = 2**10, 2**20, 2**30
SIZES = [2**power for power in range(12, 31)]
ACCESS_SIZES = [2**power for power in range(2, 13)]
DIRECTIONS = {"h2d": "Host to GPU", "d2h": "GPU to host"}
STYLE = {
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "grid.color": "0.9",
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "linkcast",  # so that unchanged figures give unchanged files
    "xtick.minor.size": 0,
    "ytick.minor.size": 0,
}
LINES = {"measured": "-", "published": "-", "assumed": "--"}


@dataclass(frozen=True)
class Pricer:
    program: Path

    def time_ns(self, system: str, op: str, size: int, options: str = "") -> float:
        command = [str(self.program), "cost", system, "--op", op, "--bytes", str(size), *options.split(), "--json"]
        return float(json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["time_ns"])

    def rates(self, system: str, op: str, options: str = "") -> list[float]:
        return [size / self.time_ns(system, op, size, options) for size in SIZES]

    def host_link(self, system: str) -> Any:
        shown = subprocess.run([self.program, "systems", system, "--json"], capture_output=True, check=True).stdout
        return json.loads(shown)["systems"][0]["host_link"]


def size_label(size: int) -> str:
    unit, name = max(pair for pair in ((1, "B"), (KIB, "KiB"), (MIB, "MiB"), (GIB, "GiB")) if pair[0] <= size)
    return f"{size // unit} {name}"


def two_panels(titles: Iterable[str], x_label: str, ticks: list[int]) -> tuple[Figure, list[Axes]]:
    figure, panels = plt.subplots(1, 2, figsize=(9, 3.4), sharey=True, layout="constrained")
    for panel, title in zip(panels, titles, strict=True):
        panel.set(title=title, xlabel=x_label, xscale="log", yscale="log")
        panel.set_xticks(ticks, map(size_label, ticks))
        panel.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
        panel.yaxis.set_minor_formatter("")
        panel.yaxis.set_major_formatter("{x:g}")
    panels[0].set_ylabel("GB/s")
    return figure, list(panels)


def transfer_panels() -> tuple[Figure, list[Axes]]:
    return two_panels(DIRECTIONS.values(), "Size of one transfer", [4 * KIB, 256 * KIB, 16 * MIB, GIB])


def by_system(pricer: Pricer) -> Figure:
    figure, panels = transfer_panels()
    for system in ("gh200", "gb200", "pcie6-x16", "ac922", "h100-pcie5", "pcie4-x16", "pcie3-x16", "pcie3-x8"):
        pinned = pricer.host_link(system)["pinned"]
        for panel, op in zip(panels, DIRECTIONS, strict=True):
            origin = pinned[op]["bandwidth"]["origin"]
            panel.plot(SIZES, pricer.rates(system, op), LINES[origin], label=system)
    return figure


def by_method(pricer: Pricer) -> Figure:
    figure, panels = transfer_panels()
    link = pricer.host_link("h100-pcie5")
    for colour, method in enumerate(["pinned", "pageable", *link["methods"]]):
        for panel, op in zip(panels, DIRECTIONS, strict=True):
            line = LINES[link["methods"].get(method, link["pinned"])[op]["bandwidth"]["origin"]]
            panel.plot(SIZES, pricer.rates("h100-pcie5", op, f"--method {method}"), f"C{colour}{line}", label=method)
    return figure


def against_ac922_sweep(pricer: Pricer, sweep: Path) -> Figure:
    with sweep.open() as file:
        rows = [row for row in csv.DictReader(file) if row["bytes"]]
    times = {(row["benchmark"], row["ids"], int(row["bytes"])): float(row["median_ns"]) for row in rows}
    copies = "NUMA_Memcpy_PinnedToGPU", "NUMA_Memcpy_GPUToPinned"
    series = {
        "pinned": (copies, "0-0", ""),
        "pinned, far socket": (copies, "0-2", "--data-on numa1"),
        "pageable": (("NUMA_Memcpy_HostToGPU", "NUMA_Memcpy_GPUToHost"), "0-0", "--method pageable"),
        "prefetch": (("NUMAUM_Prefetch_HostToGPU", "NUMAUM_Prefetch_GPUToHost"), "0-0", "--method prefetch"),
        "migration": (("NUMAUM_Coherence_HostToGPU", "NUMAUM_Coherence_GPUToHost"), "0-0", "--method migration"),
    }
    figure, panels = transfer_panels()
    for colour, (label, (benchmarks, ids, options)) in enumerate(series.items()):
        for panel, op, benchmark in zip(panels, DIRECTIONS, benchmarks, strict=True):
            # The sweep timed each copy with its launch, which a copy in a queue does not pay.
            is_copy = "Memcpy" in benchmark
            launch = times[benchmark, ids, 256] - pricer.time_ns("ac922", op, 256, options) if is_copy else 0
            model = [pricer.time_ns("ac922", op, size, options) + launch for size in SIZES]
            swept = [times[benchmark, ids, size] for size in SIZES]
            panel.plot(SIZES, [n / time for n, time in zip(SIZES, model, strict=True)], f"C{colour}", label=label)
            panel.plot(SIZES, [n / time for n, time in zip(SIZES, swept, strict=True)], f"C{colour}o", markersize=3)
    return figure


def random_access(pricer: Pricer) -> Figure:
    figure, panels = two_panels(["Reads", "Writes"], "Size of one access", ACCESS_SIZES[::2])
    for colour, system in enumerate(("ac922", "h100-pcie5", "pcie4-x16", "pcie3-x16")):
        for panel, op in zip(panels, DIRECTIONS, strict=True):
            if curve := pricer.host_link(system)["random_access"][op]:
                options = [f"--method zero_copy --access-size {size}" for size in ACCESS_SIZES]
                rates = [GIB / pricer.time_ns(system, op, GIB, option) for option in options]
                line = "-" if curve["points"] else "--"
                panel.plot(ACCESS_SIZES, rates, f"C{colour}{line}", label=system)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("linkcast", type=Path)
    parser.add_argument("shared", type=Path, help="the folder that LINKCAST_SHARED names")
    parser.add_argument("--output", type=Path, default=Path(__file__).resolve().parents[2] / "docs/plots")
    parser.add_argument("--format", choices=["svg", "png"], default="svg")
    options = parser.parse_args()
    options.output.mkdir(exist_ok=True)
    pricer = Pricer(options.linkcast.resolve())
    plt.rcParams.update(STYLE)
    figures = {
        "systems": by_system(pricer),
        "methods": by_method(pricer),
        "ac922": against_ac922_sweep(pricer, options.shared / "links/sweeps/commscope_ac922_nvlink2.csv"),
        "random-access": random_access(pricer),
    }
    for name, figure in figures.items():
        figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center")
        figure.savefig(options.output / f"{name}.{options.format}", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Times every command and every Python call, on each format and on many shapes, small and large.

Each target is a ratio of two measurements of this run: against a peer, an older linkcast, or a tenth of the input.
A row is skipped if what it needs is not given. Exits with 1 if a target is missed. Needs GNU time.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from speed_inputs import FORMATS, SHAPES, TASK_GRAPHS, Inputs, Unavailable

ROOT = Path(__file__).resolve().parents[2]
LINEAR = 15  # times as long for ten times the input; sorting and cache misses take it above ten
GH200 = ("--to", "gh200")
JOB = ("--from", "dgx-a100", "--to", "dgx-h100")
DGX = ("--system", "dgx-h100")
HTA = """
import sys, time
from hta.trace_analysis import TraceAnalysis
started = time.perf_counter()
TraceAnalysis(trace_dir=sys.argv[1]).get_temporal_breakdown(visualize=False)
print(time.perf_counter() - started)
"""


@dataclass
class Timing:
    clock: float
    cpu: float = 0
    peak: int = 0  # bytes
    output: str = ""

    def __str__(self) -> str:
        return f"{self.clock:.2f} s, {self.cpu:.2f} s of CPU, {self.peak / 2**20:.0f} MiB"


@dataclass
class Figure:
    name: str
    value: float
    basis: str
    at_least: float | None = None
    at_most: float | None = None

    def is_missed(self) -> bool:
        return self.value < (self.at_least or 0) or self.value > (self.at_most or self.value)

    def __str__(self) -> str:
        target = f">= {self.at_least}" if self.at_least else f"<= {self.at_most}" if self.at_most else ""
        return f"{self.name:48}{self.value:7.1f}  {target:7}{'MISSED' if self.is_missed() else '':7}{self.basis}"


def children_cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def run(*command: object, rounds: int = 1, threads: int | None = None) -> Timing:
    """Other users of the machine only ever slow a round down, so the quickest counts."""
    environment = os.environ | ({"LINKCAST_THREADS": str(threads)} if threads else {})
    timings = []
    for _ in range(rounds):
        # A child's peak counts its parent's memory at the fork, so the small GNU time is the parent.
        started, before = time.perf_counter(), children_cpu()
        done = subprocess.run(["time", "-f", "%M", *map(str, command)], capture_output=True, text=True, env=environment)
        clock, cpu = time.perf_counter() - started, children_cpu() - before
        if done.returncode > 1:
            sys.exit(f"{' '.join(map(str, command))}\n{done.stderr}")
        timings.append(Timing(clock, cpu, 1024 * int(done.stderr.split()[-1]), done.stdout))
    return min(timings, key=lambda timing: timing.clock)


def growth(name: str, small: Timing, large: Timing) -> Figure:
    """In CPU time, or threads that only the large input keeps busy would hide its growth."""
    return Figure(name, large.cpu / small.cpu, f"{small.cpu:.2f} s of CPU; {large}", at_most=LINEAR)


class Rows:
    """Each method that gives figures is one row, or with its arguments several."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.inputs = Inputs(options.folder, options.linkcast)
        self.linkcast = partial(run, options.linkcast)
        self.scale = 10 if options.long else 1

    def all(self) -> dict[str, Callable[[], Iterator[Figure]]]:
        targets = self.hta, self.ranks, self.widegraph, self.nsight, self.threads, self.cost, self.place, self.memory
        rows = {f"target/{row.__name__}": row for row in (*targets, self.engine, self.sweep)}
        rows |= {f"format/{ending}": partial(self.format, ending) for ending in FORMATS}
        rows |= {f"shape/{shape}": partial(self.shape, shape) for shape in SHAPES}
        rows |= {f"graph/{shape}": partial(self.task_graph, shape) for shape in TASK_GRAPHS}
        rows |= {"format/folder": self.folder, "systems": self.systems, "python": self.python}
        return rows | ({"long/ranks": self.many_ranks, "long/resnet": self.long_trace} if self.options.long else {})

    def given(self, option: str) -> Path:
        if getattr(self.options, option) is None:
            raise Unavailable(f"give --{option.replace('_', '-')}")
        return getattr(self.options, option)

    def against_old(self, name: str, target: float, *arguments: object) -> Figure:
        old, new = run(self.given("old"), *arguments), self.linkcast(*arguments)
        return Figure(f"{name}: times as fast as --old", old.clock / new.clock, f"{old.clock:.1f} s; {new}", target)

    def grown(self, name: str, verb: str, inputs: list[Path], *options: object) -> Figure:
        return growth(name, *(self.linkcast(verb, each, *options) for each in inputs))

    def bytes_per_operation(self, name: str, trace: Path, threads: int | None, *options: str) -> Figure:
        """Beyond what the program takes for a trace of next to nothing."""
        idle, full = (
            self.linkcast("predict", each, *options, threads=threads)
            for each in (self.inputs.trace("plain", 10), trace)
        )
        count = self.inputs.operations(trace)
        return Figure(name, (full.peak - idle.peak) / count, f"{count:,} operations; {full}", at_most=200)

    def hta(self):
        trace = self.inputs.resnet(20)
        ours = self.linkcast("predict", trace, *GH200, rounds=5)
        theirs = run(self.given("hta_python"), "-c", HTA, trace.parent)
        seconds = float(theirs.output.split()[-1])  # without Python's start and imports
        yield Figure("predict, 139 MB: times as fast as HTA", seconds / ours.clock, f"{seconds:.1f} s; {ours}", 40)
        yield Figure("HTA's memory over that", theirs.peak / ours.peak, f"{theirs.peak / 2**20:.0f} MiB", 10)

    def ranks(self):
        job = self.inputs.job(128)
        quick, whole = (self.linkcast("predict", job, *JOB, *option, rounds=3) for option in (["--quick"], []))
        yield Figure("predict, 128 ranks: CPU over --quick", whole.cpu / quick.cpu, f"{quick}; {whole}", at_most=2)
        page = "-o", self.options.folder / "report.html"
        report = self.linkcast("report", job, *JOB, *page, rounds=3)
        yield Figure("report: time over predict --quick", report.clock / quick.clock, str(report), at_most=6)
        report = self.linkcast("report", job, *JOB[:2], *page, rounds=3)
        yield Figure("the same for its four default machines", report.clock / quick.clock, str(report), at_most=6)

    def widegraph(self):
        traces = [self.inputs.trace("widegraph", nodes) for nodes in (2000, 20_000)]
        yield self.grown("predict, a CUDA graph ten times as wide", "predict", traces, *GH200)

    def nsight(self):
        yield self.against_old("advise, 36 MB", 3, "advise", self.inputs.cloverleaf(93))

    def threads(self):
        for shape in ("threads_streams", "threads_devsync"):
            traces = [self.inputs.trace(shape, threads, "sqlite") for threads in (500, 5000)]
            yield self.grown(f"advise, 5,000 threads over 500: {shape}", "advise", traces)

    def cost(self):
        for shape, gpus in ("switch", 500), ("mesh", 80):
            system = self.inputs.system(shape, gpus)
            yield self.against_old(
                f"cost, {shape} of {gpus}", 10, "cost", system, "--op", "all_reduce", "--bytes", "1GiB"
            )

    def place(self):
        yield self.against_old("place, 50,000 tasks", 5, "place", self.inputs.task_graph("layers", 50_000), *DGX)
        yield self.against_old("place, LU on 192 GPUs", 5, "place", "lu", *DGX, "--nodes", 24)

    def memory(self):
        """At about a million operations. A smaller trace may use some tens of MB more, to keep all cores busy."""
        traces = {
            shape: self.inputs.trace(shape, 200_000) for shape in ("plain", "streams", "waits", "loader", "graphs")
        }
        for name, trace in (traces | {"ResNet": self.inputs.resnet(100)}).items():
            yield self.bytes_per_operation(f"bytes per operation: {name}", trace, None, "--bandwidth-scale", "2")

    def engine(self):
        output = run(self.given("engine"), 2).output
        ratio, basis = re.search(r"^([\d.]+) times as fast, (.*)", output, re.MULTILINE).groups()
        yield Figure("the engine: times as fast as SimGrid", float(ratio), basis, 20)

    def sweep(self):
        factors = "bandwidth=8GB/s..900GB/s:10", "extra_latency=0..9us:10", "kernel_speed=0.5..4:10"
        timing = self.linkcast("sweep", self.inputs.trace("plain", 2000), *(f"--vary={factor}" for factor in factors))
        yield Figure("seconds for 1,000 points of 10,000 operations", timing.clock, str(timing), at_most=3)

    def commands(self, traces: list[Path], *options: str):
        out = self.options.folder
        yield self.grown("analyze", "analyze", traces)
        yield self.grown("analyze --list-ranges", "analyze", traces, "--list-ranges")
        yield self.grown("predict --quick", "predict", traces, *options, "--quick")
        yield self.grown("predict", "predict", traces, *options)
        yield self.grown("advise", "advise", traces)
        yield self.grown("sweep", "sweep", traces, "--vary", "bandwidth=8GB/s..900GB/s:10")
        yield self.grown("report", "report", traces, *options, "-o", out / "report.html")
        yield growth("compare", *(self.linkcast("compare", trace, traces[0]) for trace in traces))
        yield self.grown("convert to .lct", "convert", traces, "-o", out / "converted.lct")
        yield self.grown("convert to .pftrace", "convert", traces, "-o", out / "converted.pftrace")

    def format(self, ending: str):
        return self.commands(
            [self.inputs.trace("batches", units * self.scale, ending) for units in (1000, 10_000)], *GH200
        )

    def folder(self):
        """Its sizes are eight times apart, and not ten."""
        traces = [self.inputs.ranks(count) for count in (16, 128)]
        if self.options.long:
            return self.commands(traces, *JOB)
        return iter([self.grown("analyze", "analyze", traces), self.grown("predict", "predict", traces, *JOB)])

    def shape(self, shape: str):
        traces = [self.inputs.trace(shape, units * self.scale) for units in (1000, 10_000)]
        verbs = {"predict": GH200, "analyze": (), "advise": ()}
        if self.options.long:
            verbs |= {"report": (*GH200, "-o", self.options.folder / "report.html")}
        figures = [self.grown(verb, verb, traces, *options) for verb, options in verbs.items()]
        worst = max(figures, key=lambda figure: figure.value)
        yield Figure(f"the worst of {', '.join(verbs)}", worst.value, f"{worst.name}: {worst.basis}", at_most=LINEAR)

    def task_graph(self, shape: str):
        graphs = [self.inputs.task_graph(shape, tasks * self.scale) for tasks in (100, 1000)]
        # By default a smaller graph gets more moves, so that any graph takes seconds.
        options = *DGX, "--moves", 100
        yield self.grown("place", "place", graphs, *options)
        if shape == "layers":
            yield self.grown("analyze", "analyze", graphs, *options)
            yield self.grown("sweep", "sweep", graphs, *options, "--vary", "gpus=4,8")
            yield self.grown("report", "report", graphs, *options, "-o", self.options.folder / "report.html")

    def systems(self):
        systems = [self.inputs.system("switch", gpus) for gpus in (8, 80)]
        yield self.grown("systems", "systems", systems)
        yield self.grown("cost", "cost", systems, "--op", "all_reduce", "--bytes", "1GiB")
        yield self.grown("report", "report", systems, "-o", self.options.folder / "report.html")
        timing = self.linkcast("convert", self.inputs.nvbandwidth(), "-o", self.options.folder / "imported.yaml")
        yield Figure("seconds to convert nvbandwidth's output", timing.clock, str(timing))

    def python(self):
        def calls(size):
            inputs = self.inputs.trace("batches", 1000 * size), self.inputs.task_graph("layers", 50 * size)
            script = Path(__file__).with_name("speed_calls.py")
            timing = run(self.given("python"), script, *inputs, self.inputs.nvbandwidth(), self.options.folder)
            return json.loads(timing.output)

        small, large = calls(self.scale), calls(10 * self.scale)
        for call, seconds in large.items():
            # Under 10 ms, a call's time is mostly noise.
            ratio = seconds / max(small[call], 0.01)
            yield Figure(call, ratio, f"{small[call]:.3f} s; {seconds:.3f} s", at_most=LINEAR)

    def many_ranks(self):
        job = self.inputs.job(1024)
        yield self.against_old("predict, 1,024 ranks", 4, "predict", job, *JOB)
        one, every = (self.linkcast("predict", job, *JOB, threads=threads) for threads in (1, None))
        cores = len(os.sched_getaffinity(0))
        yield Figure(f"times as fast on {cores} cores as on one", one.clock / every.clock, f"{one}; {every}")

    def long_trace(self):
        traces = [self.inputs.resnet(tiles) for tiles in (20, 200)]
        yield self.grown("predict, 1.4 GB over 139 MB", "predict", traces, *GH200)
        yield self.bytes_per_operation("bytes per operation", traces[1], None, *GH200)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="keeps the inputs: 2 GB, or with --long 8 GB")
    parser.add_argument("--linkcast", type=Path, default=ROOT / "build/bin/linkcast")
    parser.add_argument("--old", type=Path, help="an older linkcast, to compare with")
    parser.add_argument("--hta-python", type=Path, help="a Python that has HolisticTraceAnalysis")
    parser.add_argument("--python", type=Path, help="a Python that can import linkcast")
    parser.add_argument("--engine", type=Path, help="build/tests/bin/engine_speed, which needs SimGrid")
    parser.add_argument("--only", metavar="REGEX", default="", help="the rows to run, such as 'hta|shape/'")
    parser.add_argument("--long", action="store_true", help="ten times the sizes, and the rows long/")
    parser.add_argument("--list", action="store_true", help="name the rows, and run none")
    options = parser.parse_args()
    rows = {name: row for name, row in Rows(options).all().items() if re.search(options.only, name)}
    if not rows:
        parser.error(f"no row matches {options.only}; --list names them")
    if options.list:
        print(*rows, sep="\n")
        return 0
    print("A figure with no other unit is the CPU time for ten times the input, over that for the input.\n")
    missed = False
    for name, row in rows.items():
        try:
            for figure in row():
                print(f"{name:22}{figure}", flush=True)
                missed |= figure.is_missed()
        except Unavailable as reason:
            print(f"{name:22}skipped: {reason}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())

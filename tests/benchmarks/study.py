#!/usr/bin/env python3
"""Makes the operators' tables and plots of docs/study.md.

`record` needs a GPU, and adds its runs to the folder in which accuracy.py left the operators' captures. `report` needs
only that folder, and matplotlib for a plot.
"""

import argparse
import csv
import json
import re
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from accuracy import OPERATORS, ROOT, run

METHODS = {
    "pinned": "pinned_copy",
    "zero_copy": "zero_copy",
    "pageable": "pageable_copy",
    "staged": "staged_copy",
    "pin_on_the_fly": "dynamic_pinning",
    "prefetch": "um_prefetch",
    "migration": "um_migration",
    "coherent": "coherence",
}  # With their names in the table of Lutz et al.
MANAGED = ("prefetch", "migration")
IN_ARRAYFIRE = ("q6", "select")
CACHED = [name for name in OPERATORS if name != "sort"]
CACHED_PERCENTS = (50, 90)
RUNS = "runs"  # the folder in OUT, since accuracy.py has a join.pinned too
TUPLE_BYTES = 16
UNSUPPORTED = 3  # the exit status for a method that the machine lacks
LINKS = ["pcie3-x16", "pcie4-x16", "ac922", "gh200"]


def recordings(build):
    """Each run's name and options, and whether it is captured. Managed tables stay under 1 GiB."""
    for method in METHODS:
        size = "--scale-factor 10" if method in MANAGED else "--passes 4"
        yield f"q6.{method}", f"q6 --method {method} {size}", False
    for method in METHODS:
        share = 1 / 4 if method in ("pinned", "zero_copy") else 1 / 64 if method in MANAGED else 1 / 16
        yield f"join.{method}", f"join --method {method} --join-scale {share}", True
    for place, budget in {"gpu": "4GiB", "hybrid": "128MiB", "host": "4GiB"}.items():
        yield f"join.table_{place}", f"join --hash-table {place} --gpu-memory {budget}", False
    for name in IN_ARRAYFIRE if (build / "bin/linkcast-arrayfire").exists() else ():
        yield f"{name}.arrayfire", f"{name} --passes {OPERATORS[name]}", True
    for name in CACHED:
        for percent in (0, *CACHED_PERCENTS):
            yield f"{name}.cached_{percent}", f"{name} --passes {OPERATORS[name]} --gpu-cache {percent}%", percent == 0


def larger_than_the_gpu():
    """Q6 over 96 GB, and the capture at a tenth of that from which it is predicted."""
    yield "q6.small", "q6 --scale-factor 100", True
    yield "q6.large", "q6 --scale-factor 1000", False


def record(arguments):
    (folder := arguments.out / RUNS).mkdir(exist_ok=True)
    failed = False
    for name, options, captured in larger_than_the_gpu() if arguments.large else recordings(arguments.build):
        (folder / f"{name}.txt").unlink(missing_ok=True)
        program = "arrayfire" if name.endswith(".arrayfire") else "operators"
        command = [arguments.build / f"bin/linkcast-{program}", *options.split()]
        if captured:
            capture = ["capture", "--range", "timed", "-o", folder / f"{name}.lct", "--"]
            command = [arguments.build / "bin/linkcast", *capture, *command]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600)
        if done.returncode == 0:
            (folder / f"{name}.txt").write_text(done.stdout)
        failed |= done.returncode != 0 and not (done.returncode == UNSUPPORTED and name.endswith("coherent"))
        print(name, (done.stdout or done.stderr).strip(), flush=True)
    return int(failed)


@dataclass(frozen=True)
class Results:
    program: Path
    folder: Path
    system: str

    def answer(self, verb, capture, *options):
        common = ["--range", "timed", "--from", self.system, "--json"]
        return json.loads(run([self.program, verb, self.folder / f"{capture}.lct", *common, *options]))

    def printed(self, name, unit):
        """A figure from the program's own line, or None if the machine refused the run."""
        file = self.folder / RUNS / f"{name}.txt"
        return float(re.findall(rf"([\d.]+) {unit}", file.read_text())[0]) if file.exists() else None

    def link_rate(self):
        return json.loads(run([self.program, "systems", self.system, "--json"]))["systems"][0]["h2d"][
            "bytes_per_second"
        ]


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |")
    print()


def validation_table(results):
    cases = {"0.5": "Half the link", "2": "From half to native", "pinned": "Pageable to pinned"}
    rows, errors = [], {case: [] for case in cases}
    for name in OPERATORS:
        rows.append([f"`{name}`"])
        for case in cases:
            file = results.folder / f"{name}.{case}.json"
            if file.exists():
                errors[case].append(json.loads(file.read_text())["error"])
            rows[-1].append(f"{errors[case][-1]:+.1%}" if file.exists() else "-")
    for label, summary in (("Mean size", statistics.mean), ("Worst", max)):
        rows.append([label, *(f"{summary(map(abs, each)):.1%}" for each in errors.values())])
    print_table(["Operator", *cases.values()], rows)


def large_scan(results):
    measured = results.printed("q6.large", "ms")
    predicted = results.answer("predict", f"{RUNS}/q6.small", "--data-scale", "10")["predicted_ns"] / 1e6
    row = [f"{predicted:.0f} ms", f"{measured:.0f} ms", f"{predicted / measured - 1:+.1%}"]
    print_table(["Q6 at scale factor 1000, predicted", "Measured", "Error"], [row])


def cache_table(results):
    rows = []
    for name in CACHED:
        times = {percent: results.printed(f"{name}.cached_{percent}", "ms") for percent in CACHED_PERCENTS}
        if not results.printed(f"{name}.cached_0", "ms") or None in times.values():
            continue
        rows.append(row := [f"`{name}`"])
        for percent, measured in times.items():
            prediction = results.answer("predict", f"{RUNS}/{name}.cached_0", "--gpu-cache", f"{percent}%")
            row += [f"{measured:.1f} ms", f"{prediction['predicted_ns'] / 1e6 / measured - 1:+.1%}"]
    print_table(["Operator", *(word for percent in CACHED_PERCENTS for word in (f"{percent}% cached", "Error"))], rows)


def operator_table(results, captures, analyses, times):
    rows = []
    for name, analysis in analyses.items():
        span, on_c2c = analysis["span_ns"], results.answer("analyze", captures[name], "--to", "gh200")["verdict"]
        uploads = next(link for link in analysis["links"] if link["from"] == "host")
        passes_over_input = 2 if name == "sort" else 1
        rows.append(
            [
                f"`{name}`",
                f"{analysis['h2d_bytes'] / passes_over_input / span:.1f} GB/s",
                f"{1 - analysis['compute_ns'] / span:.0%}",
                f"{analysis['breakdown']['overlap']:.0%}",
                f"{uploads['use_of_peak']:.0%}",
                f"{times[name]['pcie3-x16'] / times[name]['gh200']:.1f}x",
                f"{analysis['verdict']['bound_by']}, {on_c2c['bound_by']}",
            ]
        )
    header = ["Operator", "Throughput", "GPU idle", "Overlap", "Link use", "PCIe 3 to C2C", "Bound by, here and on C2C"]
    print_table(header, rows)


def method_table(results):
    rows, link_rate = [], results.link_rate() / 1e9
    for method in METHODS:
        rates = [results.printed(f"{name}.{method}", "GB/s") for name in ("q6", "join")]
        rows.append([f"`{method}`", *(f"{rate:.1f} GB/s, {rate / link_rate:.0%}" if rate else "-" for rate in rates)])
    print_table(["Method", "Q6", "Join"], rows)
    rates = {place: results.printed(f"join.table_{place}", "GB/s") for place in ("gpu", "hybrid", "host")}
    rows = [[f"`{place}`", f"{rate / TUPLE_BYTES:.2f}"] for place, rate in rates.items() if rate]
    print_table(["Hash table", "G tuples/s"], rows)


def outside_check(results, shared):
    with (shared / "links/papers/lutz_sigmod2020.csv").open() as file:
        published = {
            (row["series"], row["case"]): row["value"] for row in csv.DictReader(file) if row["figure"] == "12"
        }
    rows = []
    for method, case in METHODS.items():
        # A machine that cannot record the coherent method predicts it from the same kernels' reads of pinned memory.
        name, options = ("join.zero_copy", ["--method", method]) if method == "coherent" else (f"join.{method}", [])
        if (size := results.printed(name, "bytes")) is None:
            continue
        rows.append([f"`{method}`"])
        for system, series in (("pcie3-x16", "pcie3_A"), ("ac922", "nvlink2_A")):
            if (series, case) not in published:
                rows[-1] += ["-"] * 3
                continue
            time = results.answer("predict", f"{RUNS}/{name}", "--to", system, *options)["predicted_ns"]
            predicted = size / TUPLE_BYTES / time
            truth = float(published[series, case])
            rows[-1] += [f"{predicted:.2f}", f"{truth:.2f}", f"{predicted / truth - 1:+.0%}"]
    print_table(["Method", "PCIe 3", "Published", "Error", "NVLink 2", "Published", "Error"], rows)


def draw(analyses, times, file):
    import matplotlib.pyplot as plt
    from plots import STYLE

    plt.rcParams.update(STYLE | {"axes.axisbelow": True})
    size = (9, 1.6 + 0.22 * len(analyses))
    figure, (shares, gains) = plt.subplots(1, 2, figsize=size, sharey=True, layout="constrained")
    names = list(analyses)
    parts = {
        "compute_only_ns": ("Compute alone", "#08519c"),
        "hidden_transfer_ns": ("Compute, hiding a transfer", "#6baed6"),
        "exposed_transfer_ns": ("Exposed transfer", "#fdae6b"),
        "idle_ns": ("Neither", "0.7"),
    }
    starts = [0.0] * len(names)
    for field, (label, colour) in parts.items():
        widths = [100 * analysis["breakdown"][field] / analysis["span_ns"] for analysis in analyses.values()]
        shares.barh(names, widths, left=starts, label=label, color=colour)
        starts = [start + width for start, width in zip(starts, widths, strict=True)]
    shares.set(title="Measured on PCIe 5", xlabel="Share of the run, %", xlim=(0, 100))
    shares.invert_yaxis()
    for link, marker in zip(LINKS[1:], "s^o", strict=True):
        gains.plot([times[name][LINKS[0]] / times[name][link] for name in names], names, marker, label=link)
    gains.set(title="Simulated", xlabel=f"Speed-up over {LINKS[0]}", xlim=(0, 1.05 * gains.get_xlim()[1]))
    figure.legend(loc="outside lower center", ncols=4)
    figure.savefig(file, metadata={"Date": None} | ({"Creator": None} if file.suffix == ".svg" else {}))


def report(arguments):
    results = Results(arguments.build / "bin/linkcast", arguments.out, arguments.system)
    wanted = {name: f"{name}.0.5" for name in OPERATORS}
    wanted |= {f"{name} in ArrayFire": f"{RUNS}/{name}.arrayfire" for name in IN_ARRAYFIRE}
    captures = {name: capture for name, capture in wanted.items() if (arguments.out / f"{capture}.lct").exists()}
    analyses = {name: results.answer("analyze", capture) for name, capture in captures.items()}
    times = {
        name: {link: results.answer("predict", capture, "--to", link)["predicted_ns"] for link in LINKS}
        for name, capture in captures.items()
    }
    operator_table(results, captures, analyses, times)
    if any(arguments.out.glob("*.json")):
        validation_table(results)
    if results.printed("q6.large", "ms"):
        large_scan(results)
    cache_table(results)
    method_table(results)
    if arguments.shared:
        outside_check(results, arguments.shared)
    if arguments.plot:
        draw(analyses, times, arguments.plot)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("out", type=Path)
    common.add_argument("--build", type=Path, default=ROOT / "build")
    verbs = parser.add_subparsers(required=True)
    recording = verbs.add_parser("record", parents=[common])
    recording.add_argument("--large", action="store_true", help="only Q6 over more data than the GPU holds")
    recording.set_defaults(verb=record)
    reporting = verbs.add_parser("report", parents=[common])
    reporting.add_argument("--system", required=True, help="the recording machine, from linkcast calibrate")
    reporting.add_argument("--shared", type=Path, help="the folder that LINKCAST_SHARED names, for the outside check")
    reporting.add_argument("--plot", type=Path, help="the picture to write, as for docs/plots/operators.svg")
    reporting.set_defaults(verb=report)
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    return arguments.verb(arguments)


if __name__ == "__main__":
    sys.exit(main())

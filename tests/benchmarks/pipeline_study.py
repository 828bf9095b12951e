#!/usr/bin/env python3
"""Makes the loaders' table and plot of docs/study.md from what pipeline.py left in OUT. A plot needs matplotlib."""

import argparse
from pathlib import Path

from pipeline import COORDL, DALI, FEW, FLOATS, MANY, NVJPEG, TF_DATA
from reruns import answer, by_run
from study import LINKS, draw, print_table

# By label: the capture, and the run in it.
ROWS = {
    "DataLoader, 4 workers": ("pipeline", FEW),
    "DataLoader, 12": ("pipeline", MANY),
    "DataLoader, 12, floats": ("pipeline", FLOATS),
    "DataLoader, 12, floats, unpinned": ("pipeline", f"{FLOATS},pin=0"),
    "CoorDL's ideas, 4, from the drive": ("pipeline", COORDL),
    "DALI, 4": ("frameworks", f"{DALI},{FEW}"),
    "DALI, 12": ("frameworks", f"{DALI},{MANY}"),
    "DALI, 4, nvJPEG": ("frameworks", NVJPEG),
    "tf.data, 4": ("frameworks", f"{TF_DATA},{FEW}"),
    "tf.data, 12": ("frameworks", f"{TF_DATA},{MANY}"),
}


def describe_stalls(stalls):
    if not stalls or stalls["fetch_ns"] is None:
        return "-"
    return ", ".join(f"{stalls[f'{of}_ns'] / stalls['run_ns']:.0%}" for of in ("fetch", "preparation", "transfer"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--linkcast", default="linkcast")
    parser.add_argument("--system", required=True, help="the recording machine, from linkcast calibrate")
    parser.add_argument("--plot", type=Path, help="the picture to write, as for docs/plots/loaders.svg")
    arguments = parser.parse_args()
    batch, steps = (by_run(arguments.out / "traced.jsonl", field) for field in ("batch", "step_ms"))
    table, analyses, times = [], {}, {}
    for label, (capture, run) in ROWS.items():
        if run not in steps:
            continue
        options = [arguments.out / f"{capture}.lct", "--range", run, "--from", arguments.system]
        analysis = analyses[label] = answer([arguments.linkcast, "analyze", *options])
        elsewhere = {link: answer([arguments.linkcast, "analyze", *options, "--to", link]) for link in LINKS}
        times[label] = {link: there["verdict"]["time_ns"] for link, there in elsewhere.items()}
        span = analysis["span_ns"]
        uploads = next(link for link in analysis["links"] if link["from"] == "host")
        table.append(
            [
                label,
                f"{batch[run][0] * len(steps[run][0]) / span * 1e9:.0f}",
                f"{1 - analysis['compute_ns'] / span:.0%}",
                f"{analysis['breakdown']['overlap']:.0%}",
                f"{uploads['use_of_peak']:.1%}",
                describe_stalls(analysis["data_stalls"]),
                f"{times[label]['pcie3-x16'] / times[label]['gh200']:.2f}x",
                analysis["verdict"]["bound_by"],
            ]
        )
    header = ["Loader", "Images/s", "GPU idle", "Overlap", "Link use", "Stalls", "PCIe 3 to C2C", "Bound by"]
    print_table(header, table)
    if arguments.plot:
        draw(analyses, times, arguments.plot)


if __name__ == "__main__":
    main()

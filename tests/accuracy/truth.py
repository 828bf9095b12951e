#!/usr/bin/env python3
"""Turns what the recorders wrote for a set into truth.json: each question, with the runs that answer it."""

import argparse
import collections
import json
import re
import subprocess
import sys
from pathlib import Path

import record_loader
import record_loader_programs
from record import HERE, plan_of, write_cases

# Under this share of the copied bytes, pageable copies are a program's scalars and labels, and not its data.
PAGEABLE_SHARE = 0.01
# Copies that gain under this share of the time that their repeats should add are mostly ones validate cannot repeat.
LEAST_SLOWED_SHARE = 1 / 3


def totals_of(linkcast, trace):
    done = subprocess.run([linkcast, "analyze", trace, "--json"], capture_output=True, check=True)
    return json.loads(done.stdout)


def copy_slowdown(native, slowed):
    """Of the direction with more bytes. The other's time may be mostly page faults, which are not repeated."""
    direction = max("h2d", "d2h", key=lambda direction: native[f"{direction}_bytes"])
    return slowed[f"{direction}_busy_ns"] / native[f"{direction}_busy_ns"]


def copied_memory(totals):
    pageable = totals["h2d_pageable_bytes"] + totals["d2h_pageable_bytes"]
    return "pageable" if pageable > PAGEABLE_SHARE * (totals["h2d_bytes"] + totals["d2h_bytes"]) else "pinned"


def write_slowed_system(system, repeats):
    """Writes the system whose pinned and pageable copies alike take `repeats` times as long, and returns its name."""
    slowed = system.with_suffix(f".slowed{repeats}.yaml")
    rate = re.compile(r"(?<=bandwidth: \{value: )[\d.]+")
    slowed.write_text(rate.sub(lambda match: f"{float(match[0]) / repeats:g}", system.read_text()))
    return slowed.name


def link_change(system, memory, recorded_repeats, rerun_repeats):
    """The options that ask what the repeats did. --bandwidth-scale alone would leave pageable staging as it is."""
    if memory == "pinned":
        return ["--from", f"../{system.name}", "--bandwidth-scale", f"{recorded_repeats / rerun_repeats:g}"]
    source, target = (
        system.name if repeats == 1 else write_slowed_system(system, repeats)
        for repeats in (recorded_repeats, rerun_repeats)
    )
    return ["--from", f"../{source}", "--to", f"../{target}"]


def case_of(entry, kind, recorder, args, runs_ms, unchanged_runs_ms, **change):
    return {
        "program": entry["program"],
        "kind": kind,
        "recorder": recorder,
        "gpu": entry["gpu"],
        **({"system": f"../{entry['system']}"} if entry["system"] else {}),
        "args": ["predict", *args],
        **change,
        "runs_ms": runs_ms,
        "unchanged_runs_ms": unchanged_runs_ms,
    }


def runs_of(entry):
    runs = collections.defaultdict(list)
    for turn in entry["turns"]:
        runs[turn["variant"]] += turn["runs_ms"]
    return dict(runs)


def factor_of(variant):
    """How many times as long the copies take: 4 in `slowed4`, and 1 in `native`."""
    match = re.fullmatch(r"slowed(\d+)", variant)
    return int(match[1]) if match else 1


def recordings_of(name, runs, folder, linkcast):
    """The recorder, the trace and the link's variant of each recording, and the memory that the program copies."""
    links = [variant.removeprefix("capture.") for variant in runs if variant.startswith("capture.")]
    if "capture" not in runs or not links:
        sys.exit(f"{name} lacks a capture; remove its line from runs.jsonl and record it again")
    native = totals_of(linkcast, folder / f"{name}.lct")
    recordings = [("capture", [f"{name}.lct"], "native")]
    for link in (link for link in links if factor_of(link) > 1):
        if not (trace := folder / f"{name}.{link}.lct").exists():
            print(f"{trace.name} is left out, and its cases with it", file=sys.stderr)
            continue
        if copy_slowdown(native, totals_of(linkcast, trace)) - 1 < LEAST_SLOWED_SHARE * (factor_of(link) - 1):
            sys.exit(f"{name}: its copies were not slowed; a program needs copies of 64 KiB or more")
        recordings.append(("capture", [trace.name], link))
    if "capture.pinned" in runs:
        recordings.append(("capture", [f"{name}.pinned.lct"], "pinned"))
    if "profile" in runs:
        recordings.append(("pytorch", [f"{name}.json.zst", "--range", "timed"], "native"))
    return recordings, copied_memory(native)


def link_cases(entry, folder, linkcast):
    name, system, runs = entry["program"], folder.parent / entry["system"], runs_of(entry)
    script = next(HERE.glob(f"programs/*/{name}.py"), None)
    plan = plan_of(script) if script else {"pinning": "--pinned"}
    recordings, memory = recordings_of(name, runs, folder, linkcast)
    slower_links = sorted((variant for variant in runs if factor_of(variant) > 1), key=factor_of)
    as_is = ["--from", f"../{system.name}"]

    for recorder, trace, recorded in recordings:
        questions = [("unchanged", as_is, recorded, {})]
        for link in {"native": slower_links, "pinned": []}.get(recorded, ["native"]):
            options = link_change(system, memory, factor_of(recorded), factor_of(link))
            change = {"copy_repeats": factor_of(link), "repeated_memory": memory}
            questions.append(("faster" if link == "native" else "slower", options, link, change))
        if recorded == "native" and "pinned" in runs:
            # A PyTorch trace does not show a loader's workers, so its user has to state them.
            workers = (
                ["--recorded-workers", str(plan["workers"])] if recorder == "pytorch" and "workers" in plan else []
            )
            questions.append(("pinned", [*as_is, plan["pinning"], *workers], "pinned", {}))
        for kind, options, variant, change in questions:
            yield case_of(entry, kind, recorder, [*trace, *options], runs[variant], runs[recorded], **change)


def loader_cases(entry):
    runs = runs_of(entry)
    for variant, _, recorded in (name.partition(" ") for name in runs):
        if variant == "capture":
            recorder, suffix, changes = "capture", ".lct", record_loader.CASES[recorded]
        elif variant == "profile":
            recorder, suffix, changes = "pytorch", ".json.zst", record_loader.PROFILED_CASES
        else:
            continue
        as_is = [record_loader.stem_of(recorded) + suffix, "--range", "timed", "--from", f"../{entry['system']}"]
        yield case_of(entry, "unchanged", recorder, as_is, runs[recorded], runs[recorded])
        for rerun, options in changes.items():
            if rerun in runs and rerun != recorded:
                args = [*as_is, *options.split()]
                yield case_of(entry, "loader", recorder, args, runs[rerun], runs[recorded], rerun=rerun)


def loader_program_cases(entry, folder):
    runs = runs_of(entry)
    for recorded in record_loader_programs.CAPTURED:
        if not (folder / (trace := record_loader_programs.capture_of(entry["program"], recorded))).exists():
            print(f"{trace} is left out, and its cases with it", file=sys.stderr)
            continue
        yield case_of(entry, "unchanged", "capture", [trace], runs[recorded], runs[recorded])
        for rerun, options in record_loader_programs.CHANGES.items():
            if rerun != recorded:
                args = [trace, *options.split()]
                yield case_of(entry, "loader", "capture", args, runs[rerun], runs[recorded], rerun=rerun)


def cases_of(entry, folder, linkcast):
    if folder.name == record_loader_programs.SET:
        return loader_program_cases(entry, folder)
    return (
        loader_cases(entry) if entry["program"] == record_loader.PROGRAM.stem else link_cases(entry, folder, linkcast)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("linkcast", type=Path)
    parser.add_argument("folder", type=Path, help="such as recordings/open")
    args = parser.parse_args()
    folder = args.folder.resolve()

    for trace in set(folder.glob("*.json")) - {folder / "truth.json"}:
        subprocess.run(["zstd", "-19", "--quiet", "--force", "--rm", trace], check=True)
    entries = map(json.loads, (folder / "runs.jsonl").read_text().splitlines())
    cases = [case for entry in entries for case in cases_of(entry, folder, args.linkcast)]
    write_cases(folder, cases)


if __name__ == "__main__":
    main()

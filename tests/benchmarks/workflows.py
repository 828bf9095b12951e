"""How far replays are from the makespans of recorded workflows: workflows.py LINKCAST PATH...

A path is a WfCommons instance (github.com/wfcommons/WfInstances) or the folder of a COMPSs run. Runs are grouped by the
first word of their names. An instance's overhead is fitted, so its replay is no test. "Held out" therefore predicts it
with the median overhead of the other runs of its group.
"""

import json
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path


def place(program, path, *options):
    return json.loads(
        subprocess.run([program, "place", path, "--json", *options], capture_output=True, check=True).stdout
    )


def summary(errors):
    sizes = [abs(error) for error in errors]
    return f"{statistics.mean(sizes):7.1%}{max(sizes):8.1%}" if sizes else f"{'-':>7}{'-':>8}"


def main(program, paths):
    groups = defaultdict(dict)
    for path in paths:
        # The replay on the recorded cores does not depend on the placement, and one core is the quickest to place on.
        recorded = place(program, path, "--nodes=1", "--cores=1")["recorded"]
        by_name = recorded["manager"] not in ("COMPSs", "Nextflow")
        groups[Path(path).name.split("-")[0] if by_name else recorded["manager"]][path] = recorded

    print(f"{'Mean and worst error':20}{'Runs':>5}{'Tasks alone':>15}{'With overhead':>15}{'Held out':>15}")
    errors = defaultdict(lambda: ([], [], []))
    for group, runs in groups.items():
        held_out = []
        for path, recorded in runs.items():
            others = [run["task_overhead_ns"] for other, run in runs.items() if other != path]
            if others and recorded["task_overhead_origin"] == "fitted":
                predicted = place(program, path, f"--task-overhead={statistics.median(others):.0f}ns")["predicted_ns"]
                held_out.append(predicted / recorded["makespan_ns"] - 1)
        columns = [[run[field] for run in runs.values()] for field in ("tasks_alone_error", "replay_error")]
        for row in (group, "All"):
            for kept, more in zip(errors[row], (*columns, held_out), strict=True):
                kept.extend(more)
    for row in (*groups, "All"):
        print(f"{row:20}{len(errors[row][0]):5}{''.join(summary(column) for column in errors[row])}")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])

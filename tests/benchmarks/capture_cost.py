#!/usr/bin/env python3
"""Measures what tracing adds to each launch, in loops of kernels so small that launching them is all the work.

Exits with 1 if `linkcast capture` costs PyTorch more per launch than torch.profiler does with only its CUDA activity.
LINKCAST_BIN and LINKCAST_TEST_BIN name the folders of linkcast and of the test programs.
"""

import importlib
import importlib.util
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"
LINKCAST = str(Path(os.environ.get("LINKCAST_BIN", BUILD / "bin")) / "linkcast")
LAUNCH_LOOP = str(Path(os.environ.get("LINKCAST_TEST_BIN", BUILD / "tests/bin")) / "launch_loop")
ROUNDS = 7
LAUNCHES_PER_ROUND = 8000
NATIVE_LAUNCHES = 200_000


def time_torch_loop() -> float:
    """Microseconds per launch in the median round."""
    torch = importlib.import_module("torch")
    value = torch.zeros(1, device="cuda")
    rounds = []
    for _ in range(ROUNDS):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(LAUNCHES_PER_ROUND):
            value.add_(1)
        torch.cuda.synchronize()
        rounds.append((time.perf_counter() - start) * 1e6 / LAUNCHES_PER_ROUND)
    return statistics.median(rounds)


def torch_program(also_profiled: bool) -> None:
    print(time_torch_loop())
    if also_profiled:
        profiler = importlib.import_module("torch.profiler")
        with profiler.profile(activities=[profiler.ProfilerActivity.CUDA]):
            print(time_torch_loop())


def run(command: list[str]) -> str:
    try:
        result = subprocess.run(command, capture_output=True, text=True, check=False, timeout=60)
    except (OSError, subprocess.TimeoutExpired) as error:
        sys.exit(f"cannot run {command[0]}: {error}")
    if result.returncode != 0:
        sys.exit(f"{command[0]} exited with {result.returncode}: {result.stderr.strip()}")
    return result.stdout


def run_captured(command: list[str], launches: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        trace = f"{folder}/run.lct"
        output = run([LINKCAST, "capture", "-o", trace, "--", *command])
        summary = json.loads(run([LINKCAST, "analyze", trace, "--json"]))
    if min(summary["kernels"], summary["calls"]) < launches or "dropped_records" in summary["warnings"]:
        sys.exit(f"the capture lost some of {launches} launches, so its cost means nothing: {summary}")
    return output


def show(title: str, untraced: float, traced: dict[str, float]) -> None:
    print(f"{title}, per launch\n  {'untraced':18}{untraced:6.2f} us")
    for name, each in traced.items():
        print(f"  {name:18}{each:6.2f} us  {each - untraced:+6.2f} us  {each / untraced:.2f}x", flush=True)


def compare_native() -> None:
    command = [LAUNCH_LOOP, "--launches", str(NATIVE_LAUNCHES)]
    outputs = run(command), run_captured(command, NATIVE_LAUNCHES)
    untraced, captured = (float(output.split()[-2]) * 1e3 / NATIVE_LAUNCHES for output in outputs)  # "timed: 1.5 ms"
    show("launch_loop", untraced, {"linkcast capture": captured})


def is_cheaper_than_torch_profiler() -> bool:
    untraced, profiled = map(float, run([sys.executable, __file__, "--plain-then-profiled"]).split())
    captured = float(run_captured([sys.executable, __file__, "--plain"], ROUNDS * LAUNCHES_PER_ROUND))
    show("PyTorch", untraced, {"linkcast capture": captured, "torch.profiler": profiled})
    print(f"linkcast capture adds {(captured - untraced) / (profiled - untraced):.2f} of what torch.profiler adds")
    return captured < profiled


def main() -> int:
    if sys.argv[1:] in (["--plain"], ["--plain-then-profiled"]):
        torch_program(also_profiled=sys.argv[1] != "--plain")
        return 0
    if sys.argv[1:]:
        print(__doc__)
        return 2
    compare_native()
    if importlib.util.find_spec("torch") is None:
        print("PyTorch is not installed, so there is no comparison with torch.profiler")
        return 0
    return 0 if is_cheaper_than_torch_profiler() else 1


if __name__ == "__main__":
    sys.exit(main())

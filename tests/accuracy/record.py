#!/usr/bin/env python3
"""Records the programs on a GPU: captures, PyTorch traces, and untraced runs around them. README.md has the method.

Writes OUTPUT/SET/runs.jsonl as it goes, with the recordings beside it. Programs that are there already are skipped.
"""

import argparse
import ast
import contextlib
import json
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
STARTUP_TIMEOUT_S = 100
ORDER_TIMEOUT_S = 25
SAMPLER_TIMEOUT_S = 4
LONGEST_WINDOW_MS = 1000  # on the native link; a longer program would use up the others' time
QUIET_CORES = 1.0  # what all the waiting processes may use together when a run starts
QUIET_TIMEOUT_S = 1.0

# Each variant's untraced runs lie on both sides of both captures, so that the host's drift is not scored.
TURNS = [
    ("native", 2),
    ("slowed4", 3),
    ("slowed2", 3),
    ("pinned", 3),
    ("capture", 1),
    ("native", 3),
    ("capture.slowed4", 1),
    ("capture.pinned", 1),
    ("pinned", 3),
    ("slowed2", 2),
    ("slowed4", 2),
    ("native", 2),
]

ENVIRONMENT = {
    "HF_HUB_OFFLINE": "1",
    "OMP_NUM_THREADS": "8",
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    # Tuned while others use the GPU, each process would choose different kernels. Untuned, XLA's own are very slow.
    "XLA_FLAGS": "--xla_gpu_autotune_level=0 --xla_gpu_enable_triton_gemm=false",
    # An installation without compiled modules more than doubles each start.
    "PYTHONDONTWRITEBYTECODE": "",
    "PYTHONPYCACHEPREFIX": str(Path(tempfile.gettempdir()) / "linkcast-pycache"),
}


def plan_of(program):
    """The program's PLAN, read without importing its libraries."""
    assignments = (node for node in ast.parse(program.read_text()).body if isinstance(node, ast.Assign))
    return next(ast.literal_eval(node.value) for node in assignments if ast.unparse(node.targets[0]) == "PLAN")


def variants_of(program):
    plan = plan_of(program)
    slowed = [f"slowed{repeats}" for repeats in plan.get("repeats", [4])]
    return [
        *slowed,
        "capture",
        "capture.slowed4",
        "native",
        *(["pinned", "capture.pinned"] if "pinning" in plan else []),
    ]


class Failure(Exception):
    pass


class Subject:
    """One variant of one program, as a process that waits for orders."""

    def __init__(self, program, variant, linkcast, output, folder):
        self.name, self.folder, self.capture = f"{program.stem} {variant}", folder, None
        command = [sys.executable, HERE / "subject.py", program, "--folder", folder]
        # Only validate repeats copies, and marks them in a capture. It starts its command twice: traced, then not.
        validate = [linkcast, "validate", "--runs", "1", "--range", "timed", "--bandwidth-scale"]
        _, is_slowed, repeats = variant.partition("slowed")
        if variant.startswith("capture"):
            self.capture = output / f"{program.stem}{variant.removeprefix('capture')}.lct"
            command = [*validate, repeats or "1", "-o", self.capture, "--", *command]
            command += ["--pinned"] if variant.endswith("pinned") else []
        elif is_slowed:
            command = [*validate, str(1 / int(repeats)), "--", *command, "--start", "2"]
        elif variant == "pinned":
            command.append("--pinned")
        self.orders, self.replies = self.open_fifo("orders"), self.open_fifo("replies")
        self.sample = self.open_fifo("sample")
        sampling = {"SAMPLER_FOLDER": str(folder)} if self.capture else {"LINKCAST_COUNTERS": "off"}
        with (folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                command, stdout=log, stderr=log, env=os.environ | ENVIRONMENT | sampling, start_new_session=True
            )

    def open_fifo(self, name):
        os.mkfifo(self.folder / name)
        return os.open(self.folder / name, os.O_RDWR)  # never blocks, whether or not the other end is there

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def wait_until(self, is_done, timeout_s):
        deadline = time.monotonic() + timeout_s
        while True:
            status = self.process.poll()
            if is_done():
                return
            if status is not None or time.monotonic() > deadline:
                cause = "timed out" if status is None else f"ended with status {status}"
                raise Failure(f"{self.name} {cause}:\n{self.log()[-1500:]}")
            time.sleep(0.01)

    def reply(self, timeout_s):
        self.wait_until(lambda: select.select([self.replies], [], [], 0)[0], timeout_s)
        return json.loads(os.read(self.replies, select.PIPE_BUF))

    def start_sampler(self):
        os.write(self.sample, b"\n")
        with contextlib.suppress(Failure):  # the capture's warnings say if it has no counters
            self.wait_until((self.folder / "sampling").exists, SAMPLER_TIMEOUT_S)

    def run(self, **order):
        if self.capture:
            self.start_sampler()
        os.write(self.orders, json.dumps(order | {"last": bool(self.capture)}).encode() + b"\n")
        runs_ms = self.reply(ORDER_TIMEOUT_S)["runs_ms"]
        if self.capture:
            self.wait_until(lambda: "linkcast: recorded " in self.log(), ORDER_TIMEOUT_S)
            self.stop()  # validate would go on to predict
        return runs_ms

    def stop(self):
        """Ends the launcher's process group, and the one that validate made for the program."""
        if self.process.returncode is not None:
            return
        starts = self.folder / "starts"
        for group in {self.process.pid, *map(int, starts.read_text().split()[-1:] if starts.exists() else [])}:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)

    def close(self):
        self.process.wait()
        os.close(self.orders)
        os.close(self.replies)
        os.close(self.sample)


def busy_cores():
    def ticks():
        times = [int(field) for field in Path("/proc/stat").read_text().split(maxsplit=9)[1:9]]
        return sum(times), times[3] + times[4]

    total, idle = ticks()
    time.sleep(0.05)
    later_total, later_idle = ticks()
    return os.cpu_count() * (1 - (later_idle - idle) / max(1, later_total - total))


def wait_for_quiet():
    """Lets loaders fill their queues and thread pools stop spinning. Returns the cores that are still busy."""
    deadline = time.monotonic() + QUIET_TIMEOUT_S
    while (busy := busy_cores()) > QUIET_CORES and time.monotonic() < deadline:
        pass
    return round(busy, 1)


@contextlib.contextmanager
def dropped_on_failure(subjects, variant):
    try:
        yield
    except Failure as failure:
        print("FAILED", failure, flush=True)
        subjects.pop(variant).stop()


def take_turns(program, subjects, output):
    """Runs one program's variants in turn, and returns what each turn took."""
    orders = [(variant, variant, {"runs": runs}) for variant, runs in TURNS]
    if (options := plan_of(program).get("profile")) is not None:
        # This comes last, since the profiler stays attached to its process.
        orders.append(("native", "profile", {"profile": options, "path": str(output / f"{program.stem}.json")}))
    turns = []
    for variant, name, order in orders:
        if variant in subjects:
            with dropped_on_failure(subjects, variant):
                turns.append(
                    {"variant": name, "busy_cores": wait_for_quiet(), "runs_ms": subjects[variant].run(**order)}
                )
        if len(turns) == 1 and min(turns[0]["runs_ms"]) > LONGEST_WINDOW_MS:
            print(f"FAILED {program.stem} is too long: {turns[0]}", flush=True)
            return []
    return turns


def gpu_query(field):
    command = ["nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader", "--id=0"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def append_runs(folder, name, system, turns):
    with (folder / "runs.jsonl").open("a") as runs:
        print(json.dumps({"program": name, "gpu": gpu_query("name"), "system": system, "turns": turns}), file=runs)


def write_cases(folder, cases):
    (folder / "truth.json").write_text("[\n" + ",\n".join(f" {json.dumps(case)}" for case in cases) + "\n]\n")


def with_late_sampler(linkcast, prefix):
    """Copies linkcast's programs and libraries to `prefix`, with late_sampler in front of the counters' sampler."""
    for folder, pattern in ("bin", "linkcast*"), ("lib", "liblinkcast_*.so"):
        (prefix / folder).mkdir()
        for file in (linkcast.resolve().parents[1] / folder).glob(pattern):
            shutil.copy(file, prefix / folder)
    sampler = prefix / "bin/linkcast-counters"
    sampler.rename(sampler.with_suffix(".real"))
    shutil.copy(HERE / "late_sampler", sampler)
    return prefix / "bin/linkcast"


def record_batch(batch, args, deadline):
    """Starts all the batch's processes, and times them once all are idle. Returns whether any capture was taken."""
    started, everyone, subjects, captured = time.monotonic(), [], {program: {} for program in batch}, False
    with tempfile.TemporaryDirectory() as scratch:
        linkcast = with_late_sampler(args.linkcast, Path(scratch))
        try:
            for program in batch:
                for variant in variants_of(program):
                    folder = Path(tempfile.mkdtemp(dir=scratch))
                    everyone.append(Subject(program, variant, linkcast, args.output / program.parent.name, folder))
                    subjects[program][variant] = everyone[-1]
            ready_by = min(deadline, started + STARTUP_TIMEOUT_S)
            ready = {}
            for program in batch:
                for variant, subject in list(subjects[program].items()):
                    with dropped_on_failure(subjects[program], variant):
                        ready[program] = subject.reply(ready_by - time.monotonic())
            print(f"started in {time.monotonic() - started:.0f} s, GPU memory {gpu_query('memory.used')}", flush=True)

            for program in batch:
                if time.monotonic() > deadline or not subjects[program]:
                    continue
                output = args.output / program.parent.name
                if not (turns := take_turns(program, subjects[program], output)):
                    continue
                append_runs(output, program.stem, args.system, turns)
                captured |= any(turn["variant"].startswith("capture") for turn in turns)
                print(
                    f"{time.monotonic() - started:.0f} s: {program.stem} {ready[program]}, {len(turns)} turns",
                    flush=True,
                )
        finally:
            for subject in everyone:
                subject.stop()
            for subject in everyone:
                subject.close()
    return captured


def is_recorded(name, folder):
    runs = folder / "runs.jsonl"
    return runs.exists() and any(json.loads(line)["program"] == name for line in runs.read_text().splitlines())


def recorder_options(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("linkcast", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--system", default="host.yaml", help="OUTPUT's file for this host; calibrated if missing")
    return parser


def prepare(args, set_name):
    """Calibrates the host if need be, and returns the set's folder."""
    (folder := args.output / set_name).mkdir(parents=True, exist_ok=True)
    if not (args.output / args.system).exists():
        subprocess.run([args.linkcast, "calibrate", "-o", args.output / args.system], capture_output=True, check=True)
    return folder


def main():
    parser = recorder_options(__doc__)
    parser.add_argument("programs", type=Path, nargs="+", help="files of programs/, in the order to record them")
    parser.add_argument("--at-once", type=int, default=4, help="programs that start together")
    parser.add_argument("--budget", type=float, default=3600, help="seconds after which no program is begun")
    args = parser.parse_args()
    deadline = time.monotonic() + args.budget

    args.output = args.output.resolve()
    folders = {program: prepare(args, program.parent.name) for program in map(Path.resolve, args.programs)}
    programs = [program for program, folder in folders.items() if not is_recorded(program.stem, folder)]
    for first in range(0, len(programs), args.at_once):
        if time.monotonic() > deadline or not record_batch(programs[first : first + args.at_once], args, deadline):
            break
    if missing := [program.stem for program in programs if not is_recorded(program.stem, folders[program])]:
        sys.exit("not recorded: " + " ".join(missing))


if __name__ == "__main__":
    main()

"""The inputs of speed.py. Each is made when it is first asked for, and kept for the next run."""

import gzip
import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))
import shapes
import tool_outputs
import trace_formats
from jobs import Job

NODE_GPUS = 8
RANK_OPERATIONS = 10_000
SHAPES = list(shapes.SHAPES)
WRITERS = {
    "json": trace_formats.write_pytorch,
    "sqlite": trace_formats.write_nsight,
    "xplane.pb": trace_formats.write_xplane,
}
FORMATS = [*WRITERS, "json.gz", "lct"]
# For each task but the first, those that it follows.
TASK_GRAPHS: dict[str, Callable[[int, random.Random], set[int]]] = {
    "chain": lambda task, dice: {task - 1},
    "layers": lambda task, dice: {max(0, (task // 16 - 1) * 16 + dice.randrange(16)) for _ in range(2)},
    "fan": lambda task, dice: {0},
    "tree": lambda task, dice: {(task - 1) // 2},
    "random": lambda task, dice: {dice.randrange(task) for _ in range(3)},
}


class Unavailable(Exception):
    """What a row needs was not given."""


def shared(path: str) -> Path:
    if not os.environ.get("LINKCAST_SHARED"):
        raise Unavailable("set LINKCAST_SHARED")
    return Path(os.environ["LINKCAST_SHARED"]) / path


def one_node() -> Job:
    dice = random.Random(1)
    job = Job(NODE_GPUS)
    while len(job.events[0]) < RANK_OPERATIONS:
        job.upload(8 << 20, 400)
        for _ in range(8):
            for rank in list(job.ranks) * 10:
                job.compute(dice.randint(90, 110), [rank])
            job.collective("allreduce", 32 << 20, 350)
        job.collective("allreduce", 64 << 20, 7000)
        job.sync()
    return job


def template(job: Job, local: int) -> str:
    """With GROUP0 and GROUP1 for the ranks of its two groups. Kernels with a shape share the GPU, and cost more."""
    for event in job.events[local]:
        arguments = event["args"]
        if event["name"] == "gemm":
            arguments |= {"grid": [432, 1, 1], "block": [256, 1, 1]}
        elif "Group size" in arguments:
            group = "GROUP0" if arguments["In msg nelems"] == 32 << 20 else "GROUP1"
            arguments |= {"Group size": group + "SIZE", "Process Group Name": group, "Process Group Ranks": group}
    return json.dumps(job.events[local])


def write_job(folder: Path, nodes: int) -> None:
    """In each step a rank uploads a batch, runs layers that end with an all-reduce on its node, and sums its gradients
    with its like on the other nodes. Every node does as the first, up to a few microseconds later.
    """
    job = one_node()
    templates = [template(job, local) for local in job.ranks]
    folder.mkdir(parents=True)
    for rank in range(nodes * NODE_GPUS):
        first, local = rank - rank % NODE_GPUS, rank % NODE_GPUS
        events = templates[local]
        for index, group in enumerate((range(first, first + NODE_GPUS), range(local, nodes * NODE_GPUS, NODE_GPUS))):
            events = events.replace(f'"GROUP{index}SIZE"', str(len(group)))
            events = events.replace(f"GROUP{index}", f"[{group[0]}, {group[1]}, ..., {group[-1]}]")
        head = {
            "distributedInfo": {"rank": rank, "world_size": nodes * NODE_GPUS},
            "deviceProperties": [{"id": local, "numSms": 108, "maxThreadsPerMultiprocessor": 2048}],
            "baseTimeNanoseconds": 10**9 + 5 * first,
        }
        (folder / f"{rank}.json").write_text(f'{json.dumps(head)[:-1]}, "traceEvents": {events}}}')


def tile_nsight(source: Path, tiles: int, path: Path) -> None:
    """Lays an export's calls and ops end to end."""
    shutil.copyfile(source, path)
    with closing(sqlite3.connect(path)) as database, database:
        span = "SELECT max(end) - min(start), max(correlationId) FROM CUPTI_ACTIVITY_KIND_RUNTIME"
        length, ids = database.execute(span).fetchone()
        steps = {"start": length + 10_000, "end": length + 10_000, "correlationId": ids + 1}
        tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND (name LIKE 'CUPTI%' OR name = 'OSRT_API')"
        for (table,) in database.execute(tables).fetchall():
            columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            (rows,) = database.execute(f"SELECT max(rowid) FROM {table}").fetchone()
            for tile in range(1, tiles):
                moved = ", ".join(
                    f"[{name}]" + (f" + {tile * steps[name]}" if name in steps else "") for name in columns
                )
                database.execute(f"INSERT INTO {table} SELECT {moved} FROM {table} WHERE rowid <= {rows}")


class Inputs:
    def __init__(self, folder: Path, linkcast: Path) -> None:
        self.folder = folder
        self.linkcast = linkcast

    def kept(self, name: str, write: Callable[[Path], object]) -> Path:
        path = self.folder / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name("draft-" + path.name)
            shutil.rmtree(draft) if draft.is_dir() else draft.unlink(missing_ok=True)
            write(draft)
            draft.rename(path)
        return path

    def converted(self, source: Path, path: Path) -> None:
        subprocess.run([self.linkcast, "convert", source, "-o", path], check=True, capture_output=True)

    def trace(self, shape: str, units: int, ending: str = "json") -> Path:
        def write(path):
            if ending == "lct":
                self.converted(self.trace(shape, units), path)
            elif ending == "json.gz":
                path.write_bytes(gzip.compress(self.trace(shape, units).read_bytes(), 6))
            else:
                WRITERS[ending](shapes.generate(shape, units), path)

        return self.kept(f"{shape}-{units}.{ending}", write)

    def operations(self, trace: Path) -> int:
        def write(path):
            done = subprocess.run([self.linkcast, "analyze", trace, "--json"], check=True, capture_output=True)
            counts = json.loads(done.stdout)
            path.write_text(str(sum(counts[kind] for kind in ("calls", "kernels", "copies", "memsets"))))

        return int(self.kept(f"operations/{trace.relative_to(self.folder)}", write).read_text())

    def resnet(self, tiles: int) -> Path:
        """A real PyTorch trace, laid end to end. It has a folder to itself, which is how HTA takes traces."""
        tool = [sys.executable, shared("tools/tile_trace.py"), shared("ground-truth/resnet_training.default.json.gz")]
        return self.kept(
            f"resnet-{tiles}/trace.json", lambda path: subprocess.run([*tool, str(tiles), path], check=True)
        )

    def cloverleaf(self, tiles: int) -> Path:
        source = shared("corpus/nsys/cloverleaf-2024.sqlite")
        return self.kept(f"cloverleaf-{tiles}.sqlite", lambda path: tile_nsight(source, tiles, path))

    def ranks(self, count: int) -> Path:
        """A folder of PyTorch traces."""
        return self.kept(f"ranks-{count}", lambda path: write_job(path, count // NODE_GPUS))

    def job(self, ranks: int) -> Path:
        return self.kept(f"ranks-{ranks}.lct", lambda path: self.converted(self.ranks(ranks), path))

    def task_graph(self, shape: str, tasks: int) -> Path:
        def write(path):
            dice = random.Random(1)
            lines = [f't{task} [gpu="{dice.randint(100, 2000)}us"]' for task in range(tasks)]
            edges = [
                (f"t{earlier}", f"t{task}") for task in range(1, tasks) for earlier in TASK_GRAPHS[shape](task, dice)
            ]
            for source, target in [("home", "t0"), *edges, (f"t{tasks - 1}", "home")]:
                lines.append(f'{source} -> {target} [bytes="{dice.randint(1, 16)}MB"]')
            path.write_text("digraph {\n" + "\n".join(lines) + "\n}\n")

        return self.kept(f"{shape}-{tasks}.dot", write)

    def system(self, shape: str, gpus: int) -> Path:
        """GPUs behind one NVSwitch, or each linked to every other."""
        every = f"gpu0-{gpus - 1}"
        nvlink = f"from: nvswitch, to: {every}, lanes: 18" if shape == "switch" else f"from: {every}, to: {every}"
        links = ["memory, from: numa0, to: cpu0", f"host_link, from: cpu0, to: {every}", f"nvlink, {nvlink}"]
        text = "format: 1\nextends: dgx-h100\ntopology:\n" + "".join(f"  - {{link: {link}}}\n" for link in links)
        return self.kept(f"{shape}-{gpus}.yaml", lambda path: path.write_text(text))

    def nvbandwidth(self) -> Path:
        return self.kept("nvbandwidth.txt", lambda path: path.write_text(tool_outputs.nvbandwidth()))

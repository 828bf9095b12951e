"""The commands that are not about one recording."""

import os
import tempfile
from collections.abc import Iterable
from typing import Any, overload

from . import _core
from ._arguments import (
    Changes,
    Factors,
    Machine,
    Path,
    Value,
    anchored,
    by_key,
    grid_of,
    is_several,
    path_of,
    paths_of,
    questions_of,
    settings_of,
    shipped_file,
    split_off_run_options,
    text_of,
    trace_file,
    with_price_file,
)
from ._calls import Progress, ask
from ._run import Option, Run, Targets, Time, Traces, open
from .errors import BadInput
from .results.cost import CollectiveCheck, Cost
from .results.locality import Locality
from .results.page import Page
from .results.placement import Placement, PlacementSweep
from .results.sweep import Sweep
from .results.systems import System, Systems

_COST_OPTIONS = ["gpus", "both_ways", "method", "data_on", "gpu", "peer", "access_size", "nvlink", "gpudirect_rdma"]


def systems() -> Systems:
    """Lists the shipped machines, sorted by name."""
    return Systems._of(ask(_core.systems))


def system(name: Machine) -> System:
    """Describes a shipped machine, or the one in a YAML file."""
    reference = path_of("system", name)
    return System._opened(ask(_core.system, reference), anchored(reference))


def import_system(files: Path | Iterable[Path], output: Path, *, base: Machine | None = None) -> System:
    """Writes a system file from the output of nvbandwidth, nccl-tests, nvidia-smi topo -m and the like.

    `base` supplies what the files lack. By default it is the shipped system with the most similar host link.
    """
    path = path_of("output", output)
    forms = ask(_core.import_system, paths_of("files", files), path, settings_of({"base": base}))
    return System._opened(forms, anchored(path))


@overload
def cost(
    system: Machine,
    op: str,
    bytes: int | float | str,
    *,
    gpus: int | None = None,
    both_ways: bool = False,
    method: str | None = None,
    data_on: str | None = None,
    gpu: int | None = None,
    peer: int | None = None,
    access_size: int | str | None = None,
    nvlink: bool | None = None,
    gpudirect_rdma: bool | None = None,
) -> Cost: ...


@overload
def cost(
    system: Machine, *, against: Path | Iterable[Path], nvlink: bool | None = None, gpudirect_rdma: bool | None = None
) -> CollectiveCheck: ...


def cost(system: Machine, op: Any = None, bytes: Any = None, *, against: Any = None, **options: Any) -> Any:
    """Prices one transfer or collective on a machine.

        linkcast.cost("dgx-h100", "all_reduce", "512MiB", gpus=32).time_ns

    `op` is h2d, d2h, p2p or one of NCCL's operations. The other options are those of `linkcast cost`. With `against`,
    the system's collectives are compared with the output of nccl-tests instead.
    """
    for key in by_key(options).keys() - _COST_OPTIONS:
        raise BadInput(f"{key!r} is no option of cost(); {_core.suggest(key, _COST_OPTIONS)}")
    files = [] if against is None else paths_of("against", against)
    forms = ask(_core.cost, path_of("system", system), settings_of({"op": op, "bytes": bytes, **options}), files)
    return (CollectiveCheck if files else Cost)._of(forms)


def place(graph: Path, system: Machine | None = None, *, progress: Progress = None, **options: Value) -> Placement:
    """Assigns a task graph's tasks to GPUs and CPU cores.

        linkcast.place("lu", "dgx1-v100", size=8192, block=1024, gpus=4)

    `graph` is a DOT or YAML file, a WfCommons instance, a PyCOMPSs run's folder, or a generator: lu, wavefront, matmul
    or kmeans. The options are those of `linkcast place`.
    """
    settings = settings_of({"system": system, **options})
    path = path_of("graph", graph)
    return Placement._of(ask(_core.place, path, settings, progress=progress, inputs=[path]))


def sweep_placements(
    graph: Path,
    vary: Factors | None = None,
    *,
    threads: int | None = None,
    progress: Progress = None,
    **options: Value | Iterable[Value],
) -> PlacementSweep:
    """Places a task graph anew at each point of a grid. Of `place()`'s options, those that are lists or ranges vary."""
    grid = grid_of(vary, by_key(options))
    forms = ask(
        _core.sweep_placements, path_of("graph", graph), *grid, settings_of({"threads": threads}), progress=progress
    )
    return PlacementSweep._of(forms)


def locality(
    footprints: Path,
    *,
    order: Path | Iterable[Path] = (),
    l2_size: int | str | None = None,
    resident_blocks: int | None = None,
    progress: Progress = None,
) -> Locality:
    """Orders a kernel's blocks so that they share data in the L2.

    `footprints` is the file that linkcast/blocks.cuh saves, and `order` names files with orders of your own to compare.
    `l2_size` and `resident_blocks` are those of another GPU.
    """
    path, orders = shipped_file(path_of("footprints", footprints), "samples", ".footprints"), paths_of("order", order)
    options = settings_of({"l2_size": l2_size, "resident_blocks": resident_blocks})
    return Locality._of(ask(_core.locality, path, orders, options, progress=progress, inputs=[path, *orders]))


def merge_shards(shards: Iterable[Sweep | Path]) -> Sweep:
    """Joins all shards of one sweep. Each is a result of `Run.sweep(shard=...)`, or its JSON file."""
    with tempfile.TemporaryDirectory(prefix="linkcast-") as folder:
        files = []
        for number, shard in enumerate(shards if is_several(shards) else [shards], 1):
            if isinstance(shard, Sweep):
                files.append(os.path.join(folder, f"shard-{number}.json"))
                shard.save(files[-1])
            else:
                files.append(text_of("shards", shard))
        return Sweep._of(ask(_core.merge_shards, files))


def report(
    subject: Run | Traces | System | Placement,
    what_if: Changes | Iterable[Changes] | None = None,
    /,
    *,
    target: Time | None = None,
    progress: Progress = None,
    **changes: Option | Targets,
) -> Page:
    """Makes one web page about a run, a system, a placement, or the files of `linkcast validate --json`."""
    if isinstance(subject, Placement):
        return subject.report()
    if hasattr(subject, "export_chrome_trace"):
        subject = open(subject, progress=progress)
    if isinstance(subject, Run):
        return subject.report(what_if, target=target, progress=progress, **changes)
    own, others = split_off_run_options(changes)
    paths = [trace_file(path) for path in paths_of("subject", subject)]
    with with_price_file(own | settings_of({"target": target})) as options:
        return Page(ask(_core.report_files, paths, options, questions_of(what_if, others), progress=progress)["html"])

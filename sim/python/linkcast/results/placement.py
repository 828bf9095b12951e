"""The results of `place()` and `sweep_placements()`."""

from typing import TYPE_CHECKING

from .page import Page
from .record import Record, Result, Rows
from .sweep import Grid, GridPoint

if TYPE_CHECKING:
    from pandas import DataFrame  # type: ignore[import-untyped, unused-ignore]


class Task(Record):
    """Where and when a task runs."""

    name: str
    processor: str
    start_ns: int
    end_ns: int


class Processor(Record):
    """A GPU or a CPU core."""

    name: str
    memory: str
    tasks: int
    busy_ns: int
    peak_bytes: int | None


class Strategy(Record):
    """What one way of placing the tasks achieves."""

    predicted_ns: int
    bytes: int


class TaskPath(Record):
    """The critical path's time on GPUs, on cores and in copies, and in the overhead of tasks if they have one."""

    gpu_ns: int
    cpu_ns: int
    copy_ns: int
    overhead_ns: int | None


class UsedLink(Record):
    """What crosses one direction of a link."""

    from_: str
    to: str
    link: str
    bytes: int
    peak_bytes_per_second: float
    peak_origin: str


class RecordedWorkflow(Record):
    """A workflow's real run, and its replay on as many cores."""

    manager: str
    makespan_ns: int | None
    nodes: int
    cores: int | None
    gpus: int
    cores_for_a_task: int
    tasks_alone_ns: int | None
    tasks_alone_error: float | None
    task_overhead_ns: int
    task_overhead_origin: str
    replayed_ns: int | None
    replay_error: float | None


class Placement(Result):
    """Each task's processor, and what limits the run. `save()` takes .json, .dot and .html."""

    _ENDINGS = ("json", "dot", "html")

    graph: str
    system: str
    task_times: str
    predicted_ns: int
    bytes: int
    refined_from: str
    span_ns: int
    kernels: int
    copies: int
    memsets: int
    h2d_bytes: int
    d2h_bytes: int
    peer_bytes: int
    infinite_link_ns: int
    placed_on_infinite_links_ns: int
    least_possible_ns: int
    critical_path: TaskPath
    links: Rows[UsedLink]
    strategies: dict[str, Strategy]
    processors: Rows[Processor]
    tasks: Rows[Task]
    recorded: RecordedWorkflow | None
    assumptions: list[str]
    warnings: dict[str, int]

    def to_pandas(self) -> "DataFrame":
        """A row for each task."""
        return self.tasks.to_pandas()

    def to_dot(self) -> str:
        """The graph with its mapping, for Graphviz."""
        return self._form("dot")

    def report(self) -> Page:
        """One web page about it."""
        return Page(self._form("html"))


class PlacedPoint(GridPoint):
    """A point of a task graph's sweep."""

    bytes: int | None
    gpus: int | None
    cores: int | None


class PlacementSweep(Grid):
    """A task graph, placed at each point of a grid."""

    task_times: str
    points: Rows[PlacedPoint]
    recorded: RecordedWorkflow | None

    def to_pandas(self) -> "DataFrame":
        """A row for each point, with a column for each factor."""
        return self.points.to_pandas()

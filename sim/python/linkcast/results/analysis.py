"""The results of `Run.analyze()` and `Run.ranges()`."""

from .prediction import Prediction
from .record import Listing, OfRecording, Phase, Record, Result, Rows


class Verdict(Record):
    """What limits the run: `bound_by` is link, gpu, host or loader, and `text` says it in a sentence."""

    bound_by: str
    text: str
    time_ns: int
    infinite_link_ns: int
    infinite_host_link_ns: int
    without_staging_ns: int | None
    link: str
    then_bound_by: str
    possible_saving: float | None

    def __str__(self) -> str:
        return self.text


class Breakdown(Record):
    """The run's time, by what the GPU was doing."""

    compute_only_ns: int
    hidden_transfer_ns: int
    kernel_waits_ns: int
    kernel_waits_by_cause_ns: dict[str, int]
    exposed_transfer_ns: int
    collectives_ns: int
    collectives_by_cause_ns: dict[str, int]
    idle_ns: int
    idle_by_cause_ns: dict[str, int]
    overlap: float


class Gpu(Record):
    """One GPU's breakdown."""

    device: int
    breakdown: Breakdown


class Ranks(Record):
    """The job's size, and how many of its collectives were found in every recorded rank."""

    world_size: int
    recorded: int
    collectives: int
    matched: int


class LinkLoad(Record):
    """What copies moved over one direction of a link."""

    from_: str
    to: str
    bytes: int
    busy_ns: int
    peak_bytes_per_second: float | None
    peak_origin: str | None
    use_of_peak: float | None


class MeasuredLink(Record):
    """What a link's counters saw. `bytes_per_second` has a rate for each equal part of the run."""

    from_: str
    to: str
    bytes: int
    kernel_bytes: int
    full_bytes_per_second: float
    bytes_per_second: list[int | None]


class HostKernel(Record):
    """A kernel that reads or writes host memory."""

    name: str
    launches: int
    read_bytes: int
    written_bytes: int


class CopyClass(Record):
    """Copies of one direction, kind of memory and range of sizes."""

    direction: str
    memory: str
    up_to_bytes: int
    copies: int
    bytes: int
    time_ns: int


class Step(Record):
    """One step of the outer loop."""

    time_ns: int
    h2d_bytes: int
    d2h_bytes: int


class Steps(Record):
    """The outer loop. `step_ns` is what each further step would add to the run."""

    name: str
    per_second: float
    median_ns: int
    step_ns: int
    warm_up: int
    each: Rows[Step]


class PathInRange(Record):
    """The critical path's time in one named range."""

    name: str | None
    time_ns: int
    by_cause_ns: dict[str, int]


class CriticalPath(Record):
    """The chain of work that sets the run's length."""

    by_cause_ns: dict[str, int]
    by_range: Rows[PathInRange]
    allocations_ns: dict[str, int]
    behind_copies_ns: int
    behind_kernels_ns: int


class DataStalls(Record):
    """The time lost to the data loader and to the transfer of its batches."""

    batches: int
    workers: int | None
    run_ns: int
    loader_ns: int
    fetch_ns: int | None
    preparation_ns: int | None
    transfer_ns: int


class Analysis(Result, OfRecording):
    """Where a run's time went, with the `verdict` on what limits it.

    `compute_ns`, `exposed_transfer_ns` and `idle_ns` add up to `span_ns`. If the run has a start-up, `steady` is the
    same analysis of its steady phase alone.
    """

    span_ns: int
    kernels: int
    copies: int
    memsets: int
    calls: int
    h2d_bytes: int
    d2h_bytes: int
    h2d_pageable_bytes: int
    d2h_pageable_bytes: int
    h2d_busy_ns: int
    d2h_busy_ns: int
    compute_ns: int
    exposed_transfer_ns: int
    idle_ns: int
    warnings: dict[str, int]
    warning_details: dict[str, str]
    verdict: Verdict
    breakdown: Breakdown
    gpus: Rows[Gpu]
    ranks: Ranks | None
    links: Rows[LinkLoad]
    measured_links: Rows[MeasuredLink]
    host_kernels: Rows[HostKernel]
    copy_classes: Rows[CopyClass]
    steps: Steps | None
    critical_path: CriticalPath
    data_stalls: DataStalls | None
    prediction: Prediction | None
    phases: Rows[Phase] | None
    steady: "Analysis | None"


class Range(Record):
    """A named range, or a phase or loop that linkcast found."""

    name: str
    recorded: bool
    count: int
    time_ns: int
    start_ns: int
    end_ns: int


class Ranges(Listing[Range], OfRecording):
    """The names that `range` takes."""

    _KEY = "ranges"

    ranges: Rows[Range]

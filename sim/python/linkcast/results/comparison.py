"""The result of `compare()`."""

from .page import Page
from .record import Listing, Record, Rows


class Gain(Record):
    """A run's gain from one what-if. One that does not apply to the run has an `error` instead."""

    what_if: str
    speedup: float | None
    speedup_low: float | None
    speedup_high: float | None
    predicted_ns: int | None
    step_ns: int | None
    assumptions: list[str] | None
    error: str | None


class Difference(Record):
    """The time of one cause, range or GPU, in the first run and in this one."""

    name: str | None
    before_ns: int
    after_ns: int
    change_ns: int


class KernelDifference(Difference):
    """The same of a kernel."""

    before_count: float
    after_count: float


class CopyDifference(KernelDifference):
    """The same of a kind of copy."""

    before_bytes: float
    after_bytes: float


class Differences(Record):
    """What changed since the first run, and where."""

    before_ns: int
    after_ns: int
    without_profiler: bool
    gpu_busy_before_ns: int
    gpu_busy_after_ns: int
    causes: Rows[Difference]
    ranges: Rows[Difference]
    kernels: Rows[KernelDifference]
    copies: Rows[CopyDifference]
    gpus: Rows[Difference]


class ComparedRun(Record):
    """One run's figures. `slowdown`, `trend`, `gate` and `changes` are against the first run, which has none."""

    name: str
    trace: str | None
    gpu_name: str | None
    gpus: int
    profiler: str
    run_ns: int
    steps: int | None
    step_ns: int | None
    median_step_ns: int | None
    steps_per_second: float | None
    samples_per_second: float | None
    h2d_bytes_per_second: float
    gpu_idle: float
    overlap: float | None
    link_use: float | None
    loader_stall: float | None
    fetch_stall: float | None
    transfer_stall: float | None
    bound_by: str
    per: str | None
    slowdown: float | None
    slowdown_low: float | None
    slowdown_high: float | None
    trend: str | None
    gate: str | None
    verdict: str
    gains: Rows[Gain]
    changes: Differences | None
    warnings: dict[str, int]

    def _row(self) -> dict[str, object]:
        row = {
            key: value for key, value in super()._row().items() if not key.startswith("changes") and key != "verdict"
        }
        ends = ("speedup", "speedup_low", "speedup_high")
        return row | {f"{end} {gain.what_if}": getattr(gain, end) for gain in self.gains for end in ends}


class Comparison(Listing[ComparedRun]):
    """Runs side by side. An index is a position or a run's name. `save()` takes .json, .csv, .svg and .html."""

    _KEY = "runs"
    _ENDINGS = ("json", "csv", "svg", "html")

    summary: str
    passed: bool
    max_slowdown: float | None
    runs: Rows[ComparedRun]
    notes: list[str]

    def __bool__(self) -> bool:
        """Whether it has `passed`, so that `assert compare(...)` is a gate."""
        return self.passed

    def to_csv(self) -> str:
        """A row for each run."""
        return self._form("csv")

    def to_svg(self) -> str:
        """The plot."""
        return self._form("svg")

    def report(self) -> Page:
        """One web page about it."""
        return Page(self._form("html"))

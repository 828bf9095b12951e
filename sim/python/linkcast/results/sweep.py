"""The result of `Run.sweep()`."""

from typing import TYPE_CHECKING

from .record import OfRecording, Phase, Record, Result, Rows

if TYPE_CHECKING:
    from pandas import DataFrame  # type: ignore[import-untyped, unused-ignore]


class Factor(Record):
    """Something that varies, and its values as text."""

    name: str
    values: list[str]


class Effect(Record):
    """The share of the variance of log(time) that one factor explains, or two that interact."""

    factors: list[str]
    share: float
    spearman: float | None


class GridPoint(Record):
    """One combination of the factors' `values`. One that cannot be simulated has an `error` and no time."""

    index: int
    values: dict[str, str | float]
    predicted_ns: int | None
    error: str | None

    def _row(self) -> dict[str, object]:
        return {key.removeprefix("values."): value for key, value in super()._row().items() if key != "index"}


class Point(GridPoint):
    """A point of a run's sweep."""

    predicted_low_ns: int | None
    predicted_high_ns: int | None
    speedup: float | None
    same_data_baseline_ns: int | None
    same_data_speedup: float | None
    upload_bytes_per_second: float | None
    upload_origin: str | None
    price_per_hour: float | None
    price_per_run: float | None
    price_per_1000_steps: float | None
    priced_ns: int | None
    priced_step_ns: int | None
    priced_gpu: str | None
    priced_work: float | None
    priced_gpu_too_small: bool | None
    own_gpu: str | None
    own_gpu_ns: int | None
    cached_share: float | None


class Need(Record):
    """The least bandwidth that reaches a time, and the shipped systems that do."""

    goal_ns: int
    bytes_per_second: float | None
    reached_by: list[str]
    predicted_ns: int | None
    predicted_low_ns: int | None
    predicted_high_ns: int | None


class OnSystem(Record):
    """The run on one shipped system."""

    name: str
    bytes_per_second: float
    origin: str
    predicted_ns: int


class LinkLimit(Record):
    """The link behind the host link that limits once the host link is faster, and the time that the run then takes."""

    link: str
    bytes_per_second: float
    cause: str
    predicted_ns: int


class LinkNeeds(Record):
    """How much bandwidth the run can use under one what-if. If its GPUs exchange data, `other_links` has theirs."""

    what_if: str
    bytes_per_second: float
    predicted_ns: int
    infinite_link_ns: int
    knee: Need | None
    near_best: Need | None
    target: Need | None
    systems: Rows[OnSystem]
    link: str
    link_kind: str
    lanes: int
    limit: LinkLimit | None
    other_links: "Rows[LinkNeeds] | None"
    all_links_infinite_ns: int | None


class Grid(Result):
    """What all sweeps have. `save()` takes .json, .csv and .svg."""

    _ENDINGS = ("json", "csv", "svg")

    factors: Rows[Factor]
    ranking: Rows[Effect]
    assumptions: list[str]
    warnings: dict[str, int]

    def to_csv(self) -> str:
        """A row for each point."""
        return self._form("csv")

    def to_svg(self) -> str:
        """The plot."""
        return self._form("svg")


class Sweep(Grid, OfRecording):
    """A grid of predictions. `points` are as by nested loops, and `needs` says how much link is enough."""

    sweep_format: int
    study: str
    shard: int
    shards: int
    measured_ns: int
    replayed_ns: int
    baseline_ns: int
    from_: str
    from_stated: bool
    fixed: str
    target_ns: int | None
    currency: str | None
    points: Rows[Point]
    needs: Rows[LinkNeeds]
    notes: list[str] | None
    warning_details: dict[str, str]
    phases: Rows[Phase] | None
    steady: "Sweep | None"

    def to_pandas(self) -> "DataFrame":
        """A row for each point, with a column for each factor."""
        return self.points.to_pandas()

"""The results of a `SparkJob`'s questions."""

from typing import TYPE_CHECKING

from .record import Record, Result, Rows
from .sweep import Effect, Factor

if TYPE_CHECKING:
    from pandas import DataFrame  # type: ignore[import-untyped, unused-ignore]


class OfJob(Result):
    """What every answer says of the job. `baseline_ns` is its replay as it was."""

    application: str
    rapids: bool
    executors: int
    slots: int
    stages: int
    tasks: int
    measured_ns: int
    baseline_ns: int
    notes: list[str]


class Limit(Record):
    """Something that tasks spend time on, and the job's time without it."""

    name: str
    task_time_ns: float
    without_ns: int


class Offload(Record):
    """What a GPU in each executor could give a job on CPUs."""

    system: str
    bytes_per_second: float
    most_speedup: float
    break_even: float | None


class SparkAnalysis(OfJob):
    """What limits the job. `limits` has the one that costs most first."""

    bound_by: str
    file_bytes: float
    shuffle_bytes: float
    spilled_bytes: float
    limits: Rows[Limit]
    offloads: Rows[Offload]


class SparkPrediction(OfJob):
    """The job's time on another cluster."""

    predicted_ns: int
    predicted_low_ns: int
    predicted_high_ns: int
    speedup: float


class SparkPoint(Record):
    """One combination of the factors' `values`."""

    index: int
    values: dict[str, str | float]
    predicted_ns: int
    speedup: float

    def _row(self) -> dict[str, object]:
        return {**self.values, "predicted_ns": self.predicted_ns, "speedup": self.speedup}


class SparkSweep(OfJob):
    """The job at each point of a grid. `save()` takes .json, .csv and .svg."""

    _ENDINGS = ("json", "csv", "svg")

    factors: Rows[Factor]
    ranking: Rows[Effect]
    points: Rows[SparkPoint]

    def to_pandas(self) -> "DataFrame":
        """A row for each point, with a column for each factor."""
        return self.points.to_pandas()

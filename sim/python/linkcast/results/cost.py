"""The results of `cost()`."""

from typing import TYPE_CHECKING

from .record import Record, Result, Rows
from .systems import Figure

if TYPE_CHECKING:
    from pandas import DataFrame  # type: ignore[import-untyped, unused-ignore]


class Transfer(Record):
    """One of the copies that run at once."""

    gpu: int
    route: list[str]
    staged: bool
    time_ns: int
    bytes_per_second: float
    opposite_bytes_per_second: float


class UsedFigure(Figure):
    """A figure of the system that the time depends on, and by how much."""

    link: str
    name: str
    value: str
    effect: float


class Cost(Result):
    """The time of copies or of a collective, and the link that it is `limited_by`.

    `transfers` and the totals are of copies only. `algorithm` and the fields after it are of a collective only.
    """

    time_ns: int
    time_low_ns: int
    time_high_ns: int
    bytes_per_second: float
    system: str
    op: str
    bytes: int
    limited_by: str
    origin: str
    figures: Rows[UsedFigure]
    assumptions: list[str]
    method: str | None
    transfers: Rows[Transfer] | None
    total_bytes_per_second: float | None
    opposite_total_bytes_per_second: float | None
    algorithm: str | None
    protocol: str | None
    latency_ns: int | None
    bus_bytes_per_second: float | None
    gpus: int | None
    nodes: int | None
    link_bytes: dict[str, float] | None


class CheckedSize(Record):
    """One size's measured and simulated time."""

    bytes: int
    measured_ns: int
    time_ns: int
    error: float


class CheckedSweep(Record):
    """One table of nccl-tests."""

    file: str
    op: str
    gpus: int
    nodes: int
    mean_error: float
    sizes: Rows[CheckedSize]


class CollectiveCheck(Result):
    """A system's collectives beside what nccl-tests measured."""

    mean_error: float
    sweeps: Rows[CheckedSweep]

    def to_pandas(self) -> "DataFrame":
        """A row for each table."""
        return self.sweeps.to_pandas()

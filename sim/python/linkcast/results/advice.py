"""The result of `Run.advise()`."""

from typing import TYPE_CHECKING

from .prediction import Uncertainty
from .record import OfRecording, Phase, Record, Result, Rows

if TYPE_CHECKING:
    from pandas import DataFrame  # type: ignore[import-untyped, unused-ignore]


class Outcome(Record):
    """The simulated time after a change, and its gain."""

    gain_ns: int
    predicted_ns: int
    predicted_low_ns: int
    predicted_high_ns: int
    speedup: float
    speedup_low: float
    speedup_high: float
    uncertainties: Rows[Uncertainty]
    assumptions: list[str]


class Place(Record):
    """Where in the program a change applies."""

    range: str | None
    call: str
    streams: list[int]
    count: int
    direction: str | None
    smallest_bytes: int | None
    largest_bytes: int | None
    after: str | None


class Suggestion(Outcome):
    """One change. `caveat` says what must hold for the gain to be had."""

    remedy: str
    title: str
    places: Rows[Place]
    caveat: str
    assumes_independence: bool


class Advice(Result, OfRecording):
    """Suggestions, the greatest gain first. `ceiling` is the run with an infinitely fast link."""

    measured_ns: int
    replayed_ns: int
    baseline_ns: int
    noise_ns: int
    from_: str
    from_stated: bool
    ceiling: Outcome
    suggestions: Rows[Suggestion]
    tried: int
    untried: list[str]
    warnings: dict[str, int]
    phases: Rows[Phase] | None
    steady: "Advice | None"

    def to_pandas(self) -> "DataFrame":
        """A row for each suggestion."""
        return self.suggestions.to_pandas()

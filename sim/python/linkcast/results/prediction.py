"""The results of `Run.predict()`."""

import json

from .record import Listing, OfRecording, Phase, Record, Result, Rows


class Uncertainty(Record):
    """One thing that widens the range, and how to narrow it."""

    name: str
    cause: str
    remedy: str
    below_ns: int
    above_ns: int
    speedup_below: float
    speedup_above: float
    spread: str


class Noise(Record):
    """How much runs of the program differ, as shares."""

    copies: float
    kernels: float
    host: float
    link_slowdown: float


class Prediction(Result, OfRecording):
    """The run's time on a changed machine.

    `predicted_ns` has the 90% range `predicted_low_ns` to `predicted_high_ns`, which a quick prediction lacks.
    `speedup` is `baseline_ns`, the unchanged machine without a profiler, over it. `replayed_ns` is the control, which
    should be near `measured_ns`. If the run has a start-up, `steady` is the same prediction for its steady phase alone.
    """

    measured_ns: int
    replayed_ns: int
    baseline_ns: int
    predicted_ns: int
    predicted_low_ns: int | None
    predicted_high_ns: int | None
    speedup: float
    speedup_low: float | None
    speedup_high: float | None
    step_ns: int | None
    steps_per_second: float | None
    price_per_run: float | None
    price_per_run_low: float | None
    price_per_run_high: float | None
    price_per_1000_steps: float | None
    price_per_hour: float | None
    priced_machines: int | None
    price_basis: str | None
    currency: str | None
    from_: str
    from_stated: bool
    to: str
    recorded_gpu: str | None
    gpu: str | None
    target_gpu: str | None
    fits_gpu: bool | None
    what_if: dict[str, str | float | bool]
    inferred_edge_share: float
    uncertainties: Rows[Uncertainty]
    noise: Noise | None
    assumptions: list[str]
    warnings: dict[str, int]
    warning_details: dict[str, str]
    notes: list[str]
    links_alone_ns: int | None
    same_data_baseline_ns: int | None
    same_data_speedup: float | None
    same_data_speedup_low: float | None
    same_data_speedup_high: float | None
    phases: Rows[Phase] | None
    steady: "Prediction | None"

    def _row(self) -> dict[str, object]:
        return {"to": self.to, "predicted_ns": self.predicted_ns, "speedup": self.speedup} | super()._row()


class Predictions(Listing[Prediction], OfRecording):
    """A prediction for each what-if, in their order. An index is a position, a scenario's name or a target's."""

    _KEY = "predictions"

    predictions: Rows[Prediction]

    @classmethod
    def _of(cls, forms: dict[str, str]) -> "Predictions":
        fields = json.loads(forms.pop("json"))
        if "predictions" in fields:
            return cls(fields, forms)
        named = {key: fields[key] for key in ("trace", "gpu_name")}
        return cls(named | {"predictions": [fields]}, forms | {"text 0": forms["text"]})

    def _name_of(self, item: Prediction) -> str:
        return str(item.what_if.get("name", item.to))

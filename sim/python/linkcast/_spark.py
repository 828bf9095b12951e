"""A Spark event log, and the questions that it answers."""

import os
from collections.abc import Iterable

from . import _core
from ._arguments import Factors, Machine, Path, Value, anchored, by_key, grid_of, path_of, settings_of, shipped_file
from ._calls import Progress, ask, call
from .results.spark import SparkAnalysis, SparkPrediction, SparkSweep


def is_spark_log(path: str) -> bool:
    return call(_core.is_spark_log, path) if os.path.exists(path) else path.startswith("sample:spark")


class SparkJob:
    """A Spark event log, read once. `open()` makes one too; a type checker needs this name.

    `from_` is the machine whose host link its GPUs have. A pickle holds the log's path.
    """

    def __init__(self, log: Path, from_: Machine | None = None, *, progress: Progress = None) -> None:
        self._log = shipped_file(path_of("log", log), "samples", ".events")
        self._from = "" if from_ is None else anchored(path_of("from", from_))
        self._job = call(_core.read_spark, self._log, self._from, progress=progress)
        self._log = os.path.abspath(self._log)

    def __reduce__(self) -> tuple[type["SparkJob"], tuple[str, str]]:
        return SparkJob, (self._log, self._from)

    def __repr__(self) -> str:
        return f"<linkcast.SparkJob of {self._log!r}>"

    def analyze(self, *, progress: Progress = None) -> SparkAnalysis:
        """Says what limits the job, and what a GPU could gain."""
        return SparkAnalysis._of(ask(_core.analyze_spark, self._job, progress=progress, inputs=[self._log]))

    def predict(self, *, progress: Progress = None, **changes: Value) -> SparkPrediction:
        """Predicts its time on another cluster. The keywords are the command's options, such as `executors`."""
        settings = settings_of(changes)
        return SparkPrediction._of(ask(_core.predict_spark, self._job, settings, progress=progress, inputs=[self._log]))

    def sweep(
        self, vary: Factors | None = None, *, progress: Progress = None, **changes: Value | Iterable[Value]
    ) -> SparkSweep:
        """Predicts it at each point of a grid. Of `predict()`'s keywords, those that are lists or ranges vary."""
        grid = grid_of(vary, by_key(changes))
        return SparkSweep._of(ask(_core.sweep_spark, self._job, *grid, progress=progress, inputs=[self._log]))

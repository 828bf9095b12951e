"""Separate runs side by side."""

from collections.abc import Iterable, Mapping
from typing import Any

from . import _core
from ._arguments import (
    Changes,
    is_several,
    list_of,
    paths_of,
    questions_of,
    settings_of,
    split_off_run_options,
    trace_file,
    with_price_file,
)
from ._calls import Progress, ask
from ._run import Option, Run, Targets, Traces, open
from .results.comparison import Comparison


def compare(
    runs: Run | Traces | Iterable[Run | Traces] | Mapping[str, Run | Traces],
    /,
    *more: Run | Traces,
    names: Iterable[str] | None = None,
    batch_size: float | Iterable[float] | None = None,
    per: str | None = None,
    max_slowdown: float | str | None = None,
    what_if: Changes | Iterable[Changes] | None = None,
    quick: bool = False,
    progress: Progress = None,
    **changes: Option | Targets,
) -> Comparison:
    """Puts separate runs side by side, and says what changed from the first to each other.

        linkcast.compare({"DataLoader": "torch.lct", "DALI": "dali.lct"}, to="gh200").to_pandas()

    Each run is a `Run`, or anything that `open()` takes; a dict names them. If all are paths, only one is in memory at
    a time. Options such as `steps` apply to all, and `Run.select()` gives one its own.

    Each what-if adds every run's gain from it. `batch_size`, one for all runs or one for each, adds samples per second.
    `per` is "step" or "run". The result has not `passed` if a later run is slower by over `max_slowdown` percent.
    """
    given: Any = runs
    if isinstance(given, Mapping):
        names, given = given.keys() if names is None else names, given.values()
    each = [*(given if is_several(given) and not more else [given]), *more]
    own, others = split_off_run_options(changes)
    questions = questions_of(what_if, others)
    options = settings_of({"per": per, "max_slowdown": max_slowdown, "quick": bool(quick)})
    options |= {"names": list_of("names", names), "batch_size": list_of("batch_size", batch_size)}
    if not any(isinstance(run, Run) or hasattr(run, "export_chrome_trace") for run in each):
        files = [[trace_file(path) for path in paths_of("runs", run)] for run in each]
        with with_price_file(own | options) as settings:
            inputs = [path for paths in files for path in paths]
            return Comparison._of(
                ask(_core.compare_files, files, settings, questions, progress=progress, inputs=inputs)
            )
    opened = [run if isinstance(run, Run) else open(run, progress=progress) for run in each]
    parts = [run._with(own, progress)._opened(progress) for run in opened]
    inputs = [path for run in opened for path in run._source.sizes]
    return Comparison._of(ask(_core.compare, parts, options, questions, progress=progress, inputs=inputs))

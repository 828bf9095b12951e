"""A recording, and the questions that it answers."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from typing import Any, NamedTuple, TypeAlias, overload

from . import _core
from ._arguments import (
    PRICE_OPTIONS,
    Changes,
    Factors,
    Machine,
    Path,
    Question,
    Settings,
    Value,
    grid_of,
    is_several,
    path_of,
    paths_of,
    questions_of,
    settings_of,
    split_off_run_options,
    trace_file,
    with_price_file,
)
from ._calls import Progress, ask, call
from ._profiler import ExportedTrace, Profiler, export
from ._spark import SparkJob, is_spark_log
from .errors import BadInput
from .results.advice import Advice
from .results.analysis import Analysis, Ranges
from .results.page import Page
from .results.prediction import Prediction, Predictions
from .results.sweep import Sweep
from .results.timeline import Timeline

Traces: TypeAlias = Path | Iterable[Path] | Profiler
Time: TypeAlias = str | timedelta
Span: TypeAlias = str | tuple[Time | None, Time | None]
Steps: TypeAlias = str | int | tuple[int | None, int | None] | range
Targets: TypeAlias = Machine | Iterable[Machine]
Prices: TypeAlias = Path | Iterable[Path] | Mapping[str, float]
Option: TypeAlias = Value | Span | Steps | Prices

# A worker keeps this many of the runs that it was sent, so that each task of a study does not read its trace again.
_MOST_KEPT_RUNS = 4
_kept_runs: dict[tuple[str, frozenset[tuple[str, str]]], tuple["_Source", _core.Run]] = {}
_reading = threading.RLock()


class _Source(NamedTuple):
    """What another process needs to read the same recording."""

    token: str  # the same for all that came from one open()
    paths: list[str]
    folder: str  # that relative paths start from
    exported: ExportedTrace | None
    sizes: dict[str, int]  # of each trace file, by its path from the root


def _sizes(run: _core.Run) -> dict[str, int]:
    files = call(_core.files, run)
    return {os.path.abspath(file): os.path.getsize(file) for file in files if os.path.isfile(file)}


def _found(source: _Source, path: str) -> str:
    """A relative path keeps its meaning in another working folder."""
    moved = os.path.join(source.folder, path)
    return moved if path and source.folder != os.getcwd() and os.path.exists(moved) else path


def _read(source: _Source, options: Settings, progress: Progress) -> _core.Run:
    paths = [source.exported.path] if source.exported else [trace_file(_found(source, path)) for path in source.paths]
    with with_price_file(options) as settings:
        return call(_core.read, paths, settings, progress=progress)


def _read_again(source: _Source, options: Settings, progress: Progress) -> _core.Run:
    run = _read(source, options, progress)
    if list(_sizes(run).values()) != list(source.sizes.values()):
        raise BadInput(f"{source.paths[0]} has changed since it was opened; open it again")
    return run


class Run:
    """A recording that `open()` has read. Any number of threads may ask it questions at once.

    Each question also takes `open()`'s options, such as `steps` and `from_`, and `progress`.

    A pickle of it holds the paths, not the trace. A worker reads them at its first question, and keeps the run for
    later tasks. A run that came from a profiler carries its trace along.
    """

    def __init__(self, source: _Source, options: Settings, read: _core.Run | None = None) -> None:
        self._source = source
        self._options = options
        self._read = read
        self._last_part: tuple[Settings, _core.Run] | None = None

    def __reduce__(self) -> tuple[type["Run"], tuple[_Source, Settings]]:
        return Run, (self._source, self._options)

    def __repr__(self) -> str:
        paths = self._source.paths
        name = "a profiler's trace" if self._source.exported else repr(paths[0] if len(paths) == 1 else paths)
        shown = (
            f", {key} {self._options[key]!r}" for key in ("from", "range", "window", "steps") if key in self._options
        )
        return f"<linkcast.Run of {name}{''.join(shown)}>"

    def _opened(self, progress: Progress) -> _core.Run:
        if self._read is None:
            key = (self._source.token, frozenset(self._options.items()))
            with _reading:
                # The source is kept too, since a profiler's trace lasts only as long as that does.
                kept = _kept_runs.pop(key, None) or (self._source, _read_again(self._source, self._options, progress))
                self._source, self._read = _kept_runs[key] = kept
                if len(_kept_runs) > _MOST_KEPT_RUNS:
                    del _kept_runs[next(iter(_kept_runs))]
        return self._read

    def _with(self, options: Settings, progress: Progress) -> "Run":
        if not options:
            return self
        chosen = self._options | {
            key: text for key, text in options.items() if key not in (*PRICE_OPTIONS, "price_table")
        }
        run = self._opened(progress) if chosen == self._options else self._part(chosen, progress)
        if options.keys() & PRICE_OPTIONS:
            with with_price_file(self._options | options) as settings:
                run = call(_core.with_prices, run, settings)
        return Run(self._source, self._options | options, run)

    def _part(self, options: Settings, progress: Progress) -> _core.Run:
        """The latest one is kept, so that a loop of questions about it builds one work graph."""
        last = self._last_part
        if last is not None and last[0] == options:
            return last[1]
        if options.get("counters") != self._options.get("counters"):
            part = _read_again(self._source, options, progress)
        else:
            with with_price_file(options) as settings:
                part = call(_core.select, self._opened(progress), settings, progress=progress)
        self._last_part = options, part
        return part

    def _prepare(
        self, what_if: object, options: Mapping[str, object], progress: Progress
    ) -> tuple[_core.Run, list[Question]]:
        own, changes = split_off_run_options(options)
        questions = questions_of(what_if, changes)
        return self._with(own, progress)._opened(progress), questions

    def _ask(
        self, function: Callable[..., dict[str, str]], *arguments: object, progress: Progress = None
    ) -> dict[str, str]:
        return ask(function, *arguments, progress=progress, inputs=self._source.sizes)

    def select(
        self,
        *,
        range: str | None = None,
        window: Span | None = None,
        steps: Steps | None = None,
        from_: Machine | None = None,
        prices: Prices | None = None,
        region: str | Iterable[str] | None = None,
        spot: bool | None = None,
        progress: Progress = None,
    ) -> "Run":
        """The same recording with some of `open()`'s options replaced. The trace is not read again."""
        part = {"range": range, "window": window, "steps": steps, "from": from_}
        return self._with(split_off_run_options(part | {"prices": prices, "region": region, "spot": spot})[0], progress)

    def analyze(self, what_if: Changes | None = None, /, *, progress: Progress = None, **changes: Option) -> Analysis:
        """Says what limits the run and where its time went. With a what-if, that is of the predicted run."""
        return Analysis._of(self._ask(_core.analyze, *self._prepare(what_if, changes, progress), progress=progress))

    def advise(self, *, progress: Progress = None, **options: Option) -> Advice:
        """Ranks changes to the program or its machine by their simulated gain."""
        run, questions = self._prepare(None, options, progress)
        if questions:
            raise BadInput("advise() tries its own what-ifs; give only from_, range, window or steps")
        return Advice._of(self._ask(_core.advise, run, progress=progress))

    @overload
    def predict(
        self,
        what_if: Changes | None = None,
        /,
        *,
        to: Machine | None = None,
        scenario: None = None,
        quick: bool = False,
        progress: Progress = None,
        **changes: Option,
    ) -> Prediction: ...

    @overload
    def predict(  # type: ignore[overload-overlap]
        self,
        what_if: Changes | None = None,
        /,
        *,
        to: Machine | None = None,
        scenario: Path,
        pick: str,
        quick: bool = False,
        progress: Progress = None,
        **changes: Option,
    ) -> Prediction: ...

    @overload
    def predict(
        self,
        what_if: Changes | Iterable[Changes] | None = None,
        /,
        *,
        to: Targets | None = None,
        scenario: Path | None = None,
        quick: bool = False,
        progress: Progress = None,
        **changes: Option,
    ) -> Predictions: ...

    def predict(
        self, what_if: object = None, /, *, quick: bool = False, progress: Progress = None, **changes: Any
    ) -> Any:
        """Predicts the run's time on a changed machine, with a 90% range.

            run.predict(to="gh200", pinned=True).predicted_ns
            run.predict(to=["pcie4-x16", "gh200"]).to_pandas()

        The keywords are the keys of a scenario file, which `linkcast predict --help` lists as options. A list as `to`,
        a list of what-ifs, or a `scenario` file without `pick` gives `Predictions`.

        `quick` leaves out the range, which takes dozens of replays.
        """
        run, questions = self._prepare(what_if, changes, progress)
        predictions = Predictions._of(
            self._ask(_core.predict, run, questions or [({}, [])], bool(quick), progress=progress)
        )
        asks_several = (
            len(predictions) > 1
            or is_several(what_if)
            or is_several(changes.get("to"))
            or any("scenario" in settings and "pick" not in settings for settings, _ in questions)
        )
        return predictions if asks_several else predictions[0]

    def sweep(
        self,
        vary: Factors | None = None,
        *,
        target: Time | None = None,
        all_ranges: bool = False,
        threads: int | None = None,
        shard: str | None = None,
        progress: Progress = None,
        **changes: Option | Iterable[Value],
    ) -> Sweep:
        """Predicts a grid of what-ifs, ranks its factors, and finds the bandwidth that the run needs.

            run.sweep(bandwidth="8GB/s..900GB/s:20", pinned=[False, True], target="100ms")

        A keyword varies if it is a list or a range FROM..TO[:COUNT]; the others hold for every point. `vary` takes
        factors as a dict, or as the command's NAME=VALUES. `target` asks for the least bandwidth on which the run takes
        no longer. Only the first and last points get a range, unless `all_ranges` is set. `shard`, such as "1/8", does
        a part of the grid, for `merge_shards()`.
        """
        own, others = split_off_run_options(changes)
        factors, fixed = grid_of(vary, others)
        options = settings_of({"target": target, "all_ranges": bool(all_ranges), "threads": threads, "shard": shard})
        run = self._with(own, progress)._opened(progress)
        return Sweep._of(self._ask(_core.sweep, run, factors, fixed, options, progress=progress))

    def report(
        self,
        what_if: Changes | Iterable[Changes] | None = None,
        /,
        *,
        target: Time | None = None,
        progress: Progress = None,
        **changes: Option | Targets,
    ) -> Page:
        """Makes one web page about the run. Without what-ifs, it is predicted on pcie4-x16, pcie5-x16 and gh200.

        `target` asks which machine reaches a time, such as "2min" or "150ms/step".
        """
        asked = self._prepare(what_if, changes, progress)
        return Page(ask(_core.report, *asked, settings_of({"target": target}), progress=progress)["html"])

    def timeline(self, what_if: Changes | None = None, /, *, progress: Progress = None, **changes: Option) -> Timeline:
        """Gives each kernel, copy and memset as NumPy arrays: as recorded or, with a what-if, as predicted."""
        return Timeline(*call(_core.timeline, *self._prepare(what_if, changes, progress), progress=progress))

    def ranges(self) -> Ranges:
        """Lists the names that `range` takes."""
        return Ranges._of(self._ask(_core.ranges, self._opened(None)))

    def save(
        self,
        path: Path,
        what_if: Changes | Iterable[Changes] | None = None,
        /,
        *,
        progress: Progress = None,
        **changes: Option | Targets,
    ) -> None:
        """Writes NAME.lct, the whole recording, or NAME.pftrace, a timeline for Perfetto with each what-if's run."""
        output = path_of("path", path)
        if output.lower().endswith(".pftrace"):
            ask(_core.write_timeline, *self._prepare(what_if, changes, progress), output, progress=progress)
        elif not output.lower().endswith(".lct"):
            raise BadInput(f"{output}: the ending names no format; use .lct for a trace, or .pftrace for a timeline")
        elif what_if is not None or changes or self._options.keys() & {"range", "window", "steps", "counters"}:
            raise BadInput(f"{output}: a .lct holds the whole recording as it was; choose no part and no what-if")
        else:
            ask(_core.write_trace, self._opened(progress), output, progress=progress)


def open(
    traces: Traces,
    *more: Path,
    from_: Machine | None = None,
    range: str | None = None,
    window: Span | None = None,
    steps: Steps | None = None,
    counters: Path | None = None,
    prices: Prices | None = None,
    region: str | Iterable[str] | None = None,
    spot: bool | None = None,
    progress: Progress = None,
) -> Run:
    """Reads a recording, once for any number of questions.

    `traces` is a capture, a file of PyTorch's profiler, Nsight Systems, TensorFlow or JAX, a name such as
    "sample:q6_scan", or a finished `torch.profiler.profile`. Several files, or a folder, are the processes of one run.
    A Spark event log gives a `SparkJob`.

    `from_` is the recording machine, which is otherwise guessed. `range` chooses a named range, `window` a time such as
    "6.2s..6.7s", and `steps` those of the outer loop, such as (3, 10), counted from 1 with both ends included.
    `counters` is a CSV file of Nsight Compute with kernels' accesses to host memory.

    `prices` are per hour: a dict by system, or CSV files such as SkyPilot's vms.csv. `region` and `spot` choose among a
    file's offers.
    """
    part = {"from": from_, "range": range, "window": window, "steps": steps, "counters": counters}
    options, _ = split_off_run_options(part | {"prices": prices, "region": region, "spot": spot})
    exported, paths = None, []
    if not hasattr(traces, "export_chrome_trace"):
        paths = paths_of("trace", traces) + paths_of("trace", more)
        if len(paths) == 1 and is_spark_log(paths[0]):
            if options.keys() - {"from"}:
                raise BadInput(f"{paths[0]} is a Spark event log; of the options, give only from_")
            return SparkJob(paths[0], from_, progress=progress)  # type: ignore[return-value]
    elif more:
        raise BadInput("a profiler holds one process; to join several, export each one's trace and open the files")
    else:
        exported = export(traces)  # type: ignore[arg-type]
    source = _Source(os.urandom(16).hex(), paths, os.getcwd(), exported, {})
    run = _read(source, options, progress)
    return Run(source._replace(sizes=_sizes(run)), options, run)

"""Predicts how long a GPU program would take on another interconnect, and how sure that is.

    run = linkcast.open("sample:q6_scan")
    print(run.analyze().verdict.text)
    print(run.predict(to="gh200").predicted_ns)

Arguments are named as the keys of a scenario file, and attributes as the fields of the commands' JSON. Bad input raises
`linkcast.Error`. Calls release the GIL, and Ctrl-C stops them.
"""

from . import _core
from ._arguments import WhatIf
from ._commands import cost, import_system, locality, merge_shards, place, report, sweep_placements, system, systems
from ._compare import compare
from ._marks import step, steps, window
from ._run import Run, open
from ._spark import SparkJob
from .errors import BadInput, Caution, Error, Unanswerable
from .results.advice import Advice
from .results.analysis import Analysis, Ranges
from .results.comparison import Comparison
from .results.cost import CollectiveCheck, Cost
from .results.locality import Locality
from .results.page import Page
from .results.placement import Placement, PlacementSweep
from .results.prediction import Prediction, Predictions
from .results.sweep import Sweep
from .results.systems import System, Systems
from .results.timeline import Timeline

__version__: str = _core.version

__all__ = [
    "Advice",
    "Analysis",
    "BadInput",
    "Caution",
    "CollectiveCheck",
    "Comparison",
    "Cost",
    "Error",
    "Locality",
    "Page",
    "Placement",
    "PlacementSweep",
    "Prediction",
    "Predictions",
    "Ranges",
    "Run",
    "SparkJob",
    "Sweep",
    "System",
    "Systems",
    "Timeline",
    "Unanswerable",
    "WhatIf",
    "compare",
    "cost",
    "import_system",
    "locality",
    "merge_shards",
    "open",
    "place",
    "report",
    "step",
    "steps",
    "sweep_placements",
    "system",
    "systems",
    "window",
]

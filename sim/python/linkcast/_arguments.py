"""Turns Python's values into the text that the command line takes. The library parses and checks it."""

import csv
import io
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeAlias

from . import _core
from .errors import BadInput
from .results.systems import System

Path: TypeAlias = str | os.PathLike[str]
Machine: TypeAlias = Path | System
"""A shipped name, a YAML file, or what `system()` returns."""
Value: TypeAlias = Machine | bool | int | float | timedelta | list[int] | tuple[int, ...] | None
"""An option's value. None leaves the option out."""
Factors: TypeAlias = str | Sequence[str] | Mapping[str, Value | Iterable[Value]]

Settings: TypeAlias = dict[str, str]
Question: TypeAlias = tuple[Settings, list[str]]

# These describe the recording and what machines cost, and are no what-ifs.
PRICE_OPTIONS = ("prices", "region", "spot")
RUN_OPTIONS = ("from", "range", "window", "steps", "counters", *PRICE_OPTIONS)

_PLACEHOLDERS = _core.placeholders()
_SAMPLE = "sample:"


def is_several(value: object) -> bool:
    """Whether it is a list, an array, a generator or the like. An array of no dimensions is one value."""
    return (
        isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) and getattr(value, "ndim", 1) > 0
    )


def takes_list(key: str) -> bool:
    return _PLACEHOLDERS.get(key) == "LIST" or key in ("window", "steps")


def text_of(key: str, value: Any) -> str:
    """One option's value as a user would type it."""
    if is_several(value):
        return _text_of_several(key, value)
    if hasattr(value, "item") and hasattr(value, "dtype"):  # one of NumPy's or PyTorch's numbers
        value = value.item()
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, int | float):
        if _PLACEHOLDERS.get(key) == "PERCENT" and 0 <= value <= 1:
            return f"{100 * value:.12g}%"
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)
    if isinstance(value, timedelta):
        return f"{value / timedelta(microseconds=1)}us"
    if isinstance(value, System):
        return value._reference()
    if not isinstance(value, str | bytes | os.PathLike):
        raise BadInput(f"{key}: a {type(value).__name__} is no value for it; give text, a number, a bool or a path")
    text = os.fsdecode(value)
    if "\0" in text or not _is_encodable(text):
        raise BadInput(f"{key}: {text!r} holds a NUL or half a character; remove that")
    return shipped_file(text, "scenarios", ".yaml") if key == "scenario" else text


def _is_encodable(text: str) -> bool:
    try:
        text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return False
    return True


def _text_of_several(key: str, values: Any) -> str:
    if not takes_list(key):
        raise BadInput(f"{key} takes one value here; for several, call sweep(), or give predict() a list of what-ifs")
    if key not in RUN_OPTIONS:
        return ":".join(text_of(key, value) for value in values)
    is_span = isinstance(values, range) and values.step == 1 and len(values) > 0
    ends = [values[0], values[-1]] if is_span else list(values)
    if len(ends) != 2:
        raise BadInput(f"{key}: {values!r} is no span; give its first and its last as a pair, or text such as '3..10'")
    return "..".join("" if end is None else text_of(key, end) for end in ends)


def shipped_file(name: str, folder: str, ending: str) -> str:
    if not name.startswith(_SAMPLE) or os.path.exists(name):
        return name
    shipped = os.path.join(os.path.dirname(__file__), "share", "linkcast", folder)
    files = sorted(os.listdir(shipped)) if os.path.isdir(shipped) else []
    known = [_SAMPLE + file.removesuffix(ending) for file in files if file.endswith(ending)]
    if name not in known:
        raise BadInput(f"{name!r} is not shipped; {_core.suggest(name, known) if known else 'install linkcast again'}")
    return os.path.join(shipped, name.removeprefix(_SAMPLE) + ending)


def paths_of(what: str, given: object) -> list[str]:
    """One path or several."""
    paths: list[Any] = list(given) if is_several(given) else [given]  # type: ignore[call-overload]
    for path in paths:
        if not isinstance(path, str | bytes | os.PathLike | System):
            raise BadInput(f"{what}: a {type(path).__name__} is no path; give text or a pathlib.Path")
    return [text_of(what, path) for path in paths]


def path_of(what: str, given: object) -> str:
    if is_several(given):
        raise BadInput(f"{what} takes one path; give text or a pathlib.Path")
    return paths_of(what, given)[0]


def list_of(key: str, given: Any) -> str:
    """The values of an option that can be repeated. Each ends in a NUL."""
    values = given if is_several(given) else [] if given is None else [given]
    return "".join(text_of(key, value) + "\0" for value in values)


def anchored(name: str) -> str:
    """A file's path from the root, which a worker in another folder can use. Any other name is returned as it is."""
    return os.path.abspath(name) if os.path.isfile(name) else name


def trace_file(path: str) -> str:
    """The file that a name such as sample:q6_scan stands for. Any other path is returned as it is."""
    return shipped_file(path, "samples", ".lct")


def by_key(options: Mapping[str, object]) -> dict[str, Any]:
    """Names the options as scenario files do, so that `from_` is `from`, and drops those that are None."""
    return {str(key).rstrip("_").replace("-", "_"): value for key, value in options.items() if value is not None}


def settings_of(options: Mapping[str, object]) -> Settings:
    return {key: text_of(key, value) for key, value in by_key(options).items()}


def split_off_run_options(options: Mapping[str, object]) -> tuple[Settings, dict[str, Any]]:
    others = by_key(options)
    own = {key: others.pop(key) for key in RUN_OPTIONS if key in others}
    lists = {}
    if hasattr(own.get("prices"), "items"):
        lists["price_table"], own["prices"] = _price_table(own["prices"]), []
    elif "prices" in own:
        lists["price_table"] = ""
    for key in own.keys() & {"from", "counters"}:
        own[key] = anchored(path_of(key, own[key]))
    if "prices" in own:
        own["prices"] = [anchored(path) for path in paths_of("prices", own["prices"])]
    for key in own.keys() & {"prices", "region"}:
        lists[key] = list_of(key, own.pop(key))
    return settings_of(own) | lists, others


def _price_table(prices: Any) -> str:
    """The CSV file for a dict of prices per hour, or for a pandas.Series or DataFrame."""
    if hasattr(prices, "columns"):
        return str(prices.to_csv(index=prices.index.name is not None))
    table = io.StringIO()
    rows = [(text_of("prices", system), text_of("prices", price)) for system, price in prices.items()]
    csv.writer(table).writerows([("system", "price_per_hour"), *rows])
    return table.getvalue()


@contextmanager
def with_price_file(options: Settings) -> Iterator[Settings]:
    """The library reads prices from files, so a table is one for the length of a call."""
    if not options.get("price_table"):
        yield options
        return
    with tempfile.TemporaryDirectory(prefix="linkcast-") as folder:
        path = os.path.join(folder, "prices.csv")
        with open(path, "w", encoding="utf-8", errors="surrogateescape") as file:
            file.write(options["price_table"])
        yield options | {"prices": list_of("prices", path)}


class WhatIf(Mapping[str, str]):
    """A change of machine or program, to keep, to pass on or to send to a worker.

    Its settings are the keys of a scenario file, which `linkcast predict --help` lists as options. `name` labels it.

        pinned = WhatIf(to="gh200", pinned=True)
        run.predict([pinned, WhatIf(pinned, kernel_speed=2, name="faster kernels")])

    A plain dict serves wherever a WhatIf does. This class checks its keys at once, and can be hashed.
    """

    def __init__(self, base: Mapping[str, Value] | None = None, /, **settings: Value) -> None:
        self._settings = settings_of({**(base or {}), **settings})
        _core.check_what_if_keys({key: text for key, text in self._settings.items() if key != "name"})

    def __getitem__(self, key: str) -> str:
        return self._settings[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._settings)

    def __len__(self) -> int:
        return len(self._settings)

    def __hash__(self) -> int:
        return hash(frozenset(self._settings.items()))

    def __repr__(self) -> str:
        return f"WhatIf({', '.join(f'{key}={text!r}' for key, text in self._settings.items())})"


Changes: TypeAlias = Mapping[str, Value]
"""A WhatIf, or a dict of the same settings."""


def questions_of(what_ifs: object, shared: Mapping[str, object]) -> list[Question]:
    """One for each what-if, with the `shared` settings on top. None if neither gives any."""
    given: list[Any] = list(what_ifs) if is_several(what_ifs) else [what_ifs]  # type: ignore[call-overload]
    if not given:
        raise BadInput("the list of what-ifs is empty; give at least one")
    if what_ifs is None and not shared:
        return []
    shared = {key: list(value) if isinstance(value, Iterator) else value for key, value in shared.items()}
    questions = []
    for what_if in given:
        if what_if is not None and not isinstance(what_if, Mapping):
            raise BadInput(f"{what_if!r} is no what-if; name the setting, as in to='gh200', or give a WhatIf or a dict")
        options = by_key(what_if or {}) | shared
        targets = paths_of("to", options.pop("to")) if "to" in options else None
        if targets == []:
            raise BadInput("to: the list is empty; name at least one system")
        questions.append((settings_of(options), targets or []))
    return questions


def grid_of(vary: object, options: Mapping[str, object]) -> tuple[list[str], Settings]:
    """A sweep's factors as NAME=VALUES, and what all points share. Lists and ranges among `options` vary too."""
    if isinstance(vary, Mapping):
        factors = [_factor(key, values) for key, values in by_key(vary).items()]
    else:
        factors = [] if vary is None else paths_of("vary", vary)
    fixed = {}
    for key, value in options.items():
        is_range = isinstance(value, str) and ".." in value and "../" not in value and not os.path.exists(value)
        if is_range or key == "bandwidth" or (is_several(value) and not takes_list(key)):
            factors.append(_factor(key, value))
        else:
            fixed[key] = value
    return factors, settings_of(fixed)


def _factor(key: str, values: Any) -> str:
    return f"{key}=" + ",".join(text_of(key, value) for value in (values if is_several(values) else [values]))

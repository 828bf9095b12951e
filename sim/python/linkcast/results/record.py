"""What all results share: typed access to a JSON object, pandas, and display."""

import base64
import copy
import functools
import html
import importlib
import json
import os
import types
import typing
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar, overload

from .. import _core
from .._calls import call
from ..errors import BadInput, Error

if TYPE_CHECKING:
    from pandas import DataFrame  # type: ignore[import-untyped, unused-ignore]

_Record = TypeVar("_Record", bound="Record")
_Result = TypeVar("_Result", bound="Result")


def optional_module(name: str, purpose: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise ImportError(f"{purpose} needs {name}; run pip install {name}", name=name) from error


def data_frame(rows: Iterable[Mapping[str, object]] | Mapping[str, object]) -> "DataFrame":
    return optional_module("pandas", "to_pandas()").DataFrame(rows)


@functools.cache
def field_types(record: type["Record"]) -> dict[str, Any]:
    """By attribute. One that would be a keyword of Python has a trailing underscore, as in `from_`."""
    return {name: kind for name, kind in typing.get_type_hints(record).items() if not name.startswith("_")}


def _typed(kind: Any, value: Any) -> Any:
    if value is None:
        return None
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return _typed(parts[0], value)
    if origin is Rows:
        return Rows(parts[0](fields) for fields in value)
    if origin is dict:
        return {key: _typed(parts[1], one) for key, one in value.items()}
    return (
        kind(value) if origin is None and isinstance(kind, type) and issubclass(kind, Record) else copy.deepcopy(value)
    )


def _is_plain(value: object) -> bool:
    return not isinstance(value, list | dict)


def _flattened(fields: Mapping[str, Any], prefix: str = "") -> dict[str, object]:
    row: dict[str, object] = {}
    for key, value in fields.items():
        if isinstance(value, dict) and key not in ("steady", "warnings", "warning_details"):
            row |= _flattened(value, f"{prefix}{key}.")
        elif _is_plain(value):
            row[prefix + key] = value
    return row


class Record:
    """An object of a command's JSON. Its fields are attributes, and one that does not apply is None."""

    _fields: dict[str, Any]

    def __init__(self, fields: dict[str, Any]) -> None:
        vars(self)["_fields"] = fields

    if not TYPE_CHECKING:  # so that a type checker refuses an attribute that is not declared

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_"):
                raise AttributeError(name)
            kinds, key = field_types(type(self)), name.removesuffix("_")
            if name not in kinds and key not in self._fields:
                raise AttributeError(f"{type(self).__name__} has no field {name!r}; {_core.suggest(name, list(kinds))}")
            value = vars(self)[name] = _typed(kinds.get(name), self._fields.get(key))
            return value

        def __setattr__(self, name: str, value: object) -> None:
            raise AttributeError(f"a {type(self).__name__} cannot be changed; to_dict() gives a copy that can")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *field_types(type(self))]  # type: ignore[arg-type]

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other._fields == self._fields

    def __hash__(self) -> int:
        return hash(frozenset(item for item in self._fields.items() if _is_plain(item[1])))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._fields,)

    def __repr__(self) -> str:
        shown = (f"{key}={value!r}" if _is_plain(value) else f"{key}=..." for key, value in self._fields.items())
        return f"{type(self).__name__}({', '.join(shown)})"

    def _row(self) -> dict[str, object]:
        return _flattened(self._fields)

    def to_dict(self) -> dict[str, Any]:
        """The JSON object, as plain dicts and lists."""
        return copy.deepcopy(self._fields)

    def to_json(self) -> str:
        """The JSON object as text."""
        return json.dumps(self._fields, indent=2) + "\n"

    def to_pandas(self) -> "DataFrame":
        """One row. An inner object's columns are named as in `verdict.bound_by`; each list has its own to_pandas()."""
        return data_frame([self._row()])


class Rows(tuple[_Record, ...]):
    """A list of objects in a result."""

    def to_pandas(self) -> "DataFrame":
        """A row for each."""
        return data_frame([record._row() for record in self])


class Result(Record):
    """A command's answer. It prints as the command does."""

    _forms: dict[str, str]
    _ENDINGS: ClassVar[tuple[str, ...]] = ("json",)

    def __init__(self, fields: dict[str, Any], forms: dict[str, str] | None = None) -> None:
        super().__init__(fields)
        vars(self)["_forms"] = forms or {}

    @classmethod
    def _of(cls: type[_Result], forms: dict[str, str]) -> _Result:
        return cls(json.loads(forms.pop("json")), forms)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._fields, self._forms)

    def __repr__(self) -> str:
        return self._forms["text"].rstrip() if "text" in self._forms else super().__repr__()

    def _repr_html_(self) -> str:
        markup = f'<pre style="white-space: pre; overflow-x: auto">{html.escape(repr(self))}</pre>'
        if self._forms.get("svg"):
            # As an image, the plot's styles stay out of the notebook's.
            image = base64.b64encode(self._forms["svg"].encode()).decode()
            markup += f'<img alt="A plot of the table" style="max-width: 100%" src="data:image/svg+xml;base64,{image}">'
        return markup

    def _form(self, form: str) -> str:
        if form == "json":
            return self.to_json()
        if form not in self._forms:
            raise Error(f"this is a part of a result, and has no {form.upper()} of its own; ask the whole result")
        return self._forms[form]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes it in the format that the ending names. It refuses to replace a file that it was made from."""
        output = os.fspath(path)
        form = output.rpartition(".")[2].lower()
        if form not in self._ENDINGS:
            raise BadInput(f"{output}: the ending names no format; use .{' or .'.join(self._ENDINGS)}")
        call(_core.write_text, output, self._form(form), self._forms.get("inputs", "").split("\0"))


class Listing(Result, Generic[_Record]):
    """A result that is a list. It takes an item's position or its name as an index."""

    _KEY: ClassVar[str]  # of the list in the JSON

    def __init__(self, fields: dict[str, Any], forms: dict[str, str] | None = None) -> None:
        super().__init__(fields, forms)
        # An item's own forms have keys such as "text 3".
        for key, text in self._forms.items():
            form, _, index = key.partition(" ")
            if index:
                vars(self._items()[int(index)])["_forms"][form] = text

    def _items(self) -> Rows[_Record]:
        items: Rows[_Record] = getattr(self, self._KEY)
        return items

    def _name_of(self, item: _Record) -> str:
        return str(item._fields["name"])

    def __len__(self) -> int:
        return len(self._items())

    def __iter__(self) -> Iterator[_Record]:
        return iter(self._items())

    @overload
    def __getitem__(self, index: int | str) -> _Record: ...

    @overload
    def __getitem__(self, index: slice) -> Rows[_Record]: ...

    def __getitem__(self, index: int | str | slice) -> _Record | Rows[_Record]:
        if isinstance(index, slice):
            return Rows(self._items()[index])
        if not isinstance(index, str):
            return self._items()[index]
        names = [self._name_of(item) for item in self]
        if names.count(index) != 1:
            remedy = "give a position" if index in names else _core.suggest(index, names)
            raise KeyError(f"{names.count(index)} are named {index!r}; {remedy}")
        return self._items()[names.index(index)]

    def to_pandas(self) -> "DataFrame":
        """A row for each."""
        return self._items().to_pandas()


class OfRecording(Record):
    """The path of the trace that a result is of, and its GPU. A result inside another has neither."""

    trace: str | None
    gpu_name: str | None


class Phase(Record):
    """Start-up, the steady phase or wind-down, in time from the start of the window."""

    name: str
    start_ns: int
    end_ns: int

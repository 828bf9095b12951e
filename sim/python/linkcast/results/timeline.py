"""The result of `Run.timeline()`."""

from typing import TYPE_CHECKING, Any

from .record import data_frame, optional_module

if TYPE_CHECKING:
    from numpy import int64, object_
    from numpy.typing import NDArray
    from pandas import DataFrame  # type: ignore[import-untyped, unused-ignore]

_COLUMNS = ("start_ns", "end_ns", "kind", "name", "bytes", "device", "stream", "rank")


class Timeline:
    """Each kernel, copy and memset of a run, as NumPy arrays in order of start.

    Times count from the start of the window, which lasts `span_ns`. `kind` is kernel, collective, memset, or a copy's
    route: h2d, d2h, d2d, peer, h2h or, if unknown, copy. Only kernels have a `name`. `rank` is -1 outside a job of
    NCCL.
    """

    span_ns: int
    start_ns: "NDArray[int64]"
    end_ns: "NDArray[int64]"
    kind: "NDArray[object_]"
    name: "NDArray[object_]"
    bytes: "NDArray[int64]"
    device: "NDArray[int64]"
    stream: "NDArray[int64]"
    rank: "NDArray[int64]"

    def __init__(self, span_ns: int, columns: dict[str, Any], texts: list[str]) -> None:
        numpy = optional_module("numpy", "a timeline")
        self.span_ns = span_ns
        for name in _COLUMNS:
            numbers = numpy.frombuffer(columns[name], dtype=numpy.int64)
            setattr(
                self, name, numpy.array(texts, dtype=object)[numbers] if name in ("kind", "name") else numbers.copy()
            )

    def __len__(self) -> int:
        return len(self.start_ns)

    def __repr__(self) -> str:
        return f"<linkcast.Timeline of {len(self)} operations in {self.span_ns / 1e6:.4g} ms: {', '.join(_COLUMNS)}>"

    def to_pandas(self) -> "DataFrame":
        """A row for each operation."""
        return data_frame({name: getattr(self, name) for name in _COLUMNS})

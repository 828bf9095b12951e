"""The result of `locality()`."""

from typing import TYPE_CHECKING

from .record import Record, Result, Rows

if TYPE_CHECKING:
    from pandas import DataFrame  # type: ignore[import-untyped, unused-ignore]


class Order(Record):
    """What the kernel reads from GPU memory with its blocks in one order."""

    name: str
    read_bytes: int


class Locality(Result):
    """Orders of a kernel's blocks, and the `best` of them. `save()` takes .json, and .txt for the best order."""

    _ENDINGS = ("json", "txt")

    blocks: int
    resident_blocks: int
    l2_bytes: int
    best: str
    least_read_bytes: int
    host_read_bytes: int
    notes: list[str]
    orders: Rows[Order]

    def best_order(self) -> list[int]:
        """The blocks' numbers, in the order in which they should run."""
        return [int(block) for block in self._form("txt").split()]

    def to_pandas(self) -> "DataFrame":
        """A row for each order."""
        return self.orders.to_pandas()

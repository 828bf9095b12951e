"""Marks the window and the steps for `linkcast capture`. Outside one they do nothing. No mark waits for the GPU."""

import functools
import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from . import _core
from .errors import Caution

_Item = TypeVar("_Item")


@functools.cache
def _capture_library() -> Any:
    """The library that `linkcast capture` has named to this process, or None outside a capture."""
    path = os.environ.get("NVTX_INJECTION64_PATH")
    if not path or "LINKCAST_CHANNEL" not in os.environ:
        return None
    import ctypes

    try:
        library = ctypes.CDLL(path)
        library.linkcast_start_range.argtypes = [ctypes.c_char_p]
        library.linkcast_start_range.restype = ctypes.c_uint64
        library.linkcast_end_range.argtypes = [ctypes.c_uint64]
        library.linkcast_end_range.restype = None
    except (OSError, AttributeError) as error:
        problem = f"the capture gets no marks: {error}; capture with the linkcast command of this package"
        warnings.warn(problem, Caution, stacklevel=1)
        return None
    return library


@contextmanager
def _range(name: str) -> Iterator[None]:
    library = _capture_library()
    started = library and library.linkcast_start_range(name.encode())
    try:
        yield
    finally:
        if started:
            library.linkcast_end_range(started)


@contextmanager
def step() -> Iterator[None]:
    """Marks one step of the program's outer loop. It is a context manager and a decorator."""
    with _range(_core.marked_step):
        yield


def steps(batches: Iterable[_Item]) -> Iterator[_Item]:
    """Yields the batches, and marks each turn of the loop as a step, with the wait for its batch."""
    remaining = iter(batches)
    while True:
        with _range(_core.marked_step):
            try:
                batch = next(remaining)
            except StopIteration:
                return
            yield batch


@contextmanager
def window() -> Iterator[None]:
    """Marks the part of the program that linkcast looks at. It is a context manager and a decorator.

        with linkcast.window():
            for batch in linkcast.steps(loader):
                train(batch)

    If it is entered again, the window runs from its first start to its last end. `linkcast capture` stops recording
    once no process has been in it for 10 s.
    """
    with _range(_core.marked_window):
        yield

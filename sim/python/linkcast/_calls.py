"""Calls into the extension: their progress bars and their warnings."""

import os
import sys
import time
import warnings
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias, TypeVar

from .errors import BadInput, Caution

Progress: TypeAlias = bool | Callable[[str, float], object] | None
"""True for a bar, False for none, or a function of a stage's name and the share of it that is done, which may raise to
stop the call. By default a call that takes over a second shows a bar in a terminal or a notebook."""

_Answer = TypeVar("_Answer")

# A wait of up to a second does not interrupt a train of thought, so it needs no bar.
_PATIENCE_S = 1.0


class _Bar:
    """tqdm's bar if that is installed, and otherwise a line with a percentage. It leaves nothing behind."""

    def __init__(self, delay_s: float) -> None:
        self._due = time.monotonic() + delay_s
        self._stage = ""
        self._tqdm: Any = None
        self._width = 0

    def __call__(self, stage: str, share: float) -> None:
        if stage != self._stage:
            self.erase()
        if not stage or time.monotonic() < self._due:
            return
        if not self._stage:
            self._stage, self._tqdm = stage, _start_tqdm(stage, share)
        if self._tqdm is not None:
            self._tqdm.update(share - self._tqdm.n)
        else:
            line = f"{stage}: {share:4.0%}"
            self._width = len(line)
            print("\r" + line, end="", file=sys.stderr, flush=True)

    def erase(self) -> None:
        if self._tqdm is not None:
            self._tqdm.close()
        elif self._width:
            print("\r" + " " * self._width + "\r", end="", file=sys.stderr, flush=True)
        self._stage, self._tqdm, self._width = "", None, 0


def _start_tqdm(stage: str, share: float) -> Any:
    try:
        # Without ipywidgets, tqdm.auto warns in a notebook before it falls back on text.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            from tqdm.auto import tqdm  # type: ignore[import-untyped, unused-ignore]
    except ImportError:
        return None
    return tqdm(desc=stage, total=1, initial=share, leave=False, bar_format="{l_bar}{bar}| {remaining} left")


def _is_watched() -> bool:
    """Whether standard error is a terminal or a notebook."""
    stream = sys.stderr
    return (
        type(stream).__module__.startswith(("ipykernel", "google.colab")) or os.isatty(2) and stream is sys.__stderr__
    )


def _ignore(stage: str, share: float) -> None:
    pass


def call(function: Callable[..., _Answer], *arguments: object, progress: Progress = False) -> _Answer:
    """Calls one of the extension's functions, and shows its progress."""
    if callable(progress):
        return function(*arguments, progress)
    if progress not in (None, True, False):
        raise BadInput(f"progress: {progress!r} is no choice; give True, False or a function of a stage and a share")
    if not (_is_watched() if progress is None else progress):
        return function(*arguments, _ignore)
    bar = _Bar(_PATIENCE_S if progress is None else 0)
    try:
        return function(*arguments, bar)
    finally:
        bar.erase()


def ask(
    function: Callable[..., dict[str, str]], *arguments: object, progress: Progress = False, inputs: Iterable[str] = ()
) -> dict[str, str]:
    """The same for a function that returns a result's forms. Warns of what the command would warn of.

    `inputs` are the files that saving the result must not replace.
    """
    forms = call(function, *arguments, progress=progress) | {"inputs": "\0".join(map(os.path.abspath, inputs))}
    for line in forms.pop("cautions", "").splitlines():
        warnings.warn(line, Caution, stacklevel=_depth_of_caller())
    return forms


def _depth_of_caller() -> int:
    """The stack level of the first frame outside this package."""
    frame, depth = sys._getframe(1), 1
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        frame, depth = frame.f_back, depth + 1
    return depth

"""Takes the trace of a finished torch.profiler.profile. It does not import PyTorch."""

import os
import shutil
import tempfile
import weakref
import zlib
from typing import Any, Protocol

from .errors import BadInput


class Profiler(Protocol):
    """A torch.profiler.profile."""

    def export_chrome_trace(self, path: str, /) -> object: ...


class ExportedTrace:
    """A file that lasts as long as this object does. A pickle holds its content."""

    def __init__(self, packed: bytes | None = None) -> None:
        folder = tempfile.mkdtemp(prefix="linkcast-")
        weakref.finalize(self, _remove, folder, os.getpid())
        self.path = os.path.join(folder, "profile.json")
        if packed is not None:
            with open(self.path, "wb") as file:
                file.write(zlib.decompress(packed))

    def __reduce__(self) -> tuple[type["ExportedTrace"], tuple[bytes]]:
        with open(self.path, "rb") as file:
            return ExportedTrace, (zlib.compress(file.read(), 1),)


def _remove(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # a forked worker must leave it to its parent
        shutil.rmtree(folder, ignore_errors=True)


class _RepeatedExport:
    """PyTorch writes each trace only once. This takes the place of that call, so that the script can still export."""

    def __init__(self, recorder: Any, trace: ExportedTrace) -> None:
        self._recorder = weakref.ref(recorder)
        self._results = recorder.kineto_results
        self._trace = trace

    def __call__(self, path: str, *arguments: Any, **options: Any) -> object:
        recorder: Any = self._recorder()
        if recorder.kineto_results is not self._results:  # a later cycle of the schedule
            return type(recorder).export_chrome_trace(recorder, path, *arguments, **options)
        shutil.copyfile(self._trace.path, path)
        return None


def export(profiler: Profiler) -> ExportedTrace:
    # torch.profiler.profile wraps a torch.autograd.profiler.profile, which holds the results once it has stopped.
    recorder: Any = getattr(profiler, "profiler", profiler)
    if recorder is None or getattr(recorder, "kineto_results", True) is None:
        raise BadInput("the profiler has no finished trace; open it after its `with` block, or in on_trace_ready")
    trace = ExportedTrace()
    try:
        profiler.export_chrome_trace(trace.path)
    except RuntimeError as error:
        if "already saved" not in str(error):
            raise
        raise BadInput(
            "the profiler has exported its trace already, and PyTorch does that only once; open the exported file, "
            "or open the profiler first"
        ) from None
    if hasattr(recorder, "kineto_results"):
        recorder.export_chrome_trace = _RepeatedExport(recorder, trace)
    return trace

"""Generated GPU programs of many shapes and any length, for tests and benchmarks. trace_formats.py writes them."""

import heapq
import random
from collections.abc import Callable
from typing import NamedTuple

MIB = 1 << 20


class Event(NamedTuple):
    kind: str  # "call", "range", "kernel", or the host memory of an upload: "Pinned" or "Pageable"
    name: str
    lane: int  # a thread or a stream
    start: float  # in microseconds
    length: float
    correlation: int = 0
    size: int = 0  # blocks or bytes
    gpu: int = 0


class Program:
    """Each op belongs to the latest call. A method that adds an op returns when it ends."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.calls = 0
        self.dice = random.Random(1)

    def call(self, name: str, start: float, length: float = 4, thread: int = 1) -> None:
        self.calls += 1
        self.events.append(Event("call", name, thread, start, length, self.calls))

    def sync(self, start: float, awaited: float, name: str = "cudaStreamSynchronize", thread: int = 1) -> float:
        """Returns when the thread makes its next call."""
        self.call(name, start, awaited + 3 - start, thread)
        return awaited + 6

    def kernel(self, stream: int, start: float, length: float, name: str = "k", blocks: int = 8, gpu: int = 0) -> float:
        self.events.append(Event("kernel", name, stream, start, length, self.calls, blocks, gpu))
        return start + length

    def upload(self, stream: int, start: float, size: int, memory: str = "Pinned", gpu: int = 0) -> float:
        length = 2 + size / 50_000
        self.events.append(Event(memory, "", stream, start, length, self.calls, size, gpu))
        return start + length

    def range(self, name: str, start: float, length: float) -> None:
        self.events.append(Event("range", name, 1, start, length))

    def request(
        self, now, stream=7, thread=1, size=MIB, kernel="k", sync="cudaStreamSynchronize", memory="Pinned", gpu=0
    ):
        """An upload, a kernel and a sync."""
        self.call("cudaMemcpyAsync", now, thread=thread)
        uploaded = self.upload(stream, now + 6, size, memory, gpu)
        self.call("cudaLaunchKernel", now + 6, thread=thread)
        return self.sync(now + 12, self.kernel(stream, max(uploaded, now + 12) + 1, 20, kernel, gpu=gpu), sync, thread)

    def requests(self, count: int, options: Callable[[int], dict] = lambda _: {}, pause: float = 0) -> list[float]:
        """One after another. Returns their starts, and the end of the last."""
        times = [0.0]
        for index in range(count):
            times.append(self.request(times[-1] + pause, **options(index)))
        return times

    def graph_launch(self, now: float, nodes: int, branches: int, size: int, names: int, blocks: int = 8) -> float:
        """An upload, and then kernels that each follow their own branch and a random other one."""
        self.call("cudaGraphLaunch", now, 8)
        ends = [self.upload(7, now + 10, size)] * branches
        for _ in range(nodes):
            branch = self.dice.randrange(branches)
            start = max(ends[branch], ends[self.dice.randrange(branches)]) + 1
            length = self.dice.uniform(3, 30)
            ends[branch] = self.kernel(20 + branch, start, length, f"k{self.dice.randrange(names)}", blocks)
        return self.sync(now + 9, max(ends))

    @property
    def operations(self) -> int:
        return sum(event.kind != "range" for event in self.events)


SHAPES: dict[str, Callable[[Program, int], object]] = {}


def shape(function):
    SHAPES[function.__name__] = function
    return function


def generate(name: str, units: int) -> Program:
    """A unit is one to six operations."""
    program = Program()
    SHAPES[name](program, units)
    return program


@shape
def plain(program, units):
    program.requests(units)


@shape
def streams(program, units):
    """A new stream for each request."""
    program.requests(units, lambda index: {"stream": 7 + index})


@shape
def streams_devsync(program, units):
    program.requests(units, lambda index: {"stream": 7 + index, "sync": "cudaDeviceSynchronize"})


@shape
def threads(program, units):
    """A new thread for each request."""
    program.requests(units, lambda index: {"thread": 1 + index})


@shape
def threads_streams(program, units):
    program.requests(units, lambda index: {"thread": 1 + index, "stream": 7 + index})


@shape
def pool(program, units):
    """Threads with a stream each take the requests in random order."""
    takers = [program.dice.randrange(max(1, units // 10)) for _ in range(units)]
    program.requests(units, lambda index: {"thread": 1 + takers[index], "stream": 7 + takers[index]})


@shape
def gpus(program, units):
    """One process drives a GPU for every 100 requests."""
    program.requests(units, lambda index: {"gpu": index % max(1, units // 100)})


@shape
def sizes(program, units):
    """Every copy has its own size, and every kernel its own name."""
    dice = program.dice
    program.requests(
        units,
        lambda index: {
            "size": dice.randrange(1, 4 * MIB),
            "kernel": f"kernel_{index}",
            "memory": dice.choice(["Pinned", "Pageable"]),
        },
    )


@shape
def ranges(program, units, name="request "):
    """A range with its own name around each request."""
    times = program.requests(units, pause=1)
    for index in range(units):
        program.range(f"{name}{index}", times[index], times[index + 1] - times[index] - 1)


@shape
def steps(program, units):
    ranges(program, units, "ProfilerStep#")


@shape
def nested(program, units):
    """Each request opens a range inside that of the one before."""
    times = program.requests(units, pause=1)
    for index in range(units):
        program.range(f"level {index}", times[index], times[-1] + (units - index) / 100 - times[index])


@shape
def async_ranges(program, units):
    """Ranges overlap without nesting, as those of requests in flight do."""
    times = program.requests(units, pause=1)
    for index in range(units):
        program.range(f"request {index}", times[index], times[min(units - 1, index + units // 10)] - times[index] + 0.5)


@shape
def loader(program, units):
    now = 0
    for _ in range(units):
        wait = program.dice.choice([5, 5, 5, 400])
        program.range("enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__", now, wait)
        now = program.request(now + wait + 2)


@shape
def graphs(program, units):
    """Launches of CUDA graphs that all differ."""
    now = 0
    for _ in range(units // 10):
        now = program.graph_launch(now, 30, 4, MIB, 500)


@shape
def biggraph(program, units, branches=8, blocks=8):
    """Three launches of one CUDA graph."""
    now = 0
    for _ in range(3):
        program.dice.seed(2)
        now = program.graph_launch(now, units, branches, 64 * MIB, 50, blocks)


@shape
def widegraph(program, units):
    biggraph(program, units, max(1, units // 10), 1)


@shape
def fanout(program, units):
    """An upload and a kernel are queued on each of many streams, with one sync at the end."""
    link = end = 0
    for index in range(units):
        program.call("cudaMemcpyAsync", 10 * index)
        link = program.upload(7 + index, max(link + 0.5, 10 * index + 6), MIB)
        program.call("cudaLaunchKernel", 10 * index + 5)
        end = program.kernel(7 + index, link + 1, 100)
    program.sync(10 * units, end, "cudaDeviceSynchronize")


@shape
def waits(program, units):
    """Each upload has its own stream, which an event joins to the one that computes."""
    link = end = 0
    for index in range(units):
        now = 15 * index
        program.call("cudaMemcpyAsync", now)
        link = program.upload(8 + index, max(link + 0.5, now + 6), MIB)
        program.call("cudaEventRecord", now + 5, 1)
        program.call("cudaStreamWaitEvent", now + 7, 1)
        program.call("cudaLaunchKernel", now + 9)
        end = program.kernel(7, max(end, link) + 1.5, 15)
    program.sync(15 * units, end, "cudaDeviceSynchronize")


@shape
def poll(program, units):
    now = 0
    for _ in range(units // 10):
        program.call("cudaMemcpyAsync", now)
        end = program.upload(7, now + 6, 8 * MIB)
        program.call("cudaEventRecord", now + 5, 1)
        now += 8
        while now < end + 2:
            program.call("cudaEventQuery", now, 1)
            now += 4
        program.call("cudaLaunchKernel", now)
        program.kernel(8, now + 7, 20)
        now += 30


@shape
def tiny(program, units):
    """Small copies in a row."""
    for index in range(units):
        program.call("cudaMemcpyAsync", 8 * index)
        program.upload(7, 8 * index + 5, 4096, "Pageable")
    program.call("cudaLaunchKernel", 8 * units)
    program.sync(8 * units + 5, program.kernel(7, 8 * units + 8, 20), "cudaDeviceSynchronize")


@shape
def server(program, units):
    """Many threads live at once, each with a stream and 20 requests. Their small kernels overlap."""
    count = max(1, units // 20)
    due = [(3.0 * index, index) for index in range(count)]
    link = 0
    for _ in range(units):
        now, index = heapq.heappop(due)
        program.call("cudaMemcpyAsync", now, thread=1 + index)
        link = program.upload(7 + index, max(link + 0.5, now + 6), 1 << 16)
        program.call("cudaLaunchKernel", now + 6, thread=1 + index)
        end = program.kernel(7 + index, max(link, now + 12) + 1, program.dice.uniform(50, 150), blocks=1)
        program.sync(now + 12, end, thread=1 + index)
        heapq.heappush(due, (end + program.dice.uniform(5, 10 * count), index))


@shape
def overlap(program, units):
    """Kernels of one block run at once on many streams."""
    count = max(1, units // 20)
    ends = [0.0] * count
    program.call("cudaMemcpyAsync", 0)
    now = program.upload(7, 6, MIB)
    for index in range(units):
        branch = index % count
        program.call("cudaLaunchKernel", now)
        start = max(now + 6, ends[branch] + 1)
        ends[branch] = program.kernel(8 + branch, start, count * program.dice.uniform(4, 6), blocks=1)
        now += 5
    program.sync(now, max(ends), "cudaDeviceSynchronize")


@shape
def forkjoin(program, units):
    """Twenty times, one stream forks into many and joins them."""
    count = max(1, units // 20)
    now = 0
    for _ in range(20):
        program.call("cudaMemcpyAsync", now)
        end = uploaded = program.upload(7, now + 6, 64 * MIB)
        program.call("cudaEventRecord", now + 5, 1)
        now += 8
        for branch in range(count):
            program.call("cudaStreamWaitEvent", now, 1)
            program.call("cudaLaunchKernel", now + 2)
            end = program.kernel(8 + branch, max(end - 15, uploaded, now + 7) + 1, 20)
            program.call("cudaEventRecord", now + 7, 1)
            now += 9
        for _ in range(count):
            program.call("cudaStreamWaitEvent", now, 1)
            now += 2
        program.call("cudaLaunchKernel", now)
        now = program.sync(now + 5, program.kernel(7, max(end, now + 6) + 1, 20))


@shape
def batches(program, units):
    """A training loop that leaves `advise` much to suggest: small pageable uploads, an allocation and two syncs."""
    now = 0
    for index in range(units // 10):
        began = now
        program.call("cudaMalloc", now, 60)
        now += 62
        for _ in range(6):
            program.call("cudaMemcpyAsync", now, 14)
            end = program.upload(7, now + 12, 1 << 17, "Pageable")
            now += 16
        program.call("cudaMemcpyAsync", now)
        now = program.sync(now + 5, program.upload(7, max(end, now) + 6, 16 * MIB))
        for layer in range(16):
            program.call("cudaLaunchKernel", now)
            end = program.kernel(7, max(end, now + 6) + 1, program.dice.uniform(20, 30), f"layer_{layer}", 1024)
            now += 6
        now = program.sync(now, end, "cudaDeviceSynchronize")
        program.range(f"step {index}", began, now - began - 1)


@shape
def threads_devsync(program, units):
    """Each request has a thread and a stream of its own, and waits for the whole device."""
    program.requests(units, lambda index: {"thread": 1 + index, "stream": 7 + index, "sync": "cudaDeviceSynchronize"})


@shape
def backlog(program, units):
    """Kernels that fill the GPU are queued on as many streams, far faster than they run."""
    program.call("cudaMemcpyAsync", 0)
    end = program.upload(7, 6, MIB)
    for index in range(units):
        program.call("cudaLaunchKernel", 30 + 5 * index)
        end = program.kernel(8 + index, max(end, 36 + 5 * index) + 1, 100, blocks=4096)
    program.sync(30 + 5 * units, end, "cudaDeviceSynchronize")


@shape
def flatgraph(program, units):
    """Three launches of a CUDA graph whose branches all start at once and never meet."""
    now = 0
    for _ in range(3):
        program.call("cudaGraphLaunch", now, 8)
        ends = [now + 10.0] * max(1, units // 10)
        for node in range(units):
            branch = node % len(ends)
            ends[branch] = program.kernel(20 + branch, ends[branch] + 1, program.dice.uniform(3, 30), blocks=1)
        now = program.request(program.sync(now + 9, max(ends)))

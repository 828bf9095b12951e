"""Writes the fuzzers' first inputs to FOLDER/seeds/READER/, and their words to FOLDER/READER.dict: seeds.py FOLDER"""

import ctypes
import gzip
import json
import re
import shutil
import struct
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests/cli"))
import inputs  # noqa: E402
import recorded_workflows  # noqa: E402
import tool_outputs  # noqa: E402
from spark_logs import Log, on_gpus, task  # noqa: E402
from trace_formats import field, plane  # noqa: E402

COPY_BYTES = 1_000_000
# The strings in these sources are the words that a reader reacts to.
SOURCES = {
    "pytorch": ["traces/importers/pytorch.cpp", "traces/call_kind.cpp", "sim/infer/host_waits.cpp"],
    "nsight": ["traces/importers/nsight*.cpp", "traces/call_kind.cpp"],
    "xplane": ["traces/importers/xplane*.cpp", "traces/call_kind.cpp"],
    "lct": ["traces/warnings.hpp", "traces/call_kind.cpp", "sim/infer/host_waits.cpp"],
    "packed": ["traces/load.cpp"],
    "system": ["models/yaml/system_reader.cpp", "models/base/units.cpp"],
    "spark": ["sim/spark/event_log.cpp"],
    "footprints": ["sim/locality/footprints.cpp"],
    "import": ["models/importers/*.cpp"],
    "wfcommons": ["sim/placement/wfcommons.cpp"],
    "pycompss": ["sim/placement/pycompss.cpp", "sim/placement/paraver.cpp"],
}
SYNTAX = {
    "pytorch": ["null", "-1", "1e308", "1e-9", "18446744073709551616", "\\u0000", "\\ud800", '\\"', "{}", "[]"],
    "wfcommons": ["null", "-1", "1e308", "1e-9", "1799999999", "{}", "[]"],
    "pycompss": [":8000000:", ":8000002:", ":8000008:", ":8000009:", ":9000600:", "18446744073709551615", " -> "],
    "nsight": [" - ", "-1", "1e308", "*", "4294967295"],
    "system": ["&a ", "*a", "<<: ", "---\n", "? ", "!!str ", "|\n", "~", ".inf", "nan", "1e308", "1e-308", "\r\n"],
}


@dataclass
class Step:
    """A call, and the work that it launches if any. Times are microseconds."""

    function: str
    thread: int
    start: int
    end: int
    stream: int
    work: str = ""
    work_start: int = 0
    work_end: int = 0


def program(rounds):
    """Rounds in which one thread uploads, and another waits for that, computes and reads back."""
    for at in range(1000, 1000 * rounds + 1, 1000):
        yield Step("cudaMemcpyAsync", 2, at, at + 5, 8, "HtoD", at + 10, at + 110)
        yield Step("cudaEventRecord", 2, at + 6, at + 8, 8)
        yield Step("cudaStreamWaitEvent", 1, at + 20, at + 22, 7)
        yield Step("cudaMemsetAsync", 1, at + 23, at + 28, 7, "memset", at + 112, at + 114)
        yield Step(
            "cudaGraphLaunch" if at == 3000 else "cudaLaunchKernel", 1, at + 30, at + 35, 7, "gemm", at + 115, at + 300
        )
        yield Step("cudaEventQuery", 1, at + 40, at + 41, 7)
        yield Step("cudaMemcpy", 1, at + 50, at + 405, 7, "DtoH", at + 302, at + 402)
        yield Step("cudaStreamSynchronize", 1, at + 410, at + 412, 7)


def pytorch(rounds):
    def event(category, name, thread, start, end, **arguments):
        record = {"ph": "X", "cat": category, "name": name, "tid": thread, "ts": start, "dur": end - start}
        events.append(json.dumps(record | {"args": arguments}, separators=(",", ":")))

    events = []
    for number, step in enumerate(program(rounds), 1):
        event("cuda_runtime", step.function, step.thread, step.start, step.end, correlation=number)
        ids = {"correlation": number, "device": 0, "context": 1, "stream": step.stream}
        time = step.stream, step.work_start, step.work_end
        if step.work == "gemm":
            event("kernel", step.work, *time, grid=[200, 1, 1], block=[256, 1, 1], **ids)
        elif step.work:
            category = "gpu_memset" if step.work == "memset" else "gpu_memcpy"
            event(
                category,
                step.work + (" Pinned" if step.work == "HtoD" else " Pageable"),
                *time,
                bytes=COPY_BYTES,
                **ids,
            )
        elif "Wait" in step.function:
            event("cuda_sync", "", 7, 1, 2, wait_on_stream=8, wait_on_cuda_event_record_corr_id=number - 1, **ids)
        elif "Synchronize" in step.function:
            loader = "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"
            event("user_annotation", loader, 1, step.end + 1, step.end + 605)
    event("overhead", "Command Buffer Full", 0, 1030, 1034)
    head = '{"baseTimeNanoseconds":1700000000000000000,"deviceProperties":[{"id":0,"name":"GPU","numSms":100}],'
    return head + '"traceEvents":[\n' + ",\n".join(events) + "\n]}"


def nsight(rounds):
    """In the form that build_database of containers.hpp takes."""
    process, work, events = (
        1 << 24,
        "start end globalPid deviceId contextId streamId correlationId",
        "eventId eventSyncId",
    )
    tables = {
        "StringIds id* value": [],
        "CUPTI_ACTIVITY_KIND_RUNTIME start end globalTid nameId correlationId returnValue eventClass": [],
        f"CUPTI_ACTIVITY_KIND_KERNEL {work} demangledName gridX gridY gridZ blockX blockY blockZ graphNodeId": [],
        f"CUPTI_ACTIVITY_KIND_MEMCPY {work} bytes copyKind srcKind dstKind srcDeviceId dstDeviceId migrationCause": [],
        f"CUPTI_ACTIVITY_KIND_MEMSET {work} bytes": [],
        f"CUPTI_ACTIVITY_KIND_CUDA_EVENT globalPid contextId streamId correlationId {events}": [],
        f"CUPTI_ACTIVITY_KIND_SYNCHRONIZATION globalPid contextId streamId correlationId {events}": [],
    }
    strings, calls, kernels, copies, memsets, records, syncs = tables.values()
    names = {"poll": 1}
    for number, step in enumerate(program(rounds), 1):
        name = names.setdefault(step.function + "_v3020", len(names) + 1)
        calls.append([1000 * step.start, 1000 * step.end, process + step.thread, name, number, 0, 0])
        ids = [1000 * step.work_start, 1000 * step.work_end, process, 0, 1, step.stream, number]
        if step.work == "gemm":
            kernels.append([*ids, names.setdefault(step.work, len(names) + 1), 200, 1, 1, 256, 1, 1, 0])
        elif step.work == "memset":
            memsets.append([*ids, 64])
        elif step.work:
            copies.append([*ids, COPY_BYTES, *((1, 1, 2) if step.work == "HtoD" else (2, 2, 0)), 0, 0, "-"])
        else:
            (records if "Record" in step.function else syncs).append(
                [process, 1, step.stream, number, 1, step.start // 1000]
            )
    copies.append([1_500_000, 1_510_000, process, 0, 1, 0, 0, 4096, 11, 4, 4, 0, 0, 2])
    strings.extend([number, name] for name, number in names.items())
    tables |= {
        f"CUPTI_ACTIVITY_KIND_GRAPH_TRACE {work} graphId": [[4_000_000, 4_100_000, process, 0, 1, 7, 99, 1]],
        "CUPTI_ACTIVITY_KIND_OVERHEAD start end globalTid nameId overheadType": [
            [1_030_000, 1_034_000, process + 1, 1, 8]
        ],
        "PROFILER_OVERHEAD start end globalTid nameId": [[1_420_000, 1_440_000, process + 1, 1]],
        "OSRT_API start end globalTid nameId": [
            [at + 500_000, at + 990_000, process + 1, 1] for at in (10**6, 2 * 10**6)
        ],
        "NVTX_EVENTS start end globalTid eventType text textId": [
            [900_000, 2_500_000, process + 1, 59, "timed", "-"],
            [900_000, "-", process + 2, 59, "-", 1],
        ],
        "TARGET_INFO_GPU id cuDevice name smCount maxWarpsPerSm threadsPerWarp": [[0, 0, "GPU", 100, 64, 32]],
        "TARGET_INFO_CUDA_DEVICE pid cudaId gpuId": [[1, 0, 0]],
        "TARGET_INFO_CUDA_STREAM processId contextId streamId flag priority": [[1, 1, 7, 3, 0], [1, 1, 8, 2, 0]],
        "TARGET_INFO_SESSION_START_TIME utcEpochNs": [[17 * 10**17]],
    }
    return "".join(
        f"#{head}\n" + "".join(" ".join(map(str, row)) + "\n" for row in rows) for head, rows in tables.items()
    )


def xplane(rounds):
    copy = f"kind_src:pinned kind_dst:pageable size:{COPY_BYTES} dest:0 async:1"
    kinds = {
        "HtoD": ("MemcpyH2D", {"memcpy_details": copy}),
        "DtoH": ("MemcpyD2H", {"memcpy_details": copy}),
        "memset": ("Memset", {"Memset_details": "num_bytes:64 async:1"}),
        "gemm": ("gemm", {"kernel_details": "regs:32 static_shared:64 grid:200,1,1 block:256,1,1"}),
    }
    gpu = {
        (9, "CUPTI overhead"): [
            (name, 1500, 1510, {}) for name in ("UM_BYTES_TRANSFER_HTOD", "CudaGraphExec:1", "RESOURCE")
        ]
    }
    host = {(3, "python3"): [("train", 900, 2500, {"step_num": 1}), ("IteratorGetNextOp::DoCompute", 1500, 1990, {})]}
    host[3, "python3"] += [("forward", at, at + 400, {}) for at in (1000, 2000)]
    for number, step in enumerate(program(rounds), 1):
        name, details = kinds.get(step.work, (step.function, {}))
        stats = {"correlation_id": number, "context_id": "$$1", **details}
        host.setdefault((step.thread, ""), []).append((name, step.start, step.end, stats))
        if step.work:
            gpu.setdefault((step.stream, "Stream #"), []).append((name, step.work_start, step.work_end, stats))
    return (
        plane("/device:GPU:0", gpu, gpu_device_name="GPU", core_count=100, compute_cap_major=9, compute_cap_minor=0)
        + plane("/host:CPU", host)
        + plane("Task Environment", {}, profile_start_time=17 * 10**17)
        + field(3, "7 events dropped because of a limit")
    )


def lct_as_one_chunk(trace):
    """Messages in a row merge into one. The largest goes first, so that its records keep their names."""
    zstd, chunks, position = ctypes.CDLL("libzstd.so.1"), [], 12
    while position < len(trace):
        (length,) = struct.unpack_from("<I", trace, position)
        plain = ctypes.create_string_buffer(1 << 20)
        frame = trace[position + 4 : position + 4 + length]
        size = zstd.ZSTD_decompress(plain, ctypes.c_size_t(len(plain)), frame, ctypes.c_size_t(length))
        chunks.append(plain.raw[:size])
        position += 4 + length
    return b"".join(sorted(chunks, key=len, reverse=True))


def seeds():
    """A single round runs quickly, and the simulator needs several to find a pattern."""
    capture = (ROOT / "tests/fixtures/format1.lct").read_bytes()
    small = inputs.pytorch_trace(memory="Pageable").encode()
    return {
        "pytorch": [pytorch(1), pytorch(3), small],
        "nsight": [nsight(1), nsight(3)],
        "xplane": [xplane(1), xplane(3)],
        "lct": [lct_as_one_chunk(capture), capture],
        "packed": [gzip.compress(small, mtime=0), b"\0\x80\0" + xplane(1), b"\1\x80\0" + small, b"\1\xff\3" + small],
        "system": [
            inputs.system(),
            "format: 1\nextends: gh200\nhost_link:\n  pinned:\n"
            "    h2d: &a {bandwidth: 200 Gb/s, latency: 1.5us}\n    d2h: *a\n",
            (ROOT / "tests/fixtures/format1.yaml").read_text(),
        ],
        "spark": [
            Log().stage([task(9, cpu=5, read=99)] * 3).stage([task(5, fetch=2)], after=3, parents=[0]).text(),
            on_gpus(2, 1).stage([task(9, read=99, gpuTime=4, gpuSemaphoreWait=4, gpuSpillToHostTime=1)] * 3).text(),
        ],
        "footprints": [
            '{"format": 1, "l2_bytes": 512, "l2_partitions": 2, "resident_blocks": 2, "sampling": 1, "blocks": '
            + json.dumps([[[block % 3, 15], [9 + block % 4, 1], [20 + block, 240]] for block in range(9)])
            + "}"
        ],
        "wfcommons": [
            json.dumps(recorded_workflows.instance(), indent=1),
            json.dumps(recorded_workflows.old_instance()),
        ],
        "pycompss": ["\f".join(recorded_workflows.compss_run(gpus=gpus)) for gpus in (0, 1)],
        "import": [
            *tool_outputs.ONE_OF_EACH.values(),
            *(f"{tool_outputs.XML}\f{other}" for other in tool_outputs.ONE_OF_EACH.values()),
        ],
    }


def dictionary(reader):
    words = set(SYNTAX.get(reader, []))
    for pattern in SOURCES[reader]:
        for source in ROOT.glob(pattern):
            code = re.sub(r"#include.*|//.*", "", source.read_text())
            words.update(word for word in re.findall(r'"((?:[^"\\\n]|\\.)*)"', code) if 0 < len(word) <= 64)
    return "".join('"' + "".join(f"\\x{byte:02x}" for byte in word.encode()) + '"\n' for word in sorted(words))


def main(folder):
    shutil.rmtree(folder / "seeds", ignore_errors=True)
    for reader, contents in seeds().items():
        (folder / "seeds" / reader).mkdir(parents=True)
        (folder / f"{reader}.dict").write_text(dictionary(reader))
        for number, content in enumerate(contents):
            (folder / "seeds" / reader / str(number)).write_bytes(
                content.encode() if isinstance(content, str) else content
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))

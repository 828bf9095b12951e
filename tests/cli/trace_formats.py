"""Writes a program of shapes.py as each profiler would."""

import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from shapes import Program

GPU_NAME = "NVIDIA H100 80GB HBM3"
LEAD_US = 1e6  # a timestamp of 0 counts as a missing one


def write_pytorch(program: Program, path: Path) -> Path:
    gpu = f'{{"id":0,"name":"{GPU_NAME}","numSms":132,"maxThreadsPerMultiprocessor":2048}}'
    lines = []
    for kind, name, lane, start, length, correlation, size, device in program.events:
        arguments = f'"device":{device},"context":1,"stream":{lane},"correlation":{correlation}'
        if kind == "call":
            category, device, arguments = "cuda_runtime", 1, f'"correlation":{correlation}'
        elif kind == "range":
            category, device, arguments = "user_annotation", 1, ""
        elif kind == "kernel":
            category, arguments = "kernel", f'{arguments},"grid":[{size},1,1],"block":[256,1,1]'
        else:
            category, name, arguments = "gpu_memcpy", f"Memcpy HtoD ({kind} -> Device)", f'{arguments},"bytes":{size}'
        lines.append(
            f'{{"ph":"X","cat":"{category}","name":"{name}","pid":{device},"tid":{lane},'
            f'"ts":{LEAD_US + start:.3f},"dur":{length:.3f},"args":{{{arguments}}}}}'
        )
    path.write_text(f'{{"schemaVersion":1,"deviceProperties":[{gpu}],"traceEvents":[\n' + ",\n".join(lines) + "\n]}\n")
    return path


def write_nsight(program: Program, path: Path) -> Path:
    process = 1 << 24
    work = "start, end, globalPid, deviceId, contextId, streamId, correlationId"
    names: dict[str, int] = {}
    tables = {
        "CUPTI_ACTIVITY_KIND_RUNTIME(start, end, globalTid, nameId, correlationId, returnValue, eventClass)": [],
        f"CUPTI_ACTIVITY_KIND_KERNEL({work}, demangledName, gridX, gridY, gridZ, blockX, blockY, blockZ)": [],
        f"CUPTI_ACTIVITY_KIND_MEMCPY({work}, bytes, copyKind, srcKind, dstKind)": [],
        "NVTX_EVENTS(start, end, globalTid, eventType, text)": [],
    }
    calls, kernels, copies, ranges = tables.values()
    for kind, name, lane, start, length, correlation, size, gpu in program.events:
        time = round(1000 * (LEAD_US + start)), round(1000 * (LEAD_US + start + length))
        place = *time, process, gpu, 1 + gpu, lane, correlation
        if kind == "call":
            calls.append((*time, process + lane, names.setdefault(f"{name}_v3020", len(names)), correlation, 0, 0))
        elif kind == "range":
            ranges.append((*time, process + lane, 59, name))
        elif kind == "kernel":
            kernels.append((*place, names.setdefault(name, len(names)), size, 1, 1, 256, 1, 1))
        else:
            copies.append((*place, size, 1, int(kind == "Pinned"), 2))
    tables["StringIds(value, id INTEGER PRIMARY KEY)"] = list(names.items())
    tables["TARGET_INFO_GPU(id, name, smCount, maxWarpsPerSm, threadsPerWarp)"] = [(0, GPU_NAME, 132, 64, 32)]
    with closing(sqlite3.connect(path)) as database, database:
        for table, rows in tables.items():
            database.execute(f"CREATE TABLE {table}")
            name, columns = table.split("(")
            database.executemany(f"INSERT INTO {name} VALUES (?{', ?' * columns.count(',')})", rows)
    return path


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    content = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(content)) + content


def plane(name, lines, **own_stats):
    """`lines` maps (id, name) to events, which are (name, start, end, stats)."""
    event_names, stat_names = {}, {}

    def name_id(names, name):
        return field(1, names.setdefault(name, len(names) + 1))

    def stats(number, values):
        return b"".join(
            field(number, name_id(stat_names, key) + field(5 if isinstance(value, str) else 3, value))
            for key, value in values.items()
        )

    def event(name, start, end, values):
        time = field(2, round(start * 10**6)) + field(3, round((end - start) * 10**6))
        return field(4, name_id(event_names, name) + time + stats(4, values))

    body = field(2, name)
    for (number, title), events in lines.items():
        body += field(3, field(1, number) + field(2, title) + field(3, 50) + b"".join(event(*each) for each in events))
    tail = stats(6, own_stats)
    for number, names in ((4, event_names), (5, stat_names)):
        body += b"".join(field(number, field(1, key) + field(2, field(2, text))) for text, key in names.items())
    return field(1, body + tail)


def write_xplane(program: Program, path: Path) -> Path:
    """All ops go to one GPU."""
    threads, streams = defaultdict(list), defaultdict(list)
    for kind, name, lane, start, length, correlation, size, _ in program.events:
        stats = {"correlation_id": correlation}
        if kind == "kernel":
            stats["kernel_details"] = f"regs:32 grid:{size},1,1 block:256,1,1"
        elif kind in ("Pinned", "Pageable"):
            name = "MemcpyH2D"
            stats["memcpy_details"] = f"kind_src:{kind.lower()} kind_dst:device size:{size} async:1"
        line = threads[lane, "python"] if kind in ("call", "range") else streams[lane, f"Stream #{lane}"]
        line.append((name, start, start + length, stats))
    gpu = plane("/device:GPU:0", streams, gpu_device_name=GPU_NAME, core_count=132, compute_cap_major=9)
    path.write_bytes(gpu + plane("/host:CPU", threads))
    return path

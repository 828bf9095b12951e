"""Small traces and systems whose answers can be worked out by hand."""

import json

UPLOAD_BYTES = 100_000_000


def pytorch_trace(upload_us=10_000, memory="Pinned", range_name="load"):
    """An upload of 100 MB, by default at 10 GB/s, and a sync; then a memset, a 5 ms kernel, a download and a sync.

    The first half is the range `range_name` and the second "compute". In all it takes `upload_us` + 5,100 us.
    """
    events = []

    def add(category, name, start, length, **arguments):
        event = {"ph": "X", "cat": category, "name": name, "pid": 1, "tid": 1, "ts": 1000 + start, "dur": length}
        events.append(event | {"args": arguments})

    def call(name, start, length):
        correlation = len(events) + 1
        add("cuda_runtime", name, start, length, correlation=correlation)
        return {"correlation": correlation, "device": 0, "context": 1, "stream": 7}

    blocked_us = upload_us + 10 if memory == "Pageable" else 5
    upload = call("cudaMemcpyAsync", 0, blocked_us)
    add("gpu_memcpy", f"Memcpy HtoD ({memory} -> Device)", 10, upload_us, bytes=UPLOAD_BYTES, **upload)
    half = upload_us + 20
    call("cudaStreamSynchronize", blocked_us + 1, half - blocked_us - 3)
    add("user_annotation", range_name, 0, half)

    add("gpu_memset", "Memset (Device)", half + 10, 2, bytes=64, **call("cudaMemsetAsync", half, 5))
    add("kernel", "gemm", half + 20, 5000, **call("cudaLaunchKernel", half + 10, 5))
    download = call("cudaMemcpyAsync", half + 20, 5)
    add("gpu_memcpy", "Memcpy DtoH (Device -> Pinned)", half + 5022, 2, bytes=4, **download)
    call("cudaDeviceSynchronize", half + 30, 5050)
    add("user_annotation", "compute", half, 5080)
    return json.dumps({"traceEvents": events}, indent=1)


def system(gigabytes_per_second=10):
    return f"""\
format: 1
name: box
host_link:
  name: test link
  both_ways:
    h2d: {{value: 100%, origin: measured}}
    d2h: {{value: 100%, origin: measured}}
  pinned:
    h2d:
      bandwidth: {{value: {gigabytes_per_second} GB/s, origin: measured}}
      latency: {{value: 2 us, origin: measured}}
    d2h:
      bandwidth: {{value: {gigabytes_per_second} GB/s, origin: measured}}
      latency: {{value: 2 us, origin: measured}}
host:
  launch_latency: {{value: 4 us, origin: measured}}
  sync_latency: {{value: 5 us, origin: measured}}
  pageable:
    h2d:
      bandwidth: {{value: 2 GB/s, origin: measured}}
      latency: {{value: 2 us, origin: measured}}
    d2h:
      bandwidth: {{value: 2 GB/s, origin: measured}}
      latency: {{value: 2 us, origin: measured}}
"""

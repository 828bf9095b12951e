#!/usr/bin/env python3
"""Records the database operators of calibrate/workloads on a GPU, and writes the set `operators` with its cases.

Build them without LINKCAST_QUICK, which leaves kernels unoptimised.
"""

from record import prepare, recorder_options, write_cases
from record_compiled import times_ms

# The passes of each make about 0.2 s on PCIe 5.
PASSES = {
    "q6": 10,
    "join": 4,
    "sort": 12,
    "q1": 6,
    "q3": 8,
    "select": 30,
    "group-by": 20,
    "ssb1.1": 10,
    "ssb2.1": 10,
    "ssb3.1": 10,
    "ssb4.1": 7,
}
CACHED_SHARES = ("50%", "90%")
RUNS = 2


def cases_of(name, linkcast, folder, system):
    """Native runs lie on both sides of the captures."""
    program = [linkcast.with_name("linkcast-operators"), name, "--passes", str(PASSES[name])]
    pinned, pageable = f"{name}.lct", f"{name}.pageable.lct"

    def case(kind, capture, options, runs_ms):
        args = ["predict", capture, "--from", f"../{system}", *options]
        return {"program": name, "kind": kind, "args": args, "runs_ms": runs_ms}

    def window(capture):
        return ["--range", "timed", "-o", folder / capture, "--", *program]

    native = times_ms(program)
    validate = [linkcast, "validate", "--bandwidth-scale", "0.5", "--runs", str(RUNS), *window(pinned)]
    yield case("slower", pinned, ["--bandwidth-scale", "0.5"], times_ms(validate, 1 + RUNS)[1:])
    times_ms([linkcast, "capture", *window(pageable), "--method", "pageable"])
    yield case("pinned", pageable, ["--pinned"], native + times_ms(program))
    for share in CACHED_SHARES if name != "sort" else ():
        yield case("cache", pinned, ["--gpu-cache", share], times_ms([*program, "--gpu-cache", share]))


def main():
    parser = recorder_options(__doc__)
    parser.add_argument("operators", nargs="*", default=list(PASSES))
    args = parser.parse_intermixed_args()
    folder = prepare(args, "operators")
    cases = []
    for name in args.operators:
        cases += cases_of(name, args.linkcast, folder, args.system)
        write_cases(folder, cases)
        print("recorded", name, flush=True)


if __name__ == "__main__":
    main()

"""Times each call of the Python package, for speed.py: speed_calls.py TRACE TASK_GRAPH NVBANDWIDTH FOLDER

Prints the seconds of CPU time by call, as JSON.
"""

import json
import sys
import time
import warnings

import linkcast

trace, graph, nvbandwidth, folder = sys.argv[1:]
warnings.simplefilter("ignore", linkcast.Caution)
seconds = {}


def timed(name, call):
    started = time.process_time()
    result = call()
    seconds[name] = time.process_time() - started
    return result


run = timed("open", lambda: linkcast.open(trace))
timed("Run.predict, quick", lambda: run.predict(to="gh200", quick=True))
timed("Run.predict, quick again", lambda: run.predict(to="pcie4-x16", quick=True))
timed("Run.predict", lambda: run.predict(to="gh200"))
timed("Run.analyze", run.analyze)
timed("Run.advise", run.advise)
timed("Run.ranges", run.ranges)
timed("Run.select", lambda: run.select(steps="2..5"))
timed("Run.timeline", lambda: run.timeline(to="gh200"))
timed("Run.report", run.report)
timed("Run.save .lct", lambda: run.save(f"{folder}/saved.lct"))
timed("Run.save .pftrace", lambda: run.save(f"{folder}/saved.pftrace", to="gh200"))
shard = timed("Run.sweep", lambda: run.sweep(bandwidth="8GB/s..900GB/s:20", shard="1/1"))
timed("merge_shards", lambda: linkcast.merge_shards([shard]))
timed("compare", lambda: linkcast.compare(run, linkcast.open(trace)))
placement = timed("place", lambda: linkcast.place(graph, "dgx-h100", moves=100))
timed("report of a placement", lambda: linkcast.report(placement))
timed("sweep_placements", lambda: linkcast.sweep_placements(graph, system="dgx-h100", gpus=[4, 8], moves=100))
timed("cost", lambda: linkcast.cost("dgx-h100", "all_reduce", "512MiB", gpus=32))
timed("systems", linkcast.systems)
timed("system", lambda: linkcast.system("dgx-h100"))
timed("import_system", lambda: linkcast.import_system(nvbandwidth, output=f"{folder}/imported.yaml"))
print(json.dumps(seconds))

"""Recorded workflows, made up in their tools' formats, whose times can be worked out by hand."""

GB = 10**9
MS = 10**6


def instance(width=4, makespan=64, cores=2, nodes=1):
    """WfCommons 1.5. A split of 10 s, `width` tasks of 20 s, and a join of 2 s: 52 s on two cores."""
    work = [f"work_{number}_ID{number:07}" for number in range(width)]
    parts, results = ([f"{kind}{number}" for number in range(width)] for kind in ("part", "result"))
    tasks = [("split_ID1", 10, [], work, ["input"], parts)]
    tasks += [
        (name, 20, ["split_ID1"], ["join_ID1"], [a], [b]) for name, a, b in zip(work, parts, results, strict=True)
    ]
    tasks += [("join_ID1", 2, work, [], results, ["output"])]
    sizes = {"input": GB, "output": 1000} | dict.fromkeys(parts, GB // 4) | dict.fromkeys(results, 1000)
    fields = "id", "runtimeInSeconds", "parents", "children", "inputFiles", "outputFiles"
    tasks = [dict(zip(fields, task, strict=True)) for task in tasks]
    ran = [{"id": task["id"], "runtimeInSeconds": task.pop("runtimeInSeconds")} for task in tasks]
    files = [{"id": name, "sizeInBytes": size} for name, size in sizes.items()]
    machines = [{"nodeName": f"node{number}", "cpu": {"coreCount": cores}} for number in range(nodes)]
    return {
        "name": "fork-join",
        "schemaVersion": "1.5",
        "workflow": {
            "specification": {"tasks": tasks, "files": files},
            "execution": {"makespanInSeconds": makespan, "tasks": ran, "machines": machines},
        },
        "runtimeSystem": {"name": "Pegasus"},
    }


def old_instance():
    """The same in version 1.2, which lists the files inside each job."""
    workflow = instance()["workflow"]
    sizes = {file["id"]: file["sizeInBytes"] for file in workflow["specification"]["files"]}
    jobs = [
        {
            "name": task["id"],
            "runtime": ran["runtimeInSeconds"],
            "parents": task["parents"],
            "files": [
                {"link": link, "name": name, "size": sizes[name]}
                for link in ("input", "output")
                for name in task[f"{link}Files"]
            ],
        }
        for task, ran in zip(workflow["specification"]["tasks"], workflow["execution"]["tasks"], strict=True)
    ]
    machines = [{"nodeName": "node0", "cpu": {"count": 2}}]
    return {
        "schemaVersion": "1.2",
        "wms": {"name": "Pegasus"},
        "workflow": {"makespan": 64, "machines": machines, "jobs": jobs},
    }


def transfer_tag(label):
    """Math.abs(name.hashCode()) in Java."""
    code = 0
    for letter in f"{label}_1700000000123.IT".encode():
        code = (31 * code + letter) % 2**32
    return min(code, 2**32 - code)


def compss_run(rounds=2, gpus=0):
    """The graph, the trace and the names of a run on two threads.

    In each round two tasks of 100 ms each update a block of their own, and a third, of 50 ms, adds the blocks up. The
    main program waits for that sum, and takes 40 ms to start the next round. The third task starts 12 ms late. The
    blocks have 3 MB and 5 MB, and the sums 1 kB.
    """
    graph = ['digraph {\n  subgraph dependence_graph {\nSynchro0[label="main", shape=octagon];']
    records = []
    now = 1000 * MS

    def run(task, function, thread, start, length):
        graph.append(f'{task}[shape=circle, style=filled fillcolor="#0000ff" fontcolor="#ffffff"];')
        on = f"2:{thread}:1:2:{thread}"
        records.append((start, f"{on}:{start}:8000008:1:8000009:{gpus if function == 1 else 0}:8000000:{function}"))
        records.append((start, f"{on}:{start}:8000002:{task}"))
        records.append((start + length, f"{on}:{start + length}:8000002:0:8000000:0"))

    def send(source, target, label, size=None):
        graph.append(f'{source} -> {target} [label="{label}"];')
        if size:
            records.append((now, f"3:1:1:2:1:{now}:{now}:1:1:1:1:{now}:{now}:{size}:{transfer_tag(label)}"))

    for number in range(rounds):
        total = 3 * number + 3
        for block in (1, 2):
            run(total - 3 + block, 1, 1 + block, now, 100 * MS)
            send(total - 6 + block if number else "Synchro0", total - 3 + block, f"d{block}v{number + 1}")
        run(total, 2, 2, now + 112 * MS, 50 * MS)
        for block, size in ((1, 3_000_000), (2, 5_000_000)):
            send(total - 3 + block, total, f"d{block}v{number + 2}", size)
        graph.append(f'Synchro{number + 1}[label="sync", shape=octagon];')
        send(total, f"Synchro{number + 1}", f"d{number + 3}v2", 1000)
        now += 202 * MS
    graph.append("  }\n  subgraph legend {\n    key [label=<<table><tr><td>app.update</td></tr></table>>]\n  }\n}\n")
    records.append((now, f"2:1:1:1:1:{now}:40000001:0"))
    records.sort(key=lambda record: record[0])
    trace = [f"#Paraver (01/01/2024 at 12:00):{now}_ns:1(4):1:2(1:1,3:1),0", *(line for _, line in records)]
    names = "EVENT_TYPE\n0    8000000    Task\nVALUES\n0      End\n1      update\n2      add\n\n"
    names += "EVENT_TYPE\n0    8000001    Runtime\nVALUES\n1      Loading Runtime\n"
    return "\n".join(graph), "\n".join(trace) + "\n", names

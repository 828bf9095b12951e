"""Spark event logs whose answers can be worked out by hand. Times are milliseconds."""

import heapq
import json

EPOCH = 1_700_000_000_000


class Log:
    """Runs stages one after another, and their tasks on the first free slot."""

    def __init__(self, executors=1, cores=2, settings=None):
        self.events, self.now, self.slots, self.stages = [], EPOCH, executors * cores, 0
        self.add("LogStart")
        self.add("EnvironmentUpdate", {"Spark Properties": settings or {}})
        self.add("ApplicationStart", {"App Name": "job", "Timestamp": EPOCH})
        for number in range(executors):
            self.add(
                "ExecutorAdded",
                {"Timestamp": EPOCH, "Executor ID": str(number), "Executor Info": {"Total Cores": cores}},
            )

    def add(self, name, fields=None):
        self.events.append({"Event": f"SparkListener{name}"} | (fields or {}))

    def stage(self, tasks, after=0, parents=(), kind="MapPartitionsRDD"):
        self.now += after
        info = {
            "Stage ID": self.stages,
            "Number of Tasks": len(tasks),
            "Parent IDs": parents,
            "Submission Time": self.now,
            "RDD Info": [{"Name": kind}],
        }
        free = [self.now] * self.slots
        for length, metrics, counters in tasks:
            start = heapq.heapreplace(free, free[0] + length)
            times = {"Launch Time": start, "Finish Time": start + length, "Accumulables": counters}
            self.add("TaskEnd", {"Stage ID": self.stages, "Task Info": times, "Task Metrics": metrics})
        self.now, self.stages = max(free), self.stages + 1
        self.add("StageCompleted", {"Stage Info": info | {"Completion Time": self.now}})
        return self

    def text(self):
        return "".join(json.dumps(event) + "\n" for event in [*self.events, {"Event": "SparkListenerApplicationEnd"}])


def task(length, cpu=0, fetch=0, read=0, remote=0, local=0, **rapids):
    metrics = {"Executor Run Time": length, "Executor CPU Time": cpu * 10**6, "Input Metrics": {"Bytes Read": read}}
    counters = [{"Name": name, "Update": f"00:00:{time / 1000:06.3f}"} for name, time in rapids.items()]
    shuffle = {"Fetch Wait Time": fetch, "Remote Bytes Read": remote, "Local Bytes Read": local}
    return length, metrics | {"Shuffle Read Metrics": shuffle}, counters


def on_gpus(cores, at_once, executors=1):
    settings = {"spark.plugins": "com.nvidia.spark.SQLPlugin", "spark.rapids.sql.concurrentGpuTasks": str(at_once)}
    return Log(executors, cores, settings=settings)

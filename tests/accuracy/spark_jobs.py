#!/usr/bin/env python3
"""Runs one PySpark job on this machine, and keeps its event log: spark_jobs.py JOB CORES OUTPUT.gz

It needs Java and an idle machine. Give a job that computes as many CPUs as CORES, with taskset.
"""

import gzip
import hashlib
import json
import re
import sys
import tempfile
import time
from pathlib import Path

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as f


def sales(spark, folder):
    """Writes Parquet, and joins, sums and ranks it."""
    rows = spark.range(0, 12_000_000, 1, 12)
    columns = [
        (f.hash("id") % 200_000).alias("customer"),
        (f.col("id") % 997).alias("price"),
        f.md5(f.hex("id")).alias("key"),
    ]
    rows.select(*columns).write.parquet(f"{folder}/sales")
    customers = spark.range(0, 200_000, 1, 4).select(f.col("id").alias("customer"), (f.col("id") % 50).alias("region"))
    sums = (
        spark.read.parquet(f"{folder}/sales")
        .groupBy("customer")
        .agg(f.sum("price").alias("sum"), f.max("key").alias("key"))
    )
    rank = f.rank().over(Window.partitionBy("region").orderBy("sum", "key"))
    sums.join(customers, "customer").withColumn("rank", rank).where("rank < 3").collect()


def hashes(spark, _):
    """Python code, in five tasks of uneven size."""

    def work(part):
        for number in range(400_000 * (1 + part)):
            yield hashlib.sha256(str(number).encode()).digest()[0], 1

    spark.sparkContext.parallelize(range(5), 5).flatMap(work).reduceByKey(lambda one, other: one + other, 3).collect()


def requests(spark, _):
    """Tasks that mostly wait, as for a remote service, so that more slots than cores can help."""
    spark.sparkContext.parallelize(range(22), 22).map(lambda part: time.sleep(2 + part % 5)).count()


def without_this_machine(line):
    """An event without the paths, call stacks and environment of the machine that ran it."""
    private = {"Details", "Callsite", "Properties", "Host", "Log Urls", "User", "Task Executor Metrics"}
    event = json.loads(line, object_hook=lambda fields: {key: fields[key] for key in fields if key not in private})
    if "Spark Properties" in event:
        event = {
            "Event": event["Event"],
            "Spark Properties": {"spark.master": event["Spark Properties"]["spark.master"]},
        }
    return re.sub(r'/[^" ]*/', "", json.dumps(event)) + "\n"


def main(job, cores, output):
    with tempfile.TemporaryDirectory() as scratch:
        (logs := Path(scratch, "logs")).mkdir()
        settings = {"spark.eventLog.enabled": "true", "spark.eventLog.dir": str(logs), "spark.ui.enabled": "false"}
        settings |= {"spark.eventLog.compress": "false", "spark.eventLog.rolling.enabled": "false"}
        settings |= {"spark.driver.host": "127.0.0.1", "spark.sql.shuffle.partitions": "12"}
        # The JVM would choose another collector for one core than for two.
        settings |= {"spark.driver.extraJavaOptions": "-XX:+UseParallelGC"}
        session = SparkSession.builder.master(f"local[{cores}]").appName(job).config(map=settings).getOrCreate()
        globals()[job](session, scratch)
        session.stop()
        (log,) = logs.glob("local*")
        events = (line for line in log.read_text().splitlines() if line.startswith('{"Event":"SparkListener'))
        Path(output).write_bytes(gzip.compress("".join(map(without_this_machine, events)).encode(), mtime=0))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Python gives the command's numbers, and its types declare exactly the command's JSON."""

import importlib
import inspect
import json
import pickle
import pkgutil
import types
import typing
from pathlib import Path

import linkcast
import linkcast.results
import recorded_workflows
import spark_logs
import tool_outputs
from linkcast.results.record import Record, Rows, field_types
from package import FIXTURES, PackageTest, loop


def mismatches(kind, value, place, seen):
    """Where a JSON value differs from its declared type. Adds each (type, field) that has a value to `seen`."""
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        tried = [list(mismatches(part, value, place, seen)) for part in parts]
        yield from tried[0] if all(tried) else ()
    elif origin in (list, Rows) and isinstance(value, list):
        for item in value:
            yield from mismatches(parts[0], item, place + "[]", seen)
    elif origin is dict and isinstance(value, dict):
        for key, item in value.items():
            yield from mismatches(parts[1], item, f"{place}[{key}]", seen)
    elif origin is None and issubclass(kind, Record) and isinstance(value, dict):
        declared = {name.removesuffix("_"): field for name, field in field_types(kind).items()}
        for key in value.keys() - declared.keys():
            yield f"{place}.{key} is in the JSON; declare it in {kind.__module__}.{kind.__name__}"
        for key, field in declared.items():
            seen.update((base, key) for base in kind.__mro__ if key in value)
            yield from mismatches(field, value.get(key), f"{place}.{key}", seen)
    elif type(value) is not kind and (kind, type(value)) != (float, int):
        yield f"{place} is declared as {kind}, and is {value!r:.60}"


def declared_fields():
    for found in pkgutil.iter_modules(linkcast.results.__path__, "linkcast.results."):
        for _, kind in inspect.getmembers(importlib.import_module(found.name), inspect.isclass):
            if issubclass(kind, Record):
                yield from ((kind, name.removesuffix("_")) for name in inspect.get_annotations(kind) if name[0] != "_")


class SameAsCommand(PackageTest):
    def cases(self):
        """Each result with its command. Together they have every field."""
        scan, run = linkcast.open("sample:q6_scan"), linkcast.open(self.trace)
        phased = linkcast.open(self.write("phased.json", loop(start_up_us=50_000).text()))
        ranks, counted = FIXTURES / "nccl_two_ranks.lct", FIXTURES / "counters/q6.zero_copy.lct"
        loader, pageable = FIXTURES / "file_loader.lct", FIXTURES / "mendable/pin_uploads.lct"
        synced = FIXTURES / "mendable/drop_sync.lct"
        measured = self.write("all_gather.txt", tool_outputs.nccl_tests())

        yield scan.predict(to="gh200"), "predict sample:q6_scan --to gh200"
        yield scan.predict(data_scale=4, to="gh200"), "predict sample:q6_scan --data-scale 4 --to gh200"
        yield (
            scan.predict(scenario="sample:links", quick=True),
            "predict sample:q6_scan --scenario sample:links --quick",
        )
        yield phased.predict(bandwidth_scale=2), "predict phased.json --bandwidth-scale 2"
        yield run.predict(steps=(2, 4), from_="pcie3-x16"), "predict loop.json --steps 2..4 --from pcie3-x16"
        yield run.predict(window=("2ms", None), gpu="a100"), "predict loop.json --window 2ms.. --gpu a100"
        yield linkcast.open(pageable).predict(to="gh200"), f"predict {pageable} --to gh200"
        yield phased.analyze(), "analyze phased.json"
        yield run.analyze(to="gh200", range="step"), "analyze loop.json --to gh200 --range step"
        for trace in (ranks, counted, loader):
            yield linkcast.open(trace).analyze(), f"analyze {trace}"
        yield phased.ranges(), "analyze phased.json --list-ranges"
        yield phased.advise(), "advise phased.json"
        for trace in (pageable, synced):
            yield linkcast.open(trace).advise(), f"advise {trace}"
        yield (
            phased.sweep(bandwidth="8GB/s..900GB/s:3", kernel_speed=[1, 2], target="58ms", all_ranges=True),
            "sweep phased.json --vary bandwidth=8GB/s..900GB/s:3 --vary kernel_speed=1,2 --target 58ms --all-ranges",
        )
        yield (
            scan.sweep({"data_scale": [2, 4], "replicas": [1, 100]}, to="dgx-h100"),
            "sweep sample:q6_scan --vary data_scale=2,4 --vary replicas=1,100 --to dgx-h100",
        )
        yield (
            scan.sweep(gpu_cache=["0%", "50%"], data_scale=100),
            "sweep sample:q6_scan --vary gpu_cache=0%,50% --data-scale 100",
        )
        yield scan.predict(to=["ac922", "gh200"], quick=True), "predict sample:q6_scan --to ac922 --to gh200 --quick"
        self.write("prices.csv", "system,price_per_hour\ngh200,3.5\n")
        yield run.predict(to="gh200", prices={"gh200": 3.5}), "predict loop.json --to gh200 --prices prices.csv"
        yield (
            linkcast.compare(self.trace, "phased.json", to="gh200", batch_size=64, max_slowdown=5, quick=True),
            "compare loop.json phased.json --to gh200 --batch-size 64 --max-slowdown 5 --quick",
        )
        yield (
            linkcast.compare({"ours": run, "theirs": pageable}, per="run", max_slowdown="10000%"),
            f"compare loop.json {pageable} --name ours --name theirs --per run --max-slowdown 10000",
        )
        yield (
            run.sweep(to=["gh200", "ac922"], prices="prices.csv"),
            "sweep loop.json --vary to=gh200,ac922 --prices prices.csv",
        )
        yield (
            linkcast.open("sample:resnet_loader", steps=(2, 4)).sweep(bandwidth_scale=[1, 2], to="dgx-h100", ranks=8),
            "sweep sample:resnet_loader --steps 2..4 --vary bandwidth_scale=1,2 --to dgx-h100 --ranks 8",
        )
        log = spark_logs.Log().stage([spark_logs.task(100, cpu=80, read=1000)] * 8)
        job = pickle.loads(pickle.dumps(linkcast.open(self.write("events", log.text()))))
        yield job.analyze(), "analyze events"
        yield job.predict(executors=4), "predict events --executors 4"
        yield job.sweep(cores=range(1, 4), storage_speed=2), "sweep events --vary cores=1..3 --storage-speed 2"
        yield linkcast.locality("sample:sparse_kernel", l2_size="4MiB"), "locality sample:sparse_kernel --l2-size 4MiB"
        yield linkcast.systems(), "systems"
        yield linkcast.cost("gh200", "h2d", 1 << 30, both_ways=True), "cost gh200 --op h2d --bytes 1GiB --both-ways"
        yield (
            linkcast.cost("dgx-h100", op="all_reduce", bytes="64MiB", gpus=16, nvlink=True),
            "cost dgx-h100 --op all_reduce --bytes 64MiB --gpus 16 --nvlink on",
        )
        yield linkcast.cost("dgx-a100", against=measured), "cost dgx-a100 --against all_gather.txt"
        workflow = self.write("workflow.json", json.dumps(recorded_workflows.instance()))
        yield linkcast.place(workflow), "place workflow.json"
        yield linkcast.sweep_placements(workflow, nodes=[1, 2]), "sweep workflow.json --vary nodes=1,2"
        small = {"size": 4096, "block": 1024, "moves": 20}
        options = "--size 4096 --block 1024 --moves 20 --system dgx1-v100"
        yield linkcast.place("lu", "dgx1-v100", gpus=2, **small), f"place lu {options} --gpus 2"
        yield (
            linkcast.sweep_placements("lu", system="dgx1-v100", gpus=[1, 2], **small),
            f"sweep lu {options} --vary gpus=1,2",
        )

    def test_each_result_is_the_commands_json_and_is_declared_field_by_field(self):
        seen = set()
        for result, command in self.cases():
            with self.subTest(command):
                answer = json.loads(self.linkcast(*command.split(), "--json").stdout)
                self.assertEqual(without_folders(result.to_dict()), without_folders(answer))
                found = set(mismatches(type(result), answer, type(result).__name__, seen))
                self.assertFalse(found, "\n".join(sorted(found)[:10]))
        never_seen = [f"{kind.__name__}.{key}" for kind, key in set(declared_fields()) - seen]
        self.assertEqual(sorted(never_seen), [], "no command above prints these fields")

    def test_a_field_that_drifts_is_found(self):
        phase = linkcast.results.record.Phase
        found = mismatches(phase, {"name": "steady", "start_ns": 1.5, "length_ns": 2}, "it", set())
        self.assertEqual([line.split()[0] for line in found], ["it.length_ns", "it.start_ns", "it.end_ns"])

    def test_text_and_files_are_the_commands(self):
        run = linkcast.open(self.trace)
        for result, command in (
            (run.analyze(), "analyze"),
            (run.advise(), "advise"),
            (run.predict(bandwidth_scale=2), "predict --bandwidth-scale 2"),
        ):
            self.assertEqual(str(result) + "\n", self.linkcast(*command.split(), self.trace).stdout)
        grid = run.sweep(bandwidth_scale=[1, 2])
        for name, save, command in (
            ("grid.csv", grid.save, "sweep --vary bandwidth_scale=1,2"),
            ("grid.svg", grid.save, "sweep --vary bandwidth_scale=1,2"),
            ("page.html", run.report(to="gh200", target="5ms").save, "report --to gh200 --target 5ms"),
            ("page.htm", linkcast.report(self.trace).save, "report"),
            ("run.pftrace", lambda path: run.save(path, to="gh200"), "convert --to gh200"),
            ("run.lct", run.save, "convert"),
        ):
            with self.subTest(name):
                save(Path("ours-" + name))
                self.linkcast(*command.split(), self.trace, "-o", name)
                self.assertEqual(Path("ours-" + name).read_bytes(), Path(name).read_bytes())

    def test_an_imported_system_is_the_commands(self):
        measured = self.write("nvbandwidth.txt", tool_outputs.nvbandwidth())
        Path("ours").mkdir()
        system = linkcast.import_system([measured], "ours/box.yaml")
        self.linkcast("convert", measured, "-o", "box.yaml")
        self.assertEqual(Path("ours/box.yaml").read_text(), Path("box.yaml").read_text())
        self.assertEqual(linkcast.open(self.trace).predict(to=system, quick=True).to, "box")


def without_folders(value):
    """The package and the command each find the samples in a folder of their own."""
    if isinstance(value, dict):
        return {key: Path(one).name if key == "trace" and one else without_folders(one) for key, one in value.items()}
    return [without_folders(one) for one in value] if isinstance(value, list) else value

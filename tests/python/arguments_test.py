"""What Python's users pass, and what they get for a mistake."""

import os
import pickle
import warnings
from datetime import timedelta
from pathlib import Path

import inputs
import linkcast
import numpy
import pandas
from linkcast import BadInput, WhatIf
from package import FIXTURES, PackageTest


class Arguments(PackageTest):
    def setUp(self):
        super().setUp()
        self.run_ = linkcast.open(Path(self.trace))

    def asked(self, *what_if, **changes):
        return self.run_.predict(*what_if, quick=True, **changes).what_if

    def test_pythons_values_are_taken(self):
        self.assertEqual(
            self.asked(pinned=numpy.True_, bandwidth_scale=numpy.float32(0.5), copy_engines=2.0, latency_scale=None),
            {"pinned": True, "bandwidth_scale": 0.5, "copy_engines": 2},
        )
        self.assertEqual(self.asked(pinned=False), {})
        self.assertEqual(self.asked(extra_latency=timedelta(microseconds=3)), {"extra_latency": "3 us"})
        self.assertEqual(dict(WhatIf(gpu_cache=0.07, cache_share="5%")), {"gpu_cache": "7%", "cache_share": "5%"})
        self.assertEqual(dict(WhatIf(gpu_map=range(0, 8, 2), nvlink=False)), {"gpu_map": "0:2:4:6", "nvlink": "off"})

    def test_a_system_is_a_name_a_file_or_an_object(self):
        file = Path(self.write("box.yaml", inputs.system(20)))
        for machine in (file, linkcast.system(file)):
            self.assertEqual(self.asked(to=machine), {"to": "box"})
        self.assertEqual(self.asked(to=linkcast.systems()["gh200"]), {"to": "gh200"})
        self.assertEqual(self.run_.predict(from_=file, quick=True).from_, "box")
        self.assertEqual(self.run_.predict(**{"from": file}, quick=True).from_, "box")

    def test_asking_for_several_gives_a_list_even_of_one(self):
        both = self.run_.predict(to=(name for name in ("gh200", "ac922")), quick=True)
        self.assertEqual([one.to for one in both], ["gh200", "ac922"])
        self.assertEqual(both["ac922"], self.run_.predict(to="ac922", quick=True))
        self.assertEqual(repr(both[1]), repr(self.run_.predict(to="ac922", quick=True)))
        self.assertEqual(len(self.run_.predict(to=["gh200"], quick=True)), 1)
        named = self.run_.predict([WhatIf(to="gh200", name="new"), {"kernel_speed": 2}], pinned=True, quick=True)
        self.assertEqual(named["new"].what_if, {"name": "new", "to": "gh200", "pinned": True})
        self.assertEqual(named[1].what_if, {"pinned": True, "kernel_speed": 2})
        self.assertEqual(self.asked(named[1].what_if), named[1].what_if)
        self.assert_raises(KeyError, "did you mean", lambda: both["gh20"])

    def test_a_part_is_chosen_without_reading_again(self):
        expected = linkcast.open(self.trace, steps="2..4").analyze()
        os.remove(self.trace)
        self.assertEqual(len(expected.steps.each), 3)
        for steps in ((2, 4), [2, 4], range(2, 5)):
            self.assertEqual(self.run_.analyze(steps=steps), expected)
        self.assertEqual(self.run_.select(steps=(2, 4)).analyze(), expected)
        self.assertEqual(len(self.run_.analyze(steps=3).steps.each), 1)
        self.assertEqual(len(self.run_.analyze().steps.each), 6)

    def test_ranks_are_a_folder_several_files_or_a_glob(self):
        folder = FIXTURES / "nccl_forms"
        files = sorted(folder.glob("*.gz"))
        for arguments in ([folder], files, [files], [folder.glob("*.gz")]):
            self.assertEqual(linkcast.open(*arguments).analyze().ranks.recorded, 2)

    def test_a_files_name_may_be_any_bytes(self):
        os.rename(self.trace, b"caf\xe9.json")
        self.assertEqual(linkcast.open(os.fsdecode(b"caf\xe9.json")).analyze().kernels, 6)
        self.assert_raises(BadInput, "missing", linkcast.open, b"missing\xe9.json")

    def test_the_factors_of_a_sweep_are_keywords_a_dict_or_text(self):
        expected = self.run_.sweep("bandwidth_scale=1,2,4", pinned=True)
        self.assertEqual(self.run_.sweep(bandwidth_scale=numpy.array([1.0, 2, 4]), pinned=True), expected)
        self.assertEqual(self.run_.sweep(bandwidth_scale="1..4:3", pinned=True), expected)
        self.assertEqual(self.run_.sweep({"bandwidth_scale": (1, 2, 4)}, pinned=True), expected)
        shards = [self.run_.sweep(bandwidth_scale=[1, 2, 4], pinned=True, shard=f"{part}/2") for part in (1, 2)]
        shards[1].save("2.json")
        self.assertEqual(linkcast.merge_shards([shards[0], "2.json"]), expected)

    def test_prices_are_a_file_a_dict_or_a_table(self):
        file = Path(self.write("prices.csv", "system,price_per_hour\ngh200,3.5\n"))
        table = pandas.read_csv(file)
        for prices in (file, [file], {"gh200": 3.5}, table, table.set_index("system").price_per_hour):
            self.assertEqual(self.run_.predict(to="gh200", prices=prices, quick=True).price_per_hour, 3.5)
        priced = pickle.loads(pickle.dumps(linkcast.open(self.trace, prices={"gh200": 2})))
        self.assertEqual(priced.predict(to="gh200", steps=2, quick=True).price_per_hour, 2)
        self.assertEqual(priced.predict(to="gh200", prices=file, quick=True).price_per_hour, 3.5)
        self.assertIsNone(self.run_.predict(to="gh200", quick=True).price_per_hour)

    def test_bad_input_names_the_cause(self):
        run, predict = self.run_, self.run_.predict
        for words, action in {
            "nowhere.lct": lambda: linkcast.open("nowhere.lct"),
            "empty.json": lambda: linkcast.open(self.write("empty.json", "")),
            "no trace was given": lambda: linkcast.open([]),
            "a NoneType is no path": lambda: linkcast.open(None),
            "NUL": lambda: linkcast.open(self.trace + "\0"),
            "half a character": lambda: predict(to="\ud800"),
            "did you mean sample:q6_scan": lambda: linkcast.open("sample:q6scan"),
            "no range named": lambda: linkcast.open(self.trace, range="stop"),
            "did you mean pinned": lambda: predict(pined=True),
            "did you mean kernel_speed": lambda: WhatIf(kernelspeed=2),
            "gh200": lambda: predict(to="gh20"),
            "is negative": lambda: predict(bandwidth_scale=-1),
            "is not a factor": lambda: predict(bandwidth_scale=float("nan")),
            "has no unit": lambda: predict(extra_latency=2),
            "takes one value": lambda: predict(bandwidth_scale=[1, 2]),
            "a dict is no value": lambda: predict(pinned={}),
            "is no what-if": lambda: predict("gh200"),
            "the list is empty": lambda: predict(to=[]),
            "is no span": lambda: predict(steps=[1, 2, 3]),
            "is no choice": lambda: predict(progress="yes"),
            "shows one run": lambda: run.analyze(to=["gh200", "ac922"]),
            "its own what-ifs": lambda: run.advise(to="gh200"),
            "nothing varies": lambda: run.sweep(pinned=True),
            "names no format": lambda: run.save("run.txt"),
            "loop.json": lambda: run.analyze().save(self.trace),
            "whole recording": lambda: run.select(steps=2).save("run.lct"),
            "--op": lambda: linkcast.cost("gh200", bytes=1),
            "did you mean gpus": lambda: linkcast.cost("gh200", "h2d", 1, gpu_s=2),
            "needs a machine": lambda: linkcast.place("lu"),
        }.items():
            with self.subTest(words):
                self.assert_raises(BadInput, words, action)

    def test_a_run_outlasts_a_question_that_it_cannot_answer(self):
        self.assert_raises(linkcast.Unanswerable, "GPU", self.run_.predict, to="dgx-h100", replicas=100)
        self.assertTrue(issubclass(linkcast.Unanswerable, linkcast.Error) and issubclass(BadInput, linkcast.Error))
        self.assertEqual(self.run_.predict(quick=True).speedup, 1)

    def test_the_commands_warnings_are_pythons_and_name_the_callers_line(self):
        pageable = self.write("pageable.json", inputs.pytorch_trace(memory="Pageable"))
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            linkcast.open(pageable).predict(to="pcie5-x16")
        lines = "".join(f"linkcast: warning: {one.message}\n" for one in caught)
        self.assertEqual(lines, self.linkcast("predict", pageable, "--to", "pcie5-x16").stderr)
        self.assertEqual({(one.category, one.filename) for one in caught}, {(linkcast.Caution, __file__)})

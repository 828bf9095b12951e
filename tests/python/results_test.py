"""Results as objects, tables, arrays and cells of a notebook."""

import base64
import pickle
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import inputs
import linkcast
import pandas
from package import FIXTURES, PackageTest, loop

MARKUP = '<b id="x">&amp;</b>'


def parsed(markup):
    """The tags with their attributes, and the text."""
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(markup)
    return tags, "".join(texts)


class Results(PackageTest):
    def test_fields_are_typed_attributes_that_cannot_change(self):
        analysis = linkcast.open(self.trace).analyze()
        self.assertEqual((analysis.verdict.bound_by, analysis.links[0].from_), ("link", "host"))
        self.assertEqual([step.h2d_bytes for step in analysis.steps.each], [10_000_000] * 6)
        self.assertIsNone(analysis.steady)
        self.assertIn("critical_path", dir(analysis))
        self.assert_raises(AttributeError, "did you mean span_ns", getattr, analysis, "spanns")
        self.assert_raises(AttributeError, "cannot be changed", setattr, analysis, "span_ns", 0)

    def test_tables_have_a_row_for_each_thing(self):
        run = linkcast.open(self.trace)
        table = run.predict(to=["ac922", "gh200"], pinned=True, quick=True).to_pandas()
        self.assertEqual((list(table.to), list(table["what_if.pinned"])), (["ac922", "gh200"], [True, True]))
        self.assertEqual(table.predicted_ns.dtype, "int64")
        grid = run.sweep(bandwidth=["10GB/s", "20GB/s"], kernel_speed=[1, 2])
        table = grid.to_pandas()
        self.assertEqual(list(table.bandwidth_bytes_per_second), [1e10, 1e10, 2e10, 2e10])
        self.assertEqual(list(table.predicted_ns), [point.predicted_ns for point in grid.points])
        self.assertEqual(list(run.analyze().to_pandas()["verdict.bound_by"]), ["link"])
        self.assertEqual(len(run.analyze().steps.each.to_pandas()), 6)
        self.assertIn("overlap", list(run.advise().to_pandas().remedy))
        table = linkcast.compare([run, run.select(steps=(2, 4))], to="gh200", quick=True).to_pandas()
        self.assertEqual((list(table.bound_by), list(table["speedup gh200"] > 2)), (["link"] * 2, [True] * 2))
        self.assertIn("gh200", list(linkcast.systems().to_pandas().name))
        costs = pandas.concat(linkcast.cost("gh200", op, "1MiB").to_pandas() for op in ("h2d", "d2h"))
        self.assertEqual(list(costs.op), ["h2d", "d2h"])

    def test_a_comparison_that_fails_its_gate_is_false(self):
        slow = self.write("slow.json", loop(kernel_us=1500).text())
        self.assertFalse(linkcast.compare(self.trace, slow, max_slowdown=5))
        self.assertTrue(linkcast.compare(slow, self.trace, max_slowdown=5))

    def test_a_timeline_has_the_recorded_or_the_predicted_times(self):
        run = linkcast.open(self.write("one.json", inputs.pytorch_trace()))
        recorded = run.timeline()
        self.assertEqual(list(recorded.kind), ["h2d", "memset", "kernel", "d2h"])
        self.assertEqual(list(recorded.name), ["", "", "gemm", ""])
        self.assertEqual(list(recorded.start_ns), [10_000, 10_030_000, 10_040_000, 15_042_000])
        self.assertEqual(list(recorded.end_ns - recorded.start_ns), [10_000_000, 2000, 5_000_000, 2000])
        self.assertEqual((recorded.bytes[0], recorded.stream[0], recorded.rank[0]), (inputs.UPLOAD_BYTES, 7, -1))
        faster = run.timeline(bandwidth_scale=2)
        self.assert_close(faster.end_ns[0] - faster.start_ns[0], 5_000_000, 0.01)
        self.assertEqual(faster.span_ns, run.predict(bandwidth_scale=2, quick=True).predicted_ns)
        self.assertEqual(faster.to_pandas().shape, (4, 8))
        job = linkcast.open(FIXTURES / "nccl_two_ranks.lct").timeline()
        self.assertEqual(set(job.rank[job.kind == "collective"]), {0, 1})

    def test_users_text_stays_text_in_a_notebook(self):
        run = linkcast.open(self.write("marked.json", inputs.pytorch_trace(range_name=MARKUP)))
        tags, text = parsed(run.predict(name=MARKUP, quick=True)._repr_html_())
        self.assertEqual(([tag for tag, _ in tags], MARKUP in text), (["pre"], True))
        self.assertEqual([tag for tag, _ in parsed(run.ranges()._repr_html_())[0]], ["pre"])
        page = run.report(name=MARKUP)
        (_, _), (_, frame) = parsed(page._repr_html_())[0]
        self.assertEqual((frame["srcdoc"], frame["sandbox"]), (page.html, "allow-scripts"))
        image = re.search('base64,([^"]*)', run.sweep(bandwidth_scale=[1, 2])._repr_html_())[1]
        self.assertTrue(ElementTree.fromstring(base64.b64decode(image)).tag.endswith("svg"))

    def test_all_results_pickle(self):
        run = linkcast.open(self.trace)
        placement = linkcast.place("lu", "dgx1-v100", size=2048, block=1024, moves=0)
        several = run.predict(to=["gh200", "ac922"], quick=True)
        for result in (
            *(run.analyze(), run.advise(), run.sweep(bandwidth_scale=[1, 2]), run.ranges(), several, several[1]),
            *(run.analyze().links, linkcast.systems(), placement, linkcast.WhatIf(to="gh200", pinned=True)),
        ):
            copy = pickle.loads(pickle.dumps(result))
            self.assertEqual((copy, repr(copy)), (result, repr(result)))
        self.assertEqual(pickle.loads(pickle.dumps(placement)).to_dot(), placement.to_dot())
        self.assertEqual(list(pickle.loads(pickle.dumps(run.timeline())).kind), ["h2d", "kernel"] * 6)

    def test_nothing_but_the_standard_library_is_needed(self):
        result = self.python("""if True:
            import sys
            sys.modules.update(numpy=None, pandas=None, tqdm=None, torch=None)
            import linkcast
            run = linkcast.open("loop.json")
            with linkcast.window():
                print(len(list(linkcast.steps(run.sweep(bandwidth_scale=[1, 2], progress=True).points))))
            for needs_more in (run.timeline, run.analyze().to_pandas):
                try:
                    needs_more()
                except ImportError as error:
                    print(str(error).partition("; ")[2])
        """)
        self.assertEqual(result.stdout, "2\nrun pip install numpy\nrun pip install pandas\n")
        self.assertRegex(result.stderr, r"\w+: +\d+%")

"""What physics demands of every answer, and that all commands give the same one. A failure names its seed or trace."""

from harness import ROOT, SHARED, CommandTest, needs_shared
from scripts import random_program

LABELS = ("slow",)

PCIE = {"pcie3-x8": 6.2, "pcie3-x16": 12.4, "pcie4-x16": 26.24, "pcie5-x16": 56.39, "pcie6-x16": 112.8}
TARGETS = PCIE | {"gh200": 370.1}
# The tables print speed-ups to two decimals.
SLACK = 1.01


class PhysicsTest(CommandTest):
    def on_targets(self, run, *options):
        rows = "".join(f"  - {{name: {name}, to: {name}}}\n" for name in TARGETS)
        scenarios = self.write("targets.yaml", "format: 1\nscenarios:\n" + rows)
        return self.answer("predict", run, "--quick", "--scenario", scenarios, *options)["predictions"]

    def check_no_copy_outruns_its_link(self, analysis, predictions):
        uploads = [link["bytes"] for link in analysis["links"] if link["from"] == "host"]
        for prediction in predictions:
            least = max(uploads, default=0) / TARGETS[prediction["to"]]
            self.assertGreaterEqual(prediction["predicted_ns"] * SLACK, least, prediction["to"])

    def check_links_are_ranked(self, predictions):
        best = predictions[0]["predicted_ns"]
        for prediction in predictions[1:]:
            time = prediction.get("links_alone_ns", prediction["predicted_ns"])
            if time > best * SLACK:
                self.assertIn("yet the run is slower", " ".join(prediction["notes"]), prediction["to"])
            best = min(best, time)

    def check_nothing_beats_the_ceiling(self, ceiling, predictions, advice):
        for prediction in predictions:
            time = prediction.get("links_alone_ns", prediction["predicted_ns"])
            self.assertGreaterEqual(time * SLACK, ceiling, prediction["to"])
            if prediction["predicted_ns"] * SLACK < ceiling:
                self.assertIn("Its links alone would give", " ".join(prediction["notes"]))
        for suggestion in advice["suggestions"]:
            if suggestion["remedy"] == "faster_link":
                self.assertGreaterEqual(suggestion["predicted_ns"] * SLACK, ceiling, suggestion["title"])

    def check_one_story(self, run, analysis, predictions, advice):
        baseline = predictions[0]["baseline_ns"]
        swept = self.answer("sweep", run, "--vary", "to=" + ",".join(TARGETS))
        self.assertEqual([point["predicted_ns"] for point in swept["points"]], [p["predicted_ns"] for p in predictions])
        self.assertEqual((swept["baseline_ns"], advice["baseline_ns"]), (baseline, baseline))
        ceiling = analysis["verdict"]["infinite_link_ns"]
        self.assertEqual((advice["ceiling"]["predicted_ns"], analysis["verdict"]["time_ns"]), (ceiling, baseline))
        self.assertGreaterEqual(swept["needs"][0]["infinite_link_ns"] * SLACK, ceiling)
        there = self.answer("analyze", run, "--to", "pcie3-x16")
        self.assertEqual(there["span_ns"], predictions[1]["predicted_ns"])

    def check(self, run):
        analysis, predictions, advice = self.answer("analyze", run), self.on_targets(run), self.answer("advise", run)
        self.check_no_copy_outruns_its_link(analysis, predictions)
        self.check_no_copy_outruns_its_link(analysis, self.on_targets(run, "--pinned"))
        self.check_links_are_ranked(predictions)
        self.check_nothing_beats_the_ceiling(analysis["verdict"]["infinite_link_ns"], predictions, advice)
        self.check_one_story(run, analysis, predictions, advice)

    def check_folders(self, *folders):
        kinds = ("*.lct", "*.json.gz", "*.sqlite", "*.xplane.pb*")
        files = [path.resolve() for folder in folders for kind in kinds for path in folder.rglob(kind)]
        runs = sorted({path.parent if path.name.startswith("rank") else path for path in files})
        self.assertTrue(runs)
        for run in runs:
            with self.subTest(str(run)):
                self.check(run)


class RandomPrograms(PhysicsTest):
    def test_physics_holds(self):
        for seed in range(30):
            with self.subTest(seed=seed):
                self.check(self.write("run.json", random_program(seed).text()))

    def test_a_report_shows_the_verdict_and_the_times_of_the_other_commands(self):
        for seed in range(5):
            with self.subTest(seed=seed):
                run = self.write("run.json", random_program(seed).text())
                self.linkcast("report", run, "--to", "pcie3-x8", "--to", "gh200", "-o", "run.html")
                page = (self.folder / "run.html").read_text()
                self.assertIn(self.answer("analyze", run)["verdict"]["text"].split(":")[0], page)
                for prediction in self.on_targets(run)[:: len(TARGETS) - 1]:
                    self.assertIn(f"<b>{prediction['speedup']:.2f}\u00d7", page)


class RealTraces(PhysicsTest):
    COST = 100

    def test_physics_holds_for_the_samples_and_fixtures(self):
        self.check_folders(ROOT / "traces/samples", ROOT / "tests/fixtures")


class Recordings(PhysicsTest):
    COST = 200

    def test_physics_holds(self):
        self.check_folders(*(ROOT / "tests/accuracy/recordings" / name for name in ("open", "own")))


@needs_shared
class SharedTraces(PhysicsTest):
    COST = 200

    def test_physics_holds(self):
        self.check_folders(*(SHARED / name for name in ("corpus", "ground-truth", "real-programs", "other-gpu")))

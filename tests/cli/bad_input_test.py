"""Bad input gets one line with the file, the place and the remedy, and the documented exit status."""

import gzip
import shlex

from harness import PROGRAM, CommandTest
from inputs import pytorch_trace, system

LCT_SIGNATURE = b"\x89LCT\r\n\x1a\n"


class WithTrace(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("run.json", pytorch_trace())


class BadTraces(WithTrace):
    def test_missing(self):
        self.assert_refused(["analyze", "absent.lct"], "absent.lct", "check the path")
        self.assert_refused(["predict", "run.json", "absent.lct"], "absent.lct")

    def test_empty_folder(self):
        (self.folder / "ranks").mkdir()
        self.assert_refused(["analyze", "ranks"], "ranks", "no files")

    def test_empty_damaged_or_foreign(self):
        packed = gzip.compress(pytorch_trace().encode())
        cases = {
            "empty": (b"", "is empty"),
            "chunk.lct": (LCT_SIGNATURE + b"\1\0\0\0" + b"\4\0\0\0junk", "byte 12"),
            "later.lct": (LCT_SIGNATURE + b"\x63\0\0\0", "upgrade"),
            "header.lct": (LCT_SIGNATURE + b"\1\0\0\0", "cut short"),
            "text-mode.lct": (LCT_SIGNATURE.replace(b"\r\n", b"\n"), "text-mode"),
            "checksum.json.gz": (packed[:-8] + bytes(8), "damaged"),
            "colon.json": (pytorch_trace().replace('"dur":', '"dur"'), "damaged"),
            "key.json": (pytorch_trace().replace('"traceEvents":', '"traceEvents"'), "byte"),
            "package.json": ('{"name": "app"}', "export_chrome_trace"),
            "utf16.json": (pytorch_trace().encode("utf-16"), "UTF-8"),
            "report.sqlite": (b"SQLite format 3\0", "Nsight"),
            "box.yaml": (system(), "--to"),
            "notes.txt": ("step 1: 3 ms", "text, not a trace"),
            "train.log": ("[2026-01-05 10:00] step 1", "text, not a trace"),
            "noise.bin": (bytes(range(1, 200)), "binary data"),
            "ranks.tar.gz": (gzip.compress(b"rank0.json".ljust(257, b"\0") + b"ustar"), "tar archive"),
            "pointer.json": ("version https://git-lfs.github.com/spec/v1", "git lfs pull"),
            "bomb.json.gz": (gzip.compress(b"[") + gzip.compress(b" " * 2**24) * 512, "300 times"),
        }
        for name, (content, cause) in cases.items():
            for command in ("analyze", "predict"):
                with self.subTest(name, command=command):
                    self.assert_refused([command, self.write(name, content), "--json"], f"{name}: ", cause)

    def test_an_nsight_report_gets_a_command_that_can_be_pasted(self):
        name = "it's $(late).nsys-rep"
        message = self.linkcast("analyze", self.write(name, "NVIDIA Tegra Profiler Report"), status=2).stderr
        command = shlex.split(message.partition("made by: ")[2])
        self.assertEqual(command, ["nsys", "export", "--type", "sqlite", "--output", "it's $(late).sqlite", name])

    def test_the_same_file_twice(self):
        self.assert_refused(["predict", "run.json", "./run.json"], "run.json", "twice")

    def test_unknown_range(self):
        self.assert_refused(["predict", "run.json", "--range", "lead"], "run.json", "'lead'", "'load'", "'compute'")


class BadSystems(WithTrace):
    def test_unknown_name_or_missing_file(self):
        for option in ("--to", "--from"):
            self.assert_refused(["predict", "run.json", option, "gh300"], "gh300", "gh200")
        self.assert_refused(["systems", "absent.yaml"], "absent.yaml")

    def test_wrong_content(self):
        cases = {
            "unit": (system().replace("10 GB/s", "10 us", 1), "box.yaml:10", "GB/s"),
            "no unit": (system().replace("10 GB/s", "10", 1), "box.yaml:10", "GB/s"),
            "negative": (system(-10), "box.yaml:10", "bandwidth"),
            "key": (system().replace("sync_latency", "sink_latency"), "box.yaml:17", "sink_latency", "sync_latency"),
            "syntax": (system().replace("measured}", "measured", 1), "box.yaml:"),
            "version": (system().replace("format: 1", "format: 99"), "box.yaml:1", "newer"),
            "empty": ("", "box.yaml"),
            "a trace": (pytorch_trace(), "box.yaml"),
        }
        for name, (content, *words) in cases.items():
            with self.subTest(name):
                self.assert_refused(["predict", "run.json", "--to", self.write("box.yaml", content)], *words)


class BadUsage(WithTrace):
    def test_no_command_prints_the_help_as_an_error(self):
        self.assertIn("predict", self.linkcast(status=2).stderr)
        self.assertIn("predict", self.linkcast("--help").stdout)

    def test_only_a_separator(self):
        self.assertEqual(self.linkcast("--", status=2).stdout, "")

    def test_unknown_or_missing_arguments(self):
        self.assert_refused(["forecast"], "forecast", "linkcast --help")
        self.assert_refused(["predict"], "trace", "linkcast predict --help")
        self.assert_refused(["predict", "run.json", "--fast"], "--fast")

    def test_impossible_scales(self):
        for scale in ("0", "-1", "nan", "inf", "1e300", "fast", "0,5", ""):
            with self.subTest(scale):
                self.assert_refused(["predict", "run.json", "--bandwidth-scale", scale], "--bandwidth-scale")


class NoGpu(WithTrace):
    def test_gpu_commands_say_so_run_nothing_and_leave_older_output_alone(self):
        self.write("older", "kept")
        program = ["--", "touch", "ran"]
        for command, rest in {"calibrate": [], "capture": program, "validate": program}.items():
            with self.subTest(command):
                self.assert_refused([command, "-o", "older", *rest], "GPU", status=3)
                self.assertEqual(sorted(file.name for file in self.folder.iterdir()), ["older", "run.json"])
                self.assertEqual((self.folder / "older").read_text(), "kept")

    def test_helpers_are_found_through_a_link_to_the_program(self):
        self.program = self.folder / "linkcast"
        self.program.symlink_to(PROGRAM)
        self.assertIn("--tolerance", self.linkcast("validate", "--help").stdout)


class ControlCharacters(WithTrace):
    """Names come from other people's files, and must not steer the terminal or forge a line."""

    NAME = "red\x1b[31m\nline\x07"

    def test_in_a_range_name(self):
        self.write("run.json", pytorch_trace(range_name=self.NAME))
        self.assert_refused(["analyze", "run.json", "--range", "other"], "red")
        self.assertEqual(self.answer("analyze", "run.json", "--range", self.NAME)["copies"], 1)

    def test_in_a_range_name_given_to_validate(self):
        self.write("run.json", pytorch_trace(range_name=self.NAME))
        self.assert_refused(["validate", "run.json", "--against", "1s", "--range", "other"], "red")

    def test_of_the_eight_bit_kind(self):
        self.write("run.json", pytorch_trace(range_name="red\x9b31m"))
        self.assertNotIn("\x9b", self.linkcast("analyze", "run.json", "--range", "other", status=2).stderr)

    def test_in_a_file_name(self):
        self.assert_refused(["analyze", self.NAME], "red")

    def test_in_a_system_name(self):
        self.write("box.yaml", system().replace("name: box", r'name: "red\e[31m\a"'))
        what_if = ["run.json", "--from", "box.yaml", "--to", "box.yaml"]
        for command in (["systems", "box.yaml"], ["predict", *what_if], ["validate", *what_if, "--against", "15ms"]):
            with self.subTest(command[0]):
                result = self.linkcast(*command)
                self.assertIn("red", result.stdout)
                self.assertNotRegex(result.stdout + result.stderr, "[\x1b\x07]")

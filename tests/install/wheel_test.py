"""Installs linkcast with pip, from a git URL and from the wheel that this builds, and uses it outside the checkout.

The clone is compiled with this build's compiler and flags, so ccache has its objects. These tests therefore prove the
packaging, and portable_test.py proves the glibc floor.
"""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import install_test
from harness import PROGRAM, CommandTest
from inputs import pytorch_trace
from install_test import BUILD, CAPTURE_LIBRARY, HAS_CUDA, SETTINGS, contents, run

# What the manylinux policy lets a wheel take from the machine, as far as linkcast uses it, and NVIDIA's driver.
FROM_THE_MACHINE = re.compile(r"(ld-linux.*|lib(c|cuda|dl|gcc_s|m|pthread|rt|stdc\+\+|z))\.so")
PREDICT = "import linkcast, sys; print(linkcast.open(sys.argv[1]).predict(to='gh200').predicted_ns)"


def pip(environment, *arguments):
    run(sys.executable, "-m", "pip", "--python", environment / "bin/python", *arguments)


def new_environment(folder, python=sys.executable):
    run(python, "-m", "venv", "--without-pip", folder)
    return folder


def native_files(folder):
    return [path for path in folder.rglob("*") if path.is_file() and path.read_bytes().startswith(b"\x7fELF")]


def libraries_from_outside(folder):
    """The libraries that the programs in `folder` would load from elsewhere, but for those that every machine has."""
    programs = [path for path in native_files(folder) if path.parent.name in ("bin", "lib") or "_core" in path.name]
    assert programs, folder
    loaded = re.findall(r"^\t(\S+) => (.+?)(?: \(0x\w+\))?$", run("ldd", *programs), re.MULTILINE)
    return {name for name, path in loaded if not FROM_THE_MACHINE.match(name) and folder not in Path(path).parents}


class PipInstallation:
    """What holds for each environment that pip has installed linkcast in. `install()` returns one."""

    has_cuda = HAS_CUDA

    @classmethod
    def setUpClass(cls):
        cls.environment = cls.install()
        cls.program = cls.environment / "bin/linkcast"
        (cls.package,) = {path.resolve() for path in cls.environment.glob("lib/python3*/site-packages/linkcast")}

    def setUp(self):
        super().setUp()
        bare = {"PATH": f"{self.environment}/bin:{os.defpath}", "HOME": str(self.folder)}
        patch = mock.patch.dict(os.environ, bare, clear=True)
        patch.start()
        self.addCleanup(patch.stop)

    def python(self, *arguments):
        return run(self.environment / "bin/python", *arguments, cwd=self.folder)

    def captured_output(self, *command):
        with mock.patch.dict(os.environ, LD_LIBRARY_PATH=str(BUILD / "tests/lib/fake_driver")):
            return self.linkcast("capture", "--", *command, status=2).stdout  # it makes no CUDA call

    def test_the_command_and_python_agree_with_the_checkouts_program(self):
        for trace in (self.write("run.json", pytorch_trace()), "sample:q6_scan"):
            question = "predict", trace, "--to", "gh200"
            expected = json.loads(run(PROGRAM, *question, "--json", cwd=self.folder))["predicted_ns"]
            self.assertEqual(self.answer(*question)["predicted_ns"], expected)
            self.assertEqual(int(self.python("-c", PREDICT, trace)), expected)

    def test_it_has_the_projects_version(self):
        version = SETTINGS["CMAKE_PROJECT_VERSION"]
        self.assertEqual(self.python("-m", "linkcast", "--version"), f"linkcast {version}\n")
        self.assertTrue((self.package.parent / f"linkcast-{version}.dist-info").is_dir())

    def test_it_needs_no_system_package(self):
        self.assertEqual(libraries_from_outside(self.package.parent), set())

    def test_it_has_stubs_and_its_binding_exports_one_function(self):
        self.assertLessEqual({Path("py.typed"), Path("_core.pyi")}, contents(self.package))
        (binding,) = self.package.glob("_core*.so")
        self.assertEqual(run("nm", "--dynamic", "--defined-only", "--just-symbols", binding).split(), ["PyInit__core"])

    def test_the_helpers_run(self):
        trace = self.write("run.json", pytorch_trace())
        self.assertEqual(self.answer("validate", trace, "--bandwidth-scale=0.5", "--against=25ms")["verdict"], "pass")
        self.assertIn("linkcast execute", self.linkcast("execute", "--help").stdout)
        if self.has_cuda:
            self.assert_refused(["calibrate"], status=3)

    @unittest.skipUnless(HAS_CUDA, "built without CUDA")
    def test_capture_loads_the_packages_libraries_and_names_nvidias_wheels(self):
        nvidia = self.package.parent / "nvidia"
        nvidia.mkdir()
        self.addCleanup(nvidia.rmdir)
        (self.folder / "nvidia").mkdir()  # the current folder is no place to load libraries from
        found = self.captured_output("printenv", "CUDA_INJECTION64_PATH", "LINKCAST_SITE_PACKAGES").splitlines()
        self.assertEqual(
            [Path(path).resolve() for path in found], [self.package / CAPTURE_LIBRARY, self.package.parent]
        )
        maps = self.captured_output("cat", "/proc/self/maps")
        self.assertEqual(set(re.findall(f"{re.escape(str(self.package))}.*/(.+)", maps)), {"liblinkcast_preload.so"})

    def test_a_closed_pipe_ends_it_as_it_ends_the_checkouts_program(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for program in (PROGRAM, self.program):
            self.assertEqual(subprocess.run([program, "systems"], stdout=writer).returncode, -signal.SIGPIPE)


def setUpModule():
    global SCRATCH
    scratch = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(scratch.cleanup)
    SCRATCH = Path(scratch.name).resolve()
    origin = SCRATCH / "origin.git"
    install_test.Clone.commit_working_tree(origin)
    commit = run("git", f"--git-dir={origin}", "rev-parse", "HEAD").strip()
    same_flags = ("LINKCAST_CUDA", "LINKCAST_QUICK", "LINKCAST_WERROR", "CMAKE_CXX_COMPILER")
    variables = {
        "LINKCAST_TOOLCHAIN": "system",
        "CMAKE_ARGS": " ".join(f"-D{name}={SETTINGS[name]}" for name in same_flags),
        "CUDAARCHS": SETTINGS.get("CMAKE_CUDA_ARCHITECTURES", ""),
        "CCACHE_BASEDIR": str(SCRATCH),
        "TMPDIR": str(SCRATCH),
        "PIP_CACHE_DIR": str(SCRATCH / "cache"),  # where pip keeps the wheel of a URL that names a commit
    }
    with mock.patch.dict(os.environ, variables):
        pip(new_environment(SCRATCH / "git"), "install", f"git+{origin.as_uri()}@{commit}")


class GitUrl(PipInstallation, CommandTest):
    @classmethod
    def install(cls):
        return SCRATCH / "git"


class Wheel(PipInstallation, CommandTest):
    @classmethod
    def install(cls):
        (cls.wheel,) = SCRATCH.glob("cache/wheels/**/linkcast-*manylinux*.whl")
        environment = new_environment(SCRATCH / "from wheel")
        pip(environment, "install", "--no-index", cls.wheel)
        return environment


if __name__ == "__main__":
    unittest.main()

"""Proves that what conda-forge's toolchain builds runs on RHEL 8, whose glibc 2.28 is in the toolchain's sysroot."""

import json
import os
import sys
import tempfile
import unittest
from pathlib import Path

import wheel_test
from harness import PROGRAM, ROOT, CommandTest
from install_test import run

sys.path.insert(0, str(ROOT / "sim/package"))
import conda_toolchain

CLIENT = conda_toolchain.find_client()
PACKAGES = os.environ.get("LINKCAST_PACKAGES")
SCAN = ROOT / "traces/samples/q6_scan.lct"

needs_packages = unittest.skipUnless(PACKAGES, "optional: LINKCAST_PACKAGES is not set")


def scratch_folder(test_class):
    scratch = tempfile.TemporaryDirectory()
    test_class.addClassCleanup(scratch.cleanup)
    return Path(scratch.name).resolve()


def on_old_glibc(toolchain, *folders):
    """The words before a program that run it on glibc 2.28, with no library but those and the ones in `folders`."""
    libraries = toolchain.root / "compilers/x86_64-conda-linux-gnu/sysroot/lib64"
    path = ":".join(map(str, (libraries, *folders)))
    return libraries / "ld-linux-x86-64.so.2", "--inhibit-cache", "--library-path", path


@needs_packages
class Toolchain(unittest.TestCase):
    """The part of linkcast that depends most on the C library."""

    @classmethod
    def setUpClass(cls):
        cls.toolchain = conda_toolchain.Toolchain(CLIENT)
        cls.build = scratch_folder(cls)
        cmake = "env", "-i", *(f"{name}={value}" for name, value in cls.toolchain.environment().items()), "cmake"
        without = "-DLINKCAST_CUDA=OFF", "-DLINKCAST_PYTHON=OFF", "-DLINKCAST_TESTS=OFF"
        run(*cmake, "--preset=release", "-B", cls.build, *without, cwd=ROOT)
        run(*cmake, "--build", cls.build, "--target", "linkcast_preload", "linkcast_recorder")

    def test_the_preloaded_library_serves_newer_waits_on_old_and_new_glibc(self):
        program = self.build / "clock_waits"
        compiler = self.toolchain.root / "compilers/bin/x86_64-conda-linux-gnu-gcc"
        run(compiler, "-pthread", Path(__file__).with_name("clock_waits.c"), "-ldl", "-o", program)
        preload = f"LD_PRELOAD={self.build}/lib/liblinkcast_preload.so"
        for loader in (on_old_glibc(self.toolchain), ()):
            self.assertEqual(run("env", preload, *loader, program, timeout=60), "waited\n" * 3)

    def test_each_shipped_package_has_a_notice_and_its_licence(self):
        notices = {folder.name: list(folder.iterdir()) for folder in (self.toolchain.root / "notices").iterdir()}
        self.assertLessEqual({"cuda-cudart-static", "eigen", "graphviz", "libiconv", "libprotobuf"}, set(notices))
        # SQLite is in the public domain, and GCC's runtime exception asks for no text.
        without_text = {name for name, files in notices.items() if [path.name for path in files] == ["NOTICE"]}
        self.assertEqual(without_text, {"libsqlite", "libstdcxx-devel_linux-64"})


class OnRhel8:
    """Runs the packages of `./dev package` on RHEL 8's glibc and libstdc++."""

    def setUp(self):
        # First, since a wheel's tests have another HOME, where the toolchain would be fetched again.
        toolchain = conda_toolchain.Toolchain(CLIENT)
        runtime = conda_toolchain.Prefix("rhel8", "libstdcxx-ng=8.5 libgcc-ng=8.5 libzlib=1.2.11", False, "")
        self.loader = on_old_glibc(toolchain, toolchain.install(runtime) / "lib")
        super().setUp()

    def rhel8(self, *command):
        return run(*self.loader, *command, cwd=self.folder)

    def test_the_programs_run_on_rhel_8(self):
        question = "predict", SCAN, "--to", "gh200", "--json"
        found, expected = self.rhel8(self.package / "bin/linkcast", *question), run(PROGRAM, *question)
        self.assertEqual(json.loads(found)["predicted_ns"], json.loads(expected)["predicted_ns"])
        for helper in ("calibrate", "capture", "execute", "validate"):
            self.assertIn(f"linkcast {helper}", self.rhel8(self.package / f"bin/linkcast-{helper}", "--help"))

    def test_it_has_the_notices_and_names_no_folder_of_the_builders(self):
        self.assertTrue((self.package / "share/doc/linkcast/third-party/graphviz/COPYING").is_file())
        self.assertNotIn("toolchain-", run("readelf", "--dynamic", *wheel_test.native_files(self.package.parent)))


@needs_packages
class Tarball(OnRhel8, CommandTest):
    @classmethod
    def setUpClass(cls):
        (tarball,) = Path(PACKAGES).glob("linkcast-*.tar.gz")
        scratch = scratch_folder(cls)
        run("tar", "--extract", "--file", tarball, "--directory", scratch)
        (cls.package,) = scratch.iterdir()

    def test_it_needs_no_system_package(self):
        self.assertEqual(wheel_test.libraries_from_outside(self.package), set())


class PortableWheel(OnRhel8, wheel_test.PipInstallation):
    @classmethod
    def install(cls):
        python = conda_toolchain.Toolchain(CLIENT).python(cls.version) / "bin/python"
        environment = wheel_test.new_environment(scratch_folder(cls) / "environment", python)
        wheel_test.pip(environment, "install", "--no-index", "--find-links", Path(PACKAGES).resolve(), "linkcast")
        return environment

    def test_python_predicts_on_rhel_8(self):
        question = "-c", wheel_test.PREDICT, SCAN
        os.environ["PYTHONPATH"] = str(self.package.parent)
        self.assertEqual(self.rhel8((self.environment / "bin/python").resolve(), *question), self.python(*question))


@needs_packages
class Python310(PortableWheel, CommandTest):
    version = "3.10"


@needs_packages
class Python311(PortableWheel, CommandTest):
    version = "3.11"


@needs_packages
class Python314(PortableWheel, CommandTest):
    version = "3.14"  # served by 3.12's wheel


if __name__ == "__main__":
    unittest.main()

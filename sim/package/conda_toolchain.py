"""Fetches conda-forge's compilers and libraries for glibc 2.28 into the user's cache. That needs no root."""

import fcntl
import hashlib
import os
import platform
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import notices

PLATFORM = "manylinux_2_28_x86_64"
CLIENTS = ("micromamba", "mamba", "conda")


@dataclass(frozen=True)
class Prefix:
    """Packages that are installed together, in a folder that conda.cmake knows by `name`."""

    name: str
    packages: str
    with_dependencies: bool = True
    # The packages whose code ends up in linkcast's files. By default, all that are named.
    shipped: str | None = None


# CUDA 12.9 is the last that builds for a V100, and its programs also run on the drivers of CUDA 12.4 and 13.
# A shared C++ library here must need no newer libstdc++ than RHEL 8's. That is what holds protobuf back.
PREFIXES = (
    Prefix(
        "compilers",
        "gxx_impl_linux-64=12.4 sysroot_linux-64=2.28 cmake=3.31 ninja pkg-config cuda-version=12.9 cuda-nvcc-impl "
        "cuda-cudart-static cuda-cupti-dev cuda-driver-dev cuda-nvtx-dev",
        shipped="libstdcxx-devel_linux-64 cuda-cudart-static",
    ),
    Prefix("protobuf", "libprotobuf=3.19.4 zlib=1.2.13"),
    # With their dependencies, these would bring a gigabyte that linkcast does not use. They are apart because those
    # conflict. This build of libxml2, which hwloc needs, is the one without ICU's 30 MB.
    Prefix(
        "libraries",
        "cli11=2.3.2 eigen=3.4.0 fmt=9.1.0 libhwloc=2.13.0=default* libiconv=1.18 liblzma=5.8 libsqlite=3.50.4 "
        "libxml2-16=2.15.3=hf2a90c1_0 libxml2-devel metis=5.1.0=h59595ed_1007 nlohmann_json=3.11.2 pugixml=1.14 "
        "simdjson=3.10.1 yaml-cpp-static=0.7.0 zstd=1.5.7",
        with_dependencies=False,
    ),
    Prefix(
        "headers",
        "libboost-devel=1.84 libboost-headers=1.84 libcublas-dev=12.9 yaml-cpp=0.7.0",
        with_dependencies=False,
        shipped="libboost-headers",
    ),
    Prefix("graphviz", "graphviz=2.50.0", with_dependencies=False),
)


class ToolchainError(Exception):
    """The message names the cause and the remedy."""


def find_client() -> str | None:
    """Returns a program that installs conda packages, if there is one and the toolchain suits this machine."""
    if platform.machine() != "x86_64":
        return None
    # Where the shell has them as functions, only these variables name the programs.
    names = (*CLIENTS, os.environ.get("MAMBA_EXE"), os.environ.get("CONDA_EXE"))
    return next((found for name in names if name and (found := shutil.which(name))), None)


class Toolchain:
    def __init__(self, client: str) -> None:
        self.client = client
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        # Other packages get another folder, so that clones of different versions can share the cache.
        self.root = cache / "linkcast" / f"toolchain-{hashlib.sha256(repr(PREFIXES).encode()).hexdigest()[:8]}"
        for prefix in PREFIXES:
            self.install(prefix)

    def python(self, version: str) -> Path:
        """Returns the prefix of a CPython with its headers, which the user's own may lack."""
        return self.install(Prefix(f"python{version}", f"python={version} pip", shipped=""))

    def environment(self) -> dict[str, str]:
        """Returns the variables under which CMake builds with this toolchain."""
        # An active conda environment or module would add its own compilers' flags and folders.
        foreign = "CFLAGS CPPFLAGS CXXFLAGS LDFLAGS CPATH CPLUS_INCLUDE_PATH LIBRARY_PATH LD_RUN_PATH CMAKE_ARGS"
        foreign += " CMAKE_PREFIX_PATH PKG_CONFIG_PATH NVCC_PREPEND_FLAGS CUDAHOSTCXX CUDACXX"
        return {name: value for name, value in os.environ.items() if name not in foreign.split()} | {
            "PATH": f"{self.root}/compilers/bin{os.pathsep}{os.environ.get('PATH', os.defpath)}",
            "CMAKE_TOOLCHAIN_FILE": str(Path(__file__).resolve().with_name("conda.cmake")),
            "LINKCAST_CONDA_ROOT": str(self.root),
        }

    def library_folders(self) -> list[Path]:
        return [self.root / prefix.name / "lib" for prefix in PREFIXES if prefix.name != "compilers"]

    def install(self, prefix: Prefix) -> Path:
        folder = self.root / prefix.name
        done = folder / "linkcast-complete"
        self.root.mkdir(parents=True, exist_ok=True)
        with (self.root / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if done.exists():
                return folder
            print(f"linkcast: installing conda-forge's {prefix.name} in {folder}", file=sys.stderr, flush=True)
            shutil.rmtree(folder, ignore_errors=True)
            command = [self.client, "create", "--yes", "--prefix", str(folder)]
            command += ["--override-channels", "--channel", "conda-forge"]
            command += [] if prefix.with_dependencies else ["--no-deps"]
            result = subprocess.run([*command, *prefix.packages.split()], capture_output=True, text=True, check=False)
            if result.returncode != 0:
                raise ToolchainError(
                    f"{result.stdout}{result.stderr}\n{self.client} could not install conda-forge's {prefix.name}; try "
                    "again, or set LINKCAST_TOOLCHAIN=system to build with this machine's own compiler and libraries"
                )
            # With this file, GCC would make every program look for its libraries in this cache.
            for specs in folder.glob("lib/gcc/*/*/specs"):
                specs.unlink()
            # The licences lie in the client's cache, which its user may clear later.
            shipped = prefix.packages if prefix.shipped is None else prefix.shipped
            names = [package.partition("=")[0] for package in shipped.split()]
            notices.collect(folder, names, self.root / "notices")
            done.touch()
        return folder

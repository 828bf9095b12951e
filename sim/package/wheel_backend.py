"""What pip calls to build linkcast: scikit-build-core compiles, and auditwheel copies the libraries into the wheel."""

import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import conda_toolchain
from scikit_build_core import build as scikit_build

Settings = dict[str, str | list[str]]

build_sdist = scikit_build.build_sdist
prepare_metadata_for_build_wheel = scikit_build.prepare_metadata_for_build_wheel

WITHOUT_CONDA = """linkcast: the build with this machine's own compiler and libraries failed; see above.
It needs g++ 12, Python's headers and the packages that `./dev build` installs. If you lack them or are not root, put
micromamba, mamba or conda on the PATH and unset LINKCAST_TOOLCHAIN: the build then fetches what it needs."""


def conda_client() -> str | None:
    """Returns the program that fetches the toolchain, or None to build with the machine's own."""
    choice = os.environ.get("LINKCAST_TOOLCHAIN", "")
    if choice not in ("", "system"):
        sys.exit(f"linkcast: LINKCAST_TOOLCHAIN is {choice!r}; set it to 'system', or unset it")
    return None if choice else conda_toolchain.find_client()


def get_requires_for_build_wheel(config_settings: Settings | None = None) -> list[str]:
    # The toolchain has its own CMake and Ninja.
    return [] if conda_client() else list(scikit_build.get_requires_for_build_wheel(config_settings))


def build_wheel(
    wheel_directory: str, config_settings: Settings | None = None, metadata_directory: str | None = None
) -> str:
    settings = dict(config_settings or {})
    client = conda_client()
    audit_options = use_conda(client, settings) if client else []
    with tempfile.TemporaryDirectory() as scratch:
        try:
            built = Path(scratch, scikit_build.build_wheel(scratch, settings, metadata_directory))
        except SystemExit:
            if client:
                raise
            sys.exit(WITHOUT_CONDA)
        repaired = Path(scratch, "repaired")
        # The driver is the machine's own. With --plat, auditwheel fails if anything needs a newer glibc or libstdc++.
        command = [sys.executable, "-m", "auditwheel", "repair", "--exclude", "libcuda.so.1", *audit_options]
        subprocess.run([*command, "--wheel-dir", repaired, built], check=True)
        (wheel,) = repaired.iterdir()
        Path(wheel_directory, wheel.name).write_bytes(wheel.read_bytes())
    return wheel.name


def use_conda(client: str, settings: Settings) -> list[str]:
    """Points this process and `settings` at conda-forge's toolchain, and returns auditwheel's options for it."""
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        sys.exit("linkcast: this Python is free-threaded; install linkcast in an ordinary build of CPython")
    version = sysconfig.get_python_version()
    try:
        toolchain = conda_toolchain.Toolchain(client)
        settings["cmake.define.Python_INCLUDE_DIR"] = str(toolchain.python(version) / f"include/python{version}")
    except conda_toolchain.ToolchainError as error:
        sys.exit(f"linkcast: {error}")
    environment = toolchain.environment()
    os.environ.clear()
    os.environ.update(environment)
    folders = os.pathsep.join(map(str, toolchain.library_folders()))
    return ["--plat", conda_toolchain.PLATFORM, "--only-plat", "--ldpaths", folders]

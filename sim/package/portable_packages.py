"""Builds the tarball and the wheels for glibc 2.28 in build/packages. `./dev package` runs this."""

import subprocess
import sys
from pathlib import Path

import conda_toolchain

ROOT = Path(__file__).resolve().parents[2]
# pyproject.toml names the same folder, so each wheel compiles only the binding.
BUILD = ROOT / "build-wheel"
PACKAGES = ROOT / "build/packages"
# The first wheel has the stable ABI, and serves every later version.
PYTHONS = ("3.12", "3.11", "3.10")
NO_CLIENT_STATUS = 3


def build(toolchain: conda_toolchain.Toolchain) -> None:
    environment = toolchain.environment()
    environment.pop("LINKCAST_TOOLCHAIN", None)

    def run(*command: str | Path) -> None:
        subprocess.run(command, cwd=ROOT, env=environment, check=True)

    run("cmake", "--preset=release", "--fresh", "-B", BUILD, "-DLINKCAST_TESTS=OFF", "-DLINKCAST_PYTHON=OFF")
    run("cmake", "--build", BUILD, "--target", "linkcast_programs", "linkcast_shared")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", "TGZ", "-B", PACKAGES)
    for version in PYTHONS:
        run(toolchain.python(version) / "bin/python", "-I", "-m", "pip", "wheel", "--no-deps", "-w", PACKAGES, ROOT)


def main() -> None:
    client = conda_toolchain.find_client()
    if client is None:
        print(
            "linkcast: the wheels and the portable tarball need micromamba, mamba or conda, on x86-64", file=sys.stderr
        )
        sys.exit(NO_CLIENT_STATUS)
    try:
        build(conda_toolchain.Toolchain(client))
    except (conda_toolchain.ToolchainError, subprocess.CalledProcessError) as error:
        sys.exit(f"linkcast: {error}")


if __name__ == "__main__":
    main()

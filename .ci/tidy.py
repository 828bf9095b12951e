"""Runs clang-tidy over the C++ and CUDA files of a configured build: tidy.py BUILD [FILE...]

Most of clang-tidy's time goes to library headers, so the C++ files of one target are checked as one translation
unit, much as they are compiled.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# The compiler's warnings are the build's to report. Templates that nothing uses, as most of a library's, are skipped.
CPP_FLAGS = ["-w", "-fdelayed-template-parsing"]


def compile_commands(build: Path) -> dict[Path, list[str]]:
    """One for each target that compiles the file. Generated files and nanobind's own are left out."""
    commands = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"]).resolve()
        if build not in file.parents and "site-packages" not in file.parts:
            commands[file].append(entry["command"])
    return dict(commands)


def cuda_arguments(file: Path, nvcc_command: str) -> list[str]:
    """clang does not know nvcc's options, so only those of the preprocessor carry over."""
    nvcc, *options = shlex.split(nvcc_command.replace("-isystem=", "-isystem"))
    toolkit = Path(nvcc).resolve().parents[1]
    kept = [option for option in options if option.startswith(("-I", "-isystem", "-D", "-std"))]
    cuda = ["-xcuda", "--cuda-host-only", f"--cuda-path={toolkit}", f"-isystem{toolkit}/include/cccl"]
    cuda.append(f"--include={Path(__file__).resolve().with_name('cuda_intrinsics.cuh')}")
    return [str(file), "--", "-w", *cuda, *kept]


def cpp_arguments(build: Path, commands: dict[Path, list[str]]) -> list[list[str]]:
    targets = defaultdict(list)
    # The first file lends its flags to the others, so it must not be one that another target compiles too.
    for file in sorted(commands, key=lambda file: len(commands[file])):
        targets[re.findall(r"CMakeFiles/(\S+?)\.dir/", commands[file][0])[0]].append(file)
    runs = []
    for first, *others in sorted(targets.values(), key=len, reverse=True):
        flags = [*CPP_FLAGS, *(f"--include={file}" for file in others)]
        runs.append([str(first), f"-p={build}", *(f"--extra-arg={flag}" for flag in flags)])
    return runs


def findings(arguments: list[str]) -> str:
    result = subprocess.run(["clang-tidy-22", "--quiet", *arguments], capture_output=True, text=True)
    if result.returncode == 0:
        return ""
    return result.stdout or f"{arguments[0]}: clang-tidy failed\n{result.stderr}"


def main() -> int:
    build, *wanted = (Path(argument).resolve() for argument in sys.argv[1:])
    commands = compile_commands(build)
    if unknown := set(wanted) - commands.keys():
        sys.exit(f"{min(unknown)}: not a source file of this build; for a header, name a file that includes it")
    files = wanted or list(commands)
    runs = cpp_arguments(build, {file: commands[file] for file in files if file.suffix == ".cpp"})
    runs += [cuda_arguments(file, commands[file][0]) for file in files if file.suffix == ".cu"]
    failed = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for text in pool.map(findings, runs):
            print(text, end="", flush=True)
            failed += bool(text)
    print(f"clang-tidy: {len(files)} files in {len(runs)} runs, {failed} with findings")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/env python3
"""Writes the pages of docs/reference that come from the program. It needs a full build, or LINKCAST set to one."""

import json
import re
import subprocess
import tempfile
from collections import defaultdict

from harness import PROGRAM, ROOT

FOLDER = ROOT / "docs/reference"
GPU_COMMANDS = ("calibrate", "capture", "validate", "execute")
NOTICE = "<!-- Written by tests/cli/reference.py. Change the program's own text, and run that again. -->"
LEAST_TABLED_BANDWIDTH = 1500  # GB/s of memory: other GPUs are only named
ORIGIN_MARKS = {"measured": "**{}**", "published": "{}", "assumed": "*{}*"}


def output_of(*arguments):
    return subprocess.run([PROGRAM, *arguments], capture_output=True, text=True, check=True).stdout


def records(*command):
    by_kind = defaultdict(list)
    for line in output_of(*command, "__describe").rstrip("\n").split("\n"):
        kind, *fields = line.replace("\v", "\n").split("\t")
        by_kind[kind].append(fields)
    return by_kind


def prose(text):
    """Options, and names with an underscore, are set as code."""
    return re.sub(
        r"(?<![\w-])(--[a-z][a-z-]*|(?:\w+,)*\w+_\w+(?:[=,]\w+)?|sample:\w+)", r"`\1`", text.removesuffix(".")
    )


def table(heading, rows):
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def definitions(rows):
    return "\n".join(f"- {term}: {meaning}." for term, meaning in rows)


def names_together(rows):
    """Rows that differ only in their first cell become one."""
    names = defaultdict(list)
    for name, *rest in rows:
        names[tuple(rest)].append(name)
    return [[", ".join(together), *rest] for rest, together in names.items()]


def page(title, *parts):
    return "\n\n".join([f"# {title}", NOTICE, *filter(None, parts)]) + "\n"


def spark_section():
    """A log chooses other options for these commands, so they are read from the help."""
    with tempfile.NamedTemporaryFile("w") as log:
        print('{"Event":"SparkListenerLogStart"}', file=log, flush=True)
        rows = re.sub(r"\n {8,}", "  ", output_of("sweep", log.name, "--help-all"))
    options = re.findall(r"^  (\S.*?)  +(.*)$", rows, re.M)
    return [
        "## analyze, predict and sweep on a Spark log",
        "Given a Spark event log, these commands take the following options in place of their usual ones. `analyze` "
        "takes only `--from` and `--json`, and `--vary` and `-o` are for `sweep`.",
        definitions(
            [[f"`{spelled}`", prose(" ".join(text.split()))] for spelled, text in options if "--help" not in spelled]
        ),
    ]


def commands_page():
    program = records()
    commands = {name: rest for name, *rest in program["command"]}
    options = defaultdict(list)
    for name, *rest in program["option"]:
        options[name].append(rest)
    for name in GPU_COMMANDS:
        helper = records(name)
        commands[name], options[name] = helper["command"][0][1:], [rest for _, *rest in helper["option"]]

    what_ifs = {text: option for _, option, _, text in program["what-if"]}
    users = defaultdict(list)
    for name in commands:
        for _, spelled, text in options[name]:
            if text not in what_ifs and "--help" not in spelled:
                users[spelled, text].append(name)
    shared = {option: names for option, names in users.items() if len(names) > 1}

    taken_by = {name: [what_ifs[text] for _, _, text in options[name] if text in what_ifs] for name in commands}
    with_all_what_ifs = [name for name, taken in taken_by.items() if len(taken) == len(what_ifs)]

    parts = [
        "`--help` shows a command's main options with examples, and `--help-all` all of them. "
        f"These take every [what-if](what-ifs.md): {', '.join(f'`{name}`' for name in with_all_what_ifs)}.",
        "## Shared options",
        table(
            ["Option", "Meaning", "Commands"],
            [[f"`{spelled}`", prose(text), ", ".join(names)] for (spelled, text), names in shared.items()],
        ),
    ]
    for name, (usage, summary, footer) in commands.items():
        about = [f"`{usage}`\n\n{prose(summary)}."]
        if taken_by[name] and name not in with_all_what_ifs:
            about.append(f"It takes the [what-ifs](what-ifs.md) {prose(', '.join(taken_by[name]))}.")
        remarks = footer.partition("Examples:")[0].strip()
        if remarks and "\n  " not in remarks:
            about.append(prose(remarks.replace("\n", " ")) + ".")
        own = [[f"`{spelled}`", prose(text)] for (spelled, text), names in users.items() if names == [name]]
        parts += [f"## {name}", " ".join(about), definitions(own)]
    return page("Commands", *parts, *spark_section())


def what_ifs_page():
    topics = defaultdict(list)
    for topic, option, placeholder, text in records()["what-if"]:
        topics[topic].append([f"`{option} {placeholder}`".replace(" `", "`"), prose(text)])
    parts = [
        "A what-if changes the machine or the program before a trace is replayed. What-ifs combine, and each changes "
        "only what it names. Each has three spellings:",
        table(
            ["Option", "Scenario key, and Python argument", "Sweep factor"],
            [
                ["`--bandwidth-scale 2`", "`bandwidth_scale: 2`", "`--vary bandwidth_scale=1,2,4`"],
                ["`--pinned`", "`pinned: on`", "`--vary pinned=off,on`"],
            ],
        ),
        "A sweep also has the factor `bandwidth`, which scales the link to a rate such as `25GB/s`. A what-if that "
        "needs a topology needs a `--to` or `--from` system with one, as `linkcast systems NAME` shows.",
    ]
    for topic, rows in topics.items():
        parts += [f"## {topic}", definitions(rows)]
    return page("What-ifs", *parts)


def systems_page():
    def rate(figure):
        return ORIGIN_MARKS[figure["origin"]].format(f"{figure['bytes_per_second'] / 1e9:.3g}")

    # The list's last column, such as "to gpu1 93.08 GB/s published".
    routes = {
        name: f"{place} {ORIGIN_MARKS[origin].format(f'{float(value):.3g}')}".removeprefix("gpu1 ")
        for name, place, value, origin in re.findall(
            r"^(\S+) .* (?:to|from) (\w+) ([\d.]+) GB/s (\w+)$", output_of("systems"), re.M
        )
    }
    systems = [
        [
            f"`{system['name']}`",
            f"{system['gpus']} {re.sub('NVIDIA |GeForce |Tesla ', '', system['gpu'] or '')}".strip(),
            system["link"],
            f"{rate(system['h2d'])} / {rate(system['d2h'])}",
            routes.get(system["name"], ""),
        ]
        for system in json.loads(output_of("systems", "--json"))["systems"]
    ]
    gpus, smaller = [], defaultdict(list)
    for name, architecture, memory, bandwidth, _, origin in records()["gpu"]:
        if float(bandwidth.split()[0]) * (1000 if bandwidth.endswith("TB/s") else 1) >= LEAST_TABLED_BANDWIDTH:
            gpus.append([f"`{name}`", memory, ORIGIN_MARKS[origin].format(bandwidth)])
        else:
            smaller[architecture].append(f"`{name}`")
    return page(
        "Shipped systems and GPUs",
        "Figures in **bold** are measured, those in *italics* assumed, and the others published. "
        "`linkcast systems NAME` shows every figure of a system with its uncertainty and source.",
        "## Systems",
        "These names work for `--to`, `--from` and `--system`. Rates are in GB/s, of large pinned copies. The last "
        "column is the rate to a second GPU, or from the place that it names.",
        table(["Name", "GPUs", "Host link", "Up / down", "Other route"], names_together(systems)),
        "## GPUs",
        "These names work for `--gpu`.",
        table(["Name", "Memory", "Bandwidth"], names_together(gpus)),
        f"These have under {LEAST_TABLED_BANDWIDTH} GB/s. All GPUs' figures are in `share/linkcast/gpus`.",
        definitions([[architecture, ", ".join(names)] for architecture, names in smaller.items()]),
    )


def warnings_page():
    def listed(level):
        return definitions(
            [[f"`{name}`", prose(text.split("; ")[0])] for name, kind, text in warnings if kind == level]
        )

    warnings = records()["warning"]
    return page(
        "Warnings",
        "Warnings follow the answer on standard error, each with what to do about it and its name in brackets. "
        "They do not change the exit status. The JSON and the report hold all of them.",
        "## Shown by default",
        "These could change an answer.",
        listed("shown"),
        "## Shown with --verbose",
        "These record what linkcast corrected, or what the range or the table already says.",
        listed("minor"),
    )


PAGES = {
    "commands.md": commands_page,
    "what-ifs.md": what_ifs_page,
    "systems.md": systems_page,
    "warnings.md": warnings_page,
}

if __name__ == "__main__":
    for file, make in PAGES.items():
        (FOLDER / file).write_text(make())

#!/usr/bin/env python3
"""Scores linkcast's predictions against the untraced runs in recordings/SET/truth.json. Needs no GPU."""

import argparse
import json
import math
import os
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

RECORDINGS = Path(__file__).resolve().parent / "recordings"

REFUSED_PCT = 100  # the error and the width that a refused case counts as
NEGLIGIBLE_SAVING = 0.05  # under this, analyze's verdict never names the link
EVIDENT_SAVING = 0.10  # reruns that gain this much are beyond the drift of a shared host


@dataclass(frozen=True)
class Score:
    case: dict
    error_pct: float = REFUSED_PCT  # signed, of the runs' median
    in_range: bool = False
    width_pct: float = REFUSED_PCT
    refusal: str = ""
    link_dismissed: bool | None = None  # None unless the reruns show that the link matters
    speedup_in_range: bool | None = None  # None without runs of the unchanged program


def noise_pct(runs_ms):
    """The runs' standard deviation over their median, as `linkcast validate` gives it."""
    return 100 * statistics.stdev(runs_ms) / statistics.median(runs_ms) if len(runs_ms) > 1 else math.nan


def link_matters(case):
    """Whether reruns gained from a faster link. Repeats of pageable copies slow the host too, and prove nothing."""
    if case["kind"] != "faster" or case.get("repeated_memory") == "pageable":
        return False
    return 1 - statistics.median(case["runs_ms"]) / statistics.median(case["unchanged_runs_ms"]) > EVIDENT_SAVING


def ask(linkcast, folder, args):
    done = subprocess.run([linkcast, *args, "--json"], cwd=folder, capture_output=True, text=True, check=True)
    return json.loads(done.stdout)


def dismisses_link(linkcast, folder, case):
    verdict = ask(linkcast, folder, ["analyze", case["args"][1], "--from", case["system"]])["verdict"]
    return 1 - verdict["infinite_link_ns"] / verdict["time_ns"] < NEGLIGIBLE_SAVING


def question_of(case, as_validate):
    """The case's command. Only a capture marks the copies that validate repeats."""
    if not as_validate or case["recorder"] != "capture" or "copy_repeats" not in case:
        return case["args"]
    return [*case["args"][:2], "--from", case["system"], "--copy-repeats", str(case["copy_repeats"])]


def suggestion_for(case, advice):
    """The advice that the rerun followed, or None."""
    named = (one for one in advice["suggestions"] if [place["range"] for place in one["places"]] == [case["place"]])
    return next((one for one in named if one["remedy"] == case["remedy"]), None)


def holds_speedup(answer, case):
    if "unchanged_runs_ms" not in case:
        return None
    true = statistics.median(case["unchanged_runs_ms"]) / statistics.median(case["runs_ms"])
    return answer["speedup_low"] <= true <= answer["speedup_high"]


def score_case(linkcast, folder, case, as_validate):
    try:
        answer = ask(linkcast, folder, question_of(case, as_validate))
        link_dismissed = dismisses_link(linkcast, folder, case) if link_matters(case) else None
    except subprocess.CalledProcessError as error:
        return Score(case, refusal=error.stderr.strip().rpartition("\n")[2] or str(error))
    if "remedy" in case and not (answer := suggestion_for(case, answer)):
        return Score(case, refusal="not advised")
    true = 1e6 * statistics.median(case["runs_ms"])
    low, high = answer["predicted_low_ns"], answer["predicted_high_ns"]
    error_pct, width_pct = 100 * (answer["predicted_ns"] / true - 1), 100 * (high - low) / true
    return Score(case, error_pct, low <= true <= high, width_pct, "", link_dismissed, holds_speedup(answer, case))


def with_defaults(case):
    """A case needs only `args` and `runs_ms`. What else it leaves out is read from its command."""
    _, recording, *options = case["args"]
    changes = [option for option in options if option.startswith("--") and option not in ("--from", "--range")]
    return {
        "program": recording.partition(".")[0].removesuffix("_pinned"),
        "recorder": "capture" if recording.endswith(".lct") else "pytorch",
        "kind": "what_if" if changes else "unchanged",
    } | case


def read_cases(folder):
    path = folder / "truth.json"
    cases = json.loads(path.read_text())
    if not isinstance(cases, list) or not cases or not all("args" in case and "runs_ms" in case for case in cases):
        raise ValueError(f"{path} is no list of cases; give each its `args` and `runs_ms`, as in recordings/open")
    return [with_defaults(case) for case in cases]


def score_set(linkcast, folder, only=(), as_validate=False):
    """Scores the cases of a folder, or those of the programs in `only`."""
    cases = read_cases(folder)
    if unknown := set(only) - {case["program"] for case in cases}:
        raise ValueError(f"{folder} has no program {', '.join(sorted(unknown))}")
    cases = [case for case in cases if not only or case["program"] in only]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(lambda case: score_case(Path(linkcast).resolve(), folder, case, as_validate), cases))


def figures_of(scores):
    """A `range_only` case is one whose recording cannot decide the answer, so its error is left out."""
    errors = [abs(score.error_pct) for score in scores if not score.case.get("range_only")] or [math.nan]
    figures = {
        "cases": len(scores),
        "refused": sum(bool(score.refusal) for score in scores),
        "mean_error_pct": statistics.mean(errors),
        "worst_error_pct": max(errors),
        "in_range_pct": 100 * statistics.mean(score.in_range for score in scores),
        "median_range_width_pct": statistics.median(score.width_pct for score in scores),
    }
    return {name: round(value, 1) for name, value in figures.items()}


def summarize(scores):
    """Figures by recorder for controls, loaders, caches and other what-ifs, and the count of wrong verdicts."""
    groups = {}
    for score in scores:
        question = score.case["kind"] if score.case["kind"] in ("unchanged", "loader", "cache") else "what_if"
        groups.setdefault(f"{score.case['recorder']}_{question}", []).append(score)
    verdicts = [score.link_dismissed for score in scores if score.link_dismissed is not None]
    summary = {name: figures_of(group) for name, group in sorted(groups.items())}
    return summary | {"verdicts": {"link_matters": len(verdicts), "link_dismissed": sum(verdicts)}}


def format_row(score):
    case = score.case
    repeats = f" x{case['copy_repeats']}" if case["kind"] == "slower" and "copy_repeats" in case else ""
    row = f"{case['args'][1]:42}{case['kind'] + repeats:10}"
    row += f"{statistics.median(case['runs_ms']):8.1f}{noise_pct(case['runs_ms']):7.1f}%"
    if score.refusal:
        return f"{row}  refused: {score.refusal}"
    row += f"{score.error_pct:+8.1f}%{score.width_pct:7.1f}%  {'in' if score.in_range else 'OUT'}"
    if case.get("range_only"):
        row += "  only the range counts"
    if "rerun" in case:
        row += f"  as {case['rerun']}"
    return row + ("  the verdict dismisses the link" if score.link_dismissed else "")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("linkcast", type=Path)
    parser.add_argument(
        "set",
        help="a folder of recordings/, such as open; or the absolute path of a folder whose truth.json lists cases",
    )
    parser.add_argument("--only", metavar="NAME", action="append", default=[], help="one program; may be repeated")
    parser.add_argument("--as-validate", action="store_true", help="ask of captures what validate does: --copy-repeats")
    args = parser.parse_args()
    try:
        scores = score_set(args.linkcast, RECORDINGS / args.set, args.only, args.as_validate)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    print(f"{'Recording':42}{'Case':10}{'True ms':>8}{'Noise':>8}{'Error':>9}{'Width':>8}  Range")
    print(*map(format_row, scores), json.dumps(summarize(scores)), sep="\n")


if __name__ == "__main__":
    main()

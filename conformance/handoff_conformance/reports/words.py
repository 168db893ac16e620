"""What every report says in the same words."""

import shlex
from typing import get_args

from handoff_conformance.protocol import Hello, exact_kinds
from handoff_conformance.results import Result, Results, Status, tally

_TALLY_WORDS = dict(zip(get_args(Status), ("passed", "warned", "failed", "known", "skipped", "errored"), strict=True))


def build_name(driver: Hello) -> str:
    packages = ", ".join(f"{name} {version}" for name, version in driver["packages"].items())
    return f"{driver['name']} ({driver['language']}{'; ' if packages else ''}{packages})"


def variant(result: Result) -> str:
    return result["provider"] + (" streamed" if result["stream"] else "")


def rerun(results: Results, result: Result) -> str:
    words = ["--case", result["case"], "--provider", result["provider"], *(["--stream"] if result["stream"] else [])]
    return f"{results['command']} {shlex.join(words)}"


def caveats(results: Results) -> list[str]:
    """What a green result here does not show."""
    driver = results["driver"]
    notes = []
    if loose := [kind for kind in driver["kinds"] if kind not in exact_kinds(driver)]:
        notes.append(f"Not exact for {', '.join(loose)}: judged without the spec's wording and its snapshots.")
    if not results["complete"]:
        notes.append("Incomplete: the run was cut short.")
    return notes


def summary(results: Results) -> str:
    counts = tally(results)
    parts = [
        f"{counts[status]:,} {word}" for status, word in _TALLY_WORDS.items() if counts[status] or status == "pass"
    ]
    if problems := len(results["problems"]):
        parts.append(f"{problems:,} other problem{'s' if problems > 1 else ''}")
    return ", ".join(parts)

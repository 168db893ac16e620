"""What every report says in the same words."""

import shlex
from collections import Counter
from typing import get_args

from handoff_conformance.documents.text import count
from handoff_conformance.protocol.model import Hello, exact_kinds
from handoff_conformance.results.model import COMPARED_PROVIDER, Result, Results, Status, exit_status, tally

INCOMPLETE = "Incomplete: the run was cut short."
NOTHING_JUDGED = "Nothing was judged."
_CHECK_WORDS = "passed", "warned", "failed", "known", "skipped", "errored"
_PARITY_WORDS = "the same", "the same but for warnings", "different", "accepted", "not compared", "errored"
_MAX_SKIP_REASONS = 12


def build_name(driver: Hello) -> str:
    packages = ", ".join(f"{name} {version}" for name, version in driver.packages.items())
    return f"{driver.name} ({driver.language}{'; ' if packages else ''}{packages})"


def title(results: Results) -> str:
    if results.against:
        return f"{build_name(results.driver)} against {build_name(results.against)}"
    return build_name(results.driver)


def variant(result: Result) -> str:
    return result.provider + (" streamed" if result.stream else "")


def rerun(results: Results, result: Result) -> str:
    """Empty where the results name no command."""
    words = ["--case", result.case]
    if not results.against:
        words += ["--provider", result.provider, *(["--stream"] if result.stream else [])]
    return results.command and f"{results.command} {shlex.join(words)}"


def reason(result: Result) -> str:
    return result.reason or "no reason was given"


def tally_words(results: Results) -> dict[Status, str]:
    return dict(zip(get_args(Status), _PARITY_WORDS if results.against else _CHECK_WORDS, strict=True))


def skips(results: Results) -> list[str]:
    reasons = Counter(reason(result) for result in results.results if result.status == "skip")
    shown = reasons.most_common(_MAX_SKIP_REASONS)
    if rest := reasons - Counter(dict(shown)):
        shown.append((f"for {count(len(rest), 'other reason')}; the JSON and HTML reports give each", rest.total()))
    return [f"{tally_words(results)['skip']} {number:,}: {why}" for why, number in shown]


def faults(results: Results) -> list[str]:
    """All that fails the run beyond single results."""
    return [
        *results.problems,
        *([] if results.complete else [INCOMPLETE]),
        *([NOTHING_JUDGED] if exit_status(results) == 2 else []),
    ]


def caveats(results: Results) -> list[str]:
    """What a green result here does not show."""
    driver = results.driver
    notes = []
    loose = [kind for kind in driver.kinds if kind not in exact_kinds(driver)]
    if loose and not results.against:
        notes.append(f"Not exact for {', '.join(loose)}: judged without the spec's wording and its snapshots.")
    if COMPARED_PROVIDER not in driver.providers and len(loose) < len(driver.kinds):
        notes.append(f"Judged without snapshots, which need {COMPARED_PROVIDER}.")
    if results.shard:
        notes.append("Only shard {} of {}: `report` merges the shards.".format(*results.shard))
    if not results.complete:
        notes.append(INCOMPLETE)
    return notes


def summary(results: Results) -> str:
    counts = tally(results)
    parts = [
        f"{counts[name]:,} {word}" for name, word in tally_words(results).items() if counts[name] or name == "pass"
    ]
    if results.problems:
        parts.append(count(len(results.problems), "other problem"))
    return ", ".join(parts)

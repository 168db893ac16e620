"""Holding two runs of one script to each other."""

from handoff_conformance.messages.difference import first_difference
from handoff_conformance.messages.transcript import Request, Transcript, settled, without_newlines
from handoff_conformance.results.model import Finding


def between_runs(one: Transcript, other: Transcript) -> Finding | None:
    return _disagreement(one, other, "runs-differ", "runs of one script")


def between_plain_and_streamed(plain: Transcript, streamed: Transcript) -> Finding | None:
    one, other = (without_newlines({**run, "requests": _comparable(run)}) for run in (plain, streamed))
    return _disagreement(one, other, "stream-differs", "the plain and the streamed run")


def _comparable(run: Transcript) -> list[Request]:
    """A request that the script lacks is a finding already, and what a broken turn leaves is the SDK's choice."""
    broken = (turn for turn, output in enumerate(run["outputs"], 1) if output is None)
    first_break = next(broken, len(run["outputs"]))
    return [each for each in run["requests"] if each["via"] != "unscripted" and each["turn"] <= first_break]


def _disagreement(one: Transcript, other: Transcript, kind: str, between: str) -> Finding | None:
    left, right = settled(one), settled(other)
    if not (difference := first_difference(left, right)):
        return None
    match difference.path:
        case ("requests", int(index), _, *_):  # a request that could not be read differs in everything
            first, second = (side["requests"][index].get("refused") for side in (left, right))
            difference = first_difference(first, second, ("requests", index, "refused")) or difference
    message = f"{between} differ at {difference.where(left, right)}"
    return Finding(rule="run.deterministic", kind=kind, level="fail", message=message, evidence=difference.lines())

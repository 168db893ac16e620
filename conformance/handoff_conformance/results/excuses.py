"""Which of a result's findings a baseline's causes excuse."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from handoff_conformance.results.model import RACE_RUNS, Finding, Result
from handoff_conformance.results.sightings import (
    ANYWHERE,
    IN_ANY_RUN,
    IN_SOME_RUNS,
    KnownCause,
    Sighting,
    Variant,
    sightings,
)
from handoff_conformance.results.symptoms import is_consequence, symptom


class Excuses:
    def __init__(self, causes: Iterable[KnownCause]) -> None:
        self._by_case: dict[str, dict[Sighting, KnownCause]] = defaultdict(dict)
        for cause in causes:
            for sighting in cause.sightings:
                self._by_case[sighting.case].setdefault(sighting, cause)

    def in_case(self, result: Result) -> dict[Sighting, KnownCause]:
        """Those of its own variant first."""
        variant = Variant.of(result)
        return dict(sorted(self._by_case[result.case].items(), key=lambda pair: pair[0].variant != variant))

    def of(self, result: Result) -> list[KnownCause | None]:
        """For each finding, the cause that excuses it."""
        known = self.in_case(result)
        racing = {sighting: cause for sighting, cause in known.items() if sighting.races}
        excuses: list[KnownCause | None] = []
        raced_at: dict[int | None, KnownCause] = {}  # by request
        for finding, seen in zip(result.findings, sightings(result), strict=True):
            cause = known.get(seen) or known.get(Sighting(seen.case, seen.variant, finding.rule, ANYWHERE))
            if not cause and not self.is_now_constant(result, finding):
                cause = _by_race(result, finding, racing)
                if cause and finding.kind and not all(sighting.is_whole_rule for sighting in racing):
                    raced_at[finding.request] = cause
                elif not cause and finding.rule == "request.accepted":  # each provider refuses it in its own way
                    cause = raced_at.get(finding.request)
            excuses.append(cause)
        return excuses

    def is_now_constant(self, result: Result, finding: Finding) -> bool:
        """Whether what was one outcome of a race shows in every run."""
        variant = Variant.of(result)
        places = {
            each.place for each in self._by_case[result.case] if each.variant == variant and each.is_like(finding)
        }
        # Two providers' refusals can be one symptom, of which one was constant all along.
        was_occasional = IN_SOME_RUNS in places and IN_ANY_RUN not in places
        return was_occasional and finding.shown_in is None and result.runs >= RACE_RUNS


def _by_race(result: Result, finding: Finding, racing: dict[Sighting, KnownCause]) -> KnownCause | None:
    """A race is the SDK's, so it may end on any provider in a way that was seen on just one."""
    for sighting, cause in racing.items():
        # A race makes a plain and a streamed run differ too.
        is_disagreement = sighting.rule == finding.rule == "run.deterministic"
        if sighting.is_like(finding) or is_disagreement:
            return cause
    for sighting, cause in racing.items():
        # Where it was played too few times to show, one of its outcomes is compared, and may differ in any way.
        if sighting.rule == "parity.race" and (sighting.is_whole_rule or result.runs < RACE_RUNS):
            return cause
    return None


def beyond_known(causes: Sequence[KnownCause], chain: Sequence[Finding]) -> list[Finding]:
    """For a case that no baseline lists: what is left of a chain once the known causes are taken out."""
    listed = [(each, is_first) for cause in causes for each, is_first in cause.sightings.items()]
    starts = {each.symptom for each, is_first in listed if is_first or each.races}
    follows = {each.symptom for each, _ in listed}
    rest = [finding for finding in chain if finding.rule not in starts]  # format 1 lists whole rules
    if symptom(chain[0]) not in starts:
        return rest
    return [finding for finding in rest if symptom(finding) not in follows and not is_consequence(finding)]

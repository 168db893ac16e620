"""Adding a run's findings to a baseline's causes, each under the reason that it had before."""

from collections import defaultdict
from collections.abc import Sequence, Set

from handoff_conformance.results.causes import named_chains
from handoff_conformance.results.excuses import Excuses
from handoff_conformance.results.model import Finding, Result
from handoff_conformance.results.sightings import IN_ANY_RUN, IN_SOME_RUNS, KnownCause, Sighting, Variant, sightings
from handoff_conformance.results.symptoms import RACE, family, is_consequence, symptom

# An outcome that is this common could show in every run of a check by chance.
_NEARLY_ALWAYS = 0.9


def learn(causes: list[KnownCause], results: Sequence[Result], over: Set[Sighting]) -> list[KnownCause]:
    """The causes without the sightings that are `over`, and with all that the results show."""
    learner = _Learner(causes, results, over)
    for result in sorted(results, key=lambda result: not result.racy):
        learner.add(result)
    return learner.finish()


class _Learner:
    def __init__(self, causes: list[KnownCause], results: Sequence[Result], over: Set[Sighting]) -> None:
        self._before = Excuses(causes)
        self._explained = [cause for cause in causes if cause.reason]
        self._home_of_race = {result.case: Variant.of(result) for result in reversed(results) if result.racy}
        # Causes that share a reason are one.
        self._causes: dict[tuple[str, str], KnownCause] = defaultdict(KnownCause)
        for cause in causes:
            kept = {sighting: is_first for sighting, is_first in cause.sightings.items() if sighting not in over}
            self._entry(cause.reason, min(cause.first_symptoms, default="")).sightings.update(kept)
        self._kept = Excuses(self._causes.values())
        self._replaced: set[Sighting] = set()

    def _entry(self, reason: str, name: str) -> KnownCause:
        entry = self._causes[reason, "" if reason else family(name)]
        entry.reason = reason
        return entry

    def add(self, result: Result) -> None:
        seen = dict(zip(map(id, result.findings), sightings(result), strict=True))
        excused = dict(zip(seen, self._kept.of(result), strict=True))
        for name, chain in named_chains(result.findings, races=result.case in self._home_of_race):
            reasons = [self._reason_in_case(result, finding) for finding in chain]
            usual_reason = next(filter(None, reasons), None) or self._reason_elsewhere(result, name, chain[0])
            for finding, reason in zip(chain, reasons, strict=True):
                if finding.level == "warn" and not excused[id(finding)] and reason is None:
                    continue
                if sighting := self._to_add(result, finding, seen[id(finding)], excused[id(finding)]):
                    entry = self._entry(reason or usual_reason, name)
                    is_first = sighting.symptom == name or (finding is chain[0] and not sighting.races)
                    entry.sightings[sighting] = is_first

    def _reason_in_case(self, result: Result, finding: Finding) -> str | None:
        """The reason given for such a finding in this case, on this variant or else another. None if it is new."""
        reasons = [cause.reason for each, cause in self._before.in_case(result).items() if each.is_like(finding)]
        return next(filter(None, reasons), "" if reasons else None)

    def _reason_elsewhere(self, result: Result, name: str, first: Finding) -> str:
        """A new case joins the cause that starts in the same way, if just one does and the start says what is wrong."""
        if name != RACE and (is_consequence(first) or result.case in self._home_of_race):
            return ""
        reasons = {cause.reason for cause in self._explained if family(name) in map(family, cause.first_symptoms)}
        return reasons.pop() if len(reasons) == 1 else ""

    def _to_add(self, result: Result, finding: Finding, seen: Sighting, excuse: KnownCause | None) -> Sighting | None:
        alike = [each for each in self._kept.in_case(result) if each.is_like(finding)]
        steady = [each for each in alike if not each.races and each.variant == seen.variant]
        if result.case in self._home_of_race:
            self._replaced.update(steady)
            return self._in_race(result, finding, alike, is_excused=bool(excuse))
        vague = [each for each in steady if each.is_whole_rule]
        self._replaced.update(vague)
        return None if excuse and not vague else seen

    def _in_race(self, result: Result, finding: Finding, alike: list[Sighting], is_excused: bool) -> Sighting | None:
        if any(each.races and not each.is_whole_rule for each in alike):
            if is_excused:
                return None
            self._replaced.update(each for each in alike if each.place == IN_SOME_RUNS)  # it has become constant
        elif not result.racy and self._is_learnt(result.case, finding):
            return None
        is_occasional = finding.shown_in is not None and finding.shown_in < _NEARLY_ALWAYS * result.runs
        variant = Variant.of(result) if result.racy else self._home_of_race[result.case]
        return Sighting(result.case, variant, symptom(finding), IN_SOME_RUNS if is_occasional else IN_ANY_RUN)

    def _is_learnt(self, case: str, finding: Finding) -> bool:
        """Whether a result that was played more often has already told how this finding shows."""
        return finding.rule == "run.deterministic" or any(
            each.case == case and each.races and each.symptom == symptom(finding)
            for cause in self._causes.values()
            for each in cause.sightings
        )

    def finish(self) -> list[KnownCause]:
        for cause in self._causes.values():
            precise = {each.case for each in cause.sightings if not each.is_whole_rule}
            # A flaky entry of format 1 goes once its race is recorded, unless its reason would go with it.
            is_raced = self._home_of_race.keys() & (precise if cause.reason else self._home_of_race.keys())
            vague = {each for each in cause.sightings if each.is_whole_rule and each.races and each.case in is_raced}
            for sighting in (self._replaced & cause.sightings.keys()) | vague:
                del cause.sightings[sighting]
        return [cause for cause in self._causes.values() if cause.sightings]

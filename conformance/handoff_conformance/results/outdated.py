"""What a baseline holds that a run no longer shows."""

from collections import defaultdict
from collections.abc import Sequence, Set
from enum import Enum
from typing import NamedTuple

from handoff_conformance.cases.files import case_files
from handoff_conformance.results.baseline_file import Contents
from handoff_conformance.results.model import RACE_RUNS, Result
from handoff_conformance.results.sightings import Sighting, Variant, sightings
from handoff_conformance.spec.requirements import SNAPSHOT


class Scope(NamedTuple):
    """How much of a baseline a run can speak for."""

    existing: Set[str] | None  # every case that exists, played or not; None if that is not known
    every_provider: bool
    whole: bool  # nothing narrowed the run, so an update may remove entries


class Outdated(Enum):
    """Why a sighting is out of date."""

    MENDED = "no longer fails. Run --update-baseline with no filter"
    GONE = "is no longer run. Run --update-baseline with no filter"
    ELSEWHERE = "is no longer run. Give the right --cases, or remove it from the file"
    UNPLAYED = "is no longer played, so it may still fail. If that is meant, remove it from the file"
    UNCOMPARED = "was not compared with a snapshot, so it may still fail. If that is meant, remove it from the file"
    NEEDLESS = "is on a variant that the runner now leaves out, which fails no check"


class Review:
    """A baseline's contents, held to one run."""

    def __init__(self, contents: Contents, results: Sequence[Result], scope: Scope, providers: Sequence[str]) -> None:
        """`providers` are those that the driver declares."""
        self._providers = providers
        self._contents = contents
        self._scope = scope
        self._played: dict[str, dict[Variant, Result]] = defaultdict(dict)
        for result in results:
            self._played[result.case][Variant.of(result)] = result
        self._variants = {Variant.of(result) for result in results}
        self._shown = {sighting for result in results for sighting in sightings(result)}
        self._listed = [sighting for cause in contents.causes for sighting in cause.sightings]
        self._bundled = set(case_files(None)) if scope.existing is not None else set()

    def outdated(self) -> dict[Sighting, Outdated]:
        return {sighting: why for sighting in self._listed if (why := self._why(sighting))}

    def newly_skipped(self) -> list[Result]:
        return [
            result
            for case, by_variant in self._played.items()
            for variant, result in by_variant.items()
            if result.status == "skip" and (case, variant) in self._contents.judged
        ]

    def why_unplayed(self, case: str, variant: Variant) -> Outdated | None:
        """For a case and variant that have no result."""
        if self._scope.existing is not None and case not in self._scope.existing:
            return self._why_missing(case)
        results = self._played.get(case, {}).values()
        if not results or any(result.status == "error" for result in results):
            return None
        if variant._replace(shape="") in self._variants:
            return Outdated.NEEDLESS if self._scope.whole else None
        is_given_up = self._scope.every_provider and variant.provider not in self._providers
        return Outdated.UNPLAYED if is_given_up else None

    def _why_missing(self, case: str) -> Outdated | None:
        own_now = (self._scope.existing or set()) - self._bundled
        if own_now:
            is_other_folder = self._scope.whole and own_now.isdisjoint(sighting.case for sighting in self._listed)
            return Outdated.ELSEWHERE if is_other_folder else Outdated.GONE
        if case in self._contents.own:
            return None
        was_bundled = any(case == judged for judged, _ in self._contents.judged)
        return Outdated.GONE if was_bundled else Outdated.ELSEWHERE

    def _why(self, sighting: Sighting) -> Outdated | None:
        by_variant = self._played.get(sighting.case, {})
        if not (result := by_variant.get(sighting.variant)):
            return self.why_unplayed(sighting.case, sighting.variant)
        if result.status in ("error", "skip"):
            return Outdated.UNPLAYED if result.status == "skip" else None
        breaks_rule = any(finding.rule == sighting.rule for finding in result.findings)
        if sighting.rule not in result.checked and not breaks_rule:
            if result.findings and (_never_ran(result) or sighting.rule == SNAPSHOT):  # a failure stands in its way
                return None
            if sighting.rule == SNAPSHOT:
                return Outdated.UNCOMPARED
        if sighting.races:
            witnesses = by_variant.values() if sighting.is_whole_rule else [result]
            is_racy = any(each.racy for each in by_variant.values())
            return Outdated.MENDED if any(each.runs >= RACE_RUNS for each in witnesses) and not is_racy else None
        still_shows = breaks_rule if sighting.is_whole_rule else sighting in self._shown
        return None if still_shows else Outdated.MENDED


def _never_ran(result: Result) -> bool:
    sides = filter(None, (result.transcript, result.other))
    return any(not side["requests"] and "messages" not in side for side in sides)

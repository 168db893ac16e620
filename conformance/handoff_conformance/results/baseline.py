"""Known failures, so that an SDK can adopt the suite before it passes."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from handoff_conformance.cases.files import case_files
from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.files import locked, write_file
from handoff_conformance.documents.text import count
from handoff_conformance.protocol.design import Declared as Design
from handoff_conformance.protocol.design import departures
from handoff_conformance.protocol.model import Hello, exact_kinds
from handoff_conformance.results import baseline_file
from handoff_conformance.results.baseline_file import Contents, Declared
from handoff_conformance.results.excuses import Excuses
from handoff_conformance.results.learning import learn
from handoff_conformance.results.model import Result, Results
from handoff_conformance.results.outdated import Outdated, Review, Scope
from handoff_conformance.results.races import RaceWatch
from handoff_conformance.results.sightings import KnownCause, Sighting, Variant
from handoff_conformance.results.symptoms import symptom

__all__ = ["Baseline", "Scope"]

_CASE_IS_MISSING = (Outdated.GONE, Outdated.ELSEWHERE)


def _declared(driver: Hello) -> Declared:
    exact = [kind for kind in driver.kinds if kind in exact_kinds(driver)]
    return {"kinds": [*driver.kinds], "providers": [*driver.providers], "features": [*driver.features], "exact": exact}


def _shared(results: Results) -> Declared:
    """What the driver declares, or for parity what both do."""
    ours, theirs = _declared(results.driver), _declared(results.builds[-1])
    return {part: [name for name in names if name in theirs[part]] for part, names in ours.items()}


def _design(results: Results) -> Design:
    """Each build's own baseline pins its design, so that of a pair need not."""
    design = {} if results.against else departures(results.driver.design or {})
    return {kind: dict(sorted(traits.items())) for kind, traits in sorted(design.items())}


def _beyond(one: Declared, other: Declared) -> list[tuple[str, str]]:
    return [(part, name) for part, names in one.items() for name in names if name not in other.get(part, ())]


def _and_others(cases: set[str]) -> str:
    return f" (and {count(len(cases) - 1, 'other case')})" if len(cases) > 1 else ""


class Baseline:
    def __init__(self, path: Path, may_be_new: bool = False, of_parity: bool = False) -> None:
        if not (path.exists() or may_be_new):
            raise UserError(f"{path}: there is no such baseline; --update-baseline writes one")
        self.path = path
        self._of_parity = of_parity
        self._read()

    def _read(self) -> None:
        self._contents = baseline_file.read(self.path) if self.path.exists() else Contents()
        self._excuses = Excuses(self.causes)
        if any(rule.startswith("parity.") != self._of_parity for cause in self.causes for rule in cause.rules):
            owner = "one build's failures" if self._of_parity else "the differences between two builds"
            raise UserError(f"{self.path}: this baseline holds {owner}; check and parity each need their own")

    @property
    def causes(self) -> list[KnownCause]:
        return self._contents.causes

    @property
    def declared(self) -> Declared:
        return self._contents.declared

    @property
    def design(self) -> Design:
        return self._contents.design

    def more_runs(self, updating: bool = False) -> Callable[[Result], bool]:
        """Tells the runner whether a case must be played again before it is held to this baseline."""
        return RaceWatch(self._excuses, updating).more_runs

    def marked(self, result: Result) -> Result:
        """With the findings that it excuses turned into known ones."""
        if not result.findings:
            return result
        pairs = zip(result.findings, self._excuses.of(result), strict=True)
        return result.with_only([replace(each, known=cause.reason) if cause else each for each, cause in pairs])

    def apply(self, results: Results, scope: Scope) -> Results:
        """Mark what is known, and add a problem for each way in which the baseline is out of date."""
        problems = [*self.declaration_problems(results), *self.entry_problems(results, scope)]
        return replace(results, results=list(map(self.marked, results.results))).with_problems(*problems)

    def declaration_problems(self, results: Results) -> list[str]:
        """Declaring less would turn failures into skips, and could not be noticed if more were never recorded."""
        advice = "If that is meant, remove it from `declared` there, and run --update-baseline"
        problems = [
            f"the driver no longer declares {name} in {part}. {advice}"
            for part, name in self._no_longer_declared(results)
        ]
        if not self._of_parity and (gained := _beyond(_shared(results), self.declared)):
            names = ", ".join(f"exact {name}" if part == "exact" else name for part, name in gained)
            problems.append(f"it does not record that the driver declares {names}. Run --update-baseline")
        if _design(results) != self.design:
            now, pinned = json.dumps(_design(results)), json.dumps(self.design)
            problems.append(f"the driver's design is {now}, not {pinned}. If that is meant, run --update-baseline")
        return [f"{self.path}: {problem}" for problem in problems]

    def _no_longer_declared(self, results: Results) -> list[tuple[str, str]]:
        return _beyond(self.declared, _shared(results))

    def _review(self, results: Results, scope: Scope) -> Review:
        return Review(self._contents, results.results, scope, _shared(results)["providers"])

    def entry_problems(self, results: Results, scope: Scope) -> list[str]:
        review = self._review(results, scope)
        problems = [*self._stale_causes(review), *self._constant_races(results.results)]
        if scope.whole or not self._of_parity:  # one side of a narrowed comparison may just lack the case
            problems += _skips(review.newly_skipped())
        return [f"{self.path}: {problem}" for problem in problems]

    def _stale_causes(self, review: Review) -> list[str]:
        """One line for each cause, however many cases it has."""
        outdated = review.outdated()
        problems = []
        for cause in self.causes:
            stale: dict[Outdated, list[Sighting]] = defaultdict(list)
            for sighting in sorted(cause.sightings, key=lambda each: (not cause.sightings[each], each)):
                why = outdated.get(sighting)
                if why and why is not Outdated.NEEDLESS and (why in _CASE_IS_MISSING or not sighting.races):
                    stale[why].append(sighting)
            for why, (first, *rest) in stale.items():
                others = _and_others({each.case for each in (first, *rest)})
                problems.append(f"{first.symptom} in {first.case} on {first.variant}{others} {why.value}")
        return problems

    def _constant_races(self, results: Sequence[Result]) -> list[str]:
        return [
            f"{symptom(finding)} in {result.case} was one outcome of a race, and now shows in all {result.runs} runs"
            for result in results
            for finding, cause in zip(result.findings, self._excuses.of(result), strict=True)
            if not cause and self._excuses.is_now_constant(result, finding)
        ]

    def update(self, results: Results, scope: Scope) -> tuple[int, int]:
        """Write the baseline that fits these results, and return how many findings were added and removed."""
        # A driver that declares less has mended nothing by that.
        may_remove = scope.whole and not self._no_longer_declared(results)
        review = self._review(results, scope)
        over = self._over(review) if may_remove else set()
        unjudged = self._no_longer_judged(review, results) if may_remove else set()
        with locked(self.path):
            self._read()  # an editor or another shard may have written to it during the run
            contents, before = self._contents, self._sightings()
            contents.causes = learn(contents.causes, results.results, over)
            contents.declared = {
                part: sorted({*names, *self.declared.get(part, ())}) for part, names in _shared(results).items()
            }
            contents.design = _design(results)
            judged = {(each.case, Variant.of(each)) for each in results.results if _was_judged(each)}
            contents.judged = contents.judged - unjudged | judged
            contents.own |= {case for case, _ in judged} - case_files(None).keys()
            write_file(self.path, baseline_file.text(contents))
            self._excuses = Excuses(self.causes)
        after = self._sightings()
        return len(after - before), len(before - after)

    def _sightings(self) -> set[Sighting]:
        return {sighting for cause in self.causes for sighting in cause.sightings}

    def _over(self, review: Review) -> set[Sighting]:
        over = {Outdated.MENDED, Outdated.GONE, Outdated.NEEDLESS}
        if self.declared:  # the driver declares all of it, so what is not played was given up on purpose
            over.add(Outdated.UNPLAYED)
        return {sighting for sighting, why in review.outdated().items() if why in over}

    def _no_longer_judged(self, review: Review, results: Results) -> set[tuple[str, Variant]]:
        unplayed = self._contents.judged - {(result.case, Variant.of(result)) for result in results.results}
        gone = {key for key in unplayed if review.why_unplayed(*key) not in (None, Outdated.ELSEWHERE)}
        return gone | {(result.case, Variant.of(result)) for result in review.newly_skipped()}


def _was_judged(result: Result) -> bool:
    """The runner chooses anew each time which shapes to play."""
    return result.status not in ("skip", "error") and not result.shape


def _skips(skipped: Sequence[Result]) -> list[str]:
    cases: dict[str | None, set[str]] = defaultdict(set)
    for result in skipped:
        cases[result.reason].add(result.case)
    return [
        f"{min(ids)}{_and_others(ids)} was judged, and is now skipped: {reason}. "
        "If that is meant, run --update-baseline with no filter"
        for reason, ids in cases.items()
    ]

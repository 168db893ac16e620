"""The design that would explain a run's new failures. It is only ever suggested."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from handoff_conformance.protocol.design import departures
from handoff_conformance.results.model import Results
from handoff_conformance.spec.model import SPEC, TraitValue

# A design shows in case after case. One case is more likely a bug, unless hardly any other was played.
_MIN_CASES = 2
_FEW_CASES = 3


class Suggestion(NamedTuple):
    trait: str
    value: TraitValue
    kinds: Sequence[str]
    cases: Sequence[str]  # whose failures it would explain

    @property
    def in_short(self) -> str:
        """Completes "If … is by design"."""
        choices = next(trait.values for trait in SPEC.traits if trait.name == self.trait)
        return next(choice.in_short for choice in choices if choice.value == self.value)


def suggestions(results: Results) -> list[Suggestion]:
    """One for each trait and value, the most widespread first."""
    kinds: dict[tuple[str, TraitValue], list[str]] = defaultdict(list)
    cases: dict[tuple[str, TraitValue], set[str]] = defaultdict(set)
    for (kind, trait), by_value in _hinted(results).items():
        value = _merged(trait, by_value)
        kinds[trait, value].append(kind)
        cases[trait, value].update(*by_value.values())
    judged = {result.case for result in results.results if result.status != "skip"}
    needed = _MIN_CASES if len(judged) > _FEW_CASES else 1
    support = Counter(trait for (trait, _), hinting in cases.items() for _ in hinting)
    found = [Suggestion(*key, sorted(kinds[key]), sorted(cases[key])) for key in kinds if support[key[0]] >= needed]
    return sorted(found, key=lambda each: (-len(each.cases), each.trait))


def design_with(results: Results, suggested: Sequence[Suggestion]) -> dict[str, dict[str, TraitValue]]:
    """All that the driver would then declare."""
    design = departures(results.driver.design or {})
    for each in suggested:
        for kind in each.kinds:
            design.setdefault(kind, {})[each.trait] = each.value
    return design


def _hinted(results: Results) -> dict[tuple[str, str], dict[TraitValue, set[str]]]:
    """By kind and trait, the cases that hint at each value."""
    # No design explains a race, or a case that passes on another provider or when it is not streamed.
    erratic = {result.case for result in results.results if result.racy or result.status == "pass"}
    choices = {(trait.name, choice.value) for trait in SPEC.traits for choice in trait.values}
    hinted: dict[tuple[str, str], dict[TraitValue, set[str]]] = defaultdict(lambda: defaultdict(set))
    for result in results.results:
        hints = (finding.hint for finding in result.findings if finding.known is None and result.case not in erratic)
        for hint in filter(None, hints):
            if (hint.trait, hint.value) in choices:
                hinted[hint.kind, hint.trait][hint.value].add(result.case)
    # A worker that sees the conversation finds its earlier answers there, with no memory of its own.
    if ("manager", "worker_sees") in hinted:
        hinted.pop(("manager", "worker_memory"), None)
    return hinted


def _merged(trait: str, by_value: Mapping[TraitValue, set[str]]) -> TraitValue:
    if trait == "next_turn" and len(by_value) > 1:
        return "own"
    if trait == "carries" and "message" in by_value:  # which also leaves out all that `text` does
        return "message"
    return max(by_value, key=lambda value: len(by_value[value]))

"""Which differences are one, though they show in several cases, providers or tools."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from handoff_conformance.messages.difference import canonical
from handoff_conformance.messages.gist import gist
from handoff_conformance.results.model import Change, Finding, Result
from handoff_conformance.results.observations import Difference, Remark

Shown = list[tuple[Result, Remark]]


class Alike:
    def __init__(self, results: Sequence[Result]) -> None:
        remarks = ((result, each) for result in results for each in result.remarks if each.difference)
        shown = [(result, each) for result, each in remarks if isinstance(each, Change) or not each.known]
        self._cases: dict[Hashable, set[str]] = defaultdict(set)
        for result, finding in shown:
            for beginning in _beginnings(finding):
                self._cases[beginning].add(result.case)
        groups: dict[Hashable, Shown] = defaultdict(list)
        for result, finding in shown:
            groups[self._beginning(finding)].append((result, finding))
        self._joined: dict[Hashable, Hashable] = {}
        for key, other in (*_same_in_other_tools(groups), *_same_on_other_providers(groups)):
            if (own := self._first(key)) != (first := self._first(other)):
                self._joined[own] = first
        self._always_explained = {key for key, group in groups.items() if all(_explanation(*each) for each in group)}

    def key(self, result: Result, finding: Remark) -> Hashable:
        """The same for findings that are shown as one."""
        if self._beginning(finding) in self._always_explained:
            finding = _explanation(result, finding) or finding
        return self._first(self._beginning(finding))

    def _beginning(self, finding: Remark) -> Hashable:
        return max(_beginnings(finding), key=lambda beginning: len(self._cases[beginning]))

    def _first(self, key: Hashable) -> Hashable:
        return self._first(self._joined[key]) if key in self._joined else key


def _beginnings(finding: Remark) -> list[Hashable]:
    """How a difference's pattern begins, and how its values do. Whichever more cases share is used.

    The pattern alone would set apart a case whose agent happens to be called by one of the SDK's own words.
    """
    own = [gist(*finding.difference.values)] if finding.difference and finding.kind else []
    return [(finding.message, each) for each in (finding.kind, *own)]


def _same_in_other_tools(groups: dict[Hashable, Shown]) -> Iterator[tuple[Hashable, Hashable]]:
    """Such as `integer` against `number` in many parameters. A renamed tool has other values each time."""
    firsts: dict[Hashable, Hashable] = {}
    for key, group in groups.items():
        for difference in _differences(group):
            last = difference.path.rpartition(".")[2]
            for form in difference.forms if difference.path.startswith("tools.") else ():
                yield key, firsts.setdefault((last, last == "name" or canonical(form)), key)


def _same_on_other_providers(groups: dict[Hashable, Shown]) -> Iterator[tuple[Hashable, Hashable]]:
    """At one path in the very same cases, but on other providers, since each client words an error in its own way."""
    earlier: dict[Hashable, list[tuple[Hashable, set[str]]]] = defaultdict(list)
    for key, group in groups.items():
        providers = {result.provider for result, _ in group}
        rivals = earlier[group[0][1].message, frozenset(result.case for result, _ in group)]
        if rival := next((rival for rival in rivals if rival[1].isdisjoint(providers)), None):
            rival[1].update(providers)
            yield key, rival[0]
        else:
            rivals.append((key, providers))


def is_in_fields(finding: Remark) -> bool:
    return bool(finding.difference and finding.difference.path.startswith("fields."))


def _explanation(result: Result, finding: Remark) -> Remark | None:
    """What explains a difference in fields: another reply or course brings other ids, signatures and block types."""
    if not is_in_fields(finding):
        return None
    peers = (each for each in result.remarks if _verdict(each) == _verdict(finding))
    paths = "messages", "messages.assistant.content", "messages.assistant.calls", "course"
    return next((each for each in peers if each.difference and each.difference.path in paths), None)


def _verdict(remark: Remark) -> object:
    return (remark.level, remark.known) if isinstance(remark, Finding) else None


def _differences(group: Shown) -> Iterator[Difference]:
    return (finding.difference for _, finding in group if finding.difference)

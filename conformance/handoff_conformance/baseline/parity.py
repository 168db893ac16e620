"""The baseline of two builds: the differences between them that are accepted, each with both values."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from handoff_conformance.baseline import file
from handoff_conformance.baseline.model import Accepted, Entry
from handoff_conformance.baseline.scope import gone_cases, require_same_folder
from handoff_conformance.documents.files import locked
from handoff_conformance.documents.text import count, quote, some
from handoff_conformance.messages.difference import canonical, same
from handoff_conformance.results.causes import causes
from handoff_conformance.results.model import Finding, Result, Results, Sides

# Formats 1 and 2 had a requirement of their own for these.
_ALSO_LISTED_AS = {
    **dict.fromkeys(("parity.system", "parity.text", "parity.result"), "parity.white-space"),
    "parity.tool-parameters": "parity.tool-description",
}


def side_names(results: Results) -> list[str]:
    """Two releases of one build can be told apart only by their order."""
    names = [f"{build.name} ({build.language})" for build in results.builds]
    return names if names[0] != names[1] else [f"{name} #{number}" for number, name in enumerate(names, 1)]


def _shown(items: list[Any]) -> str:
    return ", ".join(quote(item, 160) for item in items[:3]) or "(nothing)"


class ParityBaseline:
    def __init__(self, path: Path, updating: bool = False) -> None:
        self.path = path
        self.updating = updating
        self.contents = file.read(path, of_parity=True, may_be_new=updating)

    def apply(self, results: Results) -> Results:
        """Mark what is accepted, and add a problem for each accepted difference that is gone."""
        matched = _Matched(self.contents.entries, results)
        problems = [
            f"{self.path}: {accepted.path} no longer differs in {some(cases, 'case')}. Run --update-baseline"
            for accepted, all_cases in matched.ended()
            if (cases := [case for case in all_cases if (accepted.path, case) not in matched.unaccepted])
        ]
        notes = [
            f"{self.path} accepts whole kinds of difference, as an earlier release wrote it. "
            "--update-baseline records their values."
        ] * any(entry.kinds for entry in self.contents.entries)
        applied = replace(results, results=list(map(matched.marked, results.results)), notes=[*results.notes, *notes])
        return applied.with_problems(*problems)

    def update(self, results: Results) -> tuple[Results, str]:
        with locked(self.path):
            self.contents = contents = file.read(self.path, of_parity=True, may_be_new=True)
            listed = {case for entry in contents.entries for case in entry.all_cases}
            require_same_folder(self.path, listed, listed, results)
            matched = _Matched(contents.entries, results)
            for accepted, cases in matched.ended():
                accepted.cases = [case for case in accepted.cases if case not in cases]
            added = matched.record_new()
            gone = gone_cases(listed, results)
            played = {result.case for result in results.results if result.status != "error"}
            for entry in contents.entries:
                entry.cases = [case for case in entry.cases if results.narrowed or case not in played | gone]
                entry.kinds = entry.kinds if entry.cases else []
                for accepted in entry.differences:
                    accepted.cases = [case for case in accepted.cases if case not in gone]
                entry.differences = [accepted for accepted in entry.differences if accepted.cases]
            contents.entries, contents.declared = [*contents.entries, *added], {}
            file.write(self.path, contents)
        return results, f"{self.path}: {count(len(contents.entries), 'cause')}"


class _Matched:
    """A baseline's entries, laid beside one comparison."""

    def __init__(self, entries: list[Entry], results: Results) -> None:
        self._entries = entries
        self._results = results
        self._names = side_names(results)
        self._accepted: dict[tuple[str, str], list[tuple[Entry, Accepted]]] = defaultdict(list)  # by path and values
        for entry in entries:
            for accepted in entry.differences:
                self._accepted[accepted.path, canonical(accepted.values)].append((entry, accepted))
        self._shown: set[tuple[int, str]] = set()  # each accepted difference, by identity, with a case that shows it
        self.unaccepted: set[tuple[str, str]] = set()  # each path with a case
        for result in results.results:
            for finding in result.findings:
                if match := self._match(result, finding):
                    self._shown.add((id(match[1]), result.case))
                elif finding.difference:
                    self.unaccepted.add((finding.difference.path, result.case))

    def _named(self, sides: Sides) -> dict[str, list[object]]:
        return dict(sorted(zip(self._names, sides, strict=True), key=lambda pair: pair[0]))

    def _alike(self, finding: Finding) -> list[tuple[Entry, Accepted]]:
        difference = finding.difference
        keys = ((difference.path, canonical(self._named(form))) for form in difference.forms) if difference else ()
        return [pair for key in keys for pair in self._accepted.get(key, ())]

    def _match(self, result: Result, finding: Finding) -> tuple[Entry, Accepted] | None:
        here = (pair for pair in self._alike(finding) if result.case in pair[1].cases)
        return next((pair for pair in here if result.provider in pair[1].providers), None)

    def _old_entry(self, result: Result, finding: Finding) -> Entry | None:
        rules = finding.rule, _ALSO_LISTED_AS.get(finding.rule), "parity.race"
        listing = (entry for entry in self._entries if result.case in entry.cases)
        return next((entry for entry in listing if any(kind.partition("/")[0] in rules for kind in entry.kinds)), None)

    def marked(self, result: Result) -> Result:
        return result.with_only([self._marked(result, each) for each in result.findings]) if result.findings else result

    def _marked(self, result: Result, finding: Finding) -> Finding:
        match = self._match(result, finding)
        if entry := match[0] if match else self._old_entry(result, finding):
            return entry.excusing(finding)
        if not (difference := finding.difference):
            return finding
        replaced = (
            accepted
            for entry in self._entries
            for accepted in entry.differences
            if accepted.path == difference.path and result.case in accepted.cases
            if (id(accepted), result.case) not in self._shown
        )
        accounts = (self._was_and_is(accepted, form) for accepted in replaced for form in difference.forms)
        account = min(accounts, key=lambda lines: (len(lines), len("".join(lines))), default=[])
        return replace(finding, evidence=[*finding.evidence, *account])

    def _was_and_is(self, accepted: Accepted, now: Sides) -> list[str]:
        """For each build whose side has changed, only what has."""
        lines = []
        for name, side in zip(self._names, now, strict=True):
            was = accepted.values.get(name, [])
            if not same(was, side):
                gone, new = [item for item in was if item not in side], [item for item in side if item not in was]
                lines += [f"  accepted for {name}: {_shown(gone)}", f"  now in {name}: {_shown(new)}"]
        return lines

    def ended(self) -> Iterator[tuple[Accepted, list[str]]]:
        """Each accepted difference with the cases that were compared in full, and no longer show it."""
        compared: dict[str, set[str]] = defaultdict(set)
        for result in () if self._results.narrowed else self._results.results:
            compared[result.case].update([result.provider] if result.status not in ("skip", "error") else ())
        for accepted in (accepted for entry in self._entries for accepted in entry.differences):
            judged = (case for case in accepted.cases if compared[case] >= {*accepted.providers})
            if cases := [case for case in judged if (id(accepted), case) not in self._shown]:
                yield accepted, cases

    def record_new(self) -> list[Entry]:
        """Returns the new entries. A difference joins the entry that has its values, or else its old kind."""
        added: list[Entry] = []
        for cause in causes(self._results.results):
            own, found = Entry(reason=""), [(each.result, f) for each in cause.occurrences for f in each.findings]
            # The values are recorded as they are, unless more cases share their pattern.
            cases: dict[str, set[str]] = defaultdict(set)
            for result, finding in found:
                for form in finding.difference.forms if finding.difference else ():
                    cases[canonical(form)].add(result.case)
            for result, finding in found:
                if finding.level == "fail" and finding.difference and not self._match(result, finding):
                    if not self._alike(finding):
                        values = self._named(
                            max(finding.difference.forms, key=lambda form: len(cases[canonical(form)]))
                        )
                        new = Accepted(path=finding.difference.path, values=values, providers=[], cases=[])
                        (home := self._old_entry(result, finding) or own).differences.append(new)
                        self._accepted[new.path, canonical(values)].append((home, new))
                    _, accepted = self._alike(finding)[0]
                    accepted.cases = sorted({*accepted.cases, result.case})
                    accepted.providers = sorted({*accepted.providers, result.provider})
            added.append(own)
        return added

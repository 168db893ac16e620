"""Looking up the entry of a baseline that lists a breach. `decide` says what follows from that."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from handoff_conformance.baseline.model import Accepted, Entry
from handoff_conformance.documents.text import quote
from handoff_conformance.messages.difference import canonical, same
from handoff_conformance.results.kinds import requirement_of
from handoff_conformance.results.observations import Breach, Job, ObservedRun, Sides

# Parity baselines of formats 1 and 2 had a requirement of their own for these.
_ALSO_LISTED_AS = {
    **dict.fromkeys(("parity.system", "parity.text", "parity.result"), "parity.white-space"),
    "parity.tool-parameters": "parity.tool-description",
}


class Known:
    def __init__(self, entries: Sequence[Entry], job: Job, in_any_case: bool = False) -> None:
        self.entries = entries
        self._in_any_case = in_any_case
        self._races = [entry for entry in entries if entry.race]
        names = [f"{build.name} ({build.language})" for build in job.builds]
        # Two releases of one build can be told apart only by their order.
        self._names = names if len(set(names)) > 1 else [f"{name} #{number}" for number, name in enumerate(names, 1)]
        self._accepted: dict[tuple[str, str], list[tuple[Entry, Accepted]]] = defaultdict(list)  # by path and values
        for entry in entries:
            for accepted in entry.differences:
                self.add(entry, accepted)

    def add(self, entry: Entry, accepted: Accepted) -> None:
        self._accepted[accepted.path, canonical(accepted.values)].append((entry, accepted))

    def entry_for(self, run: ObservedRun, breach: Breach) -> Entry | None:
        """The entry that excuses the breach in this run, however often it shows."""
        if breach.difference:
            match = self.accepted(run, breach)
            return match[0] if match else self.old_parity_entry(run, breach)
        listing = (each for each in self.entries if self._in_any_case or (not each.race and run.case in each.cases))
        return next((entry for entry in listing if entry.kind_of(breach)), None)

    def race_with(self, breach: Breach) -> Entry | None:
        return next((entry for entry in self._races if entry.kind_of(breach)), None)

    def race_in(self, case: str) -> Entry | None:
        return next((entry for entry in self._races if case in entry.cases), None)

    def named(self, sides: Sides) -> dict[str, list[Any]]:
        return dict(sorted(zip(self._names, sides, strict=True), key=lambda pair: pair[0]))

    def with_values_of(self, breach: Breach) -> list[tuple[Entry, Accepted]]:
        difference = breach.difference
        keys = ((difference.path, canonical(self.named(form))) for form in difference.forms) if difference else ()
        return [pair for key in keys for pair in self._accepted.get(key, ())]

    def accepted(self, run: ObservedRun, breach: Breach) -> tuple[Entry, Accepted] | None:
        for entry, each in self.with_values_of(breach):
            if self._in_any_case or (run.case in each.cases and run.variant.provider in each.providers):
                return entry, each
        return None

    def old_parity_entry(self, run: ObservedRun, breach: Breach) -> Entry | None:
        rules = breach.rule, _ALSO_LISTED_AS.get(breach.rule), "parity.race"
        listing = (entry for entry in self.entries if self._in_any_case or run.case in entry.cases)
        return next((entry for entry in listing if any(requirement_of(kind) in rules for kind in entry.kinds)), None)

    def was_and_is(self, run: ObservedRun, breach: Breach) -> list[str]:
        """For a difference whose values have changed: what was accepted at its path, beside what is there now."""
        if not (difference := breach.difference):
            return []
        shown = [match[1] for each in run.plays[0].breaches if (match := self.accepted(run, each))]
        here = (each for entry in self.entries for each in entry.differences if each.path == difference.path)
        replaced = (each for each in here if run.case in each.cases and run.variant.provider in each.providers)
        accounts = (self._account(each, form) for each in replaced if each not in shown for form in difference.forms)
        return min(accounts, key=lambda lines: (len(lines), len("".join(lines))), default=[])

    def _account(self, accepted: Accepted, now: Sides) -> list[str]:
        lines = []
        for name, side in zip(self._names, now, strict=True):
            if not same(was := accepted.values.get(name, []), side):
                gone, new = [item for item in was if item not in side], [item for item in side if item not in was]
                lines += [f"  accepted for {name}: {_shown(gone)}", f"  now in {name}: {_shown(new)}"]
        return lines


def _shown(items: list[Any]) -> str:
    return ", ".join(quote(item, 160) for item in items[:3]) or "(nothing)"

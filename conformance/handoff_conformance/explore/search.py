"""The search: play examples, and keep the smallest one for each rule that is broken."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

from msgspec.structs import replace

from handoff_conformance.baseline.generated import unexplained
from handoff_conformance.baseline.model import Entry
from handoff_conformance.explore.deadline import Deadline, OutOfTime
from handoff_conformance.explore.example import Example
from handoff_conformance.explore.generate import examples
from handoff_conformance.explore.shrink import size, smaller
from handoff_conformance.explore.subject import Record, Subject
from handoff_conformance.protocol.model import Hello
from handoff_conformance.results.model import Finding, Result
from handoff_conformance.results.symptoms import chains, symptom
from handoff_conformance.runner.replays import RUNS_TO_CONFIRM
from handoff_conformance.runner.settings import Settings

# In place of a rule, for a case that a driver could not finish.
ERROR = "error"
# For one finding. It matters where every try costs a restart of the driver, or a timeout.
SHRINK_SECONDS = 120
# What one finding may take of a budget, and of that its shrinking; the rest is for replaying it.
_SHARE_OF_BUDGET = 0.24
_SHRINKING_PART = 0.7
# A fault that shows in this many plays running is taken to show always.
_STEADY_PLAYS = 8


@dataclass
class Found:
    rule: str
    example: Example
    result: Result  # of the play that showed it
    shrunk: bool = False  # no smaller example shows it
    settled: bool = False  # it has had its turn to be shrunk and replayed
    shows: Literal["always", "sometimes", "not alone"] | None = None  # None until it has been replayed


@dataclass
class Search:
    builds: list[Settings]
    seed: int
    passed_over: Sequence[Entry] = ()
    hellos: list[Hello] = field(default_factory=list)
    found: dict[str, Found] = field(default_factory=dict)
    played: int = 0
    unplayable: Counter[str] = field(default_factory=Counter)  # cases that were not judged, by reason
    known: Counter[str] = field(default_factory=Counter)  # cases that have a cause which is passed over
    _cancelled: list[tuple[Example, Record]] = field(default_factory=list)  # a late call may change their results

    async def run(self, limit: int, budget: float | None, progress: Callable[[int, int], None]) -> None:
        """Whenever it is cancelled, `found` holds the smallest examples so far."""
        self._share = budget * _SHARE_OF_BUDGET if budget else math.inf
        started = time.monotonic()
        with suppress(TimeoutError):
            async with asyncio.timeout(None) as clock, Subject.start(self.builds) as self._subject:
                self._start_seconds = time.monotonic() - started
                self.hellos = self._subject.builds
                if budget:
                    clock.reschedule(asyncio.get_running_loop().time() + budget)
                stream = islice(examples(self._subject.driver, self.seed), limit)
                await self._explore(stream, lambda: progress(self.played, limit))
        self._note_late_calls()  # also where the budget ran out

    async def _explore(self, stream: Iterator[Example], advance: Callable[[], None]) -> None:
        earlier: tuple[Example, Record] | None = None
        for example in stream:
            # Races are looked for across many cases, so two runs of each are enough.
            record = await self._play(self._subject, example, 2 if example.case.plan.invites_race else 1)
            results = record.results
            if earlier:  # a result turns into an error if the SDK goes on calling after its case
                self._note(earlier[0], earlier[1].results)
            earlier = example, record
            if "cancel" in example.case.plan.features:
                self._cancelled.append(earlier)
            self.played += 1
            self.known.update({name for result in results for name in self._sift(result)[1]})
            if all(result.status == "skip" for result in results):
                self.unplayable[results[0].reason or ""] += 1
            advance()
            await self._settle_all()
        await self._subject.wait_for_late_calls()
        self._note_late_calls()
        await self._settle_all()

    def _note_late_calls(self) -> None:
        for example, record in self._cancelled:
            self._note(example, record.results)

    async def _settle_all(self) -> None:
        while found := next((found for found in self.found.values() if not found.settled), None):
            await self._settle(found)

    async def _play(self, subject: Subject, example: Example, repeat: int) -> Record:
        record = await subject.play(example, repeat)
        self._note(example, record.results)
        return record

    def _note(self, example: Example, results: list[Result]) -> None:
        """Any play may show a new rule, or a smaller example for one that is waiting to be shrunk."""
        driver = self._subject.driver
        for rule, result in self._broken(results).items():
            found = self.found.setdefault(rule, Found(rule, example, result))
            alike = rule != ERROR or result.reason == found.result.reason
            if alike and not found.shows and size(example, driver) < size(found.example, driver):
                found.example, found.result = example, result

    def _broken(self, results: list[Result]) -> dict[str, Result]:
        """Each rule that is newly broken, with the first result that shows it."""
        broken: dict[str, Result] = {}
        for result in results:
            new, _ = self._sift(result)
            for rule in [ERROR] if result.status == "error" else [finding.rule for finding in new]:
                broken.setdefault(rule, replace(result, findings=new))
        return broken

    def _sift(self, result: Result) -> tuple[list[Finding], set[str]]:
        """The findings that no known cause explains, and the known symptoms that explain the rest."""
        new = unexplained(self.passed_over, result.findings)
        return new, {symptom(first) for first, *_ in chains(result.findings) if first not in new}

    async def _shows(self, subject: Subject, example: Example, rule: str, tries: int, deadline: Deadline) -> bool:
        for _ in range(tries):
            with deadline.step():
                record = await self._play(subject, example, 2 if rule == "run.deterministic" else 1)
            if rule == "cancel.stops" and rule not in self._broken(record.results):
                await subject.wait_for_late_calls()
                self._note(example, record.results)
            if rule in self._broken(record.results):
                return True
        return False

    async def _settle(self, found: Found) -> None:
        """Shrink it, and learn how steadily it shows, as far as its share of the budget allows."""
        shrinking = Deadline(min(SHRINK_SECONDS, self._share * _SHRINKING_PART))
        replaying = Deadline(self._share)
        found.settled = True
        await self._shrink(found, 1, shrinking)
        with suppress(OutOfTime):
            plays = 0 if found.rule == ERROR else _STEADY_PLAYS
            shown = [await self._shows(self._subject, found.example, found.rule, 1, replaying) for _ in range(plays)]
            if not all(shown):  # so a smaller example may have passed by luck
                await self._shrink(found, RUNS_TO_CONFIRM, shrinking)
            await self._replay_alone(found, all(shown), replaying)

    async def _replay_alone(self, found: Found, steady: bool, deadline: Deadline) -> None:
        """A warm driver may owe the fault to an earlier case, and the user's replay will start a new one."""
        deadline.require(self._start_seconds)
        async with Subject.start(self.builds) as fresh:
            if steady and await self._shows(fresh, found.example, found.rule, 1, deadline):
                found.shows = "always"
            else:
                recurs = await self._shows(fresh, found.example, found.rule, RUNS_TO_CONFIRM, deadline)
                found.shows = "sometimes" if recurs else "not alone"

    async def _shrink(self, found: Found, tries: int, deadline: Deadline) -> None:
        found.shrunk = False
        tried = set()
        with suppress(OutOfTime):
            while not found.shrunk:
                start = found.example
                for candidate in smaller(start, self._subject.driver):
                    if candidate.key not in tried:
                        tried.add(candidate.key)
                        await self._shows(self._subject, candidate, found.rule, tries, deadline)
                        if found.example is not start:
                            break
                else:
                    found.shrunk = True

"""What a plan expects of a run. Each module has the types of one topic, and says when they are expected."""

from collections.abc import Iterable, Iterator

from handoff_conformance.plan.expectations import (
    building,
    course,
    events,
    exactness,
    history,
    pauses,
    requests,
    texts,
    tools,
    typed,
)
from handoff_conformance.plan.expectations.base import Expectation
from handoff_conformance.plan.model import Plan, Step, Turn
from handoff_conformance.plan.terms import Terms

_TOPICS_OF_REQUEST = tools, typed, texts, history, exactness, pauses


class Expectations:
    """Those that bind one build. They are made as they are asked for, since a run may stop far short of its plan."""

    def __init__(self, plan: Plan, terms: Terms) -> None:
        self._plan = plan
        self._terms = terms

    def of_build(self) -> list[Expectation]:
        return self._binding(building.of_build(self._plan, self._terms))

    def of_request(self, step: Step) -> list[Expectation]:
        return self._binding(
            each for topic in _TOPICS_OF_REQUEST for each in topic.of_request(self._plan, step, self._terms)
        )

    def of_any_request(self) -> list[Expectation]:
        return self._binding(requests.of_any_request(self._terms))

    def of_course(self, turn: Turn) -> list[Expectation]:
        return self._binding(course.of_turn(self._plan, turn))

    def of_turn(self, turn: Turn) -> list[Expectation]:
        """Apart from its course."""
        return self._binding([*events.of_turn(turn), *pauses.of_turn(turn)])

    def __iter__(self) -> Iterator[Expectation]:
        yield from self.of_build()
        yield from self.of_any_request() if self._plan.steps else ()
        for turn in self._plan.turns:
            yield from (*self.of_course(turn), *self.of_turn(turn))
            for step in turn.steps:
                yield from self.of_request(step)

    def _binding(self, expectations: Iterable[Expectation]) -> list[Expectation]:
        terms = self._terms
        return [e for e in expectations if terms.binds(e.requirement) and not (e.is_wording and terms.own_wording)]

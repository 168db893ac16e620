"""The providers on which `--quick` plays a case. The choice follows from what the case holds, so it never varies."""

import re
from zlib import crc32

from handoff_conformance.plan.load import Case
from handoff_conformance.plan.model import Plan

_ONE_STREAMED_IN = 8
_is_plain_name = re.compile(r"[a-z_]{1,30}").fullmatch


def quick_selection(case: Case, providers: list[str]) -> list[tuple[str, bool]]:
    """Each chosen provider, with whether the case is streamed on it too. Most cases get one provider, in rotation."""
    if not providers:
        return []
    rest, own = divmod(crc32(case.id.encode(errors="replace")), len(providers))
    is_streamed = rest % _ONE_STREAMED_IN == 0
    plan = case.plan
    if _tests_stream_readers(plan):
        return [(name, True) for name in providers]
    if plan.pinned:  # an agent with a provider of its own meets every other
        return [(name, index == own) for index, name in enumerate(providers)]
    if _tests_providers_rules(plan) or case.document.shape:
        return [(name, False) for name in providers]
    return [(providers[own], is_streamed)]


def _tests_stream_readers(plan: Plan) -> bool:
    """Clients put an empty reply together from a stream in many ways."""
    return any(not (step.text.strip() or step.actions or step.reply.status) for step in plan.steps)


def _tests_providers_rules(plan: Plan) -> bool:
    """The APIs differ in which names, blank texts and odd arguments they take."""
    return (
        not all(map(_is_plain_name, plan.roles))
        or any(step.text and not step.text.strip() for step in plan.steps)
        or any(action.outcome == "blank" or action.raw_args is not None for action in plan.actions)
    )

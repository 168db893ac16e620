"""The providers on which `--quick` plays a case. The choice follows from the case alone, so it never varies."""

from zlib import crc32

from handoff_conformance.plan.load import Case

_ONE_STREAMED_IN = 8


def quick_selection(case: Case, providers: list[str]) -> list[tuple[str, bool]]:
    """Each chosen provider, with whether the case is streamed on it too."""
    turn = crc32(case.id.encode(errors="replace"))
    own = providers[turn % len(providers)] if providers else None
    chosen = providers if _depends_on_provider(case) else [name for name in providers if name == own]
    return [(name, name == own and turn // len(providers) % _ONE_STREAMED_IN == 0) for name in chosen]


def _depends_on_provider(case: Case) -> bool:
    """The APIs differ most in how they carry reasoning, images, schemas and empty texts."""
    plan = case.plan
    has_odd_reply = any(step.reply.reasoning or not (step.text.strip() or step.actions) for step in plan.steps)
    return bool(has_odd_reply or plan.pinned or case.document.shape or plan.features & {"images", "typed-answers"})

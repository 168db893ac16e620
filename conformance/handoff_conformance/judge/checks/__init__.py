"""The checks, in one module for each topic. `judge/check.py` shows how to write one."""

from handoff_conformance.judge.checks import (
    building,
    context,
    course,
    events,
    exactness,
    history,
    inputs,
    offers,
    pauses,
    requests,
    restarts,
    rewrite,
    settings,
    streams,
    texts,
    tools,
    typed,
    usable,
)

# One request's findings are listed in this order, so a likely cause comes before its effects.
_MODULES = (
    *(building, rewrite, requests, offers, usable, settings, tools, context, typed, inputs),
    *(texts, history, exactness, course, events, streams, pauses, restarts),
)
ALL_CHECKS = [module.checks for module in _MODULES]

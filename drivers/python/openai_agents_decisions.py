"""What a user's own code can ask the OpenAI Agents SDK about a paused call, before the final decision."""

from itertools import product
from typing import Any

import agents

import handoff_kit as kit


def review(state: Any, spare: Any, item: Any, approved: bool) -> None:
    """Decide the other way on both copies of a state. Neither decision may outlast the final one on `state`."""
    kit.observe("blocked-call", {"call": item.call_id, "by": state.get_blocked_tool_approval_call_id(item)})
    observe_lookups(item)
    for each in (state, spare):
        if approved:
            each.reject(item, rejection_message="On first sight, no.")
        else:
            each.approve(item)


def observe_lookups(item: Any) -> None:
    """A hook decides on a run's context, and looks decisions up there. These contexts belong to no run."""
    for approves, always in product((True, False), repeat=2):
        context = agents.RunContextWrapper(None)
        if approves:
            context.approve_tool(item, always)
        else:
            context.reject_tool(item, always, "No.")
        found = {name: lookups(context, item, call) for name, call in (("same", item.call_id), ("later", "later"))}
        kit.observe("decision-lookup", {"call": item.call_id, "approves": approves, "always": always, **found})


def lookups(context: Any, item: Any, call: str) -> kit.Json:
    """The decision and its message, under each way of naming the tool."""
    ways = {
        "name": {},
        "namespace": {"tool_namespace": item.tool_namespace},
        "key": {"tool_lookup_key": item.tool_lookup_key},
        "pause": {"existing_pending": item},
    }
    found = {
        way: [
            context.get_approval_status(item.name, call, **given),
            context.get_approval_status(item.name, call, current_invocation=item, **given),
            context.get_rejection_message(item.name, call, **given),
        ]
        for way, given in ways.items()
    }
    return {**found, "inspection": [context.is_tool_approved(name, call) for name in (item.name, item.qualified_name)]}

"""Driver for the reference. It uses the async API, or with `--sync` the sync one."""

import handoff_kit as kit  # isort: skip

import argparse
import gc
import json
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import handoff_reference as reference
from handoff_reference.wording import ANSWER_TOOL
from langchain_messages import content_from, message_from, message_to
from langchain_models import CLIENTS, chat_model

KINDS: dict[str, Callable[..., reference.Team]] = {
    "agent": reference.Agent,
    "graph": reference.Graph,
    "swarm": reference.Swarm,
    "manager": reference.Manager,
    "flow": reference.Flow,
}
FEATURES = [
    *("stream", "images", "history", "turns", "concurrent", "spans", "handoff-events", "delegation-events"),
    *("fall-through", "neutral-history", "neutralize", "manager-members", "nested-managers", "ports"),
    *("approval", "worker-approval", "saved-state", "recovery"),
    *("typed-answers", "ending-tools", "shared-workers", "stored-history", "long-runs"),
    *("context", "model-settings", "streamed-text", "structured-results", "open-decisions"),
]


def team_from(spec: kit.Json, made: dict[str, reference.Team]) -> reference.Team:
    """`made` has the teams so far by definition, so that a worker of two managers is one object."""
    definition = json.dumps(spec, sort_keys=True)
    if definition not in made:
        fields = {key: value for key, value in spec.items() if key != "kind"}
        for key in fields.keys() & {"members", "workers", "steps"}:
            fields[key] = [team_from(child, made) for child in spec[key]]
        if spec["kind"] == "manager":
            fields["lead"] = team_from(spec["lead"], made)
        if spec["kind"] == "agent":
            fields |= {"model": chat_model(**spec["model"]), "tools": [*map(tool_from, spec["tools"])]}
        made[definition] = KINDS[spec["kind"]](**fields)
    return made[definition]


def tool_from(spec: kit.Json) -> reference.Tool:
    def run(args: kit.Json) -> Any:
        caller = reference.caller()
        kit.observe("tool-caller", {"tool": spec["name"], "path": caller.path})
        return kit.call_tool(spec["url"], args, caller.context)

    return reference.Tool(**{key: value for key, value in spec.items() if key != "url"}, run=run)


def neutralize(messages: list[kit.Json]) -> list[kit.Json]:
    rewritten = reference.neutralize([message_from(message) for message in messages])
    return [*map(message_to, rewritten)]


def turn_from(turn: kit.Json, conversations: reference.Conversations) -> kit.Json:
    if "state" in turn:
        conversations.load(turn["conversation"], turn["state"])
    history = [*map(message_from, turn.get("history", []))]
    state = reference.State(user=content_from(turn["user"]), inputs=turn.get("inputs", {}), messages=history)
    return {"turn": state, **options_from(turn)}


def options_from(params: kit.Json) -> kit.Json:
    return {key: params[key] for key in ("conversation", "stream", "context") if key in params}


def resumption_from(params: kit.Json) -> kit.Json:
    approved = {decision["id"]: decision["approved"] for decision in params["decisions"]}
    return {"state": params["state"], "approved": approved, **options_from(params)}


def outcome_to(outcome: reference.Finished | reference.Paused) -> kit.Json:
    common = {"state": outcome.state, "events": outcome.events, "streamed": outcome.streamed}
    if isinstance(outcome, reference.Finished):
        return {"output": outcome.output, **common}
    return {"paused": [*map(asdict, outcome.calls)], **common}


def sync_handlers(conversations: reference.Conversations) -> kit.Built:
    return kit.Built(
        run=lambda turn: outcome_to(conversations.run(**turn_from(turn, conversations))),
        resume=lambda params: outcome_to(conversations.resume(**resumption_from(params))),
    )


def async_handlers(conversations: reference.Conversations) -> kit.Built:
    async def run(turn: kit.Json) -> kit.Json:
        return outcome_to(await conversations.arun(**turn_from(turn, conversations)))

    async def resume(params: kit.Json) -> kit.Json:
        return outcome_to(await conversations.aresume(**resumption_from(params)))

    return kit.Built(run, resume=resume, cancel=lambda params: conversations.cancel(params["conversation"]))


def build(spec: kit.Json, sync: bool) -> kit.Built:
    team = team_from(spec, {})
    handlers = (sync_handlers if sync else async_handlers)(reference.Conversations(team))
    ports = {step.name: reference.ports(step) for step in team.steps} if isinstance(team, reference.Flow) else None
    answers = {part["name"]: {"name": ANSWER_TOOL} for part in kit.walk(spec) if "output_schema" in part}
    return replace(handlers, ports=ports, answers=answers or None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sync", action="store_true", help="use the sync API")
    sync = parser.parse_args().sync
    gc.set_threshold(50_000)  # at the default, a sixth of the time goes on scanning the five clients' modules
    kit.serve(
        partial(build, sync=sync),
        name="reference",
        packages=["langgraph", *(f"langchain-{p}" for p in ("core", "openai", "anthropic", "aws", "google-genai"))],
        kinds=KINDS,
        providers=CLIENTS,
        features=FEATURES if sync else [*FEATURES, "cancel"],
        neutralize=neutralize,
    )


if __name__ == "__main__":
    main()

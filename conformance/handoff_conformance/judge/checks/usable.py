"""Checks that a request tells the model enough. A scripted model replies regardless, but a real one could not."""

from collections.abc import Iterator
from typing import Any

from handoff_conformance.cases.model import JsonObject, description_of, entry_agent
from handoff_conformance.documents.text import quote
from handoff_conformance.judge.check import Check, Checks
from handoff_conformance.judge.run import ObservedRequest, Run
from handoff_conformance.messages.difference import canonical
from handoff_conformance.messages.model import TEXT_INPUT
from handoff_conformance.plan.model import Step
from handoff_conformance.plan.spelling import offered_as
from handoff_conformance.plan.tracking import contains_text
from handoff_conformance.protocol.model import TargetCall
from handoff_conformance.spec import wording

checks = Checks()


def _words(value: Any) -> str:
    """Every key and value in a piece of JSON, with white space made uniform."""
    if isinstance(value, dict):
        return _words([*value, *value.values()])
    return " ".join(map(_words, value) if isinstance(value, list) else str(value).split())


@checks.whole_run
def each_agent_asks_its_own_model(run: Run, check: Check) -> None:
    """Each request must name its agent's model. A client may add a prefix, such as `models/` or a Bedrock region."""
    fail = check("request.model")
    for request in run.requests:
        named, given = request.exchange.model, run.recording.models[request.exchange.agent]
        if request.exchange.prompt and not named.endswith(given):
            fail("other-model", f"the request asks for the model {quote(named)}, not {given}", request)


@checks.each_request
def own_tools_are_described(run: Run, step: Step, request: ObservedRequest, check: Check) -> None:
    for name in step.role.tools:
        if not (offered := request.tools.get(offered_as(step.role, name, request.tools))):
            continue  # The tool is missing, which `tools.offered` reports, or a shell or a patch tool runs it.
        given, sent = run.plan.tools[name], offered["parameters"]
        if offered["description"] == given.description and sent == given.parameters:
            check("tools.described")
            continue
        fail, words = check("tools.described"), _words([offered, request.prompt["system"]])
        if _words(given.description) not in words:
            evidence = [f"- {quote(given.description, 160)}", f"+ {quote(offered['description'], 160)}"]
            fail("description-missing", f"the tool {name} is offered without its description", request, evidence)
        takes_text = name in run.recording.built.tool_types and sent == TEXT_INPUT
        for kind, loss in () if takes_text else _losses(given.parameters, sent, sent, words, ""):
            evidence = [f"- {quote(given.parameters, 160)}", f"+ {quote(sent, 160)}"]
            fail(kind, f"the schema of {name} lacks {loss}", request, evidence)


def _losses(given: Any, sent: Any, root: JsonObject, words: str, path: str) -> Iterator[tuple[str, str]]:
    """Yield a kind of finding and a description for each thing that the case's schema `given` has and `sent` lacks.

    An SDK may add anything to a schema, and may move a constraint into a description.
    """
    if not isinstance(given, dict):
        return
    forms, of = list(_forms(sent, root)), f"of {path}" if path else "of its arguments"
    if path and isinstance(given.get("type"), str) and not any(_allows(form, given["type"]) for form in forms):
        yield "parameter-changed", f"the type {of}"
        return
    if path and _words(given.get("description", "")) not in words:
        yield "description-missing", f"the description {of}"
    if not all(_words(choice) in words for choice in given.get("enum", ()) if isinstance(choice, str)):
        yield "parameter-changed", f"the choices {of}"
    properties = {
        name: each for form in forms if isinstance(own := form.get("properties"), dict) for name, each in own.items()
    }
    for name, schema in given.get("properties", {}).items():
        inner = f"{path}.{name}" if path else name
        if name in properties:
            yield from _losses(schema, properties[name], root, words, inner)
        else:
            yield "parameter-missing", f"the parameter {inner}"
    items = {"anyOf": [form.get("items") for form in forms]}
    yield from _losses(given.get("items"), items, root, words, f"{path}[]")


def _forms(schema: Any, root: JsonObject, followed: tuple[str, ...] = ()) -> Iterator[JsonObject]:
    """Yield the schema and each of its alternatives, following `$ref`.

    The alternatives matter because strict mode turns an optional parameter into a union with null.
    """
    if not isinstance(schema, dict):
        return
    yield schema
    if isinstance(reference := schema.get("$ref"), str) and reference not in followed:
        target: Any = root
        for key in reference.split("/")[1:]:
            target = target.get(key) if isinstance(target, dict) else None
        yield from _forms(target, root, (*followed, reference))
    for key in ("anyOf", "any_of", "oneOf", "allOf"):
        for alternative in schema[key] if isinstance(schema.get(key), list) else ():
            yield from _forms(alternative, root, followed)


def _allows(form: JsonObject, wanted: str) -> bool:
    stated = _words(form.get("type", "")).lower().replace("integer", "number").split()
    return wanted.replace("integer", "number") in stated or (not stated and not {"enum", "const"}.isdisjoint(form))


@checks.each_request
def called_targets_are_named(run: Run, step: Step, request: ObservedRequest, check: Check) -> None:
    role = step.role
    for target in dict.fromkeys(a.target for a in step.actions if a.kind != "tool" and a.outcome != "unknown"):
        fail, call = check("targets.named"), request.target_calls[target]
        if call.name not in request.tools:
            continue  # `tools.offered` reports a tool that is missing.
        words = _words([request.prompt["system"], request.prompt["tools"], request.texts])
        evidence = [f"- {call.name} {quote(call.args, 160)}", f"+ {quote(request.tools[call.name], 160)}"]
        if unseen := [each for each in _picking_values(run, call, target) if not contains_text(each, [words])]:
            message = f"the call to {target} needs the value {quote(unseen[0])}, which is nowhere in the request"
            fail("target-unnamed", message, request, evidence)
            continue
        team = (role.workers | role.siblings)[target]
        if len(role.targets) > 1 and not any(
            _mentions(words, label) for label in (target, entry_agent(team).name, description_of(team))
        ):
            message = f"the request has neither the name nor the description of {target}, so no model could choose it"
            fail("target-unnamed", message, request, evidence)


def _picking_values(run: Run, call: TargetCall, target: str) -> Iterator[str]:
    """The argument values that choose the target, such as `refunds` in `hand_off(agent_name="refunds")`.

    A model must be told these. It can make up any other argument, such as a reason.
    """
    alike = [each for calls in run.recording.built.calls.values() for each in calls.values() if each.name == call.name]
    for parameter, value in call.args.items():
        varies = any(canonical(other.args.get(parameter)) != canonical(value) for other in alike)
        is_one_word = isinstance(value, str) and len(value.split()) == 1
        is_name = wording.identifier(_words(value)) == wording.identifier(target)
        if (is_name or (varies and is_one_word)) and _words(value):
            yield _words(value)


def _mentions(words: str, label: str) -> bool:
    """Whether the words contain the label, either as it is or in the form that it would take in a tool's name."""
    identifier = wording.identifier(label)
    is_quoted = bool(_words(label)) and contains_text(_words(label), [words])
    return is_quoted or (bool(identifier) and identifier in wording.identifier(words))

"""Output schemas. Clients rewrite a schema in many ways, so one is known by the names of its properties."""

from collections.abc import Iterator

from handoff_conformance.cases.model import JsonObject
from handoff_conformance.documents.text import quote
from handoff_conformance.judge.evaluation import Breach, breaches
from handoff_conformance.judge.run import ObservedRequest, Run
from handoff_conformance.plan.expectations.typed import AsksForNoOtherSchema, AsksForSchema


def _properties(schema: JsonObject | None) -> set[str]:
    properties = (schema or {}).get("properties")
    return set(properties) if isinstance(properties, dict) else set()


def _asked_for(run: Run, request: ObservedRequest) -> list[set[str]]:
    """Each schema that the request has an answer fit, by the provider's option or by an answering tool."""
    answering = {answer.name for answer in run.recording.built.answers.values()} & request.tools.keys()
    schemas = [request.prompt["options"].get("output_schema"), *(request.tools[n]["parameters"] for n in answering)]
    return [_properties(schema) for schema in schemas if schema is not None]


@breaches.register
def _asks_for_schema(expected: AsksForSchema, run: Run) -> Iterator[Breach]:
    request, wanted = run.arrived[expected.step], _properties(expected.schema)
    if wanted not in (asked := _asked_for(run, request)):
        evidence = [f"- {quote(sorted(wanted), 160)}", *(f"+ {quote(sorted(names), 160)}" for names in asked)]
        yield Breach("schema-missing", "it does not ask for an answer in its own schema", request, evidence)


@breaches.register
def _asks_for_no_other(expected: AsksForNoOtherSchema, run: Run) -> Iterator[Breach]:
    request = run.arrived[expected.step]
    own, asked = _properties(expected.step.role.agent.output_schema), _asked_for(run, request)
    for agent, schema in expected.others.items():
        if (names := _properties(schema)) in asked and names != own:
            evidence = [f"+ {quote(sorted(names), 160)}"]
            yield Breach("schema-leaked", f"it asks for an answer in the schema of {agent}", request, evidence)

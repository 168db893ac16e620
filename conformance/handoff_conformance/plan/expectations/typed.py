"""Output schemas: each applies to its own agent alone."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from handoff_conformance.cases.model import JsonObject
from handoff_conformance.plan.expectations.base import Expectation, OfRequest
from handoff_conformance.plan.model import Plan, Step
from handoff_conformance.plan.terms import Terms


@dataclass(frozen=True, eq=False)
class AsksForSchema(OfRequest):
    """Only the request for the answer has to, since some providers take no schema beside tools."""

    schema: JsonObject


@dataclass(frozen=True, eq=False)
class AsksForNoOtherSchema(OfRequest):
    others: Mapping[str, JsonObject]  # by agent


def of_request(plan: Plan, step: Step, terms: Terms) -> Iterator[Expectation]:
    if "typed-answers" not in plan.features:
        return
    own = step.role.agent.output_schema
    if own and step.reply.object is not None:
        yield AsksForSchema("typed.schema", step, own)
    schemas = {name: role.agent.output_schema for name, role in plan.roles.items()}
    if others := {name: schema for name, schema in schemas.items() if schema and schema != own}:
        yield AsksForNoOtherSchema("typed.schema", step, others)

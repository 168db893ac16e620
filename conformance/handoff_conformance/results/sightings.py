"""What a baseline remembers of a finding: enough to tell it from another, and nothing that an upgrade would reword."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from handoff_conformance.documents.text import count
from handoff_conformance.messages.fingerprint import fingerprint
from handoff_conformance.results.expected import rule_for, snapshot_of
from handoff_conformance.results.model import Finding, Result
from handoff_conformance.results.symptoms import rule_of, symptom

# In a race, a finding has no fixed place or variant.
IN_SOME_RUNS = "in some runs"  # it must not come to show in all
IN_ANY_RUN = "in any run"
# All that format 1 knew of a steady finding.
ANYWHERE = "anywhere"


class Variant(NamedTuple):
    provider: str
    stream: bool
    shape: str = ""

    @classmethod
    def of(cls, result: Result) -> "Variant":
        return cls(result.provider, result.stream, result.shape or "")

    def __str__(self) -> str:
        return " ".join(filter(None, (self.provider, "streamed" if self.stream else "", self.shape)))


class Sighting(NamedTuple):
    case: str
    variant: Variant
    symptom: str  # or a bare rule, from format 1
    place: str
    repeat: int = 0  # how many of the same come before it

    @property
    def rule(self) -> str:
        return rule_of(self.symptom)

    @property
    def races(self) -> bool:
        return self.place in (IN_SOME_RUNS, IN_ANY_RUN)

    @property
    def is_whole_rule(self) -> bool:
        return self.symptom == self.rule

    def is_like(self, finding: Finding) -> bool:
        return self.symptom in (symptom(finding), finding.rule)


@dataclass(eq=False)
class KnownCause:
    """One entry of a baseline."""

    reason: str = ""
    sightings: dict[Sighting, bool] = field(default_factory=dict)  # True for what went wrong first

    @property
    def first_symptoms(self) -> set[str]:
        return {sighting.symptom for sighting, is_first in self.sightings.items() if is_first}

    @property
    def cases(self) -> list[str]:
        return sorted({sighting.case for sighting in self.sightings})

    @property
    def rules(self) -> list[str]:
        return sorted({sighting.rule for sighting in self.sightings})

    @property
    def example(self) -> str:
        """The case with the fewest findings on any one variant."""
        findings = Counter((sighting.case, sighting.variant) for sighting in self.sightings)
        return min(self.cases, key=lambda case: max(number for key, number in findings.items() if key[0] == case))


def sightings(result: Result) -> list[Sighting]:
    """One for each of its findings."""
    found: list[Sighting] = []
    earlier: Counter[Sighting] = Counter()
    for finding in result.findings:
        sighting = Sighting(result.case, Variant.of(result), symptom(finding), _place(result, finding))
        found.append(sighting._replace(repeat=earlier[sighting]))
        earlier[sighting] += 1
    return found


def _place(result: Result, finding: Finding) -> str:
    transcript = result.transcript
    if finding.fingerprint:
        return f"difference {finding.fingerprint}"
    if transcript and finding.rule == rule_for(transcript) and finding.kind.endswith("-changed"):
        return f"difference {fingerprint(snapshot_of(result.case, transcript))}"
    if finding.rule == "run.deterministic":
        return re.sub(r"^.* differ at ", "", finding.message)
    requests = transcript["requests"] if transcript else []
    if finding.request is not None and finding.request < len(requests):
        agents = [request["agent"] for request in requests[: finding.request + 1]]
        return f"{agents[-1]}, request {agents.count(agents[-1])}"
    settled = [request for request in requests if not request.get("unsettled") and request["via"] != "unscripted"]
    return f"after {count(len(settled), 'request')}"

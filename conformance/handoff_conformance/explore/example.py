"""A generated case, with the way in which it is played."""

from typing import NamedTuple

from handoff_conformance.plan.config import RunConfig
from handoff_conformance.plan.load import Case
from handoff_conformance.plan.model import SHORT_CHAIN
from handoff_conformance.protocol.model import Hello


class Example(NamedTuple):
    case: Case
    provider: str
    stream: bool  # streamed as well as plain
    shape: str | None = None  # a reply shape to play as well

    @property
    def key(self) -> tuple[str, str, bool, str | None]:
        return self.case.digest, self.provider, self.stream, self.shape

    def is_playable_by(self, driver: Hello) -> bool:
        config, plan = RunConfig(driver, self.provider, self.stream), self.case.plan
        return not config.skip_reason(plan) and (plan.longest_chain <= SHORT_CHAIN or config.has("long-runs"))

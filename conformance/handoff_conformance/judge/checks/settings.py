"""Each agent's model settings."""

import json
import math

from handoff_conformance.documents.text import quote
from handoff_conformance.judge.check import Check, Checks
from handoff_conformance.judge.run import ObservedRequest, Run
from handoff_conformance.plan.model import Step
from handoff_conformance.providers.settings import settings_in

checks = Checks()


def _is_close(sent: object, given: float) -> bool:
    """Some clients keep a temperature in single precision."""
    return isinstance(sent, int | float) and math.isclose(sent, given, rel_tol=1e-6)


@checks.each_request
def request_has_its_own_agents_settings(run: Run, step: Step, request: ObservedRequest, check: Check) -> None:
    if not (given := run.recording.settings):
        return
    fail, own = check("request.settings"), given.get(step.agent, {})
    sent = settings_in(json.loads(request.exchange.body))
    for name in sorted(own.keys() | sent.keys()):
        if name in own and _is_close(sent.get(name), own[name]):
            continue
        evidence = [f"{sign} {name}: {quote(side.get(name))}" for sign, side in (("-", own), ("+", sent))]
        owners = [agent for agent, each in given.items() if name in each and _is_close(sent.get(name), each[name])]
        if owners:
            fail("settings-leaked", f"the request has the {name} of {owners[0]}", request, evidence)
        elif name in own:
            fail("settings-missing", f"the request lacks its agent's {name}", request, evidence)

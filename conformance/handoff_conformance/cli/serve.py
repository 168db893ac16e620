"""`serve`: the stand-in alone, playing one case over and over, for someone who is writing a driver."""

import json
from argparse import Namespace
from typing import Any

from handoff_conformance.cli import INTERRUPTED
from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.secrets import Secrets
from handoff_conformance.driver.process import require_posix
from handoff_conformance.plan.load import Case, find_case
from handoff_conformance.providers.base import Received, Response
from handoff_conformance.reports.terminal import say
from handoff_conformance.runner.suite import until_interrupted
from handoff_conformance.standin.playback import Playback
from handoff_conformance.standin.recording import Exchange
from handoff_conformance.standin.server import HTTP2_ADVICE, StandIn


class LoopingPlayback(Playback):
    """Tells of each request that is not answered, and starts the script again when it has ended."""

    async def ask(self, agent: str, received: Received, body: bytes, http: dict[str, Any]) -> Response:
        turns = [turn.index for turn in self.plan.turns]
        if not self.recording.exchanges or all(map(self.finished, turns)):
            self.rewind()
            self.begin(turns)
        exchanges, index = self.recording.exchanges, len(self.recording.exchanges)
        response = await super().ask(agent, received, body, http)
        for note in _notes(exchanges[index]):
            say(f"{agent}: {Secrets().masked_text(note)}", stderr=True)
        return response


def _notes(exchange: Exchange) -> list[str]:
    notes = list(map(exchange.provider.describe, exchange.objections))
    if not exchange.step:
        notes.append("the script has no reply for it at this point")
    if exchange.obstacle:
        notes.append(f"its tools or options rule out the next reply ({exchange.obstacle})")
    return notes


async def _serve(case: Case, provider: str, model: str | None) -> None:
    async with StandIn() as stand_in:
        playback = LoopingPlayback(case.plan, provider, model)
        endpoint = stand_in.open(playback, lambda what: say(what, stderr=True), limited=False)
        print(json.dumps({agent: endpoint.base_url(playback, agent) for agent in playback.models}))
        turns = [turn.params for turn in case.plan.turns]
        print(json.dumps({"team": endpoint.wire(playback), "turns": turns}), flush=True)
        await stand_in.met_http2.wait()
        raise UserError(HTTP2_ADVICE)


def run(args: Namespace) -> int:
    require_posix()
    case = find_case(args.case, args.cases)
    if not case.plan.steps:
        raise UserError(f"{case.id} has no script to serve")
    until_interrupted(_serve(case, args.provider, args.model))
    return INTERRUPTED

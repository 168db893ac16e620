"""Replies that are cut off or refused, and workers that never stop. The miniature fails the turn or the task."""

import json

from faults import chat
from faults.miniature import Miniature
from faults.registry import fault, sound


class IgnoresTheEnding(Miniature):
    exact = ()
    features = (*Miniature.features, "recovery")

    async def complete(self, model, body):
        choice = (await chat.post(model, body))["choices"][0]
        return self.read(choice, chat.reply_of(choice["message"]))

    def read(self, choice, reply):
        return reply


@sound
class MarksABadEnding(IgnoresTheEnding):
    """It takes the reply as an answer, with a remark, and drops a call that is cut off."""

    def read(self, choice, reply):
        if choice["finish_reason"] == "length":
            return reply | {"content": f"{reply['content']} [cut short]", "calls": []}
        return reply | {"content": choice["message"]["refusal"] or reply["content"]}


@sound
class AsksTheModelToGoOn(MarksABadEnding):
    async def complete(self, model, body):
        if (reply := await super().complete(model, body))["content"].endswith("[cut short]"):
            return await super().complete(model, body | {"messages": [*body["messages"], chat.user("Go on.")]})
        return reply


@fault("delegation.worker-failure/reads-as-finished", "endings/worker-cut-off")
class CutOffWorkerReadsAsFinished(IgnoresTheEnding):
    pass


@fault("delegation.worker-failure/reads-as-finished", "endings/worker-cut-off")
class CutOffWorkerIsWrappedAsFinished(IgnoresTheEnding):
    async def work(self, worker, chain):
        return f"Final report of {worker.name}: {await super().work(worker, chain)}"


@fault("delegation.worker-failure/reads-as-finished", "endings/worker-refuses")
class RefusalReadsAsSilence(IgnoresTheEnding):
    pass


@fault("tools.run-once/cut-call-ran", "endings/cut-off-in-call")
class CompletesCutArguments(IgnoresTheEnding):
    def read(self, choice, reply):
        calls = [call | {"args": json.loads(call["args"] + '"}')} for call in reply["calls"]]
        return reply | {"calls": calls}


@fault("calls.answered/call-unanswered", "endings/cut-off-in-call")
class CutCallStaysUnanswered(IgnoresTheEnding):
    async def results(self, role, chain, calls, transfer):
        return []

    def goes_on(self, reply, transfer):
        return False


@fault("calls.failure-visible/reads-as-finished", "delegation/worker-never-stops")
class StoppedWorkerGivesItsLastText(Miniature):
    exact = ()

    async def ask(self, role, chain, own):
        if chain.path and chain.model_calls == 10:
            return own[-2] | {"calls": []}
        return await super().ask(role, chain, own)


@sound
class StoppedWorkerSaysHowFarItGot(StoppedWorkerGivesItsLastText):
    async def ask(self, role, chain, own):
        if chain.path and chain.model_calls == 10:
            return own[-2] | {"content": f"Out of steps at: {own[-2]['content']} {own[-1]['content']}", "calls": []}
        return await Miniature.ask(self, role, chain, own)

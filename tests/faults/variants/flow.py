"""Faults of flows."""

import re

from faults import chat
from faults.miniature import Miniature
from faults.registry import fault


@fault("flow.ports", "flow/edge-to-missing-port", "must be refused as invalid")
class DataEdgesUnchecked(Miniature):
    def check_data(self):
        pass


@fault("flow.ports", "flow/manager-step", "a sound team cannot be built")
class ManagerHasNoPorts(Miniature):
    def ports(self):
        bare = {step: {"inputs": [], "outputs": []} for step, seat in self.entries.items() if seat.workers}
        return super().ports() | bare


@fault("flow.ports", "flow/agent-step", "has the wrong ports")
class ExtraPort(Miniature):
    def ports(self):
        return {step: sides | {"inputs": [*sides["inputs"], "messages"]} for step, sides in super().ports().items()}


@fault("flow.inputs-rendered", "flow/agent-step", "not rendered")
class InputsNotRendered(Miniature):
    def render(self, text, inputs):
        return text


@fault("flow.inputs-rendered", "flow/value-holds-placeholder", "not rendered")
class InputsRenderedTwice(Miniature):
    def render(self, text, inputs):
        return super().render(super().render(text, inputs), inputs)


@fault("flow.inputs-rendered", "flow/value-with-special-characters", "turn 1 does not reach")
class ValuesReadAsTemplates(Miniature):
    def render(self, text, inputs):
        for name, value in inputs.items():
            text = re.sub("{{" + name + "}}", value, text)
        return text


@fault("flow.inputs-rendered", "flow/roster-not-rendered", "is rendered too")
class RosterRendered(Miniature):
    def system(self, seat, chain):
        return self.render(seat.agent["instructions"] + self.roster(seat), chain.inputs.get(seat, {}))


@fault("flow.inputs-fresh", "flow/second-run-fresh-inputs", "the inputs of another run")
class FirstInputsStay(Miniature):
    def inputs(self, step, values):
        return self.conversation(step).setdefault("inputs", super().inputs(step, values))


@fault("flow.inputs-fresh", "flow/runs-at-once", "the inputs of another run")
class RunsShareInputs(Miniature):
    async def flow(self, turn, events):
        self.latest = {f"inputs.{port}": value for port, value in turn.get("inputs", {}).items()}
        return await super().flow(turn, events)

    def inputs(self, step, values):
        return super().inputs(step, values | self.latest)


@fault("flow.output", "flow/output-feeds-next-step", "did not reach its instructions")
class StepOutputLost(Miniature):
    def inputs(self, step, values):
        return super().inputs(
            step, {key: text if key.startswith("inputs.") else "None" for key, text in values.items()}
        )


@fault("flow.output", "flow/output-feeds-next-step", "more of a step than its final text")
class StepOutputIsWholeVisit(Miniature):
    async def follow(self, seat, chain):
        last, _ = await super().follow(seat, chain)
        return last, "\n".join(message["content"] for message in chain.messages[1:])


@fault("flow.output", "flow/steps-without-data", "the flow does not go on to")
class OnlyFirstStepRuns(Miniature):
    async def flow(self, turn, events):
        self.entries = dict([*self.entries.items()][:1])
        return await super().flow(turn, events)


@fault("flow.output", "flow/agent-step", "is not the last reply's text")
class FlowHasNoOutput(Miniature):
    async def flow(self, turn, events):
        await super().flow(turn, events)
        return ""


@fault("flow.fresh-start", "flow/steps-without-data", "it still holds the reply of")
class StepsShareMessages(Miniature):
    def opening(self, turn):
        messages = turn.setdefault("messages", [])
        messages.append(chat.user("Go on.") if messages else super().opening(turn)[0])
        return messages


@fault("flow.fresh-start", "flow/agent-step", "does not start from one user message")
class StepOpensWithPreamble(Miniature):
    def opening(self, turn):
        return [chat.user("A flow has started."), *super().opening(turn)]

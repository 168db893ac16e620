"""Faults of flows."""

import re

from faults import chat
from faults.miniature import Miniature
from faults.registry import fault


@fault("flow.ports/not-refused", "flow/edge-to-missing-port")
class DataEdgesUnchecked(Miniature):
    def check_data(self):
        pass


@fault("flow.ports/team-refused", "flow/manager-step")
class ManagerHasNoPorts(Miniature):
    def ports(self):
        bare = {step: {"inputs": [], "outputs": []} for step, role in self.entries.items() if role.workers}
        return super().ports() | bare


@fault("flow.ports/wrong-ports", "flow/agent-step")
class ExtraPort(Miniature):
    def ports(self):
        return {step: sides | {"inputs": [*sides["inputs"], "messages"]} for step, sides in super().ports().items()}


@fault("flow.inputs-rendered/inputs-not-rendered", "flow/agent-step")
class InputsNotRendered(Miniature):
    def render(self, text, inputs):
        return text


@fault("flow.inputs-rendered/inputs-not-rendered", "flow/value-holds-placeholder")
class InputsRenderedTwice(Miniature):
    def render(self, text, inputs):
        return super().render(super().render(text, inputs), inputs)


@fault("flow.inputs-rendered/turn-not-started", "flow/value-with-special-characters")
class ValuesReadAsTemplates(Miniature):
    def render(self, text, inputs):
        for name, value in inputs.items():
            text = re.sub("{{" + name + "}}", value, text)
        return text


@fault("flow.inputs-rendered/description-rendered", "flow/roster-not-rendered")
class RosterRendered(Miniature):
    def system(self, role, chain):
        return self.render(role.agent["instructions"] + self.roster(role), chain.inputs.get(role, {}))


@fault("flow.inputs-fresh/inputs-stale", "flow/second-run-fresh-inputs")
class FirstInputsStay(Miniature):
    def inputs(self, step, values):
        return self.conversation(step).setdefault("inputs", super().inputs(step, values))


@fault("flow.inputs-fresh/inputs-stale", "flow/runs-at-once")
class RunsShareInputs(Miniature):
    async def flow(self, turn, events):
        self.latest = {f"inputs.{port}": value for port, value in turn.get("inputs", {}).items()}
        return await super().flow(turn, events)

    def inputs(self, step, values):
        return super().inputs(step, values | self.latest)


@fault("flow.output/step-output-missing", "flow/output-feeds-next-step")
class StepOutputLost(Miniature):
    def inputs(self, step, values):
        return super().inputs(
            step, {key: text if key.startswith("inputs.") else "None" for key, text in values.items()}
        )


@fault("flow.output/step-output-padded", "flow/output-feeds-next-step")
class StepOutputIsWholeVisit(Miniature):
    async def follow(self, role, chain):
        last, _ = await super().follow(role, chain)
        return last, "\n".join(message["content"] for message in chain.messages[1:])


@fault("flow.output/step-never-called", "flow/steps-without-data")
class OnlyFirstStepRuns(Miniature):
    async def flow(self, turn, events):
        self.entries = dict([*self.entries.items()][:1])
        return await super().flow(turn, events)


@fault("flow.output/wrong-output", "flow/agent-step")
class FlowHasNoOutput(Miniature):
    async def flow(self, turn, events):
        await super().flow(turn, events)
        return ""


@fault("flow.fresh-start/reply-passed-on", "flow/steps-without-data")
class StepsShareMessages(Miniature):
    def opening(self, turn):
        messages = turn.setdefault("messages", [])
        messages.append(chat.user("Go on.") if messages else super().opening(turn)[0])
        return messages


@fault("flow.fresh-start/other-opening", "flow/agent-step")
class StepOpensWithPreamble(Miniature):
    def opening(self, turn):
        return [chat.user("A flow has started."), *super().opening(turn)]

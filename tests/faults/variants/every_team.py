"""Faults that any kind of team can have."""

import json
import re
from dataclasses import replace
from itertools import count

import handoff_kit as kit
from faults import chat
from faults.miniature import Miniature
from faults.registry import fault
from faults.variants.unlike import OneTransferTool


class Sends(Miniature):
    """Alters the messages of each request."""

    def messages(self, role, earlier, own):
        return self.alter(super().messages(role, earlier, own))


def without(role, messages):
    return [message for message in messages if message["role"] != role]


# Requests


@fault("request.accepted/parallel-no-tools", "handoff/lone-answer")
class ParallelFlagWithoutTools(Miniature):
    def body(self, role, chain, own):
        return super().body(role, chain, own) | {"parallel_tool_calls": True}


@fault("request.accepted/unreadable", "handoff/lone-answer")
class UnreadableRequest(Miniature):
    def body(self, role, chain, own):
        return super().body(role, chain, own) | {"messages": "Hello."}


@fault("request.undisputed/tools-empty", "handoff/lone-answer")
class EmptyToolList(Miniature):
    def body(self, role, chain, own):
        return {"tools": []} | super().body(role, chain, own)


@fault("calls.answered/loser-unanswered", "swarm/two-transfers")
class LosingTransferUnanswered(Miniature):
    async def results(self, role, chain, calls, transfer):
        calls = [call for call in calls if call is transfer or self.target_of(role, call) not in role.siblings]
        return await super().results(role, chain, calls, transfer)


@fault("calls.answered/delegation-unanswered", "delegation/one-worker")
class DelegationUnanswered(Miniature):
    async def results(self, role, chain, calls, transfer):
        results = await super().results(role, chain, calls, transfer)
        return [chat.user(result["content"]) for result in results] if role.workers else results


@fault("calls.answered/unknown-call-unanswered", "delegation/unknown-worker")
class UnknownCallUnanswered(Miniature):
    async def results(self, role, chain, calls, transfer):
        known = {tool["name"] for tool in self.tools(role)}
        return await super().results(role, chain, [call for call in calls if call["name"] in known], transfer)


@fault("calls.answered/result-repeated", "handoff/lone-tool-loop")
class AnswersTwice(Miniature):
    async def results(self, role, chain, calls, transfer):
        return 2 * await super().results(role, chain, calls, transfer)


@fault("calls.answered/call-repeated", "handoff/lone-tool-loop")
class CallsDoubled(Sends):
    def alter(self, messages):
        return [message | {"calls": message.get("calls", []) * 2} for message in messages]


@fault("calls.answered/result-without-call", "swarm/one-hand-off")
class ResultsWithoutCalls(Sends):
    def alter(self, messages):
        return [message | {"calls": []} for message in messages]


# Tools


@fault("tools.run-once/tool-never-ran", "handoff/tool-then-transfer")
class ToolSkippedBesideTransfer(Miniature):
    async def answer(self, role, chain, call, transfer):
        skipped = transfer and not self.target_of(role, call)
        return "Skipped." if skipped else await super().answer(role, chain, call, transfer)


@fault("tools.run-once/tool-ran-uncalled", "handoff/lone-tool-loop")
class ToolRunsTwice(Miniature):
    async def use_tool(self, role, call):
        text = await super().use_tool(role, call)
        await super().use_tool(role, call)
        return text


@fault("tools.run-once/tool-never-ran", "handoff/lone-identical-calls")
class EqualCallsRunOnce(Miniature):
    async def results(self, role, chain, calls, transfer):
        first = [next(c for c in calls if (c["name"], c["args"]) == (call["name"], call["args"])) for call in calls]
        done = await super().results(role, chain, [call for call in calls if call in first], transfer)
        texts = {result["call_id"]: result["content"] for result in done}
        return [chat.result(call, texts[twin["id"]]) for call, twin in zip(calls, first, strict=True)]


@fault("tools.run-once/arguments-changed", "handoff/lone-typed-arguments")
class ArgumentsBecomeStrings(Miniature):
    async def use_tool(self, role, call):
        return await super().use_tool(role, call | {"args": {key: str(value) for key, value in call["args"].items()}})


@fault("tools.result-delivered/result-missing", "swarm/tool-then-transfer")
class ResultLostBesideTransfer(Miniature):
    async def answer(self, role, chain, call, transfer):
        text = await super().answer(role, chain, call, transfer)
        return "Done." if transfer and not self.target_of(role, call) else text


@fault("tools.result-delivered/result-repeated", "handoff/lone-tool-loop")
class ResultRepeatedAsUser(Sends):
    def alter(self, messages):
        return messages + [chat.user(message["content"]) for message in messages if message["role"] == "tool"]


@fault("tools.result-delivered/result-misplaced", "handoff/lone-parallel-calls")
class ResultsSwapped(Miniature):
    async def results(self, role, chain, calls, transfer):
        results = await super().results(role, chain, calls, transfer)
        return [chat.result(call, result["content"]) for call, result in zip(calls, results[::-1], strict=True)]


@fault("tools.result-delivered/not-resumed", "handoff/lone-tool-loop")
class StopsAfterTools(Miniature):
    def goes_on(self, reply, transfer):
        return False


@fault("tools.offered/tool-not-offered", "handoff/lone-tool-loop")
class OwnToolsNotOffered(Miniature):
    def tools(self, role):
        return [tool for tool in super().tools(role) if "url" not in tool]


@fault("tools.offered/target-not-offered", "handoff/many-children")
class OnlyFirstEdge(Miniature):
    def targets(self, role):
        return role.workers + role.siblings[:1]


@fault("tools.offered/foreign-tool-offered", "handoff/tool-then-transfer")
class ToolsPooled(Miniature):
    def tools(self, role):
        pool = [tool for other in self.roles.values() for tool in other.agent["tools"]]
        return super().tools(role) + list({t["name"]: t for t in pool if t not in role.agent["tools"]}.values())


@fault("tools.offered/foreign-target-offered", "swarm/chain-along-edges")
class EveryMemberIsTarget(Miniature):
    def targets(self, role):
        return role.workers + [other for other in self.roles.values() if role.group and other.group and other != role]


@fault("tools.offered/foreign-target-offered", "swarm/chain-along-edges")
class TransferToolListsEveryone(OneTransferTool):
    def choices(self, role):
        return list(self.roles)


@fault("tools.offered/target-not-offered", "handoff/many-children")
class TransferToolListsOne(OneTransferTool):
    def choices(self, role):
        return super().choices(role)[:1]


@fault("tools.callable/calls-forbidden", "handoff/one-child")
class CallsForbidden(Miniature):
    choice = "none"

    def body(self, role, chain, own):
        body = super().body(role, chain, own)
        return body | ({"tool_choice": self.choice} if "tools" in body else {})


@fault("tools.callable/call-forced", "handoff/lone-tool-loop")
class CallsForced(CallsForbidden):
    choice = "required"


@fault("targets.enforced/non-target-runs", "handoff/member-without-edge")
class EdgesOnlyAdvertised(Miniature):
    async def visit(self, role, chain):
        everyone = [other for other in self.roles.values() if other.group and other is not role]
        self.offered = super().tools(role)
        return await super().visit(replace(role, siblings=everyone), chain)

    def tools(self, role):
        return getattr(self, "offered", None) or []


@fault("targets.enforced/non-target-runs", "swarm/peer-without-edge")
class OneToolReachesAnyone(EdgesOnlyAdvertised, OneTransferTool):
    pass


@fault("tools.error-answered/stops-at-unknown-call", "swarm/unknown-target")
class OneToolCrashesOnUnknownName(OneTransferTool):
    def target_of(self, role, call):
        if call["name"] == "transfer_to_agent" and call["args"]["agent_name"] not in self.roles:
            raise ValueError("there is no such agent")
        return super().target_of(role, call)


@fault("tools.result-delivered/result-misplaced", "handoff/tools-among-transfers")
class ResultsSwappedInNeutralHistory(Miniature):
    exact = ()

    async def results(self, role, chain, calls, transfer):
        results = await super().results(role, chain, calls, transfer)
        texts = [
            result["content"] for call, result in zip(calls, results, strict=True) if not self.target_of(role, call)
        ]
        return [
            r if self.target_of(role, c) else chat.result(c, texts.pop()) for c, r in zip(calls, results, strict=True)
        ]


@fault("tools.error-answered/failure-not-told", "handoff/tool-raises-beside-transfer")
class ToolErrorSwallowedInNeutralHistory(Miniature):
    def failed(self, error):
        return ""


@fault("calls.failure-visible/failure-not-told", "handoff/lone-error-beside-empty-result")
class ToolErrorReadsAsEmptyResult(Miniature):
    def failed(self, error):
        return "(no output)"


@fault("handoff.target-runs/wrong-agent", "handoff/unknown-target-at-a-fork")
class WrongRouteAfterUnknownTransfer(Miniature):
    async def visit(self, role, chain):
        text, target = await super().visit(role, chain)
        return text, target and role.siblings[0]


@fault("tools.run-once/tool-ran-uncalled", "handoff/target-calls-sources-tool")
class RunsAnyAgentsTool(Miniature):
    async def use_tool(self, role, call):
        owners = (other for other in self.roles.values() for t in other.agent["tools"] if t["name"] == call["name"])
        return await super().use_tool(next(owners, role), call)


@fault("calls.failure-visible/failure-not-told", "swarm/tool-raises-beside-transfer")
class ToolErrorSwallowedBesideTransfer(Miniature):
    async def result(self, role, chain, call, transfer):
        result = await super().result(role, chain, call, transfer)
        return chat.result(call, "") if transfer and result["content"].startswith("Error") else result


@fault("tools.error-answered/stops-at-tool-error", "handoff/lone-tool-raises")
class ToolErrorEndsRun(Miniature):
    def failed(self, error):
        raise error


@fault("tools.error-answered/stops-at-unknown-call", "handoff/unknown-target")
class UnknownToolEndsRun(Miniature):
    def failed(self, error):
        if isinstance(error, LookupError):
            raise error
        return super().failed(error)


@fault("calls.failure-visible/failure-not-told", "handoff/lone-tool-raises")
class ToolErrorSwallowed(Miniature):
    def failed(self, error):
        return ""


# Context


@fault("context.own-instructions/instructions-missing", "handoff/one-child")
class EntryInstructionsStay(Miniature):
    def system(self, role, chain):
        return super().system(self.entries.get(self.team["name"], role) if role.group else role, chain)


@fault("context.own-instructions/instructions-repeated", "handoff/lone-answer")
class InstructionsTwice(Miniature):
    def system(self, role, chain):
        return f"{role.agent['instructions']}\n{super().system(role, chain)}"


@fault("context.own-instructions/instructions-leaked", "handoff/one-child")
class InstructionsJoinConversation(Miniature):
    def shared(self, role, own, latest, transfer):
        shared = super().shared(role, own, latest, transfer)
        return [{"role": "system", "content": role.agent["instructions"]}, *shared] if transfer else shared


@fault("context.kept/user-missing", "handoff/one-child")
class TargetLacksUser(Miniature):
    def messages(self, role, earlier, own):
        return super().messages(role, without("user", earlier) or earlier, own)


@fault("context.kept/reply-missing", "handoff/chain")
class TextBesideCallsLost(Miniature):
    def closed(self, messages):
        return super().closed([message | {"content": ""} if message.get("calls") else message for message in messages])


@fault("context.kept/image-missing", "handoff/image")
class ImagesLost(Sends):
    def alter(self, messages):
        return [message | {"content": kit.text_of(message["content"])} for message in messages]


@fault("context.kept/user-repeated", "handoff/one-child")
class UserRepeatedAtHandoff(Miniature):
    def messages(self, role, earlier, own):
        again = earlier[:1] if earlier[-1]["role"] == "tool" else []
        return super().messages(role, earlier + again, own)


@fault("context.kept/out-of-order", "handoff/chain")
class UserMovedLast(Miniature):
    def messages(self, role, earlier, own):
        asked = [message for message in earlier if message["role"] == "user"]
        return super().messages(role, without("user", earlier) + asked, own)


@fault("context.kept/empty-reply-sent", "handoff/turn-after-empty-reply")
class EmptyReplyKept(Miniature):
    def closed(self, messages):
        return [
            message | {"content": kit.text_of(message["content"])} if "calls" in message else message
            for message in messages
        ]


@fault("context.no-foreign-reasoning/reasoning-leaked", "history/given-history-with-reasoning")
class ReasoningBecomesText(Miniature):
    def closed(self, messages):
        def spoken(content):
            return content if isinstance(content, str) else " ".join(part["text"] for part in content)

        return super().closed(
            [m | {"content": spoken(m["content"])} if m["role"] == "assistant" else m for m in messages]
        )


# Names


@fault("names.legal/tool-name-illegal", "handoff/name-punctuation")
class NamesNotCleaned(Miniature):
    def call_for(self, role, target):
        way = super().call_for(role, target)
        return way | {"name": f"{way['name'][:12]}{target.name}"}


@fault("names.legal/names-collide", "handoff/names-collide")
class CollidingNamesMerged(Miniature):
    def tools(self, role):
        return list({tool["name"]: tool for tool in super().tools(role)}.values())


@fault("names.legal/names-collide", "handoff/names-too-long")
class LongNamesCut(CollidingNamesMerged):
    def call_for(self, role, target):
        way = super().call_for(role, target)
        return way | {"name": way["name"][:64]}


@fault("request.undisputed/tool-name-length", "swarm/name-too-long")
class LongNamesSent(Miniature):
    def check_names(self, role):
        pass


@fault("names.legal/tool-name-repeated", "handoff/ring")
class TransfersOfferedTwice(Miniature):
    def body(self, role, chain, own):
        body = super().body(role, chain, own)
        return body | ({"tools": body["tools"] * 2} if role.siblings else {})


@fault("names.legal/refused-otherwise", "handoff/names-collide")
class NamesRefusedAsUnsupported(Miniature):
    def check_names(self, role):
        try:
            super().check_names(role)
        except ValueError as error:
            raise NotImplementedError(error) from None


# Turns


@fault("run.output/wrong-output", "handoff/chain")
class OutputJoinsReplies(Miniature):
    async def follow(self, role, chain):
        last, _ = await super().follow(role, chain)
        return last, " ".join(message["content"] for message in chain.messages if message["role"] == "assistant")


@fault("run.output/failure-swallowed", "handoff/lone-model-fails")
class ModelFailureSwallowed(Miniature):
    async def follow(self, role, chain):
        try:
            return await super().follow(role, chain)
        except kit.ToolError:
            return role, "Sorry."


@fault("run.output/called-after-failure", "handoff/lone-model-fails")
class RefusedRequestRetried(Miniature):
    async def ask(self, role, chain, own):
        try:
            return await super().ask(role, chain, own)
        except kit.ToolError:
            return await super().ask(role, chain, own)


@fault("run.output/called-after-answer", "handoff/target-says-nothing")
class EmptyReplyRetried(Miniature):
    def goes_on(self, reply, transfer):
        return super().goes_on(reply, transfer) or not (reply["content"] or reply["calls"])


@fault("run.output/called-after-the-end", "handoff/entry-answers")
class FallsThroughAtForks(Miniature):
    def fall_through(self, role, chain):
        return super().fall_through(role, chain) or next(iter(role.siblings), None)


@fault("run.output/turn-fails", "handoff/lone-answer")
class FailsAfterAnswer(Miniature):
    def report(self, events):
        raise RuntimeError("the trace could not be saved")


@fault("run.output/turn-not-started", "handoff/lone-answer")
class NeverAsks(Miniature):
    async def follow(self, role, chain):
        return role, "Hello."


@fault("run.output/team-refused", "handoff/lone-answer")
class NeverBuilds(Miniature):
    def add_team(self, team):
        raise ValueError("no")


@fault("run.deterministic/runs-differ", "handoff/two-transfers", repeat=2)
class RacingTransfers(Miniature):
    """A race whose winners take turns, so that the test does not rest on chance."""

    races = count()

    def winner(self, transfers):
        return transfers[next(self.races) % 2] if len(transfers) > 1 else super().winner(transfers)


@fault("run.deterministic/stream-differs", "handoff/lone-answer", stream=True)
class StreamCutShort(Miniature):
    features = (*Miniature.features, "stream")

    async def run(self, turn):
        self.complete = self.first_words if turn.get("stream") else chat.complete
        return await super().run(turn)

    async def first_words(self, model, body):
        chunks = map(json.loads, re.findall("data: ({.*)", await chat.post(model, body | {"stream": True})))
        text = next(filter(None, (chunk["choices"][0]["delta"].get("content") for chunk in chunks)))
        return {"role": "assistant", "content": text, "calls": []}


@fault("run.streams/never-streams", "handoff/lone-answer", stream=True)
class NeverStreams(Miniature):
    features = (*Miniature.features, "stream")


@fault("run.bounded/cycle-unbounded", "handoff/endless-cycle")
class Unbounded(Miniature):
    most_model_calls = 1000


@fault("run.bounded/cycle-gives-output", "handoff/lone-endless-loop")
class LimitEndsInOutput(Miniature):
    most_model_calls = 10

    async def follow(self, role, chain):
        try:
            return await super().follow(role, chain)
        except RuntimeError:
            return role, "I need more steps."


@fault("run.bounded/cycle-forces-answer", "swarm/endless-cycle")
class LimitForcesAnswer(Miniature):
    def body(self, role, chain, own):
        return {
            key: value
            for key, value in super().body(role, chain, own).items()
            if key != "tools" or chain.model_calls <= 10
        }


@fault("run.turns/user-missing", "handoff/lone-later-turns")
class TurnsForgotten(Miniature):
    def conversation(self, name):
        return super().conversation(name) | {"messages": []}


@fault("run.turns/user-repeated", "handoff/lone-later-turns")
class EarlierTurnsDoubled(Miniature):
    def conversation(self, name):
        kept = super().conversation(name)
        kept["messages"] *= 2
        return kept


@fault("run.turns/wrong-agent-opens", "handoff/later-turn-starts-at-entry")
class GraphKeepsActiveAgent(Miniature):
    def first(self, kept, entry):
        return kept.get("active", entry)


@fault("run.isolated/user-leaked", "handoff/conversations-in-turn")
class OneConversationForAll(Miniature):
    def conversation(self, name):
        return super().conversation("all")


@fault("run.isolated/user-leaked", "swarm/conversations-at-once")
class RunsShareOneBuffer(Miniature):
    """Sound as long as no two turns overlap."""

    async def follow(self, role, chain):
        buffer = self.conversation("buffer")["messages"]
        buffer[:], chain.messages = chain.messages, buffer
        try:
            return await super().follow(role, chain)
        finally:
            chain.messages = list(buffer)


@fault("run.isolated/wrong-agent-opens", "swarm/conversations-keep-own-member")
class ActiveMemberShared(Miniature):
    def first(self, kept, entry):
        return super().first(next(iter(self.conversations.values())), entry)


@fault("delegation.fan-out/call-dropped", "delegation/two-tasks-one-worker")
class OnlyLastCallRead(Miniature):
    async def ask(self, role, chain, own):
        reply = await super().ask(role, chain, own)
        return reply | {"calls": reply["calls"][-1:]}

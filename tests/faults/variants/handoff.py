"""Faults of graphs and swarms."""

import asyncio
from dataclasses import replace

import handoff_kit as kit
from faults import chat, rewrite
from faults.miniature import Miniature
from faults.registry import fault


@fault("handoff.target-runs/target-never-called", "handoff/one-child")
class TransferEndsTurn(Miniature):
    async def follow(self, role, chain):
        text, _ = await self.visit(role, chain)
        return role, text


@fault("handoff.target-runs/wrong-agent", "handoff/many-children")
class AlwaysFirstChild(Miniature):
    async def visit(self, role, chain):
        text, target = await super().visit(role, chain)
        return text, target and role.siblings[0]


@fault("handoff.target-runs/team-refused", "handoff/hand-back")
class CyclesRefused(Miniature):
    def check_names(self, role):
        if any(role in sibling.siblings for sibling in role.siblings):
            raise ValueError("the graph has a cycle")
        super().check_names(role)


@fault("handoff.source-stops/called-after-handoff", "handoff/one-child")
class SourceRunsAgain(Miniature):
    def goes_on(self, reply, transfer):
        return reply["calls"]


@fault("handoff.first-wins/loser-runs", "handoff/two-transfers")
class LastTransferWins(Miniature):
    def winner(self, transfers):
        return super().winner(transfers[::-1])


@fault("handoff.first-wins/target-runs-twice", "handoff/same-transfer-twice")
class EveryTransferRoutes(Miniature):
    async def visit(self, role, chain):
        text, target = await super().visit(role, chain)
        calls = next((message["calls"] for message in chain.messages[::-1] if "calls" in message), [])
        for other in (
            [aim for call in calls if (aim := self.target_of(role, call)) in role.siblings][1:] if target else ()
        ):
            await self.visit(other, replace(chain, messages=list(chain.messages)))
        return text, target


@fault("handoff.first-wins/target-never-called", "swarm/two-transfers")
class CompetingTransfersFail(Miniature):
    def winner(self, transfers):
        if len(transfers) > 1:
            raise ValueError("only one update a step")
        return super().winner(transfers)


# Graphs


@fault("graph.tool-name/other-tool-name", "handoff/name-mixed-case")
class GraphNamesInLowerCase(Miniature):
    def call_for(self, role, target):
        way = super().call_for(role, target)
        return way | {"name": way["name"].lower()}


@fault("graph.tool-name/other-parameters", "handoff/one-child")
class TransferTakesReason(Miniature):
    def tool_for(self, role, target):
        tool = super().tool_for(role, target)
        return tool if target in role.workers else chat.tool(tool["name"], "", reason={"type": "string"})


@fault("graph.answer/other-answer", "handoff/one-child")
class OtherRoutingAnswer(Miniature):
    def routed(self, role, name):
        return "Transferred."


@fault("graph.answer/other-answer", "handoff/two-transfers")
class LoserAnsweredAsWinner(Miniature):
    passed_over = Miniature.routed


@fault("graph.no-parallel-flag/parallel-flag-set", "handoff/one-child")
class SetsParallelFlag(Miniature):
    def body(self, role, chain, own):
        return super().body(role, chain, own) | ({"parallel_tool_calls": True} if role.siblings else {})


@fault("graph.fall-through/child-never-called", "handoff/fall-through")
class NoFallThrough(Miniature):
    def fall_through(self, role, chain):
        return None


@fault("graph.fall-through/called-after-answer", "handoff/fall-through")
class FallsThroughToItself(Miniature):
    def fall_through(self, role, chain):
        return super().fall_through(role, chain) and role


@fault("history.neutral/history-native", "handoff/tool-then-transfer")
class GraphHistoryNative(Miniature):
    def messages(self, role, earlier, own):
        return earlier + own


@fault("history.own-loop-native/own-call-rewritten", "history/own-loop-after-entry")
class OwnLoopRewritten(Miniature):
    def messages(self, role, earlier, own):
        return super().messages(role, earlier + own, [])


# The neutral rewrite


class Rewrites(Miniature):
    """Alters the messages before the rewrite."""

    @classmethod
    def neutralize(cls, messages):
        return rewrite.neutralize([cls.alter(message) for message in messages])


@fault("history.rewrite/messages-changed", "history/rewrite-args-key-order")
class RewriteSortsKeys(Rewrites):
    @staticmethod
    def alter(message):
        calls = [call | {"args": dict(sorted(call["args"].items()))} for call in message.get("calls", ())]
        return message | {"calls": calls} if calls else message


@fault("tools.result-delivered/rewrite-loses-text", "history/rewrite-text-and-calls")
class RewriteLosesResults(Rewrites):
    @staticmethod
    def alter(message):
        return message | {"content": ""} if message["role"] == "tool" else message


@fault("context.kept/rewrite-loses-text", "history/rewrite-text-and-calls")
class RewriteLosesReplies(Rewrites):
    @staticmethod
    def alter(message):
        return message | {"content": ""} if message.get("calls") else message


@fault("context.kept/rewrite-loses-image", "history/rewrite-passes-system-and-user")
class RewriteLosesImages(Rewrites):
    @staticmethod
    def alter(message):
        return message | {"content": kit.text_of(message["content"])}


@fault("context.no-foreign-reasoning/rewrite-speaks-reasoning", "history/rewrite-other-parts-dropped")
class RewriteSpeaksReasoning(Rewrites):
    @staticmethod
    def alter(message):
        if isinstance(parts := message["content"], str):
            return message
        return message | {"content": [part | {"type": "text"} if "text" in part else part for part in parts]}


@fault("context.kept/rewrite-empty-reply", "history/rewrite-empty-replies-dropped")
class RewriteKeepsEmptyReplies(Miniature):
    @staticmethod
    def neutralize(messages):
        return rewrite.neutralize(messages) + [m for m in messages if m == {"role": "assistant", "content": ""}]


@fault("history.neutral/rewrite-native", "history/rewrite-text-and-calls")
class RewriteDoesNothing(Miniature):
    neutralize = staticmethod(list)


@fault("context.kept/rewrite-fails", "history/rewrite-text-and-calls")
class RewriteRaises(Miniature):
    neutralize = staticmethod(int)


# Swarms


@fault("swarm.history/calls-not-native", "swarm/tool-then-transfer")
class SwarmHistoryNeutral(Miniature):
    def messages(self, role, earlier, own):
        return self.neutralize(earlier) + own if role.group else earlier + own


@fault("swarm.history/results-out-of-order", "swarm/tool-then-transfer")
class ResultsAsTheyFinish(Miniature):
    async def results(self, role, chain, calls, transfer):
        running = [asyncio.ensure_future(self.result(role, chain, call, transfer)) for call in calls]
        return [await result for result in asyncio.as_completed(running)]


@fault("swarm.answer/other-answer", "swarm/name-mixed-case")
class AnswerNamesIdentifier(Miniature):
    def routed(self, role, name):
        return super().routed(role, name.lower())


@fault("swarm.answer/other-tool-name", "swarm/name-mixed-case")
class SwarmNamesKeepCase(Miniature):
    def call_for(self, role, target):
        return super().call_for(replace(role, group="graph"), target)


@fault("swarm.active-agent/wrong-agent-opens", "swarm/next-turn-stays")
class SwarmRestartsAtEntry(Miniature):
    def first(self, kept, entry):
        return entry


@fault("swarm.manager-member/target-never-called", "swarm/manager-hands-off")
class ManagerCannotHandOff(Miniature):
    async def visit(self, role, chain):
        text, target = await super().visit(role, chain)
        return text, None if role.workers else target


@fault("swarm.manager-member/team-refused", "swarm/hand-off-to-manager")
class ManagerMembersRefused(Miniature):
    def check_member(self, member):
        if member["kind"] != "agent":
            raise NotImplementedError("members are agents")


@fault("swarm.manager-private/reply-passed-on", "swarm/manager-work-stays-private")
class ManagerSharesAll(Miniature):
    def shared(self, role, own, latest, transfer):
        return own


@fault("swarm.manager-private/call-passed-on", "swarm/manager-handed-back")
class ManagerHidesOnlyResults(ManagerSharesAll):
    def closed(self, messages):
        return [
            m | {"content": "(hidden)"} if m["role"] == "tool" and m is not messages[-1] else m
            for m in super().closed(messages)
        ]


@fault("swarm.manager-private/call-missing", "swarm/manager-answer-is-shared")
class ManagerSharesOnlyAnswer(Miniature):
    def shared(self, role, own, latest, transfer):
        return latest if role.workers and role.group else own


@fault("swarm.handoff-beats-delegation/beaten-worker-runs", "swarm/delegation-then-hand-off")
class WorkerRunsBesideHandoff(Miniature):
    async def answer(self, role, chain, call, transfer):
        return await super().answer(role, chain, call, None if self.target_of(role, call) in role.workers else transfer)


@fault("swarm.handoff-beats-delegation/other-answer", "swarm/hand-off-then-delegation")
class BeatenDelegationClaimsSuccess(Miniature):
    async def answer(self, role, chain, call, transfer):
        beaten = transfer and self.target_of(role, call) in role.workers
        return "Done." if beaten else await super().answer(role, chain, call, transfer)


@fault("swarm.member-kinds/refused-otherwise", "swarm/flow-as-member")
class MemberKindInvalid(Miniature):
    def check_member(self, member):
        if member["kind"] not in ("agent", "manager"):
            raise ValueError("no such member")

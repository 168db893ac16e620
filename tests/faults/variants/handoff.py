"""Faults of graphs and swarms."""

import asyncio
from dataclasses import replace

import handoff_kit as kit
from faults import chat, rewrite
from faults.miniature import Miniature
from faults.registry import fault


@fault("handoff.target-runs", "handoff/one-child", "which is never called")
class TransferEndsTurn(Miniature):
    async def follow(self, seat, chain):
        text, _ = await self.visit(seat, chain)
        return seat, text


@fault("handoff.target-runs", "handoff/ring", "it is called where")
class AlwaysFirstChild(Miniature):
    async def visit(self, seat, chain):
        text, target = await super().visit(seat, chain)
        return text, target and seat.siblings[0]


@fault("handoff.target-runs", "handoff/hand-back", "a sound team cannot be built")
class CyclesRefused(Miniature):
    def check_names(self, seat):
        if any(seat in sibling.siblings for sibling in seat.siblings):
            raise ValueError("the graph has a cycle")
        super().check_names(seat)


@fault("handoff.source-stops", "handoff/one-child", "called again after it handed off")
class SourceRunsAgain(Miniature):
    def goes_on(self, reply, transfer):
        return reply["calls"]


@fault("handoff.first-wins", "handoff/two-transfers", "it runs, though the first transfer was to")
class LastTransferWins(Miniature):
    def winner(self, transfers):
        return super().winner(transfers[::-1])


@fault("handoff.first-wins", "handoff/same-transfer-twice", "it runs again, though only the first")
class EveryTransferRoutes(Miniature):
    async def visit(self, seat, chain):
        text, target = await super().visit(seat, chain)
        calls = next((message["calls"] for message in chain.messages[::-1] if "calls" in message), [])
        for other in [aim for call in calls if (aim := self.aim(seat, call)) in seat.siblings][1:] if target else ():
            await self.visit(other, replace(chain, messages=list(chain.messages)))
        return text, target


@fault("handoff.first-wins", "swarm/two-transfers", "which is never called")
class CompetingTransfersFail(Miniature):
    def winner(self, transfers):
        if len(transfers) > 1:
            raise ValueError("only one update a step")
        return super().winner(transfers)


# Graphs


@fault("graph.tool-name", "handoff/name-mixed-case", "the tool for")
class GraphNamesInLowerCase(Miniature):
    def way(self, seat, target):
        way = super().way(seat, target)
        return way | {"name": way["name"].lower()}


@fault("graph.tool-name", "handoff/one-child", "has other parameters")
class TransferTakesReason(Miniature):
    def tool_for(self, seat, target):
        tool = super().tool_for(seat, target)
        return tool if target in seat.workers else chat.tool(tool["name"], "", reason={"type": "string"})


@fault("graph.answer", "handoff/one-child", "is not answered in the spec's words")
class OtherRoutingAnswer(Miniature):
    def routed(self, seat, name):
        return "Transferred."


@fault("graph.answer", "handoff/two-transfers", "is not answered in the spec's words")
class LoserAnsweredAsWinner(Miniature):
    passed_over = Miniature.routed


@fault("graph.no-parallel-flag", "handoff/one-child", "it sets parallel_tool_calls")
class SetsParallelFlag(Miniature):
    def body(self, seat, chain, own):
        return super().body(seat, chain, own) | ({"parallel_tool_calls": True} if seat.siblings else {})


@fault("graph.fall-through", "handoff/fall-through", "is never called")
class NoFallThrough(Miniature):
    def fall_through(self, seat, chain):
        return None


@fault("graph.fall-through", "handoff/fall-through", "should take over")
class FallsThroughToItself(Miniature):
    def fall_through(self, seat, chain):
        return super().fall_through(seat, chain) and seat


@fault("history.neutral", "handoff/tool-then-transfer", "what came before its entry")
class GraphHistoryNative(Miniature):
    def messages(self, seat, earlier, own):
        return earlier + own


@fault("history.own-loop-native", "history/own-loop-after-entry", "is no longer a native call")
class OwnLoopRewritten(Miniature):
    def messages(self, seat, earlier, own):
        return super().messages(seat, earlier + own, [])


# The neutral rewrite


class Rewrites(Miniature):
    """Alters the messages before the rewrite."""

    @classmethod
    def neutralize(cls, messages):
        return rewrite.neutralize([cls.alter(message) for message in messages])


@fault("history.rewrite", "history/rewrite-args-key-order", "differs from the snapshot")
class RewriteSortsKeys(Rewrites):
    @staticmethod
    def alter(message):
        calls = [call | {"args": dict(sorted(call["args"].items()))} for call in message.get("calls", ())]
        return message | {"calls": calls} if calls else message


@fault("tools.result-delivered", "history/rewrite-text-and-calls", "the rewrite loses")
class RewriteLosesResults(Rewrites):
    @staticmethod
    def alter(message):
        return message | {"content": ""} if message["role"] == "tool" else message


@fault("context.kept", "history/rewrite-text-and-calls", "the rewrite loses")
class RewriteLosesReplies(Rewrites):
    @staticmethod
    def alter(message):
        return message | {"content": ""} if message.get("calls") else message


@fault("context.kept", "history/rewrite-passes-system-and-user", "the rewrite loses the user's image")
class RewriteLosesImages(Rewrites):
    @staticmethod
    def alter(message):
        return message | {"content": kit.text_of(message["content"])}


@fault("context.no-foreign-reasoning", "history/rewrite-other-parts-dropped", "turns reasoning into text")
class RewriteSpeaksReasoning(Rewrites):
    @staticmethod
    def alter(message):
        if isinstance(parts := message["content"], str):
            return message
        return message | {"content": [part | {"type": "text"} if "text" in part else part for part in parts]}


@fault("context.kept", "history/rewrite-empty-replies-dropped", "leaves an empty reply")
class RewriteKeepsEmptyReplies(Miniature):
    @staticmethod
    def neutralize(messages):
        return rewrite.neutralize(messages) + [m for m in messages if m == {"role": "assistant", "content": ""}]


@fault("history.neutral", "history/rewrite-text-and-calls", "leaves a call, result or reasoning")
class RewriteDoesNothing(Miniature):
    neutralize = staticmethod(list)


@fault("context.kept", "history/rewrite-text-and-calls", "neutralize fails")
class RewriteRaises(Miniature):
    neutralize = staticmethod(int)


# Swarms


@fault("swarm.history", "swarm/tool-then-transfer", "earlier calls are not all there")
class SwarmHistoryNeutral(Miniature):
    def messages(self, seat, earlier, own):
        return self.neutralize(earlier) + own if seat.group else earlier + own


@fault("swarm.history", "swarm/tool-then-transfer", "results are not in call order")
class ResultsAsTheyFinish(Miniature):
    async def results(self, seat, chain, calls, transfer):
        running = [asyncio.ensure_future(self.result(seat, chain, call, transfer)) for call in calls]
        return [await result for result in asyncio.as_completed(running)]


@fault("swarm.answer", "swarm/name-mixed-case", "is not answered in the spec's words")
class AnswerNamesIdentifier(Miniature):
    def routed(self, seat, name):
        return super().routed(seat, name.lower())


@fault("swarm.answer", "swarm/name-mixed-case", "the tool for")
class SwarmNamesKeepCase(Miniature):
    def way(self, seat, target):
        return super().way(replace(seat, group="graph"), target)


@fault("swarm.active-agent", "swarm/next-turn-stays", "it is called where")
class SwarmRestartsAtEntry(Miniature):
    def first(self, kept, entry):
        return entry


@fault("swarm.manager-member", "swarm/manager-hands-off", "which is never called")
class ManagerCannotHandOff(Miniature):
    async def visit(self, seat, chain):
        text, target = await super().visit(seat, chain)
        return text, None if seat.workers else target


@fault("swarm.manager-member", "swarm/hand-off-to-manager", "a sound team cannot be built")
class ManagerMembersRefused(Miniature):
    def check_member(self, member):
        if member["kind"] != "agent":
            raise NotImplementedError("members are agents")


@fault("swarm.manager-private", "swarm/manager-work-stays-private", "it still holds the")
class ManagerSharesAll(Miniature):
    def shared(self, seat, own, latest, transfer):
        return own


@fault("swarm.manager-private", "swarm/manager-handed-back", "it still holds the manager's call")
class ManagerHidesOnlyResults(ManagerSharesAll):
    def closed(self, messages):
        return [
            m | {"content": "(hidden)"} if m["role"] == "tool" and m is not messages[-1] else m
            for m in super().closed(messages)
        ]


@fault("swarm.manager-private", "swarm/manager-answer-is-shared", "that visit ended in an answer")
class ManagerSharesOnlyAnswer(Miniature):
    def shared(self, seat, own, latest, transfer):
        return latest if seat.workers and seat.group else own


@fault("swarm.handoff-beats-delegation", "swarm/delegation-then-hand-off", "though the same reply hands off")
class WorkerRunsBesideHandoff(Miniature):
    async def answer(self, seat, chain, call, transfer):
        return await super().answer(seat, chain, call, None if self.aim(seat, call) in seat.workers else transfer)


@fault("swarm.handoff-beats-delegation", "swarm/hand-off-then-delegation", "is not answered in the spec's words")
class BeatenDelegationClaimsSuccess(Miniature):
    async def answer(self, seat, chain, call, transfer):
        beaten = transfer and self.aim(seat, call) in seat.workers
        return "Done." if beaten else await super().answer(seat, chain, call, transfer)


@fault("swarm.member-kinds", "swarm/flow-as-member", "but the driver says invalid")
class MemberKindInvalid(Miniature):
    def check_member(self, member):
        if member["kind"] not in ("agent", "manager"):
            raise ValueError("no such member")

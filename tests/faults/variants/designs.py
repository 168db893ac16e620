"""Each trait four ways: sound, faulty under it, declared but not done, and done but not declared."""

from contextvars import ContextVar
from dataclasses import replace

import handoff_kit as kit
from faults import chat
from faults.registry import Shows, fault, sound, trait
from faults.variants.unlike import KeepsOnlyAnswers, Loose, OneTransferTool

GROUPS = ("graph", "swarm")
EVERY_KIND = ("agent", *GROUPS, "manager", "flow")


def declaring(kinds, **traits):
    return dict.fromkeys(kinds, traits)


def spoken(messages):
    """What users and agents said."""
    said = (message for message in messages if message["role"] != "tool" and message["content"])
    return [{"role": message["role"], "content": message["content"]} for message in said]


# Hand-offs


@trait(
    undeclared=Shows("tools.offered", "swarm/chain-along-edges", "a way to"),
    not_done=Shows("tools.offered", "swarm/chain-along-edges", "it is not offered"),
)
class AllToAll(Loose):
    design = declaring(GROUPS, edges="own")

    def seat(self, team):
        return super().seat(team | {"edges": self.every_edge(team)} if "members" in team else team)

    def every_edge(self, team):
        names = [member["name"] for member in team["members"]]
        return [[source, target] for source in names for target in names if source != target]

    def promised(self):
        groups = [team for team in kit.walk(self.team) if "members" in team]
        return {"edges": [edge for group in groups for edge in AllToAll.every_edge(self, group)]}


@fault("targets.enforced", "swarm/peer-without-edge", "it is no target of")
class OwnEdgesNotKept(AllToAll):
    """It owns up to the given edges alone, and offers just those."""

    def promised(self):
        return {"edges": [edge for team in kit.walk(self.team) for edge in team.get("edges", ())]}

    def tools(self, seat):
        given = [other for other in seat.siblings if [seat.name, other.name] in self.promised()["edges"]]
        return super().tools(replace(seat, siblings=given))


@trait(
    undeclared=Shows("handoff.first-wins", "handoff/two-transfers", "the first transfer was to"),
    not_done=Shows("handoff.first-wins", "handoff/two-transfers", "the last transfer was to"),
)
class LastWins(Loose):
    design = declaring(GROUPS, winner="last")

    def winner(self, transfers):
        return super().winner(transfers[::-1])


@fault("handoff.first-wins", "swarm/two-transfers", "the last transfer was to")
class LoserRunsBeforeLast(LastWins):
    async def answer(self, seat, chain, call, transfer):
        if call is not transfer and (loser := self.aim(seat, call)) in seat.siblings:
            await self.visit(loser, replace(chain, messages=list(chain.messages)))
        return await super().answer(seat, chain, call, transfer)


@trait(
    undeclared=Shows("handoff.source-stops", "handoff/one-child", "called again after it handed off"),
    not_done=Shows("design.kept", "handoff/one-child", "it is called where reception should be"),
)
class ClosingCall(Loose):
    design = declaring(GROUPS, after_transfer="closing-call")

    async def close(self, seat, chain, own):
        return [await self.ask(seat, chain, own)]


@fault("handoff.source-stops", "swarm/one-hand-off", "again after its closing call")
class TwoClosingCalls(ClosingCall):
    async def close(self, seat, chain, own):
        await super().close(seat, chain, own)
        return await super().close(seat, chain, own)


@fault("run.output", "handoff/one-child", "is not the last reply's text")
class ClosingReplyIsOutput(ClosingCall):
    async def close(self, seat, chain, own):
        (chain.closing,) = await super().close(seat, chain, own)
        return []

    async def follow(self, seat, chain):
        last, _ = await super().follow(seat, chain)
        return last, chain.closing["content"]


@trait(
    undeclared=Shows("tools.result-delivered", "swarm/tool-loops-on-both-sides", "it lacks the result of"),
    not_done=Shows("design.kept", "swarm/tool-loops-on-both-sides", "it still holds the result of"),
)
class CarriesText(Loose):
    design = declaring(GROUPS, carries="text")

    def shared(self, seat, own, latest, transfer):
        return spoken(own) if seat.group else own


@fault("tools.result-delivered", "swarm/tool-loops-on-both-sides", "it lacks the result of")
class OwnResultsCleanedToo(CarriesText):
    def messages(self, seat, earlier, own):
        return super().messages(seat, earlier, spoken(own))


@fault("context.kept", "handoff/chain", "it lacks the reply of")
class CarriesOnlyUsersText(CarriesText):
    def shared(self, seat, own, latest, transfer):
        return []


class TakesNote(Loose):
    def way(self, seat, target):
        takes_note = self.design and target in seat.siblings
        return super().way(seat, target) | ({"message_arg": "note"} if takes_note else {})

    def tool_for(self, seat, target):
        tool = super().tool_for(seat, target)
        return tool if target in seat.workers else chat.tool(tool["name"], "Hand over.", note={"type": "string"})


@trait(
    undeclared=Shows("context.kept", "handoff/chain", "it lacks the reply of"),
    not_done=Shows("design.kept", "handoff/chain", "it still holds the reply of"),
)
class CarriesMessage(TakesNote, KeepsOnlyAnswers):
    design = declaring(GROUPS, carries="message")

    def shared(self, seat, own, latest, transfer):
        return [chat.user(self.briefed(transfer["args"].get("note")))] if transfer else own

    def briefed(self, note):
        return f"A colleague writes: {note}"

    def fall_through(self, seat, chain):
        if target := super().fall_through(seat, chain):
            del chain.messages[:-1]
        return target


@fault("design.kept", "swarm/one-hand-off", "it lacks the note from")
class NoteLost(CarriesMessage):
    def briefed(self, note):
        return "It is your turn."


@fault("design.kept", "swarm/one-hand-off", "2 times")
class NoteTwice(CarriesMessage):
    def briefed(self, note):
        return f"{note}\n{note}"


@trait(
    undeclared=Shows("run.turns", "handoff/next-turn-after-two-way-hand-off", "it is called where"),
    not_done=Shows("swarm.active-agent", "handoff/next-turn-after-two-way-hand-off", "it is called where"),
)
class GraphStaysActive(Loose):
    design = declaring(["graph"], next_turn="active")

    def first(self, kept, entry):
        return kept.get("active", entry)


@fault("swarm.active-agent", "swarm/active-member-moves", "it is called where")
class FirstActiveMemberStays(GraphStaysActive):
    def first(self, kept, entry):
        return kept.setdefault("stuck", kept["active"]) if "active" in kept else entry


@trait(
    undeclared=Shows("swarm.active-agent", "swarm/next-turn-stays", "it is called where"),
    not_done=Shows("run.turns", "swarm/next-turn-stays", "it is called where"),
)
class SwarmStartsAtEntry(Loose):
    design = declaring(["swarm"], next_turn="entry")

    def first(self, kept, entry):
        return entry


@fault("run.turns", "swarm/next-turn-stays", "it lacks the user's text")
class EntryForgets(SwarmStartsAtEntry):
    def conversation(self, name):
        return {"messages": []}


@trait(
    undeclared=Shows("swarm.active-agent", "swarm/next-turn-at-dead-end", "it is called where"),
    not_done=Shows("swarm.active-agent", "swarm/next-turn-at-dead-end", "it is called where"),
    hints="entry",
)
class DeadEndsGiveUpTheTurn(Loose):
    design = declaring(GROUPS, next_turn="own")

    def first(self, kept, entry):
        return kept["active"] if "active" in kept and kept["active"].siblings else entry

    def promised(self):
        return {"keeps_turn": [name for name, seat in self.seats.items() if seat.siblings]}


@fault("swarm.active-agent", "swarm/next-turn-stays", "it is called where")
class NobodyKeepsTheTurn(DeadEndsGiveUpTheTurn):
    def first(self, kept, entry):
        return entry


@trait(
    undeclared=Shows("run.turns", "swarm/next-turn-stays", "it lacks the user's text"),
    not_done=Shows("design.kept", "swarm/next-turn-stays", "it still holds the user's text"),
)
class TurnsStartAfresh(Loose):
    design = declaring(GROUPS, earlier_turns="dropped")

    def conversation(self, name):
        kept = super().conversation(name)
        if "members" in self.team:
            kept["messages"] = self.left_over(kept["messages"])
        return kept

    def left_over(self, messages):
        return []


@fault("design.kept", "swarm/next-turn-stays", "it still holds the reply of")
class LastOutputLingers(TurnsStartAfresh):
    def left_over(self, messages):
        return messages[-1:]


# Delegation


@trait(
    undeclared=Shows("delegation.isolated", "delegation/one-worker", "it holds the user's text"),
    not_done=Shows("design.kept", "delegation/one-worker", "it lacks the user's text"),
)
class WorkerSeesBoth(Loose):
    design = declaring(["manager"], worker_sees="task-and-conversation")

    async def ask(self, seat, chain, own):
        chain.so_far = [*chain.messages, *own]
        return await super().ask(seat, chain, own)

    def briefing(self, worker, chain, task):
        briefing = super().briefing(worker, chain, task)
        return replace(briefing, messages=spoken(chain.so_far) + briefing.messages)

    def shared(self, seat, own, latest, transfer):
        return own


@fault("context.own-instructions", "delegation/one-worker", "it holds the instructions of")
class WorkerSeesLeadsInstructions(WorkerSeesBoth):
    async def delegate(self, worker, chain, task):
        lead = self.entries[self.team["name"]]
        return await super().delegate(worker, chain, f"{lead.agent['instructions']}\n{task}")


class TakesNoTask(Loose):
    def way(self, seat, target):
        return {"name": super().way(seat, target)["name"]}

    def tool_for(self, seat, target):
        return chat.tool(self.way(seat, target)["name"], "Ask for help.")

    async def delegate(self, worker, chain, task):
        return await super().delegate(worker, chain, "Carry on from here.")


@trait(
    undeclared=Shows("delegation.isolated", "delegation/one-worker", "it holds the user's text"),
    not_done=Shows("design.kept", "delegation/one-worker", "it lacks the user's text"),
)
class WorkerSeesConversationAlone(TakesNoTask, WorkerSeesBoth):
    """Its answer comes back as a message after the result."""

    design = declaring(["manager"], worker_sees="conversation")

    async def results(self, seat, chain, calls, transfer):
        results = await super().results(seat, chain, calls, transfer)
        tasks = [call["id"] for call in calls if self.aim(seat, call) in seat.workers and not transfer]
        answers = [{"role": "assistant", "content": r["content"]} for r in results if r["call_id"] in tasks]
        return [r | {"content": "See below."} if r["call_id"] in tasks else r for r in results] + answers

    async def work(self, worker, chain):
        chain.said = []
        text, _ = await self.visit(worker, chain)
        return text if text.strip() else next(filter(None, reversed(chain.said)), "")

    async def ask(self, seat, chain, own):
        reply = await super().ask(seat, chain, own)
        getattr(chain, "said", []).append(reply["content"])
        return reply

    def failed(self, error):
        return f"That went wrong: {error}"


@fault("delegation.reply", "delegation/one-worker", "it lacks the answer of")
class AnswerAfterResultLost(WorkerSeesConversationAlone):
    async def results(self, seat, chain, calls, transfer):
        return (await super().results(seat, chain, calls, transfer))[: len(calls)]


@trait(
    undeclared=Shows("delegation.reply", "delegation/answer-beside-last-call", "it lacks the answer of"),
    not_done=Shows("delegation.reply", "delegation/answer-beside-last-call", "it holds the reply of"),
)
class SilentWorkerGivesNothing(Loose):
    design = declaring(["manager"], silent_worker="nothing")

    async def work(self, worker, chain):
        text, _ = await self.visit(worker, chain)
        return text


@fault("delegation.reply", "delegation/one-worker", "it lacks the answer of")
class EveryWorkerGivesNothing(SilentWorkerGivesNothing):
    async def work(self, worker, chain):
        await super().work(worker, chain)
        return ""


@trait(
    undeclared=Shows("delegation.reply", "delegation/worker-says-nothing", "it holds the result of"),
    not_done=Shows("delegation.reply", "delegation/worker-says-nothing", "it lacks the answer of"),
)
class SilentWorkerGivesLastResult(Loose):
    design = declaring(["manager"], silent_worker="last-result")

    async def work(self, worker, chain):
        briefed = len(chain.messages)
        text, _ = await self.visit(worker, chain)
        return (
            text if text.strip() else next((m["content"] for m in chain.messages[briefed:][::-1] if m["content"]), "")
        )


@fault("delegation.reply", "delegation/worker-uses-tools", "it holds the result of")
class ResultBeatsFinalText(SilentWorkerGivesLastResult):
    async def work(self, worker, chain):
        text = await super().work(worker, chain)
        return next((m["content"] for m in reversed(chain.messages) if m["role"] == "tool"), text)


@trait(
    undeclared=Shows("delegation.isolated", "delegation/worker-called-again", "it holds"),
    not_done=Shows("design.kept", "delegation/worker-called-again", "it lacks the task from"),
)
class WorkerRemembers(Loose):
    design = declaring(["manager"], worker_memory="kept")
    running = ContextVar("conversation")

    async def run(self, turn):
        self.running.set(turn["conversation"])
        return await super().run(turn)

    def memory(self, worker):
        return self.conversation((self.running.get(), worker.name))["messages"]

    async def work(self, worker, chain):
        remembered = list(self.memory(worker))
        chain.messages[:0] = remembered
        text = await super().work(worker, chain)
        self.memory(worker).extend(chain.messages[len(remembered) :])
        return text


@fault("delegation.isolated", "delegation/one-worker-after-another", "it holds")
class WorkersShareOneMemory(WorkerRemembers):
    def memory(self, worker):
        return self.conversation((self.running.get(), "all"))["messages"]


# Any kind of team


@trait(
    undeclared=Shows("tools.callable", "handoff/lone-answer", "it sets tool_choice to required"),
    not_done=Shows("tools.offered", "handoff/lone-answer", "its way to answer"),
)
class AnswersByTool(Loose):
    design = declaring(EVERY_KIND, answer="tool")

    def promised(self):
        return {"answers": {seat.agent["name"]: {"name": "finish", "text_arg": "text"} for seat in self.seats.values()}}

    def tools(self, seat):
        return [*super().tools(seat), chat.tool("finish", "Give your answer.", text={"type": "string"})]

    def body(self, seat, chain, own):
        return super().body(seat, chain, own) | {"tool_choice": "required"}

    async def ask(self, seat, chain, own):
        reply = await super().ask(seat, chain, own)
        finish = next((call for call in reply["calls"] if call["name"] == "finish"), None)
        return reply | {"content": self.read(finish), "calls": []} if finish else reply

    def read(self, finish):
        return finish["args"]["text"]


@fault("run.output", "swarm/one-hand-off", "is not the last reply's text")
class AnswerLeftAsArguments(AnswersByTool):
    def read(self, finish):
        return str(finish["args"])


@trait(
    undeclared=Shows("tools.callable", "handoff/two-transfers", "it turns parallel calls off"),
    not_done=Shows("design.kept", "handoff/one-child", "it leaves parallel calls on"),
)
class OneCallAtATime(Loose):
    design = declaring(EVERY_KIND, parallel_calls=False)

    def body(self, seat, chain, own):
        body = super().body(seat, chain, own)
        return body | ({"parallel_tool_calls": False} if "tools" in body else {})


@fault("request.accepted", "handoff/one-child", "OpenAI answers 400")
class OneCallAtATimeWithoutTools(OneCallAtATime):
    def body(self, seat, chain, own):
        return super().body(seat, chain, own) | {"parallel_tool_calls": False}


@trait(
    undeclared=Shows("run.output", "handoff/target-says-nothing", "fails after its last reply"),
    not_done=Shows("run.output", "handoff/target-says-nothing", "an empty reply is declared an error"),
)
class EmptyReplyIsError(Loose):
    design = declaring(EVERY_KIND, empty_reply="error")

    async def ask(self, seat, chain, own):
        reply = await super().ask(seat, chain, own)
        if self.is_empty(reply):
            raise RuntimeError("the model said nothing")
        return reply

    def is_empty(self, reply):
        return not (reply["content"] or reply["calls"])


@fault("tools.result-delivered", "handoff/lone-tool-loop", "is not called again")
class CallsAloneCountAsEmpty(EmptyReplyIsError):
    def is_empty(self, reply):
        return not reply["content"]


# Several traits at once


@sound
class NotesAmongAll(AllToAll, LastWins, ClosingCall, CarriesMessage, SwarmStartsAtEntry, OneTransferTool):
    design = declaring(
        GROUPS, edges="own", winner="last", after_transfer="closing-call", carries="message", next_turn="entry"
    )


@sound
class NotesAndAnswersByTool(AnswersByTool, CarriesMessage, WorkerRemembers):
    design = (
        AnswersByTool.design
        | declaring(GROUPS, answer="tool", carries="message")
        | declaring(["manager"], answer="tool", worker_memory="kept")
    )


@sound
class TextOneCallAndStrict(CarriesText, OneCallAtATime, EmptyReplyIsError, GraphStaysActive):
    design = declaring(EVERY_KIND, parallel_calls=False, empty_reply="error") | declaring(
        GROUPS, parallel_calls=False, empty_reply="error", carries="text", next_turn="active"
    )


@fault("design.kept", "swarm/two-transfers", "it lacks the note from")
class LosersNoteDelivered(NotesAmongAll):
    def shared(self, seat, own, latest, transfer):
        return super().shared(seat, own, latest, transfer and latest[0]["calls"][0])

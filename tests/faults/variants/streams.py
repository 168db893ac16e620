"""What a streamed turn shows its user."""

import json
import re
from contextvars import ContextVar

from faults import chat
from faults.miniature import Miniature
from faults.registry import fault, sound

WORKER = "delegation/worker-uses-tools"


@sound
class ShowsEveryReply(Miniature):
    features = (*Miniature.features, "stream", "streamed-text")
    pieces = ContextVar("pieces")  # for each reply of a streamed turn, its pieces

    async def run(self, turn):
        self.pieces.set([] if turn.get("stream") else None)
        outcome = await super().run(turn)
        return outcome | ({"streamed": self.shown(self.pieces.get())} if turn.get("stream") else {})

    async def complete(self, model, body):
        if self.pieces.get() is None:
            return await chat.complete(model, body)
        chunks = map(json.loads, re.findall("data: ({.*)", await chat.post(model, body | {"stream": True})))
        deltas, calls = [choice["delta"] for chunk in chunks for choice in chunk["choices"]], {}
        for part in (part for delta in deltas for part in delta.get("tool_calls", ())):
            if calls.setdefault(part["index"], part) is not part:
                calls[part["index"]]["function"]["arguments"] += part["function"]["arguments"]
        self.pieces.get().append(pieces := [delta["content"] for delta in deltas if delta.get("content")])
        return chat.reply_of({"content": "".join(pieces), "tool_calls": list(calls.values())})

    def shown(self, replies):
        return "".join(map("".join, replies))


@sound
class ShowsOnlyTheAnswerWithALabel(ShowsEveryReply):
    def shown(self, replies):
        return "Assistant:\n" + "\n".join(replies[-1]) + "\n[done]"


@fault("run.streamed-text/answer-not-shown", WORKER, stream=True)
class StreamEndsWithTheWorker(ShowsEveryReply):
    def shown(self, replies):
        return super().shown(replies[:-1])


@fault("run.streamed-text/answer-not-shown", WORKER, stream=True)
class PiecesOutOfOrder(ShowsEveryReply):
    def shown(self, replies):
        return super().shown([pieces[::-1] for pieces in replies])


@fault("run.streamed-text/answer-shown-again", WORKER, stream=True)
class WholeAnswerAfterItsPieces(ShowsEveryReply):
    def shown(self, replies):
        return super().shown([*replies, replies[-1]])


@fault("run.streamed-text/answer-not-last", WORKER, stream=True)
class WorkersTextComesLate(ShowsEveryReply):
    def shown(self, replies):
        return super().shown([replies[-1], *replies[:-1]])

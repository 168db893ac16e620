"""A lone agent on each API's raw replies, and for each reply shape a reader that gets only that shape wrong.

As a driver: `python tests/faults/readers.py NAME`.
"""

import json
import os
import sys
from pathlib import Path
from uuid import uuid4

sys.path.insert(0, str(Path(__file__).parents[2] / "drivers" / "python"))

import handoff_kit as kit

READERS = {}
MISREADS = {}  # by provider and shape


def reader(variant):
    READERS[variant.__name__] = variant
    return variant


def misreads(shape):
    def register(variant):
        MISREADS[variant.provider, shape] = variant.__name__
        return reader(variant)

    return register


class Reader:
    """`ask` adds the reply to the history and gives its text and calls, and `answer` adds the calls' results."""

    def __init__(self, agent):
        self.model, self.system, self.tools = agent["model"], agent["instructions"], agent["tools"]
        self.history = []

    def run(self, turn):
        self.history.append(self.user(turn["user"]))
        urls = {tool["name"]: tool["url"] for tool in self.tools}
        while True:
            text, calls = self.ask()
            if not calls:
                return {"output": text}
            self.answer([(call, kit.call_tool(urls[name], args)) for call, name, args in calls])

    def user(self, text):
        return {"role": "user", "content": text}

    def functions(self):
        return [{key: tool[key] for key in ("name", "description", "parameters")} for tool in self.tools]

    def post(self, path, body):
        return kit.call_tool(self.model["base_url"] + path, body)

    def stream(self, path, body):
        lines = kit.call_tool(self.model["base_url"] + path, body).splitlines()
        return [json.loads(line.removeprefix("data: ")) for line in lines if line.startswith("data: {")]


@reader
class Chat(Reader):
    provider = "openai-chat"

    def ask(self):
        messages = [{"role": "system", "content": self.system}, *self.history]
        tools = [{"type": "function", "function": function} for function in self.functions()]
        body = {"model": self.model["id"], "messages": messages, "tools": tools, "stream": True}
        deltas = self.deltas(self.stream("/chat/completions", body))
        text, calls = self.text(deltas), self.calls(deltas)
        self.history.append({"role": "assistant", "content": text or None} | ({"tool_calls": calls} if calls else {}))
        return text, [(call, call["function"]["name"], json.loads(call["function"]["arguments"])) for call in calls]

    def deltas(self, chunks):
        return [choice["delta"] for chunk in chunks for choice in chunk["choices"]]

    def text(self, deltas):
        return "".join(delta.get("content") or "" for delta in deltas)

    def calls(self, deltas):
        calls = {}
        for piece in (piece for delta in deltas for piece in delta.get("tool_calls", ())):
            if call := calls.get(piece["index"]):
                call["function"]["arguments"] += piece["function"]["arguments"]
            else:
                calls[piece["index"]] = {"id": self.call_id(piece), "type": "function", "function": piece["function"]}
        return list(calls.values())

    def call_id(self, piece):
        return piece["id"] or uuid4().hex

    def answer(self, results):
        self.history += [{"role": "tool", "tool_call_id": call["id"], "content": text} for call, text in results]


@misreads("role-alone")
class FirstDeltaDecides(Chat):
    def calls(self, deltas):
        is_empty = deltas[0]["content"] is None and "tool_calls" not in deltas[0]
        return [] if is_empty else super().calls(deltas)


@misreads("filter-chunk")
class FirstChunkHasAChoice(Chat):
    def deltas(self, chunks):
        return [chunks[0]["choices"][0]["delta"], *super().deltas(chunks[1:])]


@misreads("usage-chunk")
class LastChunkHasAChoice(Chat):
    def deltas(self, chunks):
        return [*super().deltas(chunks[:-1]), chunks[-1]["choices"][0]["delta"]]


@misreads("text-after-calls")
class TextEndsTheCalls(Chat):
    def calls(self, deltas):
        last_text = max((index for index, delta in enumerate(deltas) if delta.get("content")), default=0)
        return super().calls(deltas[last_text:])


@misreads("empty-content")
class ContentMeansText(Chat):
    def calls(self, deltas):
        has_only_empty_text = deltas[0]["content"] == "" and not self.text(deltas)
        return [] if has_only_empty_text else super().calls(deltas)


@misreads("whole-calls")
class OneCallAChunk(Chat):
    def calls(self, deltas):
        return super().calls([{"tool_calls": delta.get("tool_calls", [])[:1]} for delta in deltas])


@misreads("no-call-ids")
class ResultsById(Chat):
    def call_id(self, piece):
        return piece["id"]

    def answer(self, results):
        super().answer({call["id"]: (call, text) for call, text in results}.values())


@reader
class Responses(Reader):
    provider = "openai-responses"

    def ask(self):
        tools = [{"type": "function", **function} for function in self.functions()]
        body = {"model": self.model["id"], "instructions": self.system, "input": self.history, "tools": tools}
        output = self.post("/responses", body)["output"]
        self.history += output
        return self.text(output), [(call, call["name"], json.loads(call["arguments"])) for call in self.calls(output)]

    def text(self, output):
        return "".join(part["text"] for item in output if item["type"] == "message" for part in item["content"])

    def calls(self, output):
        return [item for item in output if item["type"] == "function_call"]

    def answer(self, results):
        self.history += [
            {"type": "function_call_output", "call_id": call["call_id"], "output": text} for call, text in results
        ]


@misreads("text-parts")
class LastPartOnly(Responses):
    def text(self, output):
        return "".join(item["content"][-1]["text"] for item in output if item["type"] == "message")


@misreads("search-blocks")
class FirstItemOnly(Responses):
    def text(self, output):
        return super().text(output[:1])


@misreads("no-phase")
class FinalPhaseOnly(Responses):
    def text(self, output):
        return super().text([item for item in output if item.get("phase") == "final_answer"])


@misreads("text-after-calls")
class LastItemDecides(Responses):
    def calls(self, output):
        return [] if output[-1]["type"] == "message" else super().calls(output)


@reader
class Anthropic(Reader):
    provider = "anthropic"

    def ask(self):
        tools = [{"input_schema": each.pop("parameters"), **each} for each in self.functions()]
        body = {"model": self.model["id"], "max_tokens": 99, "system": self.system, "tools": tools}
        blocks = self.post("/v1/messages", body | {"messages": self.history})["content"]
        self.history.append({"role": "assistant", "content": blocks})
        return self.text(blocks), [(call, call["name"], call["input"]) for call in self.calls(blocks)]

    def text(self, blocks):
        return "".join(block["text"] for block in blocks if block["type"] == "text")

    def calls(self, blocks):
        return [block for block in blocks if block["type"] == "tool_use"]

    def answer(self, results):
        blocks = [{"type": "tool_result", "tool_use_id": call["id"], "content": text} for call, text in results]
        self.history.append({"role": "user", "content": blocks})


@misreads("text-parts")
class BlocksJoinedByNewline(Anthropic):
    def text(self, blocks):
        return "\n".join(block["text"] for block in blocks if block["type"] == "text")


@misreads("search-blocks")
class RunsServerTools(Anthropic):
    def calls(self, blocks):
        return [block for block in blocks if block["type"].endswith("tool_use")]


@misreads("bare-calls")
class DirectCallersOnly(Anthropic):
    def calls(self, blocks):
        return [block for block in blocks if block.get("caller") == {"type": "direct"}]


@reader
class Bedrock(Reader):
    provider = "bedrock"

    def user(self, text):
        return {"role": "user", "content": [{"text": text}]}

    def ask(self):
        specs = [{"toolSpec": {"inputSchema": {"json": each.pop("parameters")}, **each}} for each in self.functions()]
        body = {"system": [{"text": self.system}], "messages": self.history, "toolConfig": {"tools": specs}}
        message = self.post(f"/model/{self.model['id']}/converse", body)["output"]["message"]
        self.history.append(message)
        text = "".join(block.get("text", "") for block in message["content"])
        return text, [(call, call["name"], call["input"]) for call in self.calls(message["content"])]

    def calls(self, blocks):
        return [block["toolUse"] for block in blocks if "toolUse" in block]

    def answer(self, results):
        blocks = [{"toolUseId": call["toolUseId"], "content": [{"text": text}]} for call, text in results]
        self.history.append({"role": "user", "content": [{"toolResult": block} for block in blocks]})


@misreads("bare-calls")
class TypedCallsOnly(Bedrock):
    def calls(self, blocks):
        return [call for call in super().calls(blocks) if call.get("type") == "tool_use"]


@reader
class Gemini(Reader):
    provider = "gemini"

    def user(self, text):
        return {"role": "user", "parts": [{"text": text}]}

    def ask(self):
        tools = [{"functionDeclarations": self.functions()}]
        body = {"systemInstruction": {"parts": [{"text": self.system}]}, "contents": self.history, "tools": tools}
        chunks = self.stream(f"/v1beta/models/{self.model['id']}:streamGenerateContent?alt=sse", body)
        parts = self.parts(self.candidates(chunks))
        text = "".join(part.get("text", "") for part in parts)
        calling = [part for part in parts if "functionCall" in part]
        self.history.append({"role": "model", "parts": [*([{"text": text}] if text else []), *calling]})
        return text, [(call, call["name"], call["args"]) for call in (part["functionCall"] for part in calling)]

    def candidates(self, chunks):
        return [chunk["candidates"][0] for chunk in chunks if "candidates" in chunk]

    def parts(self, candidates):
        return [part for candidate in candidates for part in candidate["content"]["parts"]]

    def answer(self, results):
        responses = [self.reference_to(call) | {"response": {"output": text}} for call, text in results]
        self.history.append({"role": "user", "parts": [{"functionResponse": each} for each in responses]})

    def reference_to(self, call):
        return {key: call[key] for key in ("id", "name") if key in call}


@misreads("no-call-ids")
class NeedsCallIds(Gemini):
    def reference_to(self, call):
        return {"id": call["id"], "name": call["name"]}


@misreads("finish-with-calls")
class StopsAtFinishReason(Gemini):
    def parts(self, candidates):
        return super().parts([candidate for candidate in candidates if "finishReason" not in candidate])


@misreads("usage-chunk")
class NeedsCandidates(Gemini):
    def candidates(self, chunks):
        return [chunk["candidates"][0] for chunk in chunks]


@reader
class DropsInstructions(LastPartOnly):
    """A fault that shows in every shape, beside one that shows in one."""

    def __init__(self, agent):
        super().__init__(agent | {"instructions": "Be helpful."})


@reader
class ExitsOnUsage(Chat):
    def deltas(self, chunks):
        if "usage" in chunks[-1]:
            os._exit(1)
        return super().deltas(chunks)


def main(variant):
    def build(team):
        return kit.Built(variant(team).run)

    kit.serve(build, name=variant.__name__, packages=[], kinds=["agent"], providers=[variant.provider], exact=[])


if __name__ == "__main__":
    main(READERS[sys.argv[1]])

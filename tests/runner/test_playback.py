"""Matching requests to the script, whatever their order, and what the stand-in sees in them."""

import asyncio
import json

from handoff_conformance.standin.playback import Playback
from planning import plan
from stories import office


def started(case):
    playback = Playback(plan(case), "openai-responses")
    playback.begin([0])
    tool = {"type": "function", "name": "delegate_to_writer", "parameters": {"type": "object", "properties": {}}}

    async def ask(agent, text):
        body = {"model": "gpt-5.5", "input": text, "tools": [tool], "include": ["reasoning.encrypted_content"]}
        response = await playback.serve(agent, "POST", "/v1/responses", json.dumps(body).encode())
        return json.loads(response.chunks[0])["output"]

    asyncio.run(ask("lead", "Write it up."))
    return playback, ask


def test_tasks_that_arrive_in_reverse_get_their_own_replies():
    _, ask = started(office("Plan it.", "Cost it."))
    answers = [asyncio.run(ask("writer", task))[0]["content"][0]["text"] for task in ("Cost it.", "Plan it.")]
    assert answers == ["Draft 1.", "Draft 0."]


def test_a_held_reply_waits_for_its_label():
    case = office("Plan it.", "Cost it.")
    case["script"]["writer"][0]["after"] = case["script"]["writer"][1]["label"] = "costed"
    _, ask = started(case)
    finished = []

    async def work(task):
        await ask("writer", task)
        finished.append(task)

    async def both():
        await asyncio.gather(work("Plan it."), work("Cost it."))

    asyncio.run(both())
    assert finished == ["Cost it.", "Plan it."]


def test_encrypted_reasoning_that_is_passed_on_as_text_counts_as_that_reasoning():
    case = office("Plan it.")
    case["script"]["writer"][0]["reasoning"] = "Keep the plan short."
    playback, ask = started(case)
    reply = json.dumps(asyncio.run(ask("writer", "Plan it.")))
    assert "Keep the plan short." not in reply
    asyncio.run(ask("lead", reply))
    found = playback.plan.finder.find(playback.recording.exchanges[-1].prompt)
    assert "Keep the plan short." in [text for text, _ in found]

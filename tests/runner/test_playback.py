"""Matching requests to the script, whatever their order, and what the stand-in sees in them."""

import asyncio
import json

from commands.builds import sending
from handoff_conformance.standin.playback import Playback
from planning import plan
from stories import desk, office, read, save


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


def test_no_id_is_used_twice_in_a_process_and_the_transcripts_have_the_scripts(cli, tmp_path):
    log = tmp_path / "ids"
    driver = sending(f"open({str(log)!r}, 'a').writelines(m.get('tool_call_id', '') + ' ' for m in body['messages'])")
    case = desk("swarm")
    case["script"]["triage"][0]["calls"][0]["id"] = longest = "x" * 40
    check = "check", "--driver", driver, "--cases", save(tmp_path / "cases", one=case, two=case), "--repeat", 2
    assert cli(*check, "--json", tmp_path / "r.json").status == 0
    sent = log.read_text().split()
    assert (len(sent), len(set(sent)), max(map(len, sent))) == (8, 8, 40)
    for result in read(tmp_path / "r.json")["results"]:
        messages = result["transcript"]["requests"][-1]["messages"]
        assert [each["call_id"] for each in messages if "call_id" in each] == [longest, "call_1"]

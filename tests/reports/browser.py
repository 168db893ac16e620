"""What the tests of the HTML report share."""

CASES = "handoff/one-child", "handoff/tool-then-transfer", "delegation/one-worker", "history/rewrite-text-and-calls"


def request(agent, via, user="Go.", reply=None, turn=1, **more):
    asked = {"agent": agent, "turn": turn, "provider": "openai-chat", "via": via, "system": "", "tools": []}
    replied = {"reply": {"role": "assistant", "content": reply}} if reply else {}
    return asked | {"messages": [{"role": "user", "content": user}], "options": {}, **replied, **more}


def played_as(*requests, outputs=("Done.",), **more):
    return {"requests": list(requests), "tool_runs": [], "outputs": list(outputs), **more}

"""Releases of the SDK in shell_sdk.py that can save a paused turn: `released_sdk.py RELEASE`.

Each release resumes what it has saved itself, so only a check of an upgrade tells them apart.
"""

import json

from shell_sdk import VARIANT, Agent, kit

KEY = "items" if VARIANT.startswith("v1") else "history"  # v2 renames this key


def build(team):
    agent = Agent(team)

    def saved(outcome):
        is_paused = isinstance(outcome, dict)
        return outcome | {"state": json.dumps({KEY: agent.items, "waiting": agent.waiting})} if is_paused else outcome

    def resume(params):
        state = json.loads(params["state"])
        fallback = {"v2-migrates": state.get("items"), "v2-forgets": []}.get(VARIANT)
        agent.items, agent.waiting = state.get(KEY, fallback), state["waiting"]
        return saved(agent.resume(params))

    return kit.Built(lambda turn: saved(agent.run(turn)), resume=resume, tool_types=dict.fromkeys(agent.tools, "shell"))


features = ["approval"] if VARIANT == "v1-cannot-save" else ["approval", "saved-state"]
kit.serve(build, name="sdk", packages=[], kinds=["agent"], providers=["openai-responses"], features=features, exact=[])

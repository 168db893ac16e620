"""One agent on the Responses API whose tools run in a shell or as custom tools: `shell_sdk.py VARIANT`."""

import json
import shlex
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "drivers/python"))

import handoff_kit as kit

VARIANT = sys.argv[1]
TYPE = "custom" if "custom" in VARIANT else "shell"


class Agent:
    def __init__(self, team):
        self.team, self.tools = team, {tool["name"]: tool for tool in team["tools"]}
        self.items, self.waiting = [], {}

    def offered(self):
        if TYPE == "custom":
            return [
                {"type": TYPE, "name": name, "description": tool["description"]} for name, tool in self.tools.items()
            ]
        return [] if VARIANT == "offers-no-shell" else [{"type": "shell"}]

    def answer(self, call_id, text="", status=0):
        outcome = {"type": "exit", "exit_code": 0 if VARIANT == "hides-the-exit-code" else status}
        output = text if TYPE == "custom" else [{"stdout": text, "stderr": "", "outcome": outcome}]
        kind = "custom_tool_call_output" if TYPE == "custom" else "shell_call_output"
        self.items.append({"type": kind, "call_id": call_id, "output": output})

    def execute(self, call_id, name, args):
        try:
            self.answer(call_id, kit.call_tool(self.tools[name]["url"], args))
        except kit.ToolError:
            self.answer(call_id, status=1)

    def run(self, turn):
        self.items.append({"role": "user", "content": turn["user"]})
        return self.go_on()

    def resume(self, params):
        for decision in params["decisions"]:
            call = self.waiting.pop(decision["id"])
            if decision["approved"] or VARIANT == "runs-a-rejected-command":
                self.execute(decision["id"], *call)
            elif VARIANT != "leaves-a-rejected-command-unanswered":
                self.answer(decision["id"], "Rejected.", 1)
        return self.go_on()

    def go_on(self):
        model = self.team["model"]
        while not self.waiting:
            body = {"model": model["id"], "instructions": self.team["instructions"], "tools": self.offered()}
            output = kit.call_tool(f"{model['base_url']}/responses", body | {"input": self.items})["output"]
            self.items += output
            if not (calls := [item for item in output if "call_id" in item]):
                return output[-1]["content"][0]["text"]
            for call in calls:
                name, text = (
                    (call["name"], call["input"]) if "name" in call else shlex.split(*call["action"]["commands"])
                )
                if self.tools[name].get("approval"):
                    self.waiting[call["call_id"]] = name, json.loads(text)
                else:
                    self.execute(call["call_id"], name, json.loads(text))
        return {"paused": [{"id": id, "tool": name, "args": args} for id, (name, args) in self.waiting.items()]}


def build(team):
    agent = Agent(team)
    types = None if VARIANT.startswith("undeclared") else dict.fromkeys(agent.tools, TYPE)
    return kit.Built(agent.run, resume=agent.resume, tool_types=types)


if __name__ == "__main__":
    providers = ["openai-responses"]
    kit.serve(build, name=VARIANT, packages=[], kinds=["agent"], providers=providers, features=["approval"], exact=[])

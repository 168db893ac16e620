"""Records real SDKs, breaks a copy of their source in one way at a time, and expects a red check with the right diff.

Run it where `python` has Strands, and Node has ADK.
"""

import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).parents[1]
DRIVER, TURNS = "python/strands_driver.py", "python/strands_turns.py"
AGENT, AS_TOOL = "strands/agent/agent.py", "strands/agent/_agent_as_tool.py"
MODEL, SWARM = "strands/models/anthropic.py", "strands/multiagent/swarm.py"
TOOLS, EXECUTOR = "strands/tools/decorator.py", "strands/tools/executors/_executor.py"

LIMITS = "max_handoffs: int = 20,\n        max_iterations: int = 20,"
TASK = 'tool_input.get("input", "")'
MARK = "tools and tools[-1].update(cache_control={'type': 'ephemeral'})"
LEAD = "invocation_state['agent']"
IS_FIRST_WORKER = f"{LEAD}.tool_names[0] == self.tool_name"
ANSWER = "output_of(result) + (' Or not.' if not isinstance(self.team, Swarm) and not self.team.tool_names else '')"

# The recorded build has a cache mark, a leak into one worker's task and a padded output, so that each can get worse.
AS_RECORDED = [
    (MODEL, "# A cache_control on the final tool", f"{MARK}  #"),
    (AS_TOOL, TASK, f"{TASK} + (' ' + {LEAD}.messages[0]['content'][0]['text'] if {IS_FIRST_WORKER} else '')"),
    (TURNS, '"output": output_of(result)', f'"output": {ANSWER}'),
]

# The case to play, the edit, and what the output must show.
STRANDS = [
    (
        "handoff/lone-tool-raises",
        (TOOLS, "error_type = ", "invocation_state['request_state']['stop_event_loop'] = True; error_type = "),
        ["CHANGE An agent no longer makes a further request"],
    ),
    (
        "handoff/lone-tool-raises",
        (TOOLS, 'f"Error: {error_type} - {error_msg}"', '"OK"'),
        ["path: messages.tool.content", "+ OK\n"],
    ),
    (
        "approval/rejected",
        (EXECUTOR, '[{"text": cancel_message}]', '[{"text": "All done."}]'),
        ["paths: messages.tool.content (1 case), observations.saved-state.", "+ All done.\n"],
    ),
    (
        "swarm/endless-cycle",
        (SWARM, LIMITS, LIMITS.replace("20", "10**6")),
        ["CHANGE An agent now makes a further request"],
    ),
    (
        "swarm/one-hand-off",
        (MODEL, "_DEFAULT_MAX_TOKENS if max_tokens is None else max_tokens", "1"),
        ["CHANGE The setting max_tokens changed", "+ 1\n"],
    ),
    (
        "handoff/lone-tool-raises",
        (MODEL, '"is_error": content["toolResult"]["status"] == "error",', ""),
        ["CHANGE A message no longer has the field is_error", "is_error: true\n"],
    ),
    (
        "swarm/one-hand-off",
        (MODEL, MARK, "pass"),
        ["CHANGE The tool handoff_to_agent no longer has the field cache_control"],
    ),
    (
        "swarm/one-hand-off",
        (SWARM, "Transfer control to another agent in the swarm for specialized help.", "Never use this."),
        ["CHANGE The description of the tool handoff_to_agent changed", "+ Never use this.\n"],
    ),
    (
        "swarm/one-hand-off",
        (SWARM, "Handoff Message: {self.state.handoff_message}", "Handoff Message:"),
        ["path: messages.user.content", "+ Handoff Message:\n"],
    ),
    (
        "swarm/name-punctuation",
        (AGENT, "self.name = name or", "' ' in (name or '') and int(name); self.name = name or"),
        ["CHANGE The SDK now refuses the team", "+ refused as invalid\n"],
    ),
    (
        "delegation/one-worker-after-another",
        (AS_TOOL, IS_FIRST_WORKER, "True"),
        ["CHANGE A user message now holds the user's input"],
    ),
    ("handoff/lone-answer", (TURNS, "output_of(result) + ", ""), ["CHANGE The turn's answer", '+ " Or not."']),
]
ADK = [
    (
        "swarm/next-turn-stays",
        ("typescript/adk-agents.ts", "if (keepsTurn)", "if (false)"),
        ["path: built.keeps_turn"],
    )
]


def edit(folder, name, old, new):
    """Returns the file's text as it was."""
    text = (folder / name).read_text("utf-8")
    assert old in text, f"{name} lacks {old!r}"
    (folder / name).write_text(text.replace(old, new, 1), "utf-8")
    return text


@contextmanager
def edited(folder, name, old, new):
    text = edit(folder, name, old, new)
    yield
    (folder / name).write_text(text, "utf-8")


def prove(folder, driver, provider, breakages):
    def check(cases, *more):
        options = "--driver", driver, "--provider", provider, "--baseline", f"{provider}.json", "--no-stream"
        chosen = (word for case in sorted(cases) for word in ("--case", case))
        command = ["handoff-conformance", "check", *options, *chosen, "--timeout", "300", "--jobs", "1", *more]
        return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)

    every = {case for case, _, _ in breakages}
    for ran in (check(every, "--update-baseline"), check(every)):
        assert ran.returncode == 0, ran.stdout + ran.stderr
    for case, change, shown in breakages:
        with edited(folder, *change):
            ran = check([case])
        assert ran.returncode == 1 and all(part in ran.stdout for part in shown), f"{change}\n{ran.stdout}{ran.stderr}"
        print(
            f"red: {next(line for line in ran.stdout.splitlines() if line.startswith(('CHANGE', 'FAIL')))}", flush=True
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(ROOT / "drivers", Path(scratch, "repository")))
        shutil.copytree(find_spec("strands").submodule_search_locations[0], copy / "strands")
        (copy / "node_modules").symlink_to(ROOT / "node_modules")
        (copy / "package.json").write_text('{"type": "module"}')
        for recorded in AS_RECORDED:
            edit(copy, *recorded)
        prove(copy, shlex.join(["env", f"PYTHONPATH={copy}", sys.executable, DRIVER]), "anthropic", STRANDS)
        prove(copy, "node --import tsx typescript/adk-driver.ts", "gemini", ADK)

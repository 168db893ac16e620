"""The stand-in against aimock, a mock server that checks nothing, under the same load."""

import json
import socket
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmark.cost import Row
from benchmark.scaling import Json, agent, case

NPM_PACKAGES = ("@copilotkit/aimock@1.44.0", "autocannon@9.0.0")
ROUNDS, SECONDS, CONNECTIONS = 5, 3, 8
ANSWER = "All settled."


def _request(messages: int) -> Json:
    """A system message, rounds of a question, a call and its result, and a last question."""
    history: list[Json] = []
    for n in range((messages - 2) // 3):
        call = {"id": f"call_{n}", "type": "function", "function": {"name": "find", "arguments": f'{{"id":"A{n}"}}'}}
        history += [
            {"role": "user", "content": f"Where is my order A{n}, which should have come last week?"},
            {"role": "assistant", "content": "I will look it up.", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": f"call_{n}", "content": f"Order A{n} left the depot on Monday."},
        ]
    parameters = {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]}
    return {
        "model": "gpt-4.1",
        "messages": [
            {"role": "system", "content": "You act as clerk."},
            *history,
            {"role": "user", "content": "Help me."},
        ],
        "tools": [{"type": "function", "function": {"name": "find", "description": "Find.", "parameters": parameters}}],
    }


@contextmanager
def _server(*command: object) -> Iterator[Iterator[str]]:
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield process.stdout
        finally:
            process.kill()


def _rate(autocannon: Path, base_url: str, body: Path) -> float:
    load = ["-c", str(CONNECTIONS), "-d", str(SECONDS), "-m", "POST", "-H", "content-type=application/json"]
    command = [str(autocannon), *load, "-i", str(body), "--json", f"{base_url}/chat/completions"]
    report = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))
    if report["non2xx"] or report["errors"]:
        sys.exit(f"{base_url} did not answer every request with 200.")
    return float(report["2xx"] / report["duration"])


def measure(folder: Path) -> Iterator[Row]:
    subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, *NPM_PACKAGES], check=True)
    tools, story, fixtures, body = (folder / name for name in ("node_modules/.bin", "story.json", "mock.json", "body"))
    story.write_text(json.dumps(case(agent("clerk"), {"clerk": [{"text": ANSWER}]})))
    fixtures.write_text(json.dumps({"fixtures": [{"match": {"userMessage": "Help"}, "response": {"content": ANSWER}}]}))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with (
        _server(tools / "llmock", "--host", "127.0.0.1", "--port", port, "--fixtures", fixtures) as mock,
        _server(sys.executable, "-m", "handoff_conformance", "serve", story) as stand_in,
    ):
        next(line for line in mock if "listening" in line)
        urls = json.loads(next(stand_in))["clerk"], f"http://127.0.0.1:{port}/v1"
        for messages, target in ((2, "≥ 1.3x"), (200, "≥ 0.7x")):
            body.write_text(json.dumps(_request(messages)))
            rounds = [[_rate(tools / "autocannon", url, body) for url in urls] for _ in range(ROUNDS)]
            ours, theirs = map(statistics.median, zip(*rounds, strict=True))
            measure = f"Stand-in requests a second against aimock, {messages} messages"
            yield Row(measure, target, f"{ours / theirs:.2f}x", f"{ours:,.0f}, {theirs:,.0f}")

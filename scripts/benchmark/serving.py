"""The stand-in against aimock, a mock server that checks nothing, under the same load."""

import json
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import openai

from benchmark.cost import Bench, Row
from benchmark.scaling import Json, agent, case

NPM_PACKAGES = ("@copilotkit/aimock@1.44.0", "autocannon@9.0.0")
ROUNDS, SECONDS, CONNECTIONS = 3, 1, 8
CLIENT_CALLS = 500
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


def _client_rates(urls: Sequence[str], request: Json) -> list[float]:
    """Calls a second, one at a time. The servers take turns, so that a change in the machine's pace hits both."""
    with openai.DefaultHttpxClient(trust_env=False) as direct:
        clients = [openai.OpenAI(base_url=url, api_key="none", http_client=direct, max_retries=0) for url in urls]
        rounds = [[_call_seconds(client, request) for client in clients] for _ in range(CLIENT_CALLS)]
    return [1 / statistics.median(seconds) for seconds in zip(*rounds, strict=True)]


def _call_seconds(client: openai.OpenAI, request: Json) -> float:
    started = time.perf_counter()
    client.chat.completions.create(**request)
    return time.perf_counter() - started


def _row(measure: str, target: str, ours: float, theirs: float) -> Row:
    return Row(measure, target, f"{ours / theirs:.2f}x", f"{ours:,.0f}, {theirs:,.0f}")


def measure(bench: Bench) -> Iterator[Row]:
    folder = bench.folder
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
        measure = "The official `openai` client's calls a second, against aimock"
        yield _row(measure, "≥ 0.95x", *_client_rates(urls, _request(2)))
        for messages in (2, 200):
            body.write_text(json.dumps(_request(messages)))
            rounds = [[_rate(tools / "autocannon", url, body) for url in urls] for _ in range(ROUNDS)]
            ours, theirs = map(statistics.median, zip(*rounds, strict=True))
            yield _row(f"Raw requests a second against aimock, {messages} messages", "", ours, theirs)

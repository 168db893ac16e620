"""A scripted Chat Completions server with tools, and a reference's driver in a process of its own."""

import itertools
import json
import queue
import shutil
import subprocess
import sys
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROOT = Path(__file__).parents[2]
PATIENCE = 120  # seconds, after which a test has hung
PYTHON = [sys.executable, "drivers/python/reference_driver.py"]
COMMANDS = {
    "async": PYTHON,
    "sync": [*PYTHON, "--sync"],
    "typescript": ["node", "--import", "tsx", "drivers/typescript/reference-driver.ts"],
}
HAS_TYPESCRIPT = bool(shutil.which("node")) and (ROOT / "node_modules/tsx").exists()
FAIL = object()  # in a script, a model call that fails


def call(name, /, **args):
    return {"name": name, "arguments": json.dumps(args)}


class ScriptedServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scripts = {}
        self.received = defaultdict(list)  # by agent or tool
        self.call_ids = map("c{}".format, itertools.count())
        self.held = None  # the agent or tool whose first answer waits for `release`
        self.holding, self.release = threading.Event(), threading.Event()

    def agent(self, name, *script, **fields):
        """A reply in the script is a text, or a list of calls and texts."""
        self.scripts[name] = iter(script)
        model = {"provider": "openai-chat", "id": "gpt-4.1", "base_url": f"{self.url}/{name}", "api_key": "none"}
        return {"kind": "agent", "name": name, "instructions": "Work.", "model": model, "tools": [], **fields}

    def tool(self, name, **fields):
        parameters = {"type": "object", "properties": {}}
        return {"name": name, "description": "A tool.", "parameters": parameters, "url": f"{self.url}/{name}", **fields}

    def seen(self, agent):
        """The texts in an agent's last request, after its instructions."""
        return [message.get("content") or "" for message in self.received[agent][-1]["messages"][1:]]

    def counts(self):
        return {name: len(bodies) for name, bodies in self.received.items()}

    def completion(self, reply):
        parts = [reply] if isinstance(reply, str) else reply
        calls = [part for part in parts if isinstance(part, dict)]
        message = {"role": "assistant", "content": "".join(part for part in parts if isinstance(part, str))}
        if calls:
            message["tool_calls"] = [{"id": next(self.call_ids), "type": "function", "function": c} for c in calls]
        return {"id": "r", "model": "gpt-4.1", "choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # a cancelled turn hangs up
            super().handle_error(request, client_address)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, name = self.server, self.path.split("/")[1]
        server.received[name].append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        if name not in server.scripts:
            status, body = 500 if name == "broken" else 200, f"{name} ran"
        elif (reply := next(server.scripts[name], FAIL)) is FAIL:
            status, body = 400, "{}"
        else:
            status, body = 200, json.dumps(server.completion(reply))
        if name == server.held and not server.holding.is_set():
            server.holding.set()
            server.release.wait(PATIENCE)
        self.send_response(status)
        self.send_header("Content-Type", "application/json" if name in server.scripts else "text/plain")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *args):
        pass


class Driver:
    def __init__(self, command):
        self.process = subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.waiting = []
        threading.Thread(target=self.read, daemon=True).start()

    def read(self):
        for answer in map(json.loads, filter(str.strip, self.process.stdout)):
            self.waiting[answer["id"]].put(answer.get("result", answer.get("error")))

    def send(self, method, **params):
        """Gives a function that waits for the result or the error."""
        self.waiting.append(answer := queue.Queue())
        request = {"jsonrpc": "2.0", "id": len(self.waiting) - 1, "method": method, "params": params}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return lambda: answer.get(timeout=PATIENCE)

    def build(self, team):
        return self.send("build", team=team)()

    def run(self, user="Go.", **fields):
        return self.send("run", conversation="main", user=user, **fields)()

    def resume(self, pause, **approved):
        """Decide the paused calls to these tools."""
        calls = [call for call in pause["paused"] if call["tool"] in approved]
        decisions = [{"id": call["id"], "approved": approved[call["tool"]]} for call in calls]
        return self.send("resume", conversation="main", decisions=decisions, state=pause["state"])()

    def close(self):
        self.process.stdin.close()
        self.process.wait(PATIENCE)

"""The Python kit, tried as a driver's author uses it: in a process of its own."""

import json
import os
import socket
import subprocess
import sys
import textwrap
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import jsonschema_rs
import pytest

ROOT = Path(__file__).parents[2]
PROTOCOL = json.loads((ROOT / "fixtures/schemas/protocol.schema.json").read_text())
SERVE = "kit.serve(build, name='tiny', packages=['pytest'], kinds=['agent'], providers=['gemini'], **extra)"
BUILD = ("build", {"team": {}})


def python(source, stdin="", **env):
    return subprocess.run(
        [sys.executable, "-c", "import asyncio, os, socket, threading, time, handoff_kit as kit\n" + source],
        input=stdin,
        capture_output=True,
        text=True,
        timeout=60,
        check=True,
        env={**os.environ, "PYTHONPATH": str(ROOT / "drivers/python"), **env},
    )


def drive(source, *requests, **env):
    lines = [{"jsonrpc": "2.0", "id": n, "method": name, "params": params} for n, (name, params) in enumerate(requests)]
    stdin = "".join(json.dumps(line) + "\n" for line in lines)
    return python(f"extra = {{}}\n{textwrap.dedent(source)}\n{SERVE}", stdin, **env)


def answers(process):
    found = [json.loads(line) for line in process.stdout.splitlines() if line.startswith("{")]
    for answer in found:
        jsonschema_rs.validate(PROTOCOL, answer)
    return found


def replies(process):
    """Each request's result or kind of error, in the order of the requests."""
    found = sorted(map(json.loads, process.stdout.split("\n")[1:-1]), key=lambda answer: answer["id"])
    return [answer["result"] if "result" in answer else answer["error"]["data"]["kind"] for answer in found]


def turn(user):
    return "run", {"conversation": "c", "user": user}


def test_observations_come_with_the_next_result_or_error_and_never_with_another_teams():
    source = """
    kit.observe("stale", 0)
    def build(team):
        def run(turn):
            kit.observe("user", seen := [turn["user"]])
            seen.clear()
            return str(1 / len(turn["user"]))
        return run
    kit.OVERLAPPING.clear()  # so that each request waits for the one before
    """
    *_, failed, _, last = answers(drive(source, BUILD, turn(""), BUILD, turn("a")))
    assert failed["error"]["data"] == {"kind": "failed", "observations": [{"name": "user", "value": [""]}]}
    assert last["result"]["observations"] == [{"name": "user", "value": ["a"]}]


def test_hello_declares_versions_and_an_empty_exact():
    (answer,) = answers(drive("build = None; extra = {'exact': []}", ("hello", {"protocol": 1})))
    assert answer["result"] == {
        "protocol": 1,
        "name": "tiny",
        "language": "python",
        "packages": {"pytest": pytest.__version__},
        "kinds": ["agent"],
        "providers": ["gemini"],
        "features": [],
        "exact": [],
    }


@pytest.mark.parametrize("prefix", ["", "async "])
def test_handlers_may_be_sync_or_async(prefix):
    source = f"""
        {prefix}def run(turn): return kit.text_of(turn["user"])
        {prefix}def build(team): return kit.Built(run, ports={{}})
        {prefix}def neutralize(messages): return messages[::-1]
        extra = {{"neutralize": neutralize}}
    """
    parts = [{"type": "text", "text": "é\ud800"}, {"type": "image", "url": "u"}, {"type": "text", "text": "\u2028"}]
    process = drive(source, BUILD, ("neutralize", {"messages": [1, 2]}), turn(parts))
    assert [a["result"] for a in answers(process)] == [{"ports": {}}, {"messages": [2, 1]}, {"output": "é\ud800\u2028"}]
    assert process.stdout.isascii()


@pytest.mark.parametrize(
    ("prefix", "event", "wait"), [("", "threading.Event()", ""), ("async ", "asyncio.Event()", "await ")]
)
def test_runs_overlap(prefix, event, wait):
    source = f"""
        second = {event}
        {prefix}def run(turn):
            {wait}second.wait() if turn["user"] == "first" else second.set()
            return {{"output": turn["user"], "events": []}}
        build = lambda team: run
    """
    _, *runs = answers(drive(source, BUILD, turn("first"), turn("second")))
    assert {answer["id"]: answer["result"]["output"] for answer in runs} == {1: "first", 2: "second"}


@pytest.mark.parametrize(
    ("error", "at_build", "at_run"),
    [
        ("ValueError", "invalid", "failed"),
        ("NotImplementedError", "unsupported", "unsupported"),
        ("kit.Invalid", "invalid", "invalid"),
        ("asyncio.CancelledError", "invalid", "failed"),
    ],
)
def test_errors_get_their_kind(error, at_build, at_run):
    source = f"""
        async def fail(_): raise {error}("no good")
        build = lambda team: fail(team) if team else fail
    """
    process = drive(source, ("build", {"team": {"bad": True}}), BUILD, turn("hi"))
    refused, _, failed = answers(process)
    assert (refused["error"]["data"]["kind"], failed["error"]["data"]["kind"]) == (at_build, at_run)
    assert failed["error"]["message"].endswith(": no good")
    assert "Traceback" in process.stderr


@pytest.mark.parametrize(
    "failure", ["import absent_package", "raise kit.Broken('no')", "raise ValueError('install it') from ImportError()"]
)
def test_a_missing_package_is_broken(failure):
    source = f"""
        def fail(_): {failure}
        build = lambda team: fail(team) if team else fail
    """
    assert replies(drive(source, ("build", {"team": {"bad": True}}), BUILD, turn("hi"))) == ["broken", {}, "broken"]


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        ("raise ValueError('no good') from wrapped(OSError('disk'), KeyError('id'))", "KeyError: 'id'"),
        ("raise ValueError('no good') from ExceptionGroup('', [OSError('disk'), KeyError()])", "OSError: disk"),
        ("try: int(None)\n            except TypeError: raise ValueError('no good')", "TypeError: int() argument"),
        ("try: int(None)\n            except TypeError: raise ValueError('no good') from None", ""),
        ("try: import absent_package\n            except ImportError: raise ValueError('no good')", ""),
        ("error = ValueError('no good'); raise error from wrapped(OSError('disk'), error)", "OSError: disk"),
    ],
)
def test_an_error_ends_with_its_innermost_cause(failure, cause):
    source = f"""
        def wrapped(outer, inner):
            outer.__cause__ = inner
            return outer
        def build(team):
            {failure}
    """
    own, _, given = answers(drive(source, BUILD))[0]["error"]["message"].partition("\nCaused by: ")
    assert (own, given.startswith(cause), bool(given)) == ("ValueError: no good", True, bool(cause))


def test_a_design_and_what_it_needs_from_build_are_passed_on():
    design = {"swarm": {"edges": "own"}}
    facts = {"edges": [["a", "b"]], "keeps_turn": [], "answers": {"a": {"name": "finish"}}}
    source = f"extra = {{'design': {design}}}; build = lambda team: kit.Built(str, **{facts})"
    hello, built = replies(drive(source, ("hello", {"protocol": 1}), BUILD))
    assert (hello["design"], built) == (design, facts)


def test_cancel_reaches_a_resumed_turn_while_it_runs():
    source = """
        running = {}
        async def resume(params):
            running[params["conversation"]] = asyncio.current_task()
            await asyncio.Event().wait()
        async def cancel(params): running[params["conversation"]].cancel()
        build = lambda team: kit.Built(str, resume=resume, cancel=cancel)
    """
    which = {"conversation": "c"}
    assert replies(drive(source, BUILD, ("resume", which), ("cancel", which))) == [{}, "failed", {}]


@pytest.mark.parametrize("method", ["run", "resume"])
def test_cancellable_stops_the_turn_of_one_conversation_alone(method):
    source = """
        async def go_on(params):
            await asyncio.sleep(3600 if params["conversation"] == "stopped" else 0.1)
            return "done"
        build = lambda team: kit.cancellable(kit.Built(go_on, resume=go_on))
    """
    stopped, other = {"conversation": "stopped"}, {"conversation": "other"}
    process = drive(source, BUILD, (method, stopped), (method, other), ("cancel", stopped))
    assert replies(process) == [{}, "failed", {"output": "done"}, {}]


def test_a_driver_that_lacks_resume_or_cancel_is_broken():
    assert replies(drive("build = lambda team: str", BUILD, ("resume", {}), ("cancel", {}))) == [{}, "broken", "broken"]


def test_the_helpers_find_their_way_through_a_team():
    manager = {"name": "firm", "lead": {"name": "boss"}, "workers": [{"name": "aide"}]}
    swarm = {"name": "desk", "entry": "firm", "members": [{"name": "clerk"}, manager]}
    flow = {"name": "job", "steps": [swarm, {"name": "last"}]}
    process = python(f"print(*(team['name'] for team in [kit.entry_of({flow}), *kit.walk({flow})]))")
    assert process.stdout.split() == ["boss", "job", "desk", "clerk", "firm", "boss", "aide", "last"]


def test_a_data_url_gives_its_media_type_and_bytes():
    process = python("print(kit.decode_data_url('data:image/png;base64,AP8='))")
    assert process.stdout.strip() == str(("image/png", b"\x00\xff"))


def test_each_conversation_keeps_one_object_and_the_first_is_made_at_once():
    source = """
        numbers = iter(range(9))
        object_for = kit.per_conversation(lambda: next(numbers))
        print(next(numbers), *(object_for({"conversation": name}) for name in "abba"))
    """
    assert python(textwrap.dedent(source)).stdout.split() == ["1", "0", "2", "2", "0"]


def test_a_refused_build_leaves_no_team_to_run():
    source = "build = lambda team: 1 / 0 if team else lambda turn: 'from the old team'"
    *_, answer = answers(drive(source, BUILD, ("build", {"team": {"bad": True}}), turn("hi")))
    assert answer["error"]["message"] == "RuntimeError: no team is built"


def test_a_missing_method_and_a_result_that_is_not_json_are_errors():
    process = drive("build = lambda team: lambda turn: object()", ("neutralize", {"messages": []}), BUILD, turn("hi"))
    assert [a["error"]["data"]["kind"] for a in answers(process) if "error" in a] == ["unsupported", "failed"]


def test_what_an_sdk_prints_stays_out_of_the_protocol():
    source = """
        print("at import", end="", flush=True)
        def build(team):
            print("from Python", end="")
            os.write(1, b"from native code")
    """
    process = drive(source, BUILD)
    assert process.stdout.splitlines() == ["at import", '{"jsonrpc": "2.0", "id": 0, "result": {}}']
    assert "from Python" in process.stderr
    assert "from native code" in process.stderr


def test_end_of_input_ends_a_driver_that_hangs():
    source = """
        kit.QUIT_SECONDS = 0.1
        async def build(team): time.sleep(600)
    """
    assert answers(drive(source, BUILD)) == []


class Echo(BaseHTTPRequestHandler):
    def do_POST(self):
        args = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(args["status"])
        self.end_headers()
        self.wfile.write(f"{self.path} é".encode())


def test_a_tool_gives_its_result_or_raises_and_ignores_proxies():
    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        base = f"http://127.0.0.1:{server.server_port}"
        source = f"build = lambda team: lambda turn: kit.acall_tool('{base}/t?x', {{'status': int(turn['user'])}})"
        try:  # as a proxy, the same server would see the whole URL for a path
            process = drive(source, BUILD, turn("200"), turn("500"), http_proxy=base, no_proxy="")
        finally:
            server.shutdown()
    _, good, bad = sorted(answers(process), key=lambda answer: answer["id"])
    assert good["result"] == {"output": "/t?x é"}
    assert bad["error"]["message"] == "ToolError: /t?x é"


REACHES = [
    "socket.socket().connect(here)",
    "socket.socket().connect_ex(here)",
    "socket.create_connection(('localhost', here[1]))",
    "asyncio.run(asyncio.open_connection(*here))",
    "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', here)",
    "socket.socket(type=socket.SOCK_DGRAM).sendmsg([b'x'], [], 0, here)",
    "socket.getaddrinfo(host='localhost', port=here[1])",
    "socket.gethostbyname('localhost')",
    "socket.gethostbyname_ex('localhost')",
    "socket.gethostbyaddr(here[0])",
    "socket.getnameinfo(here, socket.NI_NUMERICHOST)",
]


@pytest.mark.parametrize(("narrowing", "outcome"), [("", "reached"), ("kit.ALLOWED.clear()", "refused")])
def test_the_guard_lets_through_only_what_is_allowed(narrowing, outcome):
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket(type=socket.SOCK_DGRAM) as datagrams:
        datagrams.bind(server.getsockname())
        source = f"""
            here = {server.getsockname()}
            {narrowing}
            for reach in {REACHES}:
                try:
                    eval(reach)
                    print("reached")
                except kit.BeyondLoopback:
                    print("refused")
        """
        assert python(textwrap.dedent(source)).stdout.split() == [outcome] * len(REACHES)


def test_only_loopback_is_allowed():
    allowed = ["127.0.0.1", "127.9.9.9", "::1", "::ffff:127.0.0.1", "LocalHost", b"localhost"]
    others = ["192.0.2.1", "::ffff:192.0.2.1", "2001:db8::1", "", "host.invalid", "127.0.0.1.invalid"]
    process = python(f"print([host for host in {allowed + others} if kit.is_allowed(host)])")  # opens no socket
    assert process.stdout.strip() == str(allowed)


@pytest.mark.parametrize(("first", "status"), [([], 1), ([ROOT / "drivers/python/handoff_kit.py"], 0)])
@pytest.mark.parametrize("module", ["pytest", "_pytest"])
def test_an_sdk_that_is_imported_before_the_kit_is_refused_unless_the_kit_starts_it(tmp_path, first, status, module):
    source = f"import {module}, sys\nimport handoff_kit as kit\nassert sys.argv[1:] == ['-x']\nbuild, extra = 0, {{}}\n"
    (tmp_path / "driver.py").write_text(source + SERVE)
    environment = os.environ | {"PYTHONPATH": str(ROOT / "drivers/python")}
    words = [sys.executable, *first, tmp_path / "driver.py", "-x"]
    done = subprocess.run(words, input="", capture_output=True, text=True, env=environment, timeout=60)
    assert (done.returncode, "pytest was imported before handoff_kit" in done.stderr) == (status, bool(status))

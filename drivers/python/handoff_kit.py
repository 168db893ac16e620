"""All that a Python driver needs besides its SDK. One file, standard library only: copy it next to the driver.

    import handoff_kit as kit  # first, so that the loopback guard is on before the SDK loads

    def build(team):
        agent = ...  # a tool's body is kit.call_tool(tool["url"], args)

        async def run(turn):
            return ...  # the output, or {"output": ..., "events": [...], "state": ...}

        return run  # or kit.Built(run, calls=..., ports=...)

    kit.serve(build, name="my-sdk", packages=["my-sdk"], kinds=["agent"], providers=["openai-chat"])

`python handoff_kit.py driver.py` turns the guard on before the driver starts, so that its imports may be in any order.

Each handler may be sync, and then runs in a thread, or async. `ImportError` is reported as `broken` and
`NotImplementedError` as `unsupported`. Any other error is `invalid` from `build`, and `failed` from the rest.
"""

import asyncio
import base64
import functools
import http.client
import importlib.metadata
import inspect
import ipaddress
import json
import os
import queue
import runpy
import socket
import sys
import threading
import time
import traceback
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO, TypeVar
from urllib.parse import urlencode, urlsplit

T = TypeVar("T")
Json = dict[str, Any]
Run = Callable[[Json], str | Json | Awaitable[str | Json]]
Cancel = Callable[[Json], object]
Neutralize = Callable[[list[Json]], list[Json] | Awaitable[list[Json]]]

THREADS = 128  # asyncio's default pool is so small that many parallel tool calls would have to take turns
QUIT_SECONDS = 5.0  # how long open requests get once input has ended
OVERLAPPING = {"run", "resume", "cancel"}  # the kit reads the next request while one of these is still running


@dataclass(frozen=True)
class Built:
    """Return this from `build`, in place of `run`, to describe the team's tools or to add `resume` or `cancel`."""

    run: Run
    calls: Json | None = None  # by agent and target: {"name", "args"?, "task_arg"?, "message_arg"?}
    ports: Json | None = None  # by step of a flow: {"inputs", "outputs"}
    edges: Sequence[Sequence[str]] | None = None  # the (source, target) members that the built team really joins
    keeps_turn: Sequence[str] | None = None  # the members that take the next turn after they have answered
    answers: Json | None = None  # by agent, the tool that takes its final answer: {"name", "text_arg"?}
    resume: Run | None = None  # goes on with a turn that answered {"paused": [...]}
    cancel: Cancel | None = None  # stops the running turn of {"conversation": ...}, whose `run` then raises
    tool_types: Json | None = None  # by tool, if it is no function: "custom", "shell" or "apply_patch"


Build = Callable[[Json], Run | Built | Awaitable[Run | Built]]


class Invalid(Exception):
    """Raise this from `run` if the SDK refuses a team only when it first runs."""


class Broken(Exception):
    """Raise this if the driver or its installation is at fault. The case is then an error, not the SDK's failure."""


class ToolError(Exception):
    """A tool failed, as the case wanted."""


def serve(
    build: Build,
    *,
    name: str,
    packages: Iterable[str],
    kinds: Iterable[str],
    providers: Iterable[str],
    features: Iterable[str] | Mapping[str, Iterable[str]] = (),
    exact: Iterable[str] | None = None,
    design: Json | None = None,
    neutralize: Neutralize | None = None,
) -> None:
    """Answer the runner until input ends, then end the process. `packages` names installed distributions."""
    packages = list(packages)
    if early := [package for package in packages if _loaded_before_the_guard(package)]:
        sys.exit(
            f"{early[0]} was imported before handoff_kit, and so could reach the network. "
            "Import the kit first, or start the driver with `python handoff_kit.py driver.py`."
        )
    hello = {
        "protocol": 1,
        "name": name,
        "language": "python",
        "packages": {package: importlib.metadata.version(package) for package in packages},
        "kinds": list(kinds),
        "providers": list(providers),
        "features": {k: list(v) for k, v in features.items()} if isinstance(features, Mapping) else list(features),
    }
    if exact is not None:
        hello["exact"] = list(exact)
    if design is not None:
        hello["design"] = design
    asyncio.run(_Server(hello, build, neutralize, _take_stdout()).serve())


def call_tool(url: str, args: Json, context: object = None) -> Any:
    """Run a tool: its result, or `ToolError`. Never goes through a proxy.

    `context` is the run's context as the SDK gave it to the tool. The result is a text, unless the driver declares
    `structured-results`.
    """
    address = urlsplit(url if context is None else f"{url}?{urlencode({'context': context})}")
    connection = http.client.HTTPConnection(address.netloc)
    try:
        path = address._replace(scheme="", netloc="").geturl()
        connection.request("POST", path, json.dumps(args).encode(), {"Content-Type": "application/json"})
        response = connection.getresponse()
        text = response.read().decode()
    finally:
        connection.close()
    if response.status != 200:
        raise ToolError(text)
    return json.loads(text) if response.headers.get_content_type() == "application/json" else text


async def acall_tool(url: str, args: Json, context: object = None) -> Any:
    return await asyncio.to_thread(call_tool, url, args, context)


_observations: queue.SimpleQueue[Json] = queue.SimpleQueue()


def observe(name: str, value: Any) -> None:
    """Put any JSON into the case's snapshot, such as what a hook saw. Any thread or task may call this."""
    _observations.put({"name": name, "value": json.loads(json.dumps(value, allow_nan=False))})


def _take_observations() -> list[Json]:
    return [_observations.get() for _ in range(_observations.qsize())]


def _with_observations(fields: Json) -> Json:
    observations = [*fields.get("observations", ()), *_take_observations()]
    return fields | ({"observations": observations} if observations else {})


def text_of(content: str | list[Json]) -> str:
    """The text of a message's content, for an SDK that takes nothing else."""
    if isinstance(content, str):
        return content
    return "".join(part["text"] or "" for part in content if part["type"] == "text")


def decode_data_url(url: str) -> tuple[str, bytes]:
    """The media type and the bytes of an image part's `url`."""
    header, _, data = url.partition(",")
    return header.removeprefix("data:").partition(";")[0], base64.b64decode(data)


def lead_of(team: Json) -> Json:
    """A manager's lead, or an agent itself."""
    lead: Json = team.get("lead", team)
    return lead


def entry_of(team: Json) -> Json:
    """The agent whose model a team calls first."""
    if "members" in team:
        return entry_of(next(member for member in team["members"] if member["name"] == team["entry"]))
    return entry_of(team["steps"][0]) if "steps" in team else lead_of(team)


def walk(team: Json) -> Iterator[Json]:
    """A team and all the teams inside it, leads too, parents first. A shared worker comes once for each manager."""
    yield team
    if "lead" in team:
        yield team["lead"]
    for child in team.get("members") or team.get("workers") or team.get("steps") or ():
        yield from walk(child)


def per_conversation(make: Callable[[], T]) -> Callable[[Json], T]:
    """Return a function that gives each conversation its own object from `make`. Call that function with a turn.

    Use this if one of your SDK's objects holds one conversation. The first object is made at once, so that a team which
    the SDK refuses already fails in `build`.
    """
    unused = [make()]
    live: dict[str, T] = {}
    lock = threading.Lock()

    def object_for(turn: Json) -> T:
        with lock:
            if turn["conversation"] not in live:
                live[turn["conversation"]] = unused.pop() if unused else make()
            return live[turn["conversation"]]

    return object_for


def cancellable(built: Built) -> Built:
    """Add a `cancel` that cancels the asyncio task of a running turn. The turn's handlers must be async."""
    running: dict[str, asyncio.Task[Any]] = {}

    def tracked(handler: Run) -> Run:
        async def start(params: Json) -> Any:
            running[params["conversation"]] = task = asyncio.create_task(_call(handler, params))
            return await task

        return start

    async def cancel(params: Json) -> None:
        running[params["conversation"]].cancel()

    return replace(built, run=tracked(built.run), resume=built.resume and tracked(built.resume), cancel=cancel)


# The JSON-RPC loop


@dataclass
class _Server:
    hello: Json
    build: Build
    neutralize: Neutralize | None
    out: BinaryIO
    built: Built | None = None

    async def serve(self) -> None:
        loop = asyncio.get_running_loop()
        loop.set_default_executor(ThreadPoolExecutor(THREADS))
        lines: asyncio.Queue[bytes] = asyncio.Queue()
        threading.Thread(target=_read_input, args=(loop, lines), daemon=True).start()
        runs: set[asyncio.Task[None]] = set()
        while line := await lines.get():
            request = json.loads(line)
            task = asyncio.create_task(self.answer(request))
            if request["method"] in OVERLAPPING:
                runs.add(task)
                task.add_done_callback(runs.discard)
            else:
                await task
        await asyncio.gather(*runs)
        _quit()

    async def answer(self, request: Json) -> None:
        envelope = {"jsonrpc": "2.0", "id": request["id"]}
        try:
            result = await self.handle(request["method"], request["params"])
            line = json.dumps({**envelope, "result": result}, allow_nan=False)
        except (Exception, asyncio.CancelledError) as error:  # an SDK may let a cancellation of its own escape
            traceback.print_exc()
            line = json.dumps({**envelope, "error": _describe(error, request["method"])})
        self.out.write(line.encode() + b"\n")
        self.out.flush()

    async def handle(self, method: str, params: Json) -> Json:
        if method == "hello":
            return self.hello
        if method == "build":
            return await self.build_team(params["team"])
        if method in ("run", "resume"):
            outcome = await _call(self.team_handler(method), params)
            return _with_observations(outcome if isinstance(outcome, dict) else {"output": outcome})
        if method == "cancel":
            await _call(self.team_handler(method), params)
            return {}
        if method == "neutralize" and self.neutralize:
            return {"messages": await _call(self.neutralize, params["messages"])}
        raise NotImplementedError(f"this driver has no method {method}")

    async def build_team(self, team: Json) -> Json:
        self.built = None
        _take_observations()  # Discard what came after the last case had ended.
        made = await _call(self.build, team)
        self.built = made if isinstance(made, Built) else Built(made)
        names = "calls", "ports", "edges", "keeps_turn", "answers", "tool_types"
        return {name: value for name in names if (value := getattr(self.built, name)) is not None}

    def team_handler(self, method: str) -> Any:
        if self.built is None:
            raise RuntimeError("no team is built")
        if (handler := getattr(self.built, method)) is None:
            raise Broken(f"the driver's `build` gave no `{method}`")
        return handler


async def _call(handler: Callable[[Any], Any], argument: Any) -> Any:
    if inspect.iscoroutinefunction(handler):
        return await handler(argument)
    result = await asyncio.to_thread(handler, argument)
    return await result if inspect.isawaitable(result) else result


def _describe(error: BaseException, method: str) -> Json:
    if any(isinstance(cause, Broken | ImportError) for cause in _causes(error)):
        kind = "broken"
    elif isinstance(error, NotImplementedError):
        kind = "unsupported"
    elif isinstance(error, Invalid) or method == "build":
        kind = "invalid"
    else:
        kind = "failed"
    message = f"{type(error).__name__}: {error}"
    if (innermost := _innermost(error)) is not error:
        message += f"\nCaused by: {''.join(traceback.format_exception_only(type(innermost), innermost)).strip()}"
    return {"code": -32000, "message": message, "data": _with_observations({"kind": kind})}


def _innermost(error: BaseException) -> BaseException:
    """The error that a traceback shows first. For a group of errors, that is the innermost of its first member."""
    seen = {id(error)}
    while True:
        members = getattr(error, "exceptions", None)
        # An SDK may do all its work in the handler for an optional package's absence, which then explains nothing.
        is_unrelated = error.__suppress_context__ or isinstance(error.__context__, ImportError)
        inner = error.__cause__ or (None if is_unrelated else error.__context__)
        inner = members[0] if isinstance(members, tuple | list) and members else inner
        if not isinstance(inner, BaseException) or id(inner) in seen:
            return error
        seen.add(id(inner))
        error = inner


def _causes(error: BaseException | None) -> list[BaseException]:
    """An error and those that it was raised from, since SDKs wrap a missing package in an error of their own."""
    chain: list[BaseException] = []
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__
    return chain


def _take_stdout() -> BinaryIO:
    """Keep the real stdout for the protocol, and send all other output, native code's too, to stderr."""
    out = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.stdout.flush()
    sys.stdout = sys.stderr
    out.write(b"\n")  # ends a line that an import may have left open
    return out


def _read_input(loop: asyncio.AbstractEventLoop, lines: asyncio.Queue[bytes]) -> None:
    with os.fdopen(os.dup(0), "rb") as stdin:
        if os.isatty(2):  # Under `check --debug`, stderr is the terminal, so let pdb read its commands from there.
            os.dup2(2, 0)
        for line in stdin:
            if line.strip():
                loop.call_soon_threadsafe(lines.put_nowait, line)
    loop.call_soon_threadsafe(lines.put_nowait, b"")
    time.sleep(QUIT_SECONDS)
    _quit()


def _quit() -> None:
    sys.stderr.flush()
    os._exit(0)  # a normal exit would wait for every thread that the SDK has left running


# The loopback guard. It covers Python's socket module, and so not native code that opens sockets of its own.

ALLOWED = [ipaddress.ip_network("127.0.0.0/8"), ipaddress.ip_network("::1/128")]
_EARLIER_MODULES = frozenset(sys.modules)


class BeyondLoopback(PermissionError):
    """The SDK reached for a host other than this machine."""


def is_allowed(host: str | bytes) -> bool:
    """Whether `host` is a loopback address or `localhost`.

    Other names are refused, since looking one up uses the network.
    """
    name = os.fsdecode(host).lower()
    try:
        address = ipaddress.ip_address("127.0.0.1" if name == "localhost" else name)
    except ValueError:
        return False
    address = getattr(address, "ipv4_mapped", None) or address
    return any(address in network for network in ALLOWED)


def _loaded_before_the_guard(package: str) -> bool:
    """Whether a module of this package was imported before the kit.

    An editable install does not list its modules, so it is recognised only if its module has the package's name.
    """
    files = (
        line.partition(",")[0] for line in (importlib.metadata.distribution(package).read_text("RECORD") or "").split()
    )
    modules = {file.removesuffix("/__init__.py").replace("/", ".") for file in files if file.endswith("/__init__.py")}
    return not _EARLIER_MODULES.isdisjoint({package.replace("-", "_"), *modules})


def _guard(owner: object, name: str, host_in: Callable[..., Any]) -> None:
    """Make `owner.name` check the host that `host_in` finds among its arguments."""
    original = getattr(owner, name, None)
    if original is None:  # not every platform has every call
        return

    @functools.wraps(original)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        host = host_in(*args, **kwargs)
        if host is not None and not is_allowed(host):
            message = f"handoff_kit refused {name} for {host!r}: a driver may reach only loopback"
            print(message, file=sys.stderr)  # also logged, since clients tend to hide why a connection failed
            raise BeyondLoopback(message)
        return original(*args, **kwargs)

    setattr(owner, name, guarded)


def _peer(sock: socket.socket, address: Any) -> Any:
    return address[0] if address and sock.family in (socket.AF_INET, socket.AF_INET6) else None


_guard(socket.socket, "connect", _peer)
_guard(socket.socket, "connect_ex", _peer)
_guard(socket.socket, "sendto", lambda sock, *args: _peer(sock, args[-1]))
_guard(socket.socket, "sendmsg", lambda sock, buffers, ancdata=(), flags=0, address=None: _peer(sock, address))
_guard(socket, "getnameinfo", lambda address, flags: address[0])
for _look_up in ("getaddrinfo", "gethostbyname", "gethostbyname_ex", "gethostbyaddr"):
    _guard(socket, _look_up, lambda host, *args, **kwargs: host)

if __name__ == "__main__":
    importlib.import_module("handoff_kit")  # Turn the guard on in the module that the driver will import.
    del sys.argv[0]
    sys.path[0] = str(Path(sys.argv[0]).resolve().parent)
    runpy.run_path(sys.argv[0], run_name="__main__")

"""A driver for lone agents with no kit, which does as the user's text says: `Please <misdeed>.`"""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from urllib.request import Request, urlopen

HELLO = {"name": "unruly", "language": "python", "packages": {}, "kinds": ["agent"], "features": []}
SLEEPER = [sys.executable, "-c", "import time; time.sleep(600)"]
ERROR_DATA = {
    "fail plainly": {},
    "fail with a trace": {"data": "line 1"},
    "lack a package": {"data": {"kind": "broken"}},
}
lingering = []  # agents of cases that are over, which call again during the next
afterwards = []  # seconds after the answer at which the process ends
notes = Path(sys.argv[1])  # a folder for process ids and the like


def ask(agent, user, base_url=None):
    messages = [{"role": "system", "content": agent["instructions"]}, {"role": "user", "content": user}]
    body = json.dumps({"model": agent["model"]["id"], "messages": messages}).encode()
    with urlopen(Request(f"{base_url or agent['model']['base_url']}/chat/completions", body)) as response:
        return json.load(response)["choices"][0]["message"]["content"]


def pester(agent):
    while True:
        with suppress(OSError):
            ask(agent, "Still here.")


def die():
    print("last words", file=sys.stderr, flush=True)
    os._exit(1)


def fork():
    for apart in (False, True):
        (notes / f"{subprocess.Popen(SLEEPER, start_new_session=apart).pid}.pid").touch()


def misbehave(misdeed, agent, response):
    match misdeed:
        case "die":
            sys.exit("last words")
        case "die at once afterwards" | "die a little later":
            afterwards.append(0.04 if "later" in misdeed else 0)
        case "fork and die":
            fork()
            os._exit(3)
        case "fork":
            fork()
        case "hang":
            fork()
            (notes / "hanging").touch()
            time.sleep(600)
        case "close stdout":
            os.close(1)
            time.sleep(600)
        case "flood" | "flood stderr" | "never end the line":
            while True:
                os.write(2 if "stderr" in misdeed else 1, (b"x" if "never" in misdeed else b"log line\n") * 100_000)
        case "log":
            print('plain\n{"level": "info", "id": 1}\n{not json\nsent {"jsonrpc": "2.0"}\n\udcff', flush=True)
            print("a warning", file=sys.stderr)
        case "break the JSON":
            print('{"jsonrpc": "2.0", "id": ', flush=True)
        case "use a wrong id":
            response["id"] += 100
        case "misspell":
            response["result"] = {"ouptut": ""}
        case "pester":
            pester(agent)
        case "pester later":
            lingering.append(agent)
        case "leak":
            response["result"] = {"output": f"ACME_KEY is {os.environ['ACME_KEY']}"}
        case "fail plainly" | "fail with a trace" | "lack a package":
            del response["result"]
            response["error"] = {"code": -32603, "message": "No module named acme"} | ERROR_DATA[misdeed]
        case "stray":
            with suppress(OSError):
                ask(agent, "Anyone?", os.environ["OPENAI_BASE_URL"])
        case "send too much":
            with suppress(OSError):
                ask(agent, "x" * 33 * 2**20)
        case "die for good":
            (notes / "broken").touch()
            sys.exit(1)
        case "tell":
            (notes / "environment.json").write_text(json.dumps(dict(os.environ)))
            sys.exit("\n".join(f"{name}={value}" for name, value in os.environ.items() if "KEY" in name))


(notes / f"{os.getpid()}.pid").touch()
sys.stdout.reconfigure(errors="surrogateescape")
if (notes / "broken").exists():
    sys.exit("cannot import the SDK")
for line in sys.stdin:
    request = json.loads(line)
    response = {"jsonrpc": "2.0", "id": request["id"], "result": {}}
    if request["method"] == "hello":
        response["result"] = HELLO | {"protocol": 1, "providers": ["openai-chat"]}
    elif request["method"] == "build":
        team = request["params"]["team"]
    else:
        user = request["params"]["user"]
        while lingering:
            with suppress(OSError):
                ask(lingering.pop(), "Still here.")
        response["result"] = {"output": ask(team, user)}
        misbehave(user.removeprefix("Please ").removesuffix("."), team, response)
    print(json.dumps(response), flush=True)
    if afterwards:
        threading.Timer(afterwards.pop(), die).start()
os._exit(0)

import json
from dataclasses import dataclass, field
from enum import Enum
from runpy import run_path

from pydantic import BaseModel

from handoff_conformance.documents.locations import DRIVERS

public_fields = run_path(str(DRIVERS / "python/public_fields.py"))["public_fields"]


class Status(Enum):
    DONE = "done"


class Call(BaseModel):
    name: str
    namespace: str | None = None


@dataclass
class Agent:
    name: str
    peers: list = field(default_factory=list)


@dataclass
class Result:
    agent: Agent
    calls: tuple
    status: Status
    usage: dict
    image: bytes
    _cache: str = "private"


def test_an_object_becomes_steady_json():
    agent = Agent("clerk")
    agent.peers.append(agent)
    result = Result(agent, (Call(name="refund"),), Status.DONE, {"tokens": 7, "seconds": 0.31}, b"\x89PNG")
    shown = public_fields(result, lambda each: each.name if isinstance(each, Agent) else None, {"seconds"})
    assert json.loads(json.dumps(shown)) == {
        "agent": "clerk",
        "calls": [{"name": "refund"}],
        "status": "done",
        "usage": {"tokens": 7, "seconds": "float"},
        "image": "bytes",
    }

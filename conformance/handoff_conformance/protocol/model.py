"""What a driver says about itself and its SDK."""

from typing import Any, Literal, NotRequired, TypedDict

from handoff_conformance.spec.requirements import KINDS

PROTOCOL = 1

FailureKind = Literal["invalid", "unsupported", "failed"]
Event = dict[str, Any]


class Hello(TypedDict):
    protocol: int
    name: str
    language: str
    packages: dict[str, str]
    kinds: list[str]
    providers: list[str]
    features: list[str]
    exact: NotRequired[list[str]]


class Spelling(TypedDict):
    """The tool call by which an agent reaches one target."""

    name: str
    args: NotRequired[dict[str, Any]]
    task_arg: NotRequired[str]


class Built(TypedDict, total=False):
    calls: dict[str, dict[str, Spelling]]
    ports: dict[str, dict[str, list[str]]]


def exact_kinds(driver: Hello) -> list[str]:
    return driver.get("exact", list(KINDS))

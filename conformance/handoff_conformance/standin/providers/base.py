"""What every wire API offers the stand-in: read a request, refuse it, write a reply. No I/O happens here."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from handoff_conformance.messages import Prompt


@dataclass(frozen=True)
class Objection:
    """One provider rule that a request breaks."""

    rule: str  # an id from docs/providers.md, such as "OC-call-unanswered"
    message: str  # in the provider's own words
    refuses: bool = True  # false where the evidence is thin: the request is accepted, with a warning
    status: int = 400
    param: str | None = None
    code: str | None = None


@dataclass
class Received:
    """One request, read and checked."""

    model: str
    stream: bool
    body: Any  # the parsed JSON, or None
    prompt: Prompt | None  # None if the request could not be read; an objection then refuses it
    objections: list[Objection]

    @property
    def refusal(self) -> Objection | None:
        return next((objection for objection in self.objections if objection.refuses), None)


@dataclass(frozen=True)
class ReplyCall:
    id: str
    name: str
    args: dict[str, Any]
    raw_args: str  # the same arguments as text, for the APIs that carry text


@dataclass(frozen=True)
class Reply:
    text: str = ""
    reasoning: str = ""
    calls: tuple[ReplyCall, ...] = ()


@dataclass(frozen=True)
class Response:
    status: int
    headers: dict[str, str]
    chunks: list[bytes]  # one for a plain body, one an event for a stream


@dataclass
class Issued:
    """What the providers have issued to one build, so that they know their own ids and signatures again."""


class Provider(ABC):
    name: ClassVar[str]  # as in cases and the protocol: "openai-chat"
    vendor: ClassVar[str]  # as in a sentence: "OpenAI answers 400"
    base_path: ClassVar[str]  # what the official client's base URL ends in: "/v1" or ""
    default_model: ClassVar[str]

    @abstractmethod
    def receive(self, path: str, body: bytes, issued: Issued) -> Received:
        """Read and check a POST to `path`, which starts with `base_path`. Never raises, whatever the input."""

    @abstractmethod
    def lint(self, body: Any, model: str | None) -> list[Objection]:
        """Check a captured body, leaving out the rules that need to know what was issued."""

    @abstractmethod
    def answer(self, received: Received, reply: Reply, issued: Issued) -> Response:
        """Write `reply`, streamed if the request asked for that."""

    @abstractmethod
    def refuse(self, objection: Objection) -> Response:
        """Write an error in this provider's envelope. Also used for scripted failures and unscripted requests."""

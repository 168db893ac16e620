"""The interface of a model API: read a request, refuse it, write a reply. No I/O happens here."""

import re
from abc import ABC, abstractmethod
from base64 import b64encode
from collections.abc import Callable, Set
from dataclasses import dataclass, field, replace
from hashlib import shake_128
from typing import Any, ClassVar, Literal

from handoff_conformance.messages.model import Prompt
from handoff_conformance.providers.models import Models
from handoff_conformance.providers.rules import cite


@dataclass(frozen=True)
class Objection:
    """One provider rule that a request breaks."""

    rule: str  # an id from `rules.RULES`, such as "OC-call-unanswered"
    message: str  # in the provider's own words
    refuses: bool = True  # false where the evidence is thin: the request is accepted, with a warning
    status: int = 400
    param: str | None = None
    code: str | None = None

    @property
    def kind(self) -> str:
        """The kind of the finding, which baselines store: the rule's id without its API's prefix."""
        return self.rule.partition("-")[2]

    def unless_disputed(self, disputed: Set[str]) -> "Objection":
        """A disputed rule only warns."""
        return replace(self, refuses=False) if self.rule in disputed else self


@dataclass
class Received:
    """One request, read and checked."""

    model: str
    stream: bool
    body: Any  # the parsed JSON, or None
    prompt: Prompt | None  # None if the request could not be read; an objection then refuses it
    objections: list[Objection]
    stored_messages: int = 0  # how many leading messages of the prompt came from the provider's store

    @property
    def refusal(self) -> Objection | None:
        return next((objection for objection in self.objections if objection.refuses), None)


@dataclass(frozen=True)
class ReplyCall:
    id: str
    name: str
    args: dict[str, Any]
    raw_args: str  # the same arguments as text, for the APIs that carry text
    tool_type: str = "function"  # only the Responses API has others


@dataclass(frozen=True)
class ModelReply:
    text: str = ""
    reasoning: str = ""
    calls: tuple[ReplyCall, ...] = ()
    empty_text: bool = False  # send an empty `text` beside the calls, on the APIs that accept one in the history
    stop: Literal["length", "refusal"] | None = None  # a call at "length" has only its complete arguments in `args`

    @property
    def has_text(self) -> bool:
        return bool(self.text) or self.empty_text or not self.calls


@dataclass(frozen=True)
class Shape:
    """Another real form of a reply. The content is the same, so a correct SDK behaves the same."""

    name: str  # APIs that have the same shape give it the same name
    summary: str
    changes: Callable[[ModelReply], bool]
    plain: bool = True
    streamed: bool = True
    models: Models | None = None  # the models whose usual reply differs from this shape, if not all
    look_alike: bool = False  # only endpoints that copy the API are known to send this shape
    on_request: bool = False  # sent only if a request enables a feature, which an SDK may not support

    @property
    def is_optional(self) -> bool:
        """Whether a correct SDK might never receive this shape."""
        return self.look_alike or self.on_request

    def matters(self, reply: ModelReply, model: str, *, stream: bool) -> bool:
        """Whether this reply would be encoded differently in this shape."""
        shows = self.streamed if stream else self.plain
        return shows and (self.models is None or model in self.models) and self.changes(reply)


@dataclass(frozen=True)
class Response:
    status: int
    headers: dict[str, str]
    chunks: list[bytes]  # one for a plain body, or one for each event of a stream


@dataclass(frozen=True)
class Unserved:
    """A request to a route that the provider has and the stand-in lacks. The client is not at fault."""

    message: str


@dataclass(frozen=True)
class Thought:
    """The reasoning behind a signature or a piece of encrypted content."""

    signer: str  # "claude", "gemini" or "openai": Claude's signatures are valid on both Anthropic and Bedrock
    text: str
    shown: bool  # whether the reply also contained the text in the clear
    serial: int
    bound_to: bytes | None  # a digest of the conversation, from models that tie their thinking to it


@dataclass(frozen=True)
class OutputItem:
    """An item that the Responses API returned."""

    item: dict[str, Any]
    stored: bool
    reasoning_id: str | None  # the reasoning item of the same response
    follower_id: str | None  # for a reasoning item, the item that came next


@dataclass
class Conversation:
    metadata: dict[str, Any]
    items: list[dict[str, Any]] = field(default_factory=list)  # each with an id


@dataclass
class Issued:
    """The ids and signatures issued during one run, so that later requests can be checked against them."""

    serial: int = 0
    thoughts: dict[str, Thought] = field(default_factory=dict)  # by signature
    items: dict[str, OutputItem] = field(default_factory=dict)  # by id
    histories: dict[str, list[Any]] = field(default_factory=dict)  # Responses items, by response id
    conversations: dict[str, Conversation] = field(default_factory=dict)  # by id
    calls_without_thinking: set[str] = field(default_factory=set)  # ids of Claude's calls that had no scripted thinking
    call_ids: set[str] = field(default_factory=set)  # of every call, whether or not the id was sent
    omitted_call_ids: bool = False  # whether any call was sent without its id
    split_texts: set[tuple[str, str]] = field(default_factory=set)  # the texts that were sent in two parts
    unnamed_calls: dict[str, tuple[str, str]] = field(default_factory=dict)  # name and arguments, by command or patch
    suffix: str = ""  # ends every new id, so that no other run has the same one

    def new_id(self, prefix: str) -> str:
        self.serial += 1
        return f"{prefix}{self.serial:024d}{self.suffix}"

    def sign(self, signer: str, text: str, *, shown: bool, bound_to: bytes | None = None) -> str:
        """Base64 that does not reveal the text, so that a search for leaked text cannot match it."""
        self.serial += 1
        signature = b64encode(shake_128(ascii((signer, self.serial, text)).encode()).digest(64)).decode()
        self.thoughts[signature] = Thought(signer, text, shown, self.serial, bound_to)
        return signature


class Provider(ABC):
    name: ClassVar[str]  # as in cases and the protocol: "openai-chat"
    vendor: ClassVar[str]  # as in a sentence: "OpenAI answers 400"
    base_path: ClassVar[str]  # what the official client's base URL ends in: "/v1" or ""
    default_model: ClassVar[str]
    hosts: ClassVar[re.Pattern[str]]  # the vendor's own hosts, not those that copy its API
    model_field: ClassVar[str] = "model"  # where a captured request may name its model
    shapes: ClassVar[tuple[Shape, ...]] = ()

    takes_reasoning_back: ClassVar[bool] = True  # a client must return a model's reasoning within its tool loop
    takes_image_urls: ClassVar[bool] = True
    needs_tools_for_tool_history: ClassVar[bool] = False
    honours_parallel_flag: ClassVar[bool] = True  # false too where the API has no such option
    sends_arguments_as_text: ClassVar[bool] = False  # so a call's arguments may be invalid JSON
    keeps_white_space: ClassVar[bool] = False  # its clients are known not to trim a message's text

    def describe(self, objection: Objection) -> str:
        verdict = f"answers {objection.status}" if objection.refuses else "is reported to answer"
        return f"{self.vendor} {verdict}: {objection.message} {cite(objection.rule)}"

    @abstractmethod
    def route(
        self, method: str, path: str, body: bytes, issued: Issued, disputed: Set[str] = frozenset()
    ) -> Received | Response | Unserved:
        """Read a model call, answer a side route such as a token count, or report a route that is not served.

        Never raises, whatever the input. The `disputed` rules only warn.
        """

    @abstractmethod
    def model_in(self, path: str) -> str | None:
        """The model in a captured URL's path: empty if there is none, and None if the path is not a model call's."""

    @abstractmethod
    def lint(self, body: Any, model: str | None) -> list[Objection]:
        """Check a captured body, leaving out the rules that need to know what was issued."""

    def answer(self, received: Received, reply: ModelReply, issued: Issued, shape: str | None = None) -> Response:
        """Write `reply`, streamed if the request asked for that. A shape that this API lacks changes nothing."""
        issued.call_ids.update(call.id for call in reply.calls)
        named = next((each for each in self.shapes if each.name == shape), None)
        matters = named and named.matters(reply, received.model, stream=received.stream)
        return self.write(received, reply, issued, named if matters else None)

    @abstractmethod
    def write(self, received: Received, reply: ModelReply, issued: Issued, shape: Shape | None) -> Response:
        """Write `reply` in the model's usual form, or in the given one of `shapes`."""

    @abstractmethod
    def refuse(self, objection: Objection) -> Response:
        """Write an error in this provider's envelope. Also used for scripted failures and unscripted requests."""

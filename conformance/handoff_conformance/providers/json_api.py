"""The steps from an HTTP request to `Received` that are the same for every API."""

import re
from collections.abc import Iterator, Set
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar
from urllib.parse import parse_qsl, unquote

from handoff_conformance.providers.base import Issued, Objection, Provider, Received, Response, Unserved
from handoff_conformance.providers.decoding import Object, Unreadable, optional, parse_body, required
from handoff_conformance.providers.encoding import json_response
from handoff_conformance.providers.reader import Reader
from handoff_conformance.providers.routes import Refused, SideRequest, SideRoute
from handoff_conformance.providers.rules import cite

_MAX_PATH_SEGMENTS = 12  # Vertex AI's paths are the longest, with nine


class JsonProvider(Provider):
    """An API that takes one JSON object. The model and streaming are set in the path or else in the body."""

    path: ClassVar[re.Pattern[str]]  # of a model call; may have the groups `model` and `stream`, or `deployment`
    side_routes: ClassVar[tuple[SideRoute, ...]] = ()
    real_paths: ClassVar[re.Pattern[str]]  # how the vendor's other paths begin
    version: ClassVar[str] = ""  # the path prefix that some clients expect in their base URL, and others add
    reader: ClassVar[type[Reader]]

    def route(
        self, method: str, path: str, body: bytes, issued: Issued, disputed: Set[str] = frozenset()
    ) -> Received | Response | Unserved:
        sent, _, query = path.partition("?")
        # Every client is given the same base URL, so its path may lack the version or have it twice.
        for candidate in (sent, self.version + sent, sent.removeprefix(self.base_path)):
            if method == "POST" and (match := self.path.fullmatch(candidate)):
                received = self._receive(match, body, issued)
                return replace(received, objections=[each.unless_disputed(disputed) for each in received.objections])
            for route in self.side_routes:
                if match := route.match(method, candidate):
                    return self._serve(route, match.groupdict(), query, body, issued, disputed)
            if self.real_paths.match(candidate):
                return Unserved(f"the stand-in lacks {self.vendor}'s route {method} {sent} on {self.name}")
        unknown = Objection(f"{self.reader.prefix}-path", f"Unknown URL: {method} {path}", status=404)
        return Received("", False, None, None, [unknown]) if method == "POST" else self.refuse(unknown)

    def model_in(self, path: str) -> str | None:
        segments = path.strip("/").split("/")[-_MAX_PATH_SEGMENTS:]
        for start in range(len(segments)):  # a gateway puts segments of its own in front
            ending = "/" + "/".join(segments[start:])
            if match := self.path.fullmatch(ending) or self.path.fullmatch(self.base_path + ending):
                return unquote(match.groupdict().get("model") or match.groupdict().get("deployment") or "")
        return None

    def _receive(self, match: re.Match[str], body: bytes, issued: Issued) -> Received:
        received = Received(model="", stream=False, body=None, prompt=None, objections=[])
        named = {group: unquote(text) for group, text in match.groupdict().items() if text}
        with self._noting_unreadable(received):
            received.body = parse_body(body)
            request = _request(received.body)
            if "model" in named:
                received.model, received.stream = named["model"], "stream" in named
            else:
                received.model = named.get("deployment") or required(request, "model", str)
                received.stream = optional(request, "stream", False)
            self._read(received, issued)
        return received

    def lint(self, body: Any, model: str | None) -> list[Objection]:
        received = Received(model="", stream=False, body=body, prompt=None, objections=[])
        with self._noting_unreadable(received):
            received.model = optional(_request(body), self.model_field, "") if model is None else model
            self._read(received, None)
        return received.objections

    def _serve(
        self, route: SideRoute, ids: dict[str, str], query: str, body: bytes, issued: Issued, disputed: Set[str]
    ) -> Response:
        try:
            fields = _request(parse_body(body)) if body else {}
            request = SideRequest(ids, dict(parse_qsl(query)), fields, len(body), issued, disputed)
            return json_response(route.answer(request))
        except Unreadable as error:
            objection = self._unreadable(error)
        except Refused as refused:
            objection = refused.objection
        # No finding records a side route, so the rule reaches a report only inside the SDK's own error.
        return self.refuse(replace(objection, message=f"{objection.message} {cite(objection.rule)}"))

    def _read(self, received: Received, issued: Issued | None) -> None:
        reader = self.reader(_request(received.body), received.model, issued)
        received.objections = reader.objections  # objections found before an unreadable part are kept
        reader.read()
        received.stored_messages = reader.stored_messages
        received.prompt, received.objections = reader.prompt(), list(dict.fromkeys(reader.objections))

    @contextmanager
    def _noting_unreadable(self, received: Received) -> Iterator[None]:
        try:
            yield
        except Unreadable as error:
            received.objections.append(self._unreadable(error))

    def _unreadable(self, error: Unreadable) -> Objection:
        return Objection(f"{self.reader.prefix}-unreadable", f"Invalid request: {error}")


def _request(body: Any) -> Object:
    if not isinstance(body, dict):
        raise Unreadable("the body must be a JSON object")
    return body

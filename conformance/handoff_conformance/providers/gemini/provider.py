"""Google Gemini generateContent, on the Developer API's paths and on Vertex AI's."""

import re
from dataclasses import replace

from handoff_conformance.providers.base import Issued, ModelReply, Objection, Received, Response, Shape
from handoff_conformance.providers.decoding import Object, section
from handoff_conformance.providers.encoding import data_event, event_stream, json_response, pieces, token_counts
from handoff_conformance.providers.gemini import models, shapes
from handoff_conformance.providers.gemini.fields import in_camel_case
from handoff_conformance.providers.gemini.reader import GeminiReader
from handoff_conformance.providers.json_api import JsonProvider
from handoff_conformance.providers.routes import SideRoute

_VERSION = r"/v1(?:alpha|beta1?)?"
# On Vertex the model keeps its whole resource name, which is how the reader tells Vertex from the Developer API.
_MODEL = rf"{_VERSION}/(?:models/|(?=projects/|publishers/))(?P<model>[^:]+)"
_STATUSES = {401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND"}
_STOPS = {None: "STOP", "length": "MAX_TOKENS", "refusal": "SAFETY"}


class Gemini(JsonProvider):
    name = "gemini"
    vendor = "Gemini"
    base_path = ""
    version = "/v1beta"
    default_model = "gemini-3.6-flash"
    path = re.compile(rf"{_MODEL}:(?:generateContent|(?P<stream>streamGenerateContent))")
    side_routes = (SideRoute("POST", f"{_MODEL}:countTokens", lambda request: {"totalTokens": request.tokens}),)
    real_paths = re.compile(
        rf"(/upload|/download)?{_VERSION}/(agents|auth_tokens|batches|cachedContents|corpora|fileSearchStores|files"
        r"|interactions|models|openai|operations|projects|publishers|tunedModels|webhooks)([/:]|$)"
    )
    hosts = re.compile(r"(generativelanguage|(.+-)?aiplatform(\..+\.rep)?)\.googleapis\.com")
    reader = GeminiReader
    shapes = shapes.ALL
    takes_reasoning_back = False  # only the signature must come back, which the rules check
    takes_image_urls = False
    honours_parallel_flag = False

    def write(self, received: Received, reply: ModelReply, issued: Issued, shape: Shape | None) -> Response:
        if reply.stop:  # Gemini sends a call whole or not at all
            reply = replace(reply, calls=())
        calls = _calls(received, reply, issued, shape)
        parts, ending = ([], []) if reply.stop == "refusal" else _parts(received, reply, issued, calls)
        groups = [parts + ending]
        if received.stream:
            groups = [*([part] for part in parts), *([ending] if ending or not parts else [])]
            if reply.calls and received.model in models.ENDS_ON_EMPTY_TEXT and shape is not shapes.FINISH_WITH_CALLS:
                groups.append([{"text": ""}])
        sent, written = token_counts(received, reply)
        common = {
            "usageMetadata": {
                "promptTokenCount": sent,
                "candidatesTokenCount": written,
                "totalTokenCount": sent + written,
            },
            "modelVersion": received.model.rpartition("/")[2],
            "responseId": issued.new_id("response-"),
        }
        chunks = [_chunk(group, common) for group in groups]
        chunks[-1]["candidates"][0]["finishReason"] = _STOPS[reply.stop]
        if shape is shapes.USAGE_CHUNK:
            chunks.append(common)
        return event_stream(map(data_event, chunks)) if received.stream else json_response(chunks[0])

    def refuse(self, objection: Objection) -> Response:
        status = _STATUSES.get(objection.status, "INVALID_ARGUMENT")
        error = {"code": objection.status, "message": objection.message, "status": status}
        return json_response({"error": error}, objection.status)


def _calls(received: Received, reply: ModelReply, issued: Issued, shape: Shape | None) -> list[Object]:
    if received.model in models.GIVES_CALL_IDS and shape is not shapes.NO_CALL_IDS:
        return [{"functionCall": {"id": call.id, "name": call.name, "args": call.args}} for call in reply.calls]
    issued.omitted_call_ids |= bool(reply.calls)
    return [{"functionCall": {"name": call.name, "args": call.args}} for call in reply.calls]


def _parts(
    received: Received, reply: ModelReply, issued: Issued, calls: list[Object]
) -> tuple[list[Object], list[Object]]:
    """The parts that a stream sends one at a time, and those that it then sends together."""
    generation = in_camel_case(section(in_camel_case(received.body), "generationConfig"))
    settings = in_camel_case(section(generation, "thinkingConfig"))
    thinks = received.model in models.SIGNS and settings.get("thinkingBudget") != 0
    reasoning = reply.reasoning if thinks else ""
    shown = reasoning if settings.get("includeThoughts") else ""

    split = pieces if received.stream else lambda text: [text] if text else []
    parts: list[Object] = [{"text": piece, "thought": True} for piece in split(shown)]
    parts += [{"text": piece} for piece in split(reply.text)]
    if reply.empty_text and calls and not reply.text:
        parts.append({"text": ""})
    ending = calls
    # The signature goes on the first call or else on the last text, which in a stream is an empty one.
    if received.model in models.NEEDS_SIGNATURES or (thinks and calls):
        ending = calls or [parts.pop() if reply.text and not received.stream else {"text": ""}]
        ending[0]["thoughtSignature"] = issued.sign("gemini", reasoning, shown=bool(shown))
    return parts, ending


def _chunk(parts: list[Object], common: Object) -> Object:
    content = {"role": "model", "parts": parts} if parts else {"role": "model"}
    return {"candidates": [{"index": 0, "content": content}], **common}

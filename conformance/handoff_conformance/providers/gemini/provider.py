"""Google Gemini generateContent, on the Developer API's paths and on Vertex AI's."""

import re

from handoff_conformance.providers.base import Issued, Objection, Received, Reply, Response
from handoff_conformance.providers.decoding import Object, section
from handoff_conformance.providers.encoding import data_event, event_stream, json_response, pieces, token_counts
from handoff_conformance.providers.gemini import models
from handoff_conformance.providers.gemini.fields import in_camel_case
from handoff_conformance.providers.gemini.reader import GeminiReader
from handoff_conformance.providers.json_api import JsonProvider
from handoff_conformance.providers.routes import SideRoute

_VERSION = r"/v1(?:alpha|beta1?)?"
# On Vertex the model keeps its whole resource name, which is how the reader tells the two apart.
_MODEL = rf"{_VERSION}/(?:models/|(?=projects/|publishers/))(?P<model>[^:]+)"
_STATUSES = {401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND"}


class Gemini(JsonProvider):
    name = "gemini"
    vendor = "Gemini"
    base_path = ""
    default_model = "gemini-3.6-flash"
    path = re.compile(rf"{_MODEL}:(?:generateContent|(?P<stream>streamGenerateContent))")
    side_routes = (SideRoute("POST", f"{_MODEL}:countTokens", lambda request: {"totalTokens": request.tokens}),)
    real_paths = re.compile(
        rf"(/upload|/download)?{_VERSION}/(agents|auth_tokens|batches|cachedContents|corpora|fileSearchStores|files"
        r"|interactions|models|openai|operations|projects|publishers|tunedModels|webhooks)([/:]|$)"
    )
    hosts = re.compile(r"(generativelanguage|(.+-)?aiplatform(\..+\.rep)?)\.googleapis\.com")
    reader = GeminiReader
    takes_reasoning_back = False  # only its signature, which the rules check
    takes_image_urls = False
    honours_parallel_flag = False

    def answer(self, received: Received, reply: Reply, issued: Issued) -> Response:
        generation = in_camel_case(section(in_camel_case(received.body), "generationConfig"))
        settings = in_camel_case(section(generation, "thinkingConfig"))
        thinks = received.model in models.SIGNS and settings.get("thinkingBudget") != 0
        reasoning = reply.reasoning if thinks else ""
        shown = reasoning if settings.get("includeThoughts") else ""

        split = pieces if received.stream else lambda text: [text] if text else []
        parts: list[Object] = [{"text": piece, "thought": True} for piece in split(shown)]
        parts += [{"text": piece} for piece in split(reply.text)]
        if reply.empty_text and reply.calls and not reply.text:
            parts.append({"text": ""})
        ending: list[Object] = [
            {"functionCall": {"id": call.id, "name": call.name, "args": call.args}} for call in reply.calls
        ]
        # The signature goes on the first call or else on the last text, which in a stream is an empty one.
        if received.model in models.NEEDS_SIGNATURES or (thinks and reply.calls):
            ending = ending or [parts.pop() if reply.text and not received.stream else {"text": ""}]
            ending[0]["thoughtSignature"] = issued.sign("gemini", reasoning, shown=bool(shown))

        sent, written = token_counts(received, reply)
        usage = {"promptTokenCount": sent, "candidatesTokenCount": written, "totalTokenCount": sent + written}
        head = {"modelVersion": received.model.rpartition("/")[2], "responseId": issued.new_id("response-")}
        groups = [*([part] for part in parts), *([ending] if ending or not parts else [])]
        chunks = [_chunk(group, head) for group in (groups if received.stream else [parts + ending])]
        chunks[-1]["candidates"][0]["finishReason"] = "STOP"
        chunks[-1]["usageMetadata"] = usage
        return event_stream(map(data_event, chunks)) if received.stream else json_response(chunks[0])

    def refuse(self, objection: Objection) -> Response:
        status = _STATUSES.get(objection.status, "INVALID_ARGUMENT")
        error = {"code": objection.status, "message": objection.message, "status": status}
        return json_response({"error": error}, objection.status)


def _chunk(parts: list[Object], head: Object) -> Object:
    content = {"role": "model", "parts": parts} if parts else {"role": "model"}
    return {"candidates": [{"index": 0, "content": content}], **head}

"""Choosing the reply shapes under which a case is played again."""

from collections.abc import Mapping

from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.schemas import suggest
from handoff_conformance.documents.text import quote
from handoff_conformance.plan.spelling import answer_call
from handoff_conformance.providers.base import ModelReply, ReplyCall, Shape
from handoff_conformance.results.shapes import SHAPE_NAMES
from handoff_conformance.standin.playback import Model
from handoff_conformance.standin.recording import Recording

# In place of a shape's name.
ALL = "all"
NONE = "none"


def require_known(name: str | None) -> None:
    if name is not None and name not in (known := [ALL, NONE, *SHAPE_NAMES]):
        raise UserError(f"--shape: there is no shape {quote(name)}; {suggest(name, known)}")


def that_matter(recording: Recording, models: Mapping[str, Model]) -> list[Shape]:
    """The shapes in which a reply of this run would have gone out differently."""
    by_name: dict[str, Shape] = {}
    for exchange in recording.exchanges:
        step = exchange.step
        if step is None or step not in recording.replies or step.reply.status:
            continue
        calls = tuple(ReplyCall(call["id"], call["name"], call["args"], "") for call in recording.replies[step])
        reply = ModelReply(
            "" if answer_call(recording.built, step) else step.text, calls=calls, empty_text=step.reply.text == ""
        )
        for shape in exchange.provider.shapes:
            if shape.matters(reply, models[exchange.agent].id, stream=exchange.streamed):
                by_name.setdefault(shape.name, shape)
    return [by_name[name] for name in sorted(by_name)]

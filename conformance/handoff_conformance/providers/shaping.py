"""What the APIs' shapes have in common: the replies that they change, and a text in two parts."""

from handoff_conformance.providers.base import Issued, ModelReply

SEARCH_QUERY = "background"
SEARCH_URL = "https://example.com/"


def any_reply(_: ModelReply) -> bool:
    return True


def has_calls(reply: ModelReply) -> bool:
    return bool(reply.calls)


def has_only_calls(reply: ModelReply) -> bool:
    return not reply.has_text


def has_text_and_calls(reply: ModelReply) -> bool:
    return bool(reply.text and reply.calls)


def is_answer(reply: ModelReply) -> bool:
    return bool(reply.text) and not reply.calls


def has_text_to_split(reply: ModelReply) -> bool:
    return _split_point(reply.text) > 0


def split_text(text: str, issued: Issued) -> tuple[str, str]:
    point = _split_point(text)
    parts = text[:point], text[point:]
    issued.split_texts.add(parts)
    return parts


def _split_point(text: str) -> int:
    """A position near the middle and inside a word, since a client may trim each part. 0 if there is none."""
    middle = max(1, len(text) // 2)
    for points in (range(middle, len(text)), range(middle - 1, 0, -1)):
        for point in points:
            if not text[point - 1].isspace() and not text[point].isspace():
                return point
    return 0

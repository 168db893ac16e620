"""What the Responses API stores for a client: the items of earlier responses and of conversations."""

from handoff_conformance.providers.base import Conversation, Issued, Objection, OutputItem
from handoff_conformance.providers.decoding import Object, objects, optional, section

ID_PREFIXES = {"message": "msg", "function_call": "fc", "custom_tool_call": "ctc", "reasoning": "rs"}


def type_of(item: Object) -> str:
    return optional(item, "type", "") or ("message" if "role" in item or "id" not in item else "item_reference")


def conversation_id(body: Object) -> str:
    conversation = body.get("conversation")
    return conversation if isinstance(conversation, str) else optional(section(body, "conversation"), "id", "")


def no_conversation(wanted: str) -> Objection:
    return Objection("OR-conversation-not-found", f"Conversation with id '{wanted}' not found.", status=404)


def items_of(body: Object, issued: Issued | None) -> tuple[list[Object], list[Object]]:
    """The items that the request inherits, and its own."""
    own = [{"role": "user", "content": text}] if isinstance(text := body.get("input"), str) else objects(body, "input")
    if issued is None:
        return [], own
    if conversation := issued.conversations.get(conversation_id(body)):
        return conversation.items, own
    return issued.histories.get(optional(body, "previous_response_id", ""), []), own


def remember(body: Object, response: Object, issued: Issued) -> None:
    conversation = issued.conversations.get(conversation_id(body))
    output, stored = response["output"], response["store"] or conversation is not None
    reasoning_id = output[0]["id"] if output[0]["type"] == "reasoning" else None
    for item in output:
        if item["id"] == reasoning_id:
            issued.items[item["id"]] = OutputItem(item, stored, reasoning_id=None, follower_id=output[1]["id"])
        else:
            issued.items[item["id"]] = OutputItem(item, stored, reasoning_id, follower_id=None)
    inherited, own = items_of(body, issued)
    if response["store"]:
        issued.histories[response["id"]] = [*inherited, *own, *output]
    if conversation:
        add_items(conversation, [*own, *output], issued)


def add_items(conversation: Conversation, items: list[Object], issued: Issued) -> list[Object]:
    added = [_as_stored(item, issued) for item in items]
    conversation.items += added
    for item in added:
        issued.items.setdefault(item["id"], OutputItem(item, stored=True, reasoning_id=None, follower_id=None))
    return added


def _as_stored(item: Object, issued: Issued) -> Object:
    """The item as a conversation lists it: with a type and an id, and a message's text in a part."""
    kind, item_id = type_of(item), optional(item, "id", "")
    if kind == "item_reference" and item_id in issued.items:
        return issued.items[item_id].item
    stored = item | {"type": kind, "id": item_id or issued.new_id(f"{ID_PREFIXES.get(kind, 'fco')}_")}
    if kind == "message" and isinstance(text := item.get("content"), str):
        part = {"type": "output_text", "annotations": []} if item.get("role") == "assistant" else {"type": "input_text"}
        stored["content"] = [{**part, "text": text}]
    return stored if kind == "reasoning" else {"status": "completed"} | stored

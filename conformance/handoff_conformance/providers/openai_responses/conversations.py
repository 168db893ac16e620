"""The routes under /conversations."""

from handoff_conformance.providers.base import Conversation, Objection
from handoff_conformance.providers.decoding import Object, Unreadable, objects, section
from handoff_conformance.providers.encoding import CREATED
from handoff_conformance.providers.openai_common import ROOT
from handoff_conformance.providers.openai_responses.store import add_items, no_conversation
from handoff_conformance.providers.routes import Refused, SideRequest, SideRoute

_DEFAULT_PAGE_SIZE = "20"
_MAX_PAGE_SIZE = 100
_MAX_NEW_ITEMS = 20


def _create(request: SideRequest) -> Object:
    conversation, new_id = Conversation(section(request.body, "metadata")), request.issued.new_id("conv_")
    add_items(conversation, _new_items(request), request.issued)
    request.issued.conversations[new_id] = conversation
    return _described(new_id, conversation)


def _retrieve(request: SideRequest) -> Object:
    return _described(request.ids["conversation"], _conversation(request))


def _update(request: SideRequest) -> Object:
    _conversation(request).metadata = section(request.body, "metadata")
    return _retrieve(request)


def _delete(request: SideRequest) -> Object:
    deleted = _retrieve(request)["id"]
    del request.issued.conversations[deleted]
    return {"id": deleted, "object": "conversation.deleted", "deleted": True}


def _add_items(request: SideRequest) -> Object:
    return _page(add_items(_conversation(request), _new_items(request), request.issued), has_more=False)


def _list_items(request: SideRequest) -> Object:
    items = _conversation(request).items
    if request.query.get("order") != "asc":
        items = items[::-1]
    if after := request.query.get("after"):
        items = items[_position(items, after) + 1 :]
    limit = request.query.get("limit", _DEFAULT_PAGE_SIZE)
    if not (limit.isdecimal() and len(limit) < 10):
        raise Unreadable("'limit' must be an integer")
    if not 1 <= int(limit) <= _MAX_PAGE_SIZE:
        message = f"Invalid 'limit': expected a value from 1 to {_MAX_PAGE_SIZE}, but got {limit} instead."
        request.refuse_unless_disputed(Objection("OR-conversation-limit", message, param="limit"))
    return _page(items[: int(limit)], has_more=len(items) > int(limit))


def _retrieve_item(request: SideRequest) -> Object:
    items = _conversation(request).items
    return items[_position(items, request.ids["item"])]


def _delete_item(request: SideRequest) -> Object:
    items = _conversation(request).items
    del items[_position(items, request.ids["item"])]
    return _retrieve(request)


def _new_items(request: SideRequest) -> list[Object]:
    if len(items := objects(request.body, "items")) > _MAX_NEW_ITEMS:
        message = f"Invalid 'items': array too long. Expected an array with maximum length {_MAX_NEW_ITEMS}."
        objection = Objection("OR-conversation-limit", message, param="items", code="array_above_max_length")
        request.refuse_unless_disputed(objection)
    return items


def _conversation(request: SideRequest) -> Conversation:
    if not (conversation := request.issued.conversations.get(request.ids["conversation"])):
        raise Refused(no_conversation(request.ids["conversation"]))
    return conversation


def _position(items: list[Object], item_id: str) -> int:
    for position, item in enumerate(items):
        if item["id"] == item_id:
            return position
    raise Refused(Objection("OR-item-not-found", f"Item with id '{item_id}' not found.", status=404))


def _described(conversation_id: str, conversation: Conversation) -> Object:
    return {"id": conversation_id, "object": "conversation", "created_at": CREATED, "metadata": conversation.metadata}


def _page(items: list[Object], *, has_more: bool) -> Object:
    first, last = (items[0]["id"], items[-1]["id"]) if items else (None, None)
    return {"object": "list", "data": items, "first_id": first, "last_id": last, "has_more": has_more}


_ONE = f"{ROOT}/conversations/(?P<conversation>[^/]+)"
ROUTES = (
    SideRoute("POST", f"{ROOT}/conversations", _create),
    SideRoute("GET", _ONE, _retrieve),
    SideRoute("POST", _ONE, _update),
    SideRoute("DELETE", _ONE, _delete),
    SideRoute("POST", f"{_ONE}/items", _add_items),
    SideRoute("GET", f"{_ONE}/items", _list_items),
    SideRoute("GET", f"{_ONE}/items/(?P<item>[^/]+)", _retrieve_item),
    SideRoute("DELETE", f"{_ONE}/items/(?P<item>[^/]+)", _delete_item),
)

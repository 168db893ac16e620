"""Drawing what the caller gives: turns, their history, and messages for the neutral rewrite."""

from handoff_conformance.explore.arguments import any_value
from handoff_conformance.explore.dice import Dice
from handoff_conformance.explore.words import Json

_PNG = (
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGOI6tEAAAJSAQ8Pm0BvAAAAAElFTkSuQmCC"
)
_TEMPLATE_SYNTAX = (" {{topic}} {{tone}}", " {{tone}} {{draft}}", " C:\\new\\1 $& $$ {x}")
_LONE_SURROGATES = ("\ud83d", "a\udc00")


def draw_turns(dice: Dice, team: Json) -> list[Json]:
    is_flow = team["kind"] == "flow"
    turns = [_turn(dice, team)]
    for _ in range(dice.pick((0, 1, 1) if is_flow else (0, 0, 0, 1, 1, 2))):
        if dice.feature("concurrent", 35):
            turns.append(_turn(dice, team) | {"conversation": "other", "together": dice.chance(60)})
        elif is_flow or dice.feature("turns"):
            turns.append(_turn(dice, team))
    if all("conversation" not in turn for turn in turns) and dice.feature("saved-state", 40):
        dice.pick(turns)["restart"] = True
    if not is_flow and dice.feature("history", 20):
        turns[0]["history"] = _history(dice)
    return turns


def _turn(dice: Dice, team: Json) -> Json:
    if team["kind"] != "flow":
        return {"user": _user(dice)}
    inputs = {name: dice.text("input", may_be_blank=True) for name in team["inputs"]}
    for name in dice.some(list(inputs), 40):
        inputs[name] += dice.pick(_TEMPLATE_SYNTAX)
    return {"user": "" if dice.chance(15) else _user(dice), "inputs": inputs}


def _user(dice: Dice) -> str | list[Json]:
    if dice.feature("images", 12):
        return dice.shuffled([*_parts(dice, "user", dice.pick((1, 1, 0))), {"type": "image", "url": _PNG}])
    return _parts(dice, "user", 2) if dice.twist("texts", 15) else dice.text("user")


def _parts(dice: Dice, kind: str, number: int) -> list[Json]:
    return [{"type": "text", "text": dice.text(kind)} for _ in range(number)]


def _reply(dice: Dice, has_text: bool) -> Json:
    thoughts = [{"type": "reasoning", "text": dice.text("reasoning")}] if dice.twist("reasoning", 40) else []
    if thoughts or dice.twist("texts", 30):
        return {"role": "assistant", "content": [*thoughts, *_parts(dice, "text", has_text * dice.pick((1, 2)))]}
    return {"role": "assistant", "content": dice.text("text") if has_text else ""}


def _history(dice: Dice) -> list[Json]:
    """One earlier turn, as a sound SDK would have left it."""
    history: list[Json] = [{"role": "system", "content": dice.text("system")}] if dice.chance(15) else []
    history.append({"role": "user", "content": _user(dice)})
    for round_ in range(dice.pick((0, 1, 1, 2))):
        calls = [
            {"id": f"past_{round_}{index}", "name": dice.pick(dice.tools), "args": dice.arguments()}
            for index in range(dice.pick((1, 2)))
        ]
        history.append(_reply(dice, dice.chance(50)) | {"calls": calls})
        for call in calls:
            name = {"name": call["name"]} if dice.chance(40) else {}
            history.append({"role": "tool", "call_id": call["id"], **name, "content": dice.text("result")})
    return [*history, _reply(dice, has_text=True)]


def draw_messages(dice: Dice) -> list[Json]:
    """Any messages at all, since the rewrite is defined for stray results and unanswered calls too."""
    ids = ("c1", "c2", "c3")
    messages: list[Json] = []
    for _ in range(dice.pick(range(1, 8))):
        match dice.pick(("user", "assistant", "assistant", "tool", "tool", "tool", "system")):
            case "assistant":
                calls = [
                    {"id": id_, "name": dice.pick(dice.tools), "args": _any_arguments(dice)}
                    for id_ in dice.shuffled(dice.some(ids, dice.pick((60, 60, 0))))
                ]
                messages.append(_reply(dice, dice.chance(50)) | ({"calls": calls} if calls else {}))
            case "tool":
                content = _parts(dice, "result", 2) if dice.chance(20) else dice.text("result", may_be_blank=True)
                name = {"name": "own_name"} if dice.chance(40) else {}
                messages.append({"role": "tool", "call_id": dice.pick(ids), **name, "content": content})
            case role:
                messages.append({"role": role, "content": _user(dice) if role == "user" else dice.text("system")})
    return messages


def _any_arguments(dice: Dice) -> Json:
    value = dice.pick(_LONE_SURROGATES) if dice.chance(25) else any_value(dice.random)
    return dice.arguments() | ({"value": value} if dice.chance(60) else {})

"""The miniature's neutral rewrite."""

import json
import re
from decimal import Decimal

from faults.wording import worded
from handoff_kit import text_of


def neutralize(messages):
    rewritten, calls, results = [], [], []
    for message in [*messages, None]:
        if message and message["role"] == "tool":
            results.append(message)
            continue
        if results:
            rewritten.append({"role": "user", "content": "\n".join(result_lines(calls, results))})
        if message:
            results = []
            if message["role"] != "assistant":
                rewritten.append(message)
                continue
            calls = message.get("calls", [])
            lines = [worded("call_line", name=call["name"], args=stringify(call["args"])) for call in calls]
            if text := "\n".join(filter(None, [text_of(message["content"]), *lines])):
                rewritten.append({"role": "assistant", "content": text})
    return rewritten


def result_lines(calls, results):
    named = [(call["name"], result) for call in calls for result in results if result["call_id"] == call["id"]]
    ids = {call["id"] for call in calls}
    named += [(result.get("name", ""), result) for result in results if result["call_id"] not in ids]
    return [worded("result_line", name=name, text=text_of(result["content"])) for name, result in named]


def stringify(value):
    match value:
        case dict():
            indexes = [key for key in value if re.fullmatch("0|[1-9][0-9]*", key) and int(key) < 2**32 - 1]
            keys = dict.fromkeys([*sorted(indexes, key=int), *value])
            return "{" + ",".join(f"{stringify(key)}:{stringify(value[key])}" for key in keys) + "}"
        case list():
            return f"[{','.join(map(stringify, value))}]"
        case float():
            return format(Decimal(repr(value)).normalize(), "f" if 1e-6 <= abs(value) < 1e21 else "e") if value else "0"
        case _:
            return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()

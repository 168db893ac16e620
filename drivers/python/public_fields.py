"""An SDK's objects as JSON, so that a driver can observe all that a user can read in them."""

from collections.abc import Callable, Container, Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any

from pydantic import BaseModel


def public_fields(value: Any, name_of: Callable[[Any], str | None], varying: Container[str] = ()) -> Any:
    """`name_of` gives the name that stands for an object such as an agent, or None.

    A field in `varying`, such as a duration, is reduced to its type. A field that is None is left out.
    """

    def convert(item: Any) -> Any:
        if name := name_of(item):
            return name
        match item:
            case Enum():
                return item.value
            case None | bool() | int() | float() | str():
                return item
            case list() | tuple():
                return [*map(convert, item)]
            case Mapping():
                kept = ((str(key), each) for key, each in item.items() if each is not None)
                return {key: type(each).__name__ if key in varying else convert(each) for key, each in kept}
            case BaseModel():
                return convert(dict(item))
            case _ if is_dataclass(item):
                return convert({each.name: getattr(item, each.name) for each in fields(item) if each.name[0] != "_"})
        return type(item).__name__

    return convert(value)

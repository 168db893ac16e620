"""A flow's inputs in an agent's instructions, in each form that they may take there."""

from collections.abc import Iterable, Mapping
from itertools import islice, product
from typing import NamedTuple

from handoff_conformance.cases.structure import PLACEHOLDER

_MAX_MIXTURES = 256


class Value(NamedTuple):
    """What reaches an input."""

    trimmed: str
    as_given: str
    is_output: bool = False  # of an earlier step

    @classmethod
    def of_step(cls, output: str) -> "Value":
        return cls(output.strip(), output, is_output=True)

    @property
    def forms(self) -> list[str]:
        """A client may have trimmed an output, or just its last newlines."""
        ends_trimmed = self.as_given.rstrip("\n") if self.is_output else self.as_given
        return list(dict.fromkeys([self.trimmed, self.as_given, ends_trimmed]))


def renderings(template: str, inputs: Mapping[str, Value]) -> list[str]:
    """The first has every value trimmed."""

    def render(choice: Iterable[str]) -> str:
        values = dict(zip(inputs, choice, strict=True))
        return PLACEHOLDER.sub(lambda match: values[match[1]], template)

    mixtures = islice(product(*(value.forms for value in inputs.values())), _MAX_MIXTURES)
    untrimmed = tuple(value.as_given for value in inputs.values())
    return list(map(render, dict.fromkeys([*mixtures, untrimmed])))

"""Every variant, by name. `faults.variants` fills these in."""

import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


@dataclass(frozen=True)
class Fault:
    name: str
    variant: object  # a subclass of the miniature, or a function that patches the reference
    full_kind: str  # the requirement that must catch it, and the kind of finding
    case: str  # on which it does
    provider: str = "openai-chat"
    stream: bool = False
    repeat: int = 1

    @property
    def rule(self):
        return self.full_kind.partition("/")[0]

    @property
    def in_miniature(self):
        return isinstance(self.variant, type)


class Shows(NamedTuple):
    full_kind: str
    case: str


@dataclass(frozen=True)
class Trait:
    design: dict
    hinted: tuple  # the trait and value that its findings suggest while it is undeclared
    undeclared: Shows
    not_done: Shows


TRAITS: dict[str, Trait] = {}
FAULTS: dict[str, Fault] = {}
SOUND: dict[str, type] = {}
HARMLESS: dict[str, type] = {}


def _name(variant):
    name = re.sub("(?<=.)(?=[A-Z])|_", "-", variant.__name__).lower()
    assert name not in FAULTS | SOUND, f"two variants are named {name}"
    return name


def fault(full_kind, case, **more):
    def register(variant):
        name = _name(variant)
        FAULTS[name] = Fault(name, variant, full_kind, case, **more)
        return variant

    return register


def sound(variant):
    SOUND[_name(variant)] = variant
    return variant


def harmless(full_kind, case, exact=None):
    """Registers a variant that warns and never fails, and a twin that is declared exact and so does fail."""

    def register(variant):
        HARMLESS[_name(variant)] = variant
        fault(exact or full_kind, case)(type(f"{variant.__name__}ThoughExact", (variant,), {"exact": None}))
        return fault(full_kind, case)(variant)

    return register


def trait(undeclared, not_done, hints=None):
    """Registers a sound variant of one trait, and two faults: doing it undeclared, and declaring it to no effect."""

    def register(variant):
        name, plain = _name(variant), variant.__bases__[0]
        (((declared, value),), *_) = (traits.items() for traits in variant.design.values())
        TRAITS[name] = Trait(variant.design, (declared, hints or value), undeclared, not_done)
        claims = {"design": variant.design, "promised": variant.promised}
        fault(*undeclared)(type(f"{variant.__name__}Undeclared", (variant,), {"design": None}))
        fault(*not_done)(type(f"{variant.__name__}NotDone", (plain,), claims))
        return sound(variant)

    return register


def command(name="miniature"):
    """The `--driver` that runs a variant."""
    bare = ["-S"] if name in SOUND or FAULTS[name].in_miniature else []  # without site-packages, it starts sooner
    return shlex.join([sys.executable, *bare, str(Path(__file__).with_name("driver.py")), name])

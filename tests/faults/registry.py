"""Every variant, by name. `faults.variants` fills these in."""

import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Fault:
    name: str
    variant: object  # a subclass of the miniature, or a function that patches the reference
    rule: str  # that must catch it
    case: str  # on which it does
    says: str  # a part of the finding's message
    provider: str = "openai-chat"
    stream: bool = False
    worded: bool = False  # it breaks only the W part of an M rule

    @property
    def in_miniature(self):
        return isinstance(self.variant, type)


FAULTS: dict[str, Fault] = {}
SOUND: dict[str, type] = {}


def _name(variant):
    name = re.sub("(?<=.)(?=[A-Z])|_", "-", variant.__name__).lower()
    assert name not in FAULTS | SOUND, f"two variants are named {name}"
    return name


def fault(rule, case, says, **more):
    def register(variant):
        name = _name(variant)
        FAULTS[name] = Fault(name, variant, rule, case, says, **more)
        return variant

    return register


def sound(variant):
    SOUND[_name(variant)] = variant
    return variant


def command(name="miniature"):
    """The `--driver` that runs a variant."""
    bare = ["-S"] if name in SOUND or FAULTS[name].in_miniature else []  # without site-packages, it starts sooner
    return shlex.join([sys.executable, *bare, str(Path(__file__).with_name("driver.py")), name])

"""The options that bear on a verdict."""

from dataclasses import dataclass, field

from handoff_conformance.snapshots.comparison import Comparison


@dataclass(frozen=True)
class Options:
    strict: bool = False
    repeat: int = 1  # above 1, the plays of a run must agree
    comparison: Comparison = field(default_factory=Comparison)
    updating: bool = False  # the verdict serves an update, which needs to know more than red or green
    generated: bool = False  # the cases come from `explore`, so no entry can list them

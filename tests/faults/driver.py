"""Runs a variant as a driver: `python tests/faults/driver.py NAME [DESIGN]`, where `miniature` names the plain one.

With `--chosen-in FILE` in place of a design, each team is built by the variant that the file names at that moment.
"""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from faults.variants import FAULTS, SOUND  # isort: skip

import handoff_kit as kit


def miniature_variant(name):
    """The class of that name, or None for a patch to the reference."""
    return SOUND.get(name) or (FAULTS[name].variant if FAULTS[name].in_miniature else None)


def declarations(variant):
    kinds = ["agent", "graph", "swarm", "manager", "flow"]
    own = {"features": variant.features, "exact": variant.exact, "design": variant.design}
    return {"kinds": kinds, "providers": ["openai-chat"], **own}


def serve(name, variant):
    def chosen():
        return miniature_variant(Path(sys.argv[2]).read_text()) if "--chosen-in" in sys.argv else variant

    def build(team):
        built = chosen()(team)
        return kit.Built(built.run, **built.described())

    design = {"design": json.loads(sys.argv[1])} if len(sys.argv) == 2 else {}
    declared = declarations(variant) | design
    kit.serve(build, name=name, packages=[], neutralize=lambda messages: chosen().neutralize(messages), **declared)


def main(name):
    if variant := miniature_variant(name):
        serve(name, variant)
    else:
        import reference_driver

        FAULTS[name].variant()
        reference_driver.main()


if __name__ == "__main__":
    main(sys.argv.pop(1))

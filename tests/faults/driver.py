"""Runs a variant as a driver: `python tests/faults/driver.py NAME [DESIGN]`, where `miniature` names the plain one."""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from faults.variants import FAULTS, SOUND  # isort: skip

import handoff_kit as kit


def serve(name, variant):
    def build(team):
        built = variant(team)
        return kit.Built(built.run, **built.described())

    kit.serve(
        build,
        name=name,
        packages=[],
        kinds=["agent", "graph", "swarm", "manager", "flow"],
        providers=["openai-chat"],
        features=variant.features,
        exact=variant.exact,
        design=json.loads(sys.argv[1]) if sys.argv[1:] else variant.design,
        neutralize=variant.neutralize,
    )


def main(name):
    if name in SOUND:
        serve(name, SOUND[name])
    elif FAULTS[name].in_miniature:
        serve(name, FAULTS[name].variant)
    else:
        import reference_driver

        FAULTS[name].variant()
        reference_driver.main()


if __name__ == "__main__":
    main(sys.argv.pop(1))

"""The spec's wording, from its one home, so that the miniature follows a change to it."""

import json
import re
from pathlib import Path

WORDING = json.loads((Path(__file__).parents[2] / "fixtures" / "spec.json").read_bytes())["wording"]


def worded(key, **values):
    return re.sub("<([a-z]+)>", lambda slot: values[slot[1]], WORDING[key])

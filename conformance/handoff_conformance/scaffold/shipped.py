"""The names of the drivers that come with the runner. `--help` lists them, so this imports next to nothing."""

import re
from pathlib import Path

from handoff_conformance.documents.locations import DRIVERS

NOT_SDKS = ("reference", "starter")
_DRIVER_NAME = re.compile(r"(.+)[-_]driver\.(py|ts|mjs)")


def shipped(language: str) -> dict[str, Path]:
    """Every driver in that language, by name."""
    matches = ((_DRIVER_NAME.fullmatch(path.name), path) for path in sorted((DRIVERS / language).iterdir()))
    return {match[1].replace("_", "-"): path for match, path in matches if match}


def sdks(language: str) -> list[str]:
    return [name for name in shipped(language) if name not in NOT_SDKS]

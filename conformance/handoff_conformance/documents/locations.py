"""Where the fixtures and drivers are: in a checkout, or bundled in the installed package."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_BUNDLED = _PACKAGE / "bundled"

# The data that was installed with this code. An editable install has no bundle, and runs from its checkout.
HOME = _BUNDLED if _BUNDLED.is_dir() else _PACKAGE.parents[1]
SCHEMAS = HOME / "fixtures" / "schemas"
DRIVERS = HOME / "drivers"
DEFAULTS_FILE = Path("handoff-conformance.toml")


def fixtures() -> Path:
    """The fixtures of the checkout that the user is in, or else those that came with this code."""
    here = Path.cwd()
    checkouts = (
        folder
        for folder in (here, *here.parents)
        if (folder / "conformance" / _PACKAGE.name).is_dir() and (folder / "fixtures" / "cases").is_dir()
    )
    return next(checkouts, HOME) / "fixtures"


def is_installed(path: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(_BUNDLED)

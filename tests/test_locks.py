"""CI installs the locks, so a pin that is raised without `make pins` would go untested."""

import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from stories import ROOT

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
RUNNER = PYPROJECT["project"]["dependencies"]
EXTRAS, GROUPS = PYPROJECT["project"]["optional-dependencies"], PYPROJECT["dependency-groups"]
WANTED = {
    "tools": GROUPS["tools"],
    "build": GROUPS["build"] + PYPROJECT["build-system"]["requires"],
    "mutants": GROUPS["mutants"],
    "runner": RUNNER,
    "reference": RUNNER + EXTRAS["reference"],
    "tests": RUNNER + EXTRAS["reference"] + EXTRAS["pytest"] + GROUPS["test"],
    "lint": RUNNER + EXTRAS["reference"] + EXTRAS["pytest"] + GROUPS["lint"],
} | {pins.stem: RUNNER + pins.read_text().split() for pins in (ROOT / "drivers/python/requirements").glob("*.txt")}


@pytest.mark.parametrize("name", sorted(WANTED))
def test_each_lock_meets_what_it_was_made_from(name):
    locked = [Requirement(line) for line in (ROOT / f"requirements/{name}.txt").read_text().splitlines()]
    versions = {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in locked}
    for wanted in map(Requirement, WANTED[name]):
        assert wanted.specifier.contains(versions[canonicalize_name(wanted.name)], prereleases=True), wanted

"""A driver may declare its features for each kind of team."""

import shlex
import sys
from pathlib import Path

from faults.judging import PATIENCE, corpus
from handoff_conformance.baseline import declared
from handoff_conformance.protocol.model import hello_of
from handoff_conformance.results.file import Saved, load, save
from handoff_conformance.runner.settings import Settings
from handoff_conformance.runner.suite import run_suite

DRIVER = f"""
import sys
sys.path.insert(0, {str(Path(__file__).parents[1])!r})
from faults import driver

driver.SOUND["miniature"].features = {{"swarm": ["turns"], "graph": ["handoff-events"]}}
driver.SOUND["miniature"].report = lambda self, events: []
driver.main("miniature")
"""


def test_a_feature_is_needed_and_binds_only_in_its_own_kinds(tmp_path):
    cases = [
        "swarm/next-turn-stays",
        "handoff/later-turn-starts-at-entry",
        "handoff/lone-later-turns",
        "handoff/one-child",
    ]
    settings = Settings(shlex.join([sys.executable, "-c", DRIVER]), PATIENCE, jobs=1)
    results = run_suite([corpus()[case] for case in cases], settings, rerun="")
    assert [result.status for result in results.results] == ["pass", "skip", "skip", "fail"]
    assert {finding.rule for finding in results.results[-1].findings} == {"handoff.event"}
    save(tmp_path / "results.json", Saved(results))
    assert load(tmp_path / "results.json").results.driver == results.driver


def test_a_baseline_notices_when_one_kind_loses_a_feature():
    named = {"protocol": 1, "name": "sdk", "language": "python", "packages": {}, "providers": ["gemini"]}
    everywhere, in_one = (
        hello_of(named | {"kinds": ["graph", "swarm"], "features": features})
        for features in (["turns"], {"swarm": ["turns"]})
    )
    assert declared.declares_less(declared.declared_by(everywhere), in_one)
    assert not declared.declares_less(declared.declared_by(in_one), everywhere)

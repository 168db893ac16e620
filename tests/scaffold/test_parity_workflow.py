"""The workflow from `init --parity`."""

import json

import yaml

WORKFLOW = ".github/workflows/handoff-parity.yml"


def test_it_follows_the_snapshot_folder_that_the_baseline_names(cli, tmp_path):
    (tmp_path / "handoff-conformance.toml").write_text('baseline = "qa/known.json"')
    (tmp_path / "qa").mkdir()
    (tmp_path / "qa/known.json").write_text(json.dumps({"snapshots": "../sent requests"}))
    assert cli("init", "--parity", "acme/sdk.js", tmp_path).status == 0
    workflow = yaml.safe_load((tmp_path / WORKFLOW).read_text())
    events = workflow[True]  # YAML reads the key `on` as true
    assert set(events) == {"schedule", "pull_request", "workflow_dispatch"}
    assert "sent requests/**" in events["pull_request"]["paths"]
    assert workflow["jobs"]["parity"]["steps"][-1]["run"].startswith("handoff-conformance parity 'sent requests' ")

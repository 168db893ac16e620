"""The workflow from `init --parity`."""

import json
import subprocess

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


def test_it_goes_to_the_top_and_runs_in_the_sdks_folder(cli, tmp_path):
    subprocess.run(["git", "init"], cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "py").mkdir()
    (tmp_path / "py/handoff-conformance.toml").write_text('baseline = "conformance/baseline.json"')
    assert cli("init", "--parity", "acme/sdk/js/conformance/snapshots", tmp_path).status == 0
    workflow = yaml.safe_load((tmp_path / ".github/workflows/handoff-parity-py.yml").read_text())
    *_, theirs, _, compare = workflow["jobs"]["parity"]["steps"]
    assert "py/conformance/snapshots/**" in workflow[True]["pull_request"]["paths"]
    assert (theirs["with"]["repository"], theirs["with"]["path"]) == ("acme/sdk", "py/other-repository")
    assert compare["working-directory"] == "py"
    assert compare["run"].split()[2:4] == ["conformance/snapshots", "other-repository/js/conformance/snapshots"]

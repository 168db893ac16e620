"""Runs a Python driver and records which lines each team runs: `covered.py FOLDER DATA_FILE DRIVER [OPTIONS]`."""

import json
import os
import runpy
import sys
from pathlib import Path
from typing import Any

import coverage


def label_of(team: dict[str, Any]) -> str:
    """A driver never learns a case's id, so lines are recorded by team. The team in a case file has the same label."""
    inner = [team["lead"], *team["workers"]] if "lead" in team else team.get("members") or team.get("steps", [])
    return json.dumps([team["kind"], team["name"], team.get("instructions")]) + "".join(map(label_of, inner))


def main() -> None:
    _, folder, data_file, *sys.argv = sys.argv
    sys.path[0] = str(Path(sys.argv[0]).parent)
    import handoff_kit as kit

    measuring = coverage.Coverage(data_file, data_suffix=True, source=[folder], config_file=False)
    end_process, serve = os._exit, kit.serve

    def save_and_end(status: int) -> None:
        """The kit ends the process without the handlers that would save the data."""
        measuring.save()
        end_process(status)

    def serve_with_labels(build: kit.Build, **declared: Any) -> None:
        def labelled(team: kit.Json) -> Any:
            measuring.switch_context(label_of(team))
            return build(team)

        serve(labelled, **declared)

    os._exit, kit.serve = save_and_end, serve_with_labels  # type: ignore[assignment]
    measuring.start()
    runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main()

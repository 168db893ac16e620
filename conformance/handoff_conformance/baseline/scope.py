"""Which of a baseline's cases no longer exist."""

from collections.abc import Set
from pathlib import Path

from handoff_conformance.cases.files import case_files
from handoff_conformance.documents.errors import UserError
from handoff_conformance.results.model import Results


def gone_cases(recorded: Set[str], results: Results) -> set[str]:
    """A bundled case never goes. An own case is gone only if the run played a whole folder of own cases."""
    bundled, played = case_files(None).keys(), {result.case for result in results.results}
    has_whole_folder = results.complete and not (results.filtered or results.shard) and played - bundled
    return set(recorded - bundled - played) if has_whole_folder else set()


def require_same_folder(baseline: Path, recorded: Set[str], explained: Set[str], results: Results) -> None:
    """An update on the wrong folder of cases would delete every reason."""
    gone = gone_cases(recorded, results)
    if gone & explained and gone == recorded - case_files(None).keys():
        raise UserError(
            f"{baseline}: none of its own cases, such as {min(gone & explained)}, is among these. "
            "Give the right --cases, or delete their entries"
        )

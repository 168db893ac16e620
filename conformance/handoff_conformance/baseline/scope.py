"""Which of a baseline's cases no longer exist."""

from collections.abc import Set

from handoff_conformance.cases.files import case_files
from handoff_conformance.results.model import Results


def gone_cases(recorded: Set[str], results: Results) -> set[str]:
    """A bundled case never goes. An own case is gone only if the run had the rest of its folder."""
    own = recorded - case_files(None).keys()
    played = {result.case for result in results.results}
    has_whole_folder = results.complete and not (results.filtered or results.shard or own.isdisjoint(played))
    return set(own - played) if has_whole_folder else set()

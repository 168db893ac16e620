"""Putting a sharded run together again."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace

from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.text import count, shorten
from handoff_conformance.messages.difference import canonical
from handoff_conformance.results.model import Results

_OWN_TO_A_SHARD = {"shard", "spare", "controlled", "complete", "problems", "notes", "results"}

Saved = tuple[Path, Results]


def merge(files: list[Saved]) -> list[Results]:
    """One Results for each run: a file that is no shard, or the shards that agree on what was run."""
    runs: dict[str | int, list[Saved]] = defaultdict(list)
    for position, (path, results) in enumerate(files):
        if results.shard and not 1 <= results.shard[0] <= results.shard[1]:
            raise UserError("{}: there is no shard {} of {}".format(path, *results.shard))
        runs[canonical(_setup(results)) if results.shard else position].append((path, results))
    sharded = [file for file in files if file[1].shard]
    return [_joined(run, sharded) if run[0][1].shard else run[0][1] for run in runs.values()]


def _shard_of(results: Results) -> tuple[int, int]:
    return results.shard or (1, 1)


def _setup(results: Results) -> dict[str, Any]:
    shared = {
        key: value for key, value in to_builtins(replace(results, results=())).items() if key not in _OWN_TO_A_SHARD
    }
    return shared | {"number of shards": _shard_of(results)[1]}


def _joined(run: list[Saved], sharded: list[Saved]) -> Results:
    shards: dict[int, Results] = {}
    problems: list[str] = []
    for path, results in sorted(run, key=lambda file: _shard_of(file[1])):
        index, total = _shard_of(results)
        if index in shards:
            problems.append(f"{path}: shard {index} of {total} is given twice")
        else:
            shards[index] = results
        problems += results.problems
    if missing := total - len(shards):
        problems.append(_missing(shards, total) + _nearest_mismatch(run[0], sharded))
    problems += _overlap(shards)

    every = (result for shard in shards.values() for result in shard.results)
    return replace(
        run[0][1],
        shard=None,
        selection=None,
        is_empty_shard=False,
        smoke_checked=any(shard.smoke_checked for shard in shards.values()),
        complete=not missing and all(shard.complete for shard in shards.values()),
        problems=list(dict.fromkeys(problems)),  # every shard reports what the driver no longer declares
        notes=tuple(dict.fromkeys(note for shard in shards.values() for note in shard.notes)),
        results=sorted(every, key=lambda result: result.case),
    )


def _missing(shards: dict[int, Results], total: int) -> str:
    first = next(index for index in range(1, total + 1) if index not in shards)
    others = total - len(shards) - 1
    return f"shard {first} of {total} is missing" + (f", with {count(others, 'other')}" if others else "")


def _overlap(shards: dict[int, Results]) -> list[str]:
    shard_counts = Counter(case for shard in shards.values() for case in {result.case for result in shard.results})
    shared = shorten(", ".join(sorted(case for case, number in shard_counts.items() if number > 1)))
    return [f"the shards did not select the same cases: more than one ran {shared}"] if shared else []


def _nearest_mismatch(file: Saved, sharded: list[Saved]) -> str:
    """How the most similar shard of another run differs from this run's shards."""
    setup = _setup(file[1])
    mismatches = [
        (fields, path)
        for path, other in ((path, _setup(results)) for path, results in sharded)
        if (fields := [key for key in setup | other if setup.get(key) != other.get(key)])
    ]
    if not mismatches:
        return ""
    fields, path = min(mismatches, key=lambda mismatch: len(mismatch[0]))
    return f"; {path} differs from {file[0]} in its {' and '.join(fields)}"

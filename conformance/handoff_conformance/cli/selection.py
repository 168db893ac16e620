"""Which cases a command plays, from its options."""

from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

from handoff_conformance.cases.files import case_files, is_among_cases, matches
from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.schemas import suggest
from handoff_conformance.documents.text import quote
from handoff_conformance.plan.load import load_files


class Selection(NamedTuple):
    files: dict[str, Path]  # by id
    excluded: int  # how many more there would be without --exclude
    is_filtered: bool


def all_case_files(args: Namespace) -> dict[str, Path]:
    if args.cases and (baseline := getattr(args, "baseline", None)) and is_among_cases(baseline, args.cases):
        raise UserError(
            f"{baseline}: the baseline and its snapshots would be read as cases; move it out of {args.cases}"
        )
    files = case_files(args.cases)
    if not (args.cases and args.bundled):
        return files
    bundled = case_files(None)
    if both := files.keys() & bundled.keys():
        raise UserError(f"{files[min(both)]}: a bundled case has the same id; rename this file")
    return dict(sorted((bundled | files).items()))


def is_selected(case: str, args: Namespace) -> bool:
    is_wanted = not args.case or any(matches(case, glob) for glob in args.case)
    return is_wanted and not any(matches(case, glob) for glob in args.exclude)


def select(args: Namespace) -> Selection:
    files = all_case_files(args)
    for glob in (*args.case, *args.exclude):
        if not any(matches(case, glob) for case in files):
            raise UserError(f"no case matches {quote(glob)}; {suggest(glob, list(files))}")
    wanted = [case for case in files if not args.case or any(matches(case, glob) for glob in args.case)]
    if not (kept := {case: files[case] for case in wanted if is_selected(case, args)}):
        raise UserError("--exclude leaves no case to play")
    excluded = len(wanted) - len(kept)
    if getattr(args, "previous_driver", None) is not None:
        kept = {case.id: kept[case.id] for case in load_files(kept) if case.plan.restarts}
        if not kept:
            raise UserError("--previous-driver needs a case with `restart`, and no selected case has one")
    return Selection(kept, excluded, is_filtered=len(kept) < len(files))

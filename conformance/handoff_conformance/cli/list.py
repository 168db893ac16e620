"""`list`: each case's id and description."""

from argparse import Namespace

from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.schemas import suggest
from handoff_conformance.documents.text import for_a_log, printable, quote
from handoff_conformance.plan.load import load_cases
from handoff_conformance.spec.requirements import REQUIREMENTS


def run(args: Namespace) -> int:
    cases = load_cases(args.cases, args.case)
    if args.covers:
        if args.covers not in REQUIREMENTS:
            raise UserError(f"there is no requirement {quote(args.covers)}; {suggest(args.covers, list(REQUIREMENTS))}")
        cases = [case for case in cases if args.covers in case.data.get("covers", ())]
    width = max((len(case.id) for case in cases), default=0)
    for case in cases:
        print(for_a_log(printable(f"{case.id:<{width}}  {case.description}")))
    return 0

"""`lint`: whether a provider would refuse captured request bodies."""

from argparse import Namespace

from handoff_conformance.documents.files import read_json
from handoff_conformance.documents.text import count, printable, shorten
from handoff_conformance.providers import PROVIDERS
from handoff_conformance.providers.decoding import MAX_DEPTH


def run(args: Namespace) -> int:
    provider = PROVIDERS[args.provider]
    refused = without_model = 0
    for path in args.files:
        body = read_json(path, max_depth=MAX_DEPTH)
        objections = provider.lint(body, args.model)
        refusal = next((objection for objection in objections if objection.refuses), None)
        refused += refusal is not None
        without_model += isinstance(body, dict) and not (args.model or body.get(provider.model_field))
        print(printable(f"{path}: {f'refused ({refusal.status})' if refusal else 'accepted'}"))
        for objection in objections:
            level = "error" if objection.refuses else "warning"
            print(printable(f"  {level:<7}  {objection.rule}  {shorten(objection.message, 400)}"))

    print(f"\n{provider.vendor} would refuse {refused} of {count(len(args.files), 'request')}.")
    print("Not checked: rules that need to know what the provider issued (signatures, encrypted and stored items).")
    if without_model:
        print(f"Not checked in {count(without_model, 'request')}: rules for particular models. Name one with --model.")
    return 1 if refused else 0

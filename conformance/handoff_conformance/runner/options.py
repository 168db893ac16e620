"""What the command line and the pytest plugin both need to read their options. It imports next to nothing."""

import argparse

TIMEOUT = 30.0


def seconds(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise argparse.ArgumentTypeError("must be above 0")
    return float(text)

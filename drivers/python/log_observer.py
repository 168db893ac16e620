"""An SDK's warnings, which are all that its users hear of some faults."""

import logging

import handoff_kit as kit


class _Observer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        kit.observe("log", {"level": record.levelname, "text": record.getMessage()})


def observe_log(name: str) -> None:
    """The records still go to stderr too, since a report shows the driver's log."""
    for handler in (_Observer(), logging.StreamHandler()):
        logging.getLogger(name).addHandler(handler)

"""The one error for a user's mistake. It is printed without a traceback, and the command exits 2."""


class UserError(Exception):
    pass


class DocumentError(Exception):
    """Something wrong at one place in a JSON document. The caller adds the document's name."""

    def __init__(self, place: str, cause: str) -> None:
        super().__init__(f"at {place}: {cause}" if place else cause)

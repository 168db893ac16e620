"""Groups of models, for the rules and replies that depend on the model. An unknown model belongs to no group."""

import re


class Models:
    """The models whose id contains a pattern, anywhere: Bedrock puts a region, a vendor or an ARN in front."""

    def __init__(self, pattern: str) -> None:
        self._search = re.compile(pattern).search

    def __contains__(self, model: str) -> bool:
        return self._search(model[:2048]) is not None

"""What sets models apart, as far as rules and replies depend on it. An unknown model belongs to no group."""

import re


class Models:
    """The models whose id holds a pattern, anywhere: Bedrock puts a region, a vendor or an ARN in front."""

    def __init__(self, pattern: str) -> None:
        self._search = re.compile(pattern).search

    def __contains__(self, model: str) -> bool:
        return self._search(model[:2048]) is not None

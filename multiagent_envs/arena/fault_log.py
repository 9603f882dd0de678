"""Telling the user of an outside player's faults."""

import logging


class FaultLog:
    """The first fault of each kind is logged. `consequence` is what the player does instead, with its name."""

    def __init__(self, consequence: str) -> None:
        self._consequence, self._told = consequence, set[str]()

    def tell(self, kind: str, particulars: str) -> None:
        if kind not in self._told:
            self._told.add(kind)
            logging.getLogger(__name__).warning("%s (%s): %.400r", self._consequence, kind, particulars)

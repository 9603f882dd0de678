"""Logging the faults of a player that runs in another process."""

import logging


class FaultLog:
    """Logs the first fault of each kind. `consequence` names the player and says what it does after a fault."""

    def __init__(self, consequence: str) -> None:
        self._consequence, self._logged = consequence, set[str]()

    def tell(self, kind: str, detail: str) -> None:
        if kind not in self._logged:
            self._logged.add(kind)
            logging.getLogger(__name__).warning("%s (%s): %.400r", self._consequence, kind, detail)

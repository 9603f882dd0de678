"""A search's budget, as a player's name gives it."""

import math
import re
from typing import NamedTuple

from games.errors import InputError

DEFAULT_MS = 20
MAX_NODES = 1_000_000


class Budget(NamedTuple):
    """The limits of one move's search. It ends at whichever comes first."""

    seconds: float = math.inf
    nodes: int | None = None


def split_search_name(name: str) -> tuple[str, Budget] | None:
    """Splits `PLAYER+search`, `PLAYER+search:MILLISECONDS` or `PLAYER+search:COUNTnodes`. Any other name gives None."""
    if not (found := re.fullmatch(r"(.+)\+search(?::(.*))?", name)):
        return None
    player, budget = found[1], found[2] or str(DEFAULT_MS)
    if (count := re.fullmatch(r"([0-9]{1,7})nodes", budget)) and 1 <= int(count[1]) <= MAX_NODES:
        return player, Budget(nodes=int(count[1]))
    if re.fullmatch(r"[0-9]{1,5}(\.[0-9]+)?", budget) and float(budget) >= 2:
        return player, Budget(seconds=float(budget) / 1000)
    raise InputError(
        f"a search takes from 2 to 99,999 milliseconds, as in +search:100, or from 1 to {MAX_NODES:,} nodes, "
        f"as in +search:500nodes, but got {budget!r}"
    )

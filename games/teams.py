"""Teams: groups of seats that share a result."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.errors import InputError

Teams = tuple[tuple[int, ...], ...]


def team_of_seat(teams: Sequence[Sequence[int]], seats: int) -> NDArray[np.intp]:
    """Checks the teams, and returns the number of each seat's team. Without teams, each seat is a team of its own."""
    if not len(teams):
        return np.arange(seats)
    members = [seat for team in teams for seat in team]
    if sorted(members) != list(range(seats)):
        raise InputError(f"teams is {[*map(list, teams)]}; it must list each of the seats 0 to {seats - 1} once")
    if len(teams) < 2 or not all(map(len, teams)):
        raise InputError(f"teams is {[*map(list, teams)]}; there must be two teams or more, each with a seat")
    return np.repeat(np.arange(len(teams)), [*map(len, teams)])[np.argsort(members)]


def mates_by_seat(teams: Teams, seats: int) -> list[int]:
    """Returns each seat's team-mates as bits, which is how a game's record holds its teams."""
    mates = [0] * seats
    for team in teams:
        for seat in team:
            mates[seat] = sum(1 << mate for mate in team if mate != seat)
    return mates


def teams_of(mates: Any) -> list[list[int]]:
    """The reverse of `mates_by_seat`. Teams come in the order of their first seats."""
    teams = dict.fromkeys(int(bits) | 1 << seat for seat, bits in enumerate(mates) if any(mates))
    return [[seat for seat in range(len(mates)) if team >> seat & 1] for team in teams]

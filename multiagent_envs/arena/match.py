"""Playing games to their end, with a player a seat."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.errors import InputError, known
from games.randomness import child_seed
from multiagent_envs.batch import Batch, Step
from multiagent_envs.entrants import Entrant, find_entrant
from multiagent_envs.player import Player
from multiagent_envs.registry import Entry, lookup
from multiagent_envs.rows import Arrays, Rows, merge, split

AGENTS_AT_ONCE = 1 << 16


class Lineup:
    """Who plays what. The last player fills the remaining seats, and the rules default to the first policy's.

    Where seats are roles, `players` may also be a mapping by role, or strings of the form `ROLE=PLAYER`.
    """

    def __init__(self, name: str, players: Any, sample: bool = False, **options: Any) -> None:
        self.entry = lookup(name)
        if isinstance(players, str) or not players:
            raise InputError(f"give a list of at least one player; the bots are {', '.join(self.entry.bot_names)}")
        players = _in_seat_order(self.entry, players, options)
        keys = [player if isinstance(player, str) else id(player) for player in players]
        distinct = dict(zip(keys, players, strict=True))
        self.entrants: list[Entrant] = [
            find_entrant(self.entry, player, sample or None) for player in distinct.values()
        ]
        trained_under = next((entrant.options for entrant in self.entrants if entrant.options), {})
        self.options = self.entry.parse_options({**trained_under, **options})
        batch = self.entry.make_batch(1, **self.options.given())
        seats, self.roles = batch.num_seats, list(batch.roles) if batch.seats_are_roles else None
        self.games_at_once = (
            1
            if any(entrant.plays_games_in_turn for entrant in self.entrants)
            else max(AGENTS_AT_ONCE // sum(role.slots for role in batch.roles.values() if not role.is_deputy), 1)
        )
        if len(players) > seats:
            raise InputError(f"got {len(players)} players for {seats} seats")
        self.entrant_of_place = np.array([list(distinct).index(key) for key in keys + keys[-1:] * (seats - len(keys))])
        self.names = [self.entrants[index].name for index in self.entrant_of_place]


def _in_seat_order(entry: Entry, players: Any, options: Mapping[str, Any]) -> Sequence[Any]:
    named = isinstance(players, Mapping) or all(isinstance(each, str) and re.match(r"\w+=", each) for each in players)
    if not named:
        return players
    batch = entry.make_batch(1, **options)
    if not batch.seats_are_roles:
        raise InputError(f"the seats of {entry.name} are not roles; give its players in order")
    pairs = players.items() if isinstance(players, Mapping) else [each.split("=", 1) for each in players]
    by_role = {known("role", role, batch.roles): player for role, player in pairs}
    if not len(by_role) == len(players) == len(batch.roles):
        raise InputError(f"give one player for each of {', '.join(batch.roles)}")
    return [by_role[role] for role in batch.roles]


class Match:
    """One episode of each game. A player's place in the lineup moves on by one seat from game to game."""

    def __init__(self, lineup: Lineup, games: range, seed: int) -> None:
        seed = child_seed(seed, games.start)
        self.batch: Batch[Any] = lineup.entry.make_batch(len(games), seed, autoreset=False, **lineup.options.given())
        seats = np.arange(self.batch.num_seats)
        self.place_of_seat: NDArray[Any] = (seats - np.array(games)[:, None] * (not lineup.roles)) % len(
            seats
        )  # [game, seat]
        self._player_of_seat = lineup.entrant_of_place[self.place_of_seat]
        self.players: list[Player] = [
            entrant.seat_at(self.batch, child_seed(seed, index)) for index, entrant in enumerate(lineup.entrants)
        ]

    def play(self) -> Iterator[dict[str, Step]]:
        """Yields the opening, then each step."""
        steps = self.batch.reset()
        yield steps
        while actions := {role: self._act(step.decisions) for role, step in steps.items() if len(step.decisions)}:
            steps = self.batch.step(actions)
            yield steps

    def _act(self, decisions: Rows) -> Arrays:
        shares = split(decisions, self.players, self._player_of_seat[decisions.game, decisions.seat])
        return merge([player.act(rows) for player, rows, _ in shares], [places for *_, places in shares])

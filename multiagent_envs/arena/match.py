"""Playing games to their end, with a player a seat."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.compiler.randomness import child_seed
from games.errors import InputError, known
from multiagent_envs.core.batch import Batch, Step
from multiagent_envs.core.registry import Entry, lookup
from multiagent_envs.core.rows import Rows, split
from multiagent_envs.players.loading import Entrant, find_entrant
from multiagent_envs.players.protocol import Choice, Player, PolicyOutput, merge_choices

GAMES_AT_ONCE, AGENTS_AT_ONCE = 1024, 1 << 16


class Field:
    """The distinct players of some games. The rules default to those of the first policy."""

    def __init__(self, name: str, players: Sequence[Any], sample: bool, options: Mapping[str, Any]) -> None:
        self.entry = lookup(name)
        keys = [player if isinstance(player, str) else id(player) for player in players]
        distinct = dict(zip(keys, players, strict=True))
        self.entrant_of_player = [list(distinct).index(key) for key in keys]
        self.entrants: list[Entrant] = [find_entrant(self.entry, each, sample or None) for each in distinct.values()]
        trained_under = next((entrant.options for entrant in self.entrants if entrant.options), {})
        self.options = self.entry.parse_options({**trained_under, **options})
        batch = self.entry.make_batch(1, **self.options.given())
        self.seats, self.roles = batch.num_seats, list(batch.roles) if batch.seats_are_roles else None
        agents = sum(role.slots for role in batch.roles.values() if not role.is_low_level)
        is_in_turn = any(entrant.plays_games_in_turn for entrant in self.entrants)
        self.games_at_once = 1 if is_in_turn else min(max(AGENTS_AT_ONCE // agents, 1), GAMES_AT_ONCE)

    def lots(self, games: int) -> Iterator[range]:
        """The games of each match."""
        return (range(games)[first : first + self.games_at_once] for first in range(0, games, self.games_at_once))


class Lineup(Field):
    """A player a seat, the last filling the rest. Where seats are roles, give them by role, or as `ROLE=PLAYER`."""

    def __init__(self, name: str, players: Any, sample: bool = False, **options: Any) -> None:
        if isinstance(players, str) or not players:
            raise InputError(f"give a list of at least one player; the bots are {', '.join(lookup(name).bot_names)}")
        super().__init__(name, _in_seat_order(lookup(name), players, options), sample, options)
        if len(players) > self.seats:
            raise InputError(f"got {len(players)} players for {self.seats} seats")
        self.entrant_of_place = np.pad(self.entrant_of_player, (0, self.seats - len(players)), "edge")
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
    """One episode of each game. `seating` has the entrant in each [game, seat]; a lineup's moves on a seat a game."""

    def __init__(self, field: Any, games: range, seed: int, seating: NDArray[Any] | None = None) -> None:
        seed, seats = child_seed(seed, games.start), np.arange(field.seats)
        self.batch: Batch[Any] = field.entry.make_batch(len(games), seed, autoreset=False, **field.options.given())
        self.place_of_seat = (seats - np.array(games)[:, None] * (not field.roles)) % len(seats)  # [game, seat]
        self._seating = field.entrant_of_place[self.place_of_seat] if seating is None else seating
        self.players: list[Player] = [
            entrant.seat_at(self.batch, child_seed(seed, index)) for index, entrant in enumerate(field.entrants)
        ]
        if not any(player.reads_obs for player in self.players):
            self.batch.stop_drawing()
        self.outputs: list[PolicyOutput] = []  # those behind the latest step

    def play(self) -> Iterator[dict[str, Step]]:
        """Yields the opening, then each step."""
        steps = self.batch.reset()
        yield steps
        while deciding := [step.decisions for step in steps.values() if len(step.decisions)]:
            choices = {
                rows.role.name: ask_all(rows, self.players, self._seating[rows.game, rows.seat]) for rows in deciding
            }
            self.outputs = [output for choice in choices.values() for output in choice.outputs]
            steps = self.batch.step({role: choice.actions for role, choice in choices.items()})
            yield steps
        for player in self.players:
            player.finish()


def ask_all(rows: Rows, players: Sequence[Player], player_of_row: NDArray[Any]) -> Choice:
    """Remote players are asked last and together, so that none uses up another's time."""
    shares = sorted(split(rows, players, player_of_row), key=lambda share: share[0].is_remote)
    answers = [player.ask(part) for player, part, _ in shares]
    return merge_choices([wait() for wait in answers], [places for *_, places in shares])

"""Playing games to their end, with a player in each seat."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.compiler.randomness import child_seed
from games.errors import InputError, known
from multiagent_envs.arena.rules import merge_rules
from multiagent_envs.core.batch import Batch, Step
from multiagent_envs.core.registry import Entry, lookup
from multiagent_envs.core.rows import Arrays, Rows, split
from multiagent_envs.players.loading import LoadedPlayer, find_player
from multiagent_envs.players.protocol import Choice, Player, PlayerWrapper, PolicyOutput, merge_choices

GAMES_AT_ONCE, AGENTS_AT_ONCE = 1024, 1 << 16
_log = logging.getLogger(__name__)


class Roster:
    """The distinct players of an evaluation or tournament, and its rules, which default to the first policy's."""

    def __init__(self, name: str, players: Sequence[Any], sample: bool, options: Mapping[str, Any]) -> None:
        self.entry = lookup(name)
        keys = [player if isinstance(player, str) else id(player) for player in players]
        distinct = dict(zip(keys, players, strict=True))
        self.loaded_of_player = [list(distinct).index(key) for key in keys]
        self.loaded_players: list[LoadedPlayer] = [
            find_player(self.entry, each, sample or None) for each in distinct.values()
        ]
        trained_under = next((loaded.options for loaded in self.loaded_players if loaded.options), {})
        self.options = merge_rules(self.entry.batch_type.options_type, trained_under, options).for_matches()
        if sample and not any(loaded.seat_sampling for loaded in self.loaded_players):
            _log.warning("Sampling has no effect, since none of these players is a policy.")
        batch = self.entry.make_batch(1, **self.options.given())
        self.seats, self.roles = batch.num_seats, list(batch.roles) if batch.seats_are_roles else None
        self.teams, self.team_of_seat, self.num_teams = batch.teams, batch.team_of_seat, batch.num_teams
        agents = sum(role.slots for role in batch.roles.values() if not role.is_low_level)
        is_in_turn = any(loaded.plays_games_in_turn for loaded in self.loaded_players)
        limits = [loaded.games_at_once for loaded in self.loaded_players if loaded.games_at_once]
        self.games_at_once = 1 if is_in_turn else min(max(AGENTS_AT_ONCE // agents, 1), GAMES_AT_ONCE, *limits)

    def split_games(self, games: int) -> Iterator[range]:
        """Yields the numbers of the games that each `Match` plays together."""
        return (range(games)[first : first + self.games_at_once] for first in range(0, games, self.games_at_once))

    def warn_of_unused_options(self, in_use: Mapping[str, Any]) -> None:
        """`in_use` comes from `Match.options_in_use`."""
        values = self.options.model_dump(mode="json")
        for name in sorted(self.options.viewing & self.options.model_fields_set):
            if name not in in_use or in_use[name] != values[name]:
                _log.warning("%s has no effect: bots read the game's state, and policies observe as in training.", name)


class Lineup(Roster):
    """A player for each seat, or for each team if the game has teams. The last player fills the rest.

    Where seats are roles, give a dict, or `ROLE=PLAYER`. `names` and `loaded_of_place` are by seat in the first game.
    """

    def __init__(self, name: str, players: Any, sample: bool = False, **options: Any) -> None:
        if isinstance(players, str) or not players:
            raise InputError(f"give a list of at least one player; the bots are {', '.join(lookup(name).bot_names)}")
        super().__init__(name, _in_seat_order(lookup(name), players, options), sample, options)
        if len(players) > self.num_teams:
            places = "teams; give one player for each team" if self.teams else "seats"
            raise InputError(f"got {len(players)} players for {self.num_teams} {places}")
        self.loaded_of_team = np.pad(self.loaded_of_player, (0, self.num_teams - len(players)), "edge")
        self.loaded_of_place = self.loaded_of_team[self.team_of_seat]
        self.names = [self.loaded_players[index].name for index in self.loaded_of_place]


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
    """One episode of each game of a batch.

    `seating` gives the index of the player for each [game, team]. Without teams, each seat is a team.
    Without it, a lineup rotates by one team each game. `observe` asks for observations that no player may need.
    """

    def __init__(
        self, roster: Any, games: range, seed: int, seating: NDArray[Any] | None = None, observe: bool = False
    ) -> None:
        seed, teams = child_seed(seed, games.start), np.arange(roster.num_teams)
        self.batch: Batch[Any] = roster.entry.make_batch(len(games), seed, autoreset=False, **roster.options.given())
        # A place is a position in the list of players. These two are by [game, team] and by [game, seat].
        self.place_of_team = (teams - np.array(games)[:, None] * (not roster.roles)) % len(teams)
        self.place_of_seat = self.place_of_team[:, roster.team_of_seat]
        seating = roster.loaded_of_team[self.place_of_team] if seating is None else seating
        self._seating = seating[:, roster.team_of_seat]
        self._roster = roster
        self.players: list[Player] = [
            loaded.seat_at(self.batch, child_seed(seed, index)) for index, loaded in enumerate(roster.loaded_players)
        ]
        self._observes = observe or any(player.reads_obs for player in self.players)
        self.outputs: list[PolicyOutput] = []  # those behind the latest step
        self.played: list[tuple[Rows, Arrays]] = []  # the latest step's decisions, with their actions

    @property
    def actions(self) -> dict[str, Arrays]:
        """The latest step's actions, by role."""
        return {rows.role.name: actions for rows, actions in self.played}

    @property
    def scores(self) -> NDArray[np.float64]:
        """The final scores, by [game, team]."""
        return self.batch.team_scores

    def options_in_use(self) -> dict[str, Any]:
        """Returns the rules as JSON data, with only those options for observations and masks that players use.

        Those are the batch's, if any player reads them, and otherwise the ones on which all the networks agree.
        """
        options, values = self._roster.options, self._roster.options.model_dump(mode="json")
        networks = [loaded.observation_options for loaded in self._roster.loaded_players]
        if any(own is None and _reads_obs(player) for own, player in zip(networks, self.players, strict=True)):
            return values
        first, *others = [own for own in networks if own is not None] or [{}]
        shared = {name: value for name, value in first.items() if all((name, value) in own.items() for own in others)}
        return {name: value for name, value in values.items() if name not in options.viewing} | shared

    def play(self) -> Iterator[dict[str, Step]]:
        """Yields the opening, then each step."""
        steps = self.batch.reset(observe=self._observes)
        yield steps
        while deciding := [step.decisions for step in steps.values() if len(step.decisions)]:
            choices = {
                rows.role.name: ask_all(rows, self.players, self._seating[rows.game, rows.seat]) for rows in deciding
            }
            self.outputs = [output for choice in choices.values() for output in choice.outputs]
            self.played = [(rows, choices[rows.role.name].actions) for rows in deciding]
            steps = self.batch.step(self.actions, observe=self._observes)
            yield steps
        for player in self.players:
            player.finish()


def _reads_obs(player: Player) -> bool:
    return _reads_obs(player.player) if isinstance(player, PlayerWrapper) else player.reads_obs


def ask_all(rows: Rows, players: Sequence[Player], player_of_row: NDArray[Any]) -> Choice:
    """Asks each player for its rows. Remote ones are asked last and together, so that none uses another's time."""
    shares = sorted(split(rows, players, player_of_row), key=lambda share: share[0].is_remote)
    answers = [player.ask(part) for player, part, _ in shares]
    return merge_choices([wait() for wait in answers], [places for *_, places in shares])

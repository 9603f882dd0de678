"""One round as a forward model on plain data."""

from collections.abc import Mapping, Sequence, Sized
from typing import Any, Self

import numpy as np

from games.bomberman import plain
from games.bomberman.config import Rules, empty_board
from games.bomberman.opening import open_game
from games.bomberman.rules import play_step, shuffle_order
from games.bomberman.state import ACTIONS, MAX_AGENTS, WAIT, States
from games.compiler.compiling import kernel
from games.compiler.randomness import seed_streams
from games.errors import InputError
from games.forward_model import ForwardModel


class Game(ForwardModel[Rules]):
    """A round of Bomberman. `Game(seed=0, scenario="loot-crate")` starts from a random opening."""

    def __init__(self, seed: int | None = None, **options: Any) -> None:
        self.rules = Rules.parse(options)
        self._games = empty_board(self.rules)
        self._games["rng"] = seed_streams(seed, 1)
        _open(self._games)

    @classmethod
    def from_state(cls, state: Mapping[str, Any], seed: int | None = None, **options: Any) -> Self:
        """Start from an opening in the format of `state()`."""
        opening = plain.Opening.parse(state)
        shown = {"size": len(opening.field), "num_agents": len(opening.agents)}
        rules = Rules.parse(shown | options)
        for name, value in shown.items():
            if getattr(rules, name) != value:
                raise InputError(f"{name} is {getattr(rules, name)}, but the state shows {value}")
        return cls._around(plain.load(opening, rules), rules, seed)

    @property
    def over(self) -> bool:
        return bool(self._games["over"][0])

    def state(self) -> dict[str, Any]:
        """`step`, `field`, `agents`, `bombs`, `coins` and `deadly_next`. An opening has `hidden_coins` too."""
        return plain.dump(self._games[0])

    def step(self, actions: Sequence[str | None], order: Sequence[int] | None = None) -> list[list[str] | None]:
        """Play an action a seat, and return each seat's events. `order` lists the living, and is random if left out."""
        self._require_one_a_seat(actions, self.rules.num_agents, "actions")
        for seat, action in enumerate(actions):
            if action is not None and not (isinstance(action, str) and action in ACTIONS):
                raise InputError(f"agent {seat} chose {action!r}; actions are {', '.join(ACTIONS)} or None")
        game = self._games[0]
        if order is not None:
            game["order"] = self._whole_order(order)
        game["action"][: len(actions)] = [WAIT if action is None else ACTIONS.index(action) for action in actions]
        _play(self._games, order is None)
        return plain.events(game)

    def _whole_order(self, order: Any) -> list[int]:
        seats = range(self.rules.num_agents)
        living = [seat for seat in seats if self._games["living"][0] >> seat & 1]
        are_seats = isinstance(order, Sized) and all(isinstance(seat, int | np.integer) for seat in order)  # type: ignore[attr-defined]
        if not are_seats or len(set(order)) != len(order) or not set(living) <= set(order) <= set(seats):
            raise InputError(f"order is {order!r}; it must list each of the living seats {living} once")
        return [*order, *(seat for seat in range(MAX_AGENTS) if seat not in order)]


@kernel
def _open(games: States) -> None:
    open_game(games[0])


@kernel
def _play(games: States, in_random_order: bool) -> None:
    if in_random_order:
        shuffle_order(games[0])
    play_step(games[0])

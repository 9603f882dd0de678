"""Compiled players. Each draws among the actions that it likes best, on a stream of its own a game."""

from enum import IntEnum
from typing import Any

from games.bomberman.escape import possible_actions
from games.bomberman.forager import actions_for_coins
from games.bomberman.state import MAX_AGENTS, MOVES, State, States
from games.bomberman.stepping import record_scores, take_step
from games.bomberman.tactician import best_actions
from games.compiler.bits import is_in
from games.compiler.compiling import Part, kernel, large_helper
from games.compiler.intrinsics import count_bits
from games.compiler.randomness import draw_bit


class Kind(IntEnum):
    RANDOM = 0
    PEACEFUL = 1  # any of the four moves, possible or not, as BombeRLe's `peaceful_agent` plays
    COIN_COLLECTOR = 2
    TACTICIAN = 3


@large_helper
def choose(kind: int, game: State, agent: int, stream: Any) -> int:
    if kind == Kind.RANDOM:
        return draw_bit(stream, possible_actions(game, agent))
    if kind == Kind.PEACEFUL:
        return draw_bit(stream, (1 << MOVES) - 1)
    if kind == Kind.COIN_COLLECTOR:
        return draw_bit(stream, actions_for_coins(game, agent))
    return draw_bit(stream, best_actions(game, agent))


@kernel
def play_as(kind: int, games: States, rows: Any, streams: Any, actions: Any) -> None:
    for index, row in enumerate(rows):
        actions[index] = choose(kind, games[row.game], row.seat, streams[row.game])


@kernel
def play_out(
    games: States, part: Part, seats: int, kinds: Any, streams: Any, terms: Any, finished: Any, scores: Any
) -> tuple[int, int]:
    """Finish each round in which only the bots of `seats` live. `kinds` and `streams` are by seat.

    Returns how many decisions that spares, and how many endings it brings, if the dead settle at the end.
    """
    decisions = endings = 0
    for index in part:
        game = games[index]
        if game.over or game.living & ~seats:
            continue
        decisions, endings = decisions + count_bits(game.living), endings + game.num_agents
        while not game.over:
            for agent in range(MAX_AGENTS):
                if is_in(game.living, agent):
                    game.action[agent] = choose(kinds[agent], game, agent, streams[agent][index])
            take_step(game, terms[0])
        finished[index] = True
        record_scores(game, scores[index])
    return decisions, endings

"""Battlesnake as the core plays it: a turn with its rewards, and each snake's status, score and infos."""

from typing import Any

from games.battlesnake.camera import MOVE_OF_ACTION, picture_up
from games.battlesnake.events import awaits_team, reward_for, score_of
from games.battlesnake.opening import open_game
from games.battlesnake.rules import is_decided, play_turn
from games.battlesnake.state import State, fetch_ahead
from games.compiler.bits import is_in
from games.ledger import ACTING, ENDED, TRUNCATED, WAITING, Rules


def step(game: State, actions: Any, rewards: Any, centred: bool, max_turns: int, reward_values: Any) -> None:
    for snake in range(game.num_snakes):
        game.move[snake] = MOVE_OF_ACTION[picture_up(game, snake, centred), actions[snake]]
    play_turn(game)
    game.over = is_decided(game) or game.turn >= max_turns
    for snake in range(game.num_snakes):
        rewards[snake] = reward_for(game, snake, reward_values)


def status(game: State, snake: int) -> int:
    if not is_in(game.living, snake):
        return WAITING if awaits_team(game, snake) else ENDED
    return ACTING if not game.over else ENDED if is_decided(game) else TRUNCATED


def describe(game: State, snake: int, row: Any) -> None:
    row.turn, row.health, row.length, row.cause = game.turn, game.health[snake], game.length[snake], game.cause[snake]


RULES = Rules(open_game, step, status, score_of, describe, fetch_ahead)

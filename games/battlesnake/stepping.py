"""The loops over a batch of games. A row is a record for one snake; rows go by game, then by seat."""

from typing import Any

from games.battlesnake.camera import MOVE_OF_ACTION, picture_up
from games.battlesnake.events import reward_for
from games.battlesnake.opening import open_game
from games.battlesnake.rules import is_decided, play_turn
from games.battlesnake.state import State, States, fetch_ahead
from games.compiler.bits import is_in
from games.compiler.compiling import Part, helper, kernel
from games.compiler.intrinsics import count_bits, lowest_bit


@kernel
def advance(
    games: States, part: Part, actions: Any, centred: bool, max_turns: int, autoreset: bool, finished: Any, scores: Any
) -> tuple[int, int]:
    """Play a turn of every game that is not over. Returns how many decisions and endings follow."""
    row = decisions = endings = 0
    for index in part:
        game = games[index]
        fetch_ahead(games, index)
        if game.over:
            game.moved, finished[index] = 0, False
            continue
        for snake in range(game.num_snakes):
            if is_in(game.living, snake):
                game.move[snake] = MOVE_OF_ACTION[picture_up(game, snake, centred), actions[row]]
                row += 1
        play_turn(game)
        finished[index] = game.over = is_decided(game) or game.turn >= max_turns
        endings += count_bits(ending_snakes(game))
        decisions += game.num_snakes * autoreset if game.over else count_bits(game.living)
        if game.over:
            record_scores(game, scores[index])
    return decisions, endings


@helper
def ending_snakes(game: State) -> int:
    return game.moved if game.over else game.moved & ~game.living


@helper
def record_scores(game: State, scores: Any) -> None:
    for snake in range(game.num_snakes):
        scores[snake] = game.turn if is_in(game.living, snake) else game.survived[snake]


@kernel
def restart(games: States, part: Part, which: Any, boards: States) -> None:
    """Start a new episode in these games."""
    for index in part:
        if which[index]:
            open_game(games[index], boards[0])


@kernel
def list_rows(games: States, part: Part, endings: bool, reward_values: Any, rows: Any) -> None:
    """Fill a row for each snake that has just ended, or else for each that must decide."""
    count = 0
    for index in part:
        game = games[index]
        snakes = ending_snakes(game) if endings else game.living * (not game.over)
        while snakes:
            snake, row = lowest_bit(snakes), rows[count]
            row.game, row.agent, row.seat = index, snake, snake
            row.slot = row.game * game.num_snakes + snake
            row.first, row.elapsed = game.turn == 0, game.turn != 0
            row.reward = reward_for(game, snake, reward_values)
            row.truncated = game.over and is_in(game.living, snake) and not is_decided(game)
            row.turn, row.health, row.length = game.turn, game.health[snake], game.length[snake]
            row.cause = game.cause[snake]
            snakes &= snakes - 1
            count += 1

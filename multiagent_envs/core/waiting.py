"""Plays a game on while one seat waits, as after its death in Bomberman. Python would take a call for each step."""

from functools import cache
from typing import Any

from games.compiler.compiling import helper, specialised
from games.compiler.driver import Function
from games.ledger import ACTING, WAITING


@cache
def while_waiting(step_game: Function, choose: Function) -> Function:
    """Returns a function of one game. It plays `actions`, and then a bot's choices for as long as `seat` waits."""
    step_game, choose = helper(step_game), helper(choose)

    def play(
        game: Any,
        actions: Any,
        rewards: Any,
        rows: Any,
        statuses: Any,
        scores: Any,
        finished: Any,
        stream: Any,
        args: Any,
    ) -> None:
        seat, rule_args, bot_args = args
        while True:
            step_game(game, actions, rewards, rows, statuses, scores, finished, rule_args)
            if statuses[seat] != WAITING:
                return
            for agent in range(len(statuses)):
                if statuses[agent] == ACTING:
                    actions[agent] = choose(game, agent, stream, *bot_args)

    play.__name__ = f"{choose.__module__}.{choose.__qualname__}"
    return specialised(play, step_game)

"""What one thread does: all the work of one game. No thread depends on another, so any order gives the same result.

Each function here returns `thread(index, workspace, *arguments)`. It runs for every game, and skips those not chosen.
"""

from functools import cache
from typing import Any

from games.compiler.compiling import helper, specialised
from games.compiler.driver import Function
from games.compiler.intrinsics import items_at


@cache
def game_thread(function: Function) -> Function:
    """Calls `function` as `driver.for_games` does."""
    function = helper(function)

    def thread(index: int, workspace: Any, states: Any, chosen: Any, by_game: Any, args: Any) -> None:
        if chosen[index]:
            function(states[index], *(items_at(by_game, index) + workspace + args))

    return helper(specialised(thread, function))


@cache
def slots_thread(function: Function, prepare: Function | None, keeps_results: bool) -> Function:
    """Calls `function` as `driver.for_slots` does. A game's agents go in order, since they may share a random stream.

    `chosen`, `results` and the arrays of `by_slot` are by [game, slot].
    """
    function, prepare = helper(function), prepare and helper(prepare)

    def thread(
        index: int, workspace: Any, states: Any, chosen: Any, by_slot: Any, by_game: Any, args: Any, results: Any
    ) -> None:
        game, rows, is_prepared = states[index], items_at(by_slot, index), False
        for agent in range(chosen.shape[1]):
            if not chosen[index, agent]:
                continue
            if prepare is not None:  # noqa: SIM102  (Numba drops only a branch that tests for None alone)
                if not is_prepared:
                    prepare(game, *workspace)
            is_prepared = True
            result = function(game, agent, *(items_at(rows, agent) + items_at(by_game, index) + workspace + args))
            if keeps_results:
                results[index, agent] = result

    return helper(specialised(thread, function))

"""Going through a whole game tree by the rules, depth first. Of two who act at once, the first goes first."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from games.compiler.compiling import kernel
from games.compiler.intrinsics import copy_record, lowest_bit
from games.zero_sum.stepping import TreeRules

CHANCE, TERMINAL = -1, -2
NODE = np.dtype(
    [
        ("chance", np.float64),  # of reaching it, if the players lead there
        ("payoff", np.float64),
        ("parent", np.int32),
        ("action", np.int16),  # from the parent
        ("player", np.int8),  # or CHANCE or TERMINAL
    ],
    align=True,
)
FRAME = np.dtype([("chance", np.float64), ("node", np.int32), ("next", np.int32)], align=True)


@cache
def walker_for(rules: TreeRules) -> Callable[..., tuple[int, int]]:
    outcomes, deal, is_legal, play, observe = rules.outcomes, rules.deal, rules.is_legal, rules.play, rules.observe

    @kernel
    def walk(path: Any, frames: Any, choices: int, limit: int, nodes: Any, obs: Any, masks: Any) -> tuple[int, int]:
        """Count nodes and decisions from `path[0]`, giving up past `limit`. With room in `nodes`, record them too."""
        depth, count, decisions = 0, 0, 0
        frames[0].chance, frames[0].next = 1.0, 0
        while depth >= 0 and count <= limit:
            game, frame = path[depth], frames[depth]
            branches = 0 if game.over else outcomes(game)
            player = TERMINAL if game.over else CHANCE if branches else lowest_bit(game.to_act)
            if frame.next == 0:
                if len(nodes):
                    node = nodes[count]
                    node.chance, node.payoff, node.player = frame.chance, game.payoff, player
                    node.parent, node.action = (
                        (frames[depth - 1].node, frames[depth - 1].next - 1) if depth else (-1, 0)
                    )
                    if player >= 0:
                        observe(game, player, obs[decisions])
                        for action in range(choices):
                            masks[decisions, action] = is_legal(game, player, action)
                frame.node, count, decisions = count, count + 1, decisions + (player >= 0)
            while player >= 0 and frame.next < choices and not is_legal(game, player, frame.next):
                frame.next += 1
            if frame.next >= (choices if player >= 0 else branches):
                depth -= 1
                continue
            depth += 1
            copy_record(path[depth], game)
            if player >= 0:
                play(path[depth], player, frame.next)
            else:
                deal(path[depth], frame.next)
            frames[depth].chance, frames[depth].next = frame.chance / max(branches, 1), 0
            frame.next += 1
        return count, decisions

    return walk

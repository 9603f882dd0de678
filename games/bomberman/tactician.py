"""A strong player: it keeps a way out whatever nearby rivals do, springs traps, and goes for what scores."""

from games.bomberman.escape import NOBODY, escapable_actions
from games.bomberman.forager import among, foraging_actions
from games.bomberman.observing import safe_actions
from games.bomberman.outlook import RIVAL, find_way, rivals_near, would_trap
from games.bomberman.state import BOMB, BOMB_POWER, ROWS, State
from games.compiler.compiling import helper
from games.compiler.intrinsics import scratch


@helper
def best_actions(game: State, agent: int) -> int:
    near, bomb = rivals_near(game, agent), 1 << BOMB
    safe = escapable_actions(game, agent, near, NOBODY, NOBODY) or safe_actions(game, agent)
    if near:
        if safe & bomb and would_trap(game, agent):
            return bomb
        safe = among(safe, escapable_actions(game, agent, near, NOBODY, near))
        safe = safe & escapable_actions(game, agent, near, near & game.armed, NOBODY) or safe
    wanted = foraging_actions(game, agent)
    if not wanted:
        steps, wanted = find_way(game, agent, RIVAL, scratch(ROWS))
        wanted = safe & bomb * (0 < steps <= BOMB_POWER) or wanted
    return among(safe, wanted)

"""A strong player: it keeps a way out whatever nearby rivals do, springs traps, and goes for what scores."""

from games.bomberman.escape import FORECAST, NOBODY, escapable_actions, fill_forecast, safe_actions
from games.bomberman.forager import among, foraging_actions
from games.bomberman.outlook import rivals_near, would_trap
from games.bomberman.paths import PACKED, RIVAL, find_way, pack_ground
from games.bomberman.state import BOMB, BOMB_POWER, State
from games.compiler.compiling import helper
from games.compiler.intrinsics import scratch


@helper
def best_actions(game: State, agent: int) -> int:
    near, bomb, forecast, ground = rivals_near(game, agent), 1 << BOMB, scratch(FORECAST), scratch(PACKED)
    fill_forecast(game, agent, forecast)
    safe = escapable_actions(game, agent, forecast, near, NOBODY, NOBODY) or safe_actions(game, agent, forecast)
    if near:
        if safe & bomb and would_trap(game, agent, near):
            return bomb
        safe = among(safe, escapable_actions(game, agent, forecast, near, NOBODY, near))
        safe = safe & escapable_actions(game, agent, forecast, near, near & game.armed, NOBODY) or safe
    pack_ground(game, ground)
    wanted = foraging_actions(game, agent, ground)
    if not wanted:
        steps, wanted = find_way(game, agent, RIVAL, ground)
        wanted = safe & bomb * (0 < steps <= BOMB_POWER) or wanted
    return among(safe, wanted)

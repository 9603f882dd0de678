"""The whole round as one vector of bytes, for a central critic. It shows the coins under crates too."""

from typing import Any

from games.bomberman.planes import FULL
from games.bomberman.state import BOMB_TIMER, State
from games.compiler.bits import is_in
from games.compiler.compiling import helper

CRATE_PLANE, COIN_PLANE, FIRE_PLANE, BOMB_PLANE, PLANES = range(5)
NUMBERS_AN_AGENT = 5


def state_size(size: int, agents: int) -> int:
    return PLANES * size * size + NUMBERS_AN_AGENT * agents + 1


@helper
def write_state(game: State, out: Any) -> None:
    """Fills in planes of crates, coins, fire and bombs, then each agent's numbers, then the step."""
    size = int(game.size)
    area = size * size
    for y in range(size):
        for x in range(size):
            out[CRATE_PLANE * area + y * size + x] = FULL * is_in(game.crates[y], x)
            out[COIN_PLANE * area + y * size + x] = FULL * is_in(game.coins[y], x)
            out[FIRE_PLANE * area + y * size + x] = FULL * is_in(game.fire[y], x)
    for agent in range(game.num_agents):
        if is_in(game.ticking, agent):  # brighter as it runs down
            place = BOMB_PLANE * area + game.bomb_y[agent] * size + game.bomb_x[agent]
            out[place] = FULL - FULL * game.timer[agent] // (BOMB_TIMER + 1)
        numbers = PLANES * area + NUMBERS_AN_AGENT * agent
        out[numbers] = min(4 * game.score[agent], FULL)
        if is_in(game.living, agent):
            out[numbers + 1], out[numbers + 2] = FULL, FULL * is_in(game.armed, agent)
            out[numbers + 3], out[numbers + 4] = FULL * game.x[agent] // size, FULL * game.y[agent] // size
    out[-1] = FULL * game.step // game.max_steps

"""Which actions an agent can outlive. Like all that an agent sees, this reads only what BombeRLe would tell it.

Every set of cells here belongs to one agent's vicinity. A search ends on the step on which a bomb that is laid now
explodes, since an agent that is safe then can stand still until the fire is out.
"""

from typing import Any

from games.bomberman.state import (
    BOMB,
    FIRE_STEPS,
    STEP_X,
    STEP_Y,
    WAIT,
    State,
    is_possible,
    obstacles,
)
from games.bomberman.vicinity import MIDDLE, REACH, beside, bit_at, blast_at, cell_at, read_board, seen_by
from games.compiler.bits import is_in
from games.compiler.compiling import helper, large_helper
from games.compiler.intrinsics import lowest_bit, scratch

NOBODY = 0
# A forecast is an array of sets of cells that all searches for one agent share. These are its entries.
POSSIBLE = 0  # not cells, but the actions that are possible now
TARGETS = 1  # the crates that no bomb on the board will burn
THREATENED = 2  # the cells that burn on any step
DEADLY = 2  # plus a step from 1 to REACH: the cells that burn on that step
OPEN = DEADLY + REACH  # likewise: the cells that can be entered on that step, if no agent is in the way
FORECAST = OPEN + REACH + 1  # the length
_STEPS = REACH + 1


@helper
def possible_actions(game: State, agent: int) -> int:
    actions, (agents, bombs) = 0, obstacles(game)
    for action in range(WAIT + 1):
        actions |= is_possible(game, agent, action, agents, bombs) << action
    return actions


@large_helper
def fill_forecast(game: State, agent: int, forecast: Any) -> None:
    """Works out what the fire and the bombs on the board will do to the agent's vicinity."""
    free, crates, fire = read_board(game, agent)
    for step in range(1, REACH + 1):
        forecast[OPEN + step], forecast[DEADLY + step] = free, fire * (step == 1)
    doomed, owners = 0, game.ticking
    while owners:
        owner = lowest_bit(owners)
        x, y, timer = game.bomb_x[owner], game.bomb_y[owner], game.timer[owner]
        bomb, blast = cell_at(game, agent, x, y), blast_at(game, agent, x, y)
        for step in range(1, REACH + 1):
            has_exploded, is_out = step > timer, step > timer + FIRE_STEPS
            forecast[DEADLY + step] |= blast * (has_exploded & (not is_out))
            forecast[OPEN + step] = forecast[OPEN + step] & ~(bomb * (not has_exploded)) | blast * is_out & crates
        doomed |= blast
        owners &= owners - 1
    forecast[TARGETS], forecast[THREATENED] = crates & ~doomed, fire | doomed
    forecast[POSSIBLE] = possible_actions(game, agent)


@large_helper
def escapable_actions(game: State, agent: int, forecast: Any, standing: int, bombing: int, advancing: int) -> int:
    """The possible actions after which some path outlives every bomb. `BOMB` counts only if `WAIT` does.

    The agents in `standing` are taken to block their cells for good, and those in `bombing` to lay a bomb now.
    Those in `advancing` block each cell from the step on which they could reach it. The others make way.
    """
    actions = forecast[POSSIBLE]
    if is_in(actions, BOMB):
        refuge = find_refuge(game, agent, forecast, standing, bombing | 1 << agent, advancing)
        actions &= ~((refuge & MIDDLE == 0) << BOMB)
    if bombing or forecast[THREATENED] & (MIDDLE | beside(MIDDLE)):
        refuge = find_refuge(game, agent, forecast, standing, bombing, advancing)
        for action in range(WAIT + 1):
            actions &= ~((not is_in(refuge, bit_at(STEP_X[action], STEP_Y[action]))) << action)
    return actions


@helper
def safe_actions(game: State, agent: int, forecast: Any) -> int:
    """The escapable actions, or the possible ones if there is no escape."""
    return escapable_actions(game, agent, forecast, NOBODY, NOBODY, NOBODY) or forecast[POSSIBLE]


@large_helper
def find_refuge(game: State, agent: int, forecast: Any, standing: int, bombing: int, advancing: int) -> int:
    """The cells where the agent may stand after the next step and still outlive every bomb."""
    blocked, taken = cells_of(game, agent, standing | bombing), scratch(_STEPS)
    while advancing:
        foresee_advance(game, agent, lowest_bit(advancing), standing | bombing, taken)
        advancing &= advancing - 1
    refuge = ~forecast[DEADLY + REACH]
    while bombing:
        refuge &= ~blast_at(game, agent, game.x[lowest_bit(bombing)], game.y[lowest_bit(bombing)])
        bombing &= bombing - 1
    for step in range(REACH, 1, -1):
        enterable = refuge & forecast[OPEN + step] & ~blocked & ~taken[step]
        refuge = (refuge | beside(enterable)) & ~forecast[DEADLY + step - 1]
    return refuge


@large_helper
def foresee_advance(game: State, agent: int, rival: int, blocking: int, taken: Any) -> None:
    """Adds to `taken`, for each step, the cells that the rival could have reached by then."""
    forecast, blocked, reached = scratch(FORECAST), cells_of(game, rival, blocking), MIDDLE
    fill_forecast(game, rival, forecast)
    for step in range(1, REACH + 1):
        reached |= beside(reached) & forecast[OPEN + step] & ~blocked
        taken[step] |= seen_by(game, agent, rival, reached)


@helper
def cells_of(game: State, agent: int, others: int) -> int:
    """The cells on which the others stand."""
    cells = 0
    while others:
        cells |= cell_at(game, agent, game.x[lowest_bit(others)], game.y[lowest_bit(others)])
        others &= others - 1
    return cells

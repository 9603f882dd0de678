"""How the hazards of the official maps change. Each function runs after a turn, when `game.turn` is the new turn."""

from games.battlesnake.maze import advance_maze, build_maze
from games.battlesnake.state import (
    DOWN,
    LEFT,
    MAX_LAYERS,
    RIGHT,
    STRIDE,
    UP,
    Schedule,
    State,
    cell_at,
    holds_head,
    x_of,
    y_of,
)
from games.compiler.bits import is_in
from games.compiler.compiling import helper, large_helper
from games.compiler.randomness import draw, draw_bit

SPIRAL_EVERY, SCATTER_EVERY, GROW_BOX_EVERY, EXPAND_BOX_EVERY = 3, 2, 12, 20
PIT_CYCLE, DEEPEST_PIT = 7, 4
_NEVER = 1 << 20


@helper
def open_schedule(game: State) -> None:
    if game.schedule == Schedule.MAZE:
        build_maze(game, 0)
    elif game.schedule == Schedule.POOLS:
        first = draw(game, game.spot_count // game.spots_at_once) * game.spots_at_once
        for spot in range(first, first + game.spots_at_once):
            game.hazard[game.spots[spot]] = 1


@large_helper
def follow_schedule(game: State) -> None:
    schedule, played = game.schedule, game.turn - 1
    if schedule == Schedule.MAZE:
        advance_maze(game)
    elif schedule == Schedule.TRAILS:
        lay_trails(game)
    elif schedule == Schedule.PITS:
        if played % game.period == 0:
            dig_pits(game, min(played // game.period % PIT_CYCLE, DEEPEST_PIT))
    elif schedule == Schedule.SINKHOLE:
        deepen_sinkhole(game, played)
    elif is_due(game):
        if game.origin == 0:
            game.origin = draw_origin(game)
        if schedule == Schedule.GROW_BOX or schedule == Schedule.EXPAND_BOX:
            grow_box(game)
        else:
            change_one_cell(game)


@helper
def is_due(game: State) -> bool:
    played = game.turn - 1
    if game.schedule == Schedule.POOLS:
        return played > 0 and played % game.period == 0
    if game.schedule == Schedule.SPIRAL:
        return game.turn % SPIRAL_EVERY == 0
    if game.schedule == Schedule.SCATTER:
        return game.turn % SCATTER_EVERY == 0
    if game.schedule == Schedule.EXPAND_SCATTER:
        return played % SCATTER_EVERY == 0
    return played % (GROW_BOX_EVERY if game.schedule == Schedule.GROW_BOX else EXPAND_BOX_EVERY) == 0


@helper
def origin_lines(schedule: int, side: int) -> tuple[int, int]:
    """The first and last of the rows, and likewise the columns, from which a pattern may spread."""
    if schedule == Schedule.SPIRAL:
        return 3 * side // 10, side - 1 - 3 * side // 10
    return (1, side - 1) if schedule == Schedule.EXPAND_SCATTER else (2, side - 2)


@helper
def draw_origin(game: State) -> int:
    first, last = origin_lines(game.schedule, game.width)
    return cell_at(first + draw(game, last + 1 - first), first + draw(game, last + 1 - first))


@helper
def change_one_cell(game: State) -> None:
    """Adds a hazard, or takes a pool away, on a random one of the cells that rank first."""
    chosen, best, ties = 0, _NEVER, 0
    for y in range(game.height):
        for cell in range(cell_at(0, y), cell_at(game.width, y)):
            rank = rank_of(game, cell)
            if rank < best:
                best, ties = rank, 0
            if rank == best and rank < _NEVER:
                ties += 1
                chosen = cell if draw(game, ties) == 0 else chosen
    if chosen:
        game.hazard[chosen] = game.schedule != Schedule.POOLS


@helper
def rank_of(game: State, cell: int) -> int:
    dx, dy = x_of(cell) - x_of(game.origin), y_of(cell) - y_of(game.origin)
    if game.schedule == Schedule.POOLS:
        return 0 if game.hazard[cell] else _NEVER
    if game.hazard[cell]:
        return _NEVER
    if game.schedule == Schedule.SPIRAL:
        return 0 if spiral_turn(dx, dy) == game.turn else _NEVER
    return max(abs(dx), abs(dy)) if game.schedule == Schedule.EXPAND_SCATTER else 0


@helper
def spiral_turn(dx: int, dy: int) -> int:
    """When the spiral reaches the cell at this offset from its origin. It goes up, then round clockwise."""
    ring = max(abs(dx), abs(dy))
    # Steps from the ring's top left corner, which is itself the ring's last cell.
    along = 2 * ring + dx - dy if dx + dy > 0 or (dx + dy == 0 and dx > 0) else 6 * ring - dx + dy
    return SPIRAL_EVERY * ((2 * ring - 1) ** 2 + along)


@helper
def grow_box(game: State) -> None:
    """Widens the box of hazards on every side, or under `hz_grow_box` on a random side that has room."""
    left, right, bottom, top = _NEVER, -1, _NEVER, -1
    for y in range(game.height):
        for x in range(game.width):
            if game.hazard[cell_at(x, y)]:
                left, right, bottom, top = min(left, x), max(right, x), min(bottom, y), max(top, y)
    if right < 0:
        game.hazard[game.origin] = 1
        return
    sides = (top < game.height - 1) | (bottom > 0) << 1 | (left > 0) << 2 | (right < game.width - 1) << 3
    if sides and game.schedule == Schedule.GROW_BOX:
        sides = 1 << draw_bit(game, sides)
    for y in range(bottom - is_in(sides, DOWN), top + is_in(sides, UP) + 1):
        for x in range(left - is_in(sides, LEFT), right + is_in(sides, RIGHT) + 1):
            game.hazard[cell_at(x, y)] = 1


@helper
def dig_pits(game: State, layers: int) -> None:
    """A pit lies wherever x and y are both odd, except on the four start cells."""
    for y in range(1, game.height, 2):
        for x in range(1, game.width, 2):
            is_start = (x == 1 or x == game.width - 2) and (y == 1 or y == game.height - 2)
            game.hazard[cell_at(x, y)] = 0 if is_start else layers


@helper
def deepen_sinkhole(game: State, played: int) -> None:
    """Each period adds a layer to a wider square at the centre, without its corners."""
    rings = 3 if game.width == 7 else 7 if game.width == 19 else 5
    if played < 1 or played > rings * game.period or (played - 1) % game.period:
        return
    reach, centre = (played - 1) // game.period, cell_at(game.width // 2, game.height // 2)
    for dy in range(-reach, reach + 1):
        for dx in range(-reach, reach + 1):
            is_corner = reach > 0 and abs(dx) == reach and abs(dy) == reach
            add_layers(game, centre + dy * STRIDE + dx, 0 if is_corner else 1)


@large_helper
def note_trails(game: State) -> None:
    """Runs before a turn. A tail that is about to move will leave a layer for each of its snake's segments."""
    for snake in range(game.num_snakes):
        will_move = is_in(game.living, snake) and game.stacked[snake] == 0
        game.trail[snake], game.trail_layers[snake] = game.tail[snake], min(game.length[snake], MAX_LAYERS) * will_move


@helper
def lay_trails(game: State) -> None:
    """Old trails fade by a layer. A new one is not laid under a head."""
    for cell in range(cell_at(0, 0), cell_at(game.width, game.height - 1)):
        game.hazard[cell] -= game.hazard[cell] > 0
    for snake in range(game.num_snakes):
        cell = game.trail[snake]
        if not holds_head(game, cell):
            add_layers(game, cell, game.trail_layers[snake])


@helper
def add_layers(game: State, cell: int, layers: int) -> None:
    game.hazard[cell] = min(game.hazard[cell] + layers, MAX_LAYERS)


def find_origin(game: State) -> int:
    """Returns the cell from which a position's hazards most likely spread, or 0 if that is not needed or not known."""
    cells = [(x, y) for x in range(game["width"]) for y in range(game["height"])]
    covered = {cell for cell in cells if game["hazard"][cell_at(*cell)]}
    if game["schedule"] not in (Schedule.SPIRAL, Schedule.EXPAND_SCATTER) or not covered:
        return 0

    def misfit(origin: tuple[int, int]) -> int:
        offsets = {(x, y): (x - origin[0], y - origin[1]) for x, y in cells}
        if game["schedule"] == Schedule.SPIRAL:
            return len(covered ^ {cell for cell in cells if spiral_turn(*offsets[cell]) <= game["turn"]})
        rings = {cell: max(map(abs, offset)) for cell, offset in offsets.items()}
        outermost = max(rings[cell] for cell in covered)
        return sum(rings[cell] < outermost for cell in cells if cell not in covered)

    first, last = origin_lines(int(game["schedule"]), int(game["width"]))
    origins = [cell for cell in sorted(covered) if first <= min(cell) and max(cell) <= last]
    return cell_at(*min(origins or covered, key=misfit))

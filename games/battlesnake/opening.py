"""The start of an episode: snakes and the first food."""

from games.battlesnake.food import is_kept_off, scatter_food
from games.battlesnake.schedules import open_schedule
from games.battlesnake.state import (
    MAX_HEALTH,
    MAX_SNAKES,
    NOBODY,
    START_LENGTH,
    FoodRule,
    Opening,
    State,
    cell_at,
    has_food,
    toggle_food,
    x_of,
    y_of,
)
from games.compiler.compiling import helper
from games.compiler.randomness import draw, draw_bit, shuffle


@helper
def open_game(game: State) -> None:
    """Start an episode on an empty board."""
    place_snakes(game)
    if not game.constrictor and game.food_rule <= FoodRule.OFF_HAZARDS:
        place_food(game)
    open_schedule(game)


@helper
def place_snakes(game: State) -> None:
    group = group_of_starts(game)
    for start in range(0, 1 if game.opening == Opening.FIRST_FOUR else MAX_SNAKES - group + 1, group):
        shuffle(game, game.starts, start, start + group)
    first_group = draw(game, 4)
    for snake in range(game.num_snakes):
        if game.opening == Opening.CORNERS_AND_EDGES:
            cell = game.starts[(first_group * 4 + snake) % 8]
        elif game.opening == Opening.QUADRANTS:
            cell = game.starts[(first_group + snake) % 4 * group + snake // 4]
        elif game.opening == Opening.RANDOM:
            cell = draw_start(game)
        else:
            cell = game.starts[snake]
        game.head[snake] = game.tail[snake] = cell
        game.owner[cell] = snake
        game.length[snake], game.stacked[snake] = START_LENGTH, START_LENGTH - 1
        game.health[snake] = MAX_HEALTH
        game.living |= 1 << snake


@helper
def group_of_starts(game: State) -> int:
    """The start cells come in groups of this many, and each group is shuffled."""
    if game.opening != Opening.GIVEN and game.opening != Opening.QUADRANTS:
        return 4
    count = 0
    while count < MAX_SNAKES and game.starts[count] != 0:
        count += 1
    return count if game.opening == Opening.GIVEN else count // 4


@helper
def centre_of(game: State) -> int:
    return cell_at((game.width - 1) // 2, (game.height - 1) // 2)


@helper
def draw_start(game: State) -> int:
    while True:
        x, y = draw(game, game.width), draw(game, game.height)
        cell = cell_at(x, y)
        if (x + y) % 2 == 0 and cell != centre_of(game) and game.owner[cell] == NOBODY:
            return cell


@helper
def place_food(game: State) -> None:
    if game.opening == Opening.GIVEN or game.width != game.height or game.width < 7:
        scatter_food(game, game.num_snakes)
        return
    if not is_kept_off(game, centre_of(game)):
        toggle_food(game, centre_of(game))
    if game.num_snakes <= 4 or game.width >= 11:
        for snake in range(game.num_snakes):
            place_food_near(game, game.head[snake])


@helper
def place_food_near(game: State, head: int) -> None:
    choices = 0
    for corner in range(4):
        choices |= suits_first_food(game, head, diagonal(head, corner)) << corner
    if choices:
        toggle_food(game, diagonal(head, draw_bit(game, choices)))


@helper
def diagonal(cell: int, corner: int) -> int:
    return cell_at(x_of(cell) + corner % 2 * 2 - 1, y_of(cell) + corner // 2 * 2 - 1)


@helper
def suits_first_food(game: State, head: int, cell: int) -> bool:
    x, y, centre = x_of(cell), y_of(cell), centre_of(game)
    outward_in_x = (x - x_of(head)) * (x_of(head) - x_of(centre)) > 0
    outward_in_y = (y - y_of(head)) * (y_of(head) - y_of(centre)) > 0
    in_corner = x in (0, game.width - 1) and y in (0, game.height - 1)
    return (outward_in_x or outward_in_y) and not in_corner and not has_food(game, cell) and not is_kept_off(game, cell)

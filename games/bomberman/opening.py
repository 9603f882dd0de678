"""The start of a round."""

from games.bomberman.config import DENSITY_BITS
from games.bomberman.state import MAX_AGENTS, State, floor_row
from games.compiler.compiling import helper
from games.compiler.intrinsics import count_bits, lowest_bit
from games.compiler.randomness import draw, draw_bit, draw_word


@helper
def open_game(game: State) -> None:
    """Start a round on an empty board."""
    crate_chance, coins = game.crate_chance, game.opening_coins
    floor = 0
    for y in range(1, game.size - 1):
        game.crates[y] = draw_cells(game, crate_chance) & floor_row(game.size, y) & ~corner_cells(game.size, y)
        game.crate_count += count_bits(game.crates[y])
        floor += count_bits(floor_row(game.size, y))
    hidden = min(coins, game.crate_count)
    game.coin_count = min(coins, floor) - hidden
    scatter_coins(game, hidden, True)
    scatter_coins(game, game.coin_count, False)
    take_corners(game)


@helper
def draw_cells(game: State, chance: int) -> int:
    """A row of bits, each set with this chance. A fair row is mixed in for each binary digit of the chance."""
    if chance % (1 << DENSITY_BITS) == 0:
        return -1 if chance else 0
    cells = 0
    for digit in range(lowest_bit(chance), DENSITY_BITS):
        cells = cells | draw_word(game) if (chance >> digit) & 1 else cells & draw_word(game)
    return cells


@helper
def corner_cells(size: int, y: int) -> int:
    """The cells of a row that are a corner or beside one. They get no crate."""
    reach = max(0, 3 - min(y, size - 1 - y))
    cells = (1 << reach) - 1
    return cells << 1 | cells << (size - 1 - reach)


@helper
def scatter_coins(game: State, count: int, under_crates: bool) -> None:
    """Places the coins on random cells. The caller must make sure that there is room for them all."""
    while count:
        x, y = 1 + draw(game, game.size - 2), 1 + draw(game, game.size - 2)
        room = game.crates[y] if under_crates else floor_row(game.size, y) & ~game.crates[y]
        coin = room & ~game.coins[y] & (1 << x)
        game.coins[y] |= coin
        count -= coin != 0


@helper
def take_corners(game: State) -> None:
    corners = (1 << MAX_AGENTS) - 1
    for agent in range(game.num_agents):
        corner = draw_bit(game, corners)
        corners ^= 1 << corner
        game.x[agent], game.y[agent] = 1 + (corner & 1) * (game.size - 3), 1 + (corner >> 1) * (game.size - 3)

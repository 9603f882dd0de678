"""Small boards for Bomberman's tests, and rounds played by bots."""

import multiagent_envs as mae
from games.bomberman import Game

WALLS = ["#######", "#.....#", "#.#.#.#", "#.....#", "#.#.#.#", "#.....#", "#######"]


def opening(*rows):
    """The inner 5 x 5: A to D are agents, x a crate, o a coin, and * a crate with a coin under it."""
    cells = {(x, y): cell for y, row in enumerate(rows, 1) for x, cell in enumerate(row, 1)}
    field = [
        "".join("x" if cells.get((x, y), ".") in "x*" else c for x, c in enumerate(row)) for y, row in enumerate(WALLS)
    ]

    def find(symbol):
        return [list(place) for place, cell in cells.items() if cell == symbol]

    agents = [{"xy": place} for letter in "ABCD" for place in find(letter)]
    return {"field": field, "agents": agents, "coins": find("o"), "hidden_coins": find("*")}


def played(start, *scripts, order=None):
    """A script a seat, with a letter a step. Returns the game and the last step's events."""
    names = {"u": "UP", "d": "DOWN", "l": "LEFT", "r": "RIGHT", "B": "BOMB", ".": "WAIT"}
    game, events = Game.from_state(start), None
    for letters in zip(*scripts, strict=True):
        events = game.step([names[letter] for letter in letters], order or range(len(scripts)))
    return game, events


def bot_play(batch, bot, count, seed=0):
    """Yields each step's rows, before the bot acts on them."""
    player, steps = mae.make_player(bot, batch, seed), batch.reset()
    for _ in range(count):
        yield steps
        steps = batch.step({role: player.act(step.decisions) for role, step in steps.items()})


def as_game(batch, index):
    return Game._around(batch.games[index : index + 1].copy(), batch.options, 0)

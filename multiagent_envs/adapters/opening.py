"""Makes the batch behind an adapter from the arguments that every adapter takes."""

from collections.abc import Mapping
from typing import Any

from games.compiler.randomness import child_seed
from games.errors import InputError, unknown
from multiagent_envs.core.batch import RENDER_MODES, Batch
from multiagent_envs.core.registry import lookup

METADATA: dict[str, Any] = {"render_modes": ["human", *RENDER_MODES], "render_fps": 8}


def open_batch(
    game: str | Batch[Any], num_games: int, render_mode: str | None, options: Mapping[str, Any]
) -> Batch[Any]:
    if render_mode is not None and render_mode not in METADATA["render_modes"]:
        raise unknown("render mode", render_mode, METADATA["render_modes"])
    if not isinstance(game, Batch):
        entry, rules = lookup(game), {name: value for name, value in options.items() if name != "seed"}
        return entry.make_batch(num_games, options.get("seed"), **entry.parse_options(rules).given())
    if options or game.num_games != num_games:
        raise InputError(f"a batch brings its own options, and must have {num_games} games, not {game.num_games}")
    return game


def show(batch: Batch[Any], mode: str | None, game: int = 0) -> Any:
    """Renders a game. In `human` mode this prints the text, and an adapter calls it on every step."""
    return print(batch.render("ansi", game)) if mode == "human" else batch.render(mode or "ansi", game)


def spread_seed(seed: int | None, count: int) -> list[int | None]:
    """Returns a seed for each of several batches. The first is `seed` itself."""
    return [child_seed(seed, index) if index and seed is not None else seed for index in range(count)]

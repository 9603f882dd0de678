"""Population counts and lineage over one episode of a game whose agents are born and die."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import Field

from games.errors import InputError
from games.options import Options
from multiagent_envs.arena.match import Lineup, Match
from multiagent_envs.envs.hunter_prey.batch import HunterPrey
from multiagent_envs.envs.hunter_prey.lineage import Lineage
from multiagent_envs.files import save_csv, user_path


class _Settings(Options):
    seed: int = Field(ge=0)
    steps: int | None = Field(ge=1)


@dataclass(frozen=True)
class Census:
    """One episode's populations. `pandas.DataFrame` takes either list."""

    counts: list[dict[str, int]]  # the head counts after each step, from the opening
    lineage: list[dict[str, Any]]  # a row for each animal; only the hunter games have any

    def save(self, folder: str | Path) -> None:
        """Writes `populations.csv` and `lineage.csv` into a folder, in place of any earlier ones."""
        folder = user_path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        save_csv(folder / "populations.csv", [{"step": step, **row} for step, row in enumerate(self.counts)])
        if self.lineage:
            save_csv(folder / "lineage.csv", self.lineage)


def take_census(
    name: str, players: Any, seed: int = 0, sample: bool = False, steps: int | None = None, **options: Any
) -> Census:
    """Plays one episode, and returns its population counts and its lineage.

    Args:
        name: A game with births, such as `hunter-prey-v0`.
        players: As for `evaluate`: a list, or a dict by role.
        seed: The same seed plays the same episode.
        sample: Whether policies sample their actions.
        steps: Stop after this many steps. By default the whole episode is played.
        options: The game's options.
    """
    _Settings.parse({"seed": seed, "steps": steps})
    if (census := census_of(Lineup(name, players, sample, **options), seed, steps)) is None:
        raise InputError(f"{name} has no populations to count; a census is for games with births, such as hunters-v0")
    return census


def census_of(lineup: Lineup, seed: int, steps: int | None) -> Census | None:
    """Returns None if the game keeps no head counts."""
    match, counts = Match(lineup, range(1), seed), []
    # A wrapper may take several of the game's steps at once, and the dead of all but the last would be missed.
    lineage = Lineage(match.batch) if isinstance(match.batch, HunterPrey) else None
    for _ in islice(match.play(), steps and steps + 1):
        if not (count := match.batch.census()):
            return None
        counts.append(count)
        if lineage:
            lineage.watch()
    return Census(counts, lineage.rows() if lineage else [])

"""The family tree of one episode of hunters and prey."""

from collections import Counter
from typing import Any

from games.hunter_prey.state import CAUSES, NO_PARENT, SPECIES, Event


class Lineage:
    """Follows game 0 of a batch of hunters and prey, scripted animals included. Call `watch` after each step."""

    def __init__(self, batch: Any) -> None:
        self._worlds, self._step = batch.core.worlds, 0
        self._dead: list[tuple[int, int, Any]] = []  # a species, a step, and the animals that died on it

    def watch(self) -> None:
        world = self._worlds.worlds[0]
        self._step = int(world["step"])
        for species, count in enumerate(world["fallen"]):
            ended = self._worlds.fallen[0, species, :count]  # on the last step, the survivors are among them
            self._dead.append((species, self._step, ended[ended["fate"] != Event.SURVIVED]))

    def rows(self) -> list[dict[str, Any]]:
        """Returns a row for each animal that has lived so far, by species and in order of birth."""
        counts = enumerate(self._worlds.worlds[0]["count"])
        living = [(species, self._step, self._worlds.animals[0, species, :count]) for species, count in counts]
        animals = sorted(
            (species, *fields, step)
            for species, step, records in [*self._dead, *living]
            for fields in records[["number", "parent", "age", "fate"]].tolist()
        )
        children, generations = Counter((species, parent) for species, _, parent, *_ in animals), dict[Any, int]()
        rows = []
        for species, number, parent, age, fate, step in animals:
            generations[species, number] = generations.get((species, parent), -1) + 1
            rows.append(
                {
                    "species": SPECIES[species],
                    "number": number,
                    "parent": None if parent == NO_PARENT else parent,
                    "generation": generations[species, number],
                    "born": step - age,
                    "died": step if CAUSES[fate] else None,
                    "cause": CAUSES[fate],
                    "children": children[species, number],
                }
            )
        return rows

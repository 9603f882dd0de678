"""A small game with all that Battlesnake lacks: two roles, births, waiting, nested and continuous actions.

Frogs decide every step, and spawn and die at random. A heron a seat decides at uneven intervals, and is paid
while it waits. Each is paid for naming the number that it is shown, so there is something to learn.
"""

from dataclasses import dataclass

import numpy as np
from gymnasium import spaces

import multiagent_envs as mae
from multiagent_envs.core.rows import take

SEATS, FROG_SLOTS = 2, 4
FROG = mae.Role("frog", spaces.Box(0, 1, (3,), np.float32), spaces.Discrete(3), FROG_SLOTS, None)
HERON = mae.Role(
    "heron",
    spaces.Dict({"shown": spaces.Discrete(3), "time": spaces.Box(0, 1, (1,), np.float32)}),
    spaces.Dict({"aim": spaces.Box(0, 2, (1,), np.float32), "steps": spaces.MultiDiscrete([2, 3])}),
    SEATS,
    SEATS,
)


class PondOptions(mae.EnvOptions):
    limit: int = 25
    longest_wait: int = 6


@dataclass
class Animal:
    role: mae.Role
    number: int
    seat: int
    place: int
    shown: int = 0
    due: int = 0
    reward: float = 0.0
    elapsed: int = 0
    first: bool = True


class World:
    def __init__(self, rng):
        self.rng, self.time, self.born, self.scores = rng, 0, SEATS, np.zeros(SEATS)
        self.animals = [Animal(role, seat, seat, seat) for role in (FROG, HERON) for seat in range(SEATS)]

    def frogs(self):
        return [animal for animal in self.animals if animal.role == FROG]

    def pay(self, animal, reward):
        animal.reward += reward
        self.scores[animal.seat] += reward

    def tick(self):
        """Returns those that died."""
        self.time += 1
        for animal in self.animals:
            animal.elapsed += 1
            self.pay(animal, 0.125 * (animal.role == HERON))
        dead = [frog for frog in self.frogs() if self.rng.random() < 0.12]
        self.animals = [animal for animal in self.animals if animal not in dead]
        for parent in self.frogs():
            free = set(range(FROG_SLOTS)) - {frog.place for frog in self.frogs()}
            if free and self.rng.random() < 0.15:
                self.animals.append(Animal(FROG, self.born, parent.seat, min(free)))
                self.born += 1
        return dead


class Pond(mae.Batch):
    options_type = PondOptions

    def __init__(self, options, settings):
        super().__init__(options, settings, [FROG, HERON], SEATS)

    def _reset(self, streams):
        if streams is not None:
            self.rngs = [np.random.default_rng(stream) for stream in streams]
        self.worlds = [World(rng) for rng in self.rngs]
        self.playing = [True] * self.num_games
        return self._report([])

    def _step(self, actions):
        for role, chosen in actions.items():
            for row, (game, animal) in enumerate(self.asked[role]):
                action, world = take(chosen, row), self.worlds[game]
                miss = action != animal.shown if role == "frog" else abs(action["aim"][0] - animal.shown)
                world.pay(animal, 1 - float(miss))
                animal.due = world.time + 1 + (role == "heron") * world.rng.integers(self.options.longest_wait)
        endings = []
        self._finished[:] = False
        for game in np.flatnonzero(self.playing):
            world = self.worlds[game]
            endings += [self._row(game, animal) for animal in world.tick()]
            if not world.frogs() or world.time == self.options.limit:
                # Not the newborn: a game's last step has no births.
                left = [animal for animal in world.animals if not animal.first]
                endings += [self._row(game, animal, truncated=bool(world.frogs())) for animal in left]
                self._finished[game], self._scores[game] = True, world.scores
                self.playing[game] = self.settings.autoreset
                if self.settings.autoreset:
                    self.worlds[game] = World(world.rng)
        return self._report(endings)

    def _report(self, endings):
        self.asked, decisions = {"frog": [], "heron": []}, []
        for game in np.flatnonzero(self.playing):
            world = self.worlds[game]
            for animal in world.animals:
                if animal.due <= world.time:
                    animal.shown = world.rng.integers(3)
                    self.asked[animal.role.name].append((game, animal))
                    decisions.append(self._row(game, animal))
        return {role.name: mae.Step(_rows(role, decisions), _rows(role, endings)) for role in (FROG, HERON)}

    def _row(self, game, animal, truncated=False):
        slot = game * animal.role.slots + animal.place
        record = (animal.reward, animal.number, game, animal.seat, slot, animal.elapsed, animal.first, truncated)
        animal.reward, animal.elapsed, animal.first = 0.0, 0, False
        return animal.role, record, animal.shown, self.worlds[game].time / self.options.limit

    def snapshot(self, game):
        return {"text": f"{len(self.worlds[game].frogs())} frogs at {self.worlds[game].time}"}


def _rows(role, entries):
    entries = [entry for entry in entries if entry[0] == role]
    table = np.array([entry[1] for entry in entries], role.row_type)
    shown = np.array([entry[2] for entry in entries], np.int64)
    if role == FROG:
        return mae.Rows(role, table, np.eye(3, dtype=np.float32)[shown], ~np.eye(3, dtype=bool)[(shown + 1) % 3])
    time = np.array([entry[3] for entry in entries], np.float32).reshape(-1, 1)
    return mae.Rows(role, table, {"shown": shown, "time": time}, None)


mae.register("pond-v0", Pond)

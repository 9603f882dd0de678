"""The outlook and the `escapable` mask, against searches on plain sets of cells."""

from collections import Counter

import numpy as np
from rounds import bot_play

import multiagent_envs as mae

STEPS = [(0, -1), (0, 1), (-1, 0), (1, 0), (0, 0), (0, 0)]
BOMB = 4


def around(cells):
    return {(x + dx, y + dy) for x, y in cells for dx, dy in STEPS[:4]}


class Position:
    def __init__(self, state):
        cells = {(x, y): cell for y, row in enumerate(state["field"]) for x, cell in enumerate(row)}
        self.walls, self.free, self.crates = ({xy for xy in cells if cells[xy] == kind} for kind in "#.x")
        self.fire, self.coins = ({*map(tuple, state[name])} for name in ("deadly_next", "coins"))
        self.bombs = [(tuple(bomb["xy"]), bomb["timer"]) for bomb in state["bombs"]]
        self.ground = self.free - {xy for xy, _ in self.bombs}
        self.places = [tuple(agent["xy"]) for agent in state["agents"]]
        self.living, self.armed = (
            {seat for seat, agent in enumerate(state["agents"]) if agent[name]} for name in ("alive", "can_bomb")
        )

    def blast(self, x, y):
        cells = {(x, y)}
        for dx, dy in STEPS[:4]:
            for distance in (1, 2, 3):
                if (x + dx * distance, y + dy * distance) in self.walls:
                    break
                cells.add((x + dx * distance, y + dy * distance))
        return cells

    def cells(self, seats):
        return {self.places[seat] for seat in seats}

    def after_actions(self, seat):
        return [(self.places[seat][0] + dx, self.places[seat][1] + dy) for dx, dy in STEPS]

    def possible(self, seat):
        moves = [xy in self.ground and xy not in self.cells(self.living) for xy in self.after_actions(seat)[:4]]
        return [*moves, seat in self.armed, True]

    def outlives(self, start, standing, bombing, advancing):
        bombs = self.bombs + [(xy, 4) for xy in self.cells(bombing)]
        reached, taken = {start} - self.fire, self.cells(advancing)
        for step in range(1, 7):
            burnt = {cell for xy, timer in bombs if step > timer + 2 for cell in self.blast(*xy)}
            blocked = self.cells(standing) | {xy for xy, timer in bombs if step <= timer}

            def entered(cells, burnt=burnt, blocked=blocked):
                return {xy for xy in around(cells) if xy in self.free or xy in burnt} - blocked

            taken |= entered(taken)
            if step > 1:
                reached |= entered(reached) - taken
            reached -= {cell for xy, timer in bombs if 0 < step - timer <= 2 for cell in self.blast(*xy)}
        return bool(reached)

    def escapable(self, seat, standing=(), bombing=(), advancing=()):
        """A bomb counts as escapable only if waiting is too."""
        ways = zip(self.possible(seat), self.after_actions(seat), strict=True)
        actions = [is_possible and self.outlives(xy, standing, bombing, advancing) for is_possible, xy in ways]
        actions[BOMB] &= self.outlives(self.places[seat], standing, {*bombing, seat}, advancing)
        return actions

    def way(self, seat, goals):
        reached, rim, steps = set(goals), goals, 1
        while rim:
            moves = [xy in reached for xy in self.after_actions(seat)[:4]]
            if any(moves):
                return [*moves, 4 / (3 + steps)]
            rim, steps = around(rim) & self.ground - reached, steps + 1
            reached |= rim
        return [0] * 5

    def would_trap(self, seat, near):
        for rival in sorted(near) if seat in self.armed else ():
            if not any(np.delete(self.escapable(rival, self.living - {rival}, {seat}), BOMB)):
                return any(self.escapable(rival, self.living - {rival}))
        return False

    def outlook(self, seat):
        rivals = self.living - {seat}
        near = {rival for rival in rivals if abs(np.subtract(self.places[rival], self.places[seat])).sum() <= 6}
        targets = self.crates.difference(*(self.blast(*xy) for xy, _ in self.bombs))
        hits = [len(self.blast(*xy) & targets) / 4 if xy in self.free else 0 for xy in self.after_actions(seat)[:5]]
        return {
            "coin": self.way(seat, self.coins),
            "crate": self.way(seat, targets),
            "rival": self.way(seat, self.cells(rivals)),
            "standing": self.escapable(seat, near),
            "bombing": self.escapable(seat, near, near & self.armed),
            "advancing": self.escapable(seat, near, advancing=near),
            "hits": hits,
            "trap": [self.would_trap(seat, near)],
        }


def test_the_outlook_and_the_mask_are_what_plain_searches_find():
    met = Counter()
    # The sizes lie on both sides of each change in how many rows a word holds.
    for size, bot, steps, every in [
        (7, "random", 150, 1),
        (9, "tactician", 200, 2),
        (11, "coin_collector", 200, 4),
        (17, "tactician", 300, 6),
        (19, "tactician", 200, 10),
        (33, "coin_collector", 100, 20),
        (35, "tactician", 200, 20),
        (63, "tactician", 300, 50),
    ]:
        options = {"size": size, "crate_density": 0.3, "coins": size, "window": 7, "mask": "escapable"}
        batch = mae.make_batch("bomberman-v0", 2, size, **options)
        for count, played in enumerate(bot_play(batch, bot, steps)):
            rows = played["agent"].decisions
            positions = [] if count % every else [Position(batch.state(game)) for game in range(2)]
            for index in range(len(rows) if positions else 0):
                position, seat = positions[rows.game[index]], int(rows.seat[index])
                parts, escapable = position.outlook(seat), position.escapable(seat)
                np.testing.assert_allclose(rows.obs["status"][index, 6:], np.hstack([*parts.values()]), atol=1e-6)
                assert rows.action_mask[index].tolist() == (escapable if any(escapable) else position.possible(seat))
                met.update({name: int(any(values)) for name, values in parts.items()})
                met.update(
                    {f"{name} matters": parts[name] != escapable for name in ("standing", "bombing", "advancing")}
                )
    assert min(met.values()) >= 5, met

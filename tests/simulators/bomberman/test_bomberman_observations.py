"""Observations and masks, against plain computations from the state."""

from collections import deque

import numpy as np
import pytest
from rounds import as_game, bot_play

import multiagent_envs as mae
from games.bomberman.state import ACTIONS

STEPS = [(0, -1), (0, 1), (-1, 0), (1, 0)]
VIEWS = {
    "planes": "walls free crates coins bombs fire self rivals",
    "collect": "blocked free coins bombs fire self rivals",
    "destroy": "walls free crates bombs fire self rivals",
    "kill": "walls free crates bombs fire self rivals",
}


def positions(count=90, bot="coin_collector", **options):
    batch = mae.make_batch("bomberman-v0", 2, 1, **{"size": 9, "scenario": "loot-crate", "max_steps": 60, **options})
    for steps in bot_play(batch, bot, count):
        rows = steps["agent"].decisions
        for index in range(len(rows)):
            yield batch, batch.state(rows.game[index]), int(rows.seat[index]), rows[index]


def blast(state, x, y):
    yield x, y
    for dx, dy in STEPS:
        for distance in (1, 2, 3):
            if state["field"][y + dy * distance][x + dx * distance] == "#":
                break
            yield x + dx * distance, y + dy * distance


def plain_planes(state, seat):
    field = np.array([list(row) for row in state["field"]])
    planes = {
        name: 255 * np.isin(field, list(cells))
        for name, cells in {"walls": "#", "free": ".", "crates": "x", "blocked": "#x"}.items()
    }
    marks = [("coins", xy, 255) for xy in state["coins"]]
    marks += [(name, xy, 255) for xy in state["deadly_next"] for name in ("fire", "burning")]
    for bomb in state["bombs"]:
        shade = 255 - 51 * bomb["timer"]
        marks += [("bombs", bomb["xy"], shade), *(("burning", xy, shade) for xy in blast(state, *bomb["xy"]))]
    for other, agent in enumerate(state["agents"]):
        if agent["alive"]:
            marks.append(
                ("self", agent["xy"], 255) if other == seat else ("rivals", agent["xy"], 170 + 85 * agent["can_bomb"])
            )
    planes |= {name: np.zeros(field.shape, int) for name in ("coins", "fire", "burning", "bombs", "self", "rivals")}
    for name, (x, y), value in marks:
        planes[name][y, x] = max(planes[name][y, x], value)
    return planes


@pytest.mark.parametrize(("size", "window"), [(9, None), (17, None), (35, None), (9, 3), (9, 7), (7, 41), (63, 19)])
@pytest.mark.parametrize("observation", VIEWS)
def test_planes_and_status(observation, size, window):
    for _, state, seat, row in positions(30, observation=observation, size=size, window=window):
        planes, own = plain_planes(state, seat), state["agents"][seat]
        whole = np.stack(
            [planes["burning" if window and name == "self" else name] for name in VIEWS[observation].split()]
        )
        (x, y), reach = own["xy"], (window or 0) // 2
        padded = np.pad(whole, [(0, 0), (reach, reach), (reach, reach)], "edge")
        np.testing.assert_array_equal(
            row.obs["board"], padded[:, y : y + window, x : x + window] if window else whole[:, 1:-1, 1:-1]
        )
        rivals = sorted([agent["score"] * (agent["alive"] and agent is not own) for agent in state["agents"]])[:0:-1]
        expected = [own["can_bomb"], 1 - state["step"] / 60, *np.divide([own["score"], *rivals], 10)]
        np.testing.assert_allclose(row.obs["status"][:6], expected, atol=1e-6)


def test_the_mask_allows_what_would_not_be_invalid():
    for batch, state, seat, row in positions():
        order = [seat, *(other for other in range(4) if other != seat)]
        events = [as_game(batch, row.game).step([action] * 4, order)[seat] for action in ACTIONS]
        assert row.action_mask.tolist() == ["INVALID_ACTION" not in listed for listed in events], state


def can_outlive(game, seat, steps, seen):
    state = game.state()
    own = state["agents"][seat]
    if not own["alive"] or not steps:
        return own["alive"]
    if (steps, *own["xy"]) in seen:
        return False
    seen.add((steps, *own["xy"]))
    return any(can_outlive(after(game, action), seat, steps - 1, seen) for action in ("WAIT", *ACTIONS[:4]))


def after(game, action):
    game = game.copy()
    game._games["over"], game._games["max_steps"] = False, 999
    game.step([action] * 4)
    return game


@pytest.mark.parametrize(
    ("bot", "scenario"), [("coin_collector", "loot-crate"), ("random", "empty"), ("tactician", "empty")]
)
def test_the_strict_mask_bans_exactly_what_no_escape_can_follow(bot, scenario):
    banned = 0
    for batch, _, seat, row in positions(40, bot, mask="escapable", size=7, scenario=scenario):
        possible, alone = batch.view().observe(row_alone(row)).action_mask[0], as_game(batch, row.game)
        alone._games["living"] = 1 << seat
        escapable = [
            bool(ok and can_outlive(after(alone, action), seat, 5, set()))
            for ok, action in zip(possible, ACTIONS, strict=True)
        ]
        assert row.action_mask.tolist() == (escapable if any(escapable) else possible.tolist())
        banned += possible.sum() - row.action_mask.sum()
    assert banned > 20


def row_alone(row):
    return mae.Rows(row.role, np.array([row.table]), None, None)


def test_the_outlook_points_along_shortest_ways_to_coins():
    guided = 0
    for _, state, seat, row in positions(window=3):
        bombs = [tuple(bomb["xy"]) for bomb in state["bombs"]]
        distance = {tuple(xy): 1 for xy in state["coins"]}
        queue = deque(distance)
        while queue:
            x, y = queue.popleft()
            for cell in ((x + dx, y + dy) for dx, dy in STEPS):
                if state["field"][cell[1]][cell[0]] == "." and cell not in distance and cell not in bombs:
                    distance[cell] = distance[x, y] + 1
                    queue.append(cell)
        x, y = state["agents"][seat]["xy"]
        steps = np.array([distance.get((x + dx, y + dy), np.inf) for dx, dy in STEPS])
        expected = [*((steps == steps.min()) & np.isfinite(steps)), 4 / (3 + steps.min())]
        np.testing.assert_allclose(row.obs["status"][6:11], expected, atol=1e-6)
        guided += steps.min() < np.inf
    assert guided > 50

"""The `features` observation."""

import numpy as np
import pytest
from boards import batch_at, position, random_play, snake

from games.battlesnake import plain
from games.battlesnake.features import AROUND, CELLS_START, OF_A_CELL, OF_A_MOVE, OWN_START, RIVALS_START

AHEAD, LEFT, RIGHT = range(3)


@pytest.mark.parametrize("seed", range(18))
def test_they_are_in_range_and_do_not_change_when_the_board_is_turned(seed):
    for batch, rows in random_play(seed, 30, observation="features"):
        assert np.abs(rows.obs).max() <= 1
        state, options = batch.state(0), batch.options
        is_ambiguous = "wrapped" in options.ruleset and (options.width % 2 == 0 or options.height % 2 == 0)
        if state["turn"] == 0 or is_ambiguous:  # snakes start facing up, and half way round lies in both directions
            continue

        def turned(points, options=options):
            return [[options.width - 1 - x, options.height - 1 - y] for x, y in points]

        snakes = [each and each | {"body": turned(each["body"])} for each in state["snakes"]]
        state |= {"food": turned(state["food"]), "hazards": turned(state["hazards"]), "snakes": snakes}
        saved = batch.games.copy()
        batch.games[:] = plain.load(plain.Position.parse(state), options)
        np.testing.assert_array_equal(batch.view(observation="features").observe(rows).obs, rows.obs)
        batch.games[:] = saved


def test_a_worked_position():
    """The first snake faces down at the bottom wall. To its right is a pocket, and to its left a longer rival."""
    own = snake((2, 0), (2, 1), (1, 1), (0, 1), (0, 2), (0, 3), (0, 4), (0, 5), (0, 6), health=56)
    rival = snake((4, 0), *((4, y) for y in range(1, 7)), (5, 6), (6, 6), (6, 5))
    _, rows = batch_at(position(own, rival, food=[(3, 2)], hazards=[(1, 0)]), observation="features")
    values = rows.obs[0]
    moves = values[: 3 * OF_A_MOVE].reshape(3, OF_A_MOVE)
    is_open, meets_longer, damage, lack_of_room, food = moves[:, [0, 2, 6, 15, 16]].T
    assert (is_open.tolist(), meets_longer.tolist(), damage.tolist()) == ([0, 1, 1], [0, 1, 0], [0, 0, 0.5])
    assert (lack_of_room[LEFT], lack_of_room[RIGHT]) == (0, pytest.approx(1 - 2 / 18))
    assert (food[LEFT], food[RIGHT]) == (pytest.approx(4 / 6), 0)
    assert values[[OWN_START + 9, RIVALS_START + 9]] == pytest.approx([0.56, 0.5])
    cells = dict(zip(map(tuple, AROUND.tolist()), values[CELLS_START:].reshape(-1, OF_A_CELL).tolist(), strict=True))
    assert cells[1, 0] == [1, 0, 0, 0]
    assert cells[-2, -1] == [0, 0, 1, 0]
    assert cells[0, 1] == pytest.approx([0, 0, -14 / 30, 0])
    assert cells[0, -2] == pytest.approx([1, 4 / 13, 0, 1])

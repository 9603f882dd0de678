"""The kernels against slow, plain descriptions of the same pictures."""

import numpy as np
import pytest
from boards import MOVES, STEPS, batch_at, random_play

import multiagent_envs as mae
from games.battlesnake import Game


def board_planes(state, seat, width, height):
    planes, own = np.zeros((8, height, width), int), len(state["snakes"][seat]["body"])
    for x, y in state["food"]:
        planes[1, -1 - y, x] = 255
    for x, y in state["hazards"]:
        planes[2, -1 - y, x] = 127 + 8 * state["hazards"].count([x, y])
    for other, snake in enumerate(state["snakes"]):
        for turns, (x, y) in enumerate(reversed(snake["body"] if snake else []), 1):
            planes[0, -1 - y, x] = 255 * (turns > 1)
            planes[3 if other == seat else 4, -1 - y, x] = 8 * turns
        if snake:
            planes[7, -1 - y, x] = 2 * snake["health"]
            planes[5 if turns >= own else 6, -1 - y, x] = (127 + 8 * abs(turns - own)) * (other != seat)
    return planes.clip(0, 255)


def padded(planes, margins):
    walled = np.pad(planes[:1], [(0, 0), *margins], constant_values=255)
    return np.concatenate([walled, np.pad(planes[1:], [(0, 0), *margins])])


def centring(size, width, height):
    return [((size - side) // 2, size - side - (size - side) // 2) for side in (height, width)]


def quarter_turns(body, width, height):
    step = ((body[0][0] - body[1][0] + 1) % width - 1, (body[0][1] - body[1][1] + 1) % height - 1)
    return {(1, 0): 1, (0, -1): 2, (-1, 0): 3}.get(step, 0)


@pytest.mark.parametrize("seed", range(18))
@pytest.mark.parametrize("observation", ["planes", "padded-planes", "centred-planes"])
def test_planes(seed, observation):
    reach = 1 + seed % 7 * 2
    for batch, rows in random_play(seed, observation=observation, window=2 * reach + 1, max_size=12):
        state, width, height = batch.state(), batch.options.width, batch.options.height
        for seat, obs in zip(rows.seat, rows.obs, strict=True):
            expected, body = board_planes(state, seat, width, height), state["snakes"][seat]["body"]
            if observation == "padded-planes":
                expected = padded(expected, centring(12, width, height))
            if observation == "centred-planes":
                margins, row, column = [(reach, reach)] * 2, height - 1 - body[0][1], body[0][0]
                is_wrapped = "wrapped" in batch.options.ruleset
                around = np.pad(expected, [(0, 0), *margins], "wrap") if is_wrapped else padded(expected, margins)
                window = around[:, row : row + 2 * reach + 1, column : column + 2 * reach + 1]
                expected = np.rot90(window, quarter_turns(body, width, height), (1, 2))
            np.testing.assert_array_equal(obs, expected)


def test_the_fullest_board_is_drawn_whole():
    body = [[x if y % 2 else 24 - x, y] for y in range(25) for x in range(25)]
    state = {"turn": 9, "food": [], "hazards": body, "snakes": [{"health": 9, "body": body}]}
    _, rows = batch_at(state, width=25, height=25)
    np.testing.assert_array_equal(rows.obs[0], board_planes(state, 0, 25, 25))


def frame(state, seat, width, height, border, numbered):
    channels = np.zeros((height, width, 3))
    for x, y in state["food"]:
        channels[-1 - y, x, 0] = 1
    for other, snake in enumerate(state["snakes"]):
        for number, (x, y) in enumerate(reversed(snake["body"] if snake else []), 1):
            channels[-1 - y, x, 1 if other == seat else 2] = (
                number if numbered else 1 + 4 * ([x, y] == snake["body"][0])
            )
    margins = {"flat": [(0, 0)] * 2, "bordered": [(1, 1)] * 2, "max-bordered": centring(21, width, height)}[border]
    return np.pad(channels, [*margins, (0, 0)], constant_values=-1)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("border", ["flat", "bordered", "max-bordered"])
@pytest.mark.parametrize("style", ["51s", "num"])
def test_aws_frames(seed, border, style):
    previous = {}
    for batch, rows in random_play(seed, observation=f"{border}-{style}"):
        assert rows.obs.dtype == np.float32
        for seat, first, obs in zip(rows.seat, rows.first, rows.obs, strict=True):
            current = frame(batch.state(), seat, batch.options.width, batch.options.height, border, style == "num")
            np.testing.assert_array_equal(obs, np.dstack([0 * current if first else previous[seat], current]))
            previous[seat] = current


@pytest.mark.parametrize("action", range(4))
def test_a_centred_action_is_a_direction_in_the_picture(action):
    options = {"observation": "centred-planes", "ruleset": "wrapped", "num_snakes": 1, "autoreset": False}
    batch = mae.make_batch("battlesnake-v0", 1, 0, **options)
    batch.reset()
    heads = [np.array(batch.state()["snakes"][0]["body"][0])]
    for chosen in (3, action):
        batch.step({"snake": [chosen]})
        heads.append(batch.state()["snakes"][0])
    # Facing right, the picture's up, down, left and right are the board's right, left, up and down.
    step = STEPS[MOVES.index(["right", "left", "up", "down"][action])]
    assert (heads[2] and heads[2]["body"][0]) == (None if action == 1 else ((heads[0] + [1, 0] + step) % 11).tolist())


def test_an_ending_shows_the_old_game_and_a_decision_the_new():
    batch = mae.make_batch("battlesnake-v0", 1, 3, max_turns=1)
    batch.reset()
    game = Game(3)
    assert game.state() == batch.state()
    game.step(["up"] * 4)
    decisions, endings = batch.step({"snake": [0] * 4})["snake"]
    assert endings.truncated.all()
    assert decisions.first.all()
    np.testing.assert_array_equal(endings.obs[2], board_planes(game.state(), 2, 11, 11))
    np.testing.assert_array_equal(decisions.obs[2], board_planes(batch.state(), 2, 11, 11))


def test_the_board_changes_size_from_the_next_episode():
    batch = mae.make_batch("battlesnake-v0", 8, 0, observation="max-bordered-51s", width=7, height=7)
    bot = mae.make_player("safe_random", batch, 0)
    rows = batch.reset()["snake"].decisions
    sizes = np.full(8, 7)
    batch.set_effective_map_size(19)
    while (sizes == 7).any():
        rows = batch.step({"snake": bot.act(rows)})["snake"].decisions
        sizes[batch.finished] = 19
        assert ((rows.obs[..., 3] >= 0).sum(axis=(1, 2)) == sizes[rows.game] ** 2).all()


@pytest.mark.parametrize(
    ("observation", "size", "message"),
    [("planes", 7, "centred or padded"), ("padded-planes", 23, "max_size 21"), ("centred-planes", 3, "start cells")],
)
def test_an_impossible_size_is_refused(observation, size, message):
    batch = mae.make_batch("battlesnake-v0", 1, observation=observation, num_snakes=5)
    with pytest.raises(mae.InputError, match=message):
        batch.set_effective_map_size(size)
    assert batch.options.width == 11

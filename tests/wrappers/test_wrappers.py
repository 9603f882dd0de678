import copy
from collections import defaultdict
from functools import partial
from itertools import product

import numpy as np
import pytest
from minecraft import ENUMS, KEYS, Minecraft
from PIL import Image
from playing import contents, play, untrained

import multiagent_envs as mae
from multiagent_envs import wrappers
from multiagent_envs.core.registry import lookup
from multiagent_envs.core.rows import take

SMALL_WORLD = {"width": 6, "height": 6, "num_hunters": 2, "num_prey": 12, "prey_birth_chance": 0.2, "max_steps": 14}
BASES = {
    "snakes": partial(mae.make_batch, "battlesnake-v0", width=7, height=7),
    "bombs": partial(mae.make_batch, "bomberman-v0", size=7, scenario="loot-crate", max_steps=40),
    "births": partial(mae.make_batch, "hunter-prey-v0", **SMALL_WORLD),
    "turns": partial(mae.make_batch, "leduc-v0"),
    "minecraft": partial(mae.lift, Minecraft),
}
EVERYWHERE = [{"time_limit": 3}, {"frame_skip": 3}, {"statistics": True, "observe": "flat", "epsilon": 0.3}]
PLANES = {"image": "pov", "scalar_plane": "compass.angle", "counts_plane": "inventory"}


@pytest.mark.parametrize(
    ("base", "options"),
    [
        *product(BASES, EVERYWHERE),
        ("snakes", {"frame_stack": 3, "scale": True, "time_limit": 7, "frame_skip": 2}),
        ("births", {"frame_stack": 2}),
        ("bombs", {"image": "board", "frame_stack": 2, "observe": "image-and-vector", "time_limit": 9}),
        ("minecraft", {**PLANES, "grayscale": True, "channels_first": True, "frame_stack": 2, "observe": "image"}),
        ("minecraft", {"image": "pov", "observe": "image-and-vector", "scale": True}),
        *(
            ("minecraft", {"actions": form, "epsilon": 0.2})
            for form in ("discrete", "merged", "branches", "continuous")
        ),
    ],
    ids=str,
)
def test_wrapped_games_keep_the_contract(base, options):
    assert mae.check_env(lambda *args, **settings: mae.wrap(BASES[base](*args, **settings), **options)) is None


def lives(batch, count, choose=lambda rows: rows.action_mask.argmax(axis=1)):
    """Each finished agent's rows, by game, episode, role and number."""
    steps, episodes, seen, ended = batch.reset(), np.zeros(batch.num_games, int), defaultdict(list), set()
    for _ in range(count):
        for kind in ("endings", "decisions"):
            for rows in (getattr(step, kind) for step in steps.values()):
                for row in (rows[index : index + 1] for index in range(len(rows))):
                    key = row.game[0], episodes[row.game[0]], row.role.name, row.agent[0]
                    seen[key].append(row)
                    ended |= {key} if kind == "endings" else set()
            episodes += batch.finished * (kind == "endings")
        steps = batch.step({role: choose(step.decisions) for role, step in steps.items()})
    assert len(ended) > 5
    return {key: seen[key] for key in ended}


def by_number(rows):
    return rows.agent % rows.role.mask_size


@pytest.mark.parametrize("base", ["snakes", "births", "bombs"])
def test_frame_skip_repeats_and_sums_until_an_ending(base):
    plain = lives(BASES[base](3, 0), 400, by_number)
    skipped = lives(wrappers.FrameSkip(BASES[base](3, 0), 3), 100, by_number)
    for key, life in skipped.items():
        first, *rest = plain[key]
        runs = [rest[start : start + 3] for start in range(0, len(rest), 3)]
        assert [row.reward[0] for row in life[1:]] == pytest.approx([sum(row.reward[0] for row in run) for run in runs])
        assert [row.elapsed[0] for row in life[1:]] == [sum(row.elapsed[0] for row in run) for run in runs]
        np.testing.assert_equal([row.obs for row in life], [first.obs, *(run[-1].obs for run in runs)])


@pytest.mark.parametrize("channels_last", [False, True])
@pytest.mark.parametrize("base", ["snakes", "births", "turns"])
def test_stacks_and_statistics_follow_each_agent(base, channels_last):
    wrapped = wrappers.EpisodeStatistics(wrappers.FrameStack(BASES[base](3, 0), 3, channels_last=channels_last))
    plain = lives(BASES[base](3, 0), 50)
    for key, life in lives(wrapped, 50).items():
        frames = [plain[key][0].obs] * 2 + [row.obs for row in plain[key]]
        np.testing.assert_equal(
            [row.obs for row in life],
            [np.concatenate(frames[at : at + 3], -1 if channels_last else 1) for at in range(len(life))],
        )
        assert (life[-1].info["episode_return"], life[-1].info["episode_length"]) == (
            sum(row.reward[0] for row in life),
            len(life) - 1,
        )


def test_a_time_limit_truncates_and_pays_those_who_wait():
    batch = wrappers.TimeLimit(mae.make_batch("bomberman-v0", 8, 0, size=7, scenario="coin-heaven"), 8)
    rounds = defaultdict(list)
    for key, life in lives(batch, 60, mae.make_player("random", batch, 0).act).items():
        rounds[key[:2]].append(
            (sum(row.reward[0] for row in life), sum(row.elapsed[0] for row in life), life[-1].truncated[0], len(life))
        )
    for seats in rounds.values():
        returns, times, cuts, _ = zip(*seats, strict=True)
        assert (len(seats), sum(returns), len(set(times))) == (4, pytest.approx(0), 1)
        assert max(times) == 8 or not any(cuts)
    assert any(is_cut and rows < 9 for seats in rounds.values() for *_, is_cut, rows in seats)


def test_pixels_and_video_show_the_last_position_too(tmp_path):
    batch = mae.wrap(BASES["snakes"](2, 0), pixels=(48, 72), video=tmp_path / "films")
    plain = BASES["snakes"](2, 0, autoreset=False)
    steps, _ = batch.reset(), plain.reset()
    assert steps["snake"].decisions.obs.shape == (8, 48, 72, 3)
    turns = 0
    while not batch.finished[0]:
        rows, turns = steps["snake"].decisions, turns + 1
        if plain.outcome.score[0].sum() == 0:
            plain.step({"snake": np.zeros(len(plain._deciding(None)["snake"]), int)})
        steps = batch.step({"snake": np.zeros(len(rows), int)})
    last = Image.fromarray(plain.render("rgb_array")).resize((72, 48), Image.Resampling.BOX)
    assert (steps["snake"].endings.obs[0] == np.array(last))[1:-1, 1:-1].all()
    assert Image.open(tmp_path / "films" / "episode-0.gif").n_frames == turns + 1


def first_obs(**options):
    return take(mae.wrap(mae.lift(Minecraft, seed=0), **options).reset()["agent"].decisions.obs, 0)


def test_observations_have_the_values_that_they_should():
    pov = first_obs()["pov"]
    planes = first_obs(**PLANES, observe="image")
    assert (planes[..., :3] == pov).all()
    assert (planes[..., 3] == 191).all()
    assert planes[..., 4].ravel().tolist() == [0] * 1365 + [128] * 1365 + [0] * 1366
    gray = first_obs(image="pov", grayscale=True, channels_first=True, scale=True)["pov"]
    np.testing.assert_allclose(gray[0] * 255, np.array(Image.fromarray(pov).convert("L")), atol=1.01)
    np.testing.assert_allclose(first_obs(image="pov", observe="image-and-vector")["vector"], [90, 0, 8 / 2304, 0])


def test_no_wrapper_changes_its_input():
    class Keeper(wrappers.ObservationWrapper):
        def _space(self, space):
            return space

        def _observe(self, obs, space):
            kept.append((obs, copy.deepcopy(obs)))
            return obs

    kept, actions = [], np.ones(2, np.int64)
    batch = mae.wrap(
        Keeper(mae.lift(Minecraft, 2, 0)),
        **PLANES,
        grayscale=True,
        frame_stack=2,
        scale=True,
        actions="discrete",
        epsilon=1,
    )
    batch.reset()
    batch.step({"agent": actions})
    np.testing.assert_equal(*zip(*kept, strict=True))
    assert actions.tolist() == [1, 1]


def changes(action):
    return {key: np.asarray(value).tolist() for key, value in action.items() if np.any(value)}


def decoded(wrapper, actions):
    base = wrapper.decode("agent", actions)
    results = [take(base, row) for row in range(len(base["jump"]))]
    assert all(wrapper.inner.roles["agent"].action_space.contains(result) for result in results)
    return [*map(changes, results)]


def test_one_key_at_a_time():
    wrapper = wrappers.OneKeyAtATime(Minecraft(), pitch=True, camera_bins=5)
    results = decoded(wrapper, np.arange(wrapper.roles["agent"].mask_size))
    expected = [
        {},
        *({key: 1} for key in KEYS),
        *({key: value} for key, size in ENUMS.items() for value in range(1, size)),
    ]
    expected += [{"camera": turns} for turn in (-10.0, -5.0, 5.0, 10.0) for turns in ([turn, 0.0], [0.0, turn])]
    assert (sorted(map(str, results)), results[wrapper.noop["agent"]]) == (sorted(map(str, expected)), {})

    options = {
        "always_keys": ["attack"],
        "reverse_keys": ["forward"],
        "exclude_keys": [*ENUMS, "back", "left", "right", "sneak", "sprint"],
    }
    wrapper = wrappers.OneKeyAtATime(Minecraft(), exclude_noop=True, **options)
    usual = {"attack": 1, "forward": 1}
    assert decoded(wrapper, np.arange(4)) == [
        usual | {"camera": [0, -10]},
        usual | {"camera": [0, 10]},
        {"attack": 1},
        usual | {"jump": 1},
    ]
    assert (wrapper.roles["agent"].mask_size, wrapper.noop) == (4, {})


@pytest.mark.parametrize("options", [{}, {"reverse_keys": ["forward"], "pitch": True}])
def test_merged_keys_and_branches_decode_to_distinct_actions(options):
    branches = wrappers.Branches(Minecraft(), **options)
    merged = wrappers.MergedKeys(Minecraft(), **options)
    space = branches.roles["agent"].action_space
    actions = np.unique(
        [branches.noop["agent"], *np.random.default_rng(0).integers(space.nvec, size=(1500, len(space)))], axis=0
    )
    results = decoded(branches, actions)
    assert len(set(map(str, results))) == len(actions)
    assert results[0] == dict.fromkeys(options.get("reverse_keys", []), 1)
    assert not any({"forward", "back"} <= set(result) or {"sneak", "sprint"} <= set(result) for result in results)
    assert results == decoded(merged, dict(zip(merged.noop["agent"], actions.T, strict=True)))
    assert "forward_back" in merged.roles["agent"].action_space.spaces


def test_continuous_keys_are_chances_and_reach_the_game():
    wrapper = wrappers.ContinuousKeys(
        mae.lift(Minecraft, 300, 0), exclude_keys=[key for key in (*KEYS, *ENUMS) if key not in ("jump", "equip")]
    )
    assert decoded(wrapper, np.array([wrapper.noop["agent"], [1, 1, 1]])) == [
        {},
        {"camera": [0, 10], "equip": 7, "jump": 1},
    ]
    wrapper.reset()
    wrapper.step({"agent": np.tile([-0.25, 0, 0.5], (300, 1))})
    played = [game.driver.env.action for game in wrapper.inner.games]
    assert {(*action["camera"], action["equip"]) for action in played} == {(0, -2.5, 4)}
    assert np.mean([action["jump"] for action in played]) == pytest.approx(0.75, abs=0.08)


def test_noise_has_its_rate_and_keeps_to_the_mask():
    batch = wrappers.RandomActions(mae.make_batch("leduc-v0", 4000, 0, on_illegal="raise"), 0.4)
    batch.reset()
    assert batch.step({"player": [1] * 4000})["player"].decisions.action_mask[:, 0].mean() == pytest.approx(
        0.2, abs=0.025
    )
    quiet = wrappers.RandomActions(BASES["snakes"](3, 0), 0)
    assert [*map(contents, play(quiet, 20))] == [*map(contents, play(BASES["snakes"](3, 0), 20))]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"image": "pvo", "grayscale": True}, "did you mean 'pov'"),
        ({"image": "compass", "grayscale": True}, "must be an image"),
        ({"frame_stack": 2}, "give the key of a box"),
        ({"frame_skip": 0}, "repeats is 0"),
        ({"actions": "discrete", "camera_bins": 4}, "must be odd"),
        ({"actions": "discrete", "always_keys": ["craft"]}, "unknown binary key 'craft'"),
        ({"actions": "branches", "camera_range": 200}, "beyond camera"),
        ({"camera_bins": 3}, "unknown option"),
        ({"epsilon": 2}, "epsilon is 2"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(mae.InputError, match=message):
        mae.wrap(Minecraft(), **options)


def test_pixels_show_each_seat_only_what_it_may_know():
    rows = wrappers.Pixels(mae.make_batch("kuhn-v0", 100, 0), 80, 360).reset()["player"].decisions
    assert len({picture.tobytes() for picture in rows.obs}) == 3  # the first player's cards
    rows = wrappers.Pixels(BASES["snakes"](1, 0)).reset()["snake"].decisions
    assert len({picture.tobytes() for picture in rows.obs}) == 4
    with pytest.raises(mae.InputError, match="none could find itself"):
        wrappers.Pixels(BASES["births"](1, 0))


def test_a_wrapped_name_keeps_its_games_defaults_and_seats_its_own_policy():
    mae.register_wrapped("stacked-snakes-v0", "battlesnake-v0", time_limit=20, frame_stack=2)
    entry, base = lookup("stacked-snakes-v0"), lookup("battlesnake-v0")
    assert (entry.training, entry.yardstick) == (base.training | base.image_training, base.yardstick)
    seeing = {"observation": "outlook", "window": 5}
    assert mae.check_env("stacked-snakes-v0", **seeing) is None
    report = mae.evaluate("stacked-snakes-v0", [untrained("stacked-snakes-v0", **seeing), "territory"], 8)
    assert report.players[0].agents == {"snake": 8}

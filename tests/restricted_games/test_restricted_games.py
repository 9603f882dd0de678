import numpy as np
import pytest
from gymnasium import spaces
from playing import contents, play, untrained
from ray import tune
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.env.multi_agent_env import MultiAgentEnv
from ray.rllib.utils.pre_checks.env import check_multiagent_environments

import multiagent_envs as mae
from multiagent_envs.adapters.by_id import agent_space
from multiagent_envs.learning.rllib.module import MaskedModule
from restricted import MaskedRestrictedGame, RestrictedGame, solve
from restricted import RestrictedToBaseGameActionSpaceConverter as Converter


def always(action):
    return lambda rows: np.full(len(rows), action)


def first_allowed(rows):
    return rows.action_mask.argmax(axis=1)


def last_allowed(rows):
    return rows.role.mask_size - 1 - rows.action_mask[:, ::-1].argmax(axis=1)


def without_masks(steps):
    return [
        (rows.reward.tolist(), rows.agent.tolist(), seen[1])
        for step in steps.values()
        for rows, seen in zip(step, contents({"": step}), strict=True)
    ]


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        (name, kind)
        for name in mae.names()
        for kind in (RestrictedGame, MaskedRestrictedGame)
        if kind is RestrictedGame or not name.startswith(("loss", "pond"))
    ],
)
def test_a_game_with_one_member_plays_exactly_as_that_member_does(name, kind):
    policy, base = untrained(name), mae.make_batch(name, 3, 1)
    game, member = kind(mae.make_batch(name, 3, 1), [policy]), mae.make_player(policy, base)
    expected = base.reset()
    for steps in play(game, 40):
        assert without_masks(steps) == without_masks(expected)
        assert all((step.decisions.action_mask.sum(axis=1) == 1).all() for step in steps.values())
        expected = base.step({role: member.act(step.decisions) for role, step in expected.items()})


def test_seats_have_their_own_populations_and_the_rest_pass_through():
    game = RestrictedGame(
        mae.make_batch("bomberman-v0", 2, 0), {0: [always(4), always(5)], 2: Converter([always(5)] * 3)}
    )
    steps = game.reset()
    assert (
        steps["agent"].decisions.seat.tolist(),
        steps["restricted_agent"].decisions.action_mask.sum(axis=1).tolist(),
    ) == ([1, 3] * 2, [2, 3] * 2)
    for choice, message in ((2, "members of its population are 0 to 1"), (3, "actions are 0 to 2")):
        with pytest.raises(mae.InputError, match=message):
            game.step({"restricted_agent": [choice, 0, 0, 0], "agent": [5] * 4})
    game.step({"restricted_agent": [0, 2, 1, 0], "agent": [5, 4, 4, 5]})
    assert [sorted(bomb["owner"] for bomb in game.inner.state(index)["bombs"]) for index in range(2)] == [[0, 3], [1]]


def test_a_delegate_with_memory_sees_every_observation_and_one_without_only_its_own():
    class Counting:
        def __init__(self, has_memory):
            self.has_memory, self.seen = has_memory, 0

        def act(self, rows):
            self.seen += len(rows)
            return first_allowed(rows)

    members = [Counting(True), Counting(False), Counting(False)]
    *_, _ = play(RestrictedGame(mae.make_batch("leduc-v0", 10, 0), members), 30)
    assert members[0].seen == 300 > members[1].seen + members[2].seen > 150


def test_exploration_and_clipping():
    table = solve("kuhn-v0", iterations=1).player

    def share_that_bets(**settings):
        game = RestrictedGame(mae.make_batch("kuhn-v0", 2000, 0), Converter([table], **settings))
        return list(play(game, 1))[1]["player"].decisions.obs[:, 6].mean()

    assert (share_that_bets(), share_that_bets(use_delegate_policy_exploration=True)) == (
        0,
        pytest.approx(0.5, abs=0.05),
    )
    far = [lambda rows: np.tile([0, 9.0], (len(rows), 1))]
    *_, steps = play(RestrictedGame(mae.make_batch("loss-game-v0", 1), far, clip_base_game_actions=True), 1)
    assert steps["player"].decisions.obs[0, -2:] == pytest.approx([5.4, 0])
    with pytest.raises(mae.InputError, match=r"member 0 of the population: player_0 chose \[0.0, 9.0\]"):
        list(play(RestrictedGame(mae.make_batch("loss-game-v0", 1), far), 1))


@pytest.mark.parametrize("settings", [{"table": "ahead"}, {"table": "cache"}, {"table": "cache", "cache_size": 7}])
def test_tables_give_the_masks_that_the_members_do(settings):
    def game(**settings):
        return MaskedRestrictedGame(
            mae.make_batch("leduc-v0", 20, 0, clones=2), [untrained("leduc-v0", clones=2), last_allowed], **settings
        )

    tabled = game(**settings)
    assert [*map(contents, play(tabled, 40))] == [*map(contents, play(game(), 40))]
    assert tabled.table or len(tabled._cache.entries) <= settings.get("cache_size", 936)


def test_an_action_outside_the_mask_is_replaced_and_flagged_or_raises():
    lenient, strict = (
        MaskedRestrictedGame(mae.make_batch("kuhn-v0", 1, 0), [always(1)], [0], mode) for mode in ("replace", "raise")
    )
    assert (
        lenient.reset()["player"].decisions.action_mask.tolist()
        == strict.reset()["player"].decisions.action_mask.tolist()
        == [[False, True]]
    )
    assert lenient.step({"player": [0]})["player"].decisions.action_mask.all()
    endings = lenient.step({"player": [0]})["player"].endings
    assert (endings.reward.tolist(), endings.info["replaced"].tolist()) == ([1, -1], [True, False])
    with pytest.raises(mae.InputError, match="player_0 chose 0; its population allows 1"):
        strict.step({"player": [0]})


def module_for(name, **options):
    (role,) = mae.make_batch(name, 1, **options).roles.values()
    return MaskedModule(
        observation_space=agent_space(role), action_space=role.action_space, model_config={"hidden": [8]}
    )


@pytest.mark.parametrize(
    ("population", "message"),
    [
        (lambda: [], "population is empty"),
        (lambda: {5: ["random"]}, "seats are 0 to 1"),
        (lambda: ["random", "teritory"], "member 1 of the population: unknown player"),
        (lambda: [7], "must be a bot's name"),
        (lambda: [untrained("kuhn-v0")], "plays kuhn-v0, not leduc-v0"),
        (lambda: [untrained("leduc-v0", clones=2)], r"acts in Discrete\(6\).*clones=2"),
        (lambda: [module_for("kuhn-v0")], "the module sees"),
        (lambda: [solve("kuhn-v0", iterations=1).player], "the table has 11 numbers a state"),
        (lambda: [{(0,) * 30: 1}], r"no entry for seat 0 in state '[JQK][sh]'$"),
        (lambda: [{(0,) * 30: 3}], "an action below 3"),
        (lambda: [always(3)], "actions are 0 to 2"),
    ],
)
@pytest.mark.parametrize("kind", [RestrictedGame, MaskedRestrictedGame])
def test_a_faulty_population_gets_a_clear_error(kind, population, message):
    with pytest.raises(mae.InputError, match=message):
        list(play(kind(mae.make_batch("leduc-v0", 2, 0), population()), 1))


def test_rllib_modules_of_ours_and_of_rllibs_own_are_delegates():
    env = mae.make("leduc-v0", flat=True)
    spaces_ = {"observation_space": env.observation_spaces["player_0"], "action_space": env.action_spaces["player_0"]}
    kind = PPOConfig().get_default_rl_module_spec().module_class
    stock = [
        kind(**spaces_, model_config={"fcnet_hiddens": [8], "use_lstm": lstm, "vf_share_layers": True})
        for lstm in (False, True)
    ]
    game = RestrictedGame(
        mae.make_batch("leduc-v0", 8, 0, on_illegal="raise"),
        [module_for("leduc-v0"), *stock],
        use_delegate_policy_exploration=True,
    )
    assert sum(len(steps["player"].endings) for steps in play(game, 30)) > 50


class Matching(MultiAgentEnv):
    """A user's own environment: `left` wins if the coins match."""

    def __init__(self):
        super().__init__()
        self.agents = self.possible_agents = ["left", "right"]
        self.observation_spaces = dict.fromkeys(self.agents, spaces.Discrete(3))
        self.action_spaces = dict.fromkeys(self.agents, spaces.Discrete(2))

    def reset(self, *, seed=None, options=None):
        return dict.fromkeys(self.agents, 2), {}

    def step(self, actions):
        won = 1 if actions["left"] == actions["right"] else -1
        return dict(actions), {"left": won, "right": -won}, {"__all__": True}, {"__all__": False}, {}


def test_they_stack_over_a_users_own_environment():
    inner = RestrictedGame(Matching(), [always(1), always(1), always(0)])
    env = mae.make(MaskedRestrictedGame(inner, [always(1), always(2)]))
    assert env.reset()[0]["agent_0"]["action_mask"].tolist() == [0, 1, 1]
    obs, rewards, terminated, *_ = env.step({"agent_0": 1, "agent_1": 2})
    assert ([seen["state"] for seen in obs.values()], rewards, terminated["__all__"]) == (
        [1, 0],
        {"agent_0": -1, "agent_1": 1},
        True,
    )


@pytest.mark.parametrize("name", ["restricted-battlesnake-v0", "masked-battlesnake-v0"])
def test_a_policy_takes_its_population_along_into_the_base_game(name, tmp_path):
    small = {"width": 7, "height": 7, "num_snakes": 2}
    members = [untrained(observation=kind, **small) for kind in ("planes", "centred-planes")]
    members[0].save(tmp_path / "member.safetensors")
    policy = untrained(
        name, population=[tmp_path / "member.safetensors", members[1]], observation="centred-planes", **small
    )
    policy.save(tmp_path / "policy.safetensors")
    (tmp_path / "member.safetensors").unlink()

    def scores(env, **options):
        return [each.mean_score for each in mae.evaluate(env, [str(tmp_path), members[0]], 30, **options).players]

    assert scores("battlesnake-v0") == scores(name, observation="centred-planes")


def test_a_file_names_the_functions_of_its_population(tmp_path):
    policy = untrained("restricted-kuhn-v0", population=[first_allowed, "random"])
    policy.save(tmp_path / "policy.safetensors")
    assert mae.load_player(tmp_path).options["population"] == ["test_restricted_games:first_allowed", "random"]
    assert (
        len({mae.evaluate("kuhn-v0", [each, "random"], 99).players[0].mean_score for each in (policy, tmp_path)}) == 1
    )
    with pytest.raises(mae.InputError, match="holds no code"):
        mae.train("restricted-kuhn-v0", population=[lambda rows: first_allowed(rows)])


@pytest.mark.parametrize("seats", [None, [1]])
def test_a_wrapped_environment_keeps_its_own_agent_ids(seats):
    env = RestrictedGame(Matching(), [always(1), always(1), always(0)], seats).as_env(flat=True)
    check_multiagent_environments(env)
    assert [env.get_action_space(agent).n for agent in env.possible_agents] == [2 if seats else 3, 3]
    assert set(env.reset()[0]) == {"left", "right"}
    obs, rewards, terminated, *_ = env.step({"left": 1, "right": 2})
    assert (rewards, terminated) == ({"left": -1, "right": 1}, {"left": True, "right": True, "__all__": True})
    assert all(env.get_observation_space(agent).contains(seen) for agent, seen in obs.items())


@pytest.mark.usefixtures("ray_started")
@pytest.mark.parametrize("name", ["restricted-leduc-v0", "multiagent_envs:masked-leduc-v0"])
def test_tune_trains_with_the_population_in_env_config(name, tmp_path):
    solve("leduc-v0", out=tmp_path / "solved", iterations=5)
    config = {
        "env": name,
        "env_config": {"population": [str(tmp_path / "solved"), "random"], "flat": True},
        "policies": {"player"},
        "policy_mapping_fn": lambda *_, **__: "player",
        "num_env_runners": 1,
        "train_batch_size_per_learner": 128,
        "num_epochs": 1,
    }
    result = (
        tune.run("PPO", config=config, stop={"training_iteration": 1}, storage_path=str(tmp_path)).trials[0].last_result
    )
    assert np.isfinite(result["learners"]["player"]["total_loss"])

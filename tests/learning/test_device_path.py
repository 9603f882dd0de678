"""The GPU's path, run on the CPU. Only the launches themselves need a GPU, and tests/cuda has those."""

import numpy as np
import pytest
import torch
from devices import Graph, assert_bot_plays_alike, assert_plays_alike, pretend_gpu

import multiagent_envs as mae
from games.ledger import ACTING, ENDED
from multiagent_envs.adapters.by_id import agent_space
from multiagent_envs.core.device.memory import DeviceArray, memory_for
from multiagent_envs.core.rows import map_arrays, role_of
from multiagent_envs.learning.device.opponents import DeviceOpponentPool
from multiagent_envs.learning.device.sampler import DeviceSampler
from multiagent_envs.learning.gradients import Backward
from multiagent_envs.learning.network import observation_of
from multiagent_envs.learning.opponent_pool import LEARNER
from multiagent_envs.learning.ppo import LossSettings, loss_terms
from multiagent_envs.learning.rllib.module import MaskedModule
from multiagent_envs.learning.sampler import Learning

GAMMA, LAMBDA = 0.9, 0.8
SNAKES = {"width": 7, "height": 7, "max_turns": 12, "rewards": {"won": 1, "died": -1, "ate_food": 0.3}}
CENTRED = SNAKES | {"observation": "centred-planes", "window": 5}


@pytest.fixture
def _gpu(monkeypatch):
    pretend_gpu(monkeypatch)


@pytest.mark.usefixtures("_gpu")
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("battlesnake-v0", CENTRED | {"teams": [[0, 2], [1, 3]]}),
        ("battlesnake-v0", {"observation": "flat-num"}),
        ("leduc-v0", {}),
    ],
)
def test_a_seed_gives_the_same_games(name, options):
    assert_plays_alike(name, options)


@pytest.mark.usefixtures("_gpu")
def test_a_bot_chooses_as_on_the_cpu():
    assert_bot_plays_alike("battlesnake-v0", "safe_random", CENTRED)


@pytest.mark.usefixtures("_gpu")
def test_bad_actions_are_refused_and_nothing_is_lost():
    batch = mae.make_batch("leduc-v0", 3, 0, device="cuda")
    with pytest.raises(mae.InputError, match="call reset"):
        batch.step({"player": [1, 1, 1]})
    batch.reset()
    for actions, message in ((torch.tensor([1, 7, 1]), "player_0 chose 7 in game 1"), (torch.ones(2).long(), "shape")):
        with pytest.raises(mae.InputError, match=message):
            batch.step({"player": actions})
    assert batch.step({"player": [1, 1, 1]})["player"].decisions.seat.tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("hunter-prey-v0", {}, "HunterPrey.* cannot run on a GPU"),
        ("bomberman-options-v0", {}, "BombermanHierarchy.* cannot run on a GPU"),
        ("battlesnake-v0", {"heuristics": [abs]}, "heuristic 'abs' cannot run on a GPU"),
        ("kuhn-v0", {"on_illegal": "raise"}, "on_illegal.* cannot run on a GPU"),
        ("kuhn-v0", {"device": "tpu"}, "must be 'cpu' or 'cuda'"),
    ],
)
def test_what_cannot_run_there_is_refused_by_name(name, options, message):
    with pytest.raises(mae.InputError, match=message):
        mae.make_batch(name, 2, **{"device": "cuda"} | options)


def test_errors_name_their_remedies(tmp_path):
    with pytest.raises(mae.InputError, match=r"'wide' is not aligned.*align=True"):
        DeviceArray.zeros((2,), [("wide", np.int64), ("narrow", np.int8)], torch.device("cpu"))
    with pytest.raises(mae.InputError, match="lower num_games"), memory_for("num_games"):
        raise torch.OutOfMemoryError
    with pytest.raises(mae.InputError, match=r"opponent territory\+search cannot play on a GPU"):
        mae.train("battlesnake-v0", tmp_path, device="cuda", num_games=2, opponents="territory+search")


def module_for(batch, **config):
    role = batch.core.role
    module = MaskedModule(
        observation_space=agent_space(role), action_space=role.action_space, model_config={"hidden": [16], **config}
    )
    torch.nn.init.normal_(module.network.value.weight)
    return module


class Witness:
    """Keeps each of the learner's lives as a list of rows, by looking at the core before each step."""

    def __init__(self, sampler, modules, policy_for):
        self.sampler, self.modules, self.policy_for = sampler, modules, policy_for
        self.lives, self.open_actions, self.returns, self.totals = {}, [], [], np.zeros(sampler.batch.num_games)
        play_step = sampler._play_step
        sampler._play_step = lambda: (self.look(is_step=True), play_step())

    def look(self, is_step):
        core, view = self.sampler.batch.core, self.sampler.batch.view
        is_learner = self.sampler.opponent_pool.player_of_seat == LEARNER
        for game, seat in (is_learner & ((core.status == ACTING) | (core.status == ENDED))).nonzero().tolist():
            row = {name: column[game, seat].item() for name, column in core.columns.items()}
            row["policy"], acts = self.policy_for(core.role.agent_id(seat)), core.status[game, seat] == ACTING
            obs = map_arrays(lambda part: part[game, seat][None], observation_of(view))  # noqa: B023
            row["value"] = self.modules[row["policy"]].compute_values({"obs": obs}).item() * bool(
                acts or row["truncated"]
            )
            life = self.lives[game, seat] = [] if row["first"] else self.lives[game, seat]
            life.append(row)
            if is_step:
                self.open_actions += [(life, len(life) - 1)] * bool(acts)
                self.totals[game] += row["reward"]
        for game in core.finished.nonzero()[:, 0].tolist() if is_step else ():
            self.returns.append(self.totals[game])
            self.totals[game] = 0

    def cut(self):
        self.look(is_step=False)
        expected = {}
        for life, index in (action for action in self.open_actions if action[1] + 1 < len(action[0])):
            advantage, weight = 0.0, 1.0
            for now, then in zip(life[index:], life[index + 1 :], strict=False):
                advantage += weight * (then["reward"] + GAMMA ** then["elapsed"] * then["value"] - now["value"])
                weight *= GAMMA ** then["elapsed"] * LAMBDA
            expected.setdefault(life[index]["policy"], []).append((advantage, advantage + life[index]["value"]))
        self.open_actions = [(life, index) for life, index in self.open_actions if index + 1 == len(life)]
        return expected


def make_sampler(name, options, policy_for, opponents, agent_steps, uses_graphs, **config):
    torch.manual_seed(0)
    batch = mae.make_batch(name, 3, 0, device="cuda", **options)
    modules = {
        policy_for(batch.core.role.agent_id(seat)): module_for(batch, **config) for seat in range(batch.num_seats)
    }
    policies = {policy: Learning(module, GAMMA, LAMBDA) for policy, module in modules.items()}
    pool = DeviceOpponentPool(batch, opponents, 0)
    return DeviceSampler(batch, policies, policy_for, pool, agent_steps, uses_graphs), modules


@pytest.mark.usefixtures("_gpu")
@pytest.mark.parametrize("agent_steps", [1, 70])
@pytest.mark.parametrize("policy_for", [role_of, str], ids=["shared", "per-seat"])
@pytest.mark.parametrize(
    ("name", "options", "opponents"), [("battlesnake-v0", CENTRED, {"self": 2, "safe_random": 1}), ("leduc-v0", {}, {})]
)
def test_advantages_across_deaths_truncation_waits_and_cuts(name, options, opponents, policy_for, agent_steps):
    sampler, modules = make_sampler(name, options, policy_for, opponents, agent_steps, False)
    witness, taken, trained, carried = Witness(sampler, modules, policy_for), 0, 0, 0
    while taken < 300:
        sample = sampler.sample(agent_steps)
        expected = witness.cut()
        assert sample.columns.keys() == expected.keys()
        for policy, columns in sample.columns.items():
            got = torch.stack([columns["advantages"], columns["value_targets"]], 1)
            np.testing.assert_allclose(np.sort(got, 0), np.sort(expected[policy], 0), atol=1e-4)
            with torch.no_grad():
                distribution = modules[policy].network.head.from_logits(modules[policy].network(columns["obs"]))
                torch.testing.assert_close(distribution.logp(columns["actions"]), columns["action_logp"])
                torch.testing.assert_close(modules[policy].compute_values(columns), got[:, 1] - got[:, 0])
            trained += len(got)
        taken, carried = taken + sample.agent_steps.total(), carried + len(witness.open_actions)
        assert trained + len(witness.open_actions) == taken
    assert (carried > 0) == (name == "leduc-v0")
    np.testing.assert_allclose(sum(sampler.episodes.collect()[1].values()), witness.returns, atol=1e-9)


@pytest.mark.usefixtures("_gpu")
@pytest.mark.parametrize(
    ("name", "options", "opponents", "config"),
    [
        ("battlesnake-v0", CENTRED, {"self": 1, "safe_random": 1}, {"network": "lstm"}),
        ("loss-game-v0", {}, {}, {}),
    ],
)
def test_a_replayed_graph_samples_what_plain_calls_do(name, options, opponents, config):
    def samples(uses_graphs):
        sampler, _ = make_sampler(name, options, role_of, opponents, 100, uses_graphs, **config)
        return [sampler.sample(100).columns for _ in range(3)], sampler.opponent_pool.collect_results()

    replays = Graph.replays
    torch.testing.assert_close(samples(True), samples(False), rtol=0, atol=0)
    assert Graph.replays > replays + 10


@pytest.mark.usefixtures("_gpu")
def test_a_replayed_graph_gives_the_gradients_of_plain_minibatches():
    sampler, modules = make_sampler("leduc-v0", {}, role_of, {}, 200, False)
    module, columns = modules["player"], sampler.sample(200).columns["player"]

    def loss_of(minibatch):
        return loss_terms(module, module.forward_train(minibatch), minibatch, LossSettings(0.2, 0.01, 0.5))

    def gradients(uses_graph):
        torch.manual_seed(0)
        steps = Backward(module, loss_of, uses_graph).over(columns, 2, 23)
        return [[part.clone() for part in step.by_parameter] for step in steps]

    torch.testing.assert_close(gradients(True), gradients(False))


@pytest.mark.usefixtures("_gpu", "ray_started")
def test_train_learns_there(tmp_path):
    settings = {"num_games": 256, "batch_size": 1024, "minibatch_size": 256, "hidden": 32, "lr": 0.01, "steps": 20_000}
    seen = []
    mae.train("leduc-v0", tmp_path, callbacks=[seen.append], device="cuda", opponents="random", seed=0, **settings)
    assert seen[-1]["evaluation/mean_score"] > 1.5  # the best response to `random` wins 2.4 a hand


@pytest.mark.usefixtures("_gpu", "ray_started")
def test_a_league_a_curriculum_and_a_central_critic_run_there_and_resume_on_the_cpu(tmp_path):
    settings = {"num_games": 16, "batch_size": 256, "minibatch_size": 64, "hidden": 16, "evaluation_games": 2}
    settings |= {"opponents": {"self": 1, "league": 1}, "league": ["safe_random"], "snapshot_every": 4}
    settings |= {"observation": "centred-planes", "window": 5, "curriculum": [9, 7], "critic": "global"}
    seen = []
    mae.train("battlesnake-v0", tmp_path, callbacks=[seen.append], device="cuda", steps=3000, **settings)
    assert {"league/update-4", "league/update-8"} <= seen[-1].keys()
    assert seen[-1]["evaluation/league_rating"] != 0
    mae.train("battlesnake-v0", tmp_path, resume=True, callbacks=[seen.append], device="cpu", steps=4000)
    assert seen[-1]["agent_steps"] >= 4000

"""Every stock algorithm and kind of network, on a small masked task."""

import json

import numpy as np
import pytest
import torch
from gymnasium import Env, spaces
from playing import play, untrained

import multiagent_envs as mae
from multiagent_envs.learning.policy import Policy

pytestmark = pytest.mark.usefixtures("ray_started")


class Pointing(Env):
    """One of four cells is lit, and pays for being named. Another is masked, and raises if it is named.

    With `delay`, the cell is lit on the first step alone, and pays on the second.
    """

    observation_space, action_space = spaces.Box(0, 1, (1, 2, 2), np.float32), spaces.Discrete(4)

    def __init__(self, delay=False):
        self.delay = delay

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = 0
        return self.show()

    def step(self, action):
        assert action != self.banned or self.lenient
        self.time, reward = self.time + 1, float(action == self.lit and (self.time or not self.delay))
        obs, info = self.show()
        return obs, reward, self.time == 2, False, info

    def show(self):
        if not (self.delay and self.time):
            self.lit = self.np_random.integers(4)
        self.banned = (self.lit + 1 + self.np_random.integers(3)) % 4
        lit = (np.arange(4) == self.lit) & (not (self.delay and self.time))
        return lit.reshape(1, 2, 2).astype(np.float32), {"action_mask": np.arange(4) != self.banned}

    lenient = False


class LenientPointing(Pointing):
    """RLlib's check at the start of a run plays masked actions."""

    lenient = True


class Own(torch.nn.Module):
    def __init__(self, space):
        super().__init__()
        self.layer = torch.nn.Linear(space.low.size, 16)

    def forward(self, obs):
        return self.layer(obs.flatten(1).float()).tanh()


@pytest.fixture(autouse=True, scope="module")
def _registered():
    mae.register_foreign("pointing-v0", Pointing)
    mae.register_foreign("lenient-pointing-v0", LenientPointing)


@pytest.mark.parametrize(
    ("algo", "network"),
    [("ppo", "conv"), ("ppo", "lstm"), ("ppo", Own), ("appo", "mlp"), ("impala", "conv"), ("dqn", "mlp")],
)
def test_it_learns_obeys_the_mask_and_plays_alike_when_loaded(algo, network, tmp_path):
    options = {"config": {"delay": network == "lstm"}}
    config = mae.rllib_config("pointing-v0", algo, network=network, hidden=32, channels=8, **options).debugging(seed=0)
    # RLlib's own check at the start plays masked actions.
    config.environment(disable_env_checking=True).training(lr=0.01, gamma=0.5, train_batch_size_per_learner=128)
    config.reporting(min_time_s_per_iteration=0, min_sample_timesteps_per_iteration=256).env_runners(
        num_envs_per_env_runner=4
    )
    if algo == "ppo":
        config.training(num_epochs=4, minibatch_size=64)
    elif algo == "dqn":
        config.training(num_steps_sampled_before_learning_starts=200, target_network_update_freq=100).env_runners(
            rollout_fragment_length=4
        )
    else:
        config.env_runners(rollout_fragment_length=8)
    algorithm, best, score = config.build_algo(), 1 if network == "lstm" else 2, 0
    for _ in range(60):
        algorithm.train()
        policy = Policy.from_algorithm(algorithm)
        if (score := mae.evaluate("pointing-v0", [policy], 40).players[0].mean_score) == best:
            break
    algorithm.save_to_path(tmp_path / "checkpoint")
    algorithm.stop()
    assert score == best
    policy.save(tmp_path / "policy.safetensors")
    restored = type(algorithm).from_checkpoint(str(tmp_path / "checkpoint"))
    copies = [
        policy,
        mae.load_policy(tmp_path, network=Own if network is Own else None),
        Policy.from_algorithm(restored),
    ]
    restored.stop()
    batch = mae.make_batch("pointing-v0", 20, 0, **options)
    players = [mae.make_player(each, batch) for each in copies]
    for steps in play(batch, 4):
        first, *others = (player.act(steps["agent"].decisions).tolist() for player in players)
        assert others == [first, first]


def test_a_file_of_a_nameless_network_needs_that_network(tmp_path):
    untrained(network=lambda space: Own(space)).save(tmp_path / "policy.safetensors")
    with pytest.raises(mae.InputError, match="network=YourModule"):
        mae.load_policy(tmp_path)


WORLD = {"width": 6, "height": 6, "num_hunters": 2, "num_prey": 8, "prey_birth_chance": 0.2, "max_steps": 12}


def test_dqn_joins_fragments_in_which_agents_come_and_go():
    config = mae.rllib_config("hunter-prey-v0", "dqn", hidden=8, **WORLD | {"prey_birth_chance": 0.5})
    config.reporting(min_time_s_per_iteration=0, min_sample_timesteps_per_iteration=1000)
    algorithm = config.env_runners(rollout_fragment_length=5).debugging(seed=0).build_algo()
    algorithm.train()
    assert algorithm.local_replay_buffer.get_num_timesteps() > 10
    algorithm.stop()


@pytest.mark.parametrize("algo", ["appo", "impala", "dqn"])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("bomberman-options-v0", {"size": 7, "max_steps": 25}),
        ("ecosystem-v0", {**WORLD, "network": "conv"}),
        ("leduc-v0", {}),
        ("loss-game-v0", {}),
    ],
)
def test_each_algorithm_updates_its_weights_in_each_kind_of_game(algo, name, options):
    if (algo, name) == ("dqn", "loss-game-v0"):
        with pytest.raises(mae.InputError, match="DQN needs one discrete action"):
            mae.rllib_config(name, algo)
        return
    config = mae.rllib_config(name, algo, hidden=8, **options).reporting(
        min_time_s_per_iteration=0, min_sample_timesteps_per_iteration=100
    )
    config.training(
        train_batch_size_per_learner=64, **({"num_steps_sampled_before_learning_starts": 60} if algo == "dqn" else {})
    )
    algorithm = config.env_runners(rollout_fragment_length=16).build_algo()

    def weights():
        return [networks[0].value.weight for networks in Policy.from_algorithm(algorithm).networks.values()]

    before = weights()
    for _ in range(200):
        algorithm.train()
        if not torch.equal(before[0], weights()[0]):
            break
    after = weights()
    algorithm.stop()
    assert not torch.equal(before[0], after[0])
    assert all(each.isfinite().all() for each in after)


@pytest.mark.parametrize("optimizer", ["adam", "muon"])
def test_a_batched_lstm_remembers_what_an_mlp_cannot(optimizer, tmp_path):
    small = {
        "hidden": 32,
        "lr": 0.01,
        "num_games": 64,
        "batch_size": 512,
        "minibatch_size": 128,
        "optimizer": optimizer,
    }
    options, scores = {"config": {"delay": True}}, {}
    for network in ("mlp", "lstm"):
        folder = tmp_path / network
        mae.train("pointing-v0", folder, network=network, steps=15_000, evaluation_games=5, seed=0, **small, **options)
        scores[network] = mae.evaluate("pointing-v0", [folder], 400).players[0].mean_score
    assert scores["mlp"] < 0.45  # a guess among three cells
    assert scores["lstm"] > 0.98


def test_a_batched_lstm_trains_against_bots_and_its_past_selves(tmp_path):
    small = {"hidden": 16, "num_games": 32, "batch_size": 1024, "evaluation_games": 2, "width": 7, "height": 7}
    opponents = {"self": 1, "league": 1, "safe_random": 1}
    mae.train("battlesnake-v0", tmp_path, network="lstm", opponents=opponents, snapshot_every=2, steps=8000, **small)
    assert json.loads(max(tmp_path.glob("checkpoints/0*/progress.json")).read_text())["league"]
    assert mae.load_policy(tmp_path).networks["snake"][0].options.network == "lstm"


@pytest.mark.parametrize("settings", [{"algo": "dqn"}, {"algo": "appo"}])
def test_train_learns_by_stock_algorithms(settings, tmp_path):
    """An untrained network names the right cell about a third of the time, and scores 0.7 of 2."""
    small = {"hidden": 32, "lr": 0.02, "gamma": 0.1, "evaluation_games": 5, "seed": 0}
    mae.train("lenient-pointing-v0", tmp_path, steps=3000, **small, **settings)
    assert json.loads((tmp_path / "run.json").read_text())["settings"]["algo"] == settings.get("algo", "ppo")

    def score():
        return mae.evaluate("lenient-pointing-v0", [tmp_path], 200).players[0].mean_score

    # An iteration lasts a second, so on a fast machine these steps are few updates.
    for _ in range(10):
        if score() > 1.9:
            break
        progress = json.loads(max(tmp_path.glob("checkpoints/0*/progress.json")).read_text())
        mae.train("lenient-pointing-v0", tmp_path, resume=True, steps=progress["agent_steps"] + 3000)
    assert score() > 1.9


def test_a_wrapped_game_has_a_name_learns_and_keeps_its_bots(tmp_path):
    mae.register_wrapped("stacked-snakes-v0", "battlesnake-v0", frame_stack=2, time_limit=50)
    # With no mask, only learning keeps a snake from the walls and from its own neck.
    game = {"width": 7, "height": 7, "num_snakes": 2, "observation": "centred-planes", "window": 3, "heuristics": []}
    ppo = {"num_games": 32, "batch_size": 1000, "minibatch_size": 125, "epochs": 2, "lr": 0.01, "hidden": 32}
    others = {"steps": 15_000, "runners": 1, "opponents": "safe_random", "evaluation_games": 5, "seed": 0}
    mae.train("stacked-snakes-v0", tmp_path, **game, **ppo, **others)
    assert mae.evaluate("stacked-snakes-v0", [tmp_path, "safe_random"], 200, **game).players[0].win_rate > 0.3

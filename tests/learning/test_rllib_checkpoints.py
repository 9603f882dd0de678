import pickle
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from playing import play
from ray import cloudpickle
from ray.rllib.algorithms.bc import BCConfig
from ray.rllib.algorithms.dqn import DQNConfig
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module import MultiRLModuleSpec, RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule

import multiagent_envs as mae
from games.bomberman.bomberle import game_state_of
from games.bomberman.state import ACTIONS
from multiagent_envs.adapters.by_id import agent_space
from multiagent_envs.arena.bomberle.export import export_agent
from multiagent_envs.core.flattening import Flattener
from multiagent_envs.learning.checkpoint_pickles import read_pickle, rebuild
from multiagent_envs.learning.module_player import ModulePlayer
from multiagent_envs.learning.policy import Policy
from multiagent_envs.learning.rllib.module import MaskedModule
from multiagent_envs.learning.runs.plan import Plan

NAME, GAME = "battlesnake-v0", {"num_snakes": 2, "observation": "outlook", "window": 3}
ROLE = mae.make_batch(NAME, 1, **GAME).roles["snake"]
MODULES = Path("learner_group/learner/rl_module")


def default_module(config=PPOConfig, **settings):
    config = config().rl_module(model_config={"fcnet_hiddens": [16, 8], **settings})
    kind = config.get_default_rl_module_spec().module_class
    return RLModuleSpec(kind, Flattener(ROLE).space, ROLE.action_space, model_config=config.model_config)


def our_module(kind=MaskedModule, **settings):
    return RLModuleSpec(kind, agent_space(ROLE), ROLE.action_space, model_config={"hidden": [8], **settings})


class Own(TorchRLModule):
    def setup(self):
        self.layer = torch.nn.Linear(ROLE.observation_space["outlook"].shape[0], self.model_config.get("outputs", 4))

    def _forward(self, batch, **_):
        return {"action_dist_inputs": self.layer(batch["obs"]["state"]["outlook"]) * self.model_config.get("scale", 1)}


def checkpoint(folder, specs, config=None, **options):
    """Writes the files of an algorithm's checkpoint that a player is read from. The manual's example trains one."""
    torch.manual_seed(0)
    modules = MultiRLModuleSpec(rl_module_specs=specs).build()
    modules.save_to_path(folder / MODULES)
    config = (config or PPOConfig()).environment(NAME, env_config={"flat": True, **GAME, **options})
    config.multi_agent(policies=set(specs), policy_mapping_fn=lambda *_: "snake")
    header = {"class": config.algo_class, "ctor_args_and_kwargs": ((config.get_state(),), {})}
    (folder / "class_and_ctor_args.pkl").write_bytes(cloudpickle.dumps(header))
    (folder / "algorithm_state.pkl").write_bytes(pickle.dumps({}))
    return modules


def assert_plays_as(player, module, seat=None):
    batch = mae.make_batch(NAME, 8, seed=0, **GAME)
    players = mae.make_player(player, batch), ModulePlayer(module, batch, 0, False)
    for steps in play(batch, 6):
        rows = steps["snake"].decisions
        ours, theirs = (each.choose(rows if seat is None else rows[rows.seat == seat]) for each in players)
        np.testing.assert_allclose(ours.outputs[0].probs, theirs.outputs[0].probs, atol=1e-5)
        np.testing.assert_array_equal(ours.actions, theirs.actions)


@pytest.mark.parametrize(
    ("spec", "is_policy"),
    [
        (default_module, True),
        (lambda: default_module(vf_share_layers=True, fcnet_activation="relu"), True),
        (lambda: default_module(DQNConfig), True),
        (lambda: default_module(BCConfig), True),
        (lambda: our_module(network="lstm"), True),
        (lambda: default_module(use_lstm=True, lstm_cell_size=8), False),
        (lambda: default_module(fcnet_activation="silu"), False),
        (lambda: default_module(head_fcnet_hiddens=[8]), False),
        (lambda: our_module(Own, scale=3), False),
    ],
)
def test_a_checkpoint_plays_as_its_module_does(tmp_path, spec, is_policy):
    module = checkpoint(tmp_path, {"shared": spec()})["shared"]
    assert isinstance(mae.load_player(tmp_path), Policy) == is_policy
    for player in (tmp_path, module, mae.load_player(module, NAME, **GAME)):
        assert_plays_as(player, module)
    assert mae.evaluate(NAME, [tmp_path, "random"], 2).options["num_snakes"] == 2
    if is_policy:
        mae.load_policy(tmp_path).save(tmp_path / "file")
        assert_plays_as(tmp_path / "file", module)
        assert_plays_as(Plan(NAME, {"init": tmp_path}).initial_policy(), module)
    else:
        with pytest.raises(mae.InputError, match="can play, but"):
            Plan(NAME, {"init": tmp_path})


def test_modules_are_seated_by_their_ids(tmp_path):
    modules = checkpoint(tmp_path / "seats", {"snake_0": default_module(), "snake_1": our_module()})
    for seat in range(2):
        assert_plays_as(tmp_path / "seats", modules[f"snake_{seat}"], seat)
    modules = checkpoint(tmp_path / "league", {"main": default_module(), "old": default_module()})
    with pytest.raises(mae.InputError, match="any of the modules main, old"):
        mae.load_player(tmp_path / "league")
    assert_plays_as(mae.load_policy(tmp_path / "league" / MODULES / "old"), modules["old"])


def test_a_trial_plays_its_newest_checkpoint(tmp_path):
    (trial := tmp_path / "PPO_0").mkdir()
    (trial / "params.json").touch()
    with pytest.raises(mae.InputError, match="checkpoint_at_end=True"):
        mae.load_player(trial)
    checkpoint(trial / "checkpoint_000009", {"snake": our_module()})
    newest = checkpoint(trial / "checkpoint_000010", {"snake": default_module()})["snake"]
    assert_plays_as(tmp_path, newest)
    (tmp_path / "PPO_1").mkdir()
    (tmp_path / "PPO_1/params.json").touch()
    with pytest.raises(mae.InputError, match="holds 2 trials"):
        mae.load_player(tmp_path)


def test_a_lone_module_takes_its_game_from_the_caller(tmp_path):
    module = our_module().build()
    module.save_to_path(tmp_path)
    assert_plays_as(tmp_path, module)
    with pytest.raises(mae.InputError, match="options that it was trained with"):
        mae.evaluate(NAME, [module], 1)
    mae.register_player("lone_module", module)
    assert_plays_as(Plan(NAME, {"init": "lone_module", "opponents": ["lone_module"], **GAME}).initial_policy(), module)


class Touch:
    """Unpickling it makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_checkpoint_runs_no_code(tmp_path):
    marker = tmp_path / "marker"
    config = PPOConfig().callbacks(on_train_result=lambda touch=Touch(marker): None)  # noqa: B008
    module = checkpoint(tmp_path / "run", {"snake": default_module(extra=Touch(marker))}, config)["snake"]
    weights = tmp_path / "run" / MODULES / "snake/module_state.pkl"
    weights.write_bytes(pickle.dumps({**module.get_state(), "extra": Touch(marker)}))
    marker.unlink()  # RLlib copied the config, which calls what unpickling would
    assert_plays_as(tmp_path / "run", module)
    assert not marker.exists()
    pickle.loads(weights.read_bytes())
    assert marker.exists()


def test_a_class_of_your_own_must_be_imported(tmp_path, monkeypatch):
    checkpoint(tmp_path, {"snake": our_module(Own)})
    monkeypatch.delitem(sys.modules, __name__)
    with pytest.raises(mae.InputError, match=f"--import {__name__}"):
        mae.load_player(tmp_path)
    assert __name__ not in sys.modules


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"outputs": 3}, r"should give logits of shape \[\d+, 4\]"),
        ({"scale": np.nan}, "gave NaN"),
        ({"scale": "x"}, "failed"),
    ],
)
def test_a_bad_module_is_named(settings, message):
    with pytest.raises(mae.InputError, match=f"the module Own {message}"):
        mae.evaluate(NAME, [our_module(Own, **settings).build()], 1, **GAME)


def test_connectors_are_refused(tmp_path):
    checkpoint(tmp_path, {"snake": default_module()}, PPOConfig().env_runners(env_to_module_connector=lambda *_: []))
    with pytest.raises(mae.InputError, match="connectors of its own"):
        mae.load_player(tmp_path)


@pytest.mark.parametrize("protocol", [4, 5])
def test_only_arrays_of_numbers_are_rebuilt(tmp_path, protocol):
    arrays = [np.arange(6.0).reshape(2, 3).T, np.arange(3, dtype=">i4"), np.array(True), np.ones((4, 4), "f4")[::2]]
    (tmp_path / "file").write_bytes(pickle.dumps(arrays, protocol))
    np.testing.assert_equal(rebuild(read_pickle(tmp_path / "file")), arrays)
    (tmp_path / "file").write_bytes(pickle.dumps(np.array([None]), protocol))
    with pytest.raises(mae.InputError, match="other than numbers"):
        rebuild(read_pickle(tmp_path / "file"))


def test_damage_is_refused_or_harmless(tmp_path):
    checkpoint(tmp_path, {"snake": default_module(fcnet_hiddens=[1])})
    rng, refused = np.random.default_rng(0), 0
    for file in [tmp_path / "class_and_ctor_args.pkl", *sorted((tmp_path / MODULES).glob("snake/*.pkl"))]:
        whole = file.read_bytes()
        flipped = [whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :] for at in rng.integers(400, size=25)]
        for version in (b"", whole[:-9], pickle.dumps([1]), *flipped, whole):
            file.write_bytes(version)
            try:
                mae.load_player(tmp_path)
            except mae.InputError as error:
                refused += str(tmp_path) in str(error)
    assert refused > 30


class Board(torch.nn.Module):
    def __init__(self, space):
        super().__init__()

    def forward(self, obs):
        return obs["board"].flatten(1) / 255


class Outlook(torch.nn.Module):
    def __init__(self, space):
        super().__init__()

    def forward(self, obs):
        return obs["outlook"]


def test_a_pickled_network_is_taken_by_its_name_alone(tmp_path, monkeypatch):
    in_script = type("Scripted", (Outlook,), {"__module__": "__main__"})
    module = checkpoint(tmp_path / "class", {"snake": our_module(network=in_script)})["snake"]
    with pytest.raises(mae.InputError, match=r"__main__:Scripted is not imported.*--import MODULE"):
        mae.load_player(tmp_path / "class")
    monkeypatch.setattr(sys.modules["__main__"], "Scripted", in_script, raising=False)
    assert_plays_as(tmp_path / "class", module)
    module = checkpoint(tmp_path / "lambda", {"snake": our_module(network=lambda space: Outlook(space))})["snake"]
    with pytest.raises(mae.InputError, match="network=YourModule"):
        mae.load_player(tmp_path / "lambda")
    assert_plays_as(mae.load_policy(tmp_path / "lambda", Outlook), module)


@pytest.mark.parametrize("kind", ["default", "silu", "own network"])
def test_any_bomberman_player_is_exported(tmp_path, kind):
    batch = mae.make_batch("bomberman-v0", 1, 0, size=7)
    role = batch.roles["agent"]
    spec = our_module(network=Board) if kind == "own network" else default_module()
    spec.observation_space = agent_space(role) if kind == "own network" else Flattener(role).space
    spec.action_space = role.action_space
    spec.model_config |= {"fcnet_activation": "silu"} if kind == "silu" else {}
    torch.manual_seed(0)
    module = spec.build()
    for weights in module.parameters():
        weights.data.normal_(std=0.3)
    folder = export_agent(mae.load_player(module, "bomberman-v0", size=7), tmp_path / "agent")
    assert ("torch" in (folder / "callbacks.py").read_text()) == (kind != "default")
    callbacks, agent, player = (
        runpy.run_path(str(folder / "callbacks.py")),
        SimpleNamespace(),
        ModulePlayer(module, batch, 0, False),
    )
    callbacks["setup"](agent)
    for steps in play(batch, 20):
        rows = steps["agent"].decisions
        picks = [callbacks["act"](agent, game_state_of(batch.games[0], seat, 1)) for seat in rows.seat]
        assert picks == [ACTIONS[action] for action in player.act(rows)]

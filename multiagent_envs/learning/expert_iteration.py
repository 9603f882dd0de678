"""Expert iteration for Battlesnake: a short search plays every snake, and the network learns to predict it.

The network's policy learns the search's strategies. Its value learns lambda-returns of the search's values.
"""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from games.battlesnake.search_model import EVERYONE, MODELS, working_memory
from games.battlesnake.state import GAME
from games.compiler.randomness import child_seed
from games.errors import InputError
from games.options import Options
from games.search.network import Layer, compile_network
from games.search.searcher import teach
from games.search.tree import Settings, Tree, make_tree
from multiagent_envs.core.registry import lookup
from multiagent_envs.envs.battlesnake.options import EVENTS, BattlesnakeOptions
from multiagent_envs.envs.battlesnake.view import ROLE
from multiagent_envs.files import require_unused, user_path
from multiagent_envs.learning.interrupts import deferring_interrupts
from multiagent_envs.learning.network import Network, observation_of, to_tensors
from multiagent_envs.learning.network_options import NetworkOptions, Widths
from multiagent_envs.learning.policy import Policy, seeded_torch
from multiagent_envs.learning.policy_file import load_policy
from multiagent_envs.learning.ppo import make_optimizers, minibatches
from multiagent_envs.learning.rollout import Rollout
from multiagent_envs.learning.settings import PlayerName
from multiagent_envs.players.baselines import BATTLESNAKE
from multiagent_envs.players.mlp_policy import is_plain_mlp
from multiagent_envs.players.policy_format import NAMES_IN_A_FOLDER, POLICY

OBSERVATION = "features"
MODEL = MODELS[OBSERVATION]
# A teacher has few nodes, so it spends them on trying each move once.
SEARCH = Settings(exploration=2.0, evenness=0.5)
FINAL_LR_SHARE = 0.02
SAVE_SECONDS = 30
MAX_BATCH = 1 << 22


class TeacherSettings(Options):
    steps: int = Field(3_000_000, ge=1, description="Agent steps to train for.")
    seed: int = Field(0, ge=0, lt=2**31, description="Seeds the games, the search and the network.")
    init: PlayerName | None = Field(None, description="`baseline`, a run folder or a policy file to start from.")
    hidden: Widths = Field((64, 64), min_length=1, max_length=16, description="The widths of the hidden layers.")
    nodes: int = Field(6, ge=1, le=100_000, description="The search's simulations for each turn of a game.")
    num_games: int = Field(384, ge=1, description="Games that are played at once.")
    turns: int = Field(8, ge=2, description="Turns of each game between updates.")
    minibatch_size: int = Field(1024, ge=2, description="Agent steps in each gradient step, at most.")
    lr: float = Field(3e-3, gt=0, le=1, description="The first learning rate. It falls to a fiftieth.")
    td_lambda: float = Field(0.8, ge=0, le=1, description="The decay of the lambda-returns.")
    value_weight: float = Field(10, ge=0, description="The weight of the value function's loss.")


def train_with_search(
    out: str | Path, callbacks: Sequence[Callable[[dict[str, float]], object]] = (), **values: Any
) -> Path:
    """Trains a snake in this process, without Ray. Returns `out`, a new folder that then holds its policy file.

    `values` are the fields of `TeacherSettings` and the game's options. The observation is always `features`. Each
    callback gets a dict of metrics after each update. The policy is saved every 30 seconds, and on Ctrl-C.
    """
    settings, options = TeacherSettings.take_from(values, BattlesnakeOptions)
    require_unused(folder := user_path(out))
    with seeded_torch(np.random.default_rng(settings.seed)):
        teacher = _Teacher(settings, options)
        network = _first_network(settings, teacher.batch.roles[ROLE])
        optimizers, steps, saved_at = make_optimizers(network, "muon").values(), 0, time.monotonic()
        policy = Policy(BATTLESNAKE, teacher.batch.options.saved(), {ROLE: [network]})
        folder.mkdir(parents=True, exist_ok=True)
        try:
            with deferring_interrupts() as interrupted:
                while steps < settings.steps and not interrupted.is_set():
                    columns = to_tensors(teacher.play(network))
                    lr = settings.lr * (1 - (1 - FINAL_LR_SHARE) * steps / settings.steps)
                    losses = _learn(network, optimizers, columns, lr, settings)
                    steps += len(columns["strategies"])
                    for callback in callbacks:
                        callback({"agent_steps": steps, "share_done": min(steps / settings.steps, 1), **losses})
                    if time.monotonic() > saved_at + SAVE_SECONDS:
                        policy.save(folder / NAMES_IN_A_FOLDER[POLICY])
                        saved_at = time.monotonic()
        finally:
            policy.save(folder / NAMES_IN_A_FOLDER[POLICY])
    return folder


class _Teacher:
    """Plays a batch of games by search, and keeps their rollout."""

    def __init__(self, settings: TeacherSettings, options: dict[str, Any]) -> None:
        parsed = BattlesnakeOptions.parse({"observation": OBSERVATION, **options})
        fixed = BattlesnakeOptions.parse({"observation": OBSERVATION})
        for name in ("observation", "heuristics", "rewards", "teams"):
            if getattr(parsed, name) != getattr(fixed, name):
                raise InputError(f"the search as teacher works only with its own {name}; leave it out, or use PPO")
        if settings.num_games * settings.turns * parsed.num_snakes > MAX_BATCH:
            raise InputError(f"num_games x turns x num_snakes is over the limit of {MAX_BATCH:,}; lower one of them")
        self.batch: Any = lookup(BATTLESNAKE).make_batch(settings.num_games, settings.seed, **parsed.given())
        self._settings = settings
        self._step: Any = self.batch.reset()[ROLE]
        self._tree: Tree = make_tree(MODEL, GAME, self.batch.num_seats, settings.nodes + 1)
        self._tree.header["rng"] = child_seed(settings.seed, 0)
        self._rewards, self._work = np.array([parsed.rewards.get(e, 0.0) for e in EVENTS]), working_memory(OBSERVATION)
        self._rollout = Rollout(settings.num_games * self.batch.num_seats, SEARCH.discount, settings.td_lambda)

    def play(self, network: Network) -> Any:
        """Plays some turns, and returns the columns of the actions whose results are known."""
        arguments = (self._rewards,), (EVERYONE, compile_network(_layers_of(network)), *self._work)
        for _ in range(self._settings.turns):
            lesson = teach(MODEL, self.batch.games, self._tree, SEARCH, *arguments, self._settings.nodes)
            rows = self._step.decisions
            seats = rows.game, rows.seat
            columns = {"obs": observation_of(rows), "strategies": lesson.strategies[seats]}
            self._rollout.add_actions(rows, lesson.values[seats], columns)
            self._step = self.batch.step({ROLE: lesson.actions[seats]})[ROLE]
            for rows in self._step:
                # The luck of the draw averages zero, so returns without it have the same mean and less noise.
                rows.table["reward"] -= lesson.luck[rows.game, rows.seat] * ~rows.first
            ended = self._step.endings
            self._rollout.add_results(ended, lesson.values[ended.game, ended.seat] * ended.truncated)
        return self._rollout.cut()


def _first_network(settings: TeacherSettings, role: Any) -> Network:
    if settings.init is None:
        return Network(role.observation_space, role.action_space, NetworkOptions(hidden=settings.hidden))
    policy = load_policy(settings.init)
    network, *others = next(iter(policy.networks.values()))
    is_plain = is_plain_mlp(dict(network.options)) and not others
    if policy.env != BATTLESNAKE or policy.options.get("observation") != OBSERVATION or not is_plain:
        raise InputError(f"init={settings.init} must be one plain mlp for Battlesnake's `{OBSERVATION}` observation")
    if "hidden" in settings.model_fields_set and settings.hidden != network.options.hidden:
        raise InputError(f"hidden clashes with init={settings.init}, which brings its own; leave it out")
    return network.frozen_copy().requires_grad_()


def _learn(network: Network, optimizers: Any, columns: Any, lr: float, settings: TeacherSettings) -> dict[str, float]:
    """Takes one pass over the columns, and returns the last minibatch's losses."""
    for _, minibatch in minibatches(columns, 1, settings.minibatch_size):
        embeddings = network.embed(minibatch["obs"])
        log_probs = network.logits(embeddings, minibatch["obs"]).T.log_softmax(0).T  # quicker along the long axis
        policy_loss = -(minibatch["strategies"] * log_probs).sum(1).mean()
        value_loss = (network.values(embeddings) - minibatch["value_targets"]).square().mean()
        network.zero_grad()
        (policy_loss + settings.value_weight * value_loss).backward()
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = lr
            optimizer.step()
    return {"policy_loss": policy_loss.item(), "value_loss": value_loss.item()}


def _layers_of(network: Network) -> list[Layer]:
    """The network's layers, with the value as one more output after the logits."""
    *hidden, (weights, biases) = network.plain_layers()
    value_weights, value_bias = (tensor.detach().numpy() for tensor in network.value.parameters())
    return [*hidden, (np.concatenate([weights, value_weights]), np.concatenate([biases, value_bias]))]

"""PPO on one core: stock RLlib beside the batched runner, with the same network and settings."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import torch
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
from torch import nn

import multiagent_envs as mae
from multiagent_envs.cli.bench.sheet import AGAINST_PEERS, Sheet
from multiagent_envs.cli.bench.timing import Driver, Request, calls
from multiagent_envs.learning.rllib.configs import training_arguments
from multiagent_envs.learning.rllib.quiet import build_quietly
from multiagent_envs.learning.rllib.ray_setup import running_ray
from multiagent_envs.learning.settings import PPOSettings

SNAKES = "battlesnake-v0"
HIDDEN, BATCH, MINIBATCH = (64, 64), 16_384, 512
STOCK_ENVIRONMENTS = (16, 64, 256)
BOARDS, WORLDS = (64, 256), (1, 16)  # games at once: for stock RLlib, and for the batched runner


def measure(request: Request) -> Iterator[Sheet]:
    sheet = Sheet("training", "Agent steps a second in training", AGAINST_PEERS)
    threads = torch.get_num_threads()
    with ExitStack() as stack:
        stack.enter_context(running_ray())
        stack.callback(torch.set_num_threads, threads)
        torch.set_num_threads(1)
        for name in request.envs:
            with _Algorithms(name) as algorithms:
                if name == SNAKES:
                    _compare_in_detail(request, algorithms, sheet)
                _compare(request, algorithms, sheet)
    yield sheet


class _Algorithms(ExitStack):
    """Those that it builds are stopped on leaving it."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name

    def stock(self, epochs: int, games: int, is_mended: bool = False) -> Any:
        config = mae.rllib_config(self.name, hidden=HIDDEN).multi_agent(count_steps_by="agent_steps")
        config.training(**training_arguments(PPOSettings(**_settings(epochs)))).env_runners(
            num_envs_per_env_runner=games
        )
        return self._build(config if is_mended else config.env_runners(env_runner_cls=MultiAgentEnvRunner))

    def batched(self, epochs: int, games: int = BOARDS[1]) -> Any:
        return self._build(mae.batched_config(self.name, gpu=False, num_games=games, **_settings(epochs)))

    def _build(self, config: Any) -> Any:
        algorithm = build_quietly(config)
        self.callback(algorithm.stop)
        return algorithm


def _settings(epochs: int) -> dict[str, Any]:
    return {"hidden": HIDDEN, "batch_size": BATCH, "minibatch_size": MINIBATCH, "epochs": epochs}


def _compare(request: Request, algorithms: _Algorithms, sheet: Sheet) -> None:
    theirs, ours = WORLDS if mae.make_batch(algorithms.name, 1).seats_are_roles else BOARDS
    batched, mended = algorithms.batched(1, ours), algorithms.stock(1, theirs, is_mended=True)
    rates = request.rates({"ours": _training(batched), "theirs": _training(mended)})
    sheet.compare(f"{algorithms.name}, one epoch", rates["ours"], f"rllib_config, {theirs} at once", rates["theirs"])


def _compare_in_detail(request: Request, algorithms: _Algorithms, sheet: Sheet) -> None:
    """Against stock RLlib at its best number of environments."""
    for work, epochs in (("sampling", 0), ("one epoch", 1), ("four epochs", 4)):
        drive = _training if epochs else _sampling
        drivers: dict[Any, Driver] = {
            games: drive(algorithms.stock(epochs or 1, games)) for games in STOCK_ENVIRONMENTS
        }
        drivers["ours"] = drive(algorithms.batched(epochs or 1))
        rates = request.rates(drivers | ({"bare": _bare_torch(epochs)} if epochs > 1 else {}))
        best = max(STOCK_ENVIRONMENTS, key=rates.__getitem__)
        sheet.compare(f"{SNAKES}, {work}", rates["ours"], f"stock RLlib, {best} at once", rates[best])
        if "bare" in rates:
            sheet.compare(f"{SNAKES}, {work}", rates["ours"], "bare torch", rates["bare"])


def _training(algorithm: Any) -> Driver:
    def train() -> float:
        counts = algorithm.train()["env_runners"]["num_module_steps_sampled"].values()
        return sum(count for count in counts if count == count)  # NaN for a policy that had none

    return calls(train, None)


def _sampling(algorithm: Any) -> Driver:
    runner = algorithm.env_runner
    if hasattr(runner, "sample_arrays"):
        return calls(lambda: len(runner.sample_arrays(BATCH)[0]["snake"]["advantages"]), None)
    return calls(lambda: sum(part.agent_steps() for part in runner.sample(num_timesteps=BATCH)), None)


def _bare_torch(epochs: int) -> Driver:
    """PPO's gradient steps alone, on float tensors that are ready in memory: no game, no sampling, no RLlib."""
    network = nn.Sequential(nn.Linear(968, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 5))
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    obs, actions = torch.rand(BATCH, 968), torch.randint(4, (BATCH, 1))
    old_logp, advantages, targets = torch.full((BATCH,), -1.4), torch.randn(BATCH), torch.randn(BATCH)

    def learn() -> None:
        for index in (index for _ in range(epochs) for index in torch.randperm(BATCH).split(MINIBATCH)):
            outputs = network(obs.index_select(0, index))
            logs = outputs[:, :4].log_softmax(1)
            ratio = (logs.gather(1, actions[index])[:, 0] - old_logp[index]).exp()
            gain = torch.min(ratio * advantages[index], ratio.clamp(0.8, 1.2) * advantages[index])
            loss = 0.5 * (outputs[:, 4] - targets[index]).square() + 0.01 * (logs.exp() * logs).sum(1) - gain
            optimizer.zero_grad()
            loss.mean().backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()

    return calls(learn, BATCH)

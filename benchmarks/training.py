"""PPO's speed on Battlesnake, in agent steps a second on one core: `python benchmarks/training.py`.

Stock RLlib, the batched runner and bare torch have the same 968-64-64 network and the same PPO settings.
"""

import time
from collections.abc import Callable
from typing import Any

import torch
from timing import Results, Trial, median_rates
from torch import nn

import multiagent_envs as mae
from multiagent_envs.learning.configs import training_arguments
from multiagent_envs.learning.settings import PPOSettings

NAME = "battlesnake-v0"
HIDDEN, BATCH, MINIBATCH = (64, 64), 16_384, 512
STOCK_ENVIRONMENTS = (16, 64, 256)


def settings(epochs: int) -> dict[str, Any]:
    return {"hidden": HIDDEN, "batch_size": BATCH, "minibatch_size": MINIBATCH, "epochs": epochs}


def stock(epochs: int, environments: int) -> Any:
    config = mae.rllib_config(NAME, hidden=HIDDEN).training(**training_arguments(PPOSettings(**settings(epochs))))
    config.multi_agent(count_steps_by="agent_steps").env_runners(num_envs_per_env_runner=environments)
    return config.build_algo()


def batched(epochs: int) -> Any:
    return mae.batched_config(NAME, gpu=False, **settings(epochs)).build_algo()


def timed(work: Callable[[], float]) -> Trial:
    def trial() -> float:
        start = time.process_time()
        return work() / (time.process_time() - start)

    return trial


def training(algorithm: Any) -> Trial:
    return timed(lambda: sum(algorithm.train()["env_runners"]["num_module_steps_sampled"].values()))


def stock_sampling(algorithm: Any) -> Trial:
    return timed(lambda: sum(part.agent_steps() for part in algorithm.env_runner.sample(num_timesteps=BATCH)))


def batched_sampling(algorithm: Any) -> Trial:
    return timed(lambda: len(algorithm.env_runner.sample_arrays(BATCH)[0]["snake"]["advantages"]))


def bare_torch(epochs: int) -> Trial:
    """PPO's gradient steps alone, on float tensors that are ready in memory: no game, no sampling, no RLlib."""
    network = nn.Sequential(nn.Linear(968, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 5))
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    obs, actions = torch.rand(BATCH, 968), torch.randint(4, (BATCH, 1))
    old_logp, advantages, targets = torch.full((BATCH,), -1.4), torch.randn(BATCH), torch.randn(BATCH)

    def learn() -> float:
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
        return BATCH

    return timed(learn)


def main() -> None:
    torch.set_num_threads(1)
    mae.start_ray()
    trials = {"bare": bare_torch(4), "sampling": batched_sampling(batched(1))}
    trials |= {f"epochs {epochs}": training(batched(epochs)) for epochs in (1, 4)}
    for count in STOCK_ENVIRONMENTS:
        trials[f"sampling, stock {count}"] = stock_sampling(stock(1, count))
        trials |= {f"epochs {epochs}, stock {count}": training(stock(epochs, count)) for epochs in (1, 4)}
    rates, results = median_rates(trials, rounds=3), Results()
    for work, key, target in (
        ("Sampling", "sampling", 30),
        ("Four epochs", "epochs 4", 4),
        ("One epoch", "epochs 1", 8),
    ):
        best = max(STOCK_ENVIRONMENTS, key=lambda count: rates[f"{key}, stock {count}"])
        results.compare(work, rates[key], f"stock RLlib, {best} environments", rates[f"{key}, stock {best}"], target)
    results.compare("Four epochs", rates["epochs 4"], "bare torch", rates["bare"], 0.7)
    results.finish()


if __name__ == "__main__":
    main()

"""What a default run learns in a short time, and its speed beside stock RLlib's PPO on the same game and network."""

import contextlib
import io
import tempfile
from collections.abc import Iterator
from typing import Any

import multiagent_envs as mae
from multiagent_envs.cli.bench.sheet import Figure, Sheet
from multiagent_envs.cli.bench.timing import Request, clock, training_observation
from multiagent_envs.core.registry import lookup
from multiagent_envs.learning.rllib.quiet import build_quietly
from multiagent_envs.learning.rllib.ray_setup import running_ray

HEADINGS = ("Game", "Measure", "Before", "After", "Agent steps a second", "Stock RLlib's", "Ratio")
RUN_LENGTH = 50  # times a request's seconds: 10 s by default
STOCK_STEPS = 20_000  # in each of stock RLlib's updates, for each of a request's seconds
STOCK_GAMES = 64  # at once; stock RLlib is no faster with more


def measure(request: Request) -> Iterator[Sheet]:
    seconds = RUN_LENGTH * request.seconds
    with running_ray():
        rows = [_row(name, seconds, max(round(STOCK_STEPS * request.seconds), 128)) for name in request.envs]
    yield Sheet("training", f"A default run of {seconds:g} seconds", HEADINGS, rows)


def _row(name: str, seconds: float, stock_steps: int) -> list[Any]:
    seen: list[dict[str, float]] = []
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        mae.train(name, folder, callbacks=[seen.append], minutes=seconds / 60, seed=0)
    measures = [key for key in seen[-1] if key.startswith("evaluation/")]
    key = next((key for key in ("evaluation/rating", "evaluation/mean_score") if key in measures), measures[0])
    ours, theirs = seen[-1]["agent_steps"] / seen[-1]["seconds"], _stock_rate(name, stock_steps)
    before, after = (Figure(metrics[key], "") for metrics in (seen[0], seen[-1]))
    return [name, key.removeprefix("evaluation/"), before, after, ours, theirs, Figure(ours / theirs)]


def _stock_rate(name: str, steps: int) -> float:
    """Times the second update, with one epoch as ours has."""
    entry = lookup(name)
    shape = {key: value for key, value in entry.training.items() if key in ("hidden", "squash")}
    config = mae.rllib_config(name, **shape, **training_observation(name)).multi_agent(count_steps_by="agent_steps")
    config.training(train_batch_size_per_learner=steps, minibatch_size=min(steps, 2048), num_epochs=1)
    games = 1 if entry.batch_type.seats_are_roles else STOCK_GAMES
    algorithm = build_quietly(config.env_runners(num_envs_per_env_runner=games, rollout_fragment_length="auto"))
    try:
        algorithm.train()
        start = clock()
        counts = algorithm.train()["env_runners"]["num_module_steps_sampled"].values()
        return sum(count for count in counts if count == count) / (clock() - start)  # NaN for a policy that had none
    finally:
        algorithm.stop()

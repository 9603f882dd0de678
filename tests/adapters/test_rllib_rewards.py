"""What stock RLlib records, against what the environment paid."""

from collections import Counter, defaultdict

import numpy as np
import pytest
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.callbacks.callbacks import RLlibCallback

import multiagent_envs as mae
from multiagent_envs.core.rows import role_of

pytestmark = pytest.mark.usefixtures("ray_started")

SMALL = {"train_batch_size_per_learner": 128, "minibatch_size": 128, "num_epochs": 1}
ROUNDS = {"size": 7, "scenario": "loot-crate", "max_steps": 30, "mask": "escapable"}
# Newborns are eaten at once, prey would breed on every step, and some episodes last to the limit.
CROWD = {
    "width": 3,
    "height": 3,
    "num_hunters": 2,
    "num_prey": 3,
    "max_population": 4,
    "prey_birth_chance": 0.6,
    "max_steps": 7,
}
CROWD |= {
    "hunter_birth_energy": 5,
    "hunter_birth_cost": 5,
    "hunter_energy": 6,
    "hunter_drain": 3,
    "hunter_max_age": 4,
    "prey_max_age": 3,
}
CROWD |= {"rewards": {"survived": 1, "ate": 2, "reproduced": 4, "eaten": -8, "starved": -16, "aged_out": 32}}


def audited_training(config, iterations, fragment=8):
    """Returns each finished episode's ledger, having checked RLlib's returns against it, agent by agent."""
    ledgers, recorded = [], []

    class Auditor(RLlibCallback):
        def on_episode_end(self, *, episode, prev_episode_chunks, env, **_):
            recorded.append(defaultdict(float))
            for chunk in [*prev_episode_chunks, episode]:
                for agent, part in chunk.agent_episodes.items():
                    recorded[-1][agent] += part.get_return()
            ledgers.append(env.envs[0].unwrapped.ledgers[-1])

        def on_environment_created(self, *, env, **_):
            audit(env.envs[0].unwrapped)

    config.training(**SMALL).env_runners(rollout_fragment_length=fragment, num_env_runners=0).multi_agent(
        count_steps_by="env_steps"
    )
    algorithm = config.callbacks(Auditor).debugging(seed=0).build_algo()
    for _ in range(iterations):
        algorithm.train()
    algorithm.stop()
    assert len(ledgers) > 5
    for ledger, returns in zip(ledgers, recorded, strict=True):
        assert {agent: returns.get(agent, 0) for agent in ledger.paid} == pytest.approx(ledger.paid, abs=1e-6)
    return ledgers


class Ledger:
    def __init__(self):
        self.paid, self.actions = defaultdict(float), Counter()


def audit(env):
    """Makes `env` keep a ledger of each episode, and refuse masked actions."""
    reset, step, latest, env.ledgers = env.reset, env.step, {}, []

    def audited_reset(**arguments):
        obs, infos = reset(**arguments)
        latest.update(obs)
        env.ledgers.append(Ledger())
        return obs, infos

    def audited_step(actions):
        assert env.flat or all(
            latest[key]["action_mask"][actions[key]] for key in actions if "action_mask" in latest[key]
        )
        obs, rewards, terminated, truncated, infos = step(actions)
        latest.update(obs)
        ledger = env.ledgers[-1]
        ledger.actions.update(list(actions))
        for agent, reward in rewards.items():
            ledger.paid[agent] += reward
        ledger.scores, ledger.was_cut, ledger.last_actions = env.batch.outcome.score[0], truncated["__all__"], actions
        assert (terminated["__all__"] or ledger.was_cut) == env.batch.finished[0]
        return obs, rewards, terminated, truncated, infos

    env.reset, env.step = audited_reset, audited_step


@pytest.mark.parametrize(
    ("name", "options"), [("pond-v0", {}), ("battlesnake-v0", {"width": 7, "height": 7, "max_turns": 9})]
)
def test_deaths_waits_and_truncation(name, options):
    assert {ledger.was_cut for ledger in audited_training(mae.rllib_config(name, hidden=16, **options), 3)} == {
        False,
        True,
    }


@pytest.mark.parametrize(("name", "role"), [("bomberman-v0", "agent"), ("bomberman-options-v0", "high")])
def test_each_bomberman_seat_gets_its_zero_sum_return(name, role):
    ledgers = audited_training(mae.rllib_config(name, hidden=16, **ROUNDS), 4)
    for ledger in ledgers:
        returns, scores = [ledger.paid[f"{role}_{seat}"] for seat in range(4)], ledger.scores
        np.testing.assert_allclose(returns, scores - (scores.sum() - scores) / 3, atol=1e-9)
    assert any(ledger.scores.any() for ledger in ledgers)
    assert any(len(ledger.last_actions) < 4 for ledger in ledgers)


@pytest.mark.parametrize("ends_without", ["either", "both"])
def test_births_at_the_edges_of_life_and_of_episodes(ends_without):
    config = mae.rllib_config("hunter-prey-v0", hidden=8, ends_without=ends_without, **CROWD)
    ledgers = audited_training(config, 20, fragment=2)
    assert {ledger.was_cut for ledger in ledgers} == {False, True}
    assert any(
        int(agent.split("_")[1]) > 4 and count == 1 and ledger.paid[agent] == -8
        for ledger in ledgers
        for agent, count in ledger.actions.items()
    )
    would_be_parents = [
        agent
        for ledger in ledgers
        if not ledger.was_cut
        for agent, action in ledger.last_actions.items()
        if agent.startswith("hunter") and action == 0
    ]
    assert would_be_parents


@pytest.mark.parametrize(
    ("name", "options", "roles"),
    [
        ("hunter-prey-v0", CROWD, {"hunter", "prey"}),
        ("bomberman-options-v0", ROUNDS, {"high", "collect", "destroy", "kill"}),
    ],
)
def test_a_hand_written_config_copes_with_new_ids(name, options, roles, monkeypatch):
    monkeypatch.setattr("multiagent_envs.adapters.by_id.LISTED_IDS", 1)
    config = (
        PPOConfig()
        .environment(name, env_config={"flat": True, **options})
        .rl_module(model_config={"fcnet_hiddens": [8]})
    )
    config.multi_agent(policies=roles, policy_mapping_fn=lambda agent, *_, **__: role_of(agent))
    listed = mae.make(name, **options).possible_agents
    assert any(agent not in listed for ledger in audited_training(config, 2) for agent in ledger.actions)

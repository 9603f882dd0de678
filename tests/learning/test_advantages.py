"""The sampler's advantages against a plain computation, an agent at a time."""

from collections import defaultdict

import numpy as np
import pytest
import torch

import multiagent_envs as mae
from multiagent_envs.adapters.by_id import agent_space
from multiagent_envs.core.rows import role_of
from multiagent_envs.learning.network import observation_of, to_tensors
from multiagent_envs.learning.rllib.module import MaskedModule
from multiagent_envs.learning.sampler import Learning, Sampler

GAMMA, LAMBDA = 0.9, 0.8


class Witness:
    """Keeps each agent's life as a list of rows, by watching the batch."""

    def __init__(self, batch, modules, policy_for):
        self.batch, self.modules, self.policy_for = batch, modules, policy_for
        self.lives = defaultdict(list)
        self.episode = np.zeros(batch.num_games)
        self.waiting = []
        self.actions = []
        self.returns = defaultdict(float)
        reset, step = batch.reset, batch.step
        batch.reset, batch.step = lambda: self.see(reset()), lambda actions: self.see(step(actions))

    def see(self, steps):
        for life, index in self.waiting:
            life[index]["acted"] = True
            self.actions.append((life, index))
        for step in steps.values():
            self.note(step.endings, ended=True)
        self.episode += self.batch.finished
        self.waiting = [place for step in steps.values() for place in self.note(step.decisions, ended=False)]
        return steps

    def note(self, rows, ended):
        places = []
        for row in (rows[index : index + 1] for index in range(len(rows))):
            policy, episode = self.policy_for(row.role.agent_id(row.seat[0])), (row.game[0], self.episode[row.game[0]])
            value = self.modules[policy].compute_values({"obs": to_tensors(observation_of(row))}).item()
            life = self.lives[*episode, row.role.name, row.agent[0]]
            life.append({"policy": policy, "reward": row.reward[0], "elapsed": row.elapsed[0], "acted": False})
            life[-1] |= {"value": 0 if ended and not row.truncated[0] else value, "ended": ended}
            life[-1]["truncated"] = row.truncated[0]
            self.returns[episode] += row.reward[0]
            places.append((life, len(life) - 1))
        return places

    def cut(self):
        """By policy: (advantage, value target) for each action whose result is known, in the order taken."""
        expected = defaultdict(list)
        for life, index in self.actions:
            advantage, weight = 0.0, 1.0
            for now, then in zip(life[index:], life[index + 1 :], strict=False):
                discount = GAMMA ** then["elapsed"]
                advantage += weight * (then["reward"] + discount * then["value"] - now["value"])
                weight *= discount * LAMBDA
            if index + 1 < len(life):
                expected[life[index]["policy"]].append((advantage, advantage + life[index]["value"]))
        self.actions = [(life, index) for life, index in self.actions if index + 1 == len(life)]
        return expected


@pytest.mark.parametrize("agent_steps", [1, 40, 700])
@pytest.mark.parametrize("policy_for", [role_of, str], ids=["shared", "per-seat"])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        (
            "battlesnake-v0",
            {"width": 5, "height": 5, "max_turns": 12, "rewards": {"won": 1, "died": -1, "ate_food": 0.3}},
        ),
        ("pond-v0", {"limit": 12, "longest_wait": 9}),
        ("bomberman-options-v0", {"size": 7, "scenario": "loot-crate", "max_steps": 25}),
        (
            "hunter-prey-v0",
            {"width": 6, "height": 6, "num_hunters": 2, "num_prey": 6, "prey_birth_chance": 0.2, "max_steps": 9},
        ),
    ],
)
def test_advantages_across_deaths_truncation_waits_and_cuts(name, options, policy_for, agent_steps):
    torch.manual_seed(0)
    batch, modules = mae.make_batch(name, 3, 0, **options), {}
    for role in batch.roles.values():
        for seat in range(batch.num_seats):
            module = MaskedModule(
                observation_space=agent_space(role), action_space=role.action_space, model_config={"hidden": [16]}
            )
            torch.nn.init.normal_(module.network.value.weight)
            modules[policy_for(role.agent_id(seat))] = module
    witness = Witness(batch, modules, policy_for)
    sampler = Sampler(batch, {key: Learning(module, GAMMA, LAMBDA) for key, module in modules.items()}, policy_for)
    taken, trained, carried = 0, 0, 0
    while taken < 1400:
        sample = sampler.sample(agent_steps)
        expected = witness.cut()
        assert sample.columns.keys() == expected.keys()
        for policy, columns in sample.columns.items():
            got = np.stack([columns["advantages"], columns["value_targets"]], axis=1)
            np.testing.assert_allclose(got, expected[policy], atol=1e-4)
            check_rows_line_up(modules[policy], columns)
            trained += len(got)
        taken, carried = taken + sample.agent_steps.total(), carried + len(witness.actions)
        assert trained + len(witness.actions) == taken

    assert {life[-1]["truncated"] for life in witness.lives.values() if life[-1]["ended"]} == {
        False,
        "bomberman" not in name,
    }
    assert (carried > 0) == (name in ("pond-v0", "bomberman-options-v0"))
    finished = [total for (game, episode), total in witness.returns.items() if episode < witness.episode[game]]
    np.testing.assert_allclose(sorted(sum(sampler.episodes.collect()[1].values())), sorted(finished), atol=1e-9)


@torch.no_grad()
def check_rows_line_up(module, columns):
    inputs = {"obs": to_tensors(columns["obs"])}
    distribution = module.network.head.from_logits(module.forward_inference(inputs)["action_dist_inputs"])
    np.testing.assert_allclose(distribution.logp(to_tensors(columns["actions"])), columns["action_logp"], atol=1e-4)
    values = columns["value_targets"] - columns["advantages"]
    np.testing.assert_allclose(module.compute_values(inputs), values, atol=1e-4)

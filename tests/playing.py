"""Helpers that play a batch."""

import hierarchies  # noqa: F401  (registers its environments)
import torch

import multiagent_envs as mae
from multiagent_envs.envs.env_checker import contents, play, random_actions  # noqa: F401  (for the tests)
from multiagent_envs.learning.network import Network
from multiagent_envs.learning.network_options import NetworkOptions
from multiagent_envs.learning.policy import Policy

# Every registered name with its defaults, and the options that take other paths through the code.
SHORT = {"hunter-prey-v0": {"max_steps": 25}, "hunters-v0": {"max_steps": 25}, "ecosystem-v0": {"max_steps": 25}}
VARIANTS = [(name, SHORT.get(name, {})) for name in mae.names()] + [
    (
        "hunter-prey-v0",
        {"width": 5, "height": 5, "num_prey": 30, "max_population": 31, "ends_without": "both", "max_steps": 40},
    ),
    (
        "ecosystem-v0",
        {"width": 6, "height": 5, "num_hunters": 2, "num_prey": 20, "wrapped": True, "scripted": "hunter"},
    ),
    (
        "battlesnake-v0",
        {"observation": "centred-planes", "ruleset": "wrapped", "width": 5, "height": 4, "max_turns": 9},
    ),
    ("battlesnake-v0", {"observation": "max-bordered-num", "ruleset": "royale", "shrink_every": 2, "max_size": 12}),
    ("battlesnake-v0", {"observation": "bordered-51s", "ruleset": "solo", "width": 3, "height": 3}),
    ("battlesnake-v0", {"ruleset": "constrictor", "width": 25, "height": 25, "num_snakes": 16, "rewards": "simple"}),
    ("bomberman-v0", {"size": 7, "num_agents": 1, "window": 3, "mask": "escapable", "max_steps": 30}),
    (
        "bomberman-v0",
        {"size": 63, "observation": "collect", "settle": "death", "scenario": "coin-heaven", "max_steps": 50},
    ),
    ("leduc-v0", {"clones": 20}),
    ("battlesnake-v0", {"observation": "outlook", "window": 5, "ruleset": "wrapped", "width": 7, "num_snakes": 6}),
    ("oshi-zumo-v0", {"preset": "large"}),
    ("loss-game-v0", {"dimensions": 16}),
    ("restricted-loss-game-v0", {"population": {1: ["random", "random"]}}),
    ("masked-leduc-v0", {"population": ["random"], "seats": [0]}),
    ("bomberman-options-v0", {"size": 9, "window": 5, "mask": "escapable", "settle": "death", "max_steps": 45}),
]


def untrained(name="battlesnake-v0", seats=1, network="mlp", **options):
    """A policy whose choices are arbitrary, but depend on what it sees."""
    torch.manual_seed(0)
    batch, shape = mae.make_batch(name, 1, **options), NetworkOptions(hidden=(24,), network=network)
    networks = {
        role.name: [Network(role.observation_space, role.action_space, shape) for _ in range(seats)]
        for role in batch.roles.values()
    }
    return Policy(name, batch.options.saved(), networks)

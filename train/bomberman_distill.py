"""Teach a hierarchy to copy the flat baseline: `python train/bomberman_distill.py OUT.safetensors [PASSES]`.

The file is a player, and a start for `multiagent-envs train bomberman-options-v0 --set init=OUT.safetensors`.
"""

import sys
from collections import defaultdict
from typing import Any

import numpy as np
import torch

import multiagent_envs as mae
from games.bomberman.observing import STATUS
from games.bomberman.state import BOMB, MOVES
from multiagent_envs.core.rows import Rows, concatenate
from multiagent_envs.learning.network import Network, observation_of, to_tensors
from multiagent_envs.learning.network_options import NetworkOptions
from multiagent_envs.learning.policy import Policy
from multiagent_envs.learning.ppo import make_optimizers, minibatches
from multiagent_envs.players.loading import make_player
from multiagent_envs.players.protocol import Choice, PlayerWrapper

NAME, HIDDEN = "bomberman-options-v0", [128, 64]
VIEW: dict[str, Any] = {"window": 7, "mask": "escapable"}
LR, EPOCHS, MINIBATCH, VALUE_WEIGHT = 3e-3, 2, 1024, 0.02
GAMES = 192  # in each pass
RIVALS = [["coin_collector", "tactician"], ["coin_collector"], ["peaceful", "coin_collector"]]  # beside two teachers
# What each network sees. `kill` sees what `destroy` does, so it becomes a copy of that network.
OBSERVATIONS = {"high": "planes", "collect": "collect", "destroy": "destroy"}
SURE_COIN = 3  # steps
HIGH_EVERY = 8  # of the rows, `high` learns from one in this many


class Teacher(PlayerWrapper):
    """Plays as the flat baseline, and adds its probabilities and values to `examples`, by role."""

    def __init__(self, examples: dict[str, list[Any]], batch: Any, seed: int | None) -> None:
        super().__init__(make_player("baseline", batch, seed, sample=True))
        self._examples = examples
        self._views = {role: batch.view(observation=name, **VIEW) for role, name in OBSERVATIONS.items()}

    def choose(self, rows: Rows) -> Choice:
        choice = self.player.choose(rows)
        output: Any = choice.outputs[0]
        seen, probs, values = output
        coin, crate, rival = seen.obs["status"][:, STATUS + MOVES :: MOVES + 1][:, :3].T  # each is 4 / (3 + steps)
        # `collect` cannot bomb, and goes on for 20 steps if a rival takes its coin. So it is for sure coins alone.
        is_sure = (coin >= 4 / (3 + SURE_COIN)) & (rival < 4 / (3 + 2 * SURE_COIN))
        option = np.select([is_sure, crate > 0], [0, 1], 2)
        unarmed = np.where(np.arange(probs.shape[1]) == BOMB, 0, probs + 1e-6 * seen.action_mask)
        for role, chosen, targets in (
            ("high", np.arange(len(rows)) % HIGH_EVERY == 0, np.eye(3, dtype=np.float32)[option] + 0.05),
            ("collect", rows.table["coins"] > 0, unarmed),
            ("destroy", np.ones(len(rows), bool), probs),
        ):
            obs = observation_of(self._views[role].observe(rows[chosen]))
            obs["action_mask"] = targets[chosen] > 0 if role != "destroy" else obs["action_mask"]
            targets = targets[chosen] / targets[chosen].sum(axis=1, keepdims=True)
            self._examples[role].append({"obs": obs, "probs": targets, "values": values[chosen]})
        return choice


def play(games: int, seed: int) -> dict[str, Any]:
    """Returns the examples of some whole rounds, by role."""
    examples: dict[str, list[Any]] = defaultdict(list)

    def teacher(batch: Any, seed: int | None) -> Teacher:
        return Teacher(examples, batch, seed)

    mae.evaluate("bomberman-v0", [teacher, teacher, *RIVALS[seed % len(RIVALS)]], games, seed)
    return {role: to_tensors(concatenate(parts)) for role, parts in examples.items()}


def distill(passes: int, games: int = GAMES) -> Policy:
    torch.manual_seed(0)
    batch, shape = mae.make_batch(NAME, 1, **VIEW), NetworkOptions.parse({"hidden": HIDDEN})
    roles = {name: batch.roles[name] for name in OBSERVATIONS}
    networks = {name: Network(role.observation_space, role.action_space, shape) for name, role in roles.items()}
    optimizers = {name: make_optimizers(network, "muon").values() for name, network in networks.items()}
    for done in range(passes):
        for role, columns in play(games, done).items():
            network = networks[role]
            for _, minibatch in minibatches(columns | {"advantages": columns["values"]}, EPOCHS, MINIBATCH):
                embeddings = network.embed(minibatch["obs"])
                loss = torch.nn.functional.cross_entropy(
                    network.logits(embeddings, minibatch["obs"]), minibatch["probs"]
                )
                network.zero_grad()
                (loss + VALUE_WEIGHT * (network.values(embeddings) - minibatch["values"]).square().mean()).backward()
                for optimizer in optimizers[role]:
                    optimizer.param_groups[0]["lr"] = LR * (1 - done / passes)
                    optimizer.step()
        print(f"pass {done + 1} of {passes}: cross-entropy {loss.item():.3f}")
    frozen = {name: [networks.get(name, networks["destroy"]).frozen_copy()] for name in batch.roles}
    return Policy(NAME, batch.options.saved(), frozen)


if __name__ == "__main__":
    distill(int(sys.argv[2]) if len(sys.argv) > 2 else 24).save(sys.argv[1])

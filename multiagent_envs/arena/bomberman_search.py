"""A Bomberman player that searches before it moves: `PLAYER+search`."""

import time
from functools import partial
from typing import Any

import numpy as np

from games.bomberman.observing import NUM_ACTIONS, choose_observer
from games.bomberman.search_model import MODEL, agents_near, without_hidden_coins, working_memory
from games.search.network import compile_network
from games.search.searcher import Searcher
from games.search.tree import Settings
from multiagent_envs.arena.search_budget import Budget, split_search_name
from multiagent_envs.core.own_code import used_by
from multiagent_envs.core.registry import lookup
from multiagent_envs.core.rows import Rows
from multiagent_envs.envs.bomberman.options import BombermanOptions
from multiagent_envs.players.baselines import load_baseline_mlp
from multiagent_envs.players.loading import LoadedPlayer, find_player
from multiagent_envs.players.mlp_policy import MlpPolicy, find_mlp_policy
from multiagent_envs.players.protocol import Choice, Player, PlayerWrapper

BOMBERMAN = "bomberman-v0"
SETTINGS = Settings(temperature=0.1, exploration=2.0, discount=0.97)  # a coin is worth 1
BOT_DOUBT = 0.05  # the prior of each action that a guide did not choose, beside 1 for its own


class SearchingPlayer(PlayerWrapper):
    """Plays as the wrapped player does while nobody is near, and otherwise searches with `policy`.

    If `is_guide`, the wrapped player is not that policy, and its choice sets the priors at the root.
    """

    def __init__(
        self, player: Player, policy: MlpPolicy, is_guide: bool, budget: Budget, batch: Any, seed: Any, sample: bool
    ) -> None:
        super().__init__(player)
        self._batch, self._budget, self._is_guide, self._sample = batch, budget, is_guide, sample
        options = BombermanOptions.parse(policy.options)
        sight = choose_observer(options.size, options.observation, options.window, options.mask)
        self._terms, self._evaluator = options.terms(), (compile_network(policy.layers), working_memory(sight))
        self._searcher, self._rng = Searcher(MODEL, SETTINGS), np.random.default_rng(seed)

    def choose(self, rows: Rows) -> Choice:
        """Its outputs are the wrapped player's, so that a replay can show where the search overruled them."""
        table, (advised, outputs) = self._batch.own_table(rows), self.player.choose(rows)
        actions = np.array(advised, np.int64)
        for row, (game, agent) in enumerate(zip(table["game"].tolist(), table["seat"].tolist(), strict=True)):
            games = self._batch.games[game : game + 1]
            if (near := agents_near(games, agent)) != 1 << agent:
                actions[row] = self._search(games, agent, near, actions[row])
        return Choice(actions, outputs)

    def _search(self, games: Any, agent: int, near: int, advised: int) -> int:
        searcher, (games, terms) = self._searcher, without_hidden_coins(games, self._terms)
        seed = int(self._rng.integers(1 << 63))
        searcher.start(games, self._batch.num_seats, (terms, agent), (agent, near, *self._evaluator), seed)
        deadline = time.monotonic() + self._budget.seconds  # after the start, which may have to load the kernel
        if self._is_guide:
            searcher.advise(agent, np.where(np.arange(NUM_ACTIONS) == advised, 1, BOT_DOUBT))
        nodes = self._budget.nodes if searcher.has_choice(agent) else 0
        probs = searcher.run(nodes, lambda: deadline).strategies[agent]
        return int(self._rng.choice(NUM_ACTIONS, p=probs / probs.sum()) if self._sample else probs.argmax())


def find_search(name: str) -> LoadedPlayer | None:
    """Finds `PLAYER+search`, `PLAYER+search:MILLISECONDS` or `PLAYER+search:COUNTnodes`."""
    if not (found := split_search_name(name)):
        return None
    (player, budget), entry, baseline = found, lookup(BOMBERMAN), load_baseline_mlp("bomberman", BOMBERMAN)
    loaded = find_player(entry, player, None)
    own = baseline if player == "baseline" else None if player in entry.bots else find_mlp_policy(player, BOMBERMAN)
    policy = own if own and _is_searchable(own) else baseline

    def seat(batch: Any, seed: int | None, sample: bool) -> Player:
        seat_player = loaded.seat_sampling if sample and loaded.seat_sampling else loaded.seat_at
        return SearchingPlayer(seat_player(batch, seed), policy, policy is not own, budget, batch, seed, sample)

    return loaded._replace(name=name, seat_at=partial(seat, sample=False), seat_sampling=partial(seat, sample=True))


def _is_searchable(policy: MlpPolicy) -> bool:
    """The search must be able to compute the network's observation and rewards, and its values must count points."""
    options = BombermanOptions.parse(policy.options)
    return bool(options.window) and options.observation != "none" and options.points != "none" and not used_by(options)

"""A snake that searches before it moves, and the rule for which network its search uses."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from games.battlesnake.camera import MOVE_OF_ACTION
from games.battlesnake.search_model import MODELS, observation_size, working_memory
from games.battlesnake.state import MOVES
from games.search.network import compile_network
from games.search.searcher import Searcher
from games.search.tree import Settings
from multiagent_envs.arena.search_budget import Budget
from multiagent_envs.core.registry import lookup
from multiagent_envs.core.rows import Rows
from multiagent_envs.envs.battlesnake.options import EVENTS, BattlesnakeOptions
from multiagent_envs.players.baselines import BATTLESNAKE, load_baseline_mlp
from multiagent_envs.players.loading import LoadedPlayer, find_player
from multiagent_envs.players.mlp_policy import MlpPolicy, find_mlp_policy
from multiagent_envs.players.protocol import Choice, Player, PolicyOutput

SETTINGS = Settings()
MARGIN_SECONDS = 0.0003  # for reading the result
BOT_DOUBT = 0.05  # the prior of each move that a bot did not choose, beside 1 for its own
LEAST_PRIOR = 1e-4
MOST_SHAPING = 0.1  # the largest reward for any other event, in a network whose values the search can use
_own = threading.local()


class Found(NamedTuple):
    """What a search found for its snake."""

    move: int  # on the board
    priors: NDArray[Any]  # by action, turned with the snake's head
    value: float  # after the search
    nodes: int


# One move's search. It runs on any thread, and keeps asking its argument for its deadline, a `time.monotonic()`.
Search = Callable[[Callable[[], float]], Found]


class _Evaluator(threading.local):
    """A network, and the working memory in which one thread runs it."""

    def __init__(self, policy: MlpPolicy) -> None:
        options = BattlesnakeOptions.parse(policy.options)
        self.observation = options.observation
        self.rewards = np.array([options.rewards.get(event, 0.0) for event in EVENTS], float)
        self.arguments = compile_network(policy.layers), *working_memory(options.observation, options.window)


class SearchingPlayer(Player):
    """Searches with `policy` for priors and values. A `guide` replaces the priors at the root."""

    def __init__(
        self,
        policy: MlpPolicy,
        guide: LoadedPlayer | None,
        budget: Budget,
        sample: bool,
        batch: Any,
        seed: int | None,
    ) -> None:
        self.budget, self._sample, self._batch, self._rng = budget, sample, batch, np.random.default_rng(seed)
        self._evaluator = _Evaluator(policy)
        self._view = batch.view(observation="centred-planes", window=3)  # for its masks and its actions' names
        self._guide = guide and guide.seat_at(batch, seed)
        self.has_memory = bool(self._guide and self._guide.has_memory)
        self.reads_obs = bool(self._guide and self._guide.reads_obs)
        self.faults = self._guide.faults if self._guide else {}
        self._is_warm = False

    def choose(self, rows: Rows) -> Choice:
        """Its outputs hold the probabilities from before the search, so that a replay can show when they lost out."""
        if not len(rows):
            return Choice([])
        seen = self._view.observe(rows)
        advice = self._guide.choose(rows) if self._guide else None
        found = [self._run_on_the_clock(search) for search in self._searches(rows, seen, advice)]
        moves, priors, values, _ = (np.array(column) for column in zip(*found, strict=True))
        outputs = advice.outputs if advice else [PolicyOutput(seen, priors, values)]
        return Choice(self._batch.to_actions(rows, moves), outputs)

    def prepare(self, rows: Rows) -> list[Search]:
        """Asks the guide, and returns a search for each row. The batch may move on before they are run."""
        return self._searches(rows, self._view.observe(rows), self._guide.choose(rows) if self._guide else None)

    def finish(self) -> None:
        if self._guide:
            self._guide.finish()

    def _run_on_the_clock(self, search: Search) -> Found:
        if not self._is_warm:  # loading the kernel must not use up the first move's time
            search(time.monotonic)
            self._is_warm = True
        deadline = time.monotonic() + self.budget.seconds - MARGIN_SECONDS
        return search(lambda: deadline)

    def _searches(self, rows: Rows, seen: Rows, advice: Choice | None) -> list[Search]:
        weights = self._weights(rows, advice) if advice else [None] * len(rows)
        seeds = self._rng.integers(1 << 63, size=len(rows)).tolist()
        games = (self._batch.games[game : game + 1].copy() for game in rows.game.tolist())
        parts = zip(games, rows.seat.tolist(), seen.action_mask, weights, seeds, strict=True)  # type: ignore[arg-type]
        return [partial(self._search, *part) for part in parts]

    def _weights(self, rows: Rows, advice: Choice) -> NDArray[Any]:
        """Returns the guide's probabilities for each row, by action. A bot prefers the move that it chose."""
        actions, outputs = advice
        headings, by_move = self._batch.games["heading"], np.full((len(rows), len(MOVES)), BOT_DOUBT)
        by_move[np.arange(len(rows)), self._batch.to_moves(rows, np.asarray(actions, np.int64))] = 1
        for seen, probs, _ in (output for output in outputs if output.rows.role.action_names):
            is_turned = tuple(seen.role.action_names) != MOVES
            moves = MOVE_OF_ACTION[headings[seen.game, seen.seat]] if is_turned else np.arange(len(MOVES))
            by_move[rows.places_of(seen.slot)[:, None], moves] = probs
        return np.take_along_axis(by_move, MOVE_OF_ACTION[headings[rows.game, rows.seat]], 1).clip(LEAST_PRIOR)

    def _search(self, game: Any, snake: int, mask: Any, advice: Any, seed: int, deadline: Callable[[], float]) -> Found:
        evaluator = self._evaluator
        searcher = _own_searcher(evaluator.observation)
        searcher.start(game, int(game["num_snakes"][0]), (evaluator.rewards,), (snake, *evaluator.arguments), seed)
        if advice is not None or not mask[searcher.priors(snake) > 0].all():
            searcher.advise(snake, mask * (searcher.priors(snake) if advice is None else advice))
        result = searcher.run(self.budget.nodes if searcher.has_choice(snake) else 0, deadline)
        probs = result.strategies[snake] / result.strategies[snake].sum()
        action = np.random.default_rng(seed).choice(len(probs), p=probs) if self._sample else probs.argmax()
        move = MOVE_OF_ACTION[game["heading"][0, snake], action]
        return Found(int(move), searcher.priors(snake).copy(), float(result.values[snake]), result.nodes)


def _own_searcher(observation: str) -> Searcher:
    """All the players on a thread share its trees, since a tree is large."""
    if not hasattr(_own, observation):
        setattr(_own, observation, Searcher(MODELS[observation], SETTINGS))
    return getattr(_own, observation)


def load_snake(player: Any, sample: bool | None = None) -> tuple[LoadedPlayer, MlpPolicy | None]:
    """Loads a player, without torch if it is an MLP. Also returns its network, if the search can use it."""
    entry = lookup(BATTLESNAKE)
    if isinstance(player, str) and player in entry.bots:
        policy = load_baseline_mlp("snakes", BATTLESNAKE) if player == "baseline" else None
    else:
        policy = find_mlp_policy(player, BATTLESNAKE)
    if policy is None:
        return find_player(entry, player, sample), None
    loaded = find_player(entry, policy, sample)._replace(
        name="policy" if hasattr(player, "file_contents") else str(player)
    )
    if player == "baseline":  # it plays under any rules, so it brings none to a match
        loaded = loaded._replace(options={}, observation_options={})
    return loaded, policy if _is_searchable(policy) else None


def _is_searchable(policy: MlpPolicy) -> bool:
    """The search must be able to compute the network's observation, and its values must measure winning."""
    options = BattlesnakeOptions.parse(policy.options)
    rewards = dict(options.rewards)
    return (
        options.observation in MODELS
        and observation_size(options.observation, options.window) == policy.layers[0][0].shape[1]
        and (rewards.pop("won", 0), rewards.pop("died", 0), rewards.pop("another_turn", 0)) == (1, -1, 0)
        and all(event in EVENTS and abs(value) <= MOST_SHAPING for event, value in rewards.items())
    )


def with_search(
    loaded: LoadedPlayer, policy: MlpPolicy | None, budget: Budget, sample: bool | None = None
) -> LoadedPlayer:
    """Adds a search to what `load_snake` returned. A player without a usable network guides the baseline's search."""
    guide = None if policy else loaded
    seat = partial(SearchingPlayer, policy or load_baseline_mlp("snakes", BATTLESNAKE), guide, budget)
    return loaded._replace(seat_at=partial(seat, bool(sample)), seat_sampling=partial(seat, True))

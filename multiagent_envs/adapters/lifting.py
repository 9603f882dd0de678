"""An RLlib, PettingZoo or Gymnasium environment as a batch. Its games are stepped one by one, in Python."""

import copy
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pydantic import Field

from games.errors import InputError
from multiagent_envs.adapters.foreign import News, RLlibDriver, driver_for
from multiagent_envs.core.batch import Batch, BatchSettings, EnvOptions, Scope, Steps
from multiagent_envs.core.global_state import GlobalState
from multiagent_envs.core.registry import FoundByName, register
from multiagent_envs.core.rows import Arrays, Games, Role, Rows, Step, map_arrays, role_of, space_tree, take

MASK = "action_mask"


class ForeignOptions(EnvOptions):
    config: dict[str, Any] = Field({}, description="Keyword arguments for the function that makes the environment.")
    extra_agents: int = Field(0, ge=0, le=1 << 20, description="Room in each role for ids beyond `possible_agents`.")


@dataclass
class _Agent:
    role: str
    number: int
    seat: int
    place: int
    obs: Any = None
    info: Any = None
    reward: float = 0.0
    elapsed: int = 0
    first: bool = True


class _Seating:
    """Ids that share a `role_N` prefix and their spaces are one role. Each listed id has a seat."""

    def __init__(self, driver: RLlibDriver, extra_agents: int) -> None:
        self.seat_of = {agent: seat for seat, agent in enumerate(driver.agents)}
        if not self.seat_of:
            raise InputError(f"{type(driver.env).__name__} lists no possible_agents")
        groups, self.members = defaultdict(list), dict[str, list[Hashable]]()
        for agent in self.seat_of:
            groups[role_of(str(agent)) or "agent"].append(agent)
        for name, ids in groups.items():
            are_alike = all(driver.spaces(agent) == driver.spaces(ids[0]) for agent in ids)
            self.members |= {name: ids} if are_alike else {str(agent): [agent] for agent in ids}
        self.role_of = {agent: name for name, ids in self.members.items() for agent in ids}
        self.roles = {}
        for name, ids in self.members.items():
            seen, actions = driver.spaces(ids[0])
            self.roles[name] = Role(
                name, _without_mask(seen), actions, len(ids) + extra_agents, None if extra_agents else len(ids)
            )


def _without_mask(obs: Any) -> Any:
    """Takes the mask out of a space or an observation. If one entry is left, that entry is the result."""
    if not isinstance(obs, Mapping | spaces.Dict) or MASK not in obs.keys():  # noqa: SIM118
        return obs
    rest = {key: part for key, part in obs.items() if key != MASK}
    return next(iter(rest.values())) if len(rest) == 1 else spaces.Dict(rest) if isinstance(obs, spaces.Dict) else rest


class _Game:
    def __init__(self, driver: RLlibDriver, seating: _Seating) -> None:
        self.driver, self._seating, self.is_over = driver, seating, True

    def reset(self, seed: int | None) -> None:
        self._living: dict[Hashable, _Agent] = {}
        self._gone: set[Hashable] = set()
        self.keys: dict[tuple[str, int], Hashable] = {}  # the environment's own ids, by role and number
        self._extras: Counter[str] = Counter()
        self._early_rewards: Counter[Hashable] = Counter()
        self.scores = np.zeros(len(self._seating.seat_of))
        self._take_in(self.driver.reset(seed))

    def step(self, actions: dict[Hashable, Any]) -> list[tuple[_Agent, bool]]:
        for key, agent in self._living.items():
            if key in actions:
                agent.reward, agent.elapsed, agent.first = 0.0, 0, False
            agent.elapsed += 1
        return self._take_in(self.driver.step(actions))

    def waiting(self) -> list[_Agent]:
        return [agent for key, agent in self._living.items() if key not in self.deciding]

    def _take_in(self, news: News) -> list[tuple[_Agent, bool]]:
        """Records the results of a reset or a step. Returns the agents that ended, and whether each was truncated."""
        for key in (key for key in news.obs if key not in self._gone):
            agent = self._living.get(key) or self._admit(key)
            agent.obs, agent.info = copy.deepcopy(news.obs[key]), news.infos.get(key)
        self._early_rewards.update({key: float(reward) for key, reward in news.rewards.items()})
        for key in self._early_rewards.keys() & self._living.keys():
            self.scores[self._living[key].seat] += self._early_rewards[key]
            self._living[key].reward += self._early_rewards.pop(key)
        is_cut = news.truncated.get("__all__") and not news.terminated.get("__all__")
        is_over = is_cut or news.terminated.get("__all__")
        ended = [key for key in self._living if is_over or news.terminated.get(key) or news.truncated.get(key)]
        self._gone.update(ended)
        endings = [
            (self._living.pop(key), bool(not news.terminated.get(key) and (is_cut or news.truncated.get(key))))
            for key in ended
        ]
        self.deciding = {key: self._living[key] for key in news.obs if key in self._living}
        self.is_over = not self._living
        if self._living and not self.deciding:
            return endings + self.step({})
        return endings

    def _admit(self, key: Hashable) -> _Agent:
        seating = self._seating
        name = seating.role_of.get(key, role_of(str(key)))
        if key in seating.seat_of:
            number = place = seating.members[name].index(key)
        else:
            taken = {agent.place for agent in self._living.values() if agent.role == name}
            extras = range(len(seating.members[name]), seating.roles[name].slots) if name in seating.roles else ()
            free = set(extras) - taken
            if not free:
                raise InputError(
                    f"{key!r} is not in possible_agents; name it after a listed role, and raise extra_agents"
                )
            number, place = len(seating.members[name]) + self._extras[name], min(free)
            self._extras[name] += 1
        seat = seating.seat_of.get(key, seating.seat_of[seating.members[name][0]])
        self._living[key], self.keys[name, number] = _Agent(name, number, seat, place), key
        return self._living[key]


class Lifted(FoundByName, Batch[ForeignOptions]):
    """A batch of another library's environments. A seat's score is the sum of its rewards."""

    options_type, supports_partial_step = ForeignOptions, True
    make_env: ClassVar[Callable[..., Any]]

    def __init__(self, options: ForeignOptions, settings: BatchSettings, envs: Sequence[Any] = ()) -> None:
        drivers = [*map(driver_for, envs or (type(self).make_env(**options.config) for _ in range(settings.num_games)))]
        seating = _Seating(drivers[0], options.extra_agents)
        super().__init__(options, settings, list(seating.roles.values()), len(seating.seat_of))
        self.games = [_Game(driver, seating) for driver in drivers]
        self.listed = {  # the role, number and seat of each id in `possible_agents`
            key: (seating.role_of[key], seating.members[seating.role_of[key]].index(key), seat)
            for key, seat in seating.seat_of.items()
        }

    def waiting(self, role: str) -> Rows:
        idle = [(index, agent, False) for index, game in enumerate(self.games) for agent in game.waiting()]
        return _rows(self.roles[role], idle)

    def _moving(self, games: Games) -> Iterator[tuple[int, _Game]]:
        return enumerate(self.games) if games is None else compress(enumerate(self.games), games)

    def _reset_games(self, streams: NDArray[np.uint64] | None, scope: Scope) -> Steps:
        self._finished[:] = False
        for index, game in self._moving(scope.games):
            game.reset(None if streams is None else int(streams[index] >> np.uint64(33)))
        return self._report([], scope.games)

    def _step_games(self, actions: dict[str, Arrays], scope: Scope) -> Steps:
        endings, rows = [], Counter[str]()
        self._finished[:] = False
        for index, game in self._moving(scope.games):
            if game.is_over:
                continue
            chosen = {}
            for key, agent in game.deciding.items():
                chosen[key] = take(actions[agent.role], rows[agent.role])
                rows[agent.role] += 1
            endings += [(index, *ending) for ending in game.step(chosen)]
            if game.is_over:
                self._finished[index], self._scores[index] = True, game.scores
                if scope.autoreset:
                    game.reset(None)
        return self._report(endings, scope.games)

    def _report(self, endings: list[tuple[int, _Agent, bool]], games: Games) -> Steps:
        decisions = [(index, agent, False) for index, game in self._moving(games) for agent in game.deciding.values()]
        return {name: Step(_rows(role, decisions), _rows(role, endings)) for name, role in self.roles.items()}

    def _global_state(self) -> GlobalState | None:
        envs = [game.driver.env for game in self.games]
        if not isinstance(space := getattr(envs[0], "state_space", None), spaces.Box):
            return None
        return GlobalState(space, lambda: np.array([env.state() for env in envs], space.dtype))

    def _draw(self, game: int, mode: str, names: Sequence[str] | None, seat: int | None) -> Any:
        env = self.games[game].driver.env
        drawn = env.render() if getattr(env, "render_mode", None) else None
        if not isinstance(drawn, str if mode == "ansi" else np.ndarray):
            raise InputError(f"to render this environment, make it with render_mode={mode!r}")
        return copy.copy(drawn)


def _rows(role: Role, entries: list[tuple[int, _Agent, bool]]) -> Rows:
    """Each entry is a game's index, an agent, and whether that agent was truncated."""
    entries = [entry for entry in entries if entry[1].role == role.name]
    records = []
    for game, one, is_cut in entries:
        slot, elapsed = game * role.slots + one.place, 0 if one.first else one.elapsed
        records.append((one.reward, one.number, game, one.seat, slot, elapsed, one.first, is_cut))

    def stack(space: Any, *values: Any) -> NDArray[Any]:
        return np.array(values, space.dtype).reshape(len(values), *space.shape)

    obs = map_arrays(stack, space_tree(role.observation_space), *(_without_mask(agent.obs) for _, agent, _ in entries))
    masks = None
    if role.mask_size:
        masks = np.ones((len(entries), role.mask_size), bool)
        for mask, (_, agent, _) in zip(masks, entries, strict=True):
            given = [each[MASK] for each in (agent.obs, agent.info) if isinstance(each, Mapping) and MASK in each]
            mask[:] = given[0] if given and np.any(given[0]) else True
    return Rows(role, np.array(records, role.row_type), obs, masks)


def lift(env: Any, num_games: int = 1, seed: int | None = None, extra_agents: int = 0, **settings: Any) -> Batch[Any]:
    """Returns an RLlib, PettingZoo or Gymnasium environment as a batch.

    `env` is an environment, which is copied for each further game, or a function that makes one.
    """
    checked = BatchSettings.parse({"num_games": num_games, **settings})
    is_factory = isinstance(env, type) or not hasattr(env, "step")
    if is_factory and not callable(env):
        raise InputError(f"{env!r} is neither an environment nor a function that makes one")
    envs = [env() if is_factory else copy.deepcopy(env) if index else env for index in range(num_games)]
    batch = Lifted(ForeignOptions.parse({"extra_agents": extra_agents}), checked, envs)
    batch.seed(seed)
    return batch


def register_foreign(name: str, make_env: Callable[..., Any], **details: Any) -> None:
    """Gives another library's environment a name, and with it the trainer, `evaluate` and the restricted games."""
    register(name, type("Lifted", (Lifted,), {"make_env": staticmethod(make_env)}), **details)

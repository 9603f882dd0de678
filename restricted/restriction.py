"""What both restricted games share: a base game, and a population for some of its seats."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.compiler.randomness import child_seed
from games.errors import InputError
from multiagent_envs.adapters.lifting import Lifted
from multiagent_envs.core.actions import check_actions
from multiagent_envs.core.batch import Batch, EnvOptions, Scope, Steps
from multiagent_envs.core.rows import Arrays, Role, Rows, merge, split, take
from multiagent_envs.players.protocol import Player
from multiagent_envs.wrappers.relay import Relay
from multiagent_envs.wrappers.wrapper import Wrapper
from restricted.converter import Delegates, RestrictedToBaseGameActionSpaceConverter

FREE = -1


class Seating:
    """Which converter each seat has. `populations` is a converter or a list for all of `seats`, or one a seat."""

    def __init__(self, populations: Any, seats: Sequence[int] | None, num_seats: int, **settings: bool) -> None:
        if isinstance(populations, Mapping) and seats is not None:
            raise InputError("give either a population for each seat, or one population and its seats")
        by_seat = (
            populations
            if isinstance(populations, Mapping)
            else dict.fromkeys(range(num_seats) if seats is None else seats, populations)
        )
        if not by_seat:
            raise InputError("the population is empty; give it at least one member and one seat")
        self.converters: list[RestrictedToBaseGameActionSpaceConverter] = []
        self.converter_of_seat, distinct = np.full(num_seats, FREE), dict[int, int]()
        for seat, given in by_seat.items():
            if str(seat) not in map(str, range(num_seats)):
                raise InputError(f"seat {seat!r} cannot be restricted; seats are 0 to {num_seats - 1}")
            if id(given) not in distinct:
                distinct[id(given)] = len(self.converters)
                is_made = isinstance(given, RestrictedToBaseGameActionSpaceConverter)
                self.converters.append(
                    given if is_made else RestrictedToBaseGameActionSpaceConverter(given, **settings)
                )
            self.converter_of_seat[int(seat)] = distinct[id(given)]
        self.sizes = np.array([*(len(converter.population) for converter in self.converters), 0])[
            self.converter_of_seat
        ]

    def seat_at(self, batch: Batch[Any], seed: int, viewing: Mapping[str, Any] | None = None) -> list[Delegates]:
        return [each.seat_at(batch, child_seed(seed, index), viewing) for index, each in enumerate(self.converters)]

    def share(self, delegates: Sequence[Delegates], rows: Rows) -> list[tuple[Delegates, Rows, NDArray[np.intp]]]:
        return split(rows, delegates, self.converter_of_seat[rows.seat])

    def are_restricted(self, rows: Rows) -> NDArray[np.bool_]:
        return self.converter_of_seat[rows.seat] != FREE


class Restriction(Wrapper):
    """A subclass turns the inner rows into its own, and its own actions into those of the inner batch."""

    def __init__(self, inner: Batch[Any], seating: Seating, roles: Sequence[Role], options: EnvOptions | None) -> None:
        super().__init__(inner, roles, options)
        self._seating, self.delegates = seating, seating.seat_at(inner, 0)
        self._overruled: dict[str, list[tuple[NDArray[np.intp], Arrays]]] = {}

    def adopt(self, player: Player) -> Player:
        """Seats a player of the base game at this batch. No population restricts its actions."""
        return _Unbound(self, player)

    def as_env(self, flat: bool = False, render_mode: str | None = None) -> Any:
        """Returns this game as an RLlib `MultiAgentEnv`. Around another library's environment, agents keep their ids.

        The arguments, and the form of the observations, are those of `make`.
        """
        from multiagent_envs.adapters.own_ids import OwnIdsEnv  # these import Ray
        from multiagent_envs.adapters.rllib import RLlibEnv

        env, layers = RLlibEnv(self, flat, render_mode), list[Any]([self])
        while isinstance(layers[0], Wrapper):
            layers.insert(0, layers[0].inner)
        if not isinstance(lifted := layers[0], Lifted) or any(role.is_low_level for role in self.roles.values()):
            return env
        roles = {(name, seat): name for name, _, seat in lifted.listed.values()}
        for layer in (layer for layer in layers if isinstance(layer, Restriction)):
            roles = {key: layer._role_at(name, key[1]) for key, name in roles.items()}
        return OwnIdsEnv(env, lifted, roles)

    def _role_at(self, base_role: str, seat: int) -> str:
        return base_role

    def overrule(self, rows: Rows, actions: Arrays) -> Arrays:
        """Has the next step play these base actions for these rows. Returns placeholders to pass to `step`."""
        if rows.action_mask is None or not self._seating.are_restricted(rows).any():
            return actions
        pending = self._pending[self._base_role(rows.role.name)]
        checked = check_actions(pending.role, rows.table, actions)
        self._overruled.setdefault(pending.role.name, []).append((pending.places_of(rows.slot), checked))
        return rows.action_mask.argmax(axis=1)

    def _reset_games(self, streams: NDArray[np.uint64] | None, scope: Scope) -> Steps:
        if streams is not None:
            self.delegates = self._seating.seat_at(self.inner, int(streams[0]))
        return super()._reset_games(streams, scope)

    def _keep(self, steps: Steps) -> None:
        """Keeps copies of the decisions, since the caller may write into those that it gets."""
        self._pending = {name: step.decisions.copy() for name, step in steps.items()}
        self._overruled = {}

    def _with_overruling(self, name: str, actions: Arrays) -> Arrays:
        if name not in self._overruled:
            return actions
        places, parts = zip(*self._overruled[name], strict=True)
        rest = np.setdiff1d(np.arange(len(self._pending[name])), np.concatenate(places))
        return merge([take(actions, rest), *parts], [rest, *places])


class _Unbound(Relay):
    def _own_actions(self, rows: Rows, inner_actions: Arrays) -> Arrays:
        return self.wrapper.overrule(rows, inner_actions)

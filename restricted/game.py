"""A game whose actions are the members of a population."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from multiagent_envs.core.batch import Batch, EnvOptions, Scope, Steps
from multiagent_envs.core.rows import Arrays, Role, Rows, Step, merge
from multiagent_envs.core.views import View
from multiagent_envs.players.protocol import Choice, Player, PolicyOutput
from multiagent_envs.wrappers.wrapper import as_batch
from restricted.converter import Delegates
from restricted.restriction import Restriction, Seating

PREFIX = "restricted_"


class RestrictedGame(Restriction):
    """A game in which action k means "do what member k of a population does here".

    `base` is a batch, or an environment of this suite or of another library.
    `converters` is a converter for all of `seats`, or one for each by seat; a list of players stands for a converter.
    If some seats stay free, the others' role is named `restricted_ROLE`. Observations and rewards are unchanged.
    """

    def __init__(
        self,
        base: Any,
        converters: Any,
        seats: Sequence[int] | None = None,
        use_delegate_policy_exploration: bool = False,
        clip_base_game_actions: bool = False,
        *,
        options: EnvOptions | None = None,
    ) -> None:
        inner = as_batch(base)
        settings = {
            "use_delegate_policy_exploration": use_delegate_policy_exploration,
            "clip_base_game_actions": clip_base_game_actions,
        }
        seating = Seating(converters, seats, inner.num_seats, **settings)
        self._restricted = _RestrictedRoles(inner.roles, seating)
        super().__init__(inner, seating, list(self._restricted.roles.values()), options)

    def in_base_game(
        self, base: Batch[Any], viewing: Mapping[str, Any], player: Player, seed: int | None
    ) -> "_Switcher":
        """Seats a player of this game at the base game."""
        delegates = self._seating.seat_at(base, _known_seed(seed), viewing)
        return _Switcher(base.view(**viewing), self._seating, delegates, player)

    def _base_role(self, name: str) -> str:
        return self._restricted.base_of[name]

    def _role_at(self, base_role: str, seat: int) -> str:
        sizes = self._seating.sizes
        return PREFIX + base_role if sizes[seat] and not sizes.all() else base_role

    def _digest(self, steps: Steps) -> Steps:
        self._keep(steps)
        shares = {name: [self._restricted.share(rows) for rows in step] for name, step in steps.items()}
        return {
            name: Step(*(share[name][0] for share in shares[base])) for name, base in self._restricted.base_of.items()
        }

    def _step_games(self, actions: dict[str, Arrays], scope: Scope) -> Steps:
        base_actions = {}
        for name, rows in self._pending.items():
            if len(rows):
                base_actions[name] = self._with_overruling(
                    name, self._restricted.to_base_actions(rows, actions, self.delegates)
                )
        return self._digest(self._step_inner(base_actions, scope._replace(observe=True)))


def _known_seed(seed: int | None) -> int:
    return int(np.random.default_rng(seed).integers(1 << 62))


class _RestrictedRoles:
    def __init__(self, base_roles: Mapping[str, Role], seating: Seating) -> None:
        self._seating = seating
        choices: Any = spaces.Discrete(seating.sizes.max())
        self._prefix = "" if seating.sizes.all() else PREFIX
        self.base_of = {prefix + name: name for prefix in dict.fromkeys([self._prefix, ""]) for name in base_roles}
        self.roles = dict(base_roles) if self._prefix else {}
        for name, role in base_roles.items():
            self.roles[self._prefix + name] = replace(
                role, name=self._prefix + name, action_space=choices, action_names=()
            )

    def is_free(self, name: str) -> bool:
        return bool(self._prefix) and self.base_of[name] == name

    def share(self, rows: Rows) -> dict[str, tuple[Rows, Any]]:
        """Divides base rows among this game's roles. Returns each role's rows, and their places among the base rows."""
        name, places, shares = rows.role.name, np.arange(len(rows)), {}
        if self._prefix:
            bound = self._seating.are_restricted(rows)
            shares[name], rows, places = (rows[~bound], places[~bound]), rows[bound], places[bound]
        role = self.roles[self._prefix + name]
        masks = np.arange(role.mask_size) < self._seating.sizes[rows.seat, None]
        return shares | {role.name: (Rows(role, rows.table, rows.obs, masks), places)}

    def to_base_actions(self, rows: Rows, actions: Mapping[str, Arrays], delegates: Sequence[Delegates]) -> Arrays:
        name, bound = rows.role.name, self._seating.are_restricted(rows)
        choices = np.zeros(len(rows), np.int64)
        choices[bound] = actions.get(self._prefix + name, 0)
        shares = self._seating.share(delegates, rows)
        parts = [(each.to_base_actions(part, choices[places]), places) for each, part, places in shares]
        parts += [] if bound.all() else [(actions[name], (~bound).nonzero()[0])]
        return merge(*zip(*parts, strict=True))


class _Switcher(Player):
    def __init__(self, view: View, seating: Seating, delegates: Sequence[Delegates], player: Player) -> None:
        self._view, self._restricted, self._delegates, self._player = (
            view,
            _RestrictedRoles(view.roles, seating),
            delegates,
            player,
        )
        self.roles = self._restricted.roles

    def choose(self, rows: Rows) -> Choice:
        if not len(rows):
            return Choice([])
        actions, outputs = {}, list[PolicyOutput]()
        for name, (seen, _) in self._restricted.share(self._view.observe(rows)).items():
            if len(seen):
                chosen, behind = self._player.choose(seen)
                actions[name] = self._view.to_batch_actions(seen, chosen) if self._restricted.is_free(name) else chosen
                outputs += behind
        return Choice(self._restricted.to_base_actions(rows, actions, self._delegates), outputs)

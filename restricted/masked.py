"""A game that keeps its actions, but allows only those that some member of a population picks."""

from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.errors import InputError, known
from multiagent_envs.core.batch import Batch, EnvOptions, Scope, Steps
from multiagent_envs.core.rows import Arrays, Rows, Step
from multiagent_envs.core.views import View
from multiagent_envs.players.protocol import Choice, Player
from multiagent_envs.players.tabular_policy import Table, as_bytes, keys_of
from multiagent_envs.wrappers.wrapper import as_batch, with_infos
from restricted.converter import Delegates
from restricted.restriction import Restriction, Seating
from restricted.tree import build_tree

TABLES = ("none", "cache", "ahead")


class MaskedRestrictedGame(Restriction):
    """A game that keeps its actions, and allows only those that some member of a population picks.

    `base`, `populations` and `seats` are as for `RestrictedGame`. The info `replaced` flags a masked action.

    `table` says where masks come from: `none` asks the members each time; `cache` remembers answers for the latest
    `cache_size` states; `ahead` asks about every state of a small game at once; and a `Table` is used as is. The last
    three are right only for members that go by the observation alone.
    """

    def __init__(
        self,
        base: Any,
        populations: Any,
        seats: Sequence[int] | None = None,
        on_illegal: str = "replace",
        table: str | Table = "none",
        cache_size: int = 100_000,
        *,
        options: EnvOptions | None = None,
    ) -> None:
        inner = as_batch(base)
        for role in inner.roles.values():
            if not role.mask_size:
                raise InputError(
                    f"role {role.name!r} acts in {role.action_space}, which has no mask; use RestrictedGame"
                )
        self._raises = known("on_illegal", on_illegal, ("replace", "raise")) == "raise"
        roles = [replace(role, infos={**role.infos, "replaced": np.bool_}) for role in inner.roles.values()]
        super().__init__(inner, Seating(populations, seats, inner.num_seats), roles, options)
        self.table = table if isinstance(table, Table) else None
        kind = "none" if isinstance(table, Table) else known("table", table, TABLES)
        self._cache = _Cache(cache_size) if kind == "cache" else None
        if kind == "ahead":
            self.table = self._build_ahead()
        self._replaced = {name: np.zeros(inner.num_games * role.slots, bool) for name, role in inner.roles.items()}

    def in_base_game(
        self, base: Batch[Any], viewing: Mapping[str, Any], player: Player, seed: int | None
    ) -> "_Narrowed":
        """Seats a player of this game at the base game."""
        return _Narrowed(self, base.view(**viewing), player, self._seating.seat_at(base, seed or 0, viewing))

    def narrow(self, rows: Rows, delegates: Sequence[Delegates]) -> NDArray[np.bool_]:
        """Returns masks for base rows. Where the members pick only actions that the base game bans, its mask stands."""
        masks: Any = np.array(rows.action_mask)
        for members, part, places in self._seating.share(delegates, rows):
            if self.table is not None:
                picked = self.table.look_up(self.inner, part) > 0
            else:
                picked = members.picks(part) if self._cache is None else self._cache.picks(part, members.picks)
            picked &= masks[places]
            masks[places] = np.where(picked.any(axis=1, keepdims=True), picked, masks[places])
        return masks

    def _build_ahead(self) -> Table:
        states = build_tree(self.inner).states()
        return Table(states.obs, self.narrow(states, self.delegates))

    def _reset_games(self, streams: NDArray[np.uint64] | None, scope: Scope) -> Steps:
        for flags in self._replaced.values():
            flags[:] = False
        return super()._reset_games(streams, scope)

    def _digest(self, steps: Steps) -> Steps:
        self._keep(steps)
        self._masks = {name: self.narrow(rows, self.delegates) for name, rows in self._pending.items()}
        own = {}
        for name, step in steps.items():
            own[name] = Step(
                *(
                    with_infos(self.roles[name], rows, replaced=self._replaced[name][rows.slot] & ~rows.first)
                    for rows in step
                )
            )
            own[name].decisions.action_mask = self._masks[name].copy()
        return own

    def _step_games(self, actions: dict[str, Arrays], scope: Scope) -> Steps:
        base_actions, flags = {}, {}
        for name, chosen in actions.items():
            rows, masks = self._pending[name], self._masks[name]
            flags[name] = ~masks[np.arange(len(rows)), chosen] & self._seating.are_restricted(rows)
            for row in flags[name].nonzero()[0][: self._raises]:
                allowed = ", ".join(map(str, masks[row].nonzero()[0]))
                raise InputError(
                    f"{rows.role.agent_id(rows.agent[row])} chose {chosen[row]}; its population allows {allowed}"
                )
            base_actions[name] = self._with_overruling(name, np.where(flags[name], masks.argmax(axis=1), chosen))
        steps = self._step_inner(base_actions, scope._replace(observe=True))
        for name, replaced in flags.items():
            self._replaced[name][self._pending[name].slot] = replaced
        return self._digest(steps)


class _Cache:
    def __init__(self, size: int) -> None:
        if not isinstance(size, int) or size < 1:
            raise InputError(f"cache_size is {size!r}; it must be a whole number from 1")
        self._size, self.entries = size, OrderedDict[tuple[str, int, bytes], NDArray[np.bool_]]()

    def picks(self, rows: Rows, ask: Callable[[Rows], NDArray[np.bool_]]) -> NDArray[np.bool_]:
        states = zip(rows.seat.tolist(), as_bytes(keys_of(rows.obs)).tolist(), strict=True)
        keys = [(rows.role.name, seat, state) for seat, state in states]
        new = {key: row for row, key in enumerate(keys) if key not in self.entries}
        if new:
            places = np.sort(list(new.values()))
            self.entries.update((keys[row], mask.copy()) for row, mask in zip(places, ask(rows[places]), strict=True))
        picked = np.array([self.entries[key] for key in keys])
        for key in keys:
            self.entries.move_to_end(key)
        while len(self.entries) > self._size:
            self.entries.popitem(last=False)
        return picked


class _Narrowed(Player):
    def __init__(self, game: MaskedRestrictedGame, view: View, player: Player, delegates: Sequence[Delegates]) -> None:
        self.roles, self._game, self._view, self._player, self._delegates = view.roles, game, view, player, delegates

    def choose(self, rows: Rows) -> Choice:
        if not len(rows):
            return Choice([])
        masks, seen = self._game.narrow(rows, self._delegates), self._view.observe(rows)
        # The view may number the actions in its own way.
        meant = [self._view.to_batch_actions(seen, np.full(len(rows), action)) for action in range(masks.shape[1])]
        narrowed = Rows(seen.role, seen.table, seen.obs, np.take_along_axis(masks, np.stack(meant, axis=1), axis=1))
        actions, outputs = self._player.choose(narrowed)
        return Choice(self._view.to_batch_actions(seen, actions), outputs)

"""The buttons, keys and sliders with which a person plays a role."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from games.drawing.description import DIRECTIONS, on_board
from multiagent_envs.core.rows import Role, Rows

DIGITS, MOST_SLIDERS = 10, 16


class Controls:
    """`role` is the seat's own. If its actions are options, `low_roles` are the roles that play them."""

    def __init__(self, role: Role, low_roles: Sequence[Role]) -> None:
        self.options = _button_names(role) if low_roles else []
        self._moving = low_roles[0] if low_roles else role
        self.moves = on_board(_button_names(self._moving), "up")
        self.has_arrows = any(name in DIRECTIONS for name in self.moves)

    def allowed(self, row: Rows, heading: str | None) -> dict[str, int]:
        """Returns the action behind each button that a decision's mask allows, for a piece that faces `heading`."""
        names = on_board(_button_names(row.role), heading or "up")
        return {name: action for action, name in enumerate(names) if row.action_mask[0, action]}  # type: ignore[index]

    def layout(self) -> dict[str, Any]:
        """Returns the controls as `play.js` draws them."""
        keys, sliders = self._keys(), self._sliders()
        is_typed = not keys and not sliders
        hints = ["The arrow keys, the pad or a swipe on the board move you."] * self.has_arrows
        hints += ["When an option ends, pick the next one, or just move to keep it."] * bool(self.options)
        hints += ["Each number key plays that number."] * ("0" in keys)
        hints += [f"Set the slider{'s' * (len(sliders) > 1)}, and press Play or Enter."] * bool(sliders)
        hints += [f"Type an action of {self._moving.action_space} as JSON."] * is_typed
        return {
            "buttons": [{"name": name, "keys": own} for name, own in keys.items()],
            "options": self.options,
            "sliders": sliders,
            "is_list": not self._moving.mask_size,
            "is_typed": is_typed,
            "hint": " ".join(hints),
        }

    def _keys(self) -> dict[str, list[str]]:
        """A button gets an arrow, the space bar or its initial, and the digit of its place. A number gets itself."""
        names = [*self.moves, *self.options]
        keys: dict[str, list[str]] = {}
        for place, name in enumerate(names, 1):
            if name in DIRECTIONS:
                wanted = [f"Arrow{name.title()}"]
            else:
                wanted = [" "] * (self.has_arrows and name in self.moves) + [name[:1].lower()]
            wanted += [str(place)] * (place < DIGITS and not any(each[:1].isdecimal() for each in names))
            keys[name] = [key for key in wanted if not any(key in own for own in keys.values())]
        return keys

    def _sliders(self) -> list[dict[str, Any]]:
        role, space = self._moving, self._moving.action_space
        if role.mask_size > len(self.moves):
            return [{"low": 0, "high": role.mask_size - 1, "step": 1}]
        if (
            isinstance(space, spaces.Box)
            and len(space.shape) == 1
            and space.shape[0] <= MOST_SLIDERS
            and space.is_bounded()
        ):
            step = "any" if np.issubdtype(space.low.dtype, np.floating) else 1
            return [
                {"low": low, "high": high, "step": step}
                for low, high in zip(space.low.tolist(), space.high.tolist(), strict=True)
            ]
        return []


def _button_names(role: Role) -> list[str]:
    """Named actions have buttons, and so do numbered ones if there is a digit for each."""
    count = len(role.action_names) or role.mask_size * (role.mask_size <= DIGITS)
    return [*map(role.action_name, range(min(count, role.mask_size)))]

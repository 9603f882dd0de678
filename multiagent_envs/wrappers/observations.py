"""Wrappers that change what agents see. A `key` is a path into a dict, such as `compass.angle`; None is the whole."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from games.errors import InputError, unknown
from multiagent_envs.core.flattening import Flattener
from multiagent_envs.core.rows import Arrays, Role, Rows, map_arrays, map_spaces, reach_of, space_tree, zeros
from multiagent_envs.players.tabular_policy import keys_of
from multiagent_envs.wrappers.mapping import ObservationWrapper

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
Roles = Sequence[str] | None


def part_of(whole: Any, key: str | None) -> Any:
    """Returns the part at `key` of a space, or of its values."""
    for name in key.split(".") if key else ():
        if not isinstance(whole, dict | spaces.Dict):
            raise InputError(f"there is no key {key!r}: the observation has {whole} there, which is not a dict")
        if name not in whole.keys():  # noqa: SIM118
            raise unknown("key", name, whole.keys())
        whole = whole[name]
    return whole


def with_part(whole: Any, key: str | None, change: Callable[[Any], Any]) -> Any:
    """Copies a space, or its values, with one part changed. A part that becomes None is dropped."""
    if not key:
        return change(whole)
    name, _, rest = key.partition(".")
    parts = {**dict(whole.items()), name: with_part(part_of(whole, name), rest, change)}
    parts = {name: part for name, part in parts.items() if part is not None}
    return (spaces.Dict(parts) if isinstance(whole, spaces.Dict) else parts) if parts else None


def without_part(whole: Any, key: str) -> Any:
    return with_part(whole, key, lambda _: None)


def image_in(space: Any, key: str | None) -> spaces.Box:
    image = part_of(space, key)
    if not isinstance(image, spaces.Box) or len(image.shape) != 3:
        raise InputError(f"{key or 'the observation'} is {image}; it must be an image, with three axes")
    return image


def _box(low: Any, high: Any) -> spaces.Box:
    return spaces.Box(np.ascontiguousarray(low), np.ascontiguousarray(high), dtype=low.dtype)


class PickKey(ObservationWrapper):
    """Keeps only the part of a dict observation that is at `key`, a path such as `compass.angle`."""

    def __init__(self, env: Any, key: str, roles: Roles = None) -> None:
        self._key = key
        super().__init__(env, roles)

    def _space(self, space: Any) -> Any:
        return part_of(space, self._key)

    def _observe(self, obs: Arrays, space: Any) -> Arrays:
        return part_of(obs, self._key)


class _ImageWrapper(ObservationWrapper):
    """Changes the image at `key`. The new bounds are found by changing the old ones in the same way."""

    def __init__(self, env: Any, key: str | None = None, roles: Roles = None) -> None:
        self._key = key
        super().__init__(env, roles)

    def _change(self, images: Any) -> Any:
        raise NotImplementedError

    def _space(self, space: Any) -> Any:
        image = image_in(space, self._key)
        return with_part(space, self._key, lambda _: _box(*self._change(np.stack([image.low, image.high]))))

    def _observe(self, obs: Arrays, space: Any) -> Arrays:
        return with_part(obs, self._key, self._change)


class Grayscale(_ImageWrapper):
    """Turns [height, width, RGB] into [height, width, 1]."""

    def _change(self, images: Any) -> Any:
        if images.shape[-1] != len(LUMA):
            raise InputError(f"an image of shape {images.shape[1:]} cannot be made gray; it needs RGB last")
        gray = (images @ LUMA)[..., None]
        return (gray if images.dtype.kind == "f" else gray.round()).astype(images.dtype)


class MoveAxis(_ImageWrapper):
    """Moves an axis of the image: by default, the channels from last to first."""

    def __init__(
        self, env: Any, key: str | None = None, source: int = -1, destination: int = 0, roles: Roles = None
    ) -> None:
        if not {source, destination} <= set(range(-3, 3)):
            raise InputError(f"an image has the axes 0 to 2, but got {source} and {destination}")
        self._axes = source % 3 + 1, destination % 3 + 1
        super().__init__(env, key, roles)

    def _change(self, images: Any) -> Any:
        return np.ascontiguousarray(np.moveaxis(images, *self._axes))


class ScaleToFloat(ObservationWrapper):
    """Each bounded box of whole numbers becomes float32 within -1 to 1, such as bytes from 0 to 1."""

    def __init__(self, env: Any, roles: Roles = None) -> None:
        super().__init__(env, roles)
        seen = {name: space_tree(role.observation_space) for name, role in self.inner.roles.items()}
        self._reaches = map_arrays(reach_of, seen)

    def _space(self, space: Any) -> Any:
        return map_spaces(_scaled_space, space)

    def _convert(self, rows: Rows) -> Rows:
        obs = map_arrays(_scaled, self._reaches[rows.role.name], rows.obs)
        return Rows(self.roles[rows.role.name], rows.table, obs, rows.action_mask)


def _scaled_space(space: Any) -> Any:
    reach = reach_of(space)
    return space if reach is None else _box(*_scaled(reach, np.stack([space.low, space.high])))


def _scaled(reach: Any, values: Any) -> Any:
    return values if reach is None else np.divide(values, reach, dtype=np.float32)


class Flatten(ObservationWrapper):
    """Makes one float32 vector, with whole-number boxes scaled and discrete parts one-hot."""

    def __init__(self, env: Any, roles: Roles = None) -> None:
        self._flatteners: dict[str, Flattener] = {}
        super().__init__(env, roles)

    def _role(self, role: Role) -> Role:
        self._flatteners[role.name] = flattener = Flattener(role, with_mask=False)
        return replace(role, observation_space=flattener.space)

    def _convert(self, rows: Rows) -> Rows:
        name = rows.role.name
        return Rows(self.roles[name], rows.table, self._flatteners[name].vectors(rows), rows.action_mask)


class _AsPlane(ObservationWrapper):
    """Moves the part at `key` into a further, last channel of the image at `image`, in that image's own range."""

    def __init__(self, env: Any, image: str, key: str, roles: Roles = None) -> None:
        self._image, self._key = image, key
        super().__init__(env, roles)

    def _shares(self, values: Arrays, space: Any, cells: int) -> Any:
        """Returns values from 0 to 1 by [row, cell]. If there is only one cell, it fills the plane."""
        raise NotImplementedError

    def _space(self, space: Any) -> Any:
        image, part = image_in(space, self._image), part_of(space, self._key)
        if not image.is_bounded():
            raise InputError(f"{self._image} has no bounds, so there is no range to draw {self._key} in")
        self._shares(zeros(part, 0), part, image.shape[0] * image.shape[1])
        wider = _box(*(np.concatenate([bound, bound[..., :1]], axis=2) for bound in (image.low, image.high)))
        return without_part(with_part(space, self._image, lambda _: wider), self._key)

    def _observe(self, obs: Arrays, space: Any) -> Arrays:
        image, (height, width, _) = part_of(space, self._image), part_of(space, self._image).shape
        shares = self._shares(part_of(obs, self._key), part_of(space, self._key), height * width)
        shares = np.broadcast_to(shares, (len(shares), height * width)).reshape(-1, height, width, 1)
        plane = image.low[..., :1] + shares * (image.high[..., :1].astype(np.float32) - image.low[..., :1])
        plane = (plane if image.dtype.kind == "f" else plane.round()).astype(image.dtype)
        widened = with_part(obs, self._image, lambda pixels: np.concatenate([pixels, plane], axis=3))
        return without_part(widened, self._key)


class ScalarAsPlane(_AsPlane):
    """Draws one number, such as a compass angle, as a plane."""

    def _shares(self, values: Arrays, space: Any, cells: int) -> Any:
        if not isinstance(space, spaces.Box) or space.low.size != 1 or not space.is_bounded():
            raise InputError(f"{self._key} is {space}; it must be one bounded number")
        low, high = space.low.item(), space.high.item()
        return ((values.reshape(-1, 1).astype(np.float32) - low) / (high - low or 1)).clip(0, 1)


class CountsAsTiles(_AsPlane):
    """Draws counts, such as an inventory, as equal runs of cells. A run shows count / (count + `half_at`)."""

    def __init__(self, env: Any, image: str, key: str, half_at: float = 8, roles: Roles = None) -> None:
        if not half_at > 0:
            raise InputError(f"half_at is {half_at}; it must be above 0")
        self._half_at = half_at
        super().__init__(env, image, key, roles)

    def _shares(self, values: Arrays, space: Any, cells: int) -> Any:
        counts = keys_of(values).clip(0)
        if counts.shape[1] > cells:
            raise InputError(f"{self._key} has {counts.shape[1]} counts, and the image only {cells} cells")
        tiles = (counts / (counts + self._half_at)).repeat(cells // counts.shape[1], axis=1)
        return np.pad(tiles, [(0, 0), (0, cells - tiles.shape[1])])


class ImageAndVector(Flatten):
    """Makes a dict of `image`, the part at that key, and `vector`, all the rest as `Flatten` gives it."""

    def __init__(self, env: Any, image: str, roles: Roles = None) -> None:
        self._image = image
        super().__init__(env, roles)

    def _role(self, role: Role) -> Role:
        image = image_in(role.observation_space, self._image)
        rest = without_part(role.observation_space, self._image)
        if rest is None:
            raise InputError(f"the observation has nothing beside {self._image}; use PickKey")
        vector = super()._role(replace(role, observation_space=rest)).observation_space
        return replace(role, observation_space=spaces.Dict({"image": image, "vector": vector}))

    def _convert(self, rows: Rows) -> Rows:
        flat = super()._convert(replace(rows, obs=without_part(rows.obs, self._image)))
        return replace(flat, obs={"image": part_of(rows.obs, self._image), "vector": flat.obs})

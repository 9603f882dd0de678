"""The usual stack of wrappers in one call, and names for wrapped games."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from games.options import ANY_CASE, Options
from multiagent_envs.core.batch import Batch, BatchSettings, EnvOptions
from multiagent_envs.core.registry import FoundByName, lookup, register
from multiagent_envs.wrappers import controls, observations
from multiagent_envs.wrappers.frame_skip import FrameSkip
from multiagent_envs.wrappers.history import EpisodeStatistics, FrameStack
from multiagent_envs.wrappers.mapping import RowWrapper
from multiagent_envs.wrappers.noise import RandomActions
from multiagent_envs.wrappers.restarting import Pixels, TimeLimit, Video
from multiagent_envs.wrappers.wrapper import as_batch

_ACTION_FORMS = {
    "discrete": controls.OneKeyAtATime,
    "merged": controls.MergedKeys,
    "branches": controls.Branches,
    "continuous": controls.ContinuousKeys,
}


class StackOptions(Options):
    """The options of `wrap`, in the order in which it applies their wrappers."""

    time_limit: int | None = Field(None, description="`TimeLimit`, in steps before any skipping.")
    video: Path | None = Field(None, description="`Video`, into this folder.")
    pixels: tuple[int, int] | None = Field(None, description="`Pixels`, of this height and width.")
    frame_skip: int | None = Field(None, description="`FrameSkip`.")
    statistics: bool = Field(False, description="`EpisodeStatistics`.")
    image: str | None = Field(None, description="The key of the image, if the observation is a dict.")
    grayscale: bool = Field(False, description="`Grayscale`.")
    scalar_plane: str | None = Field(None, description="`ScalarAsPlane`, of this key.")
    counts_plane: str | None = Field(None, description="`CountsAsTiles`, of this key.")
    channels_first: bool = Field(False, description="`MoveAxis`.")
    frame_stack: int | None = Field(
        None, description="`FrameStack`: channels last for `pixels` or an `image`, unless moved."
    )
    scale: bool = Field(False, description="`ScaleToFloat`.")
    observe: Annotated[Literal["all", "image", "image-and-vector", "flat"], ANY_CASE] = Field(
        "all", description="`PickKey`, `ImageAndVector` or `Flatten`."
    )
    actions: Annotated[Literal["discrete", "merged", "branches", "continuous"] | None, ANY_CASE] = Field(
        None, description="`OneKeyAtATime`, `MergedKeys`, `Branches` or `ContinuousKeys`, with their options."
    )
    epsilon: float | None = Field(None, description="`RandomActions`.")


def wrap(env: Any, **options: Any) -> Batch[Any]:
    chosen, rest = StackOptions.take_from(options, *[controls.ControlOptions] * ("actions" in options))
    image, are_channels_last = chosen.image, bool(chosen.pixels or chosen.image) and not chosen.channels_first
    layers: list[tuple[Any, Callable[..., Batch[Any]], tuple[Any, ...]]] = [
        (chosen.time_limit is not None, TimeLimit, (chosen.time_limit,)),
        (chosen.video, Video, (chosen.video,)),
        (chosen.pixels, Pixels, chosen.pixels or ()),
        (chosen.frame_skip is not None, FrameSkip, (chosen.frame_skip,)),
        (chosen.statistics, EpisodeStatistics, ()),
        (chosen.grayscale, observations.Grayscale, (image,)),
        (chosen.scalar_plane, observations.ScalarAsPlane, (image, chosen.scalar_plane)),
        (chosen.counts_plane, observations.CountsAsTiles, (image, chosen.counts_plane)),
        (chosen.channels_first, observations.MoveAxis, (image,)),
        (chosen.frame_stack is not None, FrameStack, (chosen.frame_stack, image, are_channels_last)),
        (chosen.scale, observations.ScaleToFloat, ()),
        (chosen.observe == "image", observations.PickKey, (image,)),
        (chosen.observe == "image-and-vector", observations.ImageAndVector, (image,)),
        (chosen.observe == "flat", observations.Flatten, ()),
        (chosen.actions, partial(_ACTION_FORMS[chosen.actions or "discrete"], **rest), ()),
        (chosen.epsilon is not None, RandomActions, (chosen.epsilon,)),
    ]
    batch = as_batch(env)
    for is_wanted, wrapper, arguments in layers:
        batch = wrapper(batch, *arguments) if is_wanted else batch
    return batch


class _Named(FoundByName, RowWrapper):
    base: ClassVar[str]
    build: ClassVar[Callable[[Batch[Any]], Batch[Any]]]

    def __init__(self, options: EnvOptions, settings: BatchSettings) -> None:
        super().__init__(type(self).build(lookup(self.base).make_batch(**options.given(), **settings.model_dump())))


def register_wrapped(
    name: str, base: str, build: Callable[[Batch[Any]], Batch[Any]] | None = None, **options: Any
) -> None:
    """Names a game under wrappers, given as a function of its batch or as the options of `wrap`, for training."""
    entry = lookup(base)
    build, options_type = build or partial(wrap, **options), entry.batch_type.options_type
    kind = type("Wrapped", (_Named,), {"base": base, "build": staticmethod(build), "options_type": options_type})
    register(name, kind, yardstick=entry.yardstick, training=entry.training, headlines=entry.headlines)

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

    time_limit: int | None = Field(None, description="Truncate after this many steps, skipped frames included.")
    video: Path | None = Field(None, description="Write GIFs of the episodes into this folder.")
    pixels: tuple[int, int] | None = Field(None, description="Observe a picture of this height and width.")
    frame_skip: int | None = Field(None, description="Play each action this many times.")
    statistics: bool = Field(False, description="Add each agent's return and length to its infos.")
    image: str | None = Field(None, description="The key of the image, if the observation is a dict.")
    grayscale: bool = Field(False, description="Make the image gray.")
    scalar_plane: str | None = Field(None, description="Move the number at this key into a channel of the image.")
    counts_plane: str | None = Field(None, description="Move the counts at this key into a channel of the image.")
    channels_first: bool = Field(False, description="Move the image's channels from its last axis to its first.")
    frame_stack: int | None = Field(
        None, description="Stack this many frames: on the channel axis of `pixels` or an `image`, or else on the first."
    )
    scale: bool = Field(False, description="Scale bounded whole numbers to floats within -1 to 1.")
    observe: Annotated[Literal["all", "image", "image-and-vector", "flat"], ANY_CASE] = Field(
        "all", description="Keep `all` parts, or the `image` alone; or make them `image-and-vector` or `flat`."
    )
    actions: Annotated[Literal["discrete", "merged", "branches", "continuous"] | None, ANY_CASE] = Field(
        None, description="Simplify keyboard actions: `discrete`, `merged`, `branches` or `continuous`."
    )
    epsilon: float | None = Field(None, description="The chance that a random action replaces an agent's own.")


def wrap(env: Any, **options: Any) -> Batch[Any]:
    """Returns `env` under the wrappers that the options ask for, such as `time_limit=200, frame_stack=2`.

    `env` is a batch, or anything that `lift` takes. The wrappers are always applied in the same order.
    """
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
    """Registers the game `base` under wrappers as `name`, which then works wherever a game's name does.

    Give the wrappers as the options of `wrap`, or as `build`, a function that takes the base batch and wraps it.
    """
    entry = lookup(base)
    build, options_type = build or partial(wrap, **options), entry.batch_type.options_type
    kind = type("Wrapped", (_Named,), {"base": base, "build": staticmethod(build), "options_type": options_type})
    training = {**entry.training, **entry.image_training}  # many wrappers work on an image
    register(name, kind, yardstick=entry.yardstick, training=training, headlines=entry.headlines)

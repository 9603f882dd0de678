"""Batches made from other batches."""

from multiagent_envs.wrappers.controls import Branches, ContinuousKeys, MergedKeys, OneKeyAtATime
from multiagent_envs.wrappers.frame_skip import FrameSkip
from multiagent_envs.wrappers.history import EpisodeStatistics, FrameStack
from multiagent_envs.wrappers.mapping import ObservationWrapper
from multiagent_envs.wrappers.noise import RandomActions
from multiagent_envs.wrappers.observations import (
    CountsAsTiles,
    Flatten,
    Grayscale,
    ImageAndVector,
    MoveAxis,
    PickKey,
    ScalarAsPlane,
    ScaleToFloat,
)
from multiagent_envs.wrappers.restarting import Pixels, TimeLimit, Video

__all__ = [
    "Branches",
    "ContinuousKeys",
    "CountsAsTiles",
    "EpisodeStatistics",
    "Flatten",
    "FrameSkip",
    "FrameStack",
    "Grayscale",
    "ImageAndVector",
    "MergedKeys",
    "MoveAxis",
    "ObservationWrapper",
    "OneKeyAtATime",
    "PickKey",
    "Pixels",
    "RandomActions",
    "ScalarAsPlane",
    "ScaleToFloat",
    "TimeLimit",
    "Video",
]

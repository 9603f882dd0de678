"""Comparing runs. Runs whose settings differ only in the seed are a group, whose curve has a mean and an interval."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy import stats

from games.errors import InputError, known
from multiagent_envs.core.registry import lookup, names
from multiagent_envs.learning.runs.curve import style_measure
from multiagent_envs.learning.runs.description import is_run_folder, read_description
from multiagent_envs.learning.runs.points import Point, measure_names, read_points
from multiagent_envs.learning.runs.rating import ladder_of

SOFTWARE = "multiagent-envs comparison"  # in the picture's metadata
LONGEST_LABEL = 80  # characters


class Group(NamedTuple):
    env: str
    label: str
    runs: list[list[Point]]


class Curve(NamedTuple):
    x: NDArray[np.float64]
    mean: NDArray[np.float64]
    margin: NDArray[np.float64]  # half the width of the mean's 95% interval; NaN for a single run


def read_groups(folders: Sequence[Path]) -> list[Group]:
    settings: list[dict[str, Any]] = []
    members: list[list[Path]] = []
    for folder in {folder.resolve(): folder for folder in folders}.values():
        if not is_run_folder(folder):
            raise InputError(f"{folder} is not the folder of a training run: it has no run.json")
        description = read_description(folder)
        own = {"env": description.env, **description.options, **description.settings, "seed": None}
        if own not in settings:
            settings.append(own)
            members.append([])
        members[settings.index(own)].append(folder)
    return [
        Group(own["env"], label, [read_points(folder) for folder in group])
        for own, label, group in zip(settings, _labels(settings, members), members, strict=True)
    ]


def choose_measures(groups: Sequence[Group], wanted: Sequence[str]) -> list[str]:
    """Returns the wanted measures, or else all those that every run has."""
    first, *others = (measure_names(points) for group in groups for points in group.runs)
    shared = [name for name in first if all(name in other for other in others)]
    if not shared:
        raise InputError("these runs have no measure in common; compare runs of one game")
    return [known("measure", name, shared) for name in wanted] or shared


def mean_curve(group: Group, measure: str, by_time: bool) -> Curve:
    """Averages the runs over the span that all of them cover, with Student's interval across runs."""
    measured = [[point for point in points if measure in point.measures] for points in group.runs]
    xs = [[point.seconds / 60 if by_time else point.agent_steps for point in points] for points in measured]
    start, end = max(own[0] for own in xs), min(own[-1] for own in xs)
    x = np.unique(np.concatenate(xs).clip(min(start, end), end)).astype(float)
    values = np.array(
        [np.interp(x, own, [p.measures[measure] for p in points]) for own, points in zip(xs, measured, strict=True)]
    )
    runs = len(values)
    margin = stats.t.ppf(0.975, runs - 1) * stats.sem(values) if runs > 1 else np.full(len(x), np.nan)
    return Curve(x, values.mean(axis=0), margin)


def draw_comparison(groups: Sequence[Group], measures: Sequence[str], by_time: bool, path: Path) -> None:
    figure = Figure(figsize=(max(5 * len(measures), 8), 4 + 0.25 * len(groups)), layout="constrained")
    ladders = [ladder_of(lookup(group.env)) if group.env in names(derived=True) else {} for group in groups]
    ladder = ladders[0] if all(each == ladders[0] for each in ladders) else {}
    for axes, measure in zip(figure.subplots(1, len(measures), squeeze=False)[0], measures, strict=True):
        for group in groups:
            x, mean, margin = mean_curve(group, measure, by_time)
            (line,) = axes.plot(x, mean, marker="o", markevery=[-1], markersize=4)
            axes.fill_between(x, mean - margin, mean + margin, color=line.get_color(), alpha=0.2, linewidth=0)
        lines = axes.get_lines()
        style_measure(axes, measure, "", "minutes" if by_time else "agent steps", ladder)
    labels = [f"{group.label} ({len(group.runs)} run{'s' * (len(group.runs) > 1)})" for group in groups]
    for text in figure.legend(lines, labels, loc="outside lower left", frameon=False).get_texts():
        text.set_parse_math(False)
    figure.savefig(path, format="png", dpi=100, metadata={"Software": SOFTWARE})


def _labels(settings: Sequence[Mapping[str, Any]], members: Sequence[Sequence[Path]]) -> list[str]:
    """Names each group by the settings in which the groups differ, or by its first folder if that is too long."""
    shared = [name for name in settings[0] if all(name in own for own in settings)]
    differing = [name for name in shared if any(own[name] != settings[0][name] for own in settings)]
    labels = [", ".join(f"{name}={json.dumps(own[name])}" for name in differing).replace('"', "") for own in settings]
    if all(0 < len(label) <= LONGEST_LABEL for label in labels) and len(set(labels)) == len(labels):
        return labels
    return [str(folders[0]) for folders in members]

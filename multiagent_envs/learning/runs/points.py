"""The points of a learning curve, and `progress.csv`, which holds them."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from games.errors import InputError
from multiagent_envs.files import save_csv

RATING = "rating"
_FILE = "progress.csv"
_INTERVAL_ENDS = ("_low", "_high")


class Point(NamedTuple):
    seconds: float
    agent_steps: int
    measures: dict[str, float]  # NAME_low and NAME_high are the ends of NAME's 95% interval
    episode_length: float | None  # in training


def measure_names(points: Iterable[Point]) -> list[str]:
    """The measures that any of the points has, with the rating first, and without the ends of intervals."""
    names = dict.fromkeys(name for point in points for name in point.measures if not name.endswith(_INTERVAL_ENDS))
    return sorted(names, key=lambda name: name != RATING)


def write_points(folder: Path, points: Sequence[Point]) -> None:
    """A measure that a point lacks is an empty cell. The rating comes last, so that no column has ever moved."""
    names = dict.fromkeys(["seconds", "agent_steps", *(name for point in points for name in point.measures)])
    columns = sorted([*names, "episode_length"], key=lambda name: name.startswith(RATING))
    rows = (point._asdict() | point.measures for point in points)
    save_csv(folder / _FILE, [{column: row.get(column) for column in columns} for row in rows])


def read_points(folder: Path) -> list[Point]:
    file = folder / _FILE
    try:
        with file.open(newline="", encoding="utf-8-sig") as lines:
            rows = [{name: float(cell) for name, cell in row.items() if cell} for row in csv.DictReader(lines)]
        points = [
            Point(row.pop("seconds"), int(row.pop("agent_steps")), row, row.pop("episode_length", None))
            for row in filter(None, rows)
        ]
    except FileNotFoundError:
        points = []
    except KeyError as column:
        raise InputError(f"cannot read {file}: a row has no {column}") from None
    except (ValueError, TypeError, OverflowError, csv.Error) as error:
        raise InputError(f"cannot read {file}: {error}") from None
    if not points:
        raise InputError(f"{folder} has no learning curve in {_FILE} yet; wait for its first save")
    return points

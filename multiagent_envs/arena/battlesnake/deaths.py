"""Working out the moves and the causes of death that an official log leaves out."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

from games.battlesnake import Game
from games.battlesnake.state import MOVES, STEP_X, STEP_Y
from games.errors import InputError

UNKNOWN = "eliminated"
MAX_UNKNOWN_MOVES = 6  # each of the 4 ** n combinations is played
State = Mapping[str, Any]  # a frame's state: a position, with its board's `width` and `height`


class Death(NamedTuple):
    cause: str  # the engine's name for it, or several such names joined by "or"
    by: int | None = None  # the seat of the snake that it ran into
    move: str | None = None  # its last, if only one fits


def move_between(start: Sequence[int], end: Sequence[int], state: State) -> str | None:
    """Returns the move that leads from one cell to another, across an edge if need be, or None if no move does."""
    step = [(end[axis] - start[axis] + 1) % state[side] - 1 for axis, side in enumerate(("width", "height"))]
    return next((move for move, x, y in zip(MOVES, STEP_X, STEP_Y, strict=True) if step == [x, y]), None)


def moves_between(before: State, after: State) -> dict[int, str]:
    """Returns the move of each snake that is in both states, by seat. A gap of several turns shows no moves."""
    pairs = enumerate(zip(before["snakes"], after["snakes"], strict=True)) if is_next(before, after) else ()
    moves = {seat: move_between(old["body"][0], new["body"][0], before) for seat, (old, new) in pairs if old and new}
    return {seat: move for seat, move in moves.items() if move}


def is_next(before: State, after: State) -> bool:
    return after["turn"] == before["turn"] + 1


def explain_deaths(
    before: State, after: State, rules: Mapping[str, Any], recorded: tuple[int, str | None] | None = None
) -> dict[int, Death]:
    """Returns how each snake died that is in `before` and not in `after`, by seat.

    It plays every combination of the moves that the log does not show, and keeps the likeliest of those that kill the
    right snakes. `recorded` is the seat and the move of a snake whose own server wrote the log. Such a log jumps from
    that snake's last turn to the game's end, so only its death can be explained there.
    """
    living, survivors = ({seat for seat, snake in enumerate(state["snakes"]) if snake} for state in (before, after))
    missing, known = living - survivors, moves_between(before, after)
    dying = missing if is_next(before, after) else missing & set(recorded[:1] if recorded else ())
    if recorded and recorded[1]:
        known.setdefault(recorded[0], recorded[1])
    by_likelihood: dict[Any, list[dict[int, Any]]] = {}
    if dying and len(living - known.keys()) <= MAX_UNKNOWN_MOVES:
        for moves, deaths, food in _possible_turns(before, rules, known):
            if dying <= deaths.keys() <= missing:
                by_likelihood.setdefault(_likelihood(before, after, moves, deaths, food), []).append(
                    {seat: death | {"move": moves[seat]} for seat, death in deaths.items()}
                )
    explained = dict.fromkeys(missing, Death(UNKNOWN))
    for seat in dying if by_likelihood else ():
        causes, *details = ({each[seat][key] for each in by_likelihood[max(by_likelihood)]} for key in Death._fields)
        explained[seat] = Death(" or ".join(sorted(causes)), *(own.pop() if len(own) == 1 else None for own in details))
    return explained


def _possible_turns(
    state: State, rules: Mapping[str, Any], known: Mapping[int, str]
) -> Iterator[tuple[Sequence[str | None], dict[int, Any], list[Any]]]:
    """Yields the moves, the deaths by seat and the food left, for each way in which the turn may have gone."""
    fixed = {"width": state["width"], "height": state["height"], "food_spawn_chance": 0, "minimum_food": 0}
    try:
        start = Game.from_state(state, 0, **{**rules, **fixed})
    except InputError:  # a position that these rules cannot reach, as under a ruleset that we do not know
        return
    choices = [[known.get(seat)] if seat in known or not snake else MOVES for seat, snake in enumerate(state["snakes"])]
    for moves in () if start.over else product(*choices):
        game = start.copy()
        deaths = game.step(moves)
        yield moves, {death["snake"]: death for death in deaths}, game.state()["food"]


def _likelihood(before: State, after: State, moves: Sequence[Any], deaths: Mapping[int, Any], food: list[Any]) -> Any:
    """Ranks an explanation. First it must account for the food that went. Then snakes are taken to be sensible: they
    risk a meeting of heads sooner than a certain death, and do not turn back onto their own necks."""
    eaten, gone = ({*map(tuple, before["food"])} - {*map(tuple, left)} for left in (food, after["food"]))
    meetings = sum(death["cause"] == "head-collision" for death in deaths.values())
    blameless = sum(death["cause"] == "squad-eliminated" for death in deaths.values())
    reversals = sum(
        bool(snake) and move_between(snake["body"][0], snake["body"][1], before) == move
        for snake, move in zip(before["snakes"], moves, strict=True)
    )
    return -len(eaten ^ gone) * is_next(before, after), meetings, blameless, -reversals

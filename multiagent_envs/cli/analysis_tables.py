"""The analysis of a game as tables for the terminal."""

from collections.abc import Iterator

from rich import box
from rich.table import Table

from games.battlesnake.state import MOVES
from games.drawing.palette import printable
from games.errors import InputError
from multiagent_envs.arena.battlesnake.analysis import Analysis, Fate
from multiagent_envs.arena.battlesnake.deaths import UNKNOWN
from multiagent_envs.arena.replay_format import Header

TURNS_AROUND = 3  # on each side of a lost turn


def seat_named(snake: str, header: Header) -> int:
    """Returns the seat that the value of `--snake` stands for."""
    ids = [each.get("id") for each in header.official_snakes or ()]
    for labels in (header.players, ids, [str(seat) for seat in range(len(header.players))]):
        if labels.count(snake) == 1:
            return labels.index(snake)
    seats = ", ".join(f"{seat} ({printable(name)})" for seat, name in enumerate(header.players))
    raise InputError(f"--snake {snake!r} does not pick out one snake; give a seat: {seats}")


def analysis_tables(analysis: Analysis, seat: int | None) -> Iterator[Table]:
    """Yields every turn of the snake in `seat`, or else the turns around each loss; and then each snake's fate."""
    for fate in analysis.snakes:
        if fate.seat == seat:
            yield _turns_table(analysis, fate, range(fate.last_turn + 1))
        elif seat is None and (fate.lost_on is not None or fate.cause not in (None, UNKNOWN)):
            middle = fate.last_turn if fate.lost_on is None else fate.lost_on
            yield _turns_table(analysis, fate, range(middle - TURNS_AROUND, middle + TURNS_AROUND + 1))
    headings = "Seat", "Snake", "Last turn", "Cause of death", "Lost on turn", "Saved by"
    table = Table(*headings, title=f"Analysed by {printable(analysis.player)}", box=box.SIMPLE_HEAD, pad_edge=False)
    for fate in analysis.snakes:
        lost_on = "" if not fate.cause else "not found" if fate.lost_on is None else str(fate.lost_on)
        saved_by = ", ".join(f"{move} {share:.0%}" for move, share in fate.saving_moves.items())
        table.add_row(
            str(fate.seat), printable(fate.name), str(fate.last_turn), printable(fate.cause or ""), lost_on, saved_by
        )
    yield table


def _turns_table(analysis: Analysis, fate: Fate, turns: range) -> Table:
    headings = "Turn", "Played", "Preferred", *map(str.title, MOVES), "Value", ""
    table = Table(*headings, title=f"Seat {fate.seat}: {printable(fate.name)}", box=box.SIMPLE_HEAD, pad_edge=False)
    for each in analysis.opinions:
        if each.seat == fate.seat and each.turn in turns:
            probs = [f"{each.probs[move]:.0%}" for move in MOVES]
            value, remark = (
                "" if each.value is None else f"{each.value:+.2f}",
                "lost here" * (each.turn == fate.lost_on),
            )
            table.add_row(str(each.turn), each.played or "?", each.preferred, *probs, value, remark)
    return table

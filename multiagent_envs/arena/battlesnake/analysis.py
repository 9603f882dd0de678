"""A player's opinion of each turn of a recorded game, and the turn on which each snake lost it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from games.battlesnake import plain
from games.battlesnake.camera import MOVE_OF_ACTION
from games.battlesnake.config import Rules
from games.battlesnake.state import MOVES
from games.errors import InputError
from games.ledger import ACTING, GONE
from multiagent_envs.arena.battlesnake.deaths import UNKNOWN, moves_between
from multiagent_envs.arena.battlesnake.logs import ENV, rules_of
from multiagent_envs.arena.replay import load_replay
from multiagent_envs.arena.replay_format import Decision, Note, Replay, reading_frame
from multiagent_envs.core.registry import lookup
from multiagent_envs.core.rows import Rows
from multiagent_envs.players.loading import LoadedPlayer, find_player

PLAYOUTS = 8  # of each move
TURNS_TO_OUTLIVE = 20  # a playout saves a snake that wins, or lives this long past its real death
MAX_TURNS_BACK = 100


@dataclass(frozen=True)
class Opinion:
    """What the analysing player makes of one snake's turn."""

    turn: int
    seat: int
    played: str | None  # None where the record does not show the move, as for the one that killed the snake
    preferred: str
    probs: dict[str, float]  # by move; a bot gives 1 to its own
    value: float | None  # on the scale of the player's rewards; a bot has none


@dataclass(frozen=True)
class Fate:
    """How the game went for one snake."""

    seat: int
    name: str
    id: str | None  # in an official log
    last_turn: int  # the last on which the record shows it
    cause: str | None  # None if it survived
    lost_on: int | None  # the last turn on which another move would have saved it; None if none was found
    saving_moves: dict[str, float]  # those moves, each with the share of playouts that it saved


@dataclass(frozen=True)
class Analysis:
    """The result of `analyse`. `replay` is the game, with the opinions and the lost turns written into its frames."""

    player: str
    snakes: list[Fate]
    opinions: list[Opinion]
    replay: Replay


def analyse(
    game: str | Path | Replay, player: Any = "baseline", seed: int = 0, on_step: Callable[[int], None] | None = None
) -> Analysis:
    """Asks a player about every turn of a Battlesnake replay or official log, and finds where each snake lost.

    `player` is as `make_player` takes it. To find a lost turn, it goes back from the snake's death. On each turn it
    tries the snake's other moves against the moves that the rivals made, and lets `player` play on for every snake.
    A move saves the snake if, in at least half of 8 such playouts, it wins or outlives its real death by 20 turns.
    `on_step` is called with 1 after each turn's opinions and each snake's fate.
    """
    replay = game if isinstance(game, Replay) else load_replay(game)
    if replay.header.drawn_by != ENV:
        raise InputError(f"this is a replay of {replay.header.env}; only Battlesnake games can be analysed")
    loaded, positions, on_step = find_player(lookup(ENV), player), _positions(replay), on_step or (lambda _: None)
    states = [frame.state for frame in replay.frames]
    played = [*map(moves_between, states, states[1:]), {}]
    options = _batch_options(replay)
    table, opinions, fates = _Table(loaded, options, 1, seed), [], []
    for index, position in enumerate(positions):
        is_over = replay.is_whole and index == len(positions) - 1
        opinions.append([] if is_over else list(table.opinions(position, played[index], index == 0)))
        on_step(1)
    table.player.finish()
    table = _Table(loaded, options, len(MOVES) * PLAYOUTS, seed)
    for seat in range(len(replay.header.players)):
        fates.append(_fate_of(seat, replay, table, positions, played))
        on_step(1)
    table.player.finish()
    annotated = _annotated(replay, loaded.name, opinions, fates)
    return Analysis(loaded.name, fates, [each for own in opinions for each in own], annotated)


def _positions(replay: Replay) -> list[Any]:
    """Returns each frame as a game's record."""
    options, positions = rules_of(replay.header), []
    for index, frame in enumerate(replay.frames):
        with reading_frame(index):
            position, size = (
                plain.Position.parse(frame.state),
                {side: frame.state[side] for side in ("width", "height")},
            )
            if len(position.snakes) != len(replay.header.players):
                raise InputError(f"it has {len(position.snakes)} snakes for {len(replay.header.players)} players")
            positions.append(plain.load(position, Rules.parse(options | size | {"num_snakes": len(position.snakes)})))
    return positions


def _batch_options(replay: Replay) -> dict[str, Any]:
    state, snakes = replay.frames[0].state, len(replay.header.players)
    options = rules_of(replay.header) | {"width": state["width"], "height": state["height"], "num_snakes": snakes}
    if replay.header.official_game:  # it may have more snakes than our openings have room for, and none is played
        options["map"] = {"name": options["map"], "starts": [divmod(cell, state["height"]) for cell in range(snakes)]}
    return options | {"max_turns": 10**9}


class _Table:
    """The analysing player, seated at a batch whose games can all be put into one position."""

    def __init__(self, loaded: LoadedPlayer, options: Mapping[str, Any], games: int, seed: int) -> None:
        self._batch: Any = lookup(ENV).make_batch(games, seed, autoreset=False, **options)
        self._batch.reset(observe=False)
        self.player = loaded.seat_at(self._batch, seed)

    def opinions(self, position: Any, played: Mapping[int, str], is_first: bool) -> Iterator[Opinion]:
        if not len(rows := self._load(position, is_first)):
            return
        actions, outputs = self.player.choose(rows)
        moves = self._batch.to_moves(rows, np.asarray(actions, np.int64))
        probs, values = np.eye(len(MOVES))[moves], np.full(len(rows), None)
        for seen, own_probs, own_values in outputs:
            places, names = rows.places_of(seen.slot), seen.role.action_names
            if names:  # a player of a restricted game has actions that are not moves
                turned = MOVE_OF_ACTION[position[0]["heading"][seen.seat]]
                probs[places[:, None], np.arange(len(MOVES)) if tuple(names) == MOVES else turned] = own_probs
            if own_values is not None:
                values[places] = [round(value, 4) for value in own_values.tolist()]
        for row, seat in enumerate(rows.seat.tolist()):
            by_move = dict(zip(MOVES, probs[row].round(4).tolist(), strict=True))
            yield Opinion(int(position[0]["turn"]), seat, played.get(seat), MOVES[moves[row]], by_move, values[row])

    def saving_moves(self, position: Any, seat: int, played: Mapping[int, str], until: int) -> dict[str, float]:
        """Plays each other move of one snake out to turn `until`, and returns those that save it often enough."""
        batch, rows = self._batch, self._load(position, True)
        tried = np.arange(batch.num_games) // PLAYOUTS
        is_open = np.array([move != played.get(seat) for move in MOVES])
        forced = {each: MOVES.index(move) for each, move in played.items()} | {seat: tried}
        while True:
            is_alive = (batch.games["living"] >> seat & 1).astype(bool)
            shares = is_alive.reshape(len(MOVES), PLAYOUTS).mean(axis=1)
            is_open &= shares >= 1 / 2
            going = is_open[tried] & is_alive & ~batch.games["over"] & (batch.games["turn"] < until)
            if not going.any():
                return {MOVES[move]: float(shares[move]) for move in np.flatnonzero(is_open)}
            rows = rows[going[rows.game]]
            moves = batch.to_moves(rows, np.asarray(self.player.act(rows), np.int64))
            for each, move in forced.items():
                moves = np.where(rows.seat == each, np.broadcast_to(move, going.shape)[rows.game], moves)
            steps = batch.step({"snake": batch.to_actions(rows, moves)}, going, observe=self.player.reads_obs)
            rows, forced = steps["snake"].decisions, {}

    def _load(self, position: Any, is_first: bool) -> Rows:
        """Puts every game into a position, each with its own random stream, and returns the decisions."""
        games, core = self._batch.games, self._batch.core
        streams = games["rng"].copy()
        games[:] = position
        games["rng"], seats = streams, np.arange(self._batch.num_seats)
        core.status[:] = np.where(position["living"] >> seats & 1, ACTING, GONE)
        core.table["first"], core.table["turn"], core.table["cause"] = is_first, position["turn"], 0
        for name in ("health", "length"):
            core.table[name] = position[name][:, seats]
        return self._batch.set_state(self._batch.get_state())["snake"].decisions


def _fate_of(seat: int, replay: Replay, table: _Table, positions: Sequence[Any], played: Sequence[Any]) -> Fate:
    header, turns = replay.header, [int(position[0]["turn"]) for position in positions]
    ids = [snake.get("id") for snake in header.official_snakes or ()]
    last = max((index for index, frame in enumerate(replay.frames) if frame.state["snakes"][seat]), default=0)
    about = seat, header.players[seat], ids[seat] if seat < len(ids) else None, turns[last]
    if last == len(positions) - 1:
        return Fate(*about, None, None, {})
    cause = replay.frames[last + 1].causes[seat]
    if cause == UNKNOWN and turns[last + 1] > turns[last] + 1:  # it died at some time in a gap of the record
        return Fate(*about, cause, None, {})
    for index in range(last, max(last - MAX_TURNS_BACK, -1), -1):
        if saving := table.saving_moves(positions[index], seat, played[index], turns[last] + 1 + TURNS_TO_OUTLIVE):
            return Fate(*about, cause, turns[index], saving)
    return Fate(*about, cause, None, {})


def _annotated(replay: Replay, analyst: str, opinions: Sequence[Sequence[Opinion]], fates: Sequence[Fate]) -> Replay:
    frames = []
    for frame, own in zip(replay.frames, opinions, strict=True):
        decisions = [
            Decision(
                seat=each.seat,
                agent=f"snake_{each.seat}",
                chances=each.probs,
                value=each.value,
                played=each.played,
                analyst=analyst,
            )
            for each in own
        ]
        notes = [
            Note(seat=fate.seat, text=f"{fate.name} lost the game here: {' or '.join(fate.saving_moves)} would save it")
            for fate in fates
            if fate.lost_on == frame.state.get("turn", 0)
        ]
        frames.append(frame.model_copy(update={"decisions": decisions, "notes": notes}))
    return replay._replace(frames=frames)

"""The official Battlesnake CLI's game logs: the game, a request for each turn, and the result, as JSON Lines."""

import json
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import compress
from typing import Any

from games.battlesnake.config import Rules
from games.battlesnake.scene import Scene
from games.battlesnake.state import MAX_SNAKES, MOVES, STEP_X, STEP_Y
from games.errors import InputError
from multiagent_envs.arena.battlesnake import api
from multiagent_envs.arena.battlesnake.deaths import UNKNOWN, Death, State, explain_deaths, move_between
from multiagent_envs.arena.replay_format import Frame, Header, Replay, reading_frame

ENV = "battlesnake-v0"
RECORDING_KEY, RECORDING_VERSION = "recording_version", 1  # in the first line of a log that our server wrote
_KEPT_OF_A_SNAKE = ("id", "squad", "customizations")


def replay_of(lines: Sequence[tuple[int, Any]]) -> Replay:
    """Builds a replay from a log's lines, each given as its number and its value."""
    (_, game), *turns = lines[: len(lines) - (is_whole := "isDraw" in lines[-1][1])]
    if (version := game.get(RECORDING_KEY, RECORDING_VERSION)) != RECORDING_VERSION:
        raise InputError(
            f"its recording version is {version!r}, and this release reads {RECORDING_VERSION}; upgrade it"
        )
    requests, snakes = [_read(line, api.Request) for line in turns], dict[str, Any]()
    for _, sent in turns:
        snakes |= {snake["id"]: snake for snake in sent["board"]["snakes"] if snake["id"] not in snakes}
    if not 0 < len(snakes) <= MAX_SNAKES:
        raise InputError(f"it has {len(snakes)} snakes; a game has 1 to {MAX_SNAKES}")
    header = Header(
        env=ENV,
        drawn_by=ENV,
        players=[snake.get("name", snake["id"]) for snake in snakes.values()],
        official_game={key: value for key, value in game.items() if key != RECORDING_KEY},
        official_snakes=[{key: snake[key] for key in _KEPT_OF_A_SNAKE if key in snake} for snake in snakes.values()],
    )
    ids, rules, frames = list(snakes), rules_of(header), list[Frame]()
    scores, causes = [0] * len(ids), dict[int, str]()
    for index, request in enumerate(requests):
        state = _state_of(request, ids) | ({"teams": rules["teams"]} if "teams" in rules else {})
        if frames:
            recorded = _recorded_move(turns[index - 1][1], turns[index][1], frames[-1].state, ids)
            deaths = explain_deaths(frames[-1].state, state, rules, recorded)
            causes |= {seat: death.cause for seat, death in deaths.items()}
            if deaths:
                state["deaths"] = [_shown(seat, death, frames[-1].state, rules) for seat, death in deaths.items()]
        state["causes"] = [None if snake else causes.get(seat, UNKNOWN) for seat, snake in enumerate(state["snakes"])]
        scores = [request["turn"] if snake else score for snake, score in zip(state["snakes"], scores, strict=True)]
        frames.append(Frame(state=state, scores=scores, causes=state["causes"]))
    return Replay(header, frames, is_whole)


def rules_of(header: Header) -> dict[str, Any]:
    """Returns the rules of a replay's game, as options."""
    if header.options.get("mix"):
        raise InputError("this replay does not say which rules of its `mix` it was played under; record it without one")
    if header.official_game is None:
        return {name: value for name, value in header.options.items() if name in Rules.model_fields}
    squads = [*map(api.squad_of, header.official_snakes or [{}] * len(header.players))]
    return api.options_of(_read((1, {"id": ""} | header.official_game), api.Game), squads)


def _read(line: tuple[int, Any], kind: Any) -> Any:
    try:
        return api.read(json.dumps(line[1]), kind)
    except InputError as error:
        raise InputError(f"line {line[0]}: {error}") from None


def _state_of(request: api.Request, ids: Sequence[str]) -> dict[str, Any]:
    board = request["board"]
    living = {snake["id"]: {"health": snake["health"], "body": api.points(snake["body"])} for snake in board["snakes"]}
    return {
        "width": board["width"],
        "height": board["height"],
        "turn": request["turn"],
        "food": api.points(board["food"]),
        "hazards": api.points(board.get("hazards")),
        "snakes": [*map(living.get, ids)],
    }


def _shown(seat: int, death: Death, before: State, rules: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a death as a frame holds it, with the snake's body after its last move if that move is known."""
    if death.move is None:
        return {"snake": seat, "by": death.by}
    body, move = before["snakes"][seat]["body"], MOVES.index(death.move)
    x, y = body[0][0] + int(STEP_X[move]), body[0][1] + int(STEP_Y[move])
    head = (x % before["width"], y % before["height"]) if "wrapped" in rules["ruleset"] else (x, y)
    return {"snake": seat, "by": death.by, "body": [head, *body[:-1]]}


def _recorded_move(line: Any, next_line: Any, state: State, ids: Sequence[str]) -> tuple[int, str | None] | None:
    """Returns the seat and the move of the snake whose server wrote this line, or None if no server did."""
    if not isinstance(line.get("answer"), dict) or line["you"]["id"] not in ids:
        return None
    seat, move = ids.index(line["you"]["id"]), line["answer"].get("move")
    # The engine ignores a late answer, and `/end` shows where the snake really went.
    with suppress(LookupError, TypeError):
        head = api.points(next_line["you"]["body"])[0]
        move = move_between(state["snakes"][seat]["body"][0], head, state) or move
    return seat, move if move in MOVES else None


def lines_of(replay: Replay) -> Iterator[dict[str, Any]]:
    """Yields the lines of a replay's log."""
    header = replay.header
    if header.drawn_by != ENV:
        raise InputError(f"this is a replay of {header.env}; only Battlesnake has an official log")
    rules = Rules.parse(rules_of(header))
    game, you = header.official_game or api.write_game(str(uuid.uuid4()), rules.model_dump()), None
    yield game
    for index in range(len(replay.frames)):
        with reading_frame(index):
            scene = Scene.of(replay.frames[index].state, header.players)
        snakes = [snake._asdict() if snake.body else None for snake in scene.snakes]
        board = api.write_board(
            scene._asdict() | {"snakes": snakes}, scene.width, scene.height, header.players, rules.teams
        )
        for snake, own in zip(board["snakes"], compress(header.official_snakes or (), snakes), strict=False):
            snake.update(own)
        you = board["snakes"][0] if board["snakes"] else you
        yield {"game": game, "turn": scene.turn, "board": board, "you": you}
    if replay.is_whole:
        yield result_line(board["snakes"], len(header.players))


def result_line(survivors: Sequence[Mapping[str, Any]], starters: int) -> dict[str, Any]:
    """Returns a log's last line, given the snakes left at the end and how many there were at the start."""
    sides = {api.squad_of(snake) or place for place, snake in enumerate(survivors)}
    winner = survivors[0] if len(sides) == 1 else {"id": ""}  # one snake stands for its squad
    is_draw = not winner["id"] and starters > 1  # a lone snake's death is neither a win nor a draw
    return {"winnerId": winner["id"], "winnerName": winner.get("name", ""), "isDraw": is_draw}

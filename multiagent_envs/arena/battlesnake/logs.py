"""The official Battlesnake CLI's game logs: the game, a request a turn, and the result, as JSON Lines."""

import json
import uuid
from collections.abc import Iterator, Sequence
from typing import Any

from games.battlesnake.state import MAX_SNAKES
from games.errors import InputError
from multiagent_envs.arena.battlesnake import api
from multiagent_envs.arena.replay import Frame, Header, Replay

ENV, ELIMINATED = "battlesnake-v0", "eliminated"  # a log tells no cause


def replay_of(lines: Sequence[tuple[int, Any]]) -> Replay:
    """From each line's number and value."""
    names: dict[str, str] = {}
    requests, is_whole = [], "isDraw" in lines[-1][1]
    for number, value in lines[1 : len(lines) - is_whole]:
        try:
            requests.append(api.read(json.dumps(value)))
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
        names |= {
            snake["id"]: snake.get("name", snake["id"])
            for snake in requests[-1]["board"]["snakes"]
            if snake["id"] not in names
        }
    if not 0 < len(names) <= MAX_SNAKES:
        raise InputError(f"it has {len(names)} snakes; a game has 1 to {MAX_SNAKES}")
    frames, scores, lengths = [], dict.fromkeys(names, 0), dict.fromkeys(names, 0)
    for request in requests:
        board = request["board"]
        living = {
            snake["id"]: {"health": snake["health"], "body": api.points(snake["body"])} for snake in board["snakes"]
        }
        scores |= dict.fromkeys(living, request["turn"])
        lengths |= {name: len(snake["body"]) for name, snake in living.items()}
        causes = [None if name in living else ELIMINATED for name in names]
        state = {
            "turn": request["turn"],
            "food": api.points(board["food"]),
            "hazards": api.points(board.get("hazards")),
            "snakes": [*map(living.get, names)],
        }
        snapshot = {"width": board["width"], "height": board["height"], **state, "causes": causes}
        frames.append(Frame(state=snapshot, scores=list(scores.values()), causes=causes))
    return Replay(
        Header(env=ENV, drawn_by=ENV, players=list(names.values()), official_game=lines[0][1]), frames, is_whole
    )


def lines_of(replay: Replay) -> Iterator[dict[str, Any]]:
    header = replay.header
    if header.drawn_by != ENV:
        raise InputError(f"this is a replay of {header.env}; only Battlesnake has an official log")
    game, you = header.official_game or api.write_game(str(uuid.uuid4()), header.options), None
    yield game
    for frame in replay.frames:
        board = api.write_board(frame.state, frame.state["width"], frame.state["height"], header.players)
        you = board["snakes"][0] if board["snakes"] else you
        yield {"game": game, "turn": frame.state["turn"], "board": board, "you": you}
    if replay.is_whole:
        winner = board["snakes"][0] if len(board["snakes"]) == 1 else {"id": "", "name": ""}
        yield {"winnerId": winner["id"], "winnerName": winner["name"], "isDraw": not winner["id"]}

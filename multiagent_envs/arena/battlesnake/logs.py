"""The official Battlesnake CLI's game logs: the game, a request for each turn, and the result, as JSON Lines."""

import json
import uuid
from collections.abc import Iterator, Sequence
from typing import Any

from games.battlesnake.config import Rules
from games.battlesnake.scene import Scene
from games.battlesnake.state import MAX_SNAKES
from games.errors import InputError
from multiagent_envs.arena.battlesnake import api
from multiagent_envs.arena.replay_format import Frame, Header, Replay, reading_frame

ENV, ELIMINATED = "battlesnake-v0", "eliminated"  # a log does not give the cause of a death


def replay_of(lines: Sequence[tuple[int, Any]]) -> Replay:
    """Builds a replay from a log's lines, each given as its number and its value."""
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
    frames, scores = [], dict.fromkeys(names, 0)
    for request in requests:
        board = request["board"]
        living = {
            snake["id"]: {"health": snake["health"], "body": api.points(snake["body"])} for snake in board["snakes"]
        }
        scores |= dict.fromkeys(living, request["turn"])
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
    """Yields the lines of a replay's log."""
    header = replay.header
    if header.drawn_by != ENV:
        raise InputError(f"this is a replay of {header.env}; only Battlesnake has an official log")
    rules = Rules.parse({name: value for name, value in header.options.items() if name in Rules.model_fields})
    game, you = header.official_game or api.write_game(str(uuid.uuid4()), rules.model_dump()), None
    yield game
    for index in range(len(replay.frames)):
        with reading_frame(index):
            scene = Scene.of(replay.frames[index].state, header.players)
        snakes = [snake._asdict() if snake.body else None for snake in scene.snakes]
        board = api.write_board(scene._asdict() | {"snakes": snakes}, scene.width, scene.height, header.players)
        you = board["snakes"][0] if board["snakes"] else you
        yield {"game": game, "turn": scene.turn, "board": board, "you": you}
    if replay.is_whole:
        winner = board["snakes"][0] if len(board["snakes"]) == 1 else {"id": "", "name": ""}
        is_draw = not winner["id"] and len(header.players) > 1  # a lone snake's death is neither a win nor a draw
        yield {"winnerId": winner["id"], "winnerName": winner["name"], "isDraw": is_draw}

"""The time that `serve` takes to answer: `python benchmarks/serving.py`. Every game asks at the same moment."""

import json
import selectors
import socket
import subprocess
import sys
import time
from typing import Any

import numpy as np

import multiagent_envs as mae
from multiagent_envs.arena.battlesnake import api

CASES = (
    ("baseline --no-search", 50),
    ("baseline --no-search", 1),
    ("baseline+search:20", 4),
    ("baseline+search:200", 4),
)


def requests_by_turn(games: int, turns: int) -> list[list[bytes]]:
    batch = mae.make_batch("battlesnake-v0", games, 0)
    player, rows, script = mae.make_player("territory", batch, 0), batch.reset()["snake"].decisions, []
    for _ in range(turns):
        script.append([_request(batch, game) for game in range(games)])
        rows = batch.step({"snake": player.act(rows)})["snake"].decisions
    return script


def _request(batch: Any, game: int) -> bytes:
    state = batch.state(game)
    board = api.write_board(state, 11, 11, [""] * 4)
    about = {"game": api.write_game(str(game), batch.options.saved()), "turn": state["turn"]}
    body = json.dumps({**about, "board": board, "you": board["snakes"][0]})
    return f"POST /move HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()


def milliseconds(port: int, script: list[list[bytes]]) -> list[float]:
    """On bare sockets, since an HTTP client library would take longer than the server."""
    times, answers = [], selectors.DefaultSelector()
    connections = [socket.create_connection(("127.0.0.1", port)) for _ in script[0]]
    for connection in connections:
        answers.register(connection, selectors.EVENT_READ)
    for requests in script:
        asked = {}
        for connection, request in zip(connections, requests, strict=True):
            asked[connection.fileno()] = time.perf_counter(), connection
            connection.sendall(request)
        while asked:
            for key, _ in answers.select():
                start, connection = asked[key.fd]
                answer = connection.recv(4096)
                assert b'"error"' not in answer, answer
                if b'"move"' in answer:
                    times.append(1000 * (time.perf_counter() - start))
                    del asked[key.fd]
    return times


def main() -> None:
    print("| Player | Games | First | Median | 99th percentile | Longest |\n|---|---|---|---|---|---|")
    for player, games in CASES:
        script = requests_by_turn(games, 40 if player.endswith("200") else 200)
        command = [sys.executable, "-m", "multiagent_envs", "serve", *player.split(), "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                port = int(next(iter(server.stdout or ())).rpartition(":")[2])
                time.sleep(1)  # the address is printed just before the server starts to answer
                times = milliseconds(port, script)
            finally:
                server.terminate()
        figures = " | ".join(f"{value:.1f}" for value in (times[0], *np.percentile(times, [50, 99, 100])))
        print(f"| `{player}` | {games} | {figures} |")


if __name__ == "__main__":
    main()

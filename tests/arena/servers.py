"""Servers on loopback for the tests: in a thread, or as the command in a process."""

import json
import re
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from multiagent_envs.arena.battlesnake import api
from multiagent_envs.arena.serving import Listener


@contextmanager
def serving(app):
    listener = Listener("127.0.0.1", 0)
    thread = threading.Thread(target=listener.run, args=[app])
    thread.start()
    try:
        yield listener.url
    finally:
        while thread.is_alive():
            listener.stop()
            thread.join(0.05)


@contextmanager
def command(*arguments, urls=1):
    """Yields the process, and the URLs that it prints."""
    line = [sys.executable, "-m", "multiagent_envs", *map(str, arguments)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            printed = (found[0] for line in process.stdout if (found := re.search(r"http://127\S+", line)))
            yield process, [next(printed) for _ in range(urls)]
        finally:
            process.kill()


@contextmanager
def mock_snake(answer):
    """`answer(request)` gives the body of a move. Yields the URL, and the requests by path as they come."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.reply('{"apiversion": "1"}')

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            seen.append((self.path, request, time.monotonic()))
            self.reply(answer(request) if self.path == "/move" else "")

        def reply(self, body):
            self.send_response(500 if body is None else 200)
            self.end_headers()
            self.wfile.write((body or "").encode())

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 256

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", seen
        finally:
            server.shutdown()


def request_for(batch, game, seat, game_id=None):
    state, options = batch.state(game), batch.options.saved()
    board = api.write_board(state, options["width"], options["height"], ["a snake"] * batch.num_seats)
    you = api.write_snake(seat, "a snake", state["snakes"][seat])
    return {
        "game": api.write_game(game_id or f"game-{game}", options),
        "turn": state["turn"],
        "board": board,
        "you": you,
    }

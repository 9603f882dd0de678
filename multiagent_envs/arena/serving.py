"""Running an application on a port."""

import socket
from typing import Any

import uvicorn

from games.errors import InputError

MAX_MESSAGE_BYTES = 1 << 20


class Listener:
    """A socket that is bound at once, so that its address can be printed before the server runs."""

    def __init__(self, host: str, port: int) -> None:
        try:
            self._socket = socket.create_server(
                (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
            )
        except (OSError, OverflowError) as error:
            raise InputError(f"cannot listen on {host} port {port}: {error}") from None
        # Connections inherit this. Without it or uvloop, each reply's body waits 40 ms for a delayed ACK.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self._socket.getsockname()[1]}"
        self._server: uvicorn.Server | None = None

    def run(self, app: Any) -> None:
        """Serves until Ctrl-C or `stop`."""
        quiet: dict[str, Any] = {
            "log_level": "warning",
            "access_log": False,
            "proxy_headers": False,
            "timeout_graceful_shutdown": 2,
        }
        self._server = uvicorn.Server(uvicorn.Config(app, ws_max_size=MAX_MESSAGE_BYTES, **quiet))
        self._server.run([self._socket])

    def stop(self) -> None:
        if self._server:
            self._server.should_exit = True

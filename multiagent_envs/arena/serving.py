"""Running an application on a port."""

import socket
from ipaddress import ip_address
from typing import Any

import ifaddr
import uvicorn

from games.errors import InputError

MAX_MESSAGE_BYTES = 1 << 20


class Listener:
    """A socket that is bound at once, so that its address can be printed before the server runs.

    If it listens on every address, `url` has the first that other devices can open, and `other_urls` have the rest.
    """

    def __init__(self, host: str, port: int) -> None:
        try:
            self._socket = socket.create_server(
                (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
            )
        except (OSError, OverflowError) as error:
            raise InputError(f"cannot listen on {host} port {port}: {error}") from None
        # Connections inherit this. Without it or uvloop, each reply's body waits 40 ms for a delayed ACK.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        address, port = self._socket.getsockname()[:2]
        hosts = own_addresses(ip_address(address).version) if ip_address(address).is_unspecified else [host]
        self.url, *self.other_urls = (f"http://{f'[{each}]' if ':' in each else each}:{port}" for each in hosts)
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

    @property
    def is_stopping(self) -> bool:
        return self._server is not None and self._server.should_exit


def own_addresses(version: int) -> list[str]:
    """Returns the addresses at which other devices may reach this machine, or its loopback address if it has none."""
    found = (
        ip_address(ip.ip if isinstance(ip.ip, str) else ip.ip[0])
        for adapter in ifaddr.get_adapters()
        for ip in adapter.ips
    )
    usable = [str(each) for each in found if each.version == version and not (each.is_loopback or each.is_link_local)]
    return usable or ["127.0.0.1" if version == 4 else "::1"]

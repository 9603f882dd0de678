"""A seat at a hosted match, as a Gymnasium environment."""

import json
import re
import time
from contextlib import ExitStack, suppress
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from websockets.exceptions import ConnectionClosed, InvalidHandshake, InvalidURI
from websockets.sync.client import connect

from games.errors import InputError
from multiagent_envs.arena.hosting.wire import VERSION, read_space, read_value, write_value

MAX_MESSAGE_BYTES = 64 << 20


class RemoteEnv(gymnasium.Env[Any, Any]):
    """A Gymnasium environment that plays one seat of a match hosted by `multiagent-envs play`.

    `url` is the one that `play` printed for the seat. Connecting is tried again for up to `patience` seconds.
    If the connection is lost, `step` gives the last observation again, truncated, with `reason` in the info.
    """

    def __init__(self, url: str, patience: float = 10) -> None:
        self._open = ExitStack()
        self._socket = self._open.enter_context(_connect(re.sub("^http", "ws", url), patience))
        hello = self._call(None, "hello")
        if hello["version"] != VERSION:
            raise InputError(f"the host speaks version {hello['version']} of the protocol, and this release {VERSION}")
        self.observation_space = read_space(hello["observation_space"])
        self.action_space = read_space(hello["action_space"])
        self.seat, self._latest = hello["seat"], dict[str, Any]()

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        """Returns when every guest is ready, and this seat's turn has come. The first guest's seed counts."""
        super().reset(seed=seed)
        while True:
            self._latest = self._call({"type": "reset", "seed": seed}, "observation")
            # The game may have ended before this seat's first turn.
            if not (self._latest["terminated"] or self._latest["truncated"]):
                return self._observation(), self._latest["info"]

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._latest or self._latest["terminated"] or self._latest["truncated"]:
            raise InputError("the episode is over, or has not begun; call reset()")
        try:
            self._latest = self._call({"type": "action", "action": write_value(action)}, "observation")
        except ConnectionError as error:
            self._latest |= {"reward": 0.0, "truncated": True, "info": {"reason": str(error)}}
        return (
            self._observation(),
            self._latest["reward"],
            self._latest["terminated"],
            self._latest["truncated"],
            self._latest["info"],
        )

    def action_masks(self) -> NDArray[np.bool_]:
        return np.array(self._latest["action_mask"], bool)

    def status(self) -> dict[str, Any]:
        """Returns who is connected, the current step and the results so far."""
        return self._call({"type": "status"}, "status")

    def close(self) -> None:
        with suppress(ConnectionClosed):
            self._socket.send(json.dumps({"type": "close"}))
        self._open.close()

    def _observation(self) -> Any:
        return read_value(self.observation_space, self._latest["obs"])

    def _call(self, message: Any, wanted: str) -> dict[str, Any]:
        try:
            if message:
                self._socket.send(json.dumps(message))
            while (answer := json.loads(self._socket.recv()))["type"] != wanted:
                if answer["type"] == "error":
                    raise InputError(answer["error"])
        except ConnectionClosed as error:
            raise ConnectionError(
                error.rcvd.reason if error.rcvd and error.rcvd.reason else "the connection to the host was lost"
            ) from None
        return answer


def _connect(url: str, patience: float) -> Any:
    deadline = time.monotonic() + patience
    is_local = re.match(r"wss?://(localhost|127\.0\.0\.1|\[::1\])[:/]", url)
    while True:
        try:
            return connect(
                url,
                open_timeout=max(patience, 1),
                max_size=MAX_MESSAGE_BYTES,
                compression=None,
                proxy=None if is_local else True,
            )
        except (InvalidURI, InvalidHandshake) as error:
            raise InputError(f"{url} is not a seat at a hosted match: {error}") from None
        except OSError as error:
            if time.monotonic() > deadline:
                raise ConnectionError(f"no host answered in {patience:g} s: {error}") from None
            time.sleep(0.2)

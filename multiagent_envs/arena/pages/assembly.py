"""Putting a page together, as one file that needs no other."""

import base64
import zlib
from importlib.resources import files


def build_page(name: str, data: bytes = b"") -> str:
    """Returns the page `name` with its style and scripts inside.

    `data` is JSON. It is compressed and written as base 64, so no text in it can be taken for markup.
    """
    script = _read("board.js") + _read(f"{name}.js")
    page = _read(f"{name}.html").replace("/*STYLE*/", _read("style.css")).replace("/*SCRIPT*/", script)
    return page.replace("/*DATA*/", base64.b64encode(zlib.compress(data)).decode())


def front_page() -> str:
    """Returns what a host shows at any address that is not a seat's."""
    return _read("front.html").replace("/*STYLE*/", _read("style.css"))


def _read(name: str) -> str:
    return (files(__package__) / name).read_text("utf-8")

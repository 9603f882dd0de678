"""How a served snake appears on the board."""

import re

from pydantic import Field, field_validator

from games.errors import InputError
from games.options import Options


class Looks(Options):
    author: str = Field("", max_length=256, description="Your Battlesnake user name.")
    color: str = Field("#40dd98", description="Six hexadecimal digits, with or without `#`.")
    head: str = Field("default", min_length=1, max_length=256, description="The name of a head that you have unlocked.")
    tail: str = Field("default", min_length=1, max_length=256, description="The name of a tail that you have unlocked.")

    @field_validator("color")
    @classmethod
    def _as_hex_code(cls, color: str) -> str:
        if not (found := re.fullmatch(r"#?([0-9a-fA-F]{6})", color.strip())):
            raise InputError(f"{color!r} is not a colour; give six hexadecimal digits, such as ff8800")
        return f"#{found[1]}"

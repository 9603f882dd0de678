"""Sets held as bits."""

from games.compiler.compiling import helper


@helper
def is_in(members: int, member: int) -> bool:
    return (members >> member) & 1 != 0

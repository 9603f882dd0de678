"""BombeRLe's optional packages, as it gives them on a machine that has neither."""

from typing import Any
from unittest.mock import MagicMock

pygame = MagicMock(name="pygame")
LOADED_PYGAME = False


def tqdm(iterable: Any, *args: Any, **options: Any) -> Any:
    return iterable

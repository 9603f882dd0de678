"""Building an algorithm without RLlib's warnings about its own use of its own interfaces."""

import logging
import warnings
from typing import Any


def _is_relevant(record: logging.LogRecord) -> bool:
    return not any(text in record.getMessage() for text in ("on the new API stack", "RLModuleConfig object"))


def build_quietly(config: Any) -> Any:
    handlers = [*logging.getLogger("ray").handlers, *logging.getLogger("ray.rllib").handlers]
    for handler in handlers:
        handler.addFilter(_is_relevant)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*Overriding environment rllib")
            return config.build_algo()
    finally:
        for handler in handlers:
            handler.removeFilter(_is_relevant)

"""The settings that do not affect play. The host adds the rules of the match."""

import logging
from pathlib import Path

GRID_SIZE, WIDTH, HEIGHT = 30, 1000, 600
GRID_OFFSET = [45, 45]
ASSET_DIR = Path("assets").absolute()
AGENT_COLORS = ["blue", "green", "yellow", "pink"]
INPUT_MAP: dict[int, str] = {}  # there is no keyboard
LOG_GAME = LOG_AGENT_WRAPPER = logging.INFO
LOG_AGENT_CODE = logging.DEBUG
LOG_MAX_FILE_SIZE = 100 << 20

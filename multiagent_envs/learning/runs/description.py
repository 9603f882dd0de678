"""`run.json`: the game, options and settings that a run was started with."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from games.errors import InputError
from games.options import Checked
from multiagent_envs.files import file_to_resume_from, replacing

FORMAT_VERSION = 1
_FILE = "run.json"


class Description(Checked):
    format_version: int
    env: str
    options: dict[str, Any]
    settings: dict[str, Any]


def is_run_folder(folder: Path) -> bool:
    return (folder / _FILE).is_file()


def read_description(folder: Path | None) -> Description:
    file = file_to_resume_from(folder, _FILE)
    try:
        description = Description.parse(json.loads(file.read_bytes()))
    except ValueError as error:
        raise InputError(f"{file} is damaged: {error}") from None
    if (version := description.format_version) != FORMAT_VERSION:
        raise InputError(f"{folder} has format version {version}, and this release reads {FORMAT_VERSION}; upgrade it")
    return description


def write_description(folder: Path, description: Mapping[str, Any]) -> None:
    with replacing(folder / _FILE) as draft:
        draft.write_text(json.dumps({"format_version": FORMAT_VERSION, **description}, indent=2))

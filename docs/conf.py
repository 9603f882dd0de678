"""Sphinx's settings for the site that `make docs` builds."""

import re
from pathlib import Path
from typing import Any

import multiagent_envs

project, release = "multiagent-envs", multiagent_envs.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx.ext.viewcode"]
exclude_patterns = ["_build"]
html_theme, html_title, html_show_copyright = "furo", project, False
myst_heading_anchors = 4
highlight_language = "none"
autodoc_default_options = {"members": True, "member-order": "bysource"}
autodoc_preserve_defaults, autodoc_inherit_docstrings = True, False
python_maximum_signature_line_length = 90
toc_object_entries_show_parents = "hide"


def _from_markdown(app: Any, kind: str, name: str, value: Any, options: Any, lines: list[str]) -> None:
    """Our docstrings mark code with single backticks, as Markdown does, and autodoc reads reStructuredText."""
    lines[:] = re.sub(r"(?<![`:])`([^`]+)`(?!`)", r"\\ ``\1``\\ ", "\n".join(lines)).split("\n")


def _with_root_links(app: Any, path: Path, parent: str, text: list[str]) -> None:
    """A file from the repository's root is included in a page here, so its links lose their `docs/`."""
    text[0] = text[0].replace("](docs/", "](")


def _is_noise(app: Any, kind: str, name: str, value: Any, skip: bool, options: Any) -> bool:
    """A named tuple's fields are in its signature already, and pydantic's settings are of no use to a reader."""
    return skip or name == "model_config" or str(value.__doc__).startswith("Alias for field")


def _signature(app: Any, kind: str, name: str, value: Any, options: Any, signature: str, returns: str) -> Any:
    """`make` and its like are classes, which would be shown as returning None."""
    return (signature, None) if isinstance(value, type) else None


def setup(app: Any) -> None:
    app.connect("autodoc-process-docstring", _from_markdown)
    app.connect("autodoc-skip-member", _is_noise)
    app.connect("autodoc-process-signature", _signature)
    app.connect("include-read", _with_root_links)

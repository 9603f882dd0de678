"""Battlesnake, by the official engine's rules."""

from games.battlesnake.game import Game

__all__ = ["Game"]

"""Bomberman, by BombeRLe's rules."""

from games.bomberman.game import Game

__all__ = ["Game"]

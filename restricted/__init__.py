"""Restricted games, and the solvers that are built on them."""

from restricted.converter import RestrictedToBaseGameActionSpaceConverter
from restricted.game import RestrictedGame
from restricted.masked import MaskedRestrictedGame
from restricted.mixture import Mixture
from restricted.solving import solve

__all__ = ["MaskedRestrictedGame", "Mixture", "RestrictedGame", "RestrictedToBaseGameActionSpaceConverter", "solve"]

"""Statistics from a species' counts of events."""

from typing import Any

from games.hunter_prey.state import Event, Total


def summarise(totals: Any, games: int) -> dict[str, float]:
    """Births and meals are for each game, and the rates for each step that an animal took."""
    deaths = totals[Event.EATEN] + totals[Event.STARVED] + totals[Event.AGED_OUT]
    steps = totals[Event.SURVIVED] + deaths
    figures = {"lifespan": totals[Total.YEARS_OF_THE_DEAD] / deaths} if deaths else {}
    figures |= {"births": totals[Event.REPRODUCED] / games, "meals": totals[Event.ATE] / games}
    figures |= {"meals_a_step": totals[Event.ATE] / max(steps, 1), "eaten_a_step": totals[Event.EATEN] / max(steps, 1)}
    figures |= {"refused_births": totals[Total.REFUSED_BIRTHS] / games}
    return {name: float(figure) for name, figure in figures.items()}

"""Options over two other games: with views of their own, and with births, waiting and a role that passes through."""

import pond  # noqa: F401  (registers "pond-v0")

import multiagent_envs as mae


class SnakeOptions(mae.Hierarchy):
    base = "battlesnake-v0"
    choices = (
        mae.Option("eat", lambda rows: rows.info["health"] == 100, view={"observation": "centred-planes", "window": 5}),
        mae.Option("roam", lambda rows: rows.info["turn"] % 5 == 0, offered=lambda rows: rows.info["health"] > 95),
    )
    option_steps = 7


class PondOptions(mae.Hierarchy):
    base, role = "pond-v0", "frog"
    choices = (
        mae.Option("guess", lambda rows: rows.reward > 0),
        mae.Option("idle", lambda rows: rows.reward < 0, banned=[0]),
    )
    option_steps = 3


mae.register("snake-options-v0", SnakeOptions)
mae.register("pond-options-v0", PondOptions)

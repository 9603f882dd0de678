"""Agents import `Agent` for their type hints. To make one, an agent must lie in a BombeRLe checkout."""


class Agent:
    def __init__(self, *args: object, **options: object) -> None:
        raise RuntimeError("an Agent needs BombeRLe itself; put the agent in a checkout's agent_code")

"""Agents import these classes for their type hints. To make one, an agent must lie in a BombeRLe checkout."""


class GenericWorld:
    def __init__(self, *args: object, **options: object) -> None:
        raise RuntimeError("a world needs BombeRLe itself; put the agent in a checkout's agent_code")


class BombeRLeWorld(GenericWorld):
    pass

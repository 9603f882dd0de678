"""The suite's own environments, and the settings that `train` starts each from."""

from functools import partial

from multiagent_envs.core.registry import register
from multiagent_envs.players.baselines import seat_baseline

register(
    "battlesnake-v0",
    "multiagent_envs.envs.battlesnake.batch:Battlesnake",
    summary="Battlesnake by the official rules, 1 to 16 snakes",
    bots={
        name: f"multiagent_envs.envs.battlesnake.bots:{name}_bot"
        for name in ("random", "safe_random", "territory", "eater", "spacer", "attacker")
    }
    | {"baseline": partial(seat_baseline, "snakes")},
    yardstick="safe_random",
    # Ratings are from games between neighbours on the ladder. Changing one would change the scale of every curve.
    ladder={"safe_random": 0, "eater": 320, "territory": 1150},
    finders=[f"multiagent_envs.arena.finders:find_{kind}" for kind in ("search", "url", "mxnet_snake")],
    image_training={"observation": "outlook", "window": 5},
    training={
        "observation": "features",
        # Without a taste for food, self-play settles on short snakes that lose every meeting of heads.
        "rewards": {"won": 1, "died": -1, "ate_food": 0.03},
        "hidden": [64, 64],
        "num_games": 512,
        "minibatch_size": 2048,
        "optimizer": "muon",
        "gamma": 0.995,
        "gae_lambda": 0.8,
        "lr": 3e-3,
        "value_weight": 3,
        "entropy": 0.003,
    },
)

_BOMBERMAN_TRAINING = {
    "window": 5,
    "mask": "escapable",
    "rewards": {"crate_destroyed": 0.1, "got_killed": -2},
    "minutes": 2,
    "hidden": [64, 64],
    "num_games": 512,
    "minibatch_size": 2048,
    "optimizer": "muon",
    "gamma": 0.95,
    "gae_lambda": 0.8,
    "lr": 3e-3,
    "curriculum": [
        {"scenario": "loot-crate", "opponents": {"self": 1, "peaceful": 1}},
        {"scenario": "classic", "opponents": {"self": 1, "peaceful": 1}},
        {"opponents": {"self": 2, "peaceful": 1, "coin_collector": 1}},
        {"opponents": {"self": 3, "peaceful": 1, "coin_collector": 1, "tactician": 1}},
    ],
}
register(
    "bomberman-v0",
    "multiagent_envs.envs.bomberman.batch:Bomberman",
    summary="Bomberman by BombeRLe's rules, 1 to 4 agents",
    bots={
        name: f"multiagent_envs.envs.bomberman.batch:{name}_bot"
        for name in ("random", "peaceful", "coin_collector", "tactician")
    }
    | {"baseline": partial(seat_baseline, "bomberman")},
    yardstick="peaceful",
    # `peaceful` is never ahead of `coin_collector`, so the width of that gap is a convention.
    ladder={"peaceful": 0, "coin_collector": 800, "tactician": 880},
    training=_BOMBERMAN_TRAINING,
    finders=[
        "multiagent_envs.arena.bomberman_search:find_search",
        "multiagent_envs.arena.bomberle.player:find_agent_folder",
    ],
)
# A timeout costs nothing here, so that a low agent has a reason to stay alive. `kill` is not paid for coins or crates:
# it would learn the whole game, and the high agent would never pick another option.
_FOR_POINTS = {"success": 0.3, "timeout": 0, "death": 0, "step": 0, "game": 1}
_FOR_KILLS = {"success": 7, "timeout": 0, "death": -2, "step": 0}
register(
    "bomberman-options-v0",
    "multiagent_envs.envs.bomberman.hierarchy:BombermanHierarchy",
    summary="Bomberman, where a high agent picks an option and a low agent plays it",
    bots={"baseline": partial(seat_baseline, "bomberman-options")},
    yardstick="peaceful",
    training=_BOMBERMAN_TRAINING
    | {"low_rewards": {"collect": _FOR_POINTS, "destroy": _FOR_POINTS, "kill": _FOR_KILLS}},
)

_POPULATION_TRAINING = {
    "minutes": 1,
    # Few games, so that a short run plays several whole episodes of each.
    "num_games": 8,
    "evaluation_games": 2,
    "hidden": [64, 64],
    "squash": True,
    "minibatch_size": 2048,
    "optimizer": "muon",
    "gamma": 0.95,
    "gae_lambda": 0.8,
    "lr": 3e-3,
    "opponents": {"self": 2, "scripted": 1, "random": 1},
}
# Without the mask, hunters that are paid for births breed at once, eat the prey out, and starve.
_LATE_BIRTHS = {"mask": "mature", "rewards": {"ate": 1, "eaten": -1, "hunter_reproduced": 3}}
# Paid for births alone, prey learn to flee long before hunters learn to hunt, and the hunters starve.
_FOOD_AND_BIRTHS = {"rewards": {"ate": 1, "reproduced": 3}}
for _name, _class, _summary, _training in (
    ("hunter-prey-v0", "HunterPrey", "Hunters and prey that eat, breed and die", _LATE_BIRTHS),
    ("hunters-v0", "Hunters", "The same, with scripted prey", _LATE_BIRTHS | {"num_games": 32}),
    ("ecosystem-v0", "Ecosystem", "The same, with grass, prey energy and windows", _FOOD_AND_BIRTHS),
):
    register(
        _name,
        f"multiagent_envs.envs.hunter_prey.batch:{_class}",
        summary=_summary,
        bots={
            "scripted": "multiagent_envs.envs.hunter_prey.batch:ScriptedBot",
            "baseline": partial(seat_baseline, "ecosystem" if _name == "ecosystem-v0" else "hunter-prey"),
        },
        yardstick="scripted",
        headlines={"hunter": "meals_a_step", "prey": "eaten_a_step"},
        training=_POPULATION_TRAINING | _training,
    )

for _name, _class, _summary in (
    ("kuhn-v0", "Kuhn", "Kuhn poker"),
    ("leduc-v0", "Leduc", "Leduc poker, with cloned actions if you wish"),
    ("oshi-zumo-v0", "OshiZumo", "A pushing match decided by sealed bids"),
    ("loss-game-v0", "LossGame", "Two players pull one point up and down a function"),
):
    _briefly = {"minutes": 1, "num_games": 2048, "hidden": [64, 64], "gamma": 1, "evaluation_games": 2000}
    _bots = {"random": "multiagent_envs.envs.zero_sum:random_bot"}
    register(_name, f"multiagent_envs.envs.zero_sum:{_class}", _bots, summary=_summary, training=_briefly)

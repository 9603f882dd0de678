"""Other projects' games, under the same random play as ours. Each is imported only when its driver starts."""

import random

import numpy as np

from multiagent_envs.cli.bench.timing import Driver, calls, clock

LEDUC = "leduc_poker"


def hisss_steps() -> Driver:
    import hisss

    game, rng = hisss.BattleSnakeGame(hisss.standard_config()), random.Random(0)
    while True:
        actions, start = rng.choice(game.available_joint_actions()), clock()
        if game.step(actions)[1]:
            game.reset()
        game.get_obs()
        yield clock() - start, 1


def magent_arrays() -> Driver:
    from magent2.environments import tiger_deer_v4

    env, rng = tiger_deer_v4.parallel_env(), np.random.default_rng(0)
    env.reset()
    while True:
        engine = env.env
        sizes = [(engine.get_action_space(group)[0], engine.get_num(group)) for group in env.handles]
        actions = [rng.integers(choices, size=count, dtype=np.int32) for choices, count in sizes]
        start = clock()
        for group, chosen in zip(env.handles, actions, strict=True):
            engine.get_observation(group)
            engine.set_action(group, chosen)
        is_over = engine.step()
        for group in env.handles:
            engine.get_reward(group)
        engine.clear_dead()
        yield clock() - start, sum(map(len, actions))
        if is_over:
            env.reset()  # not timed: its reset builds dicts


def openspiel_steps() -> Driver:
    from open_spiel.python import rl_environment

    env, rng = rl_environment.Environment(LEDUC), random.Random(0)
    step = env.reset()
    while True:
        action, start = rng.choice(step.observations["legal_actions"][step.current_player()]), clock()
        step = env.step([action])
        step = env.reset() if step.last() else step
        yield clock() - start, 1


def openspiel_cfr() -> Driver:
    import pyspiel

    yield from calls(pyspiel.CFRPlusSolver(pyspiel.load_game(LEDUC)).evaluate_and_update_policy)


def openspiel_exploitability() -> Driver:
    import pyspiel

    game = pyspiel.load_game(LEDUC)
    policy = pyspiel.UniformRandomPolicy(game)
    yield from calls(lambda: pyspiel.exploitability(game, policy))

"""Observations and rewards as a user writes them, each both in NumPy and compiled."""

import numpy as np
from gymnasium import spaces

from games.battlesnake.state import cell_at, has_food
from games.compiler.bits import is_in
from multiagent_envs import register_observation, register_reward

SNAKES, BOMBS, HUNT = "battlesnake-v0", "bomberman-v0", "hunter-prey-v0"
PAIR = spaces.Box(-1000, 1000, (2,))


def food(state):
    return state.food[:, None]


def draw_food(game, snake, planes):
    for y in range(game.height):
        for x in range(game.width):
            planes[0, y, x] = 255 * has_food(game, cell_at(x, y))


def crates(state):
    return state.crates[:, None]


def draw_crates(game, agent, planes):
    for y in range(game.size):
        for x in range(game.size):
            planes[0, y, x] = 255 * is_in(game.crates[y], x)


def lead(state):
    return state.own(state.length) - np.where(state.rivals, state.length, 0).max(axis=1)


def longest_rival(game, snake):
    longest = 0
    for rival in range(game.num_snakes):
        if rival != snake and is_in(game.living, rival):
            longest = max(longest, game.length[rival])
    return longest


def compiled_lead(game, snake):
    return game.length[snake] - longest_rival(game, snake)


def vitals(state):
    return np.stack([state.own(state.health), lead(state)], axis=1)


def fill_vitals(game, snake, out):
    out[0], out[1] = game.health[snake], compiled_lead(game, snake)


def place(state):
    return np.stack([state.own(state.x), state.own(state.y)], axis=1)


def fill_place(game, agent, out):
    out[0], out[1] = game.x[agent], game.y[agent]


def crowd(state):
    return np.stack([state.x, ((state.prey.x[state.game] < state.x[:, None]) & state.prey.alive[state.game]).sum(1)], 1)


def fill_crowd(world, animal, out):
    out[0] = animal.x
    for prey in world.prey:
        out[1] += prey.x < animal.x


def age_and_prey(state):
    return state.age + 1000 * state.num_prey


def compiled_age_and_prey(world, animal):
    return animal.age + 1000 * len(world.prey)


def both(register, env, name, numpy, compiled, **details):
    register(env, f"numpy-{name}", numpy, **details)
    register(env, f"compiled-{name}", compiled, compiled=True, **details)


for base in ("planes", "padded-planes", "centred-planes", "outlook"):
    both(register_observation, SNAKES, base, food, draw_food, extends=base, planes=1)
both(register_observation, SNAKES, "vitals", vitals, fill_vitals, space=PAIR)
both(register_observation, SNAKES, "frames", vitals, fill_vitals, extends="flat-51s", space=PAIR)
both(register_reward, SNAKES, "lead", lead, compiled_lead)
both(register_observation, BOMBS, "crates", crates, draw_crates, extends="planes", planes=1)
both(register_observation, BOMBS, "place", place, fill_place, space=PAIR)
both(register_observation, HUNT, "crowd", crowd, fill_crowd, extends="standard", space=PAIR)
both(register_observation, HUNT, "alone", crowd, fill_crowd, space=lambda options: PAIR)
both(register_reward, HUNT, "age", age_and_prey, compiled_age_and_prey)
register_reward(BOMBS, "standing", lambda state: state.rivals.sum(axis=1))

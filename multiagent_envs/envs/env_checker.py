"""What the batch protocol promises, as checks that any environment can be put through."""

import copy
import pickle
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from games.errors import InputError
from multiagent_envs.core.batch import Batch, Step
from multiagent_envs.core.registry import lookup, make_batch
from multiagent_envs.core.rows import Arrays, Rows, concatenate, leaves, map_arrays, take
from multiagent_envs.players.sampling import RandomPlayer

Make = Callable[..., Batch[Any]]  # of `num_games`, `seed` and the other settings of `make_batch`
Steps = Mapping[str, Step]
LONGEST_EPISODE = 20_000


class ContractError(AssertionError):
    """An environment broke a promise of the batch protocol."""


def check_env(env: str | Make, **options: Any) -> None:
    """Plays a game at random, and raises `ContractError` if it breaks a promise of the batch protocol.

    `env` is the game's name, or a function that makes its batch as `make_batch` does. `options` are the game's own.
    """
    make = partial(make_batch, lookup(env).name, **options) if isinstance(env, str) else partial(env, **options)
    for check in CHECKS:
        check(make)


def random_actions(batch: Batch[Any], steps: Steps, seed: int) -> dict[str, Arrays]:
    player = RandomPlayer(batch, seed)
    return {role: player.act(step.decisions) for role, step in steps.items()}


def play(batch: Batch[Any], count: int, steps: Steps | None = None) -> Iterator[Steps]:
    """Yields the opening, unless `steps` is given, and then `count` steps of seeded play."""
    if steps is None:
        yield (steps := batch.reset())
    for index in range(count):
        yield (steps := batch.step(random_actions(batch, steps, index)))


def contents(steps: Mapping[str, Any]) -> list[Any]:
    """Returns everything in a step, as a value to compare."""
    return [
        (rows.table.tolist(), [leaf.tobytes() for leaf in leaves(rows.obs)], np.asarray(rows.action_mask).tolist())
        for step in steps.values()
        for rows in step
    ]


def _require(holds: Any, promise: str) -> None:
    if not holds:
        raise ContractError(promise)


def _require_refusal(attempt: Callable[[], Any], what: str) -> None:
    try:
        attempt()
    except InputError:
        return
    raise ContractError(f"{what} must raise InputError")


def rows_fit_their_spaces(make: Make) -> None:
    batch = make(4, 0)
    for steps in play(batch, 60):
        _require(steps.keys() == batch.roles.keys(), "a step must have an entry for each role")
        for name, step in steps.items():
            _require(not step.decisions.truncated.any(), "only an ending may be truncated")
            for rows in step:
                _check_rows(batch, name, rows)


def _check_rows(batch: Batch[Any], name: str, rows: Rows) -> None:
    role, masks = batch.roles[name], rows.action_mask
    _require(rows.table.dtype == role.row_type, f"the table of role {name!r} must be of its row_type")
    _require(all(len(part) == len(rows) for part in leaves(rows.obs)), f"role {name!r} must have an observation a row")
    for row in range(0, len(rows), len(rows) // 50 + 1):
        seen = map_arrays(np.asarray, take(rows.obs, row))
        _require(role.observation_space.contains(seen), f"an observation of role {name!r} is outside its space")
    _require(
        (np.diff(rows.game) >= 0).all() and np.isin(rows.game, range(batch.num_games)).all(),
        "rows must be in order of game",
    )
    _require(((rows.seat >= 0) & (rows.seat < batch.num_seats)).all(), "a seat must be below num_seats")
    _require((rows.slot // role.slots == rows.game).all(), "a slot must be game * slots, plus a number below slots")
    _require(np.isfinite(rows.reward).all(), "rewards must be finite")
    _require((masks is None) == (role.mask_size == 0), "a role has masks if, and only if, its action is one Discrete")
    if masks is not None:
        _require(
            (masks.shape, masks.dtype) == ((len(rows), role.mask_size), bool), "masks must be [row, action] booleans"
        )
        _require(masks.any(axis=1).all(), "a mask must allow some action")


def every_agent_has_one_first_row_one_slot_and_one_ending(make: Make) -> None:
    batch, episodes = make(4, 0), np.zeros(4, int)
    has_options = any(role.is_low_level for role in batch.roles.values())
    living: dict[tuple[int, str, int], tuple[str, int]] = {}
    numbered: set[tuple[int, str, int]] = set()

    def meet(role: str, rows: Rows) -> list[tuple[int, str, int]]:
        agents = [(game, role, agent) for game, agent in zip(rows.game.tolist(), rows.agent.tolist(), strict=True)]
        taken = set(living.values())
        _require(len(set(agents)) == len(agents), "an agent may have only one decision, and one ending, in a step")
        for agent, slot, first in zip(agents, rows.slot.tolist(), rows.first, strict=True):
            _require(
                first == (agent not in numbered), f"`first` must be true on the first row of {role}_{agent[2]} alone"
            )
            if first:
                _require((role, slot) not in taken, "two living agents must not share a slot")
                living[agent] = role, slot
                taken.add((role, slot))
                numbered.add(agent)
            _require(
                living.get(agent) == (role, slot),
                f"{role}_{agent[2]} must keep its slot, and have no row after its ending",
            )
        return agents

    for steps in play(batch, LONGEST_EPISODE):
        for role, step in steps.items():
            for agent in meet(role, step.endings):
                del living[agent]
        for game in np.flatnonzero(batch.finished):
            _require(
                not any(agent[0] == game for agent in living), "every agent of a finished game must have had an ending"
            )
            numbered -= {agent for agent in numbered if agent[0] == game}
        for role, step in steps.items():
            meet(role, step.decisions)
        episodes += batch.finished
        _require(
            {agent[0] for agent in living} == set(range(4)) or not batch.took_time or has_options,
            "a finished game must restart within the step",
        )
        if episodes.min() >= 2:
            return
    raise ContractError(f"random play finished no two episodes in {LONGEST_EPISODE:,} steps")


def without_autoreset_each_game_ends_once(make: Make) -> None:
    batch = make(16, 0, autoreset=False)
    player, steps, ends = RandomPlayer(batch, 0), batch.reset(), np.zeros(16, int)
    for _ in range(LONGEST_EPISODE):
        if not (actions := {role: player.act(step.decisions) for role, step in steps.items() if len(step.decisions)}):
            break
        steps = batch.step(actions)
        _require(
            not any(ends[rows.game].any() for step in steps.values() for rows in step),
            "a game that is over must have no rows",
        )
        ends += batch.finished
    _require((ends == 1).all(), "each game must be `finished` on exactly one step")
    _require(np.isfinite(batch.outcome.score).all(), "scores must be finite")
    _require_refusal(lambda: batch.step({}), "a step after every game is over")


def a_game_plays_alike_in_any_batch(make: Make) -> None:
    few, many = _histories(make(3, 0), 60), _histories(make(7, 0, threads=3, reuse_buffers=True), 180)
    _require(
        all(rows == many[key][: len(rows)] for key, rows in few.items()),
        "each game must draw on its own random stream alone",
    )


def _histories(batch: Batch[Any], count: int, holds: bool = False) -> dict[Any, list[Any]]:
    """Returns the rows of each game, role and kind, with each game's actions drawn from a stream of its own."""
    players, rng = [RandomPlayer(batch, game) for game in range(batch.num_games)], np.random.default_rng(0)
    steps, seen = batch.reset(), defaultdict[Any, list[Any]](list)
    chosen: dict[tuple[str, int], Arrays] = {}
    for _ in range(count):
        for (role, step), (game, player) in product(steps.items(), enumerate(players)):
            for kind, rows in step._asdict().items():
                if len(own := rows[rows.game == game]):
                    seen[game, role, kind] += contents({role: [own]})
                    chosen |= {(role, game): player.act(own)} if kind == "decisions" else {}
        moving = (
            (rng.random(batch.num_games) < 0.6)
            | (np.arange(batch.num_games) == rng.integers(batch.num_games))
            | (not holds)
        )
        parts = {
            role: [chosen.pop((role, game)) for game in np.flatnonzero(moving).tolist() if (role, game) in chosen]
            for role in steps
        }
        steps = batch.step({role: concatenate(actions) for role, actions in parts.items() if actions}, moving)
    return seen


def a_game_that_is_held_carries_on_alike(make: Make) -> None:
    if make(1, 0).supports_partial_step:
        held, free = _histories(make(5, 0, threads=2), 60, holds=True), _histories(make(5, 0), 60)
        _require(
            all(rows == free[key][: len(rows)] for key, rows in held.items()), "a game must not change while it is held"
        )


def a_seed_decides_the_games(make: Make) -> None:
    batch = make(4, 5)
    first = [*map(contents, play(batch, 30))]
    steps = batch.reset(seed=5)
    _require(
        [contents(steps), *map(contents, play(batch, 30, steps))] == first, "the same seed must give the same games"
    )


def a_reset_without_a_seed_starts_new_games(make: Make) -> None:
    batch, twin = make(16, 5), make(16, 5)
    first, second = ([*map(contents, play(batch, 10))] for _ in range(2))
    _require(
        [[*map(contents, play(twin, 10))] for _ in range(2)] == [first, second],
        "a reset without a seed must carry the random streams on",
    )
    has_chance = first != [*map(contents, play(make(16, 6), 10))]
    _require(second != first or not has_chance, "without a seed, a reset must start new games if there is chance")


def a_copy_carries_on_alike(make: Make) -> None:
    for duplicate in (copy.copy, lambda batch: pickle.loads(pickle.dumps(batch))):
        batch = make(4, 0)
        *_, steps = play(batch, 5)
        twin = duplicate(batch)
        _require(
            [*map(contents, play(batch, 40, steps))] == [*map(contents, play(twin, 40, steps))],
            "a copy must carry on alike",
        )


def returned_arrays_belong_to_the_caller(make: Make) -> None:
    kept = [(steps, contents(steps)) for steps in play(make(4, 0), 30)]
    _require(
        all(contents(steps) == seen for steps, seen in kept),
        "a later step must not change the arrays of an earlier one",
    )
    batch = make(4, 0)
    steps = batch.reset()
    for index, (_, seen) in enumerate(kept):
        _require(contents(steps) == seen, "writing into returned arrays must not change the game")
        actions = random_actions(batch, steps, index)
        for rows in (rows for step in steps.values() for rows in step):
            for array in [
                *leaves(rows.obs),
                *(rows.table[name] for name in rows.table.dtype.names or ()),
                batch.finished,
                *[rows.action_mask] * (rows.action_mask is not None),
            ]:
                np.asarray(array)[:] = 1
        steps = batch.step(actions)


def a_refused_step_changes_nothing(make: Make) -> None:
    batch, untouched = make(4, 0), make(4, 0)
    _require_refusal(lambda: batch.step({}), "a step before reset")
    steps, _ = batch.reset(), untouched.reset()
    good = random_actions(batch, steps, 0)
    bad: list[Any] = [{}, [0], {**good, "stranger": [0]}]
    bad += [{**good, role: actions} for role in good if len(steps[role].decisions) for actions in _spoiled(good[role])]
    for actions in bad:
        _require_refusal(partial(batch.step, actions), f"the actions {actions!r:.80}")
    _require(
        [*map(contents, play(batch, 20, steps))] == [*map(contents, play(untouched, 20, steps))],
        "a refused step must change nothing",
    )


def _spoiled(actions: Arrays) -> Iterator[Any]:
    yield from (None, "up", [], take(actions, slice(1, None)), concatenate([actions, actions]))
    for value in (np.nan, np.inf, "1", None):
        yield map_arrays(lambda array, value=value: np.full(array.shape, value), actions)
    yield map_arrays(lambda array: array[..., None, None], actions)


def rendering_leaves_the_game_alone(make: Make) -> None:
    batch = make(4, 0)
    for steps, unwatched in zip(play(batch, 4), play(make(4, 0), 4), strict=True):
        with suppress(InputError):  # it may say that it cannot
            _require(isinstance(batch.render("ansi", game=1), str), "`ansi` must be text")
        with suppress(InputError):
            pixels = batch.render("rgb_array", game=1)
            _require(
                (pixels.dtype, pixels.shape[2:]) == (np.uint8, (3,)), "`rgb_array` must be [row, column, RGB] bytes"
            )
        _require(contents(steps) == contents(unwatched), "rendering must not change the game")


CHECKS = (
    rows_fit_their_spaces,
    every_agent_has_one_first_row_one_slot_and_one_ending,
    without_autoreset_each_game_ends_once,
    a_game_plays_alike_in_any_batch,
    a_game_that_is_held_carries_on_alike,
    a_seed_decides_the_games,
    a_reset_without_a_seed_starts_new_games,
    a_copy_carries_on_alike,
    returned_arrays_belong_to_the_caller,
    a_refused_step_changes_nothing,
    rendering_leaves_the_game_alone,
)

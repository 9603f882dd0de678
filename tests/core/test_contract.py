"""What the batch protocol promises, checked on every registered environment."""

from functools import partial

import numpy as np
import pond
import pytest
from playing import VARIANTS, contents, play

import multiagent_envs as mae
from multiagent_envs.core.registry import Entry, lookup
from multiagent_envs.envs.env_checker import ContractError, a_reset_without_a_seed_starts_new_games

every_variant = pytest.mark.parametrize(
    ("name", "options"), VARIANTS, ids=[f"{name}-{index}" for index, (name, _) in enumerate(VARIANTS)]
)


@every_variant
def test_the_contract_holds(name, options, monkeypatch):
    monkeypatch.setattr("multiagent_envs.core.slots.MIN_GAMES_A_THREAD", 1)
    assert mae.check_env(name, **options) is None


@every_variant
def test_seeds_options_pictures_and_bots(name, options):
    make = partial(mae.make_batch, name, 4, 5, **options)
    with pytest.raises(mae.InputError, match="unknown option 'colour'"):
        make(colour=1)
    batch, pictures = make(), set()
    first = []
    for steps in play(batch, 6):
        first.append(contents(steps))
        pictures.add((batch.render("rgb_array", game=1).tobytes(), batch.render("ansi", game=1)))
    assert min(len({pixels for pixels, _ in pictures}), len({text for _, text in pictures})) > 1
    has_chance = not name.startswith(("oshi", "loss"))
    assert ([*map(contents, play(batch, 6))] != first) == has_chance
    for bot in lookup(name).bot_names:
        player, steps = mae.make_player(bot, batch, seed=0), batch.reset()
        for _ in range(30):
            steps = batch.step({role: player.act(step.decisions) for role, step in steps.items()})
        assert any(len(step.decisions) for step in steps.values())


def spoil_obs(self, steps):
    steps["frog"].decisions.obs += 1


def spoil_masks(self, steps):
    steps["frog"].decisions.action_mask[:] = False


def drop_endings(self, steps):
    steps["heron"] = steps["heron"]._replace(endings=steps["heron"].endings[:0])


def share_chance(self, steps):
    steps["frog"].decisions.reward[:] += self.rngs[-1].random()


def use_global_chance(self, steps):
    steps["frog"].decisions.reward[:] += np.random.random()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (spoil_obs, "outside its space"),
        (spoil_masks, "must allow some action"),
        (drop_endings, "must have had an ending"),
        (share_chance, "its own random stream"),
        (use_global_chance, "its own random stream"),
    ],
)
def test_check_env_finds_faults(fault, message):
    class Faulty(pond.Pond):
        def _report(self, endings):
            steps = super()._report(endings)
            fault(self, steps)
            return steps

    with pytest.raises(ContractError, match=message):
        mae.check_env(Entry("faulty-v0", Faulty).make_batch)


@pytest.mark.parametrize("name", ["battlesnake-v0", "bomberman-v0", "leduc-v0", "hunter-prey-v0"])
def test_some_games_can_start_anew_while_the_rest_carry_on(name):
    batch = mae.make_batch(name, 3, 0)
    untouched = mae.make_batch(name, 3, 0)
    chosen = np.array([False, True, False])
    (*_, steps), (*_, _) = play(batch, 2), play(untouched, 2)
    opened = batch.reset(games=chosen)
    assert all(step.decisions.first.all() and (step.decisions.game == 1).all() for step in opened.values())
    player = mae.make_player("random", batch, 0)
    actions = {role: player.act(step.decisions[step.decisions.game != 1]) for role, step in steps.items()}
    assert contents(batch.step(actions, ~chosen)) == contents(untouched.step(actions, ~chosen))


def test_actions_can_be_set_one_agent_at_a_time():
    batch = mae.make_batch("battlesnake-v0", 2, 0, num_snakes=2)
    twin = mae.make_batch("battlesnake-v0", 2, 0, num_snakes=2)
    batch.reset(), twin.reset()
    for agent, action, game, message in (
        ("snake_2", 0, 0, "snake_2 was not asked to act in game 0"),
        ("worm_0", 0, 0, "unknown role 'worm'"),
        ("snake_1", 1.5, 1, "snake_1 chose 1.5 in game 1; actions are 0 to 3"),
    ):
        with pytest.raises(mae.InputError, match=message):
            batch.set_action(agent, action, game)
    for game, number, action in ((1, 1, 3), (0, 0, 0), (1, 0, 2)):
        batch.set_action(f"snake_{number}", action, game)
    with pytest.raises(mae.InputError, match="snake_1 must act in game 0"):
        batch.step()
    batch.set_action("snake_1", np.uint8(1))
    assert contents(batch.step()) == contents(twin.step({"snake": [0, 1, 2, 3]}))
    with pytest.raises(mae.InputError, match="got no actions"):
        batch.step()


@pytest.mark.parametrize(("reseeds", "error"), [(True, ContractError), (False, TypeError)])
def test_check_env_tries_a_reset_without_a_seed(reseeds, error):
    class Forgetful(pond.Pond):
        def _reset(self, streams):
            self.seeds = self.seeds if streams is None and reseeds else list(streams)
            return super()._reset(self.seeds)

    with pytest.raises(error):
        a_reset_without_a_seed_starts_new_games(Entry("forgetful-v0", Forgetful).make_batch)

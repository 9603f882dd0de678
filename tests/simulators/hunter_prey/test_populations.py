"""Seeded properties of hunters and prey, each step against plain bookkeeping."""

from collections import Counter

import numpy as np
import pytest
from playing import play, random_actions

import multiagent_envs as mae
from games.drawing.canvas import BOARD, MARGIN
from games.hunter_prey.scene import COLOURS, GRASS

SPECIES = ("hunter", "prey")
STEPS = {"hunter": [(0, 0), (0, -1), (1, 0), (0, 1), (-1, 0)], "prey": [(0, -1), (1, 0), (0, 1), (-1, 0)]}
WORLDS = [
    {"preset": "classic", "width": 20, "height": 15},
    {"width": 4, "height": 3, "num_hunters": 9, "num_prey": 40, "prey_birth_chance": 0.4, "max_population": 45},
    {
        "width": 12,
        "height": 9,
        "num_hunters": 4,
        "num_prey": 30,
        "wrapped": True,
        "reach": 2,
        "birthplace": "beside",
        "prey_birth_chance": 0.2,
        "ends_without": "both",
        "max_steps": 25,
    },
    {
        "preset": "ecosystem",
        "width": 11,
        "height": 9,
        "num_hunters": 3,
        "num_prey": 30,
        "grass_regrowth": 9,
        "prey_drain": 0.3,
        "prey_birth_energy": 4,
        "hunter_birth_energy": 6,
        "reach": 0,
    },
]
REWARDS = {"survived": 1, "ate": 2, "reproduced": 4, "eaten": 8, "starved": 16, "aged_out": 32}


def roster(batch, species):
    animals = batch.animals(species)
    return {
        number: {name: column[place] for name, column in animals.items()}
        for place, number in enumerate(animals["number"])
    }


def offset(options, start, end):
    dx, dy = int(end["x"]) - int(start["x"]), int(end["y"]) - int(start["y"])
    if not options.wrapped:
        return [(dx, dy)]
    return [(dx + across * options.width, dy + down * options.height) for across in (-1, 0, 1) for down in (-1, 0, 1)]


def distance(options, start, end):
    return min(abs(dx) + abs(dy) for dx, dy in offset(options, start, end))


def moved(options, animal, step):
    x, y = int(animal["x"]) + step[0], int(animal["y"]) + step[1]
    if options.wrapped:
        return {"x": x % options.width, "y": y % options.height}
    return {"x": np.clip(x, 0, options.width - 1), "y": np.clip(y, 0, options.height - 1)}


@pytest.mark.parametrize("world", WORLDS)
def test_every_step_balances(world):
    """Rewards are powers of two, so each tells its events."""
    batch = mae.make_batch("hunter-prey-v0", 1, 0, autoreset=False, **world, rewards=REWARDS)
    seen = Counter()
    for episode in range(6):
        steps, numbered = batch.reset(), dict(zip(SPECIES, batch.options.starts, strict=True))
        assert [steps[species].decisions.agent.tolist() for species in SPECIES] == [
            list(range(count)) for count in numbered.values()
        ]
        while not batch.finished[0]:
            before = {species: roster(batch, species) for species in SPECIES}
            actions = random_actions(batch, steps, seen.total() + episode)
            steps = batch.step(actions)
            events = {
                species: check_species(
                    batch, species, before[species], actions[species], steps[species], numbered, seen
                )
                for species in SPECIES
            }
            check_hunt(batch.options, events)
    assert all(seen[event] for event in ("ate", "reproduced", "eaten"))
    assert bool(seen["refused"]) == ("max_population" in world)


def check_species(batch, species, before, actions, step, numbered, seen):
    options, after, is_over = batch.options, roster(batch, species), batch.finished[0]
    trait = {
        name: getattr(options, f"{species}_{name}")
        for name in ("energy", "max_energy", "drain", "meal", "birth_energy", "birth_cost", "max_age")
    }
    uses_energy = species == "hunter" or options.grass_regrowth
    rows = {row["agent"]: row for rows in step for row in rows.table}
    children = [number for number in after if number not in before]
    assert set(rows) == {*before, *children}
    assert (
        children
        == list(range(numbered[species], numbered[species] + len(children)))
        == step.decisions.agent[step.decisions.first].tolist()
    )
    assert not (is_over and children)
    assert len(after) <= options.capacity
    numbered[species] += len(children)
    events, wishes = {}, 0
    for (number, animal), action in zip(before.items(), actions, strict=True):
        happened = {event for event, bit in REWARDS.items() if int(rows[number]["reward"]) & bit}
        events[number] = happened, moved(options, animal, STEPS[species][action])
        seen.update(happened)
        energy = animal["energy"] - trait["drain"]
        energy = min(energy + trait["meal"], trait["max_energy"]) if "ate" in happened else energy
        fate = (
            "eaten"
            if "eaten" in happened
            else "starved"
            if uses_energy and energy <= 0
            else "aged_out"
            if animal["age"] + 1 == trait["max_age"]
            else "survived"
        )
        assert happened - {"ate", "reproduced"} == {fate}
        assert (number in after, number in step.endings.agent) == (fate == "survived", fate != "survived" or is_over)
        assert rows[number]["truncated"] == (fate == "survived" and is_over and batch.core.worlds.worlds["was_cut"][0])
        wishes += (
            species == "hunter" and action == 0 and animal["energy"] > trait["birth_energy"] and fate == "survived"
        )
        if fate == "survived":
            assert events[number][1] == {"x": after[number]["x"], "y": after[number]["y"]}
            assert not uses_energy or after[number]["energy"] == pytest.approx(
                energy - trait["birth_cost"] * ("reproduced" in happened)
            )
    assert [after[child]["parent"] for child in children] == [
        number for number in events if "reproduced" in events[number][0]
    ]
    for child in map(after.get, children):
        assert (child["age"], child["energy"], rows[child["number"]]["reward"]) == (
            0,
            trait["energy"] * bool(uses_energy),
            0,
        )
        assert options.birthplace == "random" or distance(options, child, after[child["parent"]]) <= 1
    for row in rows.values():
        assert [row["hunters"], row["prey"]] == list(batch.census().values())
        assert not row["refused_births"] or len(after) == options.capacity
        assert species == "prey" or is_over or row["refused_births"] == wishes - len(children)
        seen["refused"] += row["refused_births"]
    return events


def check_hunt(options, events):
    fed, hungry = (
        [at for happened, at in events["hunter"].values() if ("ate" in happened) == ate] for ate in (True, False)
    )
    eaten, spared = (
        [at for happened, at in events["prey"].values() if ("eaten" in happened) == was] for was in (True, False)
    )
    assert len(fed) == len(eaten)
    assert all(
        any(distance(options, one, other) <= options.reach for other in others)
        for ones, others in ((fed, eaten), (eaten, fed))
        for one in ones
    )
    assert not any(distance(options, hunter, prey) <= options.reach for hunter in hungry for prey in spared)


@pytest.mark.parametrize("seed", range(24))
def test_the_index_agrees_with_brute_force(seed):
    rng = np.random.default_rng(seed)
    width, height = rng.choice([3, 7, 40, 300, 8192], 2).tolist()
    hunters, prey = rng.choice([1, 5, 130, 700], 2).tolist()
    world = {"width": width, "height": height, "num_hunters": hunters, "num_prey": prey, "wrapped": seed % 2 == 1}
    batch = mae.make_batch(
        "hunter-prey-v0",
        1,
        seed,
        autoreset=False,
        birthplace="beside",
        prey_birth_chance=0.2,
        ends_without="both",
        **world,
    )
    steps = batch.reset()
    if seed % 3 == 0:  # a crowd in one corner, far from the rest
        for axis in "xy":
            batch.core.worlds.animals[axis][0, seed % 2] //= 9
    for steps in play(batch, 3, steps):  # noqa: B020
        for species, other in (SPECIES, SPECIES[::-1]):
            own, others = batch.animals(species), batch.animals(other)
            turns = [(across, down) for across in (-1, 0, 1) for down in (-1, 0, 1)] if world["wrapped"] else [(0, 0)]
            dx = np.hstack([others["x"].astype(int) - own["x"][:, None] + across * width for across, _ in turns])
            dy = np.hstack([others["y"].astype(int) - own["y"][:, None] + down * height for _, down in turns])
            expected = np.zeros((len(dx), 2))
            if dx.size:
                best = np.arange(len(dx)), (((abs(dx) + abs(dy)) << 32) + (dy << 16) + dx).argmin(axis=1)
                expected = np.stack([dx[best], dy[best]], axis=1)
            own_values = [own["age"], *([own["energy"]] if species == "hunter" else [])]
            np.testing.assert_array_equal(steps[species].decisions.obs, np.column_stack([*own_values, expected]))
        rows = steps["hunter"].decisions
        assert (rows.action_mask[:, 0] == (rows.obs[:, 1] > 40)).all()


@pytest.mark.parametrize(("window", "wrapped"), [(1, False), (3, True), (7, False), (7, True), (21, False), (21, True)])
def test_windows_and_grass(window, wrapped):
    world = {"width": 13, "height": 9, "num_hunters": 4, "num_prey": 60, "grass_regrowth": 6, "max_steps": 20}
    batch = mae.make_batch("ecosystem-v0", 1, 0, window=window, wrapped=wrapped, rewards={"ate": 1}, **world)
    reach = window // 2
    for steps in play(batch, 45):
        if steps["prey"].decisions.first.all():
            grown_at, now = np.zeros((9, 13)), 0
        prey, ground = batch.animals("prey"), np.zeros((9, 13, 4), int)
        grazers = steps["prey"].decisions.reward > 0
        assert (grown_at[prey["y"][grazers], prey["x"][grazers]] <= now).all()
        assert len({*zip(prey["x"][grazers], prey["y"][grazers], strict=True)}) == grazers.sum()
        old = prey["age"] > 0
        grown_at[prey["y"][grazers], prey["x"][grazers]] = now + 6
        assert (grown_at[prey["y"][old], prey["x"][old]] > now).all()
        ground[..., 1], now = 255 * (grown_at <= now), now + 1
        for channel, species in ((2, "prey"), (3, "hunter")):
            np.add.at(ground[..., channel], (batch.animals(species)["y"], batch.animals(species)["x"]), 85)
        padded = np.pad(
            ground.clip(max=255), [(reach, reach), (reach, reach), (0, 0)], "wrap" if wrapped else "constant"
        )
        padded[..., 0] = np.pad(np.zeros((9, 13)), reach, constant_values=255 * (not wrapped))
        for species in SPECIES:
            animals, obs = batch.animals(species), steps[species].decisions.obs
            np.testing.assert_array_equal(
                obs["window"],
                [padded[y : y + window, x : x + window] for x, y in zip(animals["x"], animals["y"], strict=True)],
            )
            np.testing.assert_allclose(obs["status"], np.column_stack([animals["age"], animals["energy"]]), rtol=1e-6)


def test_conflicts_and_the_cap_favour_nobody():
    tiny = {"width": 2, "height": 2, "reach": 2, "num_hunters": 3, "num_prey": 2, "rewards": {"ate": 1, "eaten": 1}}
    *_, steps = play(mae.make_batch("hunter-prey-v0", 3000, 0, **tiny), 1)
    assert steps["hunter"].endings.reward.reshape(-1, 3).mean(axis=0) == pytest.approx([2 / 3] * 3, abs=0.04)
    *_, steps = play(
        mae.make_batch(
            "hunter-prey-v0",
            3000,
            0,
            **{**tiny, "num_hunters": 1, "num_prey": 3},
            prey_birth_chance=1,
            max_population=3,
        ),
        1,
    )
    assert np.bincount(steps["prey"].endings.agent) / 3000 == pytest.approx([1 / 3] * 3, abs=0.04)
    rows = steps["prey"].decisions
    assert np.bincount(rows.info["parent"][rows.first]) / 3000 == pytest.approx([1 / 3] * 3, abs=0.04)
    assert (rows.info["refused_births"] == 1).all()


def test_births_have_their_chance_and_never_run_out_of_names():
    world = {
        "num_hunters": 0,
        "ends_without": "both",
        "num_prey": 8,
        "max_population": 8,
        "prey_max_age": 2,
        "prey_birth_chance": 1,
    }
    batch = mae.make_batch("hunter-prey-v0", 1, 0, **{**world, "num_prey": 4})
    batch.reset()
    batch.core.worlds.worlds["numbered"] += 2**40
    *_, steps = play(batch, 300, batch.step({"prey": [0] * 4}))
    assert steps["prey"].decisions.agent.min() > 2**40 + 1000
    *_, steps = play(mae.make_batch("hunter-prey-v0", 500, 0, preset="classic"), 1)
    assert steps["prey"].decisions.first.mean() == pytest.approx(0.05 / 1.05, abs=0.004)


@pytest.mark.parametrize("name", ["hunter-prey-v0", "ecosystem-v0"])
def test_both_species_usually_last_under_scripted_play(name):
    batch = mae.make_batch(name, 10, 0)
    player, steps, early_ends = mae.make_player("scripted", batch, 0), batch.reset(), 0
    for _ in range(400):
        steps = batch.step({role: player.act(step.decisions) for role, step in steps.items()})
        early_ends += batch.finished.sum()
    assert early_ends <= 2


def test_evaluation_takes_a_player_a_role_and_reports_their_lives(caplog):
    def report(players, **options):
        return mae.evaluate("hunter-prey-v0", players, 20, preset="classic", width=50, height=50, **options).players

    (chasers, _), (wanderers, exposed), (_, fleeing) = map(report, (["scripted", "random"], ["random"], ["scripted"]))
    assert (
        report(["prey=random", "Hunter=scripted"])
        == report({"hunter": "scripted", "prey": "random"})
        == report(["scripted", "random"])
    )
    assert chasers.statistics["meals_a_step"] > 1.5 * wanderers.statistics["meals_a_step"]
    assert fleeing.statistics["eaten_a_step"] < exposed.statistics["eaten_a_step"]
    assert (exposed.role, exposed.win_rate, exposed.agents["prey"]) == (
        "prey",
        None,
        round(20 * (100 + exposed.statistics["births"])),
    )
    assert round(20 * wanderers.statistics["meals"]) == exposed.causes_of_death["eaten"]
    assert 10 < exposed.statistics["lifespan"] < wanderers.statistics["lifespan"] <= 20
    assert report(["random"], max_population=101)[1].statistics["refused_births"] > 0
    assert "max_population (101)" in caplog.text


@pytest.mark.parametrize("scripted", SPECIES)
def test_a_scripted_species_has_no_agents(scripted):
    batch = mae.make_batch("hunters-v0", 2, 0, scripted=scripted)
    *_, steps = play(batch, 30)
    assert set(steps) == set(SPECIES) - {scripted}
    assert len({*batch.animals(scripted)["age"]}) > 1 or batch.animals(scripted)["age"][0] == 30


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_games": 4096, "max_population": 1_000_000}, "the limit is 16 GiB"),
        ({"num_games": 100, "width": 8192, "height": 8192, "window": 3}, "the limit is 16 GiB"),
        ({"max_population": 1_000_000, "window": 63}, "the limit is 16 GiB"),
        ({"num_prey": 10**9}, "num_prey is 1000000000"),
        ({"max_population": 50}, "cannot start under max_population 50"),
        ({"num_prey": 0}, "over before its first step"),
        ({"preset": "clasic"}, "did you mean 'classic'"),
        ({"rewards": {"eat": 1}}, "unknown event 'eat'"),
        ({"hunter_birth_cost": 90}, "must not be above hunter_birth_energy"),
    ],
)
def test_bad_options_are_refused_at_once(options, message):
    with pytest.raises(mae.InputError, match=message):
        mae.make_batch("hunter-prey-v0", **{"num_games": 1, **options})


def test_the_picture_shows_each_animal_on_its_cell_and_the_grass_around():
    batch = mae.make_batch("ecosystem-v0", 1, 0, width=20, height=20, num_hunters=1, num_prey=1)
    batch.reset()
    middles = batch.render("rgb_array")[MARGIN + 11 : MARGIN + BOARD : 22, MARGIN + 11 : MARGIN + BOARD : 22]
    expected = np.full((20, 20, 3), GRASS)
    for species, colour in zip(("hunter", "prey"), COLOURS, strict=True):
        expected[batch.animals(species)["y"], batch.animals(species)["x"]] = colour
    np.testing.assert_equal(middles, expected)


def test_the_mature_mask_offers_births_to_older_hunters_with_energy_to_spare():
    batch = mae.make_batch("hunter-prey-v0", 2, 0, width=20, height=20, hunter_max_age=30, mask="mature")
    plain, bot, steps, seen = batch.view(), mae.make_player("scripted", batch, 0), batch.reset(), set()
    for _ in range(60):
        rows = steps["hunter"].decisions
        age, energy = rows.obs[:, :2].T
        assert (rows.action_mask[:, 0] == ((age >= 15) & (energy >= 80))).all()
        assert (plain.observe(rows).action_mask[:, 0] == (energy > 40)).all()
        seen |= set(zip(age >= 15, energy >= 80, strict=True))
        steps = batch.step({role: bot.act(step.decisions) for role, step in steps.items()})
    assert len(seen) == 4

"""Any options either make a game that plays, or are refused. `make test-bounds` runs this with bounds checks on."""

import random

import pytest

import multiagent_envs as mae
from multiagent_envs.core.registry import lookup
from multiagent_envs.envs.env_checker import play

NUMBERS = [0, 1, 2, 3, 4, 5, 7, 9, 16, 25, 63, -1, 0.5, 1e-9, 2**31, 2**63, -(2**63), 1e308, float("nan"), float("inf")]
OTHERS = [None, True, "", "many", [], [0], {}, {"won": float("nan")}, b"\0"]
SUITE = [name for name in mae.names() if isinstance(lookup(name).batch, str)]


def usual_values(field):
    """The choices of a `Literal`, however deep it lies."""
    pending, found = [field.annotation], []
    while pending:
        part = pending.pop()
        found += [part] * isinstance(part, str)
        pending += getattr(part, "__args__", ())
    return found or NUMBERS[:11]


@pytest.mark.parametrize("name", SUITE)
def test_odd_options_play_or_are_refused(name):
    rng, fields, played, refused = random.Random(0), lookup(name).batch_type.options_type.model_fields, 0, 0
    for _ in range(150):
        options = {
            key: rng.choice(usual_values(fields[key]) if rng.random() < 0.8 else NUMBERS + OTHERS)
            for key in rng.sample(sorted(fields), rng.randint(1, min(4, len(fields))))
        }
        try:
            batch = mae.make_batch(name, 2, 0, **options)
        except mae.InputError:
            refused += 1
            continue
        for steps in play(batch, 12):
            assert all(abs(step.decisions.reward).sum() < float("inf") for step in steps.values()), options
        assert batch.render("ansi"), options
        played += 1
    assert min(played, refused) > 5

import numpy as np
import torch
from gymnasium import spaces
from scipy.stats import chisquare
from torch.distributions import Categorical, Normal, kl_divergence

from multiagent_envs.core.rows import take
from multiagent_envs.learning.distribution import BANNED, ActionHead

SPACE = spaces.Tuple([spaces.Discrete(3, start=-1), spaces.MultiDiscrete([2, 4]), spaces.Box(2, 5, (2,))])


def torch_parts(outputs):
    first, second, third, mean, log_spread = outputs.split([3, 2, 4, 2, 2], 1)
    normal = torch.distributions.Independent(Normal(mean, log_spread.exp()), 1)
    return [Categorical(logits=first), Categorical(logits=second), Categorical(logits=third), normal]


def test_it_agrees_with_torch():
    torch.manual_seed(0)
    head = ActionHead(SPACE)
    outputs, others = torch.randn(2, 50, head.size)
    ours, theirs = head.from_logits(outputs), torch_parts(outputs)
    choice, choices, box = actions = ours.sample()
    leaves = [choice + 1, choices[:, 0], choices[:, 1], box]
    torch.testing.assert_close(
        ours.logp(actions), sum(part.log_prob(x) for part, x in zip(theirs, leaves, strict=True))
    )
    torch.testing.assert_close(ours.entropy(), sum(part.entropy() for part in theirs))
    torch.testing.assert_close(ours.kl(head.from_logits(others)), sum(map(kl_divergence, theirs, torch_parts(others))))
    assert all(SPACE.contains(take(head.fit_to_space(actions), row)) for row in range(50))


def test_samples_follow_the_probabilities_and_never_a_ban():
    torch.manual_seed(0)
    logits = torch.tensor([BANNED, 0.0, BANNED, np.log(3), BANNED]).repeat(100_000, 1)
    distribution = ActionHead(spaces.Discrete(5)).from_logits(logits)
    counts = np.bincount(distribution.sample(), minlength=5)
    assert counts[[0, 2, 4]].sum() == 0
    assert chisquare(counts[[1, 3]], [25_000, 75_000]).pvalue > 1e-3
    assert distribution.to_deterministic().sample().unique().tolist() == [3]
    assert distribution.entropy().isfinite().all()

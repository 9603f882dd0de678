from types import SimpleNamespace

import pytest
import torch
from gymnasium import spaces

from multiagent_envs.learning.muon import Muon, orthogonalised
from multiagent_envs.learning.network import Network
from multiagent_envs.learning.network_options import NetworkOptions
from multiagent_envs.learning.ppo import SEQUENCE_LENGTH, LossSettings, loss_terms, make_optimizers, minibatches


@pytest.mark.parametrize("shape", [(8, 40), (40, 8), (1, 5)])
@pytest.mark.parametrize("scale", [1e-6, 1e3])
def test_orthogonalising_keeps_the_singular_vectors_and_evens_out_the_values(shape, scale):
    matrix = scale * torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    in_its_basis = left.T @ orthogonalised(matrix) @ right.T
    values = in_its_basis.diagonal()
    assert ((values > 0.65) & (values < 1.25)).all()
    torch.testing.assert_close(in_its_basis, values.diag(), atol=1e-3, rtol=0)


def test_muon_fits_a_convolution_and_leaves_weights_without_a_gradient():
    torch.manual_seed(0)
    target, fitted, idle = torch.randn(4, 3, 2, 2), torch.zeros(4, 3, 2, 2, requires_grad=True), torch.ones(2, 2)
    optimizer = Muon([fitted, idle])
    for lr in torch.linspace(0.025, 0, 200):
        optimizer.param_groups[0]["lr"] = float(lr)
        optimizer.zero_grad()
        (fitted - target).square().sum().backward()
        optimizer.step()
    torch.testing.assert_close(fitted, target, atol=0.05, rtol=0)
    assert (idle == 1).all()


@pytest.mark.parametrize("network", ["mlp", "conv", "lstm"])
@pytest.mark.parametrize("kind", ["adam", "muon"])
def test_each_weight_has_one_optimizer(network, kind):
    module = Network(spaces.Box(0, 1, (3, 9, 9)), spaces.Discrete(4), NetworkOptions(network=network, hidden=[8, 8]))
    optimizers = make_optimizers(module, kind)
    trained = [weights for optimizer in optimizers.values() for weights in optimizer.param_groups[0]["params"]]
    assert sorted(map(id, trained)) == sorted(map(id, module.parameters()))
    assert set(optimizers) == {"adam", kind}


@pytest.mark.parametrize("seed", range(5))
def test_sequences_hold_each_action_once_and_follow_one_agent_from_its_stored_state(seed):
    torch.manual_seed(seed)
    rows = torch.arange(400)
    slot, first = torch.randint(7, rows.shape), torch.rand(rows.shape) < 0.03
    columns = {"advantages": rows, "slot": slot, "first": first, "state_in": {"h": rows}}
    seen = []
    for _, minibatch in minibatches(columns, epochs=1, size=90):
        sequences = zip(minibatch["advantages"], minibatch["loss_mask"], minibatch["state_in"]["h"], strict=True)
        for padded, is_real, state in sequences:
            sequence = padded[is_real]
            in_slot = rows[slot == slot[state]]
            assert sequence.tolist() == in_slot[in_slot >= state][: len(sequence)].tolist()
            assert len(sequence) <= SEQUENCE_LENGTH
            assert not first[sequence[1:]].any()
            seen += sequence.tolist()
    assert sorted(seen) == rows.tolist()


class Fixed:
    def __init__(self, logp):
        self._logp = logp

    def logp(self, _):
        return self._logp

    def entropy(self):
        return torch.tensor([1.0, 2, 3, 100])


def test_the_loss_clips_gains_but_not_losses_and_ignores_padding():
    minibatch = {
        "actions": None,
        "action_logp": torch.zeros(4),
        "advantages": torch.tensor([1.0, -1, 1, 100]),
        "value_targets": torch.tensor([1.0, 2, 2, 100]),
        "loss_mask": torch.tensor([True, True, True, False]),
    }
    ratios = Fixed(torch.tensor([2, 2, 0.5, 1]).log())
    head = SimpleNamespace(from_logits=lambda _: ratios)
    module = SimpleNamespace(get_train_action_dist_cls=lambda: head, compute_values=lambda *_, **__: torch.zeros(4))
    terms = loss_terms(
        module, {"action_dist_inputs": None}, minibatch, LossSettings(0.2, entropy_weight=0.5, value_weight=2)
    )
    names = ("total_loss", "policy_loss", "vf_loss", "entropy")
    assert [float(terms[name]) for name in names] == pytest.approx([0.1 + 2 * 3 - 0.5 * 2, 0.1, 3, 2])

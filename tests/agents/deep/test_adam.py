import pytest
import torch

from spriterl.agents.deep.adam import Adam


@pytest.mark.parametrize("in_place", [True, False])
def test_adam_takes_pytorchs_steps(in_place):
    torch.manual_seed(0)
    theirs = torch.nn.Parameter(torch.randn(5, 7).T)
    ours = torch.nn.Parameter(theirs.data.clone())
    ours.grad = torch.zeros_like(ours) if in_place else None
    adam, reference = Adam([ours], 0.01), torch.optim.Adam([theirs], 0.01)
    for number in range(1, 20):
        theirs.grad = torch.randn(7, 5) * torch.logspace(-9, 1, 5)
        ours.grad = ours.grad.copy_(theirs.grad) if in_place else theirs.grad
        adam.step(number)
        reference.step()
    torch.testing.assert_close(ours, theirs)

"""Pictures that are smaller than the network's kernels."""

import ctypes
import platform
from itertools import product

import pytest
import torch

from spriterl.agents.deep.q_network import Architecture, QNetwork

M_PERTURB = -6


def largest_gradient():
    sizes = []
    for rows, columns, kernel, stride in product(range(1, 7), range(1, 7), (3, 5, 11), (1, 2)):
        plan = Architecture(filters=(64, 64), kernels=(16, kernel), strides=(16, stride))
        network = QNetwork(plan, (16 * rows, 16 * columns, 3), False, 3)
        pictures = torch.randint(255, (2, 16 * rows, 16 * columns, 3), dtype=torch.uint8)
        network(pictures, torch.bfloat16).sum().backward()
        sizes.append(network.convolutions[1].weight.grad.abs().max())
    return torch.stack(sizes).max().item()


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it needs glibc's mallopt")
def test_no_gradient_in_bfloat16_is_left_over_memory():
    torch.manual_seed(0)
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(M_PERTURB, 1)  # glibc then hands out floats near 1e38
    try:
        assert torch.empty(10_000).abs().median() > 1e37
        assert 0 < largest_gradient() < 1e4
    finally:
        mallopt(M_PERTURB, 0)

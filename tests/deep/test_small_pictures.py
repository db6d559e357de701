"""Pictures that are smaller than the network's kernels."""

import os
import subprocess
import sys
from itertools import product

import torch

from spriterl.deep.q_network import Architecture, QNetwork


def largest_gradient():
    sizes = []
    for rows, columns, kernel, stride in product(range(1, 7), range(1, 7), (3, 5, 11), (1, 2)):
        plan = Architecture(filters=(64, 64), kernels=(16, kernel), strides=(16, stride))
        network = QNetwork(plan, (16 * rows, 16 * columns, 3), False, 3)
        pictures = torch.randint(255, (2, 16 * rows, 16 * columns, 3), dtype=torch.uint8)
        network(pictures, torch.bfloat16).sum().backward()
        sizes.append(network.convolutions[1].weight.grad.abs().max())
    return torch.stack(sizes).max().item()


def test_no_gradient_in_bfloat16_is_left_over_memory():
    poisoned = os.environ | {"MALLOC_PERTURB_": "1"}  # glibc then hands out floats near 1e38
    assert 0 < float(subprocess.check_output([sys.executable, __file__], env=poisoned)) < 1e4


if __name__ == "__main__":
    torch.manual_seed(0)
    print(largest_gradient())

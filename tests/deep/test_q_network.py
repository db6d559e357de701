import itertools

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from spriterl.core.errors import SpriterlError
from spriterl.deep.binary_convolution import BinaryConvolution
from spriterl.deep.q_network import Architecture, QNetwork


def naive_convolution(grids, gain, kernel, bias):
    reach = kernel.shape[1] // 2
    out = np.zeros((*grids.shape[:3], len(bias))) + bias
    for b, i, j, k in np.argwhere(grids):
        for y, x in itertools.product(*map(range, grids.shape[1:3])):
            if abs(y - i) <= reach and abs(x - j) <= reach:
                out[b, y, x] += gain * kernel[k, y - i + reach, x - j + reach]
    return out


@given(st.integers(1, 6), st.integers(1, 6), st.sampled_from([1, 3, 11]), st.integers(0, 99))
def test_the_binary_convolution_equals_plain_loops_and_has_pytorchs_gradients(h, w, side, seed):
    rng = np.random.default_rng(seed)
    grids = torch.from_numpy(rng.random((2, h, w, 3)) < 0.2)
    layer = BinaryConvolution(3, 5, side)
    for weights in layer.parameters():
        weights.data.copy_(torch.from_numpy(rng.normal(size=weights.shape)))
    expected = naive_convolution(
        grids.numpy(), 2, *(p.detach().numpy() for p in layer.parameters())
    )
    slope = torch.from_numpy(rng.normal(size=expected.shape)).float()
    gradients = []
    for out in (layer(grids, 2), layer.dense(grids, 2)):
        np.testing.assert_allclose(out.detach(), expected, atol=1e-4)
        gradients.append(torch.autograd.grad(out, list(layer.parameters()), slope))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("pool", ["max", "none"])
def test_the_network_equals_pytorchs_own_layers(pool):
    plan = Architecture(gain=3, filters="4,5,6", kernels="4,3,1", strides="4,2,1", pool=pool)
    network = QNetwork(plan, (22, 17, 3), binary=False, actions=7)
    frames = torch.from_numpy(np.random.default_rng(0).integers(256, size=(2, 22, 17, 3))).byte()
    x = frames.permute(0, 3, 1, 2) / 255 * 3
    x = (network.convolutions[0](x) + plan.place_gain * network.places.permute(2, 0, 1)).relu()
    for layer in network.convolutions[1:]:
        x = layer(x).relu()
    x = x.amax((2, 3)) if pool == "max" else x.permute(0, 2, 3, 1).flatten(1)
    expected = network.output(network.hidden(x).relu())
    torch.testing.assert_close(network(frames), expected)
    torch.testing.assert_close(network(frames, torch.bfloat16), expected, atol=0.02, rtol=0)


def test_a_network_that_outgrows_its_input_says_what_to_lower():
    with pytest.raises(SpriterlError, match=r"10 × 10 are too small.*learner\.kernels"):
        QNetwork(Architecture(padded=False), (10, 10, 20), binary=True, actions=9)

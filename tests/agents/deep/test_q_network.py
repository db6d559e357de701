from copy import deepcopy

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from spriterl.agents.deep.q_network import Architecture, QNetwork, TorchBackend, layout
from spriterl.agents.deep.sparse_backend import SparseBackend
from spriterl.core.errors import SpriterlError


@given(st.integers(0, 9999), st.sampled_from(["max", "none"]), st.booleans())
def test_the_sparse_network_has_pytorchs_values_and_gradients(seed, pool, binary):
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    layers = {"kernels": rng.integers(1, 6, 4).tolist(), "strides": rng.integers(1, 3, 4).tolist()}
    layers = {key: "auto" if seed % 3 == 0 else value for key, value in layers.items()}
    shape = (*rng.integers(16, 30, 2), rng.integers(1, 9))
    network = QNetwork(Architecture(filters=[16] * 4, pool=pool, **layers), shape, binary, 3)
    size = (rng.integers(1, 6), *shape)
    frames = np.where(rng.random(size) < 0.1, *(rng.integers(256, size=s) for s in (size, shape)))
    frames = frames > 230 if binary else frames.astype(np.uint8)
    slopes, results = rng.normal(size=(len(frames), 3)).astype(np.float32), []
    for backend in (TorchBackend(network, torch.float32), SparseBackend(deepcopy(network))):
        for _ in range(2):  # nothing is left over from the first time
            values = backend.values(frames, training=True)
            backend.backward(slopes)
        results.append([values, *(p.grad for p in backend._network.parameters())])
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("shape", [(10, 10), (160, 160), (210, 160), (14, 10), (37, 53)])
def test_the_rule_lets_a_unit_see_11_patches_and_leaves_no_pixel_out(shape):
    plan = Architecture(kernels="auto", strides="AUTO ")
    kernels, strides = layout(plan, max(shape))
    field = 1 + np.dot(np.subtract(kernels, 1), np.cumprod([1, *strides[:-1]]))
    assert 11 * (strides[0] - 1) < max(shape) <= field == 11 * strides[0]
    frame = torch.ones(1, *shape, 3, requires_grad=True)
    QNetwork(plan.model_copy(update={"pool": "none"}), (*shape, 3), False, 2)(
        frame
    ).sum().backward()
    assert frame.grad.any(3).all()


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
        QNetwork(
            Architecture(kernels="11,1,1,1", padded=False), (10, 10, 20), binary=True, actions=9
        )

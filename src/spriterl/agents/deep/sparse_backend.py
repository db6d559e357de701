"""This runs the Q-network on one CPU core, with the same weights and sums but without the zeros.

Most of a ReLU's outputs are zero, and so is the gradient at a position that wins no maximum. The
first layer is linear, so what a batch's members have in common goes through it only once.
"""

import numpy as np
import torch
from torch.nn.functional import linear

from spriterl.agents.deep.q_network import QNetwork
from spriterl.agents.deep.sparse_convolution import (
    Input,
    Scratch,
    SparseConvolution,
    find_peaks,
    to_peaks,
)

_TO_ROWS, _FROM_ROWS = (2, 3, 1, 0), (3, 2, 0, 1)


class SparseBackend:
    """It shares `network`'s weights, and lays them out anew. Make it before any optimiser step."""

    def __init__(self, network: QNetwork) -> None:
        self._network = network
        self._layers, self._biases = [], []
        for layer, geometry in network.layers():
            assert layer.bias is not None
            weights = layer.weight.data.permute(_TO_ROWS).contiguous()
            layer.weight.data = weights.permute(_FROM_ROWS)
            self._layers.append(SparseConvolution(weights.numpy(), geometry))
            self._biases.append(layer.bias.data.numpy()[None, None])
        self._places = network.places.data.numpy()
        self._head = [p.data for p in (*network.hidden.parameters(), *network.output.parameters())]
        self._gradients = []
        for parameter in network.parameters():
            parameter.grad = torch.zeros_like(parameter)
            self._gradients.append(parameter.grad.numpy())
        self._slopes = Scratch()

    def values(self, features: np.ndarray, training: bool = False) -> np.ndarray:
        network, first = self._network, self._layers[0]
        x = np.ascontiguousarray(features.view(np.uint8) if features.dtype == bool else features)
        usual = np.zeros(x.shape[1:], x.dtype)
        start = self._biases[0] + network.place_gain * self._places
        inputs: list[Input] = []
        if len(x) >= 3:
            zero, usual = usual, np.where(x[0] == x[1], x[0], x[2])
            inputs.append(Input.of(usual[None], zero, network.gain))
            start = first.forward(inputs[-1], start, -np.inf)[0].copy()
        inputs.append(Input.of(x, usual, network.gain))
        x = first.forward(inputs[-1], start)
        for layer, bias in zip(self._layers[1:], self._biases[1:], strict=True):
            inputs.append(Input.of(x))
            x = layer.forward(inputs[-1], bias)
        summary = x.reshape(len(x), -1)
        if network.pool:
            x, summary = x.reshape(len(x), -1, x.shape[3]), np.empty_like(x[:, 0, 0])
            find_peaks((False,) * x.shape[2], x, summary)
        hidden = linear(torch.from_numpy(summary), *self._head[:2]).relu_()
        self._last = inputs, x, summary, hidden
        return linear(hidden, *self._head[2:]).numpy()

    def backward(self, slopes: np.ndarray) -> None:
        """Set each parameter's `grad`, from the gradient of the last `values`."""
        inputs, x, summary, hidden = self._last
        places, *gradients = self._gradients
        for before, dense in ((hidden.numpy(), self._head[2]), (summary, self._head[0])):
            slopes.sum(0, out=gradients.pop())
            after, out = torch.from_numpy(slopes), torch.from_numpy(gradients.pop())
            torch.mm(after.T, torch.from_numpy(before), out=out)
            slopes = (after @ dense).numpy() * (before > 0)
        if self._network.pool:
            to_peaks(x, summary, slopes, spread := self._slopes.zeros(*x.shape))
            slopes = spread
        slopes = slopes.reshape(len(x), 1, 1, -1)
        for layer in self._layers[::-1]:
            bias, weights = gradients.pop(), gradients.pop().transpose(_TO_ROWS)
            weights.ravel().view(np.uint8).fill(0)
            start, slopes = layer.backward(inputs.pop(), slopes, weights)
            start.sum((0, 1), out=bias)
        if inputs:
            layer.backward(inputs.pop(), start[None], weights)
        np.multiply(start, self._network.place_gain, places)

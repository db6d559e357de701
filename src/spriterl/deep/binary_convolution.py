"""A convolution over a binary grid that costs in proportion to the cells that are on.

A grid of objects is about 2% ones, so on a CPU this affords a kernel as wide as the grid.
"""

from typing import Any

import numba
import numpy as np
import torch


@numba.njit(cache=True, fastmath=True)
def _pour(
    grids: np.ndarray, gain: np.float32, kernel: np.ndarray, out: np.ndarray, backward: bool
) -> None:
    """For each cell that is on, add `gain` times its kind's kernel to `out` around the cell.

    grids (B, H, W, K) bool; kernel (K, S, S, F) with S odd; out (B, H, W, F).
    `backward` adds that window of `out` to the kernel instead, which is the kernel's gradient.
    """
    batch, height, width, kinds = grids.shape
    side, filters = kernel.shape[2:]
    reach = side // 2
    kernel_rows = kernel.reshape(kinds, side, side * filters)
    out_rows = out.reshape(batch, height, width * filters)
    for on in np.flatnonzero(grids):
        cell, k = divmod(on, kinds)
        row, j = divmod(cell, width)
        b, i = divmod(row, height)
        left, right = max(j - reach, 0), min(j + reach + 1, width)
        length = (right - left) * filters
        for y in range(max(i - reach, 0), min(i + reach + 1, height)):
            window = out_rows[b, y, left * filters :]
            weights = kernel_rows[k, y - i + reach, (left - j + reach) * filters :]
            source, target = (window, weights) if backward else (weights, window)
            for f in range(length):
                target[f] += gain * source[f]


class _Pour(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, kernel: torch.Tensor, bias: torch.Tensor, grids: torch.Tensor, gain: float
    ) -> torch.Tensor:
        ctx.grids, ctx.gain, ctx.shape = grids.numpy(), np.float32(gain), kernel.shape
        out = bias.expand(*grids.shape[:3], -1).clone()
        _pour(ctx.grids, ctx.gain, kernel.detach().numpy(), out.numpy(), False)
        return out

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        kernel, out = torch.zeros(ctx.shape), gradients[0].contiguous()
        _pour(ctx.grids, ctx.gain, kernel.numpy(), out.numpy(), True)
        return kernel, out.flatten(0, 2).sum(0), None, None


class BinaryConvolution(torch.nn.Module):
    """(B, H, W, kinds) bool → (B, H, W, filters), with an odd kernel, stride 1 and zero padding."""

    def __init__(self, kinds: int, filters: int, side: int) -> None:
        super().__init__()
        bound = 0.25 * (kinds * side * side) ** -0.5  # small, so that learning soon outweighs it
        self.kernel = torch.nn.Parameter(
            torch.empty(kinds, side, side, filters).uniform_(-bound, bound)
        )
        self.bias = torch.nn.Parameter(torch.zeros(filters))

    def forward(self, grids: torch.Tensor, gain: float) -> torch.Tensor:
        """A cell that is on counts as `gain`."""
        if grids.is_cpu:
            return _Pour.apply(self.kernel, self.bias, grids, gain)
        return self.dense(grids, gain)

    def dense(self, grids: torch.Tensor, gain: float) -> torch.Tensor:
        """The same sums by an ordinary convolution, for a GPU."""
        weight = self.kernel.permute(3, 0, 1, 2).flip(2, 3)
        planes = grids.permute(0, 3, 1, 2).float() * gain
        return torch.conv2d(planes, weight, self.bias, padding="same").permute(0, 2, 3, 1)

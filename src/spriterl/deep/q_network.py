"""The Q-network: convolutions, perhaps a maximum over all positions, and one dense layer."""

from typing import Annotated, Any, Literal, Self, cast

import torch
from pydantic import BeforeValidator, Field, model_validator
from torch import nn

from spriterl.core.errors import SpriterlError
from spriterl.core.settings import Settings
from spriterl.deep.binary_convolution import BinaryConvolution


def _split(value: Any) -> Any:
    return str(value).strip("[]()").split(",") if isinstance(value, str | int) else value


PerLayer = Annotated[
    tuple[Annotated[int, Field(ge=1, le=512)], ...],
    Field(min_length=1, max_length=16),
    BeforeValidator(_split),
]
"""A number for each convolution, typed as `3,3,3,3`."""


class Architecture(Settings):
    """The paper gives the filters and the dense layer; the rest is ours."""

    gain: float = Field(8.0, gt=0, le=1000)
    """Features run from 0 to this. A grid that is 2% ones has a variance near 1 at 8."""
    place_gain: float = Field(64.0, ge=0, le=1000)
    """The weight of a bias that the first layer has for each position; 0 for none.

    Behind a maximum over positions, it tells where things are when the grid holds no scenery.
    """
    filters: PerLayer = (64, 64, 64, 64)
    kernels: PerLayer = (11, 1, 1, 1)
    strides: PerLayer = (1, 1, 1, 1)
    padded: bool = True
    pool: Literal["max", "none"] = "max"
    hidden: int = Field(128, ge=1, le=8192)

    @model_validator(mode="after")
    def _one_number_per_layer(self) -> Self:
        if not len(self.filters) == len(self.kernels) == len(self.strides):
            raise ValueError("filters, kernels and strides need one number for each layer")
        return self


class QNetwork(nn.Module):
    """(B, rows, columns, channels) features → (B, actions) values."""

    def __init__(
        self, plan: Architecture, shape: tuple[int, int, int], binary: bool, actions: int
    ) -> None:
        super().__init__()
        rows, columns, channels = shape
        self.convolutions = nn.ModuleList()
        for filters, kernel, stride in zip(plan.filters, plan.kernels, plan.strides, strict=True):
            padding = max(kernel - stride + 1, 0) // 2 if plan.padded else 0
            rows, columns = ((n + 2 * padding - kernel) // stride + 1 for n in (rows, columns))
            if min(rows, columns) < 1:
                raise SpriterlError(
                    f"features of {shape[0]} × {shape[1]} are too small for the network; "
                    "lower learner.kernels and learner.strides"
                )
            if not self.convolutions:
                self.places = nn.Parameter(1e-3 * torch.randn(rows, columns, filters))
            if binary and not self.convolutions and stride == 1 and kernel == 2 * padding + 1:
                self.convolutions.append(BinaryConvolution(channels, filters, kernel))
            else:
                layer = nn.Conv2d(channels, filters, kernel, stride, padding)
                layer.weight.data = layer.weight.data.contiguous(memory_format=torch.channels_last)
                self.convolutions.append(layer)
            channels = filters
        self._gain = plan.gain if binary else plan.gain / 255
        self._place_gain = plan.place_gain
        self._pool = plan.pool == "max"
        self.hidden = nn.Linear(channels * (1 if self._pool else rows * columns), plan.hidden)
        self.output = nn.Linear(plan.hidden, actions)

    def forward(self, features: torch.Tensor, dtype: torch.dtype = torch.float32) -> torch.Tensor:
        """The convolutions run in `dtype`. The rest is float32, since actions differ by little."""
        first, *others = self.convolutions
        if isinstance(first, BinaryConvolution):
            x = first(features, self._gain)
        else:
            x = _convolve(cast(nn.Conv2d, first), features, self._gain, dtype)
        x = x.add_(self._place_gain * self.places).to(dtype).relu_()
        for layer in others:
            x = _convolve(cast(nn.Conv2d, layer), x, 1, dtype).relu_()
        if self._pool:
            x = nn.functional.max_pool2d(x.permute(0, 3, 1, 2), x.shape[1:3])
        return self.output(self.hidden(x.flatten(1).float()).relu_())


def _convolve(layer: nn.Conv2d, x: torch.Tensor, gain: float, dtype: torch.dtype) -> torch.Tensor:
    """Apply `layer` to `gain` times channels-last `x`. The weights take the gain, being fewer."""
    assert layer.bias is not None
    weight = layer.weight if gain == 1 else layer.weight * gain
    weight, bias = weight.to(dtype), layer.bias.to(dtype)
    if layer.kernel_size != layer.stride:
        planes = x.to(dtype).permute(0, 3, 1, 2)
        padding = int(layer.padding[0])
        if min(x.shape[1:3]) <= padding:
            # In bfloat16, PyTorch leaves unset the gradient of a weight that meets only padding.
            planes, padding = nn.functional.pad(planes, [padding] * 4), 0
        return torch.conv2d(planes, weight, bias, layer.stride, padding).permute(0, 2, 3, 1)
    # Windows that do not overlap make a plain matrix product, which is faster on a CPU.
    side = layer.stride[0]
    batch, rows, columns = len(x), x.shape[1] // side, x.shape[2] // side
    if side > 1:
        x = x[:, : rows * side, : columns * side].reshape(batch, rows, side, columns, -1)
        x = x.transpose(2, 3).flatten(3)
    return (x.to(dtype) @ weight.permute(0, 2, 3, 1).flatten(1).T).add_(bias)

"""The Q-network has convolutions, perhaps a maximum over all positions, and one dense layer."""

from typing import Annotated, Any, Literal, Self, cast

import numpy as np
import torch
from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)
from torch import nn

from spriterl.agents.deep.sparse_convolution import Geometry
from spriterl.core.errors import SpriterlError
from spriterl.core.settings import Settings

_REACH = 11  # patches, across which a unit of the last layer sees


def _split(value: Any) -> Any:
    return str(value).strip("[]()").split(",") if isinstance(value, str | int) else value


PerLayer = Annotated[
    tuple[Annotated[int, Field(ge=1, le=512)], ...],
    Field(min_length=1, max_length=16),
    BeforeValidator(_split),
]
"""This is a number for each convolution, typed as `3,3,3,3`."""


def _or_auto(value: Any, check: ValidatorFunctionWrapHandler) -> Any:
    return "auto" if str(value).strip().lower() == "auto" else check(value)


_OrAuto = Annotated[PerLayer, WrapValidator(_or_auto), PlainSerializer(lambda value: value)]


class Architecture(Settings):
    """The paper gives the filters and the dense layer; the rest is ours."""

    gain: float = Field(8.0, gt=0, le=1000)
    """Features run from 0 to this. A grid that is 2% ones has a variance near 1 at 8."""
    place_gain: float = Field(64.0, ge=0, le=1000)
    """This weighs a bias that the first layer has for each position; 0 for none.

    Behind a maximum over positions, it tells where objects are when the grid holds no scenery.
    """
    filters: PerLayer = (64, 64, 64, 64)
    kernels: _OrAuto = Field("auto", validate_default=True)
    strides: _OrAuto = Field("auto", validate_default=True)
    """Either may be `auto`: see `layout`."""
    padded: bool = True
    pool: Literal["max", "none"] = "max"
    hidden: int = Field(128, ge=1, le=8192)

    @model_validator(mode="after")
    def _one_number_per_layer(self) -> Self:
        if any(len(numbers) != len(self.filters) for numbers in layout(self, 1)):
            raise ValueError("filters, kernels and strides need one number for each layer")
        return self


def layout(plan: Architecture, side: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Give the kernels and strides for features whose longer side is `side`.

    `auto` cuts the features into the smallest patches of which at most 11 fit across, and lets each
    unit of the last layer see 11 × 11 patches: in one step if a patch is one cell, else in three.
    """
    patch = -(-side // _REACH)
    kernels = (_REACH, 1, 1, 1) if patch == 1 else (patch, 3, 3, 3)
    strides = (1, 1, 1, 1) if patch == 1 else (patch, 2, 1, 1)
    return (
        kernels if isinstance(plan.kernels, str) else plan.kernels,
        strides if isinstance(plan.strides, str) else plan.strides,
    )


class QNetwork(nn.Module):
    """It maps (B, rows, columns, channels) features to (B, actions) values."""

    def __init__(
        self, plan: Architecture, shape: tuple[int, int, int], binary: bool, actions: int
    ) -> None:
        super().__init__()
        rows, columns, channels = shape
        kernels, strides = layout(plan, max(rows, columns))
        # `auto` fills up the last patches with zeros, where a given stride leaves a remainder out.
        automatic = isinstance(plan.strides, str)
        self._spare = spare = [-n % strides[0] if automatic else 0 for n in (rows, columns)]
        self.convolutions = nn.ModuleList()
        self._geometries = []
        for filters, kernel, stride in zip(plan.filters, kernels, strides, strict=True):
            padding = max(kernel - stride + 1, 0) // 2 if plan.padded else 0
            before = (rows, columns, channels)
            rows, columns = (
                (n + more + 2 * padding - kernel) // stride + 1
                for n, more in zip((rows, columns), spare, strict=True)
            )
            if min(rows, columns) < 1:
                raise SpriterlError(
                    f"features of {shape[0]} × {shape[1]} are too small for the network; "
                    "lower learner.kernels and learner.strides"
                )
            if not self.convolutions:
                self.places = nn.Parameter(1e-3 * torch.randn(rows, columns, filters))
            layer = nn.Conv2d(channels, filters, kernel, stride, padding)
            layer.weight.data = layer.weight.data.contiguous(memory_format=torch.channels_last)
            if binary and not self.convolutions:
                layer.weight.data *= 0.25  # small, so that learning soon outweighs it
                layer.bias = nn.Parameter(torch.zeros(filters))
            self.convolutions.append(layer)
            self._geometries.append(Geometry(*before, kernel, stride, padding, rows, columns))
            channels, spare = filters, [0, 0]
        self.gain = plan.gain if binary else plan.gain / 255
        self.place_gain = plan.place_gain
        self.pool = plan.pool == "max"
        self.hidden = nn.Linear(channels * (1 if self.pool else rows * columns), plan.hidden)
        self.output = nn.Linear(plan.hidden, actions)

    def layers(self) -> list[tuple[nn.Conv2d, Geometry]]:
        return list(zip(cast(list[nn.Conv2d], self.convolutions), self._geometries, strict=True))

    def forward(self, features: torch.Tensor, dtype: torch.dtype = torch.float32) -> torch.Tensor:
        """The convolutions run in `dtype`. The rest is float32, since actions differ by little."""
        first, *others = (layer for layer, _ in self.layers())
        if any(self._spare):
            features = nn.functional.pad(features, [0, 0, 0, self._spare[1], 0, self._spare[0]])
        x = _convolve(first, features, self.gain, dtype)
        x = x.add_(self.place_gain * self.places).to(dtype).relu_()
        for layer in others:
            x = _convolve(layer, x, 1, dtype).relu_()
        if self.pool:
            x = nn.functional.max_pool2d(x.permute(0, 3, 1, 2), x.shape[1:3])
        return self.output(self.hidden(x.flatten(1).float()).relu_())


class TorchBackend:
    """It runs a network by PyTorch's own layers, in `dtype` when it is `training`."""

    def __init__(self, network: QNetwork, dtype: torch.dtype) -> None:
        self._network, self._dtype = network, dtype

    def values(self, features: np.ndarray, training: bool = False) -> np.ndarray:
        x = torch.from_numpy(features).to(self._network.places.device)
        with torch.set_grad_enabled(training):
            self._last = self._network(x, self._dtype if training else torch.float32)
        return self._last.detach().cpu().numpy()

    def backward(self, slopes: np.ndarray) -> None:
        """Set each parameter's `grad`, from the gradient of the last `values`."""
        self._network.zero_grad()
        self._last.backward(torch.from_numpy(slopes).to(self._last.device))


def _convolve(layer: nn.Conv2d, x: torch.Tensor, gain: float, dtype: torch.dtype) -> torch.Tensor:
    """Apply `layer` to `gain` times channels-last `x`. The weights take the gain, being fewer."""
    assert layer.bias is not None
    weight = layer.weight if gain == 1 else layer.weight * gain
    weight, bias = weight.to(dtype), layer.bias.to(dtype)
    if layer.kernel_size == (1, 1):  # with a stride, PyTorch's gradient can overrun its memory
        return x[:, :: layer.stride[0], :: layer.stride[1]].to(dtype) @ weight.flatten(1).T + bias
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
    x = x[:, : rows * side, : columns * side].reshape(batch, rows, side, columns, -1)
    x = x.transpose(2, 3).flatten(3)
    return (x.to(dtype) @ weight.permute(0, 2, 3, 1).flatten(1).T).add_(bias)

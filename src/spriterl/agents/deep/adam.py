"""This is Adam (Kingma and Ba, 2015). PyTorch's own is several times slower on so few weights."""

from collections.abc import Iterable

import numpy as np
import torch

from spriterl.core.kernels import kernel
from spriterl.core.state import State

_FIRST, _SECOND, _EPSILON = 0.9, 0.999, 1e-8
_MOMENTS = ("exp_avg", "exp_avg_sq")


class Adam:
    """Where parameters have a `grad` already, it must stay that tensor, laid out as they are."""

    def __init__(self, parameters: Iterable[torch.Tensor], alpha: float) -> None:
        self._alpha = alpha
        self._slots = [(p, torch.zeros_like(p), torch.zeros_like(p)) for p in parameters]
        self._flat = [
            [t.data.as_strided([t.numel()], [1]).numpy() for t in (p, p.grad, *moments)]
            for p, *moments in self._slots
            if p.grad is not None
        ]

    def step(self, number: int) -> None:
        """Take the `number`-th step, counted from 1."""
        root = (1 - _SECOND**number) ** 0.5
        rate, epsilon = self._alpha * root / (1 - _FIRST**number), _EPSILON * root
        for arrays in self._flat:
            _step(*arrays, rate, epsilon)
        if self._flat:
            return
        for parameter, mean, square in self._slots:
            assert parameter.grad is not None
            mean.lerp_(parameter.grad, 1 - _FIRST)
            square.lerp_(parameter.grad.square(), 1 - _SECOND)
            parameter.data.addcdiv_(mean, square.sqrt().add_(epsilon), value=-rate)

    def state(self) -> State:
        return {name: t.cpu().contiguous().numpy() for name, t in self._named().items()}

    def restore(self, state: State) -> None:
        for name, moment in self._named().items():
            moment.copy_(torch.tensor(state.get(name, 0)))

    def _named(self) -> dict[str, torch.Tensor]:
        slots = enumerate(self._slots)
        return {f"{n}/{name}": slot[i] for n, slot in slots for i, name in enumerate(_MOMENTS, 1)}


@kernel(error_model="numpy")
def _step(
    weights: np.ndarray,
    slopes: np.ndarray,
    means: np.ndarray,
    squares: np.ndarray,
    rate: float,
    epsilon: float,
) -> None:
    for n in range(len(weights)):
        mean = means[n] + np.float32(1 - _FIRST) * (slopes[n] - means[n])
        square = squares[n] + np.float32(1 - _SECOND) * (slopes[n] * slopes[n] - squares[n])
        mean = np.float32(0) if abs(mean) < np.float32(1e-30) else mean  # denormals are slow
        weights[n] -= np.float32(rate) * mean / (np.sqrt(square) + np.float32(epsilon))
        means[n], squares[n] = mean, square

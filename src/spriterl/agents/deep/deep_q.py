"""Deep Q-learning takes equation (1) of Chen, Yuan and Li (2019), as a gradient step."""

import copy
from typing import Literal, NamedTuple

import numpy as np
import torch
from pydantic import Field

from spriterl.agents.deep import tensors
from spriterl.agents.deep.adam import Adam
from spriterl.agents.deep.dense import DenseEncoder
from spriterl.agents.deep.q_network import Architecture, QNetwork, TorchBackend
from spriterl.agents.deep.sparse_backend import SparseBackend
from spriterl.core.errors import DivergedError
from spriterl.core.interfaces import Features, Learner
from spriterl.core.settings import PositiveCount, Probability
from spriterl.core.state import State, nest, part
from spriterl.rl.learner import Metrics
from spriterl.rl.returns import n_step_returns

_AT_ONCE = 32  # steps, whose layers stay in the cache


class DeepQSettings(Architecture):
    alpha: float = Field(1e-4, gt=0, le=1)  # Adam's learning rate
    gamma: Probability = 0.9
    target_every: PositiveCount = 250
    """The target network is a copy made every so many updates; 1 is equation (1) as printed."""
    device: str = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    threads: int = Field(1, ge=1, le=256)


class Transitions(NamedTuple):
    """A batch has B actions, each with the n steps that followed it."""

    before: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray  # (B, n); 0 past the episode's end
    steps: np.ndarray  # between `before` and `after`: n, or fewer at the episode's end
    after: np.ndarray
    terminated: np.ndarray


class DeepQ(Learner):
    """This learner is a Q-network, its target network, and Adam."""

    Settings = DeepQSettings
    reads = ("dense",)

    def __init__(
        self, settings: DeepQSettings, encoder: DenseEncoder, actions: int, rng: np.random.Generator
    ) -> None:
        self.actions, self.gamma = actions, settings.gamma
        self._settings = settings
        torch.set_num_threads(settings.threads)
        torch.backends.cudnn.deterministic = True  # or a seed would not repeat its run on a GPU
        self._device = tensors.find_device(settings.device)
        encoder.move_to(self._device)
        with tensors.seeded(rng):
            self._network = QNetwork(settings, encoder.shape, encoder.binary, actions)
        self._network.to(self._device)
        self._target = copy.deepcopy(self._network).requires_grad_(False)
        self._online, self._frozen = self._backend(self._network), self._backend(self._target)
        self._optimiser = Adam(self._network.parameters(), settings.alpha)
        self._updates = 0

    def values(self, features: Features) -> np.ndarray:
        return self.batch_values(np.asarray(features)[None])[0]

    def batch_values(self, features: np.ndarray) -> np.ndarray:
        """Give (B, actions) values of B steps' features."""
        starts = range(0, len(features), _AT_ONCE)
        values = np.concatenate([self._online.values(features[n : n + _AT_ONCE]) for n in starts])
        if not np.isfinite(values).all():
            raise self._diverged()
        return values

    def update(self, batch: Transitions) -> Metrics:
        """Move Q(s, a) towards r + γ r′ + … + γⁿ max Q(sₙ, ·), under the Huber loss."""
        later = self._frozen.values(batch.after, training=True).max(1)
        targets = n_step_returns(batch.rewards, batch.steps, batch.terminated, later, self.gamma)

        values = self._online.values(batch.before, training=True)
        taken = np.arange(len(values)), batch.actions.astype(np.intp)
        errors = values[taken] - targets
        if not np.isfinite(errors).all():
            raise self._diverged()
        clipped, slopes = errors.clip(-1, 1), np.zeros_like(values)
        slopes[taken] = clipped / len(errors)
        self._online.backward(slopes)
        self._updates += 1
        self._optimiser.step(self._updates)
        if self._updates % self._settings.target_every == 0:
            self._target.load_state_dict(self._network.state_dict())
        huber = clipped @ (errors - clipped / 2)
        return Metrics(len(errors), huber, abs(errors).sum(), values[taken].sum(dtype=float))

    def state(self) -> State:
        return {"updates": np.array([self._updates])} | nest(
            network=tensors.network_state(self._network),
            target=tensors.network_state(self._target),
            optimiser=self._optimiser.state(),
        )

    def exported(self, size: int) -> State:
        return {k: a for k, a in self.state().items() if not k.startswith(("target", "optimiser"))}

    def restore(self, state: State) -> None:
        self._updates = state["updates"].item()
        tensors.restore_network(self._network, part(state, "network"))
        tensors.restore_network(self._target, part(state, "target") or part(state, "network"))
        self._optimiser.restore(part(state, "optimiser"))

    def _backend(self, network: QNetwork) -> SparseBackend | TorchBackend:
        precision, device = self._settings.precision, self._device
        if device.type == "cpu" and self._settings.threads == 1 and precision != "bfloat16":
            return SparseBackend(network)
        halved = precision == "bfloat16" or (precision == "auto" and tensors.has_bfloat16(device))
        return TorchBackend(network, torch.bfloat16 if halved else torch.float32)

    def _diverged(self) -> DivergedError:
        return DivergedError(
            f"the Q-network diverged after {self._updates:,} updates; "
            f"try a learner.alpha below {self._settings.alpha:g}"
        )

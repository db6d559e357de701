"""Deep Q-learning: equation (1) of Chen, Yuan and Li (2019), as a gradient step."""

import copy
from typing import Literal, NamedTuple

import numpy as np
import torch
from pydantic import Field

from spriterl.agents.deep import tensors
from spriterl.agents.deep.adam import Adam
from spriterl.agents.deep.dense import DenseEncoder
from spriterl.agents.deep.q_network import Architecture, QNetwork, TorchNetwork
from spriterl.agents.deep.sparse_backend import SparseNetwork
from spriterl.core.errors import DivergedError
from spriterl.core.interfaces import Features, Learner
from spriterl.core.settings import PositiveCount, Probability
from spriterl.core.state import State, nest, part

_AT_ONCE = 32  # moments, whose layers stay in the cache


class DeepQSettings(Architecture):
    alpha: float = Field(1e-4, gt=0, le=1)
    """Adam's learning rate."""
    gamma: Probability = 0.9
    target_every: PositiveCount = 250
    """Updates between copies to the target network; 1 is equation (1) as printed."""
    device: str = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    threads: int = Field(1, ge=1, le=256)


class Transitions(NamedTuple):
    """A batch of B actions, each with the n steps that followed it."""

    before: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    """(B, n); 0 past the episode's end."""
    steps: np.ndarray
    """How many steps lie between `before` and `after`: n, or fewer at the episode's end."""
    after: np.ndarray
    terminated: np.ndarray


class DeepQ(Learner):
    """A Q-network, its target network, and Adam."""

    Settings = DeepQSettings
    reads = ("dense",)

    def __init__(
        self, settings: DeepQSettings, encoder: DenseEncoder, actions: int, rng: np.random.Generator
    ) -> None:
        self.actions, self.gamma = actions, settings.gamma
        self._settings = settings
        torch.set_num_threads(settings.threads)
        self._device = tensors.find_device(settings.device)
        encoder.move_to(self._device)
        with tensors.seeded(rng):
            self._network = QNetwork(settings, encoder.shape, encoder.binary, actions)
        self._network.to(self._device)
        self._target = copy.deepcopy(self._network).requires_grad_(False)
        self._now, self._later = self._runner(self._network), self._runner(self._target)
        self._optimiser = Adam(self._network.parameters(), settings.alpha)
        self._updates = 0

    def values(self, features: Features) -> np.ndarray:
        return self.batch_values(np.asarray(features)[None])[0]

    def batch_values(self, features: np.ndarray) -> np.ndarray:
        """(B, actions) values of B moments' features."""
        starts = range(0, len(features), _AT_ONCE)
        values = np.concatenate([self._now.values(features[n : n + _AT_ONCE]) for n in starts])
        if not np.isfinite(values).all():
            raise self._diverged()
        return values

    def learn(self, batch: Transitions) -> None:
        """Move Q(s, a) towards r + γ r′ + … + γⁿ max Q(sₙ, ·), under the Huber loss."""
        gamma = self.gamma
        returns = batch.rewards @ gamma ** np.arange(batch.rewards.shape[1])
        discounts = np.where(batch.terminated, 0, gamma**batch.steps)
        targets = returns + discounts * self._later.values(batch.after, training=True).max(1)

        values = self._now.values(batch.before, training=True)
        taken = np.arange(len(values)), batch.actions.astype(np.intp)
        errors = values[taken] - targets
        if not np.isfinite(errors).all():
            raise self._diverged()
        slopes = np.zeros_like(values)
        slopes[taken] = errors.clip(-1, 1) / len(errors)
        self._now.backward(slopes)
        self._updates += 1
        self._optimiser.step(self._updates)
        if self._updates % self._settings.target_every == 0:
            self._target.load_state_dict(self._network.state_dict())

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

    def _runner(self, network: QNetwork) -> SparseNetwork | TorchNetwork:
        precision, device = self._settings.precision, self._device
        if device.type == "cpu" and self._settings.threads == 1 and precision != "bfloat16":
            return SparseNetwork(network)
        halved = precision == "bfloat16" or (precision == "auto" and tensors.has_bfloat16(device))
        return TorchNetwork(network, torch.bfloat16 if halved else torch.float32)

    def _diverged(self) -> DivergedError:
        return DivergedError(
            f"the Q-network diverged after {self._updates:,} updates; "
            f"try a learner.alpha below {self._settings.alpha:g}"
        )

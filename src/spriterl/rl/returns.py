"""Returns are pure functions of rewards and values, and know of no network."""

import numpy as np

from spriterl.core.kernels import kernel


@kernel
def q_lambda_returns(
    rewards: np.ndarray,
    bonuses: np.ndarray,
    values: np.ndarray,
    continues: np.ndarray,
    discounts: np.ndarray,
    lambda_: float,
) -> np.ndarray:
    """Compute the returns of Peng's Q(λ) (Peng and Williams, 1996).

        G[t] = r[t + 1] + b[t + 1] + γ[t + 1] (λ G[t + 1] + (1 − λ) v[t + 1])    if step t continues
        G[t] = v[t]                                                              if it does not

    Each array is (T,). The reward r[t], the exploration bonus b[t] and the discount γ[t] come on
    arriving at step t, and v[t] is max Q there, or the value of a terminal state. A step continues
    if the next element follows it in one episode, so several sequences may be laid end to end.
    """
    returns, following = values.copy(), 0.0
    for t in range(len(values) - 1, -1, -1):
        value = values[t]
        if continues[t]:
            returns[t] = following
            value = lambda_ * following + (1 - lambda_) * value
        following = discounts[t] * value + rewards[t] + bonuses[t]
    return returns


def n_step_returns(
    rewards: np.ndarray, steps: np.ndarray, terminated: np.ndarray, values: np.ndarray, gamma: float
) -> np.ndarray:
    """Compute G = r₁ + γ r₂ + … + γⁿ⁻¹ rₙ + γⁿ v (Sutton and Barto, 1998, section 7.1).

    `rewards` is (B, N), with zeros after each row's n `steps`. The others are (B,). The value v of
    the state that was reached counts only where the episode has not `terminated` there.
    """
    discounts = np.where(terminated, 0, gamma**steps)
    return rewards @ gamma ** np.arange(rewards.shape[1]) + discounts * values

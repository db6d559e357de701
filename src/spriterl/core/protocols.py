"""The parts of a run: game → view → record → features → values → action.

Each part names its settings' model in the class attribute `Settings`, and is built as:

    Game(settings, rng)
    Encoder(settings, shape, rng)               shape: that of the view which it reads
    Learner(settings, encoder, actions, rng)
    Agent(settings, encoder, learner, rng)

`rng` is a NumPy generator that the part alone draws from.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple, Protocol

import numpy as np

from spriterl.core.state import State

View = Literal["palette", "rgb", "objects", "picture"]
"""Ways to look at a game.

palette  (H, W) uint8, ALE's palette bytes: the colour is `byte >> 1`
rgb      (H, W, 3) uint8
objects  (N, 5) int16, a row (kind, x, y, width, height) for each true object, then rows of -1

An encoder may ask for the `picture`, which is the game's own: palette or rgb.
"""

TRUNCATED, TERMINATED = -1, -2
"""What a replay holds in place of the action, at an episode's last moment."""


class Sparse(NamedTuple):
    """The features that are on: distinct int64 ids, and float32 values unless all are 1."""

    ids: np.ndarray
    values: np.ndarray | None = None


Features = Sparse | np.ndarray


class Outcome(NamedTuple):
    """What one action did. A learner bootstraps through `truncated`, never `terminated`."""

    reward: float
    frames: int
    terminated: bool
    truncated: bool


class Stateful(Protocol):
    """A part that can be saved and restored between episodes."""

    def state(self) -> State:
        """All that it needs to go on exactly. The arrays are valid until it is next used."""

    def restore(self, state: State) -> None:
        """Take over a state, in a part that was newly built with the same settings."""


class Game(Stateful, Protocol):
    """Something to play. Actions are 0 … `actions` - 1."""

    actions: int
    action_names: Sequence[str]
    shapes: dict[View, tuple[int, ...]]
    """The views on offer; the first is the game's own."""
    repeat: int
    """The frames that an action is held for."""
    frame_rate: float
    """Frames a second when a person plays."""

    def reset(self) -> int:
        """Start an episode. Returns the frames that passed before the first decision."""

    def step(self, action: int) -> Outcome:
        """Play one decision."""

    def bare_step(self, action: int) -> None:
        """Move on as `step` does, with none of our own work: the yardstick of `bench`."""

    def branch(self, action: int, name: View) -> np.ndarray:
        """The view that `action` would lead to. Only for fitting: it spoils the present view."""

    def view(self, name: View) -> np.ndarray:
        """The present picture. The array is valid until the next `step` or `reset`."""


class Glimpse(NamedTuple):
    """One moment of the random play that an encoder is fitted on."""

    view: np.ndarray
    first: bool
    """Whether an episode starts here."""
    branches: Callable[[], list[np.ndarray]] | None = None
    """Where a game is being played: gives the view after each action that could come next."""
    action: int | None = None
    """The action that led here, where it is known."""


class Encoder(Stateful, Protocol):
    """Turns views into features. One that has `note_action(action)` is told of each action."""

    view: View
    size: int
    """The number of features."""
    history: int
    """How many of the latest records `features` reads."""
    fit_frames: int
    """How many frames of random play `fit` wants before training; 0 for none."""

    def fit(self, play: Iterable[Glimpse]) -> None:
        """Learn what must be known before training."""

    def reset(self) -> None:
        """Forget the episode."""

    def observe(self, view: np.ndarray) -> np.ndarray:
        """A compact record of the view, in a new array. This is what a replay stores."""

    def features(self, records: Sequence[np.ndarray]) -> Features:
        """The features of one moment, from the episode's latest records, oldest first. Pure.

        There are fewer than `history` records at an episode's start.
        """


class Learner(Stateful, Protocol):
    """Estimates action values. How it is taught is between it and its kind of agent."""

    actions: int

    def values(self, features: Features) -> np.ndarray:
        """A value for each action. Changes nothing."""


class Actor(Protocol):
    """What the loop drives: an agent that learns, or a player that does not."""

    view: View

    def reset(self) -> None:
        """Get ready for an episode."""

    def act(self, view: np.ndarray, reward: float) -> int:
        """Choose an action. `reward` is the game's own for the last one; 0 at the start."""

    def finish(self, view: np.ndarray, reward: float, terminated: bool) -> None:
        """See how the episode ended."""


class Agent(Actor, Stateful, Protocol):
    """An actor that learns. It owns exploration, replay, and any adapting of its encoder."""

    fit_frames: int
    warm_up: int
    """The decisions after which a step of training costs what it will go on costing."""

    def fit(self, play: Iterable[Glimpse]) -> None:
        """Fit the encoder, on `fit_frames` frames of random play."""

    def player(self, rng: np.random.Generator) -> Actor:
        """An actor that plays what has been learned, and changes none of it."""

"""The parts of a run: game → view → record → features → values → action.

Each part names its settings' model in the class attribute `Settings`, and is built as:

    Game(settings, rng)
    Encoder(settings, shape, rng)               shape: that of the view which it reads
    Learner(settings, encoder, actions, rng)
    Agent(settings, encoder, learner, rng)
    Agent(settings, shape, actions, rng)        one that has no encoder and no learner

`rng` is a NumPy generator that the part alone draws from.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from spriterl.core.errors import SpriterlError
from spriterl.core.settings import Settings as BaseSettings
from spriterl.core.state import State, pack, unpack, without_replay

View = Literal["palette", "rgb", "objects", "picture"]
"""Ways to look at a game.

palette  (H, W) uint8, ALE's palette bytes: the colour is `byte >> 1`
rgb      (H, W, 3) uint8
objects  (N, 5) int16, a row (kind, x, y, width, height) for each true object, then rows of -1

An encoder may ask for the `picture`, which is the game's own: palette or rgb.
"""

Form = Literal["sparse", "dense"]
"""Whether features are a `Sparse` or an array."""


class Sparse(NamedTuple):
    """The features that are on: distinct int64 ids, and float32 values unless all are 1."""

    ids: np.ndarray
    values: np.ndarray | None = None


Features = Sparse | np.ndarray


def as_sparse(features: Features) -> Sparse:
    """A dense array is its elements that are not zero; a whole number there has 255 for 1."""
    if isinstance(features, Sparse):
        return features
    ids = np.flatnonzero(features)
    return Sparse(ids, None if features.dtype == bool else features.ravel()[ids] / np.float32(255))


class Outcome(NamedTuple):
    """What one action did. A learner bootstraps through `truncated`, never `terminated`."""

    reward: float
    frames: int
    terminated: bool
    truncated: bool
    died: bool = False
    """Whether the player lost a life. The episode may go on, but `sprite`'s return ends here."""


class Saved(NamedTuple):
    """A game in mid-episode. Only the game that gave it can return to it."""

    content: Any
    size: int
    """About how many bytes of memory it holds."""


class Inspection(NamedTuple):
    """What a search asks of a game's steps."""

    lines: bool = False
    """Whether to note the lines of its code that run. It counts from the next `reset`."""
    expressions: tuple[str, ...] = ()
    """These are in the game's own language, and are evaluated after each frame."""
    hasty: bool = False
    """Whether it may leave out the drawing of frames that no view shows."""
    patience: float | None = None
    """The CPU seconds after which a frame may count as a hang, in place of the game's setting."""


class Insight(NamedTuple):
    """What happened inside a game in its last `step` or `reset`. It may leave out any of this."""

    lines: Mapping[str, frozenset[int]] = MappingProxyType({})
    """The lines that ran, by the path of their file."""
    values: Mapping[str, float | str] = MappingProxyType({})
    """Each expression's highest value, with 1 for true, or else the reason why it had none."""
    slowest: float | None = None
    """The CPU seconds of the slowest frame."""
    stood: bool = False
    """Whether the episode was ended only because the picture stood still."""


Variables = Mapping[str, float | bool | str]
"""A game's numbers, flags and words, each under an expression that gives it."""


class NewAction(NamedTuple):
    """An action that an agent's earlier game lacked. It holds its parent's keys, and `more`."""

    parent: int
    more: frozenset[str]


class RandomStep(NamedTuple):
    """An encoder is fitted on these steps of random play."""

    view: np.ndarray
    first: bool
    """Whether an episode starts here."""
    branches: Callable[[], list[np.ndarray]] | None = None
    """Where a game is being played: gives the view after each action that could come next."""
    action: int | None = None
    """The action that led here, where it is known."""
    names: Sequence[str] = ()
    """These name the game's actions, where they are known."""
    scale: float | None = None
    """A place in an action's name is in pixels of which so many make one of the view's."""


class Box(NamedTuple):
    """A box is in a view's pixels, from the top left."""

    x: int
    y: int
    width: int
    height: int

    def of(self, picture: np.ndarray) -> np.ndarray:
        """Give the part of a picture that lies in the box, without copying it."""
        return picture[self.y : self.y + self.height, self.x : self.x + self.width]


class Found(NamedTuple):
    """This is what an encoder has found in a view."""

    objects: np.ndarray
    """Each has a kind, x, y, width and height by name."""
    player: Box | None
    """What it takes for the player, which may be where a hidden one was last seen."""


class Part:
    """A part can be saved and restored. By default it has nothing to keep."""

    Settings: type[BaseSettings] = BaseSettings

    def built(self) -> None:
        """Hear that its constructor has ended, and that it has learned nothing yet."""

    def state(self) -> State:
        """Give what outlasts an episode. The arrays are valid until the part is next used."""
        return {}

    def restore(self, state: State) -> None:
        """Take over a state, in a part that was newly built with the same settings."""

    def episode_state(self) -> State:
        """Give what else it needs to go on exactly, from the middle of an episode."""
        return {}

    def restore_episode(self, state: State) -> None:
        """Take that over, after `restore` and `reset`."""


class Stochastic(Part):
    """This part's state is that of the generator which it draws from."""

    _rng: np.random.Generator

    def state(self) -> State:
        return {"rng": pack(self._rng.bit_generator.state)}

    def restore(self, state: State) -> None:
        self._rng.bit_generator.state = unpack(state["rng"])


class Game(Stochastic, ABC):
    """Something to play. Actions are 0 … `actions` - 1.

    Its state between episodes decides the next one, so it has no `episode_state`: a `Tape` of the
    actions brings it back. `restore` may be called between any two episodes.
    """

    actions: int
    action_names: Sequence[str]
    action_keys: Sequence[frozenset[str]] = ()
    """Where it is known: the keys that a person holds for each action, as pygame names them."""
    shapes: dict[View, tuple[int, ...]]
    """The views on offer; the first is the game's own."""
    repeat: int
    """The frames that an action is held for."""
    frame_rate: float
    """Frames a second when a person plays."""
    chosen: Mapping[str, Any] = MappingProxyType({})
    """Settings that it has worked out for itself, which a new run stores."""
    notes: Sequence[str] = ()
    """Lines that tell the user of those choices."""
    advice: Sequence[str] = ()
    """Sentences that say where those choices are doubtful, and what to try."""

    @property
    def own_view(self) -> View:
        return next(iter(self.shapes))

    @abstractmethod
    def reset(self) -> int:
        """Start an episode. Returns the frames that passed before the first decision."""

    @abstractmethod
    def step(self, action: int) -> Outcome:
        """Play one decision."""

    @abstractmethod
    def view(self, name: View) -> np.ndarray:
        """The present picture. The array is valid until the next `step` or `reset`."""

    def branch(self, action: int, name: View) -> np.ndarray:
        """The view that `action` would lead to. Only for fitting: it spoils the present view."""
        raise SpriterlError("this agent needs a game that can be copied, which this one cannot be")

    def bare_step(self, action: int) -> None:
        """Move on as `step` does, with none of our own work: the yardstick of `bench`."""
        self.step(action)

    def full_picture(self) -> np.ndarray:
        """The present picture in RGB, at the size at which the game draws it."""
        return self.view("rgb")

    def crop(self, box: Box) -> np.ndarray:
        """A part of the `full_picture`, which may cost much less than the whole."""
        return box.of(self.full_picture())

    def save(self) -> Saved | None:
        """Keep the state of an episode that is not over, if it can. If not, a search replays."""
        return None

    def load(self, saved: Saved) -> bool:
        """Return to a state and its views, even after a crash or `reset`. False if it is lost."""
        return False

    def drop(self, saved: Saved) -> None:
        """Free a state that will not be loaded again."""

    def inspect(self, inspection: Inspection) -> bool:
        """Heed this from now on. Returns whether the game can evaluate expressions itself."""
        return False

    def insight(self) -> Insight:
        """Say what it was asked to `inspect`, also after a crash."""
        return Insight()

    def variables(self) -> Variables:
        """Give what it knows of its present state, by which a search tells states apart."""
        return {}

    def spare_keys(self) -> list[str]:
        """List more items for game.keys that its code reads, as for menus. It ends the episode."""
        return []

    def conversions(self) -> dict[str, Any]:
        """For a `Port`: how a user's own pictures become views, and actions the game's own."""
        return {}

    def fingerprint(self) -> dict[str, str]:
        """A checksum for each part of a user's game. Ours are known by their settings alone."""
        return {}

    def raised(self, error: BaseException) -> bool:
        """Whether an exception came out of the user's code, and so is a crash of the game."""
        return False

    def close(self) -> None:
        """Free what it holds outside this process."""


class Encoder(Part, ABC):
    """An encoder turns the views of one game into features."""

    view: View = "picture"
    form: Form = "sparse"
    size: int
    """The number of features."""
    history = 1
    """How many of the latest records `features` reads."""
    fit_frames = 0
    """How many frames of random play `fit` wants before training."""

    def fit(self, play: Iterable[RandomStep]) -> None:
        """Learn what must be known before training."""

    def reset(self) -> None:
        """Forget the episode."""

    def note_action(self, action: int) -> None:
        """Hear of the action that was taken on the last view."""

    @abstractmethod
    def observe(self, view: np.ndarray) -> np.ndarray:
        """Make a compact record of the view, in a new array. This is what a replay stores."""

    @abstractmethod
    def features(self, records: Sequence[np.ndarray]) -> Features:
        """Compute a step's features from the episode's latest records, oldest first. It is pure.

        There are fewer than `history` records at an episode's start.
        """

    def found(self) -> Found | None:
        """Give the last view's objects and its player, if it seeks any."""
        return None

    def fork(self, collecting: bool = False) -> Self:
        """Make an encoder for another game, which shares all that this one learns, even later.

        Observing teaches it nothing. If `collecting`, it gathers `statistics`. The default serves
        where `reset` puts new objects in the place of those that `observe` changes.
        """
        fork = copy.copy(self)
        fork.reset()
        return fork

    def training_fork(self) -> Self:
        """Make the fork that training uses where it plays one game."""
        return self.fork(collecting=True)

    def statistics(self) -> State:
        """Give what its views since the last call can teach. That is in no `episode_state`."""
        return {}

    def merge(self, statistics: State) -> None:
        """Take in a fork's statistics. The same ones in the same order give the same encoder."""


class Learner(Part, ABC):
    """A learner estimates action values. `rl/learner.py` says how to train one from replay."""

    reads: tuple[Form, ...]
    actions: int

    @abstractmethod
    def values(self, features: Features) -> np.ndarray:
        """Give a value for each action, and change nothing."""

    def exported(self, size: int) -> State:
        """Give a state that only has to play, as `Agent.exported` does."""
        return self.state()


class Actor(Part, ABC):
    """The loop drives an actor: an agent that learns, or a player that does not."""

    view: View = "picture"
    looks = True
    """If not, it is given an empty array in place of each view."""

    def reset(self) -> None:
        """Get ready for an episode."""

    @abstractmethod
    def act(self, view: np.ndarray, reward: float) -> int:
        """Choose an action. `reward` is the game's own for the last one; 0 at the start."""

    def finish(self, view: np.ndarray, reward: float, terminated: bool) -> None:
        """See how the episode ended."""

    def note_death(self) -> None:
        """Hear that the last action cost a life, before the `act` or `finish` that follows it."""

    def overruled(self, action: int) -> None:
        """Hear that this action was taken in place of the one just chosen."""

    def found(self) -> Found | None:
        """Give `Encoder.found` for the view that it last acted on."""
        return None


class Agent(Part, ABC):
    """A run trains an agent. It is an `Actor` that learns as it plays, or a `ParallelAgent`."""

    view: View = "picture"
    takes: type = Encoder
    """The encoders that it can work with."""
    encoder: Encoder | None = None
    learner: Learner | None = None
    fit_frames = 0
    warm_up = 0
    """The decisions after which a step of training costs what it will go on costing."""

    def fit(self, play: Iterable[RandomStep]) -> None:
        """Get ready to train, on `fit_frames` frames of random play."""
        if self.encoder:
            self.encoder.fit(play)

    def carry_over(self, new_actions: Mapping[int, NewAction]) -> None:
        """Get ready to train on another game, in place of `fit`. It has an `exported` state."""

    @abstractmethod
    def player(self, rng: np.random.Generator) -> Actor:
        """Make an actor that plays what has been learned, and changes none of it."""

    def metrics(self) -> dict[str, float]:
        """Give `epsilon`, and the mean `loss`, |`td_error`| and `q` since the last call.

        Those three are left out if there was no update. It changes nothing that is saved.
        """
        return {}

    def exported(self, size: int) -> State:
        """Give a state for `restore` that only has to play. `size` is the bytes to aim for."""
        return without_replay(self.state())

"""A true copy of a user's game, on which an action can be tried."""

import copy
import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
from gymnasium.utils import EzPickle

from spriterl.core.errors import SpriterlError

T = TypeVar("T")


@contextmanager
def copy_of(game: T) -> Iterator[T]:
    """Whatever the copy draws from `random` and `numpy.random` is put back afterwards."""
    states = random.getstate(), np.random.get_state()
    base: Any = EzPickle  # for the while, so as to reach a game at any depth inside another
    base.__deepcopy__ = _by_attributes
    try:
        other = copy.deepcopy(game)
    except Exception as error:
        raise SpriterlError(
            f"this agent needs a game that can be copied, to try each action on: {error}"
        ) from None
    finally:
        del base.__deepcopy__
    try:
        yield other
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


def _by_attributes(env: EzPickle, memo: dict[int, Any]) -> EzPickle:
    """`EzPickle`'s own way is to call the constructor again, which gives a fresh game."""
    other = memo[id(env)] = object.__new__(type(env))
    vars(other).update(copy.deepcopy(vars(env), memo))
    return other

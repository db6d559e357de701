"""What the set-up knows of a game before it tries anything."""

import re
from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType

from spriterl.games.hosted.messages import Line


class Source:
    """The defaults are those of a game whose code is not read."""

    keys: Sequence[str] = ()
    """The game is known to read these."""
    keys_to_try: Sequence[str] = ()
    """These may play the game. The usual ones come first."""
    menu_keys: Sequence[str] = ()
    """These may lead through a menu, beside the usual ones. Only a search by pictures asks."""
    holds = True
    """Whether it cares how long a key is down, so that two at once mean something."""
    clicks = points = False
    """Whether it hears the mouse's buttons, and whether the mouse at all."""
    is_traced = False
    """Whether its host can tell which of its lines run."""
    types = False
    """Whether it may take text."""
    texts: Collection[str] = ()
    """These are its literal strings."""
    key_lines: Mapping[str, set[Line]] = MappingProxyType({})
    """These lines name each key."""
    pointer_lines: frozenset[Line] = frozenset()
    """These lines seem to ask where the mouse is."""
    unrepeatable = "the game may keep something from one episode to the next"
    """This says what can make two episodes of one seed differ."""

    def may_play_later(self, key: str) -> bool:
        """Whether a key that did nothing in any trial may still be one of the game's controls."""
        return False

    def spells(self, expression: str | None) -> bool:
        """Whether the code has the names in it, so that it may get a value later."""
        return expression is None

    def counters(self) -> set[str]:
        """Collect the names that something is added to."""
        return set()

    def only_starts_again(self, score: str) -> bool:
        """Whether the score falls only when a new game begins. A difference falls in play."""
        return not re.search(r"[\w)\]]\s*-\s*[^\W\d]", score)

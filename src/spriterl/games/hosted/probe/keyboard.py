"""The keys that play a game, found by trying each from the same state."""

from itertools import combinations

from spriterl.games.hosted import keys
from spriterl.games.hosted.layouts import (
    ACROSS,
    DOWN,
    LAYOUTS,
    UNUSED_KEY,
    layout_mates,
    with_opposites,
)
from spriterl.games.hosted.probe.harms import harm_of, toggles
from spriterl.games.hosted.probe.trials import Move, Plan, Trials, observed

MOST_ACTIONS = 18  # up to which keys are combined
_EARLY, _LATE = 1.5, 6  # seconds of random play, after which keys are tried again
_HELD, _RELEASED = 4, 2  # decisions
_MOST_GUESSES = 3  # keys that did nothing: with more, some table of bindings reads them all
_SERVING = {"space", "mouse1", "up", "return"}


class Keyboard:
    """`playing` lists the keys that act, and `left_out` gives the reason for each of the others."""

    def __init__(self, trials: Trials) -> None:
        self._trials, self._order = trials, [*trials.source.keys_to_try, "space", "mouse1"]
        self.playing: list[str] = []
        self.left_out: dict[str, str] = {}
        clicks = trials.source.clicks and trials.given.mouse != "0"
        self.idle = [*trials.source.keys_to_try, *(["mouse1"] if clicks else [])]
        """These have done nothing in any trial."""
        taps = (keys.strokes(tap)[0].action for tap in trials.settings.start or ())
        self.starting = {key for tap in taps for key in tap.split("+")}
        """These are pressed on the way into play."""
        self._modifiers: dict[str, object] = {}
        """These act only beside a move, and each has its effect there."""
        self._found_in: dict[str, Plan] = {}
        """Each key that plays was first seen to act in this state."""
        self._try_keys(self.idle, ())
        self.states = [(), self._later((), _EARLY)]
        self._try_keys(self.idle, self.states[1])
        # A game may begin with a countdown, and a key that serves is idle until a ball is lost.
        if late := [key for key in self.idle if key in _SERVING or not self.playing]:
            state, was_idle = self._later(self.states[1], _LATE), not self.playing
            self._try_keys(late, state)
            self.states = [state] if was_idle else self.states
        if not self.playing and self._effect(UNUSED_KEY, ()) != self._effect("", ()):
            self.playing = ["space"]  # since any key plays it
        self._drop_duplicates()
        self._try_turns()
        self._drop_toggles()

    def _later(self, state: Plan, seconds: float) -> Plan:
        """Play on at random for so long, or until a second before the episode ends.

        Among the keys is one that means nothing, for a message that waits for any key.
        """
        plan = self._trials.random_play([*self.playing, UNUSED_KEY], seconds)
        trial = self._trials.play(plan, state)
        if len(trial) < len(plan) or trial[-1].ended:
            plan = plan[: max(len(trial) - 15, len(trial) // 3)]
        return (*state, *plan, Move())  # with no key down, so that each is pressed anew

    def _try_keys(self, untried: list[str], state: Plan) -> None:
        acting = [key for key in untried if self._acts(key, state)]
        self.idle = [key for key in self.idle if key not in acting]
        moves = with_opposites(self.playing + acting)
        for key in acting:
            if harm := None if key in moves else harm_of(self._trials, key, state, moves):
                self.left_out[key] = harm
            else:
                self.playing.append(key)
                self._found_in[key] = state

    def _effect(self, action: str, state: Plan) -> tuple[object, ...]:
        plan = self._trials.decisions([action] * _HELD + [""] * _RELEASED)
        return observed(self._trials.play(plan, state))

    def _acts(self, key: str, state: Plan) -> bool:
        """Try it alone, and then beside the moves, as a key for running or braking needs."""
        nothing = "" if key == "mouse1" else UNUSED_KEY
        if self._effect(key, state) not in (self._effect(k, state) for k in (nothing, "")):
            return True
        moves = with_opposites(self.playing)
        if not (state and moves and key in self._trials.source.keys):
            return False
        plan = self._trials.decisions([move for move in moves[1::-1] for _ in range(2 * _HELD)])
        with_key, without = (
            self._trials.play([m._replace(action=f"{m.action}+{k}") for m in plan], state)
            for k in (key, nothing)
        )
        if observed(with_key) in (observed(without), observed(self._trials.play(plan, state))):
            return False
        self._modifiers[key] = observed(with_key)
        return True

    def _drop_toggles(self) -> None:
        """Beside keys that move, one that toggles is an option. Without them it may be the game."""
        moves = with_opposites(self.playing)
        for key in [key for key in self.playing if moves and key not in moves]:
            if toggles(self._trials, key, self._found_in[key]):
                self.playing.remove(key)
                self.left_out[key] = "switches something on and off"

    def _drop_duplicates(self) -> None:
        """Keep the first of the keys that do the same, as WASD and the arrows often do."""
        self.playing.sort(key=self._order.index)
        alike = list(combinations(self.playing, 2))
        shown = set[str]()
        for state in self.states:
            alike = [(a, b) for a, b in alike if self._effect(a, state) == self._effect(b, state)]
            idle = self._effect(UNUSED_KEY, state)
            shown |= {first for first, _ in alike if self._effect(first, state) != idle}
        for first, second in alike:
            beside_moves = [self._modifiers.get(key) for key in (first, second)]
            same = first in shown or (beside_moves[0] and beside_moves[0] == beside_moves[1])
            if same and second in self.playing:
                self.playing.remove(second)
                self.left_out[second] = f"does what {first} does"

    def _try_turns(self) -> None:
        """Try each idle direction after the others, since the player may have faced that way."""
        for layout in LAYOUTS[:2]:
            for there in [key for key in layout if key in self.playing]:
                if idle := [key for key in layout if key in self.idle]:
                    self._try_keys(idle, (*self._trials.decisions([there] * _HELD), Move()))
        self.playing.sort(key=self._order.index)

    def forget(self, key: str) -> None:
        self.playing, self.idle = ([k for k in ks if k != key] for ks in (self.playing, self.idle))
        self.left_out.pop(key, None)

    def add_likely_keys(self) -> None:
        """Add those that did nothing here but may elsewhere, such as Up at a ladder."""
        source = self._trials.source
        in_use, spare = layout_mates(with_opposites(self.playing)), layout_mates(self.left_out)
        unused = [key for key in self.idle if key not in self.playing and key in source.keys]
        self.playing += [key for key in unused if key in in_use and self._is_read(key)]
        others = [key for key in unused if key not in in_use | self.starting | spare]
        guesses = [key for key in others if source.may_play_later(key) and self._is_read(key)]
        self.playing += guesses if len(guesses) <= _MOST_GUESSES else []

    def _is_read(self, key: str) -> bool:
        """Whether the code that runs in play asks for it, and not only that of a menu."""
        lines, usual = (self._trials.lines_run(k, self.states[-1]) for k in (key, UNUSED_KEY))
        return bool(lines - usual or lines & self._trials.source.key_lines.get(key, set()))

    def actions(self) -> list[str]:
        """List each key, and then the pairs that do something which neither of their keys does."""
        across, down = with_opposites(self.playing, ACROSS), with_opposites(self.playing, DOWN)
        acting = [key for key in self.playing if key not in self.idle]
        ranks = {key: 0 if key in across else 2 if key in down else 1 for key in acting}
        pairs = list(combinations(acting, 2)) if self._trials.source.holds else []
        if across or down:
            pairs = [(one, other) for one, other in pairs if ranks[one] != ranks[other]]
        pairs.sort(key=lambda pair: sorted(ranks[key] for key in pair))
        pairs = pairs[:MOST_ACTIONS]
        useful = {pair for pair in pairs if set(pair) & set(self._modifiers)}
        for state in self.states:
            useful |= {pair for pair in pairs if pair not in useful and self._is_new(pair, state)}
        combined = [keys.spelt(pair) for pair in pairs if pair in useful]
        paired = self._modifiers.keys() - {*across, *down} if pairs else set()
        alone = [key for key in self.playing if key not in paired]
        return alone + combined[: max(MOST_ACTIONS - 1 - len(alone), 0)]

    def _is_new(self, pair: tuple[str, str], state: Plan) -> bool:
        apart = [self._effect(key, state) for key in (*pair, "")]
        return self._effect("+".join(pair), state) not in apart

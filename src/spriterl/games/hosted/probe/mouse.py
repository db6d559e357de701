"""What the mouse does in a game."""

from spriterl.games.hosted import keys
from spriterl.games.hosted.layouts import UNUSED_KEY
from spriterl.games.hosted.probe.trials import Plan, Trials, observed

_SPOTS = ((2, 3), (6, 2), (3, 6), (5, 5))  # in eighths of the picture's sides


class Mouse:
    """Each question is tried from each of these states, until the answer is yes."""

    def __init__(self, trials: Trials, states: list[Plan]) -> None:
        assert trials.settings.size
        self._trials, self._states = trials, states
        self._width, self._height = keys.sides(trials.settings.size)

    def follows(self) -> tuple[bool, bool]:
        """Say whether the picture depends on the pointer's x, and whether on its y."""
        across, down = ([(2, 4), (5, 4), (7, 4)], [(4, 2), (4, 5), (4, 7)])
        return self._all_differ(across), self._all_differ(down)

    def clicks_at_places(self) -> bool:
        """Whether a click acts nearly anywhere, as none on a button does, and its place matters."""
        for state in self._states if self._trials.source.clicks else ():
            clicked = [self._visit(spot, "mouse1", state) for spot in _SPOTS]
            pointed = [self._visit(spot, "", state) for spot in _SPOTS]
            acting = [one for one, other in zip(clicked, pointed, strict=True) if one != other]
            if len(set(acting)) >= len(_SPOTS) - 1:
                return True
        return False

    def asks_where_clicked(self) -> bool:
        """Whether a click makes the game look at the pointer, as for a target that is small."""
        clicked, pressed = (
            self._trials.lines_run(a, self._states[0]) for a in ("mouse1", UNUSED_KEY)
        )
        return bool((clicked - pressed) & self._trials.source.pointer_lines)

    def aims(self, triggers: list[str]) -> bool:
        """Whether what a key does depends on the pointer, and outlasts its being there."""
        return any(
            len({self._visit(spot, key, state)[-1:] for spot in _SPOTS}) > 2
            for state in self._states
            for key in triggers[:3]
        )

    def _all_differ(self, spots: list[tuple[int, int]]) -> bool:
        return any(
            len({self._visit(spot, "", state) for spot in spots}) == len(spots)
            for state in self._states
        )

    def _visit(self, spot: tuple[int, int], key: str, state: Plan) -> tuple[object, ...]:
        """Point there, press the key, and go back to the middle."""
        place, middle = (
            f"mouse@{x * self._width // 8},{y * self._height // 8}" for x, y in (spot, (4, 4))
        )
        plan = self._trials.decisions([place, *[f"{place}+{key}"] * 3, place, middle, middle])
        return observed(self._trials.play(plan, state))

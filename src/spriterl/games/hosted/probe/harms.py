"""The keys that act on a game but do not play it: they quit, pause, restart or toggle."""

from spriterl.games.hosted.probe.trials import Move, Plan, Trials, lively, observed

_SETTLE = Move(seconds=0.6)  # so that an attack, during which keys are ignored, is over
_WHILE = 6  # decisions
_FEWEST_NUMBERS = 2
_NEW_PIECE = {"space", "c", "left shift"}  # these may drop or hold a piece, and so undo its moves


def harm_of(trials: Trials, key: str, state: Plan, moves: list[str]) -> str | None:
    """Say what harm a tap of the key does from that state. The `moves` are known to be harmless."""
    tap, wait = _tap(key), _tap("")
    tapped, waited = trials.play(tap, state), trials.play(wait, state)
    if any(seen.restarted for seen in tapped) and not any(seen.restarted for seen in waited):
        return "restarts"
    if any(seen.ended for seen in tapped) and not any(seen.ended for seen in waited):
        return "quits"
    ways = moves[::2][:2] or [""]  # no two of which cancel
    moving = trials.decisions([way for way in ways for _ in range(_WHILE // len(ways))])
    if _pauses(trials, (*tap, _SETTLE), (*wait, _SETTLE), state, moving):
        return "pauses"
    if key not in _NEW_PIECE and _undoes(trials, moving + tap, moving + wait, state):
        return "restarts"
    return None


def _tap(key: str) -> Plan:
    return Move(), Move(key, 2), Move(frames=2)


def toggles(trials: Trials, key: str, state: Plan) -> bool:
    """Whether it is a letter or a digit whose tap lasts until the next, as with an overlay."""
    if len(key) > 1:
        return False
    tap, wait = _tap(key), _tap("")
    plans = ((*taps, _SETTLE) for taps in (wait + wait, tap + wait, tap + tap))
    never, once, twice = (observed(trials.play(plan, state)[-1:]) for plan in plans)
    return twice == never != once


def _pauses(trials: Trials, tap: Plan, wait: Plan, state: Plan, moving: Plan) -> bool:
    """Whether the game stands still after the tap, or no longer heeds the moves."""
    still = tuple(move._replace(action="") for move in moving)
    paused, usual = (trials.play(lead + still, state)[len(lead) :] for lead in (tap, wait))
    if len(paused) < len(still) or paused[-1].ended:
        return False
    if lively(usual):
        return not lively(paused)
    moved = [trials.play(lead + moving, state)[len(lead) :] for lead in (tap, wait)]
    return observed(moved[0]) == observed(paused) and observed(moved[1]) != observed(usual)


def _undoes(trials: Trials, tap: Plan, wait: Plan, state: Plan) -> bool:
    """Whether most of the numbers that play has changed are back at their first values."""
    survey = Move(frames=0, ask="values")
    tapped, waited = (trials.play((*plan, survey), state)[len(plan) :] for plan in (tap, wait))
    if not (tapped and waited):
        return False
    first, after, usual = trials.ask("values"), tapped[0].answer, waited[0].answer
    changed = [text for text in first.keys() & usual.keys() if usual[text] != first[text]]
    undone = [text for text in changed if _is_back(after.get(text), first[text], usual[text])]
    return len(undone) >= max(_FEWEST_NUMBERS, len(changed) / 2)


def _is_back(value: object, first: object, usual: object) -> bool:
    """A clock that was set back has run on since, for the last frames of the tap."""
    if isinstance(value, float) and isinstance(first, float) and isinstance(usual, float):
        return abs(value - first) < abs(usual - first) / 3
    return value == first

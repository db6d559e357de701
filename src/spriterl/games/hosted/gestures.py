"""A gesture is an action of the mouse that takes several frames: a tap, a drag or a swap.

A user names one as "tap" or "drag-left". Among a game's actions it has its place, and the pixels
from there to its end, as in "drag:-64,0+mouse@96,112". A swap taps the one and then the other.
"""

from collections.abc import Callable

from spriterl.games.hosted.keys import DRAGGING, GESTURE, PLACE, Held
from spriterl.games.hosted.messages import Hold, Report

FRAMES = 6  # to a decision, which are enough for any gesture


def phases(held: Held) -> list[Held]:
    """List what is held in turn. Many games must see the pointer arrive before it is pressed."""
    gesture = next(filter(None, map(GESTURE.fullmatch, held)), None)
    if not gesture or not held.place:
        return [held]
    (x, y), dx, dy = held.place, int(gesture["dx"] or 0), int(gesture["dy"] or 0)
    start, end = f"mouse@{x},{y}", f"mouse@{max(x + dx, 0)},{max(y + dy, 0)}"
    turns = [{start}, {start, "mouse1"}]
    if gesture["kind"] == "drag":
        turns.append({end, "mouse1", DRAGGING})
    elif gesture["kind"] == "swap":
        turns += [{end}, {end, "mouse1"}]
    rest = {key for key in held if not PLACE.fullmatch(key)} - {gesture[0]}
    return [Held(rest | turn) for turn in (*turns, {end})]


def performed(hold: Hold, play: Callable[[Hold], Report]) -> Report:
    """Play each phase but the last for one frame, and sum up the reports."""
    *firsts, last = phases(Held(hold.keys))
    if not firsts:
        return play(hold)
    holds = [hold._replace(keys=tuple(held), frames=1, seconds=0) for held in firsts]
    holds.append(hold._replace(keys=tuple(last), frames=max(hold.frames - len(firsts), 1)))
    total = play(holds[0])
    for following in holds[1:]:
        if total.ended:
            break
        total = _joined(total, play(following))
    return total


def _joined(first: Report, second: Report) -> Report:
    insight = second.insight
    if first.insight and insight:
        (before, _, slowest), (lines, values, slower) = first.insight, insight
        lines = before | {file: ran | before.get(file, frozenset()) for file, ran in lines.items()}
        insight = lines, values, max(filter(None, (slowest, slower)), default=None)
    return second._replace(
        frames=first.frames + second.frames,
        gain=first.gain + second.gain,
        died=first.died or second.died,
        restarted=first.restarted or second.restarted,
        insight=insight,
    )

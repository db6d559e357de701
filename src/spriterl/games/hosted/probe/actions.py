"""The keys, pairs of keys and places of the mouse that become the bot's actions."""

from itertools import groupby

from spriterl.games.hosted import gestures, keys
from spriterl.games.hosted.layouts import with_opposites
from spriterl.games.hosted.probe.board import choose_board
from spriterl.games.hosted.probe.keyboard import Keyboard
from spriterl.games.hosted.probe.mouse import Mouse
from spriterl.games.hosted.probe.players import keep_one_player
from spriterl.games.hosted.probe.trials import Trials

_PLACES = "192"
_AIMING_PLACES = "108"  # each is combined with each move


def choose_actions(trials: Trials) -> None:
    given = trials.given
    typed, grid = given.keys, given.mouse
    if typed is None:
        typed, grid = _by_experiment(trials)
    pointing = any(keys.EVERY_PLACE in trials.settings.action(action) for action in typed)
    if not pointing and grid not in (None, "0"):
        typed += ("mouse+mouse1" if trials.source.clicks else "mouse",)
    assert trials.settings.size
    places = keys.grid(grid or (_PLACES if pointing else "0"), keys.sides(trials.settings.size))
    trials.choose(keys=typed, mouse=str(places))
    named = {key for action in typed for key in trials.settings.action(action)}
    if named.intersection(keys.GESTURES) and not given.held_for:
        trials.choose(held_for=max(trials.settings.repeat, gestures.FRAMES))


def _by_experiment(trials: Trials) -> tuple[tuple[str, ...], str | None]:
    keyboard = Keyboard(trials)
    keyboard.add_likely_keys()
    keep_one_player(trials, keyboard)
    pointer, grid = "", trials.given.mouse
    if grid is None and trials.source.points:
        pointer, grid = _pointer(trials, keyboard)
    if pointer:
        keyboard.forget("mouse1")
    _note_left_out(trials, keyboard)
    actions = keyboard.actions()
    if grid == _PLACES and pointer != "mouse" and pointer and (board := choose_board(trials)):
        return (*actions, *board[0]), board[1]
    if pointer:
        actions.append(pointer)
    if pointer and grid == _AIMING_PLACES:
        actions += [f"{move}+{pointer}" for move in with_opposites(keyboard.playing)[:8]]
        trials.notes.append("the mouse seems to aim; if it does not, use --set game.mouse=0")
    if not actions and grid in (None, "0"):
        actions = [*trials.source.keys_to_try[:5]]
        trials.advice.append(
            "No key seems to do anything. List the game's keys, as in "
            "--set game.keys=left,right,left+space"
        )
    return tuple(actions), grid


def _pointer(trials: Trials, keyboard: Keyboard) -> tuple[str, str | None]:
    """Choose the action that stands for each of the mouse's places, and their grid."""
    mouse = Mouse(trials, keyboard.states)
    action = "mouse+mouse1" if trials.source.clicks else "mouse"
    keys = [key for key in keyboard.playing if key != "mouse1" and key not in keyboard.idle]
    across, down = mouse.follows()
    if across != down:
        return action, "16x1" if across else "1x16"
    if moves := with_opposites(keys):
        if mouse.clicks_at_places():
            return action, _AIMING_PLACES
        aims = mouse.aims([key for key in keys if key not in moves])
        return ("mouse", _AIMING_PLACES) if aims else ("", "0")
    if mouse.clicks_at_places() or (across and (not keys or mouse.aims(keys))):
        return action, _PLACES
    # Where nothing else plays the game, a click that did nothing may have missed its target.
    is_button = "mouse1" in keyboard.playing and not mouse.asks_where_clicked()
    return ("", "0") if keys or is_button else (action, _PLACES)


def _note_left_out(trials: Trials, keyboard: Keyboard) -> None:
    named = {*trials.source.keys, "mouse1"}
    idle = named.intersection(keyboard.idle) - {*keyboard.playing, *keyboard.starting}
    reasons = keyboard.left_out | dict.fromkeys(idle, "did nothing in play")
    ordered = sorted(reasons, key=lambda key: (reasons[key], key))
    groups = [f"{', '.join(same)} ({why})" for why, same in groupby(ordered, reasons.__getitem__)]
    if groups:
        trials.notes.append(f"left out: {'; '.join(groups)}")

"""The keys and buttons that a script reads, but that a bot does not need. A playtest tries them."""

from contextlib import suppress
from pathlib import Path

from spriterl.games.hosted import keys
from spriterl.games.hosted.messages import Hold
from spriterl.games.hosted.process import Connection, HostedCrash
from spriterl.games.hosted.pygame import key_codes
from spriterl.games.hosted.pygame.settings import ScriptSettings
from spriterl.games.hosted.pygame.source import ScriptSource

_MOST_KEYS, _MOST_BUTTONS = 40, 16
_GRID = (3, 8)  # clicks for the buttons of later menus, which are mostly wide and low


def spare_keys(process: Connection, settings: ScriptSettings) -> list[str]:
    """List the keys that the source names, those of game.start, and clicks, as they are typed."""
    assert settings.size
    order = settings.order(0)
    process.start(order)
    source = ScriptSource(map(Path, process.ask("files")))
    spare = [keys.strokes(tap)[0].action for tap in settings.start or ()]
    spare += [keys.spelt([key]) for key in source.keys if key != "unknown"][:_MOST_KEYS]
    if source.clicks:
        size, buttons = keys.sides(settings.size), set[tuple[int, ...]]()
        for screen in (order, order._replace(taps=(), exploring=True)):
            with suppress(HostedCrash):  # the search will meet it too
                process.start(screen)
                process.hold(Hold(("mouse@0,0", "mouse1"), 2, traced=True))
                process.hold(Hold((), 2, traced=True))
                buttons |= set(process.ask("trace").rectangles)
        middles = [(x + w // 2, y + h // 2) for x, y, w, h in sorted(buttons)]
        shown = [(x, y) for x, y in middles if 0 <= x < size[0] and 0 <= y < size[1]]
        spare += [f"mouse@{x},{y}+mouse1" for x, y in shown[:_MOST_BUTTONS]]
        if settings.mouse == "0":
            click = keys.Held([keys.EVERY_PLACE, "mouse1"])
            spare += map(keys.spelt, keys.actions([click], _GRID, size)[1:])
    known = {keys.Held(), *map(key_codes.action, settings.keys or ())}
    return [typed for typed in dict.fromkeys(spare) if key_codes.action(typed) not in known]

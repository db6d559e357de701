"""The way from a script's first frame into play."""

import re
import socket

import numpy as np
import pytest
from PIL import Image

from spriterl.games.hosted.process import Process

PLAY = """
score, x = 0, 30
def show(*things, colour="black", rate=30):
    screen.fill(colour)
    for thing in things:
        screen.fill("white", thing)
    pygame.display.flip()
    clock.tick(rate)
def pressed():
    return [event.key for event in pygame.event.get(KEYDOWN)]
def clicks():
    return [event.pos for event in pygame.event.get(MOUSEBUTTONDOWN)]
def play(rate=30):
    global score, x
    while True:
        pygame.event.get()
        held = pygame.key.get_pressed()
        x += held[K_RIGHT] - held[K_LEFT]
        score += 1
        show((x, 40, 3, 3), (score % 64, 0, 1, 1), rate=rate)
"""
MENUS = {
    "a logo and then a button": """
for _ in range(60):
    pygame.event.get()
    show(colour="navy")
button = Rect(44, 6, 12, 6)
while not any(button.collidepoint(place) for place in clicks()):
    show(button)
""",
    "a menu over a demo": """
choice = 0
while K_RETURN not in (keys := pressed()):
    choice ^= K_DOWN in keys
    x = random.randrange(60)
    show((x, 40, 3, 3), (9, 9 + 9 * choice, 3, 3))
x = 30
""",
    "a name to type": """
name, done = "", False
while not done:
    for event in pygame.event.get(KEYDOWN):
        if event.key == K_RETURN:
            done = bool(name)
        else:
            name += event.unicode
    show(*[(4 * n, ord(letter) % 40, 3, 3) for n, letter in enumerate(name)])
""",
    "two choices that the last button needs": """
boxes, chosen = [Rect(6, y, 10, 6) for y in (4, 18, 32)], set()
while 2 not in chosen:
    for place in clicks():
        if boxes[0].collidepoint(place):
            chosen.add(0)
        elif boxes[1].collidepoint(place):
            chosen.add(1)
        elif boxes[2].collidepoint(place):
            chosen |= {2} if len(chosen) == 2 else set()
    show(*boxes, *[(40, 9 * n, 3, 3) for n in chosen])
""",
    "pages of a story": """
for page in range(3):
    while K_SPACE not in pressed():
        show((9 * page, 9, 5, 5))
""",
}


def begins_in_play(game):
    """Only play adds a point in each frame."""
    game.reset()
    return game.step(0).reward == game.repeat


@pytest.mark.parametrize("menu", MENUS)
def test_an_episode_begins_after_the_menus(script, menu):
    game = script(f"{PLAY}{MENUS[menu]}play()", probed=True)
    assert begins_in_play(game) and not game.advice
    assert game.chosen["keys"] == ["left", "right"]


def test_a_system_that_cannot_fork_finds_the_same_by_replaying(script, monkeypatch):
    text = f"{PLAY}{MENUS['a menu over a demo']}play()"
    forked = script(text, probed=True).chosen
    monkeypatch.setattr(Process, "fork", lambda self: False)
    assert script(text, probed=True).chosen == forked


def test_the_tap_that_starts_a_slow_game_takes_few_of_its_frames(script):
    game = script(f"{PLAY}while K_SPACE not in pressed(): show()\nplay(8)", probed=True)
    assert game.chosen["start"] == ["space:1"] and begins_in_play(game)


def test_a_menu_that_is_not_passed_is_reported_with_its_picture(script):
    menu = "while not (pressed() == [K_F3]): show(colour=(0, 90, 0))\n"
    (advice,) = script(f"{PLAY}{menu}play()", probed=True, keys="left").advice
    picture = np.asarray(Image.open(re.search(r"which is in (.*\.png)", advice)[1]))
    assert "--set game.start=" in advice and (picture == (0, 90, 0)).all()


def test_no_button_that_is_tried_reaches_the_network(script):
    with socket.create_server(("127.0.0.1", 0)) as server:
        menu = f"""
import socket
while K_RETURN not in (keys := pressed()):
    if K_u in keys:
        socket.create_connection({server.getsockname()})
    show()
"""
        assert begins_in_play(script(f"{PLAY}{menu}play()", probed=True))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()

"""Taps, drags and swaps, and the boards that the set-up finds for them."""

import pytest

from spriterl.games.hosted import keys

LOGGER = """
score, log = 0, []
while True:
    for event in pygame.event.get():
        if event.type in (MOUSEBUTTONDOWN, MOUSEBUTTONUP):
            score = 100 * score + event.pos[0] + 50 * (event.type == MOUSEBUTTONUP)
    pygame.display.flip(), clock.tick(60)
"""
BOARD = """
screen = pygame.display.set_mode((120, 140))
tiles = {{(x, y): random.randrange(3) for x in range(5) for y in range(5)}}
score, down, chosen = 0, None, None
def change(*cells):
    global score
    for cell in cells:
        tiles[cell], score = (tiles[cell] + 1) % 3, score + 1
while True:
    for event in pygame.event.get():
        if event.type in (MOUSEBUTTONDOWN, MOUSEBUTTONUP):
            cell = (event.pos[0] - 10) // 20, (event.pos[1] - 30) // 20
            if event.type == MOUSEBUTTONDOWN:
                down = cell
            elif cell in tiles and down in tiles:
                {}
    screen.fill("black")
    for (x, y), tile in tiles.items():
        screen.fill(("red", "green", "white")[tile], (12 + 20 * x, 32 + 20 * y, 16, 16))
    pygame.display.flip(), clock.tick(60)
"""


@pytest.mark.parametrize(
    ("gesture", "events"), [("tap", 2070), ("drag-right", 2080), ("swap-left", 20701060)]
)
def test_a_gesture_presses_and_releases_where_a_hand_would(script, play, gesture, events):
    game = script(LOGGER, keys=f"mouse+{gesture}", mouse="1x1@15,5,10,10", repeat=6)
    (outcome,) = play(game, [1])
    assert (outcome.reward, outcome.frames) == (events, 6)


@pytest.mark.parametrize(
    ("rule", "verb"),
    [("if cell == down: change(cell)", "tap"), ("if cell != down: change(cell, down)", "drag")],
)
def test_the_set_up_finds_a_boards_tiles_and_how_they_are_played(script, rule, verb):
    chosen = script(BOARD.format(rule), probed=True, start="").chosen
    grid = keys.grid(chosen["mouse"], (120, 140))
    assert grid[:2] == (5, 5) and grid.area == pytest.approx((10, 30, 100, 100), abs=2)
    assert {key.split("+")[1].split("-")[0] for key in chosen["keys"]} == {verb}


def test_a_person_makes_a_gesture_with_a_click_or_an_arrow():
    gestures = ["tap", "drag:-20,0", "swap:0,20", "space"]
    assert [*map(keys.by_hand, gestures)] == ["mouse1", "left", "down", "space"]

"""What makes a script's drawing cheaper must change nothing that it shows or does."""

import numpy as np
import pytest

MOVER = """
score, x, stack = 0, 30, pygame.Rect(58, 20, 4, 4)
screen.fill("blue")
while True:
    pygame.event.pump()
    keys = pygame.key.get_pressed()
    x += keys[K_RIGHT] - keys[K_LEFT]
    {frame}
    pygame.display.flip()
"""
WHOLE = "screen.fill('black')\n    screen.fill('red', (x, 20, 4, 4))\n    "


@pytest.mark.parametrize(
    ("frame", "skips"),
    [
        (WHOLE + "score += x > 40", True),
        ("screen.fill('red', (x, 20, 4, 4))", False),  # a trail
        (WHOLE.replace("'black'", "'black', (0, 0, 50, 48)"), False),  # a panel is drawn once
        (WHOLE + "score += screen.get_at((60, 20)).r > 0", False),
        (WHOLE + "score += pygame.draw.rect(screen, 'red', stack).collidepoint(x, 21)", False),
    ],
)
def test_drawing_is_skipped_only_where_no_picture_or_reward_changes(script, frame, skips):
    text, episodes = MOVER.format(frame=frame), []
    game = script(text, repeat=4, fall=None)
    assert game.chosen["skip_drawing"] is skips
    for one in (game, script(text, repeat=4, skip_drawing=False)):
        one.reset()
        episodes.append([(one.step(2), one.view("rgb").tobytes()) for _ in range(10)])
    assert episodes[0] == episodes[1]


def test_only_the_last_frame_of_a_decision_reaches_the_display(script):
    game = script(MOVER.format(frame="screen.set_at((x, 0), 'red')"), repeat=4, skip_drawing=True)
    game.reset()
    game.step(2), game.step(2)
    assert np.flatnonzero(game.full_picture()[0, :, 0]).tolist() == [30, 34, 38]


FONTS = """
from pygame.font import Font, SysFont
Real = Font.__base__
def drawn(font):
    return pygame.image.tobytes(font.render("Score: 12", True, "white"), "RGBA"), font.size("a")
def styled(font):
    font.set_italic(True)
    font.underline = True
    return font
class Own(Font):
    def size(self, text):
        return super().size(text)
plain, bold = drawn(Real(None, 20)), Real(None, 20)
bold.set_bold(True)
held, files = Font(None, 20), len(os.listdir("/dev/fd"))
many = [Font(None, 20) for _ in range(50)]
assert len(os.listdir("/dev/fd")) == files
assert drawn(styled(Font(None, 20))) == drawn(styled(Real(None, 20))) != plain
assert drawn(SysFont(None, 20, True)) == drawn(bold) != plain
assert SysFont(None, 20, bold=True).get_bold() and isinstance(held, Real)
pygame.font.quit(), pygame.font.init()
assert drawn(held) == drawn(Font(None, 20)) == drawn(Own(None, 20)) == plain
assert drawn(Font(None, 21)) != plain
try:
    Font("missing.ttf", 20)
except FileNotFoundError:
    score = 0
pygame.display.flip()
"""


def test_fonts_that_are_shared_draw_as_pygames_own_do(script):
    game = script(FONTS)
    game.reset()
    assert game.variables()["score"] == 0


OUTLINES = """
screen, score = pygame.display.set_mode((1280, 720)), 0
for frame in range(999):
    screen.fill("black")
    screen.fill("white", (frame, 300, 30, 30))
    if frame > 100:
        pygame.draw.circle(screen, "white", (3 * frame, 500), 90, {width})
    pygame.display.flip()
"""


@pytest.mark.parametrize(("width", "shrink"), [(1, "keep-thin"), (0, "skip")])
def test_outlines_that_come_some_way_into_play_are_kept(script, width, shrink):
    game = script(OUTLINES.format(width=width), size="1280x720", repeat=4, fall=None)
    assert game.chosen["shrink"] == shrink

import pytest
from toy_scoreboard import NIGHT, drawn

from spriterl.games.screen_score import glyphs
from spriterl.games.screen_score.words import last_word

KNOWN = "score", "highscore", "misses", "points", "lives", "time"


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("SCORE:", "score"),
        ("High Score", "highscore"),
        ("7  MISSES:", "misses"),
        ("Points", "points"),
        ("Apples", None),
        ("SCORE 12", None),
    ],
)
@pytest.mark.parametrize("thickening", [0, 1], ids=["apart", "touching"])
def test_a_line_ends_with(text, word, thickening):
    picture = drawn(((4, 4), text), size=28, stroke_width=thickening)
    ink = glyphs.inked(glyphs.distances(picture, NIGHT), 660)
    assert last_word(glyphs.stacked(glyphs.pieces(ink)), KNOWN) == word

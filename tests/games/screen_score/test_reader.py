import numpy as np
import pytest
from toy_scoreboard import HEIGHT, NIGHT, WIDTH, drawn

from spriterl.games.screen_score import recognition
from spriterl.games.screen_score.choice import choose
from spriterl.games.screen_score.reader import Reader
from spriterl.games.screen_score.trial import Trial

SCORES = (0, 0, 5, 20, 45, 70)
LATER = (7, 111, 4096, 98765, 1234567)  # digits and lengths that the trial never showed
TINY = "111101101101111 010110010010111 111001111100111 111001011001111 101101111001001 \
111100111001111 111100111101111 111001001001001 111101111101111 111101111001111"


def reader_for(draw):
    trial = Trial([draw(0)] * 3, [[draw(score) for score in SCORES]], 1.0)
    reader = Reader(choose([trial], []).digits[0])
    return lambda picture: (reading := reader.read(reader.strip.of(picture))) and reading.value


def stripes(score):
    """A background that moves on with the score, and has a colour near the ink's."""
    colours = np.array([(90, 190, 230), (200, 230, 200), (40, 140, 40)])
    return colours[(np.arange(WIDTH) + 7 * score) // 23 % 3]


def pixel_font(score):
    picture = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    for place, digit in enumerate(reversed(f"{score:03}")):
        glyph = np.array(list(TINY.split()[int(digit)])).reshape(5, 3) == "1"
        x = 200 - 16 * place
        picture[5:15, x : x + 12][glyph.repeat(2, 0).repeat(4, 1)] = (180, 50, 50)
    return picture


def interlaced(score):
    picture = pixel_font(score)
    picture[::2] = 0
    picture[:, :200] = np.roll(picture[:, :200], 1, 0)  # the lowest digit alone is on the odd rows
    return picture


LOOKS = {
    "canvas text": lambda n: drawn(((8, 8), f"Score: {n}")),
    "small": lambda n: drawn(((8, 8), f"Score: {n}"), size=12),
    "right-aligned serif": lambda n: drawn(((230, 30), f"{n}"), name="STIXGeneral", anchor="rs"),
    "centred, grouped": lambda n: drawn(((120, 30), f"SCORE {n:,}"), size=20, anchor="ms"),
    "with a unit": lambda n: drawn(((8, 8), f"{n}m"), fill="black", background=(250, 240, 200)),
    "outlined, over scenery": lambda n: drawn(
        ((120, 50), f"{n}"),
        background=stripes(n),
        size=30,
        anchor="ms",
        stroke_width=2,
        stroke_fill="black",
    ),
    "pixel font": pixel_font,
    "interlaced": interlaced,
}


@pytest.mark.parametrize("look", LOOKS)
def test_a_score_is_found_and_read_as_it_grows(look):
    read = reader_for(LOOKS[look])
    assert [read(LOOKS[look](score)) for score in LATER] == list(LATER)


def test_it_reads_other_colours_signs_and_fractions_but_no_words():
    read = reader_for(lambda n: drawn(((60, 8), f"{n}")))
    assert read(drawn(((60, 8), "386"), fill=NIGHT, background=(255, 255, 255))) == 386
    assert read(drawn(((54, 8), "-25"))) == -25
    assert read(drawn(((60, 8), "12.5"))) == 12.5
    assert read(drawn(((60, 8), "10"), ((80, 8), ","), ((87, 8), "5 left"))) == 10
    assert read(drawn(((40, 8), "THE END"))) is None
    assert read(drawn()) is None
    assert read(drawn(((60, 8), "386"))[:5]) is None


def test_each_distinct_glyph_is_recognised_once():
    read = reader_for(pixel_font)
    recognition._recognise.cache_clear()
    assert [read(pixel_font(score)) for score in range(100, 300)] == list(range(100, 300))
    assert recognition._recognise.cache_info().misses == 10

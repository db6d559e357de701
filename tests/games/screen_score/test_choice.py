import pytest
from toy_scoreboard import drawn

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Box
from spriterl.games.screen_score.choice import choose
from spriterl.games.screen_score.trial import Trial

LEFT, RIGHT, BELOW = (8, 8), (210, 8), (8, 60)
SECONDS = range(8)


def trial(screen):
    """`screen` gives the texts from the second, and the points that random play has by then."""
    idle = [drawn(*screen(time, 0)) for time in SECONDS]
    return Trial(idle, [[drawn(*screen(time, time // 2)) for time in SECONDS]], 1.0)


def places(screen, boxes=()):
    """Give the place of each chosen number, and the advice."""
    choice = choose([trial(screen)], list(boxes))
    found = [RIGHT if d.x > 160 else BELOW if d.y > 50 else LEFT for d in choice.digits]
    return found, " ".join(choice.advice)


SCREENS = {
    "a clock": lambda t, n: [(LEFT, f"{t}"), (BELOW, f"{n}")],
    "minutes and seconds": lambda t, n: [(LEFT, f"0:{t:02}"), (BELOW, f"{n}")],
    "lives": lambda t, n: [(LEFT, f"{9 - n}"), (BELOW, f"{n}")],
    "a level": lambda t, n: [(LEFT, f"{1 + n}"), (BELOW, f"{10 * n}")],
    "misses": lambda t, n: [(LEFT, f"MISSES: {7 * n}"), (BELOW, f"{n}")],
    "a high score that keeps up": lambda t, n: [(LEFT, f"High score: {n}"), (BELOW, f"Score: {n}")],
    "coins": lambda t, n: [(LEFT, f"Coins: {n}"), (BELOW, f"Score: {n // 2}")],
}


@pytest.mark.parametrize("other", SCREENS)
def test_the_score_is_told_from(other):
    assert places(SCREENS[other]) == ([BELOW], "")


def test_a_runners_score_rises_like_a_clock_beside_its_high_score():
    def screen(time, _):
        return [((90, 8), f"HI 00123  {9 * time:05}")]

    found, advice = places(screen)
    assert found == [RIGHT] and "also changed with no input" in advice


@pytest.mark.parametrize("pace", [0, 1])
def test_of_two_unlabelled_counts_the_advice_names_the_box_of_the_other(pace):
    def screen(_, n):
        return [(LEFT, f"{25 * n}"), (BELOW, f"{pace * n}")]

    found, advice = places(screen)
    box = Box(*map(int, advice.split("game.score=screen:")[1].rstrip(".").split(",")))
    assert found == [LEFT] and places(screen, [box])[0] == [BELOW]


def test_a_number_that_rose_only_once_is_taken_with_advice():
    assert "too seldom" in places(lambda t, n: [(LEFT, f"{n // 2}")])[1]


def test_a_stake_that_play_loses_from_is_a_score_and_a_countdown_is_not():
    screen = trial(lambda t, n: [(LEFT, f"{500 - 3 * t}"), (BELOW, f"{2000 - 4 * n}")])
    choice = choose([screen], [])
    assert (choice.digits[0].start, choice.digits[0].loss) == (2000, 4)
    assert "fell from its start" in choice.advice[0]


def test_a_score_that_never_changed_is_taken_with_advice():
    found, advice = places(lambda t, n: [(LEFT, f"{t}"), (RIGHT, "3"), (BELOW, "0")])
    assert found == [BELOW] and "never changed" in advice


def test_the_rivals_score_is_the_one_that_rises_with_no_input():
    found, advice = places(lambda t, n: [((20, 8), f"{t // 2}"), (RIGHT, f"{n // 2}")])
    assert found == [RIGHT, LEFT] and "For the reverse" in advice


def test_a_number_that_stands_in_the_scores_place_at_first_is_not_counted():
    digits = choose([trial(lambda t, n: [(LEFT, f"{50 * n or 1}")])], []).digits[0]
    assert (digits.start, digits.blank) == (0, 1)


def test_a_box_overrules_the_choice_even_if_it_cuts_the_digits():
    assert places(SCREENS["a clock"], [Box(9, 14, 12, 9)])[0] == [LEFT]


def test_a_later_trial_is_played_only_while_nothing_has_scored():
    def screen(points):
        return trial(lambda t, n: [(LEFT, "0"), (BELOW, f"{points * n}")])

    trials = iter([screen(0), screen(5), "spare"])
    assert choose(trials, []).digits[0].y > 50 and next(trials) == "spare"


@pytest.mark.parametrize(
    ("boxes", "words"),
    [
        ([], r"no number on the screen behaved like a score; other numbers: .*\(0 to 7\)"),
        ([Box(100, 60, 50, 20)], "no number was read at screen:100,60,50,20; other numbers"),
        ([Box(300, 5, 50, 20)], "outside the picture, which is 240 by 96"),
    ],
)
def test_where_no_score_can_be_read_it_says_so(boxes, words):
    with pytest.raises(SpriterlError, match=words):
        places(lambda t, n: [(LEFT, f"{t}"), (BELOW, "GAME ON")], boxes)


def test_a_score_that_keeps_losing_a_digit_is_doubted():
    shown = [1, 5, 9, 11, 1, 14, 17, 1, 21, 23, 2, 27, 31, 1, 35, 38, 41]
    screens = [drawn((LEFT, f"Score: {number}")) for number in shown for _ in range(3)]
    (advice,) = choose([Trial(screens[:3], [screens], 1.0)], []).advice
    assert "often dropped" in advice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spriterl.games.screen_score.reader import Reading
from spriterl.games.screen_score.settings import Digits
from spriterl.games.screen_score.tally import Tally

DIGITS = Digits(0, 0, 8, 8, (255, 255, 255), 765, start=0, gain=10)


def rewards(first, *values, digits=DIGITS):
    """A reading comes every quarter of a second. One in a list is of a partly hidden number."""
    tally, paid = Tally(digits, 0.25, first), []
    for step, value in enumerate(values, 1):
        hidden = isinstance(value, list)
        reading = value is not None and Reading(value[0] if hidden else value, 0, 0, 1, not hidden)
        paid.append(tally.see(reading or None, last=step == len(values)))
    return paid, tally


@pytest.mark.parametrize(
    ("values", "paid"),
    [
        pytest.param((0, 10, 10, 30), [10, 0, 20], id="a usual gain is paid at once"),
        pytest.param((0, None, 10, None, 10, None, 20), [0, 10, 0, 0, 0, 10], id="flicker"),
        pytest.param((0, 150, 150, 150), [0, 150, 0], id="a large gain is read twice"),
        pytest.param((0, 60, 120, 180, 200, 200), [0, 120, 0, 80, 0], id="counting up"),
        pytest.param((0, 0, 150), [0, 150], id="the last step's gain"),
        pytest.param((0, 150, None), [0, 150], id="an end that hides the score"),
        pytest.param((30, 80, 30, 30), [0, 0, 0], id="a misread of one step"),
        pytest.param((80, 30, 30, 80, 90), [0, 0, 0, 10], id="a short misread downwards"),
        pytest.param((480, *[[80]] * 6, 490), [0] * 6 + [10], id="a hidden digit is no fall"),
        pytest.param((80, *[50] * 5), [0, 0, 0, -30, 0], id="a fall that lasts is a penalty"),
        pytest.param((0, *[900] * 4, 910), [0, 0, 0, 200, 710], id="a bonus that is borne out"),
        pytest.param((0, *[900] * 4, *[10] * 4), [0, 0, 0, 200, 0, 0, 0, -190], id="a high score"),
        pytest.param((99, *[699] * 5, 100, 100, 100, 100), [0] * 8 + [1], id="one more digit"),
        pytest.param((450, *[0] * 4, *[460] * 4), [0] * 7 + [10], id="a score that reappears"),
        pytest.param((450, *[2] * 6, 460), [0] * 6 + [10], id="a level's number in its place"),
        pytest.param((4, [14], [14], 5), [0, 0, 1], id="a letter that passes for a digit"),
        pytest.param((20, 20, 900), [0, 0], id="another number at the end"),
    ],
)
def test_readings_become_rewards(values, paid):
    assert rewards(*values)[0] == paid


def test_a_misread_never_becomes_a_huge_reward_however_long_it_lasts():
    paid, tally = rewards(450, *[4501] * 50, *[450] * 50, 460)
    assert paid == [0] * 100 + [10] and tally.refused


@settings(max_examples=80)
@given(st.lists(st.tuples(st.integers(0, 999) | st.integers(0, 10**6), st.integers(1, 6))))
def test_no_number_that_stands_in_the_scores_place_is_worth_over_twenty_gains(intruders):
    values, score = [300], 300
    for number, steps in intruders:
        values += [number] * steps + [score] * 4 + [score + 10]
        score += 10
    assert max(map(abs, rewards(*values)[0]), default=0) <= 200


def test_a_stake_is_lost_point_by_point():
    stake = DIGITS._replace(start=2000, gain=0, loss=5)
    assert rewards(2000, 1996, 1992, 1942, 1940, digits=stake)[0] == [-4, -4, 0, -52]


def test_a_misread_that_was_undone_makes_no_larger_one_believable():
    paid, _ = rewards(100, 290, 290, *[100] * 4, 3100, 3100, 100)
    assert paid == [0, 190, 0, 0, 0, -190, 0, 0, 0]


def test_a_return_to_the_start_is_a_new_game_and_no_penalty():
    assert not rewards(10, 0, 0, 0, 10)[1].restarted  # something has passed over the 1
    paid, tally = rewards(455, 0, 0, 10)
    assert paid == [0, 0, 10] and tally.restarted
    assert rewards(455, 3, 7, 11)[1].restarted  # it was seen only after it had left its start
    assert not rewards(450, 0, 450, 460)[1].restarted

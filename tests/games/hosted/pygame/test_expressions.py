"""Expressions for the score, the lives and the end, and the episodes that they give."""

from types import SimpleNamespace

import pytest

from spriterl.games.hosted.expressions import Expression, checked
from spriterl.games.hosted.lookup import MISSING
from spriterl.games.kinds import PYGAME
from spriterl.run.config.config import new_config
from spriterl.run.config.overrides import from_assignments

NAMES = {
    **{"state": "over", "top": 7, "max": 3, "rows": [[1, 2], [3]], "table": {"class": 4, 2: 5}},
    "world": SimpleNamespace(score=lambda: 9, bats=[SimpleNamespace(score=n) for n in (6, 2)]),
}


@pytest.mark.parametrize(
    "text",
    [
        *("state == 'over'", "-top", "not top", "max + 1", "-len(rows)", "world.score()"),
        *("world.bats[0].score - world.bats[1].score", "rows[-1][0]", "table['class']", "table[2]"),
        *("sum(top for row in rows for top in row)", "state in ('won', 'over') or missing"),
    ],
)
def test_an_expression_has_the_value_that_python_gives_it(text):
    assert Expression(checked(text)).value(NAMES, []) == eval(text, dict(NAMES))


def test_each_path_comes_from_the_first_scope_that_has_all_of_it():
    inner, outer = ({"self": SimpleNamespace(**part)} for part in ({"mine": 5}, {"theirs": 2}))
    expression = Expression("self.mine - self.theirs")
    assert expression.value(inner, [inner, outer]) == 3
    assert expression.value(inner, [inner]) is MISSING and "self.theirs" in expression.error


@pytest.mark.parametrize("typed", ['state == "over"', """'state == "over"'""", ' state == "over" '])
def test_an_expressions_own_quotes_survive_the_command_line(typed):
    assert from_assignments([f"game.over={typed}"]) == {"game.over": 'state == "over"'}


def test_an_expression_that_is_more_than_a_path_is_code_that_needs_trust():
    def words(score):
        game = {"name": "pygame:game.py", "score": score}
        return PYGAME.code(new_config({"game": game}).sections["game"])[0]

    assert words("rows[0].points") == words("score")
    assert "evaluate \"open('x', 'w')\"" in words("open('x', 'w')")


def test_a_fall_in_the_lives_is_a_death_and_the_episode_goes_on(script, play):
    text = """
        def main():
            for bricks, ships, state in zip(("abc", "ab", "ab", "a", ""), (2, 3, 2, 2, 1), "ppppo"):
                pygame.display.flip()
        main()
        """
    game = script(text, score="-len(bricks)", lives="ships", over="state == 'o'")
    seen = [(o.reward, o.died, o.terminated) for o in play(game, [0] * 9)]
    assert seen == [(1, False, False), (0, True, False), (1, False, False), (1, True, True)]


LOSING = """
    import board
    class Player:
        def __init__(self):
            self.score = 0
    def reset_game():
        return 0
    def helper():
        score = 0
    score, player = 0, Player()
    for frame in range(9):
        pygame.display.flip()
        helper(), Player()
        if frame == 2:
            {}
    """


@pytest.mark.parametrize(
    ("name", "line", "frames"),
    [
        ("score", "score = 0", 3),
        ("score", "x, score = 5, 0", 3),
        ("score", "score = reset_game()", 3),
        ("score", "score = score * 2", 9),
        ("player.score", "player.__init__()", 3),
        ("player.score", "player = Player()", 3),
        ("player.score", "score = 0", 9),
        ("board.score", "board.clear()", 3),
    ],
)
def test_a_new_game_ends_the_episode_even_at_a_score_of_0(
    script, play, tmp_path, name, line, frames
):
    (tmp_path / "board.py").write_text("score = 0\ndef clear():\n  global score\n  score = 0")
    assert len(play(script(LOSING.format(line), score=name), [0] * 20)) == frames


def test_a_score_that_is_added_up_afresh_in_each_frame_ends_nothing(script, play):
    text = """
        for frame in range(6):
            score = 0
            score += frame // 3
            pygame.display.flip()
        """
    assert [o.reward for o in play(script(text), [0] * 9)] == [0, 0, 1, 0, 0, 0]

"""Where no protocol rules, a run's score is that of its final agent on fresh episodes."""

import pytest
from command_line import command, document
from toy_games import Catch, Dot

import spriterl

CATCH = "gym:toy_games:Catch-v0"


def test_the_score_is_the_final_agents_in_train_and_in_a_report(tmp_path):
    run = spriterl.train(CATCH, frames=2500, out=tmp_path / "run")
    true = spriterl.evaluate(run.out, episodes=200)["score"]
    assert len(run.test_scores) >= 10 and run.score == pytest.approx(true, abs=0.15)
    assert spriterl.resume(run.out).test_scores == run.test_scores
    document("report", run.out, "--out", tmp_path / "report")
    (row,) = (tmp_path / "report" / "scores.csv").read_text().splitlines()[1:]
    assert float(row.split(",")[5]) == pytest.approx(run.score)


def lasting(*lengths):
    """A game that pays 1 a step. After the reset that finds its picture, episodes last so long."""

    class Lasting(Dot):
        episodes = 0

        def reset(self, *, seed=None, options=None):
            self.left = lengths[self.episodes % len(lengths) - 1]
            self.episodes += 1
            return super().reset(seed=seed)

        def step(self, action):
            self.left, self.time = self.left - 1, 0
            return super().step(action)[0], 1.0, not self.left, False, {}

    return Lasting


@pytest.mark.parametrize(
    ("frames", "lengths", "scores"),
    [
        (6000, (100,), [100] * 5),
        (6000, (50, 950), [50, 950] * 2),
        (3000, (3000,), [1500] * 2),
        (300, (1,), [1] * 25),
    ],
)
def test_it_takes_a_twelfth_of_the_frames_or_a_few_short_episodes(
    frames, lengths, scores, tmp_path
):
    run = spriterl.train(lasting(*lengths), "random", frames=frames, out=tmp_path)
    assert (run.frames, run.test_scores) == (frames, scores)


def test_the_words_say_what_the_score_is_and_a_report_keeps_measures_apart(tmp_path):
    words = ["train", CATCH, "--agent=random", "--frames=50", "--set=game.args.fault=endless"]
    said = command(*words, "--out", tmp_path / "a").out
    assert (
        "so far, in one unfinished episode" in said
        and "still going after 1,500 frames" in said
        and "spriterl eval" in said
    )
    words = ["train", CATCH, "--agent=random", "--frames=50", "--seed"]
    document(*words, 1, "--out", tmp_path / "runs/b")
    document(*words, 2, "--set=test.episodes=0", "--out", tmp_path / "runs/c")
    document("report", tmp_path / "runs", "--out", tmp_path / "report")
    assert "scored in training" in (tmp_path / "report/tables/gym-scores.md").read_text()


def test_a_crash_in_the_test_is_kept_and_does_not_cost_the_run(tmp_path):
    made = []

    class Late(Catch):
        def step(self, action):
            made.append(self)
            if len(made) > 25:
                raise IndexError("late")
            return super().step(action)

    run = spriterl.train(Late, "random", episodes=2, out=tmp_path)
    assert [crash["cause"] for crash in run.crashes] == ["IndexError: late"]

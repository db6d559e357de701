import gymnasium
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env

from spriterl.core.errors import SpriterlError
from spriterl.games.battle_city.env import BattleCityEnv
from spriterl.games.battle_city.game import KINDS


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("arguments", [{}, {"interference": 3, "blur": 2, "objects": True}])
def test_the_environment_passes_gymnasiums_checker(arguments):
    check_env(gymnasium.make(EnvSpec("BattleCity-v0", BattleCityEnv), **arguments).unwrapped)


def test_true_objects_come_only_on_request():
    env = BattleCityEnv()
    assert "objects" not in env.reset(seed=0)[1] | env.step(0)[4]


def test_true_objects_outlive_their_step():
    env = BattleCityEnv(objects=True)
    before, after = env.reset(seed=0)[1]["objects"], env.step(2)[4]["objects"]
    assert [KINDS.index("player-up"), 64, 112, 16, 16] in before.tolist()
    assert [KINDS.index("player-right"), 68, 112, 16, 16] in after.tolist()


def test_a_bad_argument_raises_one_line_that_names_it():
    with pytest.raises(SpriterlError, match=r"\A.*blur.*15.*\Z"):
        BattleCityEnv(blur=99)

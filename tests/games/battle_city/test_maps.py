import numpy as np
import pytest

from spriterl.core.errors import SpriterlError
from spriterl.core.validation import validated
from spriterl.games.battle_city import maps
from spriterl.games.battle_city.game import BattleCity

TEXT = "..E......E\n.BSW......\n" + "..........\n" * 7 + "...P......\n"


def settings(**values):
    return validated(BattleCity.Settings, values, section="game")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "mine.txt"


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.rstrip(),
        TEXT.lower(),
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        "\n" + TEXT.replace("\n", " \t\n") + "\n \n",
    ],
    ids=["plain", "no last line end", "lower case", "Windows", "blanks"],
)
def test_a_map_file_is_read_however_it_was_saved(file, text):
    file.write_bytes(text.encode())
    terrain, player, enemies = settings(map=str(file)).chosen_map()
    assert terrain[1, :4].tolist() == [maps.FLOOR, maps.BRICK, maps.STEEL, maps.WATER]
    assert np.count_nonzero(terrain) == 3
    assert (player.tolist(), enemies.tolist()) == ([3, 9], [[2, 0], [9, 0]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT.replace("BSW", "BS"), ", line 2: the row has 9 cells"),
        ("\n\n" + TEXT.replace("W", "x"), ", line 4: unknown character 'x' in column 4"),
        (TEXT.replace("P", "."), ", line 10: the map ends with no start for the player"),
        (TEXT.replace("E", "."), ", line 10: the map ends with no start for the enemies"),
        (TEXT.replace("W", "P"), ", line 10: a second player's start"),
        (TEXT + "..........", ", line 11: one row too many"),
        (TEXT[11:], ", line 9: the map ends after 9 rows"),
        ("", ": the map ends after 0 rows"),
        (TEXT * 1000, ": too large"),
    ],
    ids=lambda value: value[:30] if value.startswith((",", ":")) else "",
)
def test_a_bad_map_file_gives_the_file_the_line_and_the_cause(file, text, message):
    file.write_text(text)
    with pytest.raises(SpriterlError) as error:
        settings(map=str(file))
    assert f"{file}{message}" in str(error.value)
    assert "\n" not in str(error.value)


def test_a_file_that_cannot_be_read_is_named_with_the_cause(file):
    with pytest.raises(SpriterlError, match=r"no map file .*mine\.txt.* 1 to 8"):
        settings(map=str(file))
    with pytest.raises(SpriterlError, match="cannot read the map"):
        settings(map=str(file.parent))
    file.write_text(TEXT, encoding="utf-16")
    with pytest.raises(SpriterlError, match=r"mine\.txt: not UTF-8"):
        settings(map=str(file))


def test_stored_settings_need_the_map_file_no_longer(file):
    file.write_text(TEXT)
    stored = settings(map=file).model_dump(mode="json")
    file.unlink()
    assert settings(**stored).chosen_map().player_start.tolist() == [3, 9]


def test_a_map_number_may_arrive_as_text():
    assert settings(map="3") == settings(map=3) != settings()


def test_the_eight_maps_differ():
    assert len({settings(map=n).chosen_map().terrain.tobytes() for n in range(1, 9)}) == 8


@pytest.mark.parametrize(
    ("name", "value", "limits"),
    [
        *(("map", value, "1.* 8") for value in (0, 9, "9", "-1", 1.5, "1.5", "", None)),
        ("blur", -1, "0.* 15"),
        ("blur", "16", "0.* 15"),
        ("interference", 51, "0.* 50"),
        ("repeat", 0, "1.* 50"),
    ],
)
def test_an_impossible_value_gives_the_whole_valid_range(name, value, limits):
    with pytest.raises(SpriterlError, match=limits):
        settings(**{name: value})

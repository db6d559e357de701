"""A script saves into a copy of its files, which lasts for one episode."""

import os
import sqlite3
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from spriterl.core.errors import GameCrash, SpriterlError
from spriterl.games.hosted.pygame import snapshot

FRAME = "\nscore = 0\npygame.display.flip()\n"
WAYS = """
import bz2, dbm, io, logging, mmap, numpy, pathlib, shelve, shutil, sqlite3, tempfile, zipfile
at = lambda name: os.path.join(PLACE, name)
read = lambda name: open(at(name)).read()
assert read("best.txt") == read("saves/slot") == read("gone") == "9000", "an earlier episode shows"
assert not {"new", "old", "shot.png"} & set(os.listdir(PLACE))

with open(at("best.txt"), "r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
    memory[:1] = b"1"
assert read("best.txt") == "1000"
numpy.savetxt(at("best.txt"), [7], "%d")
shutil.copy(at("best.txt"), at("new"))
assert read("new") == "7\\n" and os.lstat(at("new")).st_size == 2
assert pathlib.Path(at("new")).resolve(strict=True).read_text() == "7\\n"
sqlite3.connect(f"file:{at('uri.db')}?mode=rwc", uri=True).execute("create table a (b)")
os.close(os.open(at("raw"), os.O_WRONLY | os.O_TRUNC))
os.chmod(at("raw"), 0o400)
bz2.open(at("packed"), "wb").close()
zipfile.ZipFile(at("zipped"), "w").close()
assert read("raw") == "" and os.path.getsize(at("packed")) > 4
pathlib.Path(at("gone")).unlink()
assert not os.path.exists(at("gone"))

shutil.move(at("saves"), at("old"))
assert read("old/slot") == "9000"
shutil.rmtree(at("old"))
os.makedirs(at("saves/deep"))
shutil.rmtree(at("levels"))

base = sqlite3.connect(database=at("best.db"))
base.execute("drop table best")
base.close()
with shelve.open(at("shelf")) as shelf:
    shelf["best"] = shelf.get("best", 0) + 1
    assert shelf["best"] == 1
pygame.image.save(screen, at("shot.png"))
pygame.image.save(screen, at("picture.png"))
assert pygame.image.load(at("picture.png")).get_size() == (64, 48)
logging.basicConfig(filename=at("log"))
logging.warning("played")
assert read("log").count("played") == 1

assert not os.listdir(tempfile.gettempdir())
tempfile.mkstemp()
"""


def furnish(folder):
    for name in ("best.txt", "raw", "packed", "zipped", "gone", "picture.png", "saves/slot"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("9000")
    (folder / "levels").mkdir()
    (folder / "levels" / "one").write_text("#")
    sqlite3.connect(folder / "best.db").execute("create table best (score)").connection.close()


def listing(folder):
    paths = (path for path in folder.rglob("*") if path.name != "game.py")
    return {p: (p.stat().st_mode, p.is_file() and p.read_bytes()) for p in paths}


@pytest.fixture
def home(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("HOME", str(folder := tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("USERPROFILE", str(folder))
    return folder


@pytest.mark.parametrize("where", ["beside", "above", "home", "absolute", "linked", "too large"])
def test_every_way_of_saving_works_for_one_episode_and_changes_nothing(
    where, script, tmp_path, home, monkeypatch
):
    above = tmp_path.with_name(f"{tmp_path.name}-data")
    real, place = {
        "beside": (tmp_path, "os.path.dirname(__file__)"),
        "above": (above, f"'../{above.name}'"),
        "home": (home / ".game", "os.path.expanduser('~/.game')"),
        "absolute": (home / "far", repr(str(home / "far"))),
        "linked": (home / "far", "'link'"),
        "too large": (tmp_path, "'.'"),
    }[where]
    furnish(real)
    if where == "linked":
        (tmp_path / "link").symlink_to(real)
    if where == "too large":
        monkeypatch.setattr(snapshot, "MAX_ENTRIES", 0)
        monkeypatch.setattr(snapshot, "MAX_BYTES", 0)
    before = listing(real), listing(home)
    game = script(f"PLACE = {place}{WAYS}{FRAME}")
    for _ in range(3):
        game.reset()
    game.close()
    assert (listing(real), listing(home)) == before


def test_what_is_saved_as_an_episode_unwinds_does_not_reach_the_next(script):
    game = script(
        """
        score = len(os.listdir())
        unclosed = open("unclosed", "w")
        try:
            while True:
                pygame.display.flip()
        finally:
            os.chdir(os.path.dirname(__file__)), open("last words", "w")
        """
    )
    for _ in range(3):
        game.reset()
        assert game._process.ask("facts").score == 1


def test_a_write_that_cannot_be_moved_into_the_copy_is_refused_and_is_no_crash(script, tmp_path):
    (tmp_path / "best").write_text("9000")
    with pytest.raises(SpriterlError, match=r"only in its private copy.*best"):
        script(f"import io\nio.FileIO({str(tmp_path / 'best')!r}, 'w'){FRAME}").reset()
    assert (tmp_path / "best").read_text() == "9000"


def has_landlock():
    import ctypes

    return sys.platform == "linux" and ctypes.CDLL(None).syscall(444, None, 0, 1) >= 3


@pytest.mark.skipif(not has_landlock(), reason="only Landlock confines other programs")
def test_another_program_writes_in_the_copy_and_nowhere_else(script, tmp_path):
    (tmp_path / "best").write_text("9000")
    text = f"""
        os.system("echo 1 > best; echo 2 > {tmp_path}/best; rm {tmp_path}/best")
        score = int(open("best").read())
        pygame.display.flip()
        """
    (game := script(text)).reset()
    assert game._process.ask("facts").score == 1 and (tmp_path / "best").read_text() == "9000"


def test_a_huge_folder_is_not_copied_and_can_still_be_read(script, tmp_path, monkeypatch):
    monkeypatch.setattr(snapshot, "MAX_ENTRIES", 10)
    for number in range(20):
        (tmp_path / f"{number}.film").write_text("5")
    (tmp_path / "far" / "down").mkdir(parents=True)
    (tmp_path / "far" / "down" / "hidden").write_text("")
    (tmp_path / "level.txt").write_text("1")
    game = script(
        """
        score = sum(int(open(name).read()) for name in os.listdir() if name[0].isdigit())
        score += int(open("level.txt").read())
        score += 1000 * sum(len(files) for at, _, files in os.walk(".") if len(at) > 1)
        pygame.display.flip()
        """
    )
    game.reset()
    assert game._process.ask("facts").score == 1101
    assert sorted(path.name for path in game._snapshot.files if path.parent == tmp_path) == [
        *("game.py", "level.txt")
    ]


def test_a_traceback_names_the_owners_file_and_closing_leaves_nothing(
    script, tmp_path, tmp_path_factory, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(temporary := tmp_path_factory.mktemp("temporary")))
    game = script("os.mkdir('locked', 0)\n1 / 0")
    with pytest.raises(GameCrash) as crash:
        game.reset()
    assert f'File "{tmp_path / "game.py"}", line 8' in str(crash.value)
    game.close()
    assert not list(temporary.iterdir())


KEPT = """
import atexit, logging, typing
art = pygame.Surface((800, 600))
art.fill("red")
class Player:
    def save(self): pass
atexit.register(Player().save)
hero: typing.Optional[Player] = None
logging.getLogger("game").addHandler(logging.FileHandler("game.log"))
"""
LEAKED = "sys.leak = [getattr(sys, 'leak', 0), b'x' * 4_000_000]"


@pytest.mark.skipif(os.name == "nt", reason="it counts file descriptors")
@pytest.mark.parametrize(
    ("text", "megabytes", "processes"),
    [(KEPT, 5, 1), (LEAKED, 40, 4), ("os.open(__file__, 0)", 5, 3)],
    ids=["by libraries", "in memory", "as files"],
)
def test_what_an_episode_leaves_behind_does_not_pile_up(text, megabytes, processes, script):
    game, uses = script(text + FRAME), []
    for _ in range(40):
        game.reset()
        child = psutil.Process(game._process._child.pid)
        uses.append((child.memory_info().rss / 1e6, child.num_fds(), child.pid))
    memory, files, pids = zip(*uses[2:], strict=True)
    assert max(memory) < memory[0] + megabytes and max(files) < files[0] + 16
    assert len(set(pids)) <= processes + 1 and (processes > 1 or len(set(pids)) == 1)


def test_the_files_are_those_of_the_start_even_in_a_new_process(script, tmp_path):
    (tmp_path / "rules.py").write_text("WORTH = 1")
    game = script("import rules\nscore = rules.WORTH\npygame.display.flip()")
    game.reset()
    (tmp_path / "rules.py").write_text("WORTH = 100")
    Path(tmp_path / "game.py").unlink()
    game._process.close()
    game.reset()
    assert game._process.ask("facts").score == 1

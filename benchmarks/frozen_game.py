"""The size and the start-up time of a game that PyInstaller has frozen with a bot in it.

python frozen_game.py FILE..., with bots of pygame or Gymnasium games. It needs a Unix. Its status
is 1 if the bundle holds a library that playing does not need, or if a later start compiles.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from PyInstaller.archive.readers import pkg_archive_contents

from spriterl.run.stored_run import StoredBot

UNWANTED = {"ale_py", "av", "matplotlib", "ray", "scipy", "sklearn", "tensorboard", "torch"}
GAME = """
import sys, pygame, spriterl
bot = spriterl.load(sys.argv[1])
screen = pygame.Surface((int(sys.argv[2]), int(sys.argv[3])))
for frame in range(300):
    screen.fill("navy" if frame > 50 else "black")
    screen.fill("white", (frame % 40, 20, 4, 4))
    bot.hold(screen)
"""


def freeze(folder: Path, mode: str) -> Path:
    """Freeze the game, and return its executable."""
    options = [f"--{mode}", f"--distpath={mode}", "--log-level=ERROR"]
    command = [sys.executable, "-m", "PyInstaller", *options, "game.py"]
    subprocess.run(command, cwd=folder, check=True)
    return folder / mode / ("game/game" if mode == "onedir" else "game")


def start(program: Path, bot: Path, cache: str) -> tuple[float, int]:
    """Play from a new working folder. Return the CPU seconds, and the kernels that it compiled."""
    stored = StoredBot(bot)
    size = stored.port(stored.agent_config()).size
    env = os.environ | {"PYTHONPATH": "", "NUMBA_CACHE_DIR": cache, "NUMBA_DEBUG_CACHE": "1"}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as folder:
        command = [program, bot, *map(str, size)]
        output = subprocess.check_output(command, cwd=folder, env=env, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return seconds, output.count("data saved")


def measure(folder: Path, mode: str, bots: list[Path]) -> bool:
    """Print one mode's figures, and return whether its bundle is sound."""
    program = freeze(folder, mode)
    files = [path for path in program.parent.rglob("*") if path.is_file() and not path.is_symlink()]
    names = [*pkg_archive_contents(str(program)), *(p.name for p in program.parent.glob("*/*"))]
    unwanted = UNWANTED & {name.replace("/", ".").partition(".")[0] for name in names}
    megabytes = sum(path.stat().st_size for path in files) / 1e6
    print(f"{mode}: {megabytes:.0f} MB; unwanted libraries: {sorted(unwanted)}", flush=True)
    sound = not unwanted
    for bot in bots:
        with tempfile.TemporaryDirectory() as cache:
            first, compiled = start(program, bot, cache)
            later, recompiled = start(program, bot, cache)
        print(
            f"  {bot.name}: first start {first:.1f} s, compiling {compiled} kernels; "
            f"later {later:.1f} s, compiling {recompiled}",
            flush=True,
        )
        sound = sound and not recompiled
    return sound


if __name__ == "__main__":
    bots = [Path(name).resolve() for name in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as name:
        Path(name, "game.py").write_text(GAME)
        results = [measure(Path(name), mode, bots) for mode in ("onedir", "onefile")]
    sys.exit(not all(results))

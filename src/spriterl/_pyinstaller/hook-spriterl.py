"""This tells PyInstaller what a game needs to load and play a bot, and what it does not."""

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

# These are imported only to train, to report or to play Atari. ale-py is under the GPL besides.
# The exclusion covers our own imports alone, so a game that imports one of them still gets it.
excludedimports = [
    "ale_py",
    "av",
    "matplotlib",
    "ray",
    "scipy",
    "sklearn",
    "spriterl.agents.deep",
    "tensorboard",
    "threadpoolctl",
]

# The catalogue names the agents' classes in text, where PyInstaller cannot see them.
hiddenimports = [
    module
    for package in ("agents.linear", "agents.random_play", "agents.sprite")
    for module in collect_submodules(f"spriterl.{package}")
]

datas = collect_data_files("spriterl", includes=["**/*.toml"], excludes=["suites"])

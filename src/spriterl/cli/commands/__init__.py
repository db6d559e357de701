"""The commands and their flags. Their work is imported when it runs, which keeps `--help` quick.

Importing a module adds its commands to the application, and `--help` lists them in this order.
"""

from spriterl.cli.commands import training, playing, studying, suites  # isort: skip
from spriterl.cli.flags import app

__all__ = ["app", "playing", "studying", "suites", "training"]
